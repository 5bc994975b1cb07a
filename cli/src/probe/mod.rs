//! `probe`: measures this machine and its peers, and describes them as a cluster.

mod machine;
mod peer;
mod protocol;

use crate::console;
use crate::flags::seconds;
use crate::output::{OF_HALVES, Output};
use edgedag_host::{Document, Error, significant};
use std::net::SocketAddr;
use std::time::Duration;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  edgedag probe --listen 192.168.1.20:7700                     on each other machine
  edgedag probe --peer gate:7700 --peer office:7700 -o cluster.yaml   on the best-connected one")]
pub struct Probe {
    /// Measure the link to a machine that is listening, and include that machine
    #[arg(long, value_name = "HOST:PORT")]
    peer: Vec<String>,
    /// Answer other machines' probes on this address, instead of writing anything
    #[arg(long, value_name = "ADDRESS:PORT", conflicts_with_all = ["peer", "output"])]
    listen: Option<SocketAddr>,
    /// Stop listening after this long, at most a day
    #[arg(long = "for", value_name = "SECONDS", default_value = "300", value_parser = seconds)]
    listen_for: Duration,
    /// This machine's name [default: its host name]
    #[arg(long)]
    name: Option<String>,
    /// Keep all cores busy for this long; a board that throttles needs minutes
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    cpu_time: Duration,
    /// Take this for the speed of a core, instead of measuring it
    #[arg(long, value_name = "MIPS", value_parser = clap::value_parser!(u32).range(1..=1_000_000_000))]
    mips: Option<u32>,
    /// Fill each link for this long in each direction, at most a minute
    #[arg(long, value_name = "SECONDS", default_value = "3", value_parser = seconds)]
    link_time: Duration,
    /// Trust the machines' clocks to agree, and tell the two directions' delays apart
    #[arg(long)]
    synchronised_clocks: bool,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Probe) -> Result<(), Error> {
    args.output.form("a cluster", OF_HALVES)?;
    let this_machine = || machine::describe(args.name.as_deref(), args.mips, args.cpu_time);
    if let Some(address) = args.listen {
        return peer::listen(address, args.listen_for, this_machine);
    }
    let mut cluster = Document::default();
    for address in &args.peer {
        let node = peer::measure(address, args.link_time, args.synchronised_clocks);
        cluster.nodes.push(node.map_err(|cause| Error::new(format!("peer {address:?}: {cause}")))?);
    }
    // A link is as slow as its slower end, so this machine is at least as fast as the best of them.
    let mut hub = this_machine();
    let best = |speed: fn(&edgedag_host::document::Node) -> f64| {
        cluster.nodes.iter().map(speed).reduce(f64::max)
    };
    match best(|peer| peer.bandwidth_out_mbps).zip(best(|peer| peer.bandwidth_in_mbps)) {
        Some(speeds) => (hub.bandwidth_in_mbps, hub.bandwidth_out_mbps) = speeds,
        None => console::note(format_args!(
            "warning: without a --peer, {} Mbit/s is assumed",
            significant(hub.bandwidth_in_mbps)
        )),
    }
    cluster.nodes.insert(0, hub);
    for (at, node) in cluster.nodes.iter().enumerate() {
        if cluster.nodes[..at].iter().any(|earlier| earlier.name == node.name) {
            return Err(Error::new(format!(
                "two machines are named {:?}; give one a --name",
                node.name
            )));
        }
    }
    args.output.write_half(&cluster)
}
