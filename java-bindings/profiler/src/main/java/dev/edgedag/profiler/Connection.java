package dev.edgedag.profiler;

import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.apache.storm.grouping.Load;
import org.apache.storm.messaging.ConnectionWithStatus;
import org.apache.storm.messaging.IConnection;
import org.apache.storm.messaging.TaskMessage;
import org.apache.storm.messaging.netty.BackPressureStatus;
import org.apache.storm.metric.api.IStatefulObject;

/** The real connection to another worker, with its tuples counted and with traces between them. */
final class Connection extends ConnectionWithStatus implements IStatefulObject {
  private final IConnection wrapped;
  private final Courier courier;

  /** A worker's connections share these, since a task's numbers go on when its receiver moves. */
  private final Counts sent;

  /** Whether the worker at its other end has the profiler. */
  final BooleanSupplier takesTraces;

  Connection(IConnection wrapped, Courier courier, Counts sent, BooleanSupplier takesTraces) {
    this.sent = sent;
    this.takesTraces = takesTraces;
    this.wrapped = wrapped;
    this.courier = courier;
  }

  /** A serialised tuple starts with its source task, in groups of seven bits. */
  static int sourceOf(TaskMessage message) {
    byte[] bytes = message.message();
    int task = 0;
    for (int at = 0; at < Math.min(bytes.length, Integer.BYTES); at++) {
      task |= (bytes[at] & 0x7f) << 7 * at;
      if (bytes[at] >= 0) {
        break;
      }
    }
    return task;
  }

  /** Storm's connections are made for one sending thread, so the two here take turns. */
  @Override
  public synchronized void send(Iterator<TaskMessage> messages) {
    wrapped.send(
        new Iterator<TaskMessage>() {
          @Override
          public boolean hasNext() {
            return messages.hasNext();
          }

          @Override
          public TaskMessage next() {
            TaskMessage message = messages.next();
            synchronized (sent) {
              sent.add(sourceOf(message), message.task());
            }
            courier.learn(message.task(), Connection.this);
            return message;
          }
        });
  }

  synchronized void send(Trace trace) {
    if (status() == Status.Ready) {
      byte[] bytes;
      synchronized (sent) {
        bytes = trace.toBytes(sent.between(trace.from, trace.to));
      }
      wrapped.send(Collections.singleton(new TaskMessage(trace.to, bytes)).iterator());
    }
  }

  @Override
  public Status status() {
    return wrapped instanceof ConnectionWithStatus
        ? ((ConnectionWithStatus) wrapped).status()
        : Status.Ready;
  }

  /** Older releases of Storm read a connection's metrics from here. */
  @Override
  public Object getState() {
    return wrapped instanceof IStatefulObject ? ((IStatefulObject) wrapped).getState() : null;
  }

  @Override
  public void sendLoadMetrics(Map<Integer, Double> loads) {
    wrapped.sendLoadMetrics(loads);
  }

  @Override
  public void sendBackPressureStatus(BackPressureStatus status) {
    wrapped.sendBackPressureStatus(status);
  }

  @Override
  public Map<Integer, Load> getLoad(Collection<Integer> tasks) {
    return wrapped.getLoad(tasks);
  }

  @Override
  public int getPort() {
    return wrapped.getPort();
  }

  @Override
  public void close() {
    wrapped.close();
  }
}
