package dev.edgedag.storm;

import java.io.Serializable;

/** The profiler does not depend on the scheduler's jar, and knows this class only by its name. */
public final class NearestGrouping implements Serializable {
  private static final long serialVersionUID = 1L;
}
