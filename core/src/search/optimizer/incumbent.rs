//! A plan that a pass has found, with what is known of it.

use crate::NodeId;
use crate::arena::Arena;
use crate::eval::{Figures, Score};
use crate::model::Requirements;
use crate::search::Layout;

/// How good a plan is.
#[derive(Clone, Copy)]
pub(super) struct Merit {
    /// Under the pursuit of the pass in hand.
    pub score: Score,
    pub figures: Figures,
    /// The simulated percentile, under such a goal.
    pub percentile_ms: Option<f64>,
    /// The evaluator's own cost, in picoseconds.
    pub cost: i64,
}

impl Merit {
    pub const WORST: Self = Self {
        score: Score::WORST,
        figures: Figures { value: 0.0, mean_ms: 0.0, pause: 0.0 },
        percentile_ms: None,
        cost: 0,
    };

    /// The goal's figure.
    pub fn value(&self) -> f64 {
        self.percentile_ms.unwrap_or(self.figures.value)
    }

    /// The goal's figure after paying for the moves.
    pub fn net(&self) -> f64 {
        self.value() + self.figures.pause
    }

    /// A simulated percentile counts only against another.
    pub fn beats(&self, other: &Self) -> bool {
        match self.percentile_ms.and(other.percentile_ms) {
            Some(_) if self.net() != other.net() => self.net() < other.net(),
            _ => self.score < other.score,
        }
    }
}

pub(super) struct Incumbent<'a> {
    pub layout: Layout<'a>,
    pub merit: Merit,
    /// Whether it holds a plan yet.
    pub is_known: bool,
    /// For each replica, where it goes if its node is lost. It is empty if no standbys are wanted.
    pub standby: &'a mut [NodeId],
    /// For each loss, not zero if its standby breaks a limit.
    pub unmended: &'a mut [u8],
}

impl<'a> Incumbent<'a> {
    pub fn carve(arena: &mut Arena<'a>, asked: &Requirements) -> Self {
        let standby = arena.take(if asked.survives() { asked.template.replica_count() } else { 0 });
        standby.fill(NodeId::NONE);
        let (layout, unmended) =
            (Layout::carve(arena, asked.template), arena.take(asked.loss_count()));
        Self { layout, merit: Merit::WORST, is_known: false, standby, unmended }
    }

    pub fn copy_from(&mut self, other: &Incumbent) {
        self.layout.copy_from(&other.layout);
        self.standby.copy_from_slice(other.standby);
        self.unmended.copy_from_slice(other.unmended);
        (self.merit, self.is_known) = (other.merit, other.is_known);
    }
}
