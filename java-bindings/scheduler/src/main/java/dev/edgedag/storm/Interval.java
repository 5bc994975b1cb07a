package dev.edgedag.storm;

import dev.edgedag.agent.Notes;
import dev.edgedag.agent.Report;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * A worker's report, checked and summed. Its records stay packed until a profile is made of them.
 *
 * @param offered the tuples that its sources emitted
 * @param delivered the tuples that its sinks took
 * @param failed the messages that its spouts were told had failed
 * @param weight that of the traces which ended in it, and {@code weightedMs} their latencies
 */
record Interval(
    byte[] packed,
    double seconds,
    double offered,
    double delivered,
    double failed,
    double weight,
    double weightedMs) {
  private record Traces(double weight, double weightedNs) {}

  /**
   * The keys of a profiler's record that are read here. A tally starts with its count and its sum.
   */
  private record Record(
      String topology,
      String component,
      int executor,
      String role,
      double spanNs,
      double failed,
      double[] firingEmits,
      double[] arrivalGapNs,
      Traces traces) {}

  /**
   * Sums a report. It is empty if the report is not of just these executors, as when the worker
   * still starts, or is the one that had its slot before.
   *
   * @param executors the component of each that the profiler watches, by its first task
   * @throws IOException if a record is malformed, or speaks for another
   */
  static Optional<Interval> of(
      byte[] packed, Report report, String topologyId, Map<Integer, String> executors)
      throws IOException {
    if (report.fault != null || report.records == null) {
      throw new IOException(Objects.requireNonNullElse(report.fault, "it is malformed"));
    }
    Map<Integer, String> seen = new HashMap<>();
    double[] sums = new double[6];
    for (String text : report.records) {
      Record record = Notes.parse(Objects.requireNonNullElse(text, ""), Record.class);
      if (!topologyId.equals(record.topology)) {
        throw new IOException("it speaks for another topology");
      }
      double[] parts = text.indexOf('\n') < 0 ? partsOf(record) : null;
      if (parts == null || seen.put(record.executor, String.valueOf(record.component)) != null) {
        throw new IOException("it is malformed");
      }
      Arrays.setAll(sums, nth -> nth == 0 ? Math.max(sums[0], parts[0]) : sums[nth] + parts[nth]);
    }
    return Optional.of(new Interval(packed, sums[0], sums[1], sums[2], sums[3], sums[4], sums[5]))
        .filter(any -> seen.equals(executors));
  }

  /** Null if one is missing or makes no sense. */
  private static double[] partsOf(Record record) {
    if (record.traces == null || !isTally(record.firingEmits) || !isTally(record.arrivalGapNs)) {
      return null;
    }
    double[] parts = {
      record.spanNs / 1e9,
      "source".equals(record.role) ? record.firingEmits[1] : 0,
      "sink".equals(record.role) ? record.arrivalGapNs[0] : 0,
      record.failed,
      record.traces.weight,
      record.traces.weightedNs / 1e6
    };
    // A latency is negative where clocks disagree.
    boolean isSane =
        parts[0] > 0
            && Arrays.stream(parts).allMatch(part -> Math.abs(part) < 1e30)
            && Arrays.stream(parts, 0, 5).allMatch(part -> part >= 0);
    return isSane ? parts : null;
  }

  private static boolean isTally(double[] tally) {
    return tally != null && tally.length == 3;
  }

  /** Its records, as the profiler would have logged them. */
  String log() throws IOException {
    return Notes.unpack(packed, Report.MAX_BYTES, Report.class).records.stream()
        .map(record -> "edgedag-profile " + record + "\n")
        .collect(Collectors.joining());
  }
}
