//! How a [`Planner`] runs the solver against a clock: once, or for one set of applications after another.

use super::planner::{Assessment, Clock, Outcome, Planner};
use crate::arena::Arena;
use crate::eval::with_slots;
use crate::model::{Applicant, Subset, admit};
use crate::search::{self, Layout};
use crate::{Error, Item, NodeId, Optimizer, Options, Requirements, Step, Usage, Verdict};

/// The effort between two looks at the clock.
const STEP: u64 = 10_000;
/// For a percentile, this part of the time is for searching, and the rest for simulating.
const SEARCH_SHARE_OF_PERCENTILE: f32 = 0.5;
/// A trial of some applications gets this part of the time that is left.
const TRIAL_SHARE: f32 = 0.25;

/// The outcome where no application fits.
const NOTHING_FITS: Outcome = Outcome {
    verdict: Verdict::NoneFound,
    value: 0.0,
    mean_ms: 0.0,
    value_before: None,
    lower_bound_ms: None,
    evaluations: 0,
};

#[derive(Clone, Copy)]
pub(super) struct Searcher {
    pub options: Options,
    pub messages: usize,
}

/// A plan in the numbers of the whole problem.
struct Held<'h, 'a> {
    whole: &'h Requirements<'h>,
    layout: &'h mut Layout<'a>,
    standby: &'h mut [NodeId],
}

impl Searcher {
    /// With `is_trial`, it ends as soon as it knows whether there is a plan.
    fn run(
        &self,
        asked: &Requirements,
        memory: &mut [u64],
        clock: Clock,
        is_trial: bool,
        held: &mut Held,
    ) -> Result<Outcome, Error> {
        // Spare memory would make room for more messages, and so let it decide which plans are simulated.
        let words = Optimizer::words(asked, &self.options, self.messages).min(memory.len());
        let memory = &mut memory[..words];
        with_slots(asked.scenario_count(), move |slots, _| {
            let mut optimizer = Optimizer::new(asked, &self.options, memory, slots)?;
            let share =
                if asked.aim.goal.tail().is_some() { SEARCH_SHARE_OF_PERCENTILE } else { 0.95 };
            let mut used = clock();
            while used < 1.0 && !(is_trial && optimizer.knows_feasibility()) {
                optimizer.hurry(used / share);
                if optimizer.step(STEP)? == Step::Done {
                    break;
                }
                used = clock();
            }
            let outcome = optimizer.finish()?;
            held.layout.counts.fill(0);
            for (count, id) in optimizer.counts().zip((0..).map(crate::OperatorId)) {
                held.layout.counts[asked.origins.operator(id).index()] = count as u16;
            }
            held.layout.set_nodes(held.whole.template, optimizer.placement());
            held.standby.iter_mut().zip(optimizer.standby()).for_each(|(slot, &node)| *slot = node);
            Ok(outcome)
        })
    }

    /// Searches for some applications, with `allowance` as the limit on moves if one is a newcomer.
    fn run_for(
        &self,
        (applicants, allowance): (&[Applicant], u32),
        memory: &mut [u64],
        clock: Clock,
        is_trial: bool,
        held: &mut Held,
    ) -> Result<Option<Outcome>, Error> {
        let (whole, mut arena) = (held.whole, Arena::new(memory));
        let is_admitted: &mut [u8] = arena.take(applicants.len());
        arena.check()?;
        applicants
            .iter()
            .for_each(|one| is_admitted[one.number as usize] = one.is_admitted().into());
        let is_kept =
            |operator| whole.application_of(operator).is_none_or(|one| is_admitted[one] != 0);
        if !(0..whole.template.operator_count()).any(is_kept) {
            held.layout.counts.fill(0);
            return Ok(None);
        }
        let subset = Subset::new(&mut arena, whole.template, is_kept)?;
        let mut arena = Arena::new(arena.take_dirty(arena.spare()));
        let mut asked = subset.requirements(&mut arena, whole)?;
        if asked.aim.max_moves == u32::MAX && Applicant::has_newcomer(applicants) {
            asked.aim.max_moves = allowance;
        }
        self.run(&asked, arena.take_dirty(arena.spare()), clock, is_trial, held).map(Some)
    }
}

/// A clock for a part of the time that `clock` has left.
fn part_of(clock: Clock, share: f32) -> impl Fn() -> f32 {
    let began = clock();
    move || if began >= 1.0 { 1.0 } else { (clock() - began) / (share * (1.0 - began)) }
}

impl Planner<'_> {
    /// Searches for the best plan, which it then holds. If none is feasible, it is the least bad.
    /// With a clock that stays at 0, the result depends only on what was asked.
    ///
    /// If not all applications fit, whole ones are admitted in order of priority, and the plan is for those.
    /// While a newcomer is among them, those that run move only as far as `max_moves` is set to allow.
    pub fn plan(&mut self, clock: Clock) -> Result<Outcome, Error> {
        let Self { asked, searcher, layout, standby, scratch, .. } = self;
        if asked.application_count == 0 {
            return searcher.run(
                asked,
                scratch,
                clock,
                false,
                &mut Held { whole: asked, layout, standby },
            );
        }
        let (applicants, mut allowance) = (&mut self.applicants[..asked.application_count], 0);
        asked.list_applicants(applicants)?;
        let held = &mut Held { whole: asked, layout, standby };
        admit(applicants, asked.aim.max_evictions, &mut |applicants, _| {
            let clock = &part_of(clock, TRIAL_SHARE);
            let outcome = searcher.run_for((applicants, allowance), scratch, clock, true, held)?;
            let fits = outcome.is_none_or(|outcome| outcome.verdict.is_feasible());
            // The moves that mend the running applications are not the newcomers' doing.
            if fits && asked.is_running && !Applicant::has_newcomer(applicants) {
                allowance = held.layout.voluntary_moves(asked);
            }
            Ok(fits)
        })?;
        let outcome = searcher.run_for(
            (applicants, allowance),
            scratch,
            &part_of(clock, 1.0),
            false,
            held,
        )?;
        Ok(outcome.unwrap_or(NOTHING_FITS))
    }

    /// The first limit that the least bad plan breaks, if an application that is left out joins those that
    /// are admitted. It searches anew, and the plan that it holds stays as it is.
    pub fn lack_of(&mut self, application: u32, clock: Clock) -> Result<Option<Usage>, Error> {
        let Self { asked, searcher, layout, scratch, .. } = self;
        if application as usize >= asked.application_count {
            return Err(Error::Unknown(Item::Options));
        }
        let is_joining = |operator| asked.application_of(operator) == Some(application as usize);
        let is_kept = |operator: usize| layout.counts[operator] > 0 || is_joining(operator);
        if !(0..layout.counts.len())
            .any(|operator| is_joining(operator) && layout.counts[operator] == 0)
        {
            return Ok(None);
        }
        let mut arena = Arena::new(scratch);
        let subset = Subset::new(&mut arena, asked.template, is_kept)?;
        let mut arena = Arena::new(arena.take_dirty(arena.spare()));
        let mut some = subset.requirements(&mut arena, asked)?;
        if some.aim.max_moves == u32::MAX && some.is_running {
            some.aim.max_moves = layout.voluntary_moves(asked);
        }
        let (mut found, standby) =
            (Layout::carve(&mut arena, asked.template), arena.take(self.standby.len()));
        arena.check()?;
        let memory = arena.take_dirty(arena.spare());
        searcher.run(
            &some,
            memory,
            clock,
            false,
            &mut Held { whole: asked, layout: &mut found, standby },
        )?;
        assess_subset(&some, asked, (&found, standby), 1.0, memory, |plan| plan.violations().next())
    }

    /// Looks at the plan that it holds, with all rates multiplied by `rate_factor`.
    pub(super) fn assess_scaled<T>(
        &mut self,
        rate_factor: f64,
        look: impl FnOnce(&mut Assessment) -> T,
    ) -> Result<T, Error> {
        let Self { asked, layout, standby, scratch, .. } = self;
        if !layout.counts.contains(&0) {
            return search::assess(asked, (layout, standby), rate_factor, scratch, look);
        }
        let mut arena = Arena::new(scratch);
        let subset =
            Subset::new(&mut arena, asked.template, |operator| layout.counts[operator] > 0)?;
        let mut arena = Arena::new(arena.take_dirty(arena.spare()));
        let some = subset.requirements(&mut arena, asked)?;
        assess_subset(
            &some,
            asked,
            (layout, standby),
            rate_factor,
            arena.take_dirty(arena.spare()),
            look,
        )
    }
}

/// As [`search::assess`], for a layout in the numbers of the `whole` problem.
fn assess_subset<T>(
    some: &Requirements,
    whole: &Requirements,
    (layout, standby): (&Layout, &[NodeId]),
    rate_factor: f64,
    memory: &mut [u64],
    look: impl FnOnce(&mut Assessment) -> T,
) -> Result<T, Error> {
    let mut arena = Arena::new(memory);
    let mut own = Layout::carve(&mut arena, some.template);
    arena.check()?;
    let counts = layout.counts.iter().filter(|&&count| count > 0);
    own.counts.iter_mut().zip(counts).for_each(|(own, &count)| *own = count);
    own.set_nodes(some.template, layout.placement(whole.template));
    search::assess(some, (&own, standby), rate_factor, arena.take_dirty(arena.spare()), look)
}
