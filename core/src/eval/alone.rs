//! What a replica costs and needs on a node, as far as that holds wherever the others are.

use super::Evaluator;
use super::terms::capacity::{BUSY, Loads};
use super::terms::queueing::{Customer, Queue};
use crate::NodeId;
use crate::fixed::UNIT;
use crate::model::graph::Op;
use crate::model::network::{CPU, DOWNLINK, MEMORY, PER_NODE, SLOTS, UPLINK};

/// The traffic from one replica to another, where no placement changes it.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Pair {
    /// Its cost is this times the latency between their nodes, plus the next times the inverse speed.
    pub per_latency: f64,
    pub per_inverse_speed: f64,
    pub sender: u32,
    pub receiver: u32,
}

pub(crate) struct Alone {
    /// Its running and its own queue; on a node that it cannot share, also its links' queues.
    pub cost: i64,
    pub demand: [i64; PER_NODE],
    /// In typical replicas.
    pub overload: f32,
}

impl crate::Problem<'_> {
    /// Whether the placement has no say in how its replicas share its work.
    pub(crate) fn is_settled(&self, op: &Op) -> bool {
        !self.graph.incoming(op).iter().any(|&stream| self.graph.edge(stream).is_local())
    }

    pub(crate) fn holds_only_one(&self, node: NodeId) -> bool {
        self.network.capacity[node.index() * PER_NODE + SLOTS] <= UNIT
    }

    /// The streams of which [`Evaluator::pairs`] knows, with their senders and receivers.
    fn settled_streams(
        &self,
    ) -> impl Iterator<Item = (&crate::model::graph::Edge, [core::ops::Range<usize>; 2])> {
        let graph = &self.graph;
        let settled = graph.edges.iter().filter(|edge| {
            !edge.is_local()
                && if edge.is_control() {
                    edge.share > 0
                } else {
                    self.is_settled(graph.sender(edge))
                }
        });
        settled
            .map(|edge| (edge, [graph.sender(edge).replicas(), edge.targets(graph.receiver(edge))]))
    }

    pub(crate) fn most_pairs(&self) -> usize {
        self.settled_streams()
            .map(|(_, [senders, receivers])| senders.len() * receivers.len())
            .fold(0, usize::saturating_add)
    }
}

impl Evaluator<'_, '_> {
    pub(crate) fn pairs(&self) -> impl Iterator<Item = Pair> {
        self.problem.settled_streams().flat_map(move |(edge, [senders, receivers])| {
            senders.flat_map(move |sender| {
                let ways = edge.ways(self.problem.graph.receiver(edge));
                receivers.clone().filter_map(move |receiver| {
                    let portion = self.portion(edge, [sender, receiver], ways);
                    let one = crate::fixed::ONE as f64;
                    let per_latency = crate::fixed::scale(edge.share, portion.share) as f64 / one;
                    (portion.rate > 0).then_some(Pair {
                        per_latency,
                        per_inverse_speed: per_latency * edge.size as f64 / one,
                        sender: sender as u32,
                        receiver: receiver as u32,
                    })
                })
            })
        })
    }

    /// `is_apart` says whether the other replica of a stream is sure to be on another node.
    pub(crate) fn alone(
        &self,
        replica: usize,
        node: NodeId,
        is_apart: impl Fn(usize) -> bool,
    ) -> Alone {
        let (problem, graph) = (self.problem, &self.problem.graph);
        let (op, first) = (graph.op_of(replica), node.index() * PER_NODE);
        let mut alone = Alone { cost: 0, demand: [0; PER_NODE], overload: 0.0 };
        alone.demand[MEMORY] = op.memory as i64;
        alone.demand[SLOTS] = if op.is_external() { 0 } else { UNIT };
        if problem.is_settled(op) {
            let run = self.run(op, &self.parts(replica), node);
            (alone.cost, alone.demand[CPU]) = (run.cost, run.cpu as i64);
            alone.overload =
                Loads::weigh(&problem.scales, BUSY, (run.busy - self.loads.busy_limit()).max(0));
        }
        let mut queues: [Queue; PER_NODE] = bytemuck::Zeroable::zeroed();
        for edge in
            graph.around(op).iter().map(|&stream| graph.edge(stream)).filter(|_| op.is_simple())
        {
            let sends = usize::from(edge.first_sender()) == replica;
            let (link, other) = if sends {
                (UPLINK, edge.first_receiver())
            } else {
                (DOWNLINK, edge.first_sender())
            };
            if is_apart(other.into()) {
                alone.demand[link] += edge.traffic as i64;
                if problem.is_queued() {
                    queues[link]
                        .add(&Customer::on_wire(problem, edge, edge.share, edge.traffic), 1);
                }
            }
        }
        if problem.is_queued() && problem.holds_only_one(node) && !problem.has_external {
            for link in [UPLINK, DOWNLINK] {
                let wait = queues[link].at_link(
                    alone.demand[link],
                    problem.network.capacity[first + link],
                    &problem.scales,
                );
                alone.cost += wait.clamp(0.0, problem.scales.wait_cap) as i64;
            }
        }
        for (kind, &amount) in alone.demand.iter().enumerate() {
            let worker =
                if kind == MEMORY && !op.is_external() { problem.scales.worker_memory } else { 0 };
            let excess = (amount + worker - self.loads.limit(first + kind, kind)).max(0);
            alone.overload += Loads::weigh(&problem.scales, kind, excess);
        }
        alone
    }
}
