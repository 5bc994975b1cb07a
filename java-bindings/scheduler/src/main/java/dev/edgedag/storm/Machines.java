package dev.edgedag.storm;

import dev.edgedag.Description;
import dev.edgedag.EdgeDagException;
import dev.edgedag.Plan;
import java.util.*;
import org.apache.storm.scheduler.Cluster;
import org.apache.storm.scheduler.SupervisorDetails;
import org.apache.storm.scheduler.WorkerSlot;

/** The machines of one round, and what is left of each. Supervisors on one host are one machine. */
final class Machines {
  /** The site of a machine that was given none, in a cluster with sites. No link leads there. */
  static final String NOWHERE = "(no site)";

  static final Map<String, Object> DEFAULTS =
      Map.of("mips", 2000, "bandwidth_in_mbps", 100, "bandwidth_out_mbps", 100);
  private static final Map<String, String> USED =
      Map.of(
          "mips",
          "used_mips",
          "bandwidth_in_mbps",
          "used_in_mbps",
          "bandwidth_out_mbps",
          "used_out_mbps");

  static final class Machine {
    final Map<String, Object> figures = new TreeMap<>(DEFAULTS);
    final Deque<WorkerSlot> freeSlots = new ArrayDeque<>();
    double freeMemoryMb;
    double stormCores;

    List<String> tags() {
      return Values.names(figures.get("tags"));
    }
  }

  /** Those that may be used: present, and neither blacklisted nor drained. */
  final SortedMap<String, Machine> usable = new TreeMap<>();

  final Description file;
  private final Cluster cluster;
  private final double workerOverheadMb;
  private final Map<String, Plan> loads = new HashMap<>();

  Machines(Cluster cluster, Description file, double workerOverheadMb) {
    this.cluster = cluster;
    this.file = file;
    this.workerOverheadMb = workerOverheadMb;
  }

  /**
   * {@code metaFaults} remembers each supervisor's figures that were checked, with their fault if
   * any.
   */
  void survey(Map<Map<String, Object>, String> metaFaults, List<String> faults) {
    Set<WorkerSlot> used = new HashSet<>(cluster.getUsedSlots());
    for (SupervisorDetails supervisor : new TreeMap<>(cluster.getSupervisors()).values()) {
      if (cluster.isBlacklistedHost(supervisor.getHost())) {
        continue;
      }
      Machine machine = usable.computeIfAbsent(supervisor.getHost(), host -> new Machine());
      Map<String, Object> meta = Values.ours(supervisor.getSchedulerMeta());
      String fault = meta.isEmpty() ? "" : metaFaults.computeIfAbsent(meta, Machines::faultOf);
      if (fault.isEmpty()) {
        machine.figures.putAll(meta);
      } else {
        faults.add("the figures of " + supervisor.getHost() + " are ignored: " + fault);
      }
      machine.freeMemoryMb += supervisor.getTotalMemory();
      machine.stormCores += supervisor.getTotalCpu() / 100;
      supervisor.getAllPorts().stream()
          .sorted()
          .map(port -> new WorkerSlot(supervisor.getId(), port))
          .filter(slot -> !used.contains(slot))
          .forEach(machine.freeSlots::add);
    }
    for (Description.Part node : file.parts("nodes")) {
      Optional.ofNullable(usable.get(String.valueOf(node.keys().get("name"))))
          .ifPresent(machine -> machine.figures.putAll(node.keys()));
    }
    usable.values().removeIf(machine -> machine.tags().contains("drain"));
    usable.values().forEach(Machines::takeTheSmallerFigures);
    cluster
        .getAssignments()
        .values()
        .forEach(
            assignment ->
                assignment
                    .getScheduledResources()
                    .forEach(
                        (slot, worker) ->
                            takeMemory(
                                slot,
                                worker.get_mem_on_heap()
                                    + worker.get_mem_off_heap()
                                    + workerOverheadMb)));
  }

  private static String faultOf(Map<String, Object> meta) {
    Description alone = new Description();
    alone.node("supervisor").setAll(DEFAULTS).setAll(meta);
    alone.operator("source").set("rate_per_s", 1);
    try {
      alone.build("supervisor.scheduler.meta").close();
      return "";
    } catch (EdgeDagException fault) {
      return fault.getMessage();
    } catch (UnsatisfiedLinkError unchecked) {
      // Every status names that already. Pins and tags still count in the round robin.
      return "";
    }
  }

  private static void takeTheSmallerFigures(Machine machine) {
    Map<String, Object> figures = machine.figures;
    double cores =
        Math.max(
            1,
            Math.min(Values.number(figures.get("cores"), 65_535), Math.ceil(machine.stormCores)));
    double withheld =
        Math.max(0, cores - machine.stormCores) * Values.number(figures.get("mips"), 0);
    figures.put("cores", cores);
    figures.put("used_mips", Values.number(figures.get("used_mips"), 0) + withheld);
    machine.freeMemoryMb =
        Math.min(machine.freeMemoryMb, Values.number(figures.remove("memory_mb"), Double.MAX_VALUE))
            - Values.number(figures.remove("used_memory_mb"), 0);
  }

  /** The usable host of a slot, or null. */
  String hostOf(WorkerSlot slot) {
    SupervisorDetails supervisor = cluster.getSupervisorById(slot.getNodeId());
    return supervisor != null && usable.containsKey(supervisor.getHost())
        ? supervisor.getHost()
        : null;
  }

  void takeMemory(WorkerSlot slot, double mb) {
    Optional.ofNullable(hostOf(slot)).ifPresent(host -> usable.get(host).freeMemoryMb -= mb);
  }

  /** Notes the CPU and the bandwidth that a topology takes. */
  void setLoad(String topologyId, Plan plan) {
    loads.compute(topologyId, (same, old) -> plan);
  }

  /** Each machine's figures, with what all other topologies use. */
  Map<String, Map<String, Object>> figuresFor(String topologyId) {
    Map<String, Map<String, Object>> all = new TreeMap<>();
    usable.forEach((host, machine) -> all.put(host, new TreeMap<>(machine.figures)));
    loads.forEach(
        (other, plan) -> {
          for (Plan.Usage usage :
              other.equals(topologyId) ? List.<Plan.Usage>of() : plan.utilisation()) {
            Map<String, Object> figures = usage.node().map(all::get).orElse(null);
            if (figures != null && USED.containsKey(usage.resource())) {
              figures.merge(
                  USED.get(usage.resource()),
                  usage.needed(),
                  (old, more) -> Math.min(1e9, Values.number(old, 0) + usage.needed()));
            }
          }
        });
    return all;
  }

  /** Changes whenever a machine comes, goes or is described anew. */
  int fingerprint() {
    return Objects.hash(
        file, usable.keySet(), usable.values().stream().map(machine -> machine.figures).toList());
  }
}
