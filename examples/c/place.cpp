// Places the problem in a postcard file within a deadline, and says how busy each CPU will be.

#include <edgedag.hpp>

#include <chrono>
#include <fstream>
#include <iostream>
#include <iterator>

int main(int argc, char **argv) try {
  std::ifstream file(argc == 2 ? argv[1] : "", std::ios::binary);
  if (!file) {
    std::cerr << "usage: place PROBLEM.postcard\n";
    return 2;
  }
  edgedag::Engine engine(std::vector<std::uint8_t>(std::istreambuf_iterator<char>(file), {}));

  using clock = std::chrono::steady_clock;
  const auto deadline = clock::now() + std::chrono::seconds(30);
  engine.start_search();
  while (engine.step(100'000) && (clock::now() < deadline || !engine.best())) {
  }
  const edgedag::Plan plan = engine.best().value();
  if (!plan.feasible) {
    engine.check(plan.placement);
    std::cerr << engine.usage(true).size() << " limits are broken\n";
    return 3;
  }

  std::cout << "cost " << plan.cost_ms << " ms\n";
  std::cout << "latency " << engine.simulate(plan.placement).mean_ms << " ms\n";
  for (const edgedag_usage &usage : engine.usage()) {
    if (usage.resource == EDGEDAG_RESOURCE_CPU) {
      std::cout << "node " << usage.index << ": " << 100 * usage.needed / usage.available << "%\n";
    }
  }
} catch (const edgedag::Error &error) {
  std::cerr << "edgedag: " << error.what() << '\n';
  return 2;
}
