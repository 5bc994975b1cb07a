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

    /// Adds `other` so many times, or takes it off if `times` is negative.
    #[inline]
    pub fn add(&mut self, other: &Self, times: i64) {
        let add =
            |sum: &mut u64, term: u64| *sum = sum.wrapping_add(term.wrapping_mul(times as u64));
        add(&mut self.rate, other.rate);
        add(&mut self.share, other.share);
        add(&mut self.product, other.product);
    }

    /// The flows from each of these senders to each of the `receivers`.
    #[inline]
    pub fn to(&self, receivers: &Self) -> Self {
        Self {
            rate: scale(self.rate, receivers.rate),
            share: scale(self.share, receivers.share),
            product: scale(self.product, receivers.product),
        }
    }

    /// The flows that are not among `some` of them.
    #[inline]
    pub fn without(&self, some: &Self) -> Self {
        Self {
            rate: self.rate.saturating_sub(some.rate),
            share: self.share.saturating_sub(some.share),
            product: self.product.saturating_sub(some.product),
        }
    }
}
