//! The order of the passes, and what each is told.

use super::counts::{self, CountSearch};
use super::{Optimizer, Start, Task};
use crate::eval::Pursuit;
use crate::features::{PROOFS, RANGES};
use crate::model::{Goal, Requirements};
use crate::search::budget::Short;
use crate::search::{Algorithm, Options};

/// The lengths of the short passes: to place what is forced, to refine a plan, to repair one, to
/// sketch a first one, and to try other counts.
pub(super) const FORCING: Short = Short::new(360, 4_000_000);
pub(super) const REFINING: Short = Short::new(240, 4_000_000);
const REPAIRING: Short = Short::new(120, 4_000_000);
pub(super) const SKETCHING: Short = Short::new(2_000, 4_000_000);
const TRYING: Short = Short::new(120, 150_000);
/// The most effort for all trials of counts in a row.
const COUNTS_EFFORT: u64 = 8_000_000;
/// With more replicas than this, a trial of one operator's count moves only that operator.
const MAX_SHAKEN_REPLICAS: usize = 64;

/// They come in this order, and each is skipped unless the requirements call for it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Stage {
    Start,
    /// The one pass of an algorithm that pursues no goal.
    Baseline,
    /// Puts the replicas that cannot stay where the running plan's standbys have them.
    Standby,
    /// Places the replicas that cannot stay where they run, and moves no other.
    Forced,
    /// Mends a running plan that breaks a limit with the fewest moves: by trying every plan if there
    /// are few, or else by annealing and then with other counts.
    RepairAll,
    Repair,
    RepairCounts,
    /// Notes the plan that further moves must beat by the least gain.
    Keep,
    /// Improves the running plan, before plans that start afresh compete with it.
    Refine,
    /// Looks for a low mean with just enough replicas, and then tries other counts.
    Sketch,
    Counts,
    /// Looks for a low mean with a replica for each local sender. This comes second, because trials
    /// of counts can spread an operator out to its senders, but can hardly gather it again.
    SketchLocal,
    /// The one long pass. Its islands are shared out among lanes.
    Main,
    CountsAgain,
    /// Anneals once more if the counts have changed since the long pass, or a rule is still broken.
    Polish,
    /// Tries or rules out every plan, one combination of counts after another.
    Exhaust,
    /// Finds standbys, and another plan if that has better ones. It has a file of its own.
    Survive,
    Done,
}

const ORDER: [Stage; 18] = {
    use Stage::*;
    [
        Start,
        Baseline,
        Standby,
        Forced,
        RepairAll,
        Repair,
        RepairCounts,
        Keep,
        Refine,
        Sketch,
        Counts,
        SketchLocal,
        Main,
        CountsAgain,
        Polish,
        Exhaust,
        Survive,
        Done,
    ]
};

impl Stage {
    pub fn is_count_search(self) -> bool {
        RANGES.is_on && matches!(self, Self::RepairCounts | Self::Counts | Self::CountsAgain)
    }

    pub fn is_enumeration(self) -> bool {
        PROOFS.is_on && matches!(self, Self::RepairAll | Self::Exhaust)
    }
}

/// Whether any replica may move that does not have to.
pub(super) fn may_improve(asked: &Requirements, options: &Options) -> bool {
    options.anneals() && !(asked.is_running && asked.aim.max_moves == 0)
}

/// Whether there are requirements, and every plan can be tried within the evaluations that are allowed.
pub(super) fn has_few_plans(asked: &Requirements, options: &Options) -> bool {
    let rounds = if asked.is_running { 3 } else { 1 };
    let plans = counts::plans_if_few(asked).filter(|_| !asked.is_plain());
    plans.is_some_and(|plans| rounds * plans <= options.evaluations.unwrap_or(u64::MAX))
}

impl Optimizer<'_> {
    /// Goes on to the next stage that has a pass to run, and sets `self.counts` for that pass.
    pub(super) fn next_task(&mut self) -> Option<Task> {
        let mut task = self.next_of_series();
        while task.is_none() && self.stage != Stage::Survive {
            self.stage = ORDER[self.stage as usize + 1];
            // The time that is left after the searching is for proofs.
            let is_out_of_time = self.clock >= 1.0 && self.stage != Stage::Exhaust;
            let is_late = (self.is_stopped || is_out_of_time) && self.best.is_known;
            task = if is_late && self.stage != Stage::Keep { None } else { self.first_of_stage() };
        }
        task
    }

    fn first_of_stage(&mut self) -> Option<Task> {
        let (asked, is_feasible) = (self.asked, self.best.merit.score.is_feasible());
        let (has_ranges, is_running) = (asked.has_ranges(), asked.is_running);
        let repairs = may_improve(asked, &self.options) && is_running && !is_feasible;
        let searches =
            may_improve(asked, &self.options) && !has_few_plans(self.asked, &self.options);
        let may_start_afresh =
            !is_running || asked.aim.max_moves as usize >= asked.template.replica_count() / 2;
        let sketches = searches && may_start_afresh && (has_ranges || asked.aim.goal != Goal::Mean);
        self.counts.copy_from_slice(self.best.layout.counts);
        match self.stage {
            Stage::Baseline if !self.options.anneals() => {
                self.set_counts(counts::enough);
                self.workspace.scorer.iter_mut().for_each(|scorer| scorer.max_moves = u32::MAX);
                Some(self.long_task(Start::Fresh))
            }
            Stage::Standby if self.options.anneals() && is_running && asked.has_standby() => {
                self.set_counts(counts::forced);
                Some(self.short_task(Start::Standby, Pursuit::Goal, FORCING, 8))
            }
            Stage::Forced if self.options.anneals() && is_running && !is_feasible => {
                self.set_counts(counts::forced);
                // Where nothing else may move, this pass is the whole search, and so gets all the time.
                let (length, parts) = if self.is_pressed() { (SKETCHING, 1) } else { (FORCING, 8) };
                Some(self.short_task(Start::Forced, Pursuit::Goal, length, parts))
            }
            Stage::RepairAll if PROOFS.is_on && repairs && !searches => {
                Some(self.first_enumeration(Pursuit::Repair))
            }
            // Where all that runs is frozen, these two would only take time from the long pass.
            Stage::Repair if repairs && searches && !asked.is_all_frozen() => {
                Some(self.short_task(Start::Best(None), Pursuit::Repair, REPAIRING, 4))
            }
            Stage::RepairCounts if searches && has_ranges && self.was_broken => self.first_trial(),
            Stage::Keep if is_running && self.options.anneals() => {
                self.kept.copy_from(&self.best);
                None
            }
            Stage::Refine
                if searches && is_running && may_start_afresh && !asked.is_all_frozen() =>
            {
                Some(self.short_task(Start::Best(None), Pursuit::Goal, REFINING, 4))
            }
            Stage::Sketch if sketches => {
                self.set_counts(counts::enough);
                Some(Task { bounds: !has_ranges, ..self.sketch() })
            }
            Stage::SketchLocal if sketches && RANGES.is_on => {
                self.set_counts(counts::enough);
                counts::match_local_senders(asked, self.counts);
                let is_new = |operator| self.counts[operator] != counts::enough(asked, operator);
                (0..self.counts.len()).any(is_new).then(|| self.sketch())
            }
            Stage::Counts | Stage::CountsAgain if searches && has_ranges => self.first_trial(),
            Stage::Main if searches && may_start_afresh => Some(self.long_task(Start::Fresh)),
            Stage::Main if searches => Some(match self.options.evaluations {
                None if self.options.algorithm == Algorithm::Auto => {
                    self.short_task(Start::Best(None), Pursuit::Goal, REFINING, 1)
                }
                _ => self.long_task(Start::Best(None)),
            }),
            Stage::Polish if searches && !self.is_plain && !self.is_complete => {
                let is_due = has_ranges && self.count_search.has_gained || !is_feasible;
                is_due.then(|| self.short_task(Start::Best(None), Pursuit::Goal, SKETCHING, 1))
            }
            Stage::Exhaust if PROOFS.is_on && may_improve(asked, &self.options) => {
                let proves = self.options.algorithm == Algorithm::Exact && !self.is_hopeless;
                let is_due = !searches || has_ranges && proves;
                is_due.then(|| self.first_enumeration(Pursuit::Optimum))
            }
            _ => None,
        }
    }

    /// The next pass of a stage that has several.
    fn next_of_series(&mut self) -> Option<Task> {
        if self.is_stopped {
            self.is_complete &= !self.stage.is_enumeration();
            return None;
        }
        if self.stage.is_count_search() {
            return self.next_trial();
        }
        if !self.stage.is_enumeration() || !counts::advance(self.asked, self.counts) {
            return None;
        }
        self.is_complete &= self.evaluations_left() != Some(0);
        (self.evaluations_left() != Some(0)).then(|| self.enumeration(self.task.pursuit))
    }

    fn set_counts(&mut self, count_of: fn(&Requirements, usize) -> u16) {
        (0..self.counts.len())
            .for_each(|operator| self.counts[operator] = count_of(self.asked, operator));
    }

    /// What is left of the caller's evaluations, if the caller gave a number.
    pub(super) fn evaluations_left(&self) -> Option<u64> {
        let given = self.options.evaluations.filter(|&given| given != u64::MAX)?;
        Some(given.saturating_sub(self.evaluations))
    }

    fn long_task(&self, start: Start) -> Task {
        // Where counts are open, a quarter is kept for trying others afterwards.
        let is_last = !self.asked.has_ranges() || self.stage == Stage::Baseline;
        let left = self.evaluations_left().map(|left| if is_last { left } else { left - left / 4 });
        Task {
            start,
            pursuit: Pursuit::Goal,
            evaluations: left.or(self.options.evaluations),
            short: None,
            time_share: if is_last { 1.0 } else { 0.8 },
            bounds: true,
        }
    }

    /// It gets no more than one `parts`th of the evaluations and of the time that are left.
    pub(super) fn short_task(
        &self,
        start: Start,
        pursuit: Pursuit,
        short: Short,
        parts: u64,
    ) -> Task {
        // A small problem can afford more.
        let factor = (20 / self.asked.template.replica_count() as u32).clamp(1, 4);
        Task {
            start,
            pursuit,
            evaluations: self.evaluations_left().map(|left| left / parts),
            short: Some(Short::new(short.moves_each.get() * factor, short.effort)),
            time_share: 1.0 / parts as f32,
            bounds: false,
        }
    }

    fn sketch(&self) -> Task {
        self.short_task(Start::Fresh, Pursuit::Mean, SKETCHING, 4)
    }

    fn first_trial(&mut self) -> Option<Task> {
        self.count_search = CountSearch::default();
        // Trials before the long pass leave it half of the evaluations and of the time.
        let share = if self.stage == Stage::CountsAgain { 0.75 } else { 0.5 };
        let left = self.evaluations_left();
        self.series_end = super::SeriesEnd {
            effort: self.workspace.effort() + COUNTS_EFFORT,
            evaluations: left
                .map_or(u64::MAX, |left| self.evaluations + (left as f64 * share) as u64),
            clock: self.clock + (1.0 - self.clock) * share as f32,
        };
        self.next_trial()
    }

    fn next_trial(&mut self) -> Option<Task> {
        let end = self.series_end;
        let is_over = self.workspace.effort() >= end.effort
            || self.evaluations >= end.evaluations
            || self.clock >= end.clock;
        if is_over || !self.count_search.propose(self.asked, self.best.layout.counts, self.counts) {
            return None;
        }
        let replicas = self.counts.iter().map(|&count| usize::from(count)).sum::<usize>();
        let only = self.count_search.operator.filter(|_| replicas > MAX_SHAKEN_REPLICAS);
        let pursuit =
            if self.stage == Stage::RepairCounts { Pursuit::Repair } else { Pursuit::Goal };
        let task = self.short_task(Start::Best(only), pursuit, TRYING, 24);
        // A trial that prices nothing would leave the series with no end but its effort.
        let evaluations = task.evaluations.map(|share| share.max(1));
        Some(Task { evaluations, ..task })
    }

    fn first_enumeration(&mut self, pursuit: Pursuit) -> Task {
        self.set_counts(|asked, operator| asked.range(operator)[0]);
        (self.is_complete, self.enumerated_bound) = (true, i64::MAX);
        self.enumeration(pursuit)
    }

    fn enumeration(&self, pursuit: Pursuit) -> Task {
        let evaluations = self
            .plans
            .filter(|_| has_few_plans(self.asked, &self.options))
            .or(self.evaluations_left());
        let is_auto = self.options.algorithm == Algorithm::Auto;
        Task {
            start: Start::Fresh,
            pursuit,
            evaluations: if is_auto { evaluations } else { self.evaluations_left() },
            // Under `Exact`, a short anneal gives branch and bound a plan to beat.
            short: (!is_auto).then_some(TRYING),
            time_share: 1.0,
            bounds: true,
        }
    }
}
