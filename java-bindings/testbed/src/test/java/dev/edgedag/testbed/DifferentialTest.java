package dev.edgedag.testbed;

import static org.junit.jupiter.api.Assertions.*;

import dev.edgedag.storm.EdgeDagScheduler;
import java.util.*;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.storm.Config;
import org.apache.storm.generated.StormTopology;
import org.apache.storm.metric.StormMetricsRegistry;
import org.apache.storm.scheduler.*;
import org.apache.storm.scheduler.blacklist.BlacklistScheduler;
import org.apache.storm.testing.TestWordSpout;
import org.apache.storm.topology.BoltDeclarer;
import org.apache.storm.topology.TopologyBuilder;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Two clusters, each behind Storm's blacklist, meet the same random submissions and failures.
 * Whatever the default scheduler runs on one, EdgeDAG must run on the other, if its pins can be
 * kept. {@code -Dseeds=N} tries more.
 */
class DifferentialTest {
  private static final int STEPS = 14;

  @TestFactory
  Stream<DynamicTest> whateverTheDefaultSchedulerRunsSoDoWe() {
    return IntStream.range(0, Integer.getInteger("seeds", 60))
        .mapToObj(seed -> DynamicTest.dynamicTest("seed " + seed, () -> new Trial(seed).run()));
  }

  /**
   * A topology is {@code bare} if nothing but a pin of its spout lets its one worker be divided.
   */
  private record Submission(String pin, boolean bare) {}

  private static final class Trial {
    private final Random random;
    private final PaperCluster ours = new PaperCluster();
    private final PaperCluster theirs = new PaperCluster();
    private final IScheduler edgeDag = new BlacklistScheduler(new EdgeDagScheduler());
    private final IScheduler stock = new BlacklistScheduler(new DefaultScheduler());
    private final Map<String, SupervisorDetails> hosts = new TreeMap<>();
    private final Map<String, Submission> submitted = new TreeMap<>();
    private final List<String> story = new ArrayList<>();

    Trial(int seed) {
      random = new Random(seed * 7919L);
      ours.conf.put("edgedag.round.budget.ms", 60_000);
      edgeDag.prepare(ours.conf, new StormMetricsRegistry());
      stock.prepare(theirs.conf, new StormMetricsRegistry());
      for (int count = 1 + random.nextInt(4); count > 0; count--) {
        Map<String, String> meta = Map.of("edgedag.mips", "" + pick(List.of(500, 2000, 9000)));
        Map<String, Double> resources =
            Map.of(
                Config.SUPERVISOR_MEMORY_CAPACITY_MB,
                pick(List.of(1024.0, 4096.0)),
                "gpu.count",
                1.0 * random.nextInt(2));
        ours.supervisor("h" + count, "h" + count, pick(List.of(1, 2, 4, 4)), meta, resources);
      }
      hosts.putAll(ours.supervisors);
      theirs.supervisors.putAll(hosts);
    }

    private <T> T pick(Collection<T> choices) {
      return new ArrayList<>(choices).get(random.nextInt(choices.size()));
    }

    private void both(String event, Consumer<PaperCluster> change) {
      story.add(event);
      change.accept(ours);
      change.accept(theirs);
    }

    void run() {
      for (int step = 0; step < STEPS; step++) {
        disturb("t" + step);
        // A dead worker's port is hidden for one round, and a returning host has three to be used.
        for (int rounds = 0; rounds < 3; rounds++) {
          ours.round(edgeDag);
          theirs.round(stock);
        }
        submitted.forEach(this::check);
        var settled = submitted.keySet().stream().map(ours::workers).toList();
        ours.round(edgeDag);
        theirs.round(stock);
        assertEquals(settled, submitted.keySet().stream().map(ours::workers).toList(), this::state);
      }
    }

    private void disturb(String name) {
      String host = pick(hosts.keySet());
      switch (submitted.isEmpty() ? 0 : random.nextInt(9)) {
        case 0, 1, 2 -> submit(name);
        case 3 -> {
          String killed = pick(submitted.keySet());
          submitted.remove(killed);
          both("kill " + killed, cluster -> cluster.topologies.remove(killed));
        }
        case 4 -> both("power off " + host, cluster -> powerOff(cluster, host));
        case 5 ->
            both(
                "crash on " + host,
                cluster ->
                    cluster.timeOut(
                        slot -> slot.getNodeId().equals(host) && slot.getPort() == 6700));
        case 6 -> {
          SupervisorDetails absent = ours.supervisors.get(host);
          if (absent != null) {
            both("hiccup of " + host, cluster -> cluster.supervisors.remove(host));
            ours.round(edgeDag);
            theirs.round(stock);
            both("and back", cluster -> cluster.supervisors.put(host, absent));
          }
        }
        default ->
            both("power on " + host, cluster -> cluster.supervisors.put(host, hosts.get(host)));
      }
    }

    private static void powerOff(PaperCluster cluster, String host) {
      cluster.supervisors.remove(host);
      cluster.timeOut(slot -> slot.getNodeId().equals(host));
    }

    private void submit(String name) {
      boolean hasFigures = random.nextInt(3) == 0;
      String pin = random.nextInt(3) == 0 ? pick(hosts.keySet()) : null;
      TopologyBuilder builder = new TopologyBuilder();
      var spout = builder.setSpout("c0", new TestWordSpout(), 1 + random.nextInt(3));
      Optional.ofNullable(pin).ifPresent(host -> spout.addConfiguration("edgedag.nodes", host));
      int bolts = 1 + random.nextInt(4);
      for (int nth = 1; nth <= bolts; nth++) {
        BoltDeclarer bolt = OnPaper.bolt(builder, "c" + nth, 1 + random.nextInt(5));
        subscribe(bolt, "c" + random.nextInt(nth));
        if (hasFigures) {
          bolt.addConfiguration("edgedag.instructions_m", pick(List.of(0.1, 5.0, 40.0)));
        }
      }
      Map<String, Object> conf =
          pick(
              List.of(
                  Map.of(),
                  Map.of(),
                  Map.of(),
                  Map.of(Config.TOPOLOGY_MAX_SPOUT_PENDING, 5),
                  Map.of(Config.TOPOLOGY_DISABLE_LOADAWARE_MESSAGING, true),
                  Map.of(Config.TOPOLOGY_COMPONENT_RESOURCES_ONHEAP_MEMORY_MB, 700.0),
                  Map.of(Config.TOPOLOGY_WORKER_MAX_HEAP_SIZE_MB, 300.0),
                  Map.of(Config.TOPOLOGY_SCHEDULER_FAVORED_NODES, List.of("h1")),
                  Map.of(Config.TOPOLOGY_SCHEDULER_UNFAVORED_NODES, List.of("h1")),
                  Map.of("topology.spread.components", List.of("c1")),
                  Map.of(Config.TOPOLOGY_RAS_CONSTRAINTS, List.of(List.of("c0", "c1"))),
                  Map.of(Config.TOPOLOGY_RAS_ONE_COMPONENT_PER_WORKER, true),
                  Map.of(Config.TOPOLOGY_COMPONENT_CPU_PCORE_PERCENT, 60.0),
                  Map.of(Config.TOPOLOGY_ISOLATED_MACHINES, 1)));
      boolean divides = conf.keySet().stream().anyMatch(key -> key.matches(".*(ras|spread|cpu).*"));
      int workers = pick(List.of(1, 1, 2, 3, 5));
      int ackers = random.nextInt(3);
      StormTopology topology = builder.createTopology();
      submitted.put(name, new Submission(pin, workers == 1 && !hasFigures && !divides));
      both(
          "submit %s: %d workers, pin %s, figures %s, %s"
              .formatted(name, workers, pin, hasFigures, conf),
          cluster -> cluster.submit(name, topology, workers, ackers, conf));
    }

    private void subscribe(BoltDeclarer bolt, String sender) {
      switch (random.nextInt(5)) {
        case 0 -> bolt.fieldsGrouping(sender, OnPaper.WORD);
        case 1 -> bolt.allGrouping(sender);
        case 2 -> bolt.globalGrouping(sender);
        case 3 -> bolt.localOrShuffleGrouping(sender);
        default -> bolt.shuffleGrouping(sender);
      }
    }

    private void check(String name, Submission submission) {
      assertFalse(ours.status(name).contains("failed"), this::state);
      boolean isExcused = !theirs.runs(name) || !canKeepPin(name, submission.pin) || isFull();
      assertTrue(ours.runs(name) || isExcused, () -> name + " waits" + state());
      for (WorkerSlot slot : ours.workers(name).keySet()) {
        assertTrue(hosts.get(slot.getNodeId()).getAllPorts().contains(slot.getPort()), this::state);
      }
      if (submission.pin != null) {
        List<String> spouts = ours.placement(name).getOrDefault("c0", List.of());
        assertTrue(spouts.stream().allMatch(submission.pin::equals), this::state);
      }
      if (submission.bare && ours.runs(name)) {
        assertEquals(1, ours.workers(name).size(), () -> name + " is divided" + state());
      }
    }

    /**
     * A pin cannot be kept if its host is away, or if each of its slots has another's pinned spout.
     */
    private boolean canKeepPin(String name, String pin) {
      if (pin == null || !ours.supervisors.containsKey(pin)) {
        return pin == null;
      }
      long rivals =
          submitted.keySet().stream()
              .filter(other -> !other.equals(name) && pin.equals(submitted.get(other).pin))
              .filter(other -> ours.placement(other).containsKey("c0"))
              .count();
      return rivals < hosts.get(pin).getAllPorts().size();
    }

    /**
     * With a different topology in every slot, no scheduler could run more. After a failure, which
     * of them the default scheduler runs is then down to where their workers happened to be.
     */
    private boolean isFull() {
      long holding =
          submitted.keySet().stream().filter(name -> !ours.workers(name).isEmpty()).count();
      int slots =
          ours.supervisors.values().stream().mapToInt(one -> one.getAllPorts().size()).sum();
      return holding == slots && story.stream().anyMatch(event -> !event.startsWith("submit"));
    }

    private String state() {
      StringBuilder text = new StringBuilder();
      hosts.forEach((name, host) -> text.append("\n" + name + " has " + host.getAllPorts()));
      story.forEach(event -> text.append("\n" + event));
      for (String name : submitted.keySet()) {
        text.append(
            "\n%s: %s, by default %s; %s"
                .formatted(
                    name,
                    ours.workers(name).keySet(),
                    theirs.workers(name).keySet(),
                    ours.status(name)));
      }
      return text.toString();
    }
  }
}
