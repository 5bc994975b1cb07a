package dev.edgedag.testbed;

import static org.junit.jupiter.api.Assertions.*;

import dev.edgedag.Description;
import dev.edgedag.storm.NearestGrouping;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import org.apache.storm.Config;
import org.apache.storm.grouping.PartialKeyGrouping;
import org.apache.storm.topology.BoltDeclarer;
import org.apache.storm.topology.TopologyBuilder;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Counted resources, speed-ups, priorities, scenarios, energy and the grouping nearest. */
class FleetsTest extends OnPaper {
  private static final String NODE =
      "{name: %s, bandwidth_in_mbps: 100, bandwidth_out_mbps: 100, %s}";

  @TempDir Path folder;

  @BeforeEach
  void gate() {
    machine("gate", 500);
  }

  private void gpuHost(String host, int mips, double gpus) {
    cluster.supervisor(host, Map.of("edgedag.mips", "" + mips), Map.of("gpu.count", gpus));
  }

  /** Each node is its name, and then its other keys. */
  private void nodes(String... nodes) throws IOException {
    List<String> all = new ArrayList<>();
    for (String node : nodes) {
      String[] parts = node.split(", ", 2);
      stock(parts[0]);
      all.add(NODE.formatted(parts[0], parts[1]));
    }
    clusterFile(folder, "nodes: " + all);
  }

  private static BoltDeclarer after(TopologyBuilder builder, String sender, String name, int work) {
    return bolt(builder, name, 1)
        .shuffleGrouping(sender)
        .addConfiguration("edgedag.instructions_m", work);
  }

  private static TopologyBuilder model(String key, Object value) {
    TopologyBuilder builder = pipeline("gate", 0, 1);
    after(builder, "work", "model", 40).addConfiguration(key, value);
    return builder;
  }

  private static TopologyBuilder gpuModel() {
    TopologyBuilder builder = pipeline("gate", 0, 1);
    after(builder, "work", "model", 40).addResource("gpu.count", 1);
    return builder;
  }

  /** The packer alone would give the fast host's GPU to the first, and overload the slow host. */
  @Test
  void theOnlyFastGpuGoesToTheComponentThatNeedsTheSpeed() {
    gpuHost("fast", 20_000, 1);
    gpuHost("slow", 2000, 1);
    TopologyBuilder builder = pipeline("gate", 0, 1);
    after(builder, "work", "light", 10).addResource("gpu.count", 1);
    after(builder, "light", "heavy", 200).addResource("gpu.count", 1);
    String status = run("a", builder, Map.of());
    assertEquals(
        List.of(Set.of("slow"), Set.of("fast")), List.of(hosts("a", "light"), hosts("a", "heavy")));
    says(status, "placed; predicted mean latency");
    omits(status, "short");
  }

  @Test
  void theMoreImportantTopologyChoosesFirstAndOthersSeeWhatItHolds() {
    gpuHost("fast", 20_000, 1);
    gpuHost("slow", 4000, 1);
    cluster.submit("a", gpuModel().createTopology(), 1, 1, Map.of(Config.TOPOLOGY_PRIORITY, 20));
    run("b", gpuModel(), Map.of(Config.TOPOLOGY_PRIORITY, 5));
    assertEquals(
        List.of(Set.of("slow"), Set.of("fast")), List.of(hosts("a", "model"), hosts("b", "model")));

    var before = cluster.workers("b");
    says(
        run("c", gpuModel(), Map.of(Config.TOPOLOGY_PRIORITY, 0)),
        "the resource gpu.count is short by 1");
    assertEquals(before, cluster.workers("b"));
  }

  @Test
  void resourcesOfWhichStormKnowsNothingAreCountedAcrossTopologiesAndRestarts() throws IOException {
    nodes("fast, mips: 20000, resources: {npu: 1}", "fastest, mips: 40000");
    cluster.supervisor(
        "slow", Map.of("edgedag.mips", "4000", "edgedag.resources", "npu: 1, tpu: 2"), Map.of());
    omits(run("a", model("edgedag.resources", Map.of("npu", 0.75)), Map.of()), "short");
    scheduler = null;
    omits(run("b", model("edgedag.resources", "npu=0.5"), Map.of()), "short");
    assertEquals(
        List.of(Set.of("fast"), Set.of("slow")), List.of(hosts("a", "model"), hosts("b", "model")));
    says(run("c", model("edgedag.resources", "npu: 1"), Map.of()), "the resource npu is short by");
    says(
        run("d", model("edgedag.resources", "fpga: 1"), Map.of()),
        "the resource fpga is short by 1");
  }

  @Test
  void theClusterFileCanOfferLessThanStormDoes() throws IOException {
    nodes("fast, mips: 20000, resources: {gpu.count: 0.5}");
    cluster.supervisor("fast", Map.of(), Map.of("gpu.count", 2.0));
    gpuHost("slow", 4000, 1);
    run("a", gpuModel(), Map.of());
    assertEquals(Set.of("slow"), hosts("a", "model"));
  }

  @Test
  void aSpeedUpDrawsWorkToTheTaggedHost() throws IOException {
    nodes("cpu, mips: 10000", "box, mips: 3000, tags: [gpu]");
    run("a", model("edgedag.speedup", Map.of("gpu", 10)), Map.of());
    assertEquals(Set.of("box"), hosts("a", "model"));
    says(run("b", model("edgedag.speedup", "tpu: 10"), Map.of()), "no node has the tag tpu");
    assertEquals(Set.of("cpu"), hosts("b", "model"));
  }

  @Test
  void energyTakesTheFrugalHostUnlessTheMeanOrItsWattsForbidIt() throws IOException {
    String hungry = "hungry, mips: 20000, idle_watts: 100, busy_watts: 200";
    String frugal = "frugal, mips: 2000, cores: 1, idle_watts: 2, busy_watts: 6";
    nodes(hungry, frugal);
    String status = run("a", pipeline("gate", 20, 1), Map.of("edgedag.goal", "energy"));
    assertEquals(Set.of("frugal"), hosts("a", "work"));
    says(status, "its hosts draw 4.0 W");
    says(status, "no watts are given for gate");
    cluster.topologies.clear();
    status =
        run(
            "b",
            pipeline("gate", 20, 1),
            Map.of("edgedag.goal", "energy", "edgedag.max.mean.ms", 8));
    assertEquals(Set.of("hungry"), hosts("b", "work"));
    omits(status, "has the setting");
    cluster.topologies.clear();
    nodes(hungry, frugal + ", max_watts: 3");
    run("c", pipeline("gate", 20, 1), Map.of("edgedag.goal", "energy"));
    assertEquals(Set.of("hungry"), hosts("c", "work"));
  }

  @Test
  void aPlanHoldsInEveryScenarioHoweverTheyAreGiven() {
    machine("fast.lan", 10_000);
    machine("steady", 6000);
    cluster.supervisor("drained", Map.of("edgedag.tags", "drain"), Map.of());
    String text = "- {name: heat, rate_factor: 2, speed_factor: {fast: 0.3, drained: 0.5}}";
    var list =
        List.of(
            Map.of(
                "name",
                "heat",
                "rate_factor",
                Map.of("in", 2),
                "speed_factor",
                Map.of("fast", 0.3)));
    List<Map<String, Object>> ways =
        List.of(
            Map.of(),
            Map.of("edgedag.scenarios", text),
            Map.of("edgedag.scenarios", list),
            profile("scenarios:\n" + text));
    for (Map<String, Object> conf : ways) {
      cluster.topologies.clear();
      String name = "t" + ways.indexOf(conf);
      String status = run(name, pipeline("gate", 40, 1), conf);
      assertEquals(Set.of(conf.isEmpty() ? "fast.lan" : "steady"), hosts(name, "work"), status);
      omits(status, "scenarios");
    }
    says(
        run(
            "flood",
            pipeline("gate", 40, 1),
            Map.of("edgedag.scenarios", "[{name: storm, rate_factor: 50}]")),
        "storm");
  }

  @Test
  void aBadValueIsNamedAndAllElseIsStillPlanned() {
    machine("fast", 10_000);
    Map<String, Map<String, Object>> settings =
        Map.of(
            "edgedag.survive is ignored: it must be node, site or nothing, not rack",
                Map.of("edgedag.survive", "rack"),
            "edgedag.survive is taken to be node: no node has a site",
                Map.of("edgedag.survive", "site"),
            "edgedag.max.mean.ms is ignored", Map.of("edgedag.max.mean.ms", "soon"),
            "energy needs a node with idle_watts", Map.of("edgedag.goal", "energy"),
            "(edgedag.scenarios) are ignored", Map.of("edgedag.scenarios", 3),
            "rate_factr", Map.of("edgedag.scenarios", "[{name: x, rate_factr: 2}]"),
            "fsat", Map.of("edgedag.scenarios", "[{name: x, speed_factor: {fsat: 0.5}}]"),
            "camra", Map.of("edgedag.scenarios", "[{name: x, rate_factor: {camra: 2}}]"));
    settings.forEach(
        (expected, conf) -> stillPlans(expected, model("edgedag.application", "x"), conf));
    stillPlans(
        "edgedag.resources of model is ignored", model("edgedag.resources", "gpu"), Map.of());
    stillPlans(
        "edgedag.resources of model is ignored", model("edgedag.resources", "gpu: -1"), Map.of());
    stillPlans(
        "edgedag.speedup of model is ignored",
        model("edgedag.speedup", Map.of("gpu", 0.5)),
        Map.of());
    cluster.supervisor("odd", Map.of("edgedag.resources", "gpu: many"), Map.of());
    stillPlans("the figures of odd are ignored", model("edgedag.blocking_ms", 0), Map.of());
  }

  private void stillPlans(String expected, TopologyBuilder builder, Map<String, Object> conf) {
    cluster.topologies.clear();
    cluster.assignments.clear();
    scheduler = null;
    String status = run("a", builder, conf);
    says(status, expected);
    says(status, "placed; predicted mean latency");
    assertEquals(Set.of("fast"), hosts("a", "model"));
  }

  @Test
  void onlyOurOwnCustomGroupingIsNearest() throws IOException {
    cluster.conf.put("edgedag.save.dir", folder.toString());
    TopologyBuilder builder = pipeline("gate", 1, 1);
    bolt(builder, "near", 2).customGrouping("work", new NearestGrouping());
    bolt(builder, "other", 2).customGrouping("work", new PartialKeyGrouping());
    run("a", builder, Map.of());
    Map<Object, Object> groupings = new HashMap<>();
    Description.read("saved", Files.readAllBytes(folder.resolve("a.problem.json")))
        .parts("streams")
        .forEach(stream -> groupings.put(stream.keys().get("to"), stream.keys().get("grouping")));
    assertEquals(
        List.of("nearest", "fields"), List.of(groupings.get("near"), groupings.get("other")));
  }
}
