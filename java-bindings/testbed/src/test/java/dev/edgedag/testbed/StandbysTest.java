package dev.edgedag.testbed;

import static org.junit.jupiter.api.Assertions.*;

import dev.edgedag.Plan;
import dev.edgedag.Problem;
import dev.edgedag.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import org.apache.storm.topology.TopologyBuilder;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the scheduler does for a topology that is to survive the loss of a host or a site. */
class StandbysTest extends OnPaper {
  private static final Map<String, Object> NODE = Map.of("edgedag.survive", "node");

  @TempDir Path folder;

  @BeforeEach
  void threeMachines() {
    cluster.conf.put("edgedag.save.dir", folder.toString());
    machine("gate", 1000);
    machine("spare", 4000);
    machine("fast", 10_000);
  }

  private Map<String, List<String>> savedStandby() throws IOException {
    return Plan.readStandby("saved", Files.readAllBytes(folder.resolve("a.plan.json")));
  }

  /** As on a real cluster, Nimbus misses the supervisors a round before it times workers out. */
  private String lose(String... hosts) {
    var rest = cluster.workers("a");
    rest.keySet().removeIf(slot -> List.of(hosts).contains(slot.getNodeId()));
    cluster.supervisors.keySet().removeAll(List.of(hosts));
    round("a");
    cluster.timeOut(slot -> List.of(hosts).contains(slot.getNodeId()));
    String status = round("a");
    assertTrue(cluster.runs("a"), status);
    assertTrue(cluster.workers("a").entrySet().containsAll(rest.entrySet()), status);
    return status;
  }

  @Test
  void theStandbyIsUsedThoughASearchWouldFindABetterHostAndThenRenewed() throws IOException {
    String status = run("a", pipeline("gate", 60, 1), NODE);
    says(status, "it has a standby for the loss of fast");
    says(status, "excused is the loss of gate (in cannot move)");
    assertEquals(List.of("spare"), savedStandby().get("work"));
    try (Problem saved = Problem.read(folder.resolve("a.problem.json"))) {
      byte[] plan = Files.readAllBytes(folder.resolve("a.plan.json"));
      assertEquals(savedStandby(), saved.simulate("saved", plan, Settings.DEFAULT).standby());
    }

    machine("newer", 9000);
    status = lose("fast");
    assertEquals(Set.of("spare"), hosts("a", "work"));
    says(status, "the standby for fast took over, and moved work to spare");
    says(status, "it has a standby for the loss of spare");
    says(lose("spare"), "the standby for spare took over, and moved work to newer");
    says(round("a"), "it would not survive the loss of newer");
  }

  @Test
  void aNewNimbusFindsTheStandbysOfWhatRuns() {
    run("a", pipeline("gate", 60, 1), NODE);
    scheduler = null;
    says(round("a"), "it has a standby for the loss of fast");
    says(lose("fast"), "the standby for fast took over");
  }

  @Test
  void aWorkerThatCrashesOnAHealthyHostStaysThere() {
    run("a", pipeline("gate", 60, 1), NODE);
    cluster.timeOut(slot -> slot.getNodeId().equals("fast"));
    omits(round("a"), "took over");
    assertEquals(Set.of("fast"), hosts("a", "work"));
  }

  @Test
  void aStandbyThatIsLostAtTheSameTimeGivesWayToASearch() {
    machine("last", 3500);
    run("a", pipeline("gate", 60, 1), NODE);
    says(lose("fast", "spare"), "the standby for fast no longer held");
    assertEquals(Set.of("last"), hosts("a", "work"));
  }

  @Test
  void aStandbyIsReplacedWhenAnotherTopologyTakesItsRoom() throws IOException {
    machine("last", 3500);
    run("a", pipeline("gate", 60, 1), NODE);
    TopologyBuilder other = pipeline("spare", 0, 1);
    bolt(other, "hog", 1)
        .shuffleGrouping("in")
        .addConfigurations(Map.of("edgedag.nodes", "spare", "edgedag.instructions_m", 50));
    run("b", other, Map.of());
    round("a");
    assertEquals(List.of("last"), savedStandby().get("work"));
    says(lose("fast"), "took over, and moved work to last");
  }

  @Test
  void aStandbyKeepsDeadlinesAndResources() {
    cluster.supervisor("fast", Map.of("edgedag.mips", "10000"), Map.of("gpu.count", 1.0));
    cluster.supervisor(
        "far",
        Map.of("edgedag.mips", "9000", "edgedag.latency_in_ms", "80"),
        Map.of("gpu.count", 1.0));
    TopologyBuilder builder = pipeline("gate", 0, 1);
    bolt(builder, "model", 1)
        .shuffleGrouping("work")
        .addResource("gpu.count", 1)
        .addConfigurations(Map.of("edgedag.instructions_m", 20, "edgedag.deadline_ms", 50));
    String status = run("a", builder, NODE);
    says(status, "placed; predicted mean latency");
    says(status, "it would not survive the loss of fast");
    cluster.supervisor("slow", Map.of("edgedag.mips", "3000"), Map.of("gpu.count", 1.0));
    omits(round("a"), "would not survive");
    lose("fast");
    assertEquals(Set.of("slow"), hosts("a", "model"));
  }

  @Test
  void theStandbyForASiteIsAtAnotherSite() throws IOException {
    String node =
        "{name: %s, site: %s, mips: %d, cores: 1, bandwidth_in_mbps: 50, bandwidth_out_mbps: 50}";
    stock("twin");
    clusterFile(
        folder,
        "nodes: %s\nlinks: [{from: farm, to: town, latency_ms: 1}, {from: farm, to: cloud, latency_ms: 30}]"
            .formatted(
                List.of(
                    node.formatted("gate", "farm", 1000),
                    node.formatted("fast", "town", 10_000),
                    node.formatted("twin", "town", 10_000),
                    node.formatted("spare", "cloud", 9000))));
    says(
        run("a", pipeline("gate", 60, 2), Map.of("edgedag.survive", "site")),
        "a standby for the loss of town");
    says(lose("fast", "twin"), "took over, and moved work to spare");
    assertEquals(Set.of("spare"), hosts("a", "work"));
  }

  @Test
  void aGivenPlanFallsBackOnItsOwnStandby() {
    machine("newer", 9000);
    String plan =
        "{placement: {in: [gate], work: [fast], __acker: [gate]}, survives: node, standby: {work: [spare]}}";
    says(
        run("a", pipeline("gate", 60, 1), Map.of("edgedag.plan", plan)),
        "the given plan has standbys");
    assertEquals(Set.of("fast"), hosts("a", "work"));
    says(lose("fast"), "the standby for fast took over, and moved work to spare");
    machine("fast", 10_000);
    omits(round("a"), "fit");
    assertEquals(Set.of("spare"), hosts("a", "work"));
  }

  @Test
  void strictRefusesWhatWouldNotSurviveButNeverAFailover() {
    cluster.conf.put("edgedag.strict", true);
    cluster.supervisors.remove("spare");
    says(
        run("a", pipeline("gate", 60, 1), NODE),
        "waiting, as edgedag.strict is set; it would not survive the loss of fast");
    machine("spare", 4000);
    says(round("a"), "placed");
    says(lose("fast"), "it would not survive the loss of spare");
  }
}
