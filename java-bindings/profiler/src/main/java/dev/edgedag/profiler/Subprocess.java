package dev.edgedag.profiler;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.storm.task.ShellBolt;

/**
 * What the subprocess of a shell bolt or a shell spout does, as its messages and the kernel show.
 *
 * <p>A bolt's subprocess takes one message at a time, and ends each with an ack or, for a
 * heartbeat, a sync. So it is busy from when a tuple is first in line until that tuple's ack.
 */
final class Subprocess {
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

  /** The pipe holds far fewer messages, so more than these have been read and not answered. */
  private static final int MAX_UNANSWERED = 65_536;

  private static final class Request {
    final String id;
    final String stream;
    final long at = System.nanoTime();

    Request(String id, String stream) {
      this.id = id;
      this.stream = stream;
    }

    boolean isHeartbeat() {
      return ShellBolt.HEARTBEAT_STREAM_ID.equals(stream);
    }

    boolean isData() {
      return !Upkeep.isStream(stream);
    }
  }

  /** The emits for the tuple in hand. Only the thread that reads the answers touches it. */
  final Firing firing = new Firing();

  private final Meter meter;
  private final Path process;
  private final Deque<Request> unanswered = new ArrayDeque<>();
  private Thread writer;
  private Thread reader;
  private Path readerFolder;
  private long answeredAt = System.nanoTime();
  private long takenSinceFiring;
  private long busyNs;

  /** Whether it has gone on to later messages without acking a tuple, so its acks tell no time. */
  private boolean holdsTuples;

  /** A spout's commands, and those of them that asked for a tuple and got none. */
  private long commands;

  private long emptyPolls;
  private boolean polling;

  private final Growth processCpu = new Growth();
  private final Growth readerCpu = new Growth();
  private final Growth writerCpu = new Growth();
  private final Growth runQueue = new Growth();

  /** How much a counter has grown since it was last read. */
  private static final class Growth {
    private long last;

    long to(long now) {
      long grown = Math.max(0, now - last);
      last += grown;
      return grown;
    }
  }

  Subprocess(Meter meter, long pid) {
    this.meter = meter;
    process = Procfs.folderOfDescendant(pid);
    // Starting an interpreter is no tuple's work.
    processCpu.to(Procfs.cpuNs(process));
    runQueue.to(Procfs.runQueueNs(process));
  }

  /** A bolt is about to hand over a tuple or a heartbeat. */
  synchronized void sending(String id, String stream) {
    writer = Thread.currentThread();
    if (unanswered.size() == MAX_UNANSWERED) {
      unanswered.remove();
      holdsTuples = true;
    }
    unanswered.add(new Request(id, stream));
  }

  /** A spout is about to hand over a command. */
  synchronized void commanding(String command) {
    commands++;
    polling = "next".equals(command);
  }

  /** The subprocess has said something, which Storm is about to act on. */
  void heard(String command, Object id) {
    Stopwatch watch = Stopwatch.current();
    if (watch.onExecutor) {
      heardFromSpout(command);
      return;
    }
    if (watch.subprocess == null) {
      watch.subprocess = this;
      adoptReader();
    }
    boolean sync = "sync".equals(command);
    if (sync || "ack".equals(command) || "fail".equals(command)) {
      boolean tick = finish(sync ? null : String.valueOf(id));
      // The meter's lock is taken before this object's, so it is called without the latter.
      if (!firing.isEmpty()) {
        meter.answered(firing, tick, takenSinceFiring);
        takenSinceFiring = 0;
      }
    }
  }

  private synchronized void adoptReader() {
    reader = Thread.currentThread();
    readerFolder = Procfs.folderOfThisThread();
  }

  private synchronized void heardFromSpout(String command) {
    if ("emit".equals(command)) {
      polling = false;
    } else if (polling && "sync".equals(command)) {
      emptyPolls++;
    }
  }

  /**
   * Takes the requests up to a tuple's id, or for null up to a heartbeat, out of the line. Returns
   * whether the first of them was a tick.
   */
  private synchronized boolean finish(String id) {
    Request first = unanswered.peek();
    Request answered = null;
    for (Request request : unanswered) {
      if (id == null ? request.isHeartbeat() : id.equals(request.id)) {
        answered = request;
        break;
      }
      // An ack that is not found before the next heartbeat is for a tuple that was passed over.
      if (request.isHeartbeat() && holdsTuples) {
        break;
      }
    }
    if (answered == null) {
      return false;
    }
    for (Request request = null; request != answered; ) {
      request = unanswered.remove();
      takenSinceFiring += request.isData() ? 1 : 0;
      holdsTuples |= request != answered && request.isData();
    }
    long now = System.nanoTime();
    if (id != null) {
      busyNs += Math.min(now - answered.at, now - answeredAt);
    }
    answeredAt = now;
    return "__tick".equals(first.stream);
  }

  /** Returns its part of a record, and starts over. */
  synchronized Map<String, Object> drain() {
    long own = processCpu.to(Procfs.cpuNs(process));
    long reading = readerCpu.to(cpuOf(reader));
    long queued = runQueue.to(Procfs.runQueueNs(process) + Procfs.runQueueNs(readerFolder));
    // Asking a spout that has nothing is waiting for input.
    double useful = commands == 0 ? 1 : Math.max(0, 1 - (double) emptyPolls / commands);
    long busy = holdsTuples ? 0 : busyNs;
    Map<String, Object> part = new LinkedHashMap<>();
    part.put("cpu_ns", Math.round(useful * own) + reading + writerCpu.to(cpuOf(writer)));
    part.put("busy_ns", busy);
    part.put("blocked_ns", Math.max(0, busy - own - reading - queued));
    part.put("cpu_known", process != null);
    part.put("holds_tuples", holdsTuples);
    busyNs = 0;
    commands = 0;
    emptyPolls = 0;
    return part;
  }

  @SuppressWarnings("deprecation") // Its successor is not in Java 8.
  private static long cpuOf(Thread thread) {
    return thread == null ? 0 : THREADS.getThreadCpuTime(thread.getId());
  }
}
