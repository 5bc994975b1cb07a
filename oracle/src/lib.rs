//! What the engine is held to. Seeded property tests and the fuzzers share it: both turn bytes
//! into a problem, and assert the same invariants.

mod claims;
mod draw;
pub mod fleet;
mod invariants;
mod planning;
mod reference;

pub use claims::{Claim, Trial, try_claims};
pub use draw::{Shape, problem};
pub use invariants::{check_moves, check_search, check_simulation, placement};
pub use planning::check_planner;
pub use reference::{Verdict, assess, pending};

use rand_pcg::rand_core::{RngCore, SeedableRng};

/// Enough random bytes for one problem and what is done with it.
pub fn seeded_bytes(seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; 4096];
    rand_pcg::Pcg64Mcg::seed_from_u64(seed).fill_bytes(&mut bytes);
    bytes
}
