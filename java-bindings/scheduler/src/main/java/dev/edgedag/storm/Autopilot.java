package dev.edgedag.storm;

import dev.edgedag.agent.Board;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.storm.Config;
import org.apache.storm.metric.StormMetricsRegistry;
import org.apache.storm.scheduler.Cluster;
import org.apache.storm.scheduler.ExecutorDetails;
import org.apache.storm.scheduler.SchedulerAssignment;
import org.apache.storm.scheduler.Topologies;
import org.apache.storm.scheduler.TopologyDetails;
import org.apache.storm.utils.Time;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives each topology a {@link Pilot}, and keeps them and the {@link Survey} supplied from the
 * board. That traffic runs beside the rounds, which start it, so only the leader has any.
 */
final class Autopilot implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Autopilot.class);
  private static final Duration PRUNING = Duration.ofHours(6);

  /** After so many ticks without a round, another Nimbus may have led, and changed the memories. */
  private static final int AWAY_TICKS = 12;

  /** A new host's first delays come within this time and so many ticks, if they come at all. */
  private static final Duration AGENTS_WAKE = Duration.ofSeconds(15);

  private static final int FIRST_DELAY_TICKS = 4;

  private final NimbusSettings settings;
  private final Board board;
  private final Executor background;
  private final Store store;
  private final Survey survey;
  private final PilotMetrics metrics;
  private final Map<String, Pilot> pilots = new ConcurrentHashMap<>();
  private final Map<String, Long> firstSeen = new HashMap<>();
  private final AtomicBoolean isFetching = new AtomicBoolean();
  private volatile String fault;
  private Survey.Roll roll;
  private Long surveyedAt;
  private long prunedAt = Time.nanoTime();
  private long roundAt = Time.nanoTime();

  Autopilot(
      NimbusSettings settings, Board board, Executor background, StormMetricsRegistry registry) {
    this.settings = settings;
    this.board = board;
    this.background = background;
    store = new Store(board);
    survey = new Survey(board, settings.reportInterval);
    metrics = new PilotMetrics(registry);
  }

  static void onOwnThread(Runnable job) {
    Thread thread = new Thread(job, "edgedag-autopilot");
    thread.setDaemon(true);
    thread.start();
  }

  /**
   * Has the topologies that are submitted from now on profiled. They inherit Nimbus's settings.
   * Where those name no transport, each worker takes its own, which is the profiler's if it has the
   * jar.
   */
  static void attachProfiler(Map<String, Object> conf) {
    if (!Facts.PROFILER.equals(conf.get(Config.STORM_MESSAGING_TRANSPORT))) {
      conf.remove(Config.STORM_MESSAGING_TRANSPORT);
    }
    if (NimbusSettings.mode(conf.get("edgedag.autopilot")).orElse(null)
        == NimbusSettings.Adapt.ADVISE) {
      conf.put("edgedag.autopilot", NimbusSettings.INHERITED_ADVICE);
    }
  }

  /** What is measured of these machines. The first round waits for the stored figures. */
  Network network(Survey.Roll current) {
    boolean isFirst = roll == null;
    roll = current;
    current.present().keySet().forEach(host -> firstSeen.putIfAbsent(host, Time.nanoTime()));
    if (isFirst) {
      guarded(() -> renewSurvey(current));
    }
    return survey.network();
  }

  /** The hosts that have just appeared, and of which it is not yet known where they are. */
  private List<String> unlocated() {
    long patienceNs = AGENTS_WAKE.toNanos() + FIRST_DELAY_TICKS * settings.tick().toNanos();
    Set<String> located = survey.network().located();
    return roll.present().keySet().stream()
        .filter(
            host ->
                roll.present().size() > 1
                    && !located.contains(host)
                    && Time.nanoTime() - firstSeen.get(host) < patienceNs)
        .sorted()
        .toList();
  }

  /** Gives the topologies their pilots, before they are looked at. */
  void board(Topologies topologies, Map<String, AdaptationState> states) {
    boolean wasAway = Time.nanoTime() - roundAt > AWAY_TICKS * settings.tick().toNanos();
    for (String id : List.copyOf(pilots.keySet())) {
      TopologyDetails topology = topologies.getById(id);
      if (wasAway
          || topology == null
          || settings.autopilot(topology) == NimbusSettings.Adapt.OFF
          || pilots.get(id).steers != (settings.autopilot(topology) == NimbusSettings.Adapt.ON)) {
        metrics.remove(pilots.remove(id));
      }
    }
    List<String> unlocated = unlocated();
    for (TopologyDetails topology : topologies) {
      AdaptationState state =
          states.computeIfAbsent(topology.getId(), none -> new AdaptationState(settings));
      NimbusSettings.Adapt mode = settings.autopilot(topology);
      // While the board is out of reach, one attempt is all that a round has time for.
      if (mode != NimbusSettings.Adapt.OFF
          && !pilots.containsKey(topology.getId())
          && fault == null) {
        guarded(
            () -> {
              Pilot pilot = new Pilot(topology, settings, store, mode == NimbusSettings.Adapt.ON);
              pilots.put(topology.getId(), pilot);
              metrics.add(pilot, state);
            });
      }
      state.pilot = pilots.get(topology.getId());
      state.unlocated = state.pilot == null ? List.of() : unlocated;
      state.otherMover = () -> moverBeside(state.pilot);
    }
  }

  private Optional<String> moverBeside(Pilot own) {
    return pilots.values().stream()
        .filter(pilot -> pilot != own && pilot.memory.trial != null && !pilot.isIdle())
        .map(pilot -> pilot.name)
        .findAny();
  }

  /** Tells the inboxes which workers the round has left, and fetches for the next. */
  void follow(Cluster cluster, Machines machines) {
    roundAt = Time.nanoTime();
    pilots.forEach((id, pilot) -> pilot.inbox.expect(workersOf(id, cluster, machines)));
    Survey.Roll current = roll;
    if (!isFetching.getAndSet(true)) {
      background.execute(
          () -> {
            guarded(() -> fetch(current));
            isFetching.set(false);
          });
    }
  }

  private static Set<Inbox.Worker> workersOf(String id, Cluster cluster, Machines machines) {
    SchedulerAssignment assignment = cluster.getAssignmentById(id);
    TopologyDetails topology = cluster.getTopologies().getById(id);
    Set<Inbox.Worker> workers = new HashSet<>();
    if (assignment != null) {
      assignment
          .getSlotToExecutors()
          .forEach(
              (slot, executors) ->
                  workers.add(
                      new Inbox.Worker(
                          machines.supervisorOf(slot).host.name,
                          slot.getPort(),
                          executors.stream()
                              .collect(
                                  Collectors.toMap(
                                      ExecutorDetails::getStartTask,
                                      topology::getComponentFromExecutor)))));
    }
    return workers;
  }

  private void fetch(Survey.Roll current) {
    store.flush();
    pilots.values().forEach(pilot -> pilot.inbox.fetch(board));
    if (surveyedAt == null
        || fault != null
        || Time.nanoTime() - surveyedAt >= settings.reportInterval.toNanos()) {
      renewSurvey(current);
    }
    if (Time.nanoTime() - prunedAt >= PRUNING.toNanos()) {
      prunedAt = Time.nanoTime();
      store.prune(pilots.values().stream().map(pilot -> pilot.name).collect(Collectors.toSet()));
    }
    fault = null;
  }

  private void renewSurvey(Survey.Roll current) {
    surveyedAt = Time.nanoTime();
    survey.renew(current);
  }

  /** An uncaught fault on any of its threads would end Nimbus. */
  private void guarded(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException | LinkageError | StackOverflowError cause) {
      if (fault == null) {
        LOG.error("The autopilot is held up", cause);
      }
      fault = "the autopilot is held up: " + Values.brief(cause.toString());
    }
  }

  /** What every status says of the autopilot. */
  List<String> remarks() {
    return Stream.concat(Stream.ofNullable(fault), survey.network().faults().stream()).toList();
  }

  @Override
  public void close() {
    board.close();
  }
}
