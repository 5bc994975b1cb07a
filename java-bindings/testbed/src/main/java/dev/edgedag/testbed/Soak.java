package dev.edgedag.testbed;

import dev.edgedag.Problem;
import dev.edgedag.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.IntStream;

/**
 * Reads, solves and closes a problem 100,000 times on four threads, and prints the resident memory.
 */
public final class Soak {
  private Soak() {}

  /** Takes a problem file. */
  public static void main(String[] args) throws IOException {
    byte[] bytes = Files.readAllBytes(Path.of(args[0]));
    Settings settings = Settings.DEFAULT.model(Settings.Model.THESIS).evaluations(200).events(200);
    ForkJoinPool pool = new ForkJoinPool(4);
    for (int solves = 20_000; solves <= 100_000; solves += 20_000) {
      pool.submit(
              () ->
                  IntStream.range(0, 20_000)
                      .parallel()
                      .forEach(
                          seed -> {
                            try (Problem problem = Problem.read(args[0], bytes)) {
                              problem.place(settings.seed(seed));
                            }
                          }))
          .join();
      String resident =
          Files.readAllLines(Path.of("/proc/self/status")).stream()
              .filter(line -> line.startsWith("VmRSS"))
              .findFirst()
              .orElseThrow();
      System.out.println(solves + " solves: " + resident);
    }
  }
}
