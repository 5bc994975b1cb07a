package dev.edgedag.storm;

import dev.edgedag.*;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.time.Duration;
import java.util.*;
import org.apache.storm.scheduler.Cluster;
import org.apache.storm.scheduler.TopologyDetails;

/** Decides where one topology's executors go, within its share of a round. */
final class Planner {
  /** A fresh plan is worth mentioning when it takes less than this part of the time. */
  private static final double MUCH_BETTER = 0.8;

  enum Kind {
    PLANNED,
    FALLBACK,
    WAITING
  }

  /** {@code plan} is null where there is no prediction. */
  record Outcome(Kind kind, String status, Plan plan) {}

  private final Cluster cluster;
  private final Framing framing;
  private final Watch watch;
  private final NimbusSettings settings;
  private final Application application;
  private final Workers workers;
  private final long deadline;

  /** Why the logs gave no fresh profile. */
  private final Optional<String> stale;

  Planner(
      TopologyDetails topology,
      Cluster cluster,
      Machines machines,
      NimbusSettings settings,
      Watch watch,
      long deadline) {
    this.cluster = cluster;
    this.watch = watch;
    this.settings = settings;
    this.deadline = deadline;
    stale = watch.isDue() ? watch.look(topology, machines) : Optional.empty();
    application = new Application(topology, watch.profile);
    if (machines.usable.containsKey(settings.collectorHost)) {
      application.pinCollectors(settings.collectorHost);
    }
    workers =
        new Workers(
            application,
            machines,
            cluster.getAssignmentById(topology.getId()),
            settings.workerOverheadMb);
    framing = new Framing(application, machines, workers, settings);
  }

  /** Places the executors that have no host, and moves no other. */
  Outcome place() {
    List<String> notes = application.faults;
    try {
      Map<String, List<String>> start = start();
      Plan plan = null;
      try (Problem problem = framing.problem(false)) {
        plan = problem.place(limits(1).startingFrom(start, true));
        plan.violations().forEach(violation -> notes.add("it does not fit: " + violation));
        save(problem, plan);
      } catch (EdgeDagException | IllegalStateException | UnsatisfiedLinkError fault) {
        notes.add(fault.getMessage());
      }
      if (settings.strict && !notes.isEmpty()) {
        return new Outcome(Kind.WAITING, status("waiting, as edgedag.strict is set", notes), null);
      }
      watch.noteMove();
      notes.addAll(
          workers.assign(cluster, plan == null ? framing.roundRobin(start) : plan.placement()));
      return plan == null
          ? new Outcome(Kind.FALLBACK, status("placed by round robin", notes), null)
          : new Outcome(Kind.PLANNED, status("placed; " + prediction(plan), notes), plan);
    } catch (Workers.MustWait wait) {
      return new Outcome(Kind.WAITING, status("waiting: " + wait.getMessage(), notes), null);
    }
  }

  /** Predicts the latency of a healthy topology, and looks for a better plan. */
  Outcome review() {
    List<String> notes = application.faults;
    Map<String, List<String>> running = workers.running();
    Plan plan = null;
    try (Problem problem = framing.problem(true)) {
      plan = problem.simulate(running, limits(0.5).events(100_000));
      if (settings.adapt == NimbusSettings.Adapt.OFF) {
        mentionFreshPlan(problem, plan, notes);
      } else {
        plan = adapt(problem, plan, notes);
      }
      plan.violations().forEach(violation -> notes.add("it does not fit: " + violation));
    } catch (EdgeDagException | UnsatisfiedLinkError | Workers.MustWait fault) {
      notes.add(fault.getMessage());
    }
    stale.ifPresent(notes::add);
    String headline =
        watch.replacements == 0
            ? "running"
            : "running, re-placed " + watch.replacements + " time(s)";
    return new Outcome(
        Kind.PLANNED,
        status(plan == null ? headline : headline + "; " + prediction(plan), notes),
        plan);
  }

  private void mentionFreshPlan(Problem problem, Plan running, List<String> notes) {
    Plan fresh = problem.place(limits(1));
    double now =
        running
            .latency()
            .map(Plan.Latency::mean)
            .orElse(running.feasible() ? 0 : Double.POSITIVE_INFINITY);
    if (fresh.feasible()
        && fresh.latency().filter(latency -> latency.mean() < MUCH_BETTER * now).isPresent()) {
      notes.add(0, "after `storm rebalance`: " + prediction(fresh));
    }
  }

  /**
   * Re-places the topology if that pays for the restarts and is allowed. Returns the plan that then
   * runs.
   */
  private Plan adapt(Problem problem, Plan running, List<String> notes) {
    Plan better =
        problem.place(
            limits(1)
                .startingFrom(running.placement(), false)
                .minGain(settings.minGain)
                .restart(settings.restart)
                .horizon(settings.horizon));
    if (better.moves().isEmpty()
        || !better.feasible()
        || !GivenPlan.of(application, settings.planFolder).isEmpty()) {
      return running;
    }
    String moves = String.join(", ", better.moves().stream().map(Plan.Move::toString).toList());
    if (settings.adapt == NimbusSettings.Adapt.ADVISE || watch.isCoolingDown()) {
      String when =
          settings.adapt == NimbusSettings.Adapt.ADVISE
              ? "it would move "
              : "after the cool-down it would move ";
      notes.add(0, when + moves + ", for a " + prediction(better));
      return running;
    }
    int restarts = workers.vacate(better.moves());
    notes.addAll(workers.assign(cluster, better.placement()));
    notes.add(0, "moved " + moves + ", which restarts " + restarts + " worker(s)");
    watch.noteMove();
    watch.replacements++;
    save(problem, better);
    return better;
  }

  private static String prediction(Plan plan) {
    return plan.latency()
        .map(
            latency ->
                String.format(
                    Locale.ROOT,
                    "predicted mean latency %.1f ms, p95 %.1f ms",
                    latency.mean(),
                    latency.p95()))
        .orElse(
            plan.feasible()
                ? String.format(Locale.ROOT, "predicted %.1f ms outside windows", plan.costMs())
                : "it cannot keep up");
  }

  private static String status(String headline, List<String> notes) {
    List<String> shown =
        notes.stream()
            .distinct()
            .limit(4)
            .map(note -> note.length() > 500 ? note.substring(0, 500) + "..." : note)
            .toList();
    return shown.isEmpty() ? headline : headline + "; " + String.join("; ", shown);
  }

  /** Small topologies get little time, however much there is. */
  private Settings limits(double part) {
    double leftMs = Math.max(1, (deadline - System.nanoTime()) / 1e6) * part;
    double executors = application.topology.getExecutors().size();
    return framing
        .aims()
        .timeLimit(Duration.ofNanos((long) (1e6 * Math.min(0.55 * leftMs, 15 + executors))))
        .simulationTimeLimit(
            Duration.ofNanos((long) (1e6 * Math.min(0.15 * leftMs, 15 + executors / 10))));
  }

  /** What runs already, and then what a given plan demands. */
  private Map<String, List<String>> start() {
    Map<String, List<String>> start = workers.running();
    GivenPlan.of(application, settings.planFolder)
        .forEach(
            (name, hosts) -> {
              for (int nth = 0; nth < hosts.size(); nth++) {
                if (start.get(name).get(nth) == null) {
                  start.get(name).set(nth, framing.allowed(name, List.of(hosts.get(nth))).get(0));
                }
              }
            });
    return start;
  }

  private void save(Problem problem, Plan plan) {
    if (settings.saveFolder == null) {
      return;
    }
    Map<String, byte[]> files =
        Map.of(
            ".problem.json",
            problem.toBytes(Problem.Format.JSON),
            ".plan.json",
            plan.toJson().getBytes(StandardCharsets.UTF_8));
    try {
      Files.createDirectories(settings.saveFolder);
      for (var file : files.entrySet()) {
        String name = Values.fileName(application.topology.getName()) + file.getKey();
        Path partial = Files.write(settings.saveFolder.resolve("." + name), file.getValue());
        Files.move(partial, settings.saveFolder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
      }
    } catch (IOException fault) {
      application.faults.add("the plan could not be saved: " + fault);
    }
  }
}
