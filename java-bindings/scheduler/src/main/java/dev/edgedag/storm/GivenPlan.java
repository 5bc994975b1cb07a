package dev.edgedag.storm;

import dev.edgedag.EdgeDagException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import org.apache.storm.scheduler.ExecutorDetails;

/**
 * A plan to deploy as it is: from the topology's configuration, or from Nimbus's folder of plans.
 */
final class GivenPlan {
  /** The keys of a plan file that say where executors are. */
  record File(
      Map<String, List<String>> placement, Workers workers, Map<String, List<String>> standby) {}

  /** For each component, the number of each executor's worker among those on its host. */
  record Workers(Map<String, List<Integer>> numbers, boolean preferNode) {}

  /** The host of each executor that the plan places. It is empty without a plan. */
  final Map<ExecutorDetails, String> hosts = new LinkedHashMap<>();

  /** The number of each executor's worker, if the plan divides hosts into workers. */
  final Map<ExecutorDetails, Integer> workers = new HashMap<>();

  /** The plan's standbys. Where a planned host is lost, {@link #hosts} has its standby instead. */
  final Map<ExecutorDetails, String> standby = new HashMap<>();

  /** The executors whose planned host is lost, and whose standby is not. */
  final List<Standbys.Move> moves = new ArrayList<>();

  GivenPlan(Application application, Machines machines, Path folder) {
    try {
      File file = find(application, folder);
      file.placement.forEach((name, listed) -> deal(application, name, listed, hosts));
      if (file.workers != null) {
        file.workers.numbers.forEach((name, listed) -> deal(application, name, listed, workers));
      }
      if (file.standby != null) {
        file.standby.forEach((name, listed) -> deal(application, name, listed, standby));
        standby.values().removeIf(Objects::isNull);
      }
    } catch (IOException | EdgeDagException | UnsatisfiedLinkError fault) {
      application.faults.add("the given plan is ignored: " + fault.getMessage());
      hosts.clear();
      workers.clear();
      standby.clear();
    }
    hosts.forEach(
        (executor, name) -> {
          Host home = machines.host(name);
          Host spare = machines.host(standby.getOrDefault(executor, name));
          if (home.isLost() && !spare.isLost()) {
            moves.add(new Standbys.Move(executor, home, spare));
          }
        });
    moves.forEach(move -> hosts.put(move.executor(), move.to().name));
  }

  /** A list that is shorter than a component's executors starts over. */
  private static <T> void deal(
      Application application, String name, List<T> listed, Map<ExecutorDetails, T> into) {
    List<ExecutorDetails> executors = application.executors(name);
    if (executors == null || listed.isEmpty()) {
      throw new EdgeDagException(
          executors == null ? "the topology has no component " + name : name + " has no host");
    }
    for (int nth = 0; nth < executors.size(); nth++) {
      into.put(executors.get(nth), listed.get(nth % listed.size()));
    }
  }

  private static File find(Application application, Path folder) throws IOException {
    Object inline = application.topology.getConf().get("edgedag.plan");
    if (inline != null) {
      return Native.readPlan("edgedag.plan", Native.file(inline), File.class);
    }
    for (String ending :
        folder == null ? List.<String>of() : List.of(".json", ".yaml", ".postcard", ".txt")) {
      Path file = folder.resolve(Values.fileName(application.topology.getName()) + ending);
      if (Files.isRegularFile(file)) {
        return Native.readPlan(file.toString(), Files.readAllBytes(file), File.class);
      }
    }
    return new File(Map.of(), null, null);
  }
}
