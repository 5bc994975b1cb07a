package dev.edgedag.testbed;

import java.util.*;
import org.apache.storm.Config;
import org.apache.storm.daemon.StormCommon;
import org.apache.storm.daemon.nimbus.Nimbus;
import org.apache.storm.generated.StormTopology;
import org.apache.storm.metric.StormMetricsRegistry;
import org.apache.storm.scheduler.*;
import org.apache.storm.scheduler.resource.normalization.ResourceMetrics;
import org.apache.storm.utils.Utils;

/** Storm's own scheduling objects, as Nimbus would hand them over, with no process behind them. */
final class PaperCluster {
  final Map<String, Object> conf = new HashMap<>(Utils.readDefaultConfig());
  final Map<String, SupervisorDetails> supervisors = new TreeMap<>();
  final Map<String, TopologyDetails> topologies = new TreeMap<>();
  final Map<String, SchedulerAssignment> assignments = new HashMap<>();
  final Set<String> blacklist = new HashSet<>();
  private final ResourceMetrics metrics = new ResourceMetrics(new StormMetricsRegistry());
  private Cluster last;

  /** A supervisor of four slots, 400 CPU points and 4 GB, whose id is its host. */
  void supervisor(String host, Map<String, String> meta, Map<String, Double> resources) {
    Map<String, Double> all =
        new HashMap<>(
            Map.of(
                Config.SUPERVISOR_CPU_CAPACITY,
                400.0,
                Config.SUPERVISOR_MEMORY_CAPACITY_MB,
                4096.0));
    all.putAll(resources);
    supervisors.put(
        host, new SupervisorDetails(host, host, meta, List.of(6700, 6701, 6702, 6703), all));
  }

  void submit(
      String name, StormTopology topology, int workers, int ackers, Map<String, Object> settings) {
    Map<String, Integer> counts = new TreeMap<>(Map.of("__acker", ackers));
    StormCommon.allComponents(topology)
        .forEach(
            (component, declared) ->
                counts.put(
                    component,
                    Math.max(1, StormCommon.getComponentCommon(declared).get_parallelism_hint())));
    Map<ExecutorDetails, String> executors = new HashMap<>();
    counts.forEach(
        (component, count) -> {
          for (int nth = 0; nth < count; nth++) {
            executors.put(
                new ExecutorDetails(executors.size() + 1, executors.size() + 1), component);
          }
        });
    Map<String, Object> all = new HashMap<>(conf);
    all.putAll(
        Map.of(
            Config.TOPOLOGY_NAME,
            name,
            Config.TOPOLOGY_WORKERS,
            workers,
            Config.TOPOLOGY_ACKER_EXECUTORS,
            ackers));
    all.putAll(settings);
    topologies.put(name, new TopologyDetails(name, all, topology, workers, executors, 0, "owner"));
  }

  /**
   * Runs one round, keeps its assignments, and returns the milliseconds that the scheduler took.
   */
  double round(IScheduler scheduler) {
    Topologies all = new Topologies(topologies);
    last =
        new Cluster(new Nimbus.StandaloneINimbus(), metrics, supervisors, assignments, all, conf);
    last.setBlacklistedHosts(blacklist);
    long started = System.nanoTime();
    scheduler.schedule(all, last);
    double elapsedMs = (System.nanoTime() - started) / 1e6;
    assignments.clear();
    assignments.putAll(last.getAssignments());
    return elapsedMs;
  }

  String status(String topology) {
    return last.getStatus(topology);
  }

  /** For each component, the host of each executor that has one. */
  Map<String, List<String>> placement(String topology) {
    Map<String, List<String>> hosts = new TreeMap<>();
    if (assignments.containsKey(topology)) {
      assignments.get(topology).getExecutorToSlot().entrySet().stream()
          .sorted(Comparator.comparingInt(entry -> entry.getKey().getStartTask()))
          .forEach(
              entry ->
                  hosts
                      .computeIfAbsent(
                          topologies.get(topology).getComponentFromExecutor(entry.getKey()),
                          absent -> new ArrayList<>())
                      .add(entry.getValue().getNodeId()));
    }
    return hosts;
  }
}
