package dev.edgedag.storm;

import java.nio.file.Files;
import java.util.*;
import java.util.stream.Collectors;
import org.apache.storm.Config;
import org.apache.storm.scheduler.ExecutorDetails;
import org.apache.storm.scheduler.TopologyDetails;
import org.apache.storm.scheduler.resource.normalization.NormalizedResourceRequest;
import org.apache.storm.scheduler.resource.strategies.scheduling.ConstraintSolverConfig;

/** What a topology asks of its placement through Storm's own settings. */
final class Rules {
  private static final double STOCK_CPU_PERCENT = 10;
  private static final double STOCK_HEAP_CAP_MB = 768;

  final Application application;
  final double workerOverheadMb;
  final boolean oneExecutorPerWorker;
  final boolean oneComponentPerWorker;

  /** How many hosts it is to have to itself, or zero. */
  final int isolatedHosts;

  /** The stock request says nothing of an executor, so CPU counts only if some request differs. */
  final boolean asksForCpu;

  final boolean sharesMemory;
  final double heapCapMb;
  final boolean setsHeapCap;

  /** Settings that have no effect, though nothing is wrong for it. */
  final List<String> remarks = new ArrayList<>();

  private final Map<String, Map<String, Double>> needs = new HashMap<>();
  private final Set<Host> favoured;
  private final Set<Host> unfavoured;
  private Map<String, Set<String>> incompatible = Map.of();
  private Map<String, Integer> mostOnOneHost = Map.of();

  Rules(Application application, Machines machines, NimbusSettings settings) {
    this.application = application;
    TopologyDetails topology = application.topology;
    Map<String, Object> conf = topology.getConf();
    workerOverheadMb = settings.workerOverheadMb;
    oneExecutorPerWorker = Values.isTrue(conf.get(Config.TOPOLOGY_RAS_ONE_EXECUTOR_PER_WORKER));
    oneComponentPerWorker = Values.isTrue(conf.get(Config.TOPOLOGY_RAS_ONE_COMPONENT_PER_WORKER));
    isolatedHosts = settings.isolatedHosts(topology);
    application.components.keySet().forEach(name -> needs.put(name, read(name)));
    asksForCpu =
        needs.values().stream()
            .anyMatch(each -> each.getOrDefault(Supervisor.CPU, 0.0) != STOCK_CPU_PERCENT);
    sharesMemory = !topology.getSharedMemoryRequests(topology.getExecutors()).isEmpty();
    heapCapMb = topology.getTopologyWorkerMaxHeapSize();
    setsHeapCap = heapCapMb != STOCK_HEAP_CAP_MB;
    favoured = hosts(machines, conf.get(Config.TOPOLOGY_SCHEDULER_FAVORED_NODES));
    unfavoured = hosts(machines, conf.get(Config.TOPOLOGY_SCHEDULER_UNFAVORED_NODES));
    unfavoured.removeAll(favoured);
    if (conf.get(Config.TOPOLOGY_RAS_CONSTRAINTS) != null
        || conf.get("topology.spread.components") != null) {
      readConstraints();
    }
    List<String> unknown = settings.unknownKeys(topology);
    if (!unknown.isEmpty()) {
      remarks.add("neither Nimbus nor a topology has the setting " + Values.some(unknown));
    }
    if (settings.planFolder != null && !Files.isDirectory(settings.planFolder)) {
      remarks.add("edgedag.plan.dir is no folder");
    }
  }

  private static Set<Host> hosts(Machines machines, Object names) {
    return Values.names(names).stream().map(machines::host).collect(Collectors.toSet());
  }

  private Map<String, Double> read(String component) {
    ExecutorDetails executor = application.executors(component).get(0);
    NormalizedResourceRequest request = application.topology.getTotalResources(executor);
    Map<String, Double> each = request.toNormalizedMap();
    NormalizedResourceRequest.removeNonGenericResources(each);
    application
        .components
        .get(component)
        .resources()
        .forEach((name, amount) -> each.merge(name, amount, Math::max));
    each.values().removeIf(amount -> amount <= 0);
    each.put(Supervisor.CPU, request.getTotalCpu());
    each.put(Supervisor.MEMORY, request.getTotalMemoryMb());
    return each;
  }

  private void readConstraints() {
    try {
      ConstraintSolverConfig constraints = new ConstraintSolverConfig(application.topology);
      incompatible = constraints.getIncompatibleComponentSets();
      mostOnOneHost = constraints.getMaxNodeCoLocationCnts();
      Map<String, Object> conf = application.topology.getConf();
      Set<String> absent = new TreeSet<>();
      collectNames(conf.get(Config.TOPOLOGY_RAS_CONSTRAINTS), absent);
      collectNames(conf.get("topology.spread.components"), absent);
      absent.removeAll(application.components.keySet());
      if (!absent.isEmpty()) {
        remarks.add(
            "topology.ras.constraints or topology.spread.components names "
                + Values.some(absent)
                + ", which the topology does not have");
      }
    } catch (ClassCastException | IndexOutOfBoundsException | NullPointerException malformed) {
      application.faults.add("topology.ras.constraints is ignored: Storm cannot read it");
    }
  }

  /** Constraints are a list of names, a list of pairs, or a map from a name to its rules. */
  private static void collectNames(Object constraints, Set<String> names) {
    if (constraints instanceof Map<?, ?> byName) {
      byName.forEach(
          (name, rules) -> {
            names.add(name.toString());
            collectNames(
                ((Map<?, ?>) rules)
                    .get(ConstraintSolverConfig.CONSTRAINT_TYPE_INCOMPATIBLE_COMPONENTS),
                names);
          });
    } else if (constraints instanceof Collection<?> items) {
      items.forEach(item -> collectNames(item, names));
    } else if (constraints != null) {
      names.add(constraints.toString());
    }
  }

  static boolean isGeneric(String resource) {
    return !resource.equals(Supervisor.CPU) && !resource.equals(Supervisor.MEMORY);
  }

  /** What each executor of a component asks for, without shared memory. */
  Map<String, Double> needs(String component) {
    return needs.get(component);
  }

  /** The same for counted resources alone: Storm's generic ones, and those of its own key. */
  Map<String, Double> counted(String component) {
    Map<String, Double> counted = new TreeMap<>(needs(component));
    counted.keySet().removeIf(resource -> !isGeneric(resource));
    return counted;
  }

  /** The components that may not be in one worker with this one. It may be among them itself. */
  Set<String> incompatibleWith(String component) {
    return incompatible.getOrDefault(component, Set.of());
  }

  int mostOnOneHost(String component) {
    return mostOnOneHost.getOrDefault(component, Integer.MAX_VALUE);
  }

  boolean isSpread(String component) {
    return mostOnOneHost(component) < application.executors(component).size();
  }

  boolean hasFavourites() {
    return !favoured.isEmpty() || !unfavoured.isEmpty();
  }

  /** Zero for the hosts that it likes best, and more for the others. */
  int dislike(Host host) {
    return unfavoured.contains(host) ? 2 : favoured.isEmpty() || favoured.contains(host) ? 0 : 1;
  }

  /** Whether being on a host would break its own isolation, or that of a topology there. */
  boolean intrudes(Host host) {
    for (Supervisor supervisor : host.supervisors) {
      for (Supervisor.Booking other : supervisor.others(application.topology.getId())) {
        if (isolatedHosts > 0 || other.isIsolated()) {
          return true;
        }
      }
    }
    return false;
  }
}
