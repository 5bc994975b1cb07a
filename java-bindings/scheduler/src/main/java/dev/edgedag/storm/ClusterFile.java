package dev.edgedag.storm;

import dev.edgedag.Description;
import dev.edgedag.EdgeDagException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/**
 * The description of the machines, read again whenever it changes. A bad edit keeps the last good
 * one.
 */
final class ClusterFile {
  private final Path path;
  private byte[] lastGood;
  private Description description = new Description();

  ClusterFile(Path path) {
    this.path = path;
  }

  Description current(List<String> faults) {
    try {
      byte[] bytes = path == null ? null : Files.readAllBytes(path);
      if (!Arrays.equals(bytes, lastGood)) {
        description = checked(Description.read(path.toString(), bytes));
        lastGood = bytes;
      }
    } catch (IOException | EdgeDagException fault) {
      String cause =
          fault instanceof IOException ? "it cannot be read: " + fault : fault.getMessage();
      faults.add(
          (lastGood == null
                  ? "the cluster file is ignored: "
                  : "the last good cluster file is kept: ")
              + cause);
    }
    return description;
  }

  /** The engine checks only whole problems, so this lends the cluster a node and a source. */
  private Description checked(Description read) {
    Description whole = new Description();
    read.parts("nodes").forEach(node -> whole.node("").setAll(node.keys()));
    read.parts("sites").forEach(site -> whole.site("").setAll(site.keys()));
    read.parts("links").forEach(link -> whole.link("", "").setAll(link.keys()));
    whole.runtime().setAll(read.runtime().keys());
    whole.node(Host.NOWHERE).setAll(Host.DEFAULTS).set("site", Host.NOWHERE);
    whole.operator("source").set("rate_per_s", 1);
    whole.build(path.toString()).close();
    return read;
  }
}
