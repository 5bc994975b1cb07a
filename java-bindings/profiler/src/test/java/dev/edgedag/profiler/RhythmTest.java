package dev.edgedag.profiler;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Sources of 400 tuples a second, on a simulated machine that keeps taking their core away. */
class RhythmTest {
  private static final double GAP_NS = 2.5e6;

  private static double steadyShare(boolean poisson, double maxStallNs, long seed) {
    Random random = new Random(seed);
    Rhythm rhythm = new Rhythm();
    double due = 1e9;
    double now = 0;
    for (int nth = 0; nth < 8000; nth++) {
      due += poisson ? GAP_NS * random.nextExponential() : GAP_NS;
      boolean stalls = due > now && random.nextBoolean();
      now = Math.max(now + 20_000, due) + (stalls ? maxStallNs * random.nextDouble() : 0);
      rhythm.fired((long) now);
    }
    Map<String, Object> record = new HashMap<>();
    rhythm.drainInto(record);
    List<?> spans = (List<?>) record.get("steady_spans");
    return (double) (long) spans.get(0) / (long) spans.get(1);
  }

  /** The analyzer takes a source for periodic if over half of its spans are steady. */
  @Test
  void lateFiringsHideNoScheduleAndMakeNone() {
    for (long seed = 0; seed < 20; seed++) {
      for (double maxStallNs : new double[] {0, 10e6, 60e6}) {
        double periodic = steadyShare(false, maxStallNs, seed);
        double poisson = steadyShare(true, maxStallNs, seed);
        assertTrue(periodic > 0.8 && poisson < 0.4, periodic + " and " + poisson);
      }
    }
  }
}
