//! The placement being worked on, and which of its replicas may move.

use crate::arena::Arena;
use crate::eval::Evaluator;
use crate::{NodeId, Problem};

pub(super) struct Space<'p, 'a> {
    pub evaluator: Evaluator<'p, 'a>,
    /// The first `count` are the replicas that have a choice.
    movable: &'a mut [u16],
    count: usize,
    fixed: &'a mut [u8],
    /// Whether the search refines a running placement.
    pub warm: bool,
}

impl<'p, 'a> Space<'p, 'a> {
    #[inline(always)]
    pub fn new(evaluator: Evaluator<'p, 'a>, arena: &mut Arena<'a>) -> Self {
        evaluator.at.fill(NodeId::NONE);
        let replicas = evaluator.problem.replica_count();
        Self {
            evaluator,
            movable: arena.take(replicas),
            count: 0,
            fixed: arena.take(replicas),
            warm: false,
        }
    }

    #[inline]
    pub fn problem(&self) -> &'p Problem<'p> {
        self.evaluator.problem
    }

    /// Replicas on nodes that no longer admit them are placed anew, unless they are to be kept.
    pub fn start_from(&mut self, placement: &[NodeId], keep: bool) {
        let problem = self.problem();
        for (replica, &node) in placement.iter().enumerate() {
            let stays = node != NodeId::NONE
                && (keep || problem.admits(problem.graph.op_of(replica), node));
            self.evaluator.at[replica] = if stays { node } else { NodeId::NONE };
            self.fixed[replica] = (stays && keep).into();
        }
        self.warm = !keep;
    }

    /// Lets a replica that was to be kept move after all.
    pub fn release(&mut self, replica: usize) {
        self.fixed[replica] = 0;
    }

    /// Also places each replica that has only one choice.
    pub fn find_movable(&mut self) {
        let problem = self.problem();
        for replica in 0..self.fixed.len() {
            let op = problem.graph.op_of(replica);
            if self.fixed[replica] == 0 && op.choices == 1 {
                (self.evaluator.at[replica], self.fixed[replica]) = (problem.choice_from(op, 0), 1);
            } else if self.fixed[replica] == 0 {
                self.movable[self.count] = replica as u16;
                self.count += 1;
            }
        }
    }

    /// Takes each replica that may move off its node. The evaluator's totals then mean nothing.
    pub fn lift_movable(&mut self) {
        self.movable[..self.count]
            .iter()
            .for_each(|&replica| self.evaluator.at[usize::from(replica)] = NodeId::NONE);
    }

    #[inline]
    pub fn movable(&self) -> &[u16] {
        &self.movable[..self.count]
    }

    #[inline]
    pub fn is_fixed(&self, replica: usize) -> bool {
        self.fixed[replica] != 0
    }

    #[inline]
    pub fn may_move(&self, replica: usize, to: NodeId) -> bool {
        !self.is_fixed(replica) && self.problem().admits(self.problem().graph.op_of(replica), to)
    }
}

#[cfg(test)]
impl<'p> Space<'p, 'static> {
    /// A space with its replicas on these nodes, or with none placed if there are no nodes.
    pub fn for_test(problem: &'p Problem<'p>, nodes: &[u32]) -> Self {
        let mut arena = Arena::new(crate::fixtures::memory(1 << 16));
        let mut space = Self::new(Evaluator::carve(&mut arena, problem), &mut arena);
        space.find_movable();
        if !nodes.is_empty() {
            space.evaluator.place(bytemuck::cast_slice(nodes)).unwrap();
        }
        space
    }
}
