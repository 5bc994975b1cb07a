package dev.edgedag.testbed;

import dev.edgedag.Description;
import dev.edgedag.Problem;
import dev.edgedag.storm.NearestGrouping;
import dev.edgedag.testbed.Blueprint.Keys;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import org.apache.storm.Config;
import org.apache.storm.StormSubmitter;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.OutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.thrift.TException;
import org.apache.storm.topology.*;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.topology.base.BaseRichBolt;
import org.apache.storm.topology.base.BaseRichSpout;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Tuple;

/** Runs any problem file on Storm, with that file as its profile. */
final class SyntheticTopology {
  private SyntheticTopology() {}

  /** {@code components} has more settings for each component that it names. */
  static void submit(
      String name,
      Path file,
      Map<String, Object> settings,
      Map<String, Map<String, Object>> components)
      throws IOException, TException {
    byte[] json;
    try (Problem problem = Problem.read(file)) {
      json = problem.toBytes(Problem.Format.JSON);
    }
    Config conf = new Config();
    conf.put("edgedag.profile", new String(json, StandardCharsets.UTF_8));
    // So that a shuffle is even, as the problem file means it.
    conf.put(Config.TOPOLOGY_DISABLE_LOADAWARE_MESSAGING, true);
    conf.putAll(settings);
    StormSubmitter.submitTopology(
        name, conf, build(Description.read(file.toString(), json), components).createTopology());
  }

  private static TopologyBuilder build(
      Description problem, Map<String, Map<String, Object>> components) {
    TopologyBuilder builder = new TopologyBuilder();
    for (Blueprint blueprint : blueprints(problem)) {
      double memory = blueprint.operator().number("memory_mb", 0);
      ComponentConfigurationDeclarer<?> component;
      if (blueprint.operator().all().containsKey("rate_per_s")) {
        // A spout cannot subscribe, so control streams into a source are left out.
        component = builder.setSpout(blueprint.name(), new Spout(blueprint), blueprint.replicas());
      } else {
        BoltDeclarer bolt =
            builder.setBolt(blueprint.name(), new Bolt(blueprint), blueprint.replicas());
        blueprint.inputs().forEach(stream -> subscribe(bolt, stream));
        component = bolt;
      }
      component.setNumTasks(blueprint.tasks());
      if (memory > 0) {
        component.setMemoryLoad(memory);
      }
      component.addConfigurations(components.getOrDefault(blueprint.name(), Map.of()));
    }
    return builder;
  }

  private static void subscribe(BoltDeclarer bolt, Keys stream) {
    String from = stream.text("from", "");
    switch (stream.text("grouping", "shuffle")) {
      case "fields" -> bolt.fieldsGrouping(from, stream.id(), new Fields("key"));
      case "all" -> bolt.allGrouping(from, stream.id());
      case "global" -> bolt.globalGrouping(from, stream.id());
      case "local_or_shuffle" -> bolt.localOrShuffleGrouping(from, stream.id());
      case "nearest" -> bolt.customGrouping(from, stream.id(), new NearestGrouping());
      default -> bolt.shuffleGrouping(from, stream.id());
    }
  }

  private static List<Blueprint> blueprints(Description problem) {
    List<Description.Part> parts = problem.parts("streams");
    List<Keys> streams =
        java.util.stream.IntStream.range(0, parts.size())
            .mapToObj(
                index -> {
                  Map<String, Object> keys = new HashMap<>(parts.get(index).keys());
                  keys.put("id", String.format(java.util.Locale.ROOT, "s%07d", index));
                  return new Keys(keys);
                })
            .toList();
    return problem.parts("operators").stream()
        .map(
            operator -> {
              Object name = operator.keys().get("name");
              return new Blueprint(
                  new Keys(new HashMap<>(operator.keys())),
                  streams.stream().filter(stream -> name.equals(stream.all().get("to"))).toList(),
                  streams.stream().filter(stream -> name.equals(stream.all().get("from"))).toList(),
                  mipsOfHosts(problem, operator));
            })
        .toList();
  }

  /** The speed of each node for one operator, with the largest speed-up that its tags give. */
  private static Map<String, Double> mipsOfHosts(Description problem, Description.Part operator) {
    Map<?, ?> speedup = (Map<?, ?>) operator.keys().getOrDefault("speedup", Map.of());
    Map<String, Double> mips = new HashMap<>();
    for (Description.Part node : problem.parts("nodes")) {
      double factor =
          ((List<?>) node.keys().getOrDefault("tags", List.of()))
              .stream()
                  .filter(speedup::containsKey)
                  .mapToDouble(tag -> (Double) speedup.get(tag))
                  .max()
                  .orElse(1);
      mips.put((String) node.keys().get("name"), factor * (Double) node.keys().get("mips"));
    }
    return mips;
  }

  private static final class Spout extends BaseRichSpout {
    private static final long serialVersionUID = 1L;

    private final Blueprint blueprint;
    private transient Replica replica;
    private transient double dueMicros;
    private transient Journal journal;
    private transient long id;

    /** While this file is missing, nothing is sent. */
    private transient Path awaited;

    /** Once this file is there, twice as much is sent. */
    private transient Path doubling;

    Spout(Blueprint blueprint) {
      this.blueprint = blueprint;
    }

    @Override
    public void open(
        Map<String, Object> conf, TopologyContext context, SpoutOutputCollector collector) {
      replica =
          new Replica(
              blueprint,
              context.getThisTaskId(),
              (stream, values) -> collector.emit(stream, values, id));
      if (conf.get("testbed.journal") instanceof String file) {
        journal = new Journal(Path.of(file));
      }
      if (conf.get("testbed.doubling") instanceof String file) {
        doubling = Path.of(file);
      }
      if (conf.containsKey("testbed.held")) {
        awaited =
            Path.of(
                System.getProperty("workers.artifacts"),
                context.getStormId(),
                context.getThisWorkerPort().toString(),
                "go");
      }
    }

    @Override
    public void activate() {
      dueMicros = Replica.nowMicros();
    }

    /** A message is born when it is due, so that a spout that falls behind shows in the latency. */
    @Override
    public void nextTuple() {
      if (awaited != null) {
        awaited = Files.exists(awaited) ? null : awaited;
        activate();
        return;
      }
      replica.sendDueControl();
      if (journal != null && journal.hasReplays()) {
        id = journal.replay();
        replica.accept("", Replica.Lineage.bornAt(Replica.nowMicros()));
      } else if (Replica.nowMicros() >= dueMicros) {
        id = journal == null ? id + 1 : journal.send();
        replica.accept("", Replica.Lineage.bornAt(dueMicros));
        dueMicros +=
            replica.nextGap()
                * (doubling != null && Files.exists(doubling) ? 0.5 : 1)
                * 1e6
                * blueprint.tasks()
                / blueprint.operator().number("rate_per_s", 1);
      }
    }

    @Override
    public void ack(Object id) {
      if (journal != null) {
        journal.ack((Long) id);
      }
    }

    @Override
    public void fail(Object id) {
      if (journal != null) {
        journal.fail((Long) id);
      }
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
      blueprint.outputs().forEach(stream -> declarer.declareStream(stream.id(), Replica.FIELDS));
    }
  }

  private static final class Bolt extends BaseRichBolt {
    private static final long serialVersionUID = 1L;

    private final Blueprint blueprint;
    private transient Replica replica;
    private transient OutputCollector collector;
    private transient List<Tuple> anchors;

    Bolt(Blueprint blueprint) {
      this.blueprint = blueprint;
    }

    @Override
    public void prepare(
        Map<String, Object> conf, TopologyContext context, OutputCollector collector) {
      this.collector = collector;
      anchors = List.of();
      replica =
          new Replica(
              blueprint,
              context.getThisTaskId(),
              (stream, values) -> collector.emit(stream, anchors, values));
      replica.startTimer();
    }

    /**
     * Outputs are anchored to the tuple that set them off. One that waits in a window is acked at
     * once.
     */
    @Override
    public void execute(Tuple tuple) {
      synchronized (replica) {
        anchors = List.of(tuple);
        replica.accept(
            tuple.getSourceStreamId(),
            new Replica.Lineage(
                tuple.getDouble(1), tuple.getDouble(2), tuple.getDouble(3), tuple.getDouble(4)));
        anchors = List.of();
        collector.ack(tuple);
      }
    }

    @Override
    public void cleanup() {
      replica.stopTimer();
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
      blueprint.outputs().forEach(stream -> declarer.declareStream(stream.id(), Replica.FIELDS));
    }
  }
}
