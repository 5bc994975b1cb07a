//! What becomes of a plan's latency if the problem's figures are too low.

use crate::model::compile::Specs;
use crate::model::plan::{Ending, Plan, Sensitivity, Supposed};
use crate::solve::evaluate::Run;
use crate::solve::settings::simulation_time;
use crate::{Error, Observer, Problem, Settings, significant};

const PERCENT: f64 = 20.0;
const FACTOR: f64 = 1.0 + PERCENT / 100.0;
/// The figures are rough guides, so their runs are short.
const EVENTS: u64 = 80_000;
/// A mean with a wider interval than this fraction of it is left out.
const ROUGH: f64 = 0.25;
/// So is that of a plan which needs more than this many times the usual run.
const MAX_PATIENCE: f64 = 2.0;
const MAX_REPLICAS: usize = 100;
const PRECISION: f64 = 0.03;

fn raise_rates(specs: &mut Specs) {
    let sources = specs.operators.iter_mut().map(|operator| &mut operator.rate_per_s);
    let control = specs.streams.iter_mut().map(|stream| &mut stream.control_rate_per_s);
    sources.chain(control).flatten().for_each(|rate| *rate *= FACTOR);
}

fn raise_work(specs: &mut Specs) {
    for operator in &mut specs.operators {
        operator.instructions_m *= FACTOR;
        operator.instructions_per_input_m *= FACTOR;
        operator.blocking_ms *= FACTOR;
    }
}

impl Problem {
    /// There is none unless the settings ask for it, and the plan has a latency.
    pub(super) fn sensitivity(
        &self,
        plan: &Plan,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Result<Option<Sensitivity>, Error> {
        let is_wanted = settings.sensitivity && !observer.stops_simulation();
        let Some(usual) = plan.latency_ms.filter(|_| is_wanted) else { return Ok(None) };
        // A large plan would not even warm up in a short run.
        let is_large = plan.placement.values().map(Vec::len).sum::<usize>() > MAX_REPLICAS;
        // Nor would a short run show how slowly this plan's queues and joins settle.
        let projected_ms =
            usual.noise_ms() * (plan.simulation.events as f64 / EVENTS as f64).sqrt();
        let is_hurried =
            settings.time_left().is_some_and(|left| left < simulation_time(2 * EVENTS));
        let events = if is_large || is_hurried || projected_ms > ROUGH * usual.mean {
            1
        } else {
            settings.events.unwrap_or(EVENTS).min(EVENTS)
        };
        let short = Settings {
            events: Some(events),
            precision: settings.precision.max(PRECISION),
            ..settings.clone()
        };
        let placement = self.placement_of(plan)?;
        let [rates, work] = [raise_rates, raise_work].map(|raise| {
            let mut specs = self.specs.clone();
            raise(&mut specs);
            // A figure may have been at the end of its range already, and then nothing is known.
            let raised =
                self.evaluate_given(&specs, &placement, &short, Run::of(events), observer).ok();
            let saturates =
                raised.as_ref().is_some_and(|plan| plan.simulation.ended == Ending::Saturated);
            let raised = raised.filter(|_| !saturates);
            let change_ms = raised
                .as_ref()
                .map(|raised| raised.evidence.closed_form_ms - plan.evidence.closed_form_ms);
            Supposed {
                saturates,
                latency_ms: raised
                    .filter(|plan| self.patience_for_mean(plan) <= MAX_PATIENCE)
                    .and_then(|plan| plan.latency_ms)
                    .filter(|latency| latency.noise_ms() <= ROUGH * latency.mean),
                estimate_ms: change_ms
                    .map(|change_ms| significant((usual.mean + change_ms).max(0.0))),
            }
        });
        Ok(Some(Sensitivity { percent: PERCENT, rates, work }))
    }
}
