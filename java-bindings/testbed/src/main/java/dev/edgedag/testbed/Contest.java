package dev.edgedag.testbed;

import dev.edgedag.storm.EdgeDagScheduler;
import java.util.*;
import org.apache.storm.metric.StormMetricsRegistry;
import org.apache.storm.scheduler.*;
import org.apache.storm.scheduler.resource.ResourceAwareScheduler;

/**
 * Lets a topology name its scheduler in {@code testbed.scheduler}, so that several can be compared
 * without restarting Nimbus. Storm's own take one topology at a time. They run untouched, unless
 * the topology gives {@code testbed.hosts} and {@code testbed.pins} for them to keep to.
 */
public final class Contest implements IScheduler {
  private final Map<String, IScheduler> schedulers =
      Map.of(
          "edgedag",
          new EdgeDagScheduler(),
          "default",
          new DefaultScheduler(),
          "resource-aware",
          new ResourceAwareScheduler());

  /** Nimbus calls this. */
  public Contest() {}

  @Override
  public void prepare(Map<String, Object> conf, StormMetricsRegistry metrics) {
    schedulers.values().forEach(scheduler -> scheduler.prepare(conf, metrics));
  }

  @Override
  public Map<String, Map<String, Double>> config() {
    return Map.of();
  }

  @Override
  public void schedule(Topologies topologies, Cluster cluster) {
    for (TopologyDetails topology : topologies) {
      if (topology.getConf().get("testbed.scheduler") instanceof String name) {
        if (!topology.getConf().containsKey("testbed.hosts")) {
          schedulers.get(name).schedule(topologies, cluster);
        } else if (!cluster.getUnassignedExecutors(topology).isEmpty()) {
          runBaseline(name, topology, topologies, cluster);
        }
        return;
      }
    }
    schedulers.get("edgedag").schedule(topologies, cluster);
  }

  private void runBaseline(String name, TopologyDetails topology, Topologies all, Cluster cluster) {
    List<?> hosts = (List<?>) topology.getConf().get("testbed.hosts");
    cluster.getSupervisors().values().stream()
        .map(SupervisorDetails::getHost)
        .filter(host -> !hosts.contains(host))
        .forEach(cluster::blacklistHost);
    schedulers.get(name).schedule(all, cluster);
    if (name.equals("default") && cluster.getUnassignedExecutors(topology).isEmpty()) {
      keepPins(topology, cluster);
    }
  }

  /**
   * The default scheduler knows no pins. Each pinned executor changes places with a free one on its
   * host, so that the deal stays as even as it was.
   */
  private static void keepPins(TopologyDetails topology, Cluster cluster) {
    Map<?, ?> pins = (Map<?, ?>) topology.getConf().get("testbed.pins");
    Map<ExecutorDetails, String> hosts =
        new TreeMap<>(Comparator.comparingInt(ExecutorDetails::getStartTask));
    cluster
        .getAssignmentById(topology.getId())
        .getExecutorToSlot()
        .forEach((executor, slot) -> hosts.put(executor, cluster.getHost(slot.getNodeId())));
    Set<ExecutorDetails> settled = new HashSet<>();
    for (ExecutorDetails executor : List.copyOf(hosts.keySet())) {
      if (pins.get(topology.getComponentFromExecutor(executor)) instanceof List<?> allowed) {
        settled.add(executor);
        String dealt = hosts.get(executor);
        if (!allowed.contains(dealt)) {
          String host = (String) allowed.get(executor.getStartTask() % allowed.size());
          hosts.keySet().stream()
              .filter(other -> hosts.get(other).equals(host) && !settled.contains(other))
              .findFirst()
              .ifPresent(other -> hosts.put(other, dealt));
          hosts.put(executor, host);
        }
      }
    }
    cluster.unassign(topology.getId());
    for (String host : new TreeSet<>(hosts.values())) {
      cluster.assign(
          cluster.getAvailableSlots(cluster.getSupervisorsByHost(host).get(0)).get(0),
          topology.getId(),
          hosts.keySet().stream().filter(executor -> hosts.get(executor).equals(host)).toList());
    }
  }
}
