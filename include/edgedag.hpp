// A C++17 wrapper for edgedag.h: it owns the workspace, fills in each struct's size, and throws.
//
// New programs want the Scheduler, at the end of this file. An Engine is one fixed problem. Either
// may be used by only one thread at a time.

#ifndef EDGEDAG_HPP
#define EDGEDAG_HPP

#include <edgedag.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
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

  Error(const std::string &sentence, const edgedag_error &details)
      : std::runtime_error(sentence), details_(details) {}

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

namespace detail {

/// An `edgedag_clock` and its context, for a budget that begins as it is made.
template <class Clock = std::chrono::steady_clock> struct Timer {
  Budget budget;
  typename Clock::time_point began = Clock::now();

  static float used(void *context) {
    const auto &[budget, began] = *static_cast<const Timer *>(context);
    const auto spent = Clock::now() - began;
    return !budget ? 0.0f : spent >= *budget ? 1.0f : static_cast<float>(spent / *budget);
  }
};

} // namespace detail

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
  using Timer = detail::Timer<>;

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

/// Names a thing of a Scheduler for as long as it exists.
enum class Id : std::uint32_t {
  /// Its keys say what each search is asked, such as "goal" and "max_moves".
  settings = EDGEDAG_SETTINGS,
  /// Its keys are the stream engine's overheads.
  runtime = EDGEDAG_RUNTIME,
  none = EDGEDAG_NONE,
};

/// The kinds of things. edgedag.h says what each is.
enum class Kind : std::uint32_t {
  tag = EDGEDAG_KIND_TAG,
  site = EDGEDAG_KIND_SITE,
  node = EDGEDAG_KIND_NODE,
  link = EDGEDAG_KIND_LINK,
  op = EDGEDAG_KIND_OPERATOR,
  stream = EDGEDAG_KIND_STREAM,
  resource = EDGEDAG_KIND_RESOURCE,
  offer = EDGEDAG_KIND_OFFER,
  speedup = EDGEDAG_KIND_SPEEDUP,
  take = EDGEDAG_KIND_TAKE,
  application = EDGEDAG_KIND_APPLICATION,
  scenario = EDGEDAG_KIND_SCENARIO,
  rate_factor = EDGEDAG_KIND_RATE_FACTOR,
  speed_factor = EDGEDAG_KIND_SPEED_FACTOR,
  access_factor = EDGEDAG_KIND_ACCESS_FACTOR,
  link_factor = EDGEDAG_KIND_LINK_FACTOR,
};

/// What is known about placing all that was asked.
enum class Status : std::uint32_t {
  optimal = EDGEDAG_STATUS_OPTIMAL,
  feasible = EDGEDAG_STATUS_FEASIBLE,
  out_of_time = EDGEDAG_STATUS_OUT_OF_TIME,
  none_found = EDGEDAG_STATUS_NONE_FOUND,
  infeasible = EDGEDAG_STATUS_INFEASIBLE,
};

/// Such as "out of time".
inline const char *to_string(Status status) {
  constexpr const char *words[] = {"optimal", "feasible", "out of time", "none found",
                                   "infeasible"};
  return words[static_cast<std::uint32_t>(status) - EDGEDAG_STATUS_OPTIMAL];
}

/// What a key is given: a number, a flag, a choice, some things, or `std::nullopt` for its default.
struct Value {
  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  Value(T given) : number(static_cast<double>(given)) {}
  Value(std::vector<Id> given) : ids(std::move(given)) {}
  Value(std::initializer_list<Id> given) : ids(given) {}
  Value(Id given) : Value({given}) {}
  Value(std::nullopt_t) {}

  std::optional<double> number;
  std::optional<std::vector<Id>> ids;
};

/// A key of the problem file, with its value.
struct Key {
  const char *name;
  Value value;
};

using Keys = std::vector<Key>;

/// What a search has found. It is true if all that was asked is placed, and no limit is broken.
struct Result : edgedag_outcome {
  Status status;

  explicit operator bool() const { return feasible && left_out == 0; }
};

/// A replica that starts, stops or moves. `from` or `to` may be `Id::none`.
struct Move {
  Id op;
  std::uint32_t replica;
  Id from, to;
  bool forced;
  std::chrono::duration<double> interruption;
};

/// What a plan needs of one limit, also in words. For one that is broken, what would mend it.
struct Usage : edgedag_usage {
  std::string text;
  std::optional<double> lower_bound, nearest;

  /// The node, site, operator or stream, as `subject` says.
  Id thing() const { return index == 0 ? Id::none : Id{index}; }
};

/// Another node for a replica: what it would add to the goal's figure, and a limit that forbids it.
struct Alternative {
  Id node;
  double change;
  std::optional<Usage> limit;
};

/// Keys that together leave no plan. If the status is out of time, some are missing.
struct Conflict {
  struct Limit {
    Id thing;
    std::string key;
    /// For "max_moves", the fewest with which a plan was found.
    std::optional<double> nearest;
  };

  Status status;
  std::vector<Limit> limits;
};

/// A problem that is edited in place, and the plan that runs. Its workspace grows as needed, and a
/// call that throws leaves both as they were. A copy has the same ids.
class Scheduler {
public:
  /// Rolls back at the end of its scope whatever has not been committed by then.
  class Transaction {
  public:
    explicit Transaction(Scheduler &scheduler) : scheduler_(scheduler) {}
    Transaction(const Transaction &) = delete;
    Transaction &operator=(const Transaction &) = delete;
    ~Transaction() { edgedag_live_rollback(scheduler_.handle_); }

  private:
    Scheduler &scheduler_;
  };

  /// Starts with nothing. Until it outgrows `capacity`, its workspace stays where it is.
  explicit Scheduler(edgedag_capacity capacity = {}) : capacity_(capacity) {
    capacity_.size = sizeof capacity_;
    std::size_t bytes = 0;
    check(edgedag_live_size(&capacity_, &bytes));
    allocate(bytes);
  }

  Scheduler(const Scheduler &other) : Scheduler(other, other.capacity_, other.bytes()) {}
  Scheduler(Scheduler &&other) noexcept { swap(other); }
  Scheduler &operator=(Scheduler other) noexcept {
    swap(other);
    return *this;
  }

  /// Adds a thing that connects nothing. An empty name is none. Like connect(), it ends the plan
  /// that was found even if it then refuses one of the keys.
  Id add(Kind kind, const std::string &name, const Keys &keys = {}) {
    edgedag_id id = 0;
    growing([&] {
      return edgedag_live_add(handle_, raw(kind), name.empty() ? nullptr : name.c_str(), &id);
    });
    return fill(Id{id}, keys);
  }

  /// Adds a thing that connects two others.
  Id connect(Kind kind, Id from, Id to, const Keys &keys = {}) {
    edgedag_id id = 0;
    growing([&] { return edgedag_live_connect(handle_, raw(kind), raw(from), raw(to), &id); });
    return fill(Id{id}, keys);
  }

  /// Removes a thing with its connections, a site with its nodes, and an application with its
  /// operators.
  void remove(Id id) { require(edgedag_live_remove(handle_, raw(id))); }

  void set(Id id, const char *key, const Value &value) {
    const auto ids = raw(value.ids.value_or(std::vector<Id>()));
    growing([&] {
      return value.number ? edgedag_live_set(handle_, raw(id), key, *value.number)
             : value.ids  ? edgedag_live_set_ids(handle_, raw(id), key, ids.data(), ids.size())
                          : edgedag_live_unset(handle_, raw(id), key);
    });
  }

  /// Says where an operator's replicas run now, if that is not where the last commit put them.
  void set_running(Id op, const std::vector<Id> &nodes) {
    const auto ids = raw(nodes);
    growing([&] { return edgedag_live_set_running(handle_, raw(op), ids.data(), ids.size()); });
  }

  /// Makes the edits that lead to a problem in the wire format, or those of a change.
  void apply(const Bytes &bytes) {
    auto raised = capacity_;
    // An empty vector may have a null pointer, which would be blamed in place of the bytes.
    const std::uint8_t nothing = 0, *const first = bytes.empty() ? &nothing : bytes.data();
    const auto attempt = [&] { return edgedag_live_apply(handle_, first, bytes.size()); };
    const auto result = attempt();
    if (result == EDGEDAG_ERROR_TOO_MANY &&
        edgedag_live_measure(bytes.data(), bytes.size(), &raised) == EDGEDAG_OK) {
      *this = Scheduler(*this, raised, 0);
    }
    if (result != EDGEDAG_OK) {
      growing(attempt);
    }
  }

  /// The number that a key was given.
  std::optional<double> get(Id id, const char *key) const {
    double value = 0;
    const auto result = edgedag_live_get(handle_, raw(id), key, &value);
    return result == EDGEDAG_ERROR_NO_RESULT ? std::nullopt
                                             : (require(result), std::optional(value));
  }

  /// The things that a key names.
  std::vector<Id> get_ids(Id id, const char *key) const {
    return ids(edgedag_live_get_ids, raw(id), key);
  }

  std::vector<Id> list(Kind kind) const { return ids(edgedag_live_list, raw(kind)); }

  std::optional<Id> find(Kind kind, const std::string &name) const {
    edgedag_id id = 0;
    require(edgedag_live_find(handle_, raw(kind), name.c_str(), &id));
    return id == EDGEDAG_NONE ? std::nullopt : std::optional(Id{id});
  }

  /// A thing's name. That of `Id::none` is empty.
  std::string name(Id id) const {
    return id == Id::none ? "" : text(edgedag_live_name, raw(id), 0u);
  }

  /// Such as "node gate", or "stream camera -> detect".
  std::string title(Id id) const { return text(edgedag_live_name, raw(id), 1u); }

  /// Searches from the plan that runs, for up to `budget` on `Clock`, or else to its own end.
  template <class Clock = std::chrono::steady_clock> Result solve(Budget budget = {}) {
    detail::Timer<Clock> timer{budget};
    growing([&] { return edgedag_live_solve(handle_, timer.used, &timer); });
    return result();
  }

  /// Does about `budget` units of that search. Returns whether more is left.
  bool step(std::uint64_t budget, float time_used = 0) {
    std::uint32_t done = 0;
    growing([&] { return edgedag_live_step(handle_, budget, time_used, &done); });
    return !done;
  }

  /// Keeps all edits, and makes the plan that was found since the last of them the one that runs.
  void commit() { require(edgedag_live_commit(handle_)); }

  /// Undoes all edits since the last commit.
  void rollback() { require(edgedag_live_rollback(handle_)); }

  /// The calls from here on read the plan that was found. An edit, a commit or a rollback ends it.
  Result result() const {
    auto outcome = make<edgedag_outcome>();
    require(edgedag_live_read_outcome(handle_, &outcome));
    return {outcome, Status{outcome.status}};
  }

  /// The node of each replica. While there is no plan that was found, it is that of the running
  /// one.
  std::vector<Id> placement(Id op) const { return ids(edgedag_live_read_placement, raw(op), 0u); }

  /// Likewise, where each replica goes if its node is lost.
  std::vector<Id> standby(Id op) const { return ids(edgedag_live_read_placement, raw(op), 1u); }

  std::vector<Move> moves() const {
    std::vector<Move> moves;
    for (const auto &one : structs<edgedag_move>(edgedag_live_read_moves)) {
      const std::chrono::duration<double> pause(one.interruption_s);
      moves.push_back(
          {Id{one.operator_index}, one.replica, Id{one.from}, Id{one.to}, one.forced != 0, pause});
    }
    return moves;
  }

  /// The limits, rules and deadlines that it breaks, or the first `most` of them.
  std::vector<Usage> violations(std::size_t most = SIZE_MAX) const { return usage(true, most); }

  /// What it needs of every limit.
  std::vector<Usage> usage() const { return usage(false, SIZE_MAX); }

  /// Why a replica is where it is: all other nodes, the allowed ones first and the best of those
  /// first.
  std::vector<Alternative> alternatives(Id op, std::uint32_t replica = 0) const {
    const Id home = placement(op).at(replica);
    std::vector<Alternative> all;
    for (const Id node : list(Kind::node)) {
      auto limit = make<edgedag_usage>();
      double change = 0;
      require(edgedag_live_try_move(handle_, raw(op), replica, raw(node), &change, &limit));
      if (node != home) {
        all.push_back({node, change, explained_if_any(limit)});
      }
    }
    const auto rank = [](const Alternative &one) {
      return std::pair(one.limit.has_value(), one.change);
    };
    std::stable_sort(all.begin(), all.end(), [&](auto &a, auto &b) { return rank(a) < rank(b); });
    return all;
  }

  /// What an application that is left out lacks.
  std::optional<Usage> lack(Id application, Budget budget = {}) const {
    detail::Timer<> timer{budget};
    auto found = make<edgedag_usage>();
    require(edgedag_live_read_lack(handle_, raw(application), timer.used, &timer, &found));
    return explained_if_any(found);
  }

  /// Its simulated latency over all sinks.
  edgedag_latency simulate(edgedag_simulation_options options = {}) const {
    options.size = sizeof options;
    auto latency = make<edgedag_latency>();
    lending([&](void *memory, std::size_t bytes) {
      return edgedag_live_simulate(handle_, &options, memory, bytes, &latency);
    });
    return latency;
  }

  /// The keys that together leave no plan. It takes dozens of searches, and needs no plan to be
  /// found.
  Conflict conflict(Budget budget = {}) const {
    detail::Timer<> timer{budget};
    std::uint32_t status = 0;
    std::size_t total = 0;
    // No thing has more keys that can be lifted, and each takes at least as many bytes.
    std::vector<edgedag_limit> found(encode(EDGEDAG_ENCODE_PROBLEM).size(), make<edgedag_limit>());
    lending([&](void *memory, std::size_t bytes) {
      return edgedag_live_find_conflict(handle_, memory, bytes, timer.used, &timer, &status,
                                        found.data(), found.size(), &total);
    });
    Conflict conflict{Status{status}, {}};
    found.resize(std::min(total, found.size()));
    for (const auto &limit : found) {
      conflict.limits.push_back({Id{limit.thing}, limit.key, if_finite(limit.nearest)});
    }
    return conflict;
  }

  /// An `EDGEDAG_ENCODE_`, in the wire format.
  Bytes encode(std::uint32_t what) const {
    std::size_t length = 0;
    const auto result = edgedag_live_encode(handle_, what, nullptr, 0, &length);
    require(result == EDGEDAG_ERROR_LENGTH ? EDGEDAG_OK : result);
    Bytes bytes(static_cast<std::size_t>(last_error().needed));
    require(edgedag_live_encode(handle_, what, bytes.data(), bytes.size(), &length));
    return bytes;
  }

  /// The length of its workspace.
  std::size_t bytes() const noexcept { return 8 * workspace_.size(); }

  /// For calls to the C API. It changes when the workspace grows.
  edgedag_live *handle() noexcept { return handle_; }

private:
  Scheduler(const Scheduler &other, edgedag_capacity capacity, std::size_t least_bytes)
      : capacity_(capacity) {
    std::size_t bytes = 0;
    check(edgedag_live_size(&capacity_, &bytes));
    allocate(std::max(bytes, least_bytes));
    require(edgedag_live_copy(handle_, other.handle_));
  }

  void allocate(std::size_t bytes) {
    workspace_.resize((bytes + 7) / 8);
    check(edgedag_live_init(workspace_.data(), this->bytes(), &capacity_, &handle_));
  }

  void swap(Scheduler &other) noexcept {
    workspace_.swap(other.workspace_);
    std::swap(capacity_, other.capacity_);
    std::swap(handle_, other.handle_);
  }

  template <class T> static std::uint32_t raw(T value) { return static_cast<std::uint32_t>(value); }

  static std::vector<edgedag_id> raw(const std::vector<Id> &ids) {
    std::vector<edgedag_id> numbers(ids.size());
    std::transform(ids.begin(), ids.end(), numbers.begin(), raw<Id>);
    return numbers;
  }

  static std::optional<double> if_finite(double figure) {
    return figure < std::numeric_limits<double>::infinity() ? std::optional(figure) : std::nullopt;
  }

  /// For a call that takes no handle.
  static void check(edgedag_result result) {
    if (result != EDGEDAG_OK) {
      auto details = make<edgedag_error>();
      details.code = result;
      throw Error(details);
    }
  }

  edgedag_error last_error() const {
    auto details = make<edgedag_error>();
    check(edgedag_live_last_error(handle_, &details));
    return details;
  }

  void require(edgedag_result result) const {
    if (result != EDGEDAG_OK) {
      const auto details = last_error();
      throw Error(text(edgedag_live_error_text), details);
    }
  }

  /// Gives a new thing its keys, or else takes it away again.
  Id fill(Id id, const Keys &keys) try {
    for (const Key &key : keys) {
      set(id, key.name, key.value);
    }
    return id;
  } catch (...) {
    edgedag_live_remove(handle_, raw(id));
    throw;
  }

  /// Raises the field that an error names, and returns whether that is possible.
  static bool raise(edgedag_capacity &capacity, const edgedag_error &error) {
    using C = edgedag_capacity;
    static constexpr struct {
      std::string_view key;
      std::uint32_t C::*field, least, most;
    } fields[] = {
        {"nodes", &C::nodes, 8, 65535},
        {"sites", &C::sites, 4, 65535},
        {"links", &C::links, 8, 4000000},
        {"operators", &C::operators, 8, 65535},
        {"extra_replicas", &C::extra_replicas, 8, 65535},
        {"running replicas", &C::extra_replicas, 8, 65535},
        {"streams", &C::streams, 8, 1000000},
        {"pins", &C::pins, 8, 16000000},
        {"rules", &C::rules, 8, 1000000},
        {"resources", &C::resources, 1, 64},
        {"applications", &C::applications, 4, 65535},
        {"scenarios", &C::scenarios, 1, 32},
        {"factors", &C::factors, 8, 1000000},
        {"messages", &C::messages, 4096, 4096},
        {"bytes", &C::bytes, 4096, 1u << 30},
    };
    for (const auto &[key, field, least, most] : fields) {
      // The engine's own limits have some of the same names, and no more room would lift those.
      if (key == error.key && error.max < most && capacity.*field < most &&
          (error.max >= capacity.*field)) {
        const auto doubled = static_cast<std::uint32_t>(std::min<double>(most, 2 * error.max));
        capacity.*field = std::max(least, doubled);
        return true;
      }
    }
    return false;
  }

  /// Makes a call, in a larger workspace if it needs one.
  template <class Call> void growing(Call call) {
    for (edgedag_result result; (result = call()) != EDGEDAG_OK;) {
      const auto error = last_error();
      auto capacity = capacity_;
      std::size_t bytes = 0;
      const bool can_grow = result == EDGEDAG_ERROR_TOO_MANY && raise(capacity, error) &&
                            edgedag_live_size(&capacity, &bytes) == EDGEDAG_OK;
      require(can_grow || result == EDGEDAG_ERROR_WORKSPACE_TOO_SMALL ? EDGEDAG_OK : result);
      *this = Scheduler(*this, capacity, static_cast<std::size_t>(error.needed));
    }
  }

  /// Makes a call that wants memory of its own, with as much as it turns out to need.
  template <class Call> void lending(Call call) const {
    std::vector<std::uint64_t> memory(2 * workspace_.size());
    for (edgedag_result result; (result = call(memory.data(), 8 * memory.size())) != EDGEDAG_OK;) {
      const auto words = static_cast<std::size_t>(last_error().needed / 8 + 1);
      require(result == EDGEDAG_ERROR_WORKSPACE_TOO_SMALL && words > memory.size() ? EDGEDAG_OK
                                                                                   : result);
      memory.resize(words);
    }
  }

  template <class Read, class... Arguments>
  std::string text(Read read, Arguments... arguments) const {
    std::string found(255, '\0');
    for (std::size_t room = 0, length = found.size(); length > room; found.resize(length)) {
      room = found.size();
      require(read(handle_, arguments..., found.data(), room + 1, &length));
    }
    return found;
  }

  template <class Read, class... Arguments>
  std::vector<Id> ids(Read read, Arguments... arguments) const {
    std::vector<edgedag_id> found(64);
    for (std::size_t room = 0, total = found.size(); total > room; found.resize(total)) {
      room = found.size();
      require(read(handle_, arguments..., found.data(), room, &total));
    }
    std::vector<Id> typed(found.size());
    std::transform(found.begin(), found.end(), typed.begin(), [](auto id) { return Id{id}; });
    return typed;
  }

  template <class T, class Read, class... Arguments>
  std::vector<T> structs(Read read, Arguments... arguments) const {
    std::vector<T> found(64, make<T>());
    for (std::size_t room = 0, total = found.size(); total > room; found.resize(total, make<T>())) {
      room = found.size();
      require(read(handle_, arguments..., std::size_t{0}, found.data(), room, &total));
    }
    return found;
  }

  Usage explained(const edgedag_usage &usage) const {
    auto advice = make<edgedag_advice>();
    std::string sentence = text(edgedag_live_explain, &usage, &advice);
    const auto bound = advice.lower_bound > 0 ? std::optional(advice.lower_bound) : std::nullopt;
    return {usage, std::move(sentence), bound, if_finite(advice.nearest)};
  }

  std::optional<Usage> explained_if_any(const edgedag_usage &usage) const {
    return usage.subject != 0 ? std::optional(explained(usage)) : std::nullopt;
  }

  std::vector<Usage> usage(std::uint32_t only_broken, std::size_t most) const {
    auto found = structs<edgedag_usage>(edgedag_live_read_usage, only_broken);
    found.resize(std::min(most, found.size()));
    std::vector<Usage> all;
    for (const auto &one : found) {
      all.push_back(explained(one));
    }
    return all;
  }

  std::vector<std::uint64_t> workspace_;
  edgedag_capacity capacity_{};
  edgedag_live *handle_ = nullptr;
};

} // namespace edgedag

#endif // EDGEDAG_HPP
