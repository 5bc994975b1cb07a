package dev.edgedag.storm;

import java.util.*;
import org.apache.storm.Constants;
import org.apache.storm.ServerConstants;
import org.apache.storm.scheduler.SupervisorDetails;

/** A supervisor or one of its NUMA zones, with what each topology has booked there. */
final class Supervisor {
  static final String CPU = Constants.COMMON_CPU_RESOURCE_NAME;
  static final String MEMORY = Constants.COMMON_TOTAL_MEMORY_RESOURCE_NAME;

  /** The ports and the resources that one topology's workers take. */
  record Booking(Set<Integer> ports, Map<String, Double> amounts, boolean isIsolated) {}

  final String id;
  final Host host;
  final boolean isPresent;

  /** CPU in percent of a core, memory in megabytes, and generic resources. */
  final Map<String, Double> capacity;

  /** By the topology's id. */
  final Map<String, Booking> bookings = new HashMap<>();

  /** Whether a worker may be started here. */
  boolean isOpen;

  /**
   * Whether a port is missing that it had in the last round. Nimbus hides a dead worker's for one.
   */
  boolean hidesPort;

  private final SortedSet<Integer> ports;

  Supervisor(SupervisorDetails details, Host host, boolean isPresent) {
    this.id = details.getId();
    this.host = host;
    this.isPresent = isPresent;
    ports = new TreeSet<>(details.getAllPorts());
    capacity = new HashMap<>(details.getTotalGenericResources());
    capacity.putAll(Map.of(CPU, details.getTotalCpu(), MEMORY, details.getTotalMemory()));
  }

  boolean isNumaZone() {
    return id.contains(ServerConstants.NUMA_ID_SEPARATOR);
  }

  double offers(String resource) {
    return capacity.getOrDefault(resource, 0.0);
  }

  boolean hasCountedResources() {
    return capacity.entrySet().stream()
        .anyMatch(offer -> Rules.isGeneric(offer.getKey()) && offer.getValue() > 0);
  }

  /** The ports that no other topology holds. */
  SortedSet<Integer> portsFor(String topologyId) {
    SortedSet<Integer> left = isOpen ? new TreeSet<>(ports) : new TreeSet<>();
    others(topologyId).forEach(booking -> left.removeAll(booking.ports));
    return left;
  }

  SortedSet<Integer> idlePorts() {
    return portsFor(null);
  }

  /** The resources that no other topology holds. */
  Map<String, Double> leftFor(String topologyId) {
    Map<String, Double> left = new HashMap<>(capacity);
    for (Booking booking : others(topologyId)) {
      booking.amounts.forEach((resource, amount) -> left.merge(resource, -amount, Double::sum));
    }
    return left;
  }

  List<Booking> others(String topologyId) {
    return bookings.entrySet().stream()
        .filter(entry -> !entry.getKey().equals(topologyId))
        .map(Map.Entry::getValue)
        .toList();
  }
}
