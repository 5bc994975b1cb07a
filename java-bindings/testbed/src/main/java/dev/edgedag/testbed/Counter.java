package dev.edgedag.testbed;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Map;
import org.apache.storm.hooks.BaseTaskHook;
import org.apache.storm.hooks.info.BoltExecuteInfo;
import org.apache.storm.hooks.info.SpoutAckInfo;
import org.apache.storm.task.TopologyContext;

/**
 * Counts the work that a task completes: the tuples that a bolt executes, or the acks that a spout
 * gets. Storm's own counters are sampled and reach Nimbus late, so this one is kept in a mapped
 * file, which the testbed can read at any moment.
 *
 * <p>The file is {@code COMPONENT.TASK.count}, beside the worker's log. It holds two 64-bit
 * integers: the count, and when it last grew, in milliseconds since 1970.
 */
public final class Counter extends BaseTaskHook {
  private static final int COUNT = 0;
  private static final int TIME = 1;

  private LongBuffer figures;

  /** Storm calls this. */
  public Counter() {}

  @Override
  public void prepare(Map<String, Object> conf, TopologyContext context) {
    Path path =
        Path.of(
            System.getProperty("workers.artifacts"),
            context.getStormId(),
            context.getThisWorkerPort().toString(),
            context.getThisComponentId() + "." + context.getThisTaskId() + ".count");
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
      figures =
          file.getChannel()
              .map(FileChannel.MapMode.READ_WRITE, 0, 2 * Long.BYTES)
              .order(ByteOrder.nativeOrder())
              .asLongBuffer();
    } catch (IOException fault) {
      throw new UncheckedIOException(fault);
    }
  }

  /** Ticks, checkpoints and coordination are not work. Storm starts their streams' names so. */
  @Override
  public void boltExecute(BoltExecuteInfo info) {
    String stream = info.tuple.getSourceStreamId();
    if (!stream.startsWith("__") && !stream.startsWith("$")) {
      count();
    }
  }

  @Override
  public void spoutAck(SpoutAckInfo info) {
    count();
  }

  private void count() {
    figures.put(COUNT, figures.get(COUNT) + 1).put(TIME, System.currentTimeMillis());
  }
}
