//! Holds the gain of a re-placement or of an upgrade to the simulation.

use crate::model::compile::Specs;
use crate::model::plan::{Caution, Plan};
use crate::solve::evaluate::{Run, usual_events};
use crate::solve::report::{percent_over, rounded};
use crate::solve::settings::Aside;
use crate::{Error, Goal, Observer, Placement, Problem, Settings};
use edgedag_core::{Resource, Subject, Usage};

/// The simulator's figures are rounded to this.
const ROUNDING_MS: f64 = 1e-4;
/// A close contest runs for this long, or until each mean is known to this fraction.
const LONGER_EVENTS: u64 = 10_000_000;
const LONGER_PRECISION: f64 = 0.002;

/// A simulated figure, and how far chance may have moved it.
#[derive(Clone, Copy)]
pub(super) struct Measured {
    value_ms: f64,
    noise_ms: f64,
}

impl Measured {
    /// The gain from this figure to a later one, if that refutes the gain that is claimed.
    pub fn lesser_gain_ms(self, after: Self, claimed_ms: f64) -> Option<f64> {
        let gain_ms = self.value_ms - after.value_ms;
        (claimed_ms > gain_ms + self.noise_ms + after.noise_ms + ROUNDING_MS).then_some(gain_ms)
    }
}

impl Specs {
    /// With twice as much of one resource. Memory and places for replicas do not show in a simulation.
    fn doubled(&self, usage: &Usage) -> Self {
        let mut specs = self.clone();
        match (usage.subject, usage.resource) {
            (Subject::Node(id), Resource::Cpu) => specs.nodes[id.index()].mips *= 2.0,
            (Subject::Node(id), Resource::BandwidthIn) => {
                specs.nodes[id.index()].bandwidth_in_mbps *= 2.0
            }
            (Subject::Node(id), Resource::BandwidthOut) => {
                specs.nodes[id.index()].bandwidth_out_mbps *= 2.0
            }
            (Subject::Site(id), Resource::BandwidthIn) => {
                specs.sites[id.index()].bandwidth_in_mbps *= 2.0
            }
            (Subject::Site(id), Resource::BandwidthOut) => {
                specs.sites[id.index()].bandwidth_out_mbps *= 2.0
            }
            (Subject::Site(id), _) => specs.sites[id.index()].medium_mbps *= 2.0,
            (Subject::Link(ends), _) => specs
                .link_for(ends)
                .into_iter()
                .for_each(|at| specs.links[at].bandwidth_mbps *= 2.0),
            _ => {}
        }
        specs
    }
}

impl Problem {
    /// Whether one simulation of the problem as it is stated gives a goal's figure.
    fn is_measured(&self, goal: Goal) -> bool {
        let is_weighted = self.requirements.scenarios.iter().any(|scenario| scenario.weight > 0.0);
        matches!(goal, Goal::P95 | Goal::P99) || goal == Goal::Mean && !is_weighted
    }

    /// A plan's goal by the simulation, give or take the waits that all plans have. There is none for
    /// a goal that no simulation measures, or from a run that has no interval.
    fn measured(&self, plan: &Plan, goal: Goal) -> Option<Measured> {
        let all = plan.latency_ms.filter(|_| self.is_measured(goal))?;
        let tail = |value_ms| {
            Some(Measured { value_ms, noise_ms: all.ci95? * value_ms / all.mean.max(1e-9) })
        };
        match goal {
            Goal::P95 => return tail(all.p95),
            Goal::P99 => return tail(all.p99),
            _ => {}
        }
        let (mut sum, mut noise, mut weight) = (all.mean, all.ci95?, 1.0);
        for operator in &self.document().operators {
            if let Some((priority, sink)) = operator.priority.zip(plan.sinks.get(&operator.name)) {
                let sink = (*sink)?;
                (sum, noise, weight) =
                    (sum + priority * sink.mean, noise + priority * sink.ci95?, weight + priority);
            }
        }
        Some(Measured { value_ms: sum / weight + plan.evidence.ack_ms, noise_ms: noise / weight })
    }

    /// The simulated goal of a placement, perhaps with an `upgrade`.
    pub(super) fn measure(
        &self,
        placement: &Placement,
        upgrade: Option<&Usage>,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Option<Measured> {
        self.is_measured(settings.goal).then_some(())?;
        let specs = upgrade.map_or_else(|| self.specs.clone(), |usage| self.specs.doubled(usage));
        let run = Run::of(usual_events(settings, placement.nodes.concat().len()));
        let plan = self.evaluate_given(&specs, placement, settings, run, &Aside(observer)).ok()?;
        self.measured(&plan, settings.goal)
    }

    /// The same for a plan whose first run could not tell, unless its time or its events are limited.
    fn measure_longer(
        &self,
        plan: &Plan,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Option<Measured> {
        let is_free = settings.events.is_none() && settings.time_limit.is_none();
        (is_free && plan.simulation.events < LONGER_EVENTS / 2).then_some(())?;
        let longer = Settings {
            events: Some(LONGER_EVENTS),
            precision: LONGER_PRECISION,
            ..settings.clone()
        };
        self.measure(&self.placement_of(plan).ok()?, None, &longer, observer)
    }

    /// Simulates the plan with only the forced moves too. That stays, if the further moves turn out to
    /// gain too little. Where the runs cannot tell, the closed form decides.
    pub(super) fn confirm_gain(
        &self,
        mut plan: Plan,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Result<Plan, Error> {
        let change = plan.change.as_ref().filter(|change| change.voluntary > 0 && plan.feasible);
        let claim = change.and_then(|change| change.value_before.zip(change.gain_percent));
        let Some(((before_ms, percent), moved)) = claim.zip(self.measured(&plan, settings.goal))
        else {
            return Ok(plan);
        };
        let still = Settings { max_moves: Some(0), ..settings.for_a_check() };
        let stayed = self.plan(&still, &Aside(observer), &[])?;
        let Some(before) = self.measured(&stayed, settings.goal) else { return Ok(plan) };
        let claimed_ms = before_ms * percent / 100.0;
        let is_unclear = stayed.feasible && before.noise_ms + moved.noise_ms > claimed_ms / 2.0;
        let longer = |plan| self.measure_longer(plan, settings, observer);
        let [before, moved] = match is_unclear {
            true => [longer(&stayed).unwrap_or(before), longer(&plan).unwrap_or(moved)],
            false => [before, moved],
        };
        let Some(change) = plan.change.as_mut() else { return Ok(plan) };
        if !stayed.feasible {
            (change.value_before, change.gain_percent) = (None, None);
            return Ok(plan);
        }
        let (gain_ms, noise_ms) =
            (before.value_ms - moved.value_ms, before.noise_ms + moved.noise_ms);
        // As in the closed form, the mean's base leaves out the waiting in windows.
        let is_mean = settings.goal == Goal::Mean;
        let windows_ms = stayed.breakdown_ms.filter(|_| is_mean).map_or(0.0, |parts| parts.windows);
        let base_ms = (before.value_ms - windows_ms).max(gain_ms);
        let is_refuted = claimed_ms > gain_ms + noise_ms;
        if gain_ms + if is_refuted { 0.0 } else { noise_ms } < settings.min_gain * base_ms
            || gain_ms <= 0.0 && noise_ms < claimed_ms
        {
            // What the search has proven is about the closed form, which has just been overruled.
            let (status, lower_bound_ms) = (crate::plan::Status::Feasible, plan.lower_bound_ms);
            return Ok(Plan {
                optimal: false,
                status,
                lower_bound_ms,
                search: plan.search,
                ..stayed
            });
        }
        if gain_ms > 0.0 && (!is_mean || is_refuted) {
            change.value_before = Some(rounded(base_ms));
            change.gain_percent = Some(-percent_over(base_ms - gain_ms, base_ms));
        }
        if gain_ms < noise_ms {
            let [gain_ms, noise_ms] = [gain_ms, noise_ms].map(crate::significant);
            let message = format!(
                "The simulation shows the moves to gain {gain_ms} ms, give or take {noise_ms}, so only the closed form speaks for them."
            );
            plan.cautions.push(Caution { kind: "unconfirmed", operator: None, message });
        }
        Ok(plan)
    }
}
