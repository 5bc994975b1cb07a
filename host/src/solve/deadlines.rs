//! Holds deadlines to the simulation, and searches again where the closed form has misled the search.

use crate::model::plan::{self, Caution, Deadline, Ending, Plan, Status};
use crate::solve::report::rounded;
use crate::solve::settings::Aside;
use crate::{Error, Observer, Problem, Settings};
use edgedag_core::planner::Planner;
use edgedag_core::{self as core, OperatorId, Resource, Subject};

const MAX_RETRIES: usize = 3;
/// A corrected deadline is this much of what would just do, or the search would find the same plan.
const MARGIN: f64 = 0.97;
/// The simulator's figures are rounded to this.
const ROUNDING_MS: f64 = 1e-4;

impl Deadline {
    /// What the simulation shows the time to be at least.
    fn shown_ms(&self) -> Option<f64> {
        Some(self.simulated_ms? - if self.percentile.is_some() { 0.0 } else { self.noise_ms })
    }

    fn is_refuted(&self) -> bool {
        self.shown_ms().is_some_and(|shown| shown > self.limit_ms + ROUNDING_MS)
    }

    /// Whether the simulation clears a deadline that the closed form misses. The slowest path is taken
    /// to be overrated by as much as the mean is, which is exact where there is one path.
    fn is_cleared(&self) -> bool {
        self.simulated_ms.is_some_and(|ms| {
            self.percentile.is_some() || self.discounted_ms(ms) <= self.limit_ms - ROUNDING_MS
        })
    }

    fn discounted_ms(&self, simulated_ms: f64) -> f64 {
        self.closed_form_ms - (self.closed_form_mean_ms - simulated_ms - self.noise_ms)
    }

    /// The time by which it is judged.
    fn judged_ms(&self) -> f64 {
        let is_overrated = self.percentile.is_none() && self.closed_form_ms > self.limit_ms;
        let simulated = self.simulated_ms.filter(|_| is_overrated && self.is_cleared());
        simulated.map_or(self.needed_ms(), |ms| self.discounted_ms(ms))
    }

    /// Why the simulation does not settle whether it is kept.
    fn doubt(&self, name: &str) -> Option<String> {
        let Some(ms) = self.simulated_ms else {
            return Some(format!(
                "Nothing reached {name} in the simulation, so only the closed form judges its deadline."
            ));
        };
        let is_near = (ms - self.limit_ms).abs() < self.noise_ms;
        (is_near && (self.percentile.is_some() || ms > self.limit_ms + ROUNDING_MS)).then(|| {
            let figure = self.percentile.map_or("mean".into(), |percent| format!("p{percent}"));
            let [ms, noise_ms] = [ms, self.noise_ms].map(crate::significant);
            format!(
                "The simulated {figure} at {name} is {ms} ms, give or take {noise_ms}, so a longer run may judge its deadline of {} ms otherwise.",
                self.limit_ms
            )
        })
    }

    /// The best figure for the time. A simulated percentile replaces the closed form's guess.
    fn needed_ms(&self) -> f64 {
        match self.simulated_ms {
            Some(simulated) if self.percentile.is_some() => simulated,
            Some(simulated) if self.shown_ms() > Some(self.closed_form_ms) => simulated,
            _ => self.closed_form_ms,
        }
    }

    /// The deadline that the closed form must keep for the simulation to keep this one.
    fn corrected_ms(&self) -> Option<f64> {
        let is_off = self.is_refuted() || self.percentile.is_some();
        let ratio = self.closed_form_ms / self.simulated_ms.filter(|&ms| is_off && ms > 0.0)?;
        Some((self.limit_ms * ratio * MARGIN).clamp(1e-6, 1e9))
    }

    fn cause(&self) -> String {
        match (self.percentile, rounded_up(self.needed_ms())) {
            (Some(percentile), ms) => format!("{percentile}% of its messages take up to {ms} ms"),
            (None, ms) if self.needed_ms() > self.closed_form_ms => {
                format!("its messages take {ms} ms on average when they are simulated")
            }
            (None, ms) => format!("its slowest path takes {ms} ms"),
        }
    }
}

/// So that a time just past a deadline never reads as the deadline itself.
fn rounded_up(ms: f64) -> f64 {
    let steps = if ms < 1e3 { 10f64.powf(3.0 - ms.max(1e-3).log10().floor()) } else { 1.0 };
    (rounded(ms * steps)).ceil() / steps
}

impl Plan {
    /// Each deadline, kept or not: as the problem is stated, in each scenario, and for those standbys
    /// that were simulated.
    #[doc(hidden)]
    pub fn deadlines(&self) -> impl Iterator<Item = plan::Usage> {
        self.evidence.deadlines.iter().filter_map(|deadline| {
            let (needed, limit) = (rounded(deadline.judged_ms()), deadline.limit_ms);
            Some(plan::Usage {
                operator: Some(self.placement.get_index(deadline.operator)?.0.clone()),
                scenario: deadline.scenario.clone(),
                without: deadline.without.clone(),
                resource: Resource::Deadline.key(),
                needed,
                available: Some(limit),
                utilisation: Some(rounded(needed / limit)).filter(|ratio| ratio.is_finite()),
                ..Default::default()
            })
        })
    }
}

/// The sum of the fractions by which a plan misses its deadlines, if it breaks nothing else.
fn lateness(plan: &Plan) -> f64 {
    let excess = |usage: &plan::Usage| match usage.resource == Resource::Deadline.key() {
        true => usage.utilisation.unwrap_or(f64::INFINITY) - 1.0,
        false => f64::INFINITY,
    };
    plan.violations.iter().map(excess).sum()
}

impl Problem {
    pub(super) fn deadlines(&self) -> Vec<Deadline> {
        let operators = self.document().operators.iter().enumerate();
        let deadlines = operators.filter_map(|(operator, stated)| {
            let (limit_ms, percentile) = (stated.deadline_ms?, stated.deadline_percentile);
            Some(Deadline {
                operator,
                scenario: None,
                without: None,
                limit_ms,
                percentile,
                closed_form_ms: 0.0,
                closed_form_mean_ms: 0.0,
                simulated_ms: None,
                noise_ms: 0.0,
            })
        });
        deadlines.collect()
    }

    /// Searches, and while the simulation finds a deadline missed, again with corrected deadlines.
    pub(super) fn plan_within_deadlines(
        &self,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Result<Plan, Error> {
        // A deadline or a gain may call for further searches, and any plan for a few short simulations.
        let has_claims = settings.start.is_some()
            || !self.deadlines().is_empty()
            || !self.requirements.scenarios.is_empty();
        let first =
            self.plan(&settings.with_share(if has_claims { 0.75 } else { 0.95 }), observer, &[])?;
        if !settings.searches() || settings.keep || first.status == Status::Infeasible {
            return Ok(first);
        }
        let (mut plans, mut corrected) = (vec![first], std::collections::BTreeMap::new());
        while let Some(last) = plans.last().filter(|_| plans.len() <= MAX_RETRIES) {
            let deadlines = &last.evidence.deadlines;
            let is_known = plans.iter().filter(|plan| plan.placement == last.placement).count() > 1;
            let is_over = observer.stops_search() || settings.is_overdue();
            if !deadlines.iter().any(Deadline::is_refuted) || is_known || is_over {
                break;
            }
            // An operator has a deadline in each scenario and standby, and the tightest counts.
            let mut wanted: Vec<_> = deadlines
                .iter()
                .filter_map(|one| Some((one.operator, one.corrected_ms()?)))
                .collect();
            wanted.sort_by(|one, other| other.1.total_cmp(&one.1));
            corrected.extend(wanted);
            let mut check = settings.for_a_check();
            check.time_limit = check.time_limit.map(|limit| limit / MAX_RETRIES as u32);
            plans.push(self.plan(&check, &Aside(observer), &Vec::from_iter(corrected.clone()))?);
        }
        // The first search's bound holds for all, since it asked the least.
        let lower_bound_ms = plans[0].lower_bound_ms;
        let best = plans.into_iter().min_by(|one, other| lateness(one).total_cmp(&lateness(other)));
        Ok(Plan { lower_bound_ms, ..best.expect("there is the first plan") })
    }

    /// Adds the deadlines that a plan misses to its violations. `late` are those of the closed form.
    pub(super) fn check_deadlines(
        &self,
        plan: &mut Plan,
        late: &[core::Usage],
        planner: &mut Planner,
    ) {
        let mut earliest_ms = Vec::new();
        for deadline in &plan.evidence.deadlines {
            let (id, name) = (
                OperatorId(deadline.operator as u32),
                self.names.operators.name(deadline.operator),
            );
            let is_late = late.iter().any(|usage| usage.subject == Subject::Operator(id));
            let is_saturated = plan.simulation.ended == Ending::Saturated;
            let doubt = deadline.doubt(name).filter(|_| !is_saturated);
            plan.cautions.extend(doubt.map(|message| Caution {
                kind: "unconfirmed",
                operator: Some(name.into()),
                message,
            }));
            if !deadline.is_refuted() && (!is_late || deadline.is_cleared()) {
                continue;
            }
            if earliest_ms.is_empty() {
                earliest_ms.extend(planner.earliest_finishes_ms().map(rounded));
            }
            let (needed, limit) = (rounded(deadline.needed_ms()), deadline.limit_ms);
            let lower_bound =
                Some(earliest_ms[deadline.operator]).filter(|_| deadline.percentile.is_none());
            let simulated = deadline.simulated_ms.map(|ms| ms + deadline.noise_ms);
            // It is rounded up, so that the figure shown would do.
            let nearest =
                simulated.map(|ms| crate::significant(ms.max(deadline.needed_ms()) * (1.0 + 5e-4)));
            let cause =
                if is_saturated { "the plan cannot keep up".into() } else { deadline.cause() };
            let hopeless = lower_bound
                .filter(|&bound| bound > limit)
                .map(|bound| format!("; no plan takes less than {} ms", crate::readable(bound)));
            let promise = nearest
                .map(|nearest| format!("; this plan would meet a `deadline_ms` of {nearest}"));
            let advice = hopeless.unwrap_or_default() + &promise.unwrap_or_default();
            plan.violations.push(plan::Usage {
                operator: Some(name.into()),
                resource: Resource::Deadline.key(),
                needed,
                available: Some(limit),
                utilisation: Some(rounded(needed / limit)).filter(|ratio| ratio.is_finite()),
                lower_bound,
                nearest,
                message: Some(format!(
                    "operator {name}: {cause}, and its `deadline_ms` is {limit}{advice}"
                )),
                ..Default::default()
            });
        }
    }
}
