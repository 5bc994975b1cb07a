//! A firing: waiting for its replica, running, and blocking.

use super::Simulator;
use super::event_queue::Kind;
use super::message::NO_MESSAGE;
use crate::NodeId;
use crate::fixed::{self, PS_PER_S};
use crate::model::graph::{Graph, Op};

impl Simulator<'_, '_> {
    /// `firing` stands for its `tally` of messages, or with none for one control message.
    #[inline]
    pub(super) fn fire(&mut self, op: &Op, index: usize, firing: u32) {
        if self.problem.is_queued() {
            let replica = &mut self.replicas[index];
            if replica.serving != NO_MESSAGE {
                return replica.backlog.push(&mut self.pool, firing);
            }
            replica.serving = firing;
        }
        self.run_firing(op, index, firing);
    }

    #[inline]
    fn blocking(op: &Op, tally: u32) -> u64 {
        if tally == 0 || op.blocking == 0 { 0 } else { fixed::nanos(op.blocking) }
    }

    #[inline]
    fn run_firing(&mut self, op: &Op, index: usize, firing: u32) {
        let (node, tally) = (self.evaluator.at[index], self.pool[firing].tally);
        let instructions = match tally {
            0 => Graph::upkeep_instructions(op),
            _ => op.instructions + op.per_input * f64::from(tally),
        };
        let work = (instructions * (PS_PER_S / 1e3) + 0.5) as i64 as u64;
        let inverse_speed = self.problem.network.node(node).inverse_mips;
        let computing = (((u128::from(work) * u128::from(inverse_speed)) >> 47).min(1 << 60)
            as u64)
            .div_ceil(2);
        let time = computing + Self::blocking(op, tally);
        self.pool[firing].lineage.running += time as i64 as f32;
        if computing > 0 && self.cores.is_contended(node) {
            self.effort += self.cores.admit(node, index, computing, self.now);
        } else {
            self.event_queue.push(self.now + time, Kind::Finish, firing);
        }
    }

    /// The first firing to be done with a contended node's cores leaves them.
    pub(super) fn leave_core(&mut self, node: NodeId) {
        let (index, effort) = self.cores.release(node, self.now);
        let firing = self.replicas[index].serving;
        self.effort += effort;
        match Self::blocking(self.problem.graph.op_of(index), self.pool[firing].tally) {
            0 => self.finish(firing),
            blocking => self.event_queue.push(self.now + blocking, Kind::Finish, firing),
        }
    }

    #[inline]
    pub(super) fn finish(&mut self, firing: u32) {
        let (lineage, index) = (self.pool[firing].lineage, usize::from(self.pool[firing].receiver));
        let op = self.problem.graph.op_of(index);
        if self.pool[firing].tally != 0 {
            let held = &mut self.replicas[index].held;
            *held = held.saturating_sub(self.pool[firing].tally);
            if op.is_sink() || self.recorder.has_every_operator() {
                self.recorder.record(
                    self.problem.graph.owner[index],
                    op.is_sink(),
                    &lineage,
                    self.now,
                );
            }
            if !op.is_sink() {
                self.emission.begin(op, index, lineage, &mut self.replicas[index].rng);
            }
        }
        self.pool.remove(firing);
        if self.problem.is_queued() {
            let replica = &mut self.replicas[index];
            replica.serving = replica.backlog.pop(&self.pool).unwrap_or(NO_MESSAGE);
            if replica.serving != NO_MESSAGE {
                self.run_firing(op, index, self.replicas[index].serving);
            }
        }
    }
}
