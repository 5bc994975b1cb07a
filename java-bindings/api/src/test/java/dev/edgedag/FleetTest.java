package dev.edgedag;

import static org.junit.jupiter.api.Assertions.*;

import java.nio.charset.StandardCharsets;
import java.util.*;
import org.junit.jupiter.api.Test;

/** Resources, applications, scenarios, standbys and the frontier. */
class FleetTest {
  private static final Settings SURVIVING = Settings.DEFAULT.survive(Settings.Survive.NODE);

  private static Description.Part node(Description description, String name, int mips) {
    return description
        .node(name)
        .setAll(Map.of("mips", mips, "bandwidth_in_mbps", 100, "bandwidth_out_mbps", 100));
  }

  /** A pinned camera, and work that takes a second of each second at 1,000 MIPS. */
  private static Description pipeline(Map<String, Integer> servers) {
    Description description = new Description();
    node(description, "gate", 500);
    new TreeMap<>(servers).forEach((name, mips) -> node(description, name, mips));
    description.operator("camera").set("rate_per_s", 10).set("nodes", List.of("gate"));
    description.operator("detect").set("instructions_m", 100);
    description.stream("camera", "detect").set("grouping", "nearest");
    return description;
  }

  @Test
  void theMoreImportantApplicationGetsTheOnlyGpuAndEvictsOnlyIfAllowed() {
    Description description = new Description();
    node(description, "box", 1000).set("resources", Map.of("gpu", 1)).set("tags", List.of("gpu"));
    for (String name : List.of("ads", "safety")) {
      description.application(name).set("priority", name.length());
      description
          .operator(name + "-model")
          .setAll(Map.of("application", name, "rate_per_s", 1, "instructions_m", 100))
          .setAll(Map.of("resources", Map.of("gpu", 1), "speedup", Map.of("gpu", 10)));
    }
    try (Problem problem = description.build("fleet")) {
      Plan plan = problem.place(Settings.DEFAULT);
      assertEquals(Map.of("safety-model", List.of("box")), plan.placement());
      assertTrue(plan.feasible() && !plan.complete());
      Plan.Application ads = plan.applications().get(0);
      assertEquals(List.of("ads", false), List.of(ads.name(), ads.admitted()));
      assertEquals(Optional.of("gpu"), ads.lacked().get(0).name());
      assertEquals(10, plan.applications().get(1).latency().orElseThrow().mean(), 0.01);

      Settings running = Settings.DEFAULT.startingFrom(Map.of("ads-model", List.of("box")), false);
      assertEquals(Set.of("ads-model"), problem.place(running).placement().keySet());
      Plan evicting = problem.place(running.maxEvictions(1));
      assertEquals(Set.of("safety-model"), evicting.placement().keySet());
      assertTrue(evicting.applications().get(0).evicted());
    }
  }

  @Test
  void eachScenarioHasItsOwnFiguresAndLimits() {
    Description description = pipeline(Map.of("server", 4000));
    description.scenario("rush").set("rate_factor", Map.of("camera", 3));
    try (Problem problem = description.build("fleet")) {
      Plan.Scenario rush = problem.place(Settings.DEFAULT).scenarios().get(0);
      assertEquals(List.of("rush", true), List.of(rush.name(), rush.feasible()));
      Plan.Usage fullest = rush.fullest().orElseThrow();
      assertEquals(0.75, fullest.needed() / fullest.available(), 1e-3);
      assertEquals(25, rush.latency().orElseThrow().mean(), 0.1);
    }
    description.scenario("heat").set("speed_factor", Map.of("server", 0.2));
    try (Problem problem = description.build("fleet")) {
      Plan plan =
          problem.simulate(
              Map.of("camera", List.of("gate"), "detect", List.of("server")), Settings.DEFAULT);
      assertEquals(Optional.of("heat"), plan.violations().get(0).scenario());
    }
  }

  @Test
  void aPlanNamesItsStandbysAndItsLosses() {
    try (Problem problem = pipeline(Map.of("big", 8000, "small", 2000)).build("fleet")) {
      assertEquals(Settings.Survive.NOTHING, problem.place(Settings.DEFAULT).survives());
      Plan plan = problem.place(SURVIVING);
      assertEquals(Settings.Survive.NODE, plan.survives());
      assertEquals(Map.of("detect", List.of("small")), plan.standby());
      assertEquals(
          plan.standby(),
          Plan.readStandby("plan.json", plan.toJson().getBytes(StandardCharsets.UTF_8)));
      Plan.Loss gate = plan.losses().get(0);
      assertTrue(gate.excused() && gate.stranded().equals(Optional.of("camera")));
      Plan.Loss big = plan.losses().get(1);
      assertTrue(big.survived() && big.lost().equals("big"));
      assertEquals(Map.of("small", 1), big.movesTo());
      assertTrue(big.costMs().orElseThrow() > plan.costMs());
    }
    try (Problem problem = pipeline(Map.of("big", 8000)).build("fleet")) {
      Plan plan = problem.place(SURVIVING);
      assertFalse(plan.feasible() || plan.losses().get(1).survived());
      assertEquals(Optional.of("big"), plan.violations().get(0).without());
    }
  }

  @Test
  void aRunningPlanKeepsItsStandbysThoughBetterOnesHaveAppeared() {
    Plan running;
    try (Problem problem = pipeline(Map.of("big", 8000, "small", 2000)).build("fleet")) {
      running = problem.place(SURVIVING);
    }
    try (Problem grown = pipeline(Map.of("big", 8000, "new", 6000, "small", 2000)).build("fleet")) {
      Settings kept = SURVIVING.startingFromPlan(running, true);
      assertEquals(List.of("small"), grown.place(kept).standby().get("detect"));
      Settings bare = kept.startingFrom(running.placement(), true);
      assertEquals(List.of("new"), grown.place(bare).standby().get("detect"));
    }
    Description after = pipeline(Map.of("new", 6000, "small", 2000));
    try (Problem problem = after.build("fleet", running.placement())) {
      Plan mended = problem.place(Settings.DEFAULT.startingFromPlan(running, true));
      assertEquals(List.of("small"), mended.placement().get("detect"));
      Plan replaced = problem.place(Settings.DEFAULT.startingFromPlan(running, false).maxMoves(0));
      assertEquals("[detect from big to small]", replaced.moves().toString());
    }
  }

  @Test
  void theFrontierHasEachPriceOnceAndALimitOnTheMeanPicksFromIt() {
    Description description = pipeline(Map.of("a", 2000, "b", 4000, "c", 8000));
    description
        .parts("nodes")
        .forEach(node -> node.set("cost_per_hour", (int) node.keys().get("mips") / 1000));
    try (Problem problem = description.build("fleet")) {
      Frontier frontier = problem.frontier(Settings.DEFAULT, 10);
      assertEquals(Settings.Goal.MONEY, frontier.goal());
      assertTrue(frontier.complete() && frontier.leftOut().isEmpty());
      assertEquals(
          List.of(8.0, 4.0, 2.0), frontier.points().stream().map(Frontier.Point::value).toList());
      Frontier.Point middle = frontier.points().get(1);
      assertEquals(List.of("b"), middle.plan().placement().get("detect"));
      Settings within = Settings.DEFAULT.goal(Settings.Goal.MONEY).maxMeanMs(middle.meanMs());
      assertEquals(middle.plan().placement(), problem.place(within).placement());
      assertThrows(IllegalArgumentException.class, () -> problem.frontier(Settings.DEFAULT, 1));
    }
    try (Problem free = pipeline(Map.of("a", 2000)).build("fleet")) {
      assertThrows(EdgeDagException.class, () -> free.frontier(Settings.DEFAULT, 10));
    }
    assertThrows(IllegalArgumentException.class, () -> Settings.DEFAULT.maxMeanMs(Double.NaN));
    assertThrows(IllegalArgumentException.class, () -> Settings.DEFAULT.maxEvictions(-1));
  }
}
