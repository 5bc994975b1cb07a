package dev.edgedag.testbed;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.edgedag.testbed.Blueprint.Keys;
import dev.edgedag.testbed.Replica.Lineage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What a synthetic operator emits. The testbed runs one on real Storm. */
class ReplicaTest {
  private final List<String> sent = new ArrayList<>();

  private Replica replica(Map<String, Object> keys) {
    List<Keys> inputs = List.of(new Keys(Map.of("id", "a")), new Keys(Map.of("id", "b")));
    List<Keys> outputs =
        List.of(
            new Keys(Map.of("id", "x", "weight", 2, "message_bytes", Replica.OTHER_BYTES + 7)),
            new Keys(Map.of("id", "y")));
    return new Replica(
        new Blueprint(new Keys(keys), inputs, outputs, Map.of()),
        1,
        (stream, values) ->
            sent.add(
                stream
                    + " "
                    + values.get(1)
                    + " "
                    + values.get(2)
                    + " "
                    + ((byte[]) values.get(5)).length));
  }

  @Test
  void aCountWindowBroadcastsItsMeanBirthInEachStreamsSize() {
    Replica window =
        replica(Map.of("in", 2, "routing", "broadcast", "message_bytes", Replica.OTHER_BYTES + 30));
    window.accept("a", Lineage.bornAt(100));
    assertEquals(List.of(), sent);
    window.accept("b", new Lineage(3, 500, 500, 0));
    assertEquals(List.of("x 4.0 400.0 7", "x 4.0 400.0 7", "y 4.0 400.0 30"), sent);
  }

  @Test
  void aJoinTakesTheFasterStreamsNewestAndItsOutputsTakeTurns() {
    Replica join = replica(Map.of("join", true, "out", 2, "routing", "round_robin"));
    for (int born = 100; born <= 300; born += 100) {
      join.accept("a", Lineage.bornAt(born));
    }
    assertEquals(List.of(), sent);
    join.accept("b", Lineage.bornAt(500));
    assertEquals(List.of("y 2.0 400.0 0", "x 2.0 400.0 7"), sent);
  }
}
