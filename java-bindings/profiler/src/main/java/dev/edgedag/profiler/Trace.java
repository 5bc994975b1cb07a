package dev.edgedag.profiler;

import java.nio.ByteBuffer;
import java.time.Instant;

/**
 * Says that a tuple descends from a sampled source message. It names the tuple by its place among
 * those that one task sends to another, and travels apart from it, so no tuple is changed.
 */
final class Trace {
  /** A serialised tuple starts with its source task, which is never zero. */
  private static final byte MARK = 0;

  private static final int BYTES = 1 + 3 * Integer.BYTES + 4 * Long.BYTES;

  final int from;
  final int to;
  final long number;

  /** When the source message was born, by the wall clock of its host. */
  final long bornNs;

  /** How many pairs of a source message and a path it stands for. */
  final double weight;

  /** Into how many traces it may still divide. */
  final int branches;

  /** For one that came from another worker: how long that took, by the two hosts' clocks. */
  Long transitNs;

  /** Once its tuple is executed: which of the executor's data inputs that was, and when. */
  long input;

  long executedAt;

  Trace(int from, int to, long number, long bornNs, double weight, int branches) {
    this.from = from;
    this.to = to;
    this.number = number;
    this.bornNs = bornNs;
    this.weight = weight;
    this.branches = branches;
  }

  /** What the wall clock showed at a time of {@link System#nanoTime}, in nanoseconds. */
  static long wallNs(long nanoTime) {
    Instant now = Instant.now();
    return now.getEpochSecond() * 1_000_000_000 + now.getNano() - (System.nanoTime() - nanoTime);
  }

  /** {@code sent} is how many tuples between its two tasks have gone on the wire before it. */
  byte[] toBytes(long sent) {
    return ByteBuffer.allocate(BYTES)
        .put(MARK)
        .putInt(from)
        .putInt(to)
        .putLong(number - sent)
        .putLong(bornNs)
        .putDouble(weight)
        .putInt(branches)
        .putLong(wallNs(System.nanoTime()))
        .array();
  }

  static boolean isIn(byte[] message) {
    return message.length == BYTES && message[0] == MARK;
  }

  /**
   * The tuple's number is taken relative to those that have {@code arrived}, so the two ends agree
   * again after tuples were lost or one end has restarted.
   */
  static Trace of(byte[] message, Counts arrived) {
    ByteBuffer bytes = ByteBuffer.wrap(message, 1, BYTES - 1);
    int from = bytes.getInt();
    int to = bytes.getInt();
    long number = bytes.getLong() + arrived.between(from, to);
    Trace trace = new Trace(from, to, number, bytes.getLong(), bytes.getDouble(), bytes.getInt());
    trace.transitNs = wallNs(System.nanoTime()) - bytes.getLong();
    return trace;
  }
}
