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
    fn matches_the_published_sequence() {
        let mut rng = Rng(1_234_567);
        assert_eq!([rng.next(), rng.next()], [6457827717110365317, 3203168211198807973]);
    }
}
