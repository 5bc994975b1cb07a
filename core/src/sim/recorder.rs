//! Latency statistics, by the method of batch means.
//!
//! After the warm-up, time is cut into [`BATCHES`] equal batches. When all are full and the interval
//! is still too wide, neighbours are merged and the run doubles.

use super::histogram::Histogram;
use super::horizon::Schedule;
use super::message::Lineage;
use crate::arena::Arena;
use crate::{OperatorId, Problem};
use bytemuck::{Pod, Zeroable};

pub(super) const BATCHES: usize = 32;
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

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Batch {
    weight: f64,
    latency: f64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Series {
    batches: [Batch; BATCHES],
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
        self.batches[batch].weight += weight;
        self.batches[batch].latency += weight * latency;
        self.histogram.add(sample, ((weight * self.unit) as f32).clamp(1e-25, 1e25));
    }

    fn halve(&mut self) {
        for index in 0..BATCHES {
            let Batch { weight, latency } = core::mem::take(&mut self.batches[index]);
            self.batches[index / 2].weight += weight;
            self.batches[index / 2].latency += latency;
        }
    }

    fn total(&self) -> Batch {
        let add = |sum: Batch, batch: &Batch| Batch {
            weight: sum.weight + batch.weight,
            latency: sum.latency + batch.latency,
        };
        self.batches.iter().fold(Batch::default(), add)
    }

    /// The mean and the half-width of its interval, as a ratio estimator over the first batches.
    fn estimate(&self, batches: usize) -> (f64, f64) {
        let total = self.total();
        let mean = total.latency / total.weight;
        let filled = self.batches.iter().filter(|batch| batch.weight > 0.0).count();
        if filled < 4 {
            return (mean, f64::INFINITY);
        }
        let residuals =
            self.batches.iter().map(|batch| (batch.latency - mean * batch.weight) / total.weight);
        let variance = residuals.map(|residual| residual * residual).sum::<f64>() * batches as f64
            / (batches - 1) as f64;
        // Student's t at 97.5%, within 2% from three degrees of freedom up.
        let t = 1.96 + 2.4 / (filled as f64 - 2.0);
        (mean, t * libm::sqrt(variance))
    }

    fn latency(&self, batches: usize) -> Option<Latency> {
        let (mean, half_width) =
            Some(self).filter(|series| series.deliveries > 0)?.estimate(batches);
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
    /// The whole, then each sink.
    series: &'a mut [Series],
    /// Each operator's series, or zero for none. Empty when sinks are not told apart.
    series_of: &'a mut [u16],
    sums: Sums,
    schedule: Schedule,
    warming_up: bool,
    batch: usize,
    batch_length: u64,
    batch_end: u64,
}

impl<'a> Recorder<'a> {
    pub fn carve(arena: &mut Arena<'a>, problem: &Problem, each_sink: bool) -> Self {
        let series = arena.take_dirty(1 + if each_sink { problem.sinks().count() } else { 0 });
        let series_of = arena.take(if each_sink { problem.operator_count() } else { 0 });
        for (position, sink) in problem.sinks().enumerate() {
            if let Some(series) = series_of.get_mut(sink.index()) {
                *series = position as u16 + 1;
            }
        }
        let (sums, schedule) = Default::default();
        Self {
            series,
            series_of,
            sums,
            schedule,
            warming_up: true,
            batch: 0,
            batch_length: 0,
            batch_end: 0,
        }
    }

    pub fn reset(&mut self, schedule: &Schedule) {
        bytemuck::fill_zeroes(self.series);
        (self.sums, self.schedule, self.warming_up) = (Sums::default(), *schedule, true);
        (self.batch, self.batch_length, self.batch_end) =
            (0, schedule.batch.max(1), schedule.warm_up);
    }

    #[inline]
    pub fn record(&mut self, sink: u16, lineage: &Lineage, now: u64) {
        if self.warming_up {
            return;
        }
        let weight = lineage.weight;
        let (latency, sample) =
            ((now as i64 - lineage.born as i64) as f64, (now - lineage.sample) as i64 as f32);
        self.series[0].add(self.batch, weight, latency, sample);
        if let Some(&series) = self.series_of.get(usize::from(sink)) {
            self.series[usize::from(series)].add(self.batch, weight, latency, sample);
        }
        self.sums.running += weight * f64::from(lineage.running);
        self.sums.wire += weight * f64::from(lineage.wire);
        self.sums.window += weight * f64::from(lineage.window);
        self.sums.join += weight * f64::from(lineage.join);
    }

    /// Moves on to the batch that holds `now`. Returns whether the run can end instead.
    #[inline]
    pub fn advance(&mut self, now: u64) -> bool {
        now >= self.batch_end && self.close_batches(now)
    }

    #[inline(never)]
    fn close_batches(&mut self, now: u64) -> bool {
        while now >= self.batch_end {
            if self.batch + 1 == BATCHES {
                if self.series[0].deliveries >= ENOUGH_DELIVERIES && self.has_converged() {
                    return true;
                }
                self.series.iter_mut().for_each(Series::halve);
                (self.batch, self.batch_length) = (BATCHES / 2 - 1, self.batch_length * 2);
            }
            self.batch += usize::from(!core::mem::take(&mut self.warming_up));
            self.batch_end += self.batch_length;
        }
        false
    }

    pub fn has_converged(&self) -> bool {
        let (mean, half_width) = self.series[0].estimate(self.batch + 1);
        let long_enough =
            self.batch >= BATCHES / 2 && self.batch_length >= self.schedule.independent_batch;
        long_enough
            && self.schedule.precision > 0.0
            && half_width <= self.schedule.precision * mean + 1.0
    }

    pub fn overall(&self) -> Option<Latency> {
        self.series[0].latency(self.batch + 1)
    }

    pub fn quantile_ms(&self, fraction: f64) -> Option<f64> {
        let all = Some(&self.series[0]).filter(|all| all.deliveries > 0)?;
        Some(to_ms(all.histogram.quantile(fraction)))
    }

    pub fn at_sink(&self, sink: OperatorId) -> Option<Latency> {
        let series = self.series_of.get(sink.index()).filter(|&&series| series != 0)?;
        self.series[usize::from(*series)].latency(self.batch + 1)
    }

    pub fn mean_outside_windows(&self) -> Option<f64> {
        let total = Some(self.series[0].total()).filter(|total| total.weight > 0.0)?;
        Some((total.latency - self.sums.window) / total.weight)
    }

    pub fn breakdown(&self) -> Breakdown {
        let (Batch { weight, latency }, Sums { running, wire, window, join }) =
            (self.series[0].total(), &self.sums);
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
