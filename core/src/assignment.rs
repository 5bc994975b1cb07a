//! The cheapest way to give each row a column, where each column has room for only so many rows.
//! It is the Hungarian method, by shortest augmenting paths (Jonker and Volgenant, "A shortest
//! augmenting path algorithm for dense and sparse linear assignment problems", 1987).

use crate::arena::Arena;

const NOBODY: u16 = u16::MAX;

pub(crate) struct Assignment<'a> {
    /// How many rows each column takes.
    pub capacity: &'a mut [u32],
    /// What a place in each column is worth. It is zero where one is left.
    pub prices: &'a mut [f64],
    columns: &'a mut [u16],
    taken: &'a mut [u32],
    distances: &'a mut [f64],
    reached_by: &'a mut [u16],
    /// The columns, with those that the current path has passed at the front.
    order: &'a mut [u16],
    /// Costs looked at.
    pub effort: u64,
}

impl<'a> Assignment<'a> {
    pub fn carve(arena: &mut Arena<'a>, rows: usize, columns: usize) -> Self {
        Self {
            capacity: arena.take_dirty(columns),
            prices: arena.take_dirty(columns),
            columns: arena.take_dirty(rows),
            taken: arena.take_dirty(columns),
            distances: arena.take_dirty(columns),
            reached_by: arena.take_dirty(columns),
            order: arena.take_dirty(columns),
            effort: 0,
        }
    }

    pub fn clear(&mut self) {
        self.prices.fill(0.0);
        self.taken.fill(0);
        self.columns.fill(NOBODY);
    }

    pub fn column_of(&self, row: usize) -> Option<usize> {
        Some(self.columns[row]).filter(|&column| column != NOBODY).map(usize::from)
    }

    /// Adds a row, moving others as needed. `costs` has one line for each row, with infinity where
    /// it may not go. Returns false if there is no room for it.
    pub fn add(&mut self, costs: &[f64], row: usize) -> bool {
        let width = self.capacity.len();
        let line = |row: usize| {
            let line = &costs[row * width..][..width];
            move |column: usize| line[column]
        };
        self.add_with(line, row)
    }

    /// As [`Self::add`], with the cost of a row in a column given by `costs(row)(column)`.
    pub fn add_with<Line>(&mut self, costs: impl Fn(usize) -> Line, row: usize) -> bool
    where
        Line: Fn(usize) -> f64,
    {
        let width = self.capacity.len();
        self.distances.fill(f64::INFINITY);
        self.order.iter_mut().zip(0..).for_each(|(column, index)| *column = index);
        let (mut passed, mut nearest) = (0, self.relax(costs(row), row, 0.0, 0));
        loop {
            let column = usize::from(self.order[nearest]);
            let distance = self.distances[column];
            if distance == f64::INFINITY {
                return false;
            }
            if self.taken[column] < self.capacity[column] {
                for earlier in self.order[..passed].iter().map(|&earlier| usize::from(earlier)) {
                    self.prices[earlier] += distance - self.distances[earlier];
                }
                self.taken[column] += 1;
                let mut column = column as u16;
                while column != NOBODY {
                    let row = usize::from(self.reached_by[usize::from(column)]);
                    column = core::mem::replace(&mut self.columns[row], column);
                }
                return true;
            }
            self.order.swap(passed, nearest);
            passed += 1;
            if passed == width {
                return false;
            }
            let mut next = 0;
            for _ in 0..self.taken[column] {
                next += self.columns[next..]
                    .iter()
                    .position(|&at| usize::from(at) == column)
                    .unwrap_or(0);
                let base = distance - costs(next)(column) - self.prices[column];
                nearest = self.relax(costs(next), next, base, passed);
                next += 1;
            }
            if self.taken[column] == 0 {
                nearest = self.relax(costs(row), row, f64::INFINITY, passed);
            }
        }
    }

    /// Offers the ways through one row, and returns the position of the nearest column not passed.
    #[inline]
    fn relax(
        &mut self,
        line: impl Fn(usize) -> f64,
        row: usize,
        base: f64,
        passed: usize,
    ) -> usize {
        let (mut nearest, mut least) = (passed, f64::INFINITY);
        self.effort += (self.order.len() - passed) as u64;
        for (position, &column) in self.order.iter().enumerate().skip(passed) {
            let column = usize::from(column);
            let distance = base + line(column) + self.prices[column];
            if distance < self.distances[column] {
                (self.distances[column], self.reached_by[column]) = (distance, row as u16);
            }
            if self.distances[column] < least {
                (nearest, least) = (position, self.distances[column]);
            }
        }
        nearest
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::Rng;

    const ROWS: usize = 4;
    const CAPACITY: [u32; 4] = [1, 0, 2, 2];

    #[test]
    fn it_equals_exhaustive_search() {
        let (mut rng, mut memory, width) = (Rng::default(), [0; 64], CAPACITY.len());
        let mut assignment = Assignment::carve(&mut Arena::new(&mut memory), ROWS, width);
        assignment.capacity.copy_from_slice(&CAPACITY);
        for _ in 0..300 {
            let costs = [(); ROWS * CAPACITY.len()].map(|()| match rng.below(12) {
                0..3 => f64::INFINITY,
                cost => cost as f64,
            });
            let total = |columns: [usize; ROWS]| {
                let taken = |column| columns.iter().filter(|&&at| at == column).count() as u32;
                let fits = (0..width).all(|column| taken(column) <= CAPACITY[column]);
                let sum = (0..ROWS).map(|row| costs[row * width + columns[row]]).sum();
                if fits { sum } else { f64::INFINITY }
            };
            let digits =
                |code: usize| core::array::from_fn(|row| code / width.pow(row as u32) % width);
            let least =
                (0..width.pow(ROWS as u32)).map(digits).map(total).fold(f64::INFINITY, f64::min);
            assignment.clear();
            let found = match (0..ROWS).all(|row| assignment.add(&costs, row)) {
                true => total(core::array::from_fn(|row| assignment.column_of(row).unwrap())),
                false => f64::INFINITY,
            };
            assert_eq!(found, least);
        }
    }
}
