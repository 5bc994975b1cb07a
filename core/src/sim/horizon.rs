//! How long to warm up and to measure. Some windows fire once in minutes, so this follows from the
//! problem's own time scales.

use super::batches::BATCHES;
use super::recorder::TRIAL_BATCHES;
use super::{END_OF_TIME, Simulator};
use crate::Problem;
use crate::fixed::{self, PS_PER_S};
use crate::model::graph::{Edge, Op};

/// Times are in nanoseconds of simulated time.
#[derive(Clone, Copy, Default)]
pub(super) struct Schedule {
    pub warm_up: u64,
    /// The first length of a batch.
    pub batch: u64,
    /// Shorter batches may miss a rare window, so their agreement proves nothing.
    pub independent_batch: u64,
    pub until: u64,
    pub events: u64,
    pub precision: f32,
    /// Over the length of the run, this bounds what it misses of the windows that outlast the warm-up.
    pub rare_windows: f32,
}

/// A few digits are enough here, and a Cortex-M4F has only `f32` in hardware.
pub(super) struct Horizon {
    events_per_s: f32,
    /// Seconds for a message to get through, on the ways that most of them take.
    main_s: f32,
    /// The same, on all ways that add noticeably to the mean.
    full_s: f32,
    /// The longest window on the main ways.
    window_s: f32,
    /// The closed form's mean, without windows.
    cost_s: f32,
}

#[inline(never)]
fn nanos(seconds: f32) -> u64 {
    ((seconds * 1e9) as u64).min(END_OF_TIME)
}

fn seconds(picos: u64) -> f32 {
    picos as f32 / PS_PER_S as f32
}

/// As if every hop were remote, so that it holds for any placement.
fn events_per_s(problem: &Problem) -> f32 {
    let graph = &problem.graph;
    let timers = |op: &Op| {
        if op.window() > 0 {
            f32::from(op.replica_count) * 1e9 / graph.pane_time(op) as f32
        } else {
            0.0
        }
    };
    let at_ops = graph.ops.iter().map(|op| {
        op.firings as f32 + timers(op) + if op.is_source() { op.arrivals as f32 } else { 0.0 }
    });
    let per_message = |control: bool| match (problem.is_queued(), control) {
        (false, true) => 0.0,
        (false, false) => 1.0,
        (true, false) => 2.0,
        (true, true) => 4.0,
    };
    at_ops
        .chain(
            graph.edges.iter().map(|edge| graph.rate(edge) as f32 * per_message(edge.is_control())),
        )
        .sum()
}

impl Horizon {
    /// Enough events to see the main ways deliver, and their windows fire a few times.
    pub fn least_events(&self) -> u64 {
        (self.events_per_s * (2.0 * self.main_s + 6.0 * self.window_s)) as u64
    }

    pub fn schedule(&self, problem: &Problem, events: u64, precision: f64) -> Schedule {
        let affordable_s = events as f32 / self.events_per_s;
        let batch_s = self.full_s.max(256.0 / self.events_per_s);
        // Until the slow ways deliver, only the quick messages are seen. No figure is better than theirs.
        let warm_up_s =
            (2.0 * batch_s).min(affordable_s / 4.0).max(self.main_s).max(2.0 * self.cost_s);
        let missed = problem.graph.ops.iter().map(|op| {
            let wait_s = problem.graph.window_wait_s(op) as f32;
            if 2.0 * wait_s > warm_up_s {
                fixed::real(op.share) * 2e18 * wait_s * wait_s
            } else {
                0.0
            }
        });
        Schedule {
            warm_up: nanos(warm_up_s),
            batch: nanos(batch_s.min(affordable_s / (2 * BATCHES) as f32)),
            independent_batch: nanos(self.full_s / 2.0),
            until: END_OF_TIME,
            events,
            precision: precision as f32,
            rare_windows: missed.sum(),
        }
    }

    /// The warm-up is as long as two batches.
    pub fn trial(problem: &Problem, events: u64) -> Schedule {
        const PARTS: u64 = TRIAL_BATCHES as u64 + 2;
        let batch =
            nanos(events as f32 / events_per_s(problem) / PARTS as f32).min(END_OF_TIME / PARTS);
        Schedule {
            warm_up: 2 * batch,
            batch,
            until: PARTS * batch,
            events: events.saturating_mul(4),
            ..Schedule::default()
        }
    }
}

impl Simulator<'_, '_> {
    /// Finds the longest times through the operators that matter. The times up to each operator
    /// are kept in the memory of the replicas' table, which is only filled when the run starts.
    pub(super) fn horizon(&mut self) -> Horizon {
        let (graph, network) = (&self.problem.graph, &self.problem.network);
        let cost_s = seconds(self.evaluator.loads.cost() as u64);
        let mean_s = cost_s + self.problem.window_wait_ms() as f32 / 1e3;
        let replicas = core::mem::take(&mut self.replicas);
        let times_to: &mut [[f32; 2]] = bytemuck::try_cast_slice_mut(replicas).unwrap_or_default();
        let (mut longest, mut window_s) = ([0f32; 2], 0f32);
        for op in (0..graph.ops.len()).map(|position| &graph.ops[graph.ordered(position)]) {
            let (first, mut times_s) = (op.replicas().start, [0f32; 2]);
            for edge in graph.incoming_data(op) {
                let before = times_to[usize::from(edge.first_sender())];
                let transfer_s = seconds(self.slowest_transfer(edge));
                times_s = [0, 1].map(|way| times_s[way].max(before[way] + transfer_s));
            }
            let inverse_mips = graph.inverse_mips(op, network.node(self.evaluator.at[first]));
            let (share, wait_s) = (fixed::real(op.share), graph.window_wait_s(op) as f32);
            let filling_s = if op.is_join() { graph.firing_gap_s(op) as f32 } else { 2.0 * wait_s };
            let own_s = filling_s + seconds(fixed::scale(op.work, inverse_mips) + op.blocking);
            let matters = [share >= 0.05, share >= 0.01 || share * wait_s >= 0.002 * mean_s];
            window_s = if matters[0] { window_s.max(filling_s) } else { window_s };
            for way in 0..2 {
                times_s[way] = if matters[way] { times_s[way] + own_s } else { 0.0 };
                longest[way] = longest[way].max(times_s[way]);
            }
            times_to[first] = times_s;
        }
        self.replicas = replicas;
        let [main_s, full_s] = longest;
        Horizon { events_per_s: events_per_s(self.problem), main_s, full_s, window_s, cost_s }
    }

    /// The longest that a stream takes, of the ways to its first receiver and from its first sender.
    fn slowest_transfer(&self, edge: &Edge) -> u64 {
        let (graph, at) = (&self.problem.graph, &self.evaluator.at);
        let (senders, receivers) =
            (graph.sender(edge).replicas(), edge.targets(graph.receiver(edge)));
        let mut slowest = 0;
        for nth in 0..senders.len() + receivers.len() {
            let (sender, receiver) = match nth.checked_sub(senders.len()) {
                None => (senders.start + nth, receivers.start),
                Some(nth) => (senders.start, receivers.start + nth),
            };
            let transfer = self.problem.network.transfer(edge.size, at[sender], at[receiver]);
            if transfer > slowest
                && (edge.is_nearest() || self.evaluator.local_ways(edge, sender) == 0)
            {
                slowest = transfer;
            }
        }
        slowest
    }

    /// A guess at the messages that a run needs room for: by Little's law, with slack.
    pub(super) fn messages_wanted(&self) -> usize {
        let graph = &self.problem.graph;
        let in_flight = graph.edges.iter().map(|edge| {
            let [from, to] = [edge.first_sender(), edge.first_receiver()]
                .map(|replica| self.evaluator.at[usize::from(replica)]);
            graph.rate(edge) * self.problem.network.transfer(edge.size, from, to) as f64 / PS_PER_S
        });
        let estimate = (1.5 * in_flight.sum::<f64>()) as usize;
        estimate
            .saturating_add(4 * self.problem.replica_count() + 16)
            .max(self.pool.capacity().saturating_mul(2))
    }
}
