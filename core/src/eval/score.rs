//! The one integer figure by which plans are ordered.

use crate::fixed;
use bytemuck::{Pod, Zeroable};

/// Lower is better, field by field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Score {
    /// Broken limits and rules, in typical replicas. It is a float's bits, which sort as it does.
    overload: u32,
    /// By how much limits on time are passed, in the same form.
    lateness: u32,
    /// The figure of the goal. With no requirements, that is the cost.
    pub goal: i64,
    /// The mean latency in picoseconds, which breaks ties. It is the greatest where a route is missing.
    pub latency: i64,
}

impl Score {
    pub const WORST: Self =
        Self { overload: u32::MAX, lateness: u32::MAX, goal: i64::MAX, latency: i64::MAX };
    pub(super) const UNROUTED: i64 = i64::MAX;

    /// `overload` and `lateness` are `None` if nothing of that kind is broken.
    #[inline]
    pub(super) fn new(
        overload: Option<f32>,
        lateness: Option<f32>,
        goal: i64,
        latency: i64,
    ) -> Self {
        let bits = |amount: Option<f32>| amount.map_or(0, |amount| amount.to_bits().max(1));
        Self { overload: bits(overload), lateness: bits(lateness), goal, latency }
    }

    pub fn is_feasible(&self) -> bool {
        self.overload == 0 && self.lateness == 0
    }

    /// The same, with so many losses that have no standby. They rank as limits on time do.
    pub fn with_unmended(self, losses: u32) -> Self {
        Self { lateness: self.lateness.max((losses as f32).to_bits()), ..self }
    }

    /// Whether a capacity or a rule is broken.
    pub fn is_overloaded(&self) -> bool {
        self.overload != 0
    }

    /// Whether a limit on time is passed.
    pub fn is_late(&self) -> bool {
        self.lateness != 0
    }

    /// Whether it breaks less than another, whatever their goals' figures.
    pub fn breaks_less_than(&self, other: &Self) -> bool {
        (self.overload, self.lateness) < (other.overload, other.lateness)
    }

    pub fn cost_ms(&self) -> f64 {
        if self.latency == Self::UNROUTED { f64::INFINITY } else { fixed::millis(self.latency) }
    }
}

/// What annealing makes low. Unlike a [`Score`], it trades broken limits against the goal.
#[derive(Clone, Copy, Default)]
pub(crate) struct Energy {
    /// The goal, in picoseconds or their equivalent.
    pub goal: i64,
    /// The price of the moves away from a running plan, in picoseconds.
    pub migration: f32,
    /// Broken limits and rules, in typical replicas.
    pub penalty: f32,
}

impl Energy {
    /// What a limit or a rule costs for being broken at all, in typical replicas.
    pub const BREACH: f32 = 0.2;

    /// By how much it is above another, where one typical replica of penalty costs `price`.
    #[inline]
    pub fn above(&self, other: &Self, price: f32) -> f32 {
        (self.goal - other.goal) as f32
            + (self.migration - other.migration)
            + price * (self.penalty - other.penalty)
    }
}
