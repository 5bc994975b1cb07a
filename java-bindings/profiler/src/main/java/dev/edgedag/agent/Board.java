package dev.edgedag.agent;

import java.io.UnsupportedEncodingException;
import java.net.URLEncoder;
import java.util.List;

/**
 * The notes that workers, supervisors and Nimbus leave for each other, each under a path. A note is
 * replaced whole or not at all. Every call may throw while the board is out of reach.
 */
public interface Board extends AutoCloseable {
  /** What Nimbus asks of each host's agent. They last only as long as that Nimbus does. */
  String ORDERS = "/edgedag/orders";

  /** What each host's agent has measured. */
  String FINDINGS = "/edgedag/hosts";

  /** What Nimbus remembers of each topology, by its name. */
  String MEMORIES = "/edgedag/topologies";

  /** Null if there is no such note. */
  byte[] read(String path);

  /**
   * A note that {@code isFleeting} goes when its writer does. Returns the board's own time of the
   * writing in milliseconds, or zero if that is not known.
   */
  long write(String path, byte[] note, boolean isFleeting);

  /** The names of the notes in a folder, or null if there is no such folder. */
  List<String> names(String folder);

  void delete(String path);

  @Override
  void close();

  /**
   * Where a topology's workers report. Storm makes this folder for their heartbeats, and on a
   * secure cluster lets no other topology write there.
   */
  static String mailbox(String topologyId) {
    return "/workerbeats/" + topologyId;
  }

  /** The name of a worker's report in its topology's mailbox. */
  static String reportOf(String host, int port) {
    return "edgedag-" + encoded(host) + "-" + port;
  }

  /** The path of the note on a host or a topology. */
  static String path(String folder, String name) {
    return folder + "/" + encoded(name);
  }

  static String encoded(String name) {
    try {
      return URLEncoder.encode(name, "UTF-8");
    } catch (UnsupportedEncodingException impossible) {
      throw new AssertionError(impossible);
    }
  }
}
