package dev.edgedag.profiler;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.edgedag.storm.NearestGrouping;
import java.util.List;
import java.util.Map;
import org.apache.storm.generated.Grouping;
import org.apache.storm.generated.JavaObject;
import org.apache.storm.grouping.PartialKeyGrouping;
import org.apache.storm.utils.Utils;
import org.junit.jupiter.api.Test;

class GroupingsTest {
  private static String nameOf(Object custom) {
    return Groupings.nameOf(Grouping.custom_serialized(Utils.javaSerialize(custom)), Map.of());
  }

  @Test
  void onlyOurOwnCustomGroupingIsNearest() {
    assertEquals("nearest", nameOf(new NearestGrouping()));
    assertEquals("fields", nameOf(new PartialKeyGrouping()));
    assertEquals("fields", nameOf(List.of(new NearestGrouping())));
    JavaObject named = new JavaObject(NearestGrouping.class.getName(), List.of());
    assertEquals("nearest", Groupings.nameOf(Grouping.custom_object(named), Map.of()));
  }
}
