//! The placement being worked on, what scores it, and which of its replicas may move.

use super::elite::ElitePool;
use crate::arena::Arena;
use crate::eval::{Depth, Energy, Evaluator, Objections, Objective, Score, Shift};
use crate::{NodeId, Problem};

pub(crate) struct Space<'p, 'a> {
    pub evaluator: Evaluator<'p, 'a>,
    /// There is none if nothing is asked but a low cost within the limits.
    pub objective: Option<&'p mut dyn Objective>,
    /// The first `count` are the replicas that have a choice.
    movable: &'a mut [u16],
    count: usize,
    fixed: &'a mut [u8],
    /// Whether the search refines a running placement.
    pub warm: bool,
}

impl<'p, 'a> Space<'p, 'a> {
    #[inline(always)]
    pub fn new(evaluator: Evaluator<'p, 'a>, arena: &mut Arena<'a>) -> Self {
        evaluator.at.fill(NodeId::NONE);
        let replicas = evaluator.problem.replica_count();
        Self {
            evaluator,
            objective: None,
            movable: arena.take(replicas),
            count: 0,
            fixed: arena.take(replicas),
            warm: false,
        }
    }

    /// The same memory, for another borrow of the problem or of one of its variants.
    pub fn rebind<'q>(
        self,
        problem: &'q Problem<'q>,
        limits: &'q [i64],
        objective: Option<&'q mut dyn Objective>,
    ) -> Space<'q, 'a> {
        let Self { evaluator, movable, count, fixed, warm, .. } = self;
        Space {
            evaluator: evaluator.rebind(problem, limits),
            objective,
            movable,
            count,
            fixed,
            warm,
        }
    }

    #[inline]
    pub fn problem(&self) -> &'p Problem<'p> {
        self.evaluator.problem
    }

    /// Takes every replica off its node, and lets them all move.
    pub fn reset(&mut self) {
        self.evaluator.at.fill(NodeId::NONE);
        self.fixed.fill(0);
        (self.count, self.warm) = (0, false);
    }

    /// Replicas on nodes that no longer admit them are placed anew, unless they are to be kept.
    pub fn start_from(&mut self, placement: &[NodeId], keep: bool) {
        let problem = self.problem();
        for (replica, &node) in placement.iter().enumerate() {
            let stays = node != NodeId::NONE
                && (keep || problem.admits(problem.graph.op_of(replica), node));
            self.put(replica, if stays { node } else { NodeId::NONE }, keep);
        }
        self.warm = !keep;
    }

    /// Says where one replica starts, and whether it must stay there.
    #[inline]
    pub fn put(&mut self, replica: usize, node: NodeId, keep: bool) {
        (self.evaluator.at[replica], self.fixed[replica]) =
            (node, (keep && node != NodeId::NONE).into());
    }

    /// Also places each replica that has only one choice.
    pub fn find_movable(&mut self) {
        let problem = self.problem();
        for replica in 0..problem.replica_count() {
            let op = problem.graph.op_of(replica);
            if self.fixed[replica] == 0 && op.choices == 1 {
                self.put(replica, problem.choice_from(op, 0), true);
            } else if self.fixed[replica] == 0 {
                self.movable[self.count] = replica as u16;
                self.count += 1;
            }
        }
    }

    /// Takes each replica that may move off its node. The evaluator's totals then mean nothing.
    pub fn lift_movable(&mut self) {
        self.movable[..self.count]
            .iter()
            .for_each(|&replica| self.evaluator.at[usize::from(replica)] = NodeId::NONE);
    }

    #[inline]
    pub fn movable(&self) -> &[u16] {
        &self.movable[..self.count]
    }

    #[inline]
    pub fn is_fixed(&self, replica: usize) -> bool {
        self.fixed[replica] != 0
    }

    #[inline]
    pub fn may_move(&self, replica: usize, to: NodeId) -> bool {
        !self.is_fixed(replica) && self.problem().admits(self.problem().graph.op_of(replica), to)
    }

    /// Takes up another whole placement.
    #[inline(never)]
    pub fn load(&mut self, placement: &[NodeId]) {
        self.evaluator.at.copy_from_slice(placement);
        self.recount();
    }

    /// Prices the evaluator's placement from scratch.
    pub fn recount(&mut self) {
        self.evaluator.recount();
        self.recount_terms();
    }

    /// Counts the replicas that are placed, in the objective alone.
    #[inline(never)]
    pub fn recount_terms(&mut self) {
        let Self { evaluator, objective: Some(objective), .. } = self else { return };
        objective.clear(evaluator.problem);
        for (replica, &node) in evaluator.placement().iter().enumerate() {
            if node != NodeId::NONE {
                objective.count(evaluator.problem, replica, node, 1);
            }
        }
    }

    /// Counts a replica that has just been placed, in the objective alone.
    pub fn count_placed(&mut self, replica: usize) {
        if let Some(objective) = &mut self.objective {
            objective.count(self.evaluator.problem, replica, self.evaluator.at[replica], 1);
        }
    }

    /// Why a replica that is not placed yet should not go on a node.
    #[inline]
    pub fn objections(&self, replica: usize, node: NodeId) -> Objections {
        let objective = self.objective.as_ref();
        objective
            .map_or(Objections::default(), |terms| terms.objections(self.problem(), replica, node))
    }

    /// Moves a replica. The totals are right again once the evaluator has settled.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn shift(&mut self, replica: usize, to: NodeId) {
        let from = self.evaluator.at[replica];
        if let Some(objective) = self.objective.as_mut().filter(|_| from != to) {
            objective.count(self.evaluator.problem, replica, from, -1);
            objective.count(self.evaluator.problem, replica, to, 1);
        }
        self.evaluator.shift(replica, to);
    }

    /// Makes a move, or takes it back.
    pub fn apply(&mut self, shifts: &[Shift], forwards: bool) {
        for shift in shifts {
            let (from, to) = shift.nodes();
            self.shift(shift.replica.into(), if forwards { to } else { from });
        }
        self.evaluator.settle();
    }

    /// The score, which may be too good if a lazy term is broken and has not been looked at.
    #[inline]
    pub fn score(&mut self) -> Score {
        match &mut self.objective {
            Some(objective) => objective.score(&mut self.evaluator),
            None => self.evaluator.score(),
        }
    }

    /// As [`Objective::verify`].
    pub fn verify(&mut self) -> bool {
        self.objective.as_mut().is_some_and(|objective| objective.verify(&mut self.evaluator))
    }

    /// The score with every term.
    #[inline(never)]
    pub fn true_score(&mut self) -> Score {
        self.verify();
        self.score()
    }

    /// Offers the placement to a pool. Lazy terms are only looked at if it would get in.
    #[inline(never)]
    pub fn offer_to(&mut self, pool: &mut ElitePool) {
        if pool.would_take(self.score()) {
            pool.offer(self.true_score(), self.evaluator.at);
        }
    }

    /// As [`Objective::energy`].
    #[inline]
    pub fn energy(&mut self, depth: Depth) -> Energy {
        let evaluator = &mut self.evaluator;
        match &mut self.objective {
            Some(objective) => objective.energy(evaluator, depth),
            None => Energy {
                goal: evaluator.loads.cost(),
                migration: 0.0,
                penalty: evaluator.penalty(),
            },
        }
    }

    /// Whether the score is the evaluator's own, as far as is known.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.objective.as_ref().is_none_or(|objective| objective.is_idle())
    }

    /// As [`Objective::is_above_cost`].
    pub fn is_above_cost(&self) -> bool {
        self.objective.as_ref().is_none_or(|objective| objective.is_above_cost())
    }
}

#[cfg(test)]
impl<'p> Space<'p, 'static> {
    /// A space with its replicas on these nodes, or with none placed if there are no nodes.
    pub fn for_test(problem: &'p Problem<'p>, nodes: &[u32]) -> Self {
        let mut arena = Arena::new(crate::fixtures::memory(1 << 16));
        let mut space = Self::new(Evaluator::carve(&mut arena, problem), &mut arena);
        space.find_movable();
        if !nodes.is_empty() {
            space.evaluator.place(bytemuck::cast_slice(nodes)).unwrap();
        }
        space
    }
}
