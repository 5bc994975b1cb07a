// A program that was compiled with the release's EDGEDAG_WORKSPACE_SIZE has that many bytes and no
// more, whichever library it is linked with later. They must stay enough for the same jobs.

#include "check.h"
#include <edgedag.h>
#include <string.h>

// The sizes are tight, so that spare room for one part cannot hide the growth of another. For the
// same reason, most shapes are large in only one way.
//      nodes, sites, links, operators, extra replicas, streams, pins, sinks
#define SHAPES(X)                                                                                  \
  X(1, 0, 0, 2, 0, 1, 0, 1)                                                                        \
  X(2, 0, 0, 2, 1, 1, 1, 1)                                                                        \
  X(3, 2, 1, 3, 0, 2, 2, 1)                                                                        \
  X(33, 0, 0, 25, 0, 60, 0, 3)                                                                     \
  X(6, 3, 3, 10, 0, 16, 4, 2)                                                                      \
  X(12, 4, 5, 8, 16, 10, 3, 2)                                                                     \
  X(256, 0, 0, 4, 0, 3, 0, 1)                                                                      \
  X(1500, 0, 0, 3, 0, 2, 0, 1)                                                                     \
  X(600, 2, 1, 3, 2, 2, 1, 1)                                                                      \
  X(2, 0, 0, 400, 0, 399, 0, 1)                                                                    \
  X(3, 0, 0, 40, 0, 500, 0, 1)                                                                     \
  X(3, 0, 0, 41, 0, 40, 0, 40)                                                                     \
  X(3, 0, 0, 30, 1, 200, 0, 1)                                                                     \
  X(4, 0, 0, 3, 150, 2, 0, 1)                                                                      \
  X(40, 5, 4, 6, 60, 7, 0, 1)                                                                      \
  X(100, 100, 0, 3, 0, 2, 0, 1)                                                                    \
  X(60, 60, 59, 4, 4, 3, 0, 1)                                                                     \
  X(30, 0, 300, 4, 0, 3, 0, 1)                                                                     \
  X(30, 0, 0, 30, 0, 29, 600, 1)                                                                   \
  X(100, 5, 10, 200, 0, 320, 20, 10)

// No message leaves no room to simulate, one is enough to start, and AMPLE is enough to finish.
#define AMPLE 4096
#define WITH_MESSAGES(X, ...) X(__VA_ARGS__, 0) X(__VA_ARGS__, 1) X(__VA_ARGS__, AMPLE)
#define WITH_MODELS(X, ...)                                                                        \
  WITH_MESSAGES(X, __VA_ARGS__, EDGEDAG_MODEL_QUEUED)                                              \
  WITH_MESSAGES(X, __VA_ARGS__, EDGEDAG_MODEL_THESIS)
#define JOBS(...) WITH_MODELS(JOB, __VA_ARGS__, 0) WITH_MODELS(JOB, __VA_ARGS__, 1)
#define JOB(nodes, sites, links, operators, extra, streams, pins, sinks, compact, model, messages) \
  {{sizeof(edgedag_sizes), nodes, sites, links, operators, extra, streams, pins, model, sinks,     \
    messages, compact},                                                                            \
   EDGEDAG_WORKSPACE_SIZE(nodes, sites, links, operators, extra, streams, pins, model, sinks,      \
                          messages, compact)},

static const struct job {
  edgedag_sizes sizes;
  size_t bytes;
} jobs[] = {SHAPES(JOBS)};

// Each job gets the first of these bytes, and those that follow must stay as they are.
static EDGEDAG_WORKSPACE(workspace, 40 << 20);
static const char guard[] = "The library must not write past the workspace.";
static edgedag_engine *engine;

static void describe_cluster(const edgedag_sizes *sizes) {
  for (uint32_t nth = 0; nth < sizes->sites; nth++) {
    OK(edgedag_add_sites(engine, &SIZED(site, .medium_mbps = 900), 1));
  }
  // With one replica a node, the release searches on tables, which need the most room.
  const int single = sizes->nodes >= sizes->operators + sizes->extra_replicas;
  for (uint32_t nth = 0; nth < sizes->nodes; nth++) {
    OK(edgedag_add_nodes(engine,
                         &SIZED(node, .mips = 2000 + nth % 7 * 500, .cores = 1 + nth % 4,
                                .site = sizes->sites ? nth % sizes->sites : EDGEDAG_NONE,
                                .max_operators = single, .memory_mb = 4096,
                                .bandwidth_in_mbps = 100 + nth % 5, .bandwidth_out_mbps = 100),
                         1));
  }
  const uint32_t ends = sizes->sites ? sizes->sites : sizes->nodes;
  for (uint32_t gap = 1, left = sizes->links; left; gap++) {
    for (uint32_t from = 0; from + gap < ends && left; from++, left--) {
      OK(edgedag_add_links(engine,
                           &SIZED(link, .between_sites = sizes->sites > 0, .from = from,
                                  .to = from + gap, .latency_ms = 1, .bandwidth_mbps = 500),
                           1));
    }
  }
}

// The inner operators form a chain that feeds the sinks, and further streams skip along it.
static void describe_application(const edgedag_sizes *sizes) {
  const uint32_t count = sizes->operators, inner = count - sizes->sinks;
  const uint32_t groupings[] = {EDGEDAG_GROUPING_SHUFFLE, EDGEDAG_GROUPING_LOCAL_OR_SHUFFLE,
                                EDGEDAG_GROUPING_FIELDS, EDGEDAG_GROUPING_GLOBAL};
  for (uint32_t nth = 0; nth < count; nth++) {
    const uint32_t extra = sizes->extra_replicas / count + (nth < sizes->extra_replicas % count);
    OK(edgedag_add_operators(engine,
                             &SIZED(operator, .replicas = 1 + extra, .rate_per_s = nth ? 0 : 2,
                                    .instructions_m = 0.1 * (1 + nth % 3), .memory_mb = 1,
                                    .window_ms = nth == 2 ? 100 : 0, .message_bytes = 200),
                             1));
  }
  uint32_t left = sizes->streams;
  for (uint32_t gap = 1; left; gap++) {
    for (uint32_t to = gap; to < (gap == 1 ? count : inner) && left; to++, left--) {
      const uint32_t from = to < inner ? to - gap : inner - 1;
      OK(edgedag_add_streams(
          engine, &SIZED(stream, .from = from, .to = to, .grouping = groupings[from % 4]), 1));
    }
  }
  for (uint32_t nth = 0; nth < sizes->pins; nth++) {
    OK(edgedag_add_pin(engine, nth % count, (nth % count + nth / count) % sizes->nodes));
  }
}

static void run(const struct job *job) {
  const edgedag_sizes *sizes = &job->sizes;
  // This is the size of a static workspace, which is rounded up to whole words.
  const size_t bytes = sizeof(EDGEDAG_WORKSPACE(, job->bytes));
  HOLDS(bytes + sizeof guard <= sizeof workspace);
  memcpy((char *)workspace + bytes, guard, sizeof guard);
  OK(edgedag_init(workspace, bytes, &engine));
  OK(edgedag_begin(engine, sizes));
  describe_cluster(sizes);
  describe_application(sizes);
  OK(edgedag_finish(engine, sizes->model));

  // Room for the queued model is room for both.
  for (uint32_t model = sizes->model; model <= EDGEDAG_MODEL_THESIS; model++) {
    OK(edgedag_set_model(engine, model));
    uint32_t placement[400], done;
    const size_t count = sizes->operators + sizes->extra_replicas;
    edgedag_plan plan = SIZED(plan, );
    edgedag_search_options options =
        SIZED(search_options, .evaluations = 200, .compact = sizes->compact,
              .skip_simulation = sizes->messages == 0);
    OK(edgedag_start_search(engine, &options, NULL, 0));
    if (sizes->messages != 1 && model == sizes->model) {
      OK(edgedag_run(engine));
      OK(edgedag_read_best(engine, placement, count, &plan));
    }
    // A baseline gives a plan that suits a simulation whatever the main search has become.
    options.algorithm = EDGEDAG_ALGORITHM_ROUND_ROBIN;
    OK(edgedag_start_search(engine, &options, NULL, 0));
    OK(edgedag_run(engine));
    OK(edgedag_read_best(engine, placement, count, &plan));
    const uint32_t others[] = {EDGEDAG_ALGORITHM_AUTO, EDGEDAG_ALGORITHM_GREEDY,
                               EDGEDAG_ALGORITHM_EXACT};
    for (size_t nth = 0; nth < (sizes->compact ? 2 : 3); nth++) {
      options.algorithm = others[nth];
      OK(edgedag_start_search(engine, &options, placement, count));
      OK(edgedag_step(engine, 1, &done));
    }
    OK(edgedag_check(engine, placement, count, &plan));
    if (sizes->messages) {
      OK(edgedag_start_simulation(engine, &SIZED(simulation_options, .events = 2000), placement,
                                  count));
    }
    if (sizes->messages == AMPLE) {
      OK(edgedag_run(engine));
    }
  }
  HOLDS(!memcmp((char *)workspace + bytes, guard, sizeof guard));
}

// A thousand messages a second that each fly for a second show the room that one message takes.
static void fill_with_messages(uint32_t model) {
  static EDGEDAG_WORKSPACE(
      tight, EDGEDAG_WORKSPACE_SIZE(2, 0, 0, 2, 0, 1, 0, EDGEDAG_MODEL_QUEUED, 1, 1010, 1));
  const edgedag_node node = SIZED(node, .mips = 1000, .bandwidth_in_mbps = 100,
                                  .bandwidth_out_mbps = 100, .latency_out_ms = 1000);
  OK(edgedag_init(tight, sizeof tight, &engine));
  OK(edgedag_begin(engine, &SIZED(sizes, .nodes = 2, .operators = 2, .streams = 1)));
  OK(edgedag_add_nodes(engine, (edgedag_node[]){node, node}, 2));
  OK(edgedag_add_operators(engine, &SIZED(operator, .rate_per_s = 1000), 1));
  OK(edgedag_add_operators(engine, &SIZED(operator, ), 1));
  OK(edgedag_add_streams(engine, &SIZED(stream, .to = 1), 1));
  OK(edgedag_finish(engine, model));
  OK(edgedag_start_simulation(engine, &SIZED(simulation_options, .events = 50000),
                              (uint32_t[]){0, 1}, 2));
  OK(edgedag_run(engine));
  edgedag_latency latency = SIZED(latency, );
  OK(edgedag_read_latency(engine, EDGEDAG_NONE, &latency));
  IS(latency.mean_ms, 1000);
}

int main(void) {
  fill_with_messages(EDGEDAG_MODEL_QUEUED);
  fill_with_messages(EDGEDAG_MODEL_THESIS);
  for (const struct job *job = jobs; job < jobs + sizeof jobs / sizeof *jobs; job++) {
    const edgedag_sizes *of = &job->sizes;
    snprintf(context, sizeof context,
             "EDGEDAG_WORKSPACE_SIZE(%u, %u, %u, %u, %u, %u, %u, %u, %u, %u, %u) was %zu.",
             of->nodes, of->sites, of->links, of->operators, of->extra_replicas, of->streams,
             of->pins, of->model, of->sinks, of->messages, of->compact, job->bytes);
    run(job);
  }
  return 0;
}
