package dev.edgedag.storm;

import dev.edgedag.agent.Board;
import dev.edgedag.agent.ZooKeeperBoard;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.storm.cluster.DaemonType;
import org.apache.storm.utils.Utils;

/**
 * Writes what the autopilot knows of a topology as a problem file, a plan and its moves, and has
 * the {@code edgedag} command draw its report. {@code docs/storm.md} says how to run it.
 */
public final class Export {
  private Export() {}

  /** Takes a topology's name and a folder. The exit status is 2 if anything fails. */
  public static void main(String[] args) throws InterruptedException {
    if (args.length != 2) {
      System.err.println(
          "usage: storm jar edgedag-storm.jar " + Export.class.getName() + " TOPOLOGY FOLDER");
      System.exit(2);
    }
    Map<String, Object> conf = Utils.readStormConfig();
    try (Board board = new ZooKeeperBoard(conf, conf, DaemonType.NIMBUS)) {
      draw(write(board, args[0], Path.of(args[1])));
    } catch (IOException | RuntimeException fault) {
      System.err.println(
          "error: " + (fault.getClass() == IOException.class ? fault.getMessage() : fault));
      System.exit(2);
    }
  }

  /** Returns the arguments with which {@code edgedag} draws the report of those files. */
  static List<String> write(Board board, String name, Path folder) throws IOException {
    Memory memory = read(board, name);
    Files.createDirectories(folder);
    String stem = Values.fileName(name);
    List<String> files = new ArrayList<>();
    byte[] moves = Native.json(memory.moves.stream().map(Export::row).toList());
    for (Map.Entry<String, byte[]> file :
        List.of(
            Map.entry(stem + ".json", memory.problem.getBytes(StandardCharsets.UTF_8)),
            Map.entry(stem + ".plan.json", memory.plan.getBytes(StandardCharsets.UTF_8)),
            Map.entry(stem + ".moves.json", moves))) {
      Proposal.write(folder, file.getKey(), file.getValue());
      files.add(folder.resolve(file.getKey()).toAbsolutePath().toString());
      System.out.println("wrote " + folder.resolve(file.getKey()));
    }
    return List.of(
        "report",
        files.get(0),
        files.get(1),
        "--history",
        files.get(2),
        "-o",
        folder.resolve(stem + ".html").toAbsolutePath().toString());
  }

  private static Memory read(Board board, String name) throws IOException {
    Memory memory;
    try {
      memory = new Store(board).read(name);
    } catch (IOException unusable) {
      throw new IOException(
          "what is stored of " + name + " cannot be read: " + unusable.getMessage());
    }
    if (memory == null) {
      List<String> known = Objects.requireNonNullElse(board.names(Board.MEMORIES), List.of());
      throw new IOException(
          "the autopilot knows no topology "
              + name
              + (known.isEmpty() ? "" : ", only " + Values.some(known)));
    } else if (memory.problem == null || memory.plan == null) {
      throw new IOException(
          "the autopilot has no figures of " + name + " yet; its status says why");
    }
    return memory;
  }

  private static Map<String, Object> row(Memory.Move move) {
    Map<String, Object> row = new LinkedHashMap<>();
    row.put("at", Instant.ofEpochSecond(move.atMs / 1000).toString());
    row.put("what", move.what);
    row.put("reason", move.reason);
    row.put("result", move.result.name().toLowerCase(Locale.ROOT));
    row.put("cause", move.cause);
    row.put("before_ms", move.beforeMs);
    row.put("predicted_ms", move.predictedMs);
    row.put("after_ms", move.afterMs);
    return row;
  }

  private static void draw(List<String> arguments) throws IOException, InterruptedException {
    Process command;
    try {
      command =
          new ProcessBuilder(Stream.concat(Stream.of("edgedag"), arguments.stream()).toList())
              .inheritIO()
              .start();
    } catch (IOException absent) {
      throw new IOException(
          "the report needs the command edgedag on the PATH. Where you have it, run: edgedag "
              + String.join(" ", arguments));
    }
    // The status 3 says that the plan breaks a limit, which the report shows.
    if (command.waitFor() != 0 && command.exitValue() != 3) {
      throw new IOException("edgedag could not draw the report");
    }
    System.out.println("wrote " + arguments.get(arguments.size() - 1));
  }
}
