package dev.edgedag.profiler;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Cuts one thread's time into laps, and splits each into computing and being blocked. */
final class Stopwatch {
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
  private static final ThreadLocal<Stopwatch> OF_THREAD = ThreadLocal.withInitial(Stopwatch::new);

  /** Asking the kernel takes microseconds, so laps are only sampled, and a busy thread's less. */
  private static final long IDLE_GAP_NS = 900_000;

  private static final long BUSY_GAP_NS = 10_000_000;
  private static final long UNKNOWN = -1;

  final boolean onExecutor = Thread.currentThread().getName().contains("-executor[");

  /** The meter of the executor whose thread this is, once it has done something. */
  Meter meter;

  /** When the lap in progress began. */
  long wallNs = System.nanoTime();

  /** Of the last lap. Negative where it is not known. */
  long lapCpuNs = UNKNOWN;

  long lapBlockedNs = UNKNOWN;
  long lapWallNs;

  private long cpuNs = UNKNOWN;
  private long runQueueNs = UNKNOWN;
  private long sampledAt = wallNs - BUSY_GAP_NS;
  private final byte[] text = new byte[96];
  private final RandomAccessFile schedulerStatistics = onExecutor ? openStatistics() : null;

  static Stopwatch current() {
    return OF_THREAD.get();
  }

  private static RandomAccessFile openStatistics() {
    try {
      return new RandomAccessFile("/proc/thread-self/schedstat", "r");
    } catch (IOException notLinux) {
      return null;
    }
  }

  /** Ends a lap and begins the next. */
  void lap() {
    long wall = System.nanoTime();
    long cpu = THREADS.getCurrentThreadCpuTime();
    lapWallNs = wall - wallNs;
    lapCpuNs = cpuNs < 0 ? UNKNOWN : cpu - cpuNs;
    lapBlockedNs = UNKNOWN;
    if (runQueueNs >= 0 && lapCpuNs >= 0) {
      // Waiting for a core is the placement's doing, not the operator's.
      lapBlockedNs = Math.max(0, lapWallNs - lapCpuNs - (timeInRunQueue() - runQueueNs));
    }
    begin(wall, cpu, BUSY_GAP_NS);
  }

  /** Begins a lap, and forgets the time since the last. */
  void restart() {
    begin(System.nanoTime(), THREADS.getCurrentThreadCpuTime(), IDLE_GAP_NS);
  }

  private void begin(long wall, long cpu, long gapNs) {
    wallNs = wall;
    cpuNs = cpu;
    runQueueNs = UNKNOWN;
    if (onExecutor && wall - sampledAt >= gapNs) {
      sampledAt = wall;
      runQueueNs = timeInRunQueue();
    }
  }

  /** The file's second number. Without it, waiting for a core counts as being blocked. */
  private long timeInRunQueue() {
    if (schedulerStatistics == null) {
      return 0;
    }
    try {
      schedulerStatistics.seek(0);
      int length = schedulerStatistics.read(text);
      long number = 0;
      for (int at = 0, field = 0; at < length && field < 2; at++) {
        if (text[at] == ' ') {
          field++;
        } else if (field == 1) {
          number = 10 * number + text[at] - '0';
        }
      }
      return number;
    } catch (IOException unreadable) {
      return 0;
    }
  }
}
