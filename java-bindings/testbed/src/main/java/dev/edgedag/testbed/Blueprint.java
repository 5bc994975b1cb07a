package dev.edgedag.testbed;

import java.io.Serializable;
import java.util.List;
import java.util.Map;

/** What one operator does. It goes to workers, which never load the native library. */
record Blueprint(
    Keys operator, List<Keys> inputs, List<Keys> outputs, Map<String, Double> mipsOfHost)
    implements Serializable {
  /** The keys of an operator or a stream. A stream also has an {@code id}. */
  record Keys(Map<String, Object> all) implements Serializable {
    double number(String key, double otherwise) {
      return all.get(key) instanceof Number number ? number.doubleValue() : otherwise;
    }

    String text(String key, String otherwise) {
      return (String) all.getOrDefault(key, otherwise);
    }

    boolean is(String key) {
      return Boolean.TRUE.equals(all.get(key));
    }

    String id() {
      return text("id", "");
    }
  }

  String name() {
    return operator.text("name", "");
  }

  /** A range starts at its least, and `storm rebalance` takes it from there. */
  int replicas() {
    return operator.all().get("replicas") instanceof Map<?, ?> range
        ? ((Number) range.get("min")).intValue()
        : (int) operator.number("replicas", 1);
  }

  int tasks() {
    return (int) operator.number("tasks", replicas());
  }

  static List<Keys> data(List<Keys> streams) {
    return streams.stream().filter(stream -> !stream.is("control")).toList();
  }
}
