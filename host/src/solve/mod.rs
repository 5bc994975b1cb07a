//! Runs the engine, and puts names on its results. This is the only owner of threads and deadlines.

mod conflict;
mod evaluate;
mod planning;
pub mod reasons;
mod report;
mod run;
pub(crate) mod settings;
pub mod what_if;
