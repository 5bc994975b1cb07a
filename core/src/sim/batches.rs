//! The method of batch means, with tests of its two premises: that the start has been forgotten, and
//! that one batch says nothing of the next.

use bytemuck::{Pod, Zeroable};

pub(super) const BATCHES: usize = 32;
/// Past this correlation between neighbouring batches, their spread says little of the mean's error.
const MAX_CORRELATION: f32 = 0.6;
/// An interval that is narrower than this fraction of the mean is left as it is all the same.
const HARMLESS: f32 = 0.05;
/// A run that has missed a queue's rare long peaks has both a low mean and a low spread. So an
/// interval is widened, by this many times its fraction of the mean.
const SKEW: f32 = 2.0;
/// The first batches are not typical if their common offset explains this much of all variation.
/// By chance that happens in about one run of a thousand.
const TRANSIENT: f32 = 0.35;
/// A start that shifts the mean by less than this fraction is left in.
const MIN_BIAS: f32 = 0.002;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Batch {
    pub weight: f64,
    /// The weighted sum.
    pub latency: f64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Batches(pub [Batch; BATCHES]);

pub(super) struct Estimate {
    pub mean: f64,
    /// Of the 95% confidence interval. It is at least the mean if the batches depend on each other,
    /// and infinite if there are too few.
    pub half_width: f64,
    /// Whether the first batches stand apart from the rest, by the cumulative sums of Schruben (1982).
    pub is_transient: bool,
}

impl Batches {
    /// Merges neighbours, which frees the second half.
    pub fn halve(&mut self) {
        for index in 0..BATCHES {
            let Batch { weight, latency } = core::mem::take(&mut self.0[index]);
            self.0[index / 2].weight += weight;
            self.0[index / 2].latency += latency;
        }
    }

    #[inline(never)]
    pub fn total(&self) -> Batch {
        let add = |sum: Batch, batch: &Batch| Batch {
            weight: sum.weight + batch.weight,
            latency: sum.latency + batch.latency,
        };
        self.0.iter().fold(Batch::default(), add)
    }

    /// A ratio estimator over the first `used` batches. The interval is wider by what may be `unseen`.
    #[inline(never)]
    pub fn estimate(&self, used: usize, unseen: f32) -> Estimate {
        let total = self.total();
        let mean = total.latency / total.weight;
        let (mut filled, mut squares, mut products, mut last) = (0u8, 0.0, 0.0, 0.0);
        let (mut bias, mut explained) = (0f32, 0.0);
        for (batch, count) in self.0.iter().zip(1u8..) {
            // All that follows is in fractions of the mean.
            let residual = ((batch.latency - mean * batch.weight)
                / total.latency.max(f64::MIN_POSITIVE)) as f32;
            filled += u8::from(batch.weight > 0.0);
            (squares, products, last) =
                (squares + residual * residual, products + residual * last, residual);
            bias += residual;
            if usize::from(count) <= BATCHES / 2 && bias.abs() > MIN_BIAS {
                explained = (bias * bias / f32::from(count)).max(explained);
            }
        }
        // What correlation remains widens the interval, as it would for an autoregressive process.
        let correlation = if products > 0.0 { products / squares } else { 0.0 };
        let used = f32::from(used as u8);
        let variance = squares * used / (used - 1.0) * (1.0 + correlation) / (1.0 - correlation);
        // Student's t at 97.5%, within 2% from three degrees of freedom up.
        let plain = (1.96 + 2.4 / (f32::from(filled) - 2.0)) * libm::sqrtf(variance);
        let half_width = plain * (1.0 + SKEW * plain) + unseen / (mean as f32).max(1.0);
        let is_independent = correlation <= MAX_CORRELATION || half_width <= HARMLESS;
        let half_width = if is_independent { half_width } else { half_width.max(1.0) };
        Estimate {
            mean,
            half_width: if filled >= 4 { f64::from(half_width) * mean } else { f64::INFINITY },
            is_transient: explained > TRANSIENT * squares,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::Rng;

    fn estimate(mut mean_of: impl FnMut(usize) -> f32) -> Estimate {
        let batch = |nth| Batch { weight: 2.0, latency: 2.0 * f64::from(mean_of(nth)) };
        Batches(core::array::from_fn(batch)).estimate(BATCHES, 0.0)
    }

    #[test]
    fn independent_batches_give_an_interval_that_holds_the_mean_nineteen_times_in_twenty() {
        let mut rng = Rng::new(1, 0);
        let (mut held, mut transients) = (0, 0);
        for _ in 0..1_000 {
            let Estimate { mean, half_width, is_transient } = estimate(|_| 1.0 + rng.unit());
            held += u32::from((mean - 1.5).abs() <= half_width && half_width.is_finite());
            transients += u32::from(is_transient);
        }
        assert!((940..=990).contains(&held) && transients < 10, "{held} {transients}");
    }

    #[test]
    fn a_mean_that_drifts_is_not_even_known_to_within_itself() {
        let drifting = estimate(|nth| 100.0 + nth as f32);
        assert!(drifting.half_width >= drifting.mean);
    }

    #[test]
    fn a_slow_start_is_found() {
        let mut rng = Rng::new(1, 0);
        assert!(estimate(|nth| rng.unit() + if nth < 3 { 3.0 } else { 5.0 }).is_transient);
    }
}
