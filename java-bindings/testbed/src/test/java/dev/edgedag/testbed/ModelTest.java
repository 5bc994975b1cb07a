package dev.edgedag.testbed;

import static org.junit.jupiter.api.Assertions.*;

import dev.edgedag.Description;
import dev.edgedag.Plan;
import dev.edgedag.Problem;
import dev.edgedag.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import org.apache.storm.Config;
import org.apache.storm.generated.StormTopology;
import org.apache.storm.state.KeyValueState;
import org.apache.storm.streams.StreamBuilder;
import org.apache.storm.streams.operations.mappers.ValueMapper;
import org.apache.storm.streams.windowing.TumblingWindows;
import org.apache.storm.testing.TestWordSpout;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.topology.base.BaseStatefulBolt;
import org.apache.storm.topology.base.BaseWindowedBolt;
import org.apache.storm.trident.TridentTopology;
import org.apache.storm.trident.operation.builtin.Count;
import org.apache.storm.trident.testing.FeederBatchSpout;
import org.apache.storm.trident.testing.MemoryMapState;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Tuple;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Acks, upkeep, tasks and workers are priced as Storm runs them. */
class ModelTest extends OnPaper {
  private static final String ACKED =
      """
      operators:
        - {name: in, rate_per_s: 200, nodes: [gate]}
        - {name: b1, instructions_m: %s}
        - {name: __acker, instructions_m: 0.01}
      streams:
        - {from: in, to: b1, message_bytes: 80}
        - {from: in, to: __acker, control: true, rate_per_s: 200, message_bytes: 46}
        - {from: b1, to: __acker, control: true, rate_per_s: 200, message_bytes: 46}
        - {from: __acker, to: in, control: true, rate_per_s: 200, message_bytes: 46}
      """;

  @TempDir Path folder;

  @BeforeEach
  void savePlans() {
    cluster.conf.put("edgedag.save.dir", folder.toString());
  }

  private byte[] saved(String name) throws IOException {
    return Files.readAllBytes(folder.resolve(name));
  }

  private List<Map<String, Object>> problem(String topology, String list) throws IOException {
    return Description.read("saved", saved(topology + ".problem.json")).parts(list).stream()
        .map(Description.Part::keys)
        .toList();
  }

  private Plan simulateSaved(String topology) throws IOException {
    try (Problem problem = Problem.read("saved", saved(topology + ".problem.json"))) {
      return problem.simulate("plan", saved(topology + ".plan.json"), Settings.DEFAULT);
    }
  }

  @Test
  void ackersStayNearWithAProfileAndWithout() throws IOException {
    farmAndCloud(folder);
    run("profiled", chain(1, 4), 3, profile(ACKED.formatted(0.1)));
    assertFalse(hosts("profiled").contains("cloud"));
    cluster.topologies.clear();
    run("bare", chain(1, 4), 3, profile("operators: [{name: in, nodes: [gate]}]"));
    assertEquals(Set.of("gate", "office", "cloud"), hosts("bare"));
    assertFalse(hosts("bare", "__acker").contains("cloud"));
  }

  @Test
  void twoWorkersWithNoFiguresGoToHostsNearEachOther() throws IOException {
    farmAndCloud(folder);
    run("a", chain(2, 4), 2, Map.of());
    assertEquals(Set.of("gate", "office"), hosts("a"));
  }

  @Test
  void thePendingLimitIsALimit() throws IOException {
    farmAndCloud(folder);
    Map<String, Object> conf = new HashMap<>(profile(ACKED.formatted("0.1, nodes: [cloud]")));
    conf.put(Config.TOPOLOGY_MAX_SPOUT_PENDING, 4);
    says(run("a", chain(2, 1), conf), "its `max_pending` is 8");
    conf.put(Config.TOPOLOGY_MAX_SPOUT_PENDING, 20);
    omits(run("b", chain(2, 1), conf), "does not fit");
  }

  @Test
  void aProfileThatShowsNoAcksChargesNone() throws IOException {
    stock("gate", "office");
    Map<String, Object> conf =
        new HashMap<>(profile("operators: [{name: in, rate_per_s: 5000}, {name: b1, out: 1}]"));
    conf.put(Config.TOPOLOGY_MAX_SPOUT_PENDING, 1);
    omits(run("a", chain(1, 1), conf), "does not fit");
    assertEquals(
        0,
        simulateSaved("a").utilisation().stream()
            .filter(usage -> usage.resource().equals("mips"))
            .mapToDouble(Plan.Usage::needed)
            .sum(),
        0.01);
    assertEquals(hosts("a", "in"), hosts("a", "__acker"));
  }

  private static TopologyBuilder blocking() {
    TopologyBuilder builder = new TopologyBuilder();
    builder.setSpout("in", new TestWordSpout()).addConfiguration("edgedag.rate_per_s", 200);
    bolt(builder, "call", 16)
        .localOrShuffleGrouping("in")
        .addConfiguration("edgedag.blocking_ms", 50);
    return builder;
  }

  @Test
  void theSendersWorkerHoldsNoneOfItsLocalReceiversOrEnough() throws IOException {
    stock("a", "b");
    for (int workers : new int[] {1, 2, 4, 8}) {
      for (double heapCap : new double[] {768, 512}) {
        cluster.topologies.clear();
        cluster.assignments.clear();
        omits(
            run("t", blocking(), workers, Map.of(Config.TOPOLOGY_WORKER_MAX_HEAP_SIZE_MB, heapCap)),
            "not fit");
        int local = Collections.frequency(workersOf("t", "in").get(0), "call");
        assertTrue(local == 0 || local > 10, local + " share the sender's worker");
        assertTrue(simulateSaved("t").feasible());
      }
    }
  }

  @Test
  void requestsForCpuDoNotLeaveTheSenderTooFewReceivers() {
    stock("a", "b", "c");
    String status = run("t", blocking(), Map.of(Config.TOPOLOGY_COMPONENT_CPU_PCORE_PERCENT, 50.0));
    omits(status, "not fit");
    omits(status, "setCPULoad");
  }

  @Test
  void aLoadBeyondOneNumaZoneTakesTwoOrIsNamed() {
    for (int zone = 0; zone < 2; zone++) {
      cluster.supervisor("id-numa-" + zone, "host", 4, Map.of(), Map.of());
    }
    String figures = "operators: [{name: in, rate_per_s: 500}, {name: b1, instructions_m: 20}]";
    omits(run("a", chain(1, 8), profile(figures)), "not fit");
    assertEquals(Set.of("id-numa-0", "id-numa-1"), hosts("a", "b1"));
    cluster.topologies.clear();
    String tied = figures + "\nstreams: [{from: in, to: b1, same_worker: true}]";
    says(run("b", chain(1, 8), profile(tied)), "its NUMA zones on host have too few cores");
  }

  @Test
  void settingsThatHaveNoEffectAreNamed() {
    stock("a");
    Map<String, Object> conf =
        Map.of(
            "edgedag.profil",
            "",
            "edgedag.serializable",
            1,
            "topology.spread.components",
            List.of("gone"));
    String status = run("t", chain(1, 1), conf);
    says(status, "has the setting edgedag.profil");
    says(status, "edgedag.serializable must be true or false");
    says(status, "names gone, which the topology does not have");
  }

  @Test
  void theWorkersOfAGivenPlanAreDeployedAndPriced() throws IOException {
    stock("a");
    List<Integer> numbers = new ArrayList<>(Collections.nCopies(16, 1));
    Collections.fill(numbers.subList(0, 3), 0);
    String plan = "{placement: {in: [a], call: [a]}, workers: {numbers: {in: [0], call: %s}}}";
    says(run("t", blocking(), Map.of("edgedag.plan", plan.formatted(numbers))), "cannot keep up");
    assertEquals(3, Collections.frequency(workersOf("t", "in").get(0), "call"));
    assertEquals(3, simulateSaved("t").violations().size());
  }

  @Test
  void anAllStreamIsCopiedToEachTask() throws IOException {
    stock("a", "b");
    TopologyBuilder builder = new TopologyBuilder();
    builder
        .setSpout("in", new TestWordSpout())
        .addConfigurations(Map.of("edgedag.nodes", "a", "edgedag.rate_per_s", 10));
    bolt(builder, "out", 2)
        .setNumTasks(8)
        .allGrouping("in")
        .addConfigurations(Map.of("edgedag.nodes", "b", "edgedag.instructions_m", 10));
    cluster.submit("t", builder.createTopology(), 1, 0, Map.of());
    round("t");
    double mips =
        simulateSaved("t").utilisation().stream()
            .filter(usage -> usage.resource().equals("mips"))
            .mapToDouble(Plan.Usage::needed)
            .sum();
    assertEquals(10 * 8 * 10, mips, 1);
  }

  private static final class Stateful extends BaseStatefulBolt<KeyValueState<String, Long>> {
    private static final long serialVersionUID = 1L;

    @Override
    public void initState(KeyValueState<String, Long> state) {}

    @Override
    public void execute(Tuple input) {}

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
      declarer.declare(WORD);
    }
  }

  @Test
  void checkpointsAreUpkeep() throws IOException {
    stock("a", "b");
    TopologyBuilder builder = chain(1, 4, 4, 4, 4);
    builder.setBolt("state", new Stateful(), 4).fieldsGrouping("b4", WORD);
    bolt(builder, "last", 4).fieldsGrouping("state", WORD);
    String status = run("t", builder, profile("operators: [{name: in, rate_per_s: 5}]"));
    says(status, "predicted mean latency");
    omits(status, "not fit");
    assertEquals(List.of("in"), sources("t"));
    assertEquals(
        6, problem("t", "streams").stream().filter(keys -> !keys.containsKey("control")).count());
  }

  @Test
  void aTickIsNoInput() throws IOException {
    stock("a");
    TopologyBuilder builder = chain(1, 1);
    bolt(builder, "flush", 1).fieldsGrouping("b1", WORD).allGrouping("__system", "__tick");
    says(run("t", builder, Map.of()), "predicted mean latency");
    assertEquals(List.of("in"), sources("t"));
  }

  private List<Object> sources(String topology) throws IOException {
    return problem(topology, "operators").stream()
        .filter(keys -> keys.containsKey("rate_per_s"))
        .map(keys -> keys.get("name"))
        .toList();
  }

  private String runBuilt(String name, StormTopology topology) {
    cluster.submit(name, topology, 2, 2, Map.of(Config.TOPOLOGY_MAX_SPOUT_PENDING, 20));
    return round(name);
  }

  @Test
  void tridentsCoordinationAndPunctuationAreUpkeep() throws IOException {
    stock("a", "b");
    TridentTopology trident = new TridentTopology();
    trident
        .newStream("words", new FeederBatchSpout(WORD.toList()))
        .groupBy(WORD)
        .persistentAggregate(new MemoryMapState.Factory(), new Count(), new Fields("count"))
        .parallelismHint(4);
    says(runBuilt("trident", trident.build()), "predicted mean latency");
    assertEquals(List.of("spout-words"), sources("trident"));

    StreamBuilder streams = new StreamBuilder();
    streams
        .newStream(new TestWordSpout(), new ValueMapper<String>(0))
        .window(TumblingWindows.of(BaseWindowedBolt.Duration.seconds(2)))
        .repartition(3)
        .count()
        .print();
    StormTopology built = streams.build();
    says(runBuilt("streams", built), "predicted mean latency");
    List<String> inputs =
        built.get_bolts().values().stream()
            .flatMap(bolt -> bolt.get_common().get_inputs().keySet().stream())
            .map(id -> id.get_streamId())
            .toList();
    long data = inputs.stream().filter(id -> !id.endsWith("__punctuation")).count();
    assertTrue(data < inputs.size());
    assertEquals(
        data,
        problem("streams", "streams").stream()
            .filter(keys -> !keys.containsKey("control"))
            .count());
  }

  @Test
  void shortNamesMatchWhereThatIsClearAndTheRestAreNamed() throws IOException {
    stock("pi.lan", "big.lan", "twin.a", "twin.b");
    String node = "{name: %s, mips: %d, bandwidth_in_mbps: 100, bandwidth_out_mbps: 100}";
    clusterFile(
        folder,
        "nodes: [%s, %s, %s, %s]\nlinks: [{from: pi, to: big, latency_ms: 7}]"
            .formatted(
                node.formatted("pi", 300),
                node.formatted("big", 50_000),
                node.formatted("twin", 90_000),
                node.formatted("typo", 1)));
    String status = run("t", pipeline("pi", 100, 1), Map.of());
    says(status, "no supervisor matches the cluster file's twin, typo");
    assertEquals(
        List.of(Set.of("pi.lan"), Set.of("big.lan")),
        List.of(hosts("t", "in"), hosts("t", "work")));
    assertEquals(1, problem("t", "links").size());
    omits(status, "assumed");
    says(run("u", pipeline("pi, pie", 1, 1), Map.of()), "matches the pin pie");
  }

  @Test
  void theSettingThatHidesCoresIsNamed() {
    stock("unstated");
    says(run("a", pipeline("unstated", 240, 16), Map.of()), "supervisor.cpu.capacity");
    cluster.topologies.clear();
    cluster.supervisors.clear();
    cluster.supervisor("big", Map.of("edgedag.cores", "32"), Map.of());
    says(run("b", pipeline("big", 240, 16), Map.of()), "supervisor.cpu.capacity");
    cluster.topologies.clear();
    cluster.supervisor(
        "big", Map.of("edgedag.cores", "32"), Map.of(Config.SUPERVISOR_CPU_CAPACITY, 3200.0));
    omits(run("c", pipeline("big", 240, 16), Map.of()), "supervisor.cpu.capacity");
  }
}
