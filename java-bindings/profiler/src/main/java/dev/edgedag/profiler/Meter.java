package dev.edgedag.profiler;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What one executor does. A <em>firing</em> is a call of {@code execute} that emits, or the emits
 * of a spout or of a timer thread that come together. Other calls of {@code execute} are quiet.
 */
final class Meter {
  /** A timer thread's emits belong to one firing unless they are further apart than this. */
  private static final long BURST_NS = 2_000_000;

  private static final class Output {
    final Sizer.Sampling sampling = new Sizer.Sampling();
    final Tally bytes = new Tally();

    /** One value for each firing that emits on it. */
    final Tally emits = new Tally();

    long pending;
  }

  private final boolean spout;
  private final Sizer sizer;
  private final Map<String, Map<String, long[]>> inputs = new HashMap<>();
  private final Map<String, Output> outputs = new HashMap<>();
  private final List<Output> touched = new ArrayList<>();
  private final Map<String, Tally> tallies = new LinkedHashMap<>();
  private final Tally firingCpu = tally("firing_cpu_ns");
  private final Tally firingBlocked = tally("firing_blocked_ns");
  private final Tally quietCpu = tally("quiet_cpu_ns");
  private final Tally quietBlocked = tally("quiet_blocked_ns");
  private final Tally firingInputs = tally("firing_inputs");
  private final Tally firingEmits = tally("firing_emits");
  private final Tally firingGaps = tally("firing_gap_ns");
  private final Tally arrivalGaps = tally("arrival_gap_ns");
  private int tasks;
  private long timerFirings;
  private long busyNs;
  private long backPressureNs;

  private long inputsSinceFiring;
  private long lastFiringAt;
  private long lastArrivalAt;

  /** The firing in progress on another thread than the executor's. */
  private boolean timerPending;

  private long timerEmitAt;
  private long timerCpuNs;

  Meter(boolean spout, Sizer sizer) {
    this.spout = spout;
    this.sizer = sizer;
  }

  private Tally tally(String key) {
    return tallies.computeIfAbsent(key, absent -> new Tally());
  }

  synchronized void addTask() {
    tasks++;
  }

  synchronized void emitted(Stopwatch watch, String stream, List<Object> values) {
    boolean upkeep = stream.startsWith("__");
    if (upkeep && !stream.startsWith("__ack")) {
      return;
    }
    Output output = outputs.computeIfAbsent(stream, absent -> new Output());
    sizer.offer(values, output.sampling, output.bytes);
    if (upkeep) {
      output.emits.add(1);
      return;
    }
    if (!watch.onExecutor) {
      noteTimerEmit(watch, output);
    } else {
      watch.meter = this;
      closeTimerFiring();
      // Nothing marks the end of nextTuple, but a second tuple on a stream is a new message.
      if (spout && output.pending > 0) {
        paused(watch);
      }
    }
    if (output.pending++ == 0) {
      touched.add(output);
    }
  }

  private void noteTimerEmit(Stopwatch watch, Output output) {
    watch.lap();
    if (watch.wallNs - timerEmitAt > BURST_NS || spout && output.pending > 0) {
      closeTimerFiring();
    }
    timerPending = true;
    timerEmitAt = watch.wallNs;
    timerCpuNs += Math.max(0, watch.lapCpuNs);
  }

  private void closeTimerFiring() {
    if (timerPending) {
      timerFirings++;
      closeFiring(timerEmitAt, timerCpuNs, -1);
      timerPending = false;
      timerCpuNs = 0;
    }
  }

  synchronized void executed(Stopwatch watch, String sender, String stream) {
    watch.meter = this;
    long began = watch.wallNs;
    watch.lap();
    busyNs += watch.lapWallNs;
    if (began - timerEmitAt > BURST_NS) {
      closeTimerFiring();
    }
    boolean tick = sender.equals("__system");
    if (!tick) {
      inputs.computeIfAbsent(sender, absent -> new HashMap<>())
          .computeIfAbsent(stream, absent -> new long[1])[0]++;
      inputsSinceFiring++;
      arrivalGaps.add(lastArrivalAt == 0 ? -1 : began - lastArrivalAt);
      lastArrivalAt = began;
    }
    if (!touched.isEmpty() && !timerPending) {
      timerFirings += tick ? 1 : 0;
      closeFiring(watch.wallNs, watch.lapCpuNs, watch.lapBlockedNs);
    } else if (!tick) {
      quietCpu.add(watch.lapCpuNs);
      quietBlocked.add(watch.lapBlockedNs);
    }
  }

  /** The executor is about to wait, so what a spout has emitted is complete. */
  void paused(Stopwatch watch) {
    if (spout) {
      synchronized (this) {
        if (!touched.isEmpty() && !timerPending) {
          watch.lap();
          busyNs += watch.lapWallNs;
          closeFiring(watch.wallNs, watch.lapCpuNs, watch.lapBlockedNs);
        }
      }
    }
  }

  synchronized void heldBack(long nanos) {
    backPressureNs += nanos;
  }

  private void closeFiring(long at, long cpuNs, long blockedNs) {
    long emits = 0;
    for (Output output : touched) {
      output.emits.add(output.pending);
      emits += output.pending;
      output.pending = 0;
    }
    touched.clear();
    firingEmits.add(emits);
    firingCpu.add(cpuNs);
    firingBlocked.add(blockedNs);
    firingInputs.add(inputsSinceFiring);
    firingGaps.add(lastFiringAt == 0 ? -1 : at - lastFiringAt);
    inputsSinceFiring = 0;
    lastFiringAt = at;
  }

  /**
   * Adds what was measured since the last call to a record. {@code subscriptions} are its inputs,
   * each with {@code from} and {@code stream}.
   */
  synchronized void drainInto(Map<String, Object> record, List<Map<String, String>> subscriptions) {
    record.put("own_tasks", tasks);
    record.put("busy_ns", busyNs);
    record.put("back_pressure_ns", backPressureNs);
    record.put("timer_firings", timerFirings);
    busyNs = 0;
    backPressureNs = 0;
    timerFirings = 0;
    tallies.forEach((key, tally) -> record.put(key, tally.drain()));
    List<Object> received = new ArrayList<>();
    for (Map<String, String> subscription : subscriptions) {
      long[] count =
          inputs.getOrDefault(subscription.get("from"), Map.of()).get(subscription.get("stream"));
      Map<String, Object> input = new LinkedHashMap<>(subscription);
      input.put("tuples", count == null ? 0 : count[0]);
      received.add(input);
    }
    inputs.clear();
    record.put("inputs", received);
    List<Object> sent = new ArrayList<>();
    outputs.forEach(
        (stream, output) ->
            sent.add(
                Map.of(
                    "stream",
                    stream,
                    "emits",
                    output.emits.drain(),
                    "bytes",
                    output.bytes.drain())));
    record.put("outputs", sent);
  }
}
