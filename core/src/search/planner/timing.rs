//! When messages are done with at each replica, in closed form: one pass down the graph.

use crate::eval::Evaluator;
use crate::eval::{Ages, Delay};
use crate::model::graph::Graph;
use bytemuck::{Pod, Zeroable};
use core::cell::Cell;

const NO_SENDER: u64 = u64::MAX;

/// The age of the messages that leave a replica, in milliseconds.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Finish {
    weight: f64,
    /// Weighted sums of the age and of its square.
    sum: f64,
    squares: f64,
    /// By the slowest path. It is negative where nothing arrives.
    pub slowest: f64,
    /// Of the waits on that path.
    variance: f64,
    sender: u64,
}

impl Finish {
    const NEVER: Self = Self {
        weight: 0.0,
        sum: 0.0,
        squares: 0.0,
        slowest: -1.0,
        variance: 0.0,
        sender: NO_SENDER,
    };

    /// The replica before it on the slowest path.
    pub fn sender(&self) -> Option<usize> {
        (self.sender != NO_SENDER).then_some(self.sender as usize)
    }

    /// The mean age over some replicas, if any message reaches them.
    pub fn mean_of(finishes: &[Self]) -> Option<f64> {
        let weight: f64 = finishes.iter().map(|finish| finish.weight).sum();
        (weight > 0.0).then(|| finishes.iter().map(|finish| finish.sum).sum::<f64>() / weight)
    }

    fn delayed(self, mean: f64, variance: f64) -> Self {
        Self {
            sum: self.sum + self.weight * mean,
            squares: self.squares + 2.0 * mean * self.sum + self.weight * (mean * mean + variance),
            slowest: self.slowest + mean,
            variance: self.variance + variance,
            ..self
        }
    }

    fn sent_by(self, sender: usize) -> Self {
        Self { sender: sender as u64, ..self }
    }

    /// A guess at a high percentile: so many deviations above the mean, but never past the slowest path's.
    pub fn tail(&self, deviations: f64) -> f64 {
        let mean = self.sum / self.weight;
        let spread = libm::sqrt((self.squares / self.weight - mean * mean).max(0.0));
        (mean + deviations * spread).min(self.slowest + deviations * libm::sqrt(self.variance))
    }
}

impl Ages for Finish {
    const NONE: Self = Self::NEVER;

    /// Most messages do not queue at all, so a wait varies by more than its mean.
    fn after(self, delay: Delay) -> Self {
        self.delayed(delay.total_ms, 2.0 * delay.queued_ms * delay.queued_ms)
    }

    fn merge(&mut self, other: &Self, weight: f64) {
        let scale = weight.max(1e-30) / other.weight;
        self.weight += scale * other.weight;
        self.sum += scale * other.sum;
        self.squares += scale * other.squares;
        if other.slowest > self.slowest {
            (self.slowest, self.variance, self.sender) =
                (other.slowest, other.variance, other.sender);
        }
    }
}

/// Each operator's mean wait for its window. Messages that descend from one firing come together,
/// and so do not wait for each other. `sharing` is how many of an operator's replicas share them.
pub(super) fn window_waits(graph: &Graph, sharing: &dyn Fn(usize) -> u16, waits_ms: &mut [f64]) {
    // At first they hold how many of each operator's messages come together.
    for index in (0..graph.ops.len()).map(|position| graph.ordered(position)) {
        let op = &graph.ops[index];
        let bursts = graph.incoming_data(op).map(|edge| {
            let sender = graph.sender(edge);
            let firings = if sender.window > 0 {
                1.0
            } else {
                waits_ms[usize::from(edge.from)] / f64::from(sender.inputs)
            };
            graph.rate(edge) / op.arrivals * (firings.max(1.0) * graph.copies(edge)).max(1.0)
        });
        waits_ms[index] = bursts.sum();
    }
    for (index, (op, wait_ms)) in graph.ops.iter().zip(waits_ms).enumerate() {
        let (inputs, sharing) = (f64::from(op.inputs), f64::from(sharing(index)));
        let lacking = (inputs - (*wait_ms / sharing).max(1.0)).max(0.0);
        let part = if op.inputs == 1 {
            1.0
        } else {
            sharing / f64::from(op.replica_count) * lacking / (inputs - 1.0)
        };
        *wait_ms = 1e3 * graph.window_wait_s(op) * part;
    }
}

/// Fills in each replica's finish, and returns that of all sinks together. It follows the messages
/// of every source, or of `only` one. With no `windows_ms`, nothing waits in a window.
pub(super) fn propagate(
    ledger: &mut Evaluator,
    windows_ms: &[f64],
    only: Option<usize>,
    finishes: &mut [Finish],
) -> Finish {
    let (graph, mut all, mut effort) = (&ledger.problem.graph, Finish::NEVER, 0);
    finishes.fill(Finish::NEVER);
    for index in (0..graph.ops.len()).map(|position| graph.ordered(position)) {
        let (op, window_ms) = (&graph.ops[index], windows_ms.get(index).copied().unwrap_or(0.0));
        for replica in op.replicas() {
            if op.is_source() && only.is_none_or(|only| only == index) {
                finishes[replica] = Finish { weight: 1.0, slowest: 0.0, ..Finish::NEVER };
            } else if finishes[replica].weight == 0.0 {
                continue;
            }
            let finish = finishes[replica]
                .delayed(window_ms, window_ms * window_ms / 3.0)
                .after(ledger.firing_delay(replica));
            finishes[replica] = finish;
            if op.is_sink() {
                all.merge(&finish.sent_by(replica), ledger.share_of(replica));
            }
            for &stream in graph.outgoing_data(op).iter().filter(|&&stream| !ledger.is_wide(stream))
            {
                ledger.each_delivery(graph.edge(stream), replica, |receiver, share, delay| {
                    finishes[receiver].merge(&finish.after(delay).sent_by(replica), share);
                    effort += 1;
                });
            }
        }
        for &stream in graph.outgoing_data(op).iter().filter(|&&stream| ledger.is_wide(stream)) {
            let finishes = Cell::from_mut(&mut *finishes).as_slice_of_cells();
            let share = graph.edge(stream).share as f64 / crate::fixed::ONE as f64;
            let sent = |sender: usize| {
                Some(finishes[sender].get().sent_by(sender)).filter(|finish| finish.weight > 0.0)
            };
            ledger.each_arrival(stream, &sent, &mut |receiver, arrived, part| {
                let mut finish = finishes[receiver].get();
                finish.merge(arrived, share * part);
                finishes[receiver].set(finish);
                effort += 4;
            });
        }
    }
    ledger.effort += effort + finishes.len() as u64;
    all
}
