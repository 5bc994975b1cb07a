package dev.edgedag.storm;

import dev.edgedag.Plan;
import java.util.*;
import java.util.function.Predicate;
import org.apache.storm.scheduler.ExecutorDetails;

/**
 * Where each executor of a running topology goes if its host or its site is lost. It holds only
 * names, since it is kept from round to round.
 *
 * @param plan the running placement with its standbys, or null if there are none
 * @param fault why there are none though the topology asks for them, or null
 */
record Standbys(Plan plan, String fault) {
  static final Standbys NONE = new Standbys(null, null);

  /** An executor that has lost its host, and the host that stands by for it. */
  record Move(ExecutorDetails executor, Host from, Host to) {}

  Map<String, List<String>> byComponent() {
    return plan == null ? Map.of() : plan.standby();
  }

  /**
   * The moves for those executors that {@code start} lacks whose host is lost and has a standby.
   */
  List<Move> due(Layout start, Machines machines) {
    List<Move> moves = new ArrayList<>();
    byComponent()
        .forEach(
            (name, hosts) -> {
              List<ExecutorDetails> executors = start.rules.application.executors(name);
              // A rebalance may have changed the number of executors.
              boolean isCurrent = executors != null && executors.size() == hosts.size();
              for (int nth = 0; isCurrent && nth < hosts.size(); nth++) {
                Host home = machines.host(plan.placement().get(name).get(nth));
                if (start.workerOf(executors.get(nth)) == null
                    && home.isLost()
                    && hosts.get(nth) != null) {
                  moves.add(new Move(executors.get(nth), home, machines.host(hosts.get(nth))));
                }
              }
            });
    return moves;
  }

  /** Says whether a layout has made the moves that were due. There must be some. */
  static String news(List<Move> due, Layout layout) {
    String lost = Values.some(due.stream().map(move -> move.from.name).distinct().toList());
    Predicate<Move> isMade =
        move ->
            layout.workerOf(move.executor) != null
                && layout.workerOf(move.executor).supervisor.host == move.to;
    if (!due.stream().allMatch(isMade)) {
      return "the standby for " + lost + " no longer held, so what was lost is placed afresh";
    }
    List<String> moved =
        due.stream()
            .map(move -> layout.rules.application.nameOf(move.executor) + " to " + move.to.name)
            .distinct()
            .toList();
    return "the standby for " + lost + " took over, and moved " + Values.some(moved);
  }

  /** The losses that are survived, and those that are excused. */
  List<String> summary() {
    List<String> survived = new ArrayList<>();
    List<String> excused = new ArrayList<>();
    for (Plan.Loss loss : plan == null ? List.<Plan.Loss>of() : plan.losses()) {
      if (loss.survived()) {
        survived.add(loss.lost());
      }
      loss.stranded().ifPresent(name -> excused.add(loss.lost() + " (" + name + " cannot move)"));
    }
    List<String> notes = new ArrayList<>();
    if (!survived.isEmpty()) {
      notes.add("it has a standby for the loss of " + Values.some(survived));
    }
    if (!excused.isEmpty()) {
      notes.add("excused is the loss of " + Values.some(excused));
    }
    return notes;
  }

  /** The losses that are not survived, with the first limit that stands in the way. */
  Optional<String> shortfall() {
    if (plan == null) {
      return Optional.ofNullable(fault).map(cause -> "it has no standbys: " + cause);
    }
    List<String> fatal =
        plan.losses().stream()
            .filter(loss -> !loss.survived() && !loss.excused())
            .map(Plan.Loss::lost)
            .toList();
    return plan.violations().stream()
        .findFirst()
        .map(cause -> "it would not survive the loss of " + Values.some(fatal) + ": " + cause);
  }
}
