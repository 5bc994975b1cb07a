package dev.edgedag.profiler;

import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;

/** What an executor has emitted on one stream. */
final class Output {
  final Sizer.Sampling sampling = new Sizer.Sampling();

  /** One value for each firing that emits on the stream, or for each tuple of upkeep. */
  final Tally emits = new Tally();

  /** Whether its tuples are part of firings. */
  final boolean isData;

  private final String stream;

  /** The tuples sent to each task, by the task's number. */
  private long[] delivered = {};

  Output(String stream, boolean isData) {
    this.stream = stream;
    this.isData = isData;
  }

  void deliverTo(Collection<Integer> tasks) {
    for (Integer task : tasks) {
      // Storm gives null for a direct emit to a task that has not subscribed.
      if (task != null && task >= 0) {
        if (task >= delivered.length) {
          delivered = Arrays.copyOf(delivered, task + 1);
        }
        delivered[task]++;
      }
    }
  }

  /** Returns the stream's part of a record, and starts over. */
  Map<String, Object> drain(IntFunction<String> componentOfTask) {
    Map<String, Object> output = new LinkedHashMap<>();
    output.put("stream", stream);
    output.put("emits", emits.drain());
    sampling.drainInto(output);
    Map<String, Long> byComponent = new TreeMap<>();
    for (int task = 0; task < delivered.length; task++) {
      if (delivered[task] > 0) {
        byComponent.merge(componentOfTask.apply(task), delivered[task], Long::sum);
        delivered[task] = 0;
      }
    }
    output.put("delivered", byComponent);
    return output;
  }
}
