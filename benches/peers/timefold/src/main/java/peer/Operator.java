package peer;

import ai.timefold.solver.core.api.domain.entity.PlanningEntity;
import ai.timefold.solver.core.api.domain.valuerange.ValueRangeProvider;
import ai.timefold.solver.core.api.domain.variable.PlanningVariable;
import java.util.List;

/** An operator, and the node that it is on. */
@PlanningEntity
public final class Operator {
  int index;
  int[] streams;

  @ValueRangeProvider(id = "allowed")
  List<Integer> allowed;

  @PlanningVariable(valueRangeProviderRefs = "allowed")
  Integer node;

  /** Timefold calls this. */
  public Operator() {}
}
