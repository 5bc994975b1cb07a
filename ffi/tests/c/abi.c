// The C ABI, from C: bad input, growing structs, and the golden files. It runs in golden/.

#include <edgedag.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int passed, failed;

static void expect(int holds, int line, const char *claim) {
  if (!holds) {
    printf("abi.c:%d: %s\n", line, claim);
  }
  ++*(holds ? &passed : &failed);
}

#define EXPECT(claim) expect(claim, __LINE__, #claim)
#define OK(call) EXPECT((call) == EDGEDAG_OK)
#define FAILS(call, code) EXPECT((call) == EDGEDAG_ERROR_##code)
#define SIZED(type, ...) (&(type){.size = sizeof(type), __VA_ARGS__})
#define EMPTY(type) (&(type){.size = sizeof(type)})

static EDGEDAG_WORKSPACE(workspace, 1 << 20);
static edgedag_engine *engine;

static const edgedag_sizes small = {.size = sizeof small,
                                    .nodes = 2,
                                    .links = 1,
                                    .operators = 2,
                                    .streams = 1,
                                    .pins = 2,
                                    .sinks = 1,
                                    .messages = 16};
static const edgedag_node node = {
    .size = sizeof node, .mips = 1000, .bandwidth_in_mbps = 100, .bandwidth_out_mbps = 100};
static const uint32_t apart[2] = {0, 1};

static edgedag_error last_error(void) {
  edgedag_error error = {.size = sizeof error};
  OK(edgedag_last_error(engine, &error));
  return error;
}

// 1,250 bytes at 20 a second, over a link of 1 Mbit/s and 100 ms. Only the stream is missing.
static void describe_all_but_the_stream(size_t bytes) {
  OK(edgedag_init(workspace, bytes, &engine));
  OK(edgedag_begin(engine, &small));
  OK(edgedag_add_nodes(engine, (edgedag_node[]){node, node}, 2));
  OK(edgedag_add_links(engine, SIZED(edgedag_link, .to = 1, .latency_ms = 100, .bandwidth_mbps = 1),
                       1));
  OK(edgedag_add_operators(engine, SIZED(edgedag_operator, .rate_per_s = 20, .message_bytes = 1250),
                           1));
  OK(edgedag_add_operators(engine, EMPTY(edgedag_operator), 1));
  OK(edgedag_add_pin(engine, 0, 0));
  OK(edgedag_add_pin(engine, 1, 1));
}

static void finish(void) {
  OK(edgedag_add_streams(engine, SIZED(edgedag_stream, .to = 1), 1));
  OK(edgedag_finish(engine, EDGEDAG_MODEL_QUEUED));
}

static double latency_of(const uint32_t *placement, size_t count) {
  edgedag_latency latency = {.size = sizeof latency};
  OK(edgedag_start_simulation(engine, NULL, placement, count));
  OK(edgedag_run(engine));
  OK(edgedag_read_latency(engine, EDGEDAG_NONE, &latency));
  return latency.mean_ms;
}

static void test_workspaces(void) {
  size_t bytes;
  OK(edgedag_workspace_size(&small, &bytes));
  FAILS(edgedag_init(NULL, bytes, &engine), NULL);
  FAILS(edgedag_init(workspace, bytes, NULL), NULL);
  FAILS(edgedag_init((char *)workspace + 4, bytes, &engine), MISALIGNED);
  FAILS(edgedag_init(workspace, EDGEDAG_HANDLE_SIZE - 1, &engine), WORKSPACE_TOO_SMALL);
  OK(edgedag_init(workspace, EDGEDAG_HANDLE_SIZE, &engine));
  OK(edgedag_init(workspace, bytes - 1, &engine));
  FAILS(edgedag_begin(engine, &small), WORKSPACE_TOO_SMALL);
  EXPECT(last_error().needed == bytes);
  FAILS(edgedag_begin(engine, SIZED(edgedag_sizes, .nodes = 70000)), TOO_MANY);

  describe_all_but_the_stream(bytes);
  finish();
  EXPECT(latency_of(apart, 2) == 110);
  memcpy(workspace + 65536, workspace, bytes);
  FAILS(edgedag_run((edgedag_engine *)(workspace + 65536)), BAD_HANDLE);
  FAILS(edgedag_run(NULL), NULL);

  // 20 a second for a minute is 1,200 in flight: no saturation, but more than there is room for.
  const edgedag_link *slow = SIZED(edgedag_link, .to = 1, .latency_ms = 60000, .bandwidth_mbps = 1);
  OK(edgedag_set_link(engine, slow));
  OK(edgedag_start_simulation(engine, NULL, apart, 2));
  FAILS(edgedag_run(engine), WORKSPACE_TOO_SMALL);
  describe_all_but_the_stream((size_t)last_error().needed);
  finish();
  OK(edgedag_set_link(engine, slow));
  EXPECT(latency_of(apart, 2) == 60010);
}

static void test_the_macro_equals_the_call(void) {
  for (uint32_t bits = 0; bits < 4096; bits++) {
#define COUNT(bit, count) (bits >> (bit)&1 ? (count) : 0)
    const edgedag_sizes s = {sizeof s,       COUNT(0, 60000), COUNT(1, 500) + 13 * (bits & 1),
                             COUNT(2, 17),   COUNT(3, 901),   COUNT(4, 7),
                             COUNT(5, 3001), COUNT(6, 43),    COUNT(7, 1),
                             COUNT(8, 5),    COUNT(9, 99),    COUNT(10, 1),
                             COUNT(11, 1)};
    size_t bytes = 0;
    edgedag_workspace_size(&s, &bytes);
    if (bytes != EDGEDAG_WORKSPACE_SIZE(s.nodes, s.sites, s.links, s.operators, s.extra_replicas,
                                        s.streams, s.pins, s.model, s.sinks, s.messages,
                                        s.compact) +
                     (s.dynamics ? EDGEDAG_DYNAMICS_SIZE(s.operators, s.extra_replicas) : 0)) {
      expect(0, __LINE__, "the macro equals the call");
      return;
    }
  }
  passed++;
}

static void test_a_bad_description_can_be_mended(void) {
  OK(edgedag_init(workspace, sizeof workspace, &engine));
  FAILS(edgedag_add_nodes(engine, &node, 1), OUT_OF_ORDER);
  FAILS(edgedag_finish(engine, 0), OUT_OF_ORDER);
  OK(edgedag_begin(engine, &small));
  FAILS(edgedag_finish(engine, 0), NO_NODES);
  FAILS(edgedag_add_nodes(engine, NULL, 1), NULL);
  FAILS(edgedag_add_nodes(engine, SIZED(edgedag_node, .mips = NAN), 1), OUT_OF_RANGE);
  EXPECT(strcmp(last_error().key, "mips") == 0 && last_error().subject == EDGEDAG_SUBJECT_NODE);
  FAILS(edgedag_add_operators(engine, SIZED(edgedag_operator, .routing = 9), 1), UNKNOWN_VALUE);
  FAILS(edgedag_add_operators(engine, SIZED(edgedag_operator, .rate_per_s = NAN), 1), OUT_OF_RANGE);

  describe_all_but_the_stream(sizeof workspace);
  FAILS(edgedag_add_nodes(engine, &node, 1), TOO_MANY);
  FAILS(edgedag_add_pin(engine, 2, 0), BAD_INDEX);
  FAILS(edgedag_add_streams(engine, SIZED(edgedag_stream, .to = 2), 1), BAD_INDEX);
  FAILS(edgedag_start_search(engine, NULL, NULL, 0), OUT_OF_ORDER);
  FAILS(edgedag_finish(engine, 2), UNKNOWN_VALUE);
  FAILS(edgedag_finish(engine, 0), UNFED);
  EXPECT(last_error().index == 1);
  finish();
  FAILS(edgedag_add_pin(engine, 0, 1), OUT_OF_ORDER);
  EXPECT(latency_of(apart, 2) == 110);
}

static void test_jobs(void) {
  edgedag_plan plan = {.size = sizeof plan};
  edgedag_usage usage[2] = {{.size = sizeof *usage}};
  uint32_t placement[2], done = 0;
  size_t total;
  describe_all_but_the_stream(sizeof workspace);
  finish();
  FAILS(edgedag_step(engine, 1, &done), OUT_OF_ORDER);
  FAILS(edgedag_read_best(engine, placement, 2, &plan), OUT_OF_ORDER);
  FAILS(edgedag_start_search(engine, SIZED(edgedag_search_options, .algorithm = 77), NULL, 0),
        UNKNOWN_VALUE);
  FAILS(edgedag_start_search(
            engine, SIZED(edgedag_search_options, .algorithm = EDGEDAG_ALGORITHM_CLOUD), NULL, 0),
        NO_CLOUD);
  FAILS(edgedag_start_search(engine, NULL, apart, 1), LENGTH);
  FAILS(edgedag_check(engine, (uint32_t[]){0, 2}, 2, &plan), BAD_INDEX);
  OK(edgedag_start_search(engine, NULL, NULL, 0));
  FAILS(edgedag_read_best(engine, placement, 2, &plan), NO_RESULT);
  FAILS(edgedag_step(engine, 1, NULL), NULL);
  while (!done && edgedag_step(engine, 1, &done) == EDGEDAG_OK) {
  }
  FAILS(edgedag_read_best(engine, placement, 1, &plan), LENGTH);
  OK(edgedag_read_best(engine, placement, 2, &plan));
  EXPECT(plan.feasible && plan.proven && plan.cost_ms == 110 && placement[1] == 1);

  FAILS(edgedag_set_rate(engine, 0, NAN), OUT_OF_RANGE);
  FAILS(edgedag_set_rate(engine, 1, 5), NOT_A_SOURCE);
  OK(edgedag_set_rate(engine, 0, 150));
  FAILS(edgedag_read_best(engine, placement, 2, &plan), OUT_OF_ORDER);
  FAILS(edgedag_start_simulation(engine, NULL, apart, 2), SATURATED);
  OK(edgedag_read_usage(engine, 1, 0, usage, 2, &total));
  EXPECT(total == 1 && usage->subject == EDGEDAG_SUBJECT_LINK && usage->to == 1);
  EXPECT(usage->needed == 1.5 && usage->available == 1 &&
         usage->resource == EDGEDAG_RESOURCE_BANDWIDTH);
  OK(edgedag_set_link(engine, SIZED(edgedag_link, .to = 1, .bandwidth_mbps = 10)));
  EXPECT(latency_of(apart, 2) == 1);
  FAILS(edgedag_read_latency(engine, 0, EMPTY(edgedag_latency)), BAD_INDEX);
}

static void test_structs_can_grow(void) {
  struct {
    edgedag_node node;
    uint64_t added_later;
  } future[2] = {{node, 0}, {node, 1}};
  future->node.size = sizeof *future;
  OK(edgedag_init(workspace, sizeof workspace, &engine));
  OK(edgedag_begin(engine, &small));
  FAILS(edgedag_add_nodes(engine, &(edgedag_node){.mips = 1}, 1), STRUCT_SIZE);
  FAILS(edgedag_add_nodes(engine, &future->node, 2), STRUCT_SIZE);
  OK(edgedag_add_nodes(engine, &node, 1));
  FAILS(edgedag_add_nodes(engine, &node, 1), TOO_MANY);
}

static size_t read_file(const char *name, uint8_t *bytes, size_t capacity) {
  FILE *file = fopen(name, "rb");
  if (file == NULL) {
    perror(name);
    exit(EXIT_FAILURE);
  }
  const size_t length = fread(bytes, 1, capacity, file);
  fclose(file);
  return length;
}

static void test_golden_files(void) {
  static uint8_t problem[4096], named[1024], nameless[1024], written[1024];
  const size_t length = read_file("problem-v1.postcard", problem, sizeof problem);
  const size_t named_length = read_file("plan-v1.postcard", named, sizeof named);
  const size_t nameless_length = read_file("nameless-plan-v1.postcard", nameless, sizeof nameless);
  edgedag_sizes sizes = {.size = sizeof sizes};
  edgedag_plan plan = {.size = sizeof plan};
  uint32_t placement[11], again[11];
  const char *name;
  size_t size;
  OK(edgedag_measure(problem, length, &sizes));
  EXPECT(sizes.nodes == 4 && sizes.sites == 3 && sizes.operators == 7 && sizes.extra_replicas == 4);
  OK(edgedag_name(problem, length, EDGEDAG_SUBJECT_NODE, 1, &name, &size));
  EXPECT(size == 11 && memcmp(name, "Müller-box", size) == 0);
  FAILS(edgedag_name(problem, length, EDGEDAG_SUBJECT_NODE, 4, &name, &size), BAD_INDEX);

  OK(edgedag_init(workspace, sizeof workspace, &engine));
  OK(edgedag_load(engine, problem, length, EDGEDAG_MODEL_THESIS));
  FAILS(edgedag_load(engine, named, named_length, 0), WRONG_FORMAT);
  int refused = 0;
  for (size_t at = 0; at < length; at++) {
    const edgedag_result expected = at < 4 ? EDGEDAG_ERROR_WRONG_FORMAT : EDGEDAG_ERROR_CHECKSUM;
    problem[at] ^= 0x10;
    refused += edgedag_load(engine, problem, length, 0) == expected;
    problem[at] ^= 0x10;
    refused += edgedag_load(engine, problem, at, 0) == expected;
  }
  EXPECT(refused == 2 * (int)length);

  OK(edgedag_decode_plan(engine, named, named_length, problem, length, placement, 11));
  OK(edgedag_decode_plan(engine, nameless, nameless_length, NULL, 0, again, 11));
  EXPECT(memcmp(placement, again, sizeof again) == 0);
  OK(edgedag_check(engine, placement, 11, &plan));
  EXPECT(plan.feasible && fabs(plan.cost_ms - 31.0939694) < 1e-6);
  FAILS(edgedag_encode_plan(engine, written, 5, &size), LENGTH);
  EXPECT(last_error().needed == nameless_length);
  OK(edgedag_encode_plan(engine, written, sizeof written, &size));
  EXPECT(size == nameless_length && memcmp(written, nameless, size) == 0);

  describe_all_but_the_stream(sizeof workspace);
  finish();
  FAILS(edgedag_decode_plan(engine, named, named_length, NULL, 0, placement, 2), FOREIGN_PLAN);
}

static float out_of_time(void *calls) { return (float)++*(int *)calls; }

// A source on node 0 feeds work of 2.5 cores, which may have up to 4 replicas. Node 1 is twice as
// fast.
static void test_the_planner(void) {
  static EDGEDAG_WORKSPACE(memory, 1 << 15);
  const edgedag_search_options options = {.size = sizeof options, .compact = 1};
  edgedag_node nodes[2] = {node, node};
  edgedag_outcome outcome = {.size = sizeof outcome};
  edgedag_usage limit = {.size = sizeof limit};
  edgedag_move moves[4] = {{.size = sizeof *moves}};
  uint32_t counts[2], placement[5];
  size_t bytes, total;
  double factor;
  int calls = 0;

  nodes[0].cores = nodes[1].cores = 4, nodes[1].mips = 2000;
  OK(edgedag_init(workspace, sizeof workspace, &engine));
  OK(edgedag_begin(engine, SIZED(edgedag_sizes, .nodes = 2, .operators = 2, .extra_replicas = 3,
                                 .streams = 1, .pins = 1)));
  OK(edgedag_add_nodes(engine, nodes, 2));
  OK(edgedag_add_operators(engine, SIZED(edgedag_operator, .rate_per_s = 100), 1));
  OK(edgedag_add_operators(engine, SIZED(edgedag_operator, .replicas = 4, .instructions_m = 25),
                           1));
  OK(edgedag_add_pin(engine, 0, 0));
  OK(edgedag_add_streams(engine, SIZED(edgedag_stream, .to = 1), 1));
  OK(edgedag_finish(engine, EDGEDAG_MODEL_THESIS));
  FAILS(edgedag_run_planner(engine, NULL, NULL, &outcome), OUT_OF_ORDER);
  OK(edgedag_planner_size(engine, &options, NULL, &bytes));
  FAILS(edgedag_start_planner(engine, &options, NULL, memory, bytes - 1), WORKSPACE_TOO_SMALL);
  EXPECT(bytes <= sizeof memory && last_error().needed == bytes);
  OK(edgedag_start_planner(engine, &options, NULL, memory, bytes));
  FAILS(edgedag_set_wish(engine, 1, SIZED(edgedag_wish, .min_replicas = 5)), OUT_OF_RANGE);
  FAILS(edgedag_set_requirement(engine, 1, "min_replicas", 5), OUT_OF_RANGE);
  FAILS(edgedag_set_requirement(engine, 1, "min_replicas", 1.5), OUT_OF_RANGE);
  FAILS(edgedag_set_requirement(engine, 1, "no_such_key", 1), UNKNOWN_VALUE);
  OK(edgedag_set_requirement(engine, 1, "deadline_ms", 1e-3));
  OK(edgedag_set_requirement(engine, 1, "deadline_ms", 0));
  OK(edgedag_set_wish(engine, 1, SIZED(edgedag_wish, .min_replicas = 1)));
  OK(edgedag_run_planner(engine, NULL, NULL, &outcome));
  FAILS(edgedag_read_layout(engine, counts, 2, placement, 2), LENGTH);
  OK(edgedag_read_layout(engine, counts, 2, placement, 5));
  EXPECT(outcome.proven && fabs(outcome.value - 12.5) < 1e-6 && counts[1] == 2 &&
         placement[2] == 1);
  OK(edgedag_read_growth(engine, &factor, &limit));
  EXPECT(fabs(factor - 1.6) < 1e-3 && limit.resource == EDGEDAG_RESOURCE_BUSY);

  OK(edgedag_set_running(engine, 0, placement, 1));
  OK(edgedag_set_running(engine, 1, placement + 1, 2));
  OK(edgedag_suppose(engine, EDGEDAG_SUPPOSE_LOST,
                     SIZED(edgedag_usage, .subject = EDGEDAG_SUBJECT_NODE, .index = 1)));
  OK(edgedag_run_planner(engine, NULL, NULL, &outcome));
  OK(edgedag_read_moves(engine, 0, moves, 4, &total));
  EXPECT(outcome.feasible && total == 3 && moves[1].forced && moves[1].to == 0);
  EXPECT(!moves[2].forced && moves[2].from == EDGEDAG_NONE);

  OK(edgedag_add_rule(engine, EDGEDAG_RULE_APART, 0, 1));
  OK(edgedag_read_violations(engine, 0, &limit, 1, &total));
  EXPECT(total == 1 && limit.resource == EDGEDAG_RESOURCE_APART && limit.to == 1);
  OK(edgedag_run_planner(engine, out_of_time, &calls, &outcome));
  EXPECT(calls > 0 && !outcome.feasible && !outcome.proven);
}

// Work of a tenth of a core may go on any of three nodes, whose sites are linked in a row.
static double lowest_watts(uint32_t no_transit) {
  static EDGEDAG_WORKSPACE(memory, 1 << 15);
  const edgedag_search_options options = {.size = sizeof options, .compact = 1};
  const edgedag_policy policy = {.size = sizeof policy, .goal = EDGEDAG_GOAL_ENERGY};
  edgedag_outcome outcome = {.size = sizeof outcome};

  OK(edgedag_init(workspace, sizeof workspace, &engine));
  OK(edgedag_begin(engine, SIZED(edgedag_sizes, .nodes = 3, .sites = 3, .links = 2, .operators = 2,
                                 .streams = 1, .pins = 1)));
  for (uint32_t at = 0; at < 3; at++) {
    edgedag_node machine = node;
    machine.site = at;
    OK(edgedag_add_sites(engine, EMPTY(edgedag_site), 1));
    OK(edgedag_add_nodes(engine, &machine, 1));
  }
  OK(edgedag_add_links(engine, SIZED(edgedag_link, .between_sites = 1, .to = 1), 1));
  OK(edgedag_add_links(
      engine, SIZED(edgedag_link, .between_sites = 1, .from = 1, .to = 2, .no_transit = no_transit),
      1));
  OK(edgedag_add_operators(engine, SIZED(edgedag_operator, .rate_per_s = 10, .external = 1), 1));
  OK(edgedag_add_operators(engine, SIZED(edgedag_operator, .instructions_m = 10), 1));
  OK(edgedag_add_pin(engine, 0, 0));
  OK(edgedag_add_streams(engine, SIZED(edgedag_stream, .to = 1), 1));
  OK(edgedag_finish(engine, EDGEDAG_MODEL_THESIS));
  OK(edgedag_start_planner(engine, &options, &policy, memory, sizeof memory));
  FAILS(edgedag_set_node_power(engine, 0, 5, 4, 0), OUT_OF_RANGE);
  OK(edgedag_set_node_power(engine, 0, 2, 12, 2.5));
  OK(edgedag_set_node_power(engine, 1, 5, 15, 0));
  OK(edgedag_set_node_power(engine, 2, 4, 0, 0));
  OK(edgedag_run_planner(engine, NULL, NULL, &outcome));
  EXPECT(outcome.feasible);
  return outcome.value;
}

static void test_power_and_transit(void) {
  EXPECT(fabs(lowest_watts(0) - 4) < 1e-9);
  EXPECT(fabs(lowest_watts(1) - 6) < 1e-9);
}

static void test_loading_demands(void) {
  static EDGEDAG_WORKSPACE(memory, 1 << 17);
  static uint8_t problem[2048];
  const edgedag_search_options options = {.size = sizeof options, .compact = 1};
  const edgedag_policy cheapest = {.size = sizeof cheapest, .goal = EDGEDAG_GOAL_MONEY};
  edgedag_outcome outcome = {.size = sizeof outcome};
  const size_t length = read_file("demands-v1.postcard", problem, sizeof problem);

  OK(edgedag_init(workspace, sizeof workspace, &engine));
  FAILS(edgedag_load(engine, problem, length, EDGEDAG_MODEL_QUEUED), NEEDS_PLANNER);
  OK(edgedag_start_planner(engine, &options, &cheapest, memory, sizeof memory));
  OK(edgedag_load_demands(engine, problem, length));
  OK(edgedag_run_planner(engine, NULL, NULL, &outcome));
  EXPECT(outcome.feasible && fabs(outcome.value - 0.2824) < 1e-5);
}

static void test_acks_and_unsendable_streams(void) {
  static EDGEDAG_WORKSPACE(memory, 1 << 17);
  static uint8_t problem[2048];
  const edgedag_search_options options = {.size = sizeof options, .compact = 1};
  edgedag_outcome outcome = {.size = sizeof outcome};
  edgedag_usage limit = {.size = sizeof limit};
  uint32_t counts[4], placement[5];
  size_t total;
  const size_t length = read_file("storm-v1.postcard", problem, sizeof problem);

  OK(edgedag_init(workspace, sizeof workspace, &engine));
  FAILS(edgedag_load(engine, problem, length, EDGEDAG_MODEL_QUEUED), NEEDS_PLANNER);
  OK(edgedag_start_planner(engine, &options, NULL, memory, sizeof memory));
  OK(edgedag_load_demands(engine, problem, length));
  OK(edgedag_add_rule(engine, EDGEDAG_RULE_SAME_WORKER, 0, 1));
  OK(edgedag_add_rule(engine, EDGEDAG_RULE_APART, 0, 3));
  OK(edgedag_run_planner(engine, NULL, NULL, &outcome));
  OK(edgedag_read_layout(engine, counts, 4, placement, 5));
  EXPECT(outcome.feasible && placement[1] == 0 && placement[2] == 0 && placement[4] == 1);

  OK(edgedag_set_wish(engine, 0, SIZED(edgedag_wish, .max_pending = 2)));
  OK(edgedag_run_planner(engine, NULL, NULL, &outcome));
  OK(edgedag_read_violations(engine, 0, &limit, 1, &total));
  EXPECT(total == 1 && limit.resource == EDGEDAG_RESOURCE_PENDING);
}

// Five messages come at once, and each takes 10 ms.
static void test_dynamics_need_room(void) {
  const edgedag_operator *source =
      SIZED(edgedag_operator, .rate_per_s = 10, .burst = 5, .blocking_ms = 10);
  edgedag_sizes sizes = {
      .size = sizeof sizes, .nodes = 1, .operators = 1, .sinks = 1, .messages = 16};
  OK(edgedag_init(workspace, sizeof workspace, &engine));
  OK(edgedag_begin(engine, &sizes));
  FAILS(edgedag_add_operators(engine, source, 1), TOO_MANY);
  sizes.dynamics = 1;
  OK(edgedag_begin(engine, &sizes));
  OK(edgedag_add_nodes(engine, &node, 1));
  FAILS(edgedag_add_operators(engine, SIZED(edgedag_operator, .inputs = 4, .slide = 5), 1),
        OUT_OF_RANGE);
  OK(edgedag_add_operators(engine, source, 1));
  OK(edgedag_finish(engine, EDGEDAG_MODEL_QUEUED));
  const double mean_ms = latency_of(apart, 1);
  EXPECT(mean_ms > 29.9 && mean_ms < 30.1);
}

// Two applications each want the one GPU that is left when the other box is lost.
static void test_fleets(void) {
  static EDGEDAG_WORKSPACE(memory, 1 << 18);
  const edgedag_search_options options = {.size = sizeof options, .compact = 1};
  const edgedag_policy policy = {.size = sizeof policy,
                                 .resources = 1,
                                 .scenarios = 1,
                                 .factors = 1,
                                 .applications = 2,
                                 .survive = EDGEDAG_SURVIVE_NODE};
  edgedag_node box = node;
  edgedag_outcome outcome = {.size = sizeof outcome};
  edgedag_usage limit = {.size = sizeof limit};
  uint32_t counts[4], placement[4], standby[4];
  double growth;

  OK(edgedag_init(workspace, sizeof workspace, &engine));
  OK(edgedag_begin(engine, SIZED(edgedag_sizes, .nodes = 3, .operators = 4, .streams = 2, .pins = 2,
                                 .compact = 1, .dynamics = 1)));
  box.tags = 1 << 3;
  OK(edgedag_add_nodes(engine, (edgedag_node[]){node, box, box}, 3));
  for (uint32_t source = 0; source < 4; source += 2) {
    OK(edgedag_add_operators(engine, SIZED(edgedag_operator, .rate_per_s = 10), 1));
    OK(edgedag_add_operators(engine, SIZED(edgedag_operator, .instructions_m = 100), 1));
    OK(edgedag_add_pin(engine, source, 0));
    OK(edgedag_add_speedup(engine, source + 1, 3, 10));
    OK(edgedag_add_streams(engine,
                           SIZED(edgedag_stream, .from = source, .to = source + 1,
                                 .grouping = EDGEDAG_GROUPING_NEAREST),
                           1));
  }
  FAILS(edgedag_add_speedup(engine, 1, 3, 0), OUT_OF_RANGE);
  OK(edgedag_finish(engine, EDGEDAG_MODEL_THESIS));
  OK(edgedag_start_planner(engine, &options, &policy, memory, sizeof memory));
  for (uint32_t nth = 0; nth < 2; nth++) {
    OK(edgedag_add_application(engine, nth));
    OK(edgedag_set_offer(engine, 1 + nth, 0, 1));
    OK(edgedag_set_take(engine, 2 * nth + 1, 0, 1));
    OK(edgedag_set_application(engine, 2 * nth, nth));
  }
  FAILS(edgedag_run_planner(engine, NULL, NULL, &outcome), CROSSING);
  FAILS(edgedag_set_take(engine, 1, 1, 1), TOO_MANY);
  OK(edgedag_set_application(engine, 1, 0));
  OK(edgedag_set_application(engine, 3, 1));
  OK(edgedag_add_scenario(engine, 0));
  FAILS(edgedag_scale(engine, 0, EDGEDAG_SCALE_RATE, 1, 0, 2), NOT_A_SOURCE);
  OK(edgedag_scale(engine, 0, EDGEDAG_SCALE_RATES, 0, 0, 4));

  OK(edgedag_run_planner(engine, NULL, NULL, &outcome));
  OK(edgedag_read_layout(engine, counts, 4, placement, 4));
  OK(edgedag_read_standby(engine, standby, 4));
  EXPECT(outcome.feasible && outcome.replicas == 2 && fabs(outcome.mean_ms - 10) < 1e-6);
  EXPECT(counts[0] == 0 && counts[1] == 0 && counts[2] == 1 && counts[3] == 1);
  EXPECT(standby[0] == EDGEDAG_NONE && placement[1] > 0 && standby[1] == 3 - placement[1]);
  OK(edgedag_read_lack(engine, 0, NULL, NULL, &limit));
  EXPECT(limit.resource == EDGEDAG_RESOURCE_STANDBY && limit.subject == EDGEDAG_SUBJECT_NODE);
  OK(edgedag_read_growth(engine, &growth, &limit));
  EXPECT(fabs(growth - 2.5) < 1e-3 && limit.scenario == 0);
}

static void test_loading_a_fleet(void) {
  static EDGEDAG_WORKSPACE(memory, 1 << 18);
  static uint8_t problem[2048];
  const edgedag_search_options options = {.size = sizeof options, .compact = 1};
  edgedag_policy policy = {.size = sizeof policy, .goal = EDGEDAG_GOAL_ENERGY};
  edgedag_outcome outcome = {.size = sizeof outcome};
  const size_t length = read_file("fleet-v1.postcard", problem, sizeof problem);

  OK(edgedag_init(workspace, sizeof workspace, &engine));
  FAILS(edgedag_load(engine, problem, length, EDGEDAG_MODEL_QUEUED), NEEDS_PLANNER);
  OK(edgedag_measure_demands(problem, length, &policy));
  OK(edgedag_start_planner(engine, &options, &policy, memory, sizeof memory));
  OK(edgedag_load_demands(engine, problem, length));
  OK(edgedag_run_planner(engine, NULL, NULL, &outcome));
  EXPECT(outcome.feasible && outcome.replicas == 4 && fabs(outcome.value - 12.2) < 1e-4);
}

int main(void) {
  EXPECT(strchr(edgedag_version(), '.') != NULL);
  EXPECT(strcmp(edgedag_message(EDGEDAG_ERROR_CYCLE), edgedag_message(-5)) != 0);
  test_workspaces();
  test_the_macro_equals_the_call();
  test_a_bad_description_can_be_mended();
  test_jobs();
  test_structs_can_grow();
  test_golden_files();
  test_the_planner();
  test_power_and_transit();
  test_loading_demands();
  test_acks_and_unsendable_streams();
  test_dynamics_need_room();
  test_fleets();
  test_loading_a_fleet();
  printf("%d passed, %d failed\n", passed, failed);
  return failed > 0;
}
