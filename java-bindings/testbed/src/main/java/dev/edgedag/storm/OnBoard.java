package dev.edgedag.storm;

import dev.edgedag.agent.Board;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Executor;
import org.apache.storm.scheduler.IScheduler;

/** Lets the testbed give the scheduler a board of its own. */
public final class OnBoard {
  private OnBoard() {}

  /** A scheduler whose autopilot has {@code background} fetch from this board. */
  public static IScheduler scheduler(Board board, Executor background) {
    return new EdgeDagScheduler(board, background);
  }

  /** Writes the files of the export. */
  public static void export(Board board, String name, Path folder) throws IOException {
    Export.write(board, name, folder);
  }
}
