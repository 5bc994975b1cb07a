package dev.edgedag.testbed;

import dev.edgedag.*;
import dev.edgedag.storm.EdgeDagScheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import org.apache.storm.metric.StormMetricsRegistry;
import org.apache.storm.scheduler.DefaultScheduler;
import org.apache.storm.scheduler.IScheduler;
import org.apache.storm.scheduler.resource.ResourceAwareScheduler;
import org.apache.storm.testing.TestWordCounter;
import org.apache.storm.testing.TestWordSpout;
import org.apache.storm.topology.*;
import org.apache.storm.tuple.Fields;

/** EdgeDAG, Storm's default scheduler and its ResourceAwareScheduler on the same clusters. */
public final class SchedulerBenchmark {
  private static final double RATE_EACH = 20;

  private final PaperCluster cluster = new PaperCluster();
  private final Map<String, List<String>> pins = new HashMap<>();
  private final Random random = new Random(1);

  /**
   * A pipeline in which every third stream is keyed. Its first and last steps have hosts of their
   * own.
   */
  private SchedulerBenchmark(int steps, int replicas, int ackers, int nodes) {
    List<String> hosts =
        java.util.stream.IntStream.range(0, nodes).mapToObj(index -> "n" + index).toList();
    pins.put("c0", hosts.subList(0, replicas));
    pins.put("c" + (steps - 1), hosts.subList(replicas, 2 * replicas));
    for (String host : hosts) {
      Map<String, String> meta =
          new HashMap<>(
              Map.of("edgedag.mips", "" + List.of(1200, 2451, 2451, 6000).get(random.nextInt(4))));
      for (String way : List.of("in", "out")) {
        meta.put("edgedag.bandwidth_" + way + "_mbps", "" + (20 + random.nextInt(81)));
        meta.put("edgedag.latency_" + way + "_ms", "" + (1 + random.nextInt(8)));
      }
      Map<String, Double> offered = new HashMap<>();
      pins.forEach(
          (component, allowed) ->
              offered.put("pin." + component, allowed.contains(host) ? 1e6 : 0));
      cluster.supervisor(host, meta, offered);
    }
    TopologyBuilder builder = new TopologyBuilder();
    for (int step = 0; step < steps; step++) {
      String name = "c" + step;
      double work = 1 + random.nextInt(8);
      ComponentConfigurationDeclarer<?> component;
      if (step == 0) {
        component =
            builder
                .setSpout(name, new TestWordSpout(), replicas)
                .addConfiguration("edgedag.rate_per_s", RATE_EACH * replicas);
      } else {
        BoltDeclarer bolt = builder.setBolt(name, new TestWordCounter(), replicas);
        component =
            step % 3 == 0
                ? bolt.fieldsGrouping("c" + (step - 1), new Fields("word"))
                : bolt.shuffleGrouping("c" + (step - 1));
      }
      component.addConfigurations(
          Map.of(
              "edgedag.instructions_m", work, "edgedag.message_bytes", 500 + random.nextInt(9500)));
      component.setCPULoad(100 * RATE_EACH * work / 2451);
      if (pins.containsKey(name)) {
        component.addConfiguration("edgedag.nodes", pins.get(name));
        component.addResource("pin." + name, 1);
      }
    }
    int executors = steps * replicas + ackers;
    // The fewest workers within the heap limit, which is kindest to the default scheduler.
    cluster.submit("bench", builder.createTopology(), (executors + 5) / 6, ackers, Map.of());
  }

  private void run(String name, java.util.function.Supplier<IScheduler> make, Path saved)
      throws IOException {
    double[] times =
        new double[cluster.supervisors.size() > 300 && !name.equals("EdgeDAG") ? 1 : 5];
    for (int run = 0; run < times.length; run++) {
      IScheduler scheduler = make.get();
      cluster.conf.putAll(Map.of("edgedag.save.dir", saved.toString(), "edgedag.settle.secs", 0));
      scheduler.prepare(cluster.conf, new StormMetricsRegistry());
      cluster.assignments.clear();
      times[run] = cluster.round(scheduler);
      scheduler.cleanup();
    }
    Arrays.sort(times);
    Map<String, List<String>> placement = cluster.placement("bench");
    String latency = "not placed";
    if (!placement.isEmpty()) {
      // The default scheduler knows no pins, so its pinned executors are moved afterwards.
      pins.forEach(
          (component, allowed) -> {
            if (!allowed.containsAll(placement.get(component))) {
              placement.put(component, allowed);
            }
          });
      try (Problem problem = Problem.read(saved.resolve("bench.problem.json"))) {
        latency =
            problem
                .simulate(placement, Settings.DEFAULT.events(3_000_000))
                .latency()
                .map(found -> String.format(Locale.ROOT, "%.1f", found.mean()))
                .orElse("saturated");
      }
    }
    System.out.printf(
        Locale.ROOT,
        "| %d | %d | %s | %.0f | %s |%n",
        cluster.topologies.get("bench").getExecutors().size(),
        cluster.supervisors.size(),
        name,
        times[times.length / 2],
        latency);
  }

  /** Prints a table. It takes a scratch folder. */
  public static void main(String[] args) throws IOException {
    Path saved = Files.createDirectories(Path.of(args[0]));
    System.out.println(
        "| Executors | Nodes | Scheduler | Round (ms) | Simulated mean latency (ms) |");
    for (int[] size :
        new int[][] {{12, 2, 1, 33}, {14, 14, 4, 100}, {20, 49, 20, 300}, {25, 197, 75, 1000}}) {
      SchedulerBenchmark benchmark = new SchedulerBenchmark(size[0], size[1], size[2], size[3]);
      benchmark.run("EdgeDAG", EdgeDagScheduler::new, saved);
      benchmark.run("default", DefaultScheduler::new, saved);
      benchmark.run("resource-aware", ResourceAwareScheduler::new, saved);
    }
  }
}
