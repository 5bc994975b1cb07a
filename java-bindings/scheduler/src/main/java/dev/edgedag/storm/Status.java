package dev.edgedag.storm;

import dev.edgedag.Plan;
import java.util.*;

/** What a topology's scheduler status says of a proposal. */
final class Status {
  private static final int MAX_OF_A_KIND = 2;
  private static final int MAX_NOTES = 12;
  private static final int LONGEST_NOTE = 500;

  /**
   * What is not as the user asked. Under {@code edgedag.strict}, a topology waits for any of these.
   */
  final Set<String> faults = new LinkedHashSet<>();

  private final Set<String> remarks = new LinkedHashSet<>();
  private final List<String> standbyNotes = new ArrayList<>();
  private final Proposal proposal;
  private final Layout layout;
  private final Application application;

  Status(Proposal proposal, Machines machines) {
    this.proposal = proposal;
    layout = proposal.layout();
    application = layout.rules.application;
    faults.addAll(application.faults);
    Optional.ofNullable(proposal.fault()).ifPresent(faults::add);
    if (proposal.plan() != null) {
      noteViolations(proposal.plan(), machines);
    }
    for (Limit limit : Limit.values()) {
      limit.breaches(layout).stream().limit(MAX_OF_A_KIND).forEach(faults::add);
    }
    noteKryo();
    notePreferences();
    noteUnknownPins(machines);
    noteIdleFigures(machines);
    remarks.addAll(layout.rules.remarks);
  }

  private void noteViolations(Plan plan, Machines machines) {
    plan.violations().stream()
        .limit(2 * MAX_OF_A_KIND)
        .forEach(one -> faults.add("it does not fit: " + one));
    for (Host host : proposal.hostsWithOverloadedZones()) {
      faults.add("it does not fit: its NUMA zones on " + host.name + " have too few cores");
    }
    List<String> capped =
        plan.violations().stream()
            .filter(violation -> violation.resource().equals("mips"))
            .flatMap(violation -> violation.node().stream())
            .filter(name -> machines.host(name).statedCores == 0)
            .toList();
    if (!capped.isEmpty()) {
      faults.add(
          "the cores of "
              + Values.some(capped)
              + " are taken from supervisor.cpu.capacity, at 100 for each");
    }
  }

  private void noteKryo() {
    Set<String> confined = new LinkedHashSet<>();
    Set<String> unproven = new LinkedHashSet<>();
    for (Application.Stream stream : application.streams) {
      if (stream.mayCross() && !stream.isUnsendable()) {
        continue;
      }
      Object name = stream.keys().get("unregistered");
      String advice =
          "register " + (name == null ? "the class of its tuples" : name) + " with Kryo";
      boolean isWhole =
          application.ends(stream).stream().allMatch(one -> layout.workerOf(one) != null);
      boolean crosses = isWhole && Ties.crosses(application, stream, layout::workerOf);
      if (stream.isUnsendable() && crosses) {
        faults.add(stream + " crosses workers, which may end them: " + advice);
      } else if (stream.isUnsendable()) {
        confined.add(stream + " stays in one worker until you " + advice + " and profile it again");
      } else if (name != null) {
        remarks.add("to let Storm's upkeep cross workers, " + advice);
      } else if (isWhole && !crosses && application.isDescribed) {
        unproven.add(stream.toString());
      }
    }
    confined.stream().limit(2 * MAX_OF_A_KIND).forEach(remarks::add);
    if (!unproven.isEmpty()) {
      remarks.add(
          "nothing shows that Kryo can send " + Values.some(unproven) + " to another worker");
    }
  }

  private void notePreferences() {
    Rules rules = layout.rules;
    List<String> disliked =
        layout.hosts().stream()
            .filter(host -> rules.dislike(host) > 0)
            .map(host -> host.name)
            .toList();
    if (!disliked.isEmpty()) {
      remarks.add(
          "it uses "
              + Values.some(disliked)
              + " against topology.scheduler.favored.nodes or topology.scheduler.unfavored.nodes");
    }
    if (layout.workers.stream().anyMatch(worker -> worker.bundle.heapMb() > rules.heapCapMb)) {
      remarks.add(
          "a worker's heap is over topology.worker.max.heap.size.mb, which more topology.workers may mend");
    }
  }

  /** A pin with several hosts hides a misspelt one, since the topology runs on the others. */
  private void noteUnknownPins(Machines machines) {
    List<String> unknown =
        application.components.values().stream()
            .flatMap(component -> component.names("nodes").stream())
            .distinct()
            .filter(name -> !machines.hasSeen(name))
            .toList();
    if (!unknown.isEmpty()) {
      remarks.add("no supervisor, or more than one, matches the pin " + Values.some(unknown));
    }
  }

  /** A speed-up or a goal that no host gives a meaning to would otherwise pass unseen. */
  private void noteIdleFigures(Machines machines) {
    Set<String> tags = new TreeSet<>();
    application
        .components
        .values()
        .forEach(one -> tags.addAll(Values.amounts(one.keys().get("speedup")).keySet()));
    if (!tags.isEmpty()) {
      machines.known().forEach(host -> host.tags().forEach(tags::remove));
    }
    if (!tags.isEmpty()) {
      remarks.add("no node has the tag " + Values.some(tags) + ", so its speedup never counts");
    }
    List<String> free =
        layout.hosts().stream().filter(host -> !host.hasWatts()).map(host -> host.name).toList();
    if (application.demands.seekEnergy() && !free.isEmpty()) {
      remarks.add("no watts are given for " + Values.some(free) + ", so they count as none");
    }
  }

  /**
   * A loss that is not survived is a fault only at first. Later, under {@code edgedag.strict}, it
   * would keep a topology from getting over the loss that it has just had.
   */
  void note(Standbys standbys, boolean hasRun) {
    standbyNotes.addAll(standbys.summary());
    standbys.shortfall().ifPresent(hasRun ? standbyNotes::add : faults::add);
  }

  void remark(String remark) {
    remarks.add(remark);
  }

  /** The headlines, then the prediction if there is one, and then the notes. */
  String text(String headline, List<String> news) {
    List<String> parts = new ArrayList<>();
    if (proposal.plan() != null) {
      parts.add(prediction(proposal.plan()));
      if (application.demands.seekEnergy()) {
        proposal
            .plan()
            .watts()
            .ifPresent(
                watts -> parts.add(String.format(Locale.ROOT, "its hosts draw %.1f W", watts)));
      }
      assumptions().ifPresent(parts::add);
    }
    parts.addAll(news);
    parts.addAll(standbyNotes);
    return join(headline, parts);
  }

  /** The headline and the notes, for a proposal that is not deployed. */
  String refusal(String headline) {
    return join(headline, List.of());
  }

  private String join(String headline, List<String> first) {
    List<String> notes = new ArrayList<>(first);
    notes.addAll(faults);
    notes.addAll(remarks);
    StringBuilder text = new StringBuilder(headline);
    notes.stream()
        .limit(MAX_NOTES)
        .map(note -> note.length() > LONGEST_NOTE ? note.substring(0, LONGEST_NOTE) + "..." : note)
        .forEach(note -> text.append("; ").append(note));
    return text + (notes.size() > MAX_NOTES ? "; and " + (notes.size() - MAX_NOTES) + " more" : "");
  }

  private Optional<String> assumptions() {
    List<String> guessed = new ArrayList<>();
    application.components.forEach(
        (name, component) -> guessed.addAll(component.assumed() ? List.of(name) : List.of()));
    List<String> hosts =
        layout.hosts().stream().filter(host -> host.isSpeedAssumed).map(host -> host.name).toList();
    List<String> parts = new ArrayList<>();
    if (!guessed.isEmpty()) {
      parts.add("the figures of " + Values.some(guessed));
    }
    if (!hosts.isEmpty()) {
      parts.add("the speed of " + Values.some(hosts));
    }
    return parts.isEmpty()
        ? Optional.empty()
        : Optional.of("assumed: " + String.join(", and ", parts));
  }

  static String prediction(Plan plan) {
    return plan.latency()
        .map(
            latency ->
                String.format(
                    Locale.ROOT,
                    "predicted mean latency %.1f ms, p95 %.1f ms",
                    latency.mean(),
                    latency.p95()))
        .orElse(
            plan.feasible()
                ? String.format(Locale.ROOT, "predicted %.1f ms outside windows", plan.costMs())
                : "it cannot keep up");
  }
}
