package dev.edgedag.agent;

import java.util.ArrayList;
import java.util.List;

/** What a worker tells Nimbus of one interval. */
public final class Report extends Notes.Note {
  /** The most bytes of a packed report, which is room for some thousand executors. */
  public static final int MAX_BYTES = 256 << 10;

  /** A random number, by which a restart shows. */
  public long worker;

  public long sequence;

  /**
   * By how many milliseconds its clock is ahead of the board's, at least and at most. May be null.
   */
  public long[] aheadMs;

  /** A profiler's record for each executor, as JSON. */
  public List<String> records = new ArrayList<>();

  /** Why it has no records, or null. */
  public String fault;

  /** An empty one. */
  public Report() {}
}
