package dev.edgedag;

import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;

/** A placement, and what it is predicted to do. It holds no native memory. */
public final class Plan {
  /** End-to-end latency in milliseconds. */
  public static final class Latency {
    private double mean;
    private double p50;
    private double p95;
    private double p99;

    private Latency() {}

    /** The mean. */
    public double mean() {
      return mean;
    }

    /** The median. */
    public double p50() {
      return p50;
    }

    /** The 95th percentile. */
    public double p95() {
      return p95;
    }

    /** The 99th percentile. */
    public double p99() {
      return p99;
    }
  }

  /** The demand on one resource. */
  public static final class Usage {
    private String node;
    private String operator;
    private String site;
    private Map<String, String> link;
    private String resource;
    private String name;
    private String scenario;
    private String without;
    private double needed;
    private Double available;
    private String message;

    private Usage() {}

    /** The node, unless it is about a link or a site. */
    public Optional<String> node() {
      return Optional.ofNullable(node);
    }

    /** The site, if it is about one. */
    public Optional<String> site() {
      return Optional.ofNullable(site);
    }

    /** Where the link starts and ends, or nothing if it is not about one. */
    public List<String> link() {
      return link == null ? List.of() : List.of(link.get("from"), link.get("to"));
    }

    /** The operator, if it is about one of its replicas. */
    public Optional<String> operator() {
      return Optional.ofNullable(operator);
    }

    /** The key that sets the limit, such as {@code mips}. */
    public String resource() {
      return resource;
    }

    /** Which counted resource it is, if the key is {@code resources}. */
    public Optional<String> name() {
      return Optional.ofNullable(name);
    }

    /** The scenario in which this is so, unless it is the problem as it is stated. */
    public Optional<String> scenario() {
      return Optional.ofNullable(scenario);
    }

    /** The node or the site after whose loss this is so. */
    public Optional<String> without() {
      return Optional.ofNullable(without);
    }

    /** What the plan needs. */
    public double needed() {
      return needed;
    }

    /** What there is. It is infinite where there is no limit. */
    public double available() {
      return available == null ? Double.POSITIVE_INFINITY : available;
    }

    /** For a broken limit, a sentence that says whose it is and by how much. */
    @Override
    public String toString() {
      return message != null ? message : resource + " " + needed + " of " + available();
    }
  }

  /** A replica that starts, stops or goes to another node. */
  public static final class Move {
    private String operator;
    private int replica;
    private String from;
    private String to;
    private boolean forced;
    private double interruptionS;

    private Move() {}

    /** Its operator. */
    public String operator() {
      return operator;
    }

    /** Its number among the operator's replicas. */
    public int replica() {
      return replica;
    }

    /** Where it ran, unless it is new. */
    public Optional<String> from() {
      return Optional.ofNullable(from);
    }

    /** Where it will run, unless it is removed. */
    public Optional<String> to() {
      return Optional.ofNullable(to);
    }

    /** Whether it could not have stayed as it was. */
    public boolean forced() {
      return forced;
    }

    /** How long it pauses, in seconds. */
    public double interruptionS() {
      return interruptionS;
    }

    @Override
    public String toString() {
      return operator + " from " + from().orElse("nowhere") + " to " + to().orElse("nowhere");
    }
  }

  /** One of several applications. */
  public static final class Application {
    private String name;
    private boolean admitted;
    private boolean evicted;
    private Latency latencyMs;
    private List<Usage> lacked;

    private Application() {}

    /** Its name. */
    public String name() {
      return name;
    }

    /** Whether its operators are in the placement. */
    public boolean admitted() {
      return admitted;
    }

    /** Whether it ran before, and does not now. */
    public boolean evicted() {
      return evicted;
    }

    /** The simulated latency over its sinks. */
    public Optional<Latency> latency() {
      return Optional.ofNullable(latencyMs);
    }

    /** If it is left out: the limits that the least bad plan with it broke. */
    public List<Usage> lacked() {
      return listed(lacked);
    }
  }

  /** The plan in one scenario. */
  public static final class Scenario {
    private String name;
    private boolean feasible;
    private Latency latencyMs;
    private Usage fullest;

    private Scenario() {}

    /** Its name. */
    public String name() {
      return name;
    }

    /** Whether the plan keeps there every limit that loads decide. */
    public boolean feasible() {
      return feasible;
    }

    /** The simulated latency over all sinks. */
    public Optional<Latency> latency() {
      return Optional.ofNullable(latencyMs);
    }

    /** The fullest core, link or replica. */
    public Optional<Usage> fullest() {
      return Optional.ofNullable(fullest);
    }
  }

  /** The plan after the loss of one node or site. */
  public static final class Loss {
    private String lost;
    private boolean excused;
    private String stranded;
    private boolean survived;
    private Map<String, Integer> movesTo;
    private Double costMs;

    private Loss() {}

    /** The name of the node or the site. */
    public String lost() {
      return lost;
    }

    /** Whether nothing can mend it, so that it needs no standby. */
    public boolean excused() {
      return excused;
    }

    /** If it is excused: an operator there that may run nowhere else. */
    public Optional<String> stranded() {
      return Optional.ofNullable(stranded);
    }

    /** Whether it has a standby that keeps every limit and deadline. */
    public boolean survived() {
      return survived;
    }

    /** The nodes to which the standby moves replicas, and how many to each. */
    public Map<String, Integer> movesTo() {
      return movesTo == null ? Map.of() : Collections.unmodifiableMap(movesTo);
    }

    /** The closed form of the standby, as the goal {@code MEAN} counts it. */
    public OptionalDouble costMs() {
      return optional(costMs);
    }
  }

  private record Goal(double value) {}

  private record Buffer(double mb) {}

  private record Change(List<Move> moves, Double gainPercent) {}

  private record Fields(
      Goal goal,
      Change change,
      Double costPerHour,
      Double watts,
      List<String> rebalance,
      Map<String, Buffer> buffers,
      boolean feasible,
      boolean optimal,
      Map<String, List<String>> placement,
      Latency latencyMs,
      Double costMs,
      double lowerBoundMs,
      Map<String, Latency> sinks,
      List<Usage> violations,
      List<Usage> utilisation,
      List<Application> applications,
      List<Scenario> scenarios,
      String survives,
      Map<String, List<String>> standby,
      List<Loss> losses) {}

  private final String json;
  private final Fields fields;

  Plan(byte[] json) {
    this.json = Native.text(json);
    this.fields = Native.RESULTS.fromJson(this.json, Fields.class);
    fields.placement.replaceAll((operator, nodes) -> List.copyOf(nodes));
    if (fields.standby != null) {
      // These lists have nulls, which List.copyOf refuses.
      fields.standby.replaceAll((operator, nodes) -> Collections.unmodifiableList(nodes));
    }
  }

  /** Reads just the placement of a plan file in any format. {@code name} is for messages. */
  public static Map<String, List<String>> readPlacement(String name, byte[] bytes) {
    NativeLibrary.load();
    return new Plan(Native.storedPlan(Native.utf8(name), bytes)).placement();
  }

  /** Reads just the {@link #standby standbys} of a plan file in any format. */
  public static Map<String, List<String>> readStandby(String name, byte[] bytes) {
    NativeLibrary.load();
    return new Plan(Native.storedPlan(Native.utf8(name), bytes)).standby();
  }

  /** For each operator, the node of each of its replicas. */
  public Map<String, List<String>> placement() {
    return Collections.unmodifiableMap(fields.placement);
  }

  /** Whether it breaks no limit. */
  public boolean feasible() {
    return fields.feasible;
  }

  /** Whether it breaks no limit, and leaves no application out. */
  public boolean complete() {
    return feasible() && applications().stream().allMatch(Application::admitted);
  }

  /** Whether it is proven that no feasible plan costs less. */
  public boolean optimal() {
    return fields.optimal;
  }

  /** The closed form that the search minimises. It is infinite if a stream has no route. */
  public double costMs() {
    return fields.costMs == null ? Double.POSITIVE_INFINITY : fields.costMs;
  }

  /** No feasible plan costs less. It is zero for a plan that was given. */
  public double lowerBoundMs() {
    return fields.lowerBoundMs;
  }

  /** The simulated latency over all sinks. A plan that cannot keep up has none. */
  public Optional<Latency> latency() {
    return Optional.ofNullable(fields.latencyMs);
  }

  /** The simulated latency at one sink. */
  public Optional<Latency> latency(String sink) {
    return Optional.ofNullable(fields.sinks.get(sink));
  }

  /** The limits that it breaks. */
  public List<Usage> violations() {
    return Collections.unmodifiableList(fields.violations);
  }

  /** The demand on every resource that it uses. */
  public List<Usage> utilisation() {
    return Collections.unmodifiableList(fields.utilisation);
  }

  /** The goal's figure, if more was asked than the lowest mean. */
  public OptionalDouble goalValue() {
    return optional(fields.goal == null ? null : fields.goal.value);
  }

  /** The price of the nodes in use and of the traffic, if the problem has prices. */
  public OptionalDouble costPerHour() {
    return optional(fields.costPerHour);
  }

  /** What the nodes in use draw, if the problem gives their power. */
  public OptionalDouble watts() {
    return optional(fields.watts);
  }

  /** How it differs from the placement that it started from. */
  public List<Move> moves() {
    return fields.change == null ? List.of() : List.copyOf(fields.change.moves);
  }

  /**
   * What the voluntary moves take off the goal's figure, unless limits were broken without them.
   */
  public OptionalDouble gainPercent() {
    return optional(fields.change == null ? null : fields.change.gainPercent);
  }

  /** The arguments of {@code storm rebalance} that apply the counts picked from ranges. */
  public List<String> rebalance() {
    return fields.rebalance == null ? List.of() : List.copyOf(fields.rebalance);
  }

  /** The buffer that each of an operator's replicas needed in the simulation, in megabytes. */
  public OptionalDouble bufferMb(String operator) {
    return optional(fields.buffers.containsKey(operator) ? fields.buffers.get(operator).mb : null);
  }

  /** Each application, and whether it runs. The rest of the plan is about those that do. */
  public List<Application> applications() {
    return listed(fields.applications);
  }

  /** How it fares in each scenario. */
  public List<Scenario> scenarios() {
    return listed(fields.scenarios);
  }

  /** The kind of loss for which standbys were sought. {@link #losses} says which of them hold. */
  public Settings.Survive survives() {
    return fields.survives == null
        ? Settings.Survive.NOTHING
        : Settings.Survive.valueOf(fields.survives.toUpperCase(Locale.ROOT));
  }

  /**
   * For each operator, where each replica goes if its node or its site is lost. A replica whose
   * loss is excused has null, and an operator all of whose replicas are such is left out.
   */
  public Map<String, List<String>> standby() {
    return fields.standby == null ? Map.of() : Collections.unmodifiableMap(fields.standby);
  }

  /** How it fares after the loss of each node or site that runs anything. */
  public List<Loss> losses() {
    return listed(fields.losses);
  }

  /** The JSON leaves empty lists out. */
  static <T> List<T> listed(List<T> items) {
    return items == null ? List.of() : Collections.unmodifiableList(items);
  }

  static OptionalDouble optional(Double value) {
    return value == null ? OptionalDouble.empty() : OptionalDouble.of(value);
  }

  /** All of it, as {@code edgedag place --json} prints it. */
  public String toJson() {
    return json;
  }
}
