//! Replica counts with a placement. Each replica has the slot that it has in the template, so a
//! count can change while the others stay where they are.

use super::score::Score;
use crate::arena::Arena;
use crate::{NodeId, Problem};

pub(super) struct Layout<'a> {
    pub counts: &'a mut [u16],
    pub slots: &'a mut [NodeId],
    pub score: Score,
}

impl<'a> Layout<'a> {
    pub fn carve(arena: &mut Arena<'a>, template: &Problem) -> Self {
        Self {
            counts: arena.take(template.operator_count()),
            slots: arena.take(template.replica_count()),
            score: Score::WORST,
        }
    }

    pub fn copy_from(&mut self, other: &Layout) {
        self.counts.copy_from_slice(other.counts);
        self.slots.copy_from_slice(other.slots);
        self.score = other.score;
    }

    /// The node of each replica, operator after operator.
    pub fn placement<'s>(&'s self, template: &'s Problem) -> impl Iterator<Item = NodeId> + 's {
        let ops = template.graph.ops.iter().zip(self.counts.iter());
        ops.flat_map(|(op, &count)| self.slots[op.replicas()][..count.into()].iter().copied())
    }

    pub fn set_placement(&mut self, template: &Problem, placement: &[NodeId]) {
        let mut nodes = placement.iter().copied();
        for (op, &count) in template.graph.ops.iter().zip(self.counts.iter()) {
            for (nth, slot) in self.slots[op.replicas()].iter_mut().enumerate() {
                *slot =
                    if nth < count.into() { nodes.next() } else { None }.unwrap_or(NodeId::NONE);
            }
        }
    }
}
