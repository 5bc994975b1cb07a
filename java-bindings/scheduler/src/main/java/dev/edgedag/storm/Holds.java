package dev.edgedag.storm;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.storm.scheduler.ExecutorDetails;

/**
 * What the autopilot forbids, beyond the topology's own pins and rules.
 *
 * <p>A spout or a sink may be tied to a device or a database, so it is held at its <em>home</em>,
 * the host on which it first ran. Only while that is lost does it run elsewhere, as it would by
 * default.
 *
 * @param ends the host of each executor that is held
 * @param failures the moves that are not to be made again, whole or in part
 * @param avoidsUnmeasured whether hosts of unknown speed get nothing new, as they may lack the jar
 */
record Holds(
    Map<ExecutorDetails, Host> ends, List<Memory.Move> failures, boolean avoidsUnmeasured) {
  static final Holds NONE = new Holds(Map.of(), List.of(), false);

  static Holds of(Memory memory, Application application, Machines machines) {
    Map<ExecutorDetails, Host> ends = new HashMap<>();
    for (String name : tied(application)) {
      List<String> homes = memory.homes.getOrDefault(name, List.of());
      List<ExecutorDetails> executors = application.executors(name);
      for (int nth = 0; nth < executors.size() && !homes.isEmpty(); nth++) {
        Host home = machines.host(homes.get(nth % homes.size()));
        if (takes(home, application.topology.getId())) {
          ends.put(executors.get(nth), home);
        }
      }
    }
    return new Holds(ends, memory.failures().toList(), memory.profile != null);
  }

  /**
   * An end does not wait for a slot that another topology has, nor return to a blacklisted host.
   */
  private static boolean takes(Host host, String topologyId) {
    return host.supervisors.stream()
        .anyMatch(
            one ->
                one.isOpen
                    && (one.bookings.containsKey(topologyId)
                        || one.hidesPort
                        || !host.isBlacklisted && !one.portsFor(topologyId).isEmpty()));
  }

  /** The spouts and sinks that neither have pins nor are marked as movable. */
  static List<String> tied(Application application) {
    List<String> tied = new ArrayList<>();
    application.components.forEach(
        (name, component) -> {
          boolean isPinned =
              !component.names("nodes").isEmpty() || !component.names("tags").isEmpty();
          if (!isPinned && !application.movable.contains(name) && application.isEnd(name)) {
            tied.add(name);
          }
        });
    return tied;
  }

  /** Notes where the ends of a complete layout are at home. Returns whether any of that is new. */
  static boolean settle(Memory memory, Layout layout) {
    List<String> tied = tied(layout.rules.application);
    Map<String, List<String>> placement = layout.placement();
    Map<String, List<String>> before = new TreeMap<>(memory.homes);
    memory.homes.keySet().retainAll(tied);
    tied.forEach(name -> memory.homes.putIfAbsent(name, placement.get(name)));
    return !memory.homes.equals(before);
  }

  Holds withFreeEnds() {
    return new Holds(Map.of(), failures, avoidsUnmeasured);
  }

  /**
   * Without the failed moves after which the latency was under half of this one, which may be null.
   */
  Holds forgiving(Double measuredMs) {
    Predicate<Memory.Move> isBetter =
        move -> measuredMs != null && move.afterMs != null && 2 * move.afterMs < measuredMs;
    return new Holds(ends, failures.stream().filter(isBetter.negate()).toList(), avoidsUnmeasured);
  }

  /** Whether a component that does not run on a host may go there. */
  boolean welcomes(String component, Host host) {
    Memory.Stay stay = new Memory.Stay(component, host.name);
    return failures.stream().noneMatch(move -> move.arrivals.contains(stay))
        && !(avoidsUnmeasured && host.isSpeedAssumed);
  }

  /** The homes from which ends are away. */
  List<String> deserted(Layout layout) {
    return ends.entrySet().stream()
        .filter(end -> layout.workerOf(end.getKey()).supervisor.host != end.getValue())
        .map(end -> end.getValue().name)
        .distinct()
        .sorted()
        .toList();
  }
}
