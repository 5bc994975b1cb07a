package dev.edgedag.storm;

import dev.edgedag.agent.Board;
import dev.edgedag.agent.Findings;
import dev.edgedag.agent.Notes;
import dev.edgedag.agent.Orders;
import dev.edgedag.agent.Report;
import dev.edgedag.storm.Measurements.Pair;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import org.apache.storm.cluster.ClusterUtils;
import org.apache.storm.generated.SupervisorInfo;

/** Keeps the agents at work, and makes a {@link Network} of what they find. */
final class Survey {
  /**
   * What a round knows of the machines.
   *
   * @param stated each host that has been seen, with the figures that the user gave it
   * @param present the id of a supervisor on each host that is present
   * @param linked the two ends of each link in the cluster file
   */
  record Roll(
      SortedMap<String, Map<String, Object>> stated,
      Map<String, String> present,
      List<Pair> linked) {}

  private final Board board;
  private final Duration interval;
  private final Map<String, byte[]> given = new HashMap<>();
  private final Map<String, Integer> portOfSupervisor = new HashMap<>();
  private volatile Network network = Network.UNKNOWN;

  Survey(Board board, Duration interval) {
    this.board = board;
    this.interval = interval;
  }

  Network network() {
    return network;
  }

  /** Reads the findings, and gives new orders. Only one thread at a time may call it. */
  void renew(Roll roll) {
    List<String> faults = new ArrayList<>();
    Map<String, Findings> found = read(roll, faults);
    Measurements measured = new Measurements(found, roll.stated.keySet(), roll.present.keySet());
    Sites sites = new Sites(roll.stated, measured);
    Fit fit = new Fit(roll.stated, measured, sites);
    Map<String, Map<String, Double>> traffic = new HashMap<>();
    found.forEach(
        (host, own) ->
            traffic.put(
                host,
                Map.of("bandwidth_out_mbps", own.sentMbps, "bandwidth_in_mbps", own.receivedMbps)));
    Map<String, String> parts = connectedParts(roll.linked);
    BiPredicate<String, String> isStated =
        (one, other) -> parts.containsKey(one) && parts.get(one).equals(parts.get(other));
    Map<String, Map<String, Object>> nodes = fit.nodes();
    if (measured.located().isEmpty()) {
      // With no delay known, the machines are as they would be without the autopilot.
      nodes.values().forEach(keys -> keys.remove("site"));
    }
    Map<Pair, Map<String, Object>> links = fit.links(isStated);
    faults.addAll(new Jams(measured, sites).narrow(nodes, links));
    network = new Network(nodes, links, traffic, measured.located(), faults).steadied(network);
    order(new Probing(measured, sites, portsOf(roll)).orders(interval));
  }

  private Map<String, Findings> read(Roll roll, List<String> faults) {
    Map<String, Findings> found = new TreeMap<>();
    Set<String> damaged = new TreeSet<>();
    for (String host : roll.stated.keySet()) {
      byte[] note = board.read(Board.path(Board.FINDINGS, host));
      try {
        if (note != null) {
          Findings findings = Notes.unpack(note, Report.MAX_BYTES, Findings.class);
          if (findings.ways == null || findings.faults == null) {
            throw new IOException("it is malformed");
          }
          found.put(host, findings);
        }
      } catch (IOException unusable) {
        damaged.add(host + " (" + unusable.getMessage() + ")");
      }
    }
    if (!damaged.isEmpty()) {
      faults.add("the stored figures are being measured afresh for " + Values.some(damaged));
    }
    List<String> silent =
        roll.present.keySet().stream().filter(host -> !found.containsKey(host)).sorted().toList();
    if (!silent.isEmpty()) {
      faults.add(
          "nothing is measured on "
              + Values.some(silent)
              + " yet: if that lasts, put the jar in extlib/ there, and restart the supervisor");
    }
    found.entrySet().stream()
        .filter(one -> roll.present.containsKey(one.getKey()))
        .flatMap(
            one ->
                one.getValue().faults.entrySet().stream()
                    .filter(fault -> roll.present.containsKey(fault.getKey()))
                    .map(
                        fault ->
                            one.getKey()
                                + " cannot probe "
                                + fault.getKey()
                                + ": "
                                + fault.getValue()))
        .limit(1)
        .forEach(fault -> faults.add(Values.brief(fault)));
    return found;
  }

  /** Nimbus shows a scheduler no supervisor's own port, but each has it in its heartbeat. */
  private Map<String, Integer> portsOf(Roll roll) {
    portOfSupervisor.keySet().retainAll(new HashSet<>(roll.present.values()));
    Map<String, Integer> ports = new HashMap<>();
    roll.present.forEach(
        (host, id) ->
            ports.compute(
                host, (same, none) -> portOfSupervisor.computeIfAbsent(id, this::readPort)));
    return ports;
  }

  /** Null if the supervisor has just gone. */
  private Integer readPort(String supervisorId) {
    SupervisorInfo info =
        ClusterUtils.maybeDeserialize(
            board.read(ClusterUtils.supervisorPath(supervisorId)), SupervisorInfo.class);
    return info == null || !info.is_set_server_port() ? null : info.get_server_port();
  }

  /** For each end of a link, one name that all share which a chain of links joins to it. */
  private static Map<String, String> connectedParts(List<Pair> links) {
    Map<String, String> parts = new HashMap<>();
    for (Pair link : links) {
      String one = parts.computeIfAbsent(link.from(), same -> same);
      String other = parts.computeIfAbsent(link.to(), same -> same);
      if (!one.equals(other)) {
        parts.replaceAll((end, part) -> part.equals(other) ? one : part);
      }
    }
    return parts;
  }

  /** Orders go with the Nimbus that made them, which may be an earlier leader. */
  private void order(Map<String, Orders> all) {
    Set<String> standing =
        new HashSet<>(Objects.requireNonNullElse(board.names(Board.ORDERS), List.of()));
    given.keySet().retainAll(all.keySet());
    all.forEach(
        (host, orders) -> {
          byte[] note = packed(orders);
          if (!standing.contains(Board.encoded(host)) || !Arrays.equals(note, given.get(host))) {
            board.write(Board.path(Board.ORDERS, host), note, true);
            given.put(host, note);
          }
        });
  }

  private static byte[] packed(Orders orders) {
    try {
      return Notes.pack(orders, Notes.MAX_PACKED);
    } catch (IOException tooLarge) {
      throw new UncheckedIOException(tooLarge);
    }
  }
}
