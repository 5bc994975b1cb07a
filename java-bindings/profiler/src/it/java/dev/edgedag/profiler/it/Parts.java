package dev.edgedag.profiler.it;

import java.lang.management.ManagementFactory;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.storm.spout.ShellSpout;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.OutputCollector;
import org.apache.storm.task.ShellBolt;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.IComponent;
import org.apache.storm.topology.IRichBolt;
import org.apache.storm.topology.IRichSpout;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.base.BaseRichBolt;
import org.apache.storm.topology.base.BaseRichSpout;
import org.apache.storm.topology.base.BaseWindowedBolt;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.tuple.Values;
import org.apache.storm.utils.TupleUtils;
import org.apache.storm.utils.Utils;
import org.apache.storm.windowing.TupleWindow;

/** Spouts and bolts whose true figures are known. */
final class Parts {
  private static final Fields VALUE = new Fields("value");

  private Parts() {}

  /** Uses this much CPU time, however long that takes. */
  static void compute(long nanos) {
    long until = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() + nanos;
    while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < until) {
      continue;
    }
  }

  abstract static class Spout extends BaseRichSpout {
    private static final long serialVersionUID = 1;
    transient SpoutOutputCollector out;

    @Override
    public void open(Map<String, Object> conf, TopologyContext context, SpoutOutputCollector out) {
      this.out = out;
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
      declarer.declare(VALUE);
    }
  }

  /** Keeps to a schedule, and catches up when it is late. */
  static final class Scheduled extends Spout {
    private static final long serialVersionUID = 1;
    private final double gapNs;
    private final Random poisson;
    private long due;

    Scheduled(double perSecond, boolean poisson) {
      gapNs = 1e9 / perSecond;
      this.poisson = poisson ? new Random(1) : null;
    }

    @Override
    public void nextTuple() {
      due = due == 0 ? System.nanoTime() : due;
      if (System.nanoTime() >= due) {
        due += (long) (gapNs * (poisson == null ? 1 : -Math.log(1 - poisson.nextDouble())));
        out.emit(new Values(due));
      }
    }
  }

  /** Waits for its input inside nextTuple, and wants acks. */
  static final class Sleeper extends Spout {
    private static final long serialVersionUID = 1;
    private long sent;

    @Override
    public void nextTuple() {
      Utils.sleep(20);
      out.emit(new Values(new Own.Reading()), sent++);
    }
  }

  /** Emits as fast as the limit on pending messages lets it. */
  static final class Eager extends Spout {
    private static final long serialVersionUID = 1;
    private long sent;

    @Override
    public void nextTuple() {
      out.emit(new Values(sent), sent++);
    }
  }

  /** Passes each tuple on. */
  static class Bolt extends BaseRichBolt {
    private static final long serialVersionUID = 1;
    transient OutputCollector out;
    transient TopologyContext context;
    long taken;

    @Override
    public void prepare(Map<String, Object> conf, TopologyContext context, OutputCollector out) {
      this.out = out;
      this.context = context;
    }

    @Override
    public void execute(Tuple tuple) {
      taken++;
      work(tuple);
      out.ack(tuple);
    }

    void work(Tuple tuple) {
      out.emit(tuple.getValues());
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
      declarer.declare(VALUE);
    }
  }

  static final class Sink extends Bolt {
    private static final long serialVersionUID = 1;

    @Override
    void work(Tuple tuple) {}
  }

  /** Blocks for 20 ms on each tuple. */
  static final class Lookup extends Bolt {
    private static final long serialVersionUID = 1;

    @Override
    void work(Tuple tuple) {
      Utils.sleep(20);
    }
  }

  /** On each tick, works for 1 ms on each tuple since the last. */
  static final class Flusher extends Bolt {
    private static final long serialVersionUID = 1;

    @Override
    void work(Tuple tuple) {
      if (TupleUtils.isTick(tuple)) {
        compute((taken - 1) * 1_000_000);
        taken = 0;
      }
    }
  }

  /** Sends its tuples directly to `left` and `right` in turn. */
  static final class Dealer extends Bolt {
    private static final long serialVersionUID = 1;

    @Override
    void work(Tuple tuple) {
      List<Integer> tasks = context.getComponentTasks(taken % 2 == 0 ? "left" : "right");
      out.emitDirect(tasks.get(0), tuple.getValues());
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
      declarer.declare(true, VALUE);
    }
  }

  /** Emits a value that Kryo lacks, but only once. */
  static final class Dater extends Bolt {
    private static final long serialVersionUID = 1;

    @Override
    void work(Tuple tuple) {
      out.emit(taken == 100 ? new Values(new Date()) : tuple.getValues());
    }
  }

  /** Answers each tuple 30 ms later, from another thread. */
  static final class Async extends Bolt {
    private static final long serialVersionUID = 1;
    private transient ScheduledExecutorService later;

    @Override
    void work(Tuple tuple) {
      later = later == null ? Executors.newSingleThreadScheduledExecutor() : later;
      later.schedule(() -> out.emit(tuple.getValues()), 30, TimeUnit.MILLISECONDS);
    }
  }

  static final class Window extends BaseWindowedBolt {
    private static final long serialVersionUID = 1;
    private transient OutputCollector out;

    @Override
    public void prepare(Map<String, Object> conf, TopologyContext context, OutputCollector out) {
      this.out = out;
    }

    @Override
    public void execute(TupleWindow window) {
      for (int nth = 0; nth < 3; nth++) {
        // A firing stays one even if it takes a while, or loses its core.
        compute(2_500_000);
        out.emit(new Values(window.get().size()));
      }
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
      declarer.declare(VALUE);
    }
  }

  /** What Storm's shell components leave to their subclasses. */
  private interface OneValue extends IComponent {
    @Override
    default void declareOutputFields(OutputFieldsDeclarer declarer) {
      declarer.declare(VALUE);
    }

    @Override
    default Map<String, Object> getComponentConfiguration() {
      return null;
    }
  }

  static final class Shell extends ShellBolt implements IRichBolt, OneValue {
    private static final long serialVersionUID = 1;

    Shell(String script, String role) {
      super("python3", script, role);
      changeChildCWD(false);
    }
  }

  static final class ShellSource extends ShellSpout implements IRichSpout, OneValue {
    private static final long serialVersionUID = 1;

    ShellSource(String script) {
      super("python3", script, "spout");
      changeChildCWD(false);
    }
  }
}
