package dev.edgedag.profiler;

import java.util.Map;

/** Groups a source's firings into bursts, such as the records of one poll of Kafka. */
final class Bursts {
  /** A gap within a burst is shorter than the mean of all gaps divided by this. */
  private static final int CLOSENESS = 4;

  /** The mean gap follows about this many of the latest. */
  private static final int MEMORY = 10_000;

  private final Tally sizes = new Tally();
  private final Tally gaps = new Tally();
  private long firings;
  private long lastAt;
  private double meanGapNs;
  private long beganAt;
  private long size;
  private long cpuNs;

  /** Returns the CPU time of the burst so far, with the {@code leadNs} of this firing. */
  long fired(long at, long leadNs) {
    if (firings > 0) {
      meanGapNs += (at - lastAt - meanGapNs) / Math.min(firings, MEMORY);
      if (at - lastAt >= meanGapNs / CLOSENESS) {
        sizes.add(size);
        gaps.add(at - beganAt);
        size = 0;
        cpuNs = 0;
      }
    }
    beganAt = size++ == 0 ? at : beganAt;
    lastAt = at;
    firings++;
    cpuNs += leadNs;
    return cpuNs;
  }

  void drainInto(Map<String, Object> record) {
    record.put("burst_firings", sizes.drain());
    record.put("burst_gap_ns", gaps.drain());
  }
}
