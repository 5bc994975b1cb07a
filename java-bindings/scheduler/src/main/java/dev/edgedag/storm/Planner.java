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
  /** With more pairs of executors than this for each millisecond, pricing alone would overrun. */
  private static final double PAIRS_PER_MS = 2_000;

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
  private final Machines machines;
  private final NimbusSettings settings;
  private final Application application;
  private final Workers workers;
  private final long deadline;

  Planner(
      TopologyDetails topology,
      Cluster cluster,
      Machines machines,
      NimbusSettings settings,
      long deadline) {
    this.cluster = cluster;
    this.machines = machines;
    this.settings = settings;
    this.deadline = deadline;
    application = new Application(topology);
    workers =
        new Workers(
            application,
            machines,
            cluster.getAssignmentById(topology.getId()),
            settings.workerOverheadMb);
  }

  /** Places the executors that have no host, and moves no other. */
  Outcome place() {
    List<String> notes = application.faults;
    try {
      Map<String, List<String>> start = start();
      Plan plan = null;
      try (Problem problem = problem(false)) {
        plan = problem.place(limits(1).startingFrom(start, true));
        plan.violations().forEach(violation -> notes.add("it does not fit: " + violation));
        save(problem, plan);
      } catch (EdgeDagException | IllegalStateException | UnsatisfiedLinkError fault) {
        notes.add(fault.getMessage());
      }
      if (settings.strict && !notes.isEmpty()) {
        return new Outcome(Kind.WAITING, status("waiting, as edgedag.strict is set", notes), null);
      }
      notes.addAll(workers.assign(cluster, plan == null ? roundRobin(start) : plan.placement()));
      return plan == null
          ? new Outcome(Kind.FALLBACK, status("placed by round robin", notes), null)
          : new Outcome(Kind.PLANNED, status("placed; " + prediction(plan), notes), plan);
    } catch (Workers.MustWait wait) {
      return new Outcome(Kind.WAITING, status("waiting: " + wait.getMessage(), notes), null);
    }
  }

  /** Predicts the latency of a healthy topology, and says so if a much better plan is possible. */
  Outcome review() {
    List<String> notes = application.faults;
    Map<String, List<String>> running = workers.running();
    Plan plan = null;
    try (Problem problem = problem(true)) {
      plan = problem.simulate(running, limits(0.5).events(100_000));
      plan.violations().forEach(violation -> notes.add("it does not fit: " + violation));
      Plan fresh = problem.place(limits(1));
      double now =
          plan.latency()
              .map(Plan.Latency::mean)
              .orElse(plan.feasible() ? 0 : Double.POSITIVE_INFINITY);
      if (fresh.feasible()
          && fresh.latency().filter(latency -> latency.mean() < MUCH_BETTER * now).isPresent()) {
        notes.add(0, "after `storm rebalance`: " + prediction(fresh));
      }
    } catch (EdgeDagException | UnsatisfiedLinkError | Workers.MustWait fault) {
      notes.add(fault.getMessage());
    }
    return new Outcome(
        Kind.PLANNED,
        status(plan == null ? "running" : "running; " + prediction(plan), notes),
        plan);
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
    return Settings.DEFAULT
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
                  start.get(name).set(nth, allowed(name, List.of(hosts.get(nth))).get(0));
                }
              }
            });
    return start;
  }

  /** Those of {@code pins}, or without any, of all hosts, that can take an executor. */
  private List<String> allowed(String component, List<String> pins) {
    List<String> present =
        (pins.isEmpty() ? machines.usable.keySet() : pins)
            .stream().filter(machines.usable::containsKey).toList();
    if (present.isEmpty()) {
      throw new Workers.MustWait(
          pins.isEmpty()
              ? "no supervisor is usable"
              : component
                  + " is pinned to "
                  + String.join(", ", pins)
                  + ", which is absent, blacklisted or drained");
    }
    List<String> open = present.stream().filter(workers::canTakeAny).toList();
    if (open.isEmpty()) {
      throw new Workers.MustWait("no host that " + component + " may use has a free slot");
    }
    return open;
  }

  private Problem problem(boolean afresh) {
    Description description = new Description();
    application.components.forEach(
        (name, component) -> {
          List<String> pins = component.names("nodes");
          List<String> hosts = allowed(name, pins);
          description
              .operator(name)
              .setAll(component.keys)
              .set("replicas", component.executors.size())
              .set("nodes", pins.isEmpty() ? null : hosts);
          component.inputs.forEach(
              stream -> description.stream(stream.from(), name).setAll(stream.keys()));
        });
    if (application.pairs() > PAIRS_PER_MS * settings.budgetMs) {
      throw new EdgeDagException(
          "so many executors talk to each other that planning would pass edgedag.round.budget.ms");
    }
    Set<Object> sites = new TreeSet<>();
    machines
        .file
        .parts("sites")
        .forEach(site -> sites.add(description.site("").setAll(site.keys()).keys().get("name")));
    // A site whose machines are all down may still carry traffic.
    machines.file.parts("nodes").stream()
        .map(node -> node.keys().get("site"))
        .filter(site -> site != null && sites.add(site))
        .forEach(site -> description.site((String) site));
    Set<Object> ends = new HashSet<>(sites);
    machines
        .figuresFor(application.topology.getId())
        .forEach(
            (host, figures) -> {
              if (workers.canTakeAny(host)) {
                figures.putIfAbsent("site", sites.isEmpty() ? null : Machines.NOWHERE);
                description
                    .node(host)
                    .setAll(figures)
                    .set("name", host)
                    .set("max_operators", workers.places(host, afresh));
                ends.add(host);
              }
            });
    machines.file.parts("links").stream()
        .map(Description.Part::keys)
        .filter(link -> ends.contains(link.get("from")) && ends.contains(link.get("to")))
        .forEach(link -> description.link("", "").setAll(link));
    description
        .runtime()
        .set("hop_ms", 1.2)
        .set("local_hop_ms", 0.6)
        .set("frame_bytes", 66)
        .setAll(machines.file.runtime().keys())
        .set("worker_memory_mb", null);
    return description.build("the topology's figures");
  }

  /** Deals executors out in turn, keeping pins, and where it can, tags and room. */
  private Map<String, List<String>> roundRobin(Map<String, List<String>> placement) {
    Map<String, Integer> room = new HashMap<>();
    machines.usable.keySet().forEach(host -> room.put(host, workers.places(host, false)));
    placement
        .values()
        .forEach(
            hosts ->
                hosts.stream()
                    .filter(Objects::nonNull)
                    .forEach(host -> room.merge(host, -1, Integer::sum)));
    int turn = 0;
    for (var entry : application.components.entrySet()) {
      List<String> pinned = allowed(entry.getKey(), entry.getValue().names("nodes"));
      List<String> tagged =
          pinned.stream()
              .filter(
                  host ->
                      machines.usable.get(host).tags().containsAll(entry.getValue().names("tags")))
              .toList();
      List<String> choices = tagged.isEmpty() ? pinned : tagged;
      for (ListIterator<String> hosts = placement.get(entry.getKey()).listIterator();
          hosts.hasNext(); ) {
        if (hosts.next() == null) {
          for (int tries = 0;
              tries < choices.size() && room.get(choices.get(turn % choices.size())) <= 0;
              tries++) {
            turn++;
          }
          String host = choices.get(turn++ % choices.size());
          hosts.set(host);
          room.merge(host, -1, Integer::sum);
        }
      }
    }
    return placement;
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
