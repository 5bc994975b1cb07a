package dev.edgedag.storm;

import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/**
 * How a topology has done over its latest intervals. Rates are for each second.
 *
 * @param latencyMs null if no trace has reached a sink, or if clocks disagree
 */
record Reading(int intervals, Figure offered, Figure delivered, Figure failed, Figure latencyMs) {
  static final int SHORTEST = 6;
  static final int LONGEST = 4 * SHORTEST;

  /** A figure must be worse by this share to count as worse. */
  private static final double MARGIN = 0.1;

  /** A latency must also be worse by this much, which is the jitter of an idle machine. */
  private static final double JITTER_MS = 0.5;

  /**
   * A mean, with the range in which it may lie.
   *
   * @param drift how much its two halves differ, beyond what chance explains
   */
  record Figure(double mean, double low, double high, double drift) {
    static Figure of(double earlier, double later, double mean, double chance) {
      return new Figure(
          mean,
          Math.max(0, Math.min(earlier, later) - chance),
          Math.max(earlier, later) + chance,
          Math.max(0, Math.abs(later - earlier) - 3 * chance));
    }
  }

  /**
   * The longest reading that is steady. If none is, but the longest is complete, then that one:
   * some topologies never settle.
   */
  static Optional<Reading> steady(List<List<Interval>> workers, boolean isTimed) {
    int most = workers.stream().mapToInt(List::size).min().orElse(0);
    List<Reading> all =
        IntStream.of(LONGEST, LONGEST / 2, SHORTEST)
            .filter(length -> length <= most)
            .mapToObj(length -> of(latest(workers, length), isTimed))
            .toList();
    Optional<Reading> steady = all.stream().filter(Reading::isSteady).findFirst();
    return steady.or(() -> all.stream().filter(one -> one.intervals == LONGEST).findFirst());
  }

  static List<List<Interval>> latest(List<List<Interval>> workers, int length) {
    return workers.stream().map(all -> all.subList(all.size() - length, all.size())).toList();
  }

  private static Reading of(List<List<Interval>> workers, boolean isTimed) {
    int length = workers.get(0).size();
    Figure weight = rate(workers, Interval::weight);
    Figure latency = null;
    if (isTimed && weight.mean > 0) {
      double mean = meanMs(workers, 0, length, 0);
      latency =
          Figure.of(
              meanMs(workers, 0, length / 2, mean),
              meanMs(workers, length / 2, length, mean),
              mean,
              0);
      // Only clocks that disagree give such a figure.
      latency = mean > 0 ? latency : null;
    }
    return new Reading(
        length,
        rate(workers, Interval::offered),
        rate(workers, Interval::delivered),
        rate(workers, Interval::failed),
        latency);
  }

  private static double meanMs(List<List<Interval>> workers, int from, int to, double otherwise) {
    double weight = perSecond(workers, from, to, Interval::weight);
    return weight > 0 ? perSecond(workers, from, to, Interval::weightedMs) / weight : otherwise;
  }

  private static Figure rate(List<List<Interval>> workers, ToDoubleFunction<Interval> count) {
    int length = workers.get(0).size();
    double mean = perSecond(workers, 0, length, count);
    double seconds = workers.get(0).stream().mapToDouble(Interval::seconds).sum();
    // Two standard deviations of a count of random arrivals.
    double chance = 2 * Math.sqrt(mean / seconds);
    return Figure.of(
        perSecond(workers, 0, length / 2, count),
        perSecond(workers, length / 2, length, count),
        mean,
        chance);
  }

  private static double perSecond(
      List<List<Interval>> workers, int from, int to, ToDoubleFunction<Interval> count) {
    return workers.stream()
        .map(all -> all.subList(from, to))
        .mapToDouble(
            some ->
                some.stream().mapToDouble(count).sum()
                    / some.stream().mapToDouble(Interval::seconds).sum())
        .sum();
  }

  /**
   * The latency of an overloaded topology keeps rising, so the shortest reading need not have it
   * steady.
   */
  private boolean isSteady() {
    return offered.drift <= MARGIN * offered.mean
        && (intervals == SHORTEST
            || latencyMs == null
            || latencyMs.drift <= 2 * MARGIN * latencyMs.mean + JITTER_MS);
  }

  boolean isIdle() {
    return offered.mean == 0 && delivered.mean == 0;
  }

  /** Says how latency or throughput is clearly worse than it was, if it is. */
  Optional<String> slowerThan(Reading before) {
    if (latencyMs != null
        && before.latencyMs != null
        && latencyMs.low > (1 + MARGIN) * before.latencyMs.high + JITTER_MS) {
      return Optional.of(
          Values.format(
              "the latency rose from %.1f to %.1f ms", before.latencyMs.mean, latencyMs.mean));
    }
    return fell("the sources' tuples", before.offered, offered)
        .or(() -> fell("the sinks' tuples", before.delivered, delivered));
  }

  private static Optional<String> fell(String what, Figure before, Figure after) {
    return Optional.of(
            Values.format("%s fell from %.1f to %.1f a second", what, before.mean, after.mean))
        .filter(any -> after.high < (1 - MARGIN) * before.low);
  }

  boolean mayFailMoreThan(Reading before) {
    return failed.mean > (1 + MARGIN) * before.failed.high;
  }

  /** Says how many more messages fail than did, if clearly more do. */
  Optional<String> failsMoreThan(Reading before) {
    return Optional.of(
            Values.format(
                "failed tuples rose from %.2f to %.2f a second", before.failed.mean, failed.mean))
        .filter(any -> failed.low > (1 + MARGIN) * before.failed.high);
  }

  @Override
  public String toString() {
    String rate = Values.format("%.1f tuples a second", offered.mean);
    return latencyMs == null
        ? "measured " + rate
        : Values.format("measured mean latency %.1f ms at %s", latencyMs.mean, rate);
  }
}
