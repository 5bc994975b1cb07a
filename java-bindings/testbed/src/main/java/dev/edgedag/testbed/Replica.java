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
  /** A tuple stands for {@code weight} source messages, born at that mean time in microseconds. */
  static final Fields FIELDS = new Fields("key", "weight", "born", "payload");

  private static final int JOIN_BACKLOG = 64;

  private record Lineage(double weight, double born) {}

  private final Blueprint blueprint;
  private final Keys keys;
  private final List<Keys> outputs;
  private final double mips;
  private final BiConsumer<String, List<Object>> emitter;
  private final Random random = new Random();
  private final Map<String, Deque<Lineage>> lanes = new HashMap<>();
  private final Map<String, Long> arrivals = new HashMap<>();
  private final Map<String, Long> controlDue = new HashMap<>();
  private ScheduledExecutorService timer;
  private long windowDue;
  private int turn;
  private long deliveries;
  private double deliveredWeight;
  private double deliveredLatency;
  private long reportDue = System.nanoTime();

  /** A host that the problem names computes at that node's speed, and any other at 2,451 MIPS. */
  Replica(Blueprint blueprint, BiConsumer<String, List<Object>> emitter) {
    this.blueprint = blueprint;
    this.keys = blueprint.operator();
    this.outputs = Blueprint.data(blueprint.outputs());
    this.mips = blueprint.mipsOfHost().getOrDefault(host(), 2451.0);
    this.emitter = emitter;
    windowDue = System.nanoTime() + (long) (1e6 * keys.number("window_ms", 0));
  }

  /** Calls {@link #tick} from a thread of its own, if there is anything to time. */
  void startTimer() {
    if (keys.all().containsKey("window_ms") || outputs.size() < blueprint.outputs().size()) {
      timer = Executors.newSingleThreadScheduledExecutor();
      timer.scheduleAtFixedRate(this::tick, 1, 1, TimeUnit.MILLISECONDS);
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

  /** Closes the time window and sends control messages, as they fall due. */
  synchronized void tick() {
    long now = System.nanoTime();
    if (keys.all().containsKey("window_ms") && now - windowDue >= 0) {
      windowDue += (long) (1e6 * keys.number("window_ms", 0));
      fire(Integer.MAX_VALUE);
    }
    for (Keys stream : blueprint.outputs()) {
      while (stream.is("control")
          && now - controlDue.computeIfAbsent(stream.id(), id -> now) >= 0) {
        controlDue.merge(
            stream.id(),
            (long) (1e9 * blueprint.replicas() / stream.number("rate_per_s", 1)),
            Long::sum);
        send(stream, new Lineage(0, 0));
      }
    }
  }

  synchronized void accept(String stream, double weight, double born) {
    int inputs = (int) keys.number("in", 1);
    int streams = Blueprint.data(blueprint.inputs()).size();
    boolean timed = keys.all().containsKey("window_ms");
    if (weight == 0) {
      boolean neverFires = streams == 0 && !keys.all().containsKey("rate_per_s");
      compute(
          keys.number("instructions_per_input_m", 0)
              + (neverFires ? keys.number("instructions_m", 0) : 0));
      return;
    }
    boolean joins = keys.is("join") && !timed && streams > 1;
    Deque<Lineage> lane = lanes.computeIfAbsent(joins ? stream : "", absent -> new ArrayDeque<>());
    lane.add(new Lineage(weight, born));
    if (joins) {
      // A stream that has brought a tenth more than the slowest is faster, and keeps only its
      // newest.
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
    List<Lineage> taken = new ArrayList<>();
    for (Deque<Lineage> lane : lanes.values()) {
      for (int count = 0; count < fromEachLane && !lane.isEmpty(); count++) {
        taken.add(lane.remove());
      }
    }
    if (taken.isEmpty()) {
      return;
    }
    double weight = taken.stream().mapToDouble(Lineage::weight).sum();
    Lineage merged =
        new Lineage(
            weight, taken.stream().mapToDouble(one -> one.born * (one.weight / weight)).sum());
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

  /** Spins until this thread has had that much of a CPU. */
  private void compute(double millionInstructions) {
    var threads = ManagementFactory.getThreadMXBean();
    long until = threads.getCurrentThreadCpuTime() + (long) (1e9 * millionInstructions / mips);
    while (threads.getCurrentThreadCpuTime() < until) {
      Thread.onSpinWait();
    }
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
    byte[] payload =
        new byte[(int) stream.number("message_bytes", keys.number("message_bytes", 0))];
    emitter.accept(stream.id(), List.of(random.nextInt(), lineage.weight, lineage.born, payload));
  }

  /** Writes at most one line a second to the worker's log. */
  private void record(Lineage lineage) {
    deliveries++;
    deliveredWeight += lineage.weight;
    deliveredLatency += lineage.weight * (nowMicros() - lineage.born);
    if (System.nanoTime() - reportDue >= 0) {
      LoggerFactory.getLogger(Replica.class)
          .info(
              "latency mean_ms={} weight={} tuples={} sink={}",
              Math.round(deliveredLatency / deliveredWeight) / 1e3,
              deliveredWeight,
              deliveries,
              blueprint.name());
      reportDue = System.nanoTime() + 1_000_000_000;
      deliveries = 0;
      deliveredWeight = 0;
      deliveredLatency = 0;
    }
  }
}
