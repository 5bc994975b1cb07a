package dev.edgedag.storm;

import java.lang.ref.WeakReference;
import java.util.*;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.storm.generated.GlobalStreamId;
import org.apache.storm.generated.NodeInfo;
import org.apache.storm.grouping.CustomStreamGrouping;
import org.apache.storm.task.WorkerTopologyContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The grouping {@code nearest}. A sender feeds the receiver's tasks on its own host if there are
 * any, and else those on the hosts with the lowest delay from it, in equal shares. While no host is
 * known to answer, it feeds all tasks. It needs neither the native library nor a setting.
 */
public final class NearestGrouping implements CustomStreamGrouping {
  private static final long serialVersionUID = 1L;
  private static final Logger LOG = LoggerFactory.getLogger(NearestGrouping.class);

  /** Round trips are equal if they differ by less than this, or by less than the fraction below. */
  private static final double TIE_MS = 1;

  private static final double TIE_FRACTION = 0.2;

  private transient WorkerTopologyContext context;
  private transient List<Integer> tasks;
  private transient AtomicInteger turn;

  /** Each task is in a list of its own, so that sending a tuple allocates nothing. */
  private transient volatile List<List<Integer>> chosen;

  /** Pass it to {@code customGrouping}. */
  public NearestGrouping() {}

  @Override
  public void prepare(WorkerTopologyContext context, GlobalStreamId stream, List<Integer> tasks) {
    this.context = context;
    this.tasks = List.copyOf(tasks);
    // Senders that started at the same task would all load the same receiver at once.
    turn = new AtomicInteger(new Random().nextInt());
    choose();
    keepChoosing(new WeakReference<>(this));
  }

  /** Storm never tells a grouping that it is done, so the timer must not keep it alive. */
  private static void keepChoosing(WeakReference<NearestGrouping> reference) {
    RoundTrip.soon(
        () -> {
          NearestGrouping grouping = reference.get();
          if (grouping != null) {
            keepChoosing(reference);
            grouping.choose();
          }
        });
  }

  @Override
  public List<Integer> chooseTasks(int sender, List<Object> values) {
    List<List<Integer>> now = chosen;
    return now.get(Math.floorMod(turn.getAndIncrement(), now.size()));
  }

  private void choose() {
    List<Integer> nearest = nearest();
    List<List<Integer>> next =
        (nearest.isEmpty() ? tasks : nearest).stream().map(List::of).toList();
    if (!next.equals(chosen)) {
      LOG.info("Of the tasks {}, it feeds {}", tasks, nearest.isEmpty() ? "all" : nearest);
      chosen = next;
    }
  }

  private List<Integer> nearest() {
    Map<Integer, NodeInfo> workers = context.getTaskToNodePort().get();
    Map<String, String> hosts = context.getNodeToHost().get();
    String ownHost = hosts.get(context.getAssignmentId());
    Set<Integer> inThisWorker = new HashSet<>(context.getThisWorkerTasks());
    List<Integer> local = new ArrayList<>();
    Map<Integer, RoundTrip.Target> remote = new TreeMap<>();
    for (int task : tasks) {
      NodeInfo worker = workers.get(task);
      // Storm updates the two maps one after the other, so a host may be missing for a moment.
      String host = worker == null ? null : hosts.get(worker.get_node());
      if (inThisWorker.contains(task) || host != null && host.equals(ownHost)) {
        local.add(task);
      } else if (host != null) {
        remote.put(task, new RoundTrip.Target(host, worker.get_port_iterator().next().intValue()));
      }
    }
    return local.isEmpty() ? quickest(remote) : local;
  }

  /** A host is as near as its quickest worker, but a worker that does not answer gets nothing. */
  private List<Integer> quickest(Map<Integer, RoundTrip.Target> remote) {
    Map<String, Double> msOfHost = new HashMap<>();
    List<Integer> answering = new ArrayList<>();
    Set<List<Integer>> fed = new HashSet<>(chosen == null ? List.of() : chosen);
    remote.forEach(
        (task, target) ->
            RoundTrip.to(target)
                .ms(fed.contains(List.of(task)))
                .ifPresent(
                    ms -> {
                      answering.add(task);
                      msOfHost.merge(target.host(), ms, Math::min);
                    }));
    double least = msOfHost.values().stream().min(Double::compare).orElse(0.0);
    double most = least + Math.max(TIE_MS, TIE_FRACTION * least);
    answering.removeIf(task -> msOfHost.get(remote.get(task).host()) > most);
    return answering;
  }
}
