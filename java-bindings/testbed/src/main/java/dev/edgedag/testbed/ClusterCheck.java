package dev.edgedag.testbed;

import dev.edgedag.Plan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import java.util.concurrent.Callable;
import org.apache.storm.generated.KillOptions;
import org.apache.storm.generated.TopologyInfo;
import org.apache.storm.utils.NimbusClient;

/** The scheduler on real Storm. {@code scripts/test-storm} runs it inside a started cluster. */
public final class ClusterCheck {
  private static Path home;
  private static String script;
  private static int passed;

  private ClusterCheck() {}

  private static void check(String claim, boolean holds) {
    if (!holds) {
      throw new AssertionError("not so: " + claim);
    }
    System.out.println("ok: " + claim);
    passed++;
  }

  /**
   * The limit only ends a test that would hang. Nimbus may be down meanwhile, so errors are
   * retried.
   */
  private static void eventually(String claim, Callable<Boolean> holds)
      throws InterruptedException {
    Exception last = null;
    for (long until = System.nanoTime() + 180_000_000_000L;
        System.nanoTime() < until;
        Thread.sleep(500)) {
      try {
        if (holds.call()) {
          check(claim, true);
          return;
        }
      } catch (Exception notYet) {
        last = notYet;
      }
    }
    throw new AssertionError("never so: " + claim, last);
  }

  private static TopologyInfo topology(String name) throws Exception {
    try (NimbusClient nimbus = Control.connect()) {
      return nimbus.getClient().getTopologyInfoByName(name);
    }
  }

  private static List<Path> workerFiles(String topology, String name) throws IOException {
    try (var files = Files.walk(home.resolve("logs"))) {
      return files
          .filter(
              file ->
                  file.endsWith(name)
                      && file.getParent()
                          .getParent()
                          .getFileName()
                          .toString()
                          .startsWith(topology + "-"))
          .toList();
    }
  }

  private static long linesLogged(String topology, String text) throws IOException {
    long count = 0;
    for (Path log : workerFiles(topology, "worker.log")) {
      count += Files.readAllLines(log).stream().filter(line -> line.contains(text)).count();
    }
    return count;
  }

  private static void tuplesFlow(String claim) throws Exception {
    // The line of the second in which the flow stopped may still be to come, so one is not enough.
    long before = linesLogged("farm", "sink=store");
    eventually(claim, () -> linesLogged("farm", "sink=store") >= before + 3);
  }

  /** The process ids of the live workers, by their log folders. */
  private static Map<Path, String> workers() throws IOException {
    Map<Path, String> pids = new HashMap<>();
    for (Path file : workerFiles("farm", "worker.pid")) {
      pids.put(file.getParent(), Files.readString(file).strip());
    }
    pids.values().removeIf(pid -> ProcessHandle.of(Long.parseLong(pid)).isEmpty());
    return pids;
  }

  private static void cluster(String... args) throws Exception {
    List<String> command = new ArrayList<>(List.of(script));
    command.addAll(List.of(args));
    if (new ProcessBuilder(command).inheritIO().start().waitFor() != 0) {
      throw new AssertionError("failed: " + command);
    }
  }

  /**
   * Takes the cluster's folder, the {@code storm-cluster} script, the problem, and storm-starter's
   * jar.
   */
  public static void main(String[] args) throws Exception {
    home = Path.of(args[0]);
    script = args[1];
    SyntheticTopology.submit("farm", Path.of(args[2]));
    eventually(
        "the topology is placed",
        () ->
            topology("farm").get_sched_status().contains("placed; predicted")
                && topology("farm").get_executors_size() > 0);
    Map<String, List<String>> first = Control.assignment(topology("farm"));
    check(
        "Nimbus's assignment equals the plan: " + first,
        first.equals(
            Plan.readPlacement("plan", Files.readAllBytes(home.resolve("plans/farm.plan.json")))));
    check("the work is on the fast node", first.get("detect").equals(List.of("server")));
    tuplesFlow("tuples reach the sink");

    Map<Path, String> survivors = workers();
    survivors.keySet().removeIf(folder -> folder.startsWith(home.resolve("logs/server")));
    cluster("kill", "server");
    eventually(
        "what the dead supervisor held is moved",
        () -> {
          Map<String, List<String>> now = Control.assignment(topology("farm"));
          return now.keySet().equals(first.keySet())
              && now.values().stream().noneMatch(hosts -> hosts.contains("server"));
        });
    tuplesFlow("tuples flow again");
    check(
        "no other worker has restarted",
        survivors.size() == 2 && workers().entrySet().containsAll(survivors.entrySet()));

    Map<String, List<String>> second = Control.assignment(topology("farm"));
    Map<Path, String> all = workers();
    cluster("restart-nimbus");
    eventually(
        "a restarted Nimbus reviews the topology",
        () -> topology("farm").get_sched_status().contains("running; predicted"));
    tuplesFlow("tuples still flow");
    check(
        "nothing has moved",
        second.equals(Control.assignment(topology("farm"))) && all.equals(workers()));

    try (NimbusClient nimbus = Control.connect()) {
      KillOptions atOnce = new KillOptions();
      atOnce.set_wait_secs(0);
      nimbus.getClient().killTopologyWithOpts("farm", atOnce);
    }
    cluster("jar", args[3], "org.apache.storm.starter.ExclamationTopology", "starter");
    eventually(
        "storm-starter's topology is placed",
        () -> topology("starter").get_sched_status().contains("predicted"));
    eventually("its last bolt emits", () -> linesLogged("starter", "!!!!!!") > 0);
    System.out.println(passed + " passed, 0 failed");
  }
}
