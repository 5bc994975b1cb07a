package dev.edgedag;

import static org.junit.jupiter.api.Assertions.*;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ProblemTest {
  private static final Path GOLDEN = Path.of("../../golden");

  private static Problem golden() throws IOException {
    return Problem.read(GOLDEN.resolve("problem-v1.postcard"));
  }

  @Test
  void readsTheGoldenFiles() throws IOException {
    try (Problem problem = Problem.read(GOLDEN.resolve("problem-v1.yaml"))) {
      assertArrayEquals(
          Files.readAllBytes(GOLDEN.resolve("problem-v1.postcard")),
          problem.toBytes(Problem.Format.POSTCARD));
      for (String name : List.of("plan-v1.json", "plan-v1.postcard", "nameless-plan-v1.postcard")) {
        Settings settings = Settings.DEFAULT.model(Settings.Model.THESIS).events(100);
        assertEquals(
            31.0939694,
            problem.simulate(name, Files.readAllBytes(GOLDEN.resolve(name)), settings).costMs());
      }
    }
  }

  @Test
  void savesEnergy() {
    String text =
        """
        nodes:
          - {name: "n{i}", count: 2, mips: "{i}000", idle_watts: "{i}0", busy_watts: 30,
             bandwidth_in_mbps: 1, bandwidth_out_mbps: 1}
        operators: [{name: s, rate_per_s: 10, instructions_m: 10}]
        """;
    try (Problem problem = Problem.read("p.yaml", text.getBytes(StandardCharsets.UTF_8))) {
      assertEquals(20.5, problem.place(Settings.DEFAULT).watts().orElseThrow());
      Settings frugal = Settings.DEFAULT.goal(Settings.Goal.ENERGY);
      assertEquals(12, problem.place(frugal).watts().orElseThrow());
    }
  }

  @Test
  void picksCountsMovesAndAsksWhatIf() throws IOException {
    try (Problem problem = Problem.read(GOLDEN.resolve("demands-v1.postcard"))) {
      Settings cheapest = Settings.DEFAULT.goal(Settings.Goal.MONEY);
      Plan plan = problem.place(cheapest);
      assertEquals(0.2824, plan.costPerHour().orElseThrow(), 1e-5);
      assertEquals(
          List.of("-e", "detect=" + plan.placement().get("detect").size()), plan.rebalance());
      assertTrue(plan.bufferMb("detect").orElseThrow() > 0);

      var running = new java.util.HashMap<>(plan.placement());
      running.put("alarm", List.of("gone"));
      Plan mended = problem.place(cheapest.startingFrom(running, false).maxMoves(0));
      assertEquals("[alarm from gone to gate]", mended.moves().toString());
      assertTrue(mended.moves().get(0).forced());

      WhatIf answers = problem.whatIf(plan.placement(), Settings.DEFAULT);
      assertTrue(answers.growthFactor() > 1 && answers.growthFactor() < 3);
      assertTrue(answers.losses().get("gate").isEmpty());
      assertEquals("mips", answers.upgrades().keySet().iterator().next().resource());
    }
  }

  @Test
  void failsOverFromLostPins() {
    Description description = new Description();
    description
        .node("gate-2")
        .setAll(Map.of("mips", 1000, "bandwidth_in_mbps", 100, "bandwidth_out_mbps", 100));
    description.operator("src").set("rate_per_s", 10).set("nodes", List.of("gate-1", "gate-2"));
    description.operator("work").set("nodes", List.of("gate-1"));
    description.stream("src", "work");
    assertThrows(EdgeDagException.class, () -> description.build("app"));

    var running = Map.of("src", List.of("gate-1"), "work", java.util.Arrays.asList((String) null));
    try (Problem problem = description.build("app", running)) {
      assertTrue(problem.warnings().get(0).contains("is taken to be lost"));
      Plan plan = problem.place(Settings.DEFAULT.events(100).startingFrom(running, false));
      assertEquals(Map.of("src", List.of("gate-2"), "work", List.of("gate-2")), plan.placement());
      assertFalse(plan.feasible());
    }
  }

  @Test
  void getsTheSamePlanAsTheCommand() throws IOException {
    String file = "../../examples/riotbench/pred.yaml";
    Process command =
        new ProcessBuilder("../../target/release/edgedag", "place", file, "--json", "--seed", "7")
            .start();
    try (Problem problem = Problem.read(Path.of(file))) {
      assertEquals(
          Native.text(command.getInputStream().readAllBytes()),
          problem.place(Settings.DEFAULT.seed(7)).toJson());
    }
  }

  @Test
  void buildsAProblemAndNamesItsFaults() {
    Description description = new Description();
    description
        .node("箱 🐺")
        .setAll(Map.of("mips", 1000, "bandwidth_in_mbps", 10, "bandwidth_out_mbps", 10));
    description.operator("in").set("rate_per_s", 100);
    Description.Part work = description.operator("work").set("instructions_m", Double.NaN);
    description.stream("in", "work");
    String message =
        assertThrows(EdgeDagException.class, () -> description.build("mine")).getMessage();
    assertTrue(message.startsWith("mine: operator \"work\": `instructions_m` must be"), message);
    work.set("instructions_m", 30);
    try (Problem problem = description.build("mine")) {
      Plan plan = problem.place(Settings.DEFAULT);
      assertEquals(List.of("箱 🐺"), plan.placement().get("work"));
      assertTrue(!plan.feasible() && plan.latency().isEmpty());
      assertEquals(3000, plan.violations().get(0).needed());
    }
  }

  @Test
  void misuseAndPanicsAreExceptions() throws IOException {
    Problem problem = golden();
    assertThrows(IllegalArgumentException.class, () -> Problem.read("null", null));
    assertThrows(EdgeDagException.class, () -> problem.simulate(Map.of(), Settings.DEFAULT));
    assertTrue(
        assertThrows(IllegalStateException.class, () -> Native.warnings(0))
            .getMessage()
            .contains("panicked"));
    problem.close();
    problem.close();
    assertThrows(IllegalStateException.class, problem::warnings);
  }

  @Test
  void closingDuringUseIsSafe() throws IOException {
    Problem problem = golden();
    var first = new CompletableFuture<Plan>();
    var user =
        CompletableFuture.supplyAsync(
            () ->
                assertThrows(
                    IllegalStateException.class,
                    () -> {
                      while (true) {
                        first.complete(problem.place(Settings.DEFAULT));
                      }
                    }));
    assertTrue(first.join().feasible());
    problem.close();
    assertEquals("the problem is closed", user.join().getMessage());
  }
}
