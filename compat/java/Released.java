import dev.edgedag.Description;
import dev.edgedag.EdgeDagException;
import dev.edgedag.Plan;
import dev.edgedag.Problem;
import dev.edgedag.Settings;
import dev.edgedag.WhatIf;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Uses all of the release's Java API, mostly on the problem of compat/inputs/farm.yaml. */
@SuppressWarnings("deprecation")
public final class Released {
  private static final Path FARM = Path.of("compat/inputs/farm.yaml");
  private static final Settings THESIS = Settings.DEFAULT.model(Settings.Model.THESIS);
  private static final Map<String, List<String>> ON_GATE =
      Map.of("camera", List.of("gate"), "detect", List.of("gate"), "store", List.of("server"));

  private Released() {}

  public static void main(String[] arguments) throws IOException {
    try (Problem problem = Problem.read(FARM)) {
      placing(problem);
      replacing(problem);
      files(problem);
    }
    describing();
    demanding();
    failing();
  }

  private static void placing(Problem problem) {
    same(problem.warnings(), List.of());
    Plan plan = problem.place(THESIS.seed(7).threads(2).timeLimit(Duration.ofSeconds(20)));
    same(plan.placement().get("detect"), List.of("server"));
    same(plan.feasible() && plan.optimal() && plan.violations().isEmpty(), true);
    near(plan.costMs(), 15);
    near(plan.lowerBoundMs(), 15);
    Plan.Latency latency = plan.latency().orElseThrow();
    near(latency.mean() + latency.p50() + latency.p95() + latency.p99(), 4 * 15);
    near(plan.latency("store").orElseThrow().mean(), 15);
    Plan.Usage cpu = first(plan.utilisation(), "mips");
    same(cpu.node(), Optional.of("server"));
    same(cpu.site().isEmpty() && cpu.link().isEmpty(), true);
    near(cpu.needed(), 400);
    near(cpu.available(), 40_000);
    same(plan.bufferMb("nobody").isPresent(), false);
    same(plan.toJson().contains("\"cost_ms\""), true);

    for (String name : List.of("AUTO", "GWO", "GREEDY", "ROUND_ROBIN", "CLOUD", "EXACT")) {
      Settings settings = THESIS.algorithm(Settings.Algorithm.valueOf(name)).evaluations(500);
      String named = '"' + name.toLowerCase(java.util.Locale.ROOT).replace('_', '-') + '"';
      plan = problem.place(settings.events(10_000));
      same(plan.feasible() && plan.toJson().contains(named), true);
    }
    Map.of("SLOWEST_PATH", 15, "P95", 15, "P99", 15, "NODES", 2)
        .forEach(
            (name, value) -> {
              Plan best = problem.place(THESIS.goal(Settings.Goal.valueOf(name)));
              near(best.goalValue().orElseThrow(), value);
            });
  }

  private static void replacing(Problem problem) {
    Settings given = THESIS.simulationTimeLimit(Duration.ofSeconds(20));
    near(problem.simulate(ON_GATE, given).costMs(), 51);
    Settings running = THESIS.goal(Settings.Goal.MEAN).startingFrom(ON_GATE, false);
    Plan plan = problem.place(running.restart(Duration.ZERO));
    same(plan.moves().size(), 1);
    Plan.Move move = plan.moves().get(0);
    same(List.of(move.operator(), move.replica(), move.forced()), List.of("detect", 0, false));
    same(move.from().orElseThrow() + " " + move.to().orElseThrow(), "gate server");
    same(move.interruptionS() < 1, true);
    near(plan.gainPercent().orElseThrow(), 100 * (51.0 - 15) / 51);
    for (Settings staying :
        List.of(
            running.maxMoves(0),
            running.minGain(0.9),
            running.restart(Duration.ofSeconds(9)).horizon(Duration.ofMinutes(1)),
            THESIS.startingFrom(ON_GATE, true))) {
      same(problem.place(staying).placement(), ON_GATE);
    }

    WhatIf answers = problem.whatIf(ON_GATE, THESIS);
    near(answers.growthFactor(), 2.5);
    same(answers.breaksFirst().orElseThrow().operator(), Optional.of("detect"));
    same(answers.losses().get("server").isPresent(), false);
    same(answers.upgrades().values().stream().allMatch(value -> value < 51), true);
    same(answers.toJson().contains("\"growth_factor\""), true);
  }

  private static void files(Problem problem) throws IOException {
    byte[] plan = Files.readAllBytes(Path.of("compat/inputs/on-gate.json"));
    same(Plan.readPlacement("plan.json", plan), ON_GATE);
    for (Problem.Format format :
        List.of(Problem.Format.JSON, Problem.Format.YAML, Problem.Format.POSTCARD)) {
      try (Problem again = Problem.read("again", problem.toBytes(format))) {
        near(again.simulate("plan.json", plan, THESIS).costMs(), 51);
      }
    }
  }

  private static void describing() throws IOException {
    Description description = new Description();
    for (String name : List.of("near", "far")) {
      description.site(name);
      description
          .node(name + "-box")
          .set("site", name)
          .setAll(Map.of("mips", 1000, "bandwidth_in_mbps", 20, "bandwidth_out_mbps", 20));
    }
    description.link("near", "far").set("latency_ms", 10);
    description.operator("camera").set("rate_per_s", 1).set("nodes", List.of("near-box"));
    description.operator("store").set("nodes", List.of("far-box"));
    description.stream("camera", "store");
    description.runtime().set("hop_ms", 2);
    same(description.parts("operators").get(1).keys().get("name"), "store");
    try (Problem problem = description.build("pair")) {
      near(problem.place(Settings.DEFAULT.model(Settings.Model.QUEUED)).costMs(), 12);
    }

    byte[] log = Files.readAllBytes(Path.of("golden/profile-v1.log.gz"));
    Description measured = new Description().measured(log, Duration.ofSeconds(7));
    same(measured.parts("streams").isEmpty(), false);
  }

  private static void demanding() throws IOException {
    Description farm = Description.read("farm.yaml", Files.readAllBytes(FARM));
    farm.parts("nodes").get(2).set("cost_per_hour", 0.2);
    farm.parts("operators").get(0).set("rate_per_s", 400);
    farm.parts("operators").get(1).set("replicas", Map.of("min", 1, "max", 4));
    try (Problem problem = farm.build("farm")) {
      Plan plan = problem.place(THESIS.headroom(0.3));
      same(plan.placement().get("detect"), List.of("server", "server", "server"));
      same(String.join(" ", plan.rebalance()).contains("detect=3"), true);
      near(plan.costPerHour().orElseThrow(), 0.2);
      near(problem.place(THESIS.goal(Settings.Goal.MONEY)).goalValue().orElseThrow(), 0.2);
    }
    farm.parts("operators").get(2).set("deadline_ms", 12);
    try (Problem problem = farm.build("farm")) {
      Plan plan = problem.place(THESIS);
      same(plan.feasible(), false);
      near(first(plan.violations(), "deadline_ms").available(), 12);
    }
  }

  private static void failing() throws IOException {
    refused(EdgeDagException.class, () -> new Description().build("empty"));
    refused(IllegalArgumentException.class, () -> THESIS.threads(0));
    Problem closed = Problem.read(FARM);
    closed.close();
    refused(IllegalStateException.class, () -> closed.place(THESIS));
  }

  private static Plan.Usage first(List<Plan.Usage> all, String resource) {
    return all.stream().filter(usage -> usage.resource().equals(resource)).findAny().orElseThrow();
  }

  private static void same(Object actual, Object expected) {
    if (!expected.equals(actual)) {
      throw new AssertionError(actual + " is not " + expected);
    }
  }

  private static void near(double actual, double expected) {
    if (!(Math.abs(actual - expected) <= 1e-4 * expected)) {
      throw new AssertionError(actual + " is not " + expected);
    }
  }

  private static void refused(Class<?> expected, Runnable call) {
    try {
      call.run();
    } catch (RuntimeException thrown) {
      same(expected.isInstance(thrown), true);
      return;
    }
    throw new AssertionError("no " + expected.getName());
  }
}
