package dev.edgedag.profiler;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Collections;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.storm.Config;
import org.apache.storm.serialization.KryoTupleSerializer;
import org.apache.storm.spout.CheckPointState;
import org.apache.storm.spout.CheckpointSpout;
import org.apache.storm.task.GeneralTopologyContext;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.tuple.MessageId;
import org.apache.storm.tuple.TupleImpl;
import org.apache.storm.tuple.Values;
import org.apache.storm.utils.Utils;
import org.junit.jupiter.api.Test;

/** Which tuples can cross workers. */
class SizerTest {
  private static final Values CHECKPOINT = new Values(1L, CheckPointState.Action.PREPARE);

  private final Map<String, Object> conf = Utils.readDefaultConfig();

  private Map<String, Object> outputAfter(int ordinaryTuples, Values last) {
    Sizer sizer = new Sizer(conf);
    Sizer.Sampling sampling = new Sizer.Sampling();
    for (int nth = 0; nth < ordinaryTuples; nth++) {
      sizer.offer(new Values(nth), sampling);
    }
    sizer.offer(last, sampling);
    Map<String, Object> output = new HashMap<>();
    sampling.drainInto(output);
    return output;
  }

  /** Does what a worker does with a tuple for another worker. */
  private void send(Values values) {
    TopologyBuilder builder = new TopologyBuilder();
    builder.setSpout("spout", new CheckpointSpout());
    GeneralTopologyContext context =
        new GeneralTopologyContext(
            builder.createTopology(), conf, Map.of(1, "spout"), Map.of(), Map.of(), "id");
    new KryoTupleSerializer(conf, context)
        .serialize(
            new TupleImpl(context, values, "spout", 1, "$checkpoint", MessageId.makeUnanchored()));
  }

  @Test
  void oneTupleThatKryoRefusesAmongManyIsFoundAndItsClassNamed() {
    Map<String, Object> output = outputAfter(100_000, new Values(new Date()));
    assertEquals(true, output.get("refused"));
    assertEquals("java.util.Date", output.get("unregistered"));
  }

  @Test
  void aCheckpointCannotCrossWorkersUntilItsClassIsRegistered() {
    Exception refusal = assertThrows(RuntimeException.class, () -> send(CHECKPOINT));
    assertTrue(refusal.toString().contains("Class is not registered"), refusal::toString);
    Object named = outputAfter(0, CHECKPOINT).get("unregistered");
    assertEquals(CheckPointState.Action.class.getName(), named);

    conf.put(Config.TOPOLOGY_KRYO_REGISTER, List.of(named));
    send(CHECKPOINT);
    assertEquals(false, outputAfter(0, CHECKPOINT).get("refused"));
  }

  @Test
  void whatOnlyTheProfilerRegistersIsStillRefused() {
    conf.put(Config.TOPOLOGY_METRICS_CONSUMER_REGISTER, List.of(Map.of("class", "Consumer")));
    Attachment.toWorker(conf);
    Values empty = new Values(Collections.emptyMap(), 1);
    send(empty);
    assertEquals("java.util.Collections$EmptyMap", outputAfter(0, empty).get("unregistered"));
  }
}
