package dev.edgedag.agent;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/**
 * The speed of one core, from a few milliseconds of hashing and looking up in each turn. It goes by
 * the thread's CPU time, so a busy host does not read as a slow one. Only ratios between hosts
 * count.
 */
final class Speed {
  private static final int STEPS = 1 << 19;
  private static final int INSTRUCTIONS_EACH = 24;
  private static final int ENOUGH = 3;

  private final ThreadMXBean threads = ManagementFactory.getThreadMXBean();
  private final long[] table = new long[1 << 12];
  private final Samples samples = new Samples(12);

  /**
   * Zero until the code has been compiled. Whatever disturbs a sample slows it, so the best counts.
   */
  double mips() {
    long began = threads.getCurrentThreadCpuTime();
    work();
    long tookNs = threads.getCurrentThreadCpuTime() - began;
    if (tookNs > 0) {
      samples.add(1e3 * INSTRUCTIONS_EACH * STEPS / tookNs);
    }
    return samples.count() < ENOUGH ? 0 : samples.quantile(1);
  }

  private void work() {
    long hash = table[0];
    for (int step = 0; step < STEPS; step++) {
      hash = (hash ^ hash >>> 30 ^ step) * 0xbf58476d1ce4e5b9L;
      int at = (int) (hash >>> 52);
      hash += table[at];
      table[at] = hash;
    }
  }
}
