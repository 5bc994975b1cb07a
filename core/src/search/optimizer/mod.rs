//! The one solver. It runs the passes that a problem's requirements call for, and keeps the best plan.
//!
//! Its stage is data, and [`Optimizer::step`] is the only way in which any of it runs. Every lane runs
//! the short passes before the long one itself, so lanes never have to wait for each other.

mod counts;
mod incumbent;
mod proofs;
mod stages;
mod standbys;
mod survival;
#[cfg(test)]
mod tests;
mod workspace;

use super::budget::Short;
use super::exact::BranchAndBound;
use super::pass::SHORT_STEP;
use super::reranking::Statistic;
use super::{Algorithm, Brief, Layout, Options, Pass, Space, Tools, Verdict};
use crate::arena::Arena;
use crate::eval::{Evaluator, Figures, Pursuit, ScenarioSlot, Score};
use crate::features::{FLEETS, Optional, TABLES};
use crate::model::{Goal, Requirements, Variant};
use crate::sim::Simulator;
use crate::{Error, NodeId, Step, fixed};
use core::mem::MaybeUninit;
use counts::CountSearch;
use incumbent::{Incumbent, Merit};
use stages::Stage;
use survival::Survival;
use workspace::{Parts, Workspace};

/// For a percentile, all plans are simulated if there are no more than this, and else the best few.
const MAX_SIMULATED: usize = 256;
const PERCENTILE_FINALISTS: usize = 6;
/// Where standbys are wanted, the plan itself gets this part of the time.
const SHARE_BEFORE_STANDBYS: f32 = 0.5;

/// What is known about the plan that has been found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// `Optimal` is about the goal, over all counts and placements.
    pub verdict: Verdict,
    /// The goal's figure.
    pub value: f64,
    /// The figure that the goal `mean` would have.
    pub mean_ms: f64,
    /// The goal's figure with only the forced moves made, if a plan runs and that breaks no limit.
    pub value_before: Option<f64>,
    /// No feasible plan has a lower cost. There is none under a scenario.
    pub lower_bound_ms: Option<f64>,
    /// Moves and whole placements priced.
    pub evaluations: u64,
}

/// Where a pass starts.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    /// From the constructions, and from the best plan so far if that has the same counts.
    Fresh,
    /// From the best plan so far. If an operator is named, only that one moves.
    Best(Option<usize>),
    /// From the running plan, of which only what cannot stay moves.
    Forced,
    /// The same, where the running plan's standbys say where those go.
    Standby,
}

/// What one pass is to do.
#[derive(Clone, Copy)]
struct Task {
    start: Start,
    pursuit: Pursuit,
    /// Its share of the evaluations, if the caller has given a number.
    evaluations: Option<u64>,
    short: Option<Short>,
    /// Its part of the time that is left.
    time_share: f32,
    /// Whether it may use branch and bound.
    bounds: bool,
}

/// A series of trials ends when any of these is reached.
#[derive(Clone, Copy, Default)]
struct SeriesEnd {
    effort: u64,
    evaluations: u64,
    clock: f32,
}

/// A search for the best plan under some requirements.
#[doc(hidden)]
pub struct Optimizer<'a> {
    asked: &'a Requirements<'a>,
    options: Options,
    /// As [`Requirements::is_plain`].
    is_plain: bool,
    /// The number of plans, if there are requirements and so few plans that all can be tried.
    plans: Option<u64>,
    workspace: Workspace<'a>,
    pass: Pass<'a>,
    stage: Stage,
    /// What the pass in hand is doing, or the last one did.
    task: Task,
    is_in_pass: bool,
    /// The replica counts of the pass in hand.
    counts: &'a mut [u16],
    count_search: CountSearch,
    series_end: SeriesEnd,
    best: Incumbent<'a>,
    /// The pursuit under which the best plan has its score.
    best_pursuit: Pursuit,
    /// The running plan with what is forced and what repairs it. Others must beat it by the least gain.
    kept: Incumbent<'a>,
    /// It is present only if standbys are wanted.
    survival: Optional<Survival<'a>, { FLEETS.room(1) }>,
    /// Of the running plan with only what is forced.
    value_before: Option<f64>,
    was_broken: bool,
    /// No feasible plan costs less.
    lower_bound: i64,
    /// The least cost of a feasible plan over the counts that have been exhausted.
    enumerated_bound: i64,
    /// Whether no plan is better than the best, and whether a quick proof shows none to be feasible.
    is_complete: bool,
    is_hopeless: bool,
    /// Of the passes that have ended.
    evaluations: u64,
    /// The fraction of the time that has passed, now and when the pass in hand began.
    clock: f32,
    pass_began: f32,
    is_stopped: bool,
}

impl<'a> Optimizer<'a> {
    /// The length of the memory for a search. If it simulates plans, that includes room for
    /// `messages` in flight or queued at once.
    pub fn words(asked: &Requirements, options: &Options, messages: usize) -> usize {
        Optimizer::measure(asked, options, messages, false)
    }

    /// With `every_part`, it is enough whatever else is asked of the same template later.
    pub(crate) fn measure(
        asked: &Requirements,
        options: &Options,
        messages: usize,
        every_part: bool,
    ) -> usize {
        let parts = parts(asked, options, every_part);
        let words = Arena::measure(|arena| {
            Optimizer::carve(arena, asked, options, parts).workspace.fill(arena, parts, &mut [])
        });
        // The search and the simulator each have an evaluator, which a variant may make larger.
        let for_variant = (3 * usize::from(parts.variant) + asked.room.scenarios as usize)
            * Evaluator::variant_words(asked.template);
        let for_messages = if parts.simulator { Simulator::message_words(messages) } else { 0 };
        words.saturating_add(for_variant).saturating_add(for_messages)
    }

    /// Starts a search. Spare memory holds simulated messages, and never changes the result. It needs
    /// one of the `slots` for each scenario.
    pub fn new(
        asked: &'a Requirements<'a>,
        options: &Options,
        memory: &'a mut [u64],
        slots: &'a mut [ScenarioSlot<'a>],
    ) -> Result<Self, Error> {
        let (mut arena, parts) = (Arena::new(memory), checked_parts(asked, options, slots.len())?);
        let mut optimizer = Self::carve(&mut arena, asked, options, parts);
        optimizer.fill(&mut arena, parts, slots).map(|()| optimizer)
    }

    /// The same, built in `place`, because on a small stack a returned value's copies would count.
    #[inline(never)]
    pub(crate) fn new_in(
        place: &'a mut MaybeUninit<Self>,
        asked: &'a Requirements<'a>,
        options: &Options,
        memory: &'a mut [u64],
        slots: &'a mut [ScenarioSlot<'a>],
    ) -> Result<&'a mut Self, Error> {
        let (mut arena, parts) = (Arena::new(memory), checked_parts(asked, options, slots.len())?);
        let optimizer = Self::carve_in(place, &mut arena, asked, options, parts);
        optimizer.fill(&mut arena, parts, slots).map(|()| optimizer)
    }

    #[inline(never)]
    fn carve_in(
        place: &'a mut MaybeUninit<Self>,
        arena: &mut Arena<'a>,
        asked: &'a Requirements<'a>,
        options: &Options,
        parts: Parts,
    ) -> &'a mut Self {
        place.write(Self::carve(arena, asked, options, parts))
    }

    /// Gives the workspace its parts, and all memory that is left.
    fn fill(
        &mut self,
        arena: &mut Arena<'a>,
        parts: Parts,
        slots: &'a mut [ScenarioSlot<'a>],
    ) -> Result<(), Error> {
        self.workspace.fill(arena, parts, slots)?;
        arena.check()?;
        self.workspace.take_rest(arena)
    }

    /// Its workspace is still empty.
    #[inline(always)]
    fn carve(
        arena: &mut Arena<'a>,
        asked: &'a Requirements<'a>,
        options: &Options,
        parts: Parts,
    ) -> Self {
        let template = asked.template;
        let plans = counts::plans_if_few(asked).filter(|_| parts.objective);
        let finalists = match (asked.aim.goal.tail(), plans) {
            (None, _) => 0,
            (_, Some(plans)) if parts.every_term || plans <= MAX_SIMULATED as u64 => MAX_SIMULATED,
            _ => PERCENTILE_FINALISTS,
        };
        Self {
            asked,
            options: *options,
            is_plain: !parts.objective,
            plans,
            pass: Pass::carve(arena, template, options, parts.objective.then_some(finalists)),
            stage: Stage::Start,
            task: Task {
                start: Start::Fresh,
                pursuit: Pursuit::Goal,
                evaluations: None,
                short: None,
                time_share: 1.0,
                bounds: false,
            },
            is_in_pass: false,
            counts: arena.take(template.operator_count()),
            count_search: CountSearch::default(),
            series_end: SeriesEnd::default(),
            best: Incumbent::carve(arena, asked),
            best_pursuit: Pursuit::Goal,
            kept: Incumbent::carve(arena, asked),
            survival: Optional::new(asked.survives(), || Survival::carve(arena, asked)),
            workspace: Workspace::empty(asked),
            value_before: None,
            was_broken: false,
            lower_bound: 0,
            enumerated_bound: 0,
            is_complete: false,
            is_hopeless: false,
            evaluations: 0,
            clock: 0.0,
            pass_began: 0.0,
            is_stopped: false,
        }
    }

    /// Keeps replicas of a plain problem where they are, even where they may not be. The others have
    /// [`NodeId::NONE`]. It must come before the first step.
    pub fn keep(&mut self, placement: &[NodeId]) -> Result<(), Error> {
        self.asked.template.check_placement(placement, true)?;
        self.kept.layout.set_placement(self.asked.template, placement);
        Ok(())
    }

    /// Does about `budget` units of work, as [`Search::step`](crate::Search::step) does. A step never
    /// goes on past the end of the searching.
    pub fn step(&mut self, budget: u64) -> Result<Step, Error> {
        let (stop, was_searching) =
            (self.workspace.effort().saturating_add(budget.max(1)), self.is_searching());
        while self.stage != Stage::Done && self.is_searching() == was_searching {
            let left = stop.saturating_sub(self.workspace.effort());
            if left == 0 {
                break;
            }
            if self.is_in_pass { self.step_pass(left) } else { self.begin_next_pass() }?;
            if budget < SHORT_STEP {
                break;
            }
        }
        Ok(if self.stage == Stage::Done { Step::Done } else { Step::Running })
    }

    #[inline(always)]
    fn step_pass(&mut self, budget: u64) -> Result<(), Error> {
        if self.advance_pass(budget)? == Step::Done { self.end_pass() } else { Ok(()) }
    }

    /// It is done once the result of the pass is due to be taken in.
    #[inline(never)]
    fn advance_pass(&mut self, budget: u64) -> Result<Step, Error> {
        let Self { pass, task, .. } = self;
        pass.hurry(
            (self.clock - self.pass_began) / (task.time_share * (1.0 - self.pass_began)).max(1e-6),
        );
        let bounds = task.bounds && (self.stage != Stage::Main || self.options.lane == 0);
        let (is_whole, was_done) = (self.stage != Stage::Survive, pass.is_done());
        let step = self.workspace.bind(|space, tools| {
            let multilevel = if is_whole { tools.multilevel } else { &mut [] };
            pass.step(
                space,
                Tools { exact: tools.exact.filter(|_| bounds), multilevel, ..tools },
                budget,
            )
        });
        match step {
            Ok(Step::Running) => Ok(Step::Running),
            // Taking in the result is a piece of its own.
            Ok(Step::Done) if !was_done => Ok(Step::Running),
            Err(error) if self.pass.is_searching() => Err(error),
            // A finalist with more messages in flight than there is room for is left to the closed form.
            _ => Ok(Step::Done),
        }
    }

    #[inline(never)]
    fn begin_next_pass(&mut self) -> Result<(), Error> {
        if self.stage == Stage::Start && !self.is_plain {
            self.find_quick_bounds();
        }
        let Some(task) = self.next_task() else {
            if self.survive()? == Step::Done {
                self.stage = Stage::Done;
                self.choose_against_kept();
            }
            return Ok(());
        };
        (self.task, self.is_in_pass, self.pass_began) = (task, true, self.clock);
        // Sketches pursue another goal, but compete under the real one.
        let pursuit = if task.pursuit == Pursuit::Mean { Pursuit::Goal } else { task.pursuit };
        if self.best.is_known && core::mem::replace(&mut self.best_pursuit, pursuit) != pursuit {
            self.rescore_best()?;
        }
        self.best_pursuit = pursuit;
        self.workspace.set_counts(self.counts)?;
        self.workspace.scorer.iter_mut().for_each(|scorer| scorer.pursue(task.pursuit, false));
        self.workspace.exact.iter_mut().for_each(BranchAndBound::restart);
        let (options, brief) = self.instructions();
        let Self { asked, pass, best, kept, .. } = self;
        let is_seeded =
            task.start == Start::Fresh && best.is_known && best.layout.counts == self.counts;
        self.workspace.bind(|space, _| {
            pass.restart(&options, brief);
            if is_seeded {
                lay_out(space, asked, Start::Best(None), &best.layout);
                if !space.evaluator.placement().contains(&NodeId::NONE) {
                    space.recount();
                    pass.seed(space);
                }
            }
            lay_out(space, asked, task.start, &best.layout);
            if self.is_plain {
                let placed = kept.layout.placement(asked.template).enumerate();
                placed.for_each(|(replica, node)| space.put(replica, node, true));
            }
        });
        Ok(())
    }

    /// As in the [`Brief`]. The clock stays at zero unless the caller has a time limit.
    fn is_pressed(&self) -> bool {
        let asked = self.asked;
        TABLES.is_on
            && self.clock > 0.0
            && self.options.lanes == 1
            && asked.is_running
            && asked.is_all_frozen()
            && !asked.has_ranges()
    }

    /// The options and the brief for the task in hand.
    fn instructions(&self) -> (Options, Brief) {
        let (asked, mut options) = (self.asked, self.options);
        let is_long = matches!(self.stage, Stage::Main | Stage::Baseline);
        options.evaluations = self.task.evaluations;
        if !is_long {
            // No two passes should draw the same moves.
            options.seed = options.seed.wrapping_add(self.evaluations << 16);
            (options.lane, options.lanes) = (0, 1);
        }
        // A proof for one combination of counts among several is of no use on its own.
        let may_prove = self.stage.is_enumeration() || is_long && !asked.has_ranges();
        if options.algorithm == Algorithm::Exact && (!may_prove || self.is_hopeless) {
            options.algorithm = Algorithm::Auto;
        }
        let percentile =
            asked.aim.goal.tail().map(|(fraction, _)| Statistic::Percentile(fraction as f32));
        options.judge = percentile.is_some()
            && self.task.pursuit != Pursuit::Repair
            && self.stage != Stage::Survive
            || is_long && reranks_by_mean(asked, &self.options);
        let statistic = percentile.unwrap_or_default();
        let is_pressed = self.is_pressed();
        (
            options,
            Brief { short: self.task.short, is_pressed, statistic, trial_seed: self.options.seed },
        )
    }

    /// Takes in the result of the pass in hand.
    #[inline(never)]
    fn end_pass(&mut self) -> Result<(), Error> {
        (self.is_in_pass, self.evaluations) = (false, self.evaluations + self.pass.evaluations());
        if self.asked.survives() && self.stage == Stage::Survive {
            return self.end_survival_pass();
        }
        let Self { asked, pass, workspace, .. } = self;
        let (_, placement) = pass.winner().ok_or(Error::Unknown(crate::Item::Options))?;
        let merit = Merit {
            percentile_ms: pass.percentile_ms(),
            ..weigh(workspace, self.best_pursuit, placement)
        };
        // The long pass had the best plan among its finalists, and may have simulated them.
        let overrules = self.stage == Stage::Main && reranks_by_mean(asked, &self.options);
        let is_better = !self.best.is_known
            || merit.beats(&self.best.merit)
            || overrules && merit.score.is_feasible();
        if is_better {
            self.best.layout.counts.copy_from_slice(self.counts);
            self.best.layout.set_placement(asked.template, placement);
            (self.best.merit, self.best.is_known) = (merit, true);
        }
        if self.stage.is_count_search() {
            self.count_search.report(is_better);
        }
        if matches!(self.stage, Stage::Standby | Stage::Forced) {
            self.was_broken = !merit.score.is_feasible();
            self.value_before = (!self.was_broken).then(|| merit.value());
        }
        self.note_proofs(&merit);
        Ok(())
    }

    fn rescore_best(&mut self) -> Result<(), Error> {
        self.workspace.set_counts(self.best.layout.counts)?;
        let (asked, layout) = (self.asked, &self.best.layout);
        self.workspace.bind(|space, _| {
            space.reset();
            let placed = layout.placement(asked.template).enumerate();
            placed.for_each(|(replica, node)| space.put(replica, node, false));
        });
        self.best.merit.score = weigh_in_place(&mut self.workspace, self.best_pursuit).score;
        Ok(())
    }

    /// Goes back to the running plan, unless the best is better by the least gain.
    fn choose_against_kept(&mut self) {
        let (kept, best) = (self.kept.merit, self.best.merit);
        let gain = kept.net() - best.net();
        // Replicas that must be placed anyway may go to better nodes for any gain.
        let moves_any = self.best.layout.voluntary_moves(self.asked) > 0;
        let is_too_little = gain <= 0.0 || moves_any && gain < self.asked.aim.min_gain * kept.net();
        let repairs_no_more = !best.score.breaks_less_than(&kept.score);
        if self.kept.is_known && repairs_no_more && (is_too_little || !kept.score.is_feasible()) {
            self.best.copy_from(&self.kept);
        }
    }

    /// Whether it is still looking for plans that other lanes could add to.
    pub fn is_searching(&self) -> bool {
        self.stage < Stage::Main
            || self.stage == Stage::Main && self.is_in_pass && self.pass.is_searching()
    }

    /// Whether it has the best plan and knows it, so that other lanes can stop.
    pub fn is_solved(&self) -> bool {
        self.stage == Stage::Main && self.pass.is_solved()
    }

    /// Takes in the finalists of another lane of the same search, once neither is searching.
    pub fn absorb(&mut self, lane: &Optimizer) {
        // Under a time limit, lanes may have come to different counts.
        if [self.stage, lane.stage] == [Stage::Main; 2] && self.counts == lane.counts {
            self.pass.absorb(&lane.pass);
        }
    }

    /// Says which fraction of the time allowed has passed, so that the search ends in good order by
    /// a deadline. The result then depends on timing.
    pub fn hurry(&mut self, fraction: f32) {
        let share = if self.asked.survives() && self.stage < Stage::Survive {
            SHARE_BEFORE_STANDBYS
        } else {
            1.0
        };
        self.clock = self.clock.max((fraction / share).min(1.0));
        self.survival.iter_mut().for_each(|survival| survival.clock = fraction.min(1.0));
    }

    /// Ends the searching with the best plan so far. If there is none yet, it first builds a quick one.
    pub fn stop(&mut self) -> Result<(), Error> {
        self.is_stopped = true;
        while self.is_searching() {
            self.cut_short()?;
        }
        Ok(())
    }

    /// Ends the whole job likewise, and says what is known of the plan.
    pub fn finish(&mut self) -> Result<Outcome, Error> {
        self.is_stopped = true;
        while self.stage != Stage::Done {
            self.cut_short()?;
        }
        let (asked, merit) = (self.asked, &self.best.merit);
        Ok(Outcome {
            verdict: self.verdict(),
            value: merit.value(),
            mean_ms: merit.figures.mean_ms,
            value_before: self.value_before,
            lower_bound_ms: asked.scenario.is_none().then(|| fixed::millis(self.lower_bound)),
            evaluations: self.evaluations,
        })
    }

    /// Takes the shortest way to the next phase.
    fn cut_short(&mut self) -> Result<(), Error> {
        if !self.is_in_pass {
            return self.begin_next_pass();
        }
        // A standby that is placed without looking would be no better than none.
        if self.task.pursuit == Pursuit::Standby {
            self.pass.hurry(1.0);
            return self.step_pass(u64::MAX);
        }
        let (was_searching, pass) = (self.pass.is_searching(), &mut self.pass);
        self.workspace.bind(|space, _| pass.stop(space));
        if was_searching { Ok(()) } else { self.end_pass() }
    }

    /// How many replicas each operator has in the plan, once it is finished.
    pub fn counts(&self) -> impl Iterator<Item = u32> {
        self.best.layout.counts.iter().map(|&count| count.into())
    }

    /// The node of each of those replicas, operator after operator.
    pub fn placement(&self) -> impl Iterator<Item = NodeId> {
        self.best.layout.placement(self.asked.template)
    }

    /// For each of those, where it goes if its node is lost. That is [`NodeId::NONE`] where the loss is
    /// excused, and for all replicas if the plan breaks a limit as it is. It is empty without standbys.
    pub fn standby(&self) -> &[NodeId] {
        &self.best.standby[..self.best.standby.len().min(self.counts().sum::<u32>() as usize)]
    }

    /// The cost of the best feasible plan so far, where the goal is the mean.
    pub fn cost_ms(&self) -> Option<f64> {
        self.feasible_score().filter(|_| self.asked.aim.goal == Goal::Mean).map(|one| one.cost_ms())
    }

    /// About the goal's figure of that plan, where the goal is any other.
    pub fn value(&self) -> Option<f64> {
        let scorer =
            self.workspace.scorer.as_ref().filter(|_| self.asked.aim.goal != Goal::Mean)?;
        self.feasible_score().map(|score| scorer.value_of(&score))
    }

    fn feasible_score(&self) -> Option<Score> {
        let in_hand = self.pass.winner().filter(|_| self.is_in_pass && self.stage == Stage::Main);
        let score = in_hand.map_or(self.best.merit.score, |(score, _)| score);
        (self.best_pursuit != Pursuit::Repair && score.is_feasible()).then_some(score)
    }

    /// How far along the search is, from 0 to 1.
    pub fn progress(&self) -> f32 {
        match self.stage {
            Stage::Main | Stage::Baseline => self.pass.progress(self.workspace.parked()),
            stage => f32::from(stage > Stage::Main),
        }
    }
}

impl Requirements<'_> {
    /// Whether a search has a long pass, whose islands several lanes can share.
    pub fn is_shared_out(&self, options: &Options) -> bool {
        stages::may_improve(self, options) && !stages::has_few_plans(self, options)
    }
}

/// Whether the long pass simulates its finalists for their mean. A simulation knows nothing of
/// weights, of moves or of what further replicas must gain.
fn reranks_by_mean(asked: &Requirements, options: &Options) -> bool {
    asked.seeks_cost()
        && !asked.has_ranges()
        && !asked.is_running
        && options.reranks(asked.template)
}

fn checked_parts(asked: &Requirements, options: &Options, slots: usize) -> Result<Parts, Error> {
    options.check(asked.template)?;
    if slots < asked.scenario_count() {
        return Err(Error::TooMany { what: "scenarios", limit: slots as u32 });
    }
    Ok(parts(asked, options, false))
}

fn parts(asked: &Requirements, options: &Options, every_part: bool) -> Parts {
    let (template, objective) = (asked.template, every_part || !asked.is_plain());
    let reranks =
        if every_part { options.reranks(template) } else { reranks_by_mean(asked, options) };
    let scores_wolves = options.algorithm == Algorithm::Gwo && options.simulations > 0;
    // Other lanes need branch and bound only for a sketch.
    let lane = if asked.aim.goal == Goal::Mean { options.lane } else { 0 };
    Parts {
        variant: every_part || objective && Variant::is_needed(asked),
        objective,
        every_term: every_part,
        simulator: asked.aim.goal.tail().is_some() || scores_wolves || reranks && options.lane == 0,
        exact: Options { lane, ..*options }.proves(template),
        multilevel_words: Tools::multilevel_words(template, options),
    }
}

/// Puts the replicas where a pass starts.
fn lay_out(space: &mut Space, asked: &Requirements, start: Start, best: &Layout) {
    space.reset();
    space.warm = matches!(start, Start::Best(_));
    for index in 0..space.problem().operator_count() {
        let (nodes, keep) = match start {
            _ if asked.is_frozen(index) && start != Start::Standby => {
                // The replicas that cannot stay start where the best plan has them.
                if let Start::Best(_) = start {
                    put_all(space, asked, index, best.nodes_of(asked.template, index), false);
                }
                (asked.running_nodes(index), true)
            }
            Start::Fresh => continue,
            Start::Best(only) => {
                (best.nodes_of(asked.template, index), only.is_some_and(|only| only != index))
            }
            Start::Forced => (asked.running_nodes(index), true),
            Start::Standby => {
                put_all(space, asked, index, asked.standby_nodes(index), true);
                (asked.running_nodes(index), true)
            }
        };
        put_all(space, asked, index, nodes, keep);
    }
}

/// Puts an operator's replicas on those of the `nodes` on which they can be.
fn put_all(space: &mut Space, asked: &Requirements, index: usize, nodes: &[NodeId], keep: bool) {
    let replicas = space.problem().graph.ops[index].replicas().zip(nodes);
    for (replica, &node) in replicas.filter(|(_, node)| asked.may_stay(index, **node)) {
        space.put(replica, node, keep);
    }
}

/// Prices a placement under a pursuit, with every term.
fn weigh(workspace: &mut Workspace, pursuit: Pursuit, placement: &[NodeId]) -> Merit {
    workspace.bind(|space, _| space.evaluator.at.copy_from_slice(placement));
    weigh_in_place(workspace, pursuit)
}

fn weigh_in_place(workspace: &mut Workspace, pursuit: Pursuit) -> Merit {
    workspace.scorer.iter_mut().for_each(|scorer| scorer.pursue(pursuit, true));
    workspace.bind(|space, _| {
        space.recount();
        let (score, cost) = (space.score(), space.evaluator.loads.cost());
        let cost_ms = cost as f64 / fixed::PS_PER_MS;
        let plain = Figures { value: cost_ms, mean_ms: cost_ms, pause: 0.0 };
        let figures =
            space.objective.as_mut().map_or(plain, |terms| terms.figures(&mut space.evaluator));
        Merit { score, figures, percentile_ms: None, cost }
    })
}
