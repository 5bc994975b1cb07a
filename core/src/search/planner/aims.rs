//! What a plan is for, beyond a low mean latency within the limits.

use crate::arena::Arena;
use crate::spec::{AMOUNT, Bounds, numbered};
use crate::{Error, Item, NodeId, OperatorId, Options, Problem, Resource};
use bytemuck::{Pod, Zeroable};

numbered! {
    /// What to make as low as possible. Ties go to the lower mean latency.
    Goal {
        /// The mean latency, with sinks weighted by their [`Wish::priority`]. Its value leaves out the
        /// waiting in windows that no plan avoids, as the cost does.
        #[default]
        Mean = 0,
        /// The time at which the last sink finishes, by the slowest path to it.
        SlowestPath = 1,
        /// The simulated 95th percentile of the latency.
        P95 = 2,
        /// The simulated 99th percentile of the latency.
        P99 = 3,
        /// The price of an hour, for the nodes in use and the traffic on links.
        Money = 4,
        /// The number of nodes in use.
        Nodes = 5,
    }
}

impl Goal {
    /// Whether its value is in milliseconds.
    pub const fn is_latency(self) -> bool {
        !matches!(self, Self::Money | Self::Nodes)
    }

    /// For a percentile: its fraction, and how many deviations above the mean it tends to lie.
    pub(super) const fn tail(self) -> Option<(f64, f64)> {
        match self {
            Self::P95 => Some((0.95, 1.8)),
            Self::P99 => Some((0.99, 3.0)),
            _ => None,
        }
    }
}

/// The settings of a [`Planner`](super::Planner).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Policy {
    /// The search that it builds on. Only `Auto` and `Exact` pursue the goal; the rest are baselines.
    pub search: Options,
    /// What to make as low as possible.
    pub goal: Goal,
    /// The fraction of every core, link and replica to keep free.
    pub headroom: f64,
    /// The most replicas that may be moved, added or removed without being forced to.
    pub max_moves: Option<u32>,
    /// The running plan stays, unless another is better by this fraction after paying for its moves.
    pub min_gain: f64,
    /// How long the next plan is expected to run. An interruption is spread over this time.
    pub horizon_s: f64,
    /// How long all replicas on a node pause when it gains or loses one.
    pub restart_s: f64,
    /// The most rules that will be added.
    pub rules: u32,
    /// Room for simulated messages in flight or queued at once.
    pub messages: u32,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            search: Options::default(),
            goal: Goal::Mean,
            headroom: 0.0,
            max_moves: None,
            min_gain: 0.02,
            horizon_s: 3600.0,
            restart_s: 0.0,
            rules: 0,
            messages: 4096,
        }
    }
}

impl Policy {
    pub(super) fn check(&self, problem: &Problem) -> Result<(), Error> {
        Bounds(0.0, 0.99).check(Item::Options, "headroom", self.headroom)?;
        Bounds(0.0, 1.0).check(Item::Options, "min_gain", self.min_gain)?;
        Bounds(1.0, 1e9).check(Item::Options, "horizon_s", self.horizon_s)?;
        Bounds(0.0, 1e6).check(Item::Options, "restart_s", self.restart_s)?;
        Bounds(0.0, 1e6).check(Item::Options, "rules", self.rules.into())?;
        self.search.check(problem)
    }
}

/// What is asked of one operator.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Wish {
    /// Lets the planner pick from this many replicas up to the number that the problem has.
    pub min_replicas: Option<u32>,
    /// Its replicas must be at this many different sites, or more.
    pub min_sites: u32,
    /// What each replica takes along when it moves.
    pub state_mb: f64,
    /// For a sink: the longest that the slowest path to it may take.
    pub deadline_ms: Option<f64>,
    /// For a sink: at 1, its own mean counts as much as the mean over all sinks.
    pub priority: f64,
    /// For a source: the most messages that may await their ack, over all its replicas.
    pub max_pending: Option<f64>,
}

impl Wish {
    /// Checks each figure's range for an operator of up to `replicas`, blaming `item`.
    pub fn check(&self, item: Item, replicas: u32) -> Result<(), Error> {
        let most = f64::from(replicas);
        Bounds(1.0, most).check(item, "min_replicas", self.min_replicas.map_or(most, f64::from))?;
        Bounds(0.0, most).check(item, "min_sites", self.min_sites.into())?;
        Bounds(0.0, 1e6).check(item, "state_mb", self.state_mb)?;
        Bounds(1e-6, 1e9).check(item, "deadline_ms", self.deadline_ms.unwrap_or(1.0))?;
        Bounds(1.0, 1e15).check(item, "max_pending", self.max_pending.unwrap_or(1.0))?;
        Bounds(0.0, 1e6).check(item, "priority", self.priority)
    }
}

/// Checks the range of a node's or a link's price, blaming `item`.
#[doc(hidden)]
pub fn check_price(item: Item, price: f64) -> Result<(), Error> {
    let key = if matches!(item, Item::Node(_)) { "cost_per_hour" } else { "cost_per_gb" };
    AMOUNT.check(item, key, price)
}

/// Which operators may share a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// Each replica of either is on a node with a replica of the other.
    Together(OperatorId, OperatorId),
    /// No node has a replica of both. With the same operator twice, no node has two of its replicas.
    Apart(OperatorId, OperatorId),
    /// All replicas of both are on one node, as the ends of a stream that cannot leave a process must be.
    SameWorker(OperatorId, OperatorId),
}

impl Rule {
    /// The two operators that it is about.
    pub const fn operators(self) -> [OperatorId; 2] {
        let (Self::Together(one, other) | Self::Apart(one, other) | Self::SameWorker(one, other)) =
            self;
        [one, other]
    }

    pub(super) const fn resource(self) -> Resource {
        match self {
            Self::Together(..) => Resource::Together,
            Self::Apart(..) => Resource::Apart,
            Self::SameWorker(..) => Resource::SameWorker,
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RuleRecord {
    pub operators: [u16; 2],
    /// The [`Resource`] that a breach of it is reported as.
    pub resource: u16,
}

impl RuleRecord {
    pub fn is(&self, kind: Resource) -> bool {
        self.resource == kind as u16
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct WishRecord {
    pub state_mb: f64,
    /// Zero for none.
    pub deadline_ms: f64,
    pub priority: f32,
    pub min_replicas: u16,
    pub min_sites: u16,
    /// How many replicas it has in the running plan.
    pub running: u32,
    /// Operators that must all be on one node have the same number here. Others have zero.
    pub group: u32,
    /// Zero for none.
    pub max_pending: f64,
}

/// The problem, with the most replicas that each operator may have, and all that is asked of it.
pub(super) struct Aims<'a> {
    pub template: &'a Problem<'a>,
    pub policy: Policy,
    pub wishes: &'a mut [WishRecord],
    pub node_prices: &'a mut [f64],
    pub hop_prices: &'a mut [f64],
    pub rules: &'a mut [RuleRecord],
    pub rule_count: usize,
    /// Where each of the template's replicas runs now.
    pub running: &'a mut [NodeId],
    pub is_running: bool,
    pub scenario: Option<super::Scenario>,
}

impl<'a> Aims<'a> {
    pub fn carve(arena: &mut Arena<'a>, template: &'a Problem<'a>, policy: &Policy) -> Self {
        let wishes: &mut [WishRecord] = arena.take(template.operator_count());
        for (wish, op) in wishes.iter_mut().zip(template.graph.ops.iter()) {
            wish.min_replicas = op.replica_count;
        }
        let running = arena.take(template.replica_count());
        running.fill(NodeId::NONE);
        Self {
            template,
            policy: *policy,
            wishes,
            node_prices: arena.take(template.node_count()),
            hop_prices: arena.take(template.network.hops.len()),
            rules: arena.take(policy.rules as usize),
            rule_count: 0,
            running,
            is_running: false,
            scenario: None,
        }
    }

    pub fn rules(&self) -> &[RuleRecord] {
        &self.rules[..self.rule_count]
    }

    /// Notes that two operators, and all that are in a group with either, must be on one node.
    pub fn join_groups(&mut self, one: usize, other: usize) {
        let [kept, dropped] = [one, other].map(|index| match self.wishes[index].group {
            0 => index as u32 + 1,
            group => group,
        });
        (self.wishes[one].group, self.wishes[other].group) = (kept, kept);
        self.wishes
            .iter_mut()
            .filter(|wish| wish.group == dropped)
            .for_each(|wish| wish.group = kept);
    }

    /// The fewest and the most replicas that an operator may have.
    pub fn range(&self, operator: usize) -> [u16; 2] {
        [self.wishes[operator].min_replicas, self.template.graph.ops[operator].replica_count]
    }

    pub fn has_ranges(&self) -> bool {
        (0..self.wishes.len()).map(|operator| self.range(operator)).any(|[min, max]| min < max)
    }

    /// The nearest count in range to the one that runs.
    pub fn running_count(&self, operator: usize) -> u16 {
        let [min, max] = self.range(operator);
        self.wishes[operator].running.clamp(min.into(), max.into()) as u16
    }

    pub fn is_lost(&self, node: NodeId) -> bool {
        self.scenario == Some(super::Scenario::Lost(node))
    }

    /// Whether a replica of `operator` can stay on `node`.
    pub fn may_stay(&self, operator: usize, node: NodeId) -> bool {
        node != NodeId::NONE
            && !self.is_lost(node)
            && self.template.admits(&self.template.graph.ops[operator], node)
    }
}
