package dev.edgedag.agent;

import java.net.SocketTimeoutException;
import java.util.Map;
import java.util.concurrent.Executor;
import org.apache.storm.thrift.TException;
import org.apache.storm.utils.Utils;

/** Measures the way to one other host, again and again. */
final class Probe {
  /** A busy link holds nothing up for this long. Only one with a standing queue does. */
  private static final double JAM_MS = 1_000;

  /** Queues only ever add to a delay, so the least counts. A busy spell is shorter than these. */
  private final Samples roundTrips = new Samples(60);

  private final Samples speeds = new Samples(5);
  private final Findings.Way known;
  private int turnsSince = Integer.MAX_VALUE - 1;
  private boolean isUnderWay;
  private String fault;

  Probe() {
    this(new Findings.Way());
  }

  Probe(Findings.Way known) {
    this.known = known;
  }

  synchronized void addTo(Findings findings, String host) {
    Findings.Way way = new Findings.Way();
    way.roundTripMs = known.roundTripMs;
    way.mbps = known.mbps;
    way.jammed = known.jammed;
    if (way.roundTripMs > 0) {
      findings.ways.put(host, way);
    }
    if (fault != null) {
      findings.faults.put(host, fault);
    }
  }

  /**
   * Takes one turn. {@code peer} is null if the host is no longer to be probed. A first figure does
   * not wait.
   */
  synchronized void follow(Orders.Peer peer, Map<String, Object> conf, Executor callers) {
    if (peer == null || !peer.bandwidth) {
      // A bandwidth that nobody renews would hide a cut.
      speeds.clear();
      known.mbps = 0;
      known.jammed = false;
    }
    if (peer == null) {
      fault = null;
    } else if (!isUnderWay
        && (++turnsSince >= peer.every || peer.bandwidth && known.mbps == 0 && fault == null)) {
      turnsSince = 0;
      isUnderWay = true;
      callers.execute(() -> measure(peer, conf));
    }
  }

  private void measure(Orders.Peer peer, Map<String, Object> conf) {
    String failure = null;
    try (Ping ping = new Ping(conf, peer.host, peer.port)) {
      double roundTripMs = ping.roundTripMs();
      noteJam(isLate(roundTripMs));
      note(roundTripMs, peer.bandwidth ? ping.mbps() : 0);
    } catch (TException | RuntimeException | LinkageError silent) {
      failure = (silent.getCause() == null ? silent : silent.getCause()).toString();
      noteJam(Utils.exceptionCauseIsInstanceOf(SocketTimeoutException.class, silent));
    }
    synchronized (this) {
      fault = failure;
      isUnderWay = false;
    }
  }

  private synchronized boolean isLate(double roundTripMs) {
    return known.roundTripMs > 0 && roundTripMs > known.roundTripMs + JAM_MS;
  }

  /** A link may be jammed because it was cut, so the earlier speeds must not outvote the next. */
  private synchronized void noteJam(boolean isJammed) {
    if (isJammed) {
      speeds.clear();
    }
    known.jammed = isJammed;
  }

  private synchronized void note(double roundTripMs, double mbps) {
    // A jam that outlasts all the samples would otherwise pass for the delay, and so end.
    if (!known.jammed) {
      roundTrips.add(roundTripMs);
      known.roundTripMs = roundTrips.quantile(0);
    }
    if (mbps > 0) {
      speeds.add(mbps);
      known.mbps = speeds.quantile(0.5);
    }
  }
}
