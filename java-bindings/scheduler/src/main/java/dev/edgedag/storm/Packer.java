package dev.edgedag.storm;

import java.util.*;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.storm.scheduler.ExecutorDetails;

/**
 * Turns wishes into workers that keep pins, ties and Storm's limits. Executors that wish for the
 * same worker get it if it keeps the limits somewhere. Otherwise they are seated knot by knot, and
 * a knot that breaks a limit is undone too, except where Kryo is known to be unable to send.
 */
final class Packer {
  /** Executors with equal wishes want one worker. The host is null if any will do. */
  record Wish(Host host, Object worker) {}

  /** How far a group of executors has been taken apart. */
  private enum Level {
    WHOLE,
    KNOT,
    PIECE
  }

  /**
   * The worker is null for a new one. A seat is better if its excesses over the limits sort first,
   * or if those are equal and its preferences sort first.
   */
  private record Seat(
      Supervisor supervisor, Layout.Worker worker, double[] excesses, double[] preferences) {
    static final Comparator<Seat> BEST_FIRST =
        Comparator.comparing(Seat::excesses, Arrays::compare)
            .thenComparing(Seat::preferences, Arrays::compare);
  }

  /** Limits that are given up whole if they cannot be kept, since half of them gains nothing. */
  private static final Set<Limit> ALL_OR_NOTHING = Set.of(Limit.WORKER, Limit.CPU, Limit.MEMORY);

  private static final double[] NO_EXCESS = new double[Limit.values().length];
  private static final int NEIGHBOURS_SAMPLED = 200;

  private final Rules rules;
  private final Pins pins;
  private final Ties ties;
  private final Distances distances;
  private final Map<String, Set<String>> neighbours = new HashMap<>();

  /**
   * The autopilot will not move these components later, so they get the hosts that are nearest each
   * other.
   */
  private final Set<String> lasting;

  Packer(Rules rules, Pins pins, Ties ties, Distances distances) {
    this.rules = rules;
    this.pins = pins;
    this.ties = ties;
    this.distances = distances;
    Application application = rules.application;
    lasting = pins.holds == Holds.NONE ? Set.of() : Set.copyOf(Holds.tied(application));
    application.components.keySet().forEach(name -> neighbours.put(name, new HashSet<>()));
    for (Application.Stream stream : application.streams) {
      // An acker hears from all, but belongs with the sources that wait for its answer.
      if (!application.components.get(stream.to()).upkeep()) {
        neighbours.get(stream.from()).add(stream.to());
        neighbours.get(stream.to()).add(stream.from());
      }
    }
  }

  /** Seats the executors that {@code start} lacks, but for those that have nowhere to go. */
  Layout pack(Layout start, Function<ExecutorDetails, Wish> wishes) {
    EnumSet<Limit> waived = EnumSet.noneOf(Limit.class);
    while (true) {
      Layout whole = new Attempt(start, waived).run(wishes, Level.WHOLE);
      EnumSet<Limit> broken = bindingAndBroken(whole, waived);
      if (broken.isEmpty()) {
        return whole;
      }
      // Whole workers leave gaps, which smaller parts may fill when the largest go first.
      Layout fine = new Attempt(start, waived).run(wishes, Level.KNOT);
      EnumSet<Limit> left = bindingAndBroken(fine, waived);
      boolean isBetter = broken.containsAll(left) && left.size() < broken.size();
      Optional<Limit> hopeless =
          (isBetter ? left : broken).stream().filter(ALL_OR_NOTHING::contains).reduce((a, b) -> b);
      if (hopeless.isEmpty()) {
        return isBetter ? fine : whole;
      }
      waived.add(hopeless.get());
    }
  }

  private EnumSet<Limit> bindingAndBroken(Layout layout, Set<Limit> waived) {
    EnumSet<Limit> broken = Limit.broken(layout);
    broken.removeAll(waived);
    broken.remove(Limit.ISOLATION);
    if (!rules.sharesMemory
        && layout.hosts().stream().allMatch(one -> one.supervisors.size() == 1)) {
      broken.remove(Limit.MEMORY);
    }
    return broken;
  }

  static Collection<List<ExecutorDetails>> grouped(
      List<ExecutorDetails> executors, Function<ExecutorDetails, Object> key) {
    return executors.stream()
        .collect(Collectors.groupingBy(key, LinkedHashMap::new, Collectors.toList()))
        .values();
  }

  private final class Attempt {
    private final Layout layout;
    private final Set<Limit> waived;
    private final Map<ExecutorDetails, Wish> wishOf = new HashMap<>();
    private final Map<Layout.Worker, Wish> grantedBy = new HashMap<>();
    private final Map<Host, Double> remoteness = new HashMap<>();
    private long wishedWorkers;

    /** The host of each supervisor that had room before the first worker was seated. */
    private List<Host> roomy;

    Attempt(Layout start, Set<Limit> waived) {
      this.layout = start.without(Set.of());
      this.waived = waived;
    }

    Layout run(Function<ExecutorDetails, Wish> wishes, Level first) {
      List<ExecutorDetails> arriving = layout.unplaced();
      for (List<ExecutorDetails> knot : grouped(arriving, ties::knotOf)) {
        ExecutorDetails leader =
            knot.stream().filter(pins::isPinned).findFirst().orElse(knot.get(0));
        knot.forEach(executor -> wishOf.put(executor, wishes.apply(leader)));
      }
      wishedWorkers = wishOf.values().stream().distinct().count();
      seatAll(grouped(arriving, first == Level.WHOLE ? wishOf::get : ties::knotOf), first);
      return layout;
    }

    /** Those with the fewest choices go first, and then those that ask for the most CPU. */
    private void seatAll(Collection<List<ExecutorDetails>> groups, Level level) {
      Map<Bundle, Set<Supervisor>> choices = new LinkedHashMap<>();
      for (List<ExecutorDetails> group : groups) {
        choices.put(
            new Bundle(rules, group),
            group.stream().map(pins::of).reduce(pins.anywhere, pins::both));
      }
      choices.keySet().stream()
          .sorted(
              Comparator.comparing((Bundle one) -> choices.get(one).size())
                  .thenComparing(one -> rules.asksForCpu ? -one.needs.get(Supervisor.CPU) : 0)
                  .thenComparing(one -> one.counts.keySet().stream().noneMatch(lasting::contains)))
          .forEach(bundle -> seat(bundle, choices.get(bundle), level));
    }

    private void seat(Bundle bundle, Set<Supervisor> choices, Level level) {
      Wish wish = wishOf.get(bundle.executors.get(0));
      Seat best = null;
      if (wish.host != null) {
        best =
            best(bundle, wish.host.supervisors.stream().filter(choices::contains).toList(), level);
      }
      // A planned worker is divided before it is sent elsewhere, so that most of it stays as
      // planned.
      if (best == null || breaksLimit(best, true) && level != Level.WHOLE) {
        best = best(bundle, choices, level);
      }
      // A knot is not undone for the sake of a NUMA zone's memory.
      boolean memoryDivides = level == Level.WHOLE || rules.sharesMemory;
      if (level != Level.PIECE && (best == null || breaksLimit(best, memoryDivides))) {
        Level next = Level.values()[level.ordinal() + 1];
        seatAll(
            grouped(bundle.executors, next == Level.KNOT ? ties::knotOf : ties::unsendableGroupOf),
            next);
      } else if (best != null) {
        grantedBy.putIfAbsent(layout.add(bundle, best.supervisor, best.worker), wish);
      } else if (bundle.executors.size() > 1) {
        seatAll(grouped(bundle.executors, executor -> executor), level);
      }
    }

    /** Isolation is not among these limits, since parts keep it no better than the whole. */
    private boolean breaksLimit(Seat seat, boolean memoryCounts) {
      return Arrays.stream(Limit.values())
          .filter(limit -> limit != Limit.ISOLATION && (limit != Limit.MEMORY || memoryCounts))
          .anyMatch(limit -> seat.excesses[limit.ordinal()] > 0);
    }

    private Seat best(Bundle bundle, Collection<Supervisor> choices, Level level) {
      Wish wish = wishOf.get(bundle.executors.get(0));
      Seat best = null;
      // Limits are slow to check, and only a preferred seat can beat one that keeps them all.
      double[] toBeat = null;
      for (Supervisor supervisor : choices) {
        Layout.Room room = layout.room(supervisor);
        int seats = supervisor.isOpen ? room.workers.size() + Math.min(1, room.freeSlots()) : 0;
        for (int nth = 0; nth < seats; nth++) {
          Layout.Worker worker = nth < room.workers.size() ? room.workers.get(nth) : null;
          double[] preferences = preferences(bundle, wish, supervisor, worker, level);
          if (toBeat != null && Arrays.compare(preferences, toBeat) >= 0) {
            continue;
          }
          Seat seat =
              new Seat(supervisor, worker, excesses(bundle, wish, supervisor, worker), preferences);
          if (best == null || Seat.BEST_FIRST.compare(seat, best) < 0) {
            best = seat;
            toBeat = Arrays.equals(seat.excesses, NO_EXCESS) ? preferences : null;
          }
        }
      }
      return best;
    }

    /** Each only breaks the ties of those before. */
    private double[] preferences(
        Bundle bundle, Wish wish, Supervisor supervisor, Layout.Worker worker, Level level) {
      Host host = supervisor.host;
      Layout.Room room = layout.room(supervisor);
      double lacksMemory = Math.signum(Limit.MEMORY.excess(layout, bundle, supervisor, worker));
      return new double[] {
        wish.host == null || wish.host == host ? 0 : 1,
        // A worker that is joined restarts.
        worker != null && worker.slot != null ? 1 : 0,
        host.isBlacklisted && !grantedBy.containsKey(worker) ? 1 : 0,
        level == Level.WHOLE ? (worker == null ? 0 : 1) : strangeness(bundle, worker, wish),
        rules.hasFavourites() ? lacksMemory : 0,
        rules.dislike(host),
        // Parts of one worker talk to each other, so for them nearness comes before an even spread.
        level == Level.WHOLE ? 0 : distance(wish, host),
        // The default scheduler takes one slot of each supervisor in turn, the emptiest first.
        worker == null ? room.workers.size() : worker.bundle.executors.size(),
        lacksMemory,
        -room.freeSlots(),
        distance(wish, host),
        -host.strength
      };
    }

    private double[] excesses(
        Bundle bundle, Wish wish, Supervisor supervisor, Layout.Worker worker) {
      double[] excesses = NO_EXCESS.clone();
      for (Limit limit : Limit.values()) {
        if (binds(limit, wish)) {
          excesses[limit.ordinal()] = limit.excess(layout, bundle, supervisor, worker);
        }
      }
      return excesses;
    }

    /**
     * Memory mostly gives way. It divides a planned host's executors among its NUMA zones, though.
     */
    private boolean binds(Limit limit, Wish wish) {
      boolean hasZones = wish.host != null && wish.host.supervisors.size() > 1;
      return !waived.contains(limit) && (limit != Limit.MEMORY || rules.sharesMemory || hasZones);
    }

    /** Lowest for the worker that a part wished for, with the most components that it talks to. */
    private double strangeness(Bundle part, Layout.Worker worker, Wish wish) {
      if (worker == null || !wish.equals(grantedBy.get(worker))) {
        return worker == null ? 2 : 1;
      }
      return -part.counts.keySet().stream()
          .flatMap(name -> neighbours.get(name).stream())
          .filter(worker.bundle.counts::containsKey)
          .count();
    }

    /**
     * From the host that was wished for, or else from the topology's first host. For that first
     * one, it is from the hosts that the other workers could take.
     */
    private double distance(Wish wish, Host host) {
      if (wish.host != null) {
        return distances.ms(wish.host, host);
      }
      if (!layout.workers.isEmpty()) {
        return distances.ms(layout.workers.get(0).supervisor.host, host);
      }
      if (roomy == null) {
        roomy = pins.anywhere.stream().filter(layout::hasRoomOn).map(one -> one.host).toList();
      }
      return remoteness.computeIfAbsent(
          host,
          same ->
              roomy.stream()
                  .filter(other -> other != host)
                  .limit(wishedWorkers > 1 ? NEIGHBOURS_SAMPLED : 0)
                  .mapToDouble(other -> distances.ms(host, other))
                  .sorted()
                  .limit(wishedWorkers - 1)
                  .sum());
    }
  }
}
