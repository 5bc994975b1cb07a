package dev.edgedag.storm;

import dev.edgedag.Plan;

/**
 * A layout, with what is predicted of exactly these workers.
 *
 * @param plan null if there is no prediction
 * @param problem the file of the plan's problem, if plans are saved
 * @param fault why the engine could not be used, or null
 */
record Proposal(Layout layout, Plan plan, byte[] problem, String fault) {
  boolean fits() {
    return plan != null && plan.feasible();
  }

  /** The simulated mean latency, or the closed form where a simulation gave none. */
  double latencyMs() {
    return fits()
        ? plan.latency().map(Plan.Latency::mean).orElse(plan.costMs())
        : Double.POSITIVE_INFINITY;
  }
}
