package dev.edgedag.testbed;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.edgedag.storm.EdgeDagScheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import org.apache.storm.metric.StormMetricsRegistry;
import org.apache.storm.scheduler.IScheduler;
import org.apache.storm.testing.TestWordCounter;
import org.apache.storm.testing.TestWordSpout;
import org.apache.storm.topology.BoltDeclarer;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.tuple.Fields;

/**
 * What the tests of the scheduler on Storm's own Cluster objects share. Limits are Storm's stock
 * ones.
 */
abstract class OnPaper {
  static final Fields WORD = new Fields("word");

  final PaperCluster cluster = new PaperCluster();
  StormMetricsRegistry metrics = new StormMetricsRegistry();
  IScheduler scheduler;

  OnPaper() {
    // No test may depend on how fast the machine is.
    cluster.conf.put("edgedag.round.budget.ms", 60_000);
  }

  /** A host with one core. */
  void machine(String host, int mips) {
    cluster.supervisor(host, Map.of("edgedag.mips", "" + mips, "edgedag.cores", "1"), Map.of());
  }

  /** Hosts of which nothing is said. */
  void stock(String... hosts) {
    Arrays.stream(hosts).forEach(host -> cluster.supervisor(host, Map.of(), Map.of()));
  }

  /** The gate and the office are at a farm, which is 40 ms from a faster machine in the cloud. */
  void farmAndCloud(Path folder) throws IOException {
    stock("gate", "office", "cloud");
    String node = "{name: %s, site: %s, mips: %d, bandwidth_in_mbps: 50, bandwidth_out_mbps: 50}";
    clusterFile(
        folder,
        "nodes: [%s, %s, %s]\nlinks: [{from: farm, to: far, latency_ms: 40}]"
            .formatted(
                node.formatted("gate", "farm", 2000),
                node.formatted("office", "farm", 2000),
                node.formatted("cloud", "far", 9000)));
  }

  void clusterFile(Path folder, String text) throws IOException {
    Path file = Files.writeString(folder.resolve("cluster.yaml"), text);
    cluster.conf.put("edgedag.cluster.file", file.toString());
  }

  /** A pinned spout and a bolt, both with figures. */
  static TopologyBuilder pipeline(String pin, double work, int replicas) {
    TopologyBuilder builder = new TopologyBuilder();
    builder
        .setSpout("in", new TestWordSpout(), 1)
        .addConfigurations(Map.of("edgedag.nodes", pin, "edgedag.rate_per_s", 50));
    bolt(builder, "work", replicas)
        .shuffleGrouping("in")
        .addConfiguration("edgedag.instructions_m", work);
    return builder;
  }

  /** The spout "in" and the bolts "b1", "b2" and so on, in a keyed chain with no figures. */
  static TopologyBuilder chain(int spouts, int... bolts) {
    TopologyBuilder builder = new TopologyBuilder();
    builder.setSpout("in", new TestWordSpout(), spouts);
    for (int nth = 0; nth < bolts.length; nth++) {
      bolt(builder, "b" + (nth + 1), bolts[nth]).fieldsGrouping(nth == 0 ? "in" : "b" + nth, WORD);
    }
    return builder;
  }

  static BoltDeclarer bolt(TopologyBuilder builder, String name, int executors) {
    return builder.setBolt(name, new TestWordCounter(), executors);
  }

  static Map<String, Object> profile(String text) {
    return Map.of("edgedag.profile", text);
  }

  /** Submits with one worker and one acker, runs a round, and returns the status. */
  String run(String name, TopologyBuilder builder, Map<String, Object> conf) {
    return run(name, builder, 1, conf);
  }

  String run(String name, TopologyBuilder builder, int workers, Map<String, Object> conf) {
    cluster.submit(name, builder.createTopology(), workers, workers, conf);
    return round(name);
  }

  String round(String name) {
    if (scheduler == null) {
      scheduler = new EdgeDagScheduler();
      scheduler.prepare(cluster.conf, metrics);
    }
    cluster.round(scheduler);
    return cluster.status(name);
  }

  Set<String> hosts(String topology, String component) {
    return new TreeSet<>(cluster.placement(topology).getOrDefault(component, List.of()));
  }

  Set<String> hosts(String topology) {
    Set<String> hosts = new TreeSet<>();
    cluster.placement(topology).values().forEach(hosts::addAll);
    return hosts;
  }

  int workers(String topology) {
    return cluster.workers(topology).size();
  }

  /** The components in each worker that has an executor of this one. */
  List<List<String>> workersOf(String topology, String component) {
    return cluster.workers(topology).values().stream()
        .filter(all -> all.contains(component))
        .toList();
  }

  static void says(String status, String expected) {
    assertTrue(status.contains(expected), status);
  }

  static void omits(String status, String unexpected) {
    assertFalse(status.contains(unexpected), status);
  }
}
