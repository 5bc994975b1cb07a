//! How a plan would fare if rates grew, a node were lost, or one thing were upgraded.

use crate::formats::write::{Format, versioned_text};
use crate::model::plan::Usage;
use crate::solve::evaluate::usual_events;
use crate::solve::planning::clock;
use crate::solve::report::{finite, goal_name, percent_over, rounded};
use crate::{Error, Observer, Placement, Problem, Settings};
use edgedag_core::planner::{Outcome, Planner, Scenario};
use edgedag_core::spec::Ends;
use edgedag_core::{self as core, Subject};
use serde::Serialize;
use std::collections::BTreeSet;

/// So many upgrades are followed by a re-placement: those that help most as the plan stands, and
/// then those that are fullest.
const MAX_HELPFUL: usize = 6;
const MAX_FULL: usize = 6;

/// The answers. Values are those of the goal.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WhatIf {
    /// As `--goal` names it.
    pub goal: &'static str,
    /// Of the plan as it is. There is none if it breaks a limit.
    pub value: Option<f64>,
    /// Of the best re-placement with nothing lost or upgraded, against which upgrades are measured.
    pub replaced_value: Option<f64>,
    /// The applications that the plan leaves out. The answers are about the others.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    /// The most voluntary moves that each re-placement had.
    pub max_moves: u32,
    /// The greatest factor on all rates that breaks nothing. There is none if no factor does.
    pub growth_factor: Option<f64>,
    /// What breaks just past that.
    pub breaks_first: Option<Usage>,
    /// For each node in use, the worst first.
    pub losses: Vec<Loss>,
    /// The most helpful first.
    pub upgrades: Vec<Upgrade>,
}

/// The best plan without one node.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Loss {
    /// The node.
    pub node: String,
    /// Operators that may run nowhere else.
    pub stranded: Vec<String>,
    /// There is none if no feasible plan was found.
    pub value: Option<f64>,
    /// Against the plan as it is.
    pub increase_percent: Option<f64>,
    /// Forced and voluntary.
    pub moves: usize,
}

/// The best plan with twice as much of one resource.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Upgrade {
    /// The resource, and its use now.
    pub doubled: Usage,
    /// The best found with it.
    pub value: f64,
    /// Against the best found without it. There is none if that breaks a limit.
    pub gain_percent: Option<f64>,
}

impl WhatIf {
    /// The answers as JSON text.
    pub fn to_json(&self) -> String {
        versioned_text(self, Format::Json)
    }
}

fn value_of(outcome: &Outcome) -> Option<f64> {
    outcome.verdict.is_feasible().then(|| rounded(outcome.value))
}

/// The plan that a planner holds.
fn held(planner: &mut Planner) -> Result<Placement, core::Error> {
    let counts: Vec<_> = planner.counts().collect();
    planner.assess(|plan| Placement::of(&counts, plan.ledger().placement()))
}

/// Needs the planner to hold the running plan.
fn promising_upgrades(planner: &mut Planner) -> Result<Vec<core::Usage>, core::Error> {
    let mut usages: Vec<_> =
        planner.assess(|plan| plan.ledger().usage().chain(plan.further_usage()).collect())?;
    usages.retain(|usage| {
        usage.available.is_finite()
            && matches!(
                usage.subject,
                Subject::Node(_) | Subject::Site(_) | Subject::Link(_) | Subject::Offer { .. }
            )
    });
    usages.sort_by(|a, b| (b.needed * a.available).total_cmp(&(a.needed * b.available)));
    // A link is upgraded in both directions at once.
    let mut seen = Vec::new();
    usages.retain(|usage| {
        let Subject::Link(ends) = usage.subject else { return true };
        seen.push(ends);
        !seen.contains(&match ends {
            Ends::Nodes(from, to) => Ends::Nodes(to, from),
            Ends::Sites(from, to) if from == to => return true,
            Ends::Sites(from, to) => Ends::Sites(to, from),
        })
    });
    let mut as_it_stands = Vec::new();
    for usage in usages.iter().skip(MAX_FULL).take(1_000) {
        planner.suppose(Some(Scenario::Doubled(usage.subject, usage.resource)))?;
        as_it_stands.push((planner.assess(|plan| plan.value())?, *usage));
    }
    as_it_stands.sort_by(|a, b| a.0.total_cmp(&b.0));
    usages.truncate(MAX_FULL);
    usages.extend(as_it_stands.into_iter().take(MAX_HELPFUL).map(|(_, usage)| usage));
    Ok(usages)
}

impl Problem {
    /// Asks all three questions of a placement. Unless `max_moves` is set, a re-placement may move a
    /// tenth of the replicas, and at least three. A time limit is shared among them all.
    pub fn what_if(
        &self,
        placement: &Placement,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Result<WhatIf, Error> {
        if let Some((part, kept)) = self.part_for(placement)? {
            let fates = self.document().applications.iter().zip(self.applications_in(placement));
            let is_in_use = |name: &String| {
                self.document().operators.iter().any(|one| one.application.as_ref() == Some(name))
            };
            let left_out = fates.filter(|(one, runs)| !runs && is_in_use(&one.name));
            let left_out = left_out.map(|(one, _)| one.name.clone()).collect();
            return Ok(WhatIf { left_out, ..part.what_if(&kept, settings, observer)? });
        }
        // The standbys must hold as the rates grow, too.
        let placement = &self.with_standbys_found(placement, settings, observer)?;
        let growth = self.with_standbys(placement, settings, |planner| Ok(planner.growth()))?;
        let (counts, nodes, mut settings) =
            (placement.counts(), placement.nodes.concat(), settings.clone());
        let max_moves = *settings.max_moves.get_or_insert((nodes.len() as u32 / 10).max(3));
        (settings.start, settings.keep, settings.min_gain, settings.fill_time_limit) =
            (Some(placement.clone()), false, 0.0, false);
        let used: BTreeSet<_> = nodes.iter().copied().collect();
        let (mut done, jobs) = (0, (used.len() + MAX_HELPFUL + MAX_FULL + 1) as u32);
        let mut replace = |planner: &mut Planner, scenario| {
            done += 1;
            observer.searching(done as f32 / jobs as f32, None);
            planner.suppose(scenario)?;
            planner.plan(&clock(settings.time_limit.map(|limit| limit / jobs), observer))
        };
        // The simulations of upgrades are short, since there are a dozen.
        let mut check = settings.clone();
        check.simulation_time_limit =
            settings.simulation_time_limit.or(settings.time_limit).map(|limit| limit / jobs);
        check.events = Some(usual_events(&settings, nodes.len()));
        let mut only_on = vec![Vec::new(); self.specs.nodes.len()];
        for (index, operator) in
            self.document().operators.iter().enumerate().filter(|(_, operator)| {
                operator.nodes.is_some() || operator.tags.is_some() || operator.resources.is_some()
            })
        {
            let mut allowed = self.specs.allowed(index);
            allowed.retain(|&node| self.requirements.resources.is_equipped(index, node));
            if let [node] = allowed[..] {
                only_on[node].push(operator.name.clone());
            }
        }
        self.with_planner(&settings, |planner| {
            planner.adopt(&counts, &nodes)?;
            let candidates = promising_upgrades(planner)?;
            let unchanged = replace(planner, None)?;
            let before = self.measure(&held(planner)?, None, &check, observer);
            let value = unchanged.value_before.map(rounded);
            let mut losses = Vec::new();
            for node in used {
                let stranded = std::mem::take(&mut only_on[node.index()]);
                let after = if stranded.is_empty() {
                    value_of(&replace(planner, Some(Scenario::Lost(node)))?)
                } else {
                    None
                };
                let moves =
                    if after.is_some() { planner.assess(|plan| plan.moves().count())? } else { 0 };
                let increase_percent =
                    after.zip(value).map(|(after, now)| percent_over(after, now));
                losses.push(Loss {
                    node: self.names.nodes.name(node.index()).into(),
                    stranded,
                    value: after,
                    increase_percent,
                    moves,
                });
            }
            losses.sort_by(|a, b| {
                b.value.unwrap_or(f64::INFINITY).total_cmp(&a.value.unwrap_or(f64::INFINITY))
            });
            let mut upgrades = Vec::new();
            for usage in candidates {
                let Some(mut value) = value_of(&replace(
                    planner,
                    Some(Scenario::Doubled(usage.subject, usage.resource)),
                )?) else {
                    continue;
                };
                if let Some((before, without)) =
                    before.zip(value_of(&unchanged)).filter(|one| one.1 > value)
                {
                    let after = self.measure(&held(planner)?, Some(&usage), &check, observer);
                    let gain_ms =
                        after.and_then(|after| before.lesser_gain_ms(after, without - value));
                    value = gain_ms.map_or(value, |gain_ms| rounded(without - gain_ms));
                }
                let gain_percent =
                    value_of(&unchanged).map(|without| -percent_over(value, without));
                if gain_percent.is_none_or(|gain| gain >= 0.05) {
                    upgrades.push(Upgrade { doubled: self.usage(usage), value, gain_percent });
                }
            }
            upgrades.sort_by(|a, b| a.value.total_cmp(&b.value));
            Ok(WhatIf {
                goal: goal_name(settings.goal),
                value,
                replaced_value: value_of(&unchanged),
                left_out: Vec::new(),
                max_moves,
                growth_factor: finite(growth.factor).map(crate::significant),
                breaks_first: growth.limit.map(|usage| {
                    let named = self.violation(usage, settings.headroom);
                    match (growth.within_standby, named.node.as_ref().or(named.site.as_ref())) {
                        (Some(within), Some(lost)) => {
                            self.violation(within, settings.headroom).after_loss(lost)
                        }
                        _ => named,
                    }
                }),
                losses,
                upgrades,
            })
        })
    }
}
