//! Checks and simulates one placement.

use crate::model::plan::{Ending, Plan};
use crate::solve::run::{STEP, workspace};
use crate::{Error, Observer, Placement, Problem, Settings};
use edgedag_core::{self as core, Ledger, NodeId, Step};
use std::time::Instant;

/// Room for messages in flight. A simulation starts with the least, and starts over if it needs more.
const MESSAGES: [usize; 3] = [1 << 12, 1 << 17, 1 << 22];

impl Problem {
    /// Checks and simulates a given placement.
    pub fn simulate(
        &self,
        placement: &Placement,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Result<Plan, Error> {
        let events = settings.events.unwrap_or(core::SimulationOptions::default().events);
        let (counts, nodes) = (placement.counts(), placement.nodes.concat());
        let mut plan = placement.with_workers(self, |workers| {
            self.evaluate_counts(&counts, &nodes, workers, settings, events, observer)
        })?;
        plan.workers = placement.workers.clone();
        self.annotate_given(&mut plan, settings)?;
        self.note_outage(&mut plan);
        Ok(plan)
    }

    pub(crate) fn evaluate_counts(
        &self,
        counts: &[u32],
        placement: &[NodeId],
        workers: Option<&core::Workers>,
        settings: &Settings,
        events: u64,
        observer: &dyn Observer,
    ) -> Result<Plan, Error> {
        if counts.len() != self.specs.operators.len() || counts.contains(&0) {
            return Err(foreign());
        }
        let mut tables = Vec::new();
        let mut engine = self
            .specs
            .with_counts(counts)
            .build(settings.model, &mut tables)
            .map_err(|error| self.explain(error))?;
        engine.set_workers(workers);
        self.evaluate(&engine, placement, settings, events, observer)
    }

    pub(crate) fn evaluate(
        &self,
        engine: &core::Problem,
        placement: &[NodeId],
        settings: &Settings,
        events: u64,
        observer: &dyn Observer,
    ) -> Result<Plan, Error> {
        let started = Instant::now();
        let mut memory = workspace(Ledger::words(engine))?;
        let ledger = Ledger::new(engine, placement, &mut memory).map_err(|_| foreign())?;
        let mut plan = self.closed_form_plan(engine, &ledger);
        let mut options = core::SimulationOptions::default();
        (options.seed, options.events, options.precision) =
            (settings.seed, events, settings.precision);
        options.most_events = if settings.events.is_some() { 0 } else { 100_000_000 };
        let stops = || {
            observer.stops_simulation()
                || settings.simulation_time_limit.is_some_and(|limit| started.elapsed() > limit)
        };
        for messages in MESSAGES {
            let mut memory =
                workspace(core::Simulation::words(engine, messages + 4 * placement.len()))?;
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
    stops: &dyn Fn() -> bool,
) -> Result<Ending, core::Error> {
    while simulation.step(STEP)? == Step::Running {
        if stops() {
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
