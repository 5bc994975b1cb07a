package dev.edgedag.storm;

import dev.edgedag.agent.Orders;
import dev.edgedag.agent.Ping;
import dev.edgedag.storm.Measurements.Pair;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Decides who probes whom, and how often. The probes grow in proportion to the hosts.
 *
 * <p>Within a site, each host probes the next two in a ring. Between sites, two hosts of each probe
 * two of each <em>landmark</em>, which the first sites are, and of the few sites that seem nearest.
 * Before anything is known each host is a site of its own, and sites merge as delays come in.
 */
final class Probing {
  private static final int LANDMARKS = 12;
  private static final int NEIGHBOURS = 3;
  private static final int SPOKESMEN = 2;

  /** The share of a link that all probes across it may take. */
  private static final double SHARE = 0.008;

  /** A link is taken to be this slow until it is measured. */
  private static final double UNKNOWN_MBPS = 2;

  /**
   * One direction of what probes share: a host's own link, a site's, or the way between two sites.
   */
  private record Lane(Object owner, String kind) {}

  private final Measurements measured;
  private final Sites sites;
  private final Map<String, Integer> ports;

  /** For each probe, whether it measures bandwidth too. */
  private final Map<Pair, Boolean> probes = new LinkedHashMap<>();

  /** {@code ports} has that of a supervisor on each host that is present. */
  Probing(Measurements measured, Sites sites, Map<String, Integer> ports) {
    this.measured = measured;
    this.sites = sites;
    this.ports = ports;
    List<List<String>> spokesmen = new ArrayList<>();
    for (List<String> members : sites.members.values()) {
      List<String> present = members.stream().filter(ports::containsKey).toList();
      for (int nth = 0; nth < present.size(); nth++) {
        for (int step = 1; step <= Math.min(2, present.size() - 1); step++) {
          add(present.get(nth), present.get((nth + step) % present.size()));
        }
      }
      if (!present.isEmpty()) {
        spokesmen.add(spokesmenOf(present));
      }
    }
    joinSites(spokesmen);
  }

  /** A host with a thin link of its own could not show how wide its site's link is. */
  private List<String> spokesmenOf(List<String> hosts) {
    double widest = hosts.stream().mapToDouble(measured::accessMbps).max().orElse(0);
    return hosts.stream()
        .sorted(
            Comparator.comparing((String host) -> !measured.byHost.containsKey(host))
                .thenComparing(host -> measured.accessMbps(host) < widest / 2))
        .limit(SPOKESMEN)
        .toList();
  }

  private void joinSites(List<List<String>> all) {
    List<List<String>> landmarks = all.subList(0, Math.min(LANDMARKS, all.size()));
    all.forEach(site -> landmarks.forEach(landmark -> join(site, landmark)));
    // Two sites with like delays to all landmarks may be near each other.
    Map<List<String>, double[]> bearings = new LinkedHashMap<>();
    for (List<String> site : all.subList(landmarks.size(), all.size())) {
      double[] bearing = landmarks.stream().mapToDouble(mark -> delay(site, mark)).toArray();
      if (Arrays.stream(bearing).anyMatch(Double::isFinite)) {
        bearings.put(site, bearing);
      }
    }
    bearings.forEach(
        (site, bearing) -> {
          SortedMap<Double, List<List<String>>> nearest = new TreeMap<>();
          bearings.forEach(
              (other, its) -> {
                if (other != site) {
                  nearest
                      .computeIfAbsent(apart(bearing, its), none -> new ArrayList<>())
                      .add(other);
                }
                if (nearest.size() > NEIGHBOURS) {
                  nearest.remove(nearest.lastKey());
                }
              });
          nearest.values().stream()
              .flatMap(List::stream)
              .limit(NEIGHBOURS)
              .forEach(other -> join(site, other));
        });
  }

  private double delay(List<String> site, List<String> other) {
    return measured.delaysFrom(site.get(0)).getOrDefault(other.get(0), Double.NaN);
  }

  private static double apart(double[] one, double[] other) {
    double most = 0;
    for (int nth = 0; nth < one.length; nth++) {
      double difference = Math.abs(one[nth] - other[nth]);
      most = difference > most ? difference : most;
    }
    return most;
  }

  private void join(List<String> site, List<String> other) {
    for (int nth = 0; site != other && nth < Math.max(site.size(), other.size()); nth++) {
      add(site.get(nth % site.size()), other.get(nth % other.size()));
    }
  }

  /** The delay comes first, since it may show that this pair need not be probed at all. */
  private void add(String from, String to) {
    probes.put(new Pair(from, to), measured.delaysFrom(from).containsKey(to));
  }

  /** The orders for each host that is present. */
  Map<String, Orders> orders(Duration interval) {
    Map<Lane, Double> bytes = new HashMap<>();
    Map<Lane, Double> widths = new HashMap<>();
    probes.forEach(
        (pair, isLong) -> {
          lanesOf(pair)
              .forEach(
                  lane ->
                      bytes.merge(
                          lane,
                          (double) (isLong ? Ping.LONG_BYTES : Ping.SHORT_BYTES),
                          Double::sum));
          lanesOf(pair.reversed())
              .forEach(lane -> bytes.merge(lane, (double) Ping.SHORT_BYTES, Double::sum));
          for (Pair way : List.of(pair, pair.reversed())) {
            // Each lane is at least as wide as any way that takes it.
            Double mbps = measured.mbps(way) != null ? measured.mbps(way) : measured.mbps(pair);
            if (mbps != null) {
              lanesOf(way).forEach(lane -> widths.merge(lane, mbps, Math::max));
            }
          }
        });
    Map<String, Orders> all = new TreeMap<>();
    ports.forEach(
        (host, port) -> {
          Orders orders = all.computeIfAbsent(host, none -> new Orders());
          orders.port = port;
          orders.intervalMs = interval.toMillis();
        });
    probes.forEach(
        (pair, isLong) -> {
          Orders.Peer peer = new Orders.Peer();
          peer.host = pair.to();
          peer.port = ports.get(pair.to());
          peer.bandwidth = isLong;
          for (Pair way : List.of(pair, pair.reversed())) {
            for (Lane lane : lanesOf(way)) {
              double ms =
                  8e-3 * bytes.get(lane) / (SHARE * widths.getOrDefault(lane, UNKNOWN_MBPS));
              peer.every = Math.max(peer.every, powerOfTwoFrom(ms / interval.toMillis()));
            }
          }
          all.get(pair.from()).peers.add(peer);
        });
    return all;
  }

  private List<Lane> lanesOf(Pair way) {
    List<Lane> lanes =
        new ArrayList<>(List.of(new Lane(way.from(), "out"), new Lane(way.to(), "in")));
    Pair link = new Pair(sites.of(way.from()), sites.of(way.to()));
    if (!link.from().equals(link.to())) {
      lanes.addAll(
          List.of(
              new Lane(link.from(), "site out"),
              new Lane(link.to(), "site in"),
              new Lane(link, "link")));
    }
    return lanes;
  }

  /** Coarse steps keep the orders from changing with every reading. */
  private static int powerOfTwoFrom(double least) {
    return least <= 1
        ? 1
        : Integer.highestOneBit((int) Math.min(1 << 20, Math.ceil(least)) - 1) << 1;
  }
}
