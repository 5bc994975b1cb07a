package dev.edgedag.storm;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The time that a TCP connect to another worker's own port takes. It is measured in the background
 * for as long as it is asked for, and all the groupings of a worker share it.
 */
final class RoundTrip {
  record Target(String host, int port) {}

  private record Sample(long atNs, double ms) {}

  private static final long TICK_MS = 250;
  private static final int TIMEOUT_MS = 1500;

  /** A worker is silent after so many failures in a row, since one lost packet proves nothing. */
  private static final int FAILURES = 2;

  /** The first connects meet cold code and a starting worker, so this many follow each other. */
  private static final int FIRST_SAMPLES = 8;

  private static final long SILENT_EVERY_NS = TimeUnit.SECONDS.toNanos(1);
  private static final long IN_USE_EVERY_NS = TimeUnit.SECONDS.toNanos(2);
  private static final long SPARE_EVERY_NS = TimeUnit.SECONDS.toNanos(15);

  /** Queues only ever add to a delay, so the least sample of this period counts. */
  private static final long MEMORY_NS = TimeUnit.MINUTES.toNanos(2);

  private static final Map<Target, RoundTrip> ALL = new ConcurrentHashMap<>();
  private static final ScheduledExecutorService TIMER =
      Executors.newSingleThreadScheduledExecutor(RoundTrip::daemon);

  /** Each target has one connect under way at most, so a silent one holds up no other. */
  private static final ExecutorService CALLERS = Executors.newCachedThreadPool(RoundTrip::daemon);

  private final Target target;
  private final Deque<Sample> samples = new ArrayDeque<>();
  private long triedAtNs;
  private int failures;
  private boolean isTrying;

  private RoundTrip(Target target) {
    this.target = target;
  }

  private static Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "edgedag-nearest");
    thread.setDaemon(true);
    return thread;
  }

  static RoundTrip to(Target target) {
    return ALL.computeIfAbsent(target, RoundTrip::new);
  }

  /** Runs {@code work} once, when there may be new measurements. */
  static void soon(Runnable work) {
    TIMER.schedule(work, TICK_MS, TimeUnit.MILLISECONDS);
  }

  /**
   * What is known now, which is nothing of a silent worker. It starts a measurement if one is due.
   * That is sooner for a worker that {@code isInUse}, whose loss costs tuples.
   */
  synchronized OptionalDouble ms(boolean isInUse) {
    if (!isTrying && isDue(isInUse)) {
      isTrying = true;
      CALLERS.execute(this::measure);
    }
    return samples.stream().mapToDouble(Sample::ms).min();
  }

  private boolean isDue(boolean isInUse) {
    long sinceNs = System.nanoTime() - triedAtNs;
    if (failures >= FAILURES) {
      return sinceNs >= SILENT_EVERY_NS;
    }
    return failures > 0
        || samples.size() < FIRST_SAMPLES
        || sinceNs >= (isInUse ? IN_USE_EVERY_NS : SPARE_EVERY_NS);
  }

  private void measure() {
    OptionalDouble ms = OptionalDouble.empty();
    try (Socket socket = new Socket()) {
      InetSocketAddress address = new InetSocketAddress(target.host, target.port);
      long startedNs = System.nanoTime();
      socket.connect(address, TIMEOUT_MS);
      ms = OptionalDouble.of((System.nanoTime() - startedNs) / 1e6);
      hangUp(socket);
    } catch (IOException silent) {
      // If the connect failed there is no sample, which is noted below. A failure after it is
      // harmless.
    } finally {
      note(ms);
    }
  }

  /**
   * A worker greets each new connection. Closing with that unread would reset the connection, which
   * the worker treats as an error, so this reads until the worker has closed its end.
   */
  private static void hangUp(Socket socket) throws IOException {
    socket.shutdownOutput();
    socket.setSoTimeout(TIMEOUT_MS);
    InputStream greeting = socket.getInputStream();
    greeting.readNBytes(1 << 16);
  }

  private synchronized void note(OptionalDouble ms) {
    isTrying = false;
    triedAtNs = System.nanoTime();
    failures = ms.isPresent() ? 0 : Math.min(FAILURES, failures + 1);
    ms.ifPresent(value -> samples.add(new Sample(triedAtNs, value)));
    samples.removeIf(sample -> failures == FAILURES || triedAtNs - sample.atNs > MEMORY_NS);
  }
}
