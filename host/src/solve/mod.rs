//! Runs the engine, and puts names on its results. This is the only owner of threads and deadlines.

mod conflict;
mod evaluate;
mod outage;
mod planning;
pub mod reasons;
mod report;
mod run;
pub(crate) mod settings;
pub mod what_if;

use crate::{Error, Observer, Plan, Problem, Settings};

impl Problem {
    /// Searches for the best placement, and simulates it.
    pub fn place(&self, settings: &Settings, observer: &dyn Observer) -> Result<Plan, Error> {
        let mut plan = self.plan(settings, observer)?;
        self.note_outage(&mut plan);
        Ok(plan)
    }
}
