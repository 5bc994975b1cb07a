//! One plan, measured against all that is asked of it.

use super::aims::{Aims, Goal};
use super::score::Score;
use super::timing::{self, Finish};
use super::upheaval::{self, Move, Upheaval};
use super::{Scenario, pending, rules};
use crate::arena::Arena;
use crate::eval::Evaluator;
use crate::model::network::{PER_NODE, SLOTS};
use crate::search::moves::trial::{self, BREACH};
use crate::search::space::Space;
use crate::{Error, NodeId, OperatorId, Problem, Resource, Subject, Usage, fixed};
use bytemuck::Zeroable;

/// Gigabytes in an hour, for each Mbit/s.
const GB_PER_HOUR: f64 = 3600.0 / 8000.0;

/// A plan's figures, the rules that it breaks and the moves that lead to it.
pub struct Assessment<'a> {
    pub(super) space: Space<'a, 'a>,
    pub(super) aims: &'a Aims<'a>,
    pub(super) upheaval: Upheaval<'a>,
    finishes: &'a mut [Finish],
    /// Of all sinks together.
    finish: Finish,
    limits: &'a mut [i64],
    /// The wait for each operator's window.
    windows_ms: &'a mut [f64],
    /// What more replicas than the fewest add to those waits, by share.
    window_wait_ms: f64,
    /// For each source with a limit on them, its messages that await their ack.
    pending: &'a mut [f64],
    /// Where the replicas of a group were before it moved. Empty without rules.
    pub(super) origins: &'a mut [NodeId],
    has_rules: bool,
    has_deadlines: bool,
    has_pending_limits: bool,
}

impl<'a> Assessment<'a> {
    pub(super) fn carve(
        arena: &mut Arena<'a>,
        problem: &'a Problem<'a>,
        aims: &'a Aims<'a>,
    ) -> Self {
        Self {
            space: Space::new(Evaluator::carve(arena, problem), arena),
            aims,
            upheaval: Upheaval::carve(arena, problem, aims),
            finishes: arena.take(problem.replica_count()),
            finish: Finish::zeroed(),
            limits: arena.copy(problem.network.capacity),
            windows_ms: arena.take(problem.operator_count()),
            window_wait_ms: 0.0,
            pending: arena.take(problem.operator_count()),
            origins: arena.take(if aims.policy.rules > 0 { problem.replica_count() } else { 0 }),
            has_rules: aims.rule_count > 0 || aims.wishes.iter().any(|wish| wish.min_sites > 0),
            has_deadlines: aims.wishes.iter().any(|wish| wish.deadline_ms > 0.0),
            has_pending_limits: aims.wishes.iter().any(|wish| wish.max_pending > 0.0),
        }
    }

    /// Must come before anything is posted.
    pub(super) fn prepare(&mut self) {
        let (aims, graph) = (self.aims, &self.space.problem().graph);
        let by_share = |waits_ms: &[f64]| -> f64 {
            graph
                .ops
                .iter()
                .zip(waits_ms)
                .map(|(op, wait_ms)| op.share as f64 / fixed::ONE as f64 * wait_ms)
                .sum()
        };
        timing::window_waits(&aims.template.graph, &|index| aims.range(index)[0], self.windows_ms);
        let unavoidable_ms = by_share(self.windows_ms);
        timing::window_waits(graph, &|index| graph.ops[index].replica_count, self.windows_ms);
        self.window_wait_ms = (by_share(self.windows_ms) - unavoidable_ms).max(0.0);
        let (limits, headroom) = (core::mem::take(&mut self.limits), self.aims.policy.headroom);
        Problem::leave_free(self.space.problem().network.first_site_resource, limits, headroom);
        self.space.evaluator.loads.keep_free(limits, headroom);
    }

    /// By the closed form, which for a percentile is a guess.
    pub(super) fn score(&mut self, goal: Goal) -> Score {
        self.count_pending();
        if self.has_deadlines || goal == Goal::SlowestPath || goal.tail().is_some() {
            self.time();
        }
        let mut faults = trial::penalty(&self.space).into();
        if self.has_rules {
            let shortfall = |breach: Usage| f64::from(BREACH) + breach.needed - breach.available;
            faults += rules::breaches(self.evaluator(), self.aims).map(shortfall).sum::<f64>();
            self.space.evaluator.effort +=
                (self.aims.rule_count + self.aims.wishes.len() / 8) as u64;
        }
        faults += self.lost().map_or(0.0, |(_, replicas)| replicas);
        if !goal.is_latency() {
            self.space.evaluator.effort +=
                (self.aims.node_prices.len() + self.aims.hop_prices.len()) as u64 / 4;
        }
        let mean_ms = self.evaluator().loads.cost() as f64 / fixed::PS_PER_MS + self.window_wait_ms;
        Score {
            faults,
            lateness: self
                .missed_deadlines()
                .chain(self.throttled_sources())
                .map(|late| late.needed / late.available - 1.0)
                .sum(),
            value: match (goal, goal.tail()) {
                (_, Some((_, deviations))) => self.finish.tail(deviations),
                (Goal::SlowestPath, _) => self.finish.slowest,
                (Goal::Money, _) => self.cost_per_hour(),
                (Goal::Nodes, _) => self.nodes_in_use().count() as f64,
                _ => mean_ms,
            },
            mean_ms,
            pause_ms: self.upheaval.pause_ms(&mut self.space.evaluator),
            moves: self.upheaval.moves as u32,
            replicas: self.evaluator().at.len() as u32,
        }
    }

    /// A lost node that still has replicas. The ledger sees only those that are not external.
    fn lost(&self) -> Option<(NodeId, f64)> {
        let Some(Scenario::Lost(node)) = self.aims.scenario else { return None };
        Some((node, self.evaluator().residents.count(node) as f64))
            .filter(|&(_, replicas)| replicas > 0.0)
    }

    /// It overwrites the finishes, so it must come before [`Self::time`].
    fn count_pending(&mut self) {
        if !self.has_pending_limits {
            return;
        }
        for (source, wish) in self.aims.wishes.iter().enumerate() {
            if wish.max_pending > 0.0 {
                self.pending[source] =
                    pending::pending(&mut self.space.evaluator, source, self.finishes);
            }
        }
    }

    fn throttled_sources(&self) -> impl Iterator<Item = Usage> {
        let looked_at = if self.has_pending_limits { usize::MAX } else { 0 };
        let sources = self.aims.wishes.iter().zip(self.pending.iter()).enumerate().take(looked_at);
        sources.filter(|(_, (wish, pending))| **pending > wish.max_pending).map(
            |(index, (wish, &pending))| {
                let subject = Subject::Operator(OperatorId::at(index));
                Usage::breach(subject, Resource::Pending, pending, wish.max_pending)
            },
        )
    }

    pub(super) fn time_deadlines(&mut self) {
        self.count_pending();
        if self.has_deadlines {
            self.time();
        }
    }

    fn time(&mut self) {
        self.finish =
            timing::propagate(&mut self.space.evaluator, self.windows_ms, None, self.finishes);
    }

    /// Its closed-form cost and its loads, with priorities and headroom applied.
    pub fn ledger(&self) -> &crate::Ledger<'a> {
        bytemuck::TransparentWrapper::wrap_ref(&self.space.evaluator)
    }

    pub(super) fn evaluator(&self) -> &Evaluator<'a, 'a> {
        &self.space.evaluator
    }

    /// Its goal's figure by the closed form. For a percentile that is only a guess.
    pub fn value(&mut self) -> f64 {
        self.score(self.aims.policy.goal).value
    }

    /// Moves one replica, to see what that would do.
    pub fn relocate(&mut self, replica: usize, to: NodeId) -> Result<(), Error> {
        self.space.evaluator.relocate(replica, to)?;
        self.upheaval.recount(&self.space.evaluator);
        self.time_deadlines();
        Ok(())
    }

    /// The limits, rules and deadlines that it breaks.
    pub fn violations(&self) -> impl Iterator<Item = Usage> {
        // Listing the limits looks at every resource, which a feasible plan is spared.
        let limits = if self.evaluator().is_feasible() { 0 } else { usize::MAX };
        let lost = self.lost().map(|(node, replicas)| {
            Usage::breach(Subject::Node(node), Resource::Operators, replicas, 0.0)
        });
        self.evaluator()
            .violations()
            .take(limits)
            .chain(lost.filter(|_| limits == 0))
            .chain(rules::breaches(self.evaluator(), self.aims))
            .chain(self.missed_deadlines())
            .chain(self.throttled_sources())
    }

    fn missed_deadlines(&self) -> impl Iterator<Item = Usage> {
        let wishes = self.aims.wishes.iter().enumerate().take(if self.has_deadlines {
            usize::MAX
        } else {
            0
        });
        wishes.filter(|(_, wish)| wish.deadline_ms > 0.0).filter_map(|(index, wish)| {
            let finish_ms = self.finish_ms(OperatorId::at(index))?;
            let subject = Subject::Operator(OperatorId::at(index));
            (finish_ms > wish.deadline_ms * (1.0 + 1e-9)).then_some(Usage::breach(
                subject,
                Resource::Deadline,
                finish_ms,
                wish.deadline_ms,
            ))
        })
    }

    /// When an operator is done with a message that took the slowest path, with mean waits.
    fn finish_ms(&self, operator: OperatorId) -> Option<f64> {
        let finishes = &self.finishes[self.space.problem().replicas_of(operator)?];
        finishes
            .iter()
            .map(|finish| finish.slowest)
            .reduce(f64::max)
            .filter(|&slowest| slowest >= 0.0)
    }

    /// The slowest path of all, from its sink backwards: each operator, its node and its finish.
    pub fn slowest_path(&mut self) -> impl Iterator<Item = (OperatorId, NodeId, f64)> {
        self.time();
        let replicas = core::iter::successors(self.finish.sender(), |&replica| {
            self.finishes[replica].sender()
        });
        replicas.map(|replica| {
            let operator = OperatorId(self.space.problem().graph.owner[replica].into());
            (operator, self.evaluator().at[replica], self.finishes[replica].slowest)
        })
    }

    /// An operator's parts of the mean latency: in its windows, in its firings, and on its way out.
    /// Queueing counts where it happens.
    pub fn parts_ms(&self, operator: OperatorId) -> Option<[f64; 3]> {
        let (ledger, graph) = (self.evaluator(), &self.space.problem().graph);
        let (op, mut parts) = (graph.ops.get(operator.index())?, [0.0; 3]);
        for replica in op.replicas() {
            parts[0] += ledger.share_of(replica) * self.windows_ms[operator.index()];
            parts[1] += ledger.share_of(replica) * ledger.firing_delay(replica).total_ms;
        }
        for &stream in graph.outgoing_data(op) {
            parts[2] +=
                graph.edge(stream).share as f64 / fixed::ONE as f64 * ledger.mean_delay_ms(stream);
        }
        Some(parts)
    }

    /// The nodes that run anything but external operators, with how many replicas.
    pub(super) fn nodes_in_use(&self) -> impl Iterator<Item = (usize, i64)> {
        let loads =
            self.evaluator().loads.load.chunks(PER_NODE).take(self.space.problem().node_count());
        loads
            .map(|load| load[SLOTS] / fixed::UNIT)
            .enumerate()
            .filter(|&(_, replicas)| replicas > 0)
    }

    /// The price of the nodes in use, and of the traffic on links.
    pub fn cost_per_hour(&self) -> f64 {
        let traffic =
            &self.evaluator().loads.load[self.space.problem().network.first_hop_resource..];
        let links: f64 = traffic
            .iter()
            .zip(self.aims.hop_prices.iter())
            .map(|(&load, price)| load as f64 * price)
            .sum();
        let nodes: f64 = self.nodes_in_use().map(|(node, _)| self.aims.node_prices[node]).sum();
        nodes + links * GB_PER_HOUR / fixed::UNIT as f64
    }

    /// How it differs from the running plan.
    pub fn moves(&self) -> impl Iterator<Item = Move> {
        upheaval::moves(self.aims, self.evaluator())
    }
}
