//! What sets things going: sources, window timers and control streams.
//!
//! Nobody knows how real clocks stand to each other, and fixed phases would make two periodic flows
//! collide always or never, as the seed fell. So one clock keeps its phase, and each of the others
//! draws a new one every [`TICKS_PER_PHASE`] ticks. The result is the mean over all phases.

use super::event_queue::Kind;
use super::message::{Lineage, NO_MESSAGE};
use super::{END_OF_TIME, Simulator};
use crate::Problem;
use crate::model::graph::{Edge, Op};
use crate::rng::Rng;
use bytemuck::{Pod, Zeroable};

const TICKS_PER_PHASE: u32 = 64;
const STEADY: u32 = u32::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Clock {
    phase: f32,
    ticks_left: u32,
}

impl Clock {
    /// Returns the time of the first tick.
    pub fn start(&mut self, period: u64, steady: bool, rng: &mut Rng) -> u64 {
        let ticks_left = if steady { STEADY } else { rng.below(TICKS_PER_PHASE as usize) as u32 };
        *self = Self { phase: rng.unit(), ticks_left };
        part_of(period, self.phase)
    }

    #[inline]
    pub fn gap(&mut self, period: u64, rng: &mut Rng) -> u64 {
        match self.ticks_left {
            STEADY => {}
            0 => {
                let before = core::mem::replace(&mut self.phase, rng.unit());
                self.ticks_left = TICKS_PER_PHASE - 1;
                return period + part_of(period, self.phase) - part_of(period, before).min(period);
            }
            _ => self.ticks_left -= 1,
        }
        period
    }
}

#[inline]
fn part_of(period: u64, factor: f32) -> u64 {
    ((period as i64 as f32 * factor) as i64 as u64).min(END_OF_TIME)
}

fn simulates(problem: &Problem, edge: &Edge) -> bool {
    edge.is_control() && problem.is_queued()
}

/// The most clock events that can be pending.
pub(super) fn count(problem: &Problem) -> usize {
    let of = |op: &Op| {
        usize::from(op.replica_count)
            * (usize::from(op.is_source())
                + usize::from(op.window() > 0)
                + usize::from(problem.graph.dynamics(op).watermark > 0))
    };
    problem.graph.ops.iter().map(of).sum::<usize>()
        + problem.graph.edges.iter().filter(|edge| simulates(problem, edge)).count()
}

impl Simulator<'_, '_> {
    pub(super) fn start_clocks(&mut self, seed: u64) {
        let graph = &self.problem.graph;
        let mut steady = true;
        for index in
            (0..self.problem.replica_count()).filter(|&index| graph.op_of(index).window() > 0)
        {
            let replica = &mut self.replicas[index];
            let first = replica.timer.start(
                graph.pane_time(graph.op_of(index)),
                core::mem::take(&mut steady),
                &mut replica.rng,
            );
            self.event_queue.push(first, Kind::Close, index as u32);
        }
        for index in
            (0..self.problem.replica_count()).filter(|&index| graph.op_of(index).is_source())
        {
            let (op, replica) = (graph.op_of(index), &mut self.replicas[index]);
            let rate_per_s = op.arrivals * f64::from(op.ways_to(index) as u32)
                / f64::from(graph.dynamics(op).burst);
            let period = (1e9 * f64::from(op.ways() as u32) / rate_per_s + 0.5) as u64;
            replica.period = period.clamp(1, END_OF_TIME);
            let first = replica.clock.start(
                replica.period,
                !op.is_poisson() && core::mem::take(&mut steady),
                &mut replica.rng,
            );
            self.event_queue.push(first, Kind::Tick, index as u32);
        }
        self.emission.upkeep_rng = Rng::new(seed, u64::MAX);
        for stream in (0..graph.edges.len() as u32)
            .filter(|&stream| simulates(self.problem, graph.edge(stream)))
        {
            self.schedule_upkeep(stream);
        }
    }

    #[inline]
    pub(super) fn tick(&mut self, index: usize) {
        let (op, replica) = (self.problem.graph.op_of(index), &mut self.replicas[index]);
        let gap = if op.is_poisson() {
            part_of(replica.period, replica.rng.exponential())
        } else {
            replica.clock.gap(replica.period, &mut replica.rng)
        };
        self.event_queue.push(self.now + gap, Kind::Tick, index as u32);
        let lineage =
            Lineage { weight: 1.0, born: self.now, sample: self.now, ..Lineage::default() };
        let message = self.pool.add(lineage, index, 0);
        self.accept(op, index, message);
        if op.is_dynamic() {
            self.complete_burst(op, index, lineage);
        }
    }

    pub(super) fn close_window(&mut self, index: usize) {
        let (op, replica) = (self.problem.graph.op_of(index), &mut self.replicas[index]);
        self.event_queue.push(
            self.now + replica.timer.gap(self.problem.graph.pane_time(op), &mut replica.rng),
            Kind::Close,
            index as u32,
        );
        if replica.gathered != NO_MESSAGE || op.is_dynamic() {
            self.fire_window(op, index);
        }
    }

    fn schedule_upkeep(&mut self, stream: u32) {
        let period = (1e9 / self.problem.graph.edge(stream).weight + 0.5) as u64;
        let gap = part_of(period, self.emission.upkeep_rng.exponential());
        self.event_queue.push(self.now + gap, Kind::Upkeep, stream);
    }

    /// Control messages leave at random times, from any of the sender's replicas.
    pub(super) fn send_upkeep(&mut self, stream: u32) {
        self.schedule_upkeep(stream);
        let graph = &self.problem.graph;
        let senders = graph.sender(graph.edge(stream)).replicas();
        let sender = senders.start + self.emission.upkeep_rng.below(senders.len());
        self.emission.begin_upkeep(sender, stream);
    }
}
