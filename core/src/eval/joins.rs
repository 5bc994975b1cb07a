//! How long a join's messages wait for their partners, whatever the placement.

use crate::fixed;
use crate::model::graph::{Edge, Graph, Op};
use crate::spec::{Grouping, Routing};

/// The slowest streams of a join queue up for their partners, but only this many firings deep:
/// between two random streams of equal rate, the lead of one would grow without bound.
pub(crate) const JOIN_BACKLOG: u32 = 64;
/// Streams are followed upstream through at most this many operators.
const MAX_DEPTH: usize = 64;

fn is_whole(figure: f64) -> bool {
    figure == libm::floor(figure)
}

/// Whether chance has no say in how many of its sender's outputs a stream takes.
fn is_counted_out(graph: &Graph, edge: &Edge) -> bool {
    let sender = graph.sender(edge);
    match sender.routing() {
        Routing::RoundRobin => true,
        Routing::Broadcast => is_whole(edge.weight),
        _ => graph.copies(edge) == sender.outputs,
    }
}

/// The operator whose outputs fix the number of a stream's messages, if there is one.
fn pacemaker<'g>(graph: &'g Graph, mut edge: &'g Edge) -> Option<u16> {
    let mut found = None;
    for _ in 0..MAX_DEPTH {
        let sender = graph.sender(edge);
        if !is_counted_out(graph, edge) {
            break;
        }
        found = Some(edge.from);
        let passes_count_on =
            sender.window == 0 && is_whole(sender.outputs) && !graph.merges(sender);
        match graph.incoming_data(sender).next() {
            Some(only) if passes_count_on => edge = only,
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
            (first.is_source() && !first.is_poisson() || first.is_metronome())
                && is_whole(first.outputs)
        })
    };
    // The squared variation of a stream's gaps, roughly.
    let variation = |edge| if is_steady(edge) { 0.0 } else { 1.0 };
    let streams = || graph.incoming_data(op);
    let slowest = || streams().filter(|edge| graph.is_slowest(edge));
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
    let (mut slow_share, mut weighted, mut load, mut uneven) = (1.0, 0.0, 0f64, 0f64);
    let inputs = f64::from(op.inputs);
    for edge in streams().filter(|edge| !graph.is_slowest(edge)) {
        let (own_load, share) =
            (graph.kept(edge), f64::from(fixed::real(edge.share) / fixed::real(op.share)));
        let is_copy = edge.from == first.from
            && edge.weight >= 1.0
            && graph.sender(edge).routing() == Routing::Broadcast;
        let is_in_step = !is_drawn(edge)
            && !is_drawn(first)
            && (is_copy || pace(edge).is_some() && pace(edge) == pace(first));
        let own_unevenness =
            if is_in_step { 0.0 } else { (variation(first) + variation(edge)) / 2.0 };
        // The faster streams serve the slowest as a server does a queue, and the last of them counts.
        let (more, less) = (load.max(own_load), load.min(own_load));
        load = more + own_unevenness * less * less / (more + less) / libm::sqrt(inputs);
        uneven = uneven.max(own_unevenness);
        // Its own newest message waits, unless that comes together with the slowest's.
        if !(is_in_step && is_copy) {
            weighted +=
                share * (1.0 - own_unevenness * own_load) * own_load * (1.0 + variation(edge))
                    / 2.0
                    / inputs;
        }
        slow_share -= share;
    }
    // The queue is half full where the two are equally fast, and the fuller the slower its server is.
    let backlog = f64::from(JOIN_BACKLOG);
    let queued = (uneven * load * load / (1.0 - load).abs() / inputs).min(backlog / 2.0);
    gaps = gaps.max(if load < 1.0 { queued } else { load * (backlog - queued) });
    gap_s * (weighted + slow_share * gaps)
}
