package dev.edgedag.profiler;

import java.util.HashMap;
import java.util.Map;

/** How many tuples have passed some point, for each pair of tasks. */
final class Counts {
  private final Map<Integer, long[]> counts = new HashMap<>();

  /** Storm sends a task's number in 16 bits, so a pair fits in one integer. */
  static int pair(int from, int to) {
    return from << Short.SIZE | to;
  }

  long between(int from, int to) {
    long[] count = counts.get(pair(from, to));
    return count == null ? 0 : count[0];
  }

  /** Counts a tuple, and returns its number. The first is 1. */
  long add(int from, int to) {
    return ++counts.computeIfAbsent(pair(from, to), absent -> new long[1])[0];
  }
}
