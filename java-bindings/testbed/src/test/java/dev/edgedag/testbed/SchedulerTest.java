package dev.edgedag.testbed;

import static org.junit.jupiter.api.Assertions.*;

import dev.edgedag.storm.EdgeDagScheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import org.apache.storm.metric.StormMetricsRegistry;
import org.apache.storm.testing.TestWordCounter;
import org.apache.storm.topology.TopologyBuilder;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Plans, adaptation, files and faults. */
class SchedulerTest extends OnPaper {
  @BeforeEach
  void threeMachines() {
    machine("gate", 1000);
    machine("middling", 4000);
    machine("fast", 10_000);
  }

  private List<String> work(String name) {
    return cluster.placement(name).get("work");
  }

  @Test
  void eachTopologySeesWhatTheOthersHaveLeft() {
    machine("middling", 9000);
    says(run("a", pipeline("gate", 120, 1), Map.of()), "placed; predicted mean latency");
    run("b", pipeline("gate", 120, 1), Map.of());
    assertEquals(List.of(List.of("fast"), List.of("middling")), List.of(work("a"), work("b")));
    assertEquals(Set.of("in", "work", "__acker"), cluster.placement("b").keySet());
    assertEquals(2, metrics.getMeter("edgedag:planned").getCount());
  }

  @Test
  void onlyWhatALostHostHeldMovesAndNothingMovesBack() {
    run("a", pipeline("gate", 60, 1), Map.of());
    var gate = cluster.workers("a");
    gate.keySet().removeIf(slot -> !slot.getNodeId().equals("gate"));
    cluster.blacklist.add("fast");
    cluster.timeOut(slot -> slot.getNodeId().equals("fast"));
    round("a");
    assertEquals(List.of("middling"), work("a"));
    assertTrue(cluster.workers("a").entrySet().containsAll(gate.entrySet()));
    cluster.blacklist.clear();
    says(round("a"), "after `storm rebalance`: predicted mean latency");
    assertEquals(List.of("middling"), work("a"));
    cluster.assignments.clear();
    round("a");
    assertEquals(List.of("fast"), work("a"));
  }

  private void adaptation(String mode, int coolDownSeconds) {
    cluster.conf.putAll(
        Map.of(
            "edgedag.adapt",
            mode,
            "edgedag.adapt.cooldown.secs",
            coolDownSeconds,
            "edgedag.adapt.interval.secs",
            0,
            "edgedag.adapt.restart.secs",
            3));
    scheduler = new EdgeDagScheduler();
    scheduler.prepare(cluster.conf, new StormMetricsRegistry());
  }

  @Test
  void itMovesBackOnlyWhenOnCooledDownAndWorthTheRestart() {
    cluster.blacklist.add("fast");
    run("a", pipeline("gate", 60, 1), Map.of());
    var gate = cluster.workers("a");
    gate.keySet().removeIf(slot -> !slot.getNodeId().equals("gate"));
    cluster.blacklist.clear();
    adaptation("advise", 0);
    says(round("a"), "; it would move work from middling to fast");
    adaptation("on", 600);
    says(round("a"), "after the cool-down it would move work");
    cluster.conf.put("edgedag.adapt.horizon.secs", 10);
    adaptation("on", 0);
    assertFalse(round("a").contains("move"));
    assertEquals(List.of("middling"), work("a"));

    cluster.conf.remove("edgedag.adapt.horizon.secs");
    adaptation("on", 0);
    says(round("a"), "moved work from middling to fast");
    assertEquals(List.of("fast"), work("a"));
    assertEquals(Set.of("in", "work", "__acker"), cluster.placement("a").keySet());
    assertTrue(cluster.workers("a").entrySet().containsAll(gate.entrySet()));
    says(round("a"), "re-placed 1 time(s)");
  }

  @Test
  void aFreshProfileFromTheMetricsLogCanMoveIt(@TempDir Path folder) throws IOException {
    cluster.conf.put("edgedag.adapt.logs.dir", folder.toString());
    adaptation("on", 0);
    run("top", pipeline("gate", 0.1, 1), Map.of());
    says(round("top"), "no fresh profile: nothing was measured");
    assertEquals(List.of("gate"), work("top"));
    String record =
        """
        edgedag-profile {"version": 1, "topology": "top", "component": "%s", "executor": %d,
        "tasks": 1, "own_tasks": 1, "host": "gate", "started_ms": 1, "sequence": 9,
        "age_ns": 90000000000, "span_ns": 1e10, "waits_known": true, "busy_ns": 0,
        "back_pressure_ns": 0, "timer_firings": 0, "firing_cpu_ns": [500, %s, 0],
        "firing_blocked_ns": [0, 0, 0], "quiet_cpu_ns": [0, 0, 0], "quiet_blocked_ns": [0, 0, 0],
        "firing_inputs": [500, 500, 500], "firing_emits": [500, 500, 500],
        "firing_gap_ns": [0, 0, 0], "inputs": [%s],
        "outputs": [{"stream": "default", "emits": [500, 500, 500], "bytes": [1, 50, 2500]}]}
        """
            .replace('\n', ' ');
    String input =
        "{'from': 'in', 'stream': 'default', 'grouping': 'shuffle', 'tuples': 500}"
            .replace('\'', '"');
    // Each tuple has come to take 16 ms on the gateway.
    Files.write(
        Files.createDirectories(folder.resolve("top/6700")).resolve("worker.log.metrics"),
        List.of(record.formatted("in", 1, "0", ""), record.formatted("work", 2, "8e9", input)));
    says(round("top"), "work from gate to fast");
  }

  @Test
  void aTopologyStatesItsGoalAndItsRules() {
    TopologyBuilder builder = pipeline("gate", 15, 1);
    builder
        .setBolt("more", new TestWordCounter(), 1)
        .shuffleGrouping("work")
        .addConfiguration("edgedag.apart", "in, work");
    run("a", builder, Map.of("edgedag.goal", "nodes"));
    assertEquals(List.of("gate"), work("a"));
    assertNotEquals(List.of("gate"), cluster.placement("a").get("more"));
    says(run("b", pipeline("gate", 1, 1), Map.of("edgedag.goal", "fun")), "there is no goal fun");
  }

  @Test
  void workersKeepToTheHeapLimitAndMachinesToTheirMemory() {
    cluster.supervisors.clear();
    cluster.supervisor("gate", Map.of("edgedag.memory_mb", "1500"), Map.of());
    cluster.submit("a", pipeline("gate", 1, 6).createTopology(), 2, 1, Map.of());
    assertFalse(round("a").contains("not fit"));
    assertEquals(
        List.of(2, 6),
        cluster.assignments.get("a").getSlotToExecutors().values().stream()
            .map(Collection::size)
            .sorted()
            .toList());
    says(run("b", pipeline("gate", 1, 1), Map.of()), "it does not fit: node gate");
  }

  @Test
  void faultsAreNamedAndTheTopologyRunsUnlessStrict() {
    TopologyBuilder cyclic = pipeline("gate", 1, 1);
    cyclic.setBolt("x", new TestWordCounter(), 1).shuffleGrouping("work").shuffleGrouping("y");
    cyclic.setBolt("y", new TestWordCounter(), 1).shuffleGrouping("x");
    for (boolean strict : new boolean[] {false, true}) {
      cluster.conf.put("edgedag.strict", strict);
      cluster.assignments.clear();
      scheduler = new EdgeDagScheduler();
      scheduler.prepare(cluster.conf, new StormMetricsRegistry());
      says(
          run("a", pipeline("gate", 1, 1), Map.of("edgedag.profile", "operators: [")),
          "the profile is ignored");
      says(
          run("b", pipeline("gate", 1, 1), Map.of("edgedag.profile", "operators: [{name: gone}]")),
          "the profile names gone");
      says(run("c", cyclic, Map.of()), "has a cycle");
      says(run("d", pipeline("middling", 900, 1), Map.of()), "it does not fit");
      says(run("e", pipeline("middling", -1, 1), Map.of()), "`instructions_m` must be");
      says(run("f", pipeline("absent", 1, 1), Map.of()), "waiting: in is pinned to absent");
      assertEquals(
          strict ? Set.of() : Set.of("a", "b", "c", "d", "e"), cluster.assignments.keySet());
      assertTrue(strict || cluster.placement("e").get("in").equals(List.of("middling")));
      cluster.topologies.clear();
    }
  }

  @Test
  void theClusterFileIsReadAgainAndABadEditIsNot(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("cluster.yaml");
    String node =
        "nodes: [{name: fast, mips: %s, bandwidth_in_mbps: 100, bandwidth_out_mbps: 100, tags: [%s]}]";
    cluster.conf.put("edgedag.cluster.file", file.toString());
    Files.writeString(file, node.formatted(10_000, ""));
    run("a", pipeline("gate", 60, 1), Map.of());
    assertEquals(List.of("fast"), work("a"));
    Files.writeString(file, node.formatted(10_000, "drain"));
    round("a");
    assertEquals(List.of("middling"), work("a"));
    Files.writeString(file, node.formatted(-1, ""));
    says(run("b", pipeline("gate", 10, 1), Map.of()), "the last good cluster file is kept");
    assertNotEquals(List.of("fast"), work("b"));
  }

  @Test
  void itWaitsForKnownMachinesAfterAPowerCut() {
    cluster.conf.put("edgedag.settle.secs", 600);
    run("a", pipeline("gate", 60, 1), Map.of());
    cluster.supervisors.clear();
    cluster.timeOut(slot -> true);
    round("a");
    machine("gate", 1000);
    says(round("a"), "waiting up to edgedag.settle.secs for fast, middling");
    machine("middling", 4000);
    machine("fast", 10_000);
    says(round("a"), "predicted");
    assertEquals(List.of("fast"), work("a"));
  }

  @Test
  void aGivenPlanIsDeployedAsItIs() {
    run(
        "a",
        pipeline("gate", 5, 2),
        Map.of("edgedag.plan", "gate in\r\n\r\nmiddling work\ngate\twork\n"));
    run(
        "b",
        pipeline("gate", 5, 2),
        Map.of("edgedag.plan", "{\"placement\": {\"work\": [\"gate\", \"middling\"]}}"));
    assertEquals(
        List.of(List.of("middling", "gate"), List.of("gate", "middling")),
        List.of(work("a"), work("b")));
  }

  @Test
  void aTopologyChoosesNeitherFilesNorBudgets(@TempDir Path folder) throws IOException {
    cluster.conf.putAll(
        Map.of(
            "edgedag.save.dir", folder.resolve("saved").toString(), "edgedag.round.budget.ms", 20));
    run(
        "../a",
        pipeline("gate", 1, 1),
        Map.of("edgedag.save.dir", folder.resolve("mine").toString()));
    try (var files = Files.walk(folder)) {
      assertEquals(
          List.of("saved/___a.plan.json", "saved/___a.problem.json"),
          files
              .filter(Files::isRegularFile)
              .map(file -> folder.relativize(file).toString())
              .sorted()
              .toList());
    }
    TopologyBuilder dense = pipeline("gate", 1, 300);
    dense.setBolt("more", new TestWordCounter(), 300).shuffleGrouping("work");
    says(
        run("b", dense, Map.of("edgedag.round.budget.ms", 1e7)),
        "placed by round robin; so many executors");
  }

  /** A loaded library stays loaded, so this runs in a JVM of its own. */
  public static void main(String[] args) {
    SchedulerTest test = new SchedulerTest();
    test.threeMachines();
    System.out.println("first " + test.run("a", pipeline("middling", 1, 1), Map.of()));
    System.out.println("again " + test.round("a") + test.cluster.placement("a").get("in"));
  }

  @Test
  void aLibraryThatWillNotLoadIsNamedInEveryRound() throws IOException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    Process child =
        new ProcessBuilder(
                java,
                "-cp",
                System.getProperty("java.class.path"),
                "-Dedgedag.native.path=absent.so",
                getClass().getName())
            .redirectErrorStream(true)
            .start();
    List<String> lines =
        child
            .inputReader()
            .lines()
            .filter(
                line ->
                    line.matches(
                        "(first|again) .*placed by round robin.*native library will not load.*"))
            .toList();
    assertEquals(2, lines.size());
    assertTrue(lines.get(1).endsWith("[middling]"));
  }
}
