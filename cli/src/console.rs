//! The terminal: output that survives a closed pipe, the progress bar, and Ctrl-C.

use edgedag_host::{Error, Format, Observer, write_atomically};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

const TICKS: f32 = 1000.0;
/// A job shorter than this shows no bar.
const QUIET: Duration = Duration::from_millis(150);

static INTERRUPTS: AtomicU32 = AtomicU32::new(0);

/// Writes to standard error. If that fails, there is nowhere left to say so.
pub fn note(line: std::fmt::Arguments) {
    let _ = writeln!(std::io::stderr(), "{line}");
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
}

impl Console {
    pub fn start() -> Self {
        let handler = || {
            if INTERRUPTS.fetch_add(1, Relaxed) >= 2 {
                std::process::exit(130);
            }
        };
        if let Err(cause) = ctrlc::set_handler(handler) {
            note(format_args!("warning: Ctrl-C will not print the best plan so far: {cause}"));
        }
        let bar = ProgressBar::with_draw_target(Some(TICKS as u64), ProgressDrawTarget::stderr());
        bar.set_style(
            ProgressStyle::with_template("{prefix:10} {bar:30} {percent:>3}% {msg}")
                .unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
        Self { bar, started: Instant::now(), searched: AtomicBool::new(false) }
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
        self.show("searching", progress, || {
            cost_ms.map_or("no feasible plan yet".into(), |cost| format!("best cost {cost:.3} ms"))
        });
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

/// Where a command that makes a problem file puts it.
#[derive(clap::Args)]
#[group(skip)]
pub struct Output {
    /// Write to this file, in the format that its ending names, instead of printing JSON
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

impl Output {
    pub fn format(&self) -> Result<Format, Error> {
        self.output.as_deref().map_or(Ok(Format::Json), Format::of)
    }

    pub fn write(&self, bytes: &[u8]) -> Result<(), Error> {
        self.output.as_ref().map_or_else(|| print(bytes), |path| write_atomically(path, bytes))
    }
}
