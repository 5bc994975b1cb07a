package dev.edgedag.storm;

import java.nio.file.Path;
import java.time.Duration;
import java.util.*;
import org.apache.storm.Config;
import org.apache.storm.DaemonConfig;
import org.apache.storm.scheduler.TopologyDetails;

/** The settings of Nimbus itself. Paths and budgets come only from here, never from a topology. */
final class NimbusSettings {
  /** What becomes of a running topology for which a better plan is found. */
  enum Adapt {
    OFF,
    ADVISE,
    ON
  }

  /** The keys of a topology's settings, and those that the profiler and the library read. */
  private static final String NOT_OF_NIMBUS =
      "profile|plan|goal|headroom\\.percent|max\\.mean\\.ms|survive|scenarios|serializable|movable"
          + "|(profiler|native)\\..*";

  private static final String REPORT_INTERVAL = "edgedag.autopilot.interval.secs";

  private final Set<String> keys =
      new HashSet<>(
          Set.of(
              "edgedag.strict",
              "edgedag.adapt",
              "edgedag.autopilot",
              "edgedag.adapt.collector.host"));

  /** What was wrong with them, for every status to repeat. */
  final List<String> faults = new ArrayList<>();

  final Path clusterFile;
  final Path planFolder;
  final Path saveFolder;
  final double budgetMs;
  final double settleSeconds;
  final double workerOverheadMb;
  final boolean strict;
  final Adapt adapt;
  final Adapt autopilot;

  /** Between two reports of a worker, and between two measurements of a host. */
  final Duration reportInterval;

  /** How long Nimbus lets a new worker take to start. */
  final Duration launch;

  final Path logFolder;
  final String collectorHost;
  final Duration interval;
  final Duration coolDown;
  final Duration restart;
  final Duration horizon;
  final double minGain;
  private final Object isolated;
  private final Duration roundInterval;

  NimbusSettings(Map<String, Object> conf) {
    clusterFile = path(conf, "edgedag.cluster.file");
    planFolder = path(conf, "edgedag.plan.dir");
    saveFolder = path(conf, "edgedag.save.dir");
    budgetMs = number(conf, "edgedag.round.budget.ms", 1500);
    settleSeconds = number(conf, "edgedag.settle.secs", 0);
    workerOverheadMb = number(conf, "edgedag.worker.overhead.mb", 128);
    strict = Values.isTrue(conf.get("edgedag.strict"));
    Values.checkFlag(conf, "edgedag.strict", faults);
    adapt = adapt(conf, "edgedag.adapt");
    autopilot = adapt(conf, "edgedag.autopilot");
    reportInterval = longer(seconds(conf, REPORT_INTERVAL, 10), Duration.ofSeconds(1));
    roundInterval =
        Duration.ofSeconds(
            (long) Values.number(conf.get(DaemonConfig.NIMBUS_MONITOR_FREQ_SECS), 10));
    launch =
        Duration.ofSeconds(
            (long) Values.number(conf.get(DaemonConfig.NIMBUS_TASK_LAUNCH_SECS), 120));
    logFolder = path(conf, "edgedag.adapt.logs.dir");
    collectorHost = Objects.toString(conf.get("edgedag.adapt.collector.host"), "");
    interval = seconds(conf, "edgedag.adapt.interval.secs", 60);
    coolDown = seconds(conf, "edgedag.adapt.cooldown.secs", 600);
    restart = seconds(conf, "edgedag.adapt.restart.secs", 10);
    horizon = seconds(conf, "edgedag.adapt.horizon.secs", autopilot == Adapt.OFF ? 3600 : 86_400);
    minGain = number(conf, "edgedag.adapt.min.gain.percent", 10) / 100;
    isolated = conf.get(DaemonConfig.ISOLATION_SCHEDULER_MACHINES);
  }

  /**
   * Storm copies Nimbus's settings into each topology. This word in place of {@code advise} tells
   * such a copy from the topology's own wish, so that it follows Nimbus when that is turned on.
   */
  static final String INHERITED_ADVICE = "advise, as nimbus does";

  /** How many hosts a topology is to have to itself. Zero means that it shares them. */
  int isolatedHosts(TopologyDetails topology) {
    Object granted = isolated instanceof Map<?, ?> all ? all.get(topology.getName()) : null;
    Object asked = topology.getConf().get(Config.TOPOLOGY_ISOLATED_MACHINES);
    return (int) Math.max(0, Values.number(granted, Values.number(asked, 0)));
  }

  /** The keys of ours that nothing reads. A topology's settings include those of Nimbus. */
  List<String> unknownKeys(TopologyDetails topology) {
    return Values.ours(topology.getConf()).keySet().stream()
        .filter(key -> !key.matches(NOT_OF_NIMBUS))
        .map(key -> "edgedag." + key)
        .filter(key -> !keys.contains(key))
        .toList();
  }

  /** A topology may ask for less than Nimbus allows, but not for more. */
  Adapt autopilot(TopologyDetails topology) {
    Object own = topology.getConf().get("edgedag.autopilot");
    Adapt asked =
        own == null || own.equals(INHERITED_ADVICE) ? autopilot : mode(own).orElse(Adapt.OFF);
    return asked.compareTo(autopilot) < 0 ? asked : autopilot;
  }

  /** Reports are fetched after each round, so none comes more often than rounds do. */
  Duration tick() {
    return longer(reportInterval, roundInterval);
  }

  Duration tick(TopologyDetails topology) {
    double seconds = Math.min(1e7, Values.number(topology.getConf().get(REPORT_INTERVAL), 0));
    return longer(tick(), Duration.ofMillis((long) (1e3 * seconds)));
  }

  private static Duration longer(Duration one, Duration other) {
    return one.compareTo(other) > 0 ? one : other;
  }

  private Adapt adapt(Map<String, Object> conf, String key) {
    Optional<Adapt> mode = mode(conf.get(key));
    if (mode.isEmpty()) {
      faults.add(key + " must be off, advise or on, so it is off");
    }
    return mode.orElse(Adapt.OFF);
  }

  /** YAML reads a bare on or off as a boolean. It is empty for a word that is no mode. */
  static Optional<Adapt> mode(Object given) {
    return switch (Objects.toString(given, "off").toLowerCase(Locale.ROOT)) {
      case "on", "true" -> Optional.of(Adapt.ON);
      case "advise", INHERITED_ADVICE -> Optional.of(Adapt.ADVISE);
      case "off", "false" -> Optional.of(Adapt.OFF);
      default -> Optional.empty();
    };
  }

  private Duration seconds(Map<String, Object> conf, String key, double usual) {
    return Duration.ofMillis((long) (1e3 * number(conf, key, usual)));
  }

  private Path path(Map<String, Object> conf, String key) {
    keys.add(key);
    try {
      return conf.get(key) == null ? null : Path.of(conf.get(key).toString());
    } catch (IllegalArgumentException invalid) {
      faults.add(key + " is no path");
      return null;
    }
  }

  private double number(Map<String, Object> conf, String key, double usual) {
    keys.add(key);
    double value = conf.get(key) == null ? usual : Values.number(conf.get(key), Double.NaN);
    if (value >= 0 && value <= 1e7) {
      return value;
    }
    faults.add(key + " must be a number from 0 to 10000000, so " + usual + " is used");
    return usual;
  }
}
