//! How much of a search goes to its proof.
//!
//! The proof comes first. Where it leaves only a small gap it usually closes that in less time than
//! the islands would take, and they are not run at all.

use super::budget::Budget;
use super::exact::BranchAndBound;
use super::{Algorithm, Phase, Search};
use crate::Step;

/// Units of effort for each move of the budget, and the part of a time limit.
const FOR_A_BOUND: (u64, f32) = (5, 0.35);
const TO_CLOSE_A_GAP: (u64, f32) = (40, 0.72);

const TO_FIND_ANY_PLAN: u64 = 160;

impl Search<'_> {
    #[inline(never)]
    pub(super) fn prove(&mut self, proof: &mut BranchAndBound) {
        let began = *proof.began.get_or_insert(self.space.evaluator.effort);
        if !self.hopeless && self.is_worth_proving(proof, self.space.evaluator.effort - began) {
            let tried = proof.tried;
            self.exhausted = proof.step(&mut self.space, &mut self.finalists) == Step::Done;
            self.lower_bound = self.lower_bound.max(proof.lower_bound());
            self.island.evaluations += proof.tried - tried;
            if !self.exhausted {
                return;
            }
        }
        (self.phase, proof.began) = (self.next_phase(), None);
    }

    fn is_worth_proving(&self, proof: &BranchAndBound, effort: u64) -> bool {
        let affords =
            |per_move| effort < Budget::moves(&self.space, &self.options).saturating_mul(per_move);
        let within = |(per_move, clock)| affords(per_move) && self.budget.clock < clock;
        match self.phase {
            Phase::Bound if proof.is_promising() => within(TO_CLOSE_A_GAP),
            Phase::Bound => !proof.is_branching && within(FOR_A_BOUND),
            _ if self.options.algorithm == Algorithm::Exact => {
                self.options.evaluations.is_none() || affords(TO_CLOSE_A_GAP.0)
            }
            _ => !self.has_feasible_plan() && affords(TO_FIND_ANY_PLAN),
        }
    }
}
