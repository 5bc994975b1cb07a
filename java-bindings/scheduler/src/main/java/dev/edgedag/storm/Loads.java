package dev.edgedag.storm;

import dev.edgedag.Plan;
import dev.edgedag.storm.Measurements.Pair;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.storm.scheduler.Topologies;
import org.apache.storm.scheduler.TopologyDetails;

/** The CPU and the bandwidth that each topology takes, and so what is left for one of them. */
final class Loads {
  private static final Map<String, String> USED =
      Map.of(
          "mips",
          "used_mips",
          "bandwidth_in_mbps",
          "used_in_mbps",
          "bandwidth_out_mbps",
          "used_out_mbps");

  /**
   * Acknowledgements and heartbeats make a host's traffic this much more than its topologies'
   * tuples.
   */
  private static final double OVERHEAD = 1.25;

  /** Others' traffic counts from this share of a link, and never for more than all but this. */
  private static final double NOTABLE = 0.1;

  private final Map<String, Plan> plans = new HashMap<>();
  private final Topologies topologies;
  private final Network network;
  private final boolean seesSharedLinks;

  /** Topologies with a higher number as their priority do not count. */
  private int leastImportant = Integer.MAX_VALUE;

  Loads(Topologies topologies, Network network, boolean seesSharedLinks) {
    this.topologies = topologies;
    this.network = network;
    this.seesSharedLinks = seesSharedLinks;
  }

  /** The plan is null if nothing is predicted of the topology. */
  void set(String topologyId, Plan plan) {
    plans.compute(topologyId, (same, old) -> plan);
  }

  private int priorityOf(String topologyId) {
    return topologies.getById(topologyId).getTopologyPriority();
  }

  /** Whether a less important topology has a load. */
  boolean hasAnyBelow(TopologyDetails topology) {
    return plans.keySet().stream()
        .anyMatch(other -> priorityOf(other) > topology.getTopologyPriority());
  }

  /** Does some planning as if no less important topology ran. */
  <T> T withoutThoseBelow(TopologyDetails topology, Supplier<T> work) {
    leastImportant = topology.getTopologyPriority();
    try {
      return work.get();
    } finally {
      leastImportant = Integer.MAX_VALUE;
    }
  }

  private Stream<Plan.Usage> ofOthers(String topologyId) {
    return plans.entrySet().stream()
        .filter(
            one -> !one.getKey().equals(topologyId) && priorityOf(one.getKey()) <= leastImportant)
        .flatMap(one -> one.getValue().utilisation().stream());
  }

  /** Some hosts' figures, with what all else uses. */
  Map<String, Map<String, Object>> figuresFor(String topologyId, Collection<Host> wanted) {
    Map<String, Map<String, Object>> all = new TreeMap<>();
    wanted.forEach(host -> all.put(host.name, new TreeMap<>(host.figures)));
    // Without a plan of its own, a topology's traffic could not be told from that of strangers.
    if (plans.containsKey(topologyId) && !network.traffic().isEmpty()) {
      addStrangers(all);
    }
    ofOthers(topologyId)
        .forEach(
            usage -> {
              Map<String, Object> figures = usage.node().map(all::get).orElse(null);
              if (figures != null && USED.containsKey(usage.resource())) {
                figures.merge(
                    USED.get(usage.resource()),
                    usage.needed(),
                    (old, more) -> Math.min(1e9, Values.number(old, 0) + usage.needed()));
              }
            });
    return all;
  }

  /** Counts the traffic that hosts have measured and that no topology explains. */
  private void addStrangers(Map<String, Map<String, Object>> all) {
    Map<List<String>, Double> explained = new HashMap<>();
    for (Plan plan : plans.values()) {
      plan.utilisation()
          .forEach(
              usage ->
                  usage
                      .node()
                      .ifPresent(
                          node ->
                              explained.merge(
                                  List.of(node, usage.resource()),
                                  OVERHEAD * usage.needed(),
                                  Double::sum)));
    }
    all.forEach(
        (host, figures) ->
            network
                .traffic()
                .getOrDefault(host, Map.of())
                .forEach(
                    (key, mbps) -> {
                      double width = Values.number(figures.get(key), 0);
                      double rest = mbps - explained.getOrDefault(List.of(host, key), 0.0);
                      if (rest > NOTABLE * width) {
                        figures.putIfAbsent(USED.get(key), Math.min(rest, (1 - NOTABLE) * width));
                      }
                    }));
  }

  /** What other topologies send over each link, in the direction of the pair. */
  Map<Pair, Double> onLinks(String topologyId) {
    return ofOthers(topologyId)
        .filter(usage -> seesSharedLinks && !usage.link().isEmpty())
        .collect(
            Collectors.toMap(
                usage -> new Pair(usage.link().get(0), usage.link().get(1)),
                Plan.Usage::needed,
                Double::sum));
  }

  /** What other topologies take of each limit of a site, by the site and the limit's key. */
  Map<Pair, Double> onSites(String topologyId) {
    return ofOthers(topologyId)
        .filter(usage -> seesSharedLinks && usage.site().isPresent())
        .collect(
            Collectors.toMap(
                usage -> new Pair(usage.site().get(), usage.resource()),
                Plan.Usage::needed,
                Double::sum));
  }
}
