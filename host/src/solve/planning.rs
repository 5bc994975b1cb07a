//! Tells the engine what is asked of a plan, and words how the plan fares against that.

use crate::model::document::Replicas;
use crate::model::plan::{self, Plan, Status};
use crate::solve::conflict;
use crate::solve::evaluate::usual_events;
use crate::solve::report::{goal_name, rounded};
use crate::solve::run::{self, Found, SEARCH_MESSAGES, workspace};
use crate::{Error, Goal, Observer, Placement, Problem, Settings};
use edgedag_core::planner::{Assessment, Outcome, Planner, Policy};
use edgedag_core::{self as core, NodeId, OperatorId, Resource, Subject, Verdict};
use std::time::{Duration, Instant};

/// The fraction of `limit` that has passed since now, or 1 once the observer stops the search.
pub(crate) fn clock(limit: Option<Duration>, observer: &dyn Observer) -> impl Fn() -> f32 {
    let started = Instant::now();
    move || if observer.stops_search() { 1.0 } else { run::time_used(started, limit) }
}

/// Rounds up to four significant digits, so that the figure shown would do.
fn rounded_up(value: f64) -> f64 {
    crate::significant(value * (1.0 + 5e-4))
}

impl Problem {
    /// Whether anything is asked but the lowest mean within the cluster's limits.
    pub(crate) fn has_requirements(&self, settings: &Settings) -> bool {
        self.requirements.binds()
            || settings.goal != Goal::Mean
            || settings.headroom != 0.0
            || settings.start.is_some() && !settings.keep
    }

    pub(super) fn policy(&self, settings: &Settings) -> Result<Policy, Error> {
        if settings.goal == Goal::Money && !self.document().has_prices() {
            return Err(Error::new(
                "the goal `money` needs a node with `cost_per_hour`, or a link with `cost_per_gb`",
            ));
        }
        let mut policy = Policy::default();
        (policy.search, policy.goal, policy.headroom) =
            (self.options(settings, 0, 1), settings.goal, settings.headroom);
        (policy.max_moves, policy.min_gain) =
            (if settings.keep { Some(0) } else { settings.max_moves }, settings.min_gain);
        (policy.horizon_s, policy.restart_s) =
            (settings.horizon.as_secs_f64(), settings.restart.as_secs_f64());
        (policy.rules, policy.messages) =
            (self.requirements.rules.len() as u32, SEARCH_MESSAGES as u32);
        Ok(policy)
    }

    /// Gives the engine all that the problem asks, and the running plan.
    pub(super) fn tell(
        &self,
        asked: &mut core::Requirements,
        settings: &Settings,
    ) -> Result<(), core::Error> {
        self.requirements.tell(asked)?;
        self.document().tell_prices(&self.specs, asked)?;
        let running = settings.start.iter().filter(|_| self.has_requirements(settings));
        let mut operators = running.flat_map(|start| start.nodes.iter().zip(0..));
        operators.try_for_each(|(nodes, operator)| asked.set_running(OperatorId(operator), nodes))
    }

    /// Hands `work` a planner that has been told all of the problem and the settings.
    pub(crate) fn with_planner<T>(
        &self,
        settings: &Settings,
        work: impl FnOnce(&mut Planner) -> Result<T, core::Error>,
    ) -> Result<T, Error> {
        self.with_planner_for(&self.build(settings.model, &mut Vec::new())?, settings, work)
    }

    fn with_planner_for<T>(
        &self,
        engine: &core::Problem,
        settings: &Settings,
        work: impl FnOnce(&mut Planner) -> Result<T, core::Error>,
    ) -> Result<T, Error> {
        let policy = self.policy(settings)?;
        let mut memory = workspace(Planner::words(engine, &policy))?;
        let told = Planner::new(engine, &policy, &mut memory).and_then(|mut planner| {
            self.tell(planner.requirements(), settings)?;
            work(&mut planner)
        });
        told.map_err(|error| self.explain(error))
    }

    /// Searches, simulates what is found, and says what is known of it.
    pub(super) fn plan(&self, settings: &Settings, observer: &dyn Observer) -> Result<Plan, Error> {
        let (started, mut tables) = (Instant::now(), Vec::new());
        let engine = self.build(settings.model, &mut tables)?;
        let Found { outcome, counts, placement } =
            self.search(&engine, settings, observer, started)?;
        // The search has used up any time limit, so this gets a little grace.
        let is_over =
            || observer.stops_search() || run::time_used(started, settings.time_limit) > 1.2;
        let conflict = (outcome.verdict == Verdict::Infeasible && !settings.keep)
            .then(|| conflict::find(self, settings, &is_over));
        let events = usual_events(settings, placement.len());
        let mut plan = if placement.len() == engine.replica_count() {
            self.evaluate(&engine, &placement, settings, events, observer)
        } else {
            self.evaluate_counts(&counts, &placement, None, settings, events, observer)
        }?;
        if self.has_requirements(settings) || self.document().has_prices() {
            self.with_planner_for(&engine, settings, |planner| {
                planner.adopt(&counts, &placement)?;
                self.annotate(&mut plan, planner, settings)?;
                if let Some(start) =
                    settings.start.as_ref().filter(|_| self.has_requirements(settings))
                {
                    plan.change = Some(planner.assess(|plan| self.change(plan, start, &outcome))?);
                }
                Ok(())
            })?;
        }
        (plan.lower_bound_ms, plan.conflict) =
            (outcome.lower_bound_ms, conflict.unwrap_or_default());
        plan.note_search(outcome.verdict, outcome.evaluations, settings, observer);
        let is_hopeless = |usage: &plan::Usage| {
            usage.nearest.is_some()
                && usage.lower_bound.is_none_or(|bound| Some(bound) > usage.available)
        };
        if plan.violations.iter().any(is_hopeless) {
            plan.status = Status::Infeasible;
        }
        Ok(plan)
    }

    /// Adds to a given plan how it fares against the requirements.
    pub(crate) fn annotate_given(&self, plan: &mut Plan, settings: &Settings) -> Result<(), Error> {
        if !self.has_requirements(settings) && !self.document().has_prices() {
            return Ok(());
        }
        let placement = self.placement_of(plan)?;
        placement.with_workers(self, |workers| {
            let mut tables = Vec::new();
            let mut engine = self.build(settings.model, &mut tables)?;
            engine.set_workers(workers);
            self.with_planner_for(&engine, settings, |planner| {
                planner.adopt(&placement.counts(), &placement.nodes.concat())?;
                self.annotate(plan, planner, settings)
            })
        })
    }

    fn annotate(
        &self,
        plan: &mut Plan,
        planner: &mut Planner,
        settings: &Settings,
    ) -> Result<(), core::Error> {
        let broken: Vec<_> = planner.assess(|assessment| {
            let simulated = plan.latency_ms.and_then(|latency| match settings.goal {
                Goal::P95 => Some(latency.p95),
                Goal::P99 => Some(latency.p99),
                _ => None,
            });
            let value = simulated.unwrap_or_else(|| rounded(assessment.value()));
            plan.goal = Some(plan::Goal { name: goal_name(settings.goal), value });
            plan.cost_per_hour =
                self.document().has_prices().then(|| rounded(assessment.cost_per_hour()));
            plan.slowest_path = self.slowest_path(assessment);
            assessment.violations().collect()
        })?;
        let is_late = broken.iter().any(|usage| usage.resource == Resource::Deadline);
        let earliest_ms: Vec<_> =
            if is_late { planner.earliest_finishes_ms().collect() } else { Vec::new() };
        plan.violations = broken
            .into_iter()
            .map(|usage| self.advised(usage, planner, &earliest_ms, settings))
            .collect::<Result<_, _>>()?;
        plan.feasible = plan.violations.is_empty();
        plan.status = if plan.feasible { Status::Feasible } else { Status::BreaksLimits };
        let ranged = self
            .document()
            .operators
            .iter()
            .filter(|operator| matches!(operator.replicas, Some(Replicas::Range { .. })));
        let arguments = ranged.flat_map(|operator| {
            ["-e".into(), format!("{}={}", operator.name, plan.placement[&operator.name].len())]
        });
        plan.rebalance = arguments.collect();
        Ok(())
    }

    pub(crate) fn slowest_path(&self, assessment: &mut Assessment) -> Vec<plan::Stop> {
        let stops = assessment.slowest_path().map(|(operator, node, finish_ms)| plan::Stop {
            operator: self.names.operators.name(operator.index()).into(),
            node: self.names.nodes.name(node.index()).into(),
            finish_ms: rounded(finish_ms),
        });
        stops.collect::<Vec<_>>().into_iter().rev().collect()
    }

    /// A violation, with the nearest value that would work where that is known.
    fn advised(
        &self,
        usage: core::Usage,
        planner: &Planner,
        earliest_ms: &[f64],
        settings: &Settings,
    ) -> Result<plan::Usage, core::Error> {
        let mut named = self.violation(usage, settings.headroom);
        let advice = match (usage.subject, usage.resource) {
            (Subject::Operator(sink), Resource::Deadline) => {
                let (bound, nearest) =
                    (rounded(earliest_ms[sink.index()]), rounded_up(usage.needed));
                (named.lower_bound, named.nearest) = (Some(bound), Some(nearest));
                let hopeless = if bound > usage.available {
                    format!("; no plan takes less than {bound} ms")
                } else {
                    String::new()
                };
                format!("{hopeless}; this plan would meet a `deadline_ms` of {nearest}")
            }
            (_, Resource::Pending) => {
                format!(
                    "; under this plan it could send {:.0}% of that rate",
                    100.0 * usage.available / usage.needed
                )
            }
            (Subject::Replica { operator, .. }, Resource::Busy) => {
                let stated = &self.document().operators[operator.index()];
                let (Some(Replicas::Range { max, .. }), most) =
                    (stated.replicas, self.specs.operators[operator.index()].replicas)
                else {
                    return Ok(named);
                };
                match planner.fewest_replicas(operator)? {
                    None if most > 1 => {
                        "; no number of replicas would do, as too much goes to the first".into()
                    }
                    Some(fewest) if fewest > most => {
                        named.nearest = Some(fewest.into());
                        let keys = if stated.tasks.is_some_and(|tasks| tasks < fewest) {
                            "`tasks`"
                        } else {
                            ""
                        };
                        let keys =
                            [if max < fewest { "the `max` of `replicas`" } else { "" }, keys];
                        let keys: Vec<_> = keys.into_iter().filter(|key| !key.is_empty()).collect();
                        format!(
                            "; {most} cannot carry the load, so raise {} to at least {fewest}",
                            keys.join(" and ")
                        )
                    }
                    _ => String::new(),
                }
            }
            _ => String::new(),
        };
        named.message = named.message.map(|message| message + &advice);
        Ok(named)
    }

    pub(crate) fn change(
        &self,
        assessment: &Assessment,
        start: &Placement,
        outcome: &Outcome,
    ) -> plan::Change {
        let name = |node: NodeId| self.names.nodes.name(node.index()).to_owned();
        let moves = assessment.moves().map(|one| {
            let key = (one.operator.index(), one.replica as usize);
            let ran_on =
                start.nodes[key.0].get(key.1).copied().filter(|&node| node != NodeId::NONE);
            plan::Move {
                operator: self.names.operators.name(key.0).into(),
                replica: one.replica,
                from: ran_on.map(name).or_else(|| start.gone.get(&key).cloned()),
                to: one.to.map(name),
                forced: one.forced,
                interruption_s: rounded(one.interruption_s),
            }
        });
        let moves: Vec<_> = moves.collect();
        let forced = moves.iter().filter(|one| one.forced).count();
        plan::Change {
            voluntary: moves.len() - forced,
            forced,
            value_before: outcome.value_before.map(rounded),
            gain_percent: outcome
                .value_before
                .map(|before| -crate::solve::report::percent_over(outcome.value, before) + 0.0),
            interruption_s: moves.iter().map(|one| one.interruption_s).fold(0.0, f64::max),
            moves,
        }
    }
}
