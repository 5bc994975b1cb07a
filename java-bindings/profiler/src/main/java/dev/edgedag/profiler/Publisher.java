package dev.edgedag.profiler;

import dev.edgedag.agent.Board;
import dev.edgedag.agent.Notes;
import dev.edgedag.agent.Report;
import dev.edgedag.agent.ZooKeeperBoard;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.apache.storm.cluster.DaemonType;
import org.apache.storm.utils.Utils;
import org.slf4j.LoggerFactory;

/** Sends a worker's records to Nimbus's autopilot, as one report in each interval. */
final class Publisher implements AutoCloseable {
  private static final Map<String, Publisher> OF_TOPOLOGY = new ConcurrentHashMap<>();

  private final Set<Reporter> reporters = ConcurrentHashMap.newKeySet();
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(job -> Reporter.daemon(job, "edgedag-publisher"));
  private final long worker = ThreadLocalRandom.current().nextLong();
  private final Map<String, Object> conf;
  private final String mailbox;
  private final int port;
  private volatile List<String> publishing = Collections.emptyList();
  private Board board;
  private long sequence;
  private long[] aheadMs;
  private String lastFault;

  Publisher(Map<String, Object> conf, String topology, int port) {
    this.conf = conf;
    this.port = port;
    mailbox = Board.mailbox(topology);
    OF_TOPOLOGY.put(topology, this);
    String given = String.valueOf(conf.get("edgedag.autopilot.interval.secs"));
    long ms =
        given.matches("\\d{1,7}(\\.\\d*)?") ? (long) (1e3 * Double.parseDouble(given)) : 10_000;
    timer.scheduleAtFixedRate(this::tryToPublish, 0, Math.max(1_000, ms), TimeUnit.MILLISECONDS);
  }

  static boolean isWanted(Map<String, Object> conf) {
    return String.valueOf(conf.get("edgedag.autopilot")).matches("(?i)on|true|advise.*");
  }

  /** Null unless this worker publishes. */
  static Publisher of(String topology) {
    return OF_TOPOLOGY.get(topology);
  }

  void add(Reporter reporter) {
    reporters.add(reporter);
  }

  /** Whether another worker has the profiler. One that lacks it would take a trace for a tuple. */
  boolean hasPeer(String host, int port) {
    return publishing.contains(Board.reportOf(host, port));
  }

  /** The timer would swallow a fault, and never run the job again. */
  private void tryToPublish() {
    try {
      publish();
    } catch (IOException | RuntimeException | LinkageError fault) {
      if (!timer.isShutdown() && !fault.toString().equals(lastFault)) {
        lastFault = fault.toString();
        LoggerFactory.getLogger(Publisher.class).warn("Nimbus could not be told", fault);
      }
    }
  }

  private void publish() throws IOException {
    byte[] note = report();
    if (board == null) {
      board = new ZooKeeperBoard(Utils.readStormConfig(), conf, DaemonType.WORKER);
    }
    List<String> names = board.names(mailbox);
    // Without its mailbox, the topology has been killed.
    if (names != null) {
      publishing = names;
      long before = System.currentTimeMillis();
      long at = board.write(mailbox + "/" + Board.reportOf(Utils.hostname(), port), note, true);
      aheadMs = at == 0 ? null : new long[] {before - at - 1, System.currentTimeMillis() - at + 1};
    }
  }

  private byte[] report() throws IOException {
    Report report = new Report();
    report.worker = worker;
    report.sequence = sequence++;
    report.aheadMs = aheadMs;
    reporters.forEach(reporter -> report.records.add(reporter.report()));
    try {
      return Notes.pack(report, Report.MAX_BYTES);
    } catch (IOException tooLarge) {
      report.records.clear();
      report.fault = tooLarge.getMessage();
      return Notes.pack(report, Report.MAX_BYTES);
    }
  }

  @Override
  public void close() {
    OF_TOPOLOGY.values().remove(this);
    // The board's session ends on the timer's thread, so a silent ZooKeeper holds up no shutdown.
    timer.execute(
        () -> {
          if (board != null) {
            board.close();
          }
        });
    timer.shutdown();
  }
}
