//! `generate`.

use crate::output::Output;
use clap::ValueEnum;
use edgedag_host::{Error, Recipe, Span};

#[derive(clap::Args)]
#[command(after_help = "\
A range is LOW..HIGH, or one number. What is not given comes from the preset.

Examples:
  edgedag generate --graph 6 -o thesis.yaml
  edgedag generate --preset fog --operators 200 --nodes 100 | edgedag compare -")]
pub struct Generate {
    /// The family to start from
    #[arg(long, value_enum, default_value_t)]
    preset: Preset,
    /// thesis: which of its six graph sizes [default: 3]
    #[arg(long, value_name = "1-6")]
    graph: Option<usize>,
    /// thesis: which of its six settings [default: 1]
    #[arg(long, value_name = "1-6")]
    setting: Option<usize>,
    /// Decides every random draw
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The number of operators
    #[arg(long, value_name = "N")]
    operators: Option<usize>,
    /// The number of streams
    #[arg(long, value_name = "N")]
    streams: Option<usize>,
    /// The number of nodes
    #[arg(long, value_name = "N")]
    nodes: Option<usize>,
    /// The work of a firing, in millions of instructions
    #[arg(long, value_name = "RANGE", value_parser = span)]
    instructions_m: Option<Span>,
    /// The size of a message
    #[arg(long, value_name = "RANGE", value_parser = span)]
    message_bytes: Option<Span>,
    /// The rate of a source; all are scaled down together if an operator could not keep up
    #[arg(long, value_name = "RANGE", value_parser = span)]
    rate_per_s: Option<Span>,
    /// The speed of a node's uplink and downlink
    #[arg(long, value_name = "RANGE", value_parser = span)]
    bandwidth_mbps: Option<Span>,
    /// The delay of a node's uplink and downlink
    #[arg(long, value_name = "RANGE", value_parser = span)]
    latency_ms: Option<Span>,
    /// The fraction of inner operators whose `in` and `out` are above 1
    #[arg(long, value_name = "0-1")]
    batching_share: Option<f64>,
    /// The most that `in` and `out` may be
    #[arg(long, value_name = "N")]
    most_in_out: Option<u32>,
    /// Pin sources and sinks to edge nodes
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    pin_ends: Option<bool>,
    /// Add a site `cloud`, this many milliseconds away [default when given: 45]
    #[arg(long, value_name = "MS", num_args = 0..=1, default_missing_value = "45")]
    cloud: Option<f64>,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Preset {
    /// Equal devices that take one operator each
    #[default]
    Thesis,
    /// Sites of mixed devices and a cloud, with pinned ends
    Fog,
}

fn span(text: &str) -> Result<Span, &'static str> {
    let (low, high) = text.split_once("..").unwrap_or((text, text));
    low.parse()
        .and_then(|low| Ok(Span(low, high.parse()?)))
        .map_err(|_| "it must be LOW..HIGH, or one number")
}

impl Generate {
    fn recipe(&self) -> Result<Recipe, Error> {
        let mut recipe = match self.preset {
            Preset::Thesis => Recipe::thesis(self.graph.unwrap_or(3), self.setting.unwrap_or(1))?,
            Preset::Fog if self.graph.or(self.setting).is_some() => {
                return Err(Error::new("--graph and --setting belong to --preset thesis"));
            }
            Preset::Fog => Recipe::fog(50, 30),
        };
        if let Some(operators) = self.operators {
            (recipe.operators, recipe.streams) = (operators, Recipe::usual_streams(operators));
            recipe.nodes = recipe.nodes.max(if matches!(self.preset, Preset::Thesis) {
                operators
            } else {
                operators / 5 * 3
            });
        }
        macro_rules! given {
            ($($field:ident),*) => { $(recipe.$field = self.$field.unwrap_or(recipe.$field);)* };
        }
        given!(
            streams,
            nodes,
            instructions_m,
            message_bytes,
            rate_per_s,
            bandwidth_mbps,
            latency_ms
        );
        given!(batching_share, most_in_out, pin_ends);
        (recipe.seed, recipe.cloud_latency_ms) = (self.seed, self.cloud);
        Ok(recipe)
    }
}

pub fn run(args: &Generate) -> Result<(), Error> {
    args.output.write_problem(&args.recipe()?.generate()?)
}
