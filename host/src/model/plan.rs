//! A plan, as `--json` prints it. Each field is the key of the same name in `docs/formats.md`.

use indexmap::IndexMap;
use serde::Serialize;

/// A placement, and what it is predicted to do.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Plan {
    /// The version of the format.
    pub version: u32,
    /// Whether it breaks no limit.
    pub feasible: bool,
    /// For each operator, the node of each of its replicas.
    pub placement: IndexMap<String, Vec<String>>,
    /// Which replicas on a node share a process, if that was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workers: Option<Workers>,
    /// The simulated latency over all sinks. [`Simulation::ended`] says why there may be none.
    pub latency_ms: Option<Latency>,
    /// The closed form that the search minimises. There is none when a stream has no route.
    pub cost_ms: Option<f64>,
    /// No feasible plan costs less. Only a search gives it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lower_bound_ms: Option<f64>,
    /// Whether it is proven that no feasible plan costs less, or with a `goal`, meets that better.
    pub optimal: bool,
    /// The limits that it breaks.
    pub violations: Vec<Usage>,
    /// If no plan is feasible: limits that are enough to make it so.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conflict: Vec<Limit>,
    /// What is known about it.
    pub status: Status,
    /// `queued` or `thesis`.
    pub model: &'static str,
    /// How it was found, unless it was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<Search>,
    /// How the latency was measured.
    pub simulation: Simulation,
    /// Where the mean latency goes.
    pub breakdown_ms: Option<Breakdown>,
    /// The latency at each sink. There is none where nothing arrived during the run.
    pub sinks: IndexMap<String, Option<Latency>>,
    /// The demand on every resource that it uses.
    pub utilisation: Vec<Usage>,
    /// The buffer that each of an operator's replicas needed in the simulation.
    pub buffers: IndexMap<String, Buffer>,
    /// The goal and its figure, if more was asked than the lowest mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub goal: Option<Goal>,
    /// With a goal: the slowest path from a source to a sink.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub slowest_path: Vec<Stop>,
    /// The price of the nodes in use and of the traffic, if the problem has prices.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_per_hour: Option<f64>,
    /// What the nodes in use draw, if the problem gives their power.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub watts: Option<f64>,
    /// The arguments of `storm rebalance` that apply the counts picked from ranges.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rebalance: Vec<String>,
    /// How it differs from the plan that runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    /// Each application, and whether it runs. The rest of the plan is about those that do.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub applications: Vec<Application>,
    /// How it fares in each scenario.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scenarios: Vec<Scenario>,
    /// `node` or `site`, if it has standbys for the loss of any one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub survives: Option<&'static str>,
    /// For each operator, where each replica goes if its node or its site is lost.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub standby: Standby,
    /// How it fares after the loss of each node or site that runs anything.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub losses: Vec<Loss>,
    /// Reasons to doubt its figures.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cautions: Vec<Caution>,
    /// What an error in the problem's figures would do to its latency, if that was asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sensitivity: Option<Sensitivity>,
    /// The simulated latency at each percentile from the 1st to the 99th. It is not stored.
    #[serde(skip)]
    pub percentiles_ms: Vec<f64>,
    #[serde(skip)]
    pub(crate) evidence: Evidence,
}

impl Plan {
    /// Whether it breaks no limit, and leaves no application out.
    pub fn is_complete(&self) -> bool {
        self.feasible && self.applications.iter().all(|application| application.admitted)
    }
}

/// The standbys for all losses at once, in the shape of a placement. A replica whose loss is excused has
/// no node, and an operator all of whose replicas are such is left out.
pub type Standby = IndexMap<String, Vec<Option<String>>>;

/// One of several applications.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Application {
    /// Its name.
    pub name: String,
    /// Whether its operators are in the placement.
    pub admitted: bool,
    /// Whether it ran before, and does not now.
    pub evicted: bool,
    /// The simulated latency over its sinks.
    pub latency_ms: Option<Latency>,
    /// If it is left out: the limits that the least bad plan with it broke.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lacked: Vec<Usage>,
}

/// The plan in one scenario.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Scenario {
    /// Its name.
    pub name: String,
    /// Whether the plan keeps there every limit that loads decide.
    pub feasible: bool,
    /// The simulated latency over all sinks.
    pub latency_ms: Option<Latency>,
    /// The fullest core, link or replica.
    pub fullest: Option<Usage>,
}

/// The plan after the loss of one node or site.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Loss {
    /// The name of the node or the site.
    pub lost: String,
    /// Whether nothing can mend it, so that it needs no standby.
    pub excused: bool,
    /// If so: an operator there that may run nowhere else.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stranded: Option<String>,
    /// Whether it has a standby that keeps every limit and deadline.
    pub survived: bool,
    /// The nodes to which the standby moves replicas, and how many to each.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub moves_to: IndexMap<String, u32>,
    /// The closed form of the standby, as the goal `mean` counts it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_ms: Option<f64>,
}

/// What is kept to check a plan's claims against.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Evidence {
    /// The part of `cost_ms` that is no part of any latency.
    pub ack_ms: f64,
    /// The closed form's mean latency, without the waits of joins.
    pub closed_form_ms: f64,
    /// The figure of the goal `mean`, if a planner has looked at the plan.
    pub mean_ms: f64,
    /// For each operator that was measured, the age of the messages that it is done with.
    pub ages: Vec<Option<Latency>>,
    pub deadlines: Vec<Deadline>,
}

/// The time that one deadline bounds, as the closed form and the simulator have it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Deadline {
    pub operator: usize,
    /// As in [`Usage`].
    pub scenario: Option<String>,
    pub without: Option<String>,
    pub limit_ms: f64,
    pub percentile: Option<f64>,
    pub closed_form_ms: f64,
    /// The closed form's mean over all paths to the operator.
    pub closed_form_mean_ms: f64,
    /// The percentile. Without one it is the mean, which the slowest path's cannot be under.
    pub simulated_ms: Option<f64>,
    /// How far chance may have moved that figure.
    pub noise_ms: f64,
}

/// A reason to doubt a figure.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Caution {
    /// `short_run`, `near_saturation`, `closed_form_differs` or `unconfirmed`. More may be added.
    pub kind: &'static str,
    /// The operator that it is about, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operator: Option<String>,
    /// All this in a sentence.
    pub message: String,
}

/// The same placement, simulated with figures that are higher.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Sensitivity {
    /// By how much they are higher.
    pub percent: f64,
    /// With all rates higher.
    pub rates: Supposed,
    /// With all instructions and blocking times higher.
    pub work: Supposed,
}

/// The latency under other figures.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Supposed {
    /// Whether the plan could not keep up.
    pub saturates: bool,
    /// There is none if it saturates, or if a short run cannot tell.
    pub latency_ms: Option<Latency>,
    /// The plan's own mean, plus the change by the closed form. There is none if it saturates.
    pub estimate_ms: Option<f64>,
}

/// The processes into which the replicas on each node are divided.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Workers {
    /// For each operator, the number of each replica's process among those on its node.
    pub numbers: IndexMap<String, Vec<u32>>,
    /// Whether a sender with no receiver in its own process prefers those on its node.
    pub prefer_node: bool,
}

/// The most that one replica held at once, in its window, its queue and its firing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Buffer {
    /// In messages.
    pub messages: u32,
    /// In megabytes.
    pub mb: f64,
}

/// What a plan was made for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Goal {
    /// As `--goal` names it.
    pub name: &'static str,
    /// In milliseconds, money for an hour, nodes or watts.
    pub value: f64,
}

/// An operator on a path.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Stop {
    /// Its name.
    pub operator: String,
    /// The node of the replica that the path takes.
    pub node: String,
    /// The age of a message when it is done there.
    pub finish_ms: f64,
}

/// The way from a running plan to another.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Change {
    /// How many of the moves are made for a gain, or to mend a broken limit.
    pub voluntary: usize,
    /// How many are of replicas that are new, or could not stay.
    pub forced: usize,
    /// The goal's figure with only the forced moves. There is none if that breaks a limit.
    pub value_before: Option<f64>,
    /// What the voluntary moves take off that.
    pub gain_percent: Option<f64>,
    /// The longest pause of any replica.
    pub interruption_s: f64,
    /// All of them.
    pub moves: Vec<Move>,
}

/// A replica that starts, stops or goes to another node.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Move {
    /// Its operator.
    pub operator: String,
    /// Which of its replicas, from 0.
    pub replica: u32,
    /// Where it ran, unless it is new.
    pub from: Option<String>,
    /// Where it will run, unless it is removed.
    pub to: Option<String>,
    /// Whether it could not have stayed as it was.
    pub forced: bool,
    /// How long it pauses.
    pub interruption_s: f64,
}

/// One key of some nodes, sites, links or operators.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Limit {
    /// The key of the problem file.
    pub key: &'static str,
    /// `node`, `site`, `link`, `operator` or `scenario`.
    pub of: &'static str,
    /// Which of those. A link is named `from -> to`.
    pub names: Vec<String>,
}

/// What is known about a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// It breaks no limit, and none costs less. This is proven.
    Optimal,
    /// It breaks no limit.
    Feasible,
    /// It is the least bad that the search found. A feasible plan may still exist.
    NoneFound,
    /// It is the least bad that the search found, and no plan is feasible. This is proven.
    Infeasible,
    /// It was given, and breaks a limit.
    BreaksLimits,
}

/// The search that found a plan.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Search {
    /// As `--algorithm` names it.
    pub algorithm: &'static str,
    /// Its seed.
    pub seed: u64,
    /// Moves and whole placements priced.
    pub evaluations: u64,
    /// Whether it was stopped from outside.
    pub interrupted: bool,
}

/// The simulation of a plan.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Simulation {
    /// Why it ended, or never began.
    pub ended: Ending,
    /// Events handled.
    pub events: u64,
    /// Simulated time, with the warm-up.
    pub simulated_s: f64,
}

/// Why a simulation ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    /// The mean's 95% confidence interval is as narrow as was asked.
    Converged,
    /// The event budget ran out first.
    EventBudget,
    /// It was stopped from outside, or by a deadline.
    Interrupted,
    /// The plan cannot keep up, so it has no latency.
    Saturated,
    /// More messages were in flight or queued than there was memory for.
    WorkspaceTooSmall,
}

/// End-to-end latency in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Latency {
    /// The mean.
    pub mean: f64,
    /// The median.
    pub p50: f64,
    /// The 95th percentile.
    pub p95: f64,
    /// The 99th percentile.
    pub p99: f64,
    /// Half the width of the mean's 95% confidence interval, if there was enough data for one.
    pub ci95: Option<f64>,
}

/// The parts of the mean latency in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Breakdown {
    /// Computing and blocking.
    pub running: f64,
    /// Waiting for a replica, a core or a link.
    pub waiting: f64,
    /// Being sent and in flight.
    pub wire: f64,
    /// Waiting in windows and joins.
    pub windows: f64,
}

/// Two names, in the direction of the traffic.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Between {
    /// Where it starts.
    pub from: String,
    /// Where it ends.
    pub to: String,
}

/// The demand on one resource. The names that are present say whose it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Usage {
    /// The operator, for a rule, a deadline, or a replica's time, pin or tags.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operator: Option<String>,
    /// Which of its replicas, from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replica: Option<u32>,
    /// The other operator of a rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other: Option<String>,
    /// The node.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
    /// The site.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<String>,
    /// The link, or the two nodes that have no route.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<Between>,
    /// The stream that has no route.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream: Option<Between>,
    /// The key that sets the limit, or `busy`, `route` or `standby`.
    pub resource: &'static str,
    /// Under `resources`, which one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The scenario in which this is so, unless it is the problem as it is stated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scenario: Option<String>,
    /// The node or the site after whose loss this is so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub without: Option<String>,
    /// What the plan needs.
    pub needed: f64,
    /// What there is, less what others use. There is none where there is no limit.
    pub available: Option<f64>,
    /// `needed` over `available`.
    pub utilisation: Option<f64>,
    /// For a deadline: no plan needs less.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lower_bound: Option<f64>,
    /// For a deadline or a range of replicas: the nearest value that would work.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nearest: Option<f64>,
    /// For a broken limit, all this in a sentence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

impl Usage {
    /// Its utilisation, which is 0 where there is no limit, and infinite where there is no room at all.
    #[doc(hidden)]
    pub fn share(&self) -> f64 {
        self.utilisation.unwrap_or(if self.available.is_some() { f64::INFINITY } else { 0.0 })
    }
}
