package dev.edgedag.storm;

import dev.edgedag.agent.Board;
import dev.edgedag.agent.Notes;
import dev.edgedag.agent.Report;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.storm.utils.Time;

/**
 * The latest reports of one topology's workers, since they last changed. It reads only the reports
 * of slots that Nimbus has assigned, and goes by Nimbus's own clock alone. One thread fetches while
 * another reads.
 */
final class Inbox {
  /** The first intervals of a set of workers have connecting, compiling and catching up in them. */
  private static final int WARM_UP = 2;

  private static final int SILENT_TICKS = 5;

  /** Clocks that are no farther apart than this hardly change a latency. */
  private static final long SKEW_MS = 2;

  private static final class Slot {
    final String host;
    final int port;
    final Map<Integer, String> executors;
    final Deque<Interval> intervals = new ArrayDeque<>();
    Report last;

    /** The worker that was last seen to be alive, or null. A report may be that of a dead one. */
    Long worker;

    long heardAt = Time.nanoTime();
    String fault;

    Slot(String host, int port, Map<Integer, String> executors) {
      this.host = host;
      this.port = port;
      this.executors = executors;
    }

    @Override
    public String toString() {
      return host + ":" + port;
    }
  }

  /** A worker as it is assigned: the component of each executor, by its first task. */
  record Worker(String host, int port, Map<Integer, String> executors) {}

  private final String topologyId;
  private final Duration tick;
  private Set<Worker> workers = Set.of();
  private List<Slot> slots = List.of();
  private int restarts;

  /** It expects a report from each worker in each {@code tick}. */
  Inbox(String topologyId, Duration tick) {
    this.topologyId = topologyId;
    this.tick = tick;
  }

  /** Starts over if the workers have changed. */
  synchronized void expect(Set<Worker> assigned) {
    if (!assigned.equals(workers)) {
      workers = assigned;
      restarts = 0;
      slots =
          assigned.stream()
              .map(worker -> new Slot(worker.host, worker.port, watched(worker.executors)))
              .filter(slot -> !slot.executors.isEmpty())
              .sorted(Comparator.comparing(Slot::toString))
              .toList();
    }
  }

  /** Of Storm's own components, the profiler watches only the acker. */
  private static Map<Integer, String> watched(Map<Integer, String> executors) {
    Map<Integer, String> watched = new HashMap<>(executors);
    watched.values().removeIf(name -> name.startsWith("__") && !name.equals("__acker"));
    return watched;
  }

  void fetch(Board board) {
    List<Slot> current;
    synchronized (this) {
      current = slots;
    }
    for (Slot slot : current) {
      byte[] note =
          board.read(Board.mailbox(topologyId) + "/" + Board.reportOf(slot.host, slot.port));
      if (note != null) {
        take(slot, note);
      }
    }
  }

  private synchronized void take(Slot slot, byte[] note) {
    if (!slots.contains(slot)) {
      return;
    }
    try {
      Report report = Notes.unpack(note, Report.MAX_BYTES, Report.class);
      Optional<Interval> interval = Interval.of(note, report, topologyId, slot.executors);
      boolean isNew =
          slot.last != null
              && slot.last.worker == report.worker
              && slot.last.sequence < report.sequence;
      report.records = null;
      slot.last = report;
      slot.fault = null;
      if (isNew && interval.isPresent()) {
        add(slot, interval.get());
      }
    } catch (IOException unusable) {
      slot.fault = "the report of " + slot + " is ignored: " + Values.brief(unusable.getMessage());
    }
  }

  private void add(Slot slot, Interval interval) {
    if (!Objects.equals(slot.worker, slot.last.worker)) {
      restarts += slot.worker == null ? 0 : 1;
      slot.worker = slot.last.worker;
      slots.forEach(any -> any.intervals.clear());
    }
    slot.heardAt = Time.nanoTime();
    slot.intervals.add(interval);
    if (slot.intervals.size() > WARM_UP + Reading.LONGEST) {
      slot.intervals.remove();
    }
  }

  /** How often a worker has restarted since the workers were assigned. */
  synchronized int restarts() {
    return restarts;
  }

  /** Whether every worker has been heard since it was assigned. */
  synchronized boolean hasHeardAll() {
    return !slots.isEmpty() && slots.stream().allMatch(slot -> slot.worker != null);
  }

  /** Why a worker is not heard, if one is not. A new one has so long to start. */
  synchronized Optional<String> silence(Duration launch) {
    for (Slot slot : slots) {
      Duration allowed =
          tick.multipliedBy(SILENT_TICKS).plus(slot.worker == null ? launch : Duration.ZERO);
      if (slot.fault != null) {
        return Optional.of(slot.fault);
      } else if (Time.nanoTime() - slot.heardAt > allowed.toNanos()) {
        String cause =
            slot.worker == null
                ? " has never reported: is the jar in extlib/ there?"
                : " has stopped reporting";
        return Optional.of("the worker " + slot + cause);
      }
    }
    return Optional.empty();
  }

  /** Names two hosts whose clocks are sure to disagree, if there are such. */
  synchronized Optional<String> skew() {
    List<Slot> timed =
        slots.stream()
            .filter(
                slot ->
                    slot.last != null && slot.last.aheadMs != null && slot.last.aheadMs.length == 2)
            .toList();
    if (timed.isEmpty()) {
      return Optional.empty();
    }
    Slot ahead = Collections.max(timed, Comparator.comparing(slot -> slot.last.aheadMs[0]));
    Slot behind = Collections.min(timed, Comparator.comparing(slot -> slot.last.aheadMs[1]));
    long ms = ahead.last.aheadMs[0] - behind.last.aheadMs[1];
    return Optional.of(
            "the clock of "
                + ahead.host
                + " is at least "
                + ms
                + " ms ahead of that of "
                + behind.host
                + ", so latency is not measured")
        .filter(any -> ms > SKEW_MS && !ahead.host.equals(behind.host));
  }

  /**
   * Each worker's intervals after the warm-up, the latest last. There are none while one is silent.
   */
  synchronized List<List<Interval>> intervals() {
    return silence(Duration.ZERO).isPresent()
        ? List.of()
        : slots.stream().map(slot -> slot.intervals.stream().skip(WARM_UP).toList()).toList();
  }
}
