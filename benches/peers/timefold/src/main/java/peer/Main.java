package peer;

import ai.timefold.solver.core.api.solver.Solver;
import ai.timefold.solver.core.api.solver.SolverFactory;
import ai.timefold.solver.core.config.score.director.ScoreDirectorFactoryConfig;
import ai.timefold.solver.core.config.solver.EnvironmentMode;
import ai.timefold.solver.core.config.solver.SolverConfig;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Timer;
import java.util.TimerTask;
import java.util.function.DoubleSupplier;

/**
 * Timefold's default phases on the tables from standard input. Takes the seconds and the target.
 */
public final class Main {
  private static final double WARM_UP_SECONDS = 1;

  private Main() {}

  private static String race(
      SolverFactory<Placement> factory, Tables tables, double seconds, double targetMs) {
    Solver<Placement> solver = factory.buildSolver();
    Placement start = new Placement(tables);
    long thread = Thread.currentThread().getId();
    var threads = ManagementFactory.getThreadMXBean();
    long started = threads.getThreadCpuTime(thread);
    DoubleSupplier elapsed = () -> (threads.getThreadCpuTime(thread) - started) / 1e9;
    List<List<Double>> trace = new ArrayList<>();
    solver.addEventListener(
        event -> {
          var score = event.getNewBestSolution().score;
          if (score.isFeasible()) {
            trace.add(List.of(elapsed.getAsDouble(), -score.softScore() / 1e9));
            if (-score.softScore() / 1e9 <= targetMs) {
              solver.terminateEarly();
            }
          }
        });
    Timer watch = new Timer(true);
    watch.schedule(
        new TimerTask() {
          @Override
          public void run() {
            if (elapsed.getAsDouble() >= seconds) {
              solver.terminateEarly();
            }
          }
        },
        50,
        50);
    List<Integer> nodes = solver.solve(start).operators.stream().map(one -> one.node).toList();
    watch.cancel();
    return "{\"trace\": %s, \"placement\": %s, \"proven\": false}".formatted(trace, nodes);
  }

  /** Prints the trace and the best placement as JSON. */
  public static void main(String[] args) {
    Tables tables =
        Tables.read(new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)));
    SolverFactory<Placement> factory =
        SolverFactory.create(
            new SolverConfig()
                .withSolutionClass(Placement.class)
                .withEntityClasses(Operator.class)
                .withEnvironmentMode(EnvironmentMode.NO_ASSERT)
                .withScoreDirectorFactory(
                    new ScoreDirectorFactoryConfig()
                        .withIncrementalScoreCalculatorClass(Scorer.class)));
    race(factory, tables, WARM_UP_SECONDS, 0);
    System.out.println(
        race(factory, tables, Double.parseDouble(args[0]), Double.parseDouble(args[1])));
  }
}
