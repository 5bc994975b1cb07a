//! Moves a local chain as one.
//!
//! A *chain* is the replicas on one node that `local_or_shuffle` streams join, one of each operator
//! where the node has equally many of each. If only a part of a chain moves, the traffic of one node
//! piles up on too few replicas, so each step towards a better place makes things worse.

use super::Move;
use crate::NodeId;
use crate::model::graph::Op;
use crate::rng::Rng;
use crate::search::space::Space;

/// A chain is followed along this many streams of an operator.
const MAX_STREAMS: usize = 32;
/// A chain that comes back starts at one of this many replicas of the target.
const MAX_RESIDENTS: usize = 64;

/// Among more replicas than this, chains are broken the less often the more replicas there are.
const FEW_REPLICAS: usize = 16;

/// Draws whether to keep a chain whole after all. A sender that is left without a local receiver
/// sends to all receivers, so breaking a chain can take time for each of them, while a whole chain
/// moves in constant time. These odds keep the mean time of a move constant.
pub(super) fn is_too_dear_to_break(space: &Space, op: &Op, rng: &mut Rng) -> bool {
    let mut streams = space.problem().graph.around(op).iter().take(MAX_STREAMS);
    streams.any(|&stream| space.evaluator.is_wide(stream))
        && rng.below(op.replicas().len()) >= FEW_REPLICAS
}

impl Move {
    /// Adds the rest of the chain of the last shift's replica. Returns whether all of it may move.
    #[inline(never)]
    pub(super) fn add_chain(&mut self, space: &Space) -> bool {
        let (graph, first) = (&space.problem().graph, self.shifts.len() - 1);
        let (from, to) = self.shifts[first].nodes();
        let (mut next, mut is_whole) = (first, true);
        while let Some(shift) = self.shifts.get(next) {
            let operator = graph.owner[usize::from(shift.replica)];
            next += 1;
            for &stream in graph.around(&graph.ops[usize::from(operator)]).iter().take(MAX_STREAMS)
            {
                let edge = graph.edge(stream);
                let other = edge.from ^ edge.to ^ operator;
                let mut chained = self.shifts[first..].iter();
                if edge.is_local()
                    && !edge.is_control()
                    && !chained.any(|shift| graph.owner[usize::from(shift.replica)] == other)
                {
                    is_whole &= self.add_partners(space, [operator, other], from, to);
                }
            }
        }
        is_whole
    }

    /// Adds as large a fraction of the `other` operator's replicas on `from` as moves of `own`'s.
    fn add_partners(
        &mut self,
        space: &Space,
        [own, other]: [u16; 2],
        from: NodeId,
        to: NodeId,
    ) -> bool {
        let (evaluator, owner) = (&space.evaluator, &space.problem().graph.owner);
        let moving = |operator: u16| {
            let leaves = |shift: &&super::Shift| {
                owner[usize::from(shift.replica)] == operator && shift.nodes().0 == from
            };
            self.shifts.iter().filter(leaves).count()
        };
        let [ours, theirs] = [own, other].map(|operator| evaluator.count_on(operator, from));
        let due = (moving(own) * theirs).div_ceil(ours).saturating_sub(moving(other));
        let mut members = evaluator.members(other, from);
        (0..due).all(|_| {
            members
                .find(|&replica| !self.has(replica))
                .is_some_and(|replica| self.add(space, replica, to))
        })
    }

    /// Brings a chain, or a replica that is in none, back from `to` to `from`. Returns whether that
    /// is allowed and makes a difference.
    pub(super) fn add_returning_chain(
        &mut self,
        space: &Space,
        from: NodeId,
        to: NodeId,
        rng: &mut Rng,
    ) -> bool {
        let (residents, owner) = (&space.evaluator.residents, &space.problem().graph.owner);
        let nth = rng.below(residents.count(to).min(MAX_RESIDENTS));
        let Some(other) = residents.on(to).nth(nth) else { return true };
        let is_twin =
            self.shifts.iter().any(|shift| owner[usize::from(shift.replica)] == owner[other]);
        !is_twin && self.add(space, other, from) && self.add_chain(space)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Model;
    use crate::fixtures::Draft;
    use crate::spec::Grouping::*;

    fn chain(
        draft: &Draft,
        placement: &[u32],
        replica: usize,
    ) -> (bool, crate::fixtures::Vec<u32>) {
        let problem = draft.build(Model::Queued);
        let space = Space::for_test(&problem, placement);
        let mut candidate = Move::of(&space, replica, 2);
        (candidate.add_chain(&space), candidate.result(&space))
    }

    #[test]
    fn a_chain_reaches_both_ways_and_ends_at_a_shuffle() {
        let draft = Draft::pipeline(3, 1, 2, &[LocalOrShuffle, LocalOrShuffle, Shuffle]);
        let (is_whole, result) = chain(&draft, &[0, 1, 1, 0, 0, 1, 0, 1], 3);
        assert!(is_whole && result == [2, 1, 1, 2, 2, 1, 0, 1]);
    }

    #[test]
    fn a_chain_keeps_the_ratio_of_senders_to_receivers() {
        let mut draft = Draft::pipeline(3, 1, 2, &[LocalOrShuffle]);
        draft.operators[1].replicas = 4;
        let (_, result) = chain(&draft, &[0; 6], 0);
        assert_eq!(result[2..].iter().filter(|&&node| node == 2).count(), 2);
    }

    #[test]
    fn a_pin_holds_a_chain_back() {
        let mut draft = Draft::pipeline(3, 1, 2, &[LocalOrShuffle]);
        draft.pins.extend([(0, 0), (0, 1)]);
        assert!(!chain(&draft, &[0, 1, 0, 1], 2).0);
    }

    #[test]
    fn only_a_chain_of_other_operators_comes_back() {
        let problem = Draft::pipeline(3, 1, 2, &[LocalOrShuffle, Shuffle, LocalOrShuffle])
            .build(Model::Queued);
        let space = Space::for_test(&problem, &[0, 1, 0, 1, 2, 2, 2, 2]);
        for (to, is_useful) in [(1, false), (2, true)] {
            let mut candidate = Move::of(&space, 0, to);
            assert!(candidate.add_chain(&space));
            let rng = &mut Rng::new(1, 0);
            assert_eq!(
                candidate.add_returning_chain(&space, NodeId(0), NodeId(to), rng),
                is_useful
            );
            assert_eq!(candidate.shifts().len(), if is_useful { 4 } else { 2 });
        }
    }
}
