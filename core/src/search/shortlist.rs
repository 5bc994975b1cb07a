//! The few best distinct placements. Ties go by the placements themselves, so the order in which
//! they are offered never matters.

use crate::NodeId;
use crate::arena::Arena;
use crate::ledger::Rank;

const MOST: usize = 4;

pub(super) struct Shortlist<'a> {
    placements: &'a mut [NodeId],
    length: usize,
    capacity: usize,
    /// Best first, each with its slot in `placements`.
    entries: heapless::Vec<(Rank, u8), MOST>,
}

impl<'a> Shortlist<'a> {
    pub fn carve(arena: &mut Arena<'a>, capacity: usize, length: usize) -> Self {
        debug_assert!(capacity <= MOST);
        Self {
            placements: arena.take(capacity * length),
            length,
            capacity,
            entries: heapless::Vec::new(),
        }
    }

    pub fn clear(&mut self) {
        self.entries.clear();
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn get(&self, position: usize) -> Option<(Rank, &[NodeId])> {
        let &(rank, slot) = self.entries.get(position)?;
        Some((rank, &self.placements[usize::from(slot) * self.length..][..self.length]))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Rank, &[NodeId])> {
        (0..self.len()).filter_map(|position| self.get(position))
    }

    /// Placements of equal rank are nearly always mirror images, so only one of them is kept.
    pub fn offer(&mut self, rank: Rank, placement: &[NodeId]) {
        let position = self.entries.iter().take_while(|entry| entry.0 < rank).count();
        let slot = match self.get(position) {
            Some((same, kept)) if same == rank && kept <= placement => return,
            Some((same, _)) if same == rank => self.entries.remove(position).1,
            _ if position == self.capacity => return,
            _ if self.len() == self.capacity => self.entries.pop().map_or(0, |entry| entry.1),
            _ => self.len() as u8,
        };
        self.placements[usize::from(slot) * self.length..][..self.length]
            .copy_from_slice(placement);
        let inserted = self.entries.insert(position, (rank, slot));
        debug_assert!(inserted.is_ok());
    }
}
