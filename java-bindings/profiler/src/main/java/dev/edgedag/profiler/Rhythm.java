package dev.edgedag.profiler;

import java.util.Arrays;
import java.util.Map;

/**
 * Whether firings keep to a schedule, even if they are often late.
 *
 * <p>On a busy machine a periodic source is held up and then catches up in a burst, so its gaps
 * vary as much as those of Poisson arrivals. But it can only be late, never early. So the earliest
 * firing of each block lies on the schedule, and the <em>spans</em> between those firings all have
 * the same pace. With Poisson arrivals, about one span in five has the pace of the span before.
 */
final class Rhythm {
  private static final int BLOCK = 32;

  /** A steady span is off by less than this share of the deviation that Poisson arrivals have. */
  private static final double MAX_DEVIATION = 0.3;

  private final long[] times = new long[BLOCK];
  private long firings;

  /** The firing at which the last span ended, by its number and its time. */
  private long markNumber = -1;

  private long markAt;

  /** The mean gap in the last span, or zero before there is one. */
  private double paceNs;

  private long spans;
  private long steadySpans;
  private long gaps;
  private long evenGaps;

  void fired(long at) {
    if (paceNs > 0) {
      long gap = at - times[(int) ((firings - 1) % BLOCK)];
      gaps++;
      evenGaps += Math.abs(gap - paceNs) < paceNs / 2 ? 1 : 0;
    }
    times[(int) (firings++ % BLOCK)] = at;
    // Every other block is passed over, or two marks could be neighbours.
    if (firings % (2 * BLOCK) == 0) {
      endSpan();
    }
  }

  private void endSpan() {
    double pace = paceNs > 0 ? paceNs : (times[BLOCK - 1] - times[0]) / (BLOCK - 1.0);
    int earliest = 0;
    for (int nth = 1; nth < BLOCK; nth++) {
      if (times[nth] - times[earliest] < (nth - earliest) * pace) {
        earliest = nth;
      }
    }
    long number = firings - BLOCK + earliest;
    if (markNumber >= 0) {
      double count = number - markNumber;
      double lengthNs = times[earliest] - markAt;
      if (paceNs > 0) {
        spans++;
        steadySpans +=
            Math.abs(lengthNs / paceNs - count) < MAX_DEVIATION * Math.sqrt(count) ? 1 : 0;
      }
      paceNs = lengthNs / count;
    }
    markNumber = number;
    markAt = times[earliest];
  }

  void drainInto(Map<String, Object> record) {
    record.put("steady_spans", Arrays.asList(steadySpans, spans));
    record.put("even_gaps", Arrays.asList(evenGaps, gaps));
    spans = 0;
    steadySpans = 0;
    gaps = 0;
    evenGaps = 0;
  }
}
