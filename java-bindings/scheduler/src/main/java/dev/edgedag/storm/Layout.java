package dev.edgedag.storm;

import java.util.*;
import java.util.function.Function;
import org.apache.storm.generated.SharedMemory;
import org.apache.storm.scheduler.*;

/** One topology's workers, on paper: those that keep running, and new ones. */
final class Layout {
  /** A worker JVM. A new one has no slot yet. */
  static final class Worker {
    final Supervisor supervisor;
    final Bundle bundle;
    final WorkerSlot slot;

    private Worker(Supervisor supervisor, Bundle bundle, WorkerSlot slot) {
      this.supervisor = supervisor;
      this.bundle = bundle;
      this.slot = slot;
    }
  }

  /** What a supervisor has left, with this layout on it. */
  static final class Room {
    final List<Worker> workers = new ArrayList<>();
    final Map<String, Double> left;
    private final SortedSet<Integer> ports;
    private final Set<SharedMemory> shared = new HashSet<>();
    private int started;

    private Room(Map<String, Double> left, SortedSet<Integer> ports) {
      this.left = left;
      this.ports = ports;
    }

    int freeSlots() {
      return ports.size() - started;
    }
  }

  final Rules rules;
  final List<Worker> workers = new ArrayList<>();

  /** The workers that were running when it was begun, and that stay. */
  final Map<WorkerSlot, Collection<ExecutorDetails>> staying;

  private final Machines machines;
  private final Set<WorkerSlot> withheld;
  private final Map<Supervisor, Room> rooms = new LinkedHashMap<>();
  private final Map<Host, Map<String, Integer>> counts = new LinkedHashMap<>();
  private final Map<ExecutorDetails, Worker> workerOf = new HashMap<>();

  /** The topology's other slots count as free, but for those {@code withheld}. */
  Layout(
      Rules rules,
      Machines machines,
      Map<WorkerSlot, Collection<ExecutorDetails>> staying,
      Set<WorkerSlot> withheld) {
    this.rules = rules;
    this.machines = machines;
    this.staying = staying;
    this.withheld = withheld;
    withheld.forEach(slot -> room(machines.supervisorOf(slot)).ports.remove(slot.getPort()));
    List<WorkerSlot> slots = new ArrayList<>(staying.keySet());
    slots.sort(Comparator.comparing(WorkerSlot::getId));
    for (WorkerSlot slot : slots) {
      Supervisor supervisor = machines.supervisorOf(slot);
      room(supervisor).ports.remove(slot.getPort());
      add(new Bundle(rules, staying.get(slot)), supervisor, null, slot);
    }
  }

  /** Begins again with those of the staying workers that have none of {@code leaving}. */
  Layout without(Set<ExecutorDetails> leaving) {
    var rest = new HashMap<>(staying);
    rest.values().removeIf(executors -> executors.stream().anyMatch(leaving::contains));
    return new Layout(rules, machines, rest, withheld);
  }

  Room room(Supervisor supervisor) {
    String id = rules.application.topology.getId();
    return rooms.computeIfAbsent(supervisor, one -> new Room(one.leftFor(id), one.portsFor(id)));
  }

  /** Whether an executor could go there, into a new worker or one that exists. */
  boolean hasRoomOn(Supervisor supervisor) {
    Room room = room(supervisor);
    return supervisor.isOpen && (room.freeSlots() > 0 || !room.workers.isEmpty());
  }

  /** The free slots that the default scheduler would see. */
  int freeSlots() {
    return machines.supervisors().stream()
        .filter(supervisor -> !supervisor.host.isBlacklisted)
        .mapToInt(supervisor -> room(supervisor).freeSlots())
        .sum();
  }

  /** What a bundle adds to a supervisor's memory in a worker, which is null for a new one. */
  double addedMemoryMb(Bundle bundle, Supervisor supervisor, Worker worker) {
    double mb = bundle.needs.get(Supervisor.MEMORY) + (worker == null ? rules.workerOverheadMb : 0);
    for (SharedMemory region : bundle.shared) {
      boolean inWorker = worker != null && worker.bundle.shared.contains(region);
      mb += inWorker ? 0 : region.get_on_heap() + region.get_off_heap_worker();
      mb += room(supervisor).shared.contains(region) ? 0 : region.get_off_heap_node();
    }
    return mb;
  }

  /** Puts a bundle into a worker, or if that is null, into a new one. Returns the worker. */
  Worker add(Bundle bundle, Supervisor supervisor, Worker worker) {
    room(supervisor).started += worker == null ? 1 : 0;
    return add(bundle, supervisor, worker, null);
  }

  private Worker add(Bundle bundle, Supervisor supervisor, Worker joined, WorkerSlot slot) {
    Room room = room(supervisor);
    Map<String, Double> taken = new HashMap<>(bundle.needs);
    taken.put(Supervisor.MEMORY, addedMemoryMb(bundle, supervisor, joined));
    taken.forEach((resource, amount) -> room.left.merge(resource, -amount, Double::sum));
    room.shared.addAll(bundle.shared);
    Worker worker =
        joined != null ? joined : new Worker(supervisor, new Bundle(rules, List.of()), slot);
    if (joined == null) {
      workers.add(worker);
      room.workers.add(worker);
    }
    worker.bundle.add(bundle.executors);
    bundle.executors.forEach(executor -> workerOf.put(executor, worker));
    Map<String, Integer> there = counts.computeIfAbsent(supervisor.host, none -> new TreeMap<>());
    bundle.counts.forEach((name, count) -> there.merge(name, count, Integer::sum));
    return worker;
  }

  Set<Host> hosts() {
    return counts.keySet();
  }

  /** How many executors of each component a host has. */
  Map<String, Integer> countsOn(Host host) {
    return counts.getOrDefault(host, Map.of());
  }

  /** Null for an executor that has none. */
  Worker workerOf(ExecutorDetails executor) {
    return workerOf.get(executor);
  }

  List<ExecutorDetails> unplaced() {
    return rules.application.executors().stream().filter(one -> workerOf(one) == null).toList();
  }

  boolean isComplete() {
    return workerOf.size() == rules.application.topology.getExecutors().size();
  }

  /** The host of each executor of each component, or null where it has none. */
  Map<String, List<String>> placement() {
    return describe(worker -> worker.supervisor.host.name);
  }

  /** It as a plan file. */
  byte[] toPlan() {
    Map<Host, Integer> next = new HashMap<>();
    Map<Worker, Integer> numbers = new HashMap<>();
    workers.forEach(one -> numbers.put(one, next.merge(one.supervisor.host, 1, Integer::sum) - 1));
    var divided = new GivenPlan.Workers(describe(numbers::get), rules.application.loadAware);
    return Native.json(
        new GivenPlan.File(placement(), hasOneWorkerPerHost() ? null : divided, null));
  }

  boolean hasOneWorkerPerHost() {
    return workers.size() == hosts().size();
  }

  private <T> Map<String, List<T>> describe(Function<Worker, T> fact) {
    Map<String, List<T>> all = new LinkedHashMap<>();
    for (ExecutorDetails executor : rules.application.executors()) {
      all.computeIfAbsent(rules.application.nameOf(executor), none -> new ArrayList<>())
          .add(workerOf(executor) == null ? null : fact.apply(workerOf(executor)));
    }
    return all;
  }

  /**
   * Makes it the topology's assignment. Storm restarts a worker only if its executors change, so a
   * new worker that equals a running one gets that one's slot.
   */
  void deploy(Cluster cluster) {
    String id = rules.application.topology.getId();
    SchedulerAssignment before = cluster.getAssignmentById(id);
    Map<WorkerSlot, Set<ExecutorDetails>> running = new HashMap<>();
    if (before != null) {
      before.getSlotToExecutors().forEach((slot, all) -> running.put(slot, Set.copyOf(all)));
    }
    Map<WorkerSlot, Set<ExecutorDetails>> wanted = new LinkedHashMap<>();
    rooms.forEach((supervisor, room) -> wanted.putAll(slots(supervisor, room, running)));
    running.forEach(
        (slot, executors) -> {
          if (!wanted.remove(slot, executors)) {
            cluster.freeSlot(slot);
          }
        });
    wanted.forEach((slot, executors) -> cluster.assign(slot, id, executors));
    machines.book(id);
  }

  private Map<WorkerSlot, Set<ExecutorDetails>> slots(
      Supervisor supervisor, Room room, Map<WorkerSlot, Set<ExecutorDetails>> running) {
    // An idle port comes first, because its worker need not wait for another to shut down.
    List<WorkerSlot> free = new ArrayList<>();
    room.ports.forEach(port -> free.add(new WorkerSlot(supervisor.id, port)));
    free.sort(machines.safestFor(rules.application.topology.getId()));
    free.sort(Comparator.comparing(running::containsKey));
    Map<WorkerSlot, Set<ExecutorDetails>> slots = new LinkedHashMap<>();
    List<Set<ExecutorDetails>> starting = new ArrayList<>();
    for (Worker worker : room.workers) {
      Set<ExecutorDetails> executors = Set.copyOf(worker.bundle.executors);
      Optional.ofNullable(worker.slot)
          .or(() -> free.stream().filter(slot -> executors.equals(running.get(slot))).findFirst())
          .ifPresentOrElse(slot -> slots.put(slot, executors), () -> starting.add(executors));
    }
    free.removeAll(slots.keySet());
    starting.forEach(executors -> slots.put(free.remove(0), executors));
    return slots;
  }
}
