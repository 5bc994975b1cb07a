//! Simulates the finalists on the same random numbers, and picks the quickest.

use super::elite::ElitePool;
use super::island::Island;
use super::options::Options;
use crate::eval::Score;
use crate::sim::Simulator;
use crate::{Error, NodeId, Step};

const EVENTS_PER_REPLICA: u64 = 200;
const MIN_EVENTS: u64 = 40_000;
/// A smaller gain than this is noise, and does not overturn the closed form.
const MARGIN: f64 = 0.005;

#[derive(Default)]
pub(super) struct Reranking {
    next: usize,
    running: bool,
    dismissed: bool,
    leader: Option<(usize, f64)>,
}

/// The finalists tend to be alike, and so to share the closed form's blind spots. The greedy starts
/// are not, so they compete too if they cost little more.
fn contenders<'s>(
    finalists: &'s ElitePool,
    island: &'s Island,
) -> impl Iterator<Item = (Score, &'s [NodeId])> {
    let least = finalists.get(0).map_or(0, |(score, _)| score.cost);
    let outsiders = island.origins().filter(move |(score, _)| {
        score.cost <= least + least / 4 && finalists.iter().all(|(other, _)| other != *score)
    });
    finalists.iter().chain(outsiders).filter(|(score, _)| score.is_feasible())
}

impl Reranking {
    pub fn winner<'s>(
        &self,
        finalists: &'s ElitePool,
        island: &'s Island,
    ) -> Option<(Score, &'s [NodeId])> {
        self.leader
            .map_or(finalists.get(0), |(position, _)| contenders(finalists, island).nth(position))
    }

    /// Leaves the verdict as it stands.
    pub fn dismiss(&mut self) {
        self.dismissed = true;
    }

    #[inline(never)]
    pub fn step(
        &mut self,
        simulation: &mut Simulator,
        finalists: &ElitePool,
        island: &Island,
        options: &Options,
        budget: u64,
    ) -> Result<Step, Error> {
        let contested = !self.dismissed && contenders(finalists, island).nth(1).is_some();
        let Some((_, placement)) =
            contenders(finalists, island).nth(self.next).filter(|_| contested)
        else {
            return Ok(Step::Done);
        };
        if !core::mem::replace(&mut self.running, true) {
            let events = MIN_EVENTS.max(EVENTS_PER_REPLICA * placement.len() as u64);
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
