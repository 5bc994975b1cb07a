package dev.edgedag.storm;

import java.util.*;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.storm.scheduler.ExecutorDetails;

/**
 * Executors that must share a worker. A tuple whose class Kryo does not know ends its worker the
 * first time that it is sent to another, and within one worker nothing shows it. So without
 * evidence, a stream stays within workers wherever the default scheduler would keep it so.
 */
final class Ties {
  /** Executors that are tied to each other, and the supervisors that all of them may use. */
  static final class Knot {
    final List<ExecutorDetails> executors = new ArrayList<>();
    Set<Supervisor> choices;

    /** The number of their worker in a given plan, or null. */
    private Integer number;
  }

  private final Application application;
  private final Pins pins;
  private final Map<ExecutorDetails, Knot> knots = new HashMap<>();
  private final Map<ExecutorDetails, ExecutorDetails> unsendable = new HashMap<>();

  /** {@code usual} names each executor's worker in a layout that is known to be safe. */
  Ties(Rules rules, Pins pins, GivenPlan given, Function<ExecutorDetails, Object> usual) {
    this.application = rules.application;
    this.pins = pins;
    for (ExecutorDetails executor : application.executors()) {
      Knot alone = new Knot();
      alone.executors.add(executor);
      alone.choices = pins.of(executor);
      alone.number = given.workers.get(executor);
      knots.put(executor, alone);
    }
    for (Application.Stream stream : application.streams) {
      if (stream.isUnsendable()) {
        // A local stream needs only a receiver in each sender's worker.
        boolean isLocal = stream.prefersLocal() && !crosses(application, stream, usual);
        (isLocal ? uncrossed(application, stream, usual) : List.of(application.ends(stream)))
            .forEach(this::tie);
      }
    }
    knots.forEach((executor, knot) -> unsendable.put(executor, knot.executors.get(0)));
    Set<String> parted = parted(rules);
    for (Application.Stream stream : application.streams) {
      if (!stream.mayCross() && !parted.contains(stream.from()) && !parted.contains(stream.to())) {
        uncrossed(application, stream, usual).forEach(this::tie);
      }
    }
  }

  /** The components that a setting takes away from others, or spreads over hosts. */
  private Set<String> parted(Rules rules) {
    Set<String> parted = new HashSet<>();
    application.components.forEach(
        (name, component) -> {
          List<String> others = component.names("apart");
          parted.addAll(others);
          if (!others.isEmpty() || component.isSpread() || rules.isSpread(name)) {
            parted.add(name);
          }
        });
    return parted;
  }

  /**
   * Whether a stream's tuples go from one worker to another. {@code workerOf} names each
   * executor's.
   */
  static boolean crosses(
      Application application,
      Application.Stream stream,
      Function<ExecutorDetails, Object> workerOf) {
    return uncrossed(application, stream, workerOf).isEmpty();
  }

  /** The ends of a stream in each usual worker, or nothing if a tuple goes from one to another. */
  private static Collection<List<ExecutorDetails>> uncrossed(
      Application application, Application.Stream stream, Function<ExecutorDetails, Object> usual) {
    List<ExecutorDetails> senders = application.executors(stream.from());
    List<ExecutorDetails> receivers = application.executors(stream.to());
    receivers = stream.has("global") ? receivers.subList(0, 1) : receivers;
    Map<Object, List<ExecutorDetails>> ends = new LinkedHashMap<>();
    senders.forEach(
        one -> ends.computeIfAbsent(usual.apply(one), none -> new ArrayList<>()).add(one));
    Set<Object> receiving = receivers.stream().map(usual).collect(Collectors.toSet());
    boolean stays =
        receiving.containsAll(ends.keySet()) && (stream.prefersLocal() || receiving.size() == 1);
    receivers.forEach(one -> ends.getOrDefault(usual.apply(one), new ArrayList<>()).add(one));
    return stays ? ends.values() : List.of();
  }

  /** Pins and a given plan win: executors that they keep apart are not tied. */
  private void tie(List<ExecutorDetails> executors) {
    for (ExecutorDetails executor : executors) {
      Knot one = knots.get(executors.get(0));
      Knot other = knots.get(executor);
      Set<Supervisor> choices = one == other ? Set.of() : pins.both(one.choices, other.choices);
      boolean isPlannedApart =
          one.number != null && other.number != null && !one.number.equals(other.number);
      if (!choices.isEmpty() && !isPlannedApart) {
        Knot larger = one.executors.size() >= other.executors.size() ? one : other;
        Knot smaller = larger == one ? other : one;
        larger.choices = choices;
        larger.number = one.number != null ? one.number : other.number;
        larger.executors.addAll(smaller.executors);
        smaller.executors.forEach(member -> knots.put(member, larger));
      }
    }
  }

  Knot knotOf(ExecutorDetails executor) {
    return knots.get(executor);
  }

  /** The same for executors that are joined by streams which Kryo is known to be unable to send. */
  Object unsendableGroupOf(ExecutorDetails executor) {
    return unsendable.get(executor);
  }

  boolean areOneKnot(List<ExecutorDetails> executors) {
    return executors.stream().allMatch(one -> knotOf(one) == knotOf(executors.get(0)));
  }

  /**
   * The running executors that must come along when {@code arriving} ones are placed. They were
   * placed alone while a pinned host was away, or before their stream was found to be unsendable.
   */
  Set<ExecutorDetails> matesOf(Collection<ExecutorDetails> arriving) {
    Set<Knot> pinned = new HashSet<>();
    Set<Object> groups = new HashSet<>();
    for (ExecutorDetails executor : arriving) {
      groups.add(unsendableGroupOf(executor));
      if (pins.isPinned(executor)) {
        pinned.add(knotOf(executor));
      }
    }
    return application.executors().stream()
        .filter(one -> pinned.contains(knotOf(one)) || groups.contains(unsendableGroupOf(one)))
        .collect(Collectors.toSet());
  }
}
