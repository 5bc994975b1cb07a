package dev.edgedag.profiler;

import java.util.Map;

/**
 * Internal: the transport of a worker whose topology names none, and so did not ask for the
 * profiler. It leaves no records in the logs, and attaches nothing unless the autopilot is on.
 */
public final class QuietTransport extends Transport {
  private static final String OPTIONS = "storm.options";
  private static final String OWN_OPTIONS = "edgedag.profiler.options";

  /** Storm calls this. */
  public QuietTransport() {}

  /**
   * Makes this the transport in the worker's own settings. Those of its topology still win. They
   * name Nimbus's transport, unless the autopilot has taken that out.
   */
  public static void makeDefault() {
    String own = System.getProperty(OPTIONS, "");
    String ours = "storm.messaging.transport=" + QuietTransport.class.getName();
    System.setProperty(OWN_OPTIONS, own);
    System.setProperty(OPTIONS, own.isEmpty() ? ours : own + "," + ours);
  }

  /** Lets the worker's own settings name their own transport again. */
  static void restoreDefault() {
    String own = System.getProperty(OWN_OPTIONS);
    if (own != null) {
      System.setProperty(OPTIONS, own);
    }
  }

  @Override
  boolean attach(Map<String, Object> conf) {
    if (Publisher.isWanted(conf)) {
      Attachment.quietlyToWorker(conf);
    }
    return Publisher.isWanted(conf);
  }
}
