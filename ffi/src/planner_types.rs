//! The planner's structs and constants, and their conversions.

use crate::boundary::{Growable, Outcome, refuse};
use crate::codes::EDGEDAG_ERROR_NO_RESULT;
use crate::convert::{self, given, known, unused};
use crate::inputs::{EDGEDAG_NONE, edgedag_search_options, growable};
use crate::outputs::*;
use bytemuck::{Pod, Zeroable};
use edgedag_core::planner::{Found, Goal, Move, Planner, Policy, Scenario, Survive, Wish};
use edgedag_core::{NodeId, Resource, Subject, Usage, Verdict};

/// Goal: the mean latency, with sinks weighted by their priority.
pub const EDGEDAG_GOAL_MEAN: u32 = 0;
/// Goal: the time at which the last sink finishes.
pub const EDGEDAG_GOAL_SLOWEST_PATH: u32 = 1;
/// Goal: the simulated 95th percentile.
pub const EDGEDAG_GOAL_P95: u32 = 2;
/// Goal: the simulated 99th percentile.
pub const EDGEDAG_GOAL_P99: u32 = 3;
/// Goal: the price of an hour.
pub const EDGEDAG_GOAL_MONEY: u32 = 4;
/// Goal: the number of nodes in use.
pub const EDGEDAG_GOAL_NODES: u32 = 5;
/// Goal: the watts that the nodes in use draw.
pub const EDGEDAG_GOAL_ENERGY: u32 = 6;

/// Rule: each replica of either operator is on a node with a replica of the other.
pub const EDGEDAG_RULE_TOGETHER: u32 = 0;
/// Rule: no node has a replica of both, or for one operator, two of its replicas.
pub const EDGEDAG_RULE_APART: u32 = 1;
/// Rule: all replicas of both operators are on one node.
pub const EDGEDAG_RULE_SAME_WORKER: u32 = 2;

/// Scenario: the cluster is as described.
pub const EDGEDAG_SUPPOSE_NOTHING: u32 = 0;
/// Scenario: a node runs nothing any more.
pub const EDGEDAG_SUPPOSE_LOST: u32 = 1;
/// Scenario: a node, a site or a link has twice as much of one resource.
pub const EDGEDAG_SUPPOSE_DOUBLED: u32 = 2;

/// Survive: the plan needs no standbys.
pub const EDGEDAG_SURVIVE_NOTHING: u32 = 0;
/// Survive: the loss of any one node.
pub const EDGEDAG_SURVIVE_NODE: u32 = 1;
/// Survive: the loss of all the nodes of any one site.
pub const EDGEDAG_SURVIVE_SITE: u32 = 2;

/// Status: no plan is better than the one found. This is proven.
pub const EDGEDAG_STATUS_OPTIMAL: u32 = 1;
/// Status: a plan was found.
pub const EDGEDAG_STATUS_FEASIBLE: u32 = 2;
/// Status: the time ran out before a plan was found.
pub const EDGEDAG_STATUS_OUT_OF_TIME: u32 = 3;
/// Status: the search came to its own end without a plan. One may still exist.
pub const EDGEDAG_STATUS_NONE_FOUND: u32 = 4;
/// Status: no plan exists. This is proven.
pub const EDGEDAG_STATUS_INFEASIBLE: u32 = 5;

/// Returns which fraction of the time allowed has passed. It must make no call on the handle.
pub type edgedag_clock = Option<unsafe extern "C" fn(context: *mut core::ffi::c_void) -> f32>;

/// The settings of a planner.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct edgedag_policy {
    /// `sizeof(edgedag_policy)`.
    pub size: u32,
    /// An `EDGEDAG_GOAL_`.
    pub goal: u32,
    /// The most voluntary moves. Default no limit. `EDGEDAG_NONE` allows none.
    pub max_moves: u32,
    /// The most rules that will be added. Default 256.
    pub rules: u32,
    /// For a percentile, simulated messages in flight or queued at once. Default 4096.
    pub messages: u32,
    /// Must be 0.
    pub reserved: u32,
    /// The fraction of every core, link and replica to keep free.
    pub headroom: f64,
    /// Nothing moves of its own accord to gain less than this fraction. Default 0.02.
    pub min_gain: f64,
    /// How long the next plan is expected to run. Default 3600.
    pub horizon_s: f64,
    /// How long all replicas on a node pause when it gains or loses one.
    pub restart_s: f64,
    /// The number of counted resources, at most 64.
    pub resources: u32,
    /// The most scenarios that will be added, at most 32.
    pub scenarios: u32,
    /// The most factors that all of those will have together.
    pub factors: u32,
    /// The most applications that will be added.
    pub applications: u32,
    /// The most running applications that may be stopped to admit more important ones.
    pub max_evictions: u32,
    /// An `EDGEDAG_SURVIVE_`.
    pub survive: u32,
    /// The most that the goal mean may come to, whatever the goal is. Default no limit.
    pub max_mean_ms: f64,
}

/// What is asked of one operator.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct edgedag_wish {
    /// `sizeof(edgedag_wish)`.
    pub size: u32,
    /// Lets the planner pick from this many replicas up to the operator's `replicas`.
    pub min_replicas: u32,
    /// Its replicas must be at this many different sites, or more.
    pub min_sites: u32,
    /// Must be 0.
    pub reserved: u32,
    /// What each replica takes along when it moves.
    pub state_mb: f64,
    /// The longest that the slowest path to it may take. Default no limit.
    pub deadline_ms: f64,
    /// For a sink: at 1, its own mean counts as much as the mean over all sinks.
    pub priority: f64,
    /// For a source: the most messages that may await their ack, over all replicas. Default no limit.
    pub max_pending: f64,
}

/// What is known about the plan that a planner has found.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct edgedag_outcome {
    /// `sizeof(edgedag_outcome)`.
    pub size: u32,
    /// 1 if it breaks no limit, rule or deadline.
    pub feasible: u32,
    /// 1 if it is proven best for the goal or, if it is not feasible, that no plan is.
    pub proven: u32,
    /// The length of its placement.
    pub replicas: u32,
    /// The goal's figure.
    pub value: f64,
    /// The same with only the forced moves. Infinite if that is not feasible, or nothing runs.
    pub value_before: f64,
    /// Moves and whole placements priced.
    pub evaluations: u64,
    /// The figure that the goal mean would have, in which sinks count by their "priority".
    pub mean_ms: f64,
    /// An `EDGEDAG_STATUS_`: what is known about placing all that was asked.
    pub status: u32,
    /// The applications that the plan leaves out. `feasible` and the figures are about the others.
    pub left_out: u32,
    /// No feasible plan has a lower cost.
    pub lower_bound_ms: f64,
}

impl edgedag_outcome {
    pub(crate) fn of(planner: &Planner) -> Outcome<Self> {
        let Found { outcome, status } =
            planner.found().map_or(refuse(EDGEDAG_ERROR_NO_RESULT), Ok)?;
        Ok(Self {
            size: 0,
            feasible: outcome.verdict.is_feasible().into(),
            proven: matches!(outcome.verdict, Verdict::Optimal | Verdict::Infeasible).into(),
            replicas: planner.counts().sum(),
            value: outcome.value,
            value_before: outcome.value_before.unwrap_or(f64::INFINITY),
            evaluations: outcome.evaluations,
            mean_ms: outcome.mean_ms,
            status: status as u32,
            left_out: planner.left_out(),
            lower_bound_ms: outcome.lower_bound_ms.unwrap_or(0.0),
        })
    }
}

/// A replica that starts, stops or goes to another node.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct edgedag_move {
    /// `sizeof(edgedag_move)`.
    pub size: u32,
    /// Its operator.
    pub operator_index: u32,
    /// Its number among the operator's replicas.
    pub replica: u32,
    /// Where it runs now, or `EDGEDAG_NONE`.
    pub from: u32,
    /// Where it will run, or `EDGEDAG_NONE` if it is removed.
    pub to: u32,
    /// 1 if it could not have stayed as it was.
    pub forced: u32,
    /// How long it pauses.
    pub interruption_s: f64,
}

growable!(edgedag_policy = 56, edgedag_wish = 40, edgedag_outcome = 40, edgedag_move = 32);

impl edgedag_policy {
    pub(crate) fn convert(&self, options: &edgedag_search_options) -> Outcome<Policy> {
        let mut policy = Policy::default();
        (policy.search, policy.goal) =
            (convert::search_options(options)?, known(Goal::from_code(self.goal))?);
        policy.max_moves = convert::at_most(self.max_moves);
        (policy.rules, policy.messages) =
            (given(self.rules).unwrap_or(256), given(self.messages).unwrap_or(policy.messages));
        (policy.headroom, policy.restart_s) = (self.headroom, self.restart_s);
        policy.min_gain = given(self.min_gain).unwrap_or(policy.min_gain);
        policy.horizon_s = given(self.horizon_s).unwrap_or(policy.horizon_s);
        (policy.resources, policy.scenarios, policy.factors) =
            (self.resources, self.scenarios, self.factors);
        (policy.applications, policy.max_evictions) = (self.applications, self.max_evictions);
        (policy.survive, policy.max_mean_ms) =
            (known(Survive::from_code(self.survive))?, given(self.max_mean_ms));
        unused(self.reserved).map(|()| policy)
    }
}

impl edgedag_wish {
    pub(crate) fn convert(&self) -> Outcome<Wish> {
        let mut wish = Wish::default();
        (wish.min_replicas, wish.min_sites) = (given(self.min_replicas), self.min_sites);
        (wish.state_mb, wish.deadline_ms, wish.priority) =
            (self.state_mb, given(self.deadline_ms), self.priority);
        wish.max_pending = given(self.max_pending);
        unused(self.reserved).map(|()| wish)
    }
}

impl From<Move> for edgedag_move {
    fn from(one: Move) -> Self {
        let [from, to] = [one.from, one.to].map(|node| node.map_or(EDGEDAG_NONE, |node| node.0));
        let Move { replica, interruption_s, .. } = one;
        Self {
            size: 0,
            operator_index: one.operator.0,
            replica,
            from,
            to,
            forced: one.forced.into(),
            interruption_s,
        }
    }
}

pub(crate) fn scenario(kind: u32, what: &edgedag_usage) -> Outcome<Scenario> {
    use Resource::*;
    if (kind, what.subject) == (EDGEDAG_SUPPOSE_LOST, EDGEDAG_SUBJECT_NODE) {
        return Ok(Scenario::Lost(NodeId(what.index)));
    }
    let Usage { subject, resource, .. } = known(what.convert())?;
    let has_limits = matches!(
        subject,
        Subject::Node(_) | Subject::Offer { .. } | Subject::Site(_) | Subject::Link(_)
    );
    let is_amount = matches!(
        resource,
        Cpu | BandwidthOut
            | BandwidthIn
            | Memory
            | Operators
            | Bandwidth
            | Medium
            | Watts
            | Counted
    );
    known(
        (kind == EDGEDAG_SUPPOSE_DOUBLED && has_limits && is_amount)
            .then_some(Scenario::Doubled(subject, resource)),
    )
}
