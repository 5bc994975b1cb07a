package dev.edgedag.storm;

import dev.edgedag.Settings;
import java.util.*;

/**
 * What a topology's own settings ask of its plan as a whole. A bad value is a fault, and ignored.
 */
final class Demands {
  Optional<Settings.Goal> goal;
  Settings.Survive survive;

  private final Map<String, Object> given;
  private final List<String> faults;
  private final double headroom;
  private final OptionalDouble maxMeanMs;

  Demands(Map<String, Object> conf, List<String> faults) {
    given = Values.ours(conf);
    this.faults = faults;
    goal = readGoal();
    survive = readSurvive();
    headroom = readHeadroom();
    maxMeanMs = readMaxMean();
  }

  private Optional<Settings.Goal> readGoal() {
    Optional<String> name = Optional.ofNullable(given.get("goal")).map(Object::toString);
    try {
      return name.map(one -> Settings.Goal.valueOf(one.toUpperCase(Locale.ROOT).replace('-', '_')));
    } catch (IllegalArgumentException unknown) {
      faults.add("edgedag.goal is ignored: there is no goal " + name.get());
      return Optional.empty();
    }
  }

  private Settings.Survive readSurvive() {
    String name = given.getOrDefault("survive", "nothing").toString();
    try {
      return Settings.Survive.valueOf(name.toUpperCase(Locale.ROOT));
    } catch (IllegalArgumentException unknown) {
      faults.add("edgedag.survive is ignored: it must be node, site or nothing, not " + name);
      return Settings.Survive.NOTHING;
    }
  }

  private double readHeadroom() {
    double percent = Values.number(given.getOrDefault("headroom.percent", 0), Double.NaN);
    if (percent >= 0 && percent <= 99) {
      return percent / 100;
    }
    faults.add("edgedag.headroom.percent is ignored: it must be a number from 0 to 99");
    return 0;
  }

  private OptionalDouble readMaxMean() {
    double ms = Values.number(given.get("max.mean.ms"), Double.NaN);
    if (ms >= 0.001 && ms <= 1e7) {
      return OptionalDouble.of(ms);
    }
    if (given.containsKey("max.mean.ms")) {
      faults.add("edgedag.max.mean.ms is ignored: it must be a number from 0.001 to 10000000");
    }
    return OptionalDouble.empty();
  }

  /** Drops what these machines give no meaning to, so that all else is still planned for. */
  void suit(Collection<Host> hosts) {
    if (seekEnergy() && hosts.stream().noneMatch(Host::hasWatts)) {
      faults.add("edgedag.goal is ignored: energy needs a node with idle_watts or busy_watts");
      goal = Optional.empty();
    }
    if (survive == Settings.Survive.SITE
        && hosts.stream().noneMatch(host -> host.figures.containsKey("site"))) {
      faults.add("edgedag.survive is taken to be node: no node has a site");
      survive = Settings.Survive.NODE;
    }
  }

  boolean seekEnergy() {
    return goal.equals(Optional.of(Settings.Goal.ENERGY));
  }

  boolean survives() {
    return survive != Settings.Survive.NOTHING;
  }

  /** Whether any of them can be met only by a plan of the engine. */
  boolean needPlan() {
    return goal.isPresent() || survives() || maxMeanMs.isPresent();
  }

  /** They leave standbys out, which only some calls of the engine need. */
  Settings toSettings() {
    Settings settings = Settings.DEFAULT.goal(goal.orElse(Settings.Goal.MEAN)).headroom(headroom);
    return maxMeanMs.isPresent() ? settings.maxMeanMs(maxMeanMs.getAsDouble()) : settings;
  }
}
