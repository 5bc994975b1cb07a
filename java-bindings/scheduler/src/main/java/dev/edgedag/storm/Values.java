package dev.edgedag.storm;

import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** Reads the loosely typed values of Storm's configurations. */
final class Values {
  private static final String PREFIX = "edgedag.";
  private static final List<String> LISTS = List.of("nodes", "tags", "together", "apart");
  private static final List<String> MAPS = List.of("resources", "speedup");

  private Values() {}

  static double number(Object value, double otherwise) {
    try {
      return value == null ? otherwise : Double.parseDouble(value.toString());
    } catch (NumberFormatException invalid) {
      return otherwise;
    }
  }

  static boolean isTrue(Object value) {
    return String.valueOf(value).matches("(?i)true|yes|on");
  }

  /** Adds a fault if a setting is neither true nor false. */
  static void checkFlag(Map<String, Object> conf, String key, List<String> faults) {
    Object value = conf.get(key);
    if (value != null && !isTrue(value) && !value.toString().matches("(?i)false|no|off")) {
      faults.add(key + " must be true or false, so it is false");
    }
  }

  /** The first few of many names, and how many more there are. */
  static String some(Collection<String> names) {
    String first = String.join(", ", names.stream().limit(3).toList());
    return names.size() <= 3 ? first : first + " and " + (names.size() - 3) + " more";
  }

  /** Numbers are written alike whatever Nimbus's locale is. */
  static String format(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }

  /** The start of a text that came from elsewhere, and so may be of any length. */
  static String brief(String text) {
    return String.valueOf(text).length() > 200
        ? text.substring(0, 200) + "..."
        : String.valueOf(text);
  }

  /** A list, or a text with commas. */
  static List<String> names(Object value) {
    if (value instanceof Collection<?> items) {
      return items.stream().map(String::valueOf).toList();
    }
    String text = value == null ? "" : value.toString();
    return Arrays.stream(text.split(","))
        .map(String::strip)
        .filter(name -> !name.isEmpty())
        .toList();
  }

  /** The numbers of a map that are zero or more. Anything else has none. */
  static Map<String, Double> amounts(Object value) {
    Map<String, Double> amounts = new TreeMap<>();
    if (value instanceof Map<?, ?> entries) {
      entries.forEach((name, amount) -> amounts.put(name.toString(), number(amount, -1)));
    }
    amounts.values().removeIf(amount -> !(amount >= 0 && Double.isFinite(amount)));
    return amounts;
  }

  /**
   * Reads a text such as "gpu: 1, tpu: 2", since a supervisor's settings can hold only texts. Any
   * other value stays as it is, for the engine to check.
   */
  private static Object asMap(Object value) {
    if (!(value instanceof String text)) {
      return value;
    }
    Map<String, Object> entries = new TreeMap<>();
    for (String entry : names(text.replaceAll("^\\s*\\{|}\\s*$|\"", ""))) {
      String[] sides = entry.split("\\s*[:=]\\s*");
      if (sides.length != 2) {
        return value;
      }
      entries.put(sides[0], sides[1]);
    }
    return entries;
  }

  /** The entries whose key starts with "edgedag.", as keys of the problem file. */
  static Map<String, Object> ours(Object conf) {
    Map<String, Object> keys = new TreeMap<>();
    if (conf instanceof Map<?, ?> entries) {
      entries.forEach(
          (key, value) -> {
            if (key instanceof String text && text.startsWith(PREFIX) && value != null) {
              String name = text.substring(PREFIX.length());
              keys.put(
                  name,
                  LISTS.contains(name) ? names(value) : MAPS.contains(name) ? asMap(value) : value);
            }
          });
    }
    return keys;
  }

  /** A name that cannot lead out of a folder. */
  static String fileName(String name) {
    return name.replaceAll("[^\\p{L}\\p{N}_-]", "_");
  }
}
