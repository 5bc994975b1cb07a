package dev.edgedag.profiler;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.storm.messaging.IConnectionCallback;
import org.apache.storm.messaging.TaskMessage;

/** Takes a topology's traces to their tasks, in this process or over Storm's own connections. */
final class Courier {
  private static final int MAX_UNSENT = 10_000;
  private static final Map<String, Courier> OF_TOPOLOGY = new ConcurrentHashMap<>();

  private final Map<Integer, Tracer> local = new ConcurrentHashMap<>();
  private final Map<Integer, Connection> remote = new ConcurrentHashMap<>();

  /** A full connection blocks its caller, which must not be an executor. */
  private final Executor sender =
      new ThreadPoolExecutor(
          0,
          1,
          1,
          TimeUnit.MINUTES,
          new ArrayBlockingQueue<>(MAX_UNSENT),
          job -> Reporter.daemon(job, "edgedag-courier"));

  static Courier of(String topology) {
    return OF_TOPOLOGY.computeIfAbsent(topology, absent -> new Courier());
  }

  void register(int task, Tracer tracer) {
    local.put(task, tracer);
  }

  void deregister(int task, Tracer tracer) {
    local.remove(task, tracer);
  }

  /** A tuple for a task has gone out on a connection. */
  void learn(int task, Connection connection) {
    if (remote.get(task) != connection) {
      remote.put(task, connection);
    }
  }

  /** Returns whether there is a way to the trace's task. */
  boolean post(Trace trace) {
    Tracer tracer = local.get(trace.to);
    if (tracer != null) {
      tracer.deliver(trace);
      return true;
    }
    Connection connection = remote.get(trace.to);
    if (connection == null || !connection.takesTraces.getAsBoolean()) {
      return false;
    }
    try {
      sender.execute(() -> connection.send(trace));
      return true;
    } catch (RejectedExecutionException full) {
      return false;
    }
  }

  /** Takes the traces out of what a worker receives, and hands the tuples on. */
  IConnectionCallback filter(IConnectionCallback worker) {
    return new Inlet(worker);
  }

  @SuppressWarnings("deprecation") // Storm reads the sizes of messages from a callback that is one.
  private final class Inlet implements IConnectionCallback, org.apache.storm.metric.api.IMetric {
    private final IConnectionCallback worker;
    private final Counts arrived = new Counts();

    Inlet(IConnectionCallback worker) {
      this.worker = worker;
    }

    @Override
    public void recv(List<TaskMessage> batch) {
      List<TaskMessage> tuples = new ArrayList<>(batch.size());
      synchronized (arrived) {
        for (TaskMessage message : batch) {
          if (!Trace.isIn(message.message())) {
            arrived.add(Connection.sourceOf(message), message.task());
            tuples.add(message);
          } else if (local.containsKey(message.task())) {
            post(Trace.of(message.message(), arrived));
          }
        }
      }
      if (!tuples.isEmpty()) {
        worker.recv(tuples);
      }
    }

    @Override
    public Object getValueAndReset() {
      return worker instanceof org.apache.storm.metric.api.IMetric
          ? ((org.apache.storm.metric.api.IMetric) worker).getValueAndReset()
          : null;
    }
  }
}
