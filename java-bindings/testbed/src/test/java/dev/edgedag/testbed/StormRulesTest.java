package dev.edgedag.testbed;

import static org.junit.jupiter.api.Assertions.*;

import java.util.*;
import org.apache.storm.Config;
import org.apache.storm.DaemonConfig;
import org.apache.storm.topology.SharedOffHeapWithinNode;
import org.apache.storm.topology.TopologyBuilder;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

/** Storm's own placement settings are kept, or named where they cannot be. */
class StormRulesTest {
  @Nested
  class WithNoFigures extends Cases {
    WithNoFigures() {
      super(Map.of());
    }
  }

  @Nested
  class WithFigures extends Cases {
    WithFigures() {
      super(profile("operators: [{name: in, rate_per_s: 20}, {name: b1, instructions_m: 5}]"));
    }
  }

  abstract static class Cases extends OnPaper {
    private final Map<String, Object> figures;

    Cases(Map<String, Object> figures) {
      this.figures = figures;
    }

    /** Runs a topology alone on the cluster. */
    private String alone(TopologyBuilder builder, Map<String, Object> settings) {
      cluster.topologies.clear();
      cluster.assignments.clear();
      return beside("t", builder, settings);
    }

    private String beside(String name, TopologyBuilder builder, Map<String, Object> settings) {
      Map<String, Object> conf = new HashMap<>(figures);
      conf.putAll(settings);
      String status = run(name, builder, conf);
      assertTrue(cluster.runs(name), status);
      return status;
    }

    private List<String> sorted(String component) {
      return cluster.placement("t").get(component).stream().sorted().toList();
    }

    private static TopologyBuilder withGpus(int executors) {
      TopologyBuilder builder = chain(1, 2);
      bolt(builder, "infer", executors).fieldsGrouping("b1", WORD).addResource("gpu.count", 1.0);
      return builder;
    }

    @Test
    void genericResources() {
      machine("fast", 50_000);
      says(alone(withGpus(1), Map.of()), "the resource gpu.count is short by 1 on fast");
      cluster.supervisor("g1", Map.of(), Map.of("gpu.count", 1.0));
      cluster.supervisor("g2", Map.of(), Map.of("gpu.count", 2.0));
      omits(alone(withGpus(3), Map.of()), "gpu.count");
      assertEquals(List.of("g1", "g2", "g2"), sorted("infer"));
      says(beside("more", withGpus(1), Map.of()), "gpu.count is short by 1");
    }

    private static TopologyBuilder withCpuLoad(int executors) {
      TopologyBuilder builder = chain(1, 1);
      bolt(builder, "heavy", executors).fieldsGrouping("b1", WORD).setCPULoad(180);
      return builder;
    }

    @Test
    void cpuLoad() {
      stock("a");
      cluster.supervisor("b", Map.of(), Map.of(Config.SUPERVISOR_CPU_CAPACITY, 200.0));
      cluster.supervisor("c", Map.of(), Map.of(Config.SUPERVISOR_CPU_CAPACITY, 200.0));
      omits(alone(withCpuLoad(4), Map.of()), "setCPULoad");
      assertEquals(List.of("a", "a", "b", "c"), sorted("heavy"));
      says(alone(withCpuLoad(5), Map.of()), "setCPULoad");
    }

    private static TopologyBuilder withCache(double mb) {
      TopologyBuilder builder = chain(1, 1);
      bolt(builder, "cached", 3)
          .fieldsGrouping("b1", WORD)
          .addSharedMemory(new SharedOffHeapWithinNode(mb, "cache"));
      return builder;
    }

    @Test
    void sharedMemory() {
      machine("fast", 50_000);
      cluster.supervisor("roomy", Map.of(), Map.of(Config.SUPERVISOR_MEMORY_CAPACITY_MB, 8192.0));
      omits(alone(withCache(6000), Map.of()), "not fit");
      assertEquals(Set.of("roomy"), hosts("t", "cached"));
      says(alone(withCache(9000), Map.of()), "with shared memory");
    }

    @Test
    void constraints() {
      stock("a", "b");
      Object old = List.of(List.of("b1", "b2"));
      Object current =
          Map.of("b1", Map.of("incompatibleComponents", List.of("b2"), "maxNodeCoLocationCnt", 2));
      for (Object constraints : List.of(old, current)) {
        omits(
            alone(chain(1, 4, 2), Map.of(Config.TOPOLOGY_RAS_CONSTRAINTS, constraints)),
            "topology.ras");
        assertTrue(workersOf("t", "b1").stream().noneMatch(all -> all.contains("b2")));
      }
      assertEquals(List.of("a", "a", "b", "b"), sorted("b1"));
      says(
          alone(chain(1, 5, 2), Map.of(Config.TOPOLOGY_RAS_CONSTRAINTS, current)),
          "topology.ras.constraints cannot be kept for b1");
      says(
          alone(chain(1, 1), Map.of(Config.TOPOLOGY_RAS_CONSTRAINTS, List.of("b1"))),
          "topology.ras.constraints is ignored");
    }

    @Test
    void spreading() {
      stock("a", "b", "c");
      Map<String, Object> spread = Map.of("topology.spread.components", List.of("b1"));
      omits(alone(chain(1, 3, 2), spread), "spread");
      assertEquals(List.of("a", "b", "c"), sorted("b1"));
      says(alone(chain(1, 4, 2), spread), "topology.spread.components");
    }

    @Test
    void oneExecutorOrComponentForEachWorker() {
      stock("a", "b");
      Map<String, Object> executor = Map.of(Config.TOPOLOGY_RAS_ONE_EXECUTOR_PER_WORKER, true);
      omits(alone(chain(1, 3, 3), executor), "topology.ras");
      assertEquals(8, workers("t"));
      says(alone(chain(1, 4, 3), executor), "topology.ras.one.executor.per.worker cannot be kept");
      omits(
          alone(chain(2, 5, 5), Map.of(Config.TOPOLOGY_RAS_ONE_COMPONENT_PER_WORKER, true)),
          "topology.ras");
      cluster.workers("t").values().forEach(all -> assertEquals(1, Set.copyOf(all).size()));
    }

    @Test
    void favouredAndUnfavouredNodes() {
      machine("fast", 50_000);
      stock("plain.lan");
      machine("slow", 1000);
      alone(chain(1, 2), Map.of(Config.TOPOLOGY_SCHEDULER_FAVORED_NODES, List.of("plain")));
      assertEquals(Set.of("plain.lan"), hosts("t"));
      alone(
          chain(1, 2),
          Map.of(Config.TOPOLOGY_SCHEDULER_UNFAVORED_NODES, List.of("fast", "plain.lan")));
      assertEquals(Set.of("slow"), hosts("t"));
      says(
          alone(chain(1, 2), Map.of(Config.TOPOLOGY_SCHEDULER_FAVORED_NODES, List.of("gone"))),
          "topology.scheduler.favored.nodes");
    }

    @Test
    void isolation() {
      cluster.conf.put(DaemonConfig.ISOLATION_SCHEDULER_MACHINES, Map.of("own", 1));
      stock("a", "b");
      beside("first", chain(1, 1), profile("operators: [{name: in, nodes: [a]}]"));
      beside("second", chain(1, 1), Map.of(Config.TOPOLOGY_SCHEDULER_FAVORED_NODES, List.of("b")));
      omits(beside("own", chain(2, 2), Map.of()), "isolation");
      beside("third", chain(1, 1), Map.of());
      assertEquals(Set.of("b"), hosts("own"));
      List.of("first", "second", "third").forEach(name -> assertEquals(Set.of("a"), hosts(name)));
      says(beside("late", chain(1, 1), Map.of(Config.TOPOLOGY_ISOLATED_MACHINES, 1)), "isolation");
    }

    @Test
    void numaZones() {
      for (int zone = 0; zone < 2; zone++) {
        Map<String, Double> resources =
            Map.of(
                Config.SUPERVISOR_CPU_CAPACITY,
                200.0,
                Config.SUPERVISOR_MEMORY_CAPACITY_MB,
                1024.0);
        cluster.supervisor("id-numa-" + zone, "host", 2, Map.of(), resources);
      }
      omits(alone(withCpuLoad(2), Map.of()), "setCPULoad");
      assertEquals(List.of("id-numa-0", "id-numa-1"), sorted("heavy"));
      omits(alone(chain(1, 4), Map.of()), "not fit");
      omits(beside("next", chain(1, 4), Map.of()), "not fit");
      says(beside("last", chain(1, 4), Map.of()), "NUMA zone id-numa-");
    }
  }
}
