package dev.edgedag;

import java.io.IOException;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.LongFunction;

/**
 * A checked application and cluster, in native memory. Any number of threads may use it at once.
 * Closing waits for their calls, a second close does nothing, and use after it is an {@link
 * IllegalStateException}.
 */
public final class Problem implements AutoCloseable {
  /** A file format. */
  public enum Format {
    /** JSON. */
    JSON,
    /** YAML. */
    YAML,
    /** The wire format. */
    POSTCARD
  }

  private static final Cleaner CLEANER = Cleaner.create();

  private final ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
  private final Cleaner.Cleanable release;
  private long handle;

  private Problem(long opened) {
    handle = opened;
    release = CLEANER.register(this, () -> Native.close(opened));
  }

  /**
   * Reads a problem file in any format.
   *
   * @throws EdgeDagException if it is no valid problem
   */
  public static Problem read(Path file) throws IOException {
    return read(file.toString(), Files.readAllBytes(file));
  }

  /** Reads a problem from bytes. {@code name} is for messages. */
  public static Problem read(String name, byte[] bytes) {
    NativeLibrary.load();
    return new Problem(Native.open(Native.utf8(name), bytes));
  }

  /**
   * Reads a problem for a re-placement, which an outage must not stop. The nodes that {@code
   * running} names and the problem lacks are lost, and their pins and links are left out. Rules
   * that the remaining nodes cannot meet are {@link #warnings}, and every plan lists them as
   * broken.
   */
  public static Problem read(String name, byte[] bytes, Map<String, List<String>> running) {
    NativeLibrary.load();
    Map<String, List<String>> placed = new HashMap<>();
    running.forEach(
        (operator, nodes) ->
            placed.put(operator, nodes.stream().filter(Objects::nonNull).toList()));
    return new Problem(Native.openForReplacement(Native.utf8(name), bytes, asPlan(placed)));
  }

  private byte[] call(LongFunction<byte[]> call) {
    lock.readLock().lock();
    try {
      if (handle == 0) {
        throw new IllegalStateException("the problem is closed");
      }
      return call.apply(handle);
    } finally {
      lock.readLock().unlock();
      Reference.reachabilityFence(this);
    }
  }

  /** Searches for the best placement, and simulates it. If nothing fits, it is the least bad. */
  public Plan place(Settings settings) {
    return new Plan(call(open -> Native.place(open, settings.toBytes())));
  }

  /**
   * Finds up to {@code maxPoints} plans in which latency cannot fall without the goal of the
   * settings rising. If that goal is a latency itself, money is taken where there are prices, and
   * else energy. A time limit is for each search.
   *
   * @throws EdgeDagException if there is nothing to trade latency against
   */
  public Frontier frontier(Settings settings, int maxPoints) {
    if (maxPoints < 2) {
      throw new IllegalArgumentException("maxPoints must be 2 or more, not " + maxPoints);
    }
    return new Frontier(call(open -> Native.frontier(open, settings.toBytes(), maxPoints)));
  }

  /** Checks and simulates a placement: for each operator, the node of each replica. */
  public Plan simulate(Map<String, List<String>> placement, Settings settings) {
    return simulate("placement", asPlan(placement), settings);
  }

  /** Checks and simulates a plan file in any format. {@code name} is for messages. */
  public Plan simulate(String name, byte[] plan, Settings settings) {
    return new Plan(
        call(open -> Native.examine(open, Native.utf8(name), plan, settings.toBytes(), false)));
  }

  /** Asks how a placement fares with more load, a node lost, or one upgrade. */
  public WhatIf whatIf(Map<String, List<String>> placement, Settings settings) {
    return new WhatIf(
        call(
            open ->
                Native.examine(
                    open, Native.utf8("placement"), asPlan(placement), settings.toBytes(), true)));
  }

  private static byte[] asPlan(Map<String, List<String>> placement) {
    return Native.utf8(Native.JSON.toJson(Map.of("placement", placement)));
  }

  /** What is allowed, but probably not what was meant. */
  public List<String> warnings() {
    return Native.text(call(Native::warnings)).lines().toList();
  }

  /** The problem as a file. */
  public byte[] toBytes(Format format) {
    return call(open -> Native.write(open, format.ordinal()));
  }

  @Override
  public void close() {
    lock.writeLock().lock();
    try {
      handle = 0;
      release.clean();
    } finally {
      lock.writeLock().unlock();
    }
  }
}
