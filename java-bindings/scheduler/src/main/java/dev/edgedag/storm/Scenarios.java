package dev.edgedag.storm;

import dev.edgedag.Description;
import dev.edgedag.EdgeDagException;
import java.util.*;
import java.util.stream.Collectors;

/** The other rates and speeds under which a topology's plan must hold too. */
final class Scenarios {
  private static final String SETTING = "edgedag.scenarios";
  private static final String ARROW = " -> ";

  private final List<String> faults;
  private List<Description.Part> stated;

  /** The setting wins over the scenarios of the {@code profile}, which may be null. */
  Scenarios(Map<String, Object> conf, Description profile, List<String> faults) {
    this.faults = faults;
    stated = profile == null ? List.of() : profile.parts("scenarios");
    try {
      if (conf.get(SETTING) != null) {
        stated = Description.read(SETTING, asFile(conf.get(SETTING))).parts("scenarios");
      }
    } catch (EdgeDagException fault) {
      // Lines and columns would be those of a text that nobody has seen.
      ignore(fault.getMessage().replaceAll("(?m)^\\Q" + SETTING + "\\E[:\\d]* *", ""));
    } catch (UnsatisfiedLinkError fault) {
      ignore("they need the native library");
    }
  }

  /** The setting is a list, or the text of one in YAML or JSON. */
  private static byte[] asFile(Object setting) {
    return Native.file(
        setting instanceof String text
            ? "scenarios:\n" + text.indent(1)
            : Map.of("scenarios", setting));
  }

  boolean isEmpty() {
    return stated.isEmpty();
  }

  void ignore(String cause) {
    faults.add("the scenarios (" + SETTING + ") are ignored: " + cause);
    stated = List.of();
  }

  /**
   * Adds them to a description that has all its nodes and links. A factor for a known host that the
   * description lacks is left out. An unknown name stays, so that the engine reports it.
   */
  void addTo(Description description, Machines machines) {
    if (isEmpty()) {
      return;
    }
    Set<Object> sites = names(description, "sites");
    Set<Object> nodes = names(description, "nodes");
    for (Description.Part one : stated) {
      Description.Part scenario = description.scenario("").setAll(one.keys());
      for (String key : List.of("speed_factor", "bandwidth_factor")) {
        if (one.keys().get(key) instanceof Map<?, ?> factors) {
          Map<String, Object> kept = new LinkedHashMap<>();
          factors.forEach(
              (name, factor) -> {
                List<String> ends =
                    Arrays.stream(name.toString().split("->", -1))
                        .map(String::strip)
                        .map(end -> sites.contains(end) ? end : machines.host(end).name)
                        .toList();
                if (ends.stream()
                    .allMatch(
                        end ->
                            sites.contains(end) || nodes.contains(end) || !machines.knows(end))) {
                  kept.put(String.join(ARROW, ends), factor);
                }
              });
          scenario.set(key, kept);
        }
      }
    }
  }

  private static Set<Object> names(Description description, String list) {
    return description.parts(list).stream()
        .map(part -> part.keys().get("name"))
        .collect(Collectors.toSet());
  }
}
