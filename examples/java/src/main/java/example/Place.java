package example;

import dev.edgedag.Plan;
import dev.edgedag.Problem;
import dev.edgedag.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;

/** Places the problem in a file, and prints the plan and its mean latency. */
public final class Place {
  private Place() {}

  /** Takes the file's name. */
  public static void main(String[] args) throws IOException {
    try (Problem problem = Problem.read(Path.of(args[0]))) {
      Plan plan = problem.place(Settings.DEFAULT);
      plan.placement().forEach((operator, nodes) -> System.out.println(operator + " on " + nodes));
      System.out.println(
          plan.latency()
              .map(latency -> String.format(Locale.ROOT, "%.1f ms", latency.mean()))
              .orElse("it cannot keep up"));
    }
  }
}
