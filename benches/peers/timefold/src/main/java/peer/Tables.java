package peer;

import java.io.BufferedReader;
import java.util.Arrays;
import java.util.Iterator;

/** The tables of {@code model.py}. A stream is its sender, receiver, share, kbit and Mbit/s. */
record Tables(
    double[][] room,
    double[][] needs,
    double[][] running,
    double[][] allowed,
    double[][] latency,
    double[][] pace,
    double[][] streams) {
  static Tables read(BufferedReader text) {
    Iterator<String> lines = text.lines().iterator();
    return new Tables(
        table(lines),
        table(lines),
        table(lines),
        table(lines),
        table(lines),
        table(lines),
        table(lines));
  }

  private static double[][] table(Iterator<String> lines) {
    double[][] rows = new double[Integer.parseInt(lines.next())][];
    Arrays.setAll(
        rows,
        row -> Arrays.stream(lines.next().split(" ")).mapToDouble(Double::parseDouble).toArray());
    return rows;
  }
}
