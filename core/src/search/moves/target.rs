//! Draws the node to which a replica goes. Most targets are near, so nothing grows with the cluster.

use super::Move;
use super::others;
use super::swap::has_room;
use super::weights::{TO_OWN_SITE, TO_PEER, TO_PEER_SITE};
use crate::NodeId;
use crate::model::graph::Op;
use crate::rng::Rng;
use crate::search::options::Part;
use crate::search::space::Space;

/// How often a target is drawn in search of one that is open.
const DRAWS: usize = 16;

impl Move {
    /// A target that has room, or a replica that could make room. In a cluster that frozen replicas fill,
    /// most nodes have neither, and a draw costs far less than a move that is made and taken back.
    #[inline(never)]
    pub(super) fn open_target(
        &self,
        space: &Space,
        op: &Op,
        replica: usize,
        rng: &mut Rng,
    ) -> NodeId {
        let from = space.evaluator.at[replica];
        let is_open = |&node: &NodeId| {
            node != from
                && (has_room(space, op, node)
                    || space.evaluator.residents.on(node).any(|other| !space.is_fixed(other)))
        };
        let mut draws = (0..DRAWS).map(|_| self.target(space, op, replica, rng.next() as u8, rng));
        draws.find(is_open).unwrap_or(from)
    }

    /// A neighbour's node, another at its site, or any.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn target(
        &self,
        space: &Space,
        op: &Op,
        replica: usize,
        aim: u8,
        rng: &mut Rng,
    ) -> NodeId {
        let (problem, network) = (space.problem(), &space.problem().network);
        if self.shared_nodes
            && aim < TO_PEER + TO_PEER_SITE + TO_OWN_SITE
            && Part::NearTargets.is_in(self.without)
            && op.pin_count == 0
        {
            let near = if aim < TO_PEER + TO_PEER_SITE {
                neighbour(space, op, replica, rng)
            } else {
                replica
            };
            let node = space.evaluator.at[near];
            if aim < TO_PEER {
                return node;
            }
            if let Some(site) = network.sites.get(usize::from(network.node(node).site)) {
                return network.member(site, rng.below(site.members as usize));
            }
        }
        problem.choice_from(op, rng.below(problem.pool_size(op)))
    }
}

/// A random replica that `replica` talks to.
#[inline]
fn neighbour(space: &Space, op: &Op, replica: usize, rng: &mut Rng) -> usize {
    let graph = &space.problem().graph;
    let streams = graph.around(op);
    let Some(&stream) = streams.get(rng.below(streams.len())) else { return replica };
    let others = others(graph, replica, stream);
    others.start + if others.len() > 1 { rng.below(others.len()) } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Model;
    use crate::fixtures::Draft;
    use crate::spec::Grouping::*;

    #[test]
    fn a_target_is_a_peers_node_or_at_a_peers_site_or_at_the_own_site() {
        let problem = Draft::pipeline(12, 3, 1, &[Shuffle]).build(Model::Queued);
        let (space, mut rng) = (Space::for_test(&problem, &[0, 4]), Rng::new(1, 0));
        let candidate = Move { shared_nodes: true, ..Move::default() };
        for _ in 0..20 {
            let mut target =
                |aim| candidate.target(&space, problem.graph.op_of(0), 0, aim, &mut rng).0;
            assert_eq!(target(0), 4);
            assert_eq!(target(TO_PEER) % 3, 1);
            assert_eq!(target(TO_PEER + TO_PEER_SITE) % 3, 0);
        }
    }

    #[test]
    fn an_open_target_has_room_or_a_replica_that_may_leave() {
        let mut draft = Draft::pipeline(6, 1, 1, &[Shuffle; 4]);
        draft.nodes.iter_mut().for_each(|node| node.memory_mb = 100.0);
        draft.operators.iter_mut().for_each(|operator| operator.memory_mb = 60.0);
        let problem = draft.build(Model::Queued);
        let (mut space, mut rng) = (Space::for_test(&problem, &[0, 1, 2, 3, 4]), Rng::new(1, 0));
        (2..5).for_each(|replica| space.put(replica, NodeId::at(replica), true));
        let (candidate, mut is_drawn) = (Move::default(), [false; 6]);
        for _ in 0..40 {
            is_drawn[candidate.open_target(&space, problem.graph.op_of(0), 0, &mut rng).index()] =
                true;
        }
        assert_eq!(is_drawn[1..], [true, false, false, false, true]);
    }
}
