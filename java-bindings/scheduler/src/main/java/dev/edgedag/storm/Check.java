package dev.edgedag.storm;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.storm.Config;
import org.apache.storm.scheduler.ExecutorDetails;
import org.apache.storm.utils.Time;

/** Judges the move that is on trial by what is measured after it, and finds the way back. */
record Check(Pilot pilot, Machines machines, NimbusSettings settings) {
  /** It must be worse at this many looks in a row. */
  private static final int LOOKS = 2;

  private static final String IDLE = "no tuple has flowed since";

  /** Ends the trial if there is a verdict on these workers. Returns whether to go back. */
  boolean fails(Layout running) {
    Memory.Trial trial = pilot.memory.trial;
    List<Memory.Seat> seats = Memory.seatsOf(running);
    if (!seats.equals(trial.after())) {
      pilot.conclude(
          Memory.Result.INTERRUPTED,
          seats.equals(trial.before())
              ? "Nimbus ended before it had made it"
              : "the workers were placed anew");
      return false;
    }
    boolean isStart = trial.before().isEmpty();
    if (!pilot.steers && !isStart) {
      pilot.conclude(Memory.Result.INTERRUPTED, "the autopilot now only advises");
      return false;
    }
    if (!pilot.isFresh) {
      return false;
    }
    // Ends return to their homes whether or not they can be measured there.
    boolean mustBeHeard = pilot.steers && (isStart || trial.baseline() != null);
    Optional<String> blindness = pilot.blindness();
    Optional<String> fault =
        pilot.inbox.restarts() > 0
            ? Optional.of("a worker restarted")
            : blindness.filter(any -> mustBeHeard).or(() -> worse(trial.baseline(), running));
    pilot.urges = fault.isPresent() ? pilot.urges + 1 : 0;
    if (pilot.urges >= LOOKS) {
      return giveUp(fault.orElseThrow());
    }
    if (fault.isEmpty() && (blindness.isPresent() || isProven(trial, running))) {
      pilot.conclude(Memory.Result.KEPT, null);
    }
    return false;
  }

  /** A new submission shows whether its tuples can be sent only once some flow. */
  private boolean isProven(Memory.Trial trial, Layout running) {
    if (pilot.reading == null || trial.before().isEmpty() && pilot.isIdle()) {
      return false;
    }
    return trial.baseline() == null
        || !pilot.reading.mayFailMoreThan(trial.baseline())
        || areReplaysOver(running);
  }

  private Optional<String> worse(Reading baseline, Layout running) {
    if (baseline == null || pilot.reading == null) {
      return Optional.empty();
    }
    return pilot.isIdle()
        ? Optional.of(IDLE)
        : pilot
            .reading
            .slowerThan(baseline)
            .or(() -> pilot.reading.failsMoreThan(baseline).filter(any -> areReplaysOver(running)));
  }

  /** The tuples that the move itself lost fail up to two time-outs after the last worker is up. */
  private boolean areReplaysOver(Layout running) {
    double timeoutS =
        Values.number(
            running.rules.application.topology.getConf().get(Config.TOPOLOGY_MESSAGE_TIMEOUT_SECS),
            30);
    double replaysEndNs =
        settings.launch.toNanos()
            + 2e9 * timeoutS
            + pilot.tick.toNanos() * pilot.reading.intervals();
    return Time.nanoTime() - pilot.since > replaysEndNs;
  }

  /** Ends the trial, since Nimbus has timed one of its workers out. */
  void failOnTimeOut() {
    giveUp("a worker was timed out");
  }

  /**
   * A move is not to blame for a host that went down. Nor is it, the first time, if the flow stops,
   * since the topology may have been deactivated.
   */
  private boolean giveUp(String cause) {
    List<String> lost =
        pilot.memory.trial.after().stream()
            .map(Memory.Seat::host)
            .filter(host -> !machines.host(host).isPresent())
            .distinct()
            .toList();
    int placement = pilot.memory.lastMove().orElseThrow().placement;
    boolean isExcused =
        cause.equals(IDLE)
            && pilot.memory.moves.stream()
                .noneMatch(move -> move.placement == placement && IDLE.equals(move.cause));
    pilot.conclude(
        lost.isEmpty() && !isExcused ? Memory.Result.UNDONE : Memory.Result.INTERRUPTED,
        lost.isEmpty() ? cause : Values.some(lost) + " went down");
    return lost.isEmpty();
  }

  /**
   * The workers as they were, if their hosts still have slots for them. On a host with several
   * supervisors, a worker that has not moved keeps its own.
   */
  Optional<Layout> restored(List<Memory.Seat> seats, Layout running) {
    Layout empty = running.without(running.rules.application.topology.getExecutors());
    Map<Integer, ExecutorDetails> executors = new HashMap<>();
    empty.rules.application.executors().forEach(one -> executors.put(one.getStartTask(), one));
    Map<Memory.Seat, Supervisor> unmoved = new HashMap<>();
    running.workers.forEach(worker -> unmoved.put(Memory.seatOf(worker), worker.supervisor));
    for (Memory.Seat seat :
        seats.stream().sorted(Comparator.comparing(one -> !unmoved.containsKey(one))).toList()) {
      Optional<Supervisor> free =
          Stream.concat(
                  Stream.ofNullable(unmoved.get(seat)),
                  machines.host(seat.host()).supervisors.stream())
              .filter(one -> empty.room(one).freeSlots() > 0)
              .findFirst();
      if (free.isEmpty() || !executors.keySet().containsAll(seat.executors())) {
        return Optional.empty();
      }
      empty.add(
          new Bundle(empty.rules, seat.executors().stream().map(executors::get).toList()),
          free.get(),
          null);
    }
    return Optional.of(empty)
        .filter(Layout::isComplete)
        .filter(back -> Planner.brokenRules(running).containsAll(Planner.brokenRules(back)));
  }
}
