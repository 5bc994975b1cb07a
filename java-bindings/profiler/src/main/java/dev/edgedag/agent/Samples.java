package dev.edgedag.agent;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayDeque;
import java.util.Deque;

/** The latest samples of a figure. Each summary is zero while there are none. */
final class Samples {
  private final Deque<Double> latest = new ArrayDeque<>();
  private final int kept;

  Samples(int kept) {
    this.kept = kept;
  }

  void add(double sample) {
    if (latest.size() == kept) {
      latest.remove();
    }
    latest.add(sample);
  }

  void clear() {
    latest.clear();
  }

  int count() {
    return latest.size();
  }

  /** The sample that is at this fraction of the way from the least to the greatest, to 3 digits. */
  double quantile(double fraction) {
    double[] sorted = latest.stream().mapToDouble(Double::doubleValue).sorted().toArray();
    return sorted.length == 0
        ? 0
        : new BigDecimal(sorted[(int) (fraction * (sorted.length - 1))], new MathContext(3))
            .doubleValue();
  }
}
