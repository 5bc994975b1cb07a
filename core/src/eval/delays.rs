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
    fn new(busy: u64, queued: f32) -> Self {
        let queued_ms = f64::from(queued) / PS_PER_MS;
        Self { total_ms: busy as f64 / PS_PER_MS + queued_ms, queued_ms }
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
        let computing = scale(op.work, self.problem.network.node(node).inverse_mips);
        let service = computing + op.blocking;
        if !self.problem.is_queued() {
            return Delay::new(service, 0.0);
        }
        let run = self.run(op, &self.parts(replica), node);
        let own = queueing::at_replica(op, service as i64, run.busy, self.problem.scales.wait_cap);
        Delay::new(
            service,
            own as f32 + self.wait_at_cores(node, &Customer::at_cpu(computing, run.cpu)),
        )
    }

    /// Visits each replica that `sender` sends to on a stream, with their pair's share and delay.
    pub(crate) fn each_delivery(
        &self,
        edge: &Edge,
        sender: usize,
        mut visit: impl FnMut(usize, f64, Delay),
    ) {
        let (network, from) = (&self.problem.network, self.at[sender]);
        let targets = edge.targets(self.problem.graph.receiver(edge));
        let local = if edge.is_local() { self.local_receivers(edge, sender).count() } else { 0 };
        let ways = if local > 0 { local } else { targets.len() };
        let is_near = self.is_near(edge, sender);
        let is_reached = |&peer: &usize| local == 0 || self.at[peer] == from && is_near(peer);
        for receiver in targets.filter(is_reached) {
            let (to, portion) = (self.at[receiver], self.portion(edge, [sender, receiver], ways));
            if portion.rate == 0 {
                continue;
            }
            let mut queued = 0.0;
            if self.problem.is_queued() && from != to {
                let traffic = scale(edge.traffic, portion.rate);
                let customer = Customer::on_wire(&self.problem.scales, edge, ONE, traffic);
                network.each_stage(from, to, |stage| {
                    queued += self.wait_at_link(stage.resource, &customer)
                });
            }
            let share = scale(edge.share, portion.share) as f64 / ONE as f64;
            let transfer =
                network.transfer(edge.size, from, to) + self.worker_hop(sender, receiver);
            visit(receiver, share, Delay::new(transfer, queued));
        }
    }

    /// The picoseconds of the cost that acks spend in transfer. No simulated latency has them.
    pub(crate) fn ack_transfers(&self) -> u64 {
        let (graph, mut total) = (&self.problem.graph, 0u64);
        for edge in graph.edges.iter().filter(|edge| edge.is_control() && edge.share > 0) {
            let targets = edge.targets(graph.receiver(edge));
            for sender in graph.sender(edge).replicas() {
                for receiver in targets.clone() {
                    let portion = self.portion(edge, [sender, receiver], targets.len());
                    let (from, to) = (self.at[sender], self.at[receiver]);
                    let transfer = self.problem.network.transfer(edge.size, from, to);
                    total = total.saturating_add(scale(transfer, scale(edge.share, portion.share)));
                }
            }
        }
        total
    }
}
