package dev.edgedag.profiler.it;

import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import org.apache.storm.Config;
import org.apache.storm.LocalCluster;
import org.apache.storm.generated.StormTopology;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.topology.base.BaseWindowedBolt;
import org.apache.storm.utils.Utils;

/**
 * Profiles a topology with many kinds of operator, on two workers that talk through Netty, and
 * beside it those of {@link Coordinated}. The records go to standard output, where a line marks the
 * end of the start-up. The argument is the path of shell.py. Storm listens on every interface, so
 * this must run in a network namespace of its own.
 */
public final class Zoo {
  private static final long MAX_WAIT_NS = TimeUnit.MINUTES.toNanos(10);
  private static final int START_UP_REPORTS = 3;
  private static final int STEADY_REPORTS = 12;
  private static final List<String> USES =
      Arrays.asList(
          "hook",
          "serializer",
          "SpoutWaiting for SPOUT_WAIT",
          "BoltWaiting for BOLT_WAIT",
          "Waiting for BACK_PRESSURE_WAIT");

  private Zoo() {}

  private static StormTopology topology(String script) {
    TopologyBuilder zoo = new TopologyBuilder();
    zoo.setSpout("periodic", new Parts.Scheduled(400, false));
    zoo.setBolt("dealer", new Parts.Dealer()).shuffleGrouping("periodic");
    zoo.setBolt("left", new Parts.Sink()).directGrouping("dealer");
    zoo.setBolt("right", new Parts.Sink()).directGrouping("dealer");
    zoo.setBolt("timed", new Parts.Window().withTumblingWindow(BaseWindowedBolt.Duration.of(250)))
        .shuffleGrouping("periodic");
    zoo.setBolt("counted", new Parts.Window().withTumblingWindow(BaseWindowedBolt.Count.of(100)))
        .shuffleGrouping("periodic");

    // Each worker has a replica of the sink, so the tuple that Kryo lacks need not cross.
    zoo.setSpout("poisson", new Parts.Scheduled(200, true));
    zoo.setBolt("dater", new Parts.Dater()).shuffleGrouping("poisson");
    zoo.setBolt("dated", new Parts.Sink(), 2).localOrShuffleGrouping("dater");
    zoo.setBolt("async", new Parts.Async()).shuffleGrouping("poisson");

    // For the same reason, a reading must cross.
    zoo.setSpout("sleeper", new Parts.Sleeper());
    zoo.setBolt("reader", new Parts.Sink(), 2).allGrouping("sleeper");
    zoo.setBolt("flusher", new Parts.Flusher())
        .shuffleGrouping("sleeper")
        .addConfiguration(Config.TOPOLOGY_TICK_TUPLE_FREQ_SECS, 1);

    zoo.setSpout("eager", new Parts.Eager()).setNumTasks(2).setMaxSpoutPending(3);
    zoo.setBolt("lookup", new Parts.Lookup()).shuffleGrouping("eager");

    zoo.setSpout("shell-spout", new Parts.ShellSource(script));
    zoo.setBolt("shell-compute", new Parts.Shell(script, "compute")).shuffleGrouping("shell-spout");
    zoo.setBolt("shell-sleep", new Parts.Shell(script, "sleep")).shuffleGrouping("shell-spout");

    zoo.setBolt("sink", new Parts.Sink())
        .shuffleGrouping("timed")
        .shuffleGrouping("counted")
        .shuffleGrouping("async")
        .shuffleGrouping("shell-compute")
        .shuffleGrouping("shell-sleep");
    return zoo.createTopology();
  }

  private static Config settings(int workers) {
    Config conf = new Config();
    conf.setNumWorkers(workers);
    conf.setNumAckers(1);
    conf.setMaxSpoutPending(1000);
    conf.put(Config.TOPOLOGY_TRIDENT_BATCH_EMIT_INTERVAL_MILLIS, 200);
    conf.setFallBackOnJavaSerialization(false);
    conf.registerSerialization(Own.Reading.class);
    Map<String, Object> consumer = new HashMap<>();
    consumer.put("class", Own.Consumer.class.getName());
    consumer.put("parallelism.hint", 1);
    conf.put(Config.TOPOLOGY_METRICS_CONSUMER_REGISTER, Collections.singletonList(consumer));
    conf.put(
        Config.TOPOLOGY_AUTO_TASK_HOOKS, Collections.singletonList(Own.TaskHook.class.getName()));
    conf.put(Config.TOPOLOGY_SPOUT_WAIT_STRATEGY, Own.SpoutWaiting.class.getName());
    conf.put(Config.TOPOLOGY_BOLT_WAIT_STRATEGY, Own.BoltWaiting.class.getName());
    conf.put(Config.TOPOLOGY_BACKPRESSURE_WAIT_STRATEGY, Own.Waiting.class.getName());
    conf.put("topology.spout.wait.park.microsec", 1000);
    conf.put(Config.TOPOLOGY_BOLT_WAIT_PARK_MICROSEC, 2000);
    conf.put(Config.TOPOLOGY_MULTILANG_SERIALIZER, Own.Serializer.class.getName());
    // This is how a submitter lays what was passed with -c over the topology's own settings.
    conf.putAll(Utils.readCommandLineOpts());
    return conf;
  }

  private static int reportsOf(String component) {
    // The consumer's thread adds a component's map a moment before the first count in it.
    Map<Integer, Integer> ofTasks = Own.REPORTS.getOrDefault(component, Collections.emptyMap());
    return ofTasks.values().stream().min(Integer::compare).orElse(0);
  }

  /** Waits until each component has reported so many more times, which it does only if it runs. */
  private static void awaitReports(Set<String> components, int more) {
    Map<String, Integer> awaited = new TreeMap<>();
    components.forEach(component -> awaited.put(component, reportsOf(component) + more));
    long began = System.nanoTime();
    while (!awaited.isEmpty()) {
      if (System.nanoTime() - began > MAX_WAIT_NS) {
        throw new IllegalStateException("no records reach the consumer from " + awaited.keySet());
      }
      Utils.sleep(100);
      awaited.entrySet().removeIf(goal -> reportsOf(goal.getKey()) >= goal.getValue());
    }
  }

  private static void run(String script) throws Exception {
    Map<String, Object> daemons = new HashMap<>();
    daemons.put(Config.STORM_LOCAL_MODE_ZMQ, true);
    daemons.put(Config.STORM_LOCAL_HOSTNAME, "localhost");
    daemons.put("storm.metricstore.class", "org.apache.storm.metricstore.NoOpMetricStore");
    daemons.put("nimbus.monitor.freq.secs", 1);
    daemons.put(Config.TASK_REFRESH_POLL_SECS, 1);
    LocalCluster cluster =
        new LocalCluster.Builder()
            .withSupervisors(1)
            .withPortsPerSupervisor(4)
            .withDaemonConf(daemons)
            .build();
    Map<String, StormTopology> topologies = new TreeMap<>();
    topologies.put("zoo", topology(script));
    topologies.put("stateful", Coordinated.stateful());
    topologies.put("trident", Coordinated.trident());
    Set<String> components = new TreeSet<>();
    for (Map.Entry<String, StormTopology> named : topologies.entrySet()) {
      components.addAll(named.getValue().get_spouts().keySet());
      components.addAll(named.getValue().get_bolts().keySet());
      Config conf = settings(named.getKey().equals("zoo") ? 2 : 1);
      cluster.submitTopology(named.getKey(), conf, named.getValue());
    }
    awaitReports(components, START_UP_REPORTS);
    System.out.println("all components are running");
    awaitReports(components, STEADY_REPORTS);
    if (!Own.USED.containsAll(USES)) {
      throw new IllegalStateException("of the user's " + USES + ", Storm used only " + Own.USED);
    }
  }

  /** Ends without shutting the cluster down, which would take longer than the test. */
  public static void main(String[] arguments) {
    int status = 1;
    try {
      run(arguments[0]);
      status = 0;
    } catch (Exception fault) {
      fault.printStackTrace();
    } finally {
      Runtime.getRuntime().halt(status);
    }
  }
}
