package dev.edgedag.profiler.it;

import java.util.Map;
import org.apache.storm.generated.StormTopology;
import org.apache.storm.state.KeyValueState;
import org.apache.storm.task.OutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.topology.base.BaseStatefulBolt;
import org.apache.storm.trident.TridentTopology;
import org.apache.storm.trident.operation.builtin.Count;
import org.apache.storm.trident.testing.FixedBatchSpout;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.tuple.Values;

/** Topologies to which Storm adds components and streams of its own. */
final class Coordinated {
  private Coordinated() {}

  /** Emits once for every four tuples. */
  private static final class Fourth extends BaseStatefulBolt<KeyValueState<String, Long>> {
    private static final long serialVersionUID = 1;
    private transient KeyValueState<String, Long> state;
    private transient OutputCollector out;

    @Override
    public void prepare(Map<String, Object> conf, TopologyContext context, OutputCollector out) {
      this.out = out;
    }

    @Override
    public void initState(KeyValueState<String, Long> initial) {
      state = initial;
    }

    @Override
    public void execute(Tuple tuple) {
      long taken = state.get("taken", 0L) + 1;
      state.put("taken", taken);
      if (taken % 4 == 0) {
        out.emit(tuple, new Values(taken));
      }
      out.ack(tuple);
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
      declarer.declare(new Fields("value"));
    }
  }

  static StormTopology stateful() {
    TopologyBuilder builder = new TopologyBuilder();
    builder.setSpout("readings", new Parts.Sleeper());
    builder.setBolt("fourth", new Fourth()).shuffleGrouping("readings");
    builder.setBolt("report", new Parts.Sink()).shuffleGrouping("fourth");
    return builder.createTopology();
  }

  /** Counts batches of three words. */
  @SuppressWarnings("unchecked") // The spout takes an array of lists.
  static StormTopology trident() {
    Fields word = new Fields("word");
    FixedBatchSpout words =
        new FixedBatchSpout(word, 3, new Values("a"), new Values("b"), new Values("c"));
    words.setCycle(true);
    TridentTopology trident = new TridentTopology();
    trident.newStream("words", words).shuffle().aggregate(word, new Count(), new Fields("count"));
    return trident.build();
  }
}
