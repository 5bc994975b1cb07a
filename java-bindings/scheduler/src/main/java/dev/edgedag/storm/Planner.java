package dev.edgedag.storm;

import dev.edgedag.Plan;
import java.util.*;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.storm.scheduler.*;

/** Decides what becomes of one topology's workers, within its share of a round. */
final class Planner {
  /** A fresh plan is worth mentioning when it takes less than this part of the time. */
  private static final double MUCH_BETTER = 0.8;

  enum Kind {
    PLANNED,
    FALLBACK,
    WAITING
  }

  /** {@code plan} is null where there is no prediction. */
  record Outcome(Kind kind, String status, Plan plan) {
    static Outcome waiting(String status) {
      return new Outcome(Kind.WAITING, status, null);
    }
  }

  final Application application;
  final Rules rules;
  final Pins pins;
  final Watch watch;
  private final Cluster cluster;
  private final Machines machines;
  private final NimbusSettings settings;
  private final GivenPlan given;
  private final Framing framing;
  private final Engine engine;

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
    this.machines = machines;
    this.watch = watch;
    this.settings = settings;
    stale = watch.isDue() ? watch.look(topology, machines) : Optional.empty();
    application = new Application(topology, watch.profile);
    if (!settings.collectorHost.isEmpty()) {
      Host collector = machines.host(settings.collectorHost);
      if (collector.supervisors.stream().anyMatch(supervisor -> supervisor.isOpen)) {
        application.pinCollectors(collector.name);
      }
    }
    rules = new Rules(application, machines, settings);
    given = new GivenPlan(application, settings.planFolder);
    pins = new Pins(rules, machines, given);
    framing = new Framing(rules, pins, machines, settings);
    engine = new Engine(framing, deadline);
  }

  /** The workers that Nimbus takes to be alive, on whatever supervisor, but for those given up. */
  private Layout running(Set<WorkerSlot> givenUp) {
    SchedulerAssignment assignment = cluster.getAssignmentById(application.topology.getId());
    Map<WorkerSlot, Collection<ExecutorDetails>> workers = new HashMap<>();
    if (assignment != null) {
      workers.putAll(assignment.getSlotToExecutors());
    }
    workers.keySet().removeAll(givenUp);
    return new Layout(rules, machines, workers, givenUp);
  }

  Layout running() {
    return running(Set.of());
  }

  /** The running workers, without those on a drained host whose executors can go elsewhere. */
  Layout staying() {
    Layout running = running();
    return running.without(
        running.workers.stream()
            .filter(worker -> worker.supervisor.host.isDrained())
            .map(worker -> worker.bundle.executors)
            .filter(executors -> executors.stream().allMatch(one -> canPlace(running, one)))
            .flatMap(List::stream)
            .collect(Collectors.toSet()));
  }

  boolean canPlace(Layout layout, ExecutorDetails executor) {
    return pins.of(executor).stream().anyMatch(layout::hasRoomOn);
  }

  private Designer designer(Layout start) {
    return new Designer(framing, engine, given, start, null);
  }

  /** What it would do with the slots that are free now. */
  Proposal propose(Layout start) {
    Designer designer = designer(start);
    Layout gathered = start.without(designer.ties.matesOf(start.unplaced()));
    if (gathered.workers.size() < start.workers.size()
        && gathered.unplaced().stream().allMatch(one -> canPlace(gathered, one))) {
      return designer(gathered).propose();
    }
    return designer.propose();
  }

  /** Places the executors that have no worker. Part of a topology is placed only if it has run. */
  Outcome place() {
    Layout start = staying();
    Map<Boolean, List<ExecutorDetails>> placeable =
        start.unplaced().stream().collect(Collectors.partitioningBy(one -> canPlace(start, one)));
    if (placeable.get(true).isEmpty() || !placeable.get(false).isEmpty() && !watch.hasRun) {
      return waiting(new Status(engine.price(start), machines), start);
    }
    Proposal proposal = propose(start);
    Status status = new Status(proposal, machines);
    watch.isRefused = settings.strict && !status.faults.isEmpty();
    if (watch.isRefused) {
      return Outcome.waiting(status.refusal("waiting, as edgedag.strict is set"));
    }
    return deploy(proposal, status, List.of());
  }

  private Outcome waiting(Status status, Layout layout) {
    Stream<ExecutorDetails> drained =
        layout.workers.stream()
            .filter(worker -> worker.supervisor.host.isDrained())
            .flatMap(worker -> worker.bundle.executors.stream());
    List<ExecutorDetails> stuck =
        Stream.concat(layout.unplaced().stream(), drained)
            .filter(one -> !canPlace(layout, one))
            .sorted(Comparator.comparing(one -> !pins.isStranded(one)))
            .toList();
    String obstacle = stuck.isEmpty() ? "no slot is free" : pins.obstacle(stuck.get(0));
    String rest = layout.workers.isEmpty() ? "" : "; all that can run is placed";
    if (!stuck.isEmpty() && !pins.isStranded(stuck.get(0)) && outranksAny()) {
      status.remark("topology.priority takes a topology's spare workers, but never its last");
    }
    return Outcome.waiting(status.refusal("waiting: " + obstacle + rest));
  }

  private boolean outranksAny() {
    int own = application.topology.getTopologyPriority();
    return cluster.getTopologies().getTopologies().stream()
        .anyMatch(
            other -> other.getTopologyPriority() > own && cluster.getAssignedNumWorkers(other) > 0);
  }

  private Outcome deploy(Proposal proposal, Status status, List<String> news) {
    Layout layout = proposal.layout();
    layout.deploy(cluster);
    watch.noteMove();
    watch.hasRun = true;
    watch.isSqueezed =
        layout.workers.size() < application.wantedWorkers() && layout.freeSlots() == 0;
    proposal.save(settings.saveFolder).ifPresent(status::remark);
    if (!layout.isComplete()) {
      return waiting(status, layout);
    }
    return proposal.plan() == null
        ? new Outcome(Kind.FALLBACK, status.text("placed by round robin", news), null)
        : new Outcome(Kind.PLANNED, status.text("placed", news), proposal.plan());
  }

  /**
   * Empties some slots for another topology, if the terms allow. Its executors go to free slots, or
   * into its other workers.
   */
  Optional<Outcome> giveUp(Set<WorkerSlot> slots, Reclaim.Terms terms, TopologyDetails claimant) {
    Layout before = running();
    Layout start = running(slots);
    if (!start.unplaced().stream()
        .allMatch(one -> before.workerOf(one) == null || canPlace(start, one))) {
      return Optional.empty();
    }
    Proposal proposal = designer(start).propose();
    Layout after = proposal.layout();
    Set<Limit> broken = Limit.broken(after);
    broken.removeAll(Limit.broken(before));
    broken.removeIf(
        limit -> limit == Limit.MEMORY || terms.brokenRules() && limit != Limit.GENERIC);
    boolean fallsShort =
        after.workers.size() < Math.min(before.workers.size(), application.wantedWorkers());
    if (after.unplaced().size() > before.unplaced().size()
        || !broken.isEmpty()
        || fallsShort && !terms.fewerWorkers()) {
      return Optional.empty();
    }
    Outcome outcome =
        deploy(
            proposal,
            new Status(proposal, machines),
            List.of("it made room for " + claimant.getName()));
    watch.isSqueezed |= fallsShort;
    return Optional.of(outcome);
  }

  /** Takes more slots, now that there are some, as the default scheduler would. */
  Optional<Outcome> expand() {
    Layout running = running();
    if (running.freeSlots() == 0) {
      return Optional.empty();
    }
    watch.isSqueezed = false;
    Proposal fresh = afresh(running);
    Status status = new Status(fresh, machines);
    boolean gains =
        fresh.layout().isComplete()
            && fresh.layout().workers.size() > running.workers.size()
            && (!application.isDescribed
                || fresh.latencyMs() <= MUCH_BETTER * engine.price(running).latencyMs());
    return gains && (!settings.strict || status.faults.isEmpty())
        ? Optional.of(deploy(fresh, status, List.of()))
        : Optional.empty();
  }

  private Proposal afresh(Layout running) {
    return designer(running.without(application.topology.getExecutors())).propose();
  }

  /** Predicts the latency of a healthy topology, and looks for a better plan. */
  Outcome review() {
    watch.hasRun = true;
    Proposal now = engine.price(running());
    int replacements = watch.replacements;
    List<String> news = new ArrayList<>();
    if (now.plan() != null && application.isDescribed) {
      if (settings.adapt == NimbusSettings.Adapt.OFF) {
        Proposal fresh = afresh(now.layout());
        if (fresh.latencyMs() < MUCH_BETTER * now.latencyMs()) {
          news.add("after `storm rebalance`: " + Status.prediction(fresh.plan()));
        }
      } else if (given.hosts.isEmpty()) {
        now = new Adaptation(framing, engine, given, watch, cluster).adapt(now, news);
      }
    }
    Status status = new Status(now, machines);
    stale.ifPresent(status::remark);
    if (watch.replacements > replacements) {
      now.save(settings.saveFolder).ifPresent(status::remark);
    }
    String headline =
        watch.replacements == 0
            ? "running"
            : "running, re-placed " + watch.replacements + " time(s)";
    return new Outcome(Kind.PLANNED, status.text(headline, news), now.plan());
  }
}
