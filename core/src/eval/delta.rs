//! Prices a move without making it. Most moves are refused on this estimate alone.

use super::Evaluator;
use super::terms::capacity::{Loads, SHARED};
use crate::NodeId;
use crate::fixed::scale;
use crate::model::dynamics::HAS_DYNAMICS;
use crate::model::graph::{Edge, Op};
use crate::model::network::{CPU, DOWNLINK, IN, Node, OUT, PER_NODE, UPLINK};
use core::hint::select_unpredictable;

impl Evaluator<'_, '_> {
    /// The change in running and transfer costs if `replica` moved to `to`. It is right to a few
    /// picoseconds, unless the operator [steers](Op::steers) a stream.
    #[inline(always)]
    pub(crate) fn delta(&mut self, replica: usize, to: NodeId) -> i64 {
        let graph = &self.problem.graph;
        let (op, from) = (graph.op_of(replica), self.at[replica]);
        let network = &self.problem.network;
        let mut change = 0;
        if network.node(from).inverse_mips != network.node(to).inverse_mips
            || HAS_DYNAMICS && op.is_accelerated()
        {
            let parts = self.parts(replica);
            change = self.run(op, &parts, to).cost - self.run(op, &parts, from).cost;
        }
        if !op.is_simple() {
            return change + self.delta_replicated(op, replica, to);
        }
        self.effort += graph.around(op).len() as u64 + 1;
        change
            + if network.has_node_links() || network.has_shared_limits() {
                self.delta_linked(op, replica, to)
            } else if network.has_site_links() {
                self.delta_plain(op, replica, to, |sites| network.site_latency(sites))
            } else {
                self.delta_plain(op, replica, to, |_| 0)
            }
    }

    /// Where only access links and the latency between two sites count. Directions and co-location are picked without a branch: they
    /// are too irregular to predict.
    #[inline(always)]
    fn delta_plain(
        &self,
        op: &Op,
        replica: usize,
        to: NodeId,
        between: impl Fn([u16; 2]) -> u64,
    ) -> i64 {
        let (graph, network, from) = (&self.problem.graph, &self.problem.network, self.at[replica]);
        let (old, new) = (network.node(from), network.node(to));
        let mut change = 0;
        for edge in graph.around(op).iter().map(|&stream| graph.edge(stream)) {
            let (peer, mine) = self.other_end(edge, replica);
            let (theirs, far) = (&network.node(peer).access[1 - mine], network.node(peer).site);
            let way = |id: NodeId, node: &Node| {
                let (access, sites) = (
                    &node.access[mine],
                    select_unpredictable(mine == OUT, [node.site, far], [far, node.site]),
                );
                let remote = (
                    access.latency + theirs.latency + network.hop + between(sites),
                    access.inverse_speed.max(theirs.inverse_speed),
                );
                (
                    select_unpredictable(id == peer, network.local_hop, remote.0),
                    select_unpredictable(id == peer, 0, remote.1),
                )
            };
            change += difference(edge, way(from, old), way(to, new));
        }
        change
    }

    #[inline(never)]
    fn delta_linked(&self, op: &Op, replica: usize, to: NodeId) -> i64 {
        let (graph, network, from) = (&self.problem.graph, &self.problem.network, self.at[replica]);
        let mut change = 0;
        for edge in graph.around(op).iter().map(|&stream| graph.edge(stream)) {
            let (peer, mine) = self.other_end(edge, replica);
            let way = |node: NodeId| {
                let path = network.path(
                    select_unpredictable(mine == OUT, node, peer),
                    select_unpredictable(mine == OUT, peer, node),
                );
                (
                    select_unpredictable(node == peer, network.local_hop, path.latency),
                    select_unpredictable(node == peer, 0, path.inverse_speed),
                )
            };
            change += difference(edge, way(from), way(to));
        }
        change
    }

    /// The node at a stream's other end, and which of its own access links `replica` uses.
    #[inline(always)]
    fn other_end(&self, edge: &Edge, replica: usize) -> (NodeId, usize) {
        let peer = usize::from(edge.first_sender() ^ edge.first_receiver()) ^ replica;
        (self.at[peer], if usize::from(edge.first_sender()) == replica { OUT } else { IN })
    }

    #[inline(never)]
    fn delta_replicated(&mut self, op: &Op, replica: usize, to: NodeId) -> i64 {
        let graph = &self.problem.graph;
        let mut change = 0;
        for &stream in graph.around(op) {
            let edge = graph.edge(stream);
            let sends = edge.from == graph.owner[replica];
            let is_idle = !sends && !edge.targets(op).contains(&replica);
            if is_idle || edge.is_control() && edge.share == 0 {
                continue;
            }
            change += match self.wide.slot(stream) {
                Some(slot) => self.delta_wide(slot, replica, to),
                None if sends => self.delta_sender(edge, replica, to),
                None => self.delta_receiver(edge, replica, to),
            };
        }
        change
    }

    fn delta_receiver(&mut self, edge: &Edge, replica: usize, to: NodeId) -> i64 {
        let (graph, network, from) = (&self.problem.graph, &self.problem.network, self.at[replica]);
        let (senders, ways) = (graph.sender(edge).replicas(), edge.ways(graph.receiver(edge)));
        let mut change = 0;
        self.effort += senders.len() as u64;
        for sender in senders {
            let share = scale(edge.share, self.portion(edge, [sender, replica], ways).share);
            change += scale(network.transfer(edge.size, self.at[sender], to), share) as i64;
            change -= scale(network.transfer(edge.size, self.at[sender], from), share) as i64;
        }
        change
    }

    fn delta_sender(&mut self, edge: &Edge, replica: usize, to: NodeId) -> i64 {
        let (network, from) = (&self.problem.network, self.at[replica]);
        let op = self.problem.graph.receiver(edge);
        let (targets, mut change, mut share) = (edge.targets(op), 0, 0);
        self.effort += targets.len() as u64;
        for (receiver, &peer) in targets.clone().zip(&self.at[targets.clone()]) {
            if receiver <= targets.start + 1 || op.is_uneven() {
                share =
                    scale(edge.share, self.portion(edge, [replica, receiver], edge.ways(op)).share);
            }
            change += scale(network.transfer(edge.size, to, peer), share) as i64;
            change -= scale(network.transfer(edge.size, from, peer), share) as i64;
        }
        change
    }

    /// The waiting at a node's cores and access links: the most that a move there can save.
    #[inline]
    pub(crate) fn waiting_at(&self, node: NodeId) -> i64 {
        let queues = self.loads.queues.get(node.index() * PER_NODE..);
        queues.map_or(0, |queues| {
            [CPU, UPLINK, DOWNLINK]
                .iter()
                .filter_map(|&kind| queues.get(kind))
                .map(|queue| queue.wait)
                .sum()
        })
    }

    pub(crate) fn waiting_elsewhere(&self) -> i64 {
        self.loads.shared_waiting
    }

    /// The overload of a node, and how many of its limits are broken.
    #[inline]
    pub(crate) fn overload_at(&self, node: NodeId) -> (f32, i64) {
        (0..PER_NODE).fold((0.0, 0), |(overload, broken), kind| {
            let over = self.loads.over(node.index() * PER_NODE + kind, kind);
            (
                overload + Loads::weigh(&self.problem.scales, kind, over),
                broken + i64::from(over > 0),
            )
        })
    }

    /// The overload of links, sites and single replicas.
    #[inline]
    pub(crate) fn overload_elsewhere(&self) -> f32 {
        self.loads.overload_from(&self.problem.scales, SHARED)
    }
}

/// The change in a stream's cost between two ways, each a latency and an inverse speed.
#[inline(always)]
fn difference(edge: &Edge, old: (u64, u64), new: (u64, u64)) -> i64 {
    let scale = |value: i64, by: u64| ((i128::from(value) * i128::from(by as i64)) >> 48) as i64;
    scale(new.0 as i64 - old.0 as i64 + scale(new.1 as i64 - old.1 as i64, edge.size), edge.share)
}
