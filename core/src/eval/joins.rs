//! How long a join's messages wait for their partners, whatever the placement.

use crate::fixed;
use crate::model::graph::{Edge, Graph, Op};
use crate::spec::{Grouping, Routing};

/// The slowest streams of a join queue up for their partners, but only this many firings deep:
/// between two random streams of equal rate, the lead of one would grow without bound.
pub(crate) const JOIN_BACKLOG: u32 = 64;
/// Streams are followed upstream through at most this many operators.
const MAX_DEPTH: usize = 64;

/// Whether a stream is among its join's slowest, of which no message is dropped for a newer one.
pub(crate) fn is_slowest(graph: &Graph, edge: &Edge) -> bool {
    graph.kept(edge) >= 1.0 - 1e-6
}

/// Whether chance has no say in how many of its sender's firings a stream brings to a replica.
fn is_counted_out(graph: &Graph, edge: &Edge) -> bool {
    let (sender, copies) = (graph.sender(edge), graph.copies(edge));
    let is_whole = |figure: f64| figure == libm::floor(figure);
    let is_routed = match sender.routing() {
        Routing::RoundRobin => true,
        Routing::Broadcast => is_whole(edge.weight),
        _ => copies == sender.outputs,
    };
    is_routed && is_whole(sender.outputs)
}

/// The operator whose firings fix the number of a stream's messages, if there is one.
fn pacemaker<'g>(graph: &'g Graph, mut edge: &'g Edge) -> Option<u16> {
    let mut found = None;
    for _ in 0..MAX_DEPTH {
        let sender = graph.sender(edge);
        if !is_counted_out(graph, edge) {
            break;
        }
        found = Some(edge.from);
        match graph.incoming_data(sender).next() {
            Some(only) if sender.window == 0 && !graph.merges(sender) => edge = only,
            _ => break,
        }
    }
    found
}

/// The mean wait in seconds, if `sharing` replicas share the messages. It leaves out that partners
/// which stem from one message may take unequal ways.
pub(super) fn partner_wait_s(graph: &Graph, op: &Op, sharing: u16) -> f64 {
    let is_drawn = |edge: &Edge| {
        sharing > 1
            && !graph.is_dealt(edge)
            && !matches!(edge.grouping(), Grouping::All | Grouping::Global)
    };
    let pace = |edge| pacemaker(graph, edge).filter(|_| !is_drawn(edge));
    let is_steady = |edge| {
        pace(edge).is_some_and(|first| {
            let first = &graph.ops[usize::from(first)];
            first.is_source() && !first.is_poisson() || first.is_metronome()
        })
    };
    // The squared variation of a stream's gaps, roughly.
    let variation = |edge| if is_steady(edge) { 0.0 } else { 1.0 };
    let streams = || graph.incoming_data(op);
    let slowest = || streams().filter(|edge| is_slowest(graph, edge));
    let Some(first) = slowest().next().filter(|_| op.is_join() && op.share > 0) else { return 0.0 };
    let gap_s = graph.firing_gap_s(op) * f64::from(sharing) / f64::from(op.replica_count);
    let count = slowest().count() as f64;
    // Each of several streams waits for the last of them, whose place among them is evenly spread.
    let last = (count - 1.0) / (count + 1.0) / 2.0;
    let mut gaps = if count == 1.0
        || slowest().all(|edge| pace(edge).is_some() && pace(edge) == pace(first))
    {
        0.0
    } else if slowest().all(is_steady) {
        last / f64::from(op.inputs)
    } else {
        f64::from(JOIN_BACKLOG) * (count - 1.0) / count / 2.0
    };
    let (mut slow_share, mut weighted) = (1.0, 0.0);
    for edge in streams().filter(|edge| !is_slowest(graph, edge)) {
        // A faster stream serves the slowest as a server does a queue, and its newest message waits.
        let (load, share) =
            (graph.kept(edge), f64::from(fixed::real(edge.share) / fixed::real(op.share)));
        let uneven = (variation(first) + variation(edge)) / 2.0;
        gaps = (uneven * load * load / (1.0 - load) / f64::from(op.inputs))
            .min(f64::from(JOIN_BACKLOG / 4))
            .max(gaps);
        weighted += share * (1.0 - uneven * load) * load * (1.0 + variation(edge))
            / 2.0
            / f64::from(op.inputs);
        slow_share -= share;
    }
    gap_s * (weighted + slow_share * gaps)
}
