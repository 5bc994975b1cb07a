//! Checks and simulates one placement.

use crate::model::compile::Specs;
use crate::model::plan::{Ending, Plan};
use crate::solve::run::{STEP, workspace};
use crate::{Error, Observer, Placement, Problem, Settings};
use edgedag_core::{self as core, Ledger, NodeId, Step};
use std::time::Instant;

/// Room for messages in flight. A simulation starts with the least, and starts over if it needs more.
const MESSAGES: [usize; 3] = [1 << 12, 1 << 17, 1 << 22];

/// A larger budget belongs to a large plan, whose simulation takes a second as it is.
const MAX_EXTENDED_FROM: u64 = 2_000_000;

/// For a full queue or a high percentile, a budget grows to at most this before its run starts.
const MAX_PATIENT_EVENTS: u64 = 5_000_000;

/// The length of a simulation, and where it measures.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub events: u64,
    pub every_operator: bool,
}

impl Run {
    pub fn of(events: u64) -> Self {
        Self { events, every_operator: false }
    }
}

impl Problem {
    /// Checks and simulates a given placement. Its standbys are checked too, or found if it lacks them and
    /// the settings ask for them.
    pub fn simulate(
        &self,
        placement: &Placement,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Result<Plan, Error> {
        if let Some((part, own)) = self.part_for(placement)? {
            let mut plan = part.simulate(&own, settings, observer)?;
            let applications = plan.applications.iter_mut().zip(self.applications_in(placement));
            applications
                .zip(self.applications_with_operators())
                .for_each(|((one, is_placed), has_any)| one.admitted = is_placed || !has_any);
            return Ok(plan);
        }
        let events = settings.events.unwrap_or(core::SimulationOptions::default().events);
        let mut plan =
            self.evaluate_given(&self.specs, placement, settings, Run::of(events), observer)?;
        plan.workers = placement.workers.clone();
        self.annotate_given(&mut plan, settings)?;
        self.check_scenarios(&mut plan, placement, settings, Run::of(events), observer)?;
        self.check_given_standbys(&mut plan, placement, settings, observer)?;
        self.conclude(plan, settings, observer)
    }

    /// `specs` are the problem's, or differ from them only in figures.
    pub(super) fn evaluate_given(
        &self,
        specs: &Specs,
        placement: &Placement,
        settings: &Settings,
        run: Run,
        observer: &dyn Observer,
    ) -> Result<Plan, Error> {
        let (counts, mut tables) = (placement.counts(), Vec::new());
        if counts.len() != specs.operators.len() || counts.contains(&0) {
            return Err(foreign());
        }
        placement.with_workers(self, |workers| {
            let built = specs.with_counts(&counts).build(settings.model, &mut tables);
            let mut engine = built.map_err(|error| self.explain(error))?;
            engine.set_workers(workers);
            self.evaluate(&engine, &placement.nodes.concat(), settings, run, observer)
        })
    }

    /// How many times the usual length a run of this plan needs. A short run of a full queue misses
    /// its rare long peaks, and then has both a low mean and a narrow interval. The time between those
    /// peaks grows with the inverse square of the room that is left, and with the spread of the work.
    pub(super) fn patience_for_mean(&self, plan: &Plan) -> f64 {
        let load = plan.fullest_queue().map_or(0.0, |(load, _)| load.min(0.999));
        let spreads = self.specs.operators.iter().map(|operator| operator.dynamics.work_cv.powi(2));
        ((0.3 / (1.0 - load)).powi(2) * (1.0 + spreads.fold(0.0, f64::max))).max(1.0)
    }

    /// The same, and enough for as many messages beyond the percentile of each deadline.
    fn patience(&self, plan: &Plan) -> f64 {
        let percentiles = plan.evidence.deadlines.iter().filter_map(|one| one.percentile);
        let for_tails = percentiles.map(|percent| 20.0 / (100.0 - percent)).fold(1.0, f64::max);
        self.patience_for_mean(plan) * for_tails
    }

    pub(super) fn evaluate(
        &self,
        engine: &core::Problem,
        placement: &[NodeId],
        settings: &Settings,
        run: Run,
        observer: &dyn Observer,
    ) -> Result<Plan, Error> {
        let started = Instant::now();
        let mut memory = workspace(Ledger::words(engine))?;
        let ledger = Ledger::new(engine, placement, &mut memory).map_err(|_| foreign())?;
        let mut plan = self.closed_form_plan(engine, &ledger);
        let mut options = core::SimulationOptions::default();
        (options.seed, options.events, options.precision) =
            (settings.seed, run.events, settings.precision);
        options.most_events = if settings.events.is_some() { 0 } else { 100_000_000 };
        options.may_extend = settings.time_limit.is_none() && run.events <= MAX_EXTENDED_FROM;
        if options.may_extend && settings.events.is_none() {
            let events = (run.events as f64 * self.patience(&plan)) as u64;
            options.events = events.min(MAX_PATIENT_EVENTS);
        }
        let deadlines = &plan.evidence.deadlines;
        let is_inner = |operator| !plan.sinks.contains_key(self.names.operators.name(operator));
        options.every_operator =
            run.every_operator || deadlines.iter().any(|one| is_inner(one.operator));
        // A mean is soon known, and a high percentile is not.
        if deadlines.iter().any(|one| one.percentile.is_some()) {
            options.precision = 0.0;
        }
        let stops = |simulation: &core::Simulation| {
            observer.stops_simulation()
                || settings.events.is_none()
                    && settings.is_overdue()
                    && simulation.summary().latency.is_some()
                || settings.simulation_time_limit.is_some_and(|limit| started.elapsed() > limit)
        };
        for messages in MESSAGES {
            let mut memory = workspace(core::Simulation::words_for(
                engine,
                &options,
                messages + 4 * placement.len(),
            ))?;
            let outcome = core::Simulation::new(engine, placement, &options, &mut memory).and_then(
                |mut simulation| {
                    let ended = run_simulation(&mut simulation, observer, &stops)?;
                    plan.record(self, &simulation, ended);
                    Ok(())
                },
            );
            match outcome {
                Ok(()) | Err(core::Error::Saturated) => break,
                Err(core::Error::WorkspaceTooSmall { .. }) => {
                    plan.simulation.ended = Ending::WorkspaceTooSmall
                }
                Err(error) => return Err(self.explain(error)),
            }
        }
        Ok(plan)
    }
}

fn run_simulation(
    simulation: &mut core::Simulation,
    observer: &dyn Observer,
    stops: &dyn Fn(&core::Simulation) -> bool,
) -> Result<Ending, core::Error> {
    while simulation.step(STEP / 8)? == Step::Running {
        if stops(simulation) {
            return Ok(Ending::Interrupted);
        }
        observer.simulating(simulation.progress());
    }
    Ok(if simulation.summary().converged { Ending::Converged } else { Ending::EventBudget })
}

fn foreign() -> Error {
    Error::new("the placement does not give each replica of this problem a node")
}

/// The event budget for a plan that a search has found.
pub(crate) fn usual_events(settings: &Settings, replicas: usize) -> u64 {
    settings.events.unwrap_or((4_000 * replicas as u64).clamp(160_000, 4_000_000))
}
