// Uses all of the release's C++ wrapper, mostly on the problem of compat/inputs/farm.yaml.

#include "check.h"
#include <edgedag.hpp>
#include <fstream>
#include <iterator>

using edgedag::Engine;
using edgedag::make;
using edgedag::Placement;

static edgedag_node node(double mips, double bandwidth_mbps, std::uint32_t site) {
  auto node = make<edgedag_node>();
  node.mips = mips, node.cores = 2, node.site = site;
  node.bandwidth_in_mbps = node.bandwidth_out_mbps = bandwidth_mbps;
  return node;
}

static edgedag_link uplink(double latency_ms) {
  auto link = make<edgedag_link>();
  link.between_sites = 1, link.to = 1, link.latency_ms = latency_ms;
  return link;
}

static Engine farm() {
  edgedag_sizes sizes{};
  sizes.nodes = sizes.operators = 3, sizes.sites = sizes.streams = sizes.pins = 2;
  sizes.links = sizes.sinks = 1, sizes.messages = 64;
  Engine engine(sizes);
  engine.add(edgedag_site{});
  engine.add(edgedag_site{});
  engine.add(node(1000, 20, 0));
  engine.add(node(2000, 20, 0));
  engine.add(node(10000, 1000, 1));
  engine.add(uplink(10));
  edgedag_operator camera{}, detect{};
  camera.rate_per_s = 10, detect.instructions_m = 40;
  camera.message_bytes = detect.message_bytes = 2500;
  engine.add(camera);
  engine.add(detect);
  engine.add(edgedag_operator{});
  for (std::uint32_t from : {0, 1}) {
    edgedag_stream stream{};
    stream.from = from, stream.to = from + 1;
    engine.add(stream);
  }
  engine.add(edgedag_runtime{});
  engine.pin(0, 0);
  engine.pin(2, 2);
  engine.finish(EDGEDAG_MODEL_THESIS);
  return engine;
}

static Engine load(const char *path) {
  std::ifstream file(path, std::ios::binary);
  return Engine(std::vector<std::uint8_t>(std::istreambuf_iterator<char>(file), {}));
}

template <class Call> static edgedag_result thrown_by(Call call) {
  try {
    call();
  } catch (const edgedag::Error &error) {
    return error.details().code;
  }
  return EDGEDAG_OK;
}

int main() {
  Engine engine = farm();
  const edgedag::Plan best = engine.solve();
  HOLDS(best.feasible && best.proven && best.placement == Placement({0, 2, 2}));
  IS(best.cost_ms, 15);
  IS(engine.simulate({0, 1, 2}).mean_ms, 32);
  HOLDS(!engine.usage().empty() && engine.usage(true).empty());

  engine.set(1, node(40000, 20, 0));
  engine.set(uplink(30));
  engine.set(0, edgedag_site{});
  engine.start_search({}, best.placement);
  while (engine.step(10)) {
  }
  IS(engine.best().value().cost_ms, 33);
  engine.set_rate(0, 30);
  HOLDS(!engine.check({0, 0, 2}).feasible);
  IS(engine.usage(true).at(0).resource, EDGEDAG_RESOURCE_BUSY);
  IS(thrown_by([&] { engine.simulate({0, 0, 2}); }), EDGEDAG_ERROR_SATURATED);

  engine = load("golden/problem-v1.postcard");
  OK(edgedag_set_model(engine.handle(), EDGEDAG_MODEL_THESIS));
  const edgedag::Plan loaded = engine.solve();
  HOLDS(loaded.feasible && loaded.placement.size() == 11);
  IS(thrown_by([] { load("golden/plan-v1.postcard"); }), EDGEDAG_ERROR_WRONG_FORMAT);
  IS(thrown_by([] { load("golden/demands-v1.postcard"); }), EDGEDAG_ERROR_NEEDS_PLANNER);
}
