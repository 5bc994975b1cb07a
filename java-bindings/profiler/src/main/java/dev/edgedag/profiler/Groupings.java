package dev.edgedag.profiler;

import java.util.Map;
import org.apache.storm.Config;
import org.apache.storm.generated.Grouping;

/** Internal: the names that records give to groupings. */
public final class Groupings {
  private Groupings() {}

  /** The problem file's word for one of Storm's groupings, under a topology's settings. */
  public static String nameOf(Grouping grouping, Map<String, Object> conf) {
    boolean even = Boolean.TRUE.equals(conf.get(Config.TOPOLOGY_DISABLE_LOADAWARE_MESSAGING));
    switch (grouping.getSetField()) {
      case FIELDS:
        return grouping.get_fields().isEmpty() ? "global" : "fields";
      case ALL:
        return "all";
      case LOCAL_OR_SHUFFLE:
        return "local_or_shuffle";
      case SHUFFLE:
        return even ? "shuffle" : "local_or_shuffle";
      default:
        return "fields";
    }
  }
}
