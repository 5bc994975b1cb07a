//! The search for a placement, as one stepped job.
//!
//! `auto` works out a bound, runs several independent islands, and then simulates the best plans that they found. Islands
//! depend on nothing but the seed and their number, so any number of threads may share them out.

mod annealing;
mod budget;
mod construction;
mod crossover;
mod elite;
mod exact;
mod gwo;
mod island;
mod moves;
mod options;
pub mod planner;
mod proving;
mod qap;
mod reranking;
mod solver;
mod space;

pub use options::{Algorithm, Options, Part};
pub use solver::Solver;

use crate::arena::Arena;
use crate::eval::Evaluator;
use crate::sim::Simulator;
use crate::{Error, NodeId, Problem, Step, fixed};
use budget::Budget;
use construction::Construction;
use construction::greedy::Greedy;
use core::mem::MaybeUninit;
use elite::ElitePool;
use exact::BranchAndBound;
use exact::exhaustive::Exhaustive;
use gwo::Gwo;
use island::Island;
use options::HAS_TABLES;
use reranking::Reranking;
use space::Space;

const FINALISTS: usize = 4;

/// What is known about a search's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It breaks no limit, and no plan has a lower cost. This is proven.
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
    Build,
    /// Builds the other starts.
    Centralise,
    Enumerate,
    /// Runs the first wolves early, where links between nodes make the bound slow and loose.
    Scout,
    /// Works out a bound, and branches while that looks like closing the gap.
    Bound,
    Anneal,
    Wolves,
    /// The search is over. A host gathers the results of other lanes here.
    Searched,
    /// Branches on, under `Exact` or for want of any feasible plan.
    Prove,
    Reranking,
    Done,
}

/// A search by the closed form alone. It is the smaller part of a [`Solver`], for firmware that has
/// no room to simulate.
pub struct Search<'a> {
    options: Options,
    space: Space<'a, 'a>,
    finalists: ElitePool<'a>,
    construction: Construction,
    /// The number of the construction in hand.
    constructed: u8,
    exhaustive: Option<Exhaustive>,
    island: Island<'a>,
    gwo: Gwo<'a>,
    reranking: Reranking,
    budget: Budget,
    phase: Phase,
    lower_bound: i64,
    hopeless: bool,
    exhausted: bool,
    started: bool,
}

// Each phase is kept out of line, so that only one's variables are on a firmware's stack at a time.
impl<'a> Search<'a> {
    /// Starts a search.
    ///
    /// It is built in `place`, because on a small stack a returned value's copies would count.
    #[inline(never)]
    pub fn new_in<'p>(
        place: &'p mut MaybeUninit<Self>,
        problem: &'a Problem<'a>,
        options: &Options,
        memory: &'a mut [u64],
    ) -> Result<&'p mut Self, Error> {
        options.check(problem)?;
        let mut arena = Arena::new(memory);
        let search = place.write(Self::carve(&mut arena, problem, options));
        arena.check().map(|()| search)
    }

    #[inline(always)]
    fn carve(arena: &mut Arena<'a>, problem: &'a Problem<'a>, options: &Options) -> Self {
        let replicas = problem.replica_count();
        let replicas_if = |wanted: bool| if wanted { replicas } else { 0 };
        Self {
            options: *options,
            space: Space::new(Evaluator::carve(arena, problem), arena),
            finalists: ElitePool::carve(
                arena,
                if options.reranks(problem) || options.has_tables() { FINALISTS } else { 1 },
                replicas,
            ),
            construction: Construction::Greedy(Greedy::new(
                options.cloud.filter(|_| options.algorithm == Algorithm::Cloud),
            )),
            constructed: 0,
            exhaustive: None,
            island: Island::carve(
                arena,
                problem,
                replicas_if(options.anneals()),
                options.has_tables(),
            ),
            gwo: Gwo::carve(arena, replicas_if(options.algorithm == Algorithm::Gwo), options),

            reranking: Reranking::default(),
            budget: Budget::default(),
            phase: Phase::Build,
            lower_bound: 0,
            hopeless: false,
            exhausted: false,
            started: false,
        }
    }

    /// Starts from a running placement, in which [`NodeId::NONE`] marks replicas that run nowhere.
    /// With `keep`, only those are placed and all others stay. It has no effect after the first step.
    pub fn start_from(&mut self, placement: &[NodeId], keep: bool) -> Result<(), Error> {
        self.space.problem().check_placement(placement, true)?;
        if !self.started {
            self.space.start_from(placement, keep);
        }
        Ok(())
    }

    /// Does about `budget` units of work: terms of the cost, simulated events and messages.
    ///
    /// It overshoots by at most one indivisible piece: pricing a few whole placements, or unless it
    /// is [compact](Options::compact), a few looks at each replica on each node.
    /// How the work is cut into steps never changes the result.
    pub fn step(&mut self, budget: u64) -> Result<Step, Error> {
        self.step_with(None, None, budget)
    }

    fn step_with(
        &mut self,
        mut simulation: Option<&mut Simulator>,
        mut proof: Option<&mut BranchAndBound>,
        budget: u64,
    ) -> Result<Step, Error> {
        let effort = |search: &Self, simulation: Option<&Simulator>| {
            search.space.evaluator.effort + simulation.map_or(0, Simulator::effort)
        };
        let stop = effort(self, simulation.as_deref()).saturating_add(budget.max(1));
        while self.phase != Phase::Done {
            let (searching, left) =
                (self.is_searching(), stop.saturating_sub(effort(self, simulation.as_deref())));
            if left == 0 {
                break;
            }
            match (self.phase, proof.as_deref_mut()) {
                (Phase::Bound | Phase::Prove, Some(proof)) if HAS_TABLES => self.prove(proof),
                _ => self.advance(simulation.as_deref_mut(), left)?,
            }
            if searching && !self.is_searching() {
                break;
            }
        }
        Ok(if self.phase == Phase::Done { Step::Done } else { Step::Running })
    }

    fn advance(&mut self, simulation: Option<&mut Simulator>, budget: u64) -> Result<(), Error> {
        let stop = self.space.evaluator.effort.saturating_add(budget);
        let step = match (self.phase, &mut self.exhaustive, simulation) {
            (Phase::Build, ..) if !self.started => {
                self.begin();
                Step::Running
            }
            (Phase::Build | Phase::Centralise, ..) => {
                self.construction.step(&mut self.space, &self.options, stop)
            }
            (Phase::Enumerate, Some(exhaustive), _) => {
                exhaustive.step(&mut self.space, &mut self.finalists, stop)
            }
            (Phase::Scout | Phase::Anneal, ..) => {
                let scouting = self.phase == Phase::Scout;
                self.island.step(&mut self.space, &mut self.finalists, &self.budget, scouting, stop)
            }
            (Phase::Wolves, _, simulation) => self.gwo.step(
                &mut self.space,
                simulation,
                &self.options,
                self.budget.clock,
                budget,
            )?,
            (Phase::Reranking, _, Some(simulation)) => self.reranking.step(
                simulation,
                &self.finalists,
                &self.island,
                &self.options,
                budget,
            )?,
            _ => Step::Done,
        };
        if step == Step::Done {
            self.phase = self.next_phase();
        }
        Ok(())
    }

    #[inline(never)]
    fn begin(&mut self) {
        self.started = true;
        self.space.find_movable();
        self.budget = Budget::new(&self.space, &self.options, false, self.budget.clock);
        self.lower_bound = exact::quick_bounds::lower_bound(&mut self.space);
        self.hopeless = exact::quick_bounds::is_hopeless(&mut self.space);
    }

    #[inline(never)]
    fn next_phase(&mut self) -> Phase {
        match (self.phase, self.options.algorithm) {
            (Phase::Build, Algorithm::Gwo) => {
                self.gwo.start(&self.space, &self.options);
                Phase::Wolves
            }
            (Phase::Build, Algorithm::Auto | Algorithm::Exact) => {
                self.finalists.offer(self.space.evaluator.score(), self.space.evaluator.at);
                // Branch and bound is the quicker way to be sure, and tests hold it to the plain one.
                self.exhaustive = Exhaustive::if_small(&self.space, self.budget.evaluations)
                    .filter(|_| self.options.algorithm == Algorithm::Auto);
                self.island.prepare(&self.space, &self.options);
                if self.island.has_tables() {
                    self.budget = Budget::new(&self.space, &self.options, true, self.budget.clock);
                }
                if self.exhaustive.is_some() { Phase::Enumerate } else { self.centralise() }
            }
            (Phase::Centralise, _) => {
                self.finalists.offer(self.space.evaluator.score(), self.space.evaluator.at);
                self.island.offer_origin(&self.space);
                self.centralise()
            }
            (Phase::Scout, _) => Phase::Bound,
            (Phase::Bound, _) if !self.is_solved() => Phase::Anneal,
            (Phase::Bound, _) => Phase::Searched,
            (Phase::Build, _) => {
                self.finalists.offer(self.space.evaluator.score(), self.space.evaluator.at);
                Phase::Searched
            }
            (Phase::Enumerate | Phase::Anneal | Phase::Wolves, _) => {
                self.exhausted |= self.phase == Phase::Enumerate;
                self.close_search();
                Phase::Searched
            }
            (Phase::Searched, _) if self.options.anneals() && !self.exhausted => {
                self.island.recombine_finalists(&mut self.space, &mut self.finalists);
                Phase::Prove
            }
            (Phase::Searched | Phase::Prove, Algorithm::Auto) => Phase::Reranking,
            _ => Phase::Done,
        }
    }

    /// Begins the next construction, if there is one.
    fn centralise(&mut self) -> Phase {
        let is_wanted = !self.space.warm && Part::CentralStart.is_in(self.options.without);
        self.constructed += 1;
        match Construction::nth(&self.space, &self.options, self.constructed.into())
            .filter(|_| is_wanted)
        {
            Some(construction) => {
                self.space.lift_movable();
                self.construction = construction;
                Phase::Centralise
            }
            None if self.space.problem().network.has_node_links && self.island.has_tables() => {
                Phase::Scout
            }
            None => Phase::Bound,
        }
    }

    fn close_search(&mut self) {
        if let Some((score, placement)) = in_hand(self.phase, &self.island, &self.gwo) {
            self.finalists.offer(score, placement);
        }
    }

    /// Whether it is still looking for plans. A step never goes on past the end of that, so that a
    /// host can [`absorb`](Self::absorb) the other lanes before the finalists are simulated.
    pub fn is_searching(&self) -> bool {
        !matches!(self.phase, Phase::Searched | Phase::Prove | Phase::Reranking | Phase::Done)
    }

    fn has_feasible_plan(&self) -> bool {
        self.finalists.get(0).is_some_and(|(score, _)| score.is_feasible())
    }

    /// Whether it has the best plan and knows it, so that other lanes can stop.
    pub fn is_solved(&self) -> bool {
        self.exhausted && self.has_feasible_plan()
    }

    /// Takes in the finalists of another lane of the same search.
    pub fn absorb(&mut self, lane: &Search) {
        if self.phase == Phase::Searched
            && !self.is_solved()
            && lane.space.evaluator.at.len() == self.space.evaluator.at.len()
        {
            lane.finalists
                .iter()
                .for_each(|(score, placement)| self.finalists.offer(score, placement));
            self.island.evaluations += lane.island.evaluations;
        }
    }

    /// Says which fraction of the time allowed has passed, so that the search ends in good order by
    /// a deadline. The result then depends on timing.
    pub fn hurry(&mut self, fraction: f32) {
        self.budget.clock = self.budget.clock.max(fraction.min(1.0));
    }

    /// Ends the job with the best plan so far. If there is none yet, it first builds a quick one.
    pub fn stop(&mut self) {
        self.construction.rush();
        while self.is_searching() && self.best().is_none() {
            if self.advance(None, 1).is_err() {
                break;
            }
        }
        if self.best().is_none() {
            self.finalists.offer(self.space.evaluator.score(), self.space.evaluator.at);
        }
        if self.is_searching() {
            self.close_search();
            self.phase = Phase::Searched;
        } else {
            self.phase = Phase::Done;
        }
        self.reranking.dismiss();
    }

    /// The best plan so far. There is none during the first steps.
    pub fn best(&self) -> Option<Best<'_>> {
        let chosen = self.reranking.winner(&self.finalists, &self.island);
        let (score, placement) = [chosen, in_hand(self.phase, &self.island, &self.gwo)]
            .into_iter()
            .flatten()
            .min_by_key(|(score, _)| *score)?;
        let proven =
            self.finalists.get(0).filter(|(score, _)| self.exhausted && score.is_feasible());
        let bound = proven.map_or(self.lower_bound, |(score, _)| score.cost);
        let verdict = match score.is_feasible() {
            true if score.cost <= bound => Verdict::Optimal,
            true => Verdict::Feasible,
            false if self.hopeless || self.exhausted => Verdict::Infeasible,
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
        self.island.evaluations
            + self.gwo.evaluations()
            + self.exhaustive.as_ref().map_or(0, Exhaustive::evaluations)
    }

    /// How far along the search is, from 0 to 1.
    pub fn progress(&self) -> f32 {
        match self.phase {
            Phase::Build | Phase::Centralise | Phase::Enumerate | Phase::Scout | Phase::Bound => {
                0.0
            }
            Phase::Anneal => self.island.progress(&self.space, &self.budget),
            Phase::Wolves => self.gwo.progress(&self.options).max(self.budget.clock),
            _ => 1.0,
        }
    }
}

/// The plan that an island or the wolves hold but have not handed in.
fn in_hand<'s>(
    phase: Phase,
    island: &'s Island,
    gwo: &'s Gwo,
) -> Option<(crate::eval::Score, &'s [NodeId])> {
    match phase {
        Phase::Anneal => island.in_hand(),
        Phase::Wolves => gwo.alpha(),
        _ => None,
    }
}
