package dev.edgedag.profiler;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The emits of a firing that is still in progress. One object serves firing after firing. */
final class Firing {
  private final Map<Output, long[]> counts = new HashMap<>();
  private final List<Output> touched = new ArrayList<>();

  Sends sends = new Sends();

  /** The latest data input as it began, by number and time, and how many of them were new. */
  long lastInput;

  long lastInputAt;
  long taken;

  /** At a source: when it first emitted, and the CPU time that went into its messages before. */
  long emittedAt;

  long leadNs;

  boolean isEmpty() {
    return touched.isEmpty();
  }

  boolean hasEmittedOn(Output output) {
    return touched.contains(output);
  }

  void add(Output output) {
    if (counts.computeIfAbsent(output, absent -> new long[1])[0]++ == 0) {
      touched.add(output);
    }
  }

  /** Adds the emits to their streams' tallies, and returns how many there were. */
  long close() {
    long all = 0;
    for (Output output : touched) {
      long[] count = counts.get(output);
      output.emits.add(count[0]);
      all += count[0];
      count[0] = 0;
    }
    touched.clear();
    return all;
  }
}
