//! How long a join's messages wait for their partners, whatever the placement.

use crate::fixed;
use crate::model::graph::{Edge, Graph, Op};
use crate::spec::{Grouping, Routing};

/// The slowest streams of a join queue up for their partners, but only this many firings deep:
/// between two random streams of equal rate, the lead of one would grow without bound.
pub(crate) const JOIN_BACKLOG: u32 = 64;
/// Streams are followed upstream through at most this many operators.
const MAX_DEPTH: usize = 64;

// These two are fitted to simulations of drawn problems.
/// Streams that may stem from one source drift apart less than those of two sources.
const KIN_UNEVENNESS: f64 = 0.75;
/// Groups of messages come more evenly than single ones, which counts the more, the lighter the load.
const EVENED_PER_INPUT: f64 = 0.3;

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
            sender.window() == 0 && is_whole(sender.outputs) && !graph.merges(sender);
        match graph.incoming_data(sender).next() {
            Some(only) if passes_count_on => edge = only,
            _ => break,
        }
    }
    found
}

/// The source of all a stream's messages, if no streams merge on the way.
fn origin<'g>(graph: &'g Graph, edge: &'g Edge) -> Option<u16> {
    let before = |edge: &&'g Edge| {
        let mut streams = graph.incoming_data(graph.sender(edge));
        streams.next().filter(|_| streams.next().is_none())
    };
    let first = core::iter::successors(Some(edge), before).take(MAX_DEPTH).last()?;
    graph.sender(first).is_source().then_some(first.from)
}

/// The streams of a join whose messages `sharing` replicas share.
struct Partners<'g> {
    graph: &'g Graph<'g>,
    op: &'g Op,
    sharing: u16,
}

impl<'g> Partners<'g> {
    fn streams(&self, are_slowest: bool) -> impl Iterator<Item = &'g Edge> {
        let graph = self.graph;
        graph.incoming_data(self.op).filter(move |edge| graph.is_slowest(edge) == are_slowest)
    }

    /// Whether chance decides which replica a message goes to.
    fn is_drawn(&self, edge: &Edge) -> bool {
        self.sharing > 1
            && !self.graph.is_dealt(edge)
            && !matches!(edge.grouping(), Grouping::All | Grouping::Global)
    }

    fn pace(&self, edge: &'g Edge) -> Option<u16> {
        pacemaker(self.graph, edge).filter(|_| !self.is_drawn(edge))
    }

    fn keep_pace(&self, one: &'g Edge, other: &'g Edge) -> bool {
        self.pace(one).is_some() && self.pace(one) == self.pace(other)
    }

    /// The squared variation of a stream's gaps, roughly.
    fn variation(&self, edge: &'g Edge) -> f64 {
        let is_steady = self.pace(edge).is_some_and(|first| {
            let first = &self.graph.ops[usize::from(first)];
            (first.is_source() && !first.is_poisson() || first.is_metronome())
                && is_whole(first.outputs)
        });
        if is_steady { 0.0 } else { 1.0 }
    }

    /// What the first replica gets of a stream, against an even share. If it gets all, no other fires.
    fn crowding(&self, edge: &Edge) -> f64 {
        let is_all_at_first = edge.grouping() == Grouping::Global || edge.skew() >= fixed::ONE;
        if is_all_at_first { self.sharing.into() } else { 1.0 }
    }

    /// How many gaps between firings the slowest streams wait for each other.
    fn lead(&self, first: &'g Edge) -> f64 {
        let (count, inputs) = (self.streams(true).count() as f64, f64::from(self.op.inputs));
        let sender = self.graph.sender(first);
        let least = self.streams(true).map(|edge| self.crowding(edge)).fold(f64::MAX, f64::min);
        let crowded = self.streams(true).filter(|edge| self.crowding(edge) > least).count() as f64;
        if crowded > 0.0 {
            f64::from(JOIN_BACKLOG) * crowded / count * self.crowding(first)
                / f64::from(self.sharing)
        } else if count == 1.0 || self.streams(true).all(|edge| self.keep_pace(edge, first)) {
            let take_turns = sender.routing() == Routing::RoundRobin
                && sender.outputs <= 1.0
                && self.streams(true).all(|edge| edge.from == first.from);
            let turns = self.graph.outgoing_data(sender).len() as f64;
            if take_turns { (count - 1.0) / turns / 2.0 / inputs } else { 0.0 }
        } else if self.streams(true).all(|edge| self.variation(edge) == 0.0) {
            // Each waits for the last of them, whose place among them is evenly spread.
            (count - 1.0) / (count + 1.0) / 2.0 / inputs
        } else {
            f64::from(JOIN_BACKLOG) * (count - 1.0) / count / 2.0
        }
    }

    /// The mean wait of all its messages, in gaps between the firings that `first` allows.
    fn wait(&self, first: &'g Edge) -> f64 {
        let (graph, inputs) = (self.graph, f64::from(self.op.inputs));
        let (mut slow_share, mut weighted, mut load, mut uneven) = (1.0, 0.0, 0f64, 0f64);
        for edge in self.streams(false) {
            let own_load = graph.kept(edge) * self.crowding(first) / self.crowding(edge);
            let share = f64::from(fixed::real(edge.share) / fixed::real(self.op.share));
            let is_copy = edge.from == first.from
                && edge.weight >= 1.0
                && graph.sender(edge).routing() == Routing::Broadcast;
            let is_in_step = !self.is_drawn(edge)
                && !self.is_drawn(first)
                && (is_copy || self.keep_pace(edge, first));
            let own_unevenness =
                if is_in_step { 0.0 } else { (self.variation(first) + self.variation(edge)) / 2.0 };
            // The faster streams serve the slowest as a server does a queue, and the last of them counts.
            let (more, less) = (load.max(own_load), load.min(own_load));
            load = more + own_unevenness * less * less / (more + less) / libm::sqrt(inputs);
            let are_strangers = origin(graph, edge)
                .zip(origin(graph, first))
                .is_some_and(|(one, other)| one != other);
            uneven = uneven.max(own_unevenness * if are_strangers { 1.0 } else { KIN_UNEVENNESS });
            // Its own newest message waits, unless that comes together with the slowest's.
            if !(is_in_step && is_copy) {
                let idle = 1.0 - own_unevenness * own_load.min(1.0);
                weighted += share * idle * own_load * (1.0 + self.variation(edge)) / 2.0 / inputs;
            }
            slow_share -= share;
        }
        // The queue is half full where the two are equally fast, and fills as its server falls behind.
        let backlog = f64::from(JOIN_BACKLOG);
        let evened = libm::pow(load.min(1.0), EVENED_PER_INPUT * (inputs - 1.0)) / inputs;
        let queued = (uneven * evened * load * load / (1.0 - load).abs()).min(backlog / 2.0);
        let gaps = if load < 1.0 { queued } else { backlog - queued };
        weighted + slow_share * gaps.max(self.lead(first))
    }
}

/// The mean wait in seconds, if `sharing` replicas share the messages. It leaves out that partners
/// which stem from one message may take unequal ways.
pub(super) fn partner_wait_s(graph: &Graph, op: &Op, sharing: u16) -> f64 {
    let partners = Partners { graph, op, sharing };
    let Some(first) = partners.streams(true).next().filter(|_| op.is_join() && op.share > 0) else {
        return 0.0;
    };
    let gap_s = graph.firing_gap_s(op) * f64::from(sharing) / f64::from(op.replica_count);
    gap_s / partners.crowding(first) * partners.wait(first)
}
