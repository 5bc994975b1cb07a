//! Runs the engine: owned workspaces, threads, deadlines and interruption.

use crate::{Error, Goal, Observer, Problem, Settings};
use edgedag_core::planner::Outcome;
use edgedag_core::{self as core, Algorithm, Model, NodeId, Optimizer, SiteId, Step};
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

pub(crate) fn scenario_slots<'a>(asked: &core::Requirements) -> Vec<core::ScenarioSlot<'a>> {
    std::iter::repeat_with(Default::default).take(asked.scenario_count()).collect()
}

/// Steps the lanes of a search against the clock and the observer.
struct Driver<'a> {
    started: Instant,
    time_limit: Option<Duration>,
    /// The part of the time limit that is for searching. The rest is for simulating finalists.
    search_share: f32,
    observer: &'a dyn Observer,
    /// Whether the first feasible plan is enough.
    is_trial: bool,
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

    /// `allowed` is a fraction of the time limit.
    fn is_over(&self, lane: &Optimizer, allowed: f32) -> bool {
        self.observer.stops_search()
            || self.time_used() >= allowed
            || self.is_trial && lane.has_feasible_plan()
    }

    fn report(&self, lane: &Optimizer) {
        self.observer.searching(lane.progress(), lane.cost_ms());
        lane.value().into_iter().for_each(|value| self.observer.nearing_goal(value));
    }

    fn search(&self, lane: &mut Optimizer, reports: bool) -> Result<(), core::Error> {
        // The first steps are short, so that an observer sees a small search improve.
        let (mut step, longest) =
            (STEP / 64, if self.time_limit.is_some() { STEP / 8 } else { STEP });
        while lane.is_searching() {
            // A search that is still building its first plan gets a little grace.
            if self.is_over(lane, 1.05) || self.solved.load(Relaxed) {
                return lane.stop();
            }
            lane.hurry(self.time_used() / self.search_share);
            let _ = lane.step(step)?;
            step = longest.min(step + step / 2);
            if reports {
                self.report(lane);
            }
        }
        if reports && lane.is_solved() {
            self.solved.store(true, Relaxed);
        }
        Ok(())
    }

    /// Does what follows the islands: proving, simulating finalists and trying other counts.
    fn finish(&self, first: &mut Optimizer) -> Result<Outcome, core::Error> {
        while !self.is_over(first, 1.0) {
            first.hurry(self.time_used() / self.search_share);
            if first.step(STEP / 4)? == Step::Done {
                break;
            }
            self.report(first);
        }
        first.finish()
    }

    /// Runs one lane a thread, and takes the others' finalists into the first.
    fn run(&self, lanes: &mut [Optimizer]) -> Result<Found, core::Error> {
        let (first, others) = lanes.split_first_mut().expect("there is at least one lane");
        std::thread::scope(|scope| {
            let threads: Vec<_> =
                others.iter_mut().map(|lane| scope.spawn(|| self.search(lane, false))).collect();
            self.search(first, true)?;
            threads.into_iter().try_for_each(|thread| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })?;
        others.iter().for_each(|lane| first.absorb(lane));
        let outcome = self.finish(first)?;
        Ok(Found {
            outcome,
            counts: first.counts().collect(),
            placement: first.placement().collect(),
            standby: first.standby().to_vec(),
        })
    }
}

/// The result of a search, in the engine's numbers.
pub(super) struct Found {
    pub outcome: Outcome,
    pub counts: Vec<u32>,
    pub placement: Vec<NodeId>,
    /// It is empty unless standbys were asked for.
    pub standby: Vec<NodeId>,
}

impl Problem {
    /// Searches on as many threads as the settings allow. Their time limit counts from `started`.
    /// The `deadlines_ms` take the place of those operators' own.
    pub(super) fn search(
        &self,
        engine: &core::Problem,
        settings: &Settings,
        observer: &dyn Observer,
        started: Instant,
        deadlines_ms: &[(usize, f64)],
    ) -> Result<Found, Error> {
        let explain = |error| self.explain(error);
        let mut policy = self.policy(settings)?;
        policy.survive = settings.survive;
        let mut tables = workspace(core::Requirements::words(engine, &policy))?;
        let mut asked = core::Requirements::new(engine, &policy, &mut tables).map_err(explain)?;
        self.tell(&mut asked, settings).map_err(explain)?;
        for &(operator, deadline_ms) in deadlines_ms {
            asked
                .set(core::OperatorId(operator as u32), core::Key::Deadline, Some(deadline_ms))
                .map_err(explain)?;
        }
        let count = if asked.is_shared_out(&policy.search) {
            settings.threads.clamp(1, MAX_THREADS)
        } else {
            1
        };
        let options: Vec<_> = (0..count).map(|lane| self.options(settings, lane, count)).collect();
        let words =
            options.iter().map(|options| Optimizer::words(&asked, options, SEARCH_MESSAGES));
        let mut memories = words.map(workspace).collect::<Result<Vec<_>, _>>()?;
        let kept = self.kept_placement(engine, settings);
        let mut slots: Vec<_> = options.iter().map(|_| scenario_slots(&asked)).collect();
        let lanes =
            options.iter().zip(&mut memories).zip(&mut slots).map(|((options, memory), slots)| {
                let mut lane = Optimizer::new(&asked, options, memory, slots)?;
                kept.iter().try_for_each(|kept| lane.keep(kept)).map(|()| lane)
            });
        let mut lanes = lanes.collect::<Result<Vec<_>, _>>().map_err(explain)?;
        let search_share = match (settings.algorithm, settings.goal, settings.model) {
            (Algorithm::Exact, ..) | (_, Goal::P95 | Goal::P99, _) => 0.5,
            (.., Model::Queued) => 0.85,
            _ => 0.97,
        };
        let time_limit = settings.time_limit;
        let driver = Driver {
            started,
            time_limit,
            search_share,
            observer,
            is_trial: settings.is_trial,
            solved: false.into(),
        };
        driver.run(&mut lanes).map_err(explain)
    }

    /// What `keep` holds in place where nothing else is asked, even on nodes that do not admit it.
    fn kept_placement(&self, engine: &core::Problem, settings: &Settings) -> Option<Vec<NodeId>> {
        let start = settings.start.as_ref().filter(|_| !self.has_requirements(settings))?;
        let mut kept = vec![NodeId::NONE; engine.replica_count()];
        for (nodes, operator) in start.nodes.iter().zip(0..) {
            let slots =
                &mut kept[engine.replicas_of(core::OperatorId(operator)).unwrap_or_default()];
            slots.iter_mut().zip(nodes).for_each(|(slot, &node)| *slot = node);
        }
        Some(kept)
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
