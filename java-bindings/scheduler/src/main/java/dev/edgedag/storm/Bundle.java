package dev.edgedag.storm;

import java.util.*;
import org.apache.storm.generated.SharedMemory;
import org.apache.storm.scheduler.ExecutorDetails;

/** Executors that go into one worker, and what they ask for together. */
final class Bundle {
  final List<ExecutorDetails> executors = new ArrayList<>();

  /** By component. */
  final Map<String, Integer> counts = new TreeMap<>();

  /** Without shared memory. */
  final Map<String, Double> needs = new HashMap<>();

  final Set<SharedMemory> shared = new HashSet<>();
  private final Rules rules;

  Bundle(Rules rules, Collection<ExecutorDetails> members) {
    this.rules = rules;
    add(members);
  }

  void add(Collection<ExecutorDetails> members) {
    executors.addAll(members);
    shared.addAll(rules.application.topology.getSharedMemoryRequests(members));
    for (ExecutorDetails executor : members) {
      String name = rules.application.nameOf(executor);
      counts.merge(name, 1, Integer::sum);
      rules.needs(name).forEach((resource, amount) -> needs.merge(resource, amount, Double::sum));
    }
  }

  double heapMb() {
    return executors.stream()
            .mapToDouble(rules.application.topology::getOnHeapMemoryRequirement)
            .sum()
        + shared.stream().mapToDouble(SharedMemory::get_on_heap).sum();
  }

  /** The setting that forbids these executors and {@code others} in one worker, or null. */
  String clashWith(Bundle others) {
    if (rules.oneExecutorPerWorker && executors.size() + others.executors.size() > 1) {
      return "topology.ras.one.executor.per.worker";
    }
    for (Bundle part : List.of(this, others)) {
      for (String name : part.counts.keySet()) {
        int alike = count(name) + others.count(name);
        if (rules.oneComponentPerWorker && alike < executors.size() + others.executors.size()) {
          return "topology.ras.one.component.per.worker";
        }
        for (String foe : rules.incompatibleWith(name)) {
          if (count(foe) + others.count(foe) > (foe.equals(name) ? 1 : 0)) {
            return "topology.ras.constraints for " + name + " and " + foe;
          }
        }
      }
    }
    return null;
  }

  private int count(String component) {
    return counts.getOrDefault(component, 0);
  }
}
