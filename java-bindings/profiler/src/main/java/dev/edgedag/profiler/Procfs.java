package dev.edgedag.profiler;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;

/** What Linux tells of threads and processes. Elsewhere, every time here is zero. */
final class Procfs {
  static final Path THIS_THREAD = Paths.get("/proc/thread-self");

  /** Linux counts CPU time for programs in hundredths of a second, whatever its own tick is. */
  private static final long NS_PER_TICK = 10_000_000;

  private static final int MAX_ANCESTORS = 16;

  // Positions in the file `stat`, counted from the field that follows the program's name.
  private static final int PARENT = 1;
  private static final int FIRST_CPU_TIME = 11;
  private static final int LAST_CPU_TIME = 14;

  private Procfs() {}

  /** The calling thread's folder under a name that other threads can use, or null. */
  static Path folderOfThisThread() {
    try {
      return THIS_THREAD.toRealPath();
    } catch (IOException notLinux) {
      return null;
    }
  }

  /**
   * The folder of a process that this one has started, or null. A subprocess in a container knows
   * itself by a number that is another process's here.
   */
  static Path folderOfDescendant(long pid) {
    try {
      String self = Paths.get("/proc/self").toRealPath().getFileName().toString();
      String ancestor = Long.toString(pid);
      for (int step = 0; step < MAX_ANCESTORS; step++) {
        ancestor = status(Paths.get("/proc", ancestor))[PARENT];
        if (ancestor.equals(self)) {
          return Paths.get("/proc", Long.toString(pid));
        }
      }
      return null;
    } catch (IOException noSuchProcess) {
      return null;
    }
  }

  /** The CPU time of a process and of the children that it has waited for. */
  static long cpuNs(Path process) {
    if (process == null) {
      return 0;
    }
    try {
      String[] fields = status(process);
      long ticks = 0;
      for (int at = FIRST_CPU_TIME; at <= LAST_CPU_TIME; at++) {
        ticks += Long.parseLong(fields[at]);
      }
      return ticks * NS_PER_TICK;
    } catch (IOException ended) {
      return 0;
    }
  }

  private static String[] status(Path process) throws IOException {
    String text =
        new String(Files.readAllBytes(process.resolve("stat")), StandardCharsets.ISO_8859_1);
    String[] fields = text.substring(text.lastIndexOf(')') + 1).trim().split(" ");
    if (fields.length <= LAST_CPU_TIME) {
      throw new IOException("too few fields in " + process);
    }
    return fields;
  }

  /**
   * Opens a thread's scheduler statistics, for one who reads them often. Null if there are none.
   */
  static RandomAccessFile openStatistics(Path thread) {
    try {
      return thread == null
          ? null
          : new RandomAccessFile(thread.resolve("schedstat").toFile(), "r");
    } catch (IOException notLinux) {
      return null;
    }
  }

  /** How long a thread has waited for a core. */
  static long runQueueNs(Path thread) {
    try (RandomAccessFile statistics = openStatistics(thread)) {
      return runQueueNs(statistics);
    } catch (IOException unreadable) {
      return 0;
    }
  }

  /** How long a thread has waited for a core: the second number of its statistics. */
  static long runQueueNs(RandomAccessFile statistics) {
    if (statistics == null) {
      return 0;
    }
    try {
      byte[] text = new byte[64];
      statistics.seek(0);
      int length = statistics.read(text);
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
