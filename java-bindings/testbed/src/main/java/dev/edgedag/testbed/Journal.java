package dev.edgedag.testbed;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.TreeSet;

/**
 * Makes one spout reliable, as a broker behind it would: what was not acked is sent again, also
 * after its worker restarts. Each line of the file is sent, acked or replayed, and a message's
 * number.
 */
final class Journal {
  private final Path file;
  private final TreeSet<Long> due = new TreeSet<>();
  private long next;

  Journal(Path file) {
    this.file = file;
    try {
      for (String line : Files.exists(file) ? Files.readAllLines(file) : List.<String>of()) {
        long id = Long.parseLong(line.substring(line.indexOf(' ') + 1));
        next = Math.max(next, id + 1);
        if (line.startsWith("acked")) {
          due.remove(id);
        } else {
          due.add(id);
        }
      }
    } catch (IOException fault) {
      throw new UncheckedIOException(fault);
    }
  }

  private long note(String event, long id) {
    try {
      Files.writeString(
          file, event + " " + id + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
      return id;
    } catch (IOException fault) {
      throw new UncheckedIOException(fault);
    }
  }

  long send() {
    return note("sent", next++);
  }

  boolean hasReplays() {
    return !due.isEmpty();
  }

  long replay() {
    return note("replayed", due.pollFirst());
  }

  void ack(long id) {
    note("acked", id);
  }

  void fail(long id) {
    due.add(id);
  }
}
