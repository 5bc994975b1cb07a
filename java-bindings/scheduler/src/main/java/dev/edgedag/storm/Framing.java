package dev.edgedag.storm;

import dev.edgedag.Description;
import dev.edgedag.EdgeDagException;
import dev.edgedag.Problem;
import dev.edgedag.Settings;
import java.util.*;

/**
 * Where one topology's executors may go: as a problem for the engine, or failing that, dealt out in
 * turn.
 */
record Framing(
    Application application, Machines machines, Workers workers, NimbusSettings settings) {
  /** With more pairs of executors than this for each millisecond, pricing alone would overrun. */
  private static final double PAIRS_PER_MS = 2_000;

  /** The goal and the headroom that the topology asks for. */
  Settings aims() {
    Map<String, Object> given = Values.ours(application.topology.getConf());
    String goal = String.valueOf(given.getOrDefault("goal", "mean"));
    double headroom = Values.number(given.getOrDefault("headroom.percent", 0), Double.NaN);
    Settings aims = Settings.DEFAULT;
    try {
      aims = aims.goal(Settings.Goal.valueOf(goal.toUpperCase(Locale.ROOT).replace('-', '_')));
    } catch (IllegalArgumentException unknown) {
      application.faults.add("edgedag.goal is ignored: there is no goal " + goal);
    }
    if (headroom >= 0 && headroom <= 99) {
      return aims.headroom(headroom / 100);
    }
    application.faults.add("edgedag.headroom.percent is ignored: it must be a number from 0 to 99");
    return aims;
  }

  /** Those of {@code pins}, or without any, of all hosts, that can take an executor. */
  List<String> allowed(String component, List<String> pins) {
    List<String> present =
        (pins.isEmpty() ? machines.usable.keySet() : pins)
            .stream().filter(machines.usable::containsKey).toList();
    if (present.isEmpty()) {
      throw new Workers.MustWait(
          pins.isEmpty()
              ? "no supervisor is usable"
              : component
                  + " is pinned to "
                  + String.join(", ", pins)
                  + ", which is absent, blacklisted or drained");
    }
    List<String> open = present.stream().filter(workers::canTakeAny).toList();
    if (open.isEmpty()) {
      throw new Workers.MustWait("no host that " + component + " may use has a free slot");
    }
    return open;
  }

  /** {@code afresh} counts the room that the topology's own workers take as free. */
  Problem problem(boolean afresh) {
    Description description = new Description();
    application.components.forEach(
        (name, component) -> {
          List<String> pins = component.names("nodes");
          List<String> hosts = allowed(name, pins);
          description
              .operator(name)
              .setAll(component.keys)
              .set("replicas", component.executors.size())
              .set("nodes", pins.isEmpty() ? null : hosts);
          component.inputs.forEach(
              stream -> description.stream(stream.from(), name).setAll(stream.keys()));
        });
    if (application.pairs() > PAIRS_PER_MS * settings.budgetMs) {
      throw new EdgeDagException(
          "so many executors talk to each other that planning would pass edgedag.round.budget.ms");
    }
    Set<Object> sites = new TreeSet<>();
    machines
        .file
        .parts("sites")
        .forEach(site -> sites.add(description.site("").setAll(site.keys()).keys().get("name")));
    // A site whose machines are all down may still carry traffic.
    machines.file.parts("nodes").stream()
        .map(node -> node.keys().get("site"))
        .filter(site -> site != null && sites.add(site))
        .forEach(site -> description.site((String) site));
    Set<Object> ends = new HashSet<>(sites);
    machines
        .figuresFor(application.topology.getId())
        .forEach(
            (host, figures) -> {
              if (workers.canTakeAny(host)) {
                figures.putIfAbsent("site", sites.isEmpty() ? null : Machines.NOWHERE);
                description
                    .node(host)
                    .setAll(figures)
                    .set("name", host)
                    .set("max_operators", workers.places(host, afresh));
                ends.add(host);
              }
            });
    machines.file.parts("links").stream()
        .map(Description.Part::keys)
        .filter(link -> ends.contains(link.get("from")) && ends.contains(link.get("to")))
        .forEach(link -> description.link("", "").setAll(link));
    description
        .runtime()
        .set("hop_ms", 1.2)
        .set("local_hop_ms", 0.6)
        .set("frame_bytes", 66)
        .setAll(machines.file.runtime().keys())
        .set("worker_memory_mb", null);
    return description.build("the topology's figures");
  }

  /** Deals executors out in turn, keeping pins, and where it can, tags and room. */
  Map<String, List<String>> roundRobin(Map<String, List<String>> placement) {
    Map<String, Integer> room = new HashMap<>();
    machines.usable.keySet().forEach(host -> room.put(host, workers.places(host, false)));
    placement
        .values()
        .forEach(
            hosts ->
                hosts.stream()
                    .filter(Objects::nonNull)
                    .forEach(host -> room.merge(host, -1, Integer::sum)));
    int turn = 0;
    for (var entry : application.components.entrySet()) {
      List<String> pinned = allowed(entry.getKey(), entry.getValue().names("nodes"));
      List<String> tagged =
          pinned.stream()
              .filter(
                  host ->
                      machines.usable.get(host).tags().containsAll(entry.getValue().names("tags")))
              .toList();
      List<String> choices = tagged.isEmpty() ? pinned : tagged;
      for (ListIterator<String> hosts = placement.get(entry.getKey()).listIterator();
          hosts.hasNext(); ) {
        if (hosts.next() == null) {
          for (int tries = 0;
              tries < choices.size() && room.get(choices.get(turn % choices.size())) <= 0;
              tries++) {
            turn++;
          }
          String host = choices.get(turn++ % choices.size());
          hosts.set(host);
          room.merge(host, -1, Integer::sum);
        }
      }
    }
    return placement;
  }
}
