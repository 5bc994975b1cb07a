//! How many replicas of each operator are at each node or site. Few of those pairs are in use, so
//! this is a hash table with linear probing, whose size follows the replicas.

use crate::arena::Arena;
use bytemuck::{Pod, Zeroable};

/// An entry whose count is zero is free.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    key: u32,
    count: u32,
}

pub(crate) struct Counts<'a> {
    entries: &'a mut [Entry],
}

impl<'a> Counts<'a> {
    pub fn carve(arena: &mut Arena<'a>, replicas: usize) -> Self {
        Self { entries: arena.take((2 * replicas + 1).next_power_of_two()) }
    }

    pub fn clear(&mut self) {
        bytemuck::fill_zeroes(self.entries);
    }

    #[inline]
    fn home(&self, key: u32) -> usize {
        ((u64::from(key.wrapping_mul(0x9e37_79b1)) * self.entries.len() as u64) >> 32) as usize
    }

    #[inline]
    fn next(&self, slot: usize) -> usize {
        (slot + 1) & (self.entries.len() - 1)
    }

    /// The pair's key, and the slot at which it is or would go.
    #[inline]
    fn find(&self, operator: usize, place: usize) -> (u32, usize) {
        let key = (operator << 16 | place) as u32;
        let mut slot = self.home(key);
        while self.entries[slot].count != 0 && self.entries[slot].key != key {
            slot = self.next(slot);
        }
        (key, slot)
    }

    #[inline]
    pub fn get(&self, operator: usize, place: usize) -> u32 {
        self.entries[self.find(operator, place).1].count
    }

    /// Adds or removes one replica, and returns the count before and after.
    #[inline]
    pub fn add(&mut self, operator: usize, place: usize, sign: i32) -> [u32; 2] {
        let (key, slot) = self.find(operator, place);
        let before = self.entries[slot].count;
        let count = before.wrapping_add_signed(sign);
        self.entries[slot] = Entry { key, count };
        if count == 0 {
            self.close_gap(slot);
        }
        [before, count]
    }

    /// Moves later entries back, so that no search ends early at the slot that was freed.
    fn close_gap(&mut self, mut gap: usize) {
        let (mask, mut slot) = (self.entries.len() - 1, self.next(gap));
        while self.entries[slot].count != 0 {
            let from_home = slot.wrapping_sub(self.home(self.entries[slot].key)) & mask;
            if from_home >= slot.wrapping_sub(gap) & mask {
                self.entries.swap(gap, slot);
                gap = slot;
            }
            slot = self.next(slot);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::Rng;

    #[test]
    fn equals_a_full_table_after_any_changes() {
        let (mut memory, mut rng) = ([0; 16], Rng::new(1, 0));
        let mut counts = Counts::carve(&mut Arena::new(&mut memory), 7);
        let (mut full, mut replicas) = ([[0; 9]; 5], [None; 7]);
        for _ in 0..10_000 {
            let replica = &mut replicas[rng.below(7)];
            let (sign, (operator, place)) = match replica.take() {
                Some(pair) => (-1, pair),
                None => (1, *replica.insert((rng.below(5), rng.below(9)))),
            };
            full[operator][place] += sign;
            assert_eq!(counts.add(operator, place, sign)[1], full[operator][place] as u32);
            for (operator, place) in (0..45).map(|cell| (cell / 9, cell % 9)) {
                assert_eq!(counts.get(operator, place), full[operator][place] as u32);
            }
        }
    }
}
