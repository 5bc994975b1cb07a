//! Says when a plan's figures cannot be trusted.

use crate::model::plan::{Caution, Ending, Latency, Plan, Usage};
use crate::solve::evaluate::Run;
use crate::{Error, Observer, Problem, Settings, significant};
use edgedag_core::Resource;

/// From here on, 1% more load makes a queue at least 10% longer.
const NEARLY_FULL: f64 = 0.9;
/// A mean is rough if its interval is wider than this fraction of it.
const ROUGH: f64 = 0.5;
/// Past this load, a run's interval too often misses the mean. Only one that is narrower than `STEADY`
/// of the mean is kept, which shows that arrivals and work are too regular for a queue to build.
const BRINK: f64 = 0.985;
const STEADY: f64 = 0.05;
/// The closed form may differ from the simulation by this fraction without a word.
const TOLERANCE: f64 = 0.25;
/// The run that finds where they part needs no great precision.
const MAX_EVENTS: u64 = 2_000_000;

fn differs(closed_form_ms: f64, simulated: Latency) -> bool {
    let gap_ms = (closed_form_ms - simulated.mean).abs();
    // A queue that grows without end has a wide interval, and must not hide behind it.
    gap_ms > (TOLERANCE * simulated.mean).max(simulated.noise_ms().min(3.0 * closed_form_ms)) + 1e-3
}

fn is_wider(latency: &Latency, fraction: f64) -> bool {
    latency.ci95.is_none_or(|half_width| half_width > fraction * latency.mean)
}

fn short_run(plan: &Plan) -> Option<Caution> {
    let message = match (plan.simulation.ended, plan.latency_ms) {
        (Ending::Saturated | Ending::WorkspaceTooSmall, _) => return None,
        (_, None) => {
            "There is no latency, because the run ended before the slow paths had delivered. A longer run would give one."
        }
        (_, Some(latency)) if is_wider(&latency, ROUGH) => {
            "The mean may be far off: the run was short for queues, joins or windows that change as slowly as these. A longer run may settle it."
        }
        _ => return None,
    };
    Some(Caution { kind: "short_run", operator: None, message: message.into() })
}

impl Plan {
    /// The fullest resource that has a queue, and its load.
    pub(super) fn fullest_queue(&self) -> Option<(f64, &Usage)> {
        let has_queue = |usage: &&Usage| {
            ![Resource::Memory, Resource::Operators, Resource::Counted, Resource::Watts]
                .map(Resource::key)
                .contains(&usage.resource)
        };
        let queues = self.utilisation.iter().filter(has_queue);
        let loads = queues.filter_map(|usage| Some((usage.utilisation?, usage)));
        loads.max_by(|one, other| one.0.total_cmp(&other.0))
    }
}

fn nearly_full(plan: &Plan) -> Option<(f64, &Usage)> {
    let is_simulated = plan.simulation.ended != Ending::Saturated;
    plan.fullest_queue().filter(|&(load, _)| load >= NEARLY_FULL && is_simulated)
}

fn near_saturation(plan: &Plan) -> Option<Caution> {
    let (load, usage) = nearly_full(plan)?;
    let what = if usage.resource == Resource::Busy.key() {
        "time".into()
    } else {
        format!("`{}`", usage.resource)
    };
    Some(Caution {
        kind: "near_saturation",
        operator: usage.operator.clone(),
        message: format!(
            "The plan takes {:.1}% of the {what} of {}. So near saturation, a small error in a rate or in the work is a large one in latency.",
            100.0 * load,
            usage.owner()
        ),
    })
}

impl Plan {
    /// Adds the cautions that its own simulation gives cause for.
    pub(super) fn caution_of_run(&mut self) {
        // A queue that is nearly full has rare peaks of any height, which no spread of a rough run reveals.
        if let Some((load, _)) = nearly_full(self) {
            let widest = if load > BRINK { STEADY } else { ROUGH };
            let of_applications = self.applications.iter_mut().map(|one| &mut one.latency_ms);
            let latencies =
                self.sinks.values_mut().chain([&mut self.latency_ms]).chain(of_applications);
            latencies.flatten().filter(|one| is_wider(one, widest)).for_each(|one| one.ci95 = None);
        }
        let found = [short_run(self), near_saturation(self)];
        self.cautions.splice(..0, found.into_iter().flatten());
    }
}

impl Problem {
    pub(super) fn caution(
        &self,
        plan: &mut Plan,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        let later = std::mem::take(&mut plan.cautions);
        plan.caution_of_run();
        let disagreement = self.disagreement(plan, settings, observer)?;
        plan.cautions.extend(disagreement.into_iter().chain(later));
        Ok(())
    }

    /// Where the closed form is far from the simulation, names the operator at which most of that arises.
    fn disagreement(
        &self,
        plan: &Plan,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Result<Option<Caution>, Error> {
        let Some(simulated) =
            plan.latency_ms.filter(|&all| differs(plan.evidence.closed_form_ms, all))
        else {
            return Ok(None);
        };
        let placement = self.placement_of(plan)?;
        let expected: Vec<_> = self.with_placement(&placement, settings, |planner| {
            self.drop_priorities(planner)?;
            planner.assess(|plan| plan.ages_ms().collect())
        })?;
        let sinks = plan.sinks.keys().filter_map(|name| self.names.operators.find(name));
        let closed_form_ms: f64 = sinks
            .map(|sink| expected[sink as usize])
            .map(|[share, age_ms, _]| share * age_ms)
            .sum();
        if !differs(closed_form_ms, simulated) {
            return Ok(None);
        }
        let run = Run { events: plan.simulation.events.min(MAX_EVENTS), every_operator: true };
        let mut short = Settings { events: Some(run.events), ..settings.for_a_check() };
        short.simulation_time_limit =
            short.simulation_time_limit.into_iter().chain(short.time_left()).min();
        let ages =
            self.evaluate_given(&self.specs, &placement, &short, run, observer)?.evidence.ages;
        let gap_ms = |operator: usize| {
            Some((ages.get(operator).copied().flatten()?.mean - expected[operator][1]).abs())
        };
        let mut inherited_ms = vec![0f64; expected.len()];
        for stream in self.specs.streams.iter().filter(|stream| stream.control_rate_per_s.is_none())
        {
            let inherited = &mut inherited_ms[stream.to.index()];
            *inherited = inherited.max(gap_ms(stream.from.index()).unwrap_or(0.0));
        }
        let own = (0..expected.len())
            .filter_map(|at| Some((expected[at][0] * (gap_ms(at)? - inherited_ms[at]), at)));
        let operator = own
            .max_by(|one, other| one.0.total_cmp(&other.0))
            .map(|(_, at)| self.names.operators.name(at).to_owned());
        let place = operator.as_ref().map_or(String::new(), |name| {
            format!(" They part mostly at operator {name}, or on the way to it.")
        });
        let message = format!(
            "The closed form gives a mean of {} ms, and the simulation {} ms.{place} Trust the simulation. The search follows the closed form, so a better plan may exist.",
            significant(closed_form_ms),
            significant(simulated.mean)
        );
        Ok(Some(Caution { kind: "closed_form_differs", operator, message }))
    }
}
