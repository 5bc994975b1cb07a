package dev.edgedag.storm;

import dev.edgedag.Description;
import dev.edgedag.EdgeDagException;
import dev.edgedag.Settings;
import java.util.*;
import org.apache.storm.scheduler.ExecutorDetails;
import org.apache.storm.scheduler.TopologyDetails;

/** A topology as the engine models it: operators and streams, with Storm's upkeep. */
final class Application {
  /** It is {@code assumed} if its work, or a source's rate, is a guess. */
  record Component(
      Map<String, Object> keys,
      boolean upkeep,
      boolean hasFigures,
      boolean hasRequirements,
      boolean isSpread,
      boolean assumed) {
    List<String> names(String key) {
      return Values.names(keys.get(key));
    }

    boolean isSource() {
      return keys.containsKey("rate_per_s");
    }
  }

  /** It {@code mayCross} if there is evidence that Kryo can send its tuples to another worker. */
  record Stream(String from, String to, Map<String, Object> keys, boolean mayCross) {
    boolean isUnsendable() {
      return Values.isTrue(keys.get("same_worker"));
    }

    boolean has(String grouping) {
      return grouping.equals(keys.get("grouping"));
    }

    @Override
    public String toString() {
      return from + " -> " + to;
    }
  }

  private record Model(
      LinkedHashMap<String, Component> components,
      List<Stream> streams,
      Map<String, Object> runtime,
      boolean acked,
      List<String> faults) {}

  final TopologyDetails topology;

  /** Senders come before their receivers, and upkeep comes last. */
  final Map<String, Component> components;

  final List<Stream> streams;
  final Map<String, Object> runtime;
  final boolean acked;
  final boolean loadAware;
  final Optional<Settings.Goal> goal;

  /** Whether the user has said anything that the engine could plan by. */
  final boolean isDescribed;

  /** What is wrong with it, but does not keep it from running. */
  final List<String> faults = new ArrayList<>();

  private final Map<String, List<ExecutorDetails>> executors = new HashMap<>();

  /** The figures of a {@code fresh} profile, which may be null, win over all others. */
  Application(TopologyDetails topology, Description fresh) {
    this.topology = topology;
    Facts facts = Facts.of(topology, givenProfile(), fresh);
    Model model = model(facts);
    components = model.components;
    streams = model.streams;
    runtime = model.runtime;
    acked = model.acked;
    loadAware = facts.loadAware();
    faults.addAll(model.faults);
    goal = readGoal();
    Values.checkFlag(topology.getConf(), "edgedag.serializable", faults);
    isDescribed =
        facts.serializable()
            || goal.isPresent()
            || components.values().stream().anyMatch(Application::isDescribed);
    topology.getExecutors().stream()
        .sorted(Comparator.comparingInt(ExecutorDetails::getStartTask))
        .forEach(one -> executors.computeIfAbsent(nameOf(one), none -> new ArrayList<>()).add(one));
  }

  private static boolean isDescribed(Component component) {
    return component.hasFigures || component.hasRequirements;
  }

  private Optional<Settings.Goal> readGoal() {
    Optional<String> given =
        Optional.ofNullable(topology.getConf().get("edgedag.goal")).map(Object::toString);
    try {
      return given.map(
          name -> Settings.Goal.valueOf(name.toUpperCase(Locale.ROOT).replace('-', '_')));
    } catch (IllegalArgumentException unknown) {
      faults.add("edgedag.goal is ignored: there is no goal " + given.get());
      return Optional.empty();
    }
  }

  private Description givenProfile() {
    Object given = topology.getConf().get("edgedag.profile");
    try {
      return given == null ? null : Description.read("edgedag.profile", Native.file(given));
    } catch (EdgeDagException fault) {
      faults.add("the profile is ignored: " + fault.getMessage());
    } catch (UnsatisfiedLinkError fault) {
      faults.add("the profile is ignored: it needs the native library");
    }
    return null;
  }

  private static Model model(Facts facts) {
    try {
      return Native.modelOf(facts, Model.class);
    } catch (UnsatisfiedLinkError fault) {
      // Every status names that already. Dealing executors out takes only pins and the graph.
      Model bare = new Model(new LinkedHashMap<>(), new ArrayList<>(), Map.of(), true, List.of());
      facts
          .components()
          .forEach(
              (name, component) -> {
                bare.components.put(
                    name, new Component(component.keys(), false, false, false, false, true));
                component.inputs().stream()
                    .filter(input -> facts.components().containsKey(input.from()))
                    .forEach(
                        input -> bare.streams.add(new Stream(input.from(), name, Map.of(), false)));
              });
      return bare;
    }
  }

  /** Metrics consumers go where Nimbus can read their log. */
  void pinCollectors(String host) {
    components.forEach(
        (name, component) -> {
          if (name.startsWith("__metrics")) {
            component.keys.put("nodes", List.of(host));
          }
        });
  }

  String nameOf(ExecutorDetails executor) {
    return topology.getComponentFromExecutor(executor);
  }

  Component componentOf(ExecutorDetails executor) {
    return components.get(nameOf(executor));
  }

  /** A component's executors, in the order of their tasks. */
  List<ExecutorDetails> executors(String component) {
    return executors.get(component);
  }

  /** All executors, in the order of the components. */
  List<ExecutorDetails> executors() {
    return components.keySet().stream().flatMap(name -> executors(name).stream()).toList();
  }

  /** The executors at both ends of a stream. */
  List<ExecutorDetails> ends(Stream stream) {
    List<ExecutorDetails> ends = new ArrayList<>(executors(stream.from));
    ends.addAll(executors(stream.to));
    return ends;
  }

  /** The workers that the default scheduler would start, if it had the slots. */
  int wantedWorkers() {
    return wantedWorkers(topology);
  }

  static int wantedWorkers(TopologyDetails topology) {
    return Math.max(1, Math.min(topology.getNumWorkers(), topology.getExecutors().size()));
  }

  /** Pairs of executors that may talk, which is what pricing one placement costs. */
  double pairs() {
    return streams.stream()
        .mapToDouble(one -> (double) executors(one.from).size() * executors(one.to).size())
        .sum();
  }
}
