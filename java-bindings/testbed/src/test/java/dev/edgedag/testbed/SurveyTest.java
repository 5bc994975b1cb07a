package dev.edgedag.testbed;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.edgedag.Description;
import dev.edgedag.Problem;
import dev.edgedag.Settings;
import dev.edgedag.agent.Orders;
import dev.edgedag.agent.Ping;
import dev.edgedag.storm.OnBoard;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the autopilot makes of the agents' findings, and how much it has them probe. */
class SurveyTest extends OnAutopilot {
  @TempDir Path folder;

  private void addHosts(int count, int sites) {
    Random random = new Random(count);
    for (int nth = 0; nth < count; nth++) {
      String site = "site" + random.nextInt(sites);
      world.siteMs.computeIfAbsent(site, none -> 4.0 + random.nextInt(30));
      world.siteMbps.computeIfAbsent(site, none -> 2.0 + random.nextInt(20));
      PaperWorld.Machine machine = world.add("n" + nth, site);
      machine.accessMs = random.nextDouble();
      machine.mbps = 30 + random.nextInt(70);
    }
    pass(12);
  }

  private Description saved() throws IOException {
    world.submit("app", 3, 1, Map.of());
    until("app", "settled");
    pass(1);
    OnBoard.export(world.board, "app", folder);
    return Description.read("app.json", Files.readAllBytes(folder.resolve("app.json")));
  }

  private static Map<Object, Map<String, Object>> nodesOf(Description problem) {
    return problem.parts("nodes").stream()
        .collect(Collectors.toMap(node -> node.keys().get("name"), Description.Part::keys));
  }

  /** The time of one tuple between two hosts, by the engine's own routes. */
  private static double msBetween(Description cluster, String from, String to, double bytes) {
    Description problem = new Description();
    cluster.parts("nodes").forEach(node -> problem.node("").setAll(node.keys()));
    cluster.parts("links").forEach(link -> problem.link("", "").setAll(link.keys()));
    problem.operator("a").set("rate_per_s", 0.001).set("message_bytes", bytes);
    problem.operator("b");
    problem.stream("a", "b");
    try (Problem built = problem.build("pair")) {
      return built
          .simulate(Map.of("a", List.of(from), "b", List.of(to)), Settings.DEFAULT.events(1000))
          .costMs();
    }
  }

  @Test
  void sitesDelaysAndBandwidthsAreFoundForPairsThatWereNeverProbed() throws IOException {
    addHosts(60, 6);
    Description found = saved();
    assertEquals(
        8, nodesOf(found).values().stream().map(node -> node.get("site")).distinct().count());
    Random random = new Random(2);
    for (int nth = 0; nth < 40; nth++) {
      String from = "n" + random.nextInt(30);
      String to = "n" + (30 + random.nextInt(30));
      double delayMs = msBetween(found, from, to, 0);
      assertEquals(
          world.delayMs(from, to), delayMs, Math.max(0.5, 0.05 * delayMs), from + " to " + to);
      double mbps = 8e3 / (msBetween(found, from, to, 1e6) - delayMs);
      assertEquals(1, mbps / world.mbps(from, to), 0.45, from + " to " + to);
    }
  }

  @Test
  void theUsersFiguresWinAndSetTheScaleOfSpeeds() throws IOException {
    clusterFile(
        folder,
        """
        nodes:
          - {name: gate, site: farm, mips: 500, bandwidth_in_mbps: 7, bandwidth_out_mbps: 8}
          - {name: vm, site: cloud, mips: 500, bandwidth_in_mbps: 9, bandwidth_out_mbps: 9}
        links: [{from: farm, to: cloud, latency_ms: 15}]
        """);
    pass(5);
    Description found = saved();
    assertEquals(8.0, nodesOf(found).get("gate").get("bandwidth_out_mbps"));
    Map<String, Object> office = nodesOf(found).get("office");
    assertEquals(
        List.of("farm", 500.0, 100.0),
        Stream.of("site", "mips", "bandwidth_out_mbps").map(office::get).toList());
    assertEquals(15, msBetween(found, "office", "vm", 0), 0.3);
  }

  @Test
  void probesGrowWithTheHostsAndTakeUnderAHundredthOfEachLink() {
    addHosts(300, 30);
    Map<String, Double> mbps = new HashMap<>();
    int pairs = 0;
    for (String host : world.machines.keySet()) {
      for (Orders.Peer peer : world.board.orders(host).peers) {
        pairs++;
        double each = 8e-6 / (peer.every * PaperWorld.INTERVAL_S);
        charge(mbps, host, peer.host, each * (peer.bandwidth ? Ping.LONG_BYTES : Ping.SHORT_BYTES));
        charge(mbps, peer.host, host, each * Ping.SHORT_BYTES);
      }
    }
    assertTrue(pairs < 6 * 300, pairs + " pairs");
    mbps.forEach(
        (lane, taken) -> {
          String name = lane.split(" ")[0];
          double width =
              world.machines.containsKey(name)
                  ? world.machines.get(name).mbps
                  : world.siteMbps.getOrDefault(name, 100.0);
          assertTrue(taken < 0.01 * width, lane + " carries " + taken + " of " + width);
        });
  }

  private void charge(Map<String, Double> mbps, String from, String to, double amount) {
    List<String> lanes = new ArrayList<>(List.of(from + " out", to + " in"));
    if (!world.machines.get(from).site.equals(world.machines.get(to).site)) {
      lanes.addAll(
          List.of(world.machines.get(from).site + " out", world.machines.get(to).site + " in"));
    }
    lanes.forEach(lane -> mbps.merge(lane, amount, Double::sum));
  }
}
