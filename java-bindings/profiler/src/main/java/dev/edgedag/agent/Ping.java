package dev.edgedag.agent;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.storm.security.auth.ThriftClient;
import org.apache.storm.security.auth.ThriftConnectionType;
import org.apache.storm.thrift.TException;
import org.apache.storm.thrift.protocol.TBinaryProtocol;
import org.apache.storm.thrift.protocol.TField;
import org.apache.storm.thrift.protocol.TMessage;
import org.apache.storm.thrift.protocol.TMessageType;
import org.apache.storm.thrift.protocol.TProtocol;
import org.apache.storm.thrift.protocol.TProtocolUtil;
import org.apache.storm.thrift.protocol.TType;

/**
 * Times calls to another supervisor's own port, over Storm's own client and so with its
 * authentication. They call a method that does not exist. Thrift reads such a call to its end and
 * refuses it, and no code of Storm's or of ours runs there.
 */
public final class Ping implements AutoCloseable {
  /** The bytes on the wire in each direction of a probe of the delay, with the connection's own. */
  public static final int SHORT_BYTES = 1_200;

  /** Those toward the peer, of a probe of the bandwidth. */
  public static final int LONG_BYTES = 13_400;

  /** Eight packets, which TCP sends back to back even on a new connection. */
  private static final int TRAIN_BYTES = 11_400;

  /** A train that passes in less time than this is lost in the time of the answers. */
  private static final double LEAST_GAP_MS = 0.4;

  /** What such a link is taken for. */
  private static final double FAST_MBPS = 1_000;

  private static final int CALLS = 3;
  private static final int TIMEOUT_MS = 10_000;

  private final ThriftClient client;
  private final TProtocol protocol;

  Ping(Map<String, Object> conf, String host, int port) {
    boolean isTls = Boolean.TRUE.equals(conf.get("supervisor.thrift.client.use.tls"));
    ThriftConnectionType type =
        ThriftConnectionType.valueOf(isTls ? "SUPERVISOR_TLS" : "SUPERVISOR");
    client = new ThriftClient(conf, type, host, port, TIMEOUT_MS);
    protocol = new TBinaryProtocol(client.transport());
  }

  /** The quickest of a few calls, since the first wakes the other side's threads. */
  double roundTripMs() throws TException {
    long leastNs = Long.MAX_VALUE;
    for (int nth = 0; nth < CALLS; nth++) {
      long began = System.nanoTime();
      call(new byte[0]);
      leastNs = Math.min(leastNs, answeredAt() - began);
    }
    return leastNs / 1e6;
  }

  /**
   * Sends an empty call with a long one right behind it. The slowest link on the way spreads their
   * answers by the time that the long one takes there. A queue holds both up alike, so this finds
   * the link's whole bandwidth even while it is busy.
   */
  double mbps() throws TException {
    // A link that compresses would pass zeros quicker than data.
    byte[] train = new byte[TRAIN_BYTES];
    ThreadLocalRandom.current().nextBytes(train);
    call(new byte[0]);
    call(train);
    long first = answeredAt();
    double gapMs = (answeredAt() - first) / 1e6;
    return gapMs < LEAST_GAP_MS ? FAST_MBPS : 8e-3 * TRAIN_BYTES / gapMs;
  }

  private void call(byte[] load) throws TException {
    protocol.writeMessageBegin(new TMessage("edgedagPing", TMessageType.CALL, 0));
    protocol.writeFieldBegin(new TField("load", TType.STRING, (short) 1));
    protocol.writeBinary(ByteBuffer.wrap(load));
    protocol.writeFieldStop();
    protocol.writeMessageEnd();
    protocol.getTransport().flush();
  }

  private long answeredAt() throws TException {
    protocol.readMessageBegin();
    long now = System.nanoTime();
    TProtocolUtil.skip(protocol, TType.STRUCT);
    protocol.readMessageEnd();
    return now;
  }

  @Override
  public void close() {
    client.close();
  }
}
