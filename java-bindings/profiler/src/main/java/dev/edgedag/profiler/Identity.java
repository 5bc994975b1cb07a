package dev.edgedag.profiler;

import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.apache.storm.Config;
import org.apache.storm.daemon.StormCommon;
import org.apache.storm.generated.StormTopology;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.utils.Utils;

/** What is the same in all records of an executor. */
final class Identity {
  private Identity() {}

  /** The keys that say whose record it is. */
  static Map<String, Object> header(Map<String, Object> conf, TopologyContext context) {
    String component = context.getThisComponentId();
    Map<String, Object> header = new LinkedHashMap<>();
    header.put("version", 1);
    header.put("topology", context.getStormId());
    header.put("component", component);
    header.put("executor", context.getThisTaskId());
    header.put("tasks", context.getComponentTasks(component).size());
    header.put("role", role(context).name().toLowerCase(Locale.ROOT));
    header.put("host", host());
    header.put("port", context.getThisWorkerPort());
    header.put("started_ms", System.currentTimeMillis());
    boolean spout = isSpout(context);
    String waiting =
        spout ? Config.TOPOLOGY_SPOUT_WAIT_STRATEGY : Config.TOPOLOGY_BOLT_WAIT_STRATEGY;
    header.put("waits_known", Wait.class.getName().equals(setting(conf, context, waiting)));
    if (spout) {
      header.put("max_pending", maxPending(conf, context));
    }
    Object slide = ownSettings(context).get(Config.TOPOLOGY_BOLTS_SLIDING_INTERVAL_DURATION_MS);
    if (slide instanceof Number) {
      header.put("slide_ms", slide);
    }
    return header;
  }

  /** How many messages of one task of a spout may await their ack. Zero is no limit. */
  static long maxPending(Map<String, Object> conf, TopologyContext context) {
    Object limit = setting(conf, context, Config.TOPOLOGY_MAX_SPOUT_PENDING);
    return limit instanceof Number ? Math.max(0, ((Number) limit).longValue()) : 0;
  }

  /** A spout may have its own value of some settings, and a hook is shown only the topology's. */
  private static Object setting(Map<String, Object> conf, TopologyContext context, String key) {
    Object general = conf.get(key);
    return isSpout(context) ? ownSettings(context).getOrDefault(key, general) : general;
  }

  static Map<String, Object> ownSettings(TopologyContext context) {
    StormTopology topology = context.getRawTopology();
    Map<String, ?> specs = isSpout(context) ? topology.get_spouts() : topology.get_bolts();
    Object spec = specs.get(context.getThisComponentId());
    return spec == null ? Collections.emptyMap() : StormCommon.componentConf(spec);
  }

  static Tracer.Role role(TopologyContext context) {
    String component = context.getThisComponentId();
    if (component.startsWith("__") || Upkeep.isComponent(component)) {
      return Tracer.Role.NONE;
    }
    boolean takes =
        context.getThisSources().keySet().stream()
            .anyMatch(
                id ->
                    !Upkeep.isStream(id.get_streamId())
                        && !Upkeep.isComponent(id.get_componentId()));
    boolean passesOn =
        context.getThisTargets().entrySet().stream()
            .anyMatch(stream -> !Upkeep.isStream(stream.getKey()) && !stream.getValue().isEmpty());
    if (takes) {
      return passesOn ? Tracer.Role.INNER : Tracer.Role.SINK;
    }
    return passesOn ? Tracer.Role.SOURCE : Tracer.Role.NONE;
  }

  static boolean isSpout(TopologyContext context) {
    return context.getRawTopology().get_spouts().containsKey(context.getThisComponentId());
  }

  /** Each input's sender, stream and grouping, in the order of their names. */
  static List<Map<String, String>> subscriptions(
      Map<String, Object> conf, TopologyContext context) {
    List<Map<String, String>> subscriptions = new ArrayList<>();
    // An acker is not in the graph that a hook sees.
    if (!context.getThisComponentId().startsWith("__")) {
      new TreeMap<>(context.getThisSources())
          .forEach(
              (id, grouping) -> {
                if (!id.get_componentId().equals("__system")) {
                  Map<String, String> subscription = new LinkedHashMap<>();
                  subscription.put("from", id.get_componentId());
                  subscription.put("stream", id.get_streamId());
                  subscription.put("grouping", Groupings.nameOf(grouping, conf));
                  subscriptions.add(subscription);
                }
              });
    }
    return subscriptions;
  }

  private static String host() {
    try {
      return Utils.hostname();
    } catch (UnknownHostException unknown) {
      return "unknown";
    }
  }
}
