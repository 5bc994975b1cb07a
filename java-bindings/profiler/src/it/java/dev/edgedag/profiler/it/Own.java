package dev.edgedag.profiler.it;

import java.io.IOException;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.storm.hooks.BaseTaskHook;
import org.apache.storm.hooks.info.EmitInfo;
import org.apache.storm.metric.api.IMetricsConsumer;
import org.apache.storm.multilang.BoltMsg;
import org.apache.storm.multilang.JsonSerializer;
import org.apache.storm.policy.WaitStrategyPark;
import org.apache.storm.task.IErrorReporter;
import org.apache.storm.task.TopologyContext;

/** What a user may have set up before profiling. Each part says when Storm has used it. */
public final class Own {
  static final Set<String> USED = ConcurrentHashMap.newKeySet();

  /**
   * For each task, by its component and number, how often its records have reached the consumer.
   */
  static final Map<String, Map<Integer, Integer>> REPORTS = new ConcurrentHashMap<>();

  private Own() {}

  /** A tuple's value that crosses workers only if it is registered. */
  public static final class Reading {}

  /** A task hook. */
  public static final class TaskHook extends BaseTaskHook {
    @Override
    public void emit(EmitInfo info) {
      USED.add("hook");
    }
  }

  /** A wait strategy, which differs for each situation by its class. */
  public static class Waiting extends WaitStrategyPark {
    private String use;

    @Override
    public void prepare(Map<String, Object> conf, WaitSituation situation) {
      super.prepare(conf, situation);
      use = getClass().getSimpleName() + " for " + situation;
      // Nothing in the topology is held back, so that strategy is never asked to wait.
      if (situation == WaitSituation.BACK_PRESSURE_WAIT) {
        USED.add(use);
      }
    }

    @Override
    public int idle(int counter) throws InterruptedException {
      USED.add(use);
      return super.idle(counter);
    }
  }

  /** The spouts' wait strategy. */
  public static final class SpoutWaiting extends Waiting {}

  /** The bolts' wait strategy. */
  public static final class BoltWaiting extends Waiting {}

  /** A multilang serializer. */
  public static final class Serializer extends JsonSerializer {
    private static final long serialVersionUID = 1;

    @Override
    public void writeBoltMsg(BoltMsg message) throws IOException {
      USED.add("serializer");
      super.writeBoltMsg(message);
    }
  }

  /** A metrics consumer. */
  public static final class Consumer implements IMetricsConsumer {
    @Override
    public void prepare(
        Map<String, Object> conf,
        Object argument,
        TopologyContext context,
        IErrorReporter errors) {}

    @Override
    public void handleDataPoints(TaskInfo task, Collection<DataPoint> points) {
      for (DataPoint point : points) {
        if (point.name.equals("edgedag")) {
          REPORTS
              .computeIfAbsent(task.srcComponentId, absent -> new ConcurrentHashMap<>())
              .merge(task.srcTaskId, 1, Integer::sum);
        }
      }
    }

    @Override
    public void cleanup() {}
  }
}
