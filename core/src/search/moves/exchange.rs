//! Exchanges the replicas of two nodes.

use super::{MAX_SHIFTS, Move};
use crate::NodeId;
use crate::search::space::Space;

impl Move {
    /// Empties a node onto another, whose own replicas come back the other way.
    pub(super) fn exchange_nodes(&mut self, space: &Space, first: usize, from: NodeId, to: NodeId) {
        let residents = &space.evaluator.residents;
        for replica in residents.on(from).take(MAX_SHIFTS / 2).filter(|&replica| replica != first) {
            self.add(space, replica, to);
        }
        for replica in residents.on(to).take(MAX_SHIFTS / 2) {
            self.add(space, replica, from);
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
    fn all_but_pinned_replicas_change_places() {
        let mut draft = Draft::pipeline(3, 1, 1, &[Shuffle; 4]);
        draft.pins.push((2, 0));
        let problem = draft.build(Model::Queued);
        let space = Space::for_test(&problem, &[0, 0, 0, 1, 2]);
        let mut candidate = Move::of(&space, 0, 1);
        candidate.exchange_nodes(&space, 0, NodeId(0), NodeId(1));
        assert_eq!(candidate.result(&space), [1, 1, 0, 0, 2]);
    }
}
