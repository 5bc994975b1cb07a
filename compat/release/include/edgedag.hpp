// A C++17 wrapper for edgedag.h: it owns the workspace, fills in each struct's size, and throws.
//
// An Engine may be moved, but used by only one thread at a time.

#ifndef EDGEDAG_HPP
#define EDGEDAG_HPP

#include <edgedag.h>

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace edgedag {

/// A struct of the C API, zeroed and with its size set.
template <class T> T make() {
  T value{};
  value.size = sizeof(T);
  return value;
}

/// A failed call.
class Error : public std::runtime_error {
public:
  explicit Error(const edgedag_error &details)
      : std::runtime_error(edgedag_message(details.code) +
                           (details.key[0] ? std::string(": ") + details.key : std::string())),
        details_(details) {}

  /// The `EDGEDAG_ERROR_` code, and what it is about.
  const edgedag_error &details() const noexcept { return details_; }

private:
  edgedag_error details_;
};

/// The node of each replica, operator after operator.
using Placement = std::vector<std::uint32_t>;

/// A placement, and what is known about it.
struct Plan : edgedag_plan {
  Placement placement;
};

/// A problem and its workspace.
class Engine {
public:
  /// Starts a description. Add its parts, then call finish().
  explicit Engine(edgedag_sizes sizes) {
    allocate(sizes);
    require(edgedag_begin(handle_, &sizes));
  }

  /// Loads a problem in the wire format, with room to simulate so many messages at once.
  explicit Engine(const std::vector<std::uint8_t> &bytes,
                  std::uint32_t model = EDGEDAG_MODEL_QUEUED, std::uint32_t messages = 16384) {
    auto sizes = make<edgedag_sizes>();
    sizes.messages = messages;
    require(edgedag_measure(bytes.data(), bytes.size(), &sizes));
    allocate(sizes);
    require(edgedag_load(handle_, bytes.data(), bytes.size(), model));
  }

  Engine(Engine &&other) noexcept
      : workspace_(std::move(other.workspace_)), handle_(std::exchange(other.handle_, nullptr)) {}

  Engine &operator=(Engine &&other) noexcept {
    workspace_.swap(other.workspace_);
    std::swap(handle_, other.handle_);
    return *this;
  }

  /// Adds a part of the description.
  void add(edgedag_site site) { require(edgedag_add_sites(handle_, sized(site), 1)); }
  void add(edgedag_node node) { require(edgedag_add_nodes(handle_, sized(node), 1)); }
  void add(edgedag_link link) { require(edgedag_add_links(handle_, sized(link), 1)); }
  void add(edgedag_operator op) { require(edgedag_add_operators(handle_, sized(op), 1)); }
  void add(edgedag_stream stream) { require(edgedag_add_streams(handle_, sized(stream), 1)); }
  void add(edgedag_runtime runtime) { require(edgedag_set_runtime(handle_, sized(runtime))); }
  void pin(std::uint32_t op, std::uint32_t node) { require(edgedag_add_pin(handle_, op, node)); }

  /// Checks the description as a whole.
  void finish(std::uint32_t model = EDGEDAG_MODEL_QUEUED) {
    require(edgedag_finish(handle_, model));
  }

  /// Changes a figure of a finished problem.
  void set_rate(std::uint32_t source, double rate_per_s) {
    require(edgedag_set_rate(handle_, source, rate_per_s));
  }
  void set(std::uint32_t index, edgedag_node node) {
    require(edgedag_set_node(handle_, index, sized(node)));
  }
  void set(std::uint32_t index, edgedag_site site) {
    require(edgedag_set_site(handle_, index, sized(site)));
  }
  void set(edgedag_link link) { require(edgedag_set_link(handle_, sized(link))); }

  /// Searches to the end, from `start` if that is not empty.
  Plan solve(edgedag_search_options options = {}, const Placement &start = {}) {
    start_search(options, start);
    require(edgedag_run(handle_));
    return best().value();
  }

  /// Starts a search, to be advanced by step().
  void start_search(edgedag_search_options options = {}, const Placement &start = {}) {
    require(edgedag_start_search(handle_, sized(options), start.data(), start.size()));
  }

  /// Does about `budget` units of work. Returns whether more is left.
  bool step(std::uint64_t budget) {
    std::uint32_t done = 0;
    require(edgedag_step(handle_, budget, &done));
    return !done;
  }

  /// The search's best plan so far.
  std::optional<Plan> best() {
    std::size_t count = 0;
    require(edgedag_replicas(handle_, EDGEDAG_NONE, nullptr, &count));
    Plan plan{make<edgedag_plan>(), Placement(count)};
    const auto result = edgedag_read_best(handle_, plan.placement.data(), count, &plan);
    if (result == EDGEDAG_ERROR_NO_RESULT) {
      return std::nullopt;
    }
    require(result);
    return plan;
  }

  /// Prices a placement and checks its limits.
  Plan check(const Placement &placement) {
    Plan plan{make<edgedag_plan>(), placement};
    require(edgedag_check(handle_, placement.data(), placement.size(), &plan));
    return plan;
  }

  /// Simulates a placement, and returns its latency over all sinks.
  edgedag_latency simulate(const Placement &placement, edgedag_simulation_options options = {}) {
    require(edgedag_start_simulation(handle_, sized(options), placement.data(), placement.size()));
    require(edgedag_run(handle_));
    auto latency = make<edgedag_latency>();
    require(edgedag_read_latency(handle_, EDGEDAG_NONE, &latency));
    return latency;
  }

  /// What the placement last checked or simulated needs of each resource.
  std::vector<edgedag_usage> usage(bool only_broken = false) {
    std::size_t total = 0;
    require(edgedag_read_usage(handle_, only_broken, 0, nullptr, 0, &total));
    std::vector<edgedag_usage> found(total, make<edgedag_usage>());
    require(edgedag_read_usage(handle_, only_broken, 0, found.data(), total, &total));
    return found;
  }

  /// For the calls that have no wrapper.
  edgedag_engine *handle() noexcept { return handle_; }

private:
  template <class T> static const T *sized(T &value) {
    value.size = sizeof(T);
    return &value;
  }

  void allocate(edgedag_sizes &sizes) {
    std::size_t bytes = 0;
    require(edgedag_workspace_size(sized(sizes), &bytes));
    workspace_.resize((bytes + 7) / 8);
    require(edgedag_init(workspace_.data(), bytes, &handle_));
  }

  void require(edgedag_result result) {
    if (result == EDGEDAG_OK) {
      return;
    }
    auto details = make<edgedag_error>();
    if (edgedag_last_error(handle_, &details) != EDGEDAG_OK) {
      details.code = result;
    }
    throw Error(details);
  }

  std::vector<std::uint64_t> workspace_;
  edgedag_engine *handle_ = nullptr;
};

} // namespace edgedag

#endif // EDGEDAG_HPP
