//! The commands, and what each takes.

use crate::export::Kubernetes;
use crate::flags::{Algorithm, Common, Moving, Running, Search};
use crate::input::Cluster;
use crate::output::Output;
use clap::{Parser, Subcommand};
use edgedag_host::{Error, Source};
use std::path::PathBuf;

pub const FRONTIER_POINTS: u16 = 12;

/// Places the operators of a stream application on a cluster, for the lowest latency that
/// overloads no CPU or link.
#[derive(Parser)]
#[command(
    name = "edgedag",
    version,
    after_help = "\
Exit status: 0 done; 2 bad input or usage; 3 no feasible plan found, an application left out, or the given
plan breaks a limit.

Examples:
  edgedag init problem.yaml
  edgedag report problem.yaml -o report.html
  edgedag place app.dot --cluster nodes.csv --rtt rtt.csv -o plan.json"
)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a commented problem file to start from
    Init(crate::extras::Init),
    /// Search for the best placement, and predict its latency
    Place(Place),
    /// Draw a plan, and explain it
    Report(Report),
    /// Check a given plan against the limits, and predict its latency
    Simulate(Simulate),
    /// Ask how a plan fares with more load, a node lost, or one upgrade
    WhatIf(WhatIf),
    /// List and plot the plans in which latency cannot fall without money or energy rising
    Frontier(Frontier),
    /// Run every algorithm on a problem, side by side
    Compare(Compare),
    /// Write a problem or a plan in another format
    Convert(Convert),
    /// Write the edits between two problems, for a gateway or another live scheduler
    Diff(Diff),
    /// Write a seeded random problem
    Generate(crate::generate::Generate),
    /// Turn the logs of a running Storm topology into a problem
    Profile(crate::profile::Profile),
    /// Measure this machine and its peers, and describe them as a cluster
    Probe(crate::probe::Probe),
    /// Print the JSON Schema of problems or of plans
    Schema(crate::extras::Schema),
    /// Print the completions for a shell
    Completions(crate::extras::Completions),
    /// Print the manual page, or write one for each command
    Man(crate::extras::Man),
}

impl Command {
    /// A plan may be updated in place, and so may a problem. No other input may be replaced.
    pub fn spare_inputs(&self) -> Result<(), Error> {
        let spare = |common: &Common, others: &[&PathBuf]| {
            let inputs = common.cluster.files().chain([&common.problem]);
            common.output.spare(inputs.chain(others.iter().copied()))
        };
        match self {
            Self::Place(Place { common, kubernetes, running, .. }) => {
                spare(common, &kubernetes.spared(&common.output, &running.from))
            }
            Self::Simulate(Simulate { common, kubernetes, plan }) => {
                spare(common, &kubernetes.spared(&common.output, [plan]))
            }
            Self::Report(Report { common, plan, history, running, .. }) => {
                spare(common, &plan.iter().chain(history).chain(&running.from).collect::<Vec<_>>())
            }
            Self::WhatIf(args) => spare(&args.common, &Vec::from_iter(&args.plan)),
            Self::Frontier(Frontier { common, .. }) | Self::Compare(Compare { common, .. }) => {
                spare(common, &[])
            }
            Self::Convert(Convert { file, plan, cluster, output, kubernetes }) => {
                let is_flux =
                    || file.is_file() && Source::open(file).is_ok_and(|source| source.is_flux());
                let problem = Some(file).filter(|_| plan.is_some() || is_flux());
                let plan = [plan.as_ref().unwrap_or(file)];
                output.spare(cluster.files().chain(problem).chain(kubernetes.spared(output, plan)))
            }
            Self::Diff(args) => args.output.spare([&args.before, &args.after]),
            Self::Profile(args) => args.spare_inputs(),
            _ => Ok(()),
        }
    }
}

#[derive(clap::Args)]
#[command(
    mut_group("Moving", |group| group.requires("from")),
    after_help = "\
Examples:
  edgedag place problem.yaml -o plan.json
  edgedag place app.dot --cluster nodes.csv --rtt rtt.csv --goal p99 --headroom 20
  edgedag place problem.yaml --from plan.json --max-moves 3"
)]
pub struct Place {
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub search: Search,
    /// How to search
    #[arg(long, value_enum, default_value_t)]
    pub algorithm: Algorithm,
    #[command(flatten)]
    pub running: Running,
    #[command(flatten)]
    pub kubernetes: Kubernetes,
}

#[derive(clap::Args)]
#[command(
    mut_arg("output", |output| output.required_unless_present("to")),
    mut_group("Moving", |group| group.requires("from")),
    after_help = "\
Examples:
  edgedag report problem.yaml -o report.html
  edgedag report problem.yaml plan.json -o figure.svg
  edgedag report problem.yaml --from running.json --frontier -o report.html"
)]
pub struct Report {
    #[command(flatten)]
    pub common: Common,
    /// The plan to draw [default: the best that `place` finds]
    #[arg(help_heading = None)]
    pub plan: Option<PathBuf>,
    /// List these moves in the page too, as Storm's autopilot exports them
    #[arg(long, value_name = "FILE", help_heading = None)]
    pub history: Option<PathBuf>,
    /// Show in the page too what a quicker plan costs in money or energy, which takes some more searches
    #[arg(long, help_heading = None)]
    pub frontier: bool,
    #[command(flatten)]
    pub search: Search,
    #[command(flatten)]
    pub running: Running,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  edgedag simulate problem.yaml plan.json --precision 0.2")]
pub struct Simulate {
    #[command(flatten)]
    pub common: Common,
    /// A plan in any format; only its placement is read
    #[arg(help_heading = None)]
    pub plan: PathBuf,
    #[command(flatten)]
    pub kubernetes: Kubernetes,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  edgedag what-if problem.yaml plan.json --max-moves 5")]
pub struct WhatIf {
    #[command(flatten)]
    pub common: Common,
    /// The plan to ask about [default: the best that `place` finds]
    #[arg(help_heading = None)]
    pub plan: Option<PathBuf>,
    #[command(flatten)]
    pub search: Search,
    #[command(flatten)]
    pub moving: Moving,
}

#[derive(clap::Args)]
#[command(after_help = "\
The goal says what latency is traded against: money, energy or nodes. By default it is money if the problem has
prices, and else energy.

Examples:
  edgedag frontier problem.yaml
  edgedag frontier problem.yaml --goal energy -o frontier.svg")]
pub struct Frontier {
    #[command(flatten)]
    pub common: Common,
    /// Find at most this many plans
    #[arg(long, value_name = "N", default_value_t = FRONTIER_POINTS, value_parser = clap::value_parser!(u16).range(2..))]
    pub points: u16,
    #[command(flatten)]
    pub search: Search,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  edgedag compare problem.yaml --model thesis")]
pub struct Compare {
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub search: Search,
}

#[derive(clap::Args)]
#[command(
    mut_arg("output", |output| output.required_unless_present("to")),
    after_help = "\
Examples:
  edgedag convert app.dot --cluster nodes.csv --rtt rtt.csv -o problem.yaml
  edgedag convert problem.yaml plan.json -o deployment.txt
  edgedag convert problem.yaml plan.json --manifests app.yaml -o deploy.yaml"
)]
pub struct Convert {
    /// A problem, half of one or a plan, or - for standard input
    pub file: PathBuf,
    /// Convert this plan of the problem FILE, after checking it against that
    pub plan: Option<PathBuf>,
    #[command(flatten)]
    pub cluster: Cluster,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    pub kubernetes: Kubernetes,
}

#[derive(clap::Args)]
#[command(
    mut_arg("output", |output| output.required_unless_present("to")),
    after_help = "Example:\n  edgedag diff monday.yaml tuesday.yaml -o change.postcard"
)]
pub struct Diff {
    /// The problem that the scheduler has
    pub before: PathBuf,
    /// The problem that it is to have
    pub after: PathBuf,
    #[command(flatten)]
    pub output: Output,
}
