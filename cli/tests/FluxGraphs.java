import java.util.Locale;
import org.apache.storm.flux.model.TopologyDef;
import org.apache.storm.flux.model.VertexDef;
import org.apache.storm.flux.parser.FluxParser;

/** Prints the graph that Flux's own parser makes of each file, with a tab between the fields. */
final class FluxGraphs {
  private FluxGraphs() {}

  /** The first argument is a file of properties, and the others are topologies. */
  public static void main(String[] args) throws Exception {
    for (int nth = 1; nth < args.length; nth++) {
      String file = args[nth];
      TopologyDef topology =
          FluxParser.parseFile(file, false, true, FluxParser.parseProperties(args[0], false), true);
      topology.getSpouts().forEach(spout -> print(file, spout));
      topology.getBolts().forEach(bolt -> print(file, bolt));
      for (var stream : topology.getStreams()) {
        String grouping = stream.getGrouping().getType().name().toLowerCase(Locale.ROOT);
        System.out.println(
            String.join("\t", "graph", file, stream.getFrom(), stream.getTo(), grouping));
      }
    }
  }

  private static void print(String file, VertexDef component) {
    System.out.println(
        String.join("\t", "graph", file, component.getId(), "" + component.getParallelism()));
  }
}
