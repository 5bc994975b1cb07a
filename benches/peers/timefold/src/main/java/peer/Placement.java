package peer;

import ai.timefold.solver.core.api.domain.solution.PlanningEntityCollectionProperty;
import ai.timefold.solver.core.api.domain.solution.PlanningScore;
import ai.timefold.solver.core.api.domain.solution.PlanningSolution;
import ai.timefold.solver.core.api.score.buildin.hardsoftlong.HardSoftLongScore;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** All operators. The hard score is the overload, and the soft score the cost in picoseconds. */
@PlanningSolution
public final class Placement {
  Tables tables;
  @PlanningEntityCollectionProperty List<Operator> operators = new ArrayList<>();
  @PlanningScore HardSoftLongScore score;

  /** Timefold calls this. */
  public Placement() {}

  Placement(Tables tables) {
    this.tables = tables;
    Integer[] nodes = IntStream.range(0, tables.room().length).boxed().toArray(Integer[]::new);
    double[][] streams = tables.streams();
    for (double[] allowed : tables.allowed()) {
      Operator operator = new Operator();
      operator.index = operators.size();
      operator.allowed = Arrays.stream(allowed).mapToObj(node -> nodes[(int) node]).toList();
      operator.node = allowed.length == 1 ? operator.allowed.get(0) : null;
      operator.streams =
          IntStream.range(0, streams.length)
              .filter(at -> streams[at][0] == operator.index || streams[at][1] == operator.index)
              .toArray();
      operators.add(operator);
    }
  }
}
