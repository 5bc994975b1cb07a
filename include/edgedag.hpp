// A C++17 wrapper for edgedag.h: it owns the workspace, fills in each struct's size, and throws.
//
// An Engine may be moved, but used by only one thread at a time.

#ifndef EDGEDAG_HPP
#define EDGEDAG_HPP

#include <edgedag.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace edgedag {

/// A struct of the C API, zeroed and with its size set.
template <class T> T make() {
  T value{};
  value.size = sizeof(T);
  return value;
}

/// The library's version, such as "0.1.0".
inline std::string_view version() { return edgedag_version(); }

/// A failed call.
class Error : public std::runtime_error {
public:
  explicit Error(const edgedag_error &details, const std::string &advice = {})
      : std::runtime_error(edgedag_message(details.code) +
                           (details.key[0] ? std::string(": ") + details.key : std::string()) +
                           advice),
        details_(details) {}

  /// The `EDGEDAG_ERROR_` code, and what it is about.
  const edgedag_error &details() const noexcept { return details_; }

private:
  edgedag_error details_;
};

/// A problem or a plan in the wire format.
using Bytes = std::vector<std::uint8_t>;

/// The name of a node, a site or an operator in a problem's bytes. `subject` is an
/// `EDGEDAG_SUBJECT_`.
inline std::string name(const Bytes &problem, std::uint32_t subject, std::uint32_t index) {
  const char *text = nullptr;
  std::size_t length = 0;
  auto details = make<edgedag_error>();
  details.code = edgedag_name(problem.data(), problem.size(), subject, index, &text, &length);
  if (details.code != EDGEDAG_OK) {
    throw Error(details);
  }
  return {text, length};
}

/// The node of each replica, operator after operator.
using Placement = std::vector<std::uint32_t>;

/// A placement, and what is known about it.
struct Plan : edgedag_plan {
  Placement placement;
};

/// A number of replicas for each operator, and their placement.
struct Layout {
  std::vector<std::uint32_t> counts;
  Placement placement;
};

/// The plan that a planner has found, and what is known about it.
struct Outcome : edgedag_outcome, Layout {};

/// How far all rates can grow, and the limit that breaks past that, if one does.
struct Growth {
  double factor;
  std::optional<edgedag_usage> limit;
};

/// The most that one replica has held in a simulation.
struct Buffer {
  std::uint32_t messages;
  double bytes;
};

/// The time that a planner may take. Without one, it runs to its end.
using Budget = std::optional<std::chrono::duration<double>>;

/// A problem and its workspace.
class Engine {
public:
  /// Starts a description. Add its parts, then call finish().
  explicit Engine(edgedag_sizes sizes) {
    allocate(sizes);
    require(edgedag_begin(handle_, &sizes));
  }

  /// Loads a problem in the wire format, with room to simulate so many messages at once.
  explicit Engine(const Bytes &bytes, std::uint32_t model = EDGEDAG_MODEL_QUEUED,
                  std::uint32_t messages = 16384) {
    require(load(bytes, model, messages));
  }

  /// Loads a problem, and starts a planner that knows all its ranges, deadlines, rules and the
  /// like.
  static Engine planning(const Bytes &bytes, edgedag_policy policy = {},
                         edgedag_search_options options = {},
                         std::uint32_t model = EDGEDAG_MODEL_QUEUED) {
    Engine engine(nullptr);
    const auto loaded = engine.load(bytes, model, 0);
    engine.require(loaded == EDGEDAG_ERROR_NEEDS_PLANNER ? EDGEDAG_OK : loaded);
    engine.require(edgedag_measure_demands(bytes.data(), bytes.size(), sized(policy)));
    engine.start_planner(policy, options);
    engine.require(edgedag_load_demands(engine.handle_, bytes.data(), bytes.size()));
    return engine;
  }

  Engine(Engine &&other) noexcept { *this = std::move(other); }

  Engine &operator=(Engine &&other) noexcept {
    workspace_.swap(other.workspace_);
    planner_.swap(other.planner_);
    std::swap(handle_, other.handle_);
    std::swap(sizes_, other.sizes_);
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
  void add_speedup(std::uint32_t op, std::uint32_t tag, double factor) {
    require(edgedag_add_speedup(handle_, op, tag, factor));
  }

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
  void set_model(std::uint32_t model) { require(edgedag_set_model(handle_, model)); }

  /// Searches to the end, from `start` if that is not empty. Sizes with no `messages` may leave too
  /// little room to simulate the finalists, and the closed form then decides.
  Plan solve(edgedag_search_options options = {}, const Placement &start = {}) {
    const auto attempt = [&] {
      const auto result = try_to_start(options, start);
      return result == EDGEDAG_OK ? edgedag_run(handle_) : result;
    };
    auto result = attempt();
    if (result == EDGEDAG_ERROR_WORKSPACE_TOO_SMALL && sizes_.messages == 0) {
      options.skip_simulation = 1;
      result = attempt();
    }
    require_room(result);
    return best().value();
  }

  /// Starts a search, to be advanced by step().
  void start_search(edgedag_search_options options = {}, const Placement &start = {}) {
    require_room(try_to_start(options, start));
  }

  /// Does about `budget` units of work. Returns whether more is left.
  bool step(std::uint64_t budget) {
    std::uint32_t done = 0;
    require_room(edgedag_step(handle_, budget, &done));
    return !done;
  }

  /// The search's best plan so far.
  std::optional<Plan> best() {
    const auto count = replicas();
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
    require_room(
        edgedag_start_simulation(handle_, sized(options), placement.data(), placement.size()));
    require_room(edgedag_run(handle_));
    return latency(EDGEDAG_NONE);
  }

  /// The last simulation's latency at one sink.
  edgedag_latency latency(std::uint32_t sink) {
    auto found = make<edgedag_latency>();
    require(edgedag_read_latency(handle_, sink, &found));
    return found;
  }

  /// The most that one of an operator's replicas has held in the last simulation.
  Buffer buffer(std::uint32_t op) {
    Buffer found{};
    require(edgedag_read_buffer(handle_, op, &found.messages, &found.bytes));
    return found;
  }

  /// What the placement last checked or simulated needs of each resource.
  std::vector<edgedag_usage> usage(bool only_broken = false) {
    return list<edgedag_usage>([=](edgedag_engine *handle, auto... rest) {
      return edgedag_read_usage(handle, only_broken, rest...);
    });
  }

  /// The placement last checked or simulated, as a plan that `edgedag simulate` reads.
  Bytes encode_plan() {
    Bytes bytes(1);
    std::size_t length = 0;
    if (edgedag_encode_plan(handle_, bytes.data(), bytes.size(), &length) == EDGEDAG_ERROR_LENGTH) {
      bytes.resize(failure(EDGEDAG_ERROR_LENGTH).needed);
    }
    require(edgedag_encode_plan(handle_, bytes.data(), bytes.size(), &length));
    bytes.resize(length);
    return bytes;
  }

  /// Reads a plan. With the problem's bytes, one that has names is matched by name.
  Placement decode_plan(const Bytes &plan, const Bytes &problem = {}) {
    Placement placement(replicas());
    require(edgedag_decode_plan(handle_, plan.data(), plan.size(),
                                problem.empty() ? nullptr : problem.data(), problem.size(),
                                placement.data(), placement.size()));
    return placement;
  }

  /// The number of an operator's replicas, or of all.
  std::size_t replicas(std::uint32_t op = EDGEDAG_NONE) {
    std::size_t count = 0;
    require(edgedag_replicas(handle_, op, nullptr, &count));
    return count;
  }

  /// Makes a planner the job. The calls from here to growth() need one.
  void start_planner(edgedag_policy policy = {}, edgedag_search_options options = {}) {
    options.compact |= sizes_.compact;
    std::size_t bytes = 0;
    require(edgedag_planner_size(handle_, sized(options), sized(policy), &bytes));
    // An earlier planner lives in the old memory until this call has ended it.
    std::vector<std::uint64_t> memory((bytes + 7) / 8);
    require(edgedag_start_planner(handle_, &options, &policy, memory.data(), bytes));
    planner_.swap(memory);
  }

  /// Tells the planner what is asked.
  void set(std::uint32_t op, edgedag_wish wish) {
    require(edgedag_set_wish(handle_, op, sized(wish)));
  }
  void set_requirement(std::uint32_t op, const std::string &key, double value) {
    require(edgedag_set_requirement(handle_, op, key.c_str(), value));
  }
  void add_rule(std::uint32_t rule, std::uint32_t one, std::uint32_t other) {
    require(edgedag_add_rule(handle_, rule, one, other));
  }
  void set_node_price(std::uint32_t node, double cost_per_hour) {
    require(edgedag_set_node_price(handle_, node, cost_per_hour));
  }
  void set_link_price(edgedag_link link, double cost_per_gb) {
    require(edgedag_set_link_price(handle_, sized(link), cost_per_gb));
  }
  void set_node_power(std::uint32_t node, double idle_watts, double busy_watts = 0,
                      double max_watts = 0) {
    require(edgedag_set_node_power(handle_, node, idle_watts, busy_watts, max_watts));
  }

  /// Tells the planner of a fleet's counted resources, applications and scenarios.
  void set_offer(std::uint32_t node, std::uint32_t resource, double amount) {
    require(edgedag_set_offer(handle_, node, resource, amount));
  }
  void set_take(std::uint32_t op, std::uint32_t resource, double amount) {
    require(edgedag_set_take(handle_, op, resource, amount));
  }
  void add_application(double priority = 0) { require(edgedag_add_application(handle_, priority)); }
  void set_application(std::uint32_t op, std::uint32_t application) {
    require(edgedag_set_application(handle_, op, application));
  }
  void add_scenario(double weight = 0) { require(edgedag_add_scenario(handle_, weight)); }
  void scale(std::uint32_t scenario, std::uint32_t what, std::uint32_t one, std::uint32_t other,
             double factor) {
    require(edgedag_scale(handle_, scenario, what, one, other, factor));
  }

  /// Tells the planner where an operator's replicas run now, and where their standbys are.
  void set_running(std::uint32_t op, const Placement &nodes) {
    require(edgedag_set_running(handle_, op, nodes.data(), nodes.size()));
  }
  void set_standby(std::uint32_t op, const Placement &nodes) {
    require(edgedag_set_standby(handle_, op, nodes.data(), nodes.size()));
  }

  /// Makes the planner suppose an `EDGEDAG_SUPPOSE_` of a node or a resource.
  void suppose(std::uint32_t kind, edgedag_usage what = {}) {
    require(edgedag_suppose(handle_, kind, sized(what)));
  }

  /// Searches for the best plan, which the planner then holds.
  Outcome plan(Budget budget = {}) {
    Timer timer{budget};
    auto outcome = make<edgedag_outcome>();
    require(edgedag_run_planner(handle_, Timer::used, &timer, &outcome));
    return {outcome, layout()};
  }

  /// Makes a given plan the one that the planner holds.
  void adopt(const Layout &layout) {
    require(edgedag_adopt(handle_, layout.counts.data(), layout.counts.size(),
                          layout.placement.data(), layout.placement.size()));
  }

  /// The plan that the planner holds.
  Layout layout() {
    Layout found{std::vector<std::uint32_t>(operators()), Placement(replicas())};
    require(edgedag_read_layout(handle_, found.counts.data(), found.counts.size(),
                                found.placement.data(), found.placement.size()));
    found.placement.resize(std::accumulate(found.counts.begin(), found.counts.end(), 0u));
    return found;
  }

  /// How that plan differs from the running one.
  std::vector<edgedag_move> moves() { return list<edgedag_move>(edgedag_read_moves); }

  /// The limits, rules and deadlines that it breaks.
  std::vector<edgedag_usage> violations() { return list<edgedag_usage>(edgedag_read_violations); }

  /// Where each of its replicas goes if its node or its site is lost.
  Placement standby() {
    Placement found(layout().placement.size());
    require(edgedag_read_standby(handle_, found.data(), found.size()));
    return found;
  }

  /// What an application that is left out lacks.
  std::optional<edgedag_usage> lack(std::uint32_t application, Budget budget = {}) {
    Timer timer{budget};
    auto found = make<edgedag_usage>();
    require(edgedag_read_lack(handle_, application, Timer::used, &timer, &found));
    return if_any(found);
  }

  /// How far all rates can grow under that plan.
  Growth growth() {
    double factor = 0;
    auto limit = make<edgedag_usage>();
    require(edgedag_read_growth(handle_, &factor, &limit));
    return {factor, if_any(limit)};
  }

  /// For calls to the C API.
  edgedag_engine *handle() noexcept { return handle_; }

private:
  struct Timer {
    Budget budget;
    std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();

    static float used(void *context) {
      const auto &[budget, began] = *static_cast<const Timer *>(context);
      const auto spent = std::chrono::steady_clock::now() - began;
      return !budget ? 0.0f : spent >= *budget ? 1.0f : static_cast<float>(spent / *budget);
    }
  };

  explicit Engine(std::nullptr_t) {}

  template <class T> static T *sized(T &value) {
    value.size = sizeof(T);
    return &value;
  }

  static std::optional<edgedag_usage> if_any(const edgedag_usage &usage) {
    return usage.subject != 0 ? std::optional(usage) : std::nullopt;
  }

  template <class T, class Read> std::vector<T> list(Read read) {
    const std::size_t none = 0;
    std::size_t total = 0;
    require(read(handle_, none, static_cast<T *>(nullptr), none, &total));
    std::vector<T> found(total, make<T>());
    require(read(handle_, none, found.data(), total, &total));
    return found;
  }

  /// Fewer may have been added than the sizes allow, and some through handle().
  std::size_t operators() {
    std::uint32_t count = 0;
    for (std::size_t left = replicas(); left > 0; count++) {
      left -= replicas(count);
    }
    return count;
  }

  edgedag_result load(const Bytes &bytes, std::uint32_t model, std::uint32_t messages) {
    auto sizes = make<edgedag_sizes>();
    sizes.messages = messages;
    require(edgedag_measure(bytes.data(), bytes.size(), &sizes));
    allocate(sizes);
    return edgedag_load(handle_, bytes.data(), bytes.size(), model);
  }

  edgedag_result try_to_start(edgedag_search_options options, const Placement &start) {
    const auto attempt = [&] {
      return edgedag_start_search(handle_, sized(options), start.data(), start.size());
    };
    auto result = attempt();
    if (result == EDGEDAG_ERROR_WORKSPACE_TOO_SMALL && sizes_.compact) {
      options.compact = 1;
      result = attempt();
    }
    return result;
  }

  void allocate(edgedag_sizes &sizes) {
    std::size_t bytes = 0;
    require(edgedag_workspace_size(sized(sizes), &bytes));
    workspace_.resize((bytes + 7) / 8);
    require(edgedag_init(workspace_.data(), bytes, &handle_));
    sizes_ = sizes;
  }

  /// A call that takes no handle leaves no details in it.
  edgedag_error failure(edgedag_result result) {
    auto details = make<edgedag_error>();
    if (edgedag_last_error(handle_, &details) != EDGEDAG_OK || details.code != result) {
      details = make<edgedag_error>();
      details.code = result;
    }
    return details;
  }

  void require(edgedag_result result) {
    if (result != EDGEDAG_OK) {
      throw Error(failure(result));
    }
  }

  /// For a search or a simulation, whose memory the sizes fix but for the simulated messages.
  void require_room(edgedag_result result) {
    if (result != EDGEDAG_ERROR_WORKSPACE_TOO_SMALL) {
      return require(result);
    }
    const auto details = failure(result);
    auto sizes = sizes_;
    std::size_t bytes = 0;
    do {
      sizes.messages = sizes.messages < 512 ? 1024 : 2 * sizes.messages;
    } while (sizes.messages < 1u << 30 && edgedag_workspace_size(&sizes, &bytes) == EDGEDAG_OK &&
             bytes < details.needed);
    throw Error(details, ": try sizes with `messages` at " + std::to_string(sizes.messages) +
                             ", and check that they count all `sinks`");
  }

  std::vector<std::uint64_t> workspace_, planner_;
  edgedag_sizes sizes_{};
  edgedag_engine *handle_ = nullptr;
};

} // namespace edgedag

#endif // EDGEDAG_HPP
