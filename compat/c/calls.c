// Makes every call of the release's header, mostly on the problem of compat/inputs/farm.yaml.

#include "check.h"
#include <edgedag.h>
#include <string.h>

enum { GATE, SHED, SERVER };
enum { CAMERA, DETECT, STORE };

static EDGEDAG_WORKSPACE(workspace, EDGEDAG_WORKSPACE_SIZE(4, 3, 3, 7, 4, 7, 5,
                                                           EDGEDAG_MODEL_QUEUED, 7, 1024, 0));
static edgedag_engine *engine;
static const edgedag_link uplink = {
    .size = sizeof uplink, .between_sites = 1, .to = 1, .latency_ms = 10};

static edgedag_node node(double mips, uint32_t cores, double bandwidth_mbps, uint32_t site) {
  return SIZED(node, .mips = mips, .cores = cores, .site = site,
               .bandwidth_in_mbps = bandwidth_mbps, .bandwidth_out_mbps = bandwidth_mbps);
}

static void farm(double rate_per_s, uint32_t replicas) {
  const edgedag_site sites[] = {SIZED(site, ), SIZED(site, )};
  const edgedag_node nodes[] = {node(1000, 2, 20, 0), node(2000, 2, 20, 0),
                                node(10000, 4, 1000, 1)};
  const edgedag_operator operators[] = {
      SIZED(operator, .rate_per_s = rate_per_s, .message_bytes = 2500),
      SIZED(operator, .instructions_m = 40, .message_bytes = 2500, .replicas = replicas),
      SIZED(operator, )};
  const edgedag_stream streams[] = {SIZED(stream, .from = CAMERA, .to = DETECT),
                                    SIZED(stream, .from = DETECT, .to = STORE)};
  OK(edgedag_init(workspace, sizeof workspace, &engine));
  OK(edgedag_begin(engine, &SIZED(sizes, .nodes = 3, .sites = 2, .links = 1, .operators = 3,
                                  .extra_replicas = replicas - 1, .streams = 2, .pins = 2)));
  OK(edgedag_add_sites(engine, sites, 2));
  OK(edgedag_add_nodes(engine, nodes, 3));
  OK(edgedag_add_links(engine, &uplink, 1));
  OK(edgedag_add_operators(engine, operators, 3));
  OK(edgedag_add_streams(engine, streams, 2));
  OK(edgedag_add_pin(engine, CAMERA, GATE));
  OK(edgedag_add_pin(engine, STORE, SERVER));
  OK(edgedag_set_runtime(engine, &SIZED(runtime, .hop_ms = 2)));
  OK(edgedag_finish(engine, EDGEDAG_MODEL_THESIS));
}

static edgedag_plan check(uint32_t detect) {
  edgedag_plan plan = SIZED(plan, );
  OK(edgedag_check(engine, (uint32_t[]){GATE, detect, SERVER}, 3, &plan));
  return plan;
}

static void searching(void) {
  farm(10, 1);
  uint32_t placement[4], done = 0;
  edgedag_plan plan = SIZED(plan, );
  OK(edgedag_start_search(engine, NULL, NULL, 0));
  while (!done) {
    OK(edgedag_step(engine, 10, &done));
  }
  OK(edgedag_read_best(engine, placement, 3, &plan));
  HOLDS(plan.feasible && plan.proven && placement[DETECT] == SERVER);
  IS(plan.cost_ms, 15);
  IS(plan.lower_bound_ms, 15);

  for (uint32_t algorithm = 0; algorithm <= EDGEDAG_ALGORITHM_EXACT; algorithm++) {
    OK(edgedag_start_search(
        engine, &SIZED(search_options, .algorithm = algorithm, .cloud_site = 1, .wolves = 5), NULL,
        0));
    OK(edgedag_run(engine));
    OK(edgedag_read_best(engine, placement, 3, &plan));
    HOLDS(plan.feasible);
    IS(plan.cost_ms, check(placement[DETECT]).cost_ms);
  }

  OK(edgedag_set_rate(engine, CAMERA, 300));
  OK(edgedag_start_search(engine, NULL, NULL, 0));
  OK(edgedag_run(engine));
  OK(edgedag_read_best(engine, placement, 3, &plan));
  HOLDS(!plan.feasible && plan.proven);

  farm(10, 2);
  size_t first = 0, count = 0;
  OK(edgedag_replicas(engine, DETECT, &first, &count));
  HOLDS(first == 1 && count == 2);
  const uint32_t start[] = {GATE, GATE, EDGEDAG_NONE, SERVER};
  OK(edgedag_start_search(engine, &SIZED(search_options, .keep = 1), start, 4));
  OK(edgedag_run(engine));
  OK(edgedag_read_best(engine, placement, 4, &plan));
  HOLDS(placement[1] == GATE && placement[2] == SERVER);
}

static void checking_and_changing(void) {
  farm(10, 1);
  IS(check(GATE).cost_ms, 51);
  IS(check(SHED).cost_ms, 32);
  const edgedag_node faster = node(4000, 2, 20, 0);
  OK(edgedag_set_node(engine, SHED, &faster));
  OK(edgedag_set_link(engine, &SIZED(link, .between_sites = 1, .to = 1, .latency_ms = 30)));
  IS(check(SHED).cost_ms, 42);
  // Evenly spaced messages do not wait, so the queued model adds only the runtime's two hops.
  OK(edgedag_set_model(engine, EDGEDAG_MODEL_QUEUED));
  HOLDS(fabs(check(SHED).cost_ms - 46) < 0.1);

  OK(edgedag_set_site(engine, 0, &SIZED(site, .bandwidth_out_mbps = 0.1)));
  HOLDS(!check(SHED).feasible);
  edgedag_usage usage[64] = {SIZED(usage, )};
  size_t total = 0;
  OK(edgedag_read_usage(engine, 1, 0, usage, 64, &total));
  HOLDS(total == 1 && usage->broken && usage->subject == EDGEDAG_SUBJECT_SITE && !usage->index);
  IS(usage->resource, EDGEDAG_RESOURCE_BANDWIDTH_OUT);
  IS(usage->needed, 0.2);
  IS(usage->available, 0.1);
  // A library whose struct has grown must still step through an array by the caller's size.
  OK(edgedag_read_usage(engine, 0, 0, usage, 64, &total));
  double mips = 0;
  for (size_t nth = 0; nth < total; nth++) {
    mips += usage[nth].resource == EDGEDAG_RESOURCE_CPU ? usage[nth].needed : 0;
  }
  IS(mips, 400);
}

static void simulating(void) {
  farm(10, 1);
  const uint32_t placement[] = {GATE, SHED, SERVER};
  OK(edgedag_start_simulation(engine, &SIZED(simulation_options, .seed = 3, .events = 100000),
                              placement, 3));
  OK(edgedag_run(engine));
  edgedag_latency latency = SIZED(latency, );
  OK(edgedag_read_latency(engine, STORE, &latency));
  IS(latency.p99_ms, 32);
  OK(edgedag_read_latency(engine, EDGEDAG_NONE, &latency));
  HOLDS(latency.converged && latency.events > 0);
  IS(latency.mean_ms, 32);
  IS(latency.running_ms, 20);
  IS(latency.wire_ms, 12);
  uint32_t messages = 0;
  double bytes = -1;
  OK(edgedag_read_buffer(engine, DETECT, &messages, &bytes));
  IS(bytes, messages * 2500.0);
  OK(edgedag_set_rate(engine, CAMERA, 300));
  IS(edgedag_start_simulation(engine, NULL, placement, 3), EDGEDAG_ERROR_SATURATED);
}

static void failing(void) {
  static EDGEDAG_WORKSPACE(bare, EDGEDAG_HANDLE_SIZE);
  const edgedag_sizes sizes = SIZED(sizes, .nodes = 1, .operators = 1);
  edgedag_error error = SIZED(error, );
  size_t bytes = 0;
  OK(edgedag_workspace_size(&sizes, &bytes));
  HOLDS(bytes > sizeof bare);
  IS(edgedag_init(NULL, bytes, &engine), EDGEDAG_ERROR_NULL);
  OK(edgedag_init(bare, sizeof bare, &engine));
  IS(edgedag_run(engine), EDGEDAG_ERROR_OUT_OF_ORDER);
  IS(edgedag_begin(engine, &sizes), EDGEDAG_ERROR_WORKSPACE_TOO_SMALL);
  OK(edgedag_last_error(engine, &error));
  HOLDS(error.code == EDGEDAG_ERROR_WORKSPACE_TOO_SMALL && error.needed > sizeof bare);

  farm(10, 1);
  IS(edgedag_set_rate(engine, CAMERA, -1), EDGEDAG_ERROR_OUT_OF_RANGE);
  OK(edgedag_last_error(engine, &error));
  HOLDS(error.subject == EDGEDAG_SUBJECT_OPERATOR && !strcmp(error.key, "rate_per_s"));
  IS(edgedag_set_rate(engine, DETECT, 1), EDGEDAG_ERROR_NOT_A_SOURCE);
  IS(edgedag_set_rate(engine, 9, 1), EDGEDAG_ERROR_BAD_INDEX);
  IS(edgedag_set_model(engine, 99), EDGEDAG_ERROR_UNKNOWN_VALUE);
  IS(edgedag_set_site(engine, 0, &(edgedag_site){0}), EDGEDAG_ERROR_STRUCT_SIZE);
  IS(edgedag_check(engine, (uint32_t[]){GATE}, 1, &SIZED(plan, )), EDGEDAG_ERROR_LENGTH);
  IS(check(SERVER).cost_ms, 15);
  HOLDS(*edgedag_message(EDGEDAG_ERROR_CYCLE) && *edgedag_version());
}

static edgedag_policy policy(uint32_t goal) { return SIZED(policy, .goal = goal); }

// The planner's memory is sized at run time, because the release has no macro for it.
static void start_planner(edgedag_policy policy) {
  static void *memory;
  size_t bytes = 0;
  OK(edgedag_planner_size(engine, NULL, &policy, &bytes));
  void *next = malloc(bytes);
  OK(edgedag_start_planner(engine, NULL, &policy, next, bytes));
  free(memory);
  memory = next;
}

static edgedag_outcome plan(void) {
  edgedag_outcome outcome = SIZED(outcome, );
  OK(edgedag_run_planner(engine, NULL, NULL, &outcome));
  return outcome;
}

static void goals_and_rules(void) {
  farm(10, 1);
  const double values[] = {15, 15, 15, 15, 0.209, 2};
  for (uint32_t goal = 0; goal <= EDGEDAG_GOAL_NODES; goal++) {
    start_planner(policy(goal));
    OK(edgedag_set_node_price(engine, SERVER, 0.2));
    OK(edgedag_set_link_price(engine, &uplink, 0.1));
    IS(plan().value, values[goal]);
  }

  start_planner(policy(EDGEDAG_GOAL_MEAN));
  OK(edgedag_add_rule(engine, EDGEDAG_RULE_APART, DETECT, STORE));
  edgedag_outcome outcome = plan();
  HOLDS(outcome.feasible && outcome.proven && isinf(outcome.value_before));
  IS(outcome.value, 32);
  edgedag_usage usage = SIZED(usage, .subject = EDGEDAG_SUBJECT_NODE, .index = SHED);
  OK(edgedag_suppose(engine, EDGEDAG_SUPPOSE_LOST, &usage));
  IS(plan().value, 51);
  OK(edgedag_suppose(engine, EDGEDAG_SUPPOSE_DOUBLED, &usage));
  IS(plan().value, 22);
  OK(edgedag_suppose(engine, EDGEDAG_SUPPOSE_NOTHING, NULL));
  OK(edgedag_add_rule(engine, EDGEDAG_RULE_TOGETHER, DETECT, CAMERA));
  IS(plan().value, 51);

  start_planner(policy(EDGEDAG_GOAL_MEAN));
  OK(edgedag_set_wish(engine, STORE, &SIZED(wish, .deadline_ms = 12)));
  outcome = plan();
  HOLDS(!outcome.feasible && outcome.proven);
  size_t total = 0;
  OK(edgedag_read_violations(engine, 0, &usage, 1, &total));
  HOLDS(total == 1 && usage.resource == EDGEDAG_RESOURCE_DEADLINE && usage.index == STORE);
  IS(usage.needed, 15);

  farm(400, 4);
  start_planner(SIZED(policy, .headroom = 0.3));
  OK(edgedag_set_wish(engine, DETECT, &SIZED(wish, .min_replicas = 1)));
  IS(plan().replicas, 5);
  uint32_t counts[3], placement[5];
  OK(edgedag_read_layout(engine, counts, 3, placement, 5));
  HOLDS(counts[DETECT] == 3 && placement[1] == SERVER && placement[3] == SERVER);
}

static void replacing(void) {
  farm(10, 1);
  const uint32_t running[] = {GATE, GATE, SERVER};
  edgedag_move move = SIZED(move, );
  for (size_t allowed = 0; allowed <= 1; allowed++) {
    start_planner(SIZED(policy, .max_moves = allowed ? 1 : EDGEDAG_NONE));
    for (uint32_t nth = 0; nth < 3; nth++) {
      OK(edgedag_set_running(engine, nth, &running[nth], 1));
    }
    IS(plan().value_before, 51);
    size_t total = 9;
    OK(edgedag_read_moves(engine, 0, &move, 1, &total));
    IS(total, allowed);
  }
  HOLDS(move.operator_index == DETECT && move.from == GATE && move.to == SERVER && !move.forced);

  OK(edgedag_adopt(engine, (uint32_t[]){1, 1, 1}, 3, running, 3));
  double factor = 0;
  edgedag_usage limit = SIZED(usage, );
  OK(edgedag_read_growth(engine, &factor, &limit));
  IS(factor, 2.5);
  IS(limit.resource, EDGEDAG_RESOURCE_BUSY);
}

static size_t slurp(const char *path, uint8_t bytes[static 1024]) {
  FILE *file = fopen(path, "rb");
  HOLDS(file);
  const size_t length = fread(bytes, 1, 1024, file);
  fclose(file);
  return length;
}

static float out_of_time(void *calls) {
  ++*(int *)calls;
  return 1;
}

static void loading(void) {
  uint8_t problem[1024], stored[1024];
  size_t length = slurp("golden/problem-v1.postcard", problem);
  size_t stored_length = slurp("golden/plan-v1.postcard", stored);
  edgedag_sizes sizes = SIZED(sizes, );
  OK(edgedag_measure(problem, length, &sizes));
  HOLDS(sizes.nodes == 4 && sizes.operators == 7 && sizes.extra_replicas == 4);
  const char *name = NULL;
  size_t name_length = 0;
  OK(edgedag_name(problem, length, EDGEDAG_SUBJECT_OPERATOR, 2, &name, &name_length));
  HOLDS(name_length == 6 && !memcmp(name, "detect", 6));
  OK(edgedag_init(workspace, sizeof workspace, &engine));
  IS(edgedag_load(engine, stored, stored_length, 0), EDGEDAG_ERROR_WRONG_FORMAT);
  IS(edgedag_load(engine, problem, length - 1, 0), EDGEDAG_ERROR_CHECKSUM);
  OK(edgedag_load(engine, problem, length, EDGEDAG_MODEL_QUEUED));

  uint32_t placement[11], again[11];
  edgedag_plan checked = SIZED(plan, );
  OK(edgedag_decode_plan(engine, stored, stored_length, problem, length, placement, 11));
  OK(edgedag_check(engine, placement, 11, &checked));
  HOLDS(checked.feasible);
  OK(edgedag_encode_plan(engine, stored, sizeof stored, &stored_length));
  OK(edgedag_decode_plan(engine, stored, stored_length, NULL, 0, again, 11));
  HOLDS(!memcmp(placement, again, sizeof again));

  length = slurp("golden/demands-v1.postcard", problem);
  IS(edgedag_load(engine, problem, length, EDGEDAG_MODEL_QUEUED), EDGEDAG_ERROR_NEEDS_PLANNER);
  start_planner(policy(EDGEDAG_GOAL_MEAN));
  OK(edgedag_load_demands(engine, problem, length));
  HOLDS(plan().feasible);
  int calls = 0;
  OK(edgedag_run_planner(engine, out_of_time, &calls, &SIZED(outcome, )));
  HOLDS(calls > 0);
}

int main(void) {
  searching();
  checking_and_changing();
  simulating();
  failing();
  goals_and_rules();
  replacing();
  loading();
  return 0;
}
