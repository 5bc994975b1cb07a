//! What one message meets at a replica or between two. The cost is the sum of these, by share.

use super::Evaluator;
use super::terms::queueing::{self, Customer};
use crate::fixed::{ONE, PS_PER_MS, scale};
use crate::model::graph::Edge;

/// A mean time, and the part of it that is waiting in queues.
#[derive(Clone, Copy)]
pub(crate) struct Delay {
    pub total_ms: f64,
    pub queued_ms: f64,
}

impl Delay {
    pub(super) fn new(busy: u64, queued: f32) -> Self {
        let queued_ms = f64::from(queued) / PS_PER_MS;
        Self { total_ms: busy as f64 / PS_PER_MS + queued_ms, queued_ms }
    }
}

/// A summary of the ages of some messages, such as their mean or the greatest.
pub(crate) trait Ages: Copy {
    /// Of no messages.
    const NONE: Self;

    /// Of the same messages, after a delay.
    fn after(self, delay: Delay) -> Self;

    /// Takes in other messages, which together count for `weight`.
    fn merge(&mut self, other: &Self, weight: f64);
}

#[derive(Clone, Copy)]
struct MeanAge {
    mean_ms: f64,
    weight: f64,
}

impl Ages for MeanAge {
    const NONE: Self = Self { mean_ms: 0.0, weight: 0.0 };

    fn after(self, delay: Delay) -> Self {
        Self { mean_ms: self.mean_ms + delay.total_ms, ..self }
    }

    fn merge(&mut self, other: &Self, weight: f64) {
        if weight > 0.0 {
            self.weight += weight;
            self.mean_ms += (other.mean_ms - self.mean_ms) * weight / self.weight;
        }
    }
}

impl Evaluator<'_, '_> {
    /// The fraction of all (source message, path) pairs that pass through a replica.
    pub(crate) fn share_of(&self, replica: usize) -> f64 {
        scale(self.problem.graph.op_of(replica).share, self.parts(replica).share) as f64
            / ONE as f64
    }

    pub(crate) fn firing_delay(&self, replica: usize) -> Delay {
        let (op, node) = (self.problem.graph.op_of(replica), self.at[replica]);
        let computing = scale(op.work, self.problem.inverse_mips(op, node));
        let service = computing + op.blocking;
        if !self.problem.is_queued() {
            return Delay::new(service, 0.0);
        }
        let run = self.run_without_waiting(op, &self.parts(replica), node);
        let own = queueing::at_replica(op, service as i64, run.busy, self.problem.scales.wait_cap);
        Delay::new(
            service,
            own as f32 + self.wait_at_cores(node, &Customer::at_cpu(op, computing, run.cpu)),
        )
    }

    /// Whether a stream is priced from counts, because it has too many pairs of replicas to visit.
    #[inline]
    pub(crate) fn is_wide(&self, stream: u32) -> bool {
        self.wide.slot(stream).is_some()
    }

    /// Follows messages across a stream. `sent` gives their ages at each sender that has any.
    /// `arrive` gets a receiver, the ages of some messages as they reach it, and which fraction of
    /// the stream's share these are. A wide stream takes no time for its pairs of replicas.
    pub(crate) fn each_arrival<A: Ages>(
        &self,
        stream: u32,
        sent: &dyn Fn(usize) -> Option<A>,
        arrive: &mut dyn FnMut(usize, &A, f64),
    ) {
        if let Some(slot) = self.wide.slot(stream) {
            return self.each_wide_arrival(slot, sent, arrive);
        }
        let edge = self.problem.graph.edge(stream);
        for sender in self.problem.graph.sender(edge).replicas() {
            let Some(ages) = sent(sender) else { continue };
            self.each_portion(edge, sender, |receiver, part, delay| {
                arrive(receiver, &ages.after(delay), part as f64 / ONE as f64)
            });
        }
    }

    /// The mean time of a message on a stream.
    pub(crate) fn mean_delay_ms(&self, stream: u32) -> f64 {
        let mut all = MeanAge::NONE;
        self.each_arrival(stream, &|_| Some(MeanAge::NONE), &mut |_, ages, part| {
            all.merge(ages, part)
        });
        all.mean_ms
    }

    /// Visits each replica that `sender` sends to, with their pair's fraction of the stream's share and its delay.
    fn each_portion(&self, edge: &Edge, sender: usize, mut visit: impl FnMut(usize, u64, Delay)) {
        let (network, from) = (&self.problem.network, self.at[sender]);
        let (op, local) = (self.problem.graph.receiver(edge), self.local_ways(edge, sender));
        let (targets, ways) = (edge.targets(op), if local > 0 { local } else { edge.ways(op) });
        let is_near = self.is_near(edge, sender);
        let nearest = edge.is_nearest().then(|| self.nearest(edge, sender));
        let is_reached = |&peer: &usize| match &nearest {
            Some(nearest) => self.is_among(nearest, peer),
            None => local == 0 || self.at[peer] == from && is_near(peer),
        };
        for receiver in targets.filter(is_reached) {
            let (to, portion) = (self.at[receiver], self.portion(edge, [sender, receiver], ways));
            if portion.rate == 0 {
                continue;
            }
            let mut queued = 0.0;
            if self.problem.is_queued() && from != to {
                let traffic = scale(edge.traffic, portion.rate);
                let customer = Customer::on_wire(self.problem, edge, ONE, traffic);
                network.each_stage(from, to, |stage| {
                    queued += self.wait_at_link(stage.resource, &customer)
                });
            }
            let transfer =
                network.transfer(edge.size, from, to) + self.worker_hop(sender, receiver);
            visit(receiver, portion.share, Delay::new(transfer, queued));
        }
    }

    /// The picoseconds of the cost that acks spend in transfer. No simulated latency has them.
    pub(crate) fn ack_transfers(&self) -> u64 {
        let (graph, mut total) = (&self.problem.graph, 0u64);
        for (edge, stream) in graph.edges.iter().zip(0..) {
            if !edge.is_control() || edge.share == 0 {
                continue;
            }
            if let Some(slot) = self.wide.slot(stream) {
                total = total.saturating_add_signed(self.wide.latency(slot));
                continue;
            }
            let targets = edge.targets(graph.receiver(edge));
            for sender in graph.sender(edge).replicas() {
                if edge.is_nearest() {
                    self.each_portion(edge, sender, |receiver, part, _| {
                        let (from, to) = (self.at[sender], self.at[receiver]);
                        let transfer = self.problem.network.transfer(edge.size, from, to);
                        total = total.saturating_add(scale(transfer, scale(edge.share, part)));
                    });
                    continue;
                }
                if edge.is_local() && self.local_receivers(edge, sender).next().is_some() {
                    let share = scale(edge.share, self.portion(edge, [sender, sender], 1).share);
                    total = total.saturating_add(scale(self.problem.network.local_hop, share));
                    continue;
                }
                for receiver in targets.clone() {
                    let portion =
                        self.portion(edge, [sender, receiver], edge.ways(graph.receiver(edge)));
                    let (from, to) = (self.at[sender], self.at[receiver]);
                    let transfer = self.problem.network.transfer(edge.size, from, to);
                    total = total.saturating_add(scale(transfer, scale(edge.share, portion.share)));
                }
            }
        }
        total
    }
}
