package dev.edgedag.testbed;

import java.util.*;
import org.apache.storm.generated.ExecutorSummary;
import org.apache.storm.generated.TopologyInfo;
import org.apache.storm.thrift.TException;
import org.apache.storm.utils.NimbusClient;
import org.apache.storm.utils.Utils;
import org.apache.storm.zookeeper.Zookeeper;

/** The parts of {@code storm-cluster} that need Storm's own classes. */
public final class Control {
  private Control() {}

  static NimbusClient connect() {
    return NimbusClient.Builder.withConf(Utils.readStormConfig()).build();
  }

  /** For each component, the host of each executor, as Nimbus reports it. */
  static Map<String, List<String>> assignment(TopologyInfo topology) {
    Map<String, List<String>> hosts = new TreeMap<>();
    topology.get_executors().stream()
        .sorted(
            Comparator.comparingInt(
                (ExecutorSummary executor) -> executor.get_executor_info().get_task_start()))
        .forEach(
            executor ->
                hosts
                    .computeIfAbsent(executor.get_component_id(), absent -> new ArrayList<>())
                    .add(executor.get_host()));
    return hosts;
  }

  private static void status() throws TException {
    try (NimbusClient nimbus = connect()) {
      System.out.println(
          nimbus.getClient().getClusterInfo().get_supervisors_size() + " supervisors");
      for (var summary : nimbus.getClient().getTopologySummaries()) {
        TopologyInfo topology = nimbus.getClient().getTopologyInfo(summary.get_id());
        System.out.println(summary.get_name() + ": " + topology.get_sched_status());
        assignment(topology)
            .forEach((component, hosts) -> System.out.println("  " + component + " " + hosts));
      }
    }
  }

  /** Takes {@code status}, or {@code zookeeper FOLDER}. */
  public static void main(String[] args) throws Exception {
    if (args[0].equals("zookeeper")) {
      Zookeeper.mkInprocessZookeeper(args[1], 2181);
      Thread.currentThread().join();
    }
    status();
  }
}
