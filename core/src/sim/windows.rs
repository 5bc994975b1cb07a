//! What a replica does with a message that has arrived: fire on it, or gather it with others.

use super::Simulator;
use super::message::{Fifo, Message, NO_MESSAGE};
use crate::Problem;
use crate::eval::joins::JOIN_BACKLOG;
use crate::model::graph::Op;
use bytemuck::{Pod, Zeroable};

/// The messages of one stream that wait at a replica of a join.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Lane {
    queue: Fifo,
    length: u32,
    /// Beyond this length it drops its oldest message.
    most: u32,
}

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
        let (graph, mut lane) = (&self.problem.graph, 0);
        for index in (0..self.problem.replica_count()).filter(|&index| graph.op_of(index).is_join())
        {
            let (op, replica) = (graph.op_of(index), &mut self.replicas[index]);
            (replica.first_lane, replica.short_lanes) =
                (lane as u32, graph.incoming_data(op).count() as u32);
            for &stream in graph.incoming(op) {
                let faster = !graph.is_slowest(graph.edge(stream));
                let most = op.inputs.saturating_mul(if faster { 1 } else { JOIN_BACKLOG });
                self.lanes[lane] = Lane { queue: Fifo::EMPTY, length: 0, most };
                lane += 1;
            }
        }
    }

    #[inline]
    pub(super) fn arrive(&mut self, message: u32) {
        let index = usize::from(self.pool[message].receiver);
        let op = self.problem.graph.op_of(index);
        if !self.pool[message].lineage.is_data() {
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
        if op.inputs == 1 && op.window() == 0 && self.problem.graph.dynamics(op).panes == 1 {
            return self.fire(op, index, message);
        }
        self.pool[message].arrival = self.now;
        let window = self.merge(index, self.replicas[index].gathered, message);
        self.replicas[index].gathered = window;
        if op.window() == 0 && self.pool[window].tally == self.problem.graph.pane_count(op) {
            self.fire_window(op, index);
        }
        if op.is_dynamic() {
            self.note_arrival(op, index);
        }
    }

    pub(super) fn fire_window(&mut self, op: &Op, index: usize) {
        let window = core::mem::replace(&mut self.replicas[index].gathered, NO_MESSAGE);
        if op.is_dynamic() {
            return self.close_pane(op, index, window);
        }
        self.count_window_wait(window);
        self.fire(op, index, window);
    }

    /// Adds the time since its messages arrived, and counts any further wait from now.
    #[inline]
    pub(super) fn count_window_wait(&mut self, window: u32) {
        let window = &mut self.pool[window];
        window.lineage.window += self.now.saturating_sub(window.arrival) as f32;
        window.arrival = self.now;
    }

    /// Folds `message` into `gathered`, which may be none, and returns the result.
    pub(super) fn merge(&mut self, index: usize, gathered: u32, message: u32) -> u32 {
        if gathered == NO_MESSAGE {
            return message;
        }
        let Message { lineage: new, arrival, tally, .. } = self.pool[message];
        self.pool.remove(message);
        let all = &mut self.pool[gathered];
        all.tally = all.tally.saturating_add(tally);
        all.lineage.weight += new.weight;
        let part = new.weight / all.lineage.weight;
        all.arrival = between(all.arrival, arrival, part);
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

    fn take_from_lane(&mut self, lane: usize) -> Option<u32> {
        let lane = &mut self.lanes[lane];
        let message = lane.queue.pop(&self.pool)?;
        lane.length -= 1;
        Some(message)
    }

    fn join(&mut self, op: &Op, index: usize, message: u32) {
        let streams = self.problem.graph.incoming(op);
        let first_lane = self.replicas[index].first_lane as usize;
        let at =
            first_lane + streams.binary_search(&self.pool[message].course.stream()).unwrap_or(0);
        let lane = &mut self.lanes[at];
        lane.queue.push(&mut self.pool, message);
        (self.pool[message].arrival, self.pool[message].tally) = (self.now, 1);
        lane.length += 1;
        if lane.length > lane.most {
            if let Some(oldest) = self.take_from_lane(at) {
                self.pool.remove(oldest);
                self.replicas[index].held -= 1;
            }
        } else if lane.length == op.inputs {
            self.replicas[index].short_lanes -= 1;
        }
        if self.replicas[index].short_lanes == 0 {
            self.fire_join(op, index, first_lane..first_lane + streams.len());
        }
    }

    fn fire_join(&mut self, op: &Op, index: usize, lanes: core::ops::Range<usize>) {
        let mut gathered = NO_MESSAGE;
        // The lanes of control streams stay empty.
        for lane in lanes {
            if self.lanes[lane].length == 0 {
                continue;
            }
            for _ in 0..op.inputs {
                gathered = self
                    .take_from_lane(lane)
                    .map_or(gathered, |message| self.merge(index, gathered, message));
            }
            self.effort += u64::from(op.inputs);
            self.replicas[index].short_lanes += u32::from(self.lanes[lane].length < op.inputs);
        }
        self.pool[gathered].lineage.join +=
            self.now.saturating_sub(self.pool[gathered].arrival) as f32;
        self.fire(op, index, gathered);
    }
}
