package dev.edgedag.storm;

import dev.edgedag.Description;
import java.util.*;

/**
 * Roughly how long a small tuple takes from one host to another. It only breaks the ties that the
 * default scheduler breaks by chance, and works without the native library.
 */
final class Distances {
  private static final double TUPLE_KILOBITS = 4;

  /** Sites with no link of their own between them count as farther apart than any that have one. */
  private static final double UNLINKED_MS = 1000;

  private record End(Object site, double ms) {}

  private final Map<Set<Object>, Double> links = new HashMap<>();
  private final Map<Host, End> ends = new HashMap<>();

  Distances(Machines machines) {
    for (Description.Part link : machines.file.parts("links")) {
      Map<String, Object> keys = link.keys();
      double ms =
          Values.number(keys.get("latency_ms"), 0)
              + TUPLE_KILOBITS / Values.number(keys.get("bandwidth_mbps"), 1e9);
      String from = (String) keys.get("from");
      String to = (String) keys.get("to");
      links.put(pair(from, to), ms);
      links.put(pair(machines.host(from), machines.host(to)), ms);
    }
  }

  private static Set<Object> pair(Object one, Object other) {
    return Objects.equals(one, other) ? Set.of() : Set.of(one, other);
  }

  private static End endOf(Host host) {
    double mbps =
        Math.min(host.number("bandwidth_in_mbps", 1), host.number("bandwidth_out_mbps", 1));
    double delayMs = (host.number("latency_in_ms", 0) + host.number("latency_out_ms", 0)) / 2;
    return new End(
        host.figures.getOrDefault("site", Host.NOWHERE), delayMs + TUPLE_KILOBITS / mbps);
  }

  double ms(Host one, Host other) {
    if (one == other) {
      return 0;
    }
    End from = ends.computeIfAbsent(one, Distances::endOf);
    End to = ends.computeIfAbsent(other, Distances::endOf);
    double betweenSites =
        from.site.equals(to.site) ? 0 : links.getOrDefault(pair(from.site, to.site), UNLINKED_MS);
    return from.ms + to.ms + links.getOrDefault(pair(one, other), betweenSites);
  }
}
