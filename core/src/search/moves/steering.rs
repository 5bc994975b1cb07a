//! Lets the terms of the objective change a random move. A rule may tie any number of replicas
//! together, so the result can be longer than a [`Move`].

use super::Move;
use crate::NodeId;
use crate::eval::{Proposal, Shift};
use crate::rng::Rng;
use crate::search::space::Space;

struct Steered<'s, 'p, 'a> {
    space: &'s Space<'p, 'a>,
    shifts: &'s mut [Shift],
    length: usize,
}

impl Proposal for Steered<'_, '_, '_> {
    fn shifts(&self) -> &[Shift] {
        &self.shifts[..self.length]
    }

    fn clear(&mut self) {
        self.length = 0;
    }

    fn add(&mut self, replica: usize, to: NodeId) {
        let from = self.space.evaluator.at[replica];
        let is_new = || self.shifts().iter().all(|shift| usize::from(shift.replica) != replica);
        if from != to && self.space.may_move(replica, to) && is_new() {
            self.shifts[self.length] =
                Shift { replica: replica as u16, from: from.0 as u16, to: to.0 as u16 };
            self.length += 1;
        }
    }
}

impl Move {
    /// Writes the steered move into `shifts`, which has room for every replica, and returns its length.
    /// The move itself becomes the same, or empty if that is too long for it.
    pub fn steer(&mut self, space: &Space, shifts: &mut [Shift], rng: &mut Rng) -> usize {
        let length = self.shifts.len();
        shifts[..length].copy_from_slice(&self.shifts);
        let mut steered = Steered { space, shifts, length };
        if let Some(objective) = &space.objective {
            objective.steer(&space.evaluator, &mut steered, rng);
        }
        self.shifts.clear();
        let _ = self.shifts.extend_from_slice(steered.shifts());
        steered.length
    }
}
