package dev.edgedag.agent;

import dev.edgedag.profiler.Hook;
import dev.edgedag.profiler.QuietTransport;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.logging.log4j.util.BiConsumer;
import org.apache.logging.log4j.util.PropertySource;

/**
 * Lets the jar attach itself to the workers and supervisors that have it on their class path.
 *
 * <p>Storm ends a worker whose settings name a class that it lacks, so no setting that all workers
 * inherit may name one of ours. But each Storm process starts Log4j before it reads its settings,
 * and Log4j makes an instance of every service like this one. It gives Log4j no property.
 */
public final class Boot implements PropertySource {
  private static final AtomicBoolean HAS_RUN = new AtomicBoolean();

  /** Log4j calls this, perhaps several times. Nothing may be logged yet. */
  public Boot() {
    if (HAS_RUN.getAndSet(true)) {
      return;
    }
    String main = System.getProperty("sun.java.command", "") + " ";
    if (main.startsWith("org.apache.storm.daemon.worker.Worker ") && isOneRelease()) {
      QuietTransport.makeDefault();
    } else if (main.startsWith("org.apache.storm.daemon.supervisor.Supervisor ")) {
      Agent.daemon(Agent::runInSupervisor).start();
    }
  }

  /** An older profiler's jar earlier on the class path would supply half of the classes. */
  private static boolean isOneRelease() {
    return Objects.equals(
        Hook.class.getProtectionDomain().getCodeSource(),
        QuietTransport.class.getProtectionDomain().getCodeSource());
  }

  /** Of two sources with one priority an older Log4j drops one, so this is no round number. */
  @Override
  public int getPriority() {
    return 31_417;
  }

  @Override
  public void forEach(BiConsumer<String, String> action) {}

  @Override
  public CharSequence getNormalForm(Iterable<? extends CharSequence> tokens) {
    return null;
  }
}
