package dev.edgedag.storm;

import dev.edgedag.agent.Findings;
import dev.edgedag.storm.Measurements.Pair;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.ToDoubleFunction;

/**
 * Finds the bandwidth of links that are overloaded. Their queues can be so long that no probe gets
 * through, but such a link is sending flat out, so what it carries is its bandwidth.
 */
final class Jams {
  /** A little less is taken, so that the load which jams a link is never found to fit on it. */
  private static final double FULL = 0.95;

  private final Measurements measured;
  private final Sites sites;

  /** Whether every way to and from a host is jammed, which puts the jam on its own link. */
  private final Map<String, Boolean> ofHost = new HashMap<>();

  /** The same for the other ways between two sites, under both of their orders. */
  private final Map<Pair, Boolean> ofLink = new HashMap<>();

  Jams(Measurements measured, Sites sites) {
    this.measured = measured;
    this.sites = sites;
    measured.jammed.forEach(
        (way, isJammed) -> {
          ofHost.merge(way.from(), isJammed, Boolean::logicalAnd);
          ofHost.merge(way.to(), isJammed, Boolean::logicalAnd);
        });
    measured.jammed.forEach(
        (way, isJammed) -> {
          Pair link = new Pair(sites.of(way.from()), sites.of(way.to()));
          if (!ofHost.get(way.from()) && !ofHost.get(way.to())) {
            ofLink.merge(link, isJammed, Boolean::logicalAnd);
            ofLink.merge(link.reversed(), isJammed, Boolean::logicalAnd);
          }
        });
  }

  /** Lowers the busier direction of each jammed link to what it carries. Returns the faults. */
  List<String> narrow(
      Map<String, Map<String, Object>> nodes, Map<Pair, Map<String, Object>> links) {
    TreeSet<String> found = new TreeSet<>();
    measured.byHost.forEach(
        (host, own) -> {
          if (ofHost.getOrDefault(host, false)) {
            boolean isIn =
                own.receivedMbps / measured.inMbps(host) > own.sentMbps / measured.outMbps(host);
            String key = isIn ? "bandwidth_in_mbps" : "bandwidth_out_mbps";
            lower(nodes.get(host), key, isIn ? own.receivedMbps : own.sentMbps);
            found.add((isIn ? "into " : "out of ") + host);
          }
        });
    links.forEach(
        (link, keys) -> {
          if (ofLink.getOrDefault(link, false) && carried(link) >= carried(link.reversed())) {
            lower(keys, "bandwidth_mbps", carried(link));
            found.add(link.from() + " -> " + link.to());
          }
        });
    return found.isEmpty() ? List.of() : List.of("traffic is jammed " + Values.some(found));
  }

  /** No more than this, since only each host's whole traffic is counted. */
  private double carried(Pair link) {
    return Math.min(
        total(link.from(), own -> own.sentMbps), total(link.to(), own -> own.receivedMbps));
  }

  private double total(String site, ToDoubleFunction<Findings> mbps) {
    return sites.members.get(site).stream()
        .map(host -> measured.byHost.getOrDefault(host, new Findings()))
        .mapToDouble(mbps)
        .sum();
  }

  private static void lower(Map<String, Object> keys, String key, double carriedMbps) {
    if (Measurements.isUsable(FULL * carriedMbps)) {
      keys.merge(
          key, FULL * carriedMbps, (probed, seen) -> Math.min((Double) probed, (Double) seen));
    }
  }
}
