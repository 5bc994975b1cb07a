package dev.edgedag.profiler;

import java.util.Map;
import org.apache.storm.policy.IWaitStrategy;
import org.apache.storm.policy.WaitStrategyProgressive;
import org.apache.storm.utils.ReflectionUtils;

/**
 * Waits as Storm does, and keeps the waiting out of the profile. Name it as the spout, bolt and
 * back-pressure wait strategy. {@code edgedag.profiler.wait.strategy} names the one that it wraps.
 */
public final class Wait implements IWaitStrategy {
  private IWaitStrategy wrapped;
  private boolean backPressure;

  /** Storm calls this. */
  public Wait() {}

  @Override
  public void prepare(Map<String, Object> conf, WaitSituation situation) {
    wrapped =
        conf.get("edgedag.profiler.wait.strategy") instanceof String name
            ? ReflectionUtils.newInstance(name)
            : new WaitStrategyProgressive();
    wrapped.prepare(conf, situation);
    backPressure = situation == WaitSituation.BACK_PRESSURE_WAIT;
  }

  @Override
  public int idle(int idleCounter) throws InterruptedException {
    Stopwatch watch = Stopwatch.current();
    Meter meter = watch.meter;
    if (meter == null) {
      return wrapped.idle(idleCounter);
    }
    meter.paused(watch);
    long before = System.nanoTime();
    int counter = wrapped.idle(idleCounter);
    watch.restart();
    if (backPressure) {
      meter.heldBack(watch.wallNs - before);
    }
    return counter;
  }
}
