package dev.edgedag.testbed;

import java.util.*;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.storm.Config;
import org.apache.storm.daemon.StormCommon;
import org.apache.storm.daemon.nimbus.Nimbus;
import org.apache.storm.generated.ComponentCommon;
import org.apache.storm.generated.InvalidTopologyException;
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
  private final Set<WorkerSlot> hidden = new HashSet<>();
  private Cluster last;

  /** A supervisor of four slots, 400 CPU points and 4 GB, whose id is its host. */
  void supervisor(String host, Map<String, String> meta, Map<String, Double> resources) {
    supervisor(host, host, 4, meta, resources);
  }

  void supervisor(
      String id, String host, int slots, Map<String, String> meta, Map<String, Double> resources) {
    Map<String, Double> all =
        new HashMap<>(
            Map.of(
                Config.SUPERVISOR_CPU_CAPACITY,
                400.0,
                Config.SUPERVISOR_MEMORY_CAPACITY_MB,
                4096.0));
    all.putAll(resources);
    List<Integer> ports = IntStream.range(6700, 6700 + slots).boxed().toList();
    supervisors.put(id, new SupervisorDetails(id, host, meta, ports, all));
  }

  /** Adds system components and divides tasks among executors as Nimbus does. */
  void submit(
      String name, StormTopology topology, int workers, int ackers, Map<String, Object> settings) {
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
    Map<ExecutorDetails, String> executors = new HashMap<>();
    int task = 1;
    for (var component : new TreeMap<>(withSystemComponents(topology, all)).entrySet()) {
      ComponentCommon common = StormCommon.getComponentCommon(component.getValue());
      int count = common.is_set_parallelism_hint() ? common.get_parallelism_hint() : 1;
      Object stated = StormCommon.componentConf(component.getValue()).get(Config.TOPOLOGY_TASKS);
      int tasks = stated instanceof Number number ? number.intValue() : count;
      for (int nth = 0; nth < count; nth++) {
        int own = (tasks + count - 1 - nth) / count;
        executors.put(new ExecutorDetails(task, task + own - 1), component.getKey());
        task += own;
      }
    }
    String id = String.valueOf(all.getOrDefault(Config.STORM_ID, name));
    topologies.put(id, new TopologyDetails(id, all, topology, workers, executors, 0, "owner"));
  }

  private static Map<String, Object> withSystemComponents(
      StormTopology topology, Map<String, Object> conf) {
    try {
      return StormCommon.allComponents(StormCommon.systemTopology(conf, topology));
    } catch (InvalidTopologyException invalid) {
      throw new IllegalArgumentException(invalid.get_msg(), invalid);
    }
  }

  /** Times some workers out. As on a real cluster, their ports are hidden in the next round. */
  void timeOut(Predicate<WorkerSlot> isDead) {
    assignments.replaceAll(
        (id, assignment) -> {
          SchedulerAssignmentImpl rest = new SchedulerAssignmentImpl(assignment);
          for (WorkerSlot slot : assignment.getSlots().stream().filter(isDead).toList()) {
            rest.unassignBySlot(slot);
            hidden.add(slot);
          }
          return rest;
        });
  }

  private SupervisorDetails withoutHiddenPorts(SupervisorDetails whole) {
    String id = whole.getId();
    List<Integer> ports = new ArrayList<>(whole.getAllPorts());
    return !ports.removeIf(port -> hidden.contains(new WorkerSlot(id, port)))
        ? whole
        : new SupervisorDetails(
            id,
            whole.getHost(),
            whole.getSchedulerMeta(),
            ports,
            whole.getTotalResources().toNormalizedMap());
  }

  /**
   * Runs one round, keeps its assignments, and returns the milliseconds that the scheduler took.
   */
  double round(IScheduler scheduler) {
    Topologies all = new Topologies(topologies);
    Map<String, SupervisorDetails> seen = new TreeMap<>(supervisors);
    seen.replaceAll((id, supervisor) -> withoutHiddenPorts(supervisor));
    hidden.clear();
    assignments.keySet().retainAll(topologies.keySet());
    last = new Cluster(new Nimbus.StandaloneINimbus(), metrics, seen, assignments, all, conf);
    last.setBlacklistedHosts(new HashSet<>(blacklist));
    long started = System.nanoTime();
    scheduler.schedule(all, last);
    double elapsedMs = (System.nanoTime() - started) / 1e6;
    assignments.clear();
    assignments.putAll(last.getAssignments());
    return elapsedMs;
  }

  /** Whether every executor of a topology has a worker. */
  boolean runs(String topology) {
    return last.getUnassignedExecutors(topologies.get(topology)).isEmpty();
  }

  /** The component of each executor in each of a topology's workers. */
  Map<WorkerSlot, List<String>> workers(String topology) {
    Map<WorkerSlot, List<String>> workers = new HashMap<>();
    if (assignments.containsKey(topology)) {
      TopologyDetails details = topologies.get(topology);
      assignments
          .get(topology)
          .getSlotToExecutors()
          .forEach(
              (slot, all) ->
                  workers.put(
                      slot, all.stream().map(details::getComponentFromExecutor).sorted().toList()));
    }
    return workers;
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
