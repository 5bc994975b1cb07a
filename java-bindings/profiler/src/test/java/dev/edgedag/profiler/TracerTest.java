package dev.edgedag.profiler;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.management.ManagementFactory;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import org.apache.storm.Config;
import org.apache.storm.messaging.IConnection;
import org.apache.storm.messaging.IConnectionCallback;
import org.apache.storm.messaging.TaskMessage;
import org.apache.storm.utils.Utils;
import org.junit.jupiter.api.Test;

/** Latency by the model's definition, with times that the test makes up. */
class TracerTest {
  private static final long MS = 1_000_000;
  private static final int SOURCE = 1;
  private static final int BOLT = 200;
  private static final int SINK = 3;

  private final long start = System.nanoTime();
  private final long wallStart = Trace.wallNs(start);

  private static Tracer tracer(
      Tracer.Role role, Map<String, Object> settings, Courier courier, int task) {
    Tracer tracer = new Tracer(role, new Window(settings), courier);
    courier.register(task, tracer);
    return tracer;
  }

  private static Map<?, ?> traces(Tracer tracer) {
    Map<String, Object> record = new HashMap<>();
    tracer.drainInto(record);
    return (Map<?, ?>) record.get("traces");
  }

  private static double meanMs(Tracer sink) {
    Map<?, ?> traces = traces(sink);
    assertEquals(0L, traces.get("lost"));
    return (double) traces.get("weighted_ns") / (double) traces.get("weight") / MS;
  }

  /**
   * A message is born every 100 ms, and reaches a bolt 10 ms later. That emits so many tuples for
   * the nth, which the sink has executed 5 ms later, one every 10 ms.
   */
  private double meanThrough(Map<String, Object> settings, IntUnaryOperator emits, boolean late) {
    Courier courier = new Courier();
    Tracer bolt = tracer(Tracer.Role.INNER, settings, courier, BOLT);
    Tracer sink = tracer(Tracer.Role.SINK, Map.of(), courier, SINK);
    List<Trace> traces = new ArrayList<>();
    for (int nth = 1; nth <= 300; nth++) {
      // The first windows are not full, and the last messages are in too few.
      if (nth > 60 && nth <= 240) {
        traces.add(new Trace(SOURCE, BOLT, nth, wallStart + nth * 100 * MS, 1, 16));
      }
    }
    traces.stream().filter(trace -> !late).forEach(courier::post);
    Firing firing = new Firing();
    for (int nth = 1, taken = 1; nth <= 300; nth++, taken++) {
      long at = start + (nth * 100 + 10) * MS;
      for (int copy = 0; copy < emits.applyAsInt(nth); copy++) {
        bolt.emitted(BOLT, List.of(SINK), firing);
        sink.executed(BOLT, SINK, true, at + (5 + 10 * copy) * MS);
      }
      bolt.executed(SOURCE, BOLT, true, at);
      bolt.readMail();
      if (emits.applyAsInt(nth) > 0) {
        bolt.ancestry.begin(firing, nth, taken);
        bolt.fired(firing, at, true);
        taken = 0;
      }
    }
    traces.stream().filter(trace -> late).forEach(courier::post);
    bolt.readMail();
    return meanMs(sink);
  }

  private void assertMean(double ms, Map<String, Object> settings, IntUnaryOperator emits) {
    // A busy machine can hold the test up between its readings of the two clocks.
    assertEquals(ms, meanThrough(settings, emits, false), 2);
    assertEquals(ms, meanThrough(settings, emits, true), 2);
  }

  @Test
  void whatAFilterDropsCountsInNothing() {
    assertMean(15, Map.of(), nth -> nth % 7 == 0 || nth % 7 == 2 ? 1 : 0);
  }

  @Test
  void eachOutputOfAFlatMapIsAPath() {
    assertMean((15 + 15 + 25 + 35 + 45) / 5.0, Map.of(), nth -> nth % 2 == 0 ? 4 : 1);
  }

  @Test
  void aFewTracesWeighAsMuchAsAllTheOutputsOfAFiring() {
    Courier courier = new Courier();
    Tracer sink = tracer(Tracer.Role.SINK, Map.of(), courier, SINK);
    Sends sends = new Sends();
    for (int nth = 1; nth <= 1000; nth++) {
      sends.add(BOLT, SINK, nth);
      sink.executed(BOLT, SINK, true, start);
    }
    assertEquals(0, sends.trace(wallStart, 3, 2, courier));
    Map<?, ?> traces = traces(sink);
    assertEquals(List.of(2L, 3000.0), List.of(traces.get("ended"), traces.get("weight")));
  }

  @Test
  void aMessageIsBornWhenItsSourceStartsToWorkOnIt() {
    Courier courier = new Courier();
    Tracer source = tracer(Tracer.Role.SOURCE, Map.of(), courier, SOURCE);
    Tracer sink = tracer(Tracer.Role.SINK, Map.of(), courier, SINK);
    Sizer sizer = new Sizer(Utils.readDefaultConfig());
    Meter meter = new Meter(true, false, sizer, task -> "sink", new Window(Map.of()), source);
    MeterTest.onThread(
        MeterTest.EXECUTOR,
        () -> {
          Stopwatch watch = Stopwatch.current();
          watch.restart();
          var threads = ManagementFactory.getThreadMXBean();
          long until = threads.getCurrentThreadCpuTime() + 50 * MS;
          while (threads.getCurrentThreadCpuTime() < until) {
            Thread.onSpinWait();
          }
          meter.emitted(watch, SOURCE, "out", List.of(1), List.of(SINK));
          sink.executed(SOURCE, SINK, true, System.nanoTime());
          meter.paused(watch);
        });
    assertTrue(meanMs(sink) > 49);
  }

  @Test
  void aMessageWaitsForTheWorkOnThoseBeforeItInItsBurst() {
    Bursts bursts = new Bursts();
    List<Long> leads = new ArrayList<>();
    for (long atMs : new long[] {0, 100, 101, 102, 200, 201}) {
      leads.add(bursts.fired(atMs * MS, MS) / MS);
    }
    assertEquals(List.of(1L, 1L, 2L, 3L, 1L, 2L), leads);
  }

  @Test
  void anOutputDescendsFromAllOfItsWindow() {
    assertMean(15 + 200, Map.of(), nth -> nth % 5 == 0 ? 1 : 0);
    Map<String, Object> byCount =
        Map.of(
            Config.TOPOLOGY_BOLTS_WINDOW_LENGTH_COUNT,
            30,
            Config.TOPOLOGY_BOLTS_SLIDING_INTERVAL_COUNT,
            10);
    assertMean(15 + 1450, byCount, nth -> nth % 10 == 0 ? 1 : 0);
    Map<String, Object> byTime =
        Map.of(
            Config.TOPOLOGY_BOLTS_WINDOW_LENGTH_DURATION_MS,
            2000,
            Config.TOPOLOGY_BOLTS_SLIDING_INTERVAL_COUNT,
            5);
    assertMean(15 + 950, byTime, nth -> nth % 5 == 0 ? 1 : 0);
  }

  @Test
  void tuplesThatTheWireLosesDoNotPutTheTwoEndsOutOfStep() {
    Courier receiving = new Courier();
    Tracer sink = tracer(Tracer.Role.SINK, Map.of(), receiving, SINK);
    List<TaskMessage> wire = new ArrayList<>();
    IConnection netty =
        (IConnection)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {IConnection.class},
                (self, method, arguments) -> {
                  ((Iterator<?>) arguments[0]).forEachRemaining(one -> wire.add((TaskMessage) one));
                  return null;
                });
    Counts sent = new Counts();
    Connection toOldHost = new Connection(netty, new Courier(), sent, () -> true);
    Connection toNewHost = new Connection(netty, new Courier(), sent, () -> true);
    // The source task is 200, as Kryo writes it. The last byte is the tuple's number.
    for (byte nth = 1; nth <= 9; nth++) {
      Connection connection = nth <= 2 ? toOldHost : toNewHost;
      connection.send(List.of(new TaskMessage(SINK, new byte[] {(byte) 0xc8, 1, nth})).iterator());
      if (nth == 5) {
        connection.send(new Trace(BOLT, SINK, 7, wallStart, 1, 1));
      }
    }
    IConnectionCallback worker =
        tuples ->
            tuples.forEach(
                tuple -> sink.executed(BOLT, SINK, true, start + 100 * MS * tuple.message()[2]));
    receiving.filter(worker).recv(wire.subList(3, wire.size()));
    assertEquals(6, sink.ancestry.inputs());
    assertEquals(700, meanMs(sink), 50);
  }
}
