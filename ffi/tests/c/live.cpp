// The live scheduler, through its C++ wrapper. It runs in golden/.

#include "expect.hpp"

using namespace std::chrono_literals;
using edgedag::Id;
using edgedag::Kind;
using edgedag::Scheduler;
using edgedag::Status;
using Ids = std::vector<Id>;

// A camera on the gate feeds a detector, which takes 40 ms there and 4 on the server, 10 ms away.
struct Farm : Scheduler {
  Id gate = node("gate", 1000), server = node("server", 10000);
  Id link = connect(Kind::link, gate, server, {{"latency_ms", 10}, {"bandwidth_mbps", 10}});
  Id app = add(Kind::application, "watch");
  Id camera =
      add(Kind::op, "camera",
          {{"application", app}, {"rate_per_s", 10}, {"message_bytes", 1250}, {"nodes", gate}});
  Id detect = add(Kind::op, "detect", {{"application", app}, {"instructions_m", 40}});
  Id stream = connect(Kind::stream, camera, detect);

  Farm() {
    set(Id::settings, "model", EDGEDAG_MODEL_THESIS);
    commit();
  }

  Id node(const char *name, double mips) {
    return add(Kind::node, name,
               {{"mips", mips}, {"bandwidth_in_mbps", 100}, {"bandwidth_out_mbps", 100}});
  }

  void run_on_the_gate() {
    set_running(camera, {gate});
    set_running(detect, {gate});
  }

  std::string keys_in_conflict() {
    std::string all;
    for (const auto &limit : conflict().limits) {
      all += limit.key + " of " + title(limit.thing) + "; ";
    }
    return all;
  }
};

static void the_life_cycle() {
  EXPECT(Scheduler().solve().status == Status::optimal);
  Farm farm;
  EXPECT(near(farm.solve(1h).mean_ms, 15) && farm.moves().size() == 2);
  EXPECT(near(farm.simulate().mean_ms, 15));
  farm.commit();
  {
    const Scheduler::Transaction transaction(farm);
    farm.remove(farm.server);
    EXPECT(farm.list(Kind::link).empty() && farm.placement(farm.detect) == Ids{Id::none});
    EXPECT(near(farm.solve().mean_ms, 40));
    const auto move = farm.moves().at(0);
    EXPECT(move.op == farm.detect && move.to == farm.gate && move.forced);
  }
  EXPECT(farm.placement(farm.detect) == Ids{farm.server} &&
         farm.title(farm.link) == "link gate -> server");
  EXPECT(farm.solve() && farm.moves().empty());
  farm.remove(farm.app);
  EXPECT(farm.list(Kind::stream).empty() && farm.solve() && farm.violations().empty());
}

static void growth_keeps_ids_and_the_way_back() {
  Farm farm;
  farm.remove(farm.server);
  const auto bytes = farm.bytes();
  for (int nth = 0; nth < 100; nth++) {
    farm.node(std::to_string(nth).c_str(), 500);
  }
  EXPECT(farm.bytes() > bytes && farm.solve());
  Scheduler copy = farm;
  copy.rollback();
  EXPECT(copy.list(Kind::node) == Ids{farm.gate, farm.server} &&
         farm.list(Kind::node).size() == 101);
}

static void refusals_are_sentences() {
  Farm farm;
  const auto setting = [&](Id id, const char *key, edgedag::Value value) {
    return complaint_of([&] { farm.set(id, key, value); });
  };
  EXPECT(setting(farm.gate, "mips", -1) ==
         "node gate: `mips` must be a number from 0.001 to 1000000000");
  EXPECT(setting(farm.gate, "mipz", 1) == "node gate: it has no key `mipz` that can be set");
  EXPECT(setting(farm.gate, "cores", 1.5) ==
         "node gate: `cores` takes another kind of value, such "
         "as a finite or a whole number, a known choice or ids");
  EXPECT(setting(farm.camera, "nodes", farm.app) ==
         "application watch: it is not of the kind that is needed here");
  EXPECT(complaint_of([&] { farm.node("gate", 1); }) == "node gate: that name is taken");
  EXPECT(!complaint_of([&] { farm.node("half", -1); }).empty() && !farm.find(Kind::node, "half"));
  const Id idle = farm.add(Kind::op, "idle");
  EXPECT(complaint_of([&] { farm.solve(); }).rfind("operator idle: nothing feeds it", 0) == 0);
  farm.rollback();
  EXPECT(setting(idle, "in", 2).find("nothing has this id") != std::string::npos);
  farm.remove(farm.gate);
  EXPECT(complaint_of([&] { farm.solve(); }) ==
         "operator camera: it is pinned, and none of its `nodes` is left");
  farm.rollback();
  EXPECT(farm.step(1) && setting(farm.gate, "mips", 5).rfind("a search is under way", 0) == 0);
  while (farm.step(1)) {
  }
  EXPECT(farm.get(farm.gate, "mips") == 1000 && farm.result());
}

static void zero_means_zero() {
  for (const char *key :
       {"max_operators", "mips", "bandwidth_in_mbps", "bandwidth_mbps", "max_moves"}) {
    Farm farm;
    const Id owner = key == std::string("bandwidth_mbps") ? farm.link
                     : key == std::string("max_moves")    ? Id::settings
                                                          : farm.server;
    farm.run_on_the_gate();
    farm.set(owner, key, 0);
    EXPECT(farm.solve() && farm.placement(farm.detect) == Ids{farm.gate});
    farm.set(owner, key, std::nullopt);
    farm.rollback();
    EXPECT(farm.solve() && farm.placement(farm.detect) == Ids{farm.server});
  }
}

static void others_traffic_takes_room_but_no_speed() {
  Farm farm;
  farm.set(farm.link, "used_mbps", 9.8);
  EXPECT(near(farm.solve().mean_ms, 15));
  farm.set(farm.link, "used_mbps", 9.95);
  EXPECT(near(farm.solve().mean_ms, 40));
  const auto other = farm.alternatives(farm.detect).at(0);
  EXPECT(other.node == farm.server &&
         other.limit->text == "link gate -> server: it needs 0.1 Mbit/s, and has 0.05");
}

static void what_blocks_a_deadline() {
  Farm farm;
  farm.run_on_the_gate();
  farm.set(farm.detect, "deadline_ms", 20);
  farm.commit();
  farm.set(Id::settings, "max_moves", 0);
  EXPECT(farm.solve().status == Status::none_found);
  const auto late = farm.violations().at(0);
  EXPECT(near(*late.lower_bound, 15) && near(*late.nearest, 40.0005));
  EXPECT(farm.alternatives(farm.detect).at(0).limit->text ==
         "the plan: it needs 1, and its `max_moves` is 0");
  const auto blocked = farm.conflict().limits.at(0);
  EXPECT(blocked.thing == Id::settings && blocked.key == "max_moves" && blocked.nearest == 1);
  farm.rollback();

  farm.set(farm.app, "frozen", true);
  EXPECT(!farm.solve() && farm.moves().empty());
  EXPECT(farm.alternatives(farm.detect).at(0).limit->text == "operator detect: it is `frozen`");
  EXPECT(farm.keys_in_conflict() == "frozen of application watch; instructions_m of operator "
                                    "detect; deadline_ms of operator detect; ");
  farm.rollback();

  farm.set(farm.detect, "deadline_ms", 5);
  EXPECT(farm.solve().status == Status::infeasible && farm.conflict().status == Status::infeasible);
  EXPECT(farm.violations().at(0).text ==
         "operator detect: it takes 15 ms, and its `deadline_ms` is 5; no plan takes less than 15 "
         "ms; this plan would meet a `deadline_ms` of 15");
  EXPECT(farm.keys_in_conflict().find("max_moves") == std::string::npos);
  farm.set(Id::settings, "max_moves", 1);
  EXPECT(farm.solve(0s).status == Status::infeasible);
  farm.set(farm.detect, "deadline_ms", 20);
  farm.set(Id::settings, "max_moves", 0);
  EXPECT(farm.solve(0s).status == Status::out_of_time);
}

// There are too many plans to try them all, so only the bound on the deadline shows that none
// exists.
static void a_deadline_below_its_bound_needs_no_more_time() {
  Farm farm;
  for (int nth = 0; nth < 12; nth++) {
    farm.node(std::to_string(nth).c_str(), 1000);
  }
  farm.set(farm.camera, "nodes", std::nullopt);
  farm.set(farm.detect, "replicas", 6);
  farm.set(farm.detect, "deadline_ms", 2);
  EXPECT(farm.solve().status == Status::infeasible && farm.conflict().status == Status::infeasible);
  farm.set(farm.detect, "deadline_ms", 3);
  EXPECT(farm.solve(0ms).status == Status::infeasible);
  farm.set(farm.app, "priority", 1);
  EXPECT(farm.solve(0ms).status != Status::infeasible);
}

static void a_conflict_names_the_operator_that_fits_nowhere() {
  Scheduler cluster;
  for (int nth = 0; nth < 30; nth++) {
    cluster.add(
        Kind::node, "",
        {{"mips", 9}, {"bandwidth_in_mbps", 9}, {"bandwidth_out_mbps", 9}, {"memory_mb", 100}});
  }
  const Id small = cluster.add(Kind::op, "small", {{"rate_per_s", 1}, {"memory_mb", 10}});
  const Id large = cluster.add(Kind::op, "large", {{"memory_mb", 101}});
  cluster.connect(Kind::stream, small, large);
  const auto limits = cluster.conflict(1h).limits;
  EXPECT(limits.size() == 31 && limits.at(0).thing == large);
  EXPECT(
      std::all_of(limits.begin(), limits.end(), [](auto &one) { return one.key == "memory_mb"; }));
}

static void a_newcomer_that_needs_a_move() {
  Farm farm;
  farm.run_on_the_gate();
  farm.set(farm.app, "priority", 1);
  const Id late = farm.add(Kind::application, "late", {{"priority", 0}});
  farm.add(
      Kind::op, "meter",
      {{"application", late}, {"rate_per_s", 10}, {"instructions_m", 70}, {"nodes", farm.gate}});
  EXPECT(farm.solve().left_out == 1);
  const auto blocked = farm.conflict().limits.at(0);
  EXPECT(blocked.key == "max_moves" && blocked.nearest == 1);
  farm.set(Id::settings, "max_moves", 1);
  EXPECT(farm.solve().left_out == 0 && farm.conflict().limits.empty());
}

// Each node runs a frozen application whose deadline leaves it little time to spare, but for the
// last. A newcomer's steps would be quickest on the first nodes, where they make the others late.
static Scheduler crowded(unsigned steps) {
  Scheduler cluster;
  Id node{}, last{};
  for (int nth = 0; nth < 30; nth++) {
    const double mips = 2000 - 30 * nth;
    node = cluster.add(Kind::node, "",
                       {{"mips", mips},
                        {"bandwidth_in_mbps", 100},
                        {"bandwidth_out_mbps", 100},
                        {"memory_mb", nth % 3 == 2 ? 1000 : 100}});
    const Id app = cluster.add(Kind::application, "", {{"frozen", true}});
    const Id source = cluster.add(Kind::op, "", {{"application", app}, {"rate_per_s", 10}});
    const Id work = cluster.add(Kind::op, "",
                                {{"application", app},
                                 {"instructions_m", mips / 100},
                                 {"memory_mb", 100},
                                 {"deadline_ms", nth < 29 ? 10.01 : 100}});
    cluster.connect(Kind::stream, source, work);
    cluster.set_running(source, {node});
    cluster.set_running(work, {node});
  }
  const Id app = cluster.add(Kind::application, "newcomer");
  last = cluster.add(Kind::op, "", {{"application", app}, {"rate_per_s", 7}, {"nodes", node}});
  for (unsigned nth = 0; nth < steps; nth++) {
    const Id next = cluster.add(Kind::op, "",
                                {{"application", app}, {"instructions_m", 10}, {"memory_mb", 50}});
    cluster.connect(Kind::stream, std::exchange(last, next), next);
  }
  cluster.commit();
  return cluster;
}

// The clock never passes half time, so these searches are pressed and yet end by themselves. With
// two steps every plan is tried, and with five they are annealed.
static void a_newcomer_keeps_the_deadlines_of_a_frozen_crowd() {
  for (const unsigned steps : {2u, 5u}) {
    for (const bool has_priority : {false, true}) {
      Scheduler cluster = crowded(steps);
      if (has_priority) {
        cluster.set(*cluster.find(Kind::application, "newcomer"), "priority", 1);
      }
      for (float nth = 0; cluster.step(1000, 0.5f * nth / (nth + 100)); nth++) {
      }
      const auto moves = cluster.moves();
      const Id roomy = cluster.list(Kind::node).back();
      EXPECT(cluster.result() && cluster.result().left_out == 0 && moves.size() == steps + 1);
      EXPECT(std::all_of(moves.begin(), moves.end(), [&](auto &one) { return one.to == roomy; }));
    }
  }
}

static void a_fleet_by_priority() {
  Farm farm;
  const Id gpu = farm.add(Kind::resource, "gpu"), fast = farm.add(Kind::tag, "fast");
  farm.connect(Kind::offer, farm.gate, gpu);
  farm.connect(Kind::take, farm.detect, gpu);
  farm.set(farm.gate, "tags", fast);
  farm.connect(Kind::speedup, farm.detect, fast, {{"factor", 2}});
  const Id rush = farm.add(Kind::scenario, "rush");
  const Id factor = farm.connect(Kind::rate_factor, rush, farm.camera, {{"factor", 6}});
  EXPECT(!farm.solve() && farm.violations().at(0).text.rfind("in scenario rush, ", 0) == 0);
  farm.set(factor, "factor", 2);
  EXPECT(near(farm.solve().mean_ms, 20));
  farm.commit();

  const Id urgent = farm.add(Kind::application, "urgent", {{"priority", 5}});
  farm.connect(Kind::take,
               farm.add(Kind::op, "alarm", {{"application", urgent}, {"rate_per_s", 1}}), gpu);
  EXPECT(farm.solve().left_out == 1 && farm.moves().empty());
  EXPECT(farm.lack(urgent)->resource == EDGEDAG_RESOURCE_COUNTED);
  farm.set(Id::settings, "max_evictions", 1);
  EXPECT(farm.solve().left_out == 1 && farm.placement(farm.detect).empty() &&
         farm.moves().size() == 3);
}

static void bytes_restore_and_change() {
  Scheduler first, second;
  first.apply(read("problem-v1.postcard"));
  first.set(Id::settings, "evaluations", 2000);
  EXPECT(static_cast<bool>(first.solve()));
  first.commit();
  const auto state = first.encode(EDGEDAG_ENCODE_PROBLEM);
  second.apply(state);
  EXPECT(second.encode(EDGEDAG_ENCODE_PROBLEM) == state &&
         second.get(Id::settings, "evaluations") == 2000);
  const auto operators = second.list(Kind::op);
  second.apply(read("problem-v1.postcard"));
  EXPECT(second.list(Kind::op) == operators && second.encode(EDGEDAG_ENCODE_PROBLEM) == state);

  Scheduler stored;
  stored.apply(read("live-v1.postcard"));
  stored.commit();
  EXPECT(stored.encode(EDGEDAG_ENCODE_PROBLEM) == read("live-v1.postcard"));
  EXPECT(stored.name(stored.placement(*stored.find(Kind::op, "detect")).at(0)) == "server");
  stored.apply(read("change-v1.postcard"));
  EXPECT(stored.solve() && stored.name(stored.moves().at(0).to) == "cloud");
  EXPECT(complaint_of([&] { stored.apply(read("change-v1.postcard")); }) ==
         "the change is about a thing that does not exist here");
}

static void the_fixed_engine_finds_the_same_plan() {
  const auto problem = read("problem-v1.postcard");
  const auto fixed = edgedag::Engine(problem, EDGEDAG_MODEL_THESIS).solve();
  Scheduler live;
  live.apply(problem);
  live.set(Id::settings, "model", EDGEDAG_MODEL_THESIS);
  EXPECT(fixed.feasible && near(live.solve().mean_ms, fixed.cost_ms));
  const auto nodes = live.list(Kind::node);
  Ids placed, expected;
  for (const Id op : live.list(Kind::op)) {
    const auto own = live.placement(op);
    placed.insert(placed.end(), own.begin(), own.end());
  }
  for (const auto index : fixed.placement) {
    expected.push_back(nodes.at(index));
  }
  EXPECT(placed == expected);
}

static void the_macro_equals_the_call() {
  for (std::uint32_t bits = 0; bits < 1 << 14; bits += 7) {
    const auto count = [&](int bit, std::uint32_t value) { return bits >> bit & 1 ? value : 0; };
    const edgedag_capacity c{sizeof c,      count(0, 700), count(1, 9),    count(2, 17),
                             count(3, 901), count(4, 7),   count(5, 3001), count(6, 43),
                             count(7, 5),   count(8, 3),   count(9, 11),   count(10, 2),
                             count(11, 13), count(12, 99), count(13, 1),   5000};
    std::size_t bytes = 0;
    edgedag_live_size(&c, &bytes);
    EXPECT(bytes == EDGEDAG_LIVE_SIZE(c.nodes, c.sites, c.links, c.operators, c.extra_replicas,
                                      c.streams, c.pins, c.rules, c.resources, c.applications,
                                      c.scenarios, c.factors, c.messages, c.tables, c.bytes));
  }
}

int main() {
  the_life_cycle();
  growth_keeps_ids_and_the_way_back();
  refusals_are_sentences();
  zero_means_zero();
  others_traffic_takes_room_but_no_speed();
  what_blocks_a_deadline();
  a_deadline_below_its_bound_needs_no_more_time();
  a_conflict_names_the_operator_that_fits_nowhere();
  a_newcomer_that_needs_a_move();
  a_newcomer_keeps_the_deadlines_of_a_frozen_crowd();
  a_fleet_by_priority();
  bytes_restore_and_change();
  the_fixed_engine_finds_the_same_plan();
  the_macro_equals_the_call();
  return failed != 0;
}
