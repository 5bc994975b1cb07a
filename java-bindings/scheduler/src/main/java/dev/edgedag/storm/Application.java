package dev.edgedag.storm;

import com.google.gson.Gson;
import dev.edgedag.Description;
import dev.edgedag.EdgeDagException;
import dev.edgedag.profiler.Groupings;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.storm.daemon.StormCommon;
import org.apache.storm.generated.Bolt;
import org.apache.storm.generated.GlobalStreamId;
import org.apache.storm.generated.Grouping;
import org.apache.storm.scheduler.ExecutorDetails;
import org.apache.storm.scheduler.TopologyDetails;

/**
 * A topology as operators and streams: its own graph, its profile and settings, and Storm's upkeep.
 */
final class Application {
  private static final String ACKER = "__acker";

  /** The topology itself decides these. */
  private static final Set<String> NOT_SETTABLE =
      Set.of("name", "replicas", "tasks", "external", "memory_mb");

  /** What a profile measures, of an operator or a stream. */
  private static final Set<String> MEASURED =
      Set.of(
          "rate_per_s",
          "arrivals",
          "instructions_m",
          "instructions_per_input_m",
          "blocking_ms",
          "in",
          "out",
          "window_ms",
          "routing",
          "message_bytes",
          "weight",
          "skew");

  static final class Component {
    final Map<String, Object> keys = new TreeMap<>();
    final List<ExecutorDetails> executors = new ArrayList<>();
    final List<Stream> inputs = new ArrayList<>();

    List<String> names(String key) {
      return Values.names(keys.get(key));
    }

    double number(String key, double otherwise) {
      return Values.number(keys.get(key), otherwise);
    }
  }

  record Stream(String from, String to, Map<String, Object> keys) {
    boolean isControl() {
      return Boolean.TRUE.equals(keys.get("control"));
    }
  }

  final TopologyDetails topology;

  /** Senders come before their receivers, and system components last. */
  final Map<String, Component> components = new LinkedHashMap<>();

  /** What is wrong with it, but does not keep it from running. */
  final List<String> faults = new ArrayList<>();

  /** The figures of a {@code fresh} profile, which may be null, win over all others. */
  Application(TopologyDetails topology, Description fresh) {
    this.topology = topology;
    SortedMap<String, Component> all = new TreeMap<>();
    topology
        .getExecutorToComponent()
        .forEach(
            (executor, name) ->
                all.computeIfAbsent(name, absent -> new Component()).executors.add(executor));
    all.values()
        .forEach(
            component ->
                component.executors.sort(Comparator.comparingInt(ExecutorDetails::getStartTask)));
    Map<String, Object> declared = new HashMap<>(topology.getTopology().get_spouts());
    declared.putAll(topology.getTopology().get_bolts());
    declared.keySet().retainAll(all.keySet());
    declared.forEach(
        (name, declaration) -> readInputs(name, declaration, all.get(name), declared.keySet()));
    applyProfile(givenProfile(), all, declared.keySet(), false);
    declared.forEach(
        (name, declaration) ->
            set(all.get(name), Values.ours(StormCommon.componentConf(declaration))));
    if (fresh != null) {
      applyProfile(fresh, all, declared.keySet(), true);
    }
    sort(all, declared.keySet());
    addUpkeep(all, estimateArrivals());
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

  private static void set(Component component, Map<String, Object> keys) {
    component.keys.putAll(keys);
    component.keys.keySet().removeAll(NOT_SETTABLE);
  }

  private void readInputs(String name, Object declaration, Component component, Set<String> users) {
    if (declaration instanceof Bolt bolt) {
      Map<GlobalStreamId, Grouping> inputs = new TreeMap<>(bolt.get_common().get_inputs());
      inputs.forEach(
          (id, grouping) -> {
            if (users.contains(id.get_componentId())) {
              component.inputs.add(
                  new Stream(
                      id.get_componentId(),
                      name,
                      new TreeMap<>(
                          Map.of("grouping", Groupings.nameOf(grouping, topology.getConf())))));
            }
          });
    }
  }

  private Description givenProfile() {
    Object given = topology.getConf().get("edgedag.profile");
    Description profile = new Description();
    try {
      String text = given instanceof String plain ? plain : new Gson().toJson(given);
      profile =
          given == null
              ? profile
              : Description.read("edgedag.profile", text.getBytes(StandardCharsets.UTF_8));
    } catch (EdgeDagException | UnsatisfiedLinkError fault) {
      faults.add(
          "the profile is ignored: "
              + (fault instanceof EdgeDagException
                  ? fault.getMessage()
                  : "it needs the native library"));
    }
    return profile;
  }

  private void applyProfile(
      Description profile, Map<String, Component> all, Set<String> users, boolean isFresh) {
    for (Description.Part operator : profile.parts("operators")) {
      String name = (String) operator.keys().get("name");
      if (users.contains(name)) {
        all.get(name).keys.keySet().removeIf(key -> isFresh && MEASURED.contains(key));
        set(all.get(name), operator.keys());
      } else if (!name.startsWith("__")) {
        faults.add("the profile names " + name + ", which the topology does not have");
      }
    }
    Map<List<?>, Deque<Stream>> unmatched = new HashMap<>();
    all.values()
        .forEach(
            component ->
                component.inputs.forEach(
                    stream ->
                        unmatched
                            .computeIfAbsent(
                                List.of(stream.from, stream.to), absent -> new ArrayDeque<>())
                            .add(stream)));
    for (Description.Part part : profile.parts("streams")) {
      Stream stream =
          unmatched
              .getOrDefault(
                  List.of(part.keys().get("from"), part.keys().get("to")), new ArrayDeque<>())
              .poll();
      if (stream != null && !(isFresh && stream.isControl())) {
        stream.keys.keySet().removeAll(MEASURED);
        part.keys().forEach(stream.keys::putIfAbsent);
      }
    }
  }

  /** Orders the user's components. A stream that closes a cycle is taken as upkeep. */
  private void sort(SortedMap<String, Component> all, Set<String> users) {
    Map<String, Integer> waitingFor = new HashMap<>();
    Map<String, List<String>> receivers = new HashMap<>();
    Deque<String> ready = new ArrayDeque<>();
    Deque<String> reached = new ArrayDeque<>();
    Deque<String> any = new ArrayDeque<>(new TreeSet<>(users));
    for (String name : any) {
      List<Stream> data =
          all.get(name).inputs.stream().filter(stream -> !stream.isControl()).toList();
      data.forEach(
          stream -> receivers.computeIfAbsent(stream.from, absent -> new ArrayList<>()).add(name));
      waitingFor.put(name, data.size());
      if (data.isEmpty()) {
        ready.add(name);
      }
    }
    while (components.size() < users.size()) {
      String name = (!ready.isEmpty() ? ready : !reached.isEmpty() ? reached : any).remove();
      if (components.containsKey(name)) {
        continue;
      }
      for (Stream stream : all.get(name).inputs) {
        if (!stream.isControl() && !components.containsKey(stream.from)) {
          faults.add(
              "the topology has a cycle, so "
                  + stream.from
                  + " -> "
                  + name
                  + " counts in no latency");
          stream.keys.put("control", true);
          stream.keys.putIfAbsent("rate_per_s", 1);
        }
      }
      all.get(name).inputs.removeIf(stream -> stream.from.equals(name));
      components.put(name, all.get(name));
      receivers
          .getOrDefault(name, List.of())
          .forEach(
              next -> (waitingFor.merge(next, -1, Integer::sum) == 0 ? ready : reached).add(next));
    }
  }

  /** Fills in the defaults, and returns roughly how many tuples a second each component handles. */
  private Map<String, Double> estimateArrivals() {
    Map<String, Double> arrivals = new LinkedHashMap<>();
    Map<String, Double> weights = new HashMap<>();
    components
        .values()
        .forEach(
            component ->
                component.inputs.stream()
                    .filter(stream -> !stream.isControl())
                    .forEach(
                        stream ->
                            weights.merge(
                                stream.from,
                                Values.number(stream.keys.get("weight"), 1),
                                Double::sum)));
    components.forEach(
        (name, component) -> {
          boolean profiled = component.keys.keySet().stream().anyMatch(MEASURED::contains);
          List<Stream> data =
              component.inputs.stream().filter(stream -> !stream.isControl()).toList();
          if (data.isEmpty()
              && (component.inputs.isEmpty() || weights.containsKey(name))
              && !component.keys.containsKey("rate_per_s")) {
            component.keys.putAll(
                Map.of("rate_per_s", isSpout(name) ? 50 : 1, "arrivals", "poisson"));
          }
          component.keys.putIfAbsent("routing", "broadcast");
          component.keys.putIfAbsent("message_bytes", 500);
          component.keys.putIfAbsent("instructions_m", profiled ? 0 : 1);
          double rate = component.number("rate_per_s", 0);
          for (Stream stream : data) {
            Component sender = components.get(stream.from);
            double firings =
                Math.min(
                    arrivals.get(stream.from) / sender.number("in", 1),
                    1e3 * sender.executors.size() / sender.number("window_ms", 0));
            double part =
                Values.number(stream.keys.get("weight"), 1)
                    / ("broadcast".equals(sender.keys.get("routing"))
                        ? 1
                        : weights.get(stream.from));
            rate +=
                firings
                    * sender.number("out", 1)
                    * part
                    * ("all".equals(stream.keys.get("grouping")) ? component.executors.size() : 1);
          }
          arrivals.put(name, rate);
        });
    return arrivals;
  }

  private boolean isSpout(String name) {
    return topology.getTopology().get_spouts().containsKey(name);
  }

  /** Ackers hear of every tuple and answer the spouts. Other system components hear a trickle. */
  private void addUpkeep(Map<String, Component> all, Map<String, Double> arrivals) {
    all.forEach(
        (system, component) -> {
          if (components.putIfAbsent(system, component) != null) {
            return;
          }
          component.keys.put("instructions_m", 0.02);
          arrivals.forEach(
              (name, rate) -> {
                if (system.equals(ACKER)) {
                  addControl(name, system, rate);
                } else if (component.inputs.isEmpty()) {
                  addControl(name, system, 1);
                }
                if (system.equals(ACKER) && isSpout(name)) {
                  addControl(system, name, rate);
                }
              });
        });
  }

  private void addControl(String from, String to, double rate) {
    double bounded = rate > 1e-6 ? Math.min(rate, 1e9) : 1e-6;
    components
        .get(to)
        .inputs
        .add(
            new Stream(
                from,
                to,
                Map.of(
                    "control",
                    true,
                    "rate_per_s",
                    bounded,
                    "message_bytes",
                    40,
                    "grouping",
                    "fields")));
  }

  /** Pairs of executors that may talk, which is what pricing one placement costs. */
  double pairs() {
    return components.values().stream()
        .mapToDouble(
            component ->
                (double) component.executors.size()
                    * component.inputs.stream()
                        .mapToDouble(stream -> components.get(stream.from).executors.size())
                        .sum())
        .sum();
  }
}
