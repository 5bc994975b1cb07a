package dev.edgedag.testbed;

import static org.junit.jupiter.api.Assertions.*;

import java.util.*;
import org.apache.storm.Config;
import org.apache.storm.topology.TopologyBuilder;
import org.junit.jupiter.api.Test;

/** Topologies get the slots that the default scheduler would give them. */
class SlotsTest extends OnPaper {
  private static final List<String> FOUR = List.of("a", "b", "c", "d");

  @Test
  void fourTopologiesFillTwoSupervisorsAtOnceOrOneAfterAnother() {
    stock("one", "two");
    for (var conf :
        List.of(Map.<String, Object>of(), profile("operators: [{name: in, rate_per_s: 10}]"))) {
      for (boolean atOnce : new boolean[] {true, false}) {
        cluster.topologies.clear();
        round("none");
        for (String name : FOUR) {
          cluster.submit(name, chain(3, 8, 8).createTopology(), 2, 2, conf);
          if (!atOnce) {
            round(name);
          }
        }
        round("d");
        FOUR.forEach(
            name -> assertTrue(cluster.runs(name) && workers(name) <= 2, cluster.status(name)));
      }
    }
  }

  @Test
  void aPlanGivesBackTheWorkersThatItTookBeyondItsOwn() {
    cluster.supervisor("gate", "gate", 1, Map.of("edgedag.mips", "1000"), Map.of());
    cluster.supervisor("fast", "fast", 1, Map.of("edgedag.mips", "9000"), Map.of());
    run("a", pipeline("gate", 15, 1), Map.of());
    assertEquals(2, workers("a"));
    run("b", chain(1, 1), Map.of());
    assertTrue(cluster.runs("a") && cluster.runs("b"));
    says(cluster.status("a"), "it made room for b");
    says(run("c", chain(1, 1), Map.of()), "waiting: no host that in may use has a free slot");
  }

  @Test
  void anUnpinnedWorkerLeavesAHostThatAnotherIsPinnedTo() {
    cluster.supervisor("gate", "gate", 1, Map.of(), Map.of());
    run("a", chain(1, 1), Map.of());
    stock("other");
    run("b", pipeline("gate", 1, 1), Map.of());
    assertEquals(List.of(Set.of("other"), Set.of("gate")), List.of(hosts("a"), hosts("b", "in")));
  }

  @Test
  void aTopologyKeepsTheWorkersThatItAskedForFromAnEqualButNotFromItsBetter() {
    stock("one");
    run("a", chain(4, 4), 4, Map.of());
    run("b", chain(1, 1), Map.of());
    assertEquals(List.of(4, 0), List.of(workers("a"), workers("b")));
    run("urgent", chain(1, 1), Map.of(Config.TOPOLOGY_PRIORITY, 0));
    assertEquals(List.of(3, 0, 1), List.of(workers("a"), workers("b"), workers("urgent")));
    assertTrue(cluster.runs("a"));
    cluster.topologies.keySet().retainAll(Set.of("a"));
    round("a");
    assertEquals(4, workers("a"));
  }

  @Test
  void theLastSlotGoesToTheHigherPriorityButNoTopologyIsEvicted() {
    cluster.supervisor("one", "one", 1, Map.of(), Map.of());
    for (String name : FOUR) {
      int priority = name.equals("c") ? 5 : 20;
      cluster.submit(
          name, chain(1, 1).createTopology(), 1, 1, Map.of(Config.TOPOLOGY_PRIORITY, priority));
    }
    round("c");
    assertEquals(List.of("c"), FOUR.stream().filter(cluster::runs).toList());
    says(run("e", chain(1, 1), Map.of(Config.TOPOLOGY_PRIORITY, 0)), "topology.priority");
    assertTrue(cluster.runs("c"));
  }

  @Test
  void aShortageIsNoLongerNamedOnceTheNeighbourHasGone() {
    stock("one");
    run("a", chain(3, 16), Map.of());
    says(run("b", chain(3, 16), Map.of()), "of memory");
    cluster.topologies.remove("a");
    omits(round("b"), "of memory");
  }

  @Test
  void aHeapCapThatTheUserSetsDividesAProfiledTopology() {
    stock("gate");
    TopologyBuilder builder = chain(1, 6);
    Map<String, Object> conf = new HashMap<>(profile("operators: [{name: in, rate_per_s: 10}]"));
    run("stock", builder, conf);
    conf.put(Config.TOPOLOGY_WORKER_MAX_HEAP_SIZE_MB, 512);
    omits(run("set", builder, conf), "heap");
    assertEquals(List.of(1, 2), List.of(workers("stock"), workers("set")));
  }
}
