package dev.edgedag.profiler;

/**
 * What Storm adds to a topology to keep it going, as opposed to data. The analyzer has the same
 * names in {@code host/src/storm/}.
 */
final class Upkeep {
  private Upkeep() {}

  /** Whether a component only coordinates checkpoints or Trident's batches. */
  static boolean isComponent(String name) {
    return name.equals("$checkpointspout")
        || name.startsWith("$mastercoord-")
        || name.startsWith("$spoutcoord-");
  }

  static boolean isStream(String name) {
    return name.startsWith("__")
        || name.endsWith("__punctuation")
        || name.startsWith("$coord-")
        || name.equals("$checkpoint")
        || name.equals("$batch")
        || name.equals("$commit")
        || name.equals("$success");
  }
}
