//! SplitMix64. Its state is one plain word, so each replica can have a generator in the workspace.

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Rng(u64);

impl Rng {
    /// One of many unrelated sequences for the same seed.
    pub fn new(seed: u64, sequence: u64) -> Self {
        Self(Self(Self(seed).next() ^ sequence).next())
    }

    #[inline]
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }

    /// Uniform in `0..count`, and the same on 32-bit targets.
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        (((self.next() >> 32) * count as u64) >> 32) as usize
    }

    /// Uniform in `[0, 1)`.
    #[inline]
    pub fn unit(&mut self) -> f32 {
        (self.next() >> 40) as i32 as f32 / (1 << 24) as f32
    }

    /// Uniform in `[0, 1)`, fine enough for very rare outcomes.
    #[inline]
    pub fn fine_unit(&mut self) -> f64 {
        (self.next() >> 11) as i64 as f64 / (1u64 << 53) as f64
    }

    /// Exponential with mean 1.
    #[inline]
    pub fn exponential(&mut self) -> f32 {
        -libm::logf(1.0 - self.unit())
    }

    /// Gamma-distributed with mean 1 and this coefficient of variation, by the method of Marsaglia
    /// and Tsang (2000). At 1 that is exponential.
    pub fn gamma(&mut self, cv: f32) -> f32 {
        if cv < 1e-3 {
            return 1.0;
        }
        let shape = 1.0 / f64::from(cv * cv);
        // The method needs a shape of at least 1, and a further draw takes that down again.
        let (raised, lowering) = match shape < 1.0 {
            true => (shape + 1.0, libm::pow(1.0 - self.fine_unit(), 1.0 / shape)),
            false => (shape, 1.0),
        };
        let d = raised - 1.0 / 3.0;
        loop {
            let angle = core::f32::consts::TAU * self.unit();
            let normal = f64::from(libm::sqrtf(2.0 * self.exponential()) * libm::cosf(angle));
            let root = 1.0 + normal / libm::sqrt(9.0 * d);
            let cube = root * root * root;
            let bar = normal * normal / 2.0 + d * (1.0 - cube + libm::log(cube));
            if root > 0.0 && -f64::from(self.exponential()) < bar {
                return (d * cube * lowering / shape) as f32;
            }
        }
    }

    /// Roughly exponential, from the logarithm that a float's own bits spell.
    #[inline]
    pub fn rough_exponential(&mut self) -> f32 {
        let bits = (1.0 - self.unit()).to_bits();
        (1f32.to_bits() - bits) as i32 as f32 * (core::f32::consts::LN_2 / (1 << 23) as f32)
    }
}

#[cfg(test)]
mod tests {
    use super::Rng;

    #[test]
    fn gamma_has_the_mean_and_the_variation_asked_for() {
        for cv in [0.01, 0.5, 1.0, 3.0] {
            let (mut rng, mut sums) = (Rng::new(1, 2), [0f64; 2]);
            for draw in (0..400_000).map(|_| f64::from(rng.gamma(cv))) {
                sums = [sums[0] + draw / 4e5, sums[1] + draw * draw / 4e5];
            }
            let found = libm::sqrt(sums[1] - sums[0] * sums[0]) / f64::from(cv);
            assert!((sums[0] - 1.0).abs() < 0.015 && (found - 1.0).abs() < 0.03, "{cv}: {sums:?}");
        }
    }

    #[test]
    fn matches_the_published_sequence() {
        let mut rng = Rng(1_234_567);
        assert_eq!([rng.next(), rng.next()], [6457827717110365317, 3203168211198807973]);
    }
}
