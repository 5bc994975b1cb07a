//! The few best distinct placements. Ties go by the placements themselves, so the order in which
//! they are offered never matters.

use crate::NodeId;
use crate::arena::Arena;
use crate::eval::Score;

/// Best first.
pub(crate) struct ElitePool<'a> {
    scores: &'a mut [Score],
    placements: &'a mut [NodeId],
    count: usize,
}

impl<'a> ElitePool<'a> {
    pub fn carve(arena: &mut Arena<'a>, capacity: usize, length: usize) -> Self {
        Self { scores: arena.take(capacity), placements: arena.take(capacity * length), count: 0 }
    }

    pub fn clear(&mut self) {
        self.count = 0;
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn get(&self, position: usize) -> Option<(Score, &[NodeId])> {
        let score = *self.scores[..self.count].get(position)?;
        let length = self.placements.len() / self.scores.len();
        Some((score, &self.placements[position * length..][..length]))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Score, &[NodeId])> {
        (0..self.count).filter_map(|position| self.get(position))
    }

    /// Whether a placement with this score could get in.
    pub fn would_take(&self, score: Score) -> bool {
        self.count < self.scores.len() || self.scores.last().is_some_and(|&last| score <= last)
    }

    /// Placements of equal score are nearly always mirror images, so only one of them is kept.
    pub fn offer(&mut self, score: Score, placement: &[NodeId]) {
        let (position, length) =
            (self.scores[..self.count].partition_point(|&other| other < score), placement.len());
        match self.get(position) {
            Some((same, kept)) if same == score && kept <= placement => return,
            Some((same, _)) if same == score => {}
            _ if position == self.scores.len() => return,
            _ => {
                self.count = self.scores.len().min(self.count + 1);
                self.scores.copy_within(position..self.count - 1, position + 1);
                self.placements.copy_within(
                    position * length..(self.count - 1) * length,
                    (position + 1) * length,
                );
            }
        }
        self.scores[position] = score;
        self.placements[position * length..][..length].copy_from_slice(placement);
    }
}
