package dev.edgedag;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;

/** How a plan fares with more load, a node lost, or one upgrade. Values are those of the goal. */
public final class WhatIf {
  private record Loss(String node, Double value) {}

  private record Upgrade(Plan.Usage doubled, double value) {}

  private record Fields(
      Double growthFactor, Plan.Usage breaksFirst, List<Loss> losses, List<Upgrade> upgrades) {}

  private final String json;
  private final Fields fields;

  WhatIf(byte[] json) {
    this.json = Native.text(json);
    this.fields = Native.RESULTS.fromJson(this.json, Fields.class);
  }

  /** The greatest factor on all rates that breaks nothing. It is infinite if none does. */
  public double growthFactor() {
    return Plan.optional(fields.growthFactor).orElse(Double.POSITIVE_INFINITY);
  }

  /** What breaks just past that. */
  public Optional<Plan.Usage> breaksFirst() {
    return Optional.ofNullable(fields.breaksFirst);
  }

  /** For each node in use, the worst first: the value without it, if a feasible plan was found. */
  public Map<String, OptionalDouble> losses() {
    Map<String, OptionalDouble> losses = new LinkedHashMap<>();
    fields.losses.forEach(loss -> losses.put(loss.node, Plan.optional(loss.value)));
    return losses;
  }

  /** For each resource that helps when doubled, the most helpful first: the value then. */
  public Map<Plan.Usage, Double> upgrades() {
    Map<Plan.Usage, Double> upgrades = new LinkedHashMap<>();
    fields.upgrades.forEach(upgrade -> upgrades.put(upgrade.doubled, upgrade.value));
    return upgrades;
  }

  /** All of it, as {@code edgedag what-if --json} prints it. */
  public String toJson() {
    return json;
  }
}
