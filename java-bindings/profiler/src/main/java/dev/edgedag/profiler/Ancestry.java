package dev.edgedag.profiler;

/**
 * Which of an executor's data inputs a firing descends from. Hooks are not shown a tuple's anchors,
 * so this follows the rules by which the analyzer tells the kinds of operator apart.
 */
final class Ancestry {
  /** A count window has taken the same number of tuples for this many firings in a row. */
  private static final int REGULAR_FIRINGS = 5;

  private static final long MS = 1_000_000;

  /** Inputs, by their numbers and by when they were executed. Both bounds must hold. */
  static final class Span {
    long afterInput;
    long lastInput;
    long afterNs;
    long untilNs;

    /** About how many firings have each of these inputs. */
    double overlap;

    boolean has(Trace trace) {
      return !isPast(trace) && trace.input <= lastInput && trace.executedAt <= untilNs;
    }

    /** Whether neither this firing nor any later one has the trace's tuple. */
    boolean isPast(Trace trace) {
      return trace.input <= afterInput || trace.executedAt <= afterNs;
    }
  }

  private final Window window;
  private long lastTaken;
  private int regularFirings;
  private long lastFiringAt;
  private long lastEndNs;
  private long inputs;
  private long lastInputAt;
  private double meanGapNs;

  Ancestry(Window window) {
    this.window = window;
  }

  /** Returns the number of a data input. The first is 1. */
  long took(long at) {
    meanGapNs += inputs == 0 ? 0 : (at - lastInputAt - meanGapNs) / Math.min(inputs, 1000);
    lastInputAt = at;
    return ++inputs;
  }

  /** Notes, as a firing begins, which inputs it can have. */
  void begin(Firing firing, long lastInput, long taken) {
    firing.lastInput = lastInput;
    firing.taken = taken;
    firing.lastInputAt = lastInputAt;
  }

  long inputs() {
    return inputs;
  }

  void describe(Firing firing, long at, boolean isOnInput, Span span) {
    regularFirings = firing.taken == lastTaken ? regularFirings + 1 : 1;
    lastTaken = firing.taken;
    boolean gathers = !isOnInput || regularFirings >= REGULAR_FIRINGS;
    span.lastInput = firing.lastInput;
    span.afterInput = firing.lastInput - (gathers ? firing.taken : Math.min(1, firing.taken));
    span.afterNs = Long.MIN_VALUE;
    span.untilNs = Long.MAX_VALUE;
    span.overlap = 1;
    if (window.isEventTime || window.lengthMs > 0) {
      long lengthNs = window.lengthMs * MS + (long) (window.lengthCount * meanGapNs);
      span.afterInput = 0;
      span.untilNs = window.isEventTime ? endInEventTime(firing) : at;
      span.afterNs = span.untilNs - lengthNs;
      span.overlap = (double) lengthNs / Math.max(1, at - lastFiringAt);
    } else if (window.lengthCount > 0) {
      span.afterInput = firing.lastInput - window.lengthCount;
      span.overlap = (double) window.lengthCount / Math.max(1, firing.taken);
    }
    lastFiringAt = at;
  }

  /**
   * Timestamps are closed to a hook, so each tuple's is taken to be the time of its arrival. One
   * watermark may fire several windows, which the one in their middle then stands for.
   */
  private long endInEventTime(Firing firing) {
    long watermark = firing.lastInputAt - window.lagMs * MS;
    long slideNs = Math.max(1, window.slideMs * MS + (long) (window.slideCount * meanGapNs));
    // Storm's time windows end at whole multiples of the slide.
    long end = watermark - (window.slideMs > 0 ? Trace.wallNs(watermark) % slideNs : slideNs / 2);
    long first = lastEndNs == 0 ? end : Math.min(end, lastEndNs + slideNs);
    lastEndNs = end;
    return first + (end - first) / 2;
  }
}
