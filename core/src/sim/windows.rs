//! What a replica does with a message that has arrived: fire on it, or gather it with others.

use super::Simulator;
use super::message::{Fifo, Lineage, Message, NO_MESSAGE};
use crate::Problem;
use crate::eval::joins::{JOIN_BACKLOG, is_slowest};
use crate::model::graph::Op;

/// A join keeps a *lane* for each incoming stream, in a message slot. `time` holds the lane's queue,
/// `tally` its length, and `stage` the most that it keeps.
pub(super) fn lane_count(problem: &Problem) -> usize {
    let joins = problem.graph.ops.iter().filter(|op| op.is_join());
    joins
        .map(|op| problem.graph.incoming(op).len().saturating_mul(op.replica_count.into()))
        .fold(0, usize::saturating_add)
}

/// The time `part` of the way from `from` to `to`.
#[inline]
fn between(from: u64, to: u64, part: f64) -> u64 {
    from.wrapping_add_signed(((to as i64 - from as i64) as f64 * part) as i64)
}

impl Simulator<'_, '_> {
    pub(super) fn open_lanes(&mut self) {
        let graph = &self.problem.graph;
        for index in (0..self.problem.replica_count()).filter(|&index| graph.op_of(index).is_join())
        {
            let op = graph.op_of(index);
            self.replicas[index].short_lanes = graph.incoming_data(op).count() as u32;
            for &stream in graph.incoming(op) {
                let lane = self.pool.add(Lineage::default(), index, 0);
                let faster = !is_slowest(graph, graph.edge(stream));
                self.pool[lane].time = bytemuck::cast(Fifo::EMPTY);
                self.pool[lane].stage =
                    op.inputs.saturating_mul(if faster { 1 } else { JOIN_BACKLOG });
                self.replicas[index].gathered = self.replicas[index].gathered.min(lane);
            }
        }
    }

    #[inline]
    pub(super) fn arrive(&mut self, message: u32) {
        let index = usize::from(self.pool[message].receiver);
        let op = self.problem.graph.op_of(index);
        if self.pool[message].lineage.weight == 0.0 {
            self.pool[message].tally = 0;
            return self.fire(op, index, message);
        }
        self.accept(op, index, message);
    }

    #[inline]
    pub(super) fn accept(&mut self, op: &Op, index: usize, message: u32) {
        let replica = &mut self.replicas[index];
        replica.held = replica.held.saturating_add(1);
        replica.most_held = replica.most_held.max(replica.held);
        if op.is_join() {
            return self.join(op, index, message);
        }
        self.pool[message].tally = 1;
        if op.inputs == 1 && op.window == 0 {
            return self.fire(op, index, message);
        }
        self.pool[message].time = self.now;
        let window = self.merge(index, self.replicas[index].gathered, message);
        self.replicas[index].gathered = window;
        if op.window == 0 && self.pool[window].tally == op.inputs {
            self.fire_window(op, index);
        }
    }

    pub(super) fn fire_window(&mut self, op: &Op, index: usize) {
        let window = core::mem::replace(&mut self.replicas[index].gathered, NO_MESSAGE);
        self.pool[window].lineage.window += self.now.saturating_sub(self.pool[window].time) as f32;
        self.fire(op, index, window);
    }

    /// Folds `message` into `gathered`, which may be none, and returns the result.
    fn merge(&mut self, index: usize, gathered: u32, message: u32) -> u32 {
        if gathered == NO_MESSAGE {
            return message;
        }
        let Message { lineage: new, time, .. } = self.pool[message];
        self.pool.remove(message);
        let all = &mut self.pool[gathered];
        all.tally = all.tally.saturating_add(1);
        all.lineage.weight += new.weight;
        let part = new.weight / all.lineage.weight;
        all.time = between(all.time, time, part);
        let (old, small_part) = (&mut all.lineage, part as f32);
        old.born = between(old.born, new.born, part);
        old.running += (new.running - old.running) * small_part;
        old.wire += (new.wire - old.wire) * small_part;
        old.window += (new.window - old.window) * small_part;
        old.join += (new.join - old.join) * small_part;
        if self.replicas[index].rng.unit() < small_part {
            old.sample = new.sample;
        }
        gathered
    }

    fn take_from_lane(&mut self, lane: u32) -> Option<u32> {
        let mut queue: Fifo = bytemuck::cast(self.pool[lane].time);
        let message = queue.pop(&self.pool)?;
        self.pool[lane].time = bytemuck::cast(queue);
        self.pool[lane].tally -= 1;
        Some(message)
    }

    fn join(&mut self, op: &Op, index: usize, message: u32) {
        let streams = self.problem.graph.incoming(op);
        let first_lane = self.replicas[index].gathered;
        let lane =
            first_lane + streams.binary_search(&self.pool[message].tally).unwrap_or(0) as u32;
        let mut queue: Fifo = bytemuck::cast(self.pool[lane].time);
        queue.push(&mut self.pool, message);
        (self.pool[message].time, self.pool[message].tally) = (self.now, 1);
        self.pool[lane].time = bytemuck::cast(queue);
        self.pool[lane].tally += 1;
        if self.pool[lane].tally > self.pool[lane].stage {
            if let Some(oldest) = self.take_from_lane(lane) {
                self.pool.remove(oldest);
                self.replicas[index].held -= 1;
            }
        } else if self.pool[lane].tally == op.inputs {
            self.replicas[index].short_lanes -= 1;
        }
        if self.replicas[index].short_lanes == 0 {
            self.fire_join(op, index, first_lane..first_lane + streams.len() as u32);
        }
    }

    fn fire_join(&mut self, op: &Op, index: usize, lanes: core::ops::Range<u32>) {
        let mut gathered = NO_MESSAGE;
        // The lanes of control streams stay empty.
        for lane in lanes {
            if self.pool[lane].tally == 0 {
                continue;
            }
            for _ in 0..op.inputs {
                gathered = self
                    .take_from_lane(lane)
                    .map_or(gathered, |message| self.merge(index, gathered, message));
            }
            self.effort += u64::from(op.inputs);
            self.replicas[index].short_lanes += u32::from(self.pool[lane].tally < op.inputs);
        }
        self.pool[gathered].lineage.join +=
            self.now.saturating_sub(self.pool[gathered].time) as f32;
        self.fire(op, index, gathered);
    }
}
