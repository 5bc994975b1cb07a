package dev.edgedag.storm;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.storm.Config;
import org.apache.storm.scheduler.ExecutorDetails;
import org.apache.storm.utils.Time;

/** Judges the move that is on trial by what is measured after it, and finds the way back. */
record Check(Pilot pilot, Machines machines, NimbusSettings settings) {
  /** It must be worse at this many looks in a row. */
  private static final int LOOKS = 2;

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
    if (!pilot.isFresh) {
      return false;
    }
    Optional<String> broken =
        pilot.inbox.restarts() > 0 ? Optional.of("a worker restarted") : pilot.blindness();
    Optional<String> worse =
        pilot.reading == null || trial.baseline() == null
            ? Optional.empty()
            : worse(trial.baseline(), running);
    pilot.urges = broken.or(() -> worse).isPresent() ? pilot.urges + 1 : 0;
    if (pilot.urges >= LOOKS) {
      return giveUp(broken.or(() -> worse).orElseThrow());
    }
    boolean isInDoubt =
        pilot.urges > 0
            || pilot.reading == null
            || trial.baseline() != null
                && pilot.reading.failsMoreThan(trial.baseline()).isPresent();
    if (!isInDoubt) {
      pilot.conclude(Memory.Result.KEPT, null);
    }
    return false;
  }

  /** The tuples that the move itself lost fail up to two time-outs after the last worker is up. */
  private Optional<String> worse(Reading baseline, Layout running) {
    double timeoutS =
        Values.number(
            running.rules.application.topology.getConf().get(Config.TOPOLOGY_MESSAGE_TIMEOUT_SECS),
            30);
    double replaysEndNs =
        settings.launch.toNanos()
            + 2e9 * timeoutS
            + pilot.tick.toNanos() * pilot.reading.intervals();
    boolean areReplaysOver = Time.nanoTime() - pilot.since > replaysEndNs;
    return pilot
        .reading
        .slowerThan(baseline)
        .or(() -> pilot.reading.failsMoreThan(baseline).filter(any -> areReplaysOver));
  }

  /** Ends the trial, since Nimbus has timed one of its workers out. */
  void failOnTimeOut() {
    giveUp("a worker was timed out");
  }

  /** A move is not to blame for a host that went down. */
  private boolean giveUp(String cause) {
    List<String> lost =
        pilot.memory.trial.after().stream()
            .map(Memory.Seat::host)
            .filter(host -> !machines.host(host).isPresent())
            .distinct()
            .toList();
    pilot.conclude(
        lost.isEmpty() ? Memory.Result.UNDONE : Memory.Result.INTERRUPTED,
        lost.isEmpty() ? cause : Values.some(lost) + " went down");
    return lost.isEmpty();
  }

  /**
   * The workers as they were, if their hosts still have slots for them. {@code empty} has none yet.
   */
  Optional<Layout> restored(List<Memory.Seat> seats, Layout empty) {
    Map<Integer, ExecutorDetails> executors = new HashMap<>();
    empty.rules.application.executors().forEach(one -> executors.put(one.getStartTask(), one));
    for (Memory.Seat seat : seats) {
      Optional<Supervisor> free =
          machines.host(seat.host()).supervisors.stream()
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
    return Optional.of(empty).filter(Layout::isComplete);
  }
}
