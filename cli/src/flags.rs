//! The flags that several commands share, and the settings that they make.

use clap::ValueEnum;
use edgedag_host::Settings;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// A shorter time limit is for the search alone, since no useful simulation would fit beside it.
const SHORTEST_JOB: Duration = Duration::from_millis(100);
/// What the process takes before and after the command runs.
const START_AND_EXIT: Duration = Duration::from_millis(10);

#[derive(clap::Args)]
#[command(next_help_heading = "Re-placement")]
pub struct Moving {
    /// Move, add or remove at most this many replicas, besides those that are forced [default: none to
    /// make room for a new application, and otherwise no limit]
    #[arg(long, value_name = "K")]
    max_moves: Option<u32>,
    /// How long the new plan should run, over which an interruption is spread [default: 3600]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    horizon: Option<Duration>,
    /// How long all on a node pauses when it gains or loses a replica, as Storm's workers do [default: 0]
    #[arg(long, value_name = "SECONDS", value_parser = seconds_or_none)]
    restart: Option<Duration>,
    /// Stop at most this many running applications to admit more important ones [default: 0]
    #[arg(long, value_name = "K")]
    max_evictions: Option<u32>,
}

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Re-placement")]
pub struct Running {
    /// Start from this running plan, which may name nodes that are gone and lack new operators
    #[arg(long, value_name = "PLAN")]
    pub from: Option<PathBuf>,
    /// Move nothing of its own accord for a smaller gain than this [default: 2]
    #[arg(long, value_name = "PERCENT", value_parser = percent, requires = "from")]
    pub min_gain: Option<f64>,
    #[command(flatten)]
    pub moving: Moving,
}

#[derive(clap::Args)]
pub struct Common {
    /// The problem or its application: JSON, YAML, DOT, Flux, postcard, or a Flink or Kafka Streams plan; or - for standard input
    pub problem: PathBuf,
    /// How latency is predicted
    #[arg(long, value_enum, default_value_t)]
    model: Model,
    /// What to make as low as possible
    #[arg(long, value_enum, default_value_t)]
    goal: Goal,
    /// Keep this much of every core, link and replica free
    #[arg(long, value_name = "PERCENT", default_value_t = 0.0, value_parser = headroom)]
    headroom: f64,
    /// Have a standby for the loss of any one node or site, which moves only what is lost
    #[arg(long, value_enum, value_name = "LOSS")]
    pub survive: Option<Survive>,
    /// Keep the closed form's mean latency under this, as `frontier` prints it
    #[arg(long, value_name = "MS", value_parser = milliseconds)]
    max_mean: Option<f64>,
    /// Decides every random draw
    #[arg(long, value_name = "N", default_value_t = Settings::default().seed)]
    seed: u64,
    /// The event budget of the simulation [default: suits the problem]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    events: Option<u64>,
    /// End the simulation once the mean is known this closely
    #[arg(long, value_name = "PERCENT", default_value_t = 1.0, value_parser = percent)]
    precision: f64,
    /// Print JSON instead of tables
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub cluster: crate::input::Cluster,
    #[command(flatten)]
    pub output: crate::output::Output,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Search")]
pub struct Search {
    /// Take this long (`place` in all, other commands for each search); the plan then depends on the machine's speed
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<Duration>,
    /// Price this many moves (under gwo, wolves) [default: suits the problem]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..u64::MAX))]
    evaluations: Option<u64>,
    /// Search on this many threads, which never changes the plan [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    threads: Option<u16>,
    /// Search as firmware does, in little memory, and find the same plan
    #[arg(long)]
    compact: bool,
    /// gwo: the size of the pack
    #[arg(long, value_name = "N", default_value_t = Settings::default().wolves)]
    wolves: u32,
    /// gwo: the number of rounds
    #[arg(long, value_name = "N", default_value_t = Settings::default().rounds)]
    rounds: u32,
    /// gwo: score each wolf by the mean of this many short simulations, not by the closed form
    #[arg(long, value_name = "N", default_value_t = Settings::default().simulations)]
    simulations: u32,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Model {
    /// Replicas, cores and links have queues
    #[default]
    Queued,
    /// Nothing waits for anything else
    Thesis,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Goal {
    /// The mean latency, with sinks weighted by their `priority`
    #[default]
    Mean,
    /// The time at which the last sink finishes, by the slowest path
    SlowestPath,
    /// The 95th percentile of the latency
    P95,
    /// The 99th percentile of the latency
    P99,
    /// The `cost_per_hour` of the nodes in use, and the `cost_per_gb` of links
    Money,
    /// The number of nodes in use
    Nodes,
    /// The watts that the nodes in use draw
    Energy,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Survive {
    /// Any one node
    Node,
    /// All the nodes of any one site
    Site,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Algorithm {
    /// A bound, packs of annealed wolves, and the finalists simulated
    #[default]
    Auto,
    /// Auto, then branch and bound until the plan is proven best or time is up
    Exact,
    /// The Grey Wolf Optimizer of the thesis
    Gwo,
    /// Each operator in turn on the node that is best for it then
    Greedy,
    /// Operators dealt out in turn, as Storm's default scheduler does
    RoundRobin,
    /// All that is not pinned at the site `cloud`
    Cloud,
}

pub fn seconds_or_none(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("it must be a number of seconds, not negative")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = seconds_or_none(text).ok().filter(|time| !time.is_zero());
    time.ok_or("it must be a number of seconds above 0")
}

pub fn percent(text: &str) -> Result<f64, &'static str> {
    text.trim_end_matches('%')
        .parse()
        .ok()
        .filter(|percent| (0.0..=100.0).contains(percent))
        .ok_or("it must be a number from 0 to 100")
}

fn milliseconds(text: &str) -> Result<f64, &'static str> {
    let ms = text.parse().ok().filter(|ms| (1e-6..=1e9).contains(ms));
    ms.ok_or("it must be a number of milliseconds above 0")
}

fn headroom(text: &str) -> Result<f64, &'static str> {
    percent(text).ok().filter(|&percent| percent <= 99.0).ok_or("it must be a number from 0 to 99")
}

impl Moving {
    pub fn apply(&self, settings: &mut Settings) {
        (settings.max_moves, settings.horizon) =
            (self.max_moves, self.horizon.unwrap_or(settings.horizon));
        settings.restart = self.restart.unwrap_or(settings.restart);
        settings.max_evictions = self.max_evictions.unwrap_or(settings.max_evictions);
    }
}

impl Common {
    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.model = match self.model {
            Model::Queued => edgedag_host::Model::Queued,
            Model::Thesis => edgedag_host::Model::Thesis,
        };
        settings.goal = match self.goal {
            Goal::Mean => edgedag_host::Goal::Mean,
            Goal::SlowestPath => edgedag_host::Goal::SlowestPath,
            Goal::P95 => edgedag_host::Goal::P95,
            Goal::P99 => edgedag_host::Goal::P99,
            Goal::Money => edgedag_host::Goal::Money,
            Goal::Nodes => edgedag_host::Goal::Nodes,
            Goal::Energy => edgedag_host::Goal::Energy,
        };
        settings.survive = match self.survive {
            None => edgedag_host::Survive::Nothing,
            Some(Survive::Node) => edgedag_host::Survive::Node,
            Some(Survive::Site) => edgedag_host::Survive::Site,
        };
        (settings.headroom, settings.max_mean_ms) = (self.headroom / 100.0, self.max_mean);
        (settings.seed, settings.events, settings.precision) =
            (self.seed, self.events, self.precision / 100.0);
        settings
    }
}

impl Search {
    /// When a command that `started` then, and has now read its files, should have its results. It keeps
    /// a little of the limit for writing them. Input that is slow to come costs it at most half.
    pub fn finish_by(&self, started: Instant) -> Option<Instant> {
        let limit = self.time_limit?.max(SHORTEST_JOB);
        Instant::now()
            .checked_add(limit - limit / 20 - START_AND_EXIT - started.elapsed().min(limit / 2))
    }

    pub fn settings(&self, common: &Common, algorithm: Algorithm) -> Settings {
        let mut settings = common.settings();
        settings.algorithm = match algorithm {
            Algorithm::Auto => edgedag_host::Algorithm::Auto,
            Algorithm::Exact => edgedag_host::Algorithm::Exact,
            Algorithm::Gwo => edgedag_host::Algorithm::Gwo,
            Algorithm::Greedy => edgedag_host::Algorithm::Greedy,
            Algorithm::RoundRobin => edgedag_host::Algorithm::RoundRobin,
            Algorithm::Cloud => edgedag_host::Algorithm::Cloud,
        };
        (settings.time_limit, settings.evaluations) = (self.time_limit, self.evaluations);
        settings.compact = self.compact;
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        settings.threads = self.threads.map_or_else(cores, usize::from);
        (settings.wolves, settings.rounds, settings.simulations) =
            (self.wolves, self.rounds, self.simulations);
        settings
    }
}
