package dev.edgedag.storm;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The settings of Nimbus itself. Paths and budgets come only from here, never from a topology. */
final class NimbusSettings {
  /** What was wrong with them, for every status to repeat. */
  final List<String> faults = new ArrayList<>();

  final Path clusterFile;
  final Path planFolder;
  final Path saveFolder;
  final double budgetMs;
  final double settleSeconds;
  final double workerOverheadMb;
  final boolean strict;

  NimbusSettings(Map<String, Object> conf) {
    clusterFile = path(conf, "edgedag.cluster.file");
    planFolder = path(conf, "edgedag.plan.dir");
    saveFolder = path(conf, "edgedag.save.dir");
    budgetMs = number(conf, "edgedag.round.budget.ms", 1500);
    settleSeconds = number(conf, "edgedag.settle.secs", 60);
    workerOverheadMb = number(conf, "edgedag.worker.overhead.mb", 128);
    strict = Boolean.parseBoolean(String.valueOf(conf.get("edgedag.strict")));
  }

  private Path path(Map<String, Object> conf, String key) {
    try {
      return conf.get(key) == null ? null : Path.of(conf.get(key).toString());
    } catch (IllegalArgumentException invalid) {
      faults.add(key + " is no path");
      return null;
    }
  }

  private double number(Map<String, Object> conf, String key, double usual) {
    double value = conf.get(key) == null ? usual : Values.number(conf.get(key), Double.NaN);
    if (value >= 0 && value <= 1e7) {
      return value;
    }
    faults.add(key + " must be a number from 0 to 10000000, so " + usual + " is used");
    return usual;
  }
}
