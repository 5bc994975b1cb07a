package dev.edgedag.storm;

import dev.edgedag.Description;
import dev.edgedag.NativeLibrary;
import dev.edgedag.Plan;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.storm.metric.StormMetricsRegistry;
import org.apache.storm.scheduler.*;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Places topologies where their latency is lowest. Name it in {@code storm.scheduler}; {@code
 * docs/storm.md} has its settings. It throws nothing, since that would end Nimbus.
 */
public final class EdgeDagScheduler implements IScheduler {
  private static final Logger LOG = LoggerFactory.getLogger(EdgeDagScheduler.class);
  private static final Description NO_FILE = new Description();

  /** The last word on a topology, and the fingerprint of the machines that it was said of. */
  private record Memory(Planner.Outcome outcome, int machines) {}

  private final Map<String, Memory> memories = new ConcurrentHashMap<>();
  private final Map<String, Watch> watches = new HashMap<>();
  private final Map<Map<String, Object>, String> metaFaults = new HashMap<>();
  private final Set<String> everSeen = new TreeSet<>();
  private Set<String> present = Set.of();
  private long lastArrival = System.nanoTime();
  private NimbusSettings settings;
  private ClusterFile clusterFile;
  private StormMetricsRegistry metrics;

  /** Nimbus calls this. */
  public EdgeDagScheduler() {}

  @Override
  public void prepare(Map<String, Object> conf, StormMetricsRegistry metrics) {
    this.settings = new NimbusSettings(conf);
    this.clusterFile = new ClusterFile(settings.clusterFile);
    this.metrics = metrics;
    metrics.registerGauge(
        "edgedag:worst-predicted-latency-ms",
        () ->
            memories.values().stream()
                .flatMap(
                    memory ->
                        Optional.ofNullable(memory.outcome.plan()).flatMap(Plan::latency).stream())
                .mapToDouble(Plan.Latency::mean)
                .max()
                .orElse(0));
  }

  @Override
  public Map<String, Map<String, Double>> config() {
    return Map.of();
  }

  @Override
  public void schedule(Topologies topologies, Cluster cluster) {
    long started = System.nanoTime();
    try {
      round(topologies, cluster, started + (long) (settings.budgetMs * 1e6));
      metrics
          .registerTimer("edgedag:round")
          .update(System.nanoTime() - started, java.util.concurrent.TimeUnit.NANOSECONDS);
    } catch (Throwable fault) {
      LOG.error("The round failed", fault);
      topologies.forEach(
          topology -> report(cluster, topology, "the round failed: " + fault, List.of()));
    }
  }

  private void round(Topologies topologies, Cluster cluster, long deadline) {
    List<String> faults = new ArrayList<>(settings.faults);
    Machines machines = survey(cluster, faults);
    int fingerprint = Objects.hash(machines.fingerprint(), faults);
    List<String> awaited = awaited(cluster, machines);
    memories.keySet().retainAll(topologies.getAllIds());
    watches.keySet().retainAll(topologies.getAllIds());
    topologies
        .getAllIds()
        .forEach(id -> watches.computeIfAbsent(id, absent -> new Watch(settings)));
    memories.forEach((id, memory) -> machines.setLoad(id, memory.outcome.plan()));

    // Running topologies whose load is not known yet come first, so that the others see it.
    List<TopologyDetails> due = new ArrayList<>();
    Map<String, Integer> urgency = new HashMap<>();
    for (TopologyDetails topology : topologies) {
      Memory memory = memories.get(topology.getId());
      boolean healthy = isHealthy(topology, cluster, machines);
      if (!healthy
          || memory == null
          || memory.machines != fingerprint
          || watches.get(topology.getId()).isDue()
          || memory.outcome.kind() == Planner.Kind.WAITING) {
        urgency.put(topology.getId(), !healthy ? 1 : memory == null ? 0 : 2);
        due.add(topology);
      } else {
        report(cluster, topology, memory.outcome.status(), faults);
      }
    }
    due.sort(
        Comparator.comparing((TopologyDetails topology) -> urgency.get(topology.getId()))
            .thenComparing(topology -> memories.containsKey(topology.getId()))
            .thenComparing(TopologyDetails::getId));

    for (int index = 0;
        index < due.size() && (index == 0 || System.nanoTime() < deadline);
        index++) {
      TopologyDetails topology = due.get(index);
      boolean needsPlacing = urgency.get(topology.getId()) == 1;
      Planner.Outcome outcome;
      if (needsPlacing && !awaited.isEmpty() && !isRebalancing(topology, cluster)) {
        outcome =
            new Planner.Outcome(
                Planner.Kind.WAITING,
                "waiting up to edgedag.settle.secs for " + String.join(", ", awaited),
                null);
      } else if (needsPlacing && settings.strict && !faults.isEmpty()) {
        outcome =
            new Planner.Outcome(Planner.Kind.WAITING, "waiting, as edgedag.strict is set", null);
      } else {
        long share = (deadline - System.nanoTime()) / (due.size() - index);
        outcome = plan(topology, cluster, machines, needsPlacing, System.nanoTime() + share);
      }
      if (needsPlacing) {
        metrics.registerMeter("edgedag:" + outcome.kind().name().toLowerCase(Locale.ROOT)).mark();
      }
      memories.put(topology.getId(), new Memory(outcome, fingerprint));
      machines.setLoad(topology.getId(), outcome.plan());
      report(cluster, topology, outcome.status(), faults);
    }
  }

  private Machines survey(Cluster cluster, List<String> faults) {
    Description file = NO_FILE;
    try {
      NativeLibrary.load();
      file = clusterFile.current(faults);
    } catch (UnsatisfiedLinkError fault) {
      LOG.error("{}", fault.getMessage());
      faults.add(fault.getMessage());
    }
    Machines machines = new Machines(cluster, file, settings.workerOverheadMb);
    machines.survey(metaFaults, faults);
    return machines;
  }

  private Planner.Outcome plan(
      TopologyDetails topology,
      Cluster cluster,
      Machines machines,
      boolean needsPlacing,
      long deadline) {
    try {
      Planner planner =
          new Planner(
              topology, cluster, machines, settings, watches.get(topology.getId()), deadline);
      return needsPlacing ? planner.place() : planner.review();
    } catch (Throwable fault) {
      LOG.error("Planning {} failed", Values.fileName(topology.getId()), fault);
      return new Planner.Outcome(Planner.Kind.WAITING, "planning failed: " + fault, null);
    }
  }

  private static boolean isHealthy(TopologyDetails topology, Cluster cluster, Machines machines) {
    SchedulerAssignment assignment = cluster.getAssignmentById(topology.getId());
    return assignment != null
        && assignment.getExecutors().containsAll(topology.getExecutors())
        && assignment.getSlots().stream().allMatch(slot -> machines.hostOf(slot) != null);
  }

  /**
   * A rebalance shows as one round without an assignment. Left unplaced, all its workers would
   * stop.
   */
  private boolean isRebalancing(TopologyDetails topology, Cluster cluster) {
    Memory memory = memories.get(topology.getId());
    return memory != null
        && memory.outcome.kind() != Planner.Kind.WAITING
        && cluster.getAssignmentById(topology.getId()) == null;
  }

  /** The known hosts that are absent, as long as others have arrived lately. */
  private List<String> awaited(Cluster cluster, Machines machines) {
    Set<String> hosts = new HashSet<>();
    cluster.getSupervisors().values().forEach(supervisor -> hosts.add(supervisor.getHost()));
    if (!present.containsAll(hosts)) {
      lastArrival = System.nanoTime();
    }
    present = hosts;
    everSeen.addAll(hosts);
    Set<String> known = new TreeSet<>(everSeen);
    machines.file.parts("nodes").forEach(node -> known.add((String) node.keys().get("name")));
    boolean settled = System.nanoTime() - lastArrival >= settings.settleSeconds * 1e9;
    return known.stream().filter(host -> !settled && !hosts.contains(host)).limit(5).toList();
  }

  /** Storm logs each status that is set, so only a change is. */
  private static void report(
      Cluster cluster, TopologyDetails topology, String status, List<String> faults) {
    StringBuilder text = new StringBuilder("EdgeDAG: ").append(status);
    faults.stream()
        .limit(3)
        .filter(fault -> text.indexOf(fault) < 0)
        .forEach(fault -> text.append("; ").append(fault));
    String line = text.toString().replaceAll("\\p{Cc}+", " ");
    if (!line.equals(cluster.getStatus(topology.getId()))) {
      cluster.setStatus(topology.getId(), line);
    }
  }
}
