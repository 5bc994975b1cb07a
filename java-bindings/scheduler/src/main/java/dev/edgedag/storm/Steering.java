package dev.edgedag.storm;

import dev.edgedag.EdgeDagException;
import dev.edgedag.Plan;
import dev.edgedag.Settings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.apache.storm.utils.Time;

/**
 * Decides whether the autopilot moves a healthy topology, and advises on what it may not do itself.
 */
record Steering(Pilot pilot, ProblemBuilder builder, Engine engine, GivenPlan given, Holds holds) {
  /** A reason must hold at this many looks in a row. */
  private static final int LOOKS = 2;

  /**
   * While only less important topologies are in its way, it waits this many for them to give way.
   */
  private static final int PATIENT_LOOKS = 6;

  /**
   * Advice is worth giving when it leaves less than this part of the latency, or of an overload.
   */
  private static final double MUCH_BETTER = 0.8;

  private static final int MOST_GROWTH = 4;

  /** A better plan, and why it is better. One that is not {@code judged} only has to run. */
  private record Option(Proposal next, String reason, boolean judged) {}

  /** Returns the plan to move to now, which is then stored as the move on trial. */
  Optional<Proposal> decide(Proposal now, Optional<String> otherMover) {
    if (!pilot.isFresh) {
      return Optional.empty();
    }
    pilot.proposal = null;
    boolean isFree = now.plan() != null && given.hosts.isEmpty();
    boolean mayPlan = isFree && pilot.phase == Pilot.Phase.SETTLED;
    Optional<Option> found = isFree ? homecoming(now) : Optional.empty();
    if (found.isEmpty() && mayPlan) {
      found = option(now).or(() -> lastResort(now));
    }
    pilot.urges = found.isPresent() ? pilot.urges + 1 : 0;
    if (found.isEmpty()) {
      pilot.advice = mayPlan && pilot.hasChores() ? advice(now) : pilot.advice;
      return Optional.empty();
    }
    Memory.Move move = move(now, found.get());
    Optional<String> hindrance = hindrance(now, otherMover);
    Memory.Trial trial =
        new Memory.Trial(
            Memory.seatsOf(now.layout()),
            Memory.seatsOf(found.get().next.layout()),
            found.get().judged ? pilot.reading : null);
    if (hindrance.isEmpty() && pilot.begin(move, trial)) {
      return Optional.of(found.get().next);
    }
    pilot.phase = Pilot.Phase.PROPOSING;
    pilot.proposal =
        hindrance.orElse("")
            + "it would "
            + move.what.replaceFirst("^moved", "move")
            + ", since "
            + move.reason;
    return Optional.empty();
  }

  private Optional<String> hindrance(Proposal now, Optional<String> otherMover) {
    if (!pilot.steers) {
      return Optional.of("");
    } else if (pilot.urges < LOOKS) {
      return Optional.of("if the next look agrees, ");
    } else if (pilot.urges < PATIENT_LOOKS
        && !now.fits()
        && hasLesser()
        && withoutLesser(() -> engine.price(now.layout())).fits()) {
      return Optional.of("unless less important topologies give way, ");
    }
    // Each further move within an hour doubles the rest before the next, so that nothing flaps.
    long moves = pilot.memory.within(Duration.ofHours(1)).count();
    long restNs = moves < 3 ? 0 : pilot.tick.toNanos() * Reading.LONGEST << Math.min(moves - 3, 8);
    if (Time.nanoTime() - pilot.since < restNs) {
      return Optional.of("after a rest, ");
    }
    return otherMover.map(name -> "once the move of " + name + " is checked, ");
  }

  private boolean hasLesser() {
    return builder.machines().loads.hasAnyBelow(builder.rules().application.topology);
  }

  private Proposal withoutLesser(Supplier<Proposal> work) {
    return builder.machines().loads.withoutThoseBelow(builder.rules().application.topology, work);
  }

  /** It waits for no figures, since a spout that is away from its device may emit nothing. */
  private Optional<Option> homecoming(Proposal now) {
    List<String> deserted = holds.deserted(now.layout());
    if (deserted.isEmpty()) {
      return Optional.empty();
    }
    Proposal next = afresh(builder, now);
    return Optional.of(new Option(next, "its ends can return to " + Values.some(deserted), false))
        .filter(any -> isAllowed(now, next) && holds.deserted(next.layout()).isEmpty());
  }

  private Optional<Option> option(Proposal now) {
    Proposal next = afresh(builder, now);
    if (!now.fits() && !next.fits() && hasLesser()) {
      // It takes the room of less important topologies, which then no longer fit, and move in turn.
      Proposal claim = withoutLesser(() -> afresh(builder, now));
      boolean isCrowdedOnly = withoutLesser(() -> engine.price(now.layout())).fits();
      next = claim.fits() && !isCrowdedOnly ? claim : next;
    }
    Proposal best = next;
    return isAllowed(now, best)
        ? reason(now, best).map(reason -> new Option(best, reason, true))
        : Optional.empty();
  }

  /**
   * A topology that is overloaded, with nowhere else to go, may go where it once did less badly.
   */
  private Optional<Option> lastResort(Proposal now) {
    Holds fewer = holds.forgiving(pilot.measuredMs());
    if (now.fits() || fewer.equals(holds)) {
      return Optional.empty();
    }
    ProblemBuilder freer = builder.holding(fewer, given);
    return new Steering(pilot, freer, engine.on(freer), given, fewer).option(now);
  }

  private Proposal afresh(ProblemBuilder problems, Proposal now) {
    Layout empty = now.layout().without(problems.rules().application.topology.getExecutors());
    return new Designer(problems, engine.on(problems), given, empty, now.layout()).propose();
  }

  private boolean isAllowed(Proposal now, Proposal next) {
    if (next.plan() == null
        || !next.layout().isComplete()
        || Memory.seatsOf(next.layout()).equals(Memory.seatsOf(now.layout()))) {
      return false;
    }
    int placement = hashOf(next.layout());
    return Planner.brokenRules(now.layout()).containsAll(Planner.brokenRules(next.layout()))
        && holds.failures().stream().noneMatch(failed -> failed.placement == placement)
        && arrivals(now, next).stream()
            .allMatch(
                stay ->
                    isHome(stay)
                        || holds.welcomes(stay.component(), builder.machines().host(stay.host())));
  }

  private boolean isHome(Memory.Stay stay) {
    return pilot.memory.homes.getOrDefault(stay.component(), List.of()).contains(stay.host());
  }

  /** Replicas are alike, so their order does not count. */
  private static int hashOf(Layout layout) {
    Map<String, List<String>> placement = new TreeMap<>(layout.placement());
    placement.values().forEach(Collections::sort);
    return placement.toString().hashCode();
  }

  private Optional<String> reason(Proposal now, Proposal next) {
    if (!now.fits()) {
      String broken =
          now.plan().violations().stream()
              .map(Object::toString)
              .findFirst()
              .orElse("it cannot keep up");
      return Optional.of("it did not fit (" + Values.brief(broken) + ")")
          .filter(any -> next.fits() || overload(next) < MUCH_BETTER * overload(now));
    }
    NimbusSettings settings = builder.settings();
    Settings.Goal goal = builder.rules().application.demands.goal.orElse(Settings.Goal.MEAN);
    boolean isTime =
        !Set.of(Settings.Goal.MONEY, Settings.Goal.NODES, Settings.Goal.ENERGY).contains(goal);
    double before =
        goal == Settings.Goal.MEAN ? now.latencyMs() : now.plan().goalValue().orElse(Double.NaN);
    double after =
        goal == Settings.Goal.MEAN ? next.latencyMs() : next.plan().goalValue().orElse(Double.NaN);
    double outageMs = isTime ? outageMs() : 0;
    String gain =
        goal == Settings.Goal.MEAN
            ? Values.format("the simulated mean latency falls from %.1f to %.1f ms", before, after)
            : Values.format(
                "the goal %s falls from %.3g to %.3g",
                goal.name().toLowerCase(Locale.ROOT), before, after);
    return Optional.of(gain)
        .filter(any -> next.fits() && after + outageMs < (1 - settings.minGain) * before);
  }

  /**
   * The tuples that arrive during a restart wait half of it on average. That is spread over the
   * horizon.
   */
  private double outageMs() {
    double pauseMs = builder.settings().restart.toMillis();
    return pauseMs * pauseMs / 2 / Math.max(1, builder.settings().horizon.toMillis());
  }

  private static double overload(Proposal proposal) {
    return proposal.plan().violations().stream()
        .mapToDouble(one -> one.needed() / one.available())
        .max()
        .orElse(1);
  }

  private List<Memory.Stay> arrivals(Proposal now, Proposal next) {
    Map<String, List<String>> before = now.layout().placement();
    List<Memory.Stay> arrivals = new ArrayList<>();
    next.layout()
        .placement()
        .forEach(
            (name, hosts) ->
                hosts.stream()
                    .distinct()
                    .filter(host -> !before.get(name).contains(host))
                    .forEach(host -> arrivals.add(new Memory.Stay(name, host))));
    return arrivals;
  }

  private Memory.Move move(Proposal now, Option option) {
    Map<String, List<String>> after = option.next.layout().placement();
    Set<String> steps = new LinkedHashSet<>();
    now.layout()
        .placement()
        .forEach(
            (name, hosts) -> {
              List<String> left = new ArrayList<>(hosts);
              List<String> gained = new ArrayList<>(after.get(name));
              left.removeIf(gained::remove);
              if (!left.isEmpty()) {
                steps.add(
                    name
                        + " from "
                        + Values.some(new TreeSet<>(left))
                        + " to "
                        + Values.some(new TreeSet<>(gained)));
              }
            });
    Memory.Move move = new Memory.Move();
    move.what = "moved " + (steps.isEmpty() ? "executors between workers" : Values.some(steps));
    move.reason = option.reason;
    move.beforeMs = pilot.measuredMs();
    move.predictedMs = option.next.fits() ? option.next.latencyMs() : null;
    move.placement = hashOf(option.next.layout());
    List<Memory.Stay> all = arrivals(now, option.next);
    List<Memory.Stay> working =
        all.stream()
            .filter(stay -> !builder.rules().application.components.get(stay.component()).upkeep())
            .toList();
    move.arrivals = working.isEmpty() ? all : working;
    return move;
  }

  private List<String> advice(Proposal now) {
    List<String> advice = new ArrayList<>();
    if (!holds.ends().isEmpty()) {
      Proposal free = afresh(builder.holding(holds.withFreeEnds(), given), now);
      if (free.latencyMs() + outageMs() < MUCH_BETTER * now.latencyMs()) {
        advice.add(
            Values.format(
                "if edgedag.movable let %s move, the mean latency would be %.1f ms",
                Values.some(Holds.tied(builder.rules().application)), free.latencyMs()));
      }
    }
    try {
      replicas(now).ifPresent(advice::add);
    } catch (EdgeDagException fault) {
      advice.add("there is no advice on replicas: " + Values.brief(fault.getMessage()));
    }
    return advice;
  }

  /**
   * Only bolts that are no ends may grow, since more of those change nothing outside the topology.
   */
  private Optional<String> replicas(Proposal now) {
    Application application = builder.rules().application;
    Layout empty = now.layout().without(application.topology.getExecutors());
    Plan plan =
        engine.withMoreReplicas(
            empty,
            now.layout(),
            new Designer(builder, engine, given, empty, now.layout()).ties,
            MOST_GROWTH);
    double ms =
        plan.feasible()
            ? plan.latency().map(Plan.Latency::mean).orElse(plan.costMs())
            : Double.POSITIVE_INFINITY;
    List<String> flags = new ArrayList<>();
    List<String> capped = new ArrayList<>();
    plan.placement()
        .forEach(
            (name, hosts) -> {
              if (hosts.size() > application.executors(name).size()) {
                flags.add("-e " + name + "=" + hosts.size());
                capped.addAll(
                    hosts.size() > Facts.tasks(application.executors(name))
                        ? List.of(name)
                        : List.of());
              }
            });
    String advice =
        Values.format(
            "with `storm rebalance %s` the mean latency would be %.1f ms",
            String.join(" ", flags), ms);
    return Optional.of(
            advice
                + (capped.isEmpty()
                    ? ""
                    : ", once it is submitted with that many tasks for " + Values.some(capped)))
        .filter(any -> !flags.isEmpty() && ms + outageMs() < MUCH_BETTER * now.latencyMs());
  }
}
