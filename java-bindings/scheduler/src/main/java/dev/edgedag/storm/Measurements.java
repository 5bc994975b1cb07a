package dev.edgedag.storm;

import dev.edgedag.agent.Findings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The agents' findings, taken together. Hosts that are absent have no say on bandwidths. */
final class Measurements {
  /** A way from one host to another. */
  record Pair(String from, String to) {
    Pair reversed() {
      return new Pair(to, from);
    }
  }

  final Map<String, Findings> byHost;

  /** One way, in milliseconds. Each host that has any lists all the hosts to which it has one. */
  private final Map<String, Map<String, Double>> delays = new TreeMap<>();

  /** For each way whose bandwidth is probed, whether it is jammed. */
  final Map<Pair, Boolean> jammed = new HashMap<>();

  private final Map<Pair, Double> speeds = new HashMap<>();
  private final Map<String, Double> mostOut = new HashMap<>();
  private final Map<String, Double> mostIn = new HashMap<>();

  Measurements(Map<String, Findings> byHost, Set<String> known, Set<String> present) {
    this.byHost = byHost;
    byHost.forEach(
        (from, findings) ->
            findings.ways.forEach(
                (to, way) -> {
                  if (known.contains(to) && !to.equals(from) && way != null) {
                    add(new Pair(from, to), way, present.contains(from));
                  }
                }));
  }

  /** Whether a figure is one that the engine takes. */
  static boolean isUsable(double figure) {
    return figure >= 1e-3 && figure <= 1e6;
  }

  private void add(Pair pair, Findings.Way way, boolean isCurrent) {
    if (isUsable(way.roundTripMs)) {
      for (Pair either : List.of(pair, pair.reversed())) {
        delays
            .computeIfAbsent(either.from, none -> new TreeMap<>())
            .merge(either.to, way.roundTripMs / 2, Math::min);
      }
    }
    if (isCurrent && isUsable(way.mbps)) {
      speeds.put(pair, way.mbps);
      jammed.put(pair, way.jammed);
      mostOut.merge(pair.from, way.mbps, Math::max);
      mostIn.merge(pair.to, way.mbps, Math::max);
    }
  }

  /** The hosts that have a delay to another. */
  Set<String> located() {
    return delays.keySet();
  }

  Map<String, Double> delaysFrom(String host) {
    return delays.getOrDefault(host, Map.of());
  }

  /** Null if it is not measured. */
  Double mbps(Pair pair) {
    return speeds.get(pair);
  }

  /**
   * No way out of a host is wider than its own link, so the widest stands for that. May be null.
   */
  Double outMbps(String host) {
    return mostOut.getOrDefault(host, mostIn.get(host));
  }

  Double inMbps(String host) {
    return mostIn.getOrDefault(host, mostOut.get(host));
  }

  /** The slower of a host's two directions, or zero. */
  double accessMbps(String host) {
    return outMbps(host) == null ? 0 : Math.min(outMbps(host), inMbps(host));
  }
}
