//! Simulates the finalists on the same random numbers, and picks the quickest.

use super::options::Options;
use super::shortlist::Shortlist;
use crate::{Error, Simulation, Step};

const EVENTS_PER_REPLICA: u64 = 200;
const LEAST_EVENTS: u64 = 40_000;
/// A smaller gain than this is noise, and does not overturn the closed form.
const MARGIN: f64 = 0.005;

#[derive(Default)]
pub(super) struct Judge {
    next: usize,
    running: bool,
    dismissed: bool,
    leader: Option<(usize, f64)>,
}

impl Judge {
    pub fn winner(&self) -> usize {
        self.leader.map_or(0, |(position, _)| position)
    }

    /// Leaves the verdict as it stands.
    pub fn dismiss(&mut self) {
        self.dismissed = true;
    }

    pub fn step(&mut self, simulation: &mut Simulation, finalists: &Shortlist, options: &Options, budget: u64) -> Result<Step, Error> {
        let feasible = finalists.iter().take_while(|(rank, _)| rank.is_feasible()).count();
        let contender = finalists.get(self.next).filter(|_| !self.dismissed && feasible > 1 && self.next < feasible);
        let Some((_, placement)) = contender else { return Ok(Step::Done) };
        if !core::mem::replace(&mut self.running, true) {
            let events = LEAST_EVENTS.max(EVENTS_PER_REPLICA * placement.len() as u64);
            simulation.start_trial(placement, options.seed, events)?;
        } else if simulation.step(budget)? == Step::Done {
            // With no delivery in so short a run, there is nothing to hold against the closed form.
            let Some(mean) = simulation.trial_result() else { return Ok(Step::Done) };
            if self.leader.is_none_or(|(_, best)| mean < best * (1.0 - MARGIN)) {
                self.leader = Some((self.next, mean));
            }
            (self.next, self.running) = (self.next + 1, false);
        }
        Ok(Step::Running)
    }
}
