//! A firing: waiting for its replica, running, and blocking.

use super::Simulator;
use super::dynamics::stretched;
use super::event_queue::Kind;
use super::message::NO_MESSAGE;
use crate::NodeId;
use crate::fixed::{self, PS_PER_S};
use crate::model::graph::{Graph, Op};

impl Simulator<'_, '_> {
    /// `firing` stands for its `tally` of new messages, or for one control message.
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
    fn blocking(op: &Op, is_data: bool) -> u64 {
        if !is_data || op.blocking == 0 { 0 } else { fixed::nanos(op.blocking) }
    }

    #[inline]
    fn run_firing(&mut self, op: &Op, index: usize, firing: u32) {
        let (node, tally) = (self.evaluator.at[index], self.pool[firing].tally);
        let is_data = self.pool[firing].lineage.is_data();
        let instructions = match is_data {
            false => Graph::upkeep_instructions(op),
            true => op.instructions + op.per_input * f64::from(tally),
        };
        let work = (instructions * (PS_PER_S / 1e3) + 0.5) as i64 as u64;
        let inverse_speed = self.problem.inverse_mips(op, node);
        let mut computing = (((u128::from(work) * u128::from(inverse_speed)) >> 47).min(1 << 60)
            as u64)
            .div_ceil(2);
        let mut blocking = Self::blocking(op, is_data);
        if op.is_dynamic() && is_data {
            let stretch = self.draw_stretch(op, index);
            [computing, blocking] = [computing, blocking].map(|time| stretched(time, stretch));
        }
        let time = computing + blocking;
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
        let op = self.problem.graph.op_of(index);
        match Self::blocking(op, self.pool[firing].lineage.is_data()) {
            0 => self.finish(firing),
            blocking if op.is_dynamic() => {
                let end = self.now + stretched(blocking, self.stretch(index));
                self.event_queue.push(end, Kind::Finish, firing)
            }
            blocking => self.event_queue.push(self.now + blocking, Kind::Finish, firing),
        }
    }

    #[inline]
    pub(super) fn finish(&mut self, firing: u32) {
        let (lineage, index) = (self.pool[firing].lineage, usize::from(self.pool[firing].receiver));
        let op = self.problem.graph.op_of(index);
        if lineage.is_data() {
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
