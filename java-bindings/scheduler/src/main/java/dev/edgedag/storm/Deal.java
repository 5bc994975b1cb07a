package dev.edgedag.storm;

import java.util.*;
import org.apache.storm.scheduler.ExecutorDetails;

/**
 * The layout for a topology of which nothing is known: the default scheduler's own, which deals
 * executors round {@code topology.workers} workers in the order of their tasks. Guessed figures
 * could only make it slower than that.
 */
final class Deal {
  /** An acker this far from every source is moved, since each tuple's ack would take the detour. */
  private static final double FAR_MS = 5;

  private final Application application;
  private final Pins pins;
  private final int workers;
  private final Map<ExecutorDetails, Integer> hands = new HashMap<>();

  Deal(Layout start, Pins pins) {
    this.application = start.rules.application;
    this.pins = pins;
    int slots = start.workers.size() + start.freeSlots();
    workers = Math.max(1, Math.min(application.wantedWorkers(), slots));
    application.executors().stream()
        .sorted(Comparator.comparingInt(ExecutorDetails::getStartTask))
        .forEach(executor -> hands.put(executor, hands.size() % workers));
  }

  /** The number of an executor's worker under the default scheduler. */
  Object handOf(ExecutorDetails executor) {
    return hands.get(executor);
  }

  Layout lay(Layout start, Ties ties, Packer packer, Distances distances) {
    Map<ExecutorDetails, Packer.Wish> wishes = wishes(start, ties);
    Layout dealt = packer.pack(start, wishes::get);
    List<ExecutorDetails> sources =
        start.unplaced().stream()
            .filter(one -> application.componentOf(one).isSource() && dealt.workerOf(one) != null)
            .toList();
    int moved = 0;
    for (ExecutorDetails acker : start.unplaced()) {
      if (application.nameOf(acker).equals("__acker")
          && !sources.isEmpty()
          && !pins.isPinned(acker)
          && sources.stream()
              .allMatch(source -> apartMs(dealt, distances, acker, source) > FAR_MS)) {
        wishes.put(acker, wishes.get(sources.get(moved++ % sources.size())));
      }
    }
    return moved == 0 ? dealt : packer.pack(start, wishes::get);
  }

  private static double apartMs(
      Layout layout, Distances distances, ExecutorDetails one, ExecutorDetails other) {
    return distances.ms(
        layout.workerOf(one).supervisor.host, layout.workerOf(other).supervisor.host);
  }

  /**
   * Pinned executors take one worker on each of their hosts at most. The rest of a hand joins them
   * if no other hand has, so that pins neither add workers nor drag all hands onto one host.
   */
  private Map<ExecutorDetails, Packer.Wish> wishes(Layout start, Ties ties) {
    List<ExecutorDetails> arriving = start.unplaced();
    int fresh = Math.max(1, workers - start.workers.size());
    Map<Integer, Integer> renumbered = new HashMap<>();
    arriving.stream()
        .map(hands::get)
        .distinct()
        .sorted()
        .forEach(hand -> renumbered.put(hand, renumbered.size() % fresh));
    Map<ExecutorDetails, Packer.Wish> wishes = new HashMap<>();
    Map<Integer, Packer.Wish> ofHand = new HashMap<>();
    Map<Set<Supervisor>, Map<Integer, Integer>> turns = new HashMap<>();
    for (ExecutorDetails executor : arriving) {
      Set<Supervisor> choices = ties.knotOf(executor).choices;
      if (choices != pins.anywhere) {
        int hand = renumbered.get(hands.get(executor));
        Map<Integer, Integer> turnOf = turns.computeIfAbsent(choices, none -> new HashMap<>());
        turnOf.putIfAbsent(hand, turnOf.size() % choices.size());
        Packer.Wish wish = new Packer.Wish(null, List.of(choices, turnOf.get(hand)));
        wishes.put(executor, wish);
        if (!ofHand.containsValue(wish)) {
          ofHand.putIfAbsent(hand, wish);
        }
      }
    }
    for (ExecutorDetails executor : arriving) {
      int hand = renumbered.get(hands.get(executor));
      wishes.putIfAbsent(executor, ofHand.getOrDefault(hand, new Packer.Wish(null, hand)));
    }
    return wishes;
  }
}
