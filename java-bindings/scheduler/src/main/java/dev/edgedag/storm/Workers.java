package dev.edgedag.storm;

import dev.edgedag.Plan;
import java.util.*;
import org.apache.storm.scheduler.*;

/** One topology's worker JVMs: those that stay, and the new ones that its other executors need. */
final class Workers {
  /** The topology cannot be placed now. */
  static final class MustWait extends RuntimeException {
    private static final long serialVersionUID = 1L;

    MustWait(String cause) {
      super(cause);
    }
  }

  private final Application application;
  private final Machines machines;
  private final double overheadMb;
  private final double largestMb;
  private final int perWorker;
  private final Map<WorkerSlot, Collection<ExecutorDetails>> healthy = new HashMap<>();
  private final List<WorkerSlot> lost = new ArrayList<>();
  private final Map<ExecutorDetails, String> hosts = new HashMap<>();
  private final Map<String, List<WorkerSlot>> healthyOn = new HashMap<>();

  Workers(
      Application application, Machines machines, SchedulerAssignment current, double overheadMb) {
    this.application = application;
    this.machines = machines;
    this.overheadMb = overheadMb;
    TopologyDetails topology = application.topology;
    largestMb =
        topology.getExecutors().stream().mapToDouble(topology::getTotalMemReqTask).max().orElse(0);
    double largestHeap =
        topology.getExecutors().stream()
            .mapToDouble(topology::getOnHeapMemoryRequirement)
            .max()
            .orElse(0);
    perWorker =
        (int)
            Math.max(
                1,
                Math.min(
                    65_535, topology.getTopologyWorkerMaxHeapSize() / Math.max(1e-9, largestHeap)));
    (current == null
            ? Map.<WorkerSlot, Collection<ExecutorDetails>>of()
            : current.getSlotToExecutors())
        .forEach(
            (slot, executors) -> {
              String host = machines.hostOf(slot);
              if (host == null) {
                lost.add(slot);
              } else {
                healthy.put(slot, executors);
                healthyOn.computeIfAbsent(host, absent -> new ArrayList<>()).add(slot);
                executors.forEach(executor -> hosts.put(executor, host));
              }
            });
  }

  /** The host of each executor of each component, or null where it has none. */
  Map<String, List<String>> running() {
    Map<String, List<String>> running = new LinkedHashMap<>();
    application.components.forEach(
        (name, component) ->
            running.put(
                name, new ArrayList<>(component.executors.stream().map(hosts::get).toList())));
    return running;
  }

  boolean canTakeAny(String host) {
    return !machines.usable.get(host).freeSlots.isEmpty() || healthyOn.containsKey(host);
  }

  private double memoryMb(Collection<ExecutorDetails> executors) {
    return overheadMb
        + executors.stream().mapToDouble(application.topology::getTotalMemReqTask).sum();
  }

  /**
   * How many executors a host can hold, by its slots and its memory, taking each to be as large as
   * the largest. {@code afresh} counts as if the topology's own workers were gone.
   */
  int places(String host, boolean afresh) {
    Machines.Machine machine = machines.usable.get(host);
    List<WorkerSlot> own = healthyOn.getOrDefault(host, List.of());
    double memory =
        machine.freeMemoryMb
            + (afresh ? own.stream().mapToDouble(slot -> memoryMb(healthy.get(slot))).sum() : 0);
    long places = afresh ? 0 : own.stream().mapToInt(slot -> healthy.get(slot).size()).sum();
    for (int slots = machine.freeSlots.size() + (afresh ? own.size() : 0); slots > 0; slots--) {
      long fit =
          (long)
              Math.max(0, Math.min(perWorker, (memory - overheadMb) / Math.max(1e-9, largestMb)));
      memory -= overheadMb + fit * largestMb;
      places += fit;
    }
    return (int) Math.min(places, Values.number(machine.figures.get("max_operators"), 65_535));
  }

  /**
   * Gives up every worker on a host that gains or loses an executor, and says how many they are.
   */
  int vacate(List<Plan.Move> moves) {
    int before = lost.size();
    moves.stream()
        .flatMap(move -> java.util.stream.Stream.concat(move.from().stream(), move.to().stream()))
        .flatMap(
            host ->
                Objects.requireNonNullElse(healthyOn.remove(host), List.<WorkerSlot>of()).stream())
        .forEach(
            slot -> {
              machines.takeMemory(slot, -memoryMb(healthy.get(slot)));
              machines.usable.get(machines.hostOf(slot)).freeSlots.addLast(slot);
              healthy.remove(slot).forEach(hosts::remove);
              lost.add(slot);
            });
    return lost.size() - before;
  }

  /**
   * Gives every executor that has no host the one in {@code placement}. Returns what it had to
   * bend.
   */
  List<String> assign(Cluster cluster, Map<String, List<String>> placement) {
    Map<String, List<ExecutorDetails>> arriving = new TreeMap<>();
    Map<ExecutorDetails, Integer> lane = new HashMap<>();
    application.components.forEach(
        (name, component) -> {
          Map<String, Integer> seen = new HashMap<>();
          for (int nth = 0; nth < component.executors.size(); nth++) {
            ExecutorDetails executor = component.executors.get(nth);
            if (!hosts.containsKey(executor)) {
              String host = placement.get(name).get(nth);
              arriving.computeIfAbsent(host, absent -> new ArrayList<>()).add(executor);
              lane.put(executor, seen.merge(host, 1, Integer::sum));
            }
          }
        });
    List<String> notes = new ArrayList<>();
    Map<WorkerSlot, List<ExecutorDetails>> workers = new LinkedHashMap<>();
    arriving.forEach(
        (host, executors) -> {
          // One replica of each component after another, so that a pipeline stays within a worker.
          executors.sort(Comparator.comparing(lane::get));
          workers.putAll(pack(host, executors, notes));
        });
    // Nothing is changed until all is known to have a slot, because Storm has no rollback.
    cluster.freeSlots(lost);
    workers.forEach(
        (slot, executors) -> {
          if (healthy.containsKey(slot)) {
            machines.takeMemory(slot, -memoryMb(healthy.get(slot)));
            cluster.freeSlot(slot);
          }
          cluster.assign(slot, application.topology.getId(), executors);
          machines.usable.get(machines.hostOf(slot)).freeSlots.remove(slot);
          machines.takeMemory(slot, memoryMb(executors));
        });
    return notes;
  }

  private Map<WorkerSlot, List<ExecutorDetails>> pack(
      String host, List<ExecutorDetails> executors, List<String> notes) {
    TopologyDetails topology = application.topology;
    Iterator<WorkerSlot> free = machines.usable.get(host).freeSlots.iterator();
    if (!free.hasNext()) {
      WorkerSlot joined =
          healthyOn.getOrDefault(host, List.of()).stream()
              .min(Comparator.comparingInt(slot -> healthy.get(slot).size()))
              .orElseThrow(() -> new MustWait(host + " has no free slot"));
      notes.add(host + " has no free slot, so a worker there restarts with more executors");
      executors.addAll(healthy.get(joined));
      return Map.of(joined, executors);
    }
    Map<WorkerSlot, List<ExecutorDetails>> workers = new LinkedHashMap<>();
    List<ExecutorDetails> worker = null;
    double heap = 0;
    for (ExecutorDetails executor : executors) {
      heap += topology.getOnHeapMemoryRequirement(executor);
      if (worker == null || heap > topology.getTopologyWorkerMaxHeapSize() && free.hasNext()) {
        worker = new ArrayList<>();
        workers.put(free.next(), worker);
        heap = topology.getOnHeapMemoryRequirement(executor);
      }
      worker.add(executor);
    }
    if (heap > topology.getTopologyWorkerMaxHeapSize()) {
      notes.add(host + " has too few slots, so a worker there is over its heap limit");
    }
    return workers;
  }
}
