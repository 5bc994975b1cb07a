//! Turns the logs of a running topology into a problem.

mod acks;
mod component;
mod coverage;
mod draft;
mod first_release;
mod hops;
mod lines;
mod measured;
mod operator;
mod own;
mod record;
mod saturation;
mod source;
mod stock;
mod stock_graph;
mod stock_upkeep;
mod streams;
mod variation;
mod window;

use crate::model::diagnostic::{Error, printable, quoted};
use crate::{Document, Placement, Problem, Source};
use draft::Draft;
pub use measured::MeasuredLatency;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

/// Runs of executors, or tasks, of which figures are kept.
const MAX_TRACKED: usize = 20_000;

/// What became of one line.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Used,
    WarmUp,
    Repeated,
    CutOff,
    Foreign,
}

/// How many lines met each fate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LineCounts {
    /// They hold figures.
    pub used: u64,
    /// They are from the warm-up.
    pub warm_up: u64,
    /// They were read before.
    pub repeated: u64,
    /// They begin as a record does, but are cut off or damaged.
    pub cut_off: u64,
    /// They are something else.
    pub foreign: u64,
}

impl LineCounts {
    fn add(&mut self, fate: Fate, lines: u64) {
        *match fate {
            Fate::Used => &mut self.used,
            Fate::WarmUp => &mut self.warm_up,
            Fate::Repeated => &mut self.repeated,
            Fate::CutOff => &mut self.cut_off,
            Fate::Foreign => &mut self.foreign,
        } += lines;
    }
}

impl std::fmt::Display for LineCounts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { used, warm_up, repeated, cut_off, foreign } = self;
        write!(
            f,
            "{used} lines used, {warm_up} of the warm-up, {repeated} repeated, {cut_off} cut off, {foreign} foreign"
        )
    }
}

/// What the logs showed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile {
    /// The measured figures, over those that were given.
    pub problem: Problem,
    /// What could not be learnt, and what was saturated.
    pub notes: Vec<String>,
    /// What became of the lines.
    pub lines: LineCounts,
    /// There is none unless sampled messages reached a sink.
    pub latency: Option<MeasuredLatency>,
    /// Where it ran. There is none unless every executor has records, on a host that is a node.
    pub placement: Option<Placement>,
}

/// Reads logs in any order, in memory that does not grow with their length.
pub struct Logs {
    own: own::Runs,
    stock: stock::Tasks,
    counts: LineCounts,
    warm_up: Duration,
    notes: Vec<String>,
}

impl Logs {
    /// The first `warm_up` of each worker's life will be left out.
    pub fn new(warm_up: Duration) -> Self {
        let (own, stock, counts, notes) = Default::default();
        Self { own, stock, counts, warm_up, notes }
    }

    /// Reads a file, every `worker.log*` under a folder, or standard input for `-`.
    pub fn open(&mut self, path: &Path) -> Result<(), Error> {
        if path == Path::new("-") {
            return self.read("<stdin>", std::io::stdin().lock());
        }
        for entry in walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name() {
            let entry = entry.map_err(|cause| Error::new(printable(&cause.to_string())))?;
            let is_log = entry.file_type().is_file()
                && entry.file_name().to_string_lossy().starts_with("worker.log");
            if is_log || entry.depth() == 0 && !entry.file_type().is_dir() {
                let name = entry.path().to_string_lossy();
                let file = std::fs::File::open(entry.path());
                self.read(&name, file.map_err(|cause| lines::unreadable(&name, &cause))?)?;
            }
        }
        Ok(())
    }

    /// Reads one log, which may be gzipped.
    pub fn read(&mut self, name: &str, log: impl Read) -> Result<(), Error> {
        let damage = lines::each(name, log, |line, whole| {
            match line.split_once(record::MARK) {
                Some((_, json)) => self.counts.add(self.own.take(json, self.warm_up)?, 1),
                None => self.stock.take(line, whole, self.warm_up, &mut self.counts)?,
            }
            Ok(())
        })?;
        self.stock.end_file(&mut self.counts);
        self.notes.extend(damage);
        Ok(())
    }

    /// Puts what was measured over `given`, which has whatever the logs lack: the machines, the
    /// pins, and for Storm's stock log the graph. `topology` picks one of several by name or id.
    pub fn finish(
        mut self,
        given: Option<&Source>,
        topology: Option<&str>,
    ) -> Result<Profile, Error> {
        let mut draft =
            Draft::new(given.map(Document::read).transpose()?.unwrap_or_default(), self.notes);
        let (mut latency, mut executors) = Default::default();
        if !self.own.is_empty() {
            (latency, executors) = self.own.describe(topology, &mut draft)?;
        } else if !self.stock.is_empty() {
            stock_upkeep::remove(&mut self.stock, &mut draft);
            stock_graph::describe(&self.stock, &mut draft)?;
        } else {
            let LineCounts { used, warm_up, .. } = self.counts;
            let why = if used > 0 {
                "the metrics log has no two ticks of a task's counters; set `topology.enable.v2.metrics.tick: true` and let it run longer".into()
            } else if warm_up > 0 {
                format!(
                    "all records are from the first {:?}; let it run longer, or shorten the warm-up",
                    self.warm_up
                )
            } else {
                format!(
                    "no line has the mark {} or is from a LoggingMetricsConsumer; is profiling switched on?",
                    quoted(record::MARK)
                )
            };
            return Err(Error::new(format!("nothing was measured: {why} ({})", self.counts)));
        }
        let (problem, notes) = draft.finish().map_err(|error| match given {
            Some(source) => source.blame(error),
            None => error,
        })?;
        let ran = measured::placement(&executors, problem.document());
        let placement = ran.and_then(|plan| problem.whole_placement(&plan).ok());
        Ok(Profile { problem, notes, lines: self.counts, latency, placement })
    }
}

fn check_room(tracked: usize) -> Result<(), String> {
    if tracked < MAX_TRACKED {
        return Ok(());
    }
    Err(format!("the logs tell of more than the limit of {MAX_TRACKED} executors and restarts"))
}
