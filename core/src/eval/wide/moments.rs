//! Sums over a set of flows, from which the set is priced without a look at its members.

use crate::fixed::scale;
use bytemuck::{Pod, Zeroable};

/// Each flow is a fraction of a stream's traffic and a fraction of its share of the latency.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(in crate::eval) struct Moments {
    pub rate: u64,
    pub share: u64,
    /// The sum of each flow's rate times its share. It gives the flows' waits for themselves.
    pub product: u64,
}

impl Moments {
    pub const ZERO: Self = Self { rate: 0, share: 0, product: 0 };

    /// The moments of a single flow.
    #[inline]
    pub fn of(rate: u64, share: u64) -> Self {
        Self { rate, share, product: scale(rate, share) }
    }

    /// Works on each of the three sums. A loop takes less of a firmware's flash than three statements.
    #[inline]
    fn combine(&mut self, other: &Self, operation: impl Fn(u64, u64) -> u64) {
        let terms: &[u64; 3] = bytemuck::cast_ref(other);
        for (sum, &term) in bytemuck::cast_mut::<_, [u64; 3]>(self).iter_mut().zip(terms) {
            *sum = operation(*sum, term);
        }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.rate | self.share | self.product == 0
    }

    /// Adds `other` so many times, or takes it off if `times` is negative.
    #[inline]
    pub fn add(&mut self, other: &Self, times: i64) {
        self.combine(other, |sum, term| sum.wrapping_add(term.wrapping_mul(times as u64)));
    }

    /// The flows from each of these senders to each of the `receivers`.
    #[inline]
    pub fn to(mut self, receivers: &Self) -> Self {
        self.combine(receivers, scale);
        self
    }

    /// The flows that are not among `some` of them.
    #[inline]
    pub fn without(mut self, some: &Self) -> Self {
        self.combine(some, u64::saturating_sub);
        self
    }
}
