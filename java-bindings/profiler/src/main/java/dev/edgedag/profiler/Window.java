package dev.edgedag.profiler;

import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.storm.Config;

/** How one of Storm's own windowed bolts is set up. A figure that is not set is zero. */
final class Window {
  private static final long STOCK_WATERMARK_MS = 1000;

  final long lengthCount;
  final long lengthMs;
  final long slideCount;
  final long slideMs;
  final long lagMs;
  private final long watermarkMs;

  /** No setting shows it, so it is known once a watermark has made the window fire. */
  boolean isEventTime;

  Window(Map<String, Object> settings) {
    lengthCount = figure(settings, Config.TOPOLOGY_BOLTS_WINDOW_LENGTH_COUNT, 0);
    lengthMs = figure(settings, Config.TOPOLOGY_BOLTS_WINDOW_LENGTH_DURATION_MS, 0);
    slideMs = figure(settings, Config.TOPOLOGY_BOLTS_SLIDING_INTERVAL_DURATION_MS, 0);
    slideCount =
        figure(settings, Config.TOPOLOGY_BOLTS_SLIDING_INTERVAL_COUNT, slideMs > 0 ? 0 : 1);
    lagMs = figure(settings, Config.TOPOLOGY_BOLTS_TUPLE_TIMESTAMP_MAX_LAG_MS, 0);
    watermarkMs =
        figure(settings, Config.TOPOLOGY_BOLTS_WATERMARK_EVENT_INTERVAL_MS, STOCK_WATERMARK_MS);
  }

  private static long figure(Map<String, Object> settings, String key, long otherwise) {
    Object value = settings.get(key);
    return value instanceof Number ? ((Number) value).longValue() : otherwise;
  }

  boolean exists() {
    return lengthCount > 0 || lengthMs > 0;
  }

  void addTo(Map<String, Object> record) {
    if (!exists()) {
      return;
    }
    Map<String, Object> window = new LinkedHashMap<>();
    window.put(lengthCount > 0 ? "count" : "ms", lengthCount > 0 ? lengthCount : lengthMs);
    window.put(slideCount > 0 ? "slide_count" : "slide_ms", slideCount > 0 ? slideCount : slideMs);
    if (isEventTime) {
      window.put("lag_ms", lagMs);
      window.put("watermark_ms", watermarkMs);
    }
    record.put("window", window);
  }
}
