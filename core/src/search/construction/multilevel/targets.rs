//! Draws the nodes that a cluster tries. Few nodes of a site are both fast and well connected, so
//! each site's nodes are ranked, and the draws favour the first.

use super::cluster::Cluster;
use crate::arena::Arena;
use crate::fixed::scale;
use crate::rng::Rng;
use crate::search::space::Space;
use crate::{NodeId, Problem};
use core::ops::Range;

/// Of 256 draws, so many take a peer's node, and so many a node of a peer's site.
const TO_PEER: u8 = 64;
const TO_PEER_SITE: u8 = 112;
/// A message that enters a node is taken to pass this many operators there.
const OPERATORS_PER_VISIT: u64 = 3;

pub(super) struct Targets<'m> {
    /// The nodes, site after site, and at each site from the best to the worst.
    ranked: &'m mut [u16],
}

impl<'m> Targets<'m> {
    /// It keeps what the memory holds.
    pub fn carve(arena: &mut Arena<'m>, problem: &Problem) -> Self {
        Self { ranked: arena.take_dirty(problem.node_count()) }
    }

    /// Orders the nodes by the time that a typical message takes to enter, be worked on and leave.
    pub fn rank(&mut self, problem: &Problem) {
        let (graph, network) = (&problem.graph, &problem.network);
        let work = graph.ops.iter().map(|op| op.work / graph.ops.len() as u64).sum::<u64>();
        let size = graph.edges.iter().map(|edge| edge.size / graph.edges.len() as u64).sum();
        let time = |&id: &u16| {
            let node = network.node(NodeId(id.into()));
            let links =
                node.access.iter().map(|link| link.latency + scale(size, link.inverse_speed));
            (scale(work * OPERATORS_PER_VISIT, node.inverse_mips) + links.sum::<u64>(), id)
        };
        self.ranked.iter_mut().enumerate().for_each(|(nth, node)| *node = nth as u16);
        if network.sites.is_empty() {
            self.ranked.sort_unstable_by_key(time);
        }
        for site in network.sites.iter() {
            let members = &mut self.ranked[site.first_member as usize..][..site.members as usize];
            for (nth, node) in members.iter_mut().enumerate() {
                *node = network.member(site, nth).0 as u16;
            }
            members.sort_unstable_by_key(time);
        }
    }

    /// A node for a cluster, which may lack its tags.
    pub fn draw(&self, space: &Space, cluster: &Cluster, rng: &mut Rng) -> NodeId {
        let problem = space.problem();
        let op = problem.graph.op_of(cluster.head());
        if op.pin_count > 0 {
            return problem.choice_from(op, rng.below(problem.pool_size(op)));
        }
        let (aim, peer) = (rng.next() as u8, cluster.peers.get(rng.below(cluster.peers.len())));
        let near = match peer {
            Some(peer) if aim < TO_PEER => return peer.node,
            Some(peer) if aim < TO_PEER + TO_PEER_SITE => peer.node,
            _ => NodeId::at(rng.below(problem.node_count())),
        };
        let ranks = self.ranks_around(problem, near);
        // The product of uniform draws is mostly small, and yet it reaches every rank.
        let rank = (0..3).fold(ranks.len(), |bound, _| rng.below(bound) + 1) - 1;
        NodeId(self.ranked[ranks.start + rank].into())
    }

    /// Where the nodes of a node's site stand in the ranking. Without a site, that is all nodes.
    fn ranks_around(&self, problem: &Problem, node: NodeId) -> Range<usize> {
        let site = problem.network.sites.get(usize::from(problem.network.node(node).site));
        site.map_or(0..self.ranked.len(), |site| {
            site.first_member as usize..(site.first_member + site.members) as usize
        })
    }
}
