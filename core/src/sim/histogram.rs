//! A weighted histogram of fixed size that zooms out to fit whatever range it is given.
//!
//! The bits of a positive float are a piecewise-linear logarithm, so shifting them gives buckets of
//! even relative width. Each bucket also keeps its mean, so a lone repeated value comes back exactly.

use bytemuck::{Pod, Zeroable};

const BUCKETS: usize = 256;
/// Values under a microsecond share a bucket, or a single zero would widen all the others.
const SMALLEST: f32 = 1_000.0;
/// A bucket with less than this many times the weight of the one below is part of a continuous range.
const MAX_STEP: f32 = 4.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Bucket {
    weight: f32,
    mean: f32,
}

impl Bucket {
    #[inline]
    fn add(&mut self, other: Bucket) {
        self.weight += other.weight;
        if other.weight > 0.0 {
            self.mean += (other.mean - self.mean) * (other.weight / self.weight);
        }
    }
}

/// A key's bucket is the key modulo [`BUCKETS`]. Zeroed, it is empty.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Histogram {
    buckets: [Bucket; BUCKETS],
    lowest: u32,
    highest: u32,
    shift: u32,
    padding: u32,
}

impl Histogram {
    #[inline]
    pub fn add(&mut self, value: f32, weight: f32) {
        let bits = value.max(SMALLEST).to_bits();
        if !(self.lowest..=self.highest).contains(&(bits >> self.shift)) {
            self.widen(bits);
        }
        self.buckets[(bits >> self.shift) as usize % BUCKETS].add(Bucket { weight, mean: value });
    }

    #[inline(never)]
    fn widen(&mut self, bits: u32) {
        if self.highest == 0 {
            (self.lowest, self.highest) = (bits, bits);
        }
        loop {
            let key = bits >> self.shift;
            if (self.highest.max(key) - self.lowest.min(key)) < BUCKETS as u32 {
                (self.lowest, self.highest) = (self.lowest.min(key), self.highest.max(key));
                return;
            }
            self.halve();
        }
    }

    /// Merges neighbouring buckets, in place.
    fn halve(&mut self) {
        self.rotate(self.lowest as usize % BUCKETS);
        for key in self.lowest..=self.highest {
            let bucket = core::mem::replace(
                &mut self.buckets[(key - self.lowest) as usize],
                Bucket::zeroed(),
            );
            self.buckets[(key / 2 - self.lowest / 2) as usize].add(bucket);
        }
        (self.lowest, self.highest, self.shift) =
            (self.lowest / 2, self.highest / 2, self.shift + 1);
        self.rotate(BUCKETS - self.lowest as usize % BUCKETS);
    }

    /// Rotates left by three reversals, which need no buffer on the stack.
    fn rotate(&mut self, by: usize) {
        self.buckets[..by].reverse();
        self.buckets[by..].reverse();
        self.buckets.reverse();
    }

    /// Takes in another histogram, with its weights multiplied by `factor`.
    pub fn merge(&mut self, other: &Self, factor: f32) {
        for bucket in other.buckets.iter().filter(|bucket| bucket.weight > 0.0) {
            self.add(bucket.mean, bucket.weight * factor);
        }
    }

    /// The value below which `fraction` of the weight lies.
    pub fn quantile(&self, fraction: f64) -> f64 {
        let bucket = |key: u32| self.buckets[key as usize % BUCKETS];
        let keys = self.lowest..self.highest + 1;
        let mut wanted =
            fraction * keys.clone().map(|key| f64::from(bucket(key).weight)).sum::<f64>();
        let (mut value, mut below) = (0.0, 0.0);
        for key in keys {
            let Bucket { weight, mean } = bucket(key);
            if weight > 0.0 {
                (value, wanted) = (mean, wanted - f64::from(weight));
                if wanted <= 0.0 {
                    if MAX_STEP * below > weight {
                        value += self.reach(key, mean) * (1.0 + 2.0 * wanted as f32 / weight);
                    }
                    break;
                }
            }
            below = weight;
        }
        value.into()
    }

    /// How far values can be spread evenly to either side of a bucket's mean.
    fn reach(&self, key: u32, mean: f32) -> f32 {
        let [least, most] = [key, key + 1].map(|edge| f32::from_bits(edge << self.shift));
        (mean - least).min(most - mean)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_range_gives_its_percentiles_to_a_few_thousandths_and_a_lone_value_exactly() {
        let mut histogram = Histogram::zeroed();
        (0..10_000).for_each(|nth| histogram.add(nth as f32 * 1e6, 1.0));
        for fraction in [0.5, 0.95, 0.99] {
            assert!((histogram.quantile(fraction) / (fraction * 1e10) - 1.0).abs() < 0.002);
        }
        histogram.add(3.3e10, 10_000.0);
        assert_eq!(histogram.quantile(0.6), f64::from(3.3e10f32));
    }
}
