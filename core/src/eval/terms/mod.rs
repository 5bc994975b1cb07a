//! The terms of the score: one file for each goal, limit and rule.

pub(super) mod buffers;
pub(super) mod capacity;
pub(super) mod latency;
pub(super) mod queueing;
