//! How long to warm up and to measure. Some windows fire once in minutes, so this follows from the
//! problem's own time scales.

use super::recorder::BATCHES;
use super::{END_OF_TIME, Simulator};
use crate::Problem;
use crate::fixed::{self, PS_PER_S};
use crate::model::graph::Op;

/// All in nanoseconds of simulated time, but for `events` and `precision`.
#[derive(Clone, Copy, Default)]
pub(super) struct Schedule {
    pub warm_up: u64,
    /// The first length of a batch.
    pub batch: u64,
    /// Shorter batches may miss a rare window, so their agreement proves nothing.
    pub independent_batch: u64,
    pub until: u64,
    pub events: u64,
    pub precision: f64,
}

pub(super) struct Horizon {
    events_per_s: f64,
    /// Seconds for a message to get through, on the ways that most of them take.
    main_s: f64,
    /// The same, on all ways that add noticeably to the mean.
    full_s: f64,
}

fn nanos(seconds: f64) -> u64 {
    ((seconds * 1e9) as u64).min(END_OF_TIME)
}

/// As if every hop were remote, so that it holds for any placement.
fn events_per_s(problem: &Problem) -> f64 {
    let graph = &problem.graph;
    let timers = |op: &Op| {
        if op.window > 0 { f64::from(op.replica_count) * 1e9 / op.window as f64 } else { 0.0 }
    };
    let at_ops = graph
        .ops
        .iter()
        .map(|op| op.firings + timers(op) + if op.is_source() { op.arrivals } else { 0.0 });
    let per_message = |control: bool| match (problem.is_queued(), control) {
        (false, true) => 0.0,
        (false, false) => 1.0,
        (true, false) => 2.0,
        (true, true) => 4.0,
    };
    at_ops
        .chain(graph.edges.iter().map(|edge| graph.rate(edge) * per_message(edge.is_control())))
        .sum()
}

impl Horizon {
    /// Enough events to see the main windows fire a few times.
    pub fn least_events(&self) -> u64 {
        (self.events_per_s * self.main_s * 8.0) as u64
    }

    pub fn schedule(&self, events: u64, precision: f64) -> Schedule {
        let affordable_s = events as f64 / self.events_per_s;
        let batch_s = self.full_s.max(256.0 / self.events_per_s);
        Schedule {
            warm_up: nanos((2.0 * batch_s).min(affordable_s / 4.0)),
            batch: nanos(batch_s.min(affordable_s / (2 * BATCHES) as f64)),
            independent_batch: nanos(self.full_s / 2.0),
            until: END_OF_TIME,
            events,
            precision,
        }
    }

    pub fn trial(problem: &Problem, events: u64) -> Schedule {
        let until = nanos(events as f64 / events_per_s(problem));
        Schedule {
            warm_up: until / 5,
            batch: until,
            until,
            events: events.saturating_mul(4),
            ..Schedule::default()
        }
    }
}

impl Simulator<'_, '_> {
    pub(super) fn horizon(&mut self) -> Horizon {
        let graph = &self.problem.graph;
        let mean_s = (self.evaluator.loads.cost() as f64 / fixed::PS_PER_MS
            + self.problem.window_wait_ms())
            / 1e3;
        let share = |op: &Op| f64::from(fixed::real(op.share));
        Horizon {
            events_per_s: events_per_s(self.problem),
            main_s: self.longest_way(|op| share(op) >= 0.05),
            full_s: self.longest_way(|op| {
                share(op) * graph.window_wait_s(op) >= 0.002 * mean_s || share(op) >= 0.01
            }),
        }
    }

    /// The longest time through the operators that matter. Each operator's first replica lends its
    /// backlog, not yet in use, to hold the time up to there.
    fn longest_way(&mut self, matters: impl Fn(&Op) -> bool) -> f64 {
        let (graph, network) = (&self.problem.graph, &self.problem.network);
        let mut longest = 0.0;
        for op in (0..graph.ops.len()).map(|position| &graph.ops[graph.ordered(position)]) {
            let (first, mut time_s) = (op.replicas().start, 0.0);
            if matters(op) {
                let node = self.evaluator.at[first];
                let before = graph.incoming_data(op).map(|edge| {
                    let sender = usize::from(edge.first_sender);
                    let transfer = network.transfer(edge.size, self.evaluator.at[sender], node);
                    bytemuck::cast::<_, f64>(self.replicas[sender].backlog)
                        + transfer as f64 / PS_PER_S
                });
                let running = fixed::scale(op.work, network.node(node).inverse_mips) + op.blocking;
                let filling = if op.is_join() {
                    graph.firing_gap_s(op)
                } else {
                    2.0 * graph.window_wait_s(op)
                };
                time_s = before.fold(0.0, f64::max) + filling + running as f64 / PS_PER_S;
            }
            self.replicas[first].backlog = bytemuck::cast(time_s);
            longest = time_s.max(longest);
        }
        longest
    }

    /// A guess at the messages that a run needs room for: by Little's law, with slack.
    pub(super) fn messages_wanted(&self) -> usize {
        let graph = &self.problem.graph;
        let in_flight = graph.edges.iter().map(|edge| {
            let [from, to] = [edge.first_sender, edge.first_receiver]
                .map(|replica| self.evaluator.at[usize::from(replica)]);
            graph.rate(edge) * self.problem.network.transfer(edge.size, from, to) as f64 / PS_PER_S
        });
        let estimate = (1.5 * in_flight.sum::<f64>()) as usize;
        estimate
            .saturating_add(4 * self.problem.replica_count() + 16)
            .max(self.pool.capacity().saturating_mul(2))
    }
}
