//! Prices a move without making it. Most moves are refused on this quote alone.

use super::accounts::{Accounts, SHARED};
use super::Ledger;
use crate::fixed::scale;
use crate::problem::graph::Op;
use crate::problem::network::{CPU, DOWNLINK, PER_NODE, UPLINK};
use crate::NodeId;

impl Ledger<'_> {
    /// The change in running and transfer costs if `replica` moved to `to`. It is exact unless the
    /// operator [steers](Op::steers) a stream.
    #[inline(always)]
    pub(crate) fn quote(&mut self, replica: usize, to: NodeId) -> i64 {
        let graph = &self.problem.graph;
        let (op, from) = (graph.op_of(replica), self.at[replica]);
        let network = &self.problem.network;
        let mut change = 0;
        if network.node(from).cpu_pace != network.node(to).cpu_pace {
            let parts = self.parts(replica);
            change = self.run(op, &parts, to).cost - self.run(op, &parts, from).cost;
        }
        if !op.is_simple() {
            return change + self.quote_replicated(op, replica, to);
        }
        self.effort += graph.around(op).len() as u64 + 1;
        if network.is_plain() {
            return change + self.quote_plain(op, from, to);
        }
        for edge in graph.incoming(op).iter().map(|&stream| graph.edge(stream)) {
            let peer = self.at[usize::from(edge.first_sender)];
            change += scale(network.transfer(edge.size, peer, to), edge.share) as i64;
            change -= scale(network.transfer(edge.size, peer, from), edge.share) as i64;
        }
        for edge in graph.outgoing_data(op).iter().map(|&stream| graph.edge(stream)) {
            let peer = self.at[usize::from(edge.first_receiver)];
            change += scale(network.transfer(edge.size, to, peer), edge.share) as i64;
            change -= scale(network.transfer(edge.size, from, peer), edge.share) as i64;
        }
        change
    }

    /// The same sums where only access links count, with nothing left to decide in the loop.
    #[inline(always)]
    fn quote_plain(&self, op: &Op, from: NodeId, to: NodeId) -> i64 {
        let (graph, network) = (&self.problem.graph, &self.problem.network);
        let (old, new) = (network.node(from), network.node(to));
        let mut change = 0;
        for (streams, incoming) in [(graph.incoming(op), true), (graph.outgoing_data(op), false)] {
            for edge in streams.iter().map(|&stream| graph.edge(stream)) {
                let peer = self.at[usize::from(if incoming { edge.first_sender } else { edge.first_receiver })];
                let other = network.node(peer);
                let cost = |id: NodeId, node| {
                    let path = if incoming { network.access_path(other, node) } else { network.access_path(node, other) };
                    let time = if id == peer { network.local_hop } else { path.latency + scale(edge.size, path.pace) };
                    scale(time, edge.share) as i64
                };
                change += cost(to, new) - cost(from, old);
            }
        }
        change
    }

    #[inline(never)]
    fn quote_replicated(&mut self, op: &Op, replica: usize, to: NodeId) -> i64 {
        let (graph, network) = (&self.problem.graph, &self.problem.network);
        let from = self.at[replica];
        let mut change = 0;
        for edge in graph.incoming_data(op).filter(|edge| edge.targets(op).contains(&replica)) {
            let senders = graph.sender(edge).replicas();
            self.effort += senders.len() as u64;
            for sender in senders {
                let share = scale(edge.share, self.portion(edge, sender, edge.targets(op).len()).share);
                change += scale(network.transfer(edge.size, self.at[sender], to), share) as i64;
                change -= scale(network.transfer(edge.size, self.at[sender], from), share) as i64;
            }
        }
        for edge in graph.outgoing_data(op).iter().map(|&stream| graph.edge(stream)) {
            let targets = edge.targets(graph.receiver(edge));
            let share = scale(edge.share, self.portion(edge, replica, targets.len()).share);
            self.effort += targets.len() as u64;
            for &peer in &self.at[targets] {
                change += scale(network.transfer(edge.size, to, peer), share) as i64;
                change -= scale(network.transfer(edge.size, from, peer), share) as i64;
            }
        }
        change
    }

    /// The waiting at a node's cores and access links: the most that a move there can save.
    #[inline]
    pub(crate) fn waiting_at(&self, node: NodeId) -> i64 {
        let queues = self.accounts.queues.get(node.index() * PER_NODE..);
        queues.map_or(0, |queues| [CPU, UPLINK, DOWNLINK].iter().filter_map(|&kind| queues.get(kind)).map(|queue| queue.wait).sum())
    }

    pub(crate) fn waiting_elsewhere(&self) -> i64 {
        self.accounts.shared_waiting
    }

    /// The overload of a node, and how many of its limits are broken.
    #[inline]
    pub(crate) fn overload_at(&self, node: NodeId) -> (f32, i64) {
        (0..PER_NODE).fold((0.0, 0), |(overload, broken), kind| {
            let over = self.accounts.over(node.index() * PER_NODE + kind, kind);
            (overload + Accounts::weigh(&self.problem.scales, kind, over), broken + i64::from(over > 0))
        })
    }

    /// The overload of links, sites and single replicas.
    #[inline]
    pub(crate) fn overload_elsewhere(&self) -> f32 {
        self.accounts.overload_from(&self.problem.scales, SHARED)
    }
}
