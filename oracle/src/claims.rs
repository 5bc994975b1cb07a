//! Holds what a plan says to a long simulation with another seed.

use crate::{Shape, seeded_bytes};
use arbitrary::Unstructured;
use edgedag_host::document::Replicas;
use edgedag_host::plan::Latency;
use edgedag_host::{Algorithm, Document, Plan, Problem, Settings};

/// A claim stands unless the long run is off by more than this fraction, beyond both intervals.
const TOLERANCE: f64 = 0.05;
/// Where its interval is wider than that, the long run is made again with so many times the events.
const LONGER: u64 = 30;
const SHAPE: Shape = Shape { nodes: 5, operators: 6, replicas: 3, joins: true };

/// Something that a plan said.
#[derive(Debug)]
pub struct Claim {
    /// `deadline`, `percentile`, `promise`, `gain` or `advice`.
    pub kind: &'static str,
    /// Whether the long run says otherwise.
    pub is_refuted: bool,
}

/// What one drawn problem has shown.
pub struct Trial {
    /// Its rates are scaled so that the fullest resource of its plan is 30 to 80% busy.
    pub document: Document,
    /// The plan's mean latency by the closed form.
    pub closed_form_ms: f64,
    /// The same by the long run.
    pub simulated: Latency,
    /// The claims of plans for it with deadlines, a running plan, and too few replicas.
    pub claims: Vec<Claim>,
}

fn place(document: &Document, settings: &Settings) -> Option<(Problem, Plan)> {
    let problem = Problem::new(document.clone()).ok()?;
    let plan = problem.place(settings, &()).ok()?;
    Some((problem, plan))
}

fn fullest(plan: &Plan) -> f64 {
    let queues = plan
        .utilisation
        .iter()
        .filter(|usage| !["memory_mb", "max_operators"].contains(&usage.resource));
    queues.filter_map(|usage| usage.utilisation).fold(0.0, f64::max)
}

fn scale_rates(document: &mut Document, factor: f64) {
    let sources = document.operators.iter_mut().map(|operator| &mut operator.rate_per_s);
    let control = document.streams.iter_mut().map(|stream| &mut stream.rate_per_s);
    sources.chain(control).flatten().for_each(|rate| *rate *= factor);
}

struct Examiner {
    usual: Settings,
    long: Settings,
}

impl Examiner {
    fn long_run(&self, problem: &Problem, plan: &Plan) -> Option<Plan> {
        problem.simulate(&problem.placement_of(plan).ok()?, &self.long, &()).ok()
    }

    /// A join's backlog wanders so slowly that its mean needs a far longer run than a queue's.
    fn settled_run(&self, problem: &Problem, plan: &Plan) -> Option<Plan> {
        let run = self.long_run(problem, plan)?;
        let latency = run.latency_ms?;
        if latency.ci95? <= TOLERANCE * latency.mean {
            return Some(run);
        }
        let mut longer = self.long.clone();
        longer.events = longer.events.map(|events| LONGER * events);
        problem.simulate(&problem.placement_of(plan).ok()?, &longer, &()).ok()
    }

    /// Gives a sink a deadline near its latency. The plan keeps it, or promises another.
    fn deadline(
        &self,
        mut document: Document,
        (sink, ms): (&str, f64),
        percentile: Option<f64>,
    ) -> Option<Claim> {
        let operator = document.operators.iter_mut().find(|operator| operator.name == sink)?;
        (operator.deadline_ms, operator.deadline_percentile) = (Some(ms), percentile);
        let (problem, plan) = place(&document, &self.usual)?;
        let (kind, bound_ms) =
            match plan.violations.iter().find(|usage| usage.resource == "deadline_ms") {
                Some(missed) => ("promise", missed.nearest?),
                None => (if percentile.is_some() { "percentile" } else { "deadline" }, ms),
            };
        let (short, long) = (plan.sinks[sink]?, self.long_run(&problem, &plan)?.sinks[sink]?);
        let time_ms = if percentile.is_some() { long.p95 } else { long.mean };
        let noise = short.ci95? / short.mean + long.ci95? / long.mean;
        Some(Claim { kind, is_refuted: time_ms > bound_ms * (1.0 + TOLERANCE + noise) })
    }

    /// Starts from the plan that deals replicas out in turn.
    fn gain(&self, document: &Document) -> Option<Claim> {
        let mut settings = self.usual.clone();
        settings.algorithm = Algorithm::RoundRobin;
        let (problem, running) = place(document, &settings).filter(|(_, plan)| plan.feasible)?;
        (settings.algorithm, settings.start) =
            (Algorithm::Auto, problem.placement_of(&running).ok());
        let moved = problem.place(&settings, &()).ok()?;
        let change = moved.change.as_ref().filter(|change| change.voluntary > 0)?;
        let claimed_ms = change.value_before? * change.gain_percent? / 100.0;
        let [before, after] =
            [&running, &moved].map(|plan| self.long_run(&problem, plan)?.latency_ms);
        let (before, after) = (before?, after?);
        let noise_ms =
            before.ci95? + after.ci95? + running.latency_ms?.ci95? + moved.latency_ms?.ci95?;
        let is_refuted = claimed_ms > before.mean - after.mean + TOLERANCE * before.mean + noise_ms;
        Some(Claim { kind: "gain", is_refuted })
    }

    /// Gives an operator a range and too much work. The count that is advised must then work.
    fn advice(&self, mut document: Document) -> Option<Claim> {
        let operator =
            document.operators.iter_mut().rfind(|operator| operator.rate_per_s.is_none())?;
        let name = operator.name.clone();
        (operator.replicas, operator.blocking_ms) =
            (Some(Replicas::Range { min: 1, max: 2 }), Some(60.0));
        let (_, plan) = place(&document, &self.usual)?;
        let is_advice = |usage: &&edgedag_host::plan::Usage| usage.operator.as_ref() == Some(&name);
        let count =
            plan.violations.iter().filter(is_advice).find_map(|usage| usage.nearest)? as u32;
        let operator = document.operators.iter_mut().find(|operator| operator.name == name)?;
        operator.replicas = Some(Replicas::Range { min: 1, max: count.max(2) });
        operator.tasks = operator.tasks.map(|tasks| tasks.max(count));
        let mut settings = self.usual.clone();
        settings.seed += 1;
        Some(Claim { kind: "advice", is_refuted: !place(&document, &settings)?.1.feasible })
    }
}

/// Draws a problem, and checks its plans with runs of `events`. There is no trial if it has no
/// feasible plan with some load, or if the long run gives no interval.
pub fn try_claims(seed: u64, events: u64) -> Option<Trial> {
    let bytes = seeded_bytes(seed);
    let u = &mut Unstructured::new(&bytes);
    let mut document = crate::problem(u, SHAPE).ok()?.document().clone();
    let (load, slack) = (u.int_in_range(30..=80).ok()?, u.int_in_range(80..=130).ok()?);
    let mut examiner = Examiner { usual: Settings::default(), long: Settings::default() };
    (examiner.long.seed, examiner.long.events, examiner.long.precision) =
        (seed + 2, Some(events), 0.003);

    let (_, first) = place(&document, &examiner.usual).filter(|(_, plan)| fullest(plan) > 1e-3)?;
    scale_rates(&mut document, f64::from(load) / 100.0 / fullest(&first));
    let (problem, plan) = place(&document, &examiner.usual)?;
    let plan = Some(plan).filter(|plan| plan.feasible && fullest(plan) <= 0.801)?;
    let long = examiner.settled_run(&problem, &plan)?;
    let simulated =
        long.latency_ms.filter(|latency| latency.ci95.is_some() && latency.mean > 0.0)?;
    let reasons = problem.reasons(&problem.placement_of(&plan).ok()?, &examiner.usual).ok()?;
    let closed_form_ms =
        reasons.operators.iter().map(|one| one.window_ms + one.running_ms + one.sending_ms).sum();

    let (sink, age) =
        long.sinks.iter().rev().find_map(|(name, age)| Some((name.as_str(), (*age)?)))?;
    let slack = f64::from(slack) / 100.0;
    let claims = [
        examiner.deadline(document.clone(), (sink, age.mean * slack), None),
        examiner.deadline(document.clone(), (sink, age.p95 * slack), Some(95.0)),
        examiner.gain(&document),
        examiner.advice(document.clone()),
    ];
    Some(Trial {
        document,
        closed_form_ms,
        simulated,
        claims: claims.into_iter().flatten().collect(),
    })
}
