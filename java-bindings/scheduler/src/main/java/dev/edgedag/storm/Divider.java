package dev.edgedag.storm;

import java.util.*;
import java.util.function.Function;
import org.apache.storm.scheduler.ExecutorDetails;

/**
 * Divides the one worker that a plan has on each host, where a NUMA zone or the heap cap calls for
 * it.
 */
record Divider(Layout start, Ties ties, Packer packer, Engine engine) {
  /** Keeping the heap cap may multiply the latency by this, and add {@link #HEAP_MS}. */
  private static final double HEAP_FACTOR = 1.25;

  private static final double HEAP_MS = 3;

  Proposal divide(Proposal whole) {
    if (!whole.fits()) {
      return whole;
    }
    Set<Host> overloaded = whole.hostsWithOverloadedZones();
    if (overloaded.isEmpty()) {
      return withinHeapCap(whole);
    }
    Proposal divided =
        lay(
            parts(
                whole,
                worker ->
                    overloaded.contains(worker.supervisor.host)
                        ? byZone(worker)
                        : List.of(worker.bundle)));
    return divided.fits() ? divided : whole;
  }

  /** Under the stock cap, it takes no more slots than the default scheduler would. */
  private Proposal withinHeapCap(Proposal whole) {
    Rules rules = start.rules;
    Map<Bundle, Host> parts = parts(whole, this::byHeap);
    if (parts.size() == whole.layout().workers.size()
        || !rules.setsHeapCap && parts.size() > rules.application.wantedWorkers()) {
      return whole;
    }
    Proposal divided = lay(parts);
    boolean isAsGood =
        divided.latencyMs() <= HEAP_FACTOR * whole.latencyMs() + HEAP_MS
            && Limit.broken(whole.layout()).containsAll(Limit.broken(divided.layout()));
    return isAsGood ? divided : whole;
  }

  /** Workers that run already are left whole. */
  private static Map<Bundle, Host> parts(
      Proposal whole, Function<Layout.Worker, List<Bundle>> how) {
    Map<Bundle, Host> parts = new LinkedHashMap<>();
    for (Layout.Worker worker : whole.layout().workers) {
      (worker.slot == null ? how.apply(worker) : List.of(worker.bundle))
          .forEach(part -> parts.put(part, worker.supervisor.host));
    }
    return parts;
  }

  private Proposal lay(Map<Bundle, Host> parts) {
    Map<ExecutorDetails, Packer.Wish> wishes = new HashMap<>();
    parts.forEach(
        (part, host) ->
            part.executors.forEach(one -> wishes.put(one, new Packer.Wish(host, part))));
    return engine.price(packer.pack(start, wishes::get));
  }

  /** The number of each executor among those of its component in a worker, from zero. */
  private Map<ExecutorDetails, Integer> turns(Layout.Worker worker) {
    Map<String, Integer> seen = new HashMap<>();
    Map<ExecutorDetails, Integer> turns = new HashMap<>();
    worker.bundle.executors.forEach(
        one ->
            turns.put(one, seen.merge(start.rules.application.nameOf(one), 1, Integer::sum) - 1));
    return turns;
  }

  /** Each zone gets an equal part of each component. */
  private List<Bundle> byZone(Layout.Worker worker) {
    Map<ExecutorDetails, Integer> turns = turns(worker);
    int zones = worker.supervisor.host.supervisors.size();
    return Packer.grouped(worker.bundle.executors, one -> turns.get(one) % zones).stream()
        .map(executors -> new Bundle(start.rules, executors))
        .toList();
  }

  /**
   * Takes one replica of each component after another, so that a pipeline stays within a worker.
   */
  private List<Bundle> byHeap(Layout.Worker worker) {
    List<ExecutorDetails> inTurn =
        worker.bundle.executors.stream().sorted(Comparator.comparing(turns(worker)::get)).toList();
    List<Bundle> parts = new ArrayList<>();
    for (List<ExecutorDetails> knot : Packer.grouped(inTurn, ties::knotOf)) {
      Bundle next = new Bundle(start.rules, knot);
      Bundle last = parts.isEmpty() ? null : parts.get(parts.size() - 1);
      if (last != null && last.heapMb() + next.heapMb() <= start.rules.heapCapMb) {
        last.add(knot);
      } else {
        parts.add(next);
      }
    }
    return parts;
  }
}
