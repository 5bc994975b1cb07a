package dev.edgedag.profiler;

import java.util.Arrays;
import java.util.List;

/** Enough of some values for their mean and variance, in a form that adds up over records. */
final class Tally {
  private long count;
  private double sum;
  private double squares;

  /** A negative value stands for one that is not known. */
  void add(double value) {
    if (value >= 0) {
      count++;
      sum += value;
      squares += value * value;
    }
  }

  /** Returns the count, the sum and the sum of squares, and starts over. */
  List<Number> drain() {
    List<Number> drained = Arrays.asList(count, sum, squares);
    count = 0;
    sum = 0;
    squares = 0;
    return drained;
  }
}
