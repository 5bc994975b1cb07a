package dev.edgedag.testbed;

import static org.junit.jupiter.api.Assertions.*;

import dev.edgedag.storm.NearestGrouping;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.storm.generated.NodeInfo;
import org.apache.storm.task.WorkerTopologyContext;
import org.apache.storm.utils.Utils;
import org.junit.jupiter.api.Test;

/** The grouping, against workers of its own on the loopback. Unequal delays take the testbed. */
class NearestGroupingTest {
  /** As Storm's own does, it greets each connection. It counts those that are reset. */
  private static final class Worker implements AutoCloseable {
    final ServerSocket server = new ServerSocket(0, 50, InetAddress.getByName("127.0.0.1"));
    final AtomicInteger calls = new AtomicInteger();
    final AtomicInteger resets = new AtomicInteger();

    Worker() throws IOException {
      new Thread(this::serve).start();
    }

    private void serve() {
      while (!server.isClosed()) {
        try (Socket socket = server.accept()) {
          socket.getOutputStream().write(new byte[20]);
          socket.getInputStream().readAllBytes();
          calls.incrementAndGet();
        } catch (IOException fault) {
          resets.addAndGet(server.isClosed() ? 0 : 1);
        }
      }
    }

    NodeInfo on(String supervisor) {
      return new NodeInfo(supervisor, Set.of((long) server.getLocalPort()));
    }

    @Override
    public void close() throws IOException {
      server.close();
    }
  }

  private final AtomicReference<Map<Integer, NodeInfo>> assignment =
      new AtomicReference<>(Map.of());

  /** The sender is task 9 on the supervisor "own", whose host has a second supervisor. */
  private NearestGrouping prepared(List<Integer> inSendersWorker, List<Integer> receivers) {
    Map<String, String> hosts = Map.of("own", "here", "second", "here", "other", "127.0.0.1");
    var context =
        new WorkerTopologyContext(
            null,
            Map.of(),
            null,
            null,
            null,
            "id",
            null,
            null,
            6700,
            inSendersWorker,
            null,
            null,
            assignment,
            "own",
            new AtomicReference<>(hosts));
    NearestGrouping grouping =
        Utils.javaDeserialize(Utils.javaSerialize(new NearestGrouping()), NearestGrouping.class);
    grouping.prepare(context, null, receivers);
    return grouping;
  }

  private static Map<Integer, Integer> shares(NearestGrouping grouping) {
    Map<Integer, Integer> shares = new TreeMap<>();
    for (int tuple = 0; tuple < 12; tuple++) {
      grouping.chooseTasks(9, List.of()).forEach(task -> shares.merge(task, 1, Integer::sum));
    }
    return shares;
  }

  private static void settlesOn(Map<Integer, Integer> expected, NearestGrouping grouping) {
    for (int turn = 0; turn < 600 && !expected.equals(shares(grouping)); turn++) {
      Utils.sleep(50);
    }
    assertEquals(expected, shares(grouping));
  }

  @Test
  void tasksOnItsOwnHostShareAllWhateverTheirWorker() throws IOException {
    try (Worker remote = new Worker()) {
      assignment.set(
          Map.of(
              2,
              new NodeInfo("own", Set.of(6701L)),
              3,
              new NodeInfo("second", Set.of(6710L)),
              4,
              remote.on("other")));
      assertEquals(Map.of(1, 4, 2, 4, 3, 4), shares(prepared(List.of(1, 9), List.of(1, 2, 3, 4))));
      assertEquals(0, remote.calls.get());
    }
  }

  @Test
  void itLeavesASilentWorkerAndFollowsANewAssignment() throws IOException {
    try (Worker one = new Worker();
        Worker third = new Worker()) {
      NearestGrouping grouping = prepared(List.of(9), List.of(1, 2, 3));
      assertEquals(Map.of(1, 4, 2, 4, 3, 4), shares(grouping));
      try (Worker two = new Worker()) {
        assignment.set(Map.of(1, one.on("other"), 2, two.on("other")));
        settlesOn(Map.of(1, 6, 2, 6), grouping);
      }
      settlesOn(Map.of(1, 12), grouping);
      assignment.set(Map.of(1, one.on("other"), 2, third.on("other"), 3, third.on("other")));
      settlesOn(Map.of(1, 4, 2, 4, 3, 4), grouping);
      assignment.set(Map.of(1, one.on("other"), 3, new NodeInfo("own", Set.of(6701L))));
      settlesOn(Map.of(3, 12), grouping);
      assertTrue(one.calls.get() > 0);
      assertEquals(0, one.resets.get());
    }
  }
}
