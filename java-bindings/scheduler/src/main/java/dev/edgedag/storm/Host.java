package dev.edgedag.storm;

import java.util.*;

/** A machine. It has several supervisors if it runs several, or has NUMA zones. */
final class Host {
  /** The site of a machine that was given none, in a cluster with sites. No link leads there. */
  static final String NOWHERE = "(no site)";

  static final Map<String, Object> DEFAULTS =
      Map.of("mips", 2000, "bandwidth_in_mbps", 100, "bandwidth_out_mbps", 100);

  final String name;
  final List<Supervisor> supervisors = new ArrayList<>();

  /** The keys of a node. Its memory and its counted resources are with its supervisors. */
  final Map<String, Object> figures = new TreeMap<>(DEFAULTS);

  /** Those of its figures that the user gave. */
  final Map<String, Object> stated = new TreeMap<>();

  boolean isBlacklisted;
  boolean isSpeedAssumed = true;

  /** The cores that the user gave or that were measured, or zero. */
  double statedCores;

  /** The MIPS of all its cores. */
  double strength;

  double mostExecutors;

  Host(String name) {
    this.name = name;
  }

  void describe(Map<String, Object> keys) {
    stated.putAll(keys);
    addMeasured(keys);
  }

  /** The user's figures win. */
  void addMeasured(Map<String, Object> keys) {
    figures.putAll(keys);
    figures.putAll(stated);
    isSpeedAssumed &= !keys.containsKey("mips");
  }

  double number(String key, double otherwise) {
    return Values.number(figures.get(key), otherwise);
  }

  List<String> tags() {
    return Values.names(figures.get("tags"));
  }

  boolean isPresent() {
    return supervisors.stream().anyMatch(supervisor -> supervisor.isPresent);
  }

  /** Whether executors that it no longer runs are better off at their standbys. */
  boolean isLost() {
    return isBlacklisted || supervisors.stream().noneMatch(supervisor -> supervisor.isOpen);
  }

  boolean hasWatts() {
    return figures.containsKey("idle_watts") || figures.containsKey("busy_watts");
  }

  boolean isDrained() {
    return tags().contains("drain");
  }

  double stormCores() {
    return supervisors.stream().mapToDouble(one -> one.offers(Supervisor.CPU)).sum() / 100;
  }

  /** Its cores, memory and resources are the smaller of the user's figure and Storm's own. */
  void takeTheSmallerFigures() {
    statedCores = number("cores", 0);
    double cores = Math.max(1, Math.min(number("cores", 65_535), Math.ceil(stormCores())));
    double withheld = Math.max(0, cores - stormCores()) * number("mips", 0);
    figures.put("cores", cores);
    figures.put("used_mips", number("used_mips", 0) + withheld);
    strength = cores * number("mips", 0) - number("used_mips", 0);
    mostExecutors = number("max_operators", Integer.MAX_VALUE);
    double storms = supervisors.stream().mapToDouble(one -> one.offers(Supervisor.MEMORY)).sum();
    double memory = Math.min(storms, number("memory_mb", storms)) - number("used_memory_mb", 0);
    figures.keySet().removeAll(List.of("memory_mb", "used_memory_mb"));
    for (Supervisor one : supervisors) {
      one.capacity.compute(Supervisor.MEMORY, (same, own) -> own * memory / Math.max(1, storms));
      one.isOpen = one.isPresent && !isDrained();
    }
    Values.amounts(figures.remove("resources")).forEach(this::limit);
  }

  /** A resource of which Storm knows nothing goes to one supervisor, as it may be indivisible. */
  private void limit(String resource, double stated) {
    if (!Rules.isGeneric(resource)) {
      return;
    }
    double storms = supervisors.stream().mapToDouble(one -> one.offers(resource)).sum();
    if (storms == 0) {
      Collections.max(supervisors, Comparator.comparing(one -> one.isPresent))
          .capacity
          .put(resource, stated);
    } else if (stated < storms) {
      supervisors.forEach(
          one -> one.capacity.put(resource, one.offers(resource) * stated / storms));
    }
  }

  /** What no other topology holds of a resource, over all its supervisors. */
  double leftFor(String topologyId, String resource) {
    return supervisors.stream()
        .mapToDouble(one -> Math.max(0, one.leftFor(topologyId).getOrDefault(resource, 0.0)))
        .sum();
  }
}
