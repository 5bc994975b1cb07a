//! One cluster as a single operator: what it needs of a node, and about what it would cost there.

use crate::NodeId;
use crate::fixed::{UNIT, scale};
use crate::model::graph::{Edge, Graph};
use crate::model::network::{CPU, DOWNLINK, MEMORY, PER_NODE, SLOTS, UPLINK};
use crate::search::moves::others;
use crate::search::space::Space;

pub(super) const MAX_MEMBERS: usize = 64;
/// An estimate looks at this many streams of each replica, and at this many that leave the cluster.
const MAX_STREAMS: usize = 48;
/// The estimate for each stream that would have no route. It is days, and sums of it cannot overflow.
const UNROUTED: u64 = 1 << 56;

pub(super) type Members = heapless::Vec<u16, MAX_MEMBERS>;
/// An amount of each resource of a node.
pub(super) type Demand = [i64; PER_NODE];

/// The far end of a stream that leaves a cluster.
pub(super) struct Peer {
    pub node: NodeId,
    sends: bool,
    share: u64,
    size: u64,
    traffic: i64,
}

pub(super) struct Cluster {
    pub members: Members,
    /// Only those that are placed.
    pub peers: heapless::Vec<Peer, 128>,
    /// The greatest share of the latency that a member has.
    pub share: u64,
    /// The work that the mean message meets in it.
    work: u64,
    /// The CPU amount of its busiest member, which has one core at most.
    peak_cpu: u64,
    demand: Demand,
}

/// For each stream of a replica: the replica at the other end, the stream, and the part of the
/// stream's share that is this replica's. One replica of the other operator stands for all.
pub(super) fn neighbours<'g>(
    graph: &'g Graph,
    replica: usize,
) -> impl Iterator<Item = (usize, &'g Edge, u64)> {
    let op = graph.op_of(replica);
    let own = op.replicas();
    graph.around(op).iter().take(MAX_STREAMS).map(move |&stream| {
        let edge = graph.edge(stream);
        if op.is_simple() {
            return (
                usize::from(edge.first_sender() ^ edge.first_receiver()) ^ replica,
                edge,
                edge.share,
            );
        }
        let others = others(graph, replica, stream);
        let peer = others.start + (replica - own.start) * others.len() / own.len();
        (peer, edge, each(edge.share, op.replica_count))
    })
}

/// An even part for one replica. Most operators have one, and a division is slow.
fn each(whole: u64, replicas: u16) -> u64 {
    if replicas == 1 { whole } else { whole / u64::from(replicas) }
}

/// What some replicas need on any node, wherever their peers are.
pub(super) fn own_demand(graph: &Graph, members: &[u16]) -> Demand {
    let mut demand = [0; PER_NODE];
    for op in members.iter().map(|&member| graph.op_of(member.into())) {
        demand[CPU] += each(op.cpu + op.upkeep, op.replica_count) as i64;
        demand[MEMORY] += op.memory as i64;
        demand[SLOTS] += if op.is_external() { 0 } else { UNIT };
    }
    demand
}

impl Cluster {
    /// It stays true while only its own members move.
    pub fn new(space: &mut Space, members: Members) -> Self {
        let graph = &space.problem().graph;
        let (mut peers, mut share, mut work, mut peak_cpu) = (heapless::Vec::new(), 0, 0, 0);
        for &member in &members {
            let op = graph.op_of(member.into());
            share = share.max(each(op.share, op.replica_count));
            work += scale(op.work, each(op.share, op.replica_count));
            peak_cpu = peak_cpu.max(each(op.cpu + op.upkeep, op.replica_count));
            for (peer, edge, share) in neighbours(graph, member.into()) {
                let node = space.evaluator.at[peer];
                space.evaluator.effort += 1;
                if node != NodeId::NONE && !members.contains(&(peer as u16)) {
                    let sends = edge.to == graph.owner[usize::from(member)];
                    let traffic = each(edge.traffic, op.replica_count) as i64;
                    let _ = peers.push(Peer { node, sends, share, size: edge.size, traffic });
                }
            }
        }
        Self { demand: own_demand(graph, &members), members, peers, share, work, peak_cpu }
    }

    pub fn head(&self) -> usize {
        self.members[0].into()
    }

    /// The cost of running on `node` and of the streams to its peers. It leaves out all waiting.
    pub fn estimate(&self, space: &mut Space, node: NodeId) -> i64 {
        let network = &space.problem().network;
        space.evaluator.effort += 1 + self.peers.len() as u64;
        let transfers = self.peers.iter().map(|peer| {
            if peer.node == node {
                return scale(network.local_hop, peer.share);
            }
            let (from, to) = if peer.sends { (peer.node, node) } else { (node, peer.node) };
            let path = network.path(from, to);
            let time = path.latency + scale(peer.size, path.inverse_speed);
            if path.exists { scale(time, peer.share) } else { UNROUTED }
        });
        (scale(self.work, network.node(node).inverse_mips) + transfers.sum::<u64>()) as i64
    }

    /// What it would add to each resource of a node that it is not on.
    pub fn demand_on(&self, node: NodeId) -> Demand {
        let mut demand = self.demand;
        for peer in self.peers.iter().filter(|peer| peer.node != node) {
            demand[if peer.sends { DOWNLINK } else { UPLINK }] += peer.traffic;
        }
        demand
    }

    /// Whether a node that it is not on seems to have room for it.
    pub fn fits(&self, space: &Space, node: NodeId) -> bool {
        let (loads, mut demand) = (&space.evaluator.loads, self.demand_on(node));
        // Streams to peers on that node would cease to use its links.
        for peer in self.peers.iter().filter(|peer| peer.node == node) {
            demand[if peer.sends { UPLINK } else { DOWNLINK }] -= peer.traffic;
        }
        let busy = scale(self.peak_cpu, space.problem().network.node(node).inverse_mips);
        busy as i64 <= loads.busy_limit()
            && demand.iter().enumerate().all(|(kind, &amount)| {
                let resource = node.index() * PER_NODE + kind;
                amount <= 0 || loads.load[resource] + amount <= loads.limit(resource, kind)
            })
    }

    /// Moves all its members, and brings the totals up to date.
    pub fn shift(&self, space: &mut Space, to: NodeId) {
        self.members.iter().for_each(|&member| space.shift(member.into(), to));
        space.evaluator.settle();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Model;
    use crate::fixtures::Draft;
    use crate::spec::Grouping::Shuffle;

    #[test]
    fn estimates_differ_by_what_the_move_costs_without_queues() {
        let mut draft = Draft::pipeline(6, 3, 1, &[Shuffle; 3]);
        draft.nodes[4].mips = 9_000.0;
        let problem = draft.build(Model::Thesis);
        let mut space = Space::for_test(&problem, &[0, 1, 1, 5]);
        let cluster = Cluster::new(&mut space, [1, 2].into_iter().collect());
        let rest = space.evaluator.loads.cost() - cluster.estimate(&mut space, NodeId(1));
        for node in (0..6).map(NodeId) {
            cluster.shift(&mut space, node);
            assert!(
                (space.evaluator.loads.cost() - cluster.estimate(&mut space, node) - rest).abs()
                    < 16
            );
        }
    }
}
