package dev.edgedag.profiler;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.storm.daemon.Acker;

/**
 * What one executor does. A <em>firing</em> is a call of {@code execute} that emits data, or the
 * emits of a spout or of another thread that come together, or a subprocess's emits for one tuple.
 * Other calls of {@code execute} are <em>quiet</em> if they take data, and otherwise upkeep.
 */
final class Meter {
  /** Another thread's emits belong to one firing unless it rests longer than this between them. */
  private static final long MAX_REST_NS = 2_000_000;

  /**
   * A lock can stop a periodic job for longer than that. So its rest must also be more than its
   * usual one divided by this.
   */
  private static final int PAUSES_IN_REST = 8;

  /** A record takes in another thread's firing that began at least this long ago. */
  private static final long MAX_OPEN_NS = 1_000_000_000;

  private static final class Input {
    final boolean isData;
    long tuples;

    Input(boolean isData) {
      this.isData = isData;
    }
  }

  private final boolean spout;

  /** Whether the component has nothing but upkeep, which then stands in for its data. */
  private final boolean coordinator;

  private final Sizer sizer;
  private final IntFunction<String> componentOfTask;
  private final Map<String, Map<String, Input>> inputs = new HashMap<>();
  private final Map<String, Output> outputs = new HashMap<>();
  private final List<Subprocess> subprocesses = new ArrayList<>();
  private final Map<String, Tally> tallies = new LinkedHashMap<>();
  private final Tally firingCpu = tally("firing_cpu_ns");
  private final Tally firingBlocked = tally("firing_blocked_ns");
  private final Tally quietCpu = tally("quiet_cpu_ns");
  private final Tally quietBlocked = tally("quiet_blocked_ns");
  private final Tally upkeepCpu = tally("upkeep_cpu_ns");
  private final Tally upkeepBlocked = tally("upkeep_blocked_ns");
  private final Tally firingInputs = tally("firing_inputs");
  private final Tally firingEmits = tally("firing_emits");
  private final Tally firingGaps = tally("firing_gap_ns");
  private final Tally arrivalGaps = tally("arrival_gap_ns");
  private final Tally idleWaits = tally("idle_wait_ns");
  private final Rhythm rhythm = new Rhythm();
  private final Bursts bursts = new Bursts();
  private final Window window;
  final Tracer tracer;
  private int tasks;
  private long failed;
  private long timerFirings;
  private long clockFirings;
  private long busyNs;
  private long backPressureNs;
  private long runQueueNs;
  private long throttledNs;

  /** A spout's messages that await their ack, and how many may for each task. Zero is no limit. */
  private long pending;

  private long maxPending;

  private long inputsSinceFiring;
  private long lastFiringAt;
  private long lastArrivalAt;

  /** The firing in progress on the executor's thread, and for a spout when it began. */
  private final Firing foreground = new Firing();

  private long foregroundAt;

  /** The firing in progress on other threads. */
  private final Firing background = new Firing();

  private Stopwatch backgroundWatch;
  private long backgroundAt;
  private long backgroundEmitAt;
  private long backgroundCpuNs;

  /** The data inputs that subprocesses have answered. */
  private long answeredInputs;

  /** How long a periodic job has lately rested between two firings. */
  private long clockRestNs;

  Meter(
      boolean spout,
      boolean coordinator,
      Sizer sizer,
      IntFunction<String> componentOfTask,
      Window window,
      Tracer tracer) {
    this.window = window;
    this.tracer = tracer;
    this.spout = spout;
    this.coordinator = coordinator;
    this.sizer = sizer;
    this.componentOfTask = componentOfTask;
  }

  private Tally tally(String key) {
    return tallies.computeIfAbsent(key, absent -> new Tally());
  }

  synchronized void addTask() {
    tasks++;
  }

  synchronized void limitPending(long forEachTask) {
    maxPending = forEachTask;
  }

  /** A spout's message was acked or has failed. Without ackers, it was never pending. */
  synchronized void settled(boolean hasFailed) {
    failed += hasFailed ? 1 : 0;
    pending = Math.max(0, pending - 1);
  }

  synchronized void addSubprocess(Subprocess subprocess) {
    subprocesses.add(subprocess);
  }

  private boolean isData(String stream) {
    return coordinator ? !stream.startsWith("__") : !Upkeep.isStream(stream);
  }

  synchronized void emitted(
      Stopwatch watch, int task, String stream, List<Object> values, Collection<Integer> targets) {
    Firing firing = addToFiring(watch, stream, values, targets);
    if (firing != null && tracer.isSource() && firing.sends.isEmpty()) {
      firing.emittedAt = System.nanoTime();
      firing.leadNs = watch.takeLeadNs(firing.emittedAt);
    }
    tracer.emitted(task, targets, firing);
  }

  /** Returns the firing that the tuple is part of, or null if it is no data. */
  private Firing addToFiring(
      Stopwatch watch, String stream, List<Object> values, Collection<Integer> targets) {
    Output output = outputs.get(stream);
    if (output == null) {
      if (stream.startsWith("__") && !stream.startsWith("__ack")) {
        return null;
      }
      output = new Output(stream, isData(stream));
      outputs.put(stream, output);
    }
    sizer.offer(values, output.sampling);
    output.deliverTo(targets);
    if (!output.isData) {
      output.emits.add(1);
      pending += spout && stream.equals(Acker.ACKER_INIT_STREAM_ID) ? 1 : 0;
      return null;
    }
    if (watch.subprocess != null) {
      watch.subprocess.firing.add(output);
      return watch.subprocess.firing;
    }
    if (watch.onExecutor) {
      emittedInForeground(watch, output);
      return foreground;
    }
    emittedInBackground(watch, output);
    return background;
  }

  private void emittedInForeground(Stopwatch watch, Output output) {
    watch.meter = this;
    if (spout) {
      // Nothing marks the end of nextTuple, but a second tuple on a stream is a new message.
      if (foreground.hasEmittedOn(output)) {
        paused(watch);
        foregroundAt = watch.wallNs;
      } else if (foreground.isEmpty()) {
        foregroundAt = System.nanoTime();
      }
    }
    foreground.add(output);
  }

  private void emittedInBackground(Stopwatch watch, Output output) {
    watch.lap();
    // A thread that only lost its core in the middle of a firing has not rested.
    long restNs = watch == backgroundWatch ? watch.lapBlockedNs : watch.wallNs - backgroundEmitAt;
    boolean rested = restNs > Math.max(MAX_REST_NS, clockRestNs / PAUSES_IN_REST);
    if (rested && watch == backgroundWatch && watch.isPeriodic()) {
      clockRestNs = (clockRestNs + Math.min(restNs, MAX_OPEN_NS)) / 2;
    }
    if (rested || spout && background.hasEmittedOn(output)) {
      closeBackground();
    }
    if (background.isEmpty()) {
      backgroundAt = watch.wallNs;
      takeInputs(background);
      window.isEventTime |= watch.makesWatermarks;
      clockFirings += watch.isPeriodic() ? 1 : 0;
    }
    backgroundWatch = watch;
    backgroundEmitAt = watch.wallNs;
    backgroundCpuNs += Math.max(0, watch.lapCpuNs);
    background.add(output);
  }

  private void closeBackground() {
    if (!background.isEmpty()) {
      timerFirings++;
      close(background, backgroundAt, false);
      firingCpu.add(backgroundCpuNs);
      backgroundCpuNs = 0;
    }
  }

  synchronized void executed(Stopwatch watch, int from, int to, String sender, String stream) {
    watch.meter = this;
    long began = watch.wallNs;
    endLap(watch);
    boolean tick = sender.equals("__system");
    boolean data = !tick && count(sender, stream);
    if (data) {
      inputsSinceFiring++;
      arrivalGaps.add(lastArrivalAt == 0 ? -1 : began - lastArrivalAt);
      lastArrivalAt = began;
    }
    if (!tick) {
      tracer.executed(from, to, data, watch.wallNs);
    }
    tracer.readMail();
    if (!foreground.isEmpty()) {
      countTick(tick);
      closeForeground(watch, watch.wallNs, data);
    } else {
      (data ? quietCpu : upkeepCpu).add(watch.lapCpuNs);
      (data ? quietBlocked : upkeepBlocked).add(watch.lapBlockedNs);
    }
  }

  /** Counts a tuple, and returns whether the component is there to work on such tuples. */
  private boolean count(String sender, String stream) {
    Map<String, Input> ofSender = inputs.computeIfAbsent(sender, absent -> new HashMap<>());
    Input input = ofSender.get(stream);
    if (input == null) {
      // Only an acker is given acks to execute.
      input = new Input(isData(stream) || stream.startsWith("__ack"));
      ofSender.put(stream, input);
    }
    input.tuples++;
    return input.isData;
  }

  /** A subprocess has finished with a tuple, and has taken {@code taken} since it last fired. */
  synchronized void answered(Firing firing, boolean tick, long taken) {
    countTick(tick);
    answeredInputs += taken;
    tracer.ancestry.begin(firing, answeredInputs, taken);
    close(firing, System.nanoTime(), !tick);
  }

  /** The executor is about to wait, so what a spout has emitted is complete. */
  void paused(Stopwatch watch) {
    if (spout) {
      synchronized (this) {
        if (!foreground.isEmpty()) {
          endLap(watch);
          closeForeground(watch, foregroundAt, false);
        }
      }
    }
  }

  synchronized void heldBack(long nanos) {
    backPressureNs += nanos;
  }

  /** The executor has waited with nothing to do, which for a spout may be for want of acks. */
  synchronized void idled(long nanos) {
    if (spout) {
      throttledNs += maxPending > 0 && pending >= maxPending * tasks ? nanos : 0;
    } else {
      idleWaits.add(nanos);
      tracer.readMail();
    }
  }

  private void endLap(Stopwatch watch) {
    watch.lap();
    busyNs += watch.lapWallNs;
    runQueueNs += watch.takeRunQueueNs();
  }

  private void countTick(boolean tick) {
    timerFirings += tick ? 1 : 0;
    clockFirings += tick ? 1 : 0;
  }

  private void takeInputs(Firing firing) {
    tracer.ancestry.begin(firing, tracer.ancestry.inputs(), inputsSinceFiring);
    inputsSinceFiring = 0;
  }

  private void closeForeground(Stopwatch watch, long at, boolean isOnInput) {
    takeInputs(foreground);
    close(foreground, at, isOnInput);
    firingCpu.add(watch.lapCpuNs);
    firingBlocked.add(watch.lapBlockedNs);
  }

  private void close(Firing firing, long at, boolean isOnInput) {
    firingEmits.add(firing.close());
    firingInputs.add(firing.taken);
    firingGaps.add(lastFiringAt == 0 ? -1 : at - lastFiringAt);
    lastFiringAt = at;
    rhythm.fired(at);
    // The messages of a burst are born together, and each waits for the work on those before it.
    firing.leadNs = bursts.fired(at, firing.leadNs);
    tracer.fired(firing, at, isOnInput);
  }

  /**
   * Adds what was measured since the last call to a record. {@code subscriptions} are its inputs,
   * each with {@code from} and {@code stream}.
   */
  synchronized void drainInto(Map<String, Object> record, List<Map<String, String>> subscriptions) {
    if (System.nanoTime() - backgroundAt > MAX_OPEN_NS) {
      closeBackground();
    }
    record.put("own_tasks", tasks);
    record.put("failed", failed);
    record.put("busy_ns", busyNs);
    record.put("back_pressure_ns", backPressureNs);
    record.put("throttled_ns", throttledNs);
    record.put("run_queue_ns", runQueueNs);
    record.put("timer_firings", timerFirings);
    record.put("clock_firings", clockFirings);
    failed = 0;
    busyNs = 0;
    backPressureNs = 0;
    throttledNs = 0;
    runQueueNs = 0;
    timerFirings = 0;
    clockFirings = 0;
    tallies.forEach((key, tally) -> record.put(key, tally.drain()));
    rhythm.drainInto(record);
    bursts.drainInto(record);
    window.addTo(record);
    tracer.drainInto(record);
    List<Object> received = new ArrayList<>();
    for (Map<String, String> subscription : subscriptions) {
      Input counted =
          inputs
              .getOrDefault(subscription.get("from"), Collections.emptyMap())
              .get(subscription.get("stream"));
      Map<String, Object> input = new LinkedHashMap<>(subscription);
      input.put("tuples", counted == null ? 0 : counted.tuples);
      received.add(input);
    }
    inputs.clear();
    record.put("inputs", received);
    List<Object> sent = new ArrayList<>();
    outputs.values().forEach(output -> sent.add(output.drain(componentOfTask)));
    record.put("outputs", sent);
    if (!subprocesses.isEmpty()) {
      List<Object> shells = new ArrayList<>();
      subprocesses.forEach(subprocess -> shells.add(subprocess.drain()));
      record.put("subprocesses", shells);
    }
  }
}
