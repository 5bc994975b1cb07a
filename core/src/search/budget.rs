//! How much searching is allowed, and how it is cut up.

use super::options::{HAS_TABLES, Options};
use super::space::Space;
use core::num::NonZeroU32;

/// With tables, a run offers each replica each node about this many times.
const SWEEPS: u64 = 30;

/// The most effort by default.
const MAX_EFFORT: u64 = 400_000_000;
/// The effort allowed for each move of the budget, with the evaluator's terms alone and with others.
/// Only moves of single replicas count here.
const EFFORT_PER_MOVE: [u64; 2] = [100, 20];
/// Moves among many replicas are dear, and the constructions do most of the work there. So those
/// moves get so much effort together, and so much more for each replica.
const EFFORT_FOR_REPLICAS: (u64, u64) = (8_000_000, 1_200);

/// The length of a short pass.
#[derive(Clone, Copy)]
pub(crate) struct Short {
    /// The moves for each replica that may move.
    pub moves_each: NonZeroU32,
    /// The effort for all moves of replicated operators.
    pub effort: u32,
}

impl Short {
    pub const fn new(moves_each: u32, effort: u32) -> Self {
        Self { moves_each: NonZeroU32::new(moves_each).expect("a pass makes some moves"), effort }
    }
}

#[derive(Default)]
pub(super) struct Budget {
    pub evaluations: u64,
    pub islands: u32,
    /// The moves for one run, which are at most 262 million. A wider field would outgrow
    /// the workspaces that the first release promised to 32-bit programs.
    pub run: u32,
    /// As [`EFFORT_PER_MOVE`]. It binds only where moves are dear, and never if the caller gives their number.
    effort: [f32; 2],
    short: Option<Short>,
    /// As in the [brief](super::Brief).
    pub is_pressed: bool,
    /// The fraction of the time that has passed.
    pub clock: f32,
}

impl Budget {
    /// The moves that the caller allows, or else that suit the problem if it has no tables.
    pub fn moves(space: &Space, options: &Options) -> u64 {
        let movable = space.movable().len().max(1) as u64;
        options
            .evaluations
            .unwrap_or((movable * (movable * 100).max(4_000)).min(200_000 + movable * 2_000))
    }

    /// A budget that is yet to be allotted.
    pub fn of(short: Option<Short>, is_pressed: bool) -> Self {
        Self { short, is_pressed, ..Self::default() }
    }

    /// Sets how many islands and runs there are, and their lengths.
    pub fn allot(&mut self, space: &Space, options: &Options, on_matrix: bool) {
        let (problem, movable) = (space.problem(), space.movable().len().max(1) as u64);
        let (run, evaluations, runs) = if on_matrix {
            let run = SWEEPS * movable * problem.node_count() as u64;
            (run, options.evaluations.unwrap_or(super::qap::default_moves(run / SWEEPS)), 128)
        } else {
            (movable * (200 + 16 * movable).min(4_000), Self::moves(space, options), 8)
        };
        // A pressed search has time for one whole run at best. Several short ones can end at different sites.
        let run = if HAS_TABLES && self.is_pressed { run / 2 } else { run };
        let evaluations = self.short.map_or(evaluations, |short| {
            (movable * u64::from(short.moves_each.get()))
                .min(options.evaluations.unwrap_or(u64::MAX))
        });
        let starts = 1 + u32::from(problem.network.has_site_links() && !space.warm);
        let islands = match evaluations {
            // With more islands, no run would have time to cool.
            _ if HAS_TABLES && self.is_pressed => 1,
            _ if self.short.is_some() => starts.into(),
            u64::MAX => options.lanes.max(starts).into(),
            _ => (evaluations / (runs * run)).clamp(2, 64),
        };
        let is_replicated =
            |&&replica: &&u16| problem.graph.op_of(replica.into()).replica_count > 1;
        let replicated = space.movable().iter().filter(is_replicated).count() as u64;
        let single_moves = (evaluations / movable).saturating_mul(movable - replicated);
        let effort = EFFORT_PER_MOVE.map(|each| {
            let for_singles = single_moves.saturating_mul(each);
            let all = match (self.short, options.evaluations) {
                (Some(short), _) => for_singles + u64::from(short.effort),
                (_, Some(_)) => u64::MAX,
                _ => (for_singles + EFFORT_FOR_REPLICAS.0 + EFFORT_FOR_REPLICAS.1 * replicated)
                    .min(evaluations * EFFORT_PER_MOVE[0])
                    .min(MAX_EFFORT),
            };
            (all / islands) as f32
        });
        *self = Self { evaluations, islands: islands as u32, run: run as u32, effort, ..*self };
    }

    /// The effort for one island.
    pub fn effort(&self, space: &Space) -> f32 {
        self.effort[usize::from(!space.is_plain())]
    }

    pub fn per_island(&self) -> u64 {
        self.evaluations / u64::from(self.islands)
    }
}
