package dev.edgedag.profiler;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.apache.storm.metric.api.IMetric;
import org.apache.storm.task.TopologyContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns a meter into records, on a thread of its own, so that an executor that is far behind still
 * reports. They go to the worker's log and to the topology's metrics consumers. Under the autopilot
 * they go to the {@link Publisher}, which also sets their pace.
 */
final class Reporter implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Reporter.class);
  private static final Gson JSON = new GsonBuilder().disableHtmlEscaping().create();
  private static final int MAX_UNCOLLECTED = 64;
  private static final ScheduledExecutorService TIMER =
      Executors.newSingleThreadScheduledExecutor(job -> daemon(job, "edgedag-profiler"));

  private final Meter meter;
  private final Map<String, Object> identity;
  private final List<Map<String, String>> subscriptions;
  private final Deque<String> uncollected = new ArrayDeque<>();
  private final long startedAt = System.nanoTime();
  private final boolean isQuiet;

  /** Null where the publisher asks for the records. */
  private ScheduledFuture<?> reports;

  private long reportedAt = startedAt;
  private long sequence;

  @SuppressWarnings("deprecation") // Only the first metrics API can carry text.
  Reporter(Map<String, Object> conf, TopologyContext context, Meter meter) {
    this.meter = meter;
    identity = Identity.header(conf, context);
    subscriptions = Identity.subscriptions(conf, context);
    Object given = conf.get("edgedag.profiler.interval.secs");
    int seconds = given instanceof Number ? Math.max(1, ((Number) given).intValue()) : 10;
    isQuiet = Attachment.isQuiet(conf);
    if (!isQuiet && Attachment.hasMetricsConsumer(conf)) {
      context.registerMetric("edgedag", (IMetric) this::collect, seconds);
    }
    Publisher publisher = Publisher.of(context.getStormId());
    if (publisher == null) {
      reports = TIMER.scheduleWithFixedDelay(this::tryToReport, seconds, seconds, TimeUnit.SECONDS);
    } else {
      publisher.add(this);
    }
  }

  static Thread daemon(Runnable job, String name) {
    Thread thread = new Thread(job, name);
    thread.setDaemon(true);
    return thread;
  }

  /** The timer would swallow a fault, and never run the job again. */
  private void tryToReport() {
    try {
      report();
    } catch (RuntimeException | LinkageError fault) {
      LOG.error("A record of {} could not be written", identity.get("component"), fault);
    }
  }

  /** Returns the record of the time since the last. */
  synchronized String report() {
    long now = System.nanoTime();
    Map<String, Object> record = new LinkedHashMap<>(identity);
    record.put("sequence", sequence++);
    record.put("age_ns", reportedAt - startedAt);
    record.put("span_ns", now - reportedAt);
    reportedAt = now;
    meter.drainInto(record, subscriptions);
    String json = JSON.toJson(record);
    if (!isQuiet) {
      keep("edgedag-profile " + json);
    }
    return json;
  }

  private void keep(String line) {
    LOG.info("{}", line);
    if (uncollected.size() == MAX_UNCOLLECTED) {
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
    if (reports != null) {
      reports.cancel(false);
    }
  }
}
