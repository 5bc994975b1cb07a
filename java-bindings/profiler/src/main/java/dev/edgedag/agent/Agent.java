package dev.edgedag.agent;

import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.apache.storm.Config;
import org.apache.storm.cluster.DaemonType;
import org.apache.storm.utils.ObjectReader;
import org.apache.storm.utils.Utils;
import org.slf4j.LoggerFactory;

/**
 * Measures a host and its links from inside the supervisor, so that idle hosts count and no slot is
 * taken. It measures nothing unless a Nimbus on autopilot has left it orders.
 */
final class Agent {
  /** It lets the supervisor start first, and looks for orders this often while there are none. */
  private static final long DORMANT_MS = 5_000;

  /** Delays to hosts that it no longer probes still say which are near, so this many are kept. */
  private static final int MAX_WAYS = 64;

  private final Map<String, Object> conf;
  private final Board board;
  private final String host;
  private final Speed speed = new Speed();
  private final Traffic traffic = new Traffic();
  private final Executor callers = Executors.newFixedThreadPool(4, Agent::daemon);

  /** The one that was ordered longest ago comes first. */
  private final Map<String, Probe> probes = new LinkedHashMap<>(MAX_WAYS, 1, true);

  private byte[] written;
  private String lastFault;

  private Agent(Map<String, Object> conf, Board board, String host) {
    this.conf = conf;
    this.board = board;
    this.host = host;
  }

  static Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "edgedag-agent");
    thread.setDaemon(true);
    return thread;
  }

  /** It throws nothing, since that would end the supervisor. */
  static void runInSupervisor() {
    try {
      Thread.sleep(DORMANT_MS);
      Map<String, Object> conf = new HashMap<>(Utils.readStormConfig());
      if (String.valueOf(conf.get("edgedag.autopilot")).matches("(?i)off|false")) {
        return;
      }
      // A failed probe is tried again in its turn, and not at once.
      conf.put(Config.STORM_NIMBUS_RETRY_TIMES, 0);
      try (Board board = new ZooKeeperBoard(conf, conf, DaemonType.SUPERVISOR)) {
        Agent agent = new Agent(conf, board, Utils.hostname());
        while (true) {
          Thread.sleep(agent.tryTurn());
        }
      }
    } catch (InterruptedException | IOException | RuntimeException | LinkageError fault) {
      LoggerFactory.getLogger(Agent.class).warn("This host is no longer measured", fault);
    }
  }

  /** Returns the time until the next turn. */
  private long tryTurn() {
    try {
      byte[] note = board.read(Board.path(Board.ORDERS, host));
      Orders orders = note == null ? null : Notes.unpack(note, Notes.MAX_PACKED, Orders.class);
      if (orders == null
          || orders.port != ObjectReader.getInt(conf.get(Config.SUPERVISOR_THRIFT_PORT))) {
        return DORMANT_MS;
      }
      follow(orders);
      return Math.max(1_000, orders.intervalMs);
    } catch (IOException | RuntimeException fault) {
      if (!fault.toString().equals(lastFault)) {
        lastFault = fault.toString();
        LoggerFactory.getLogger(Agent.class).warn("This host could not be measured", fault);
      }
      return DORMANT_MS;
    }
  }

  private void follow(Orders orders) throws IOException {
    String path = Board.path(Board.FINDINGS, host);
    byte[] stored = board.read(path);
    if (written == null && stored != null) {
      recall(stored);
    }
    Findings findings = new Findings();
    findings.mips = speed.mips();
    findings.cores = Runtime.getRuntime().availableProcessors();
    Map<String, Orders.Peer> wanted = new HashMap<>();
    for (Orders.Peer peer : orders.peers) {
      wanted.put(peer.host, peer);
      probes.computeIfAbsent(peer.host, absent -> new Probe());
    }
    while (probes.size() > Math.max(MAX_WAYS, wanted.size())) {
      probes.remove(probes.keySet().iterator().next());
    }
    probes.forEach(
        (name, probe) -> {
          probe.addTo(findings, name);
          probe.follow(wanted.get(name), conf, callers);
        });
    if (!orders.peers.isEmpty()) {
      traffic.addTo(findings, orders.peers.get(0));
    }
    written = Notes.pack(findings, Notes.MAX_PACKED);
    if (!Arrays.equals(written, stored)) {
      board.write(path, written, false);
    }
  }

  /** After a restart, the earlier figures stand until there are new ones. */
  private void recall(byte[] stored) {
    try {
      Findings earlier = Notes.unpack(stored, Notes.MAX_PACKED, Findings.class);
      earlier.ways.forEach((name, way) -> probes.put(name, new Probe(way)));
    } catch (IOException | RuntimeException damaged) {
      LoggerFactory.getLogger(Agent.class).warn("This host is measured afresh", damaged);
    }
  }
}
