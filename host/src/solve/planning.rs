//! Tells the engine what is asked of a plan, and words how the plan fares against that.

use crate::model::document::Replicas;
use crate::model::placement::by_operator;
use crate::model::plan::{self, Plan, Status};
use crate::solve::conflict;
use crate::solve::evaluate::{Run, usual_events};
use crate::solve::report::{goal_name, percent_over, rounded};
use crate::solve::run::{self, Found, SEARCH_MESSAGES, workspace};
use crate::{Error, Goal, Observer, Placement, Problem, Settings, Survive};
use edgedag_core::planner::{Assessment, Outcome, Planner, Policy};
use edgedag_core::{self as core, NodeId, OperatorId, Resource, Verdict};
use std::time::{Duration, Instant};

/// The fraction of `limit` that has passed since now, or 1 once the observer stops the search.
pub(crate) fn clock(limit: Option<Duration>, observer: &dyn Observer) -> impl Fn() -> f32 {
    let started = Instant::now();
    move || if observer.stops_search() { 1.0 } else { run::time_used(started, limit) }
}

impl Problem {
    /// Whether anything is asked but the lowest mean within the cluster's limits.
    pub(crate) fn has_requirements(&self, settings: &Settings) -> bool {
        self.requirements.binds()
            || settings.goal != Goal::Mean
            || settings.headroom != 0.0
            || settings.survive != Survive::Nothing
            || settings.max_mean_ms.is_some()
            || settings
                .start
                .as_ref()
                .is_some_and(|start| !settings.keep || !start.standby.is_empty())
    }

    /// Whether a plan has figures to show that only a planner works out.
    fn needs_annotation(&self, settings: &Settings) -> bool {
        self.has_requirements(settings)
            || self.document().has_prices()
            || self.document().has_watts()
    }

    /// It asks for no standbys, which only the search and their own check need.
    pub(super) fn policy(&self, settings: &Settings) -> Result<Policy, Error> {
        if settings.goal == Goal::Money && !self.document().has_prices() {
            return Err(Error::new(
                "the goal `money` needs a node with `cost_per_hour`, or a link with `cost_per_gb`",
            ));
        }
        if settings.goal == Goal::Energy && !self.document().has_watts() {
            return Err(Error::new(
                "the goal `energy` needs a node with `idle_watts` or `busy_watts`",
            ));
        }
        if settings.survive == Survive::Site && self.names.sites.len() == 0 {
            return Err(Error::new(
                "no node has a `site`, so there is no site whose loss to survive",
            ));
        }
        let mut policy = Policy::default();
        (policy.search, policy.goal, policy.headroom) =
            (self.options(settings, 0, 1), settings.goal, settings.headroom);
        (policy.max_moves, policy.min_gain) =
            (if settings.keep { Some(0) } else { settings.max_moves }, settings.min_gain);
        (policy.horizon_s, policy.restart_s) =
            (settings.horizon.as_secs_f64(), settings.restart.as_secs_f64());
        (policy.max_mean_ms, policy.messages) = (settings.max_mean_ms, SEARCH_MESSAGES as u32);
        self.requirements.make_room(&mut policy);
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
        let running = settings.start.as_ref().filter(|_| self.has_requirements(settings));
        if let Some(start) = running {
            let ids = || (0..).map(OperatorId);
            start
                .nodes
                .iter()
                .zip(ids())
                .try_for_each(|(nodes, id)| asked.set_running(id, nodes))?;
            start
                .standby
                .iter()
                .zip(ids())
                .try_for_each(|(nodes, id)| asked.set_standby(id, nodes))?;
            // With some applications left out, not every name is of an operator here.
            let mut frozen =
                settings.frozen.iter().filter_map(|name| self.names.operators.find(name));
            frozen.try_for_each(|index| asked.freeze(OperatorId(index)))?;
        }
        Ok(())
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
        self.with_policy(engine, &self.policy(settings)?, settings, work)
    }

    pub(super) fn with_policy<T>(
        &self,
        engine: &core::Problem,
        policy: &Policy,
        settings: &Settings,
        work: impl FnOnce(&mut Planner) -> Result<T, core::Error>,
    ) -> Result<T, Error> {
        let mut memory = workspace(Planner::words(engine, policy))?;
        let told = Planner::new(engine, policy, &mut memory).and_then(|mut planner| {
            self.tell(planner.requirements(), settings)?;
            work(&mut planner)
        });
        told.map_err(|error| self.explain(error))
    }

    /// Searches, simulates what is found, and says what is known of it.
    /// The search alone takes the `deadlines_ms` for those operators' own.
    pub(super) fn plan(
        &self,
        settings: &Settings,
        observer: &dyn Observer,
        deadlines_ms: &[(usize, f64)],
    ) -> Result<Plan, Error> {
        let (started, mut tables) = (Instant::now(), Vec::new());
        let replicas = self.specs.operators.iter().map(|operator| operator.replicas as usize).sum();
        let time_limit = settings.search_time(usual_events(settings, replicas));
        let settings = &Settings { time_limit, ..settings.clone() };
        let engine = self.build(settings.model, &mut tables)?;
        let Found { outcome, counts, placement, standby } =
            self.search(&engine, settings, observer, started, deadlines_ms)?;
        // The search has used up any time limit, so this gets a little grace.
        let is_over = || {
            observer.stops_search()
                || settings.is_overdue()
                || run::time_used(started, settings.time_limit) > 1.2
        };
        // A guess at a percentile proves nothing, and nor does a search for other deadlines.
        let is_exact =
            deadlines_ms.is_empty() && self.deadlines().iter().all(|one| one.percentile.is_none());
        let conflict = (outcome.verdict == Verdict::Infeasible
            && !settings.keep
            && !settings.is_trial
            && is_exact)
            .then(|| conflict::find(self, settings, &is_over));
        let run = Run::of(usual_events(settings, placement.len()));
        let mut plan = if placement.len() == engine.replica_count() {
            self.evaluate(&engine, &placement, settings, run, observer)
        } else {
            let mut tables = Vec::new();
            let built = self.specs.with_counts(&counts).build(settings.model, &mut tables);
            self.evaluate(
                &built.map_err(|error| self.explain(error))?,
                &placement,
                settings,
                run,
                observer,
            )
        }?;
        if self.needs_annotation(settings) {
            self.with_planner_for(&engine, settings, |planner| {
                planner.adopt(&counts, &placement)?;
                self.annotate(&mut plan, planner, settings)?;
                if let Some(start) =
                    settings.start.as_ref().filter(|_| self.has_requirements(settings))
                {
                    plan.change =
                        Some(planner.assess(|plan| self.change(plan, start, Some(&outcome)))?);
                }
                Ok(())
            })?;
        }
        let survive = if settings.searches() { settings.survive } else { Survive::Nothing };
        let found = Placement {
            survive,
            standby: by_operator(&counts, &standby),
            ..Placement::of(&counts, &placement)
        };
        self.check_scenarios(&mut plan, &found, settings, run, observer)?;
        self.check_standbys(&mut plan, &found, settings, observer)?;
        let is_exact = is_exact && (outcome.verdict.is_feasible() || !plan.feasible);
        let conflict = conflict.filter(|_| is_exact);
        (plan.lower_bound_ms, plan.conflict) =
            (outcome.lower_bound_ms.filter(|_| is_exact), conflict.unwrap_or_default());
        // The simulation has the last word on deadlines.
        let verdict = match plan.feasible {
            feasible if is_exact && feasible == outcome.verdict.is_feasible() => outcome.verdict,
            true => Verdict::Feasible,
            false => Verdict::NoneFound,
        };
        plan.note_search(verdict, outcome.evaluations, settings, observer);
        if plan
            .violations
            .iter()
            .filter(|usage| usage.without.is_none())
            .any(|usage| usage.lower_bound > usage.available && usage.available.is_some())
        {
            plan.status = Status::Infeasible;
        }
        Ok(plan)
    }

    /// Adds to a given plan how it fares against the requirements.
    pub(crate) fn annotate_given(&self, plan: &mut Plan, settings: &Settings) -> Result<(), Error> {
        if !self.needs_annotation(settings) {
            return Ok(());
        }
        self.with_placement(&self.placement_of(plan)?, settings, |planner| {
            self.annotate(plan, planner, settings)
        })
    }

    /// Hands `work` a planner that holds a placement, with its workers.
    pub(super) fn with_placement<T>(
        &self,
        placement: &Placement,
        settings: &Settings,
        work: impl FnOnce(&mut Planner) -> Result<T, core::Error>,
    ) -> Result<T, Error> {
        placement.with_workers(self, |workers| {
            let mut tables = Vec::new();
            let mut engine = self.build(settings.model, &mut tables)?;
            engine.set_workers(workers);
            self.with_planner_for(&engine, settings, |planner| {
                planner.adopt(&placement.counts(), &placement.nodes.concat())?;
                work(planner)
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
            plan.watts = self.document().has_watts().then(|| rounded(assessment.watts()));
            plan.slowest_path = self.slowest_path(assessment);
            if !plan.evidence.deadlines.is_empty() {
                let ages_ms: Vec<_> = assessment.ages_ms().collect();
                for one in &mut plan.evidence.deadlines {
                    [_, one.closed_form_mean_ms, one.closed_form_ms] = ages_ms[one.operator];
                }
            }
            plan.evidence.mean_ms = assessment.mean_ms();
            plan.utilisation.extend(assessment.further_usage().map(|usage| self.usage(usage)));
            // Each scenario is simulated, and so has a list of its own.
            assessment.violations().filter(|usage| usage.scenario.is_none()).collect()
        })?;
        let (late, others): (Vec<_>, _) =
            broken.into_iter().partition(|usage| usage.resource == Resource::Deadline);
        let advised = others.into_iter().map(|usage| self.advised(usage, planner, settings));
        plan.violations = advised.collect::<Result<_, _>>()?;
        self.check_deadlines(plan, &late, planner);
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

    /// Makes every message that reaches a sink count alike, as it does in a simulation.
    pub(super) fn drop_priorities(&self, planner: &mut Planner) -> Result<(), core::Error> {
        let mut operators = (0..self.specs.operators.len() as u32).map(OperatorId);
        operators.try_for_each(|operator| {
            planner.set_requirement(operator, core::Key::Priority.name(), None)
        })
    }

    pub(crate) fn slowest_path(&self, assessment: &mut Assessment) -> Vec<plan::Stop> {
        let stops = assessment.slowest_path().map(|(operator, node, finish_ms)| plan::Stop {
            operator: self.names.operators.name(operator.index()).into(),
            node: self.names.nodes.name(node.index()).into(),
            finish_ms: rounded(finish_ms),
        });
        stops.collect::<Vec<_>>().into_iter().rev().collect()
    }

    /// Adds to a given plan the moves that lead to it from the running plan of the settings.
    #[doc(hidden)]
    pub fn note_moves(&self, plan: &mut Plan, settings: &Settings) -> Result<(), Error> {
        let Some(start) = &settings.start else { return Ok(()) };
        let operators = self.names.operators.iter();
        let is_kept: Vec<_> = operators.map(|name| plan.placement.contains_key(name)).collect();
        let (part, start) = (self.with_only(&is_kept)?, start.with_only(&is_kept));
        let own = Settings { start: Some(start.clone()), ..settings.clone() };
        plan.change = Some(part.with_placement(&part.placement_of(plan)?, &own, |planner| {
            planner.assess(|assessment| part.change(assessment, &start, None))
        })?);
        self.note_evictions(plan, settings);
        Ok(())
    }

    pub(crate) fn change(
        &self,
        assessment: &Assessment,
        start: &Placement,
        outcome: Option<&Outcome>,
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
        let values = outcome.and_then(|outcome| Some((outcome.value_before?, outcome.value)));
        plan::Change {
            voluntary: moves.len() - forced,
            forced,
            value_before: values.map(|(before, _)| rounded(before)),
            gain_percent: values.map(|(before, after)| -percent_over(after, before) + 0.0),
            interruption_s: moves.iter().map(|one| one.interruption_s).fold(0.0, f64::max),
            moves,
        }
    }
}
