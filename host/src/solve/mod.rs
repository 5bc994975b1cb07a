//! Runs the engine, and puts names on its results. This is the only owner of threads and deadlines.

mod advice;
mod cautions;
mod conflict;
mod deadlines;
mod evaluate;
mod gain;
mod outage;
mod planning;
pub mod reasons;
mod report;
mod routes;
mod run;
mod sensitivity;
pub(crate) mod settings;
pub mod what_if;

use crate::{Error, Observer, Plan, Problem, Settings};

impl Problem {
    /// Searches for the best placement, and simulates it.
    pub fn place(&self, settings: &Settings, observer: &dyn Observer) -> Result<Plan, Error> {
        let plan = self.plan_within_deadlines(settings, observer)?;
        let plan = self.confirm_gain(plan, settings, observer)?;
        self.conclude(plan, settings, observer)
    }

    /// Adds what every plan gets last, whether it was found or given.
    fn conclude(
        &self,
        mut plan: Plan,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Result<Plan, Error> {
        self.confirm_counts(&mut plan, settings, observer);
        self.note_outage(&mut plan);
        self.name_routes(&mut plan, settings)?;
        if !plan.feasible {
            plan.rebalance.clear();
        }
        let aside = &settings::Aside(observer);
        self.caution(&mut plan, settings, aside)?;
        plan.sensitivity = self.sensitivity(&plan, settings, aside)?;
        Ok(plan)
    }
}
