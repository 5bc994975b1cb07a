package dev.edgedag.storm;

import dev.edgedag.*;
import dev.edgedag.EdgeDagException;
import dev.edgedag.Plan;
import dev.edgedag.Problem;
import dev.edgedag.Settings;
import java.time.Duration;
import java.util.*;
import java.util.function.UnaryOperator;

/** Runs the engine on one topology, within its share of a round. */
final class Engine {
  /**
   * A plan, the file of its problem if plans are saved, and whether the memory in both is memory.
   */
  record Answer(Plan plan, byte[] problem, boolean isTrueToMemory) {
    /** Whether it keeps all limits as long as nothing is lost. No limit gives way for a standby. */
    boolean runs() {
      return plan.feasible()
          || !plan.violations().isEmpty()
              && plan.violations().stream().allMatch(one -> one.without().isPresent());
    }
  }

  /** Each of these takes up to a millisecond on a small topology. */
  private static final long MOVES_EACH = 400;

  private static final long EVENTS_EACH = 8_000;

  /** With hundreds of executors, more moves than these gain little over the greedy start. */
  private static final long MAX_MOVES = 30_000;

  /** Every topology is given the work of this many executors more than it has. */
  private static final int SMALLEST = 15;

  /**
   * After a search, each executor must still be seated in a worker and priced, often twice. That
   * cannot be cut short, so the search leaves this much time for it.
   */
  private static final double SEATING_NS_EACH = 120_000;

  private final ProblemBuilder builder;
  private final Application application;
  private final Settings requirements;
  private final long deadline;

  /** The standbys that were last known to hold. Each search for standbys tries them first. */
  private Map<String, List<String>> standby;

  Engine(ProblemBuilder builder, Standbys known, long deadline) {
    standby = known.byComponent();
    this.builder = builder;
    this.application = builder.rules().application;
    this.deadline = deadline;
    requirements = application.demands.toSettings();
  }

  /** An engine for the same topology and time, under other pins. */
  Engine on(ProblemBuilder other) {
    Engine engine = new Engine(other, Standbys.NONE, deadline);
    engine.standby = standby;
    return engine;
  }

  /**
   * Small topologies get little work, however much time there is. It is counted in moves and
   * events, so that a busy Nimbus finds the same plan as an idle one for as long as the round has
   * time.
   */
  private Settings limits() {
    double leftNs = Math.max(1e6, deadline - System.nanoTime());
    int executors = application.topology.getExecutors().size();
    double unreservedNs = Math.max(1e6, leftNs - SEATING_NS_EACH * executors);
    return requirements
        .evaluations(Math.min(MAX_MOVES, MOVES_EACH * (SMALLEST + executors)))
        .events(EVENTS_EACH * (SMALLEST + executors / 10))
        .timeLimit(Duration.ofNanos((long) (0.55 * unreservedNs)))
        .simulationTimeLimit(Duration.ofNanos((long) (0.15 * leftNs)));
  }

  /**
   * Searches for the hosts of what {@code start} lacks. If nothing fits, the plan is the least bad.
   */
  Answer search(Layout start, Layout running, Ties ties, UnaryOperator<Settings> how) {
    Answer first = null;
    for (ProblemBuilder.Memory memory : ProblemBuilder.Memory.values()) {
      for (boolean favourites : new boolean[] {true, false}) {
        boolean countsCpu = memory == ProblemBuilder.Memory.CPU_INSTEAD;
        if (favourites && !builder.rules().hasFavourites()
            || countsCpu && !builder.rules().asksForCpu) {
          continue;
        }
        ProblemBuilder.Scope scope = new ProblemBuilder.Scope(favourites, memory, 1);
        try (Problem problem = builder.toSearch(start, running, ties, scope)) {
          Answer answer = new Answer(problem.place(how.apply(limits())), file(problem), !countsCpu);
          if (answer.runs()) {
            standby = answer.plan.standby().isEmpty() ? standby : answer.plan.standby();
            return answer;
          }
          first = first == null && !countsCpu ? answer : first;
        } catch (EdgeDagException fault) {
          // Rules may contradict each other only because the favoured hosts are so few.
          if (!favourites) {
            throw fault;
          }
        }
      }
    }
    return first;
  }

  /**
   * The best plan in which each bolt between the ends may have up to {@code growth} times its
   * executors.
   */
  Plan withMoreReplicas(Layout empty, Layout running, Ties ties, int growth) {
    ProblemBuilder.Scope scope =
        new ProblemBuilder.Scope(false, ProblemBuilder.Memory.IGNORED, growth);
    try (Problem problem = builder.toSearch(empty, running, ties, scope)) {
      return problem.place(limits());
    }
  }

  /** Has a search start from a placement, and look for the standbys that the topology asks for. */
  Settings surviving(Settings limits, Map<String, List<String>> placement, boolean keep) {
    Settings surviving = limits.survive(application.demands.survive);
    // From a start that must be kept, the engine would not trade the plan for one that survives.
    return placement.isEmpty() ? surviving : surviving.startingFrom(placement, standby, keep);
  }

  /** Predicts what a layout does. One that lacks executors has no prediction. */
  Proposal price(Layout layout) {
    if (!layout.isComplete()) {
      return new Proposal(layout, null, null, null);
    }
    try (Problem problem = builder.toPrice(layout, builder.settings().saveFolder != null)) {
      Plan plan = problem.simulate("the workers", layout.toPlan(), limits());
      return new Proposal(layout, plan, file(problem), null);
    } catch (EdgeDagException | IllegalStateException | UnsatisfiedLinkError fault) {
      return new Proposal(layout, null, null, fault.getMessage());
    }
  }

  /** The file of a complete layout's problem, with every host. */
  byte[] fileOf(Layout layout) {
    try (Problem problem = builder.toPrice(layout, true)) {
      return problem.toBytes(Problem.Format.JSON);
    }
  }

  private byte[] file(Problem problem) {
    return builder.settings().saveFolder == null ? null : problem.toBytes(Problem.Format.JSON);
  }
}
