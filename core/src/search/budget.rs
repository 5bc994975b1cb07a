//! How much searching is allowed, and how it is cut up.

use super::options::Options;
use super::space::Space;

/// With tables, a wolf offers each replica each node this many times.
const SWEEPS: u64 = 30;

#[derive(Default)]
pub(super) struct Budget {
    pub evaluations: u64,
    pub packs: u64,
    /// The moves for one wolf.
    pub wolf: u64,
    /// The effort for one pack. It binds by default only, where many replicas make moves dear.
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

    pub fn new(space: &Space, options: &Options, seated: bool, clock: f32) -> Self {
        let movable = space.movable().len().max(1) as u64;
        let (wolf, evaluations, wolves) = if seated {
            let wolf = SWEEPS * movable * space.problem().node_count() as u64;
            (wolf, options.evaluations.unwrap_or(64 * wolf), 128)
        } else {
            (movable * (200 + 16 * movable).min(4_000), Self::moves(space, options), 8)
        };
        let packs = match evaluations {
            // One for each start, at least.
            u64::MAX => {
                options.lanes.max(1 + u32::from(space.problem().network.has_site_links)).into()
            }
            _ => (evaluations / (wolves * wolf)).clamp(2, 64),
        };
        let effort = match options.evaluations {
            Some(_) => u64::MAX,
            None => (evaluations * 100).min(400_000_000) / packs,
        };
        Self { evaluations, packs, wolf, effort, clock }
    }

    pub fn per_pack(&self) -> u64 {
        self.evaluations / self.packs
    }
}
