package peer;

import ai.timefold.solver.core.api.score.buildin.hardsoftlong.HardSoftLongScore;
import ai.timefold.solver.core.api.score.calculator.IncrementalScoreCalculator;
import java.util.Arrays;

/** Scores a move in time proportional to the operator's streams, as the engine does. */
public final class Scorer implements IncrementalScoreCalculator<Placement, HardSoftLongScore> {
  private static final int UP = 3;
  private static final int DOWN = 4;

  private Tables tables;
  private int[] at;
  private long[][] load;
  private long overload;
  private long cost;

  /** Timefold calls this. */
  public Scorer() {}

  @Override
  public void resetWorkingSolution(Placement placement) {
    tables = placement.tables;
    at = new int[placement.operators.size()];
    Arrays.fill(at, -1);
    load = new long[tables.room().length][DOWN + 1];
    overload = 0;
    cost = 0;
    placement.operators.forEach(operator -> post(operator, 1));
  }

  private void charge(int node, int kind, double amount, int sign) {
    long room = (long) (1e6 * tables.room()[node][kind]);
    overload -= Math.max(0, load[node][kind] - room);
    load[node][kind] += sign * (long) Math.ceil(1e6 * amount);
    overload += Math.max(0, load[node][kind] - room);
  }

  private void post(Operator operator, int sign) {
    if (operator.node == null) {
      return;
    }
    int node = operator.node;
    at[operator.index] = node;
    cost += sign * (long) (1e9 * tables.running()[operator.index][node]);
    for (int kind = 0; kind < UP; kind++) {
      charge(node, kind, tables.needs()[operator.index][kind], sign);
    }
    for (int index : operator.streams) {
      double[] stream = tables.streams()[index];
      int from = at[(int) stream[0]];
      int to = at[(int) stream[1]];
      if (from >= 0 && to >= 0 && from != to) {
        cost +=
            sign
                * (long)
                    (1e9
                        * stream[2]
                        * (tables.latency()[from][to] + stream[3] * tables.pace()[from][to]));
        charge(from, UP, stream[4], sign);
        charge(to, DOWN, stream[4], sign);
      }
    }
    at[operator.index] = sign > 0 ? node : -1;
  }

  @Override
  public void beforeVariableChanged(Object operator, String variable) {
    post((Operator) operator, -1);
  }

  @Override
  public void afterVariableChanged(Object operator, String variable) {
    post((Operator) operator, 1);
  }

  @Override
  public void beforeEntityAdded(Object operator) {}

  @Override
  public void afterEntityAdded(Object operator) {
    post((Operator) operator, 1);
  }

  @Override
  public void beforeEntityRemoved(Object operator) {
    post((Operator) operator, -1);
  }

  @Override
  public void afterEntityRemoved(Object operator) {}

  @Override
  public HardSoftLongScore calculateScore() {
    return HardSoftLongScore.of(-overload, -cost);
  }
}
