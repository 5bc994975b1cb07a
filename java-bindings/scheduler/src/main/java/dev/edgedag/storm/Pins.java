package dev.edgedag.storm;

import java.util.*;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.storm.scheduler.ExecutorDetails;

/**
 * The supervisors that each executor may use, by its pins, a given plan, its tags and its generic
 * resources. Whether they are present or have a slot is another matter.
 */
final class Pins {
  /** The choices of an executor that has no pin. */
  final Set<Supervisor> anywhere;

  final Holds holds;

  private final Application application;
  private final Map<String, Set<Supervisor>> ofComponent = new HashMap<>();
  private final Map<ExecutorDetails, Set<Supervisor>> ofExecutor = new HashMap<>();

  Pins(Rules rules, Machines machines, GivenPlan given, Holds holds) {
    this.holds = holds;
    application = rules.application;
    anywhere = new LinkedHashSet<>(machines.supervisors());
    Map<Host, Set<Supervisor>> homes = new HashMap<>();
    application.components.forEach(
        (name, component) -> {
          Set<Supervisor> choices = supervisorsOf(machines, component.names("nodes"));
          List<String> tags = component.names("tags");
          if (!tags.isEmpty()) {
            choices = narrowed(choices, one -> one.isOpen && one.host.tags().containsAll(tags));
          }
          for (var need : rules.needs(name).entrySet()) {
            if (Rules.isGeneric(need.getKey())) {
              choices = narrowed(choices, one -> one.offers(need.getKey()) >= need.getValue());
            }
          }
          ofComponent.put(name, choices);
        });
    holds
        .ends()
        .forEach(
            (executor, host) -> {
              Set<Supervisor> home =
                  homes.computeIfAbsent(host, same -> new LinkedHashSet<>(host.supervisors));
              Set<Supervisor> allowed = both(home, ofComponent.get(application.nameOf(executor)));
              if (!allowed.isEmpty() && !given.hosts.containsKey(executor)) {
                ofExecutor.put(executor, allowed);
              }
            });
    given.hosts.forEach(
        (executor, host) -> {
          String name = application.nameOf(executor);
          Set<Supervisor> planned =
              both(supervisorsOf(machines, List.of(host)), ofComponent.get(name));
          if (!planned.isEmpty()) {
            ofExecutor.put(executor, planned);
          } else {
            application.faults.add(
                "the given plan puts " + name + " on " + host + ", which it may not use");
          }
        });
  }

  private Set<Supervisor> supervisorsOf(Machines machines, List<String> hosts) {
    return hosts.isEmpty()
        ? anywhere
        : hosts.stream()
            .flatMap(name -> machines.host(name).supervisors.stream())
            .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  /**
   * Those that pass a test, or all if none does: the topology runs, and its status says what it
   * lacks.
   */
  static <T> Set<T> narrowed(Set<T> choices, Predicate<T> test) {
    Set<T> passing =
        choices.stream().filter(test).collect(Collectors.toCollection(LinkedHashSet::new));
    return passing.isEmpty() || passing.size() == choices.size() ? choices : passing;
  }

  Set<Supervisor> of(ExecutorDetails executor) {
    return ofExecutor.getOrDefault(executor, ofComponent.get(application.nameOf(executor)));
  }

  /** Whether a given plan or the autopilot has decided its host. */
  boolean isFixed(ExecutorDetails executor) {
    return ofExecutor.containsKey(executor);
  }

  boolean isPinned(ExecutorDetails executor) {
    return of(executor) != anywhere;
  }

  /**
   * Whether some executor must be on this host or another blacklisted one, so that shunning it
   * gains nothing.
   */
  boolean dependsOn(Host host) {
    return java.util.stream.Stream.concat(
            ofComponent.values().stream(), ofExecutor.values().stream())
        .filter(
            choices -> choices != anywhere && host.supervisors.stream().anyMatch(choices::contains))
        .anyMatch(
            choices -> choices.stream().allMatch(one -> one.host.isBlacklisted || !one.isOpen));
  }

  /** The supervisors that are among both choices. */
  Set<Supervisor> both(Set<Supervisor> one, Set<Supervisor> other) {
    if (one == other || one == anywhere || other == anywhere) {
      return one == anywhere ? other : one;
    }
    return one.stream()
        .filter(other::contains)
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  /** Whether nothing that an executor may use is up, so that no slot could be made for it. */
  boolean isStranded(ExecutorDetails executor) {
    return of(executor).stream().noneMatch(supervisor -> supervisor.isOpen);
  }

  /** Why an executor has no worker. */
  String obstacle(ExecutorDetails executor) {
    String name = application.nameOf(executor);
    if (!isStranded(executor)) {
      return "no host that " + name + " may use has a free slot";
    }
    List<String> hosts = of(executor).stream().map(one -> one.host.name).distinct().toList();
    boolean isNamed =
        ofExecutor.containsKey(executor)
            || !application.componentOf(executor).names("nodes").isEmpty();
    String bond = isNamed ? " is pinned to " : " needs the resources of ";
    return isPinned(executor)
        ? name + bond + Values.some(hosts) + ", which is absent or drained"
        : "no supervisor is usable";
  }
}
