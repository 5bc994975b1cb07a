//! One search for a placement of a fixed number of replicas, as a stepped job.
//!
//! `auto` builds some starts, works out a bound, anneals on several islands, and then simulates the
//! best plans that they found. An island depends on nothing but the seed and its number, so any
//! number of threads may share the islands out.

use super::budget::{Budget, Short};
use super::construction::Construction;
use super::construction::greedy::Greedy;
use super::construction::multilevel::Multilevel;
use super::elite::ElitePool;
use super::exact::exhaustive::Exhaustive;
use super::exact::{BranchAndBound, quick_bounds};
use super::gwo::Gwo;
use super::island::Island;
use super::options::{Algorithm, HAS_TABLES, Options, Part};
use super::reranking::{Reranking, Statistic};
use super::space::Space;
use crate::arena::Arena;
use crate::eval::Score;
use crate::features::{GWO, PROOFS, SIMULATOR};
use crate::sim::Simulator;
use crate::{Error, NodeId, Problem, Step, fixed};

const FINALISTS: usize = 4;

/// Branch and bound gets so many units of effort for each move of the budget, and so much of a time limit.
const FOR_A_BOUND: (u64, f32) = (5, 0.35);
const TO_CLOSE_A_GAP: (u64, f32) = (40, 0.72);
const TO_FIND_ANY_PLAN: u64 = 160;
/// With requirements, it may price one placement for so many of the evaluations that the caller gives.
const MAX_PROOF_SHARE: u64 = 20;

/// What is known about a search's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It breaks no limit, and no plan is better. This is proven.
    Optimal,
    /// It breaks no limit.
    Feasible,
    /// It is the least bad plan found. A feasible one may still exist.
    NoneFound,
    /// It is the least bad plan found, and no plan is feasible. This is proven.
    Infeasible,
}

impl Verdict {
    /// Whether the plan breaks no limit.
    pub const fn is_feasible(self) -> bool {
        matches!(self, Self::Optimal | Self::Feasible)
    }
}

/// The best plan so far.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Best<'a> {
    /// The node of each replica.
    pub placement: &'a [NodeId],
    /// As [`Ledger::cost_ms`](crate::Ledger::cost_ms).
    pub cost_ms: f64,
    /// No feasible plan costs less.
    pub lower_bound_ms: f64,
    /// What is known about it.
    pub verdict: Verdict,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Begin,
    /// Builds the start of this number.
    Construct(u8),
    Enumerate,
    /// Makes the first runs early, where links between nodes make the bound slow and loose.
    Scout,
    /// Works out a bound, and branches while that looks like closing the gap.
    Bound,
    /// Runs the islands or the wolves.
    Improve,
    /// The search is over. A host gathers the results of other lanes here.
    Searched,
    /// Branches on, under `Exact` or for want of any feasible plan.
    Prove,
    Rerank,
    Done,
}

/// What a pass is told beyond its [`Options`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Brief {
    /// Its length, if the pass is one of several short ones.
    pub short: Option<Short>,
    /// Whether it has only a moment to fit a few replicas in among many that are frozen. A build without
    /// tables leaves out the code for that.
    pub is_pressed: bool,
    pub statistic: Statistic,
    /// The trials of all passes draw the same messages, so that their results can be compared.
    pub trial_seed: u64,
}

/// The parts of a search that firmware may do without.
#[derive(Default)]
pub(crate) struct Tools<'t, 'p, 'a> {
    pub simulator: Option<&'t mut Simulator<'p, 'a>>,
    pub exact: Option<&'t mut BranchAndBound<'a>>,
    /// The memory for a multilevel start. Without any, there is no such start.
    pub multilevel: &'t mut [u64],
}

impl Tools<'_, '_, '_> {
    /// The length of [`Self::multilevel`] for a problem and its variants.
    #[inline(always)]
    pub fn multilevel_words(problem: &Problem, options: &Options) -> usize {
        if HAS_TABLES { Multilevel::words(problem, options) } else { 0 }
    }
}

/// What follows the constructions. The baselines have islands with no memory, which never run.
#[allow(clippy::large_enum_variant, reason = "there is no allocator to box the larger")]
enum Method<'a> {
    Islands(Island<'a>),
    Wolves(Gwo<'a>),
}

impl<'a> Method<'a> {
    fn island(&self) -> Option<&Island<'a>> {
        if let Self::Islands(island) = self { Some(island) } else { None }
    }

    /// The plan that an island or the wolves hold but have not handed in.
    fn in_hand(&self, phase: Phase) -> Option<(Score, &[NodeId])> {
        match (phase, self) {
            (Phase::Improve, Self::Islands(island)) => island.in_hand(),
            (Phase::Improve, Self::Wolves(gwo)) => gwo.alpha(),
            _ => None,
        }
    }

    fn evaluations(&self) -> u64 {
        match self {
            Self::Islands(island) => island.evaluations,
            Self::Wolves(gwo) => gwo.evaluations(),
        }
    }

    /// Counts evaluations that were made on the islands' behalf.
    fn add_evaluations(&mut self, more: u64) {
        if let Self::Islands(island) = self {
            island.evaluations += more;
        }
    }
}

pub(crate) struct Pass<'a> {
    options: Options,
    finalists: ElitePool<'a>,
    construction: Construction,
    exhaustive: Option<Exhaustive>,
    method: Method<'a>,
    reranking: Reranking,
    budget: Budget,
    phase: Phase,
    /// No feasible placement costs less.
    lower_bound: i64,
    /// Whether a quick proof shows that no placement is feasible.
    is_hopeless: bool,
    /// Whether no placement is better than the best finalist.
    is_exhausted: bool,
    /// Whether it was given a plan from an earlier pass.
    is_seeded: bool,
}

/// A step with a smaller budget than this does only one piece of work, since effort undercounts some.
pub(super) const SHORT_STEP: u64 = 500;

// Each phase is kept out of line, so that only one's variables are on a firmware's stack at a time.
impl<'a> Pass<'a> {
    /// With an objective, there is room for this many finalists.
    #[inline(always)]
    pub fn carve(
        arena: &mut Arena<'a>,
        problem: &Problem,
        options: &Options,
        with_objective: Option<usize>,
    ) -> Self {
        let replicas = problem.replica_count();
        let annealed = if options.anneals() { replicas } else { 0 };
        let finalists =
            if options.reranks(problem) || options.has_tables() { FINALISTS } else { 1 };
        Self {
            options: *options,
            finalists: ElitePool::carve(
                arena,
                finalists.max(with_objective.unwrap_or(0)),
                replicas,
            ),
            construction: first_construction(options),
            exhaustive: None,
            method: match options.algorithm {
                Algorithm::Gwo if GWO.is_on => Method::Wolves(Gwo::carve(arena, replicas, options)),
                _ => Method::Islands(Island::carve(
                    arena,
                    problem,
                    annealed,
                    options.has_tables(),
                    with_objective.is_some(),
                )),
            },
            reranking: Reranking::new(Statistic::Mean, options.seed),
            budget: Budget::default(),
            phase: Phase::Begin,
            lower_bound: 0,
            is_hopeless: false,
            is_exhausted: false,
            is_seeded: false,
        }
    }

    /// Starts another pass in the same memory. The options may not need more of it than the first.
    pub fn restart(&mut self, options: &Options, brief: Brief) {
        (self.options, self.construction) = (*options, first_construction(options));
        self.finalists.clear();
        if let Method::Islands(island) = &mut self.method {
            island.reset();
        }
        (self.exhaustive, self.reranking) =
            (None, Reranking::new(brief.statistic, brief.trial_seed));
        (self.budget, self.phase) = (Budget::of(brief.short, brief.is_pressed), Phase::Begin);
        (self.is_exhausted, self.is_seeded) = (false, false);
    }

    /// Takes the placement in hand as a finalist, from which an island starts. It must come before
    /// the first step.
    pub fn seed(&mut self, space: &mut Space) {
        space.offer_to(&mut self.finalists);
        self.is_seeded = true;
    }

    pub fn has_begun(&self) -> bool {
        self.phase != Phase::Begin
    }

    /// Does about `budget` units of work, but never goes on past the end of the searching.
    pub fn step(
        &mut self,
        space: &mut Space,
        mut tools: Tools,
        budget: u64,
    ) -> Result<Step, Error> {
        let effort = |space: &Space, tools: &Tools| {
            space.evaluator.effort + tools.simulator.as_deref().map_or(0, Simulator::effort)
        };
        let stop = effort(space, &tools).saturating_add(budget.max(1));
        while self.phase != Phase::Done {
            let (was_searching, left) =
                (self.is_searching(), stop.saturating_sub(effort(space, &tools)));
            if left == 0 {
                break;
            }
            match (self.phase, tools.exact.as_deref_mut()) {
                (Phase::Bound | Phase::Prove, Some(exact)) if HAS_TABLES => {
                    self.prove(space, exact)
                }
                _ => self.advance(space, tools.simulator.as_deref_mut(), tools.multilevel, left)?,
            }
            if was_searching && !self.is_searching() || budget < SHORT_STEP {
                break;
            }
        }
        Ok(if self.phase == Phase::Done { Step::Done } else { Step::Running })
    }

    fn advance(
        &mut self,
        space: &mut Space,
        simulator: Option<&mut Simulator>,
        multilevel: &mut [u64],
        budget: u64,
    ) -> Result<(), Error> {
        let stop = space.evaluator.effort.saturating_add(budget);
        let Self { options, finalists, method, .. } = self;
        let step = match (self.phase, method, &mut self.exhaustive, simulator) {
            (Phase::Construct(_), ..) => self.construction.step(space, options, multilevel, stop),
            (Phase::Enumerate, _, Some(exhaustive), _) if PROOFS.is_on => {
                exhaustive.step(space, finalists, HAS_TABLES && self.budget.is_pressed, stop)
            }
            (Phase::Scout | Phase::Improve, Method::Islands(island), ..) => {
                island.step(space, finalists, &self.budget, self.phase == Phase::Scout, stop)
            }
            (Phase::Improve, Method::Wolves(gwo), _, simulator) if GWO.is_on => {
                let simulator = simulator.filter(|_| SIMULATOR.is_on);
                gwo.step(space, simulator, options, self.budget.clock, budget)?
            }
            (Phase::Rerank, method, _, Some(simulator))
                if SIMULATOR.is_on && self.reranking.is_due(options) =>
            {
                self.reranking.step(simulator, finalists, method.island(), budget)?
            }
            _ => Step::Done,
        };
        if step == Step::Done {
            self.phase = self.next_phase(space, HAS_TABLES && !multilevel.is_empty());
        }
        Ok(())
    }

    #[inline(never)]
    fn next_phase(&mut self, space: &mut Space, may_coarsen: bool) -> Phase {
        match (self.phase, &mut self.method) {
            (Phase::Begin, _) => {
                space.find_movable();
                self.budget.allot(space, &self.options, false);
                if PROOFS.is_on {
                    self.lower_bound = quick_bounds::lower_bound(space);
                    self.is_hopeless = quick_bounds::is_hopeless(space);
                }
                Phase::Construct(0)
            }
            (Phase::Construct(_), Method::Wolves(gwo)) if GWO.is_on => {
                gwo.start(space, &self.options);
                Phase::Improve
            }
            (Phase::Construct(nth), _) => {
                space.recount_terms();
                space.offer_to(&mut self.finalists);
                if self.options.anneals() {
                    self.after_construction(space, nth, may_coarsen)
                } else {
                    Phase::Searched
                }
            }
            (Phase::Scout, _) => Phase::Bound,
            (Phase::Bound, _) => {
                if self.is_solved() {
                    Phase::Searched
                } else {
                    Phase::Improve
                }
            }
            (Phase::Enumerate | Phase::Improve, _) => {
                self.is_exhausted |= self.phase == Phase::Enumerate;
                self.close_search(space);
                Phase::Searched
            }
            (Phase::Searched, Method::Islands(island))
                if self.options.anneals() && !self.is_exhausted =>
            {
                // What this lane's last island found must not matter, or the number of lanes would.
                space.objective.iter_mut().for_each(|objective| objective.relax());
                island.recombine_finalists(space, &mut self.finalists);
                Phase::Prove
            }
            (Phase::Searched | Phase::Prove, _) => Phase::Rerank,
            _ => Phase::Done,
        }
    }

    /// Takes a start that is built, and begins the next if there is one.
    #[inline(never)]
    fn after_construction(&mut self, space: &mut Space, nth: u8, may_coarsen: bool) -> Phase {
        let has_feasible_plan = self.has_feasible_plan();
        let Method::Islands(island) = &mut self.method else { return Phase::Searched };
        if nth == 0 {
            // Branch and bound is the quicker way to be sure, and tests hold it to the plain one.
            self.exhaustive = Exhaustive::if_small(space, self.budget.evaluations)
                .filter(|_| PROOFS.is_on && self.options.algorithm == Algorithm::Auto);
            island.prepare(space, &self.options);
            if island.has_tables() {
                self.budget.allot(space, &self.options, true);
            }
            if self.exhaustive.is_some() {
                return Phase::Enumerate;
            }
        } else if let Some(multilevel) = self.construction.multilevel() {
            if multilevel.is_time_short() {
                island.offer_refined_origin(space);
            }
        } else {
            island.offer_origin(space);
        }
        let is_wanted = !space.warm
            && (self.budget.clock < 1.0 || !has_feasible_plan)
            && Part::CentralStart.is_in(self.options.without);
        // The multilevel start comes last, since it takes the longest. It is guided
        // by the cost, so it is of no use for other goals.
        let coarsens = HAS_TABLES
            && may_coarsen
            && self.construction.multilevel().is_none()
            && space.is_above_cost();
        let next = Construction::nth(space, &self.options, usize::from(nth) + 1).or_else(|| {
            let moves_each = || self.budget.evaluations / space.movable().len().max(1) as u64;
            coarsens.then(|| Construction::Multilevel(Multilevel::new(moves_each())))
        });
        if let Some(next) = next.filter(|_| is_wanted) {
            space.lift_movable();
            self.construction = next;
            return Phase::Construct(nth + 1);
        }
        island.adopt_origin(&self.finalists, self.is_seeded);
        let scouts = space.problem().network.has_node_links() && island.has_tables();
        if scouts { Phase::Scout } else { Phase::Bound }
    }

    /// The bound comes before the islands. Where it leaves only a small gap, branching usually closes
    /// that in less time than they would take, and they are not run at all.
    #[inline(never)]
    fn prove(&mut self, space: &mut Space, exact: &mut BranchAndBound) {
        let began = *exact.began.get_or_insert(space.evaluator.effort);
        if !self.is_hopeless && self.is_worth_proving(space, exact, space.evaluator.effort - began)
        {
            let tried = exact.tried;
            self.is_exhausted = exact.step(space, &mut self.finalists) == Step::Done;
            // With priced or limited moves, a branch that holds a cheaper plan may be given up.
            if !exact.is_branching || space.objective.as_ref().is_none_or(|terms| terms.is_cost()) {
                self.lower_bound = self.lower_bound.max(exact.lower_bound());
            }
            self.method.add_evaluations(exact.tried - tried);
            if !self.is_exhausted {
                return;
            }
        }
        (self.phase, exact.began) = (self.next_phase(space, false), None);
    }

    fn is_worth_proving(&self, space: &Space, exact: &BranchAndBound, effort: u64) -> bool {
        let affords =
            |per_move| effort < Budget::moves(space, &self.options).saturating_mul(per_move);
        let within = |(per_move, clock)| affords(per_move) && self.budget.clock < clock;
        let is_over = |given: u64| exact.tried >= given / MAX_PROOF_SHARE;
        match self.phase {
            _ if space.objective.is_some() && self.options.evaluations.is_some_and(is_over) => {
                false
            }
            Phase::Bound if !space.is_above_cost() => false,
            Phase::Bound if exact.is_promising() => within(TO_CLOSE_A_GAP),
            Phase::Bound => !exact.is_branching && within(FOR_A_BOUND),
            _ if self.options.algorithm == Algorithm::Exact => {
                self.options.evaluations.is_none() || affords(TO_CLOSE_A_GAP.0)
            }
            _ => !self.has_feasible_plan() && affords(TO_FIND_ANY_PLAN),
        }
    }

    /// Hands in the plan that an island or the wolves hold.
    #[inline(never)]
    fn close_search(&mut self, space: &mut Space) {
        let Some((_, placement)) = self.method.in_hand(self.phase) else { return };
        space.load(placement);
        space.offer_to(&mut self.finalists);
    }

    pub fn is_done(&self) -> bool {
        self.phase == Phase::Done
    }

    /// Whether it is still looking for plans.
    pub fn is_searching(&self) -> bool {
        !matches!(self.phase, Phase::Searched | Phase::Prove | Phase::Rerank | Phase::Done)
    }

    pub fn has_feasible_plan(&self) -> bool {
        self.finalists.get(0).is_some_and(|(score, _)| score.is_feasible())
    }

    /// Whether it has the best plan and knows it.
    pub fn is_solved(&self) -> bool {
        self.is_exhausted && self.has_feasible_plan()
    }

    /// Whether no placement is better than its best finalist, feasible or not.
    pub fn is_exhausted(&self) -> bool {
        self.is_exhausted || self.is_hopeless
    }

    /// Takes in the finalists of another lane of the same pass.
    pub fn absorb(&mut self, lane: &Pass) {
        if self.phase == Phase::Searched && !self.is_solved() {
            lane.finalists
                .iter()
                .for_each(|(score, placement)| self.finalists.offer(score, placement));
            self.method
                .add_evaluations(lane.method.island().map_or(0, |island| island.evaluations));
        }
    }

    /// Says which fraction of its time has passed.
    pub fn hurry(&mut self, fraction: f32) {
        self.budget.clock = self.budget.clock.max(fraction.min(1.0));
        if let Some(multilevel) = self.construction.multilevel() {
            multilevel.hurry(self.budget.clock);
        }
    }

    /// Ends the searching, or after that the whole pass. If there is no plan yet, it builds a quick one.
    pub fn stop(&mut self, space: &mut Space) {
        self.hurry(1.0);
        self.construction.rush();
        let is_building =
            |pass: &Self| matches!(pass.phase, Phase::Construct(_)) && !pass.has_feasible_plan();
        // A multilevel start follows other starts, so there is a plan without it.
        let is_refining = (self.construction.multilevel())
            .filter(|_| matches!(self.phase, Phase::Construct(_)))
            .map(|multilevel| multilevel.has_plan());
        while is_refining.is_none()
            && self.is_searching()
            && (self.winner().is_none() || is_building(self))
        {
            // Dealing takes only a moment, and may well be feasible where a rushed plan is not.
            if !matches!(self.construction, Construction::Dealing(_)) {
                self.construction.rush();
            }
            if self.advance(space, None, &mut [], 1).is_err() {
                break;
            }
        }
        if is_refining == Some(true) || self.winner().is_none() {
            space.offer_to(&mut self.finalists);
        }
        if self.is_searching() {
            self.close_search(space);
            self.phase = Phase::Searched;
        } else {
            self.phase = Phase::Done;
        }
        self.reranking.dismiss();
    }

    /// The best plan so far. Until the searching is over, a lazy term may prove its score too good.
    pub fn winner(&self) -> Option<(Score, &[NodeId])> {
        let chosen = self.reranking.winner(&self.finalists, self.method.island());
        let is_better = |(score, _): &(Score, _)| chosen.is_none_or(|(best, _)| *score < best);
        self.method.in_hand(self.phase).filter(is_better).or(chosen)
    }

    /// As [`Reranking::percentile_ms`].
    pub fn percentile_ms(&self) -> Option<f64> {
        self.reranking.percentile_ms()
    }

    /// No feasible placement costs less, whatever the objective.
    pub fn lower_bound(&self) -> i64 {
        self.lower_bound
    }

    /// The cost of the best finalist, if that is proven the best.
    pub fn proven_cost(&self) -> Option<i64> {
        self.finalists.get(0).filter(|_| self.is_solved()).map(|(score, _)| score.latency)
    }

    /// The best plan so far and what is known of it, where the goal is the cost.
    pub fn best(&self) -> Option<Best<'_>> {
        let (score, placement) = self.winner()?;
        let bound = self.proven_cost().unwrap_or(self.lower_bound);
        let verdict = match score.is_feasible() {
            true if score.latency <= bound => Verdict::Optimal,
            true => Verdict::Feasible,
            false if self.is_exhausted() => Verdict::Infeasible,
            false => Verdict::NoneFound,
        };
        Some(Best {
            placement,
            cost_ms: score.cost_ms(),
            lower_bound_ms: fixed::millis(bound),
            verdict,
        })
    }

    /// Moves and whole placements priced so far.
    pub fn evaluations(&self) -> u64 {
        self.method.evaluations() + self.exhaustive.as_ref().map_or(0, Exhaustive::evaluations)
    }

    /// How far along it is, from 0 to 1.
    pub fn progress(&self, space: &Space) -> f32 {
        match (self.phase, &self.method) {
            (Phase::Improve, Method::Islands(island)) => island.progress(space, &self.budget),
            (Phase::Improve, Method::Wolves(gwo)) => {
                gwo.progress(&self.options).max(self.budget.clock)
            }
            _ => f32::from(!self.is_searching()),
        }
    }
}

fn first_construction(options: &Options) -> Construction {
    Construction::Greedy(Greedy::new(
        options.cloud.filter(|_| options.algorithm == Algorithm::Cloud),
    ))
}
