//! The cheapest way to give each row a column, where each column has room for only so many rows.
//! It is the Hungarian method, by shortest augmenting paths.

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
        self.distances.fill(f64::INFINITY);
        self.order.iter_mut().zip(0..).for_each(|(column, index)| *column = index);
        let (mut passed, mut nearest) =
            (0, self.relax(&costs[row * width..][..width], row, 0.0, 0));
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
                let line = &costs[next * width..][..width];
                nearest =
                    self.relax(line, next, distance - line[column] - self.prices[column], passed);
                next += 1;
            }
            if self.taken[column] == 0 {
                nearest = self.relax(&costs[row * width..][..width], row, f64::INFINITY, passed);
            }
        }
    }

    /// Offers the ways through one row, and returns the position of the nearest column not passed.
    #[inline]
    fn relax(&mut self, line: &[f64], row: usize, base: f64, passed: usize) -> usize {
        let (mut nearest, mut least) = (passed, f64::INFINITY);
        self.effort += (line.len() - passed) as u64;
        for (position, &column) in self.order.iter().enumerate().skip(passed) {
            let column = usize::from(column);
            let distance = base + line[column] + self.prices[column];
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
