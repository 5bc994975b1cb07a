//! One given plan, measured against all that is asked of it.

use super::construction::greedy::Greedy;
use super::{Layout, Options, Space};
use crate::arena::Arena;
use crate::eval::Finish;
use crate::eval::terms::deadline::bounded_ms;
use crate::eval::terms::{link_cost, migration, watts};
use crate::eval::{Depth, Evaluator, Ledger, Objective, Pursuit, Scorer, Timing, Usage};
use crate::model::{Requirements, Variant};
use crate::{Error, NodeId, OperatorId, Problem, fixed};
use bytemuck::TransparentWrapper;

/// A plan's figures, the rules that it breaks and the moves that lead to it.
pub struct Assessment<'a> {
    asked: &'a Requirements<'a>,
    space: Space<'a, 'a>,
    scorer: Scorer<'a>,
    timing: Timing<'a>,
}

/// The memory that [`assess`] needs, whatever is asked of the template.
pub(crate) fn assessment_words(asked: &Requirements) -> usize {
    let template = asked.template;
    let words = Arena::measure(|arena| {
        (Variant::carve(arena, template), Assessment::carve(arena, asked, template, true))
    });
    words + Evaluator::variant_words(template)
}

/// Prices a layout with all rates scaled, after placing greedily what it leaves unplaced.
pub(crate) fn assess<T>(
    asked: &Requirements,
    layout: &Layout,
    rate_factor: f64,
    memory: &mut [u64],
    look: impl FnOnce(&mut Assessment) -> T,
) -> Result<T, Error> {
    let mut arena = Arena::new(memory);
    let mut variant = Variant::carve(&mut arena, asked.template);
    arena.check()?;
    variant.adapt(asked, rate_factor)?;
    variant.set_counts(asked, layout.counts)?;
    let problem = variant.lend();
    let mut arena = Arena::new(arena.take_dirty(arena.spare()));
    let mut plan = Assessment::carve(&mut arena, asked, &problem, false);
    arena.check()?;
    let placed = layout.placement(asked.template).enumerate();
    placed.for_each(|(replica, node)| plan.space.put(replica, node, true));
    plan.space.find_movable();
    let _ = Greedy::new(None).step(&mut plan.space, &Options::default(), u64::MAX);
    plan.scorer.pursue(Pursuit::Goal, true);
    plan.scorer.clear(&problem);
    let placed = plan.space.evaluator.placement().iter().enumerate();
    placed.for_each(|(replica, &node)| plan.scorer.count(&problem, replica, node, 1));
    plan.scorer.update(&mut plan.space.evaluator, Depth::Full);
    plan.timing.watch(&problem.graph, |_| true);
    Ok(look(&mut plan))
}

impl<'a> Assessment<'a> {
    fn carve(
        arena: &mut Arena<'a>,
        asked: &'a Requirements<'a>,
        problem: &'a Problem<'a>,
        every_term: bool,
    ) -> Self {
        let mut evaluator = Evaluator::carve(arena, problem);
        let limits = arena.take_dirty(problem.network.capacity.len());
        problem.write_limits(asked.aim.headroom, limits);
        evaluator.loads.keep_free(limits, asked.aim.headroom);
        evaluator.log_changes(arena);
        Self {
            asked,
            space: Space::new(evaluator, arena),
            scorer: Scorer::carve(arena, asked, every_term),
            timing: Timing::carve(arena, problem),
        }
    }

    /// Its closed-form cost and its loads, with priorities and headroom applied.
    pub fn ledger(&self) -> &Ledger<'a> {
        Ledger::wrap_ref(&self.space.evaluator)
    }

    /// Its goal's figure by the closed form. For a percentile that is only a guess.
    pub fn value(&mut self) -> f64 {
        self.scorer.figures(&mut self.space.evaluator).value
    }

    /// Moves one replica, to see what that would do.
    pub fn relocate(&mut self, replica: usize, to: NodeId) -> Result<(), Error> {
        let evaluator = &mut self.space.evaluator;
        let from = evaluator.at.get(replica).copied().unwrap_or(NodeId::NONE);
        evaluator.relocate(replica, to)?;
        self.scorer.count(evaluator.problem, replica, from, -1);
        self.scorer.count(evaluator.problem, replica, to, 1);
        self.scorer.update(evaluator, Depth::Full);
        Ok(())
    }

    /// The limits, rules and deadlines that it breaks.
    pub fn violations(&self) -> impl Iterator<Item = Usage> {
        let evaluator = &self.space.evaluator;
        // Listing the limits looks at every resource, which a feasible plan is spared.
        let limits = if evaluator.is_feasible() { 0 } else { usize::MAX };
        evaluator.violations().take(limits).chain(self.scorer.violations(evaluator))
    }

    /// The slowest path of all, from its sink backwards: each operator, its node and its finish.
    pub fn slowest_path(&mut self) -> impl Iterator<Item = (OperatorId, NodeId, f64)> {
        let (evaluator, timing) = (&self.space.evaluator, &mut self.timing);
        let graph = &evaluator.problem.graph;
        timing.watch(graph, |_| true);
        timing.update(evaluator, |_, _| ());
        let (last, finishes) = (timing.of_sinks(evaluator), timing.of(0..evaluator.at.len()));
        let replicas = core::iter::successors(last.sender(), |&replica| finishes[replica].sender());
        replicas.map(|replica| {
            (
                OperatorId(graph.owner[replica].into()),
                evaluator.at[replica],
                finishes[replica].slowest,
            )
        })
    }

    /// For each operator: its share of the mean latency, the mean age of the messages that it is
    /// done with, and the time that a deadline on it would bound.
    #[doc(hidden)]
    pub fn ages_ms(&mut self) -> impl Iterator<Item = [f64; 3]> {
        let (asked, evaluator, timing) = (self.asked, &self.space.evaluator, &mut self.timing);
        timing.watch(&evaluator.problem.graph, |_| true);
        timing.update(evaluator, |_, _| ());
        evaluator.problem.graph.ops.iter().enumerate().map(move |(index, op)| {
            let (finishes, share) = (timing.of(op.replicas()), op.share as f64 / fixed::ONE as f64);
            [share, Finish::mean_of(finishes).unwrap_or(0.0), bounded_ms(asked, index, finishes)]
        })
    }

    /// An operator's parts of the mean latency: in its windows, in its firings, and on its way out.
    /// Queueing counts where it happens.
    pub fn parts_ms(&self, operator: OperatorId) -> Option<[f64; 3]> {
        let (evaluator, graph) = (&self.space.evaluator, &self.space.problem().graph);
        let (op, mut parts) = (graph.ops.get(operator.index())?, [0.0; 3]);
        for replica in op.replicas() {
            parts[0] += evaluator.share_of(replica) * self.timing.windows_ms[operator.index()];
            parts[1] += evaluator.share_of(replica) * evaluator.firing_delay(replica).total_ms;
        }
        for &stream in graph.outgoing_data(op) {
            let share = graph.edge(stream).share as f64 / fixed::ONE as f64;
            parts[2] += share * evaluator.mean_delay_ms(stream);
        }
        Some(parts)
    }

    /// The price of the nodes in use, and of the traffic on links.
    pub fn cost_per_hour(&self) -> f64 {
        let (asked, evaluator) = (self.asked, &self.space.evaluator);
        let nodes: f64 = evaluator.nodes_in_use().map(|node| asked.node_prices[node]).sum();
        let hops = 0..asked.hop_prices.len();
        nodes + hops.map(|hop| link_cost::per_hour(asked, evaluator, hop)).sum::<f64>()
    }

    /// What the nodes in use draw.
    pub fn watts(&self) -> f64 {
        let (asked, evaluator) = (self.asked, &self.space.evaluator);
        evaluator.nodes_in_use().map(|node| watts::of_node(asked, evaluator, node)).sum()
    }

    /// How it differs from the running plan.
    pub fn moves(&self) -> impl Iterator<Item = migration::Move> {
        migration::moves(self.asked, &self.space.evaluator)
    }
}
