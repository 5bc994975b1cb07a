package dev.edgedag.testbed;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.edgedag.storm.OnBoard;
import java.time.Instant;
import java.util.Map;
import org.apache.storm.metric.StormMetricsRegistry;
import org.apache.storm.utils.Time;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** What the tests of the autopilot share: two hosts on a farm, and one that is 40 ms away. */
abstract class OnAutopilot extends OnPaper {
  /** Enough for a topology to be measured, moved and checked. */
  static final int LONG = 60;

  final PaperWorld world = new PaperWorld(cluster);
  private Time.SimulatedTime time;

  @BeforeEach
  void startWorld() {
    time = new Time.SimulatedTime();
    Time.advanceTime(Instant.parse("2026-01-01T00:00:00Z").toEpochMilli());
    cluster.conf.put("edgedag.autopilot", "on");
    world.add("gate", "farm");
    world.add("office", "farm");
    world.add("vm", "cloud");
    world.siteMs.put("cloud", 40.0);
  }

  @AfterEach
  void endWorld() {
    time.close();
  }

  void startNimbus() {
    metrics = new StormMetricsRegistry();
    scheduler = OnBoard.scheduler(world.board, Runnable::run);
    scheduler.prepare(cluster.conf, metrics);
  }

  void pass(int intervals) {
    if (scheduler == null) {
      startNimbus();
    }
    for (int nth = 0; nth < intervals; nth++) {
      world.advance();
      cluster.round(scheduler);
    }
  }

  /** Returns the first status that says so. */
  String until(String topology, String text) {
    for (int nth = 0; nth < 3 * LONG; nth++) {
      pass(1);
      if (cluster.status(topology).contains(text)) {
        break;
      }
    }
    says(cluster.status(topology), text);
    return cluster.status(topology);
  }

  /** A chain of three in three workers, so that its middle starts in the cloud. */
  void scatter(String name, Map<String, Object> settings) {
    pass(5);
    world.submit(name, 3, 3, settings);
    pass(1);
  }

  /** Returns the status. */
  String staysStill(String topology) {
    var workers = cluster.workers(topology);
    for (int nth = 0; nth < LONG; nth++) {
      pass(1);
      assertEquals(workers, cluster.workers(topology), cluster.status(topology));
    }
    return cluster.status(topology);
  }
}
