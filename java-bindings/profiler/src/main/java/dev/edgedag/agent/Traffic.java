package dev.edgedag.agent;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Paths;

/** All that a host sends and receives, whoever causes it. Only Linux tells. */
final class Traffic {
  // Positions in a line of /proc/net/dev, after the interface's name.
  private static final int RECEIVED = 0;
  private static final int SENT = 8;

  /** The least of these counts, so that a download which soon ends moves no topology. */
  private final Samples sent = new Samples(6);

  private final Samples received = new Samples(6);
  private String[] before;
  private long beforeNs;

  /** It counts on the interface that leads to a peer. */
  void addTo(Findings findings, Orders.Peer peer) {
    String[] now = counters(peer);
    long nowNs = System.nanoTime();
    if (now != null && before != null) {
      sent.add(mbps(now, SENT, nowNs));
      received.add(mbps(now, RECEIVED, nowNs));
      findings.sentMbps = sent.quantile(0);
      findings.receivedMbps = received.quantile(0);
    }
    before = now;
    beforeNs = nowNs;
  }

  private double mbps(String[] now, int field, long nowNs) {
    double bytes = Double.parseDouble(now[field]) - Double.parseDouble(before[field]);
    return Math.max(0, 8e3 * bytes / (nowNs - beforeNs));
  }

  private static String[] counters(Orders.Peer peer) {
    // Connecting a datagram socket sends nothing, but has the kernel choose the route.
    try (DatagramSocket socket = new DatagramSocket()) {
      socket.connect(InetAddress.getByName(peer.host), peer.port);
      NetworkInterface way = NetworkInterface.getByInetAddress(socket.getLocalAddress());
      for (String line : Files.readAllLines(Paths.get("/proc/net/dev"))) {
        String[] sides = line.trim().split(":\\s*", 2);
        if (way != null && !way.isLoopback() && sides[0].equals(way.getName())) {
          return sides[1].split("\\s+");
        }
      }
      return null;
    } catch (IOException | RuntimeException unknown) {
      return null;
    }
  }
}
