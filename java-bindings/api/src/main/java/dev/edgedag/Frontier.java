package dev.edgedag;

import com.google.gson.JsonObject;
import java.util.List;
import java.util.Locale;

/** The plans that no other one found beats in both latency and price. It holds no native memory. */
public final class Frontier {
  /** One of those plans. */
  public static final class Point {
    private final double meanMs;
    private final double value;
    private final Plan plan;

    private Point(PointFields fields) {
      meanMs = fields.meanMs;
      value = fields.value;
      plan = new Plan(Native.utf8(fields.plan.toString()));
    }

    /** The figure of the goal {@code MEAN}, which would do as {@link Settings#maxMeanMs}. */
    public double meanMs() {
      return meanMs;
    }

    /** In money for an hour, watts or nodes. */
    public double value() {
      return value;
    }

    /** The whole plan. */
    public Plan plan() {
      return plan;
    }
  }

  private record PointFields(double meanMs, double value, JsonObject plan) {}

  private record Fields(
      String goal, boolean complete, List<String> leftOut, List<PointFields> points) {}

  private final String json;
  private final Fields fields;
  private final List<Point> points;

  Frontier(byte[] json) {
    this.json = Native.text(json);
    fields = Native.RESULTS.fromJson(this.json, Fields.class);
    points = fields.points.stream().map(Point::new).toList();
  }

  /** What is traded against latency: money, energy or nodes. */
  public Settings.Goal goal() {
    return Settings.Goal.valueOf(fields.goal.toUpperCase(Locale.ROOT));
  }

  /** Whether every stretch between two points was searched. If not, more points may lie there. */
  public boolean complete() {
    return fields.complete;
  }

  /** The applications that fit in none of the plans. */
  public List<String> leftOut() {
    return Plan.listed(fields.leftOut);
  }

  /** From the quickest to the cheapest. It is empty if no plan is feasible. */
  public List<Point> points() {
    return points;
  }

  /** All of it, as {@code edgedag frontier --json} prints it. */
  public String toJson() {
    return json;
  }
}
