//! Which replica counts to try.

use crate::features::{PROOFS, RANGES};
use crate::model::{Key, Requirements};
use crate::search::exact::exhaustive::MAX_PLACEMENTS;
use crate::search::exact::operator_bounds;

/// Counts start where the busiest replica is busy for this much of the time that it may be.
const COMFORTABLE: f64 = 0.7;
/// Each plan of an enumeration takes a pass over all pairs of replicas. These are the most in all.
const MAX_ENUMERATED_PAIRS: u64 = 50_000_000;

/// The changes that a local search makes to a count.
const STEPS: [fn(u16) -> u16; 5] = [
    |count| count.saturating_add(1),
    |count| count - 1,
    |count| count.saturating_mul(2),
    |count| count / 2,
    |_| u16::MAX,
];

/// The count that an operator needs in order to keep up comfortably.
pub(super) fn enough(asked: &Requirements, operator: usize) -> u16 {
    let [min, max] = asked.range(operator);
    if !RANGES.is_on || min == max {
        return max;
    }
    let (template, most_busy) =
        (asked.template, COMFORTABLE * (1.0 - asked.aim.headroom) / asked.scenarios.peak());
    let fewest =
        operator_bounds::fewest_replicas(template, &template.graph.ops[operator], most_busy);
    let min_sites = asked.get(operator, Key::MinSites) as u16;
    // More replicas of a time window are more firings, where they do not help.
    let otherwise = if template.graph.ops[operator].window() > 0 { min } else { max };
    fewest.map_or(otherwise, |fewest| fewest as u16).max(min_sites).clamp(min, max)
}

/// The count that runs, or for a new operator enough.
pub(super) fn forced(asked: &Requirements, operator: usize) -> u16 {
    if asked.running_count(operator) == 0 {
        enough(asked, operator)
    } else {
        asked.kept_count(operator)
    }
}

/// Raises each operator that a local stream feeds to a replica for each of its senders. Counts that
/// are between the two are seldom good, so a local search would not get from one to the other.
pub(super) fn match_local_senders(asked: &Requirements, counts: &mut [u16]) {
    let graph = &asked.template.graph;
    for index in (0..counts.len()).map(|position| graph.ordered(position)) {
        for edge in graph.incoming_data(&graph.ops[index]).filter(|edge| edge.is_local()) {
            counts[index] =
                counts[index].max(counts[usize::from(edge.from)]).min(asked.range(index)[1]);
        }
    }
}

/// The number of plans over all counts, if they can all be tried.
pub(super) fn plans_if_few(asked: &Requirements) -> Option<u64> {
    PROOFS.is_on.then_some(())?;
    let ops = asked.template.graph.ops.iter().zip(asked.ranges());
    let mut choices = ops.map(|(op, [min, max])| {
        let placements =
            (min..=max).map(|count| u64::from(op.choices).saturating_pow(count.into()));
        placements.fold(0, u64::saturating_add)
    });
    let plans = choices.try_fold(1u64, |plans, choices| {
        Some(plans.saturating_mul(choices)).filter(|&plans| plans <= MAX_PLACEMENTS)
    })?;
    (plans * (asked.template.replica_count() as u64).pow(2) <= MAX_ENUMERATED_PAIRS)
        .then_some(plans)
}

/// Goes on to the next combination of counts, as an odometer does. Returns false after the last.
pub(super) fn advance(asked: &Requirements, counts: &mut [u16]) -> bool {
    counts.iter_mut().zip(asked.ranges()).any(|(count, [min, max])| {
        let has_room = *count < max;
        *count = if has_room { *count + 1 } else { min };
        has_room
    })
}

/// A local search over counts. It tries each step on all operators together and then on each alone,
/// repeats a step while that helps, and ends after a round in which none did.
#[derive(Default)]
pub(super) struct CountSearch {
    /// The operator that is changed, or `None` for all of them.
    pub operator: Option<usize>,
    step: usize,
    has_gained_this_round: bool,
    pub has_gained: bool,
}

impl CountSearch {
    /// Writes the next counts to try, and returns false if there are none.
    pub fn propose(&mut self, asked: &Requirements, best: &[u16], counts: &mut [u16]) -> bool {
        loop {
            if self.step == STEPS.len() {
                let after = self.operator.map_or(0, |operator| operator + 1);
                let is_open =
                    |&operator: &usize| asked.range(operator)[0] < asked.range(operator)[1];
                (self.operator, self.step) = ((after..best.len()).find(is_open), 0);
                if self.operator.is_none() && !core::mem::take(&mut self.has_gained_this_round) {
                    return false;
                }
            }
            counts.copy_from_slice(best);
            for operator in self.operator.map_or(0..best.len(), |only| only..only + 1) {
                let [min, max] = asked.range(operator);
                counts[operator] = STEPS[self.step](best[operator]).clamp(min, max);
            }
            if counts != best {
                return true;
            }
            self.step += 1;
        }
    }

    /// Says whether the last counts gave a better plan.
    pub fn report(&mut self, is_better: bool) {
        self.step += usize::from(!is_better);
        self.has_gained_this_round |= is_better;
        self.has_gained |= is_better;
    }
}
