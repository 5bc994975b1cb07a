//! The released types. They only forward, so the layers below are free to change.

mod ledger;
mod simulation;

pub use ledger::Ledger;
pub use simulation::Simulation;
