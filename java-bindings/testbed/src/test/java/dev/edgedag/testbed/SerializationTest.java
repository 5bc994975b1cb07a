package dev.edgedag.testbed;

import static org.junit.jupiter.api.Assertions.*;

import java.util.*;
import org.apache.storm.Config;
import org.apache.storm.scheduler.DefaultScheduler;
import org.apache.storm.topology.TopologyBuilder;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** No stream crosses workers without evidence that Kryo can send it. */
class SerializationTest extends OnPaper {
  private static final String HEAVY =
      """
      operators:
        - {name: in, rate_per_s: 50, nodes: [gate]}
        - {name: b1, instructions_m: 60}
        - {name: b2, instructions_m: 0.01, %s}
      streams:
        - {from: in, to: b1, message_bytes: 100}
        - {from: b1, to: b2, %s}
      """;

  @BeforeEach
  void threeMachines() {
    machine("gate", 1000);
    machine("middling", 4000);
    machine("fast", 10_000);
  }

  @Test
  void oneWorkerStaysOneWithNoFigures() {
    String status = run("a", chain(5, 4, 4, 1), Map.of());
    assertEquals(1, workers("a"));
    says(status, "placed; predicted");
    says(status, "assumed: the figures of in, b1, b2 and 1 more");
    says(status, "over topology.worker.max.heap.size.mb");
  }

  @Test
  void withNoFiguresTheWorkersAreTheDefaultSchedulers() {
    for (int workers = 1; workers <= 7; workers++) {
      run("a", chain(3, 8, 5), workers, Map.of());
      var ours = cluster.assignments.remove("a").getSlotToExecutors().values();
      cluster.round(new DefaultScheduler());
      var theirs = cluster.assignments.remove("a").getSlotToExecutors().values();
      assertEquals(
          Set.copyOf(theirs.stream().map(Set::copyOf).toList()),
          Set.copyOf(ours.stream().map(Set::copyOf).toList()));
    }
  }

  @Test
  void aPinTakesTheWholeWorkerAlongAndTwoPinsCutOneStream() {
    run("a", chain(2, 4, 4), profile("operators: [{name: in, nodes: [gate]}]"));
    assertEquals(List.of(Set.of("gate"), 1), List.of(hosts("a"), workers("a")));
    run(
        "b",
        chain(1, 3, 1, 3),
        profile("operators: [{name: in, nodes: [gate]}, {name: b2, nodes: [middling]}]"));
    assertEquals(2, workers("b"));
    assertEquals(
        List.of(Set.of("gate"), Set.of("middling")), List.of(hosts("b", "b1"), hosts("b", "b3")));
  }

  @Test
  void aSettingVouchesForAllStreams() {
    Map<String, Object> conf = new HashMap<>(profile("operators: [{name: in, nodes: [tiny]}]"));
    machine("tiny", 100);
    run("a", chain(1, 2, 2), conf);
    conf.put("edgedag.serializable", true);
    cluster.topologies.clear();
    run("b", chain(1, 2, 2), conf);
    assertEquals(Set.of("fast"), hosts("b", "b2"));
  }

  @Test
  void anUnsendableStreamStaysInOneWorkerAndItsClassIsNamed() {
    String unsendable = "same_worker: true, unregistered: org.example.Rankings";
    String status =
        run("a", chain(1, 8, 2), 3, profile(HEAVY.formatted("nodes: [middling]", unsendable)));
    says(status, "b1 -> b2 stays in one worker until you register org.example.Rankings with Kryo");
    assertEquals(1, workersOf("a", "b1").size());
    assertEquals(workersOf("a", "b1"), workersOf("a", "b2"));
    assertEquals(Set.of("middling"), hosts("a", "b1"));
  }

  @Test
  void anUnsendableLocalStreamKeepsItsLanes() {
    cluster.supervisors.clear();
    stock("a", "b", "c");
    TopologyBuilder builder = chain(3);
    bolt(builder, "b1", 12).localOrShuffleGrouping("in");
    String heavy =
        "{operators: [{name: in, rate_per_s: 300}, {name: b1, instructions_m: 40}],"
            + " streams: [{from: in, to: b1, same_worker: true}]}";
    String status = run("t", builder, 3, profile(heavy));
    omits(status, "not fit");
    omits(status, "crosses");
    assertEquals(3, workersOf("t", "in").stream().filter(all -> all.contains("b1")).count());
  }

  @Test
  void aGivenPlansWorkersNeedNoOtherEvidence() {
    String plan =
        "{placement: {in: [gate], b1: [gate]}, workers: {numbers: {in: [0], b1: [1, 2]}}}";
    run("t", chain(1, 2), Map.of("edgedag.plan", plan));
    assertEquals(3, workers("t"));
  }

  @Test
  void aStreamThatTheProfileNeverSawIsNoEvidence() {
    run("seen", chain(1, 1, 1), profile(HEAVY.formatted("nodes: [middling]", "message_bytes: 9")));
    assertEquals(Set.of("fast"), hosts("seen", "b1"));
    cluster.topologies.clear();
    String status =
        run("a", chain(1, 1, 1), profile(HEAVY.formatted("nodes: [middling]", "weight: 1")));
    assertEquals(Set.of("middling"), hosts("a", "b1"));
    says(status, "nothing shows that Kryo can send b1 -> b2");
  }

  @Test
  void pinsThatPartAnUnsendableStreamAreNamed() {
    String parted =
        "{operators: [{name: in, nodes: [gate]}, {name: b1, nodes: [fast]}],"
            + " streams: [{from: in, to: b1, same_worker: true}]}";
    says(run("a", chain(1, 1), profile(parted)), "in -> b1 crosses workers");
    assertEquals(Set.of("gate", "fast"), hosts("a"));
  }

  @Test
  void metricsStayInOneWorkerUntilTheirClassIsRegistered() {
    Config conf = new Config();
    conf.registerMetricsConsumer(org.apache.storm.metric.LoggingMetricsConsumer.class);
    TopologyBuilder builder = pipeline("gate", 15, 7);
    says(run("a", builder, conf), "register java.util.Collections$EmptyMap");
    assertEquals(1, workers("a"));
    cluster.topologies.clear();
    conf.put(Config.TOPOLOGY_KRYO_REGISTER, List.of("java.util.Collections$EmptyMap"));
    omits(run("b", builder, conf), "EmptyMap");
    assertEquals(Set.of("fast"), hosts("b", "work"));
  }
}
