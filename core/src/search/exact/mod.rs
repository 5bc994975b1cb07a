//! How far from the best a plan can be, and by branch and bound, the best plan itself.
//!
//! The search is depth first. It puts a replica on a node, and once that is done with, closes that
//! node to it. So the depth is at most the number of replicas, and the memory is fixed.

mod domains;
pub(super) mod exhaustive;
mod mplp;
pub(crate) mod operator_bounds;
pub(super) mod quick_bounds;
mod relaxation;

use crate::arena::Arena;
use crate::eval::Score;
use crate::model::network::PER_NODE;
use crate::search::elite::ElitePool;
use crate::search::space::Space;
use crate::{NodeId, Problem, Step};
use bytemuck::{Pod, Zeroable};
use domains::Domains;
use relaxation::Relaxation;

/// Above the cost of every placement.
const NO_PLAN: f64 = (1u64 << 61) as f64;
/// Costs are given to nine digits, so a plan that is better by less than this part is no better.
const RESOLUTION: f64 = 1e-9;

const MIN_SWEEPS: u32 = 3;

/// It takes two words for each node and each replica or pair of replicas that talk. A problem that
/// needs more than this gets only the quick bound.
const MAX_CELLS: usize = 2_000_000;

/// A choice on the way down.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Branch {
    /// The bound before it was made.
    bound: f64,
    replica: u32,
    node: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Prepare,
    Enter,
    /// The next pair to update.
    Sweep(usize),
    Done,
}

/// A lower bound that rises step by step, until it meets the best of the finalists.
pub(crate) struct BranchAndBound<'a> {
    domains: Domains<'a>,
    relaxation: Relaxation<'a>,
    branches: &'a mut [Branch],
    depth: usize,
    /// Only placements that cost less than this are of interest.
    ceiling: f64,
    /// Of the placements within the domains as they stand.
    bound: f64,
    sweeps: u32,
    phase: Phase,
    /// Whole placements priced.
    pub tried: u64,
    /// The effort at which the search last turned to it.
    pub began: Option<u64>,
    /// Once it has begun to branch, its bound rises only slowly.
    pub is_branching: bool,
}

impl<'a> BranchAndBound<'a> {
    pub fn suits(problem: &Problem) -> bool {
        Relaxation::cells(problem) <= MAX_CELLS
    }

    #[inline(never)]
    pub fn carve(arena: &mut Arena<'a>, problem: &Problem) -> Self {
        Self {
            domains: Domains::carve(arena, problem.replica_count(), problem.node_count()),
            relaxation: Relaxation::carve(arena, problem),
            branches: arena.take(problem.replica_count()),
            depth: 0,
            ceiling: NO_PLAN,
            bound: 0.0,
            sweeps: 0,
            phase: Phase::Prepare,
            tried: 0,
            began: None,
            is_branching: false,
        }
    }

    /// Starts over, for a problem that may have fewer replicas than the one that it was carved for.
    pub fn restart(&mut self) {
        (self.depth, self.ceiling, self.bound, self.phase) = (0, NO_PLAN, 0.0, Phase::Prepare);
        (self.began, self.is_branching, self.tried) = (None, false, 0);
    }

    /// Does the next piece: one pair's messages, or one look at each replica on each node. It is
    /// done when no placement is better than the best finalist.
    #[inline(never)]
    pub fn step(&mut self, space: &mut Space, finalists: &mut ElitePool) -> Step {
        let had_plan = self.has_plan();
        let best = finalists.get(0).map(|(score, _)| score).filter(Score::is_feasible);
        if let Some(score) = best.filter(|_| space.is_above_cost()) {
            self.ceiling = score.goal as f64 * (1.0 - RESOLUTION);
        }
        self.phase = match self.phase {
            Phase::Done => return Step::Done,
            Phase::Prepare => {
                self.domains.open_all(space.problem().replica_count());
                self.relaxation.prepare(space, &mut self.domains);
                self.start_afresh()
            }
            // Sums at the size of `NO_PLAN` are too coarse to go on with.
            _ if self.has_plan() && !had_plan => self.start_afresh(),
            Phase::Enter => self.enter(space, best),
            Phase::Sweep(next) if next < self.relaxation.pair_count => {
                // Forwards and backwards in turn, so that news travels both ways.
                let index = if self.sweeps.is_multiple_of(2) {
                    next
                } else {
                    self.relaxation.pair_count - 1 - next
                };
                space.evaluator.effort +=
                    self.relaxation.update(space.problem(), &self.domains, index);
                Phase::Sweep(next + 1)
            }
            Phase::Sweep(_) => self.weigh(space, finalists),
        };
        Step::Running
    }

    fn has_plan(&self) -> bool {
        self.ceiling < NO_PLAN
    }

    fn start_afresh(&mut self) -> Phase {
        self.domains.restore(0);
        (self.depth, self.bound, self.is_branching) = (0, 0.0, false);
        self.relaxation.reset(4.0 * self.ceiling + 1.0);
        Phase::Enter
    }

    fn enter(&mut self, space: &mut Space, best: Option<Score>) -> Phase {
        space.evaluator.effort +=
            (self.domains.replicas() * (8 + space.problem().node_count()) / 8) as u64;
        let effort = self.domains.filter(&space.evaluator, self.depth);
        let Some(effort) = effort.filter(|_| self.domains.filter_by_terms(space, best, self.depth))
        else {
            return self.back(space);
        };
        space.evaluator.effort += effort;
        self.relaxation.refresh(space.problem(), &self.domains);
        self.sweeps = 0;
        Phase::Sweep(0)
    }

    /// After a sweep: gives up these domains, sweeps again while that pays, or branches.
    fn weigh(&mut self, space: &mut Space, finalists: &mut ElitePool) -> Phase {
        let problem = space.problem();
        let (before, bound) = (
            self.bound,
            self.relaxation.bound(problem, &self.domains, &mut space.evaluator.effort),
        );
        (self.bound, self.sweeps) = (before.max(bound), self.sweeps + 1);
        if self.bound >= self.ceiling {
            return self.back(space);
        }
        let gap = self.ceiling - bound;
        self.relaxation.tighten(problem, &mut self.domains, self.depth, gap);
        for replica in 0..self.domains.replicas() {
            space.evaluator.at[replica] =
                NodeId::at(self.relaxation.choice(problem, &self.domains, replica));
        }
        space.recount();
        space.offer_to(finalists);
        self.tried += 1;

        let worthwhile = if self.is_branching { 0.2 } else { 0.01 };
        let (is_early, is_rising) = (self.sweeps < MIN_SWEEPS, bound - before > worthwhile * gap);
        if self.has_plan() && (is_early || is_rising) || is_early && !self.is_branching {
            return Phase::Sweep(0);
        }
        let undecided =
            (0..self.domains.replicas()).filter(|&replica| self.domains.of(replica).len() > 1);
        let Some(replica) = undecided.max_by_key(|&replica| self.weight(problem, replica)) else {
            return self.back(space);
        };
        let node = space.evaluator.at[replica];
        self.branches[self.depth] =
            Branch { bound: self.bound, replica: replica as u32, node: node.0 };
        (self.depth, self.is_branching) = (self.depth + 1, true);
        self.domains.retain(replica, self.depth, |_, other| other == node.index());
        Phase::Enter
    }

    /// How much hangs on a replica. While no plan is known, that is how hard it is to place.
    fn weight(&self, problem: &Problem, replica: usize) -> u64 {
        let (graph, op) = (&problem.graph, problem.graph.op_of(replica));
        let choices = self.domains.of(replica).len() as f32;
        if !self.has_plan() {
            let size = op.memory as f32 * problem.scales.per_memory
                + op.cpu as f32 * problem.scales.per_cpu;
            return ((1.0 + size) * 1e6 / choices) as u64;
        }
        let is_open = |first: u16| self.domains.of(first.into()).len() > 1;
        let open = graph
            .around(op)
            .iter()
            .map(|&stream| graph.edge(stream))
            .filter(|edge| is_open(edge.first_sender()) && is_open(edge.first_receiver()));
        let shares = open.map(|edge| edge.share >> 16).sum::<u64>() + (op.share >> 26);
        (shares as f32 / libm::sqrtf(choices)) as u64
    }

    /// Takes back the last choice, and closes its node to its replica.
    fn back(&mut self, space: &Space) -> Phase {
        let Some(depth) = self.depth.checked_sub(1) else { return Phase::Done };
        let Branch { bound, replica, node } = self.branches[depth];
        let (replica, node) = (replica as usize, node as usize);
        (self.depth, self.bound) = (depth, bound);
        self.domains.restore(depth);
        self.domains.retain(replica, depth, |domains, other| {
            other != node && !are_twins(space, domains, replica, [other, node])
        });
        Phase::Enter
    }

    /// No feasible placement costs less.
    pub fn lower_bound(&self) -> i64 {
        let open = self.branches[..self.depth]
            .first()
            .map_or(self.bound, |root| root.bound)
            .min(self.ceiling);
        // The evaluator rounds each of its terms down, and our sums round at the size of the ceiling.
        let terms = (self.relaxation.pair_count + self.domains.replicas()) as f64;
        (open * (1.0 - 1e-7) - terms * (4.0 + 1e-14 * self.ceiling)).max(0.0) as i64
    }

    /// Whether the gap is so small that branching may well close it.
    pub fn is_promising(&self) -> bool {
        self.lower_bound() as f64 > 0.9 * self.ceiling
    }
}

/// Whether two nodes could change places in every placement that is left. What failed on one would
/// then fail on the other.
fn are_twins(space: &Space, domains: &Domains, tried: usize, [one, other]: [usize; 2]) -> bool {
    let (problem, network) = (space.problem(), &space.problem().network);
    let nodes = [one, other].map(NodeId::at);
    let figures = |node: usize| {
        (
            bytemuck::bytes_of(&network.nodes[node]),
            network.classes[node],
            &network.capacity[node * PER_NODE..][..PER_NODE],
        )
    };
    !network.has_node_links()
        && figures(one) == figures(other)
        && space.objective.as_ref().is_none_or(|objective| !objective.tells_apart(nodes))
        && (0..problem.replica_count()).all(|replica| {
            replica == tried || domains.is_open(replica, one) == domains.is_open(replica, other)
        })
}
