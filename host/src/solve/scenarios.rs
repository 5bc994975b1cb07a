//! Simulates a plan in each scenario, and adds what it breaks there.

use crate::model::plan::{self, Caution, Plan, Status, Usage};
use crate::solve::evaluate::Run;
use crate::solve::settings::Aside;
use crate::{Error, Observer, Placement, Problem, Settings};
use edgedag_core::Resource;

/// The limits that loads decide. The others are the same in every scenario.
const OF_LOADS: [Resource; 10] = {
    use Resource::*;
    [Cpu, BandwidthIn, BandwidthOut, Bandwidth, Medium, Busy, Memory, Deadline, Pending, Watts]
};

impl Usage {
    pub(super) fn in_scenario(self, name: &str) -> Self {
        let message = self.message.map(|message| format!("in scenario {name}, {message}"));
        Self { scenario: Some(name.into()), message, ..self }
    }
}

impl Plan {
    /// Adds limits that it breaks elsewhere than in the problem as it is stated.
    pub(super) fn add_violations(&mut self, more: impl IntoIterator<Item = Usage>) {
        self.violations.extend(more);
        if !self.violations.is_empty() {
            (self.feasible, self.status) = (false, Status::BreaksLimits);
        }
    }
}

impl Problem {
    /// Simulates a placement, and holds it to all that is asked of the problem as it is stated.
    pub(super) fn judge(
        &self,
        placement: &Placement,
        settings: &Settings,
        run: Run,
        observer: &dyn Observer,
    ) -> Result<Plan, Error> {
        let settings = &Settings { start: None, max_mean_ms: None, ..settings.clone() };
        let mut plan =
            self.evaluate_given(&self.specs, placement, settings, run, &Aside(observer))?;
        plan.workers = placement.workers.clone();
        self.annotate_given(&mut plan, settings).map(|()| plan)
    }

    pub(super) fn check_scenarios(
        &self,
        plan: &mut Plan,
        placement: &Placement,
        settings: &Settings,
        run: Run,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        let count = self.requirements.scenarios.len();
        for (index, name) in self.names.scenarios.iter().enumerate().take(count) {
            let (problem, settings) =
                (self.in_scenario(index)?, settings.with_share(1.0 / (count - index) as f32));
            let mut there = problem.judge(placement, &settings, run, observer)?;
            there.violations.retain(|usage| OF_LOADS.map(Resource::key).contains(&usage.resource));
            there.caution_of_run();
            plan.scenarios.push(plan::Scenario {
                name: name.into(),
                feasible: there.violations.is_empty(),
                latency_ms: there.latency_ms,
                fullest: there.fullest_queue().map(|(_, usage)| usage.clone()),
            });
            plan.add_violations(there.violations.into_iter().map(|usage| usage.in_scenario(name)));
            let deadlines = there.evidence.deadlines.into_iter();
            let named = deadlines.map(|one| plan::Deadline { scenario: Some(name.into()), ..one });
            plan.evidence.deadlines.extend(named);
            plan.cautions.extend(there.cautions.into_iter().map(|caution| Caution {
                message: format!("In scenario {name}: {}", caution.message),
                ..caution
            }));
        }
        Ok(())
    }
}
