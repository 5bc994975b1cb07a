package dev.edgedag.profiler;

import java.util.Map;
import org.apache.storm.hooks.BaseTaskHook;
import org.apache.storm.hooks.info.BoltExecuteInfo;
import org.apache.storm.hooks.info.EmitInfo;
import org.apache.storm.hooks.info.SpoutAckInfo;
import org.apache.storm.hooks.info.SpoutFailInfo;
import org.apache.storm.task.TopologyContext;
import org.slf4j.LoggerFactory;

/**
 * Profiles a task. {@link Transport} adds it to {@code topology.auto.task.hooks}, or it can be
 * named there, beside {@link Wait}. It throws nothing, since that would end the worker.
 */
public final class Hook extends BaseTaskHook {
  private static final String KEY = Hook.class.getName();

  /** Shared by the tasks of one executor. Null where there is nothing to profile. */
  private Meter meter;

  private Reporter reporter;
  private Runnable deregistration;

  /** Storm calls this. */
  public Hook() {}

  /** The meter of a task's executor, or null if that is not profiled. */
  static Meter meterOf(TopologyContext context) {
    return (Meter) context.getExecutorData(KEY);
  }

  @Override
  public void prepare(Map<String, Object> conf, TopologyContext context) {
    String component = context.getThisComponentId();
    if (component.startsWith("__") && !component.equals("__acker")) {
      return;
    }
    try {
      Courier courier = Courier.of(context.getStormId());
      meter = meterOf(context);
      if (meter == null) {
        boolean spout = Identity.isSpout(context);
        Window window = new Window(Identity.ownSettings(context));
        Tracer tracer = new Tracer(Identity.role(context), window, courier);
        meter =
            new Meter(
                spout,
                Upkeep.isComponent(component),
                new Sizer(conf),
                context::getComponentId,
                window,
                tracer);
        meter.limitPending(Identity.maxPending(conf, context));
        context.setExecutorData(KEY, meter);
        reporter = new Reporter(conf, context, meter);
      }
      meter.addTask();
      int task = context.getThisTaskId();
      Tracer tracer = meter.tracer;
      courier.register(task, tracer);
      deregistration = () -> courier.deregister(task, tracer);
    } catch (RuntimeException | LinkageError fault) {
      giveUp(fault);
    }
  }

  @Override
  public void emit(EmitInfo info) {
    Meter current = meter;
    try {
      if (current != null) {
        current.emitted(Stopwatch.current(), info.taskId, info.stream, info.values, info.outTasks);
      }
    } catch (RuntimeException | LinkageError fault) {
      giveUp(fault);
    }
  }

  @Override
  public void boltExecute(BoltExecuteInfo info) {
    Meter current = meter;
    try {
      if (current != null) {
        current.executed(
            Stopwatch.current(),
            info.tuple.getSourceTask(),
            info.executingTaskId,
            info.tuple.getSourceComponent(),
            info.tuple.getSourceStreamId());
      }
    } catch (RuntimeException | LinkageError fault) {
      giveUp(fault);
    }
  }

  @Override
  public void spoutAck(SpoutAckInfo info) {
    settle(false);
  }

  @Override
  public void spoutFail(SpoutFailInfo info) {
    settle(true);
  }

  private void settle(boolean hasFailed) {
    Meter current = meter;
    if (current != null) {
      current.settled(hasFailed);
    }
  }

  @Override
  public void cleanup() {
    if (deregistration != null) {
      deregistration.run();
    }
    if (reporter != null) {
      reporter.close();
    }
  }

  private void giveUp(Throwable fault) {
    meter = null;
    LoggerFactory.getLogger(Hook.class).warn("This task is no longer profiled", fault);
  }
}
