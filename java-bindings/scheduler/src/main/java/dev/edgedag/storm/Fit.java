package dev.edgedag.storm;

import dev.edgedag.agent.Findings;
import dev.edgedag.storm.Measurements.Pair;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.function.Function;

/**
 * Explains the measured ways between hosts as the model has them: each host's own link to its site,
 * and links between sites. What the user has stated is taken as it is, and the rest is fitted to
 * it.
 */
final class Fit {
  private static final int SWEEPS = 12;

  /**
   * A way that is about as wide as the hosts at its ends shows no limit of the link between them.
   */
  private static final double AS_WIDE = 0.75;

  private final SortedMap<String, Map<String, Object>> stated;
  private final Measurements measured;
  private final Sites sites;

  /** The delay between a host and its site, the same both ways. */
  private final Map<String, Double> access = new HashMap<>();

  /** By site and other site. */
  private final Map<String, Map<String, Double>> between = new TreeMap<>();

  private final Map<Pair, Double> widths = new HashMap<>();

  Fit(SortedMap<String, Map<String, Object>> stated, Measurements measured, Sites sites) {
    this.stated = stated;
    this.measured = measured;
    this.sites = sites;
    stated.forEach(
        (host, keys) -> access.put(host, statedDelay(keys).orElseGet(() -> start(host))));
    // Least squares, one unknown at a time.
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
      fitLinks();
      stated.forEach(
          (host, keys) -> access.put(host, statedDelay(keys).orElseGet(() -> refit(host))));
    }
    fitLinks();
    fitWidths();
  }

  private static Optional<Double> statedDelay(Map<String, Object> keys) {
    Object in = keys.get("latency_in_ms");
    Object out = keys.get("latency_out_ms");
    return Optional.of((Values.number(in, 0) + Values.number(out, 0)) / 2)
        .filter(ms -> in != null || out != null);
  }

  private double start(String host) {
    return measured.delaysFrom(host).entrySet().stream()
        .filter(way -> sites.of(way.getKey()).equals(sites.of(host)))
        .mapToDouble(way -> way.getValue() / 2)
        .min()
        .orElse(0);
  }

  /** The delay of a host that is alone at its site is all in the site's links. */
  private double refit(String host) {
    Map<String, Double> links = between.getOrDefault(sites.of(host), Map.of());
    double ms =
        measured.delaysFrom(host).entrySet().stream()
            .mapToDouble(
                way ->
                    way.getValue()
                        - access.get(way.getKey())
                        - links.getOrDefault(sites.of(way.getKey()), 0.0))
            .average()
            .orElse(0);
    return sites.members.get(sites.of(host)).size() == 1 ? 0 : Math.max(0, ms);
  }

  private void fitLinks() {
    Map<Pair, DoubleSummaryStatistics> rests = new HashMap<>();
    forEachWayBetweenSites(
        (link, way) ->
            rests
                .computeIfAbsent(link, none -> new DoubleSummaryStatistics())
                .accept(
                    measured.delaysFrom(way.from()).get(way.to())
                        - access.get(way.from())
                        - access.get(way.to())));
    rests.forEach(
        (link, rest) ->
            between
                .computeIfAbsent(link.from(), none -> new TreeMap<>())
                .put(link.to(), Math.max(0, rest.getAverage())));
  }

  private void fitWidths() {
    forEachWayBetweenSites(
        (link, way) -> {
          Double mbps = measured.mbps(way);
          if (mbps != null) {
            boolean isWide =
                mbps >= AS_WIDE * Math.min(measured.outMbps(way.from()), measured.inMbps(way.to()));
            boolean isTelling =
                mbps
                    >= AS_WIDE
                        * Math.min(
                            widest(link.from(), measured::outMbps),
                            widest(link.to(), measured::inMbps));
            // A way that a thin host limits says only that the link is at least as wide.
            widths.merge(link, isWide && isTelling ? Double.POSITIVE_INFINITY : mbps, Math::max);
          }
        });
  }

  private double widest(String site, Function<String, Double> mbps) {
    return sites.members.get(site).stream()
        .map(mbps)
        .filter(Objects::nonNull)
        .max(Double::compare)
        .orElse(0.0);
  }

  private void forEachWayBetweenSites(BiConsumer<Pair, Pair> action) {
    for (String from : stated.keySet()) {
      for (String to : measured.delaysFrom(from).keySet()) {
        if (!sites.of(from).equals(sites.of(to))) {
          action.accept(new Pair(sites.of(from), sites.of(to)), new Pair(from, to));
        }
      }
    }
  }

  /** The measured keys of each host's node. One of which nothing is measured has only its site. */
  Map<String, Map<String, Object>> nodes() {
    double scale = scaleOfSpeeds();
    Map<String, Map<String, Object>> nodes = new TreeMap<>();
    stated.forEach(
        (host, given) -> {
          Map<String, Object> keys = nodes.computeIfAbsent(host, none -> new TreeMap<>());
          keys.put("site", sites.of(host));
          if (statedDelay(given).isEmpty()) {
            keys.put("latency_in_ms", access.get(host));
            keys.put("latency_out_ms", access.get(host));
          }
          Findings own = measured.byHost.getOrDefault(host, new Findings());
          putUsable(keys, "mips", scale * own.mips);
          putUsable(keys, "cores", Math.min(own.cores, 65_535));
          if (measured.outMbps(host) != null) {
            // What a link is seen to carry, it can carry.
            putUsable(keys, "bandwidth_out_mbps", Math.max(measured.outMbps(host), own.sentMbps));
            putUsable(keys, "bandwidth_in_mbps", Math.max(measured.inMbps(host), own.receivedMbps));
          }
        });
    return nodes;
  }

  private static void putUsable(Map<String, Object> keys, String key, double figure) {
    if (Measurements.isUsable(figure)) {
      keys.put(key, figure);
    }
  }

  /** Only ratios of speeds count, so measured ones are brought to the scale of the user's. */
  private double scaleOfSpeeds() {
    double[] ratios =
        measured.byHost.entrySet().stream()
            .mapToDouble(
                one -> Values.number(stated.get(one.getKey()).get("mips"), 0) / one.getValue().mips)
            .filter(Measurements::isUsable)
            .sorted()
            .toArray();
    return ratios.length == 0 ? 1 : ratios[ratios.length / 2];
  }

  /**
   * The keys of the links between sites, for each direction. A way that a chain through another
   * site explains gets no link, so that its traffic counts on the links that it shares.
   */
  Map<Pair, Map<String, Object>> links(BiPredicate<String, String> isStated) {
    Map<Pair, Map<String, Object>> links = new LinkedHashMap<>();
    Set<Pair> inChains = new HashSet<>();
    between.forEach(
        (from, others) ->
            others.forEach(
                (to, ms) -> {
                  Optional<String> via =
                      others.keySet().stream().filter(one -> explains(from, one, to)).findFirst();
                  via.ifPresent(
                      one -> inChains.addAll(List.of(new Pair(from, one), new Pair(one, to))));
                  if (via.isEmpty() && !isStated.test(from, to)) {
                    Map<String, Object> keys = new TreeMap<>(Map.of("latency_ms", ms));
                    putUsable(keys, "bandwidth_mbps", width(from, to));
                    links.put(new Pair(from, to), keys);
                  }
                }));
    // Where every way is measured, no packet takes a chain that merely looks quicker.
    if (between.values().stream().allMatch(others -> others.size() == between.size() - 1)) {
      links.forEach(
          (link, keys) ->
              keys.put("transit", inChains.contains(link) || inChains.contains(link.reversed())));
    }
    return links;
  }

  private double width(String from, String to) {
    Pair link = new Pair(from, to);
    return widths.getOrDefault(
        link, widths.getOrDefault(link.reversed(), Double.POSITIVE_INFINITY));
  }

  /** Both parts must be shorter than the whole, or ways could explain each other in a circle. */
  private boolean explains(String from, String via, String to) {
    double whole = between.get(from).get(to);
    double first = between.get(from).get(via);
    double second = between.get(to).getOrDefault(via, Double.NaN);
    return Math.max(first, second) < whole
        && Math.abs(first + second - whole) <= Math.max(0.5, 0.03 * whole)
        && isAsWide(width(from, to), Math.min(width(from, via), width(via, to)))
        && isAsWide(width(to, from), Math.min(width(to, via), width(via, from)));
  }

  private static boolean isAsWide(double one, double other) {
    return Math.min(one, other) >= AS_WIDE * Math.max(one, other);
  }
}
