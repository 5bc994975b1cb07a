//! The released search by the closed form alone: one pass, with no requirements.

use crate::arena::Arena;
use crate::eval::Evaluator;
use crate::search::{Pass, Space, Tools};
use crate::{Best, Error, NodeId, Options, Problem, Step};
use core::mem::MaybeUninit;

/// A search by the closed form alone. It is the smaller part of a [`Solver`](crate::Solver), for
/// firmware that has no room to simulate.
pub struct Search<'a> {
    pub(super) space: Space<'a, 'a>,
    pub(super) pass: Pass<'a>,
}

impl<'a> Search<'a> {
    /// Starts a search.
    ///
    /// It is built in `place`, because on a small stack a returned value's copies would count.
    #[inline(never)]
    pub fn new_in<'p>(
        place: &'p mut MaybeUninit<Self>,
        problem: &'a Problem<'a>,
        options: &Options,
        memory: &'a mut [u64],
    ) -> Result<&'p mut Self, Error> {
        options.check(problem)?;
        let mut arena = Arena::new(memory);
        let search = place.write(Self::carve(&mut arena, problem, options));
        arena.check().map(|()| search)
    }

    #[inline(never)]
    pub(super) fn carve(
        arena: &mut Arena<'a>,
        problem: &'a Problem<'a>,
        options: &Options,
    ) -> Self {
        Self {
            space: Space::new(Evaluator::carve(arena, problem), arena),
            pass: Pass::carve(arena, problem, options, None),
        }
    }

    /// Starts from a running placement, in which [`NodeId::NONE`] marks replicas that run nowhere.
    /// With `keep`, only those are placed and all others stay. It has no effect after the first step.
    pub fn start_from(&mut self, placement: &[NodeId], keep: bool) -> Result<(), Error> {
        self.space.problem().check_placement(placement, true)?;
        if !self.pass.has_begun() {
            self.space.start_from(placement, keep);
        }
        Ok(())
    }

    /// Does about `budget` units of work: terms of the cost, simulated events and messages.
    ///
    /// It overshoots by at most one indivisible piece: pricing a few whole placements, or unless it
    /// is [compact](Options::compact), a few looks at each replica on each node.
    /// How the work is cut into steps never changes the result.
    pub fn step(&mut self, budget: u64) -> Result<Step, Error> {
        self.pass.step(&mut self.space, Tools::default(), budget)
    }

    /// Whether it is still looking for plans. A step never goes on past the end of that, so that a
    /// host can [`absorb`](Self::absorb) the other lanes before the finalists are simulated.
    pub fn is_searching(&self) -> bool {
        self.pass.is_searching()
    }

    /// Whether it has the best plan and knows it, so that other lanes can stop.
    pub fn is_solved(&self) -> bool {
        self.pass.is_solved()
    }

    /// Takes in the finalists of another lane of the same search.
    pub fn absorb(&mut self, lane: &Search) {
        if lane.space.evaluator.at.len() == self.space.evaluator.at.len() {
            self.pass.absorb(&lane.pass);
        }
    }

    /// Says which fraction of the time allowed has passed, so that the search ends in good order by
    /// a deadline. The result then depends on timing.
    pub fn hurry(&mut self, fraction: f32) {
        self.pass.hurry(fraction);
    }

    /// Ends the job with the best plan so far. If there is none yet, it first builds a quick one.
    pub fn stop(&mut self) {
        self.pass.stop(&mut self.space);
    }

    /// The best plan so far. There is none during the first steps.
    pub fn best(&self) -> Option<Best<'_>> {
        self.pass.best()
    }

    /// Moves and whole placements priced so far.
    pub fn evaluations(&self) -> u64 {
        self.pass.evaluations()
    }

    /// How far along the search is, from 0 to 1.
    pub fn progress(&self) -> f32 {
        self.pass.progress(&self.space)
    }
}
