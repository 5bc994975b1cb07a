package dev.edgedag.testbed;

import dev.edgedag.testbed.Blueprint.Keys;
import java.lang.management.ManagementFactory;
import java.time.Instant;
import java.util.*;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.apache.storm.tuple.Fields;
import org.apache.storm.utils.Utils;
import org.slf4j.LoggerFactory;

/** One replica of a synthetic operator: it gathers, really computes, and emits real bytes. */
final class Replica {
  static final Fields FIELDS = new Fields("key", "weight", "born", "sample", "windows", "payload");

  /** What a tuple takes on the wire beside its payload. */
  static final int OTHER_BYTES = 72;

  private static final int JOIN_BACKLOG = 64;

  /**
   * A tuple stands for {@code weight} source messages. On average they were {@code born} then and
   * have spent that long in {@code windows}; one of them was born at {@code sample}. Times are
   * microseconds.
   */
  record Lineage(double weight, double born, double sample, double windows) {
    static final Lineage CONTROL = new Lineage(0, 0, 0, 0);

    static Lineage bornAt(double micros) {
      return new Lineage(1, micros, micros, 0);
    }
  }

  private record Waiting(Lineage lineage, double since) {}

  private final Blueprint blueprint;
  private final Keys keys;
  private final List<Keys> outputs;
  private final double mips;
  private final BiConsumer<String, List<Object>> emitter;
  private final Random random;
  private final Map<String, Deque<Waiting>> lanes = new HashMap<>();
  private final Map<String, Long> arrivals = new HashMap<>();
  private final Map<String, Long> controlDue = new HashMap<>();
  private ScheduledExecutorService timer;

  private int turn;

  /** A host that the problem names computes at that node's speed, and any other at 2,451 MIPS. */
  Replica(Blueprint blueprint, int task, BiConsumer<String, List<Object>> emitter) {
    this.blueprint = blueprint;
    this.keys = blueprint.operator();
    this.outputs = Blueprint.data(blueprint.outputs());
    this.mips = blueprint.mipsOfHost().getOrDefault(host(), 2451.0);
    this.emitter = emitter;
    // Seeded, so that two placements meet the same messages.
    random = new Random(new SplittableRandom(task).nextLong());
    LoggerFactory.getLogger(Replica.class).info("ready");
  }

  /** Closes a bolt's time windows and sends its control messages, from a thread of its own. */
  void startTimer() {
    timer = Executors.newSingleThreadScheduledExecutor();
    long window = (long) (1e6 * keys.number("window_ms", 0));
    if (window > 0) {
      timer.scheduleAtFixedRate(this::closeWindow, window, window, TimeUnit.NANOSECONDS);
    }
    if (outputs.size() < blueprint.outputs().size()) {
      timer.scheduleAtFixedRate(this::sendDueControl, 1, 1, TimeUnit.MILLISECONDS);
    }
  }

  void stopTimer() {
    if (timer != null) {
      timer.shutdownNow();
    }
  }

  private static String host() {
    try {
      return Utils.hostname();
    } catch (java.net.UnknownHostException unknown) {
      return "";
    }
  }

  static double nowMicros() {
    Instant now = Instant.now();
    return now.getEpochSecond() * 1e6 + now.getNano() / 1e3;
  }

  synchronized void closeWindow() {
    fire(Integer.MAX_VALUE);
  }

  synchronized void sendDueControl() {
    long now = System.nanoTime();

    for (Keys stream : blueprint.outputs()) {
      while (stream.is("control")
          && now - controlDue.computeIfAbsent(stream.id(), id -> now) >= 0) {
        controlDue.merge(
            stream.id(),
            (long) (1e9 * blueprint.replicas() / stream.number("rate_per_s", 1)),
            Long::sum);
        send(stream, Lineage.CONTROL);
      }
    }
  }

  synchronized void accept(String stream, Lineage lineage) {
    int inputs = (int) keys.number("in", 1);
    int streams = Blueprint.data(blueprint.inputs()).size();
    boolean timed = keys.all().containsKey("window_ms");
    if (lineage.weight == 0) {
      boolean neverFires = streams == 0 && !keys.all().containsKey("rate_per_s");
      compute(
          keys.number("instructions_per_input_m", 0)
              + (neverFires ? keys.number("instructions_m", 0) : 0));
      return;
    }
    boolean joins = keys.is("join") && !timed && streams > 1;
    Deque<Waiting> lane = lanes.computeIfAbsent(joins ? stream : "", absent -> new ArrayDeque<>());
    lane.add(new Waiting(lineage, nowMicros()));
    if (joins) {
      // A stream a tenth ahead of the slowest is faster, and keeps only its newest.
      long brought = arrivals.merge(stream, 1L, Long::sum);
      long slowest = arrivals.size() < streams ? 0 : Collections.min(arrivals.values());
      boolean faster = brought > 1.1 * slowest + inputs;
      while (lane.size() > (faster ? inputs : (long) inputs * JOIN_BACKLOG)) {
        lane.remove();
      }
    }
    if (!timed
        && lanes.size() == (joins ? streams : 1)
        && lanes.values().stream().allMatch(each -> each.size() >= inputs)) {
      fire(inputs);
    }
  }

  private void fire(int fromEachLane) {
    List<Waiting> taken = new ArrayList<>();
    for (Deque<Waiting> lane : lanes.values()) {
      for (int count = 0; count < fromEachLane && !lane.isEmpty(); count++) {
        taken.add(lane.remove());
      }
    }
    if (taken.isEmpty()) {
      return;
    }
    Lineage merged = merge(taken);
    compute(
        keys.number("instructions_m", 0)
            + taken.size() * keys.number("instructions_per_input_m", 0));
    for (long until = System.nanoTime() + (long) (1e6 * keys.number("blocking_ms", 0));
        until - System.nanoTime() > 0; ) {
      java.util.concurrent.locks.LockSupport.parkNanos(until - System.nanoTime());
    }
    if (outputs.isEmpty()) {
      record(merged);
    }
    for (long left = outputs.isEmpty() ? 0 : whole(keys.number("out", 1)); left > 0; left--) {
      route(merged);
    }
  }

  private Lineage merge(List<Waiting> taken) {
    double now = nowMicros();
    Lineage all = Lineage.CONTROL;
    for (Waiting waiting : taken) {
      Lineage one = waiting.lineage;
      double part = one.weight / (all.weight + one.weight);
      all =
          new Lineage(
              all.weight + one.weight,
              all.born + (one.born - all.born) * part,
              random.nextDouble() < part ? one.sample : all.sample,
              all.windows + (one.windows + now - waiting.since - all.windows) * part);
    }
    return all;
  }

  /** Spins until this thread has had that much of a CPU. */
  private void compute(double millionInstructions) {
    var threads = ManagementFactory.getThreadMXBean();
    long until = threads.getCurrentThreadCpuTime() + (long) (1e9 * millionInstructions / mips);
    while (threads.getCurrentThreadCpuTime() < until) {
      Thread.onSpinWait();
    }
  }

  /** The time to a source's next message, where 1 is the mean. */
  double nextGap() {
    return keys.text("arrivals", "").equals("poisson") ? random.nextExponential() : 1;
  }

  private long whole(double mean) {
    return (long) (mean + random.nextDouble());
  }

  private void route(Lineage lineage) {
    switch (keys.text("routing", "split")) {
      case "broadcast" ->
          outputs.forEach(
              stream -> {
                for (long copies = whole(stream.number("weight", 1)); copies > 0; copies--) {
                  send(stream, lineage);
                }
              });
      case "round_robin" -> send(outputs.get(turn = (turn + 1) % outputs.size()), lineage);
      case "hash" -> send(outputs.get(random.nextInt(outputs.size())), lineage);
      default -> {
        double drawn =
            random.nextDouble()
                * outputs.stream().mapToDouble(stream -> stream.number("weight", 1)).sum();
        int index = 0;
        while (index + 1 < outputs.size()
            && (drawn -= outputs.get(index).number("weight", 1)) >= 0) {
          index++;
        }
        send(outputs.get(index), lineage);
      }
    }
  }

  private void send(Keys stream, Lineage lineage) {
    double bytes = stream.number("message_bytes", keys.number("message_bytes", 0));
    byte[] payload = new byte[(int) Math.max(0, bytes - OTHER_BYTES)];
    emitter.accept(
        stream.id(),
        List.of(
            random.nextInt(),
            lineage.weight,
            lineage.born,
            lineage.sample,
            lineage.windows,
            payload));
  }

  /** Logs the time, the weight, and the mean, sampled and window latencies, in microseconds. */
  private void record(Lineage lineage) {
    double now = nowMicros();
    LoggerFactory.getLogger(Replica.class)
        .info(
            "delivery {} {} {} {} {} {}",
            (long) now,
            lineage.weight,
            (long) (now - lineage.born),
            (long) (now - lineage.sample),
            (long) lineage.windows,
            blueprint.name());
  }
}
