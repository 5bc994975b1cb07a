package dev.edgedag.storm;

import dev.edgedag.EdgeDagException;
import dev.edgedag.Plan;
import java.util.*;
import java.util.stream.Collectors;
import org.apache.storm.scheduler.ExecutorDetails;

/**
 * Completes a layout: by the engine's plan if the topology is described, and otherwise by a deal.
 */
final class Designer {
  /**
   * Dividing workers to keep the heap cap may cost this factor of the latency, and this much more.
   */
  private static final double HEAP_FACTOR = 1.25;

  private static final double HEAP_MS = 3;

  private final Framing framing;
  private final Engine engine;
  private final Application application;
  private final GivenPlan given;
  private final Layout start;
  private final Distances distances;
  private final Deal deal;
  private final Packer packer;
  final Ties ties;

  /** Ties follow the workers of {@code running}, or if that is null, the default scheduler's. */
  Designer(Framing framing, Engine engine, GivenPlan given, Layout start, Layout running) {
    this.framing = framing;
    this.engine = engine;
    this.application = framing.rules().application;
    this.given = given;
    this.start = start;
    distances = new Distances(framing.machines());
    deal = new Deal(start, framing.pins());
    ties =
        new Ties(
            framing.rules(), framing.pins(), running == null ? deal::handOf : running::workerOf);
    packer = new Packer(framing.rules(), framing.pins(), ties, distances);
  }

  Proposal propose() {
    if (!application.isDescribed && given.hosts.isEmpty()) {
      return engine.price(dealt());
    }
    try {
      Proposal planned = planned();
      if (planned.fits() || !planned.layout().isComplete() || !given.hosts.isEmpty()) {
        return planned;
      }
      Proposal plain = engine.price(dealt());
      return plain.fits() ? plain : planned;
    } catch (EdgeDagException | IllegalStateException | UnsatisfiedLinkError fault) {
      return new Proposal(dealt(), null, null, fault.getMessage());
    }
  }

  private Layout dealt() {
    return deal.lay(start, ties, packer, distances);
  }

  private Proposal planned() {
    Map<String, List<String>> fixed = start.placement();
    application.components.keySet().forEach(name -> fix(name, fixed.get(name)));
    Engine.Answer answer =
        engine.search(start, start, ties, limits -> limits.startingFrom(fixed, true));
    Map<ExecutorDetails, Packer.Wish> wishes = wishesOf(answer.plan());
    gatherUpkeep(wishes);
    Layout layout = packer.pack(start, wishes::get);
    Proposal proposal = priced(layout, answer);
    if (!proposal.fits() && answer.plan().feasible() && !start.workers.isEmpty()) {
      // The plan counts on one worker for each host, which takes a restart of those that run there.
      Set<Host> gaining =
          start.unplaced().stream().map(one -> wishes.get(one).host()).collect(Collectors.toSet());
      Proposal merged =
          engine.price(packer.pack(start.without(executorsOn(start, gaining)), wishes::get));
      return merged.fits() ? merged : proposal;
    }
    return given.workers.isEmpty() ? withinHeapCap(proposal) : proposal;
  }

  /** Adds what a given plan demands to the hosts of a component's running executors. */
  private void fix(String component, List<String> hosts) {
    List<ExecutorDetails> executors = application.executors(component);
    for (int nth = 0; nth < hosts.size(); nth++) {
      if (hosts.get(nth) == null && given.hosts.containsKey(executors.get(nth))) {
        hosts.set(nth, framing.pins().of(executors.get(nth)).iterator().next().host.name);
      }
    }
  }

  static Set<ExecutorDetails> executorsOn(Layout layout, Set<Host> hosts) {
    return layout.workers.stream()
        .filter(worker -> hosts.contains(worker.supervisor.host))
        .flatMap(worker -> worker.bundle.executors.stream())
        .collect(Collectors.toSet());
  }

  /** The search's own prediction holds only if the workers are just as it took them to be. */
  private Proposal priced(Layout layout, Engine.Answer answer) {
    Plan plan = answer.plan();
    return plan.feasible()
            && layout.hasOneWorkerPerHost()
            && layout.placement().equals(plan.placement())
        ? new Proposal(layout, plan, answer.problem(), null)
        : engine.price(layout);
  }

  /** Completes another layout exactly as a plan has it, if Storm's limits allow that. */
  Optional<Proposal> follow(Layout from, Engine.Answer answer) {
    Layout layout = packer.pack(from, wishesOf(answer.plan())::get);
    return Optional.of(layout)
        .filter(one -> one.placement().equals(answer.plan().placement()))
        .map(one -> priced(one, answer))
        .filter(Proposal::fits);
  }

  private Map<ExecutorDetails, Packer.Wish> wishesOf(Plan plan) {
    Map<ExecutorDetails, Packer.Wish> wishes = new LinkedHashMap<>();
    for (String name : application.components.keySet()) {
      Iterator<String> hosts = plan.placement().get(name).iterator();
      for (ExecutorDetails executor : application.executors(name)) {
        Host host = framing.machines().host(hosts.next());
        wishes.put(executor, new Packer.Wish(host, given.workers.getOrDefault(executor, 0)));
      }
    }
    return wishes;
  }

  /**
   * Upkeep that costs nothing may be planned anywhere. It goes to the sources instead of taking a
   * slot of its own, and so does an acker of which no acks are known, in case there are some.
   */
  private void gatherUpkeep(Map<ExecutorDetails, Packer.Wish> wishes) {
    List<ExecutorDetails> executors = application.executors();
    List<ExecutorDetails> sources =
        executors.stream().filter(one -> application.componentOf(one).isSource()).toList();
    Set<Host> working =
        executors.stream()
            .filter(one -> !application.componentOf(one).upkeep())
            .map(one -> wishes.get(one).host())
            .collect(Collectors.toSet());
    int turn = 0;
    for (ExecutorDetails executor : executors) {
      boolean isIdleAcker = !application.acked && application.nameOf(executor).equals("__acker");
      if (!framing.pins().isPinned(executor)
          && (isIdleAcker || !working.contains(wishes.get(executor).host()))) {
        wishes.put(executor, wishes.get(sources.get(turn++ % sources.size())));
      }
    }
  }

  /**
   * Divides new workers that pass the heap cap, if that costs little. Under the stock cap, it takes
   * no more slots than the default scheduler would.
   */
  private Proposal withinHeapCap(Proposal whole) {
    Rules rules = framing.rules();
    Map<ExecutorDetails, Packer.Wish> wishes = new HashMap<>();
    int workers = 0;
    for (Layout.Worker worker : whole.layout().workers) {
      List<Bundle> parts = worker.slot == null ? divide(worker.bundle) : List.of(worker.bundle);
      for (Bundle part : parts) {
        part.executors.forEach(
            one -> wishes.put(one, new Packer.Wish(worker.supervisor.host, part)));
      }
      workers += parts.size();
    }
    if (!whole.fits()
        || workers == whole.layout().workers.size()
        || !rules.setsHeapCap && workers > application.wantedWorkers()) {
      return whole;
    }
    Proposal divided = engine.price(packer.pack(start, wishes::get));
    boolean isAsGood =
        divided.latencyMs() <= HEAP_FACTOR * whole.latencyMs() + HEAP_MS
            && Limit.broken(whole.layout()).containsAll(Limit.broken(divided.layout()));
    return isAsGood ? divided : whole;
  }

  /**
   * Takes one replica of each component after another, so that a pipeline stays within a worker.
   */
  private List<Bundle> divide(Bundle whole) {
    Map<String, Integer> seen = new HashMap<>();
    Map<ExecutorDetails, Integer> round = new HashMap<>();
    whole.executors.forEach(
        one -> round.put(one, seen.merge(application.nameOf(one), 1, Integer::sum)));
    List<Bundle> parts = new ArrayList<>();
    for (List<ExecutorDetails> knot :
        Packer.grouped(
            whole.executors.stream().sorted(Comparator.comparing(round::get)).toList(),
            ties::knotOf)) {
      Bundle next = new Bundle(framing.rules(), knot);
      Bundle last = parts.isEmpty() ? null : parts.get(parts.size() - 1);
      if (last != null && last.heapMb() + next.heapMb() <= framing.rules().heapCapMb) {
        last.add(knot);
      } else {
        parts.add(next);
      }
    }
    return parts;
  }
}
