package dev.edgedag.testbed;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.edgedag.agent.Board;
import dev.edgedag.agent.Findings;
import dev.edgedag.agent.Orders;
import dev.edgedag.agent.Report;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.storm.Config;
import org.apache.storm.cluster.ClusterUtils;
import org.apache.storm.generated.SupervisorInfo;
import org.apache.storm.scheduler.ExecutorDetails;
import org.apache.storm.scheduler.SchedulerAssignment;
import org.apache.storm.scheduler.TopologyDetails;
import org.apache.storm.scheduler.WorkerSlot;
import org.apache.storm.testing.TestWordCounter;
import org.apache.storm.testing.TestWordSpout;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.utils.Time;
import org.apache.storm.utils.Utils;

/**
 * What the agents and the workers of a {@link PaperCluster} would report. Each topology is a chain
 * whose components are named in its order, and each supervisor's id is its host. It needs Storm's
 * simulated time.
 */
final class PaperWorld {
  private static final ObjectMapper JSON = new ObjectMapper();

  static final int INTERVAL_S = 10;
  private static final double FULL_QUEUE_MS = 5_000;

  /**
   * A host, and its way to a hub that joins all sites. The agent sees nothing of its {@code drag}.
   */
  static final class Machine {
    String site;
    double accessMs = 0.1;
    double mbps = 100;
    double drag = 1;
    double sentMbps;
    long clockAheadMs;
    boolean hasJar = true;
  }

  /**
   * What a chain does. All its tuples have one size, and all steps between its ends the same work.
   */
  static final class Work {
    double rate = 100;
    double bytes = 500;
    double cpuMs = 0.5;
  }

  final PaperBoard board = new PaperBoard();
  final Map<String, Machine> machines = new TreeMap<>();
  final Map<String, Work> work = new HashMap<>();

  /** Each site's way to the hub. */
  final Map<String, Double> siteMs = new HashMap<>();

  final Map<String, Double> siteMbps = new HashMap<>();

  /**
   * Whether an overloaded link lets no probe through. Hosts then count their topologies' traffic.
   */
  boolean hasLongQueues;

  /** May change each record and each report of a host's workers. */
  BiConsumer<String, Map<String, Object>> onRecord = (host, record) -> {};

  BiConsumer<String, Report> onReport = (host, report) -> {};

  private final PaperCluster cluster;
  private final Map<String, Findings> findings = new HashMap<>();
  private long sequence;

  PaperWorld(PaperCluster cluster) {
    this.cluster = cluster;
  }

  Machine add(String host, String site) {
    cluster.supervisor(host, Map.of(), Map.of());
    SupervisorInfo heartbeat = new SupervisorInfo();
    heartbeat.set_time_secs(0);
    heartbeat.set_hostname(host);
    heartbeat.set_server_port(6628);
    board.write(ClusterUtils.supervisorPath(host), Utils.serialize(heartbeat), true);
    Machine machine = machines.computeIfAbsent(host, none -> new Machine());
    machine.site = site;
    return machine;
  }

  /** A spout `a`, and bolts from `b` on. */
  void submit(String name, int steps, int workers, Map<String, Object> settings) {
    TopologyBuilder builder = new TopologyBuilder();
    builder.setSpout("a", new TestWordSpout(), 1);
    for (char step = 'b'; step < 'a' + steps; step++) {
      builder.setBolt("" + step, new TestWordCounter(), 1).shuffleGrouping("" + (char) (step - 1));
    }
    cluster.submit(name, builder.createTopology(), workers, 0, settings);
    work.putIfAbsent(String.valueOf(settings.getOrDefault(Config.STORM_ID, name)), new Work());
  }

  double delayMs(String from, String to) {
    Machine one = machines.get(from);
    Machine other = machines.get(to);
    double between =
        one.site.equals(other.site)
            ? 0
            : siteMs.getOrDefault(one.site, 0.0) + siteMs.getOrDefault(other.site, 0.0);
    return one == other ? 0 : one.accessMs + between + other.accessMs;
  }

  double mbps(String from, String to) {
    Machine one = machines.get(from);
    Machine other = machines.get(to);
    double between =
        one.site.equals(other.site)
            ? 1e9
            : Math.min(
                siteMbps.getOrDefault(one.site, 1e9), siteMbps.getOrDefault(other.site, 1e9));
    return Math.min(between, Math.min(one.mbps, other.mbps));
  }

  /** Lets one interval pass. */
  void advance() {
    Time.advanceTimeSecs(INTERVAL_S);
    sequence++;
    cluster.supervisors.keySet().stream()
        .filter(host -> machines.get(host).hasJar)
        .forEach(this::measure);
    cluster.assignments.keySet().retainAll(cluster.topologies.keySet());
    cluster.assignments.forEach((id, assignment) -> report(cluster.topologies.get(id), assignment));
  }

  private void measure(String host) {
    Orders orders = board.orders(host);
    if (orders == null) {
      return;
    }
    Findings own = findings.computeIfAbsent(host, none -> new Findings());
    own.mips = 2000;
    own.cores = 4;
    own.sentMbps = machines.get(host).sentMbps;
    own.receivedMbps = 0;
    if (hasLongQueues) {
      for (String other : machines.keySet()) {
        own.sentMbps += carriedMbps(host, other);
        own.receivedMbps += carriedMbps(other, host);
      }
    }
    Map<String, Double> before = new HashMap<>();
    own.ways.forEach((peer, way) -> before.put(peer, way.mbps));
    own.ways.values().forEach(way -> way.mbps = 0);
    for (Orders.Peer peer : orders.peers) {
      Findings.Way way = own.ways.computeIfAbsent(peer.host, none -> new Findings.Way());
      way.roundTripMs = 2 * delayMs(host, peer.host);
      way.jammed = hasLongQueues && isJammed(host, peer.host);
      way.mbps =
          way.jammed
              ? before.getOrDefault(peer.host, 0.0)
              : peer.bandwidth ? mbps(host, peer.host) : 0;
    }
    board.put(Board.path(Board.FINDINGS, host), own);
  }

  private double carriedMbps(String from, String to) {
    return from.equals(to) ? 0 : Math.min(loadMbps(from, to), mbps(from, to));
  }

  /** Whether the way crosses a host's or a site's link that is offered more than it can carry. */
  private boolean isJammed(String one, String other) {
    for (String end : List.of(one, other)) {
      String site = machines.get(end).site;
      boolean crosses = !machines.get(one).site.equals(machines.get(other).site);
      double own = loadInto(end::equals);
      double shared = crosses ? loadInto(host -> machines.get(host).site.equals(site)) : 0;
      if (own > machines.get(end).mbps || shared > siteMbps.getOrDefault(site, 1e9)) {
        return true;
      }
    }
    return false;
  }

  private double loadInto(Predicate<String> isInside) {
    return machines.keySet().stream()
        .filter(isInside.negate())
        .flatMapToDouble(
            from ->
                machines.keySet().stream().filter(isInside).mapToDouble(to -> loadMbps(from, to)))
        .sum();
  }

  private List<String> chainOf(String topology) {
    return cluster.placement(topology).values().stream().map(all -> all.get(0)).toList();
  }

  /** What all topologies send from one host to another. */
  private double loadMbps(String from, String to) {
    return cluster.assignments.keySet().stream()
        .filter(id -> Collections.indexOfSubList(chainOf(id), List.of(from, to)) >= 0)
        .mapToDouble(id -> 8e-6 * work.get(id).rate * work.get(id).bytes)
        .sum();
  }

  /** The true mean latency of a topology as it is placed. */
  double latencyMs(String name) {
    Work own = work.get(name);
    List<String> hosts = chainOf(name);
    double ms = 0;
    for (int nth = 1; nth < hosts.size(); nth++) {
      String from = hosts.get(nth - 1);
      String to = hosts.get(nth);
      ms += from.equals(to) ? 0.6 : 1.2 + delayMs(from, to) + 8e-3 * own.bytes / mbps(from, to);
      ms += !from.equals(to) && loadMbps(from, to) > mbps(from, to) ? FULL_QUEUE_MS : 0;
      ms += nth + 1 < hosts.size() ? own.cpuMs * machines.get(to).drag : 0;
    }
    return ms;
  }

  private void report(TopologyDetails topology, SchedulerAssignment assignment) {
    if (assignment.getExecutors().size() < topology.getExecutors().size()) {
      return;
    }
    assignment
        .getSlotToExecutors()
        .forEach(
            (slot, executors) -> {
              String host = slot.getNodeId();
              Report report = new Report();
              report.worker = new HashSet<>(executors).hashCode();
              report.sequence = sequence;
              report.aheadMs =
                  new long[] {
                    machines.get(host).clockAheadMs - 1, machines.get(host).clockAheadMs + 1
                  };
              executors.forEach(one -> report.records.add(record(topology, slot, one)));
              onReport.accept(host, report);
              if (machines.get(host).hasJar && cluster.supervisors.containsKey(host)) {
                board.put(
                    Board.mailbox(topology.getId()) + "/" + Board.reportOf(host, slot.getPort()),
                    report);
              }
            });
  }

  private static List<Number> tally(long count, double each) {
    return List.of(count, count * each, count * each * each);
  }

  private String record(TopologyDetails topology, WorkerSlot slot, ExecutorDetails executor) {
    Work own = work.get(topology.getId());
    String name = topology.getComponentFromExecutor(executor);
    int step = name.charAt(0) - 'a';
    boolean isSink = step + 1 == topology.getExecutors().size();
    long count = Math.round(own.rate * INTERVAL_S);
    long firings = isSink ? 0 : count;
    double cpuNs =
        step == 0 || isSink ? 1e3 : 1e6 * own.cpuMs * machines.get(slot.getNodeId()).drag;
    double gapNs = 1e9 / Math.max(1, own.rate);
    Map<String, Object> record = new HashMap<>();
    record.putAll(
        Map.of(
            "version",
            1,
            "topology",
            topology.getId(),
            "component",
            name,
            "executor",
            executor.getStartTask(),
            "tasks",
            1,
            "own_tasks",
            1));
    record.putAll(
        Map.of(
            "host",
            slot.getNodeId(),
            "port",
            slot.getPort(),
            "started_ms",
            0,
            "sequence",
            sequence,
            "waits_known",
            true));
    record.putAll(
        Map.of(
            "age_ns",
            sequence * INTERVAL_S * 1_000_000_000L,
            "span_ns",
            1e9 * INTERVAL_S,
            "role",
            step == 0 ? "source" : isSink ? "sink" : "inner"));
    record.putAll(
        Map.of("busy_ns", count * cpuNs, "back_pressure_ns", 0, "timer_firings", 0, "failed", 0));
    record.putAll(
        Map.of(
            "firing_cpu_ns",
            tally(firings, cpuNs),
            "quiet_cpu_ns",
            tally(count - firings, cpuNs),
            "firing_emits",
            tally(firings, 1)));
    record.putAll(
        Map.of(
            "firing_inputs",
            tally(firings, Math.min(1, step)),
            "firing_gap_ns",
            tally(firings, gapNs),
            "arrival_gap_ns",
            tally(step == 0 ? 0 : count, gapNs)));
    Stream.of("firing_blocked_ns", "quiet_blocked_ns", "upkeep_cpu_ns")
        .forEach(key -> record.put(key, tally(0, 0)));
    long ended = count - firings;
    record.put(
        "traces",
        Map.of(
            "seen",
            count,
            "lost",
            0,
            "ended",
            ended,
            "weight",
            ended,
            "weighted_ns",
            isSink ? 1e6 * ended * latencyMs(topology.getId()) : 0));
    record.put(
        "inputs",
        step == 0
            ? List.of()
            : List.of(
                Map.of(
                    "from",
                    "" + (char) ('a' + step - 1),
                    "stream",
                    "default",
                    "grouping",
                    "shuffle",
                    "tuples",
                    count)));
    record.put(
        "outputs",
        isSink
            ? List.of()
            : List.of(
                Map.of(
                    "stream",
                    "default",
                    "emits",
                    tally(count, 1),
                    "bytes",
                    tally(count, own.bytes),
                    "refused",
                    false)));
    onRecord.accept(slot.getNodeId(), record);
    return JSON.valueToTree(record).toString();
  }
}
