package dev.edgedag.profiler;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.BiConsumer;
import org.apache.storm.utils.Utils;
import org.junit.jupiter.api.Test;

/** What counts as a firing. scripts/test-profiler runs the whole profiler on real Storm. */
class MeterTest {
  private static final List<Object> VALUES = List.of(1);
  private static final List<Integer> TASK = List.of(1);

  static final String EXECUTOR = "Thread-1-x-executor[1, 1]";

  static void onThread(String name, Runnable work) {
    FutureTask<Void> task = new FutureTask<>(work, null);
    new Thread(task, name).start();
    try {
      task.get();
    } catch (InterruptedException | ExecutionException fault) {
      throw new AssertionError(fault);
    }
  }

  private static Map<String, Object> record(boolean spout, BiConsumer<Meter, Stopwatch> work) {
    Window window = new Window(Map.of());
    Meter meter =
        new Meter(
            spout,
            false,
            new Sizer(Utils.readDefaultConfig()),
            task -> "bolt" + task / 2,
            window,
            new Tracer(Tracer.Role.INNER, window, new Courier()));
    meter.addTask();
    onThread(EXECUTOR, () -> work.accept(meter, Stopwatch.current()));
    Map<String, Object> record = new HashMap<>();
    meter.drainInto(record, List.of(Map.of("from", "a", "stream", "s")));
    return record;
  }

  private static Map<?, ?> only(Map<String, Object> record, String key) {
    List<?> parts = (List<?>) record.get(key);
    assertEquals(1, parts.size());
    return (Map<?, ?>) parts.get(0);
  }

  @Test
  void ticksAcksAndCheckpointsAreNeitherInputsNorOutputs() {
    Map<String, Object> record =
        record(
            false,
            (meter, watch) -> {
              for (int nth = 0; nth < 3; nth++) {
                meter.emitted(watch, 2, "__ack_ack", VALUES, TASK);
                meter.executed(watch, 3, 2, "a", "s");
                meter.emitted(watch, 2, "$checkpoint", VALUES, TASK);
                meter.executed(watch, 3, 2, "a", "$checkpoint");
              }
              meter.emitted(watch, 2, "out", VALUES, TASK);
              meter.executed(watch, 3, 2, "__system", "__tick");
            });
    assertEquals(List.of(1L, 3.0, 9.0), record.get("firing_inputs"));
    assertEquals(List.of(1L, 1.0, 1.0), record.get("firing_emits"));
    assertEquals(1L, record.get("timer_firings"));
  }

  @Test
  void aSpoutThatNeverWaitsFiresForEachTupleOnAStream() {
    Map<String, Object> record =
        record(
            true,
            (meter, watch) -> {
              List.of("x", "y", "x", "y")
                  .forEach(stream -> meter.emitted(watch, 2, stream, VALUES, TASK));
              meter.paused(watch);
            });
    assertEquals(List.of(2L, 4.0, 8.0), record.get("firing_emits"));
  }

  @Test
  void workOnATickThatEmitsNothingIsKept() {
    Map<String, Object> record =
        record(
            false,
            (meter, watch) -> {
              meter.executed(watch, 3, 2, "a", "s");
              var threads = ManagementFactory.getThreadMXBean();
              long until = threads.getCurrentThreadCpuTime() + 5_000_000;
              while (threads.getCurrentThreadCpuTime() < until) {
                Thread.onSpinWait();
              }
              meter.executed(watch, 3, 2, "__system", "__tick");
            });
    assertTrue((double) ((List<?>) record.get("upkeep_cpu_ns")).get(1) >= 5e6, record::toString);
  }

  @Test
  void aDirectStreamIsCountedForEachReceiver() {
    Map<String, Object> record =
        record(
            false,
            (meter, watch) -> {
              for (int task : new int[] {0, 1, 1, 2}) {
                meter.emitted(watch, 2, "out", VALUES, List.of(task));
                meter.executed(watch, 3, 2, "a", "s");
              }
            });
    assertEquals(Map.of("bolt0", 3L, "bolt1", 1L), only(record, "outputs").get("delivered"));
  }

  @Test
  void aSpoutIsThrottledOnlyWhileItsLimitIsReached() {
    Map<String, Object> record =
        record(
            true,
            (meter, watch) -> {
              meter.limitPending(2);
              meter.emitted(watch, 2, "__ack_init", VALUES, TASK);
              meter.idled(1);
              meter.emitted(watch, 2, "__ack_init", VALUES, TASK);
              meter.idled(10);
              meter.settled(false);
              meter.idled(100);
            });
    assertEquals(10L, record.get("throttled_ns"));
  }

  /** Hands three tuples and a heartbeat to a subprocess that emits twice for each tuple. */
  private static Map<String, Object> recordOfShell(boolean acks) {
    return record(
        false,
        (meter, watch) -> {
          Subprocess shell = new Subprocess(meter, ProcessHandle.current().pid());
          meter.addSubprocess(shell);
          List<String> ids = List.of("1", "2", "3");
          ids.forEach(id -> shell.sending(id, "s"));
          shell.sending("4", "__heartbeat");
          onThread(
              "reader",
              () -> {
                for (String id : ids) {
                  for (int nth = 0; nth < 2; nth++) {
                    shell.heard("emit", null);
                    meter.emitted(Stopwatch.current(), 2, "out", VALUES, TASK);
                  }
                  shell.heard(acks ? "ack" : "log", id);
                }
                shell.heard("sync", null);
              });
        });
  }

  @Test
  void aSubprocessFiresForEachTupleThatItAcks() {
    Map<String, Object> record = recordOfShell(true);
    assertEquals(List.of(3L, 6.0, 12.0), record.get("firing_emits"));
    assertEquals(0L, record.get("timer_firings"));
    assertEquals(false, only(record, "subprocesses").get("holds_tuples"));
    // A process that the worker did not start may be anybody's.
    assertEquals(false, only(record, "subprocesses").get("cpu_known"));
  }

  @Test
  void aSubprocessThatDoesNotAckStillHasItsEmitsCounted() {
    Map<String, Object> record = recordOfShell(false);
    assertEquals(List.of(1L, 6.0, 36.0), record.get("firing_emits"));
    assertEquals(true, only(record, "subprocesses").get("holds_tuples"));
  }
}
