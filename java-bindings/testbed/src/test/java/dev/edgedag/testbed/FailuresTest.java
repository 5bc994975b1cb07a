package dev.edgedag.testbed;

import static org.junit.jupiter.api.Assertions.*;

import dev.edgedag.storm.EdgeDagScheduler;
import java.util.*;
import org.apache.storm.scheduler.WorkerSlot;
import org.apache.storm.scheduler.blacklist.BlacklistScheduler;
import org.apache.storm.topology.TopologyBuilder;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Lost hosts and workers, behind Storm's own blacklist. */
class FailuresTest extends OnPaper {
  private BlacklistScheduler blacklisting;

  @BeforeEach
  void behindTheBlacklist() {
    machine("gate", 1000);
    machine("middling", 4000);
    machine("fast", 10_000);
    scheduler = blacklisting = new BlacklistScheduler(new EdgeDagScheduler());
    scheduler.prepare(cluster.conf, metrics);
  }

  private void powerOff(String host) {
    cluster.supervisors.remove(host);
    cluster.timeOut(slot -> slot.getNodeId().equals(host));
    for (int rounds = 0; rounds < 5; rounds++) {
      round("none");
    }
  }

  @Test
  void aPinnedHostIsUsedAsSoonAsItReturns() {
    run("planned", pipeline("gate", 60, 1), Map.of());
    run("bare", chain(1, 3, 3), profile("operators: [{name: in, nodes: [gate]}]"));
    powerOff("gate");
    says(cluster.status("bare"), "waiting: in is pinned to gate, which is absent");
    machine("gate", 1000);
    round("none");
    assertEquals(Set.of("gate"), blacklisting.getBlacklistSupervisorIds());
    assertTrue(cluster.runs("planned") && cluster.runs("bare"));
    assertEquals(Set.of("fast"), hosts("planned", "work"));
    assertEquals(List.of(Set.of("gate"), 1), List.of(hosts("bare"), workers("bare")));
  }

  @Test
  void aHostThatReturnsGivesEachTopologyThePortThatItHad() {
    List<String> names = List.of("z", "m", "a", "k");
    names.forEach(
        name -> run(name, chain(1, 1), profile("operators: [{name: in, nodes: [gate]}]")));
    var before = names.stream().map(name -> cluster.workers(name).keySet()).toList();
    powerOff("gate");
    machine("gate", 1000);
    round("none");
    assertEquals(before, names.stream().map(name -> cluster.workers(name).keySet()).toList());
  }

  @Test
  void aRuleThatTheRemainingHostsCannotMeetStillGetsAPlan() {
    TopologyBuilder builder = pipeline("gate", 60, 1);
    bolt(builder, "store", 3)
        .shuffleGrouping("work")
        .addConfigurations(Map.of("edgedag.instructions_m", 1, "edgedag.apart", "store"));
    run("spread", builder, Map.of());
    assertEquals(3, hosts("spread", "store").size());
    powerOff("middling");
    assertTrue(cluster.runs("spread"));
    assertEquals(Set.of("fast"), hosts("spread", "work"));
    assertEquals(Set.of("fast", "gate"), hosts("spread", "store"));
    says(cluster.status("spread"), "it must be apart from store");
  }

  @Test
  void whatWasPlacedWithoutAPinnedHostRejoinsIt() {
    run(
        "pinned",
        chain(1, 2),
        profile("operators: [{name: in, nodes: [gate]}, {name: b1, nodes: [gate]}]"));
    run("light", pipeline("gate", 0.01, 1), Map.of());
    powerOff("gate");
    machine("gate", 1000);
    round("none");
    assertEquals(List.of(Set.of("gate"), Set.of("gate")), List.of(hosts("pinned"), hosts("light")));
  }

  @Test
  void onAFullClusterOneTopologysCrashRestartsNoOther() {
    cluster.supervisors.keySet().retainAll(Set.of("gate"));
    run("good", chain(3, 3), 3, Map.of());
    run("bad", chain(1, 1), Map.of());
    var before = cluster.workers("good");
    for (int crashes = 0; crashes < 2; crashes++) {
      cluster.timeOut(cluster.workers("bad")::containsKey);
      for (int rounds = 0; rounds < 2; rounds++) {
        round("bad");
        assertEquals(before, cluster.workers("good"));
      }
      assertTrue(cluster.runs("bad"));
    }
  }

  @Test
  void aRuleThatAnOutageBrokeIsMendedAfterIt() {
    run("a", chain(1, 3), Map.of("topology.spread.components", List.of("b1")));
    powerOff("fast");
    says(cluster.status("a"), "cannot be kept");
    machine("spare", 2000);
    omits(round("a"), "cannot be kept");
    assertEquals(Set.of("gate", "middling", "spare"), hosts("a", "b1"));
  }

  @Test
  void whileAPinnedHostIsAbsentTheRestIsMended() {
    run("a", pipeline("gate", 60, 1), Map.of());
    powerOff("gate");
    powerOff("fast");
    assertEquals(Set.of("work", "__acker"), cluster.placement("a").keySet());
    assertEquals(Set.of("middling"), hosts("a"));
    says(cluster.status("a"), "all that can run is placed");
    var mended = cluster.workers("a");
    round("a");
    assertEquals(mended, cluster.workers("a"));
  }

  @Test
  void healthyWorkersStayOnAHostThatAnothersCrashesBlacklisted() {
    run("a", pipeline("gate", 60, 1), Map.of());
    run("crashing", chain(1, 1), profile("operators: [{name: in, nodes: [fast]}]"));
    var before = cluster.workers("a");
    for (int crashes = 0; crashes < 4; crashes++) {
      Set<WorkerSlot> dead = cluster.workers("crashing").keySet();
      cluster.timeOut(dead::contains);
      round("a");
    }
    assertEquals(Set.of("fast"), blacklisting.getBlacklistSupervisorIds());
    assertEquals(before, cluster.workers("a"));
    run("new", pipeline("gate", 10, 1), Map.of());
    assertFalse(hosts("new").contains("fast"));
  }

  @Test
  void workersOutliveTheirSupervisorUntilNimbusTimesThemOut() {
    run("a", pipeline("gate", 60, 1), Map.of());
    var before = cluster.workers("a");
    cluster.supervisors.remove("fast");
    says(round("a"), "running; predicted");
    scheduler = new EdgeDagScheduler();
    scheduler.prepare(cluster.conf, new org.apache.storm.metric.StormMetricsRegistry());
    says(round("a"), "running");
    assertEquals(before, cluster.workers("a"));
    powerOff("fast");
    assertEquals(Set.of("middling"), hosts("a", "work"));
  }

  @Test
  void aDeadWorkerComesBackWholeAndNoOtherRestarts() {
    run("a", chain(2, 5, 5), 3, Map.of());
    var before = cluster.workers("a");
    powerOff("middling");
    var after = cluster.workers("a");
    assertEquals(Set.copyOf(before.values()), Set.copyOf(after.values()));
    before.keySet().removeIf(slot -> slot.getNodeId().equals("middling"));
    assertTrue(after.entrySet().containsAll(before.entrySet()));
  }

  @Test
  void aDrainedHostKeepsOnlyWhatIsPinnedToIt() {
    run("pinned", pipeline("gate", 1, 1), Map.of());
    run("free", chain(2, 2), 3, Map.of());
    cluster.supervisor("gate", Map.of("edgedag.tags", "drain"), Map.of());
    says(round("pinned"), "in is pinned to gate, which is absent or drained");
    says(cluster.status("pinned"), "running; predicted");
    assertTrue(cluster.runs("pinned") && cluster.runs("free"));
    assertFalse(hosts("free").contains("gate"));
  }
}
