//! First placements, from which annealing starts.

pub(super) mod greedy;
