//! The terminal: output that survives a closed pipe, the progress bar, and Ctrl-C.

use edgedag_host::{Error, Observer};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::io::{ErrorKind, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

const TICKS: f32 = 1000.0;
/// A job shorter than this shows no bar.
const QUIET: Duration = Duration::from_millis(150);

static INTERRUPTS: AtomicU32 = AtomicU32::new(0);

/// Writes to standard error. If that fails, there is nowhere left to say so.
pub fn note(line: std::fmt::Arguments) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

pub fn warn(warning: impl std::fmt::Display) {
    note(format_args!("warning: {warning}"));
}

/// Writes a result. A reader that has stopped reading is no error.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    let mut out = std::io::stdout().lock();
    match out.write_all(bytes.as_ref()).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write the result: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Shows progress on a terminal. The first Ctrl-C ends whatever is running with what it has; a
/// plan found so is still simulated, unless a second one comes. The third ends the process.
pub struct Console {
    bar: ProgressBar,
    started: Instant,
    searched: AtomicBool,
    /// Each time that the best plan improved: the milliseconds since the start, and its figure for the goal.
    improvements: Mutex<Vec<[f64; 2]>>,
    /// The bits of the time at which a search last reported.
    last_report: AtomicU64,
}

impl Console {
    pub fn start() -> Self {
        let handler = || {
            if INTERRUPTS.fetch_add(1, Relaxed) >= 2 {
                std::process::exit(130);
            }
        };
        if let Err(cause) = ctrlc::set_handler(handler) {
            warn(format_args!("Ctrl-C will not print the best plan so far: {cause}"));
        }
        let bar = ProgressBar::with_draw_target(Some(TICKS as u64), ProgressDrawTarget::stderr());
        bar.set_style(
            ProgressStyle::with_template("{prefix:10} {bar:30} {percent:>3}% {msg}")
                .unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
        Self {
            bar,
            started: Instant::now(),
            searched: AtomicBool::new(false),
            improvements: Mutex::default(),
            last_report: 0.into(),
        }
    }

    /// The course of the searches so far. It ends now, at `last_value` or else where it stands.
    pub fn take_improvements(&self, last_value: Option<f64>) -> Vec<[f64; 2]> {
        let mut points = self
            .improvements
            .lock()
            .map(|mut points| std::mem::take(&mut *points))
            .unwrap_or_default();
        let ended_ms = f64::from_bits(self.last_report.load(Relaxed));
        let last_value = last_value.or(points.last().map(|[_, value]| *value));
        points.extend(last_value.map(|value| [ended_ms, value]));
        points
    }

    pub fn is_interrupted(&self) -> bool {
        INTERRUPTS.load(Relaxed) > 0
    }

    fn show(&self, activity: &'static str, progress: f32, detail: impl FnOnce() -> String) {
        if !self.bar.is_hidden() && self.started.elapsed() > QUIET {
            self.bar.set_prefix(activity);
            self.bar.set_message(detail());
            self.bar.set_position((progress * TICKS) as u64);
        }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

impl Observer for Console {
    fn searching(&self, progress: f32, cost_ms: Option<f64>) {
        let elapsed_ms = 1e3 * self.started.elapsed().as_secs_f64();
        self.last_report.store(elapsed_ms.to_bits(), Relaxed);
        cost_ms.into_iter().for_each(|cost| self.nearing_goal(cost));
        self.show("searching", progress, || {
            cost_ms.map_or(String::new(), |cost| format!("best cost {cost:.3} ms"))
        });
    }

    fn nearing_goal(&self, value: f64) {
        if let Ok(mut points) = self.improvements.lock() {
            let improves = points.last().is_none_or(|[_, best]| value < *best);
            points.extend(
                improves.then_some([f64::from_bits(self.last_report.load(Relaxed)), value]),
            );
        }
    }

    fn simulating(&self, progress: f32) {
        self.show("simulating", progress, String::new);
    }

    fn stops_search(&self) -> bool {
        let stops = self.is_interrupted();
        self.searched.fetch_or(stops, Relaxed);
        stops
    }

    fn stops_simulation(&self) -> bool {
        INTERRUPTS.load(Relaxed) > u32::from(self.searched.load(Relaxed))
    }
}
