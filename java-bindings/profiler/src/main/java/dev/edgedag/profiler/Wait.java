package dev.edgedag.profiler;

import java.util.Map;
import org.apache.storm.policy.IWaitStrategy;
import org.apache.storm.policy.WaitStrategyProgressive;
import org.apache.storm.utils.ReflectionUtils;

/**
 * Waits as the strategy that it wraps does, and keeps the waiting out of the profile. {@link
 * Transport} puts it around the topology's own strategies. Where it is named in the settings
 * instead, {@code edgedag.profiler.wait.strategy} names the one that it wraps.
 */
public final class Wait implements IWaitStrategy {
  private IWaitStrategy wrapped;
  private boolean backPressure;

  /** Storm calls this. */
  public Wait() {}

  @Override
  public void prepare(Map<String, Object> conf, WaitSituation situation) {
    Object name = Attachment.wrapped(conf, Attachment.keyOf(situation));
    if (name == null) {
      name = conf.get("edgedag.profiler.wait.strategy");
    }
    wrapped =
        name instanceof String
            ? ReflectionUtils.newInstance((String) name)
            : new WaitStrategyProgressive();
    backPressure = situation == WaitSituation.BACK_PRESSURE_WAIT;
    if (!backPressure) {
      // This is the executor's own copy of the settings, from which it prepares its tasks next.
      Attachment.toExecutor(conf);
    }
    wrapped.prepare(conf, situation);
  }

  @Override
  public int idle(int idleCounter) throws InterruptedException {
    Stopwatch watch = Stopwatch.current();
    Meter meter = watch.meter;
    if (meter == null) {
      int counter = wrapped.idle(idleCounter);
      // The wait for an executor's first tuple must not count as that tuple's time.
      watch.restart();
      return counter;
    }
    meter.paused(watch);
    long before = System.nanoTime();
    int counter = wrapped.idle(idleCounter);
    watch.restart();
    if (backPressure) {
      meter.heldBack(watch.wallNs - before);
    } else {
      meter.idled(watch.wallNs - before);
    }
    return counter;
  }
}
