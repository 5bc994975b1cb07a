//! What a caller may choose about a job, and how it follows one.

use crate::Placement;
use edgedag_core::planner::{Goal, Policy, Survive};
use edgedag_core::{self as core, Algorithm, Model};
use std::time::{Duration, Instant};

/// The time that is set aside for simulating so many events: about twice what a desktop machine takes.
pub(super) fn simulation_time(events: u64) -> Duration {
    Duration::from_nanos(events.saturating_mul(200))
}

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
    /// When all of a job should have ended. Its searches and simulations share the time until then. A
    /// simulation goes on beyond it if `events` is given, or while it has no latency to show.
    pub finish_by: Option<Instant>,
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
    /// Whether to simulate the plan with higher rates and with more work too.
    pub sensitivity: bool,
    /// What to make as low as possible.
    pub goal: Goal,
    /// The fraction of every core, link and replica to keep free.
    pub headroom: f64,
    /// What runs now. The plan then differs from it only where that pays or is forced.
    pub start: Option<Placement>,
    /// Whether all that `start` places must stay, even on a node that its pins or tags forbid.
    pub keep: bool,
    /// The operators, by name, whose replicas stay where `start` has them for as long as they can.
    pub frozen: std::collections::BTreeSet<String>,
    /// The most replicas that may be moved, added or removed without being forced to.
    pub max_moves: Option<u32>,
    /// Nothing moves of its own accord to gain less than this fraction.
    pub min_gain: f64,
    /// How long the next plan is expected to run. An interruption is spread over this time.
    pub horizon: Duration,
    /// How long all replicas on a node pause when it gains or loses one.
    pub restart: Duration,
    /// The losses for which the plan must have standbys. Only `auto` and `exact` find them.
    pub survive: Survive,
    /// The most applications in `start` that may be stopped to admit more important ones.
    pub max_evictions: u32,
    /// The most that the goal `mean` may come to, whatever the goal is.
    pub max_mean_ms: Option<f64>,
    /// Whether the search only asks if there is a plan, and so ends with the first.
    pub(crate) is_trial: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let core::Options { algorithm, seed, wolves, rounds, simulations, .. } = Default::default();
        let Policy { goal, headroom, max_moves, min_gain, horizon_s, .. } = Policy::default();
        Self {
            model: Model::default(),
            algorithm,
            seed,
            evaluations: None,
            time_limit: None,
            finish_by: None,
            fill_time_limit: true,
            threads: 1,
            wolves,
            rounds,
            simulations,
            compact: false,
            events: None,
            simulation_time_limit: None,
            precision: core::SimulationOptions::default().precision,
            sensitivity: false,
            start: None,
            keep: false,
            frozen: Default::default(),
            goal,
            headroom,
            max_moves,
            min_gain,
            horizon: Duration::from_secs_f64(horizon_s),
            restart: Duration::ZERO,
            survive: Survive::Nothing,
            max_evictions: 0,
            max_mean_ms: None,
            is_trial: false,
        }
    }
}

impl Settings {
    /// Whether the algorithm pursues what is asked, and is no mere baseline.
    pub(super) fn searches(&self) -> bool {
        matches!(self.algorithm, Algorithm::Auto | Algorithm::Exact)
    }

    /// The same, for a part of the job that may take this `share` of the time that is left.
    pub(super) fn with_share(&self, share: f32) -> Self {
        let finish_by = self.time_left().map(|left| Instant::now() + left.mul_f32(share));
        Self { finish_by, ..self.clone() }
    }

    pub(super) fn time_left(&self) -> Option<Duration> {
        self.finish_by.map(|end| end.saturating_duration_since(Instant::now()))
    }

    pub(super) fn is_overdue(&self) -> bool {
        self.time_left().is_some_and(|left| left.is_zero())
    }

    /// The time for a search that starts now, and whose plan is then simulated for so many `events`.
    pub(super) fn search_time(&self, events: u64) -> Option<Duration> {
        let left = self.time_left().map(|left| left - simulation_time(events).min(left / 3));
        self.time_limit.into_iter().chain(left).min()
    }

    /// For work that checks the main job. Its search gets a quarter of any time limit and does not
    /// fill it, and its simulation gets half of any limit. It leaves time for further checks.
    pub(super) fn for_a_check(&self) -> Self {
        let time_limit = self.time_limit.map(|limit| limit / 4);
        let simulation_time_limit = self.simulation_time_limit.map(|limit| limit / 2);
        Self {
            time_limit,
            simulation_time_limit,
            fill_time_limit: false,
            sensitivity: false,
            ..self.with_share(0.5)
        }
    }
}

/// Follows a job, and may stop it. `()` does neither.
pub trait Observer: Sync {
    /// The search has come this far, from 0 to 1, and its best feasible plan has this cost.
    fn searching(&self, _progress: f32, _cost_ms: Option<f64>) {}

    /// Under a goal other than the mean, the best feasible plan so far has about this figure for it.
    fn nearing_goal(&self, _value: f64) {}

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

/// For work beside the main job. It stops when that job's observer does, and tells it nothing.
pub(super) struct Aside<'a>(pub &'a dyn Observer);

impl Observer for Aside<'_> {
    fn stops_search(&self) -> bool {
        self.0.stops_search()
    }

    fn stops_simulation(&self) -> bool {
        self.0.stops_simulation()
    }
}
