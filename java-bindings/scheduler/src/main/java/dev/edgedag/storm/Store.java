package dev.edgedag.storm;

import dev.edgedag.agent.Board;
import dev.edgedag.agent.Notes;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.storm.utils.Time;

/** The memories on the board, where they outlive a Nimbus and pass from one leader to the next. */
final class Store {
  /** A name under which nothing has run for this long is forgotten. */
  private static final Duration KEPT = Duration.ofDays(30);

  private final Board board;
  private final Map<String, byte[]> unwritten = new ConcurrentHashMap<>();

  Store(Board board) {
    this.board = board;
  }

  /** Null if there is none. It fails if the note is damaged or too new. */
  Memory read(String name) throws IOException {
    byte[] note = unwritten.get(name);
    note = note == null ? board.read(Board.path(Board.MEMORIES, name)) : note;
    Memory memory = note == null ? null : Notes.unpack(note, Notes.MAX_PACKED, Memory.class);
    if (memory != null && !memory.isWhole()) {
      throw new IOException("it is malformed");
    }
    return memory;
  }

  /**
   * Has it written by the next {@link #flush}. The files for the report give way if it is too
   * large.
   */
  void saveSoon(String name, Memory memory) throws IOException {
    memory.savedMs = Time.currentTimeMillis();
    try {
      unwritten.put(name, Notes.pack(memory, Notes.MAX_PACKED));
    } catch (IOException tooLarge) {
      memory.problem = memory.plan = null;
      unwritten.put(name, Notes.pack(memory, Notes.MAX_PACKED));
    }
  }

  void saveNow(String name, Memory memory) throws IOException {
    saveSoon(name, memory);
    flush(name);
  }

  void flush() {
    unwritten.keySet().forEach(this::flush);
  }

  /** Under the lock, an older note cannot overtake a newer one. */
  private synchronized void flush(String name) {
    byte[] note = unwritten.get(name);
    if (note != null) {
      board.write(Board.path(Board.MEMORIES, name), note, false);
      unwritten.remove(name, note);
    }
  }

  /**
   * Forgets the names that have long been out of use, other than those that are {@code running}.
   */
  void prune(Set<String> running) {
    for (String encoded :
        Objects.requireNonNullElse(board.names(Board.MEMORIES), List.<String>of())) {
      String name = URLDecoder.decode(encoded, StandardCharsets.UTF_8);
      if (!running.contains(name) && isOutdated(name)) {
        board.delete(Board.MEMORIES + "/" + encoded);
      }
    }
  }

  private boolean isOutdated(String name) {
    try {
      Memory memory = read(name);
      return memory != null && Time.currentTimeMillis() - memory.savedMs > KEPT.toMillis();
    } catch (IOException unusable) {
      return !(unusable instanceof Notes.TooNew);
    }
  }
}
