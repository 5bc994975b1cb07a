//! Runs the engine: owned workspaces, threads, deadlines and interruption.

use crate::diagnostic::Error;
use crate::plan::{Ending, Plan, Search, Status};
use crate::problem::{Placement, Problem};
use edgedag_core::{self as core, Algorithm, Ledger, Model, NodeId, SiteId, Solver, Step, Verdict};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// About a millisecond of work between two looks at the clock and the observer.
const STEP: u64 = 50_000;
/// Room for messages in flight. A simulation starts with the least, and starts over if it needs more.
const MESSAGES: [usize; 3] = [1 << 12, 1 << 17, 1 << 22];
/// Room for messages during a search, which is too dear to start over.
const SEARCH_MESSAGES: usize = 1 << 19;
const MOST_THREADS: usize = 256;
const MOST_WORKSPACE_BYTES: usize = 1 << 30;

/// How to place and to simulate.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// How latency is predicted.
    pub model: Model,
    /// How to search.
    pub algorithm: Algorithm,
    /// Decides every random draw.
    pub seed: u64,
    /// The moves to price. By default it suits the problem's size, or fills the time limit.
    pub evaluations: Option<u64>,
    /// The longest time to search. The plan then depends on the machine's speed.
    pub time_limit: Option<Duration>,
    /// Whether to search until the time limit when `evaluations` is not given.
    pub fill_time_limit: bool,
    /// The threads to search on. They never change the plan.
    pub threads: usize,
    /// The size of the pack under `gwo`.
    pub wolves: u32,
    /// The rounds of `gwo`.
    pub rounds: u32,
    /// Makes `gwo` score each wolf by this many short simulations.
    pub simulations: u32,
    /// Searches as firmware does, without tables of every replica on every node.
    pub compact: bool,
    /// The event budget for simulating the plan. By default it suits the problem.
    pub events: Option<u64>,
    /// The longest time to simulate the plan.
    pub simulation_time_limit: Option<Duration>,
    /// The simulation ends once the mean is known to within this fraction.
    pub precision: f64,
    /// A running placement to start from.
    pub start: Option<Placement>,
    /// Whether all that `start` places must stay where it is.
    pub keep: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let core::Options { algorithm, seed, wolves, rounds, simulations, .. } = Default::default();
        Self {
            model: Model::default(),
            algorithm,
            seed,
            evaluations: None,
            time_limit: None,
            fill_time_limit: true,
            threads: 1,
            wolves,
            rounds,
            simulations,
            compact: false,
            events: None,
            simulation_time_limit: None,
            precision: core::SimulationOptions::default().precision,
            start: None,
            keep: false,
        }
    }
}

/// Follows a job, and may stop it. `()` does neither.
pub trait Observer: Sync {
    /// The search has come this far, from 0 to 1, and its best feasible plan has this cost.
    fn searching(&self, _progress: f32, _cost_ms: Option<f64>) {}

    /// The simulation has used this fraction of its event budget.
    fn simulating(&self, _progress: f32) {}

    /// Whether to end the search now, with the best plan so far.
    fn stops_search(&self) -> bool {
        false
    }

    /// Whether to end the simulation now, with what it has measured.
    fn stops_simulation(&self) -> bool {
        false
    }
}

impl Observer for () {}

fn workspace(words: usize) -> Result<Vec<u64>, Error> {
    if words > MOST_WORKSPACE_BYTES / 8 {
        return Err(Error::new(format!(
            "this needs more than the limit of {} MiB of working memory",
            MOST_WORKSPACE_BYTES >> 20
        )));
    }
    Ok(vec![0; words])
}

/// Steps solvers against the clock and the observer.
struct Driver<'a> {
    started: Instant,
    time_limit: Option<Duration>,
    /// The part of the time limit that is for searching. The rest is for simulating finalists.
    search_share: f32,
    observer: &'a dyn Observer,
    /// Set once the first lane has proven its plan.
    solved: AtomicBool,
}

impl Driver<'_> {
    fn time_used(&self) -> f32 {
        self.time_limit.map_or(0.0, |limit| {
            self.started.elapsed().as_secs_f32() / limit.as_secs_f32().max(1e-9)
        })
    }

    fn search(&self, solver: &mut Solver, reports: bool) -> Result<(), core::Error> {
        while solver.is_searching() {
            // A search that is still building its first plan gets a little grace.
            if self.observer.stops_search() || self.time_used() > 1.05 || self.solved.load(Relaxed)
            {
                solver.stop();
                break;
            }
            solver.hurry(self.time_used() / self.search_share);
            let _ = solver.step(if self.time_limit.is_some() { STEP / 8 } else { STEP })?;
            if reports {
                self.report(solver);
            }
        }
        if reports && solver.is_solved() {
            self.solved.store(true, Relaxed);
        }
        Ok(())
    }

    fn report(&self, solver: &Solver) {
        let best = solver.best().filter(|best| best.verdict.is_feasible());
        self.observer.searching(solver.progress(), best.map(|best| best.cost_ms));
    }

    /// Proves or simulates. Finalists with more messages in flight than there is room for are left
    /// to the closed form.
    fn judge(&self, solver: &mut Solver) {
        while !self.observer.stops_search()
            && self.time_used() < 1.0
            && solver.step(STEP) == Ok(Step::Running)
        {
            self.report(solver);
        }
        solver.stop();
    }
}

impl Problem {
    /// Searches for the best placement, and simulates it.
    pub fn place(&self, settings: &Settings, observer: &dyn Observer) -> Result<Plan, Error> {
        let started = Instant::now();
        let mut tables = Vec::new();
        let engine = self.build(settings.model, &mut tables)?;
        let lanes = if matches!(settings.algorithm, Algorithm::Auto | Algorithm::Exact) {
            settings.threads.clamp(1, MOST_THREADS)
        } else {
            1
        };
        let options: Vec<_> = (0..lanes).map(|lane| self.options(settings, lane, lanes)).collect();
        options[0].check(&engine).map_err(|error| self.explain(error))?;
        let memories = options
            .iter()
            .map(|options| workspace(Solver::words(&engine, options, SEARCH_MESSAGES)));
        let mut memories = memories.collect::<Result<Vec<_>, _>>()?;
        let search_share = match (settings.algorithm, settings.model) {
            (Algorithm::Exact, _) => 0.5,
            (_, Model::Queued) => 0.85,
            _ => 0.97,
        };
        let driver = Driver {
            started,
            time_limit: settings.time_limit,
            search_share,
            observer,
            solved: false.into(),
        };
        let solver = solve(&engine, &options, &mut memories, settings, &driver)
            .map_err(|error| self.explain(error))?;
        let best = solver.best().ok_or_else(|| Error::new("the search ended without a plan"))?;

        let events = settings
            .events
            .unwrap_or((4_000 * engine.replica_count() as u64).clamp(160_000, 4_000_000));
        let mut plan = self.evaluate(&engine, best.placement, settings, events, observer)?;
        plan.lower_bound_ms = Some(best.lower_bound_ms);
        plan.optimal = best.verdict == Verdict::Optimal;
        plan.status = match best.verdict {
            Verdict::Optimal => Status::Optimal,
            Verdict::Infeasible => Status::Infeasible,
            Verdict::NoneFound => Status::NoneFound,
            _ => Status::Feasible,
        };
        if plan.status == Status::Infeasible && !settings.keep {
            // The search has used up any time limit, so this gets a little grace.
            let is_over = || observer.stops_search() || driver.time_used() > 1.2;
            plan.conflict = crate::conflict::find(self, settings.model, &is_over);
        }
        let (algorithm, interrupted) =
            (crate::report::algorithm_name(settings.algorithm), observer.stops_search());
        plan.search = Some(Search {
            algorithm,
            seed: settings.seed,
            evaluations: solver.evaluations(),
            interrupted,
        });
        Ok(plan)
    }

    /// Checks and simulates a given placement.
    pub fn simulate(
        &self,
        placement: &Placement,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Result<Plan, Error> {
        let mut tables = Vec::new();
        let engine = self.build(settings.model, &mut tables)?;
        let events = settings.events.unwrap_or(core::SimulationOptions::default().events);
        self.evaluate(&engine, &placement.0, settings, events, observer)
    }

    /// Whether the `cloud` baseline applies.
    pub fn has_cloud(&self) -> bool {
        self.cloud()
            .is_some_and(|cloud| self.specs.nodes.iter().any(|node| node.site == Some(cloud)))
    }

    fn cloud(&self) -> Option<SiteId> {
        self.names.sites.find("cloud").map(SiteId)
    }

    fn options(&self, settings: &Settings, lane: usize, lanes: usize) -> core::Options {
        let fills = settings.time_limit.is_some()
            && settings.fill_time_limit
            && settings.algorithm == Algorithm::Auto;
        let mut options = core::Options::default();
        (options.algorithm, options.seed, options.cloud) =
            (settings.algorithm, settings.seed, self.cloud());
        options.evaluations = settings.evaluations.or(fills.then_some(u64::MAX));
        (options.wolves, options.rounds, options.simulations) =
            (settings.wolves, settings.rounds, settings.simulations);
        (options.lane, options.lanes, options.compact) =
            (lane as u32, lanes as u32, settings.compact);
        options
    }

    fn evaluate(
        &self,
        engine: &core::Problem,
        placement: &[NodeId],
        settings: &Settings,
        events: u64,
        observer: &dyn Observer,
    ) -> Result<Plan, Error> {
        let started = Instant::now();
        let mut memory = workspace(Ledger::words(engine))?;
        let ledger = Ledger::new(engine, placement, &mut memory).map_err(|_| {
            Error::new("the placement does not give each replica of this problem a node")
        })?;
        let mut plan = self.closed_form_plan(engine, &ledger);
        let mut options = core::SimulationOptions::default();
        (options.seed, options.events, options.precision) =
            (settings.seed, events, settings.precision);
        options.most_events = if settings.events.is_some() { 0 } else { 100_000_000 };
        let stops = || {
            observer.stops_simulation()
                || settings.simulation_time_limit.is_some_and(|limit| started.elapsed() > limit)
        };
        for messages in MESSAGES {
            let mut memory =
                workspace(core::Simulation::words(engine, messages + 4 * placement.len()))?;
            let outcome = core::Simulation::new(engine, placement, &options, &mut memory).and_then(
                |mut simulation| {
                    let ended = run_simulation(&mut simulation, observer, &stops)?;
                    plan.record(self, &simulation, ended);
                    Ok(())
                },
            );
            match outcome {
                Ok(()) | Err(core::Error::Saturated) => break,
                Err(core::Error::WorkspaceTooSmall { .. }) => {
                    plan.simulation.ended = Ending::WorkspaceTooSmall
                }
                Err(error) => return Err(self.explain(error)),
            }
        }
        Ok(plan)
    }
}

fn run_simulation(
    simulation: &mut core::Simulation,
    observer: &dyn Observer,
    stops: &dyn Fn() -> bool,
) -> Result<Ending, core::Error> {
    while simulation.step(STEP)? == Step::Running {
        if stops() {
            return Ok(Ending::Interrupted);
        }
        observer.simulating(simulation.progress());
    }
    Ok(if simulation.summary().converged { Ending::Converged } else { Ending::EventBudget })
}

/// Runs one solver a thread, and returns the first with the others' finalists taken in.
fn solve<'a>(
    engine: &'a core::Problem,
    options: &[core::Options],
    memories: &'a mut [Vec<u64>],
    settings: &Settings,
    driver: &Driver,
) -> Result<Solver<'a>, core::Error> {
    let mut solvers = Vec::new();
    for (options, memory) in options.iter().zip(memories) {
        let mut solver = Solver::new(engine, options, memory)?;
        settings.start.iter().try_for_each(|start| solver.start_from(&start.0, settings.keep))?;
        solvers.push(solver);
    }
    let mut first = solvers.remove(0);
    std::thread::scope(|scope| {
        let others: Vec<_> =
            solvers.iter_mut().map(|solver| scope.spawn(|| driver.search(solver, false))).collect();
        driver.search(&mut first, true)?;
        others.into_iter().try_for_each(|thread| {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })?;
    solvers.iter().for_each(|lane| first.absorb(lane));
    driver.judge(&mut first);
    Ok(first)
}
