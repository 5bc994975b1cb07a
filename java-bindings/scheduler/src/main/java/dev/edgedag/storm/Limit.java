package dev.edgedag.storm;

import java.util.*;
import java.util.function.Predicate;

/** The kinds of limit that Storm's settings put on a layout, from the most important down. */
enum Limit {
  WORKER {
    @Override
    double excess(Layout layout, Bundle bundle, Supervisor supervisor, Layout.Worker worker) {
      Bundle there = worker == null ? new Bundle(layout.rules, List.of()) : worker.bundle;
      return bundle.clashWith(there) == null ? 0 : 1;
    }

    @Override
    void name(Layout layout, Collection<String> breaches) {
      layout.workers.stream()
          .map(worker -> worker.bundle.clashWith(new Bundle(layout.rules, List.of())))
          .filter(Objects::nonNull)
          .forEach(setting -> breaches.add(setting + " cannot be kept"));
    }
  },

  SPREAD {
    @Override
    double excess(Layout layout, Bundle bundle, Supervisor supervisor, Layout.Worker worker) {
      Map<String, Integer> there = layout.countsOn(supervisor.host);
      double excess =
          Math.max(0, total(there) + bundle.executors.size() - supervisor.host.mostExecutors);
      for (var part : bundle.counts.entrySet()) {
        int count = there.getOrDefault(part.getKey(), 0) + part.getValue();
        excess += Math.max(0, count - layout.rules.mostOnOneHost(part.getKey()));
      }
      return excess;
    }

    @Override
    void name(Layout layout, Collection<String> breaches) {
      for (Host host : layout.hosts()) {
        layout.countsOn(host).entrySet().stream()
            .filter(part -> part.getValue() > layout.rules.mostOnOneHost(part.getKey()))
            .forEach(
                part ->
                    breaches.add(
                        "topology.spread.components or topology.ras.constraints cannot be kept for "
                            + part.getKey()));
      }
    }

    private static int total(Map<String, Integer> counts) {
      return counts.isEmpty() ? 0 : counts.values().stream().mapToInt(count -> count).sum();
    }
  },

  GENERIC {
    @Override
    double excess(Layout layout, Bundle bundle, Supervisor supervisor, Layout.Worker worker) {
      double excess = 0;
      for (var need : bundle.needs.entrySet()) {
        if (Rules.isGeneric(need.getKey())) {
          excess += over(layout, supervisor, need.getKey(), need.getValue());
        }
      }
      return excess;
    }

    @Override
    void name(Layout layout, Collection<String> breaches) {
      shortages(layout, Rules::isGeneric, "the resource %s is short by %s on %s", breaches);
    }
  },

  ISOLATION {
    @Override
    double excess(Layout layout, Bundle bundle, Supervisor supervisor, Layout.Worker worker) {
      int most = layout.rules.isolatedHosts;
      boolean isFull = most > 0 && layout.hosts().size() >= most;
      return layout.rules.intrudes(supervisor.host)
          ? 2
          : isFull && !layout.hosts().contains(supervisor.host) ? 1 : 0;
    }

    @Override
    void name(Layout layout, Collection<String> breaches) {
      String cause =
          "isolation (isolation.scheduler.machines, topology.isolate.machines) cannot be kept: ";
      List<String> shared =
          layout.hosts().stream().filter(layout.rules::intrudes).map(host -> host.name).toList();
      int most = layout.rules.isolatedHosts;
      if (!shared.isEmpty()) {
        breaches.add(cause + "it shares " + Values.some(shared));
      } else if (most > 0 && layout.hosts().size() > most) {
        breaches.add(cause + "it is on " + layout.hosts().size() + " hosts");
      }
    }
  },

  CPU {
    @Override
    double excess(Layout layout, Bundle bundle, Supervisor supervisor, Layout.Worker worker) {
      double need = bundle.needs.get(Supervisor.CPU);
      return layout.rules.asksForCpu ? over(layout, supervisor, Supervisor.CPU, need) : 0;
    }

    @Override
    void name(Layout layout, Collection<String> breaches) {
      shortages(
          layout,
          resource -> layout.rules.asksForCpu && resource.equals(Supervisor.CPU),
          "the CPU load that it asks for (setCPULoad, topology.component.cpu.pcore.percent) is"
              + " %2$s over the supervisor.cpu.capacity of %3$s",
          breaches);
    }
  },

  MEMORY {
    @Override
    double excess(Layout layout, Bundle bundle, Supervisor supervisor, Layout.Worker worker) {
      double need = layout.addedMemoryMb(bundle, supervisor, worker);
      return over(layout, supervisor, Supervisor.MEMORY, need);
    }

    @Override
    void name(Layout layout, Collection<String> breaches) {
      String with = layout.rules.sharesMemory ? ", with shared memory" : "";
      shortages(
          layout,
          Supervisor.MEMORY::equals,
          "it does not fit: node %3$s lacks %2$s MB of memory" + with,
          breaches);
    }
  };

  /** Sums of fractions such as tenths of a GPU are not exact. */
  static final double ROUNDING = 1e-6;

  /** How far a bundle would pass it in a worker, which is null for a new one. */
  abstract double excess(Layout layout, Bundle bundle, Supervisor supervisor, Layout.Worker worker);

  /** Adds a sentence for each place where a layout passes it. */
  abstract void name(Layout layout, Collection<String> breaches);

  Set<String> breaches(Layout layout) {
    Set<String> breaches = new LinkedHashSet<>();
    name(layout, breaches);
    return breaches;
  }

  /** The limits that a layout passes. */
  static EnumSet<Limit> broken(Layout layout) {
    EnumSet<Limit> broken = EnumSet.allOf(Limit.class);
    broken.removeIf(limit -> limit.breaches(layout).isEmpty());
    return broken;
  }

  private static double over(Layout layout, Supervisor supervisor, String resource, double need) {
    double excess = need - layout.room(supervisor).left.getOrDefault(resource, 0.0);
    return excess > ROUNDING ? excess : 0;
  }

  /** {@code format} takes the resource, the amount that is lacking, and the place. */
  private static void shortages(
      Layout layout, Predicate<String> counts, String format, Collection<String> breaches) {
    for (Layout.Worker worker : layout.workers) {
      Supervisor supervisor = worker.supervisor;
      Host host = supervisor.host;
      String place =
          host.supervisors.size() > 1
              ? host.name + " (supervisor or NUMA zone " + supervisor.id + ")"
              : host.name;
      for (String resource : worker.bundle.needs.keySet()) {
        double lack = over(layout, supervisor, resource, 0);
        if (lack > 0 && counts.test(resource) && supervisor.isPresent) {
          String amount = String.format(Locale.ROOT, "%.2f", lack).replaceFirst("\\.?0+$", "");
          breaches.add(format.formatted(resource, amount, place));
        }
      }
    }
  }
}
