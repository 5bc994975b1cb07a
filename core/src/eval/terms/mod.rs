//! The terms of the score: one file for each goal, limit and rule.
//!
//! Every problem has latency, capacity, queueing and buffers, so the [`Evaluator`] posts those
//! itself. The others implement [`Term`], and a problem has only those that its requirements call for.

pub(super) mod buffers;
pub(super) mod capacity;
pub(super) mod latency;
pub(super) mod queueing;

mod affinity;
mod counted;
pub(crate) mod deadline;
mod energy;
pub(crate) mod link_cost;
mod mean_limit;
pub(crate) mod migration;
pub(crate) mod node_cost;
pub(crate) mod outage;
mod pending;
mod power_limit;
mod replica_counts;
pub(super) mod scenarios;
mod spread;
mod tail;
pub(crate) mod watts;

use super::{Evaluator, Usage};
use crate::arena::Arena;
use crate::features::{self, Optional};
use crate::model::Requirements;
use crate::rng::Rng;
use crate::{NodeId, Problem};

/// What the terms add up to. Each term adds to the fields that concern it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tally {
    /// How many rules are broken, and by how many replicas in all.
    pub breaches: u32,
    pub shortfall: u32,
    /// By how much limits are broken in scenarios, in typical replicas. They count as breaches too.
    pub overload: f32,
    /// How many limits on time or power are passed, and by how many billionths of themselves in all.
    pub late: u32,
    pub lateness: u64,
    /// Replicas that move, start or stop without being forced to.
    pub moves: u32,
    /// Replicas beyond the fewest that are allowed.
    pub optional_replicas: u32,
    /// The picoseconds that further replicas add to the mean, because their windows fill more slowly.
    pub window_wait: i64,
    /// The picoseconds by which the scenarios that have a weight raise or lower the mean.
    pub scenarios: i64,
    /// The picoseconds that interruptions add to the mean, when spread over the horizon.
    pub pause: i64,
    /// The goal's figure, unless the goal is the mean: picoseconds, or a scaled price.
    pub value: i64,
    /// In the same unit, a stand-in that changes with every move, where the figure seldom does.
    pub guide: i64,
}

impl Tally {
    /// The figure of the goal `mean`, given the evaluator's cost.
    #[inline]
    pub fn mean(&self, cost: i64) -> i64 {
        cost + self.scenarios + self.window_wait
    }

    /// Adds what rules that are broken by so many replicas each contribute.
    fn add_breaches(&mut self, breaches: &Breaches) {
        self.breaches += breaches.rules;
        self.shortfall += breaches.replicas;
    }

    /// Billionths by which `needed` is over `available`. Less than one is rounding.
    fn excess(needed: f64, available: f64) -> u64 {
        ((needed / available - 1.0) * 1e9).min(1e14) as u64
    }
}

/// A running count of broken rules.
#[derive(Clone, Copy, Default)]
struct Breaches {
    rules: u32,
    replicas: u32,
}

impl Breaches {
    /// Notes that one rule, which `before` replicas broke, is now broken by `after`.
    #[inline]
    fn replace(&mut self, before: u32, after: u32) {
        self.rules = self.rules + u32::from(after > 0) - u32::from(before > 0);
        self.replicas = self.replicas + after - before;
    }
}

/// One replica's part in a move.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Shift {
    pub replica: u16,
    pub from: u16,
    pub to: u16,
}

impl Shift {
    /// The node that it leaves, and the one that it goes to.
    #[inline(always)]
    pub fn nodes(&self) -> (NodeId, NodeId) {
        (NodeId(self.from.into()), NodeId(self.to.into()))
    }
}

/// A move that is being drawn, which a term may add to or replace.
pub(crate) trait Proposal {
    fn shifts(&self) -> &[Shift];
    fn clear(&mut self);
    /// Adds a shift, unless the replica is in the move already, is on that node, or may not go there.
    fn add(&mut self, replica: usize, to: NodeId);
}

/// Something that a move has changed in the evaluator.
#[derive(Clone, Copy)]
pub(crate) enum Change {
    /// The traffic that reaches a replica.
    Inflow(usize),
    /// The queue at a resource, or the load on a site or a link.
    Load(usize),
}

/// What a term needs in order to be up to date.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// Only where the replicas are. So it can price a move before the evaluator makes it.
    Counted,
    /// The evaluator's loads and delays too.
    Derived,
    /// The same, but it is a dear limit, which is only asked once a move has passed the other terms.
    Deferred,
    /// The same, but it is a dear limit that seldom binds, so it is only looked at now and then
    /// until it is found broken. Integer programming calls this a lazy constraint.
    Lazy,
}

/// Why a replica should not go on a node, given the replicas that are counted so far.
#[derive(Clone, Copy, Default)]
pub(crate) struct Objections {
    /// Rules that this would break wherever the remaining replicas go.
    pub hard: u32,
    /// Rules that this would make harder to keep.
    pub soft: u32,
}

/// A goal, limit or rule, with counters that follow each move.
///
/// Counters are integers, or are worked out afresh from integers, so they always equal a recount.
pub(crate) trait Term {
    fn kind(&self) -> Kind {
        Kind::Counted
    }

    /// Whether it is a goal's figure, which a search for the mean leaves out.
    fn is_goal(&self) -> bool {
        false
    }

    /// Whether it has a say in where a standby puts the replicas that are lost.
    fn concerns_standbys(&self) -> bool {
        !self.is_goal()
    }

    /// Whether it has nothing to object to for the time being.
    fn is_dormant(&self) -> bool {
        false
    }

    /// Starts over with no replica placed. The problem's replica counts may have changed.
    fn clear(&mut self, problem: &Problem);

    /// Puts a replica on a node if `sign` is 1, and takes it off if it is -1.
    fn count(&mut self, _problem: &Problem, _replica: usize, _node: NodeId, _sign: i32) {}

    /// Hears of a change in the evaluator, unless the term is [`Kind::Counted`].
    fn note(&mut self, _evaluator: &Evaluator, _change: Change) {}

    /// Takes what it last found broken as out of date, although it has heard of no change there.
    fn doubt_suspects(&mut self, _problem: &Problem) {}

    /// Catches up with what it has heard, and returns the effort.
    fn update(&mut self, _evaluator: &Evaluator) -> u64 {
        0
    }

    /// Adds itself to the score of a whole placement.
    fn add_to(&self, tally: &mut Tally);

    /// Adds no more than it would for any whole placement that includes the replicas counted so far.
    fn add_floor(&self, _tally: &mut Tally) {}

    /// Objects to a node for a replica that is not counted yet. Constructions and proofs ask this.
    fn object(&self, _problem: &Problem, _replica: usize, _node: NodeId, _to: &mut Objections) {}

    /// Whether it is plain that every placement breaks it, whatever the replica counts.
    fn is_hopeless(&self) -> bool {
        false
    }

    /// Whether it matters to the term which of two otherwise equal nodes a replica is on.
    fn tells_apart(&self, _nodes: [NodeId; 2]) -> bool {
        false
    }

    /// Changes a random move, where single shifts could not get past the term.
    fn steer(&self, _evaluator: &Evaluator, _proposal: &mut dyn Proposal, _rng: &mut Rng) {}

    /// The number of places at which it can be broken.
    fn places(&self) -> usize {
        0
    }

    /// What is needed and what there is at one of those places, if the term is about an amount in use.
    fn usage(&self, _evaluator: &Evaluator, _place: usize) -> Option<Usage> {
        None
    }

    /// How it is broken at one of those places, if it is.
    fn violation(&self, evaluator: &Evaluator, place: usize) -> Option<Usage> {
        self.usage(evaluator, place).filter(|usage| usage.broken)
    }
}

/// Which of the terms that some requirements call for are wanted.
#[derive(Clone, Copy)]
pub(crate) struct Scope {
    /// Also those that they do not call for, which gives the most memory that terms can need.
    pub every: bool,
    /// Only those whose figures differ between scenarios.
    pub is_scenario: bool,
}

macro_rules! terms {
    ($($name:ident: $term:ident, $varies:literal, $feature:ident;)*) => {
        /// The terms that some requirements call for. One that is absent takes no memory and no time.
        pub(crate) struct Terms<'a> {
            $(pub(super) $name: Optional<$name::$term<'a>, { features::$feature.room(1) }>,)*
        }

        impl<'a> Terms<'a> {
            pub fn carve(arena: &mut Arena<'a>, asked: &'a Requirements<'a>, scope: Scope) -> Self {
                Self {
                    $($name: Optional::new(
                        features::$feature.is_on
                            && ($varies || !scope.is_scenario)
                            && (scope.every || $name::$term::applies(asked)),
                        || $name::$term::carve(arena, asked),
                    ),)*
                }
            }

            pub fn iter(&self) -> impl Iterator<Item = &dyn Term> {
                [$(self.$name.as_ref().map(|term| term as &dyn Term)),*].into_iter().flatten()
            }

            #[inline(always)]
            pub fn each(&self, mut visit: impl FnMut(&dyn Term)) {
                $(if let Some(term) = self.$name.as_ref() { visit(term) })*
            }

            #[inline(always)]
            pub fn each_mut(&mut self, mut visit: impl FnMut(&mut dyn Term)) {
                $(if let Some(term) = self.$name.as_mut() { visit(term) })*
            }
        }
    };
}

// The flag says whether each scenario has a copy of the term, and the feature which builds have it.
// Terms add to a tally in this order, which matters twice:
// `scenarios` weighs the goal's figure of the terms before it, and `mean_limit` bounds the
// mean that all others have added to.
terms! {
    outage: Outage, false, FLEETS;
    affinity: Affinity, false, RULES;
    spread: Spread, false, RULES;
    counted: Counted, false, FLEETS;
    deadline: Deadlines, true, DEADLINES;
    pending: Pending, true, RULES;
    power_limit: PowerLimit, true, GOALS;
    tail: Tail, true, GOALS;
    link_cost: LinkCost, true, GOALS;
    energy: LoadWatts, true, GOALS;
    scenarios: Scenarios, false, FLEETS;
    node_cost: NodeCost, false, GOALS;
    migration: Migration, false, BASE;
    replica_counts: ReplicaCounts, false, RANGES;
    mean_limit: MeanLimit, false, DEADLINES;
}
