//! Simulates the finalists on the same random numbers, and picks the quickest.

use super::options::Options;
use super::pack::Pack;
use super::shortlist::Shortlist;
use crate::ledger::Rank;
use crate::{Error, NodeId, Simulation, Step};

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

/// The finalists tend to be alike, and so to share the closed form's blind spots. The greedy starts
/// are not, so they compete too if they cost little more.
fn contenders<'s>(
    finalists: &'s Shortlist,
    pack: &'s Pack,
) -> impl Iterator<Item = (Rank, &'s [NodeId])> {
    let least = finalists.get(0).map_or(0, |(rank, _)| rank.cost);
    let outsiders = pack.origins().filter(move |(rank, _)| {
        rank.cost <= least + least / 4 && finalists.iter().all(|(other, _)| other != *rank)
    });
    finalists.iter().chain(outsiders).filter(|(rank, _)| rank.is_feasible())
}

impl Judge {
    pub fn winner<'s>(
        &self,
        finalists: &'s Shortlist,
        pack: &'s Pack,
    ) -> Option<(Rank, &'s [NodeId])> {
        self.leader
            .map_or(finalists.get(0), |(position, _)| contenders(finalists, pack).nth(position))
    }

    /// Leaves the verdict as it stands.
    pub fn dismiss(&mut self) {
        self.dismissed = true;
    }

    #[inline(never)]
    pub fn step(
        &mut self,
        simulation: &mut Simulation,
        finalists: &Shortlist,
        pack: &Pack,
        options: &Options,
        budget: u64,
    ) -> Result<Step, Error> {
        let contested = !self.dismissed && contenders(finalists, pack).nth(1).is_some();
        let Some((_, placement)) = contenders(finalists, pack).nth(self.next).filter(|_| contested)
        else {
            return Ok(Step::Done);
        };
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
