//! Runs the engine, and puts names on its results. This is the only owner of threads and deadlines.

mod admission;
mod advice;
mod cautions;
mod conflict;
mod deadlines;
mod evaluate;
pub mod frontier;
mod gain;
mod outage;
mod planning;
pub mod reasons;
mod report;
mod routes;
mod run;
mod scenarios;
mod sensitivity;
pub(crate) mod settings;
mod standbys;
pub mod what_if;

use crate::{Error, Observer, Plan, Problem, Settings};

impl Problem {
    /// Searches for the best placement, and simulates it. If not all applications fit, the plan is for
    /// those that are admitted. A baseline places all of them.
    pub fn place(&self, settings: &Settings, observer: &dyn Observer) -> Result<Plan, Error> {
        match self.document().applications.is_empty() || !settings.searches() {
            true => self.place_all(settings, observer),
            false => self.admit(settings, observer),
        }
    }

    fn place_all(&self, settings: &Settings, observer: &dyn Observer) -> Result<Plan, Error> {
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
