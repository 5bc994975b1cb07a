package dev.edgedag.storm;

import dev.edgedag.agent.Notes;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.storm.scheduler.ExecutorDetails;
import org.apache.storm.utils.Time;

/** What the autopilot keeps of a topology's name. Its fields are the keys of the stored note. */
final class Memory extends Notes.Note {
  private static final int MOST_MOVES = 50;

  /** Machines get mended, so a move that failed may be tried again after this. */
  private static final Duration GRUDGE = Duration.ofDays(7);

  /** A worker: its host, and the first task of each of its executors. */
  record Seat(String host, List<Integer> executors) {}

  /** A component on a host. */
  record Stay(String component, String host) {}

  /** What became of a move. */
  enum Result {
    CHECKING,
    KEPT,
    UNDONE,
    INTERRUPTED
  }

  /** A move, and what came of it. */
  static final class Move {
    long atMs;
    String what;
    String reason;
    Double predictedMs;
    Double beforeMs;
    Double afterMs;
    Result result = Result.CHECKING;

    /** Why it was not kept, or null. */
    String cause;

    /** What it brought about that was not so before. */
    List<Stay> arrivals = List.of();

    /** The hash of the placement that it led to. */
    int placement;

    /** The first placement of a topology that ran under this name before. */
    static Move byStoredProfile(Proposal proposal) {
      Move move = new Move();
      move.what = "started by its stored profile";
      move.reason = "it ran under this name before";
      move.predictedMs = proposal.fits() ? proposal.latencyMs() : null;
      return move;
    }

    @Override
    public String toString() {
      String outcome =
          result == Result.CHECKING
              ? "it is being checked"
              : "it was " + result.name().toLowerCase(Locale.ROOT);
      return "at "
          + Instant.ofEpochSecond(atMs / 1000)
          + " it "
          + what
          + ", since "
          + reason
          + ", and "
          + outcome
          + (cause == null ? "" : ": " + cause);
    }
  }

  /**
   * The latest move, while it is being checked.
   *
   * @param before the workers to go back to, or none for the default scheduler's
   * @param baseline what it must not be worse than, or null if it only has to run
   */
  record Trial(List<Seat> before, List<Seat> after, Reading baseline) {}

  long savedMs;
  String topologyId;

  /** The hash of the graph that the profile is of. */
  int graph;

  /** A problem file with the measured operators and streams, or null. */
  String profile;

  /** The hosts on which the executors of each spout and sink have run. */
  Map<String, List<String>> homes = new TreeMap<>();

  /** The latest comes last. */
  List<Move> moves = new ArrayList<>();

  Trial trial;

  /** The files of the problem and of the running plan, at the last look. Either may be null. */
  String problem;

  String plan;

  /** Whether nothing is missing that is relied on. A note may have been edited by hand. */
  boolean isWhole() {
    return homes != null
        && moves != null
        && homes.values().stream().allMatch(hosts -> isFull(hosts) && !hosts.isEmpty())
        && isFull(moves)
        && moves.stream().allMatch(move -> move.result != null && isFull(move.arrivals))
        && (trial == null
            || !moves.isEmpty()
                && areSeats(trial.before)
                && areSeats(trial.after)
                && isWhole(trial.baseline));
  }

  private static boolean isWhole(Reading reading) {
    return reading == null
        || reading.offered() != null && reading.delivered() != null && reading.failed() != null;
  }

  private static boolean areSeats(List<Seat> seats) {
    return isFull(seats)
        && seats.stream().allMatch(seat -> seat.host != null && isFull(seat.executors));
  }

  private static boolean isFull(List<?> list) {
    return list != null && list.stream().allMatch(Objects::nonNull);
  }

  Optional<Move> lastMove() {
    return moves.isEmpty() ? Optional.empty() : Optional.of(moves.get(moves.size() - 1));
  }

  /** The moves that failed outlast the others, since they are not to be repeated. */
  void add(Move move) {
    if (moves.size() >= MOST_MOVES) {
      List<Move> failed = failures().toList();
      moves.remove(
          moves.stream().filter(one -> !failed.contains(one)).findFirst().orElse(moves.get(0)));
    }
    moves.add(move);
  }

  Stream<Move> within(Duration age) {
    return moves.stream().filter(move -> Time.currentTimeMillis() - move.atMs < age.toMillis());
  }

  Stream<Move> failures() {
    return within(GRUDGE).filter(move -> move.result == Result.UNDONE);
  }

  static Seat seatOf(Layout.Worker worker) {
    return new Seat(
        worker.supervisor.host.name,
        worker.bundle.executors.stream().map(ExecutorDetails::getStartTask).sorted().toList());
  }

  static List<Seat> seatsOf(Layout layout) {
    return layout.workers.stream()
        .map(Memory::seatOf)
        .sorted(Comparator.comparing(seat -> seat.executors.get(0)))
        .toList();
  }
}
