package dev.edgedag.profiler;

import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.storm.Config;
import org.apache.storm.generated.Grouping;

/** Internal: the names that records give to groupings. */
public final class Groupings {
  private static final String NEAREST = "dev.edgedag.storm.NearestGrouping";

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
      case CUSTOM_OBJECT:
        return NEAREST.equals(grouping.get_custom_object().get_full_class_name())
            ? "nearest"
            : "fields";
      case CUSTOM_SERIALIZED:
        return isNearest(grouping.get_custom_serialized()) ? "nearest" : "fields";
      default:
        return "fields";
    }
  }

  /** Java's serial form names an object's class after six bytes and the name's length. */
  private static boolean isNearest(byte[] form) {
    return new String(form, StandardCharsets.ISO_8859_1)
        .startsWith("\0" + (char) NEAREST.length() + NEAREST, 6);
  }
}
