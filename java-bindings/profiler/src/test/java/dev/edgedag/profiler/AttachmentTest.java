package dev.edgedag.profiler;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.storm.Config;
import org.apache.storm.policy.IWaitStrategy;
import org.apache.storm.policy.IWaitStrategy.WaitSituation;
import org.apache.storm.utils.Utils;
import org.junit.jupiter.api.Test;

/** The user's own settings stay in force. */
class AttachmentTest {
  private final Map<String, Object> conf = Utils.readDefaultConfig();

  /** A strategy that can be told by its answer. */
  public static final class Own implements IWaitStrategy {
    @Override
    public void prepare(Map<String, Object> conf, WaitSituation situation) {}

    @Override
    public int idle(int counter) {
      return 42;
    }
  }

  private int answerOf(WaitSituation situation) throws InterruptedException {
    Wait wait = new Wait();
    wait.prepare(conf, situation);
    return wait.idle(0);
  }

  @Test
  void hooksAreAddedToAndEachStrategyIsWrapped() throws InterruptedException {
    conf.put(Config.TOPOLOGY_AUTO_TASK_HOOKS, List.of("own.Hook"));
    conf.put(Config.TOPOLOGY_KRYO_REGISTER, List.of("own.Reading"));
    conf.put(Config.TOPOLOGY_BOLT_WAIT_STRATEGY, Own.class.getName());
    Attachment.toWorker(conf);
    assertEquals(
        List.of("own.Hook", Hook.class.getName()), conf.get(Config.TOPOLOGY_AUTO_TASK_HOOKS));
    assertEquals(List.of("own.Reading"), conf.get(Config.TOPOLOGY_KRYO_REGISTER));
    assertEquals(42, answerOf(WaitSituation.BOLT_WAIT));
    assertNotEquals(42, answerOf(WaitSituation.SPOUT_WAIT));

    Map<String, Object> once = new HashMap<>(conf);
    Attachment.toWorker(conf);
    assertEquals(once, conf);
  }

  @Test
  void namingTheClassesDirectlyWorksWithOrWithoutTheTransport() throws InterruptedException {
    conf.put(Config.TOPOLOGY_AUTO_TASK_HOOKS, List.of(Hook.class.getName()));
    conf.put(Config.TOPOLOGY_BOLT_WAIT_STRATEGY, Wait.class.getName());
    conf.put("edgedag.profiler.wait.strategy", Own.class.getName());
    assertEquals(42, answerOf(WaitSituation.BOLT_WAIT));
    Attachment.toWorker(conf);
    assertEquals(42, answerOf(WaitSituation.BOLT_WAIT));
    assertEquals(List.of(Hook.class.getName()), conf.get(Config.TOPOLOGY_AUTO_TASK_HOOKS));
  }
}
