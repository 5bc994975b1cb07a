package dev.edgedag.profiler;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.storm.Config;
import org.apache.storm.multilang.BoltMsg;
import org.apache.storm.multilang.ISerializer;
import org.apache.storm.multilang.JsonSerializer;
import org.apache.storm.multilang.NoOutputException;
import org.apache.storm.multilang.ShellMsg;
import org.apache.storm.multilang.SpoutMsg;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.utils.ReflectionUtils;
import org.slf4j.LoggerFactory;

/**
 * Internal: talks to a subprocess through the topology's own multilang serializer, and tells {@link
 * Subprocess} what is said. Hooks see neither the process's id nor, without ackers, its acks.
 */
public final class ShellSerializer implements ISerializer {
  private static final long serialVersionUID = 1;

  private transient OutputStream toProcess;
  private transient InputStream fromProcess;
  private transient ISerializer wrapped;

  /** Null where there is nothing to profile. */
  private transient volatile Subprocess subprocess;

  /** Storm calls this. */
  public ShellSerializer() {}

  @Override
  public void initialize(OutputStream processIn, InputStream processOut) {
    toProcess = processIn;
    fromProcess = processOut;
  }

  @Override
  public Number connect(Map<String, Object> conf, TopologyContext context)
      throws IOException, NoOutputException {
    String name = Attachment.wrapped(conf, Config.TOPOLOGY_MULTILANG_SERIALIZER);
    wrapped = name == null ? new JsonSerializer() : ReflectionUtils.newInstance(name);
    wrapped.initialize(toProcess, fromProcess);
    Number pid = wrapped.connect(conf, context);
    try {
      Meter meter = Hook.meterOf(context);
      if (meter != null) {
        subprocess = new Subprocess(meter, pid.longValue());
        meter.addSubprocess(subprocess);
      }
    } catch (RuntimeException fault) {
      giveUp(fault);
    }
    return pid;
  }

  @Override
  public ShellMsg readShellMsg() throws IOException, NoOutputException {
    ShellMsg message = wrapped.readShellMsg();
    tell(listener -> listener.heard(message.getCommand(), message.getId()));
    return message;
  }

  @Override
  public void writeBoltMsg(BoltMsg message) throws IOException {
    tell(listener -> listener.sending(message.getId(), message.getStream()));
    wrapped.writeBoltMsg(message);
  }

  @Override
  public void writeSpoutMsg(SpoutMsg message) throws IOException {
    tell(listener -> listener.commanding(message.getCommand()));
    wrapped.writeSpoutMsg(message);
  }

  @Override
  public void writeTaskIds(List<Integer> taskIds) throws IOException {
    wrapped.writeTaskIds(taskIds);
  }

  private void tell(Consumer<Subprocess> news) {
    Subprocess listener = subprocess;
    try {
      if (listener != null) {
        news.accept(listener);
      }
    } catch (RuntimeException fault) {
      giveUp(fault);
    }
  }

  private void giveUp(RuntimeException fault) {
    subprocess = null;
    LoggerFactory.getLogger(ShellSerializer.class)
        .warn("This subprocess is no longer profiled", fault);
  }
}
