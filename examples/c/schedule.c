// Places a three-step pipeline. Then its rate doubles and its uplink is upgraded, and it is placed
// again from the running plan.

#include <edgedag.h>

#include <stdio.h>
#include <stdlib.h>

enum { GATE, SERVER, NODES };
enum { CAMERA, DETECT, STORE, OPERATORS };
enum { LINKS = 1, STREAMS = 2, PINS = 2, SINKS = 1, MESSAGES = 256 };

static const char *const node_names[NODES] = {"gate", "server"};

static const edgedag_node nodes[NODES] = {
    [GATE] = {.size = sizeof(edgedag_node),
              .mips = 2500,
              .bandwidth_in_mbps = 20,
              .bandwidth_out_mbps = 20},
    [SERVER] = {.mips = 12500, .cores = 8, .bandwidth_in_mbps = 1000, .bandwidth_out_mbps = 1000},
};
static const edgedag_link links[LINKS] = {
    {.size = sizeof(edgedag_link), .from = GATE, .to = SERVER, .latency_ms = 45},
};
static const edgedag_operator operators[OPERATORS] = {
    [CAMERA] = {.size = sizeof(edgedag_operator), .rate_per_s = 60, .message_bytes = 25000},
    [DETECT] = {.instructions_m = 25, .outputs = 0.1, .message_bytes = 500},
};
static const edgedag_stream streams[STREAMS] = {
    {.size = sizeof(edgedag_stream), .from = CAMERA, .to = DETECT},
    {.from = DETECT, .to = STORE},
};

static EDGEDAG_WORKSPACE(workspace,
                         EDGEDAG_WORKSPACE_SIZE(NODES, 0, LINKS, OPERATORS, 0, STREAMS, PINS,
                                                EDGEDAG_MODEL_QUEUED, SINKS, MESSAGES, 0));

static void require(edgedag_result result) {
  if (result != EDGEDAG_OK) {
    fprintf(stderr, "edgedag: %s\n", edgedag_message(result));
    exit(EXIT_FAILURE);
  }
}

static edgedag_engine *describe(void) {
  const edgedag_sizes sizes = {.size = sizeof sizes,
                               .nodes = NODES,
                               .links = LINKS,
                               .operators = OPERATORS,
                               .streams = STREAMS,
                               .pins = PINS,
                               .sinks = SINKS,
                               .messages = MESSAGES};
  edgedag_engine *engine;
  require(edgedag_init(workspace, sizeof workspace, &engine));
  require(edgedag_begin(engine, &sizes));
  require(edgedag_add_nodes(engine, nodes, NODES));
  require(edgedag_add_links(engine, links, LINKS));
  require(edgedag_add_operators(engine, operators, OPERATORS));
  require(edgedag_add_pin(engine, CAMERA, GATE));
  require(edgedag_add_pin(engine, STORE, SERVER));
  require(edgedag_add_streams(engine, streams, STREAMS));
  require(edgedag_finish(engine, EDGEDAG_MODEL_QUEUED));
  return engine;
}

// Improves `placement`, in which EDGEDAG_NONE marks what does not run yet.
static void place(edgedag_engine *engine, uint32_t placement[OPERATORS]) {
  edgedag_plan plan = {.size = sizeof plan};
  edgedag_latency latency = {.size = sizeof latency};
  require(edgedag_start_search(engine, NULL, placement, OPERATORS));
  require(edgedag_run(engine));
  require(edgedag_read_best(engine, placement, OPERATORS, &plan));
  require(edgedag_start_simulation(engine, NULL, placement, OPERATORS));
  require(edgedag_run(engine));
  require(edgedag_read_latency(engine, EDGEDAG_NONE, &latency));
  printf("detect on %s: %.1f ms\n", node_names[placement[DETECT]], latency.mean_ms);
}

int main(void) {
  uint32_t placement[OPERATORS] = {EDGEDAG_NONE, EDGEDAG_NONE, EDGEDAG_NONE};
  edgedag_engine *engine = describe();
  place(engine, placement);

  edgedag_node faster_uplink = nodes[GATE];
  faster_uplink.bandwidth_out_mbps = 50;
  require(edgedag_set_node(engine, GATE, &faster_uplink));
  require(edgedag_set_rate(engine, CAMERA, 120));
  place(engine, placement);
  return EXIT_SUCCESS;
}
