//! Swaps two replicas, or passes three round in an ejection chain.

use super::Move;
use super::weights::EJECTION;
use crate::NodeId;
use crate::fixed::UNIT;
use crate::model::graph::Op;
use crate::model::network::{CPU, MEMORY, PER_NODE, SLOTS};
use crate::rng::Rng;
use crate::search::space::Space;

impl Move {
    /// Makes room at `to`: one of its replicas goes to `from`, or on to a third node.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn displace(
        &mut self,
        space: &Space,
        from: NodeId,
        to: NodeId,
        dice: u8,
        rng: &mut Rng,
    ) {
        let residents = &space.evaluator.residents;
        let nth = if residents.count(to) > 1 { rng.below(residents.count(to).min(32)) } else { 0 };
        let Some(other) = residents.on(to).nth(nth) else { return };
        let op = space.problem().graph.op_of(other);
        let third = if dice < EJECTION {
            self.target(space, op, other, (rng.next() >> 8) as u8, rng)
        } else {
            from
        };
        if third == from || third == to {
            self.add(space, other, from);
        } else if self.add(space, other, third) && !has_room(space, op, third) {
            residents.first(third).map(|last| self.add(space, last, from));
        }
    }
}

#[cfg_attr(not(target_os = "none"), inline(always))]
pub(super) fn has_room(space: &Space, op: &Op, node: NodeId) -> bool {
    let first = node.index() * PER_NODE;
    let (load, capacity) = (
        &space.evaluator.loads.load[first..first + PER_NODE],
        &space.problem().network.capacity[first..first + PER_NODE],
    );
    let cpu =
        if op.replica_count == 1 { space.problem().cpu_load(op, node, op.cpu) as i64 } else { 0 };
    (load[SLOTS] + UNIT <= capacity[SLOTS] || op.is_external())
        & (load[MEMORY] + op.memory as i64 <= capacity[MEMORY])
        & (load[CPU] + cpu <= capacity[CPU])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Model;
    use crate::fixtures::Draft;
    use crate::spec::Grouping::*;

    #[test]
    fn on_full_nodes_the_displaced_replicas_close_the_circle() {
        let mut draft = Draft::pipeline(3, 1, 1, &[Shuffle, Shuffle]);
        draft.nodes.iter_mut().for_each(|node| node.max_operators = Some(1));
        let problem = draft.build(Model::Queued);
        let (space, mut rng) = (Space::for_test(&problem, &[0, 1, 2]), Rng::new(1, 0));
        let mut displaced = |dice| {
            let mut candidate = Move::of(&space, 0, 1);
            candidate.displace(&space, NodeId(0), NodeId(1), dice, &mut rng);
            candidate.result(&space)
        };
        assert_eq!(displaced(EJECTION), [1, 0, 2]);
        let ejections = [0; 20].map(displaced);
        assert!(ejections.iter().all(|result| *result == [1, 0, 2] || *result == [1, 2, 0]));
        assert!(ejections.iter().any(|result| *result == [1, 2, 0]));
    }
}
