//! `profile`.

use crate::console;
use crate::input::Cluster;
use crate::output::{OF_PROBLEMS, Output};
use edgedag_host::{Document, Error, Format, Logs, Source};
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  edgedag profile logs/ --problem cluster.yaml -o problem.yaml")]
pub struct Profile {
    /// Workers' logs, gzipped or not; a folder stands for every worker.log* under it
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// What the logs lack: the machines, the pins, and for Storm's stock metrics log the graph
    #[arg(long, value_name = "FILE")]
    problem: Option<PathBuf>,
    /// Which topology, if the logs are of several
    #[arg(long, value_name = "NAME")]
    topology: Option<String>,
    /// Leave out this much from the start of each worker
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = crate::flags::seconds_or_none)]
    warm_up: Duration,
    #[command(flatten)]
    cluster: Cluster,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Profile) -> Result<(), Error> {
    args.output.form("a problem", OF_PROBLEMS)?;
    let nothing = || Ok(Source::new("the logs", "{}".into()));
    let mut given = args.problem.as_deref().map_or_else(nothing, Source::open)?;
    // A fault in it should not wait for gigabytes of logs.
    let document = args.cluster.with(&given, |parts| parts.document())?;
    if args.cluster.is_given() {
        given = Source::new("the files together", document.to_text(Format::Json).into());
    }
    let mut logs = Logs::new(args.warm_up);
    args.logs.iter().try_for_each(|path| logs.open(path))?;
    let profile = logs.finish(
        Some(&given).filter(|_| document != Document::default()),
        args.topology.as_deref(),
    )?;
    profile.notes.iter().for_each(|note| console::note(format_args!("warning: {note}")));
    console::note(format_args!("{}", profile.lines));
    args.output.write_problem(&profile.problem)
}
