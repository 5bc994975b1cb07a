package dev.edgedag.storm;

import dev.edgedag.Description;
import dev.edgedag.EdgeDagException;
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

    /** What each executor takes by the key {@code resources}. Bad amounts are left out. */
    Map<String, Double> resources() {
      return Values.amounts(keys.get("resources"));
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

    /** Whether a sender with a receiver beside it feeds none that is farther away. */
    boolean prefersLocal() {
      return has("local_or_shuffle") || has("nearest");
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

  /** The engine takes no larger amount of a resource. */
  static final int MOST_AMOUNT = 1_000_000_000;

  private static final int MOST_SPEEDUP = 1_000_000;

  final TopologyDetails topology;

  /** Senders come before their receivers, and upkeep comes last. */
  final Map<String, Component> components;

  final List<Stream> streams;
  final Map<String, Object> runtime;
  final boolean acked;
  final boolean loadAware;
  final Demands demands;
  final Scenarios scenarios;

  /** The components that are marked as free to leave their hosts. */
  final Set<String> movable;

  /** Whether the user has said anything that the engine could plan by. */
  final boolean isDescribed;

  /** What is wrong with it, but does not keep it from running. */
  final List<String> faults = new ArrayList<>();

  private final Map<String, List<ExecutorDetails>> executors = new HashMap<>();

  /** The figures of a {@code fresh} profile, which may be null, win over all others. */
  Application(TopologyDetails topology, Description fresh) {
    this.topology = topology;
    Description profile = givenProfile();
    Facts facts = Facts.of(topology, profile, fresh);
    Model model = model(facts);
    components = model.components;
    streams = model.streams;
    runtime = model.runtime;
    acked = model.acked;
    loadAware = facts.loadAware();
    faults.addAll(model.faults);
    demands = new Demands(topology.getConf(), faults);
    scenarios = new Scenarios(topology.getConf(), profile, faults);
    components.forEach(this::checkAmounts);
    movable = Facts.movable(topology);
    markMovable(topology.getConf().get("edgedag.movable"));
    Values.checkFlag(topology.getConf(), "edgedag.serializable", faults);
    isDescribed =
        facts.serializable()
            || demands.needPlan()
            || !scenarios.isEmpty()
            || components.values().stream().anyMatch(Application::isDescribed);
    topology.getExecutors().stream()
        .sorted(Comparator.comparingInt(ExecutorDetails::getStartTask))
        .forEach(one -> executors.computeIfAbsent(nameOf(one), none -> new ArrayList<>()).add(one));
  }

  /** The topology's own setting is true for all components, or names some. */
  private void markMovable(Object marked) {
    if (Values.isTrue(marked)) {
      components.keySet().forEach(movable::add);
    } else if (!String.valueOf(marked).matches("(?i)false|no|off")) {
      movable.addAll(Values.names(marked));
      Values.names(marked).stream()
          .filter(name -> !components.containsKey(name))
          .limit(1)
          .forEach(
              name ->
                  faults.add(
                      "edgedag.movable names " + name + ", which the topology does not have"));
    }
  }

  /** Whether a component is a spout or a sink of the flow of data. */
  boolean isEnd(String name) {
    Component component = components.get(name);
    return !component.upkeep
        && (component.isSource()
            || streams.stream()
                .noneMatch(
                    one -> one.from.equals(name) && !Values.isTrue(one.keys.get("control"))));
  }

  private static boolean isDescribed(Component component) {
    return component.hasFigures || component.hasRequirements;
  }

  /** The scheduler counts resources itself, and one bad speed-up should not cost the whole plan. */
  private void checkAmounts(String name, Component component) {
    for (String key : List.of("resources", "speedup")) {
      Object given = component.keys.get(key);
      Map<String, Double> amounts = Values.amounts(given);
      int least = key.equals("speedup") ? 1 : 0;
      int most = key.equals("speedup") ? MOST_SPEEDUP : MOST_AMOUNT;
      boolean isValid =
          given instanceof Map<?, ?> all
              && all.size() == amounts.size()
              && amounts.values().stream().allMatch(one -> one >= least && one <= most);
      if (given != null && !isValid) {
        component.keys.remove(key);
        faults.add(
            "edgedag.%s of %s is ignored: it must give each name a number from %d to %d, as in \"gpu: 2\""
                .formatted(key, name, least, most));
      }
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
