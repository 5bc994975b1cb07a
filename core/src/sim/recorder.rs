//! What a run has measured.
//!
//! After the warm-up, time is cut into [`BATCHES`] equal batches. When all are full and the interval
//! is still too wide, neighbours are merged and the run doubles. If the first batches are not typical,
//! all of it was warm-up, and measuring starts over.

use super::batches::{BATCHES, Batch, Batches, Estimate};
use super::histogram::Histogram;
use super::horizon::Schedule;
use super::message::Lineage;
use crate::arena::Arena;
use crate::{OperatorId, Problem};
use bytemuck::{Pod, Zeroable};

/// A trial is cut into this many batches, so that two trials can be compared stretch by stretch.
pub(super) const TRIAL_BATCHES: usize = 8;
/// Student's t for so many batches, at 97.5%.
const TRIAL_T: f32 = 2.36;
/// A mean is rough while its interval is wider than this fraction of it.
const ROUGH: f64 = 0.1;
/// Percentiles come from one sample a delivery, so a run does not end early with fewer.
const ENOUGH_DELIVERIES: u64 = 2_000;

/// End-to-end latency, over all (source message, path to a sink) pairs.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Latency {
    /// The mean.
    pub mean_ms: f64,
    /// Half the width of the mean's 95% confidence interval. Infinite with too little data.
    pub ci95_ms: f64,
    /// The median.
    pub p50_ms: f64,
    /// The 95th percentile.
    pub p95_ms: f64,
    /// The 99th percentile.
    pub p99_ms: f64,
    /// Firings of sinks that were measured.
    pub deliveries: u64,
}

/// The parts of the mean latency.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Breakdown {
    /// Computing and blocking in firings.
    pub running_ms: f64,
    /// Waiting for a replica, a core or a link.
    pub waiting_ms: f64,
    /// Being sent and in flight.
    pub wire_ms: f64,
    /// Waiting for a window to fill or close, or for the other inputs of a join.
    pub windows_ms: f64,
}

/// Where latency is measured, beside the mean over all sinks.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    Whole,
    Sinks,
    Operators,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Series {
    batches: Batches,
    histogram: Histogram,
    deliveries: u64,
    /// The first weight seen. The histogram's are relative to it, as they can outgrow an `f32`.
    unit: f64,
}

fn to_ms(nanos: f64) -> f64 {
    libm::round(nanos / 100.0) / 1e4
}

impl Series {
    #[inline]
    fn add(&mut self, batch: usize, weight: f64, latency: f64, sample: f32) {
        if self.deliveries == 0 {
            self.unit = 1.0 / weight;
        }
        self.deliveries += 1;
        self.batches.0[batch].weight += weight;
        self.batches.0[batch].latency += weight * latency;
        self.histogram.add(sample, ((weight * self.unit) as f32).clamp(1e-25, 1e25));
    }

    fn quantile_ms(&self, fraction: f64) -> Option<f64> {
        (self.deliveries > 0).then(|| to_ms(self.histogram.quantile(fraction)))
    }

    fn latency(&self, Estimate { mean, half_width, .. }: Estimate) -> Option<Latency> {
        if self.deliveries == 0 {
            return None;
        }
        let quantile = |fraction| to_ms(self.histogram.quantile(fraction));
        Some(Latency {
            mean_ms: to_ms(mean),
            ci95_ms: to_ms(half_width),
            p50_ms: quantile(0.50),
            p95_ms: quantile(0.95),
            p99_ms: quantile(0.99),
            deliveries: self.deliveries,
        })
    }
}

/// Weighted sums of the parts of the latency.
#[derive(Default)]
struct Sums {
    running: f64,
    wire: f64,
    window: f64,
    join: f64,
}

pub(super) struct Recorder<'a> {
    /// The whole, then each operator that is measured.
    series: &'a mut [Series],
    /// Each operator's series, or zero for none. Empty when sinks are not told apart.
    series_of: &'a mut [u16],
    sums: Sums,
    /// The batches' means in the trial with which others are paired.
    kept: [f32; TRIAL_BATCHES],
    schedule: Schedule,
    warming_up: bool,
    detail: Detail,
    batch: usize,
    batch_length: u64,
    batch_end: u64,
}

impl<'a> Recorder<'a> {
    pub fn carve(arena: &mut Arena<'a>, problem: &Problem, detail: Detail) -> Self {
        let operators = if detail == Detail::Whole { 0 } else { problem.operator_count() };
        let (series_of, mut count) = (arena.take(operators), 0);
        for (index, op) in problem.graph.ops[..operators].iter().enumerate() {
            if op.is_sink() || detail == Detail::Operators {
                count += 1;
                series_of.get_mut(index).into_iter().for_each(|series| *series = count);
            }
        }
        let series = arena.take_dirty(1 + usize::from(count));
        let (sums, kept, schedule) = Default::default();
        Self {
            series,
            series_of,
            sums,
            kept,
            schedule,
            warming_up: true,
            detail,
            batch: 0,
            batch_length: 0,
            batch_end: 0,
        }
    }

    pub fn reset(&mut self, schedule: &Schedule) {
        self.schedule = *schedule;
        (self.batch_length, self.batch_end) = (schedule.batch.max(1), schedule.warm_up);
        self.forget();
    }

    /// Takes all until the end of the batch in hand as warm-up.
    fn forget(&mut self) {
        bytemuck::fill_zeroes(self.series);
        (self.sums, self.warming_up, self.batch) = (Sums::default(), true, 0);
    }

    #[inline]
    pub fn has_every_operator(&self) -> bool {
        cfg!(feature = "tables") && self.detail == Detail::Operators
    }

    #[inline]
    pub fn record(&mut self, operator: u16, is_sink: bool, lineage: &Lineage, now: u64) {
        if self.warming_up {
            return;
        }
        let weight = lineage.weight;
        let (latency, sample) =
            ((now as i64 - lineage.born as i64) as f64, (now - lineage.sample) as i64 as f32);
        if let Some(&series) = self.series_of.get(usize::from(operator)) {
            self.series[usize::from(series)].add(self.batch, weight, latency, sample);
        }
        if !is_sink {
            return;
        }
        self.series[0].add(self.batch, weight, latency, sample);
        self.sums.running += weight * f64::from(lineage.running);
        self.sums.wire += weight * f64::from(lineage.wire);
        self.sums.window += weight * f64::from(lineage.window);
        self.sums.join += weight * f64::from(lineage.join);
    }

    /// Whether a batch has ended by `now`.
    #[inline]
    pub fn is_due(&self, now: u64) -> bool {
        now >= self.batch_end
    }

    /// Moves on to the batch that holds `now`. Returns whether the run can end instead.
    pub fn close_batches(&mut self, now: u64, may_start_over: bool) -> bool {
        while self.is_due(now) {
            if self.batch + 1 == BATCHES {
                if may_start_over && self.estimate().is_transient {
                    self.forget();
                } else if self.series[0].deliveries >= ENOUGH_DELIVERIES && self.has_converged() {
                    return true;
                } else {
                    self.series.iter_mut().for_each(|series| series.batches.halve());
                    (self.batch, self.batch_length) = (BATCHES / 2 - 1, self.batch_length * 2);
                }
            }
            self.batch += usize::from(!core::mem::take(&mut self.warming_up));
            self.batch_end += self.batch_length;
        }
        false
    }

    /// Over all sinks. The interval allows for rare windows that the run may have missed.
    #[inline(never)]
    fn estimate(&self) -> Estimate {
        self.series[0]
            .batches
            .estimate(self.batch + 1, self.schedule.rare_windows / self.batch_end as f32)
    }

    pub fn is_rough(&self) -> bool {
        let Estimate { mean, half_width, .. } = self.estimate();
        self.series[0].deliveries == 0 || half_width > ROUGH * mean + 1.0
    }

    pub fn has_converged(&self) -> bool {
        let Estimate { mean, half_width, .. } = self.estimate();
        let long_enough =
            self.batch >= BATCHES / 2 && self.batch_length >= self.schedule.independent_batch;
        let precision = f64::from(self.schedule.precision);
        long_enough && precision > 0.0 && half_width <= precision * mean + 1.0
    }

    pub fn overall(&self) -> Option<Latency> {
        self.series[0].latency(self.estimate())
    }

    pub fn quantile_ms(&self, fraction: f64) -> Option<f64> {
        self.series[0].quantile_ms(fraction)
    }

    fn series_at(&self, operator: OperatorId) -> Option<&Series> {
        let series = self.series_of.get(operator.index()).filter(|&&series| series != 0)?;
        Some(&self.series[usize::from(*series)])
    }

    pub fn at_sink(&self, sink: OperatorId) -> Option<Latency> {
        let series = self.series_at(sink)?;
        series.latency(series.batches.estimate(self.batch + 1, 0.0))
    }

    pub fn at_sinks(&self, sinks: &mut dyn Iterator<Item = OperatorId>) -> Option<Latency> {
        let reached = sinks.filter_map(|sink| self.series_at(sink));
        let mut reached = reached.filter(|series| series.deliveries > 0);
        let mut all = *reached.next()?;
        for series in reached {
            all.deliveries += series.deliveries;
            all.histogram.merge(&series.histogram, (all.unit / series.unit) as f32);
            for (sum, batch) in all.batches.0.iter_mut().zip(&series.batches.0) {
                (sum.weight, sum.latency) =
                    (sum.weight + batch.weight, sum.latency + batch.latency);
            }
        }
        all.latency(all.batches.estimate(self.batch + 1, 0.0))
    }

    pub fn quantile_at_ms(&self, operator: OperatorId, fraction: f64) -> Option<f64> {
        self.series_at(operator)?.quantile_ms(fraction)
    }

    pub fn keep_trial(&mut self) {
        self.kept = self.first_means();
    }

    pub fn paired_noise(&self) -> f32 {
        let (count, mut sum, mut squares) = (TRIAL_BATCHES as f32, 0.0, 0.0);
        for (one, other) in self.first_means().iter().zip(&self.kept) {
            (sum, squares) = (sum + (one - other), squares + (one - other) * (one - other));
        }
        TRIAL_T * libm::sqrtf((squares - sum * sum / count).abs() / (count * (count - 1.0)))
    }

    fn first_means(&self) -> [f32; TRIAL_BATCHES] {
        let batches = &self.series[0].batches.0;
        core::array::from_fn(|nth| (batches[nth].latency / batches[nth].weight) as f32)
    }

    pub fn mean_outside_windows(&self) -> Option<f64> {
        let total = Some(self.series[0].batches.total()).filter(|total| total.weight > 0.0)?;
        Some((total.latency - self.sums.window) / total.weight)
    }

    pub fn breakdown(&self) -> Breakdown {
        let (Batch { weight, latency }, Sums { running, wire, window, join }) =
            (self.series[0].batches.total(), &self.sums);
        if weight == 0.0 {
            return Breakdown::default();
        }
        // The parts are carried as `f32`, so a remainder in their last digits is no wait.
        let waiting =
            Some(latency - running - wire - window - join).filter(|&rest| rest > latency * 1e-6);
        Breakdown {
            running_ms: to_ms(running / weight),
            waiting_ms: to_ms(waiting.unwrap_or(0.0) / weight),
            wire_ms: to_ms(wire / weight),
            windows_ms: to_ms((window + join) / weight),
        }
    }
}
