package dev.edgedag.storm;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;

/** Groups hosts into sites: the user's own, and otherwise those that are near each other. */
final class Sites {
  /** Hosts with no more than this between them, one way, are at one site. */
  private static final double NEAR_MS = 2.5;

  /** The hosts of each site. Sites and hosts are in the order of the hosts' names. */
  final Map<String, List<String>> members = new LinkedHashMap<>();

  private final Map<String, String> siteOf = new HashMap<>();

  /** {@code stated} has each host, with the figures that the user gave it. */
  Sites(SortedMap<String, Map<String, Object>> stated, Measurements measured) {
    Deque<String> reached = new ArrayDeque<>();
    stated.forEach(
        (host, keys) -> {
          if (keys.get("site") != null) {
            siteOf.put(host, keys.get("site").toString());
            reached.add(host);
          }
        });
    spread(reached, measured);
    for (String host : stated.keySet()) {
      if (siteOf.putIfAbsent(host, "near " + host) == null) {
        reached.add(host);
        spread(reached, measured);
      }
      members.computeIfAbsent(siteOf.get(host), none -> new ArrayList<>()).add(host);
    }
  }

  private void spread(Deque<String> reached, Measurements measured) {
    while (!reached.isEmpty()) {
      String host = reached.remove();
      measured
          .delaysFrom(host)
          .forEach(
              (other, ms) -> {
                if (ms <= NEAR_MS && siteOf.putIfAbsent(other, siteOf.get(host)) == null) {
                  reached.add(other);
                }
              });
    }
  }

  String of(String host) {
    return siteOf.get(host);
  }
}
