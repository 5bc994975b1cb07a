package dev.edgedag.testbed;

import dev.edgedag.storm.OnBoard;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import org.apache.storm.metric.StormMetricsRegistry;
import org.apache.storm.scheduler.IScheduler;
import org.apache.storm.utils.Time;

/**
 * Times the rounds of a Nimbus that has 100 topologies on autopilot, on 1,000 supervisors at 20
 * sites.
 */
public final class AutopilotBenchmark {
  private static final int ROUNDS = 60;

  private AutopilotBenchmark() {}

  /** Prints the figures. */
  @SuppressWarnings("try") // Storm's time is simulated for as long as that resource is open.
  public static void main(String[] args) {
    try (Time.SimulatedTime time = new Time.SimulatedTime()) {
      PaperCluster cluster = new PaperCluster();
      cluster.conf.put("edgedag.autopilot", "on");
      PaperWorld world = new PaperWorld(cluster);
      Random random = new Random(1);
      for (int nth = 0; nth < 1000; nth++) {
        String site = "site" + random.nextInt(20);
        world.siteMs.computeIfAbsent(site, none -> 3.0 + random.nextInt(30));
        world.add("n" + nth, site).mbps = 20 + random.nextInt(81);
      }
      List<Runnable> background = new ArrayList<>();
      IScheduler scheduler = OnBoard.scheduler(world.board, background::add);
      scheduler.prepare(cluster.conf, new StormMetricsRegistry());
      double[] rounds = new double[ROUNDS];
      double[] fetches = new double[ROUNDS];
      for (int round = 0; round < ROUNDS; round++) {
        for (int nth = 10 * round; nth < Math.min(100, 10 * round + 10); nth++) {
          world.submit("app" + nth, 12, 4, Map.of());
        }
        rounds[round] = cluster.round(scheduler);
        long began = System.nanoTime();
        background.remove(0).run();
        fetches[round] = (System.nanoTime() - began) / 1e6;
        world.advance();
      }
      print("A round", rounds);
      print("Fetching and fitting, beside the rounds", fetches);
      long measured =
          cluster.topologies.keySet().stream()
              .filter(id -> cluster.status(id).contains("measured mean latency"))
              .count();
      int probes =
          world.machines.keySet().stream()
              .mapToInt(host -> world.board.orders(host).peers.size())
              .sum();
      System.out.println(
          measured
              + " of 100 topologies are measured, and "
              + probes
              + " pairs of hosts are probed");
    }
  }

  private static void print(String what, double[] ms) {
    Arrays.sort(ms);
    System.out.printf(
        Locale.ROOT,
        "%s: %.0f ms at the median, %.0f ms at worst%n",
        what,
        ms[ms.length / 2],
        ms[ms.length - 1]);
  }
}
