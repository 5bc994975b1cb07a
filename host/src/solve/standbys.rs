//! Puts names on a plan's standbys, and holds their deadlines to the simulation.

use crate::model::placement::by_operator;
use crate::model::plan::{self, Plan, Usage};
use crate::solve::evaluate::{Run, usual_events};
use crate::solve::report::{finite, rounded};
use crate::{Error, Goal, Observer, Placement, Problem, Settings, Survive};
use edgedag_core::planner::{Assessment, Loss, Planner};
use edgedag_core::{self as core, NodeId, Resource, Subject};
use std::time::Instant;

/// So many standbys are simulated where there are deadlines: those that come nearest to one.
const MAX_SIMULATED: usize = 8;
/// So many of the limits that one standby breaks are named.
const MAX_NAMED: usize = 3;

/// One standby, by the closed form.
struct Standby {
    loss: plan::Loss,
    violations: Vec<Usage>,
    /// The greatest part of a deadline that it takes.
    tightness: f64,
    /// The replicas that move, with their new nodes.
    moves: Vec<(usize, NodeId)>,
}

impl Usage {
    pub(super) fn after_loss(self, lost: &str) -> Self {
        let message = self.message.map(|message| format!("without {lost}, {message}"));
        Self { without: Some(lost.into()), message, ..self }
    }
}

impl Problem {
    /// Hands `work` a planner that holds a placement and its standbys.
    pub(super) fn with_standbys<T>(
        &self,
        placement: &Placement,
        settings: &Settings,
        work: impl FnOnce(&mut Planner) -> Result<T, core::Error>,
    ) -> Result<T, Error> {
        let mut policy = self.policy(settings)?;
        policy.survive = placement.survive;
        self.with_policy(
            &self.build(settings.model, &mut Vec::new())?,
            &policy,
            settings,
            |planner| {
                planner.adopt(&placement.counts(), &placement.nodes.concat())?;
                let of_operator = |(operator, nodes): (usize, &Vec<NodeId>)| {
                    let given = placement.standby.get(operator).into_iter().flatten().copied();
                    given.chain(std::iter::repeat(NodeId::NONE)).take(nodes.len())
                };
                let operators =
                    placement.nodes.iter().enumerate().filter(|_| placement.has_standbys());
                planner.adopt_standby(&operators.flat_map(of_operator).collect::<Vec<_>>())?;
                work(planner)
            },
        )
    }

    fn look_at(
        &self,
        loss: Loss,
        plan: &mut Assessment,
        homes: &[NodeId],
        headroom: f64,
    ) -> Standby {
        let lost = match loss.subject {
            Subject::Site(site) => self.names.sites.name(site.index()),
            Subject::Node(node) => self.names.nodes.name(node.index()),
            _ => "",
        };
        let stranded = loss.stranded.map(|id| self.names.operators.name(id.index()).to_owned());
        let loss_of = |survived| plan::Loss {
            lost: lost.into(),
            excused: stranded.is_some(),
            stranded: stranded.clone(),
            survived,
            moves_to: Default::default(),
            cost_ms: None,
        };
        let mut standby = Standby {
            loss: loss_of(false),
            violations: Vec::new(),
            tightness: 0.0,
            moves: Vec::new(),
        };
        if !loss.has_standby {
            let missing = Usage {
                resource: Resource::Standby.key(),
                needed: 1.0,
                available: Some(0.0),
                message: Some(
                    "no standby was found: the nodes that are left have no room for what it runs"
                        .into(),
                ),
                ..Usage::default()
            };
            standby.violations.extend(stranded.is_none().then(|| missing.after_loss(lost)));
            return standby;
        }
        let broken = plan.violations().take(MAX_NAMED);
        standby
            .violations
            .extend(broken.map(|usage| self.violation(usage, headroom).after_loss(lost)));
        standby.loss = loss_of(standby.violations.is_empty());
        standby.loss.cost_ms =
            finite(rounded(plan.mean_ms())).filter(|_| !plan.ledger().is_saturated());
        let nodes = plan.ledger().placement().iter().copied().enumerate();
        standby.moves.extend(nodes.filter(|&(replica, node)| node != homes[replica]));
        for (_, node) in &standby.moves {
            *standby
                .loss
                .moves_to
                .entry(self.names.nodes.name(node.index()).into())
                .or_default() += 1;
        }
        let deadlines = self.deadlines();
        if !deadlines.is_empty() {
            let ages_ms: Vec<_> = plan.ages_ms().collect();
            standby.tightness = deadlines
                .iter()
                .map(|one| ages_ms[one.operator][2] / one.limit_ms)
                .fold(0.0, f64::max);
        }
        standby
    }

    /// Adds the standbys of `placement` to its plan, unless that breaks a limit as it is.
    pub(super) fn check_standbys(
        &self,
        plan: &mut Plan,
        placement: &Placement,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        if placement.survive == Survive::Nothing || !plan.feasible {
            return Ok(());
        }
        let (counts, homes, mut standbys) =
            (placement.counts(), placement.nodes.concat(), Vec::new());
        self.with_standbys(placement, settings, |planner| {
            planner.assess(|assessment| {
                if let Some(goal) = plan
                    .goal
                    .as_mut()
                    .filter(|_| matches!(settings.goal, Goal::Money | Goal::Nodes))
                {
                    goal.value = rounded(assessment.value());
                }
                plan.cost_per_hour =
                    plan.cost_per_hour.map(|_| rounded(assessment.cost_per_hour()));
                assessment.each_loss(|loss, plan| {
                    standbys.push(self.look_at(loss, plan, &homes, settings.headroom))
                });
            })
        })?;
        let mut tight: Vec<_> =
            standbys.iter_mut().filter(|one| one.loss.survived && one.tightness > 0.0).collect();
        tight.sort_by(|one, other| other.tightness.total_cmp(&one.tightness));
        tight.truncate(if settings.is_trial { 0 } else { MAX_SIMULATED });
        let (run, count) = (Run::of(usual_events(settings, homes.len())), tight.len());
        for (nth, standby) in tight.into_iter().enumerate() {
            if settings.is_overdue() || observer.stops_simulation() {
                break;
            }
            let (mut nodes, settings) =
                (homes.clone(), settings.with_share(0.5 / (count - nth) as f32));
            standby.moves.iter().for_each(|&(replica, node)| nodes[replica] = node);
            let after = Placement::of(&counts, &nodes);
            let mut there = self.judge(&after, &settings, run, observer)?;
            self.check_scenarios(&mut there, &after, &settings, run, observer)?;
            standby.loss.survived = there.feasible;
            let broken = there.violations.into_iter().take(MAX_NAMED);
            standby.violations.extend(broken.map(|usage| usage.after_loss(&standby.loss.lost)));
            for mut deadline in there.evidence.deadlines {
                deadline.without = Some(standby.loss.lost.clone());
                plan.evidence.deadlines.push(deadline);
            }
        }
        let mut nodes = vec![NodeId::NONE; homes.len()];
        for standby in standbys {
            standby.moves.iter().for_each(|&(replica, node)| nodes[replica] = node);
            plan.add_violations(standby.violations);
            plan.losses.push(standby.loss);
        }
        let name = |node: &NodeId| {
            (*node != NodeId::NONE).then(|| self.names.nodes.name(node.index()).to_owned())
        };
        let operators = self.names.operators.iter().zip(by_operator(&counts, &nodes));
        let moving = operators.filter(|(_, nodes)| nodes.iter().any(|&node| node != NodeId::NONE));
        plan.standby = moving
            .map(|(operator, nodes)| (operator.into(), nodes.iter().map(name).collect()))
            .collect();
        plan.survives = Some(if placement.survive == Survive::Site { "site" } else { "node" });
        Ok(())
    }

    /// The same for a given placement. Where it has no standbys of the kind that the settings ask for, they
    /// are sought.
    pub(super) fn check_given_standbys(
        &self,
        plan: &mut Plan,
        placement: &Placement,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        let placement = self.with_standbys_found(placement, settings, observer)?;
        self.check_standbys(plan, &placement, settings, observer)
    }

    pub(super) fn with_standbys_found(
        &self,
        placement: &Placement,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Result<Placement, Error> {
        if [Survive::Nothing, placement.survive].contains(&settings.survive) {
            return Ok(placement.clone());
        }
        let (mut tables, algorithm) = (Vec::new(), crate::Algorithm::Auto);
        let still =
            Settings { start: Some(placement.clone()), keep: true, algorithm, ..settings.clone() };
        let found = self.search(
            &self.build(settings.model, &mut tables)?,
            &still,
            observer,
            Instant::now(),
            &[],
        )?;
        Ok(Placement {
            survive: settings.survive,
            standby: by_operator(&found.counts, &found.standby),
            ..placement.clone()
        })
    }
}
