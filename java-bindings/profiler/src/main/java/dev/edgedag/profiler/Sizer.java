package dev.edgedag.profiler;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.storm.serialization.KryoValuesSerializer;

/** Serialises as many of a stream's tuples as half a percent of the time allows. */
final class Sizer {
  /** The sender's task, the stream's number, one anchor, and Netty's framing. */
  private static final int ENVELOPE_BYTES = 25;

  private static final int TIME_FOR_EACH_SPENT = 200;
  private static final int LONGEST_STRIDE = 1024;

  /**
   * Which tuples of one stream are measured. It goes by count, so that bursts are no rarer in it.
   */
  static final class Sampling {
    private int stride = 1;
    private int skip;
    private long lastAt = System.nanoTime();
  }

  private final KryoValuesSerializer serializer;

  Sizer(Map<String, Object> conf) {
    serializer = new KryoValuesSerializer(conf);
  }

  void offer(List<Object> values, Sampling sampling, Tally sizes) {
    if (sampling.skip-- > 0) {
      return;
    }
    long before = System.nanoTime();
    try {
      sizes.add(serializer.serialize(values).length + ENVELOPE_BYTES);
    } catch (RuntimeException | StackOverflowError localOnly) {
      // Storm passes such a tuple only within a worker. Its size stays unknown.
      sampling.stride = LONGEST_STRIDE;
    }
    long after = System.nanoTime();
    boolean tooDear = (after - before) * TIME_FOR_EACH_SPENT > after - sampling.lastAt;
    sampling.stride =
        tooDear
            ? Math.min(LONGEST_STRIDE, 2 * sampling.stride)
            : Math.max(1, 3 * sampling.stride / 4);
    sampling.skip = ThreadLocalRandom.current().nextInt(2 * sampling.stride - 1);
    sampling.lastAt = after;
  }
}
