package dev.edgedag.storm;

import dev.edgedag.Description;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.storm.Config;
import org.apache.storm.daemon.StormCommon;
import org.apache.storm.generated.Grouping;
import org.apache.storm.scheduler.ExecutorDetails;
import org.apache.storm.scheduler.TopologyDetails;

/** What Nimbus knows of a topology, in the form from which the engine makes a model of it. */
record Facts(
    SortedMap<String, Component> components,
    boolean loadAware,
    boolean serializable,
    boolean sendsMetrics,
    Figures profile,
    Figures fresh) {
  private static final String METRICS_CLASS = "java.util.Collections$EmptyMap";
  static final String PROFILER = "dev.edgedag.profiler.Transport";

  record Component(
      boolean spout,
      int executors,
      int tasks,
      Double pendingEach,
      List<Input> inputs,
      Map<String, Object> keys) {}

  record Input(String from, String stream, String grouping) {}

  record Figures(List<Map<String, Object>> operators, List<Map<String, Object>> streams) {
    static Figures of(Description profile) {
      return profile == null
          ? null
          : new Figures(
              profile.parts("operators").stream().map(Description.Part::keys).toList(),
              profile.parts("streams").stream().map(Description.Part::keys).toList());
    }
  }

  /** Either profile may be null. */
  static Facts of(TopologyDetails topology, Description profile, Description fresh) {
    Map<String, Object> conf = topology.getConf();
    Map<String, Object> declared = StormCommon.allComponents(topology.getTopology());
    SortedMap<String, Component> components = new TreeMap<>();
    topology
        .getComponentToExecutors()
        .forEach(
            (name, executors) ->
                components.put(name, component(topology, name, declared.get(name), executors)));
    return new Facts(
        components,
        !Values.isTrue(conf.get(Config.TOPOLOGY_DISABLE_LOADAWARE_MESSAGING)),
        Values.isTrue(conf.get("edgedag.serializable")),
        sendsMetrics(conf),
        Figures.of(profile),
        Figures.of(fresh));
  }

  /** The profiler registers the class itself. */
  private static boolean sendsMetrics(Map<String, Object> conf) {
    return String.valueOf(conf.get(Config.TOPOLOGY_KRYO_REGISTER)).contains(METRICS_CLASS)
        || Values.isTrue(conf.get(Config.TOPOLOGY_FALL_BACK_ON_JAVA_SERIALIZATION))
        || PROFILER.equals(conf.get(Config.STORM_MESSAGING_TRANSPORT));
  }

  /** A system component has no {@code declaration}. */
  private static Component component(
      TopologyDetails topology, String name, Object declaration, Set<ExecutorDetails> executors) {
    Map<String, Object> own =
        declaration == null ? Map.of() : StormCommon.componentConf(declaration);
    List<Input> inputs = new ArrayList<>();
    if (declaration != null) {
      new TreeMap<>(StormCommon.getComponentCommon(declaration).get_inputs())
          .forEach(
              (id, grouping) ->
                  inputs.add(new Input(id.get_componentId(), id.get_streamId(), name(grouping))));
    }
    String limit = Config.TOPOLOGY_MAX_SPOUT_PENDING;
    double pending = Values.number(own.getOrDefault(limit, topology.getConf().get(limit)), 0);
    Map<String, Object> keys = Values.ours(own);
    keys.remove("movable");
    return new Component(
        topology.getTopology().get_spouts().containsKey(name),
        executors.size(),
        tasks(executors),
        pending > 0 ? pending : null,
        inputs,
        keys);
  }

  /** A hash of the components and their inputs, which is the same in every run of Nimbus. */
  static int graphOf(TopologyDetails topology) {
    List<String> parts = new ArrayList<>();
    new TreeMap<>(StormCommon.allComponents(topology.getTopology()))
        .forEach(
            (name, declaration) ->
                parts.add(name + component(topology, name, declaration, Set.of()).inputs));
    return parts.toString().hashCode();
  }

  /** The components whose own settings let the autopilot move them. */
  static Set<String> movable(TopologyDetails topology) {
    Map<String, Object> all = new HashMap<>(StormCommon.allComponents(topology.getTopology()));
    all.values()
        .removeIf(one -> !Values.isTrue(StormCommon.componentConf(one).get("edgedag.movable")));
    return new HashSet<>(all.keySet());
  }

  static int tasks(Collection<ExecutorDetails> executors) {
    return executors.stream().mapToInt(one -> one.getEndTask() - one.getStartTask() + 1).sum();
  }

  /**
   * Java's serial form names an object's class after six bytes and its length. Reading only that
   * name keeps a topology's own code from being run in Nimbus.
   */
  private static boolean isNearest(Grouping grouping) {
    String name = NearestGrouping.class.getName();
    if (grouping.is_set_custom_serialized()) {
      String form = new String(grouping.get_custom_serialized(), StandardCharsets.ISO_8859_1);
      return form.startsWith("\0" + (char) name.length() + name, 6);
    }
    return grouping.is_set_custom_object()
        && name.equals(grouping.get_custom_object().get_full_class_name());
  }

  private static String name(Grouping grouping) {
    if (isNearest(grouping)) {
      return "nearest";
    }
    boolean isGlobal = grouping.is_set_fields() && grouping.get_fields().isEmpty();
    return isGlobal ? "global" : grouping.getSetField().getFieldName();
  }
}
