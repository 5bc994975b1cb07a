package dev.edgedag.profiler;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.storm.Config;
import org.apache.storm.messaging.IConnection;
import org.apache.storm.messaging.IConnectionCallback;
import org.apache.storm.messaging.IContext;
import org.apache.storm.messaging.TransportFactory;
import org.apache.storm.metrics2.StormMetricRegistry;
import org.apache.storm.utils.Utils;

/**
 * Attaches the profiler to a worker. Name it in {@code storm.messaging.transport}.
 *
 * <p>A worker shows the topology's settings to its transport before it makes any executor, and
 * topologies hardly ever name a transport of their own. So this is where the profiler can add to
 * the user's hooks and wait strategies instead of replacing them. The connections are those of the
 * real transport. Tuples pass over them unchanged, and {@link Trace}s travel between the tuples.
 */
public class Transport implements IContext {
  private static final String WRAPPED = "edgedag.profiler.transport";
  private static final String NETTY = "org.apache.storm.messaging.netty.Context";

  private final Counts sent = new Counts();
  private IContext wrapped;
  private Map<String, Object> conf;
  private boolean isAttached;

  /** Null unless the autopilot is on. */
  private Publisher publisher;

  /** Storm calls this. */
  public Transport() {}

  /** Only a Storm before 2.3 calls this. */
  @Override
  @Deprecated
  public void prepare(Map<String, Object> conf) {
    throw new UnsupportedOperationException(
        "EdgeDAG's profiler needs Storm 2.3 or newer; remove " + Config.STORM_MESSAGING_TRANSPORT);
  }

  @Override
  public void prepare(Map<String, Object> conf, StormMetricRegistry metrics) {
    QuietTransport.restoreDefault();
    this.conf = conf;
    isAttached = attach(conf);
    Map<String, Object> ofWrapped = new HashMap<>(conf);
    ofWrapped.put(Config.STORM_MESSAGING_TRANSPORT, nameOfWrapped(conf));
    wrapped = TransportFactory.makeContext(ofWrapped, metrics);
  }

  /** Returns whether the worker is profiled. */
  boolean attach(Map<String, Object> conf) {
    Attachment.toWorker(conf);
    return true;
  }

  private static Object nameOfWrapped(Map<String, Object> conf) {
    Object name = conf.get(WRAPPED);
    if (name == null) {
      name = Utils.readStormConfig().get(Config.STORM_MESSAGING_TRANSPORT);
    }
    // A cluster that profiles every topology names this class in its own storm.yaml.
    return Transport.class.getName().equals(name) ? NETTY : name;
  }

  @Override
  public IConnection bind(
      String topology, int port, IConnectionCallback callback, Supplier<Object> greeting) {
    if (!isAttached) {
      return wrapped.bind(topology, port, callback, greeting);
    }
    IConnection server =
        wrapped.bind(topology, port, Courier.of(topology).filter(callback), greeting);
    if (Publisher.isWanted(conf)) {
      publisher = new Publisher(conf, topology, port);
    }
    return server;
  }

  @Override
  public IConnection connect(String topology, String host, int port, AtomicBoolean[] backPressure) {
    IConnection real = wrapped.connect(topology, host, port, backPressure);
    BooleanSupplier takesTraces = () -> publisher == null || publisher.hasPeer(host, port);
    return isAttached ? new Connection(real, Courier.of(topology), sent, takesTraces) : real;
  }

  @Override
  public void term() {
    if (publisher != null) {
      publisher.close();
    }
    wrapped.term();
  }
}
