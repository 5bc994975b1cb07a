package dev.edgedag.storm;

import dev.edgedag.Description;
import dev.edgedag.EdgeDagException;
import dev.edgedag.Plan;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import java.util.function.Supplier;
import org.apache.storm.scheduler.ExecutorDetails;
import org.apache.storm.scheduler.TopologyDetails;

/**
 * What is kept of one topology between rounds: its freshest profile, and when and how it was last
 * looked at and moved.
 */
final class AdaptationState {
  private static final int MAX_BYTES = 8 << 20;
  private static final int MAX_DEPTH = 6;

  /** The user's word on these stands, since records alone cannot always tell them. */
  private static final List<String> KINDS =
      List.of("in", "window_ms", "join", "slide", "slide_ms", "lag_ms", "watermark_ms", "speedup");

  private final NimbusSettings settings;
  private final Map<Path, Long> offsets = new HashMap<>();
  private long lookedAt = System.nanoTime();
  private long movedAt = lookedAt;

  /** The last whole profile that the logs gave, or null. */
  Description profile;

  /** The last word on it, or null. Nimbus's metrics read this from another thread. */
  volatile Planner.Outcome outcome;

  /** The fingerprint of the machines that the last word was said of. */
  int machines;

  int replacements;

  /** Null unless it is on autopilot. */
  Pilot pilot;

  /** The new hosts to which the autopilot is about to have its first delays. */
  List<String> unlocated = List.of();

  /** Names another topology whose move is being checked, if there is one. */
  Supplier<Optional<String>> otherMover = Optional::empty;

  /** Those of the layout that last ran whole. */
  Standbys standbys = Standbys.NONE;

  /** What became of the standbys at the last loss, or null. It stands until the next placement. */
  String takeOver;

  /** Whether it has had workers. Part of such a topology is placed even while the rest waits. */
  boolean hasRun;

  /** Executors that were placed while others had to wait, and so perhaps far from those. */
  final Set<ExecutorDetails> parked = new HashSet<>();

  /** Whether its status names a fault, which another topology's leaving may end. */
  boolean hasFaults;

  /** A hash of the slots that all topologies held when the last word was said. */
  int occupancy;

  /** Whether it was placed with too few slots for its workers or its rules. */
  boolean isSqueezed;

  /** A hash of the machines and slots with which a squeezed topology was last tried. */
  int lastChance;

  /** Whether workers have been lost since there were last enough slots for all topologies. */
  boolean isContested;

  /** Whether it last waited because of {@code edgedag.strict}, which no slot would mend. */
  boolean isRefused;

  AdaptationState(NimbusSettings settings) {
    this.settings = settings;
  }

  /** What is predicted of it, or null. */
  Plan plan() {
    Planner.Outcome last = outcome;
    return last == null ? null : last.plan();
  }

  boolean isDue() {
    if (pilot != null) {
      return pilot.isDue();
    }
    return settings.adapt != NimbusSettings.Adapt.OFF
        && System.nanoTime() - lookedAt >= settings.interval.toNanos();
  }

  boolean isCoolingDown() {
    return System.nanoTime() - movedAt < settings.coolDown.toNanos();
  }

  void noteMove() {
    lookedAt = movedAt = System.nanoTime();
  }

  /**
   * Makes a profile from what the metrics consumer has logged since the last look. Returns why it
   * could not.
   */
  Optional<String> look(TopologyDetails topology, Machines machines) {
    lookedAt = System.nanoTime();
    if (settings.logFolder == null) {
      return Optional.empty();
    }
    try {
      profile =
          known(topology, machines.hosts()).measured(news(topology.getId()), settings.interval);
      return Optional.empty();
    } catch (IOException | UncheckedIOException | EdgeDagException | UnsatisfiedLinkError fault) {
      String cause = fault instanceof EdgeDagException ? fault.getMessage() : fault.toString();
      // Counts of lines would make every status a new one.
      return Optional.of("no fresh profile: " + cause.replaceFirst(" \\(\\d+ lines used.*", ""));
    }
  }

  /** Every component is named, so that records of only some of them are refused. */
  static Description known(TopologyDetails topology, Collection<Host> hosts) {
    Description known = new Description();
    for (Host host : hosts) {
      known
          .node(host.name)
          .setAll(Host.DEFAULTS)
          .set("mips", host.figures.get("mips"))
          .set("tags", host.figures.get("tags"));
    }
    new Application(topology, null)
        .components.forEach(
            (name, component) -> {
              if (!component.upkeep()) {
                Description.Part operator = known.operator(name);
                KINDS.forEach(key -> operator.set(key, component.keys().get(key)));
              }
            });
    return known;
  }

  private byte[] news(String topologyId) throws IOException {
    List<Path> logs;
    try (var found =
        Files.find(
            settings.logFolder,
            MAX_DEPTH,
            (path, file) ->
                file.isRegularFile()
                    && path.endsWith("worker.log.metrics")
                    && path.toString().contains(topologyId))) {
      logs = found.toList();
    }
    offsets.keySet().retainAll(logs);
    ByteArrayOutputStream news = new ByteArrayOutputStream();
    for (Path log : logs) {
      try (var file = new RandomAccessFile(log.toFile(), "r")) {
        long end = file.length();
        long read = offsets.getOrDefault(log, 0L);
        // A log that is shorter than before has rolled over.
        long start = Math.max(read <= end ? read : 0, end - MAX_BYTES / logs.size());
        byte[] bytes = new byte[(int) (end - start)];
        file.seek(start);
        file.readFully(bytes);
        news.write(bytes);
        news.write('\n');
        offsets.put(log, end);
      }
    }
    return news.toByteArray();
  }
}
