//! Gives replicas that do not talk to each other their best nodes all at once.
//!
//! Their costs do not depend on each other, so this is a linear assignment problem, and its optimum
//! takes in chains of swaps of any length (Steinberg, "The backboard wiring problem", 1961).

use super::MAX_NODES;
use super::matrix::{DeltaMatrix, EMPTY};
use crate::assignment::Assignment;
use crate::rng::Rng;

/// Polishing ends when this many reassignments in a row have gained nothing.
const PATIENCE: u32 = 3;
/// Rounding can pass for a gain, so there is a limit too.
const MAX_REASSIGNMENTS: u32 = 64;
/// A gain of less than a picosecond is none.
const MIN_GAIN: f64 = 1.0;

pub(super) fn polish(
    matrix: &mut DeltaMatrix,
    assignment: &mut Assignment,
    movable: &[u16],
    rng: &mut Rng,
) {
    let mut failures = 0;
    for _ in 0..MAX_REASSIGNMENTS {
        failures = if reassign(matrix, assignment, movable, rng) { 0 } else { failures + 1 };
        if failures == PATIENCE {
            return;
        }
    }
}

/// Reassigns one random independent set. Returns whether that gained anything.
fn reassign(
    matrix: &mut DeltaMatrix,
    assignment: &mut Assignment,
    movable: &[u16],
    rng: &mut Rng,
) -> bool {
    let (mut chosen, mut count) = ([0u8; MAX_NODES], 0);
    let (mut barred, mut open) = ([false; MAX_NODES], [false; MAX_NODES]);
    open.iter_mut().zip(matrix.occupants()).for_each(|(open, &occupant)| *open = occupant == EMPTY);
    for _ in 0..2 * movable.len() {
        let replica = usize::from(movable[rng.below(movable.len())]);
        if !core::mem::replace(&mut barred[replica], true) {
            for (other, barred) in barred[..matrix.replicas()].iter_mut().enumerate() {
                *barred |= matrix.are_neighbours(replica, other);
            }
            (chosen[count], count) = (replica as u8, count + 1);
            open[matrix.node_of(replica)] = true;
        }
    }
    assignment.clear();
    assignment.capacity.iter_mut().zip(open).for_each(|(capacity, open)| *capacity = open.into());
    let changes = |row: usize| {
        let (replica, open) = (usize::from(chosen[row]), &open);
        let costs = matrix.row(replica);
        let staying = costs[matrix.node_of(replica)];
        move |node: usize| if open[node] { f64::from(costs[node] - staying) } else { f64::INFINITY }
    };
    // Each replica can stay where it is, so there is room for every row.
    for row in 0..count {
        assignment.add_with(changes, row);
    }
    let node_of = |row| assignment.column_of(row).unwrap_or(0);
    let gains = (0..count).map(|row| changes(row)(node_of(row))).sum::<f64>() < -MIN_GAIN;
    for (row, &replica) in chosen[..count].iter().enumerate().filter(|_| gains) {
        if matrix.node_of(replica.into()) != node_of(row) {
            matrix.swap(replica.into(), node_of(row));
        }
    }
    matrix.effort += core::mem::take(&mut assignment.effort) / 2;
    gains
}

#[cfg(test)]
mod tests {
    use super::super::tests::{exact, prepared, skewed};
    use super::*;

    #[test]
    fn replicas_that_do_not_talk_get_their_best_nodes() {
        for seed in 0..10 {
            // Operators 0 and 4 are too far apart in the graph to share a stream.
            let (mut space, mut memetic) = prepared(&skewed(5, 9, false, seed));
            let (matrix, mut rng) = (&mut memetic.matrix, Rng::new(seed, 0));
            polish(matrix, &mut memetic.assignment, &[0, 4], &mut rng);
            let (found, open) = (exact(&mut space, matrix.at), [0, 4, 5, 6, 7, 8]);
            for (first, last) in open.into_iter().flat_map(|one| open.map(|other| (one, other))) {
                let cost = exact(&mut space, &[first, 1, 2, 3, last]);
                assert!(first == last || found <= cost * (1.0 + 1e-6), "seed {seed}");
            }
        }
    }
}
