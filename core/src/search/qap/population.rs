//! The placements that an island breeds from (Merz and Freisleben, "Fitness landscape analysis and
//! memetic algorithms for the quadratic assignment problem", 2000).
//!
//! Where a few streams are a thousand times as heavy as the rest, no temperature that suits the
//! rest ever moves the replicas at their ends. Random starts, crossover and mutation do move them,
//! because none of these looks at a cost.

use super::matrix::DeltaMatrix;
use crate::arena::Arena;
use crate::eval::Score;
use crate::rng::Rng;
use bytemuck::{Pod, Zeroable};

/// The size of an island's first population. Each later one is twice as large, up to the most.
const FIRST_MEMBERS: u32 = 8;
const MAX_MEMBERS: usize = 32;
/// A child gets one random swap for each this many replicas.
const REPLICAS_PER_MUTATION: usize = 14;
/// Two placements are close if they differ in at most one of each this many replicas.
const REPLICAS_PER_DIFFERENCE: usize = 5;
/// A population has converged when it has turned away this many times its size in a row.
const PATIENCE: u32 = 2;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct State {
    members: u32,
    /// Runs start at random until there have been this many.
    founders: u32,
    /// Runs since the population was founded.
    runs: u32,
    /// Runs in a row whose placement was turned away.
    failures: u32,
}

pub(super) struct Population<'t> {
    state: &'t mut [State],
    scores: &'t mut [Score],
    placements: &'t mut [u16],
    replicas: usize,
}

impl<'t> Population<'t> {
    pub fn carve(arena: &mut Arena<'t>, replicas: usize, nodes: usize) -> Self {
        let capacity = MAX_MEMBERS.min(nodes);
        Self {
            state: arena.take_dirty(1),
            scores: arena.take_dirty(capacity),
            placements: arena.take_dirty(capacity * replicas),
            replicas,
        }
    }

    pub fn clear(&mut self) {
        self.found(FIRST_MEMBERS);
    }

    fn found(&mut self, founders: u32) {
        self.state[0] =
            State { founders: founders.min(self.scores.len() as u32), ..State::zeroed() };
    }

    fn len(&self) -> usize {
        self.state[0].members as usize
    }

    fn member(&self, index: usize) -> &[u16] {
        &self.placements[index * self.replicas..][..self.replicas]
    }

    /// Whether the next run should start from a child, and not at random.
    pub fn can_breed(&self) -> bool {
        self.state[0].runs >= self.state[0].founders && self.len() >= 2
    }

    /// Places a child of two members on the matrix. What the parents agree on stays, and each other
    /// replica takes the second parent's node by a swap, with even odds. Then a few swaps mutate it.
    pub fn breed(&self, matrix: &mut DeltaMatrix, movable: &[u16], rng: &mut Rng) {
        let first = rng.below(self.len());
        let second = self.member((first + 1 + rng.below(self.len() - 1)) % self.len());
        matrix.place(self.member(first).iter().copied());
        for replica in movable.iter().map(|&replica| usize::from(replica)) {
            if rng.below(2) == 0 {
                matrix.shuffle(replica, second[replica].into());
            }
        }
        for _ in 0..movable.len() / REPLICAS_PER_MUTATION {
            matrix.shuffle(movable[rng.below(movable.len())].into(), rng.below(matrix.nodes()));
        }
    }

    /// Takes in a run's result. A placement that is close to a member competes with that member
    /// alone, so that one good placement's variants do not crowd out the others.
    pub fn offer(&mut self, score: Score, placement: &[u16]) {
        let distance = |&index: &usize| {
            self.member(index).iter().zip(placement).filter(|(one, other)| one != other).count()
        };
        let members = 0..self.len();
        let is_new = !self.scores[members.clone()].contains(&score);
        let near = self.replicas / REPLICAS_PER_DIFFERENCE;
        let close = members.clone().min_by_key(distance).filter(|index| distance(index) <= near);
        let has_room = self.state[0].members < self.state[0].founders;
        let slot = match close {
            None if has_room => Some(self.len()),
            _ => close
                .or_else(|| members.max_by_key(|&index| self.scores[index]))
                .filter(|&rival| score < self.scores[rival]),
        };
        let state = &mut self.state[0];
        (state.runs, state.failures) = (state.runs.saturating_add(1), state.failures + 1);
        if let Some(slot) = slot.filter(|_| is_new) {
            self.scores[slot] = score;
            self.placements[slot * self.replicas..][..self.replicas].copy_from_slice(placement);
            (state.members, state.failures) = (state.members.max(slot as u32 + 1), 0);
        }
        // The population has converged. A larger one takes longer, and usually ends better.
        if state.failures >= PATIENCE * state.founders {
            let founders = 2 * state.founders;
            self.found(founders);
        }
    }
}

/// Shuffles the matrix's placement into a random one.
pub(super) fn randomise(matrix: &mut DeltaMatrix, movable: &[u16], rng: &mut Rng) {
    for &replica in movable {
        matrix.shuffle(replica.into(), rng.below(matrix.nodes()));
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::{prepared, skewed};
    use super::*;

    const ONE: [u16; 10] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];
    const OTHER: [u16; 10] = [0, 1, 2, 3, 5, 6, 4, 8, 7, 11];

    fn score(cost: i64) -> Score {
        let mut score = Score::zeroed();
        score.goal = cost;
        score
    }

    fn of_two() -> (Population<'static>, DeltaMatrix<'static>) {
        let memetic = prepared(&skewed(10, 20, true, 1)).1;
        let mut population = memetic.population;
        population.clear();
        population.offer(score(10), &ONE);
        population.offer(score(20), &OTHER);
        (population, memetic.matrix)
    }

    #[test]
    fn a_child_keeps_what_its_parents_agree_on() {
        let ((population, mut matrix), mut rng, mut new) = (of_two(), Rng::default(), 0);
        for _ in 0..20 {
            population.breed(&mut matrix, &ONE, &mut rng);
            assert_eq!(matrix.at[..4], ONE[..4]);
            new += usize::from(matrix.at != ONE && matrix.at != OTHER);
        }
        assert!(new > 10);
    }

    #[test]
    fn a_close_placement_competes_with_its_neighbour_alone() {
        let (mut population, mut close) = (of_two().0, ONE);
        close.swap(0, 1);
        population.offer(score(15), &close);
        assert_eq!((population.len(), population.member(0)), (2, &ONE[..]));
        population.offer(score(5), &close);
        assert_eq!([population.member(0), population.member(1)], [close, OTHER]);
    }

    #[test]
    fn a_converged_population_gives_way_to_a_larger_one() {
        let mut population = of_two().0;
        (1..PATIENCE * FIRST_MEMBERS).for_each(|_| population.offer(score(10), &ONE));
        assert!(population.can_breed());
        population.offer(score(10), &ONE);
        assert_eq!((population.len(), population.state[0].founders), (0, 2 * FIRST_MEMBERS));
    }
}
