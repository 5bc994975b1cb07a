//! Improves one run by simulated annealing. It may pass through overloaded placements, at a price
//! that rises while it stays among them; the best placement that it meets is kept apart.

use super::moves::Move;
use super::moves::trial::penalty;
use super::space::Space;
use crate::arena::Arena;
use crate::eval::Score;
use crate::rng::Rng;
use crate::worklist::Worklist;
use crate::{NodeId, fixed};

pub(super) struct Annealer<'a> {
    pub rng: Rng,
    pub temperature: f32,
    /// The cost of one typical replica's worth of overload.
    pub price: f32,
    pub candidate: Move,
    pub best_score: Score,
    pub best: &'a mut [NodeId],
    /// Replicas that have moved since `best` was brought up to date.
    moved: Worklist<'a>,
    penalty: f32,
    /// The inverse of the operators' mean share.
    per_share: f32,
}

impl<'a> Annealer<'a> {
    #[inline(always)]
    pub fn carve(arena: &mut Arena<'a>, replicas: usize) -> Self {
        Self {
            rng: Rng::default(),
            temperature: 0.0,
            price: 0.0,
            candidate: Move::default(),
            best_score: Score::WORST,
            best: arena.take(replicas),
            moved: Worklist::carve(arena, replicas),
            penalty: 0.0,
            per_share: 0.0,
        }
    }

    /// Takes the evaluator's placement as the best so far.
    pub fn restart(&mut self, space: &Space) {
        while self.moved.pop().is_some() {}
        self.best.copy_from_slice(space.evaluator.at);
        self.best_score = space.evaluator.score();
        self.penalty = penalty(space);
        let ops = &space.problem().graph.ops;
        self.per_share = ops.len() as f32 / ops.iter().map(|op| fixed::real(op.share)).sum::<f32>();
    }

    /// Improves the best placement with what the donors have better.
    pub fn recombine<'d>(&mut self, space: &mut Space, donors: impl Iterator<Item = &'d [NodeId]>) {
        while self.moved.pop().is_some() {}
        space.evaluator.at.copy_from_slice(self.best);
        space.evaluator.recount();
        for donor in donors {
            super::crossover::partition_crossover(
                space,
                self.best,
                donor,
                &mut self.moved,
                self.candidate.shared_nodes,
            );
        }
        self.best_score = space.evaluator.score();
    }

    /// Draws one move, and makes it if the temperature allows.
    #[inline(always)]
    pub fn try_move(&mut self, space: &mut Space) {
        space.evaluator.effort += 1;
        if !self.candidate.propose(space, &mut self.rng) {
            return;
        }
        // An operator that few messages pass changes the cost little. At the common temperature it
        // would wander until the very end, and each of its steps would be made and paid for.
        let share = space.problem().graph.op_of(self.candidate.shifts()[0].replica.into()).share;
        let allowance = self.temperature
            * rough_sqrt(fixed::real(share) * self.per_share)
            * self.rng.rough_exponential();
        if self.candidate.delta(space).is_none_or(|change| {
            change as f32 <= allowance + self.candidate.gain_bound(space, self.price)
        }) {
            self.make(space, allowance);
        }
    }

    #[inline(never)]
    fn make(&mut self, space: &mut Space, allowance: f32) {
        let before = space.evaluator.score();
        self.candidate.apply(space, true);
        let (after, penalty) = (space.evaluator.loads.cost(), penalty(space));
        if (after - before.cost) as f32 + self.price * (penalty - self.penalty) > allowance {
            self.candidate.apply(space, false);
            debug_assert_eq!(
                space.evaluator.score(),
                before,
                "undoing a move restores every total"
            );
            return;
        }
        self.penalty = penalty;
        self.candidate.shifts().iter().for_each(|shift| self.moved.push(shift.replica.into()));
        if space.evaluator.score() < self.best_score {
            self.best_score = space.evaluator.score();
            while let Some(replica) = self.moved.pop() {
                self.best[replica] = space.evaluator.at[replica];
            }
        }
    }
}

/// Halves the exponent, which is within 6% of the root.
#[inline(always)]
pub(super) fn rough_sqrt(value: f32) -> f32 {
    f32::from_bits((value.to_bits() + 1f32.to_bits()) / 2)
}
