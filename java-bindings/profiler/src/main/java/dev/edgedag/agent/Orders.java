package dev.edgedag.agent;

import java.util.ArrayList;
import java.util.List;

/** What Nimbus asks one host to measure. */
public final class Orders extends Notes.Note {
  /** The supervisor of another host. */
  public static final class Peer {
    public String host;
    public int port;

    /** Whether the bandwidth toward it is wanted, and not only the delay. */
    public boolean bandwidth;

    /** The intervals from one probe to the next. */
    public int every;

    /** An empty one. */
    public Peer() {}
  }

  /** Of several supervisors on a host, only the one with this port measures. */
  public int port;

  public long intervalMs;
  public List<Peer> peers = new ArrayList<>();

  /** Empty ones. */
  public Orders() {}
}
