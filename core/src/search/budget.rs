//! How much searching is allowed, and how it is cut up.

use super::options::Options;
use super::space::Space;

/// With tables, a run offers each replica each node about this many times.
const SWEEPS: u64 = 30;

#[derive(Default)]
pub(super) struct Budget {
    pub evaluations: u64,
    pub islands: u64,
    /// The moves for one run.
    pub run: u64,
    /// The effort for one island. It binds by default only, where many replicas make moves dear.
    pub effort: u64,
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

    pub fn new(space: &Space, options: &Options, on_matrix: bool, clock: f32) -> Self {
        let movable = space.movable().len().max(1) as u64;
        let (run, evaluations, runs) = if on_matrix {
            let run = SWEEPS * movable * space.problem().node_count() as u64;
            (run, options.evaluations.unwrap_or(super::qap::default_moves(run / SWEEPS)), 128)
        } else {
            (movable * (200 + 16 * movable).min(4_000), Self::moves(space, options), 8)
        };
        let islands = match evaluations {
            // One for each start, at least.
            u64::MAX => {
                options.lanes.max(1 + u32::from(space.problem().network.has_site_links)).into()
            }
            _ => (evaluations / (runs * run)).clamp(2, 64),
        };
        let effort = match options.evaluations {
            Some(_) => u64::MAX,
            None => (evaluations * 100).min(400_000_000) / islands,
        };
        Self { evaluations, islands, run, effort, clock }
    }

    pub fn per_island(&self) -> u64 {
        self.evaluations / self.islands
    }
}
