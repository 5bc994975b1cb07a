package dev.edgedag.profiler;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.storm.utils.Utils;
import org.junit.jupiter.api.Test;

/** What counts as a firing. The testbed's check runs the whole profiler on real Storm. */
class MeterTest {
  private static Map<String, Object> record(boolean spout, BiConsumer<Meter, Stopwatch> work)
      throws InterruptedException {
    Meter meter = new Meter(spout, new Sizer(Utils.readDefaultConfig()));
    Thread executor =
        new Thread(() -> work.accept(meter, Stopwatch.current()), "Thread-1-x-executor[1, 1]");
    executor.start();
    executor.join();
    Map<String, Object> record = new HashMap<>();
    meter.drainInto(record, List.of(Map.of("from", "a", "stream", "s")));
    return record;
  }

  @Test
  void ticksAndAcksAreNeitherInputsNorOutputs() throws InterruptedException {
    Map<String, Object> record =
        record(
            false,
            (meter, watch) -> {
              for (int nth = 0; nth < 3; nth++) {
                meter.emitted(watch, "__ack_ack", List.of(1L, 2L));
                meter.executed(watch, "a", "s");
              }
              meter.emitted(watch, "out", List.of("sum"));
              meter.executed(watch, "__system", "__tick");
            });
    assertEquals(List.of(1L, 3.0, 9.0), record.get("firing_inputs"));
    assertEquals(List.of(1L, 1.0, 1.0), record.get("firing_emits"));
    assertEquals(1L, record.get("timer_firings"));
  }

  @Test
  void aSpoutThatNeverWaitsFiresForEachTupleOnAStream() throws InterruptedException {
    Map<String, Object> record =
        record(
            true,
            (meter, watch) -> {
              List.of("x", "y", "x", "y")
                  .forEach(stream -> meter.emitted(watch, stream, List.of(1)));
              meter.paused(watch);
            });
    assertEquals(List.of(2L, 4.0, 8.0), record.get("firing_emits"));
  }

  @Test
  void aTupleThatKryoRefusesIsCountedWithoutASize() throws InterruptedException {
    Map<String, Object> record =
        record(
            false,
            (meter, watch) -> {
              meter.emitted(watch, "out", List.of(Thread.currentThread()));
              meter.executed(watch, "a", "s");
            });
    assertEquals(
        List.of(
            Map.of(
                "stream", "out", "emits", List.of(1L, 1.0, 1.0), "bytes", List.of(0L, 0.0, 0.0))),
        record.get("outputs"));
  }
}
