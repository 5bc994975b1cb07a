//! Runs the engine: owned workspaces, threads, deadlines and interruption.

use crate::model::plan::Plan;
use crate::solve::evaluate::usual_events;
use crate::{Error, Observer, Problem, Settings};
use edgedag_core::{self as core, Algorithm, Model, NodeId, SiteId, Solver, Step, Verdict};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// About a millisecond of work between two looks at the clock and the observer.
pub(crate) const STEP: u64 = 50_000;
/// Room for messages during a search, which is too dear to start over.
pub(crate) const SEARCH_MESSAGES: usize = 1 << 19;
const MAX_THREADS: usize = 256;
const MAX_WORKSPACE_BYTES: usize = 1 << 30;

pub(crate) fn workspace(words: usize) -> Result<Vec<u64>, Error> {
    if words > MAX_WORKSPACE_BYTES / 8 {
        return Err(Error::new(format!(
            "this needs more than the limit of {} MiB of working memory",
            MAX_WORKSPACE_BYTES >> 20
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

/// The fraction of `limit` that has passed since `started`, or 0 without a limit.
pub(crate) fn time_used(started: Instant, limit: Option<Duration>) -> f32 {
    limit.map_or(0.0, |limit| started.elapsed().as_secs_f32() / limit.as_secs_f32().max(1e-9))
}

impl Driver<'_> {
    fn time_used(&self) -> f32 {
        time_used(self.started, self.time_limit)
    }

    fn search(&self, solver: &mut Solver, reports: bool) -> Result<(), core::Error> {
        // The first steps are short, so that an observer sees a small search improve.
        let (mut step, longest) =
            (STEP / 64, if self.time_limit.is_some() { STEP / 8 } else { STEP });
        while solver.is_searching() {
            // A search that is still building its first plan gets a little grace.
            if self.observer.stops_search() || self.time_used() > 1.05 || self.solved.load(Relaxed)
            {
                solver.stop();
                break;
            }
            solver.hurry(self.time_used() / self.search_share);
            let _ = solver.step(step)?;
            step = longest.min(step + step / 2);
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
    /// The engine's part of [`Self::place`].
    pub(super) fn search(
        &self,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Result<Plan, Error> {
        if self.needs_planner(settings) {
            return self.plan(settings, observer);
        }
        let started = Instant::now();
        let mut tables = Vec::new();
        let engine = self.build(settings.model, &mut tables)?;
        let lanes = if matches!(settings.algorithm, Algorithm::Auto | Algorithm::Exact) {
            settings.threads.clamp(1, MAX_THREADS)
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

        let events = usual_events(settings, engine.replica_count());
        let mut plan = self.evaluate(&engine, best.placement, settings, events, observer)?;
        self.annotate_given(&mut plan, settings)?;
        plan.lower_bound_ms = Some(best.lower_bound_ms);
        plan.note_search(best.verdict, solver.evaluations(), settings, observer);
        if best.verdict == Verdict::Infeasible && !settings.keep {
            // The search has used up any time limit, so this gets a little grace.
            let is_over = || observer.stops_search() || driver.time_used() > 1.2;
            plan.conflict = crate::solve::conflict::find(self, settings.model, &is_over);
        }
        Ok(plan)
    }

    /// Whether the `cloud` baseline applies.
    pub fn has_cloud(&self) -> bool {
        self.cloud()
            .is_some_and(|cloud| self.specs.nodes.iter().any(|node| node.site == Some(cloud)))
    }

    fn cloud(&self) -> Option<SiteId> {
        self.names.sites.find("cloud").map(SiteId)
    }

    pub(crate) fn options(&self, settings: &Settings, lane: usize, lanes: usize) -> core::Options {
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
}

/// Runs one solver a thread, and returns the first with the others' finalists taken in.
fn solve<'a>(
    engine: &'a core::Problem,
    options: &[core::Options],
    memories: &'a mut [Vec<u64>],
    settings: &Settings,
    driver: &Driver,
) -> Result<Solver<'a>, core::Error> {
    let kept = settings.start.as_ref().map(|start| {
        let mut kept = vec![NodeId::NONE; engine.replica_count()];
        for (nodes, operator) in start.nodes.iter().zip(0..) {
            let slots =
                &mut kept[engine.replicas_of(core::OperatorId(operator)).unwrap_or_default()];
            slots.iter_mut().zip(nodes).for_each(|(slot, &node)| *slot = node);
        }
        kept
    });
    let mut solvers = Vec::new();
    for (options, memory) in options.iter().zip(memories) {
        let mut solver = Solver::new(engine, options, memory)?;
        kept.iter().try_for_each(|kept| solver.start_from(kept, true))?;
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
