//! Rates and latency shares: what follows from the graph alone.
//!
//! Latency is a mean over (source message, path to a sink) pairs. A forward pass counts the source
//! messages behind each operator's input (its *origins*), and a backward pass counts the arrivals
//! at sinks that one of them leads to (its *reach*). Their product, over the total, is the share.

use super::draft::Draft;
use super::graph::{Edge, Graph, METRONOME, Op, Parts};
use super::network::Network;
use super::variability::{Arrivals, HAS_VARIABILITY, others};
use crate::features::Kept;
use crate::spec::{Grouping, Routing};
use crate::{Error, Item, OperatorId, fixed};

/// Among more of a sender's streams than this, none is looked for that has the same receiver.
const MAX_PARALLEL_STREAMS: usize = 16;

impl Graph<'_> {
    pub(super) fn draft(&self, operator: u16) -> &Draft {
        &self.drafts[usize::from(operator)]
    }

    /// Copies that `grouping` makes of each message.
    pub(super) fn fan_out(&self, edge: &Edge) -> f64 {
        if edge.grouping() == Grouping::All {
            let receiver = self.receiver(edge);
            receiver.replica_count.max(edge.tasks(receiver)).into()
        } else {
            1.0
        }
    }

    /// Messages on a data stream for each firing of its sender, before grouping.
    #[inline]
    pub fn copies(&self, edge: &Edge) -> f64 {
        self.sender(edge).copies_per_weight * edge.weight
    }

    /// The same, with those on the other streams between its two operators, which come with them.
    pub fn all_copies(&self, edge: &Edge) -> f64 {
        self.parallel(edge).0
    }

    /// That, and the mean size of them all.
    #[inline(never)]
    pub(super) fn parallel(&self, edge: &Edge) -> (f64, f32) {
        let streams = self.outgoing_data(self.sender(edge));
        if streams.len() > MAX_PARALLEL_STREAMS {
            return (self.copies(edge), edge.bytes);
        }
        let (mut copies, mut bytes) = (0.0, 0.0);
        for other in
            streams.iter().map(|&stream| self.edge(stream)).filter(|other| other.to == edge.to)
        {
            copies += self.copies(other);
            bytes += self.copies(other) as f32 * other.bytes;
        }
        (copies, bytes / (copies as f32).max(f32::MIN_POSITIVE))
    }

    /// Messages a second.
    pub fn rate(&self, edge: &Edge) -> f64 {
        let sent = if edge.is_control() {
            edge.weight
        } else {
            self.sender(edge).firings * self.copies(edge)
        };
        sent * self.fan_out(edge)
    }

    /// The fraction of a data stream's messages that a join does not drop.
    pub fn kept(&self, edge: &Edge) -> f64 {
        let op = self.receiver(edge);
        if op.is_join() { op.firings * f64::from(op.inputs) / self.rate(edge) } else { 1.0 }
    }

    /// Whether no message of a data stream is dropped for a newer one. At a join, those are the slowest.
    #[inline(never)]
    pub fn is_slowest(&self, edge: &Edge) -> bool {
        self.kept(edge) >= 1.0 - 1e-6
    }

    /// Source messages behind a data stream that count at its receiver, for each at its sender.
    fn passed_on(&self, edge: &Edge) -> f64 {
        self.copies(edge) * self.fan_out(edge) * self.kept(edge) * self.overlap(self.receiver(edge))
    }

    /// How many windows each message is in.
    fn overlap(&self, op: &Op) -> f64 {
        self.dynamics(op).overlap()
    }

    /// How many of the same firing's messages a message finds ahead of it on a stream, on average.
    pub fn burst_ahead(&self, edge: &Edge) -> f32 {
        if edge.is_control() {
            return 0.0;
        }
        let (sender, copies) = (self.sender(edge), self.all_copies(edge) as f32);
        let outputs = sender.outputs as f32;
        match sender.routing() {
            Routing::Split | Routing::Hash => others(outputs) * copies / outputs / 2.0,
            Routing::Broadcast => {
                (others(outputs) * copies / outputs + others(copies / outputs)) / 2.0
            }
            Routing::RoundRobin => others(copies) / 2.0,
        }
    }

    /// Replicas that get data.
    pub fn active_replicas(&self, op: &Op) -> f64 {
        let global = !op.is_source()
            && self.incoming_data(op).all(|edge| edge.grouping() == Grouping::Global);
        if global { 1.0 } else { op.replica_count.into() }
    }

    /// Seconds between two firings of one replica.
    pub fn firing_gap_s(&self, op: &Op) -> f64 {
        if op.firings > 0.0 { self.active_replicas(op) / op.firings } else { 0.0 }
    }

    /// The mean time that a message waits in a window.
    pub fn window_wait_s(&self, op: &Op) -> f64 {
        let filling_s = self.filling_wait_s(op);
        if op.is_dynamic() { filling_s + self.holding_wait_s(op, 1.0) } else { filling_s }
    }

    /// The part of that until its own slide is full or closes.
    pub fn filling_wait_s(&self, op: &Op) -> f64 {
        if op.window() > 0 {
            return op.window() as f64 * 0.5e-9;
        }
        f64::from(op.inputs - 1) / f64::from(op.inputs) * self.firing_gap_s(op) / 2.0
    }

    /// A sink with a `priority` of 1 gains as much share as all sinks have without priorities.
    #[inline(never)]
    pub(super) fn derive_flows(
        &mut self,
        network: &Network,
        priority: &dyn Fn(usize) -> f32,
    ) -> Result<(), Error> {
        let overflow = |index| Err(Error::Overflow(Item::Operator(OperatorId::at(index))));
        let sane = |value: f64| (1e-150..1e150).contains(&value);
        let (mut delivered, mut priorities) = (0.0, 0.0);
        let fastest = network.nodes.iter().map(|node| node.inverse_mips).min().unwrap_or(0);
        for position in 0..self.ops.len() {
            let index = self.ordered(position);
            let op = &self.ops[index];
            let pins = self.pins_of(op).iter().map(|pin| &network.nodes[usize::from(pin.node)]);
            let pinned = pins.map(|node| self.inverse_mips(op, node)).min();
            self.derive_firings(index, fixed::real(pinned.unwrap_or(self.at_best(op, fastest))));
            let op = &self.ops[index];
            let brought = |edge: &Edge| self.draft(edge.from).origins * self.passed_on(edge);
            let origins = if op.is_source() {
                op.arrivals * self.overlap(op)
            } else {
                self.incoming_data(op).map(brought).sum()
            };
            let has_data = op.is_sink() || !self.outgoing_data(op).is_empty();
            if has_data && !(sane(origins) && sane(op.firings) && op.arrivals < 1e12) {
                return overflow(index);
            }
            delivered += if op.is_sink() { origins } else { 0.0 };
            priorities += if op.is_sink() { priority(index) } else { 0.0 };
            self.drafts[index].origins = origins;
        }
        let (plain, delivered) = (delivered, delivered * f64::from(1.0 + priorities));
        for position in (0..self.ops.len()).rev() {
            let index = self.ordered(position);
            let (op, origins) = (&self.ops[index], self.drafts[index].origins);
            let edges = self.outgoing_data(op).iter().map(|&stream| self.edge(stream));
            let onward: f64 =
                edges.map(|edge| self.passed_on(edge) * self.draft(edge.to).reach).sum();
            let reach = if op.is_sink() {
                1.0 + f64::from(priority(index)) * plain / origins
            } else {
                onward
            };
            if !reach.is_finite() {
                return overflow(index);
            }
            self.ops[index].share = fixed::fraction(origins * reach / delivered);
            self.drafts[index].reach = reach;
        }
        for stream in 0..self.edges.len() {
            self.derive_stream_share(stream, delivered);
        }
        Ok(())
    }

    fn derive_stream_share(&mut self, stream: usize, delivered: f64) {
        let edge = &self.edges[stream];
        if edge.is_control() {
            return;
        }
        let (sender, receiver) = (self.draft(edge.from), self.draft(edge.to));
        let origins = sender.origins * self.passed_on(edge);
        let rate = fixed::fraction(self.rate(edge) / self.receiver(edge).arrivals);
        let inflow = Parts { rate, share: fixed::fraction(origins / receiver.origins), upkeep: 0 };
        let share = fixed::fraction(origins * receiver.reach / delivered);
        self.edges[stream].share = share;
        if let Some(slot) = self.inflows.get_mut(stream) {
            *slot = inflow;
        }
    }

    /// `inverse_mips` is that of the fastest node that it may be on.
    #[inline(never)]
    fn derive_firings(&mut self, index: usize, inverse_mips: f32) {
        let op = &self.ops[index];
        if !op.is_source() {
            self.ops[index].arrivals = self.incoming_data(op).map(|edge| self.rate(edge)).sum();
        }
        let op = &self.ops[index];
        let rates = self.incoming_data(op).filter(|_| op.is_join()).map(|edge| self.rate(edge));
        self.ops[index].firings = rates.fold(op.arrivals, f64::min) / f64::from(op.inputs);
        if !HAS_VARIABILITY {
            return;
        }
        let (op, arrivals) = (&self.ops[index], Arrivals::of(self, index));
        let (bursts, steadiness) = (op.arrivals / f64::from(arrivals.burst), arrivals.steadiness());
        let windows = self.active_replicas(op) * 1e9 / op.window() as f64;
        let firings = match op.window() {
            0 => op.firings,
            _ => windows * chance_of_any(bursts * self.overlap(op) / windows, steadiness.into()),
        };
        if op.is_dynamic() {
            let gap_s = (self.active_replicas(op) / bursts) as f32;
            self.derive_lull(index, gap_s, &arrivals);
        }
        let op = &mut self.ops[index];
        op.firings = firings;
        op.flags = op.flags & !METRONOME | if firings > 0.999 * windows { METRONOME } else { 0 };

        let op = &self.ops[index];
        let service_s = self.instructions(op) as f32 * inverse_mips + op.blocking as f32 * 1e-12;
        let (pattern, departures) = arrivals.fire(self, index, service_s);
        let regularity = departures.regularity_of_one(op, index);
        for at in 0..self.outgoing_data(op).len() {
            let stream = self.outgoing_data(&self.ops[index])[at];
            self.edges[stream as usize].regularity = regularity;
        }
        self.ops[index].pattern = Kept::keep(pattern);
        (self.drafts[index].departures, self.drafts[index].clocked_cpu) = (departures, 0.0);
    }

    /// Millions of instructions for one firing, with those for the messages that it takes.
    #[inline(never)]
    pub(super) fn instructions(&self, op: &Op) -> f64 {
        let inputs = match op.window() {
            _ if op.firings == 0.0 => 0.0,
            0 if op.is_join() => f64::from(op.inputs) * self.incoming_data(op).count() as f64,
            0 => op.inputs.into(),
            _ => op.arrivals / op.firings,
        };
        op.instructions + op.per_input * inputs
    }
}

/// The chance that a window is not empty, when `mean` messages fall in it. Arrivals are taken as
/// evenly spaced chances that each succeed with probability `steadiness`: 1 is periodic, 0 Poisson.
fn chance_of_any(mean: f64, steadiness: f64) -> f64 {
    let steadiness = steadiness.clamp(1e-6, 1.0);
    let chances = mean / steadiness;
    if chances <= 1.0 {
        return mean;
    }
    let whole = libm::floor(chances);
    // This is `log1pf(-chance)`, for which firmware has no flash to spare.
    let chance = steadiness as f32;
    let log_missed =
        if chance < 3e-3 { -chance * (1.0 + chance / 2.0) } else { libm::logf(1.0 - chance) };
    let all_missed = libm::expf(whole as f32 * log_missed);
    1.0 - f64::from(all_missed) * (1.0 - (chances - whole) * steadiness)
}
