package dev.edgedag.storm;

import java.util.*;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.storm.scheduler.*;

/**
 * Makes room for a topology among those that run. A plan may use more workers than {@code
 * topology.workers}, and pins want particular hosts. Neither may cost another topology the slots
 * that it would have had under the default scheduler.
 *
 * @param planners gives the planner of a topology
 * @param record is told of each topology that was changed
 * @param isContested whether workers have been lost since there were last enough slots for all.
 *     Which topologies the default scheduler then runs is down to chance, so each is owed a slot
 */
record Reclaim(
    Cluster cluster,
    Machines machines,
    Function<TopologyDetails, Planner> planners,
    BiConsumer<TopologyDetails, Planner.Outcome> record,
    boolean isContested) {
  /** Each try plans a topology anew, so only so many of one's workers are tried for one slot. */
  private static final int MAX_TRIES = 16;

  /** What a topology may have to accept to give up a slot, besides a restart. */
  record Terms(boolean fewerWorkers, boolean brokenRules) {}

  /** A worker. Its topology has {@code spare} workers beyond {@code topology.workers}. */
  private record Holder(TopologyDetails topology, WorkerSlot slot, int executors, int spare) {}

  void makeRoomFor(Planner claimant) {
    List<ExecutorDetails> arriving = claimant.staying().unplaced();
    long stranded = arriving.stream().filter(claimant.pins::isStranded).count();
    boolean waitsAnyway = stranded == arriving.size() || stranded > 0 && !claimant.state.hasRun;
    if (waitsAnyway || claimant.state.isRefused) {
      return;
    }
    if (claimant.rules.isolatedHosts > 0) {
      clearHost(claimant);
    }
    Set<Set<Supervisor>> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    for (ExecutorDetails executor : arriving) {
      Set<Supervisor> choices = claimant.pins.of(executor);
      if (seen.add(choices)
          && !claimant.canPlace(claimant.staying(), executor)
          && !freeVitalSlot(claimant, choices)) {
        trade(claimant, choices);
      }
    }
    int left = claimant.application.wantedWorkers();
    while (left > 0 && isShort(claimant) && freeSpareSlot(claimant)) {
      left--;
    }
  }

  /** Whether it would get fewer workers than it asks for, and may need them. */
  private boolean isShort(Planner claimant) {
    Layout start = claimant.staying();
    return start.workers.size() + start.freeSlots() < claimant.application.wantedWorkers()
        && holders(claimant).stream().anyMatch(holder -> holder.spare > 0)
        && !(claimant.application.isDescribed && claimant.propose(start).fits());
  }

  /** Spare workers come first, then those of the least important topologies, and the smallest. */
  private List<Holder> holders(Planner claimant) {
    List<Holder> holders = new ArrayList<>();
    for (TopologyDetails topology : cluster.getTopologies()) {
      SchedulerAssignment assignment = cluster.getAssignmentById(topology.getId());
      if (assignment != null && !topology.getId().equals(claimant.application.topology.getId())) {
        var workers = assignment.getSlotToExecutors();
        int spare = workers.size() - topology.getNumWorkers();
        workers.entrySet().stream()
            .filter(worker -> machines.supervisorOf(worker.getKey()).isOpen)
            .map(worker -> new Holder(topology, worker.getKey(), worker.getValue().size(), spare))
            .forEach(holders::add);
      }
    }
    holders.sort(
        Comparator.comparing((Holder holder) -> holder.spare <= 0)
            .thenComparing(holder -> -holder.topology.getTopologyPriority())
            .thenComparing(Holder::executors)
            .thenComparing(holder -> holder.slot.getId()));
    return holders;
  }

  private boolean freeSpareSlot(Planner claimant) {
    List<Holder> spare = holders(claimant).stream().filter(holder -> holder.spare > 0).toList();
    return askEach(spare, idleSlots(), holder -> new Terms(false, false), claimant);
  }

  /** Frees a slot without which the claimant cannot run. Others' rules give way last. */
  private boolean freeVitalSlot(Planner claimant, Set<Supervisor> choices) {
    Set<WorkerSlot> idle = idleSlots();
    Set<WorkerSlot> needed = needed(claimant, idle);
    List<Holder> holders = holders(claimant);
    // A dead worker's port is back in the next round. The default scheduler would wait for it, so
    // only workers that it would not have started are disturbed, and no crash spreads to others.
    if (choices.stream().anyMatch(supervisor -> supervisor.hidesPort)) {
      holders.removeIf(holder -> holder.spare <= 0);
    }
    holders.removeIf(holder -> !choices.contains(machines.supervisorOf(holder.slot)));
    if (idle.isEmpty()) {
      holders.removeIf(
          holder ->
              cluster.getAssignedNumWorkers(holder.topology) == 1
                  || holder.spare <= 0 && !isOwedASlot(claimant, holder));
    }
    return askEach(holders, needed, one -> new Terms(isOwedASlot(claimant, one), false), claimant)
        || askEach(holders, needed, one -> new Terms(isOwedASlot(claimant, one), true), claimant);
  }

  /**
   * Offers a slot of the claimant's own for one among {@code choices}, and takes it back if none is
   * had.
   */
  private void trade(Planner claimant, Set<Supervisor> choices) {
    Layout running = claimant.running();
    for (Layout.Worker worker : running.workers) {
      List<ExecutorDetails> executors = worker.bundle.executors;
      if (worker.supervisor.isOpen
          && executors.stream().allMatch(one -> claimant.pins.of(one).containsAll(choices))) {
        running.without(Set.copyOf(executors)).deploy(cluster);
        if (!freeVitalSlot(claimant, choices)) {
          running.deploy(cluster);
        }
        return;
      }
    }
  }

  /**
   * Stops at the first holder that gives its slot up. None may move into the {@code withheld}
   * slots.
   */
  private boolean askEach(
      List<Holder> holders,
      Set<WorkerSlot> withheld,
      Function<Holder, Terms> terms,
      Planner claimant) {
    Map<String, Integer> tries = new HashMap<>();
    for (Holder holder : holders) {
      Set<WorkerSlot> slots = new HashSet<>(withheld);
      slots.add(holder.slot);
      if (tries.merge(holder.topology.getId(), 1, Integer::sum) <= MAX_TRIES
          && ask(holder.topology, slots, terms.apply(holder), claimant)) {
        return true;
      }
    }
    return false;
  }

  private boolean ask(
      TopologyDetails topology, Set<WorkerSlot> slots, Terms terms, Planner claimant) {
    Optional<Planner.Outcome> outcome =
        planners.apply(topology).giveUp(slots, terms, claimant.application.topology);
    outcome.ifPresent(changed -> record.accept(topology, changed));
    return outcome.isPresent();
  }

  /** One idle slot for each set of hosts to which an executor of the claimant is pinned. */
  private Set<WorkerSlot> needed(Planner claimant, Set<WorkerSlot> idle) {
    return claimant.staying().unplaced().stream()
        .filter(claimant.pins::isPinned)
        .map(claimant.pins::of)
        .distinct()
        .flatMap(
            choices ->
                idle.stream()
                    .filter(slot -> choices.contains(machines.supervisorOf(slot)))
                    .limit(1))
        .collect(Collectors.toSet());
  }

  private Set<WorkerSlot> idleSlots() {
    Set<WorkerSlot> idle = new LinkedHashSet<>();
    for (Supervisor supervisor : machines.supervisors()) {
      supervisor.idlePorts().forEach(port -> idle.add(new WorkerSlot(supervisor.id, port)));
    }
    return idle;
  }

  /** Whether a holder must go below {@code topology.workers} so that the claimant can run. */
  private boolean isOwedASlot(Planner claimant, Holder holder) {
    TopologyDetails own = claimant.application.topology;
    int asked =
        cluster.getTopologies().getTopologies().stream()
            .filter(
                other ->
                    !other.getId().equals(own.getId()) && cluster.getAssignedNumWorkers(other) > 0)
            .mapToInt(Application::wantedWorkers)
            .sum();
    return isContested
        || claimant.state.hasRun
        || own.getTopologyPriority() < holder.topology.getTopologyPriority()
        || asked < machines.slots();
  }

  /** Moves the others off the emptiest host, if an isolated topology has none to itself. */
  private void clearHost(Planner claimant) {
    if (machines.supervisors().stream()
        .anyMatch(one -> one.isOpen && !claimant.rules.intrudes(one.host))) {
      return;
    }
    Map<Host, List<Holder>> byHost =
        holders(claimant).stream()
            .collect(
                Collectors.groupingBy(
                    holder -> machines.supervisorOf(holder.slot).host,
                    LinkedHashMap::new,
                    Collectors.toList()));
    byHost.values().removeIf(there -> there.stream().anyMatch(this::cannotLeave));
    byHost.keySet().stream()
        .min(Comparator.comparing(host -> byHost.get(host).size()))
        .ifPresent(host -> clear(host, byHost.get(host), claimant));
  }

  private void clear(Host host, List<Holder> there, Planner claimant) {
    Set<WorkerSlot> slots = idleSlots();
    int idle = slots.size();
    slots.removeIf(slot -> machines.supervisorOf(slot).host != host);
    if (idle - slots.size() >= there.size()) {
      there.forEach(holder -> slots.add(holder.slot));
      there.stream()
          .map(Holder::topology)
          .distinct()
          .forEach(other -> ask(other, slots, new Terms(false, false), claimant));
    }
  }

  private boolean cannotLeave(Holder holder) {
    Planner planner = planners.apply(holder.topology);
    return planner.rules.isolatedHosts > 0
        || planner.running().staying.get(holder.slot).stream().anyMatch(planner.pins::isPinned);
  }
}
