//! The released search with the simulator that it consults, and with branch and bound.

use super::Search;
use crate::arena::Arena;
use crate::search::Tools;
use crate::search::exact::BranchAndBound;
use crate::sim::Simulator;
use crate::{Best, Options};
use crate::{Error, Problem, Step};

/// A search in progress. All that does not advance it is a method of [`Search`].
pub struct Solver<'a> {
    search: Search<'a>,
    simulation: Option<Simulator<'a, 'a>>,
    proof: Option<BranchAndBound<'a>>,
    multilevel: &'a mut [u64],
}

impl<'a> Solver<'a> {
    /// The length of the memory for a search. If it simulates plans, that
    /// includes room for `messages` in flight or queued at once.
    pub fn words(problem: &Problem, options: &Options, messages: usize) -> usize {
        let messages = if options.simulates(problem) { messages } else { 0 };
        Arena::measure(|arena| Solver::carve(arena, problem, options))
            .saturating_add(Simulator::message_words(messages))
    }

    /// Starts a search. Spare memory holds simulated messages, and never changes the result.
    pub fn new(
        problem: &'a Problem<'a>,
        options: &Options,
        memory: &'a mut [u64],
    ) -> Result<Self, Error> {
        options.check(problem)?;
        let mut arena = Arena::new(memory);
        let mut solver = Self::carve(&mut arena, problem, options);
        arena.check()?;
        if let Some(simulation) = &mut solver.simulation {
            simulation.take_rest(&mut arena)?;
        }
        Ok(solver)
    }

    fn carve(arena: &mut Arena<'a>, problem: &'a Problem<'a>, options: &Options) -> Self {
        let search = Search::carve(arena, problem, options);
        Self {
            search,
            proof: options.proves(problem).then(|| BranchAndBound::carve(arena, problem)),
            multilevel: arena.take_dirty(Tools::multilevel_words(problem, options)),
            simulation: options
                .simulates(problem)
                .then(|| Simulator::carve(arena, problem, crate::sim::Detail::Whole)),
        }
    }

    /// As [`Search::step`].
    pub fn step(&mut self, budget: u64) -> Result<Step, Error> {
        let tools = Tools {
            simulator: self.simulation.as_mut(),
            exact: self.proof.as_mut(),
            multilevel: self.multilevel,
        };
        self.search.pass.step(&mut self.search.space, tools, budget)
    }

    /// Runs to the end.
    pub fn solve(&mut self) -> Result<Best<'_>, Error> {
        while self.step(u64::MAX)? == Step::Running {}
        Ok(self.search.best().expect("a finished search has a plan"))
    }
}

impl<'a> core::ops::Deref for Solver<'a> {
    type Target = Search<'a>;

    fn deref(&self) -> &Search<'a> {
        &self.search
    }
}

impl core::ops::DerefMut for Solver<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.search
    }
}
