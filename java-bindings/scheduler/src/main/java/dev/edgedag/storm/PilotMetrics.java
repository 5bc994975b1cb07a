package dev.edgedag.storm;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.Metric;
import com.codahale.metrics.MetricSet;
import dev.edgedag.Plan;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.storm.metric.StormMetricsRegistry;

/** What the status says of each topology on autopilot, as gauges of Nimbus. */
final class PilotMetrics {
  private final StormMetricsRegistry registry;
  private final Map<Pilot, MetricSet> registered = new HashMap<>();

  PilotMetrics(StormMetricsRegistry registry) {
    this.registry = registry;
  }

  /** A latency that is not known is NaN. */
  void add(Pilot pilot, AdaptationState state) {
    Map<String, Gauge<?>> gauges =
        Map.of(
            "phase", () -> pilot.shownPhase().toString(),
            "measured-latency-ms", () -> Objects.requireNonNullElse(pilot.measuredMs(), Double.NaN),
            "predicted-latency-ms",
                () ->
                    Optional.ofNullable(state.plan())
                        .flatMap(Plan::latency)
                        .map(Plan.Latency::mean)
                        .orElse(Double.NaN),
            "tuples-per-s",
                () ->
                    Optional.ofNullable(pilot.reading)
                        .map(one -> one.offered().mean())
                        .orElse(Double.NaN),
            "last-move", () -> pilot.lastMove);
    Map<String, Metric> named = new HashMap<>();
    gauges.forEach(
        (key, gauge) -> {
          String name = "edgedag:" + Values.fileName(pilot.name) + ":" + key;
          // Two names may differ only in characters that a metric's name cannot have.
          if (registered.values().stream()
              .noneMatch(other -> other.getMetrics().containsKey(name))) {
            named.put(name, gauge);
          }
        });
    registered.put(pilot, () -> named);
    registry.registerAll(registered.get(pilot));
  }

  void remove(Pilot pilot) {
    Optional.ofNullable(registered.remove(pilot)).ifPresent(registry::removeAll);
  }
}
