package dev.edgedag.profiler;

import java.util.Map;
import org.apache.storm.hooks.BaseTaskHook;
import org.apache.storm.hooks.info.BoltExecuteInfo;
import org.apache.storm.hooks.info.EmitInfo;
import org.apache.storm.task.TopologyContext;
import org.slf4j.LoggerFactory;

/**
 * Profiles a task. Name it in {@code topology.auto.task.hooks}, beside {@link Wait}. It throws
 * nothing, since that would end the worker.
 */
public final class Hook extends BaseTaskHook {
  private static final String KEY = Hook.class.getName();

  /** Shared by the tasks of one executor. Null where there is nothing to profile. */
  private Meter meter;

  private Reporter reporter;

  /** Storm calls this. */
  public Hook() {}

  @Override
  public void prepare(Map<String, Object> conf, TopologyContext context) {
    String component = context.getThisComponentId();
    if (component.startsWith("__") && !component.equals("__acker")) {
      return;
    }
    try {
      meter = (Meter) context.getExecutorData(KEY);
      if (meter == null) {
        boolean spout = context.getRawTopology().get_spouts().containsKey(component);
        meter = new Meter(spout, new Sizer(conf));
        context.setExecutorData(KEY, meter);
        reporter = new Reporter(conf, context, meter);
      }
      meter.addTask();
    } catch (RuntimeException | LinkageError fault) {
      giveUp(fault);
    }
  }

  @Override
  public void emit(EmitInfo info) {
    Meter current = meter;
    try {
      if (current != null) {
        current.emitted(Stopwatch.current(), info.stream, info.values);
      }
    } catch (RuntimeException fault) {
      giveUp(fault);
    }
  }

  @Override
  public void boltExecute(BoltExecuteInfo info) {
    Meter current = meter;
    try {
      if (current != null) {
        current.executed(
            Stopwatch.current(), info.tuple.getSourceComponent(), info.tuple.getSourceStreamId());
      }
    } catch (RuntimeException fault) {
      giveUp(fault);
    }
  }

  @Override
  public void cleanup() {
    if (reporter != null) {
      reporter.close();
    }
  }

  private void giveUp(Throwable fault) {
    meter = null;
    LoggerFactory.getLogger(Hook.class).warn("This task is no longer profiled", fault);
  }
}
