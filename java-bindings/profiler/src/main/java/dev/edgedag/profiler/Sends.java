package dev.edgedag.profiler;

import java.util.concurrent.ThreadLocalRandom;

/** A few of the tuples that one firing has sent, drawn evenly from all of them. */
final class Sends {
  private static final int KEPT = 4;

  private final int[] senders = new int[KEPT];
  private final int[] receivers = new int[KEPT];
  private final long[] numbers = new long[KEPT];
  private long count;

  void add(int from, int to, long number) {
    long slot = count++ < KEPT ? count - 1 : ThreadLocalRandom.current().nextLong(count);
    if (slot < KEPT) {
      senders[(int) slot] = from;
      receivers[(int) slot] = to;
      numbers[(int) slot] = number;
    }
  }

  boolean isEmpty() {
    return count == 0;
  }

  void clear() {
    count = 0;
  }

  /**
   * Traces as many of them as the {@code branches} allow. Together those weigh as much as all the
   * tuples would. Returns how many were lost.
   */
  int trace(long bornNs, double weight, int branches, Courier courier) {
    int kept = (int) Math.min(count, KEPT);
    int followed = Math.min(kept, branches);
    int first = followed < kept ? ThreadLocalRandom.current().nextInt(kept) : 0;
    int lost = 0;
    for (int nth = 0; nth < followed; nth++) {
      int slot = (first + nth) % kept;
      Trace trace =
          new Trace(
              senders[slot],
              receivers[slot],
              numbers[slot],
              bornNs,
              weight * count / followed,
              branches / followed);
      lost += courier.post(trace) ? 0 : 1;
    }
    return lost;
  }
}
