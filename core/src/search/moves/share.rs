//! Moves an operator's share of a node or of a site at once, with the chains that it is in.

use super::Move;
use crate::NodeId;
use crate::search::space::Space;

/// The replicas at a site are sought among this many of the operator's.
const MAX_LOOKS: usize = 256;

impl Move {
    /// Adds the siblings of the last shift's replica on its node, and all their chains. Returns
    /// whether all of them may move.
    #[inline(never)]
    pub(super) fn add_node_share(&mut self, space: &Space) -> bool {
        let last = self.shifts[self.shifts.len() - 1];
        let (replica, (from, to)) = (usize::from(last.replica), last.nodes());
        let mut siblings = space.evaluator.members(space.problem().graph.owner[replica], from);
        siblings.all(|other| other == replica || self.add(space, other, to))
            && self.add_chain(space)
    }

    /// Goes on from [`Self::add_node_share`] with the operator's other nodes at the same site, as
    /// many as fit. Each node's share goes to the next node at the target's site.
    #[inline(never)]
    pub(super) fn add_site_share(&mut self, space: &Space) {
        let (problem, first) = (space.problem(), self.shifts[0]);
        let (network, replica) = (&problem.network, usize::from(first.replica));
        let (from, to) = first.nodes();
        let [here, there] = [from, to].map(|node| network.node(node).site);
        let Some(site) = network.sites.get(usize::from(there)).filter(|_| here != there) else {
            return;
        };
        let (siblings, mut turn) = (problem.graph.op_of(replica).replicas(), to.index());
        for other in (replica..siblings.end).chain(siblings.start..replica).take(MAX_LOOKS) {
            if network.node(space.evaluator.at[other]).site != here || self.has(other) {
                continue;
            }
            turn += 1;
            let (before, target): (_, NodeId) =
                (self.shifts.len(), network.member(site, turn % site.members as usize));
            if !(self.add(space, other, target) && self.add_node_share(space)) {
                return self.shifts.truncate(before);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Model;
    use crate::fixtures::Draft;
    use crate::spec::Grouping::*;

    #[test]
    fn a_share_is_all_of_a_chains_replicas_on_a_node_and_then_at_a_site() {
        let problem = Draft::pipeline(6, 2, 4, &[LocalOrShuffle, Shuffle]).build(Model::Queued);
        let space = Space::for_test(&problem, &[0, 0, 2, 1, 0, 0, 2, 1, 0, 0, 2, 1]);
        let mut candidate = Move::of(&space, 0, 3);
        assert!(candidate.add_node_share(&space));
        assert_eq!(candidate.result(&space), [3, 3, 2, 1, 3, 3, 2, 1, 0, 0, 2, 1]);
        candidate.add_site_share(&space);
        let result = candidate.result(&space);
        assert!(result[2] % 2 == 1 && result[6] == result[2] && result[8..] == [0, 0, 2, 1]);
    }
}
