package dev.edgedag.storm;

import dev.edgedag.EdgeDagException;
import dev.edgedag.Plan;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;

/**
 * A plan to deploy as it is: from the topology's configuration, or from Nimbus's folder of plans.
 */
final class GivenPlan {
  private GivenPlan() {}

  /** For each component that the plan names, the host of each executor. Empty without a plan. */
  static Map<String, List<String>> of(Application application, Path folder) {
    try {
      Map<String, List<String>> hosts = new HashMap<>();
      find(application, folder)
          .forEach(
              (name, listed) -> {
                Application.Component component = application.components.get(name);
                if (component == null || listed.isEmpty()) {
                  throw new EdgeDagException(
                      component == null
                          ? "the topology has no component " + name
                          : name + " has no host");
                }
                hosts.put(
                    name,
                    java.util.stream.IntStream.range(0, component.executors.size())
                        .mapToObj(nth -> listed.get(nth % listed.size()))
                        .toList());
              });
      return hosts;
    } catch (IOException | EdgeDagException | UnsatisfiedLinkError fault) {
      application.faults.add("the given plan is ignored: " + fault.getMessage());
      return Map.of();
    }
  }

  private static Map<String, List<String>> find(Application application, Path folder)
      throws IOException {
    Object inline = application.topology.getConf().get("edgedag.plan");
    if (inline != null) {
      String text =
          inline instanceof String plain ? plain : new com.google.gson.Gson().toJson(inline);
      return Plan.readPlacement("edgedag.plan", text.getBytes(StandardCharsets.UTF_8));
    }
    for (String ending :
        folder == null ? List.<String>of() : List.of(".json", ".yaml", ".postcard", ".txt")) {
      Path file = folder.resolve(Values.fileName(application.topology.getName()) + ending);
      if (Files.isRegularFile(file)) {
        return Plan.readPlacement(file.toString(), Files.readAllBytes(file));
      }
    }
    return Map.of();
  }
}
