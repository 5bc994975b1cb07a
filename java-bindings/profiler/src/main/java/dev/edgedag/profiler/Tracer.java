package dev.edgedag.profiler;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Follows sampled source messages through one executor, to measure their latency at the sinks.
 *
 * <p>A hook learns which tuple was executed only after its outputs have left. So a {@link Trace}
 * follows its tuple, and may come before or after it. The latest inputs and firings are remembered
 * with their times, which is why a trace that is late measures the same. All but {@link #deliver}
 * are called under the lock of the {@link Meter}.
 */
final class Tracer {
  /** What a component is to the flow of data. */
  enum Role {
    SOURCE,
    INNER,
    SINK,
    /** It handles no data, or is a source that sends it nowhere. */
    NONE
  }

  private static final int SAMPLES_PER_S = 50;
  private static final int BRANCHES = 16;

  /** A trace goes on from about this many of the sliding windows that have its tuple. */
  private static final double WINDOWS_FOLLOWED = 8;

  private static final int KEPT_INPUTS = 4096;
  private static final int KEPT_FIRINGS = 1024;
  private static final int MAX_WAITING = 20_000;
  private static final long SECOND = 1_000_000_000;

  /** A firing that has ended. */
  private static final class Past {
    final Ancestry.Span span = new Ancestry.Span();
    Sends sends = new Sends();

    /** What a trace's weight is multiplied by here. It is zero if no trace goes on from here. */
    double factor;
  }

  final Ancestry ancestry;
  private final Role role;
  private final Courier courier;
  private final Counts sent = new Counts();
  private final Counts executed = new Counts();
  private final Queue<Trace> inbox = new ConcurrentLinkedQueue<>();

  /** For each pair of tasks, the traces whose tuples are still to be executed. */
  private final Map<Integer, Queue<Trace>> early = new HashMap<>();

  private int earlyCount;

  /** The traces whose tuples are executed, and may be in firings still to come. */
  private final Deque<Trace> held = new ArrayDeque<>();

  // The latest data inputs, each at its number modulo the length.
  private final int[] inputPairs = new int[KEPT_INPUTS];
  private final long[] inputNumbers = new long[KEPT_INPUTS];
  private final long[] inputTimes = new long[KEPT_INPUTS];
  private final Past[] past = new Past[KEPT_FIRINGS];
  private long firings;

  private long secondBeganAt = System.nanoTime();
  private long firingsThisSecond;
  private long firingsLastSecond;

  private long seen;
  private long lost;
  private long ended;
  private double weight;
  private double weightedNs;
  private Long leastTransitNs;

  Tracer(Role role, Window window, Courier courier) {
    this.role = role;
    this.courier = courier;
    ancestry = new Ancestry(window);
  }

  void deliver(Trace trace) {
    inbox.add(trace);
  }

  boolean isSource() {
    return role == Role.SOURCE;
  }

  /** Numbers a tuple for each of its targets. {@code firing} is null unless the tuple is data. */
  void emitted(int from, Collection<Integer> targets, Firing firing) {
    for (Integer to : targets) {
      if (to != null) {
        long number = sent.add(from, to);
        if (firing != null) {
          firing.sends.add(from, to, number);
        }
      }
    }
  }

  void executed(int from, int to, boolean isData, long at) {
    long number = executed.add(from, to);
    if (isData) {
      int slot = (int) (ancestry.took(at) % KEPT_INPUTS);
      inputPairs[slot] = Counts.pair(from, to);
      inputNumbers[slot] = number;
      inputTimes[slot] = at;
    }
    Queue<Trace> waiting = earlyCount == 0 ? null : early.get(Counts.pair(from, to));
    while (waiting != null && !waiting.isEmpty() && waiting.peek().number <= number) {
      earlyCount--;
      locate(waiting.remove());
    }
  }

  void readMail() {
    for (Trace trace = inbox.poll(); trace != null; trace = inbox.poll()) {
      seen++;
      if (trace.transitNs != null && (leastTransitNs == null || trace.transitNs < leastTransitNs)) {
        leastTransitNs = trace.transitNs;
      }
      if (trace.number <= executed.between(trace.from, trace.to)) {
        locate(trace);
      } else if (earlyCount == MAX_WAITING) {
        lost++;
      } else {
        earlyCount++;
        early
            .computeIfAbsent(
                Counts.pair(trace.from, trace.to),
                absent -> new PriorityQueue<>(Comparator.comparingLong(one -> one.number)))
            .add(trace);
      }
    }
  }

  /** Finds a trace's tuple among the latest inputs. */
  private void locate(Trace trace) {
    long latest = ancestry.inputs();
    for (long input = latest; input > Math.max(0, latest - KEPT_INPUTS); input--) {
      int slot = (int) (input % KEPT_INPUTS);
      if (inputNumbers[slot] == trace.number
          && inputPairs[slot] == Counts.pair(trace.from, trace.to)) {
        trace.input = input;
        trace.executedAt = inputTimes[slot];
        follow(trace);
        return;
      }
    }
    lost++;
  }

  private void follow(Trace trace) {
    if (role == Role.SINK) {
      ended++;
      weight += trace.weight;
      weightedNs += trace.weight * (Trace.wallNs(trace.executedAt) - trace.bornNs);
      return;
    }
    if (firings > KEPT_FIRINGS
        && past[(int) (firings % KEPT_FIRINGS)].span.lastInput > trace.input) {
      lost++;
      return;
    }
    boolean isOver = false;
    for (long nth = firings - 1; nth >= Math.max(0, firings - KEPT_FIRINGS); nth--) {
      Past firing = past[(int) (nth % KEPT_FIRINGS)];
      if (firing.span.lastInput < trace.input) {
        break;
      }
      isOver |= passOn(trace, firing);
    }
    if (!isOver) {
      held.add(trace);
    }
    if (held.size() > MAX_WAITING) {
      held.remove();
      lost++;
    }
  }

  /** Returns whether no later firing can have the trace's tuple. */
  private boolean passOn(Trace trace, Past firing) {
    if (firing.factor > 0 && firing.span.has(trace)) {
      lost +=
          firing.sends.trace(trace.bornNs, trace.weight * firing.factor, trace.branches, courier);
    }
    return firing.span.isPast(trace);
  }

  /** A firing has ended. {@code isOnInput} says whether a data tuple set it off. */
  void fired(Firing firing, long at, boolean isOnInput) {
    if (role == Role.SOURCE) {
      sample(firing, at);
    } else if (role == Role.INNER) {
      int slot = (int) (firings++ % KEPT_FIRINGS);
      Past latest = past[slot] == null ? past[slot] = new Past() : past[slot];
      Sends spare = latest.sends;
      latest.sends = firing.sends;
      firing.sends = spare;
      ancestry.describe(firing, at, isOnInput, latest.span);
      latest.factor = oneIn(latest.span.overlap / WINDOWS_FOLLOWED);
      if (latest.factor > 0 && !held.isEmpty()) {
        held.removeIf(trace -> passOn(trace, latest));
      }
    }
    firing.sends.clear();
  }

  private void sample(Firing firing, long at) {
    if (at - secondBeganAt > SECOND) {
      secondBeganAt = at;
      firingsLastSecond = firingsThisSecond;
      firingsThisSecond = 0;
    }
    double factor =
        oneIn((double) Math.max(firingsLastSecond, ++firingsThisSecond) / SAMPLES_PER_S);
    if (factor > 0) {
      long bornNs = Trace.wallNs(firing.emittedAt - firing.leadNs);
      lost += firing.sends.trace(bornNs, factor, BRANCHES, courier);
    }
  }

  /** Returns {@code odds} one time in so many, and otherwise zero, so that the mean is one. */
  private static double oneIn(double odds) {
    if (odds <= 1) {
      return 1;
    }
    return ThreadLocalRandom.current().nextDouble(odds) < 1 ? odds : 0;
  }

  void drainInto(Map<String, Object> record) {
    readMail();
    Map<String, Object> traces = new LinkedHashMap<>();
    traces.put("seen", seen);
    traces.put("lost", lost);
    traces.put("ended", ended);
    traces.put("weight", weight);
    traces.put("weighted_ns", weightedNs);
    traces.put("least_transit_ns", leastTransitNs);
    record.put("traces", traces);
    seen = 0;
    lost = 0;
    ended = 0;
    weight = 0;
    weightedNs = 0;
    leastTransitNs = null;
  }
}
