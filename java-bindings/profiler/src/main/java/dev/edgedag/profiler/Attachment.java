package dev.edgedag.profiler;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.storm.Config;
import org.apache.storm.policy.IWaitStrategy.WaitSituation;

/** Puts the profiler's classes into a worker's settings, and keeps the user's own in force. */
final class Attachment {
  /** The user's value of a setting is kept under its key with this before it. */
  private static final String WRAPPED = "edgedag.profiler.wrapped.";

  private static final String QUIET = "edgedag.profiler.quiet";

  private Attachment() {}

  /** Changes the settings from which a worker is about to make its executors. */
  static void toWorker(Map<String, Object> conf) {
    addHookAndWaits(conf);
    if (hasMetricsConsumer(conf)) {
      append(conf, Config.TOPOLOGY_KRYO_DECORATORS, MetricsDecorator.class);
    }
  }

  /**
   * The same, for a worker whose peers may lack the profiler, so that Kryo must stay as it is. A
   * topology that names the hook itself still gets its records.
   */
  static void quietlyToWorker(Map<String, Object> conf) {
    conf.put(QUIET, !listAt(conf, Config.TOPOLOGY_AUTO_TASK_HOOKS).contains(Hook.class.getName()));
    addHookAndWaits(conf);
  }

  /** Whether records are for the autopilot alone. */
  static boolean isQuiet(Map<String, Object> conf) {
    return Boolean.TRUE.equals(conf.get(QUIET));
  }

  private static void addHookAndWaits(Map<String, Object> conf) {
    append(conf, Config.TOPOLOGY_AUTO_TASK_HOOKS, Hook.class);
    for (WaitSituation situation : WaitSituation.values()) {
      wrap(conf, keyOf(situation), Wait.class);
    }
  }

  /** Changes the settings with which an executor is about to prepare its tasks. */
  static void toExecutor(Map<String, Object> conf) {
    wrap(conf, Config.TOPOLOGY_MULTILANG_SERIALIZER, ShellSerializer.class);
  }

  /** Returns the settings with only the Kryo registrations that hold without the profiler. */
  static Map<String, Object> withOwnKryo(Map<String, Object> conf) {
    List<Object> decorators = listAt(conf, Config.TOPOLOGY_KRYO_DECORATORS);
    decorators.remove(MetricsDecorator.class.getName());
    Map<String, Object> own = new HashMap<>(conf);
    own.put(Config.TOPOLOGY_KRYO_DECORATORS, decorators);
    return own;
  }

  static boolean hasMetricsConsumer(Map<String, Object> conf) {
    return !listAt(conf, Config.TOPOLOGY_METRICS_CONSUMER_REGISTER).isEmpty();
  }

  static String keyOf(WaitSituation situation) {
    switch (situation) {
      case SPOUT_WAIT:
        return Config.TOPOLOGY_SPOUT_WAIT_STRATEGY;
      case BOLT_WAIT:
        return Config.TOPOLOGY_BOLT_WAIT_STRATEGY;
      default:
        return Config.TOPOLOGY_BACKPRESSURE_WAIT_STRATEGY;
    }
  }

  /** The class that a setting named before the profiler's took its place, or null. */
  static String wrapped(Map<String, Object> conf, String key) {
    return (String) conf.get(WRAPPED + key);
  }

  private static void wrap(Map<String, Object> conf, String key, Class<?> wrapper) {
    Object own = conf.put(key, wrapper.getName());
    if (own != null && !own.equals(wrapper.getName())) {
      conf.put(WRAPPED + key, own);
    }
  }

  private static void append(Map<String, Object> conf, String key, Class<?> addition) {
    List<Object> names = listAt(conf, key);
    if (!names.contains(addition.getName())) {
      names.add(addition.getName());
    }
    conf.put(key, names);
  }

  private static List<Object> listAt(Map<String, Object> conf, String key) {
    Object given = conf.get(key);
    return given instanceof Collection ? new ArrayList<>((Collection<?>) given) : new ArrayList<>();
  }
}
