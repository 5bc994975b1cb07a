package dev.edgedag.storm;

import dev.edgedag.Description;
import dev.edgedag.NativeLibrary;
import dev.edgedag.Plan;
import dev.edgedag.agent.Board;
import dev.edgedag.agent.ZooKeeperBoard;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.apache.storm.cluster.DaemonType;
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

  private final Map<String, AdaptationState> states = new ConcurrentHashMap<>();
  private final Machines.History history = new Machines.History();
  private Set<String> present = Set.of();
  private long lastArrival = System.nanoTime();
  private NimbusSettings settings;
  private ClusterFile clusterFile;
  private StormMetricsRegistry metrics;

  /** Null unless it is on. */
  private Autopilot autopilot;

  /** Stands in for ZooKeeper where there is none, or is null. */
  private final Board board;

  private final Executor background;

  /** Nimbus calls this. */
  public EdgeDagScheduler() {
    this(null, Autopilot::onOwnThread);
  }

  /** One whose autopilot has {@code background} fetch from this board. */
  EdgeDagScheduler(Board board, Executor background) {
    this.background = background;
    this.board = board;
  }

  @Override
  public void prepare(Map<String, Object> conf, StormMetricsRegistry metrics) {
    this.settings = new NimbusSettings(conf);
    this.clusterFile = new ClusterFile(settings.clusterFile);
    this.metrics = metrics;
    if (settings.autopilot != NimbusSettings.Adapt.OFF) {
      startAutopilot(conf);
    }
    metrics.registerGauge(
        "edgedag:worst-predicted-latency-ms",
        () ->
            states.values().stream()
                .flatMap(state -> Optional.ofNullable(state.plan()).flatMap(Plan::latency).stream())
                .mapToDouble(Plan.Latency::mean)
                .max()
                .orElse(0));
  }

  private void startAutopilot(Map<String, Object> conf) {
    try {
      Board used = board == null ? new ZooKeeperBoard(conf, conf, DaemonType.NIMBUS) : board;
      autopilot = new Autopilot(settings, used, background, metrics);
      Autopilot.attachProfiler(conf);
    } catch (RuntimeException | LinkageError fault) {
      LOG.error("The autopilot could not start", fault);
      settings.faults.add("the autopilot could not start: " + fault);
    }
  }

  @Override
  public void cleanup() {
    if (autopilot != null) {
      autopilot.close();
    }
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
    Machines machines =
        new Machines(
            cluster,
            currentFile(faults),
            settings,
            history,
            faults,
            autopilot == null ? null : autopilot::network);
    states.keySet().retainAll(topologies.getAllIds());
    if (autopilot != null) {
      autopilot.board(topologies, states);
    }
    new Round(cluster, machines, settings, states, faults, deadline)
        .run(
            topologies,
            awaited(machines),
            kind ->
                metrics.registerMeter("edgedag:" + kind.name().toLowerCase(Locale.ROOT)).mark());
    List<String> notes = new ArrayList<>(faults.stream().limit(3).toList());
    notes.addAll(machines.remarks);
    if (autopilot != null) {
      notes.addAll(autopilot.remarks());
      autopilot.follow(cluster, machines);
    }
    for (TopologyDetails topology : topologies) {
      Planner.Outcome outcome = states.get(topology.getId()).outcome;
      if (outcome != null) {
        report(cluster, topology, outcome.status(), notes);
      }
    }
  }

  private Description currentFile(List<String> faults) {
    try {
      NativeLibrary.load();
      return clusterFile.current(faults);
    } catch (UnsatisfiedLinkError fault) {
      LOG.error("{}", fault.getMessage());
      faults.add(fault.getMessage());
      return NO_FILE;
    }
  }

  /** The known hosts that are absent, as long as others have arrived lately. */
  private List<String> awaited(Machines machines) {
    Set<String> hosts = new HashSet<>();
    Set<String> known = new TreeSet<>();
    for (Host host : machines.hosts()) {
      (host.isPresent() ? hosts : known).add(host.name);
    }
    if (!present.containsAll(hosts)) {
      lastArrival = System.nanoTime();
    }
    present = hosts;
    machines
        .file
        .parts("nodes")
        .forEach(node -> known.add(machines.host((String) node.keys().get("name")).name));
    boolean settled = System.nanoTime() - lastArrival >= settings.settleSeconds * 1e9;
    return known.stream().filter(host -> !settled && !hosts.contains(host)).limit(5).toList();
  }

  /** Storm logs each status that is set, so only a change is. */
  private static void report(
      Cluster cluster, TopologyDetails topology, String status, List<String> notes) {
    StringBuilder text = new StringBuilder("EdgeDAG: ").append(status);
    notes.stream()
        .filter(note -> text.indexOf(note) < 0)
        .forEach(note -> text.append("; ").append(note));
    String line = text.toString().replaceAll("\\p{Cc}+", " ");
    if (!line.equals(cluster.getStatus(topology.getId()))) {
      cluster.setStatus(topology.getId(), line);
    }
  }
}
