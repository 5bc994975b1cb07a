package dev.edgedag.storm;

import dev.edgedag.EdgeDagException;
import dev.edgedag.Plan;
import java.util.*;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.storm.scheduler.Cluster;

/** Moves the executors of a healthy topology when a better plan has become possible. */
record Adaptation(
    ProblemBuilder builder,
    Engine engine,
    GivenPlan given,
    AdaptationState state,
    Cluster cluster) {
  /**
   * Re-places the topology if that pays for the restarts and is allowed. Returns what then runs,
   * and adds to {@code news} what it did or would do.
   */
  Proposal adapt(Proposal now, List<String> news) {
    NimbusSettings settings = builder.settings();
    Layout running = now.layout();
    Layout empty = running.without(builder.rules().application.topology.getExecutors());
    Designer designer = new Designer(builder, engine, given, empty, running);
    Engine.Answer better;
    try {
      better =
          engine.search(
              empty,
              running,
              designer.ties,
              limits ->
                  engine
                      .surviving(limits, running.placement(), false)
                      .minGain(settings.minGain)
                      .restart(settings.restart)
                      .horizon(settings.horizon));
    } catch (EdgeDagException fault) {
      news.add(fault.getMessage());
      return now;
    }
    List<Plan.Move> moves = better.plan().moves();
    Set<Host> touched =
        moves.stream()
            .flatMap(move -> Stream.concat(move.from().stream(), move.to().stream()))
            .map(builder.machines()::host)
            .collect(Collectors.toSet());
    Layout rest = running.without(Designer.executorsOn(running, touched));
    Optional<Proposal> next = moves.isEmpty() ? Optional.empty() : designer.follow(rest, better);
    if (next.isEmpty()) {
      return now;
    }
    String listed = String.join(", ", moves.stream().map(Plan.Move::toString).toList());
    if (settings.adapt == NimbusSettings.Adapt.ADVISE || state.isCoolingDown()) {
      String when = settings.adapt == NimbusSettings.Adapt.ADVISE ? "" : "after the cool-down ";
      news.add(
          when + "it would move " + listed + ", for a " + Status.prediction(next.get().plan()));
      return now;
    }
    next.get().layout().deploy(cluster);
    int restarts = running.workers.size() - rest.workers.size();
    news.add("moved " + listed + ", which restarts " + restarts + " worker(s)");
    state.noteMove();
    state.replacements++;
    return next.get();
  }
}
