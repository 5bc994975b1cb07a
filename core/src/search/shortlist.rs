//! The few best distinct placements. Ties go by the placements themselves, so the order in which
//! they are offered never matters.

use crate::NodeId;
use crate::arena::Arena;
use crate::ledger::Rank;

/// Best first.
pub(super) struct Shortlist<'a> {
    ranks: &'a mut [Rank],
    placements: &'a mut [NodeId],
    count: usize,
}

impl<'a> Shortlist<'a> {
    pub fn carve(arena: &mut Arena<'a>, capacity: usize, length: usize) -> Self {
        Self { ranks: arena.take(capacity), placements: arena.take(capacity * length), count: 0 }
    }

    pub fn clear(&mut self) {
        self.count = 0;
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn get(&self, position: usize) -> Option<(Rank, &[NodeId])> {
        let rank = *self.ranks[..self.count].get(position)?;
        let length = self.placements.len() / self.ranks.len();
        Some((rank, &self.placements[position * length..][..length]))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Rank, &[NodeId])> {
        (0..self.count).filter_map(|position| self.get(position))
    }

    /// Placements of equal rank are nearly always mirror images, so only one of them is kept.
    pub fn offer(&mut self, rank: Rank, placement: &[NodeId]) {
        let (position, length) =
            (self.ranks[..self.count].partition_point(|&other| other < rank), placement.len());
        match self.get(position) {
            Some((same, kept)) if same == rank && kept <= placement => return,
            Some((same, _)) if same == rank => {}
            _ if position == self.ranks.len() => return,
            _ => {
                self.count = self.ranks.len().min(self.count + 1);
                self.ranks.copy_within(position..self.count - 1, position + 1);
                self.placements.copy_within(
                    position * length..(self.count - 1) * length,
                    (position + 1) * length,
                );
            }
        }
        self.ranks[position] = rank;
        self.placements[position * length..][..length].copy_from_slice(placement);
    }
}
