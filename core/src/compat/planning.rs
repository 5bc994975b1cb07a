//! How a [`Planner`] runs the solver: once, or for one set of applications after another.
//!
//! Each of those searches is a [`Leg`]. A leg borrows the planner, and the planner's [`Course`] is plain
//! data, so a caller can stop after any step and go on later.

use super::planner::{Assessment, Clock, Outcome, Planner};
use crate::arena::Arena;
use crate::eval::Slots;
use crate::features::{FLEETS, SIMULATOR};
use crate::model::{Admission, Applicant, MAX_SCENARIOS, Subset};
use crate::search::{self, Layout};
use crate::{
    Error, Item, NodeId, Optimizer, Options, Requirements, ScenarioSlot, Step, Usage, Verdict,
};
use core::mem::MaybeUninit;

/// The effort between two looks at the clock.
#[doc(hidden)]
pub const STEP: u64 = 2_000;
/// This part of the time is for searching. The rest is for ending in good order, and for a percentile,
/// for simulating.
const SEARCH_SHARE: f32 = 0.95;
const SEARCH_SHARE_OF_PERCENTILE: f32 = 0.5;
/// A trial of some applications gets this part of the time that is left.
const TRIAL_SHARE: f32 = 0.25;
/// The trial of a [lone newcomer](Planner::has_lone_newcomer) gets this part. The rest is for the legs that
/// follow if it fails, which only find that the others stay where they are.
const NEWCOMER_SHARE: f32 = 0.85;

/// The outcome where no application fits.
const NOTHING_FITS: Outcome = Outcome {
    verdict: Verdict::NoneFound,
    value: 0.0,
    mean_ms: 0.0,
    value_before: None,
    lower_bound_ms: None,
    evaluations: 0,
};

/// What is known about placing all that was asked. The numbers are stable.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// No plan is better than the one found. This is proven.
    Optimal = 1,
    /// A plan was found.
    Feasible = 2,
    /// The time ran out before a plan was found.
    OutOfTime = 3,
    /// The search came to its own end without a plan. One may still exist.
    NoneFound = 4,
    /// No plan exists. This is proven.
    Infeasible = 5,
}

/// The result of a [`Leg`].
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Found {
    /// Of the plan.
    pub outcome: Outcome,
    /// Of the applications that were tried.
    pub status: Status,
}

#[derive(Clone, Copy)]
pub(super) struct Searcher {
    pub options: Options,
    pub messages: usize,
}

/// How far a planner has come.
#[derive(Clone, Copy, Default)]
pub(super) struct Course {
    admission: Option<Admission>,
    /// The limit on moves while a newcomer is among the applications.
    allowance: u32,
    /// Whether it only asks if there is a plan.
    is_trial: bool,
    /// Of the first leg, which has all applications.
    status: Option<Status>,
    found: Option<Found>,
}

/// The room for what a [`Leg`] borrows. It holds references, so no workspace of plain words can keep it.
#[doc(hidden)]
pub struct Frame<'r> {
    optimizer: MaybeUninit<Optimizer<'r>>,
    subset: [(MaybeUninit<Subset<'r>>, MaybeUninit<Requirements<'r>>); FLEETS.room(1)],
}

impl Frame<'_> {
    const EMPTY: Self = Self {
        optimizer: MaybeUninit::uninit(),
        subset: [const { (MaybeUninit::uninit(), MaybeUninit::uninit()) }; FLEETS.room(1)],
    };
}

/// A plan in the numbers of the whole problem.
struct Held<'r> {
    whole: &'r Requirements<'r>,
    layout: Layout<'r>,
    standby: &'r mut [NodeId],
}

/// What a leg is to do.
struct Errand<'e> {
    searcher: &'e Searcher,
    /// The operators to place, unless it is all.
    is_kept: Option<&'e dyn Fn(usize) -> bool>,
    /// The limit on moves, if none is asked for.
    max_moves: u32,
    /// Whether it ends as soon as it knows if there is a plan.
    is_trial: bool,
    /// The clock as it begins, and its part of the time that is then left.
    time: [f32; 2],
}

/// One search, which leaves its plan in the planner.
#[doc(hidden)]
pub struct Leg<'r> {
    optimizer: &'r mut Optimizer<'r>,
    asked: &'r Requirements<'r>,
    held: Held<'r>,
    is_trial: bool,
    time: [f32; 2],
}

impl<'r> Leg<'r> {
    fn new(
        errand: &Errand,
        held: Held<'r>,
        mut memory: &'r mut [u64],
        (frame, slots): (&'r mut Frame<'r>, Slots<'r>),
    ) -> Result<Self, Error> {
        let (mut asked, Searcher { options, messages }) = (held.whole, errand.searcher);
        if let Some((is_kept, places)) = errand.is_kept.zip(frame.subset.first_mut()) {
            let mut arena = Arena::new(memory);
            let subset = places.0.write(Subset::new(&mut arena, asked.template, is_kept)?);
            let some = places.1.write(subset.requirements(&mut arena, asked)?);
            if some.aim.max_moves == u32::MAX {
                some.aim.max_moves = errand.max_moves;
            }
            (asked, memory) = (&*some, arena.take_dirty(arena.spare()));
        }
        // Spare memory would make room for more messages, and so let it decide which plans are simulated.
        let words =
            if SIMULATOR.is_on { Optimizer::words(asked, options, *messages) } else { usize::MAX };
        let memory = memory.split_at_mut(words.min(memory.len())).0;
        let optimizer = Optimizer::new_in(&mut frame.optimizer, asked, options, memory, slots)?;
        Ok(Self { optimizer, asked, held, is_trial: errand.is_trial, time: errand.time })
    }

    /// Does about `budget` units of work, where `clock` is the fraction of the planner's time that has
    /// passed. Once there is a result, the leg is over, and [`Planner::conclude`] must hear of it.
    pub fn step(&mut self, budget: u64, clock: f32) -> Result<Option<Found>, Error> {
        let ([began, share], optimizer) = (self.time, &mut *self.optimizer);
        let used = if began >= 1.0 { 1.0 } else { (clock - began) / (share * (1.0 - began)) };
        let has_tail = self.asked.aim.goal.tail().is_some();
        let searched = used / if has_tail { SEARCH_SHARE_OF_PERCENTILE } else { SEARCH_SHARE };
        if used < 1.0 && !(self.is_trial && optimizer.knows_feasibility()) {
            optimizer.hurry(searched);
            if optimizer.step(budget)? == Step::Running {
                return Ok(None);
            }
        }
        self.finish(searched >= 1.0).map(Some)
    }

    /// It is never inlined, so that its variables are not on a firmware's stack during the search.
    #[inline(never)]
    fn finish(&mut self, is_out_of_time: bool) -> Result<Found, Error> {
        let optimizer = &mut *self.optimizer;
        let (outcome, Held { whole, layout, standby }) = (optimizer.finish()?, &mut self.held);
        layout.counts.fill(0);
        for (count, id) in optimizer.counts().zip((0..).map(crate::OperatorId)) {
            layout.counts[self.asked.origins.operator(id).index()] = count as u16;
        }
        layout.set_nodes(whole.template, optimizer.placement());
        standby.iter_mut().zip(optimizer.standby()).for_each(|(slot, &node)| *slot = node);
        let status = match outcome.verdict {
            Verdict::Optimal => Status::Optimal,
            Verdict::Feasible => Status::Feasible,
            Verdict::NoneFound if is_out_of_time => Status::OutOfTime,
            Verdict::NoneFound => Status::NoneFound,
            Verdict::Infeasible => Status::Infeasible,
        };
        Ok(Found { outcome, status })
    }

    fn run(&mut self, clock: Clock) -> Result<Found, Error> {
        loop {
            if let Some(found) = self.step(STEP, clock())? {
                return Ok(found);
            }
        }
    }
}

/// Calls a method whose frame and slots for scenarios are on the stack, with as few slots as will do.
macro_rules! on_stack {
    ($planner:ident.$method:ident($($argument:expr),*)) => {
        match FLEETS.room($planner.asked.scenario_count()) {
            0 => $planner.$method::<0>($($argument),*),
            1..=2 => $planner.$method::<2>($($argument),*),
            _ => $planner.$method::<{ MAX_SCENARIOS as usize }>($($argument),*),
        }
    };
}

impl Planner<'_> {
    /// Searches for the best plan, which it then holds. If none is feasible, it is the least bad.
    /// With a clock that stays at 0, the result depends only on what was asked.
    ///
    /// If not all applications fit, whole ones are admitted in order of priority, and the plan is for those.
    /// While a newcomer is among them, those that run move only as far as `max_moves` is set to allow.
    pub fn plan(&mut self, clock: Clock) -> Result<Outcome, Error> {
        self.run(false, clock).map(|found| found.outcome)
    }

    /// With `is_trial`, it ends as soon as it knows whether there is a plan.
    pub(crate) fn run(&mut self, is_trial: bool, clock: Clock) -> Result<Found, Error> {
        self.begin()?;
        self.course.is_trial = is_trial;
        loop {
            match self.course.found {
                Some(found) => return Ok(found),
                None => on_stack!(self.run_leg(clock))?,
            }
        }
    }

    #[inline(never)]
    fn run_leg<const SLOTS: usize>(&mut self, clock: Clock) -> Result<(), Error> {
        let (mut frame, mut slots) = (Frame::EMPTY, [const { ScenarioSlot::EMPTY }; SLOTS]);
        if let Some(mut leg) = self.next_leg(&mut frame, &mut slots, clock())? {
            let found = leg.run(clock)?;
            self.conclude(found);
        }
        Ok(())
    }

    /// Starts over, for a caller that steps the legs itself.
    #[doc(hidden)]
    pub fn begin(&mut self) -> Result<(), Error> {
        self.course = Course::default();
        if FLEETS.is_on && self.asked.application_count > 0 {
            let applicants = &mut self.applicants[..self.asked.application_count];
            self.asked.list_applicants(applicants)?;
            self.course.admission =
                Some(Admission::begin(applicants, self.asked.aim.max_evictions));
        }
        Ok(())
    }

    /// The next search, with one of the `slots` for each scenario. There is none once it has its plan.
    #[doc(hidden)]
    pub fn next_leg<'r>(
        &'r mut self,
        frame: &'r mut Frame<'r>,
        slots: &'r mut [ScenarioSlot<'r>],
        clock: f32,
    ) -> Result<Option<Leg<'r>>, Error> {
        while FLEETS.is_on && self.course.found.is_none() && !self.mark_admitted() {
            self.layout.counts.fill(0);
            self.conclude(Found { outcome: NOTHING_FITS, status: Status::Feasible });
        }
        let is_decisive = self.is_decisive();
        let Self { asked, searcher, layout, standby, scratch, course, is_admitted, .. } = self;
        let (whole, applicants) = (&*asked, &self.applicants[..asked.application_count]);
        let is_kept =
            |operator| whole.application_of(operator).is_none_or(|one| is_admitted[one] != 0);
        let errand = match course.admission.filter(|_| FLEETS.is_on) {
            _ if course.found.is_some() => return Ok(None),
            None => Errand {
                searcher,
                is_kept: None,
                max_moves: u32::MAX,
                is_trial: course.is_trial,
                time: [0.0, 1.0],
            },
            Some(admission) => Errand {
                searcher,
                is_kept: Some(&is_kept),
                max_moves: if Applicant::has_newcomer(applicants) {
                    course.allowance
                } else {
                    u32::MAX
                },
                is_trial: !admission.is_over() && !is_decisive,
                time: match admission.is_over() {
                    true => [clock, 1.0],
                    false => [clock, if is_decisive { NEWCOMER_SHARE } else { TRIAL_SHARE }],
                },
            },
        };
        let held = Held { whole, layout: layout.reborrow(), standby };
        Leg::new(&errand, held, scratch, (frame, slots)).map(Some)
    }

    /// Whether just one application is new, and all others are frozen and cannot be evicted.
    fn has_lone_newcomer(&self) -> bool {
        let (asked, applicants) = (&self.asked, &self.applicants[..self.asked.application_count]);
        FLEETS.is_on
            && asked.is_running
            && asked.aim.max_evictions == 0
            && applicants.iter().filter(|one| !one.is_running()).count() == 1
            && asked.is_all_frozen()
    }

    /// Whether the leg in hand is the first and has a lone newcomer. A plan that it finds is then the result.
    fn is_decisive(&self) -> bool {
        self.course.status.is_none() && self.has_lone_newcomer()
    }

    /// Notes which applications are admitted by now, and returns whether any operator is to be placed.
    fn mark_admitted(&mut self) -> bool {
        let Self { asked, applicants, is_admitted, .. } = self;
        for applicant in &applicants[..asked.application_count] {
            is_admitted[applicant.number as usize] = applicant.is_admitted().into();
        }
        (0..asked.template.operator_count())
            .any(|operator| asked.application_of(operator).is_none_or(|one| is_admitted[one] != 0))
    }

    /// Takes in the result of a leg.
    #[doc(hidden)]
    pub fn conclude(&mut self, found: Found) {
        let (is_decisive, is_lone) = (self.is_decisive(), self.has_lone_newcomer());
        let Self { asked, layout, course, .. } = self;
        let of_all = *course.status.get_or_insert(found.status);
        let admission = course.admission.as_mut().filter(|one| FLEETS.is_on && !one.is_over());
        let Some(admission) = admission else {
            let status = if layout.counts.contains(&0) { of_all } else { found.status };
            course.found = Some(Found { status, ..found });
            return;
        };
        let applicants = &mut self.applicants[..asked.application_count];
        let fits = matches!(found.status, Status::Optimal | Status::Feasible);
        // The moves that mend the running applications are not the newcomers' doing.
        if fits && asked.is_running && !Applicant::has_newcomer(applicants) {
            course.allowance = layout.voluntary_moves(asked);
        }
        admission.report(applicants, fits);
        if is_decisive && fits {
            course.found = Some(found);
        } else if is_lone && !admission.is_over() && applicants.iter().all(Applicant::is_admitted) {
            // That would be the first trial again, with less time.
            admission.report(applicants, false);
        }
    }

    /// The result of its last search, once that has ended.
    #[doc(hidden)]
    pub fn found(&self) -> Option<Found> {
        self.course.found
    }

    /// How many applications that search has left out.
    #[doc(hidden)]
    pub fn left_out(&self) -> u32 {
        let tried = if self.course.admission.is_some() { self.asked.application_count } else { 0 };
        self.applicants[..tried].iter().filter(|one| !one.is_admitted()).count() as u32
    }

    /// The first limit that the least bad plan breaks, if an application that is left out joins those that
    /// are admitted. It searches anew, and the plan that it holds stays as it is.
    pub fn lack_of(&mut self, application: u32, clock: Clock) -> Result<Option<Usage>, Error> {
        if application as usize >= FLEETS.room(self.asked.application_count) {
            return Err(Error::Unknown(Item::Options));
        }
        on_stack!(self.find_lack(application as usize, clock))
    }

    #[inline(never)]
    fn find_lack<const SLOTS: usize>(
        &mut self,
        application: usize,
        clock: Clock,
    ) -> Result<Option<Usage>, Error> {
        let Self { asked, searcher, layout, scratch, .. } = self;
        let is_joining = |operator| asked.application_of(operator) == Some(application);
        let is_kept = |operator: usize| layout.counts[operator] > 0 || is_joining(operator);
        if !(0..layout.counts.len()).any(|one| is_joining(one) && layout.counts[one] == 0) {
            return Ok(None);
        }
        let mut arena = Arena::new(scratch);
        let (mut found, standby) =
            (Layout::carve(&mut arena, asked.template), arena.take(self.standby.len()));
        arena.check()?;
        let memory = arena.take_dirty(arena.spare());
        let max_moves = if asked.is_running { layout.voluntary_moves(asked) } else { u32::MAX };
        let errand = Errand {
            searcher,
            is_kept: Some(&is_kept),
            max_moves,
            is_trial: false,
            time: [0.0, 1.0],
        };
        let (mut frame, mut slots) = (Frame::EMPTY, [const { ScenarioSlot::EMPTY }; SLOTS]);
        let held = Held { whole: asked, layout: found.reborrow(), standby };
        Leg::new(&errand, held, memory, (&mut frame, &mut slots))?.run(clock)?;
        assess(asked, (&found, standby), 1.0, memory, |plan| plan.violations().next())
    }

    /// Looks at the plan that it holds, with all rates multiplied by `rate_factor`.
    pub(super) fn assess_scaled<T>(
        &mut self,
        rate_factor: f64,
        look: impl FnOnce(&mut Assessment) -> T,
    ) -> Result<T, Error> {
        assess(&self.asked, (&self.layout, self.standby), rate_factor, self.scratch, look)
    }
}

/// As [`search::assess`], for a layout that may leave applications out.
fn assess<T>(
    whole: &Requirements,
    (layout, standby): (&Layout, &[NodeId]),
    rate_factor: f64,
    memory: &mut [u64],
    look: impl FnOnce(&mut Assessment) -> T,
) -> Result<T, Error> {
    if !(FLEETS.is_on && layout.counts.contains(&0)) {
        return search::assess(whole, (layout, standby), rate_factor, memory, look);
    }
    let mut arena = Arena::new(memory);
    let subset = Subset::new(&mut arena, whole.template, |operator| layout.counts[operator] > 0)?;
    let some = subset.requirements(&mut arena, whole)?;
    let mut own = Layout::carve(&mut arena, some.template);
    arena.check()?;
    let counts = layout.counts.iter().filter(|&&count| count > 0);
    own.counts.iter_mut().zip(counts).for_each(|(own, &count)| *own = count);
    own.set_nodes(some.template, layout.placement(whole.template));
    search::assess(&some, (&own, standby), rate_factor, arena.take_dirty(arena.spare()), look)
}
