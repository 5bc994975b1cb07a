package dev.edgedag.profiler;

import java.net.UnknownHostException;
import java.util.*;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.apache.storm.Config;
import org.apache.storm.generated.GlobalStreamId;
import org.apache.storm.generated.Grouping;
import org.apache.storm.metric.api.IMetric;
import org.apache.storm.shade.net.minidev.json.JSONStyle;
import org.apache.storm.shade.net.minidev.json.JSONValue;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.utils.Utils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns a meter into records, on a thread of its own, so that an executor that is far behind still
 * reports. They go to the worker's log, and to the topology's metrics consumers.
 */
final class Reporter implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Reporter.class);
  private static final int MOST_UNCOLLECTED = 64;
  private static final ScheduledExecutorService TIMER =
      Executors.newSingleThreadScheduledExecutor(
          job -> {
            Thread thread = new Thread(job, "edgedag-profiler");
            thread.setDaemon(true);
            return thread;
          });

  private final Meter meter;
  private final Map<String, Object> identity = new LinkedHashMap<>();
  private final List<Map<String, String>> subscriptions = new ArrayList<>();
  private final Deque<String> uncollected = new ArrayDeque<>();
  private final long startedAt = System.nanoTime();
  private final ScheduledFuture<?> reports;
  private long reportedAt = startedAt;
  private long sequence;

  @SuppressWarnings("deprecation") // Only the first metrics API can carry text.
  Reporter(Map<String, Object> conf, TopologyContext context, Meter meter) {
    this.meter = meter;
    identity.put("version", 1);
    identity.put("topology", context.getStormId());
    identity.put("component", context.getThisComponentId());
    identity.put("executor", context.getThisTaskId());
    identity.put("tasks", context.getComponentTasks(context.getThisComponentId()).size());
    identity.put("host", host());
    identity.put("started_ms", System.currentTimeMillis());
    identity.put(
        "waits_known",
        Wait.class.getName().equals(conf.get(Config.TOPOLOGY_BOLT_WAIT_STRATEGY))
            && Wait.class.getName().equals(conf.get(Config.TOPOLOGY_SPOUT_WAIT_STRATEGY)));
    // An acker is not in the graph that a hook sees.
    boolean system = context.getThisComponentId().startsWith("__");
    new TreeMap<>(system ? Map.<GlobalStreamId, Grouping>of() : context.getThisSources())
        .forEach(
            (id, grouping) -> {
              if (!id.get_componentId().equals("__system")) {
                subscriptions.add(
                    Map.of(
                        "from",
                        id.get_componentId(),
                        "stream",
                        id.get_streamId(),
                        "grouping",
                        Groupings.nameOf(grouping, conf)));
              }
            });
    int seconds =
        conf.get("edgedag.profiler.interval.secs") instanceof Number given
            ? Math.max(1, given.intValue())
            : 10;
    if (conf.get(Config.TOPOLOGY_METRICS_CONSUMER_REGISTER) instanceof List<?> consumers
        && !consumers.isEmpty()) {
      context.registerMetric("edgedag", (IMetric) this::collect, seconds);
    }
    reports = TIMER.scheduleWithFixedDelay(this::report, seconds, seconds, TimeUnit.SECONDS);
  }

  private static String host() {
    try {
      return Utils.hostname();
    } catch (UnknownHostException unknown) {
      return "unknown";
    }
  }

  private synchronized void report() {
    long now = System.nanoTime();
    Map<String, Object> record = new LinkedHashMap<>(identity);
    record.put("sequence", sequence++);
    record.put("age_ns", reportedAt - startedAt);
    record.put("span_ns", now - reportedAt);
    reportedAt = now;
    meter.drainInto(record, subscriptions);
    String line = "edgedag-profile " + JSONValue.toJSONString(record, JSONStyle.NO_COMPRESS);
    LOG.info("{}", line);
    if (uncollected.size() == MOST_UNCOLLECTED) {
      uncollected.remove();
    }
    uncollected.add(line);
  }

  private synchronized Object collect() {
    String lines = String.join("\n", uncollected);
    uncollected.clear();
    return lines.isEmpty() ? null : lines;
  }

  @Override
  public void close() {
    reports.cancel(false);
  }
}
