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
      "profile|plan|goal|headroom\\.percent|max\\.mean\\.ms|survive|scenarios|serializable"
          + "|(profiler|native)\\..*";

  private final Set<String> keys =
      new HashSet<>(Set.of("edgedag.strict", "edgedag.adapt", "edgedag.adapt.collector.host"));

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
  final Path logFolder;
  final String collectorHost;
  final Duration interval;
  final Duration coolDown;
  final Duration restart;
  final Duration horizon;
  final double minGain;
  private final Object isolated;

  NimbusSettings(Map<String, Object> conf) {
    clusterFile = path(conf, "edgedag.cluster.file");
    planFolder = path(conf, "edgedag.plan.dir");
    saveFolder = path(conf, "edgedag.save.dir");
    budgetMs = number(conf, "edgedag.round.budget.ms", 1500);
    settleSeconds = number(conf, "edgedag.settle.secs", 0);
    workerOverheadMb = number(conf, "edgedag.worker.overhead.mb", 128);
    strict = Values.isTrue(conf.get("edgedag.strict"));
    Values.checkFlag(conf, "edgedag.strict", faults);
    adapt = adapt(conf.get("edgedag.adapt"));
    logFolder = path(conf, "edgedag.adapt.logs.dir");
    collectorHost = Objects.toString(conf.get("edgedag.adapt.collector.host"), "");
    interval = seconds(conf, "edgedag.adapt.interval.secs", 60);
    coolDown = seconds(conf, "edgedag.adapt.cooldown.secs", 600);
    restart = seconds(conf, "edgedag.adapt.restart.secs", 10);
    horizon = seconds(conf, "edgedag.adapt.horizon.secs", 3600);
    minGain = number(conf, "edgedag.adapt.min.gain.percent", 10) / 100;
    isolated = conf.get(DaemonConfig.ISOLATION_SCHEDULER_MACHINES);
  }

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

  /** YAML reads a bare on or off as a boolean. */
  private Adapt adapt(Object given) {
    return switch (Objects.toString(given, "off").toLowerCase(Locale.ROOT)) {
      case "on", "true" -> Adapt.ON;
      case "advise" -> Adapt.ADVISE;
      case "off", "false" -> Adapt.OFF;
      default -> {
        faults.add("edgedag.adapt must be off, advise or on, so it is off");
        yield Adapt.OFF;
      }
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
