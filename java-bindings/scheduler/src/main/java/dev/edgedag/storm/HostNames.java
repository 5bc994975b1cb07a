package dev.edgedag.storm;

import java.util.*;

/**
 * Supervisors report their canonical host name, such as {@code pi.lan}, where people write {@code
 * pi}.
 */
final class HostNames {
  private final Map<String, Set<String>> byFirstLabel = new HashMap<>();

  HostNames(Collection<String> names) {
    names.forEach(
        name -> byFirstLabel.computeIfAbsent(firstLabel(name), none -> new HashSet<>()).add(name));
  }

  private static String firstLabel(String name) {
    return name.toLowerCase(Locale.ROOT).split("\\.", 2)[0];
  }

  /** Whether one name is another without its domain. An address has no domain. */
  private static boolean abbreviates(String brief, String whole) {
    return whole.regionMatches(true, 0, brief + ".", 0, brief.length() + 1)
        && !whole.matches("[0-9.]+");
  }

  /** The name that is spelt so, or else the only one that differs just in case or by a domain. */
  Optional<String> find(String name) {
    List<String> alike =
        byFirstLabel.getOrDefault(firstLabel(name), Set.of()).stream()
            .filter(
                one ->
                    one.equalsIgnoreCase(name) || abbreviates(name, one) || abbreviates(one, name))
            .toList();
    return alike.stream().filter(one -> alike.size() == 1 || one.equals(name)).findFirst();
  }
}
