//! Moves a connected group of replicas from one node to another.

use super::{MAX_SHIFTS, Move, others};
use crate::NodeId;
use crate::search::space::Space;

impl Move {
    /// Takes along replicas on the same node that talk to those already moving.
    pub(super) fn gather(&mut self, space: &Space, from: NodeId, to: NodeId, dice: u8) {
        let graph = &space.problem().graph;
        let most = [2, 3, 5, MAX_SHIFTS][usize::from(dice) % 4];
        let mut next = 0;
        while next < self.shifts.len() {
            let replica = usize::from(self.shifts[next].replica);
            for &stream in graph.around(graph.op_of(replica)).iter().take(32) {
                let others = others(graph, replica, stream);
                let staying = |&other: &usize| !self.has(other);
                let companion = match others.len() {
                    1 => Some(others.start)
                        .filter(|&other| space.evaluator.at[other] == from)
                        .filter(staying),
                    _ => space
                        .evaluator
                        .residents
                        .on(from)
                        .take(64)
                        .filter(|other| others.contains(other))
                        .find(staying),
                };
                if companion.is_some_and(|companion| self.add(space, companion, to))
                    && self.shifts.len() == most
                {
                    return;
                }
            }
            next += 1;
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
    fn a_group_is_connected_and_on_one_node_and_no_larger_than_drawn() {
        let problem = Draft::pipeline(3, 1, 1, &[Shuffle; 4]).build(Model::Queued);
        let space = Space::for_test(&problem, &[0, 0, 0, 1, 0]);
        let gathered = |dice| {
            let mut candidate = Move::of(&space, 0, 2);
            candidate.gather(&space, NodeId(0), NodeId(2), dice);
            candidate.result(&space)
        };
        assert_eq!(gathered(0), [2, 2, 0, 1, 0]);
        assert_eq!(gathered(3), [2, 2, 2, 1, 0]);
    }
}
