package dev.edgedag.testbed;

import dev.edgedag.Description;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What one operator of a problem does, in a form that Storm can send to workers. */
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

  static List<Blueprint> of(Description problem) {
    Map<String, Double> mips = new HashMap<>();
    problem
        .parts("nodes")
        .forEach(
            node -> mips.put((String) node.keys().get("name"), (Double) node.keys().get("mips")));
    List<Description.Part> parts = problem.parts("streams");
    List<Keys> streams =
        java.util.stream.IntStream.range(0, parts.size())
            .mapToObj(
                index -> {
                  Map<String, Object> keys = new HashMap<>(parts.get(index).keys());
                  keys.put("id", String.format(java.util.Locale.ROOT, "s%07d", index));
                  return new Keys(keys);
                })
            .toList();
    return problem.parts("operators").stream()
        .map(
            operator -> {
              Object name = operator.keys().get("name");
              return new Blueprint(
                  new Keys(new HashMap<>(operator.keys())),
                  streams.stream().filter(stream -> name.equals(stream.all.get("to"))).toList(),
                  streams.stream().filter(stream -> name.equals(stream.all.get("from"))).toList(),
                  mips);
            })
        .toList();
  }

  String name() {
    return operator.text("name", "");
  }

  int replicas() {
    return (int) operator.number("replicas", 1);
  }

  static List<Keys> data(List<Keys> streams) {
    return streams.stream().filter(stream -> !stream.is("control")).toList();
  }
}
