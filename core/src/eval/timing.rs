//! When messages are done with at each replica, in closed form. After a move, only the operators
//! that it touched and those downstream of them are timed again.

use super::terms::Change;
use super::{Ages, Delay, Evaluator};
use crate::arena::Arena;
use crate::features::{GOALS, Kept, RULES};
use crate::model::graph::{Edge, Graph};
use crate::model::network::PER_NODE;
use crate::{NodeId, Problem, fixed};
use bytemuck::{Pod, Zeroable};
use core::cell::Cell;

/// The position of an operator whose finish nobody asks for.
const UNWATCHED: u16 = u16::MAX;

const NO_SENDER: u32 = u32::MAX;
/// Only percentiles and the limit on pending acks need more than the slowest path.
const HAS_MOMENTS: bool = GOALS.is_on || RULES.is_on;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Moments {
    weight: f64,
    /// Weighted sums of the age and of its square.
    sum: f64,
    squares: f64,
    /// Of the waits on the slowest path.
    variance: f64,
}

/// The age of the messages that leave a replica, in milliseconds.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct Finish {
    moments: [Moments; HAS_MOMENTS as usize],
    /// By the slowest path. It is negative where nothing arrives.
    pub slowest: f64,
    sender: u32,
}

impl Moments {
    const ZERO: Self = Self { weight: 0.0, sum: 0.0, squares: 0.0, variance: 0.0 };
}

impl Finish {
    const NEVER: Self =
        Self { moments: [Moments::ZERO; HAS_MOMENTS as usize], slowest: -1.0, sender: NO_SENDER };
    const START: Self = Self {
        moments: [Moments { weight: 1.0, ..Moments::ZERO }; HAS_MOMENTS as usize],
        slowest: 0.0,
        sender: NO_SENDER,
    };

    #[inline(always)]
    fn moments(&self) -> Moments {
        self.moments.value()
    }

    #[inline(always)]
    fn with_moments(self, moments: Moments) -> Self {
        Self { moments: Kept::keep(moments), ..self }
    }

    #[inline(always)]
    fn is_reached(&self) -> bool {
        self.slowest >= 0.0
    }

    /// The replica before it on the slowest path.
    pub fn sender(&self) -> Option<usize> {
        (self.sender != NO_SENDER).then_some(self.sender as usize)
    }

    /// The mean age over some replicas, if any message reaches them.
    pub fn mean_of(finishes: &[Self]) -> Option<f64> {
        let weight: f64 = finishes.iter().map(|finish| finish.moments().weight).sum();
        (weight > 0.0)
            .then(|| finishes.iter().map(|finish| finish.moments().sum).sum::<f64>() / weight)
    }

    /// Of the messages of several replicas together.
    pub fn of_all(finishes: &[Self]) -> Self {
        let mut all = Self::NEVER;
        finishes
            .iter()
            .filter(|finish| finish.is_reached())
            .for_each(|finish| all.merge(finish, finish.moments().weight));
        all
    }

    fn delayed(self, mean: f64, variance: f64) -> Self {
        let Moments { weight, sum, squares, .. } = self.moments();
        Self { slowest: self.slowest + mean, ..self }.with_moments(Moments {
            weight,
            sum: sum + weight * mean,
            squares: squares + 2.0 * mean * sum + weight * (mean * mean + variance),
            variance: self.moments().variance + variance,
        })
    }

    fn sent_by(self, sender: usize) -> Self {
        Self { sender: sender as u32, ..self }
    }

    /// A guess at a high percentile: so many deviations above the mean, but never past the slowest path's.
    pub fn tail(&self, deviations: f64) -> f64 {
        let Moments { weight, sum, squares, variance } = self.moments();
        let mean = sum / weight;
        let spread = libm::sqrt((squares / weight - mean * mean).max(0.0));
        (mean + deviations * spread).min(self.slowest + deviations * libm::sqrt(variance))
    }
}

impl Ages for Finish {
    const NONE: Self = Self::NEVER;

    /// Most messages do not queue at all, so a wait varies by more than its mean.
    fn after(self, delay: Delay) -> Self {
        self.delayed(delay.total_ms, 2.0 * delay.queued_ms * delay.queued_ms)
    }

    fn merge(&mut self, other: &Self, weight: f64) {
        let (mut own, theirs) = (self.moments(), other.moments());
        let scale = weight.max(1e-30) / theirs.weight;
        own.weight += scale * theirs.weight;
        own.sum += scale * theirs.sum;
        own.squares += scale * theirs.squares;
        if other.slowest > self.slowest {
            (self.slowest, own.variance, self.sender) =
                (other.slowest, theirs.variance, other.sender);
        }
        *self = self.with_moments(own);
    }
}

/// Bursts leave a window short by a multiple of this. It is 1 unless they all have one size.
fn common_divisor(burst: f64, inputs: u32) -> f64 {
    let is_whole = burst >= 1.0 && (burst - libm::round(burst)).abs() < 1e-6;
    let (mut one, mut other) = (inputs, if is_whole { libm::round(burst) as u32 } else { 1 });
    while other != 0 {
        (one, other) = (other, one % other);
    }
    one.into()
}

/// Each operator's mean wait for its window. Messages that descend from one firing come together,
/// and so do not wait for each other. `sharing` is how many of an operator's replicas share them.
pub(crate) fn window_waits(graph: &Graph, sharing: &dyn Fn(usize) -> u16, waits_ms: &mut [f64]) {
    // At first they hold how many of each operator's messages come together.
    for index in (0..graph.ops.len()).map(|position| graph.ordered(position)) {
        let op = &graph.ops[index];
        let bursts = graph.incoming_data(op).map(|edge| {
            let sender = graph.sender(edge);
            let firings = if sender.window() > 0 {
                1.0
            } else {
                waits_ms[usize::from(edge.from)] / f64::from(sender.inputs)
            };
            graph.rate(edge) / op.arrivals
                * (firings.max(1.0) * graph.all_copies(edge))
                    .max(1.0 + 2.0 * f64::from(graph.burst_ahead(edge)))
        });
        waits_ms[index] =
            if op.is_source() { graph.dynamics(op).burst.into() } else { bursts.sum() };
    }
    for (index, (op, wait_ms)) in graph.ops.iter().zip(waits_ms).enumerate() {
        let (inputs, sharing) = (f64::from(op.inputs), f64::from(sharing(index)));
        let lacking = inputs - common_divisor(*wait_ms / sharing, op.inputs);
        let part = if op.inputs == 1 {
            1.0
        } else {
            sharing / f64::from(op.replica_count) * lacking / (inputs - 1.0)
        };
        *wait_ms = 1e3 * graph.filling_wait_s(op) * part;
        if op.is_join() && op.share > 0 {
            // A faster stream's newest messages came within a shorter time.
            let kept = |edge: &Edge| graph.kept(edge) * edge.share as f64 / op.share as f64;
            *wait_ms *= graph.incoming_data(op).map(kept).sum::<f64>();
        }
        if op.is_dynamic() {
            *wait_ms += 1e3 * graph.holding_wait_s(op, sharing / f64::from(op.replica_count));
        }
    }
}

/// The same, with the wait for a join's partners. That is an estimate, and so has no place in a bound.
pub(crate) fn gathering_waits(graph: &Graph, sharing: &dyn Fn(usize) -> u16, waits_ms: &mut [f64]) {
    window_waits(graph, sharing, waits_ms);
    for (index, op) in graph.ops.iter().enumerate().filter(|(_, op)| op.is_join()) {
        waits_ms[index] += 1e3 * super::joins::partner_wait_s(graph, op, sharing(index));
    }
}

/// The finish of each replica that is upstream of an operator of interest.
pub(crate) struct Timing<'a> {
    finishes: &'a mut [Finish],
    /// The wait for each operator's window or partners.
    pub windows_ms: &'a mut [f64],
    /// Each operator's position in topological order, or [`UNWATCHED`].
    positions: &'a mut [u16],
    /// One bit for each position whose finishes are out of date.
    stale: &'a mut [u64],
    is_all_stale: bool,
    /// The one source whose messages are followed, if not those of all.
    pub only_source: Option<usize>,
}

impl<'a> Timing<'a> {
    pub fn carve(arena: &mut Arena<'a>, problem: &Problem) -> Self {
        let operators = problem.operator_count();
        Self {
            finishes: arena.take(problem.replica_count()),
            windows_ms: arena.take(operators),
            positions: arena.take(operators),
            stale: arena.take(operators.div_ceil(64)),
            is_all_stale: true,
            only_source: None,
        }
    }

    /// Starts over, for the operators that `is_wanted` picks.
    pub fn watch(&mut self, graph: &Graph, is_wanted: impl Fn(usize) -> bool) {
        for position in (0..graph.ops.len()).rev() {
            let index = graph.ordered(position);
            let mut streams = graph.outgoing_data(&graph.ops[index]).iter();
            let is_watched = is_wanted(index)
                || streams.any(|&stream| self.is_watched(graph.edge(stream).to.into()));
            self.positions[index] = if is_watched { position as u16 } else { UNWATCHED };
        }
        gathering_waits(graph, &|index| graph.ops[index].replica_count, self.windows_ms);
        self.forget();
    }

    /// Notes that all finishes are out of date.
    pub fn forget(&mut self) {
        self.is_all_stale = true;
    }

    fn is_watched(&self, operator: usize) -> bool {
        self.positions[operator] != UNWATCHED
    }

    /// Notes that an operator's finishes are out of date.
    #[inline]
    pub fn touch(&mut self, operator: usize) {
        if self.is_watched(operator) {
            let position = self.positions[operator] as usize;
            self.stale[position / 64] |= 1 << (position % 64);
        }
    }

    /// The same for the first operator on the slowest path to one. An update goes on downstream from there.
    pub fn touch_slowest_path(&mut self, graph: &Graph, operator: usize) {
        let finishes = &*self.finishes;
        let path = core::iter::successors(Some(graph.ops[operator].replicas().start), |&replica| {
            finishes[replica].sender()
        });
        if let Some(first) = path.last() {
            self.touch(graph.owner[first].into());
        }
    }

    /// Notes which finishes a change in the evaluator puts out of date.
    pub fn note(&mut self, evaluator: &Evaluator, change: Change) {
        let Problem { graph, network, .. } = evaluator.problem;
        match change {
            Change::Inflow(replica) => self.touch(graph.owner[replica].into()),
            Change::Load(_) if self.is_all_stale || !evaluator.problem.is_queued() => {}
            // Nothing records which streams cross a site or a link.
            Change::Load(resource) if resource >= network.first_site_resource => {
                self.is_all_stale = true
            }
            Change::Load(resource) => {
                let residents = evaluator.residents.on(NodeId::at(resource / PER_NODE));
                residents.for_each(|replica| self.touch(graph.owner[replica].into()));
            }
        }
    }

    /// Times what is out of date, and tells `timed` of each such operator. Returns the effort.
    pub fn update(
        &mut self,
        evaluator: &Evaluator,
        mut timed: impl FnMut(usize, &[Finish]),
    ) -> u64 {
        let (graph, mut effort) = (&evaluator.problem.graph, self.stale.len() as u64 / 8);
        if core::mem::take(&mut self.is_all_stale) {
            self.stale.fill(0);
            (0..graph.ops.len()).for_each(|operator| self.touch(operator));
        }
        for word in 0..self.stale.len() {
            while self.stale[word] != 0 {
                let index = graph.ordered(64 * word + self.stale[word].trailing_zeros() as usize);
                self.stale[word] &= self.stale[word] - 1;
                effort += self.time(evaluator, index);
                let op = &graph.ops[index];
                timed(index, &self.finishes[op.replicas()]);
                for &stream in graph.outgoing_data(op) {
                    self.touch(graph.edge(stream).to.into());
                }
            }
        }
        effort
    }

    /// Times one operator from those that feed it, and returns the effort.
    fn time(&mut self, evaluator: &Evaluator, index: usize) -> u64 {
        let (graph, finishes) = (&evaluator.problem.graph, &mut *self.finishes);
        let (op, window_ms) = (&graph.ops[index], self.windows_ms[index]);
        let is_origin = op.is_source() && self.only_source.is_none_or(|only| only == index);
        finishes[op.replicas()].fill(if is_origin { Finish::START } else { Finish::NEVER });
        let mut effort = op.replicas().len() as u64;
        let cells = Cell::from_mut(&mut *finishes).as_slice_of_cells();
        let sent =
            |sender: usize| Some(cells[sender].get().sent_by(sender)).filter(Finish::is_reached);
        for &stream in graph.incoming(op).iter().filter(|&&stream| !graph.edge(stream).is_control())
        {
            let share = graph.edge(stream).share as f64 / fixed::ONE as f64;
            effort += graph.sender(graph.edge(stream)).replicas().len() as u64 / 2;
            evaluator.each_arrival(stream, &sent, &mut |receiver, arrived, part| {
                let mut finish = cells[receiver].get();
                finish.merge(arrived, share * part);
                cells[receiver].set(finish);
                effort += 1;
            });
        }
        for (replica, finish) in op.replicas().zip(&mut finishes[op.replicas()]) {
            if finish.is_reached() {
                let gathered = finish.delayed(window_ms, window_ms * window_ms / 3.0);
                *finish = gathered.after(evaluator.firing_delay(replica));
            }
        }
        // A delay takes about four times as long to work out as a term of the cost.
        4 * effort
    }

    /// The finishes of some replicas, as of the last update.
    pub fn of(&self, replicas: core::ops::Range<usize>) -> &[Finish] {
        &self.finishes[replicas]
    }

    /// The finish of all sinks together, which must be watched.
    pub fn of_sinks(&self, evaluator: &Evaluator) -> Finish {
        let sinks = evaluator.problem.graph.ops.iter().filter(|op| op.is_sink());
        let mut all = Finish::NEVER;
        for replica in sinks.flat_map(|op| op.replicas()) {
            if self.finishes[replica].is_reached() {
                all.merge(&self.finishes[replica].sent_by(replica), evaluator.share_of(replica));
            }
        }
        all
    }
}
