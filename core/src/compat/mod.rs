//! The released types. They only forward, so the layers below are free to change.

pub mod planner;
mod planning;
mod policy;
mod search;
mod simulation;
mod solver;

pub use search::Search;
pub use simulation::Simulation;
pub use solver::Solver;
