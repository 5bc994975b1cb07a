//! The [dynamics](crate::model::dynamics) of operators, as they run.

use super::clocks::Clock;
use super::event_queue::Kind;
use super::message::{Fifo, Lineage, NO_MESSAGE};
use super::{Simulator, emission};
use crate::model::dynamics::Dynamics;
use crate::model::graph::{Edge, Op};
use crate::rng::Rng;
use bytemuck::{Pod, Zeroable};

/// What a replica keeps for them.
///
/// A sliding window is a queue of panes made of two stacks, so that a slide takes constant time on
/// average. New panes go on `newer`. When `older` is empty they all move there, and each takes in
/// the panes after it. So the top of `older`, with `newer_sum`, is the whole window.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct State {
    /// Work has its own generator, so that it disturbs neither arrivals nor routing.
    rng: Rng,
    watermarks: Clock,
    last_arrival: u64,
    /// The windows that wait for the watermark.
    closed: Fifo,
    older: u32,
    newer: u32,
    newer_sum: u32,
    panes: u32,
    /// The panes and the messages since its last window.
    new_panes: u32,
    new_messages: u32,
    /// The messages of earlier slides, which the replica still holds.
    retained: u32,
    /// The time of the firing in progress, against the mean.
    stretch: f32,
}

/// `time`, so many times as long.
#[inline]
pub(super) fn stretched(time: u64, factor: f32) -> u64 {
    ((time as f64 * f64::from(factor)) as u64).min(1 << 60)
}

impl Simulator<'_, '_> {
    pub(super) fn start_dynamics(&mut self, seed: u64) {
        let graph = &self.problem.graph;
        for (index, state) in self.dynamics.iter_mut().enumerate().take(graph.owner.len()) {
            *state = State {
                rng: Rng::new(!seed, index as u64),
                closed: Fifo::EMPTY,
                older: NO_MESSAGE,
                newer: NO_MESSAGE,
                newer_sum: NO_MESSAGE,
                ..State::zeroed()
            };
            let interval = graph.dynamics(graph.op_of(index)).watermark;
            if interval > 0 {
                let first = state.watermarks.start(interval, false, &mut state.rng);
                self.event_queue.push(first, Kind::Watermark, index as u32);
            }
        }
    }

    /// Draws how long the firing that starts now takes, against the mean.
    pub(super) fn draw_stretch(&mut self, op: &Op, index: usize) -> f32 {
        let state = &mut self.dynamics[index];
        state.stretch = state.rng.gamma(self.problem.graph.dynamics(op).work_cv);
        state.stretch
    }

    pub(super) fn stretch(&self, index: usize) -> f32 {
        self.dynamics[index].stretch
    }

    /// A message's size, against the mean of its stream. It has no room for that, so each link draws
    /// the same figure anew from its birth and its slot.
    #[inline]
    pub(super) fn size_factor(&self, edge: &Edge, message: u32) -> Option<f32> {
        let cv = self.problem.graph.size_cv(edge)?;
        Some(Rng::new(self.pool[message].lineage.sample, message.into()).gamma(cv))
    }

    /// Makes the further messages of a source's burst.
    pub(super) fn complete_burst(&mut self, op: &Op, index: usize, lineage: Lineage) {
        let burst = self.problem.graph.dynamics(op).burst;
        for _ in 1..emission::whole(burst.into(), &mut self.replicas[index].rng) {
            if self.pool.is_exhausted() {
                return;
            }
            self.effort += 1;
            let message = self.pool.add(lineage, index, 0);
            self.accept(op, index, message);
        }
    }

    /// Ends the pane in hand, which may be none, and passes the window on unless that is empty.
    pub(super) fn close_pane(&mut self, op: &Op, index: usize, pane: u32) {
        let dynamics = self.problem.graph.dynamics(op);
        let window = if dynamics.panes > 1 { self.slide(index, pane, dynamics) } else { pane };
        if window == NO_MESSAGE {
            return;
        }
        self.count_window_wait(window);
        if dynamics.is_event_time() {
            self.dynamics[index].closed.push(&mut self.pool, window);
        } else {
            self.fire(op, index, window);
        }
    }

    /// Returns the window that ends with `pane`, if one does. Its tally is that of its new messages.
    fn slide(&mut self, index: usize, pane: u32, dynamics: &Dynamics) -> u32 {
        let pane =
            if pane == NO_MESSAGE { self.pool.add(Lineage::default(), index, 0) } else { pane };
        if self.dynamics[index].panes == dynamics.panes {
            self.drop_oldest_pane(index);
        } else {
            self.dynamics[index].panes += 1;
        }
        let State { older, newer, newer_sum, retained, .. } = self.dynamics[index];
        let newer_sum = self.merge_copy(index, newer_sum, pane);
        self.pool[pane].next = newer;
        let state = &mut self.dynamics[index];
        (state.newer, state.newer_sum) = (pane, newer_sum);
        state.new_messages = state.new_messages.saturating_add(self.pool[pane].tally);
        state.new_panes = (state.new_panes + 1) % dynamics.stride;
        if state.new_panes != 0 {
            return NO_MESSAGE;
        }
        let taken = core::mem::take(&mut state.new_messages);
        let window = self.merge_copy(index, NO_MESSAGE, newer_sum);
        let window = self.merge_copy(index, window, older);
        let earlier = self.pool.get(window).map_or(0, |window| window.tally.saturating_sub(taken));
        let replica = &mut self.replicas[index];
        replica.held = replica.held.saturating_sub(retained).saturating_add(earlier);
        self.dynamics[index].retained = earlier;
        if window != NO_MESSAGE {
            self.pool[window].tally = taken;
        }
        window
    }

    fn drop_oldest_pane(&mut self, index: usize) {
        let State { mut older, mut newer, newer_sum, .. } = self.dynamics[index];
        if older == NO_MESSAGE {
            while newer != NO_MESSAGE && !self.pool.is_exhausted() {
                let next = core::mem::replace(&mut self.pool[newer].next, older);
                (older, newer) = (self.merge_copy(index, newer, older), next);
                self.effort += 1;
            }
            if newer_sum != NO_MESSAGE {
                self.pool.remove(newer_sum);
            }
            (self.dynamics[index].newer, self.dynamics[index].newer_sum) = (NO_MESSAGE, NO_MESSAGE);
        }
        if older != NO_MESSAGE {
            self.dynamics[index].older = self.pool[older].next;
            self.pool.remove(older);
        }
    }

    /// Folds a copy of `other` into `gathered`, and returns the result. Either may be none or empty.
    fn merge_copy(&mut self, index: usize, gathered: u32, other: u32) -> u32 {
        let Some(&other) = self.pool.get(other).filter(|other| other.lineage.is_data()) else {
            return gathered;
        };
        let copy = self.pool.add(other.lineage, index, 0);
        self.pool[copy] = other;
        self.merge(index, gathered, copy)
    }

    /// A message has arrived. Event time is taken to keep pace with arrivals.
    pub(super) fn note_arrival(&mut self, op: &Op, index: usize) {
        self.dynamics[index].last_arrival = self.now;
        if self.problem.graph.dynamics(op).watermark == 0 {
            self.release_windows(op, index);
        }
    }

    pub(super) fn emit_watermark(&mut self, index: usize) {
        let (op, state) = (self.problem.graph.op_of(index), &mut self.dynamics[index]);
        let gap = state.watermarks.gap(self.problem.graph.dynamics(op).watermark, &mut state.rng);
        self.event_queue.push(self.now + gap, Kind::Watermark, index as u32);
        self.release_windows(op, index);
    }

    fn release_windows(&mut self, op: &Op, index: usize) {
        let lag = self.problem.graph.dynamics(op).lag;
        while let Some(window) = self.dynamics[index].closed.first() {
            if self.pool[window].arrival + lag > self.dynamics[index].last_arrival
                || self.pool.is_exhausted()
            {
                break;
            }
            self.dynamics[index].closed.pop(&self.pool);
            self.count_window_wait(window);
            self.fire(op, index, window);
            self.effort += 1;
        }
    }
}
