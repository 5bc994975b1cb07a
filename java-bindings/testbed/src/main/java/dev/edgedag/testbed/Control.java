package dev.edgedag.testbed;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.*;
import org.apache.storm.generated.ExecutorSummary;
import org.apache.storm.generated.KillOptions;
import org.apache.storm.generated.Nimbus;
import org.apache.storm.generated.RebalanceOptions;
import org.apache.storm.generated.TopologyInfo;
import org.apache.storm.generated.TopologySummary;
import org.apache.storm.shade.net.minidev.json.JSONValue;
import org.apache.storm.utils.NimbusClient;
import org.apache.storm.utils.Utils;
import org.apache.storm.zookeeper.Zookeeper;

/**
 * The part of the testbed that needs Storm's own classes. It runs ZooKeeper, and answers requests
 * about Nimbus, one JSON object a line, so that none has to wait for a JVM to start.
 */
public final class Control {
  private Control() {}

  /** For each component, the host of each executor, as Nimbus reports it. */
  private static Map<String, List<String>> assignment(TopologyInfo topology) {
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

  /** The host and port of each worker. */
  private static List<String> slots(TopologyInfo topology) {
    return topology.get_executors().stream()
        .map(executor -> executor.get_host() + ":" + executor.get_port())
        .distinct()
        .sorted()
        .toList();
  }

  @SuppressWarnings("unchecked") // The testbed's own requests have these shapes.
  private static <T> T part(Object request, String key) {
    return (T) ((Map<String, Object>) request).get(key);
  }

  private static Object answer(Nimbus.Iface nimbus, Object request) throws Exception {
    String name = part(request, "name");
    switch (Control.<String>part(request, "do")) {
      case "supervisors" -> {
        return nimbus.getClusterInfo().get_supervisors_size();
      }
      case "topologies" -> {
        return nimbus.getTopologySummaries().stream().map(TopologySummary::get_name).toList();
      }
      case "submit" ->
          SyntheticTopology.submit(
              name,
              Path.of(Control.<String>part(request, "problem")),
              part(request, "settings"),
              part(request, "components"));
      case "kill" -> {
        KillOptions atOnce = new KillOptions();
        atOnce.set_wait_secs(0);
        nimbus.killTopologyWithOpts(name, atOnce);
      }
      case "rebalance" -> {
        RebalanceOptions atOnce = new RebalanceOptions();
        atOnce.set_wait_secs(0);
        atOnce.set_num_executors(part(request, "executors"));
        nimbus.rebalance(name, atOnce);
      }
      default -> {
        TopologyInfo topology = nimbus.getTopologyInfoByName(name);
        return Map.of(
            "id",
            topology.get_id(),
            "slots",
            slots(topology),
            "status",
            Objects.toString(topology.get_sched_status(), ""),
            "assignment",
            assignment(topology));
      }
    }
    return true;
  }

  /** Takes ZooKeeper's folder. */
  public static void main(String[] args) throws Exception {
    Zookeeper.mkInprocessZookeeper(args[0], 2181);
    Map<String, Object> conf = Utils.readStormConfig();
    var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      Map<String, Object> reply;
      try (NimbusClient nimbus = NimbusClient.Builder.withConf(conf).build()) {
        reply = Map.of("done", answer(nimbus.getClient(), JSONValue.parseWithException(line)));
      } catch (Exception fault) {
        reply = Map.of("fault", fault.toString());
      }
      System.out.println("reply " + JSONValue.toJSONString(reply));
    }
  }
}
