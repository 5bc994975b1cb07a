// The orchestrator's events against a budget of CPU time. benches/live builds and runs it.

#include "../examples/orchestrator/orchestrator.hpp"

#include <ctime>
#include <fstream>
#include <iostream>
#include <map>

using namespace std::chrono_literals;
using edgedag::Id;
using edgedag::Kind;
using edgedag::Scheduler;
using Ms = std::chrono::duration<double, std::milli>;

namespace {

struct CpuClock {
  using time_point = std::chrono::nanoseconds;

  static time_point now() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  }
};

constexpr auto BUDGET = 15ms;

std::map<Id, std::vector<Id>> seats(const Scheduler &cluster) {
  std::map<Id, std::vector<Id>> all;
  for (const Id op : cluster.list(Kind::op)) {
    all[op] = cluster.placement(op);
  }
  return all;
}

/// The replicas that have left a node that still exists.
long bystanders_moved(const std::map<Id, std::vector<Id>> &before, const Scheduler &cluster) {
  const auto nodes = cluster.list(Kind::node);
  long moved = 0;
  for (const auto &[op, after] : seats(cluster)) {
    const auto old = before.find(op);
    for (std::size_t nth = 0; old != before.end() && nth < old->second.size(); nth++) {
      const Id home = old->second[nth];
      moved += after.at(nth) != home && std::count(nodes.begin(), nodes.end(), home) > 0;
    }
  }
  return moved;
}

long resident_kib() {
  long size = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return 4 * resident;
}

} // namespace

int main(int argc, char **argv) {
  const std::size_t count = argc > 1 ? std::stoul(argv[1]) : 10000;
  if (count == 0) {
    std::cerr << "there must be at least one event\n";
    return 2;
  }
  workload::Events events(argc > 2 ? static_cast<std::uint32_t>(std::stoul(argv[2])) : 2);
  std::map<std::string, long> refusals;
  long searches = 0, refused = 0, false_refusals = 0, moved = 0;
  auto began = CpuClock::now();
  const auto solve = [&](Scheduler &cluster) {
    // The budget is for the whole event, so its edits have had their part.
    const auto result = cluster.solve<CpuClock>(BUDGET - (CpuClock::now() - began));
    searches++;
    if (!result) {
      const auto paused = CpuClock::now();
      refused++;
      refusals[to_string(result.status)]++;
      false_refusals += static_cast<bool>(Scheduler(cluster).solve<CpuClock>(20 * BUDGET));
      began += CpuClock::now() - paused;
    }
    return result;
  };
  std::ofstream log("/dev/null");
  Orchestrator orchestrator(solve, log);
  std::vector<double> times(count);
  std::size_t most_operators = 0, all_operators = 0;
  bool is_whole = true;
  for (std::size_t nth = 0; nth < count; nth++) {
    const auto before = seats(orchestrator.cluster);
    const auto event = events.next(workload::Present(orchestrator.cluster));
    began = CpuClock::now();
    is_whole = is_whole ? std::visit([&](auto &one) { return orchestrator.on(one); }, event)
                        : orchestrator.mend();
    times[nth] = Ms(CpuClock::now() - began).count();
    moved += bystanders_moved(before, orchestrator.cluster);
    most_operators = std::max(most_operators, before.size());
    all_operators += before.size();
    if ((nth + 1) % ((count + 3) / 4) == 0) {
      std::cout << "after " << nth + 1 << " events: a workspace of " << orchestrator.cluster.bytes()
                << " bytes, " << resident_kib() << " KiB resident\n";
    }
  }
  std::sort(times.begin(), times.end());
  const double p99 = times[count * 99 / 100];
  std::cout << "operators: " << all_operators / count << " on average, up to " << most_operators
            << '\n'
            << "CPU for an event: median " << times[count / 2] << " ms, p99 " << p99
            << " ms, worst " << times.back() << " ms\n"
            << refused << " of " << searches << " searches found no plan, and " << false_refusals
            << " of those do with 20 times the time\n"
            << "replicas of frozen applications that moved: " << moved << '\n';
  for (const auto &[status, times_given] : refusals) {
    std::cout << status << ": " << times_given << '\n';
  }
  return p99 < 16 && 100 * false_refusals < std::max(1L, refused) && moved == 0 ? 0 : 1;
}
