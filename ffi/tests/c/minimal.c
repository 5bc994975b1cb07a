// EDGEDAG_MINIMAL_LIVE_SIZE is enough for problems of any shape. It runs on the gateway's
// Cortex-M4F.

#include "../../../examples/firmware/print.h"

#include <edgedag.h>

static EDGEDAG_WORKSPACE(workspace, 80000);
static edgedag_live *live;
static edgedag_result first_failure;

static void note(edgedag_result result) { first_failure = first_failure ? first_failure : result; }

static edgedag_id add(uint32_t kind, const char *const *keys) {
  edgedag_id id = 0;
  note(edgedag_live_add(live, kind, NULL, &id));
  for (; *keys; keys++) {
    note(edgedag_live_set(live, id, *keys, 1000.5));
  }
  note(edgedag_live_commit(live));
  return id;
}

// Each operator after the first is fed by up to `fan` of those before it.
static void plan_twice(uint32_t nodes, uint32_t operators, uint32_t fan) {
  static const char *const of_node[] = {"mips",
                                        "bandwidth_in_mbps",
                                        "bandwidth_out_mbps",
                                        "latency_in_ms",
                                        "latency_out_ms",
                                        "memory_mb",
                                        NULL};
  static const char *const of_source[] = {"rate_per_s", NULL}, *const of_step[] = {"deadline_ms",
                                                                                   NULL};
  const uint32_t streams = fan * operators,
                 bytes = 300 + 68 * nodes + 18 * operators + 16 * streams;
  const edgedag_capacity capacity = {.size = sizeof capacity,
                                     .nodes = nodes,
                                     .operators = operators,
                                     .streams = streams,
                                     .bytes = bytes};
  note(edgedag_live_init(workspace, EDGEDAG_MINIMAL_LIVE_SIZE(nodes, operators, streams, 0, bytes),
                         &capacity, &live));
  note(edgedag_live_set(live, EDGEDAG_SETTINGS, "model", EDGEDAG_MODEL_THESIS));
  note(edgedag_live_set(live, EDGEDAG_SETTINGS, "evaluations", 50));
  for (uint32_t nth = 0; nth < nodes; nth++) {
    add(EDGEDAG_KIND_NODE, of_node);
  }
  edgedag_id ids[100], stream;
  for (uint32_t nth = 0; nth < operators; nth++) {
    ids[nth] = add(EDGEDAG_KIND_OPERATOR, nth == 0 ? of_source : of_step);
    for (uint32_t back = 1; back <= fan && back <= nth; back++) {
      note(edgedag_live_connect(live, EDGEDAG_KIND_STREAM, ids[nth - back], ids[nth], &stream));
    }
  }
  for (int round = 0; round < 2; round++) {
    size_t moves;
    note(edgedag_live_solve(live, NULL, NULL));
    note(edgedag_live_read_moves(live, 0, NULL, 0, &moves));
    note(edgedag_live_commit(live));
  }
}

int main(void) {
  static const uint32_t shapes[][3] = {{1, 1, 0},   {1, 2, 1},   {150, 2, 1},
                                       {2, 100, 1}, {3, 20, 12}, {60, 60, 2},
                                       {3, 5, 1},   {33, 25, 1}, {2, 51, 1}};
  for (size_t nth = 0; nth < sizeof shapes / sizeof *shapes && !first_failure; nth++) {
    plan_twice(shapes[nth][0], shapes[nth][1], shapes[nth][2]);
    if (first_failure) {
      print_figure("shape ", nth);
    }
  }
  print_figure("result ", first_failure);
  return 0;
}
