package dev.edgedag.storm;

import dev.edgedag.Description;
import dev.edgedag.storm.Measurements.Pair;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The machines and links as they are measured.
 *
 * @param nodes the keys of each host's node
 * @param links the keys of each direction between two sites
 * @param traffic all that each host sends and receives, by the key of the bandwidth that it takes
 * @param located the hosts that have a delay to another
 * @param faults why figures are missing
 */
record Network(
    Map<String, Map<String, Object>> nodes,
    Map<Pair, Map<String, Object>> links,
    Map<String, Map<String, Double>> traffic,
    Set<String> located,
    List<String> faults) {
  static final Network UNKNOWN = new Network(Map.of(), Map.of(), Map.of(), Set.of(), List.of());

  /** Keeps the earlier figures where these hardly differ, so that noise starts no planning. */
  Network steadied(Network earlier) {
    nodes.forEach((host, keys) -> steady(keys, earlier.nodes.getOrDefault(host, Map.of())));
    links.forEach((link, keys) -> steady(keys, earlier.links.getOrDefault(link, Map.of())));
    return this;
  }

  private static void steady(Map<String, Object> keys, Map<String, Object> earlier) {
    keys.replaceAll(
        (key, value) -> {
          if (!(value instanceof Double now)) {
            return value;
          }
          boolean isDelay = key.startsWith("latency");
          double noise = isDelay ? Math.max(0.1, 0.02 * now) : key.equals("cores") ? 0 : 0.15 * now;
          return earlier.get(key) instanceof Double old && Math.abs(now - old) <= noise
              ? old
              : new BigDecimal(Math.rint(1e3 * now) / 1e3, new MathContext(3)).doubleValue();
        });
  }

  /** The cluster file with the measured links. The hosts have their measured figures themselves. */
  Description over(Description file) {
    Description whole = new Description();
    file.parts("nodes").forEach(node -> whole.node("").setAll(node.keys()));
    file.parts("sites").forEach(site -> whole.site("").setAll(site.keys()));
    file.parts("links").forEach(link -> whole.link("", "").setAll(link.keys()));
    whole.runtime().setAll(file.runtime().keys());
    Set<Object> listed = new HashSet<>();
    file.parts("sites").forEach(site -> listed.add(site.keys().get("name")));
    links.forEach(
        (link, keys) -> {
          Stream.of(link.from(), link.to()).filter(listed::add).forEach(whole::site);
          whole.link(link.from(), link.to()).setAll(keys);
        });
    return whole;
  }
}
