package dev.edgedag.testbed;

import dev.edgedag.agent.Board;
import dev.edgedag.agent.Notes;
import dev.edgedag.agent.Orders;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/** The autopilot's board, in memory. */
final class PaperBoard implements Board {
  final SortedMap<String, byte[]> notes = new TreeMap<>();
  boolean isDown;

  private SortedMap<String, byte[]> reached() {
    if (isDown) {
      throw new IllegalStateException("ZooKeeper is down");
    }
    return notes;
  }

  @Override
  public byte[] read(String path) {
    return reached().get(path);
  }

  @Override
  public long write(String path, byte[] note, boolean isFleeting) {
    reached().put(path, note);
    return 0;
  }

  @Override
  public List<String> names(String folder) {
    return reached().subMap(folder + "/", folder + "0").keySet().stream()
        .map(path -> path.substring(folder.length() + 1))
        .toList();
  }

  @Override
  public void delete(String path) {
    reached().remove(path);
  }

  @Override
  public void close() {}

  void put(String path, Notes.Note note) {
    try {
      notes.put(path, Notes.pack(note, Integer.MAX_VALUE));
    } catch (IOException fault) {
      throw new UncheckedIOException(fault);
    }
  }

  /** Null if there is none. */
  Orders orders(String host) {
    byte[] note = notes.get(Board.path(Board.ORDERS, host));
    try {
      return note == null ? null : Notes.unpack(note, Notes.MAX_PACKED, Orders.class);
    } catch (IOException fault) {
      throw new UncheckedIOException(fault);
    }
  }
}
