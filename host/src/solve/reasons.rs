//! Why each operator is where a plan has it: what it adds to the latency, and what other nodes would do.

use crate::model::plan::Stop;
use crate::solve::report::rounded;
use crate::solve::run::workspace;
use crate::{Error, Model, Placement, Problem, Settings};
use edgedag_core::planner::Assessment;
use edgedag_core::{self as core, Ledger, NodeId, OperatorId};

/// Of the nodes that look best for a replica, this many are tried in full.
const TRIED: usize = 16;
/// So many are listed of those that would do, and of those that a limit forbids.
const LISTED: usize = 3;
/// Past this many pairs of an operator and a node, the rest get no alternatives.
const MAX_EXPLAINED: usize = 2_500;

/// A plan, taken apart.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reasons {
    /// From a source to a sink.
    pub slowest_path: Vec<Stop>,
    /// In the problem's order.
    pub operators: Vec<Reason>,
}

/// One operator. Its times are parts of the mean latency, in closed form and with their queueing.
/// Every message that reaches a sink counts alike, whatever the priorities.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reason {
    /// Waiting for its window.
    pub window_ms: f64,
    /// In its firings.
    pub running_ms: f64,
    /// From it to the operators that it sends to.
    pub sending_ms: f64,
    /// Each node that it is on.
    pub seats: Vec<Seat>,
}

/// An operator's replicas on one node.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Seat {
    /// The node's position in the problem.
    pub node: usize,
    /// How many they are.
    pub replicas: usize,
    /// Where one of them might be instead, with all else as it is.
    pub alternatives: Vec<Alternative>,
}

/// Another node for a replica.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Alternative {
    /// The node's position in the problem.
    pub node: usize,
    /// What it would add to the goal's figure. There is none where a queue would grow without end.
    pub change: Option<f64>,
    /// A limit that it would break, and that the plan does not.
    pub forbidden: Option<String>,
}

struct Inquiry<'i, 'a, 'l> {
    problem: &'i Problem,
    headroom: f64,
    plan: &'i mut Assessment<'a>,
    /// Under the thesis model, where a node that would overload still looks as good as it tempts.
    uncontended: &'i mut Ledger<'l>,
    value: f64,
    broken: Vec<core::Usage>,
}

impl Inquiry<'_, '_, '_> {
    fn alternatives(&mut self, replica: usize) -> Result<Vec<Alternative>, core::Error> {
        let home = self.plan.ledger().placement()[replica];
        let others =
            (0..self.problem.specs.nodes.len() as u32).map(NodeId).filter(|&node| node != home);
        let mut ranked = others
            .map(|node| Ok((self.uncontended.price(replica, node)?, node)))
            .collect::<Result<Vec<_>, _>>()?;
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut allowed, mut forbidden) = (Vec::new(), Vec::new());
        for (_, node) in ranked.into_iter().take(TRIED) {
            self.plan.relocate(replica, node)?;
            let is_new = |usage: &core::Usage| {
                !self
                    .broken
                    .iter()
                    .any(|old| (old.subject, old.resource) == (usage.subject, usage.resource))
            };
            let limit = self
                .plan
                .violations()
                .find(is_new)
                .and_then(|usage| self.problem.violation(usage, self.headroom).message);
            let change = (!self.plan.ledger().is_saturated())
                .then(|| rounded(self.plan.value() - self.value));
            if limit.is_some() { &mut forbidden } else { &mut allowed }.push(Alternative {
                node: node.index(),
                change,
                forbidden: limit,
            });
            if allowed.len() > LISTED {
                break;
            }
        }
        self.plan.relocate(replica, home)?;
        allowed.sort_by(|a, b| {
            a.change.unwrap_or(f64::INFINITY).total_cmp(&b.change.unwrap_or(f64::INFINITY))
        });
        Ok(forbidden.into_iter().take(LISTED).chain(allowed.into_iter().take(LISTED)).collect())
    }
}

impl Problem {
    /// Explains a placement. It has no reasons for the operators of applications that are left out.
    pub fn reasons(&self, placement: &Placement, settings: &Settings) -> Result<Reasons, Error> {
        if let Some((part, placement)) = self.part_for(placement)? {
            return part.reasons(&placement, settings);
        }
        let (counts, nodes, mut tables) =
            (placement.counts(), placement.nodes.concat(), Vec::new());
        let engine = self
            .specs
            .with_counts(&counts)
            .build(Model::Thesis, &mut tables)
            .map_err(|error| self.explain(error))?;
        let mut memory = workspace(Ledger::words(&engine))?;
        self.with_planner(settings, |planner| {
            let uncontended = &mut Ledger::new(&engine, &nodes, &mut memory)?;
            planner.adopt(&counts, &nodes)?;
            let mut reasons = planner.assess(|plan| {
                let (slowest_path, value, broken) =
                    (self.slowest_path(plan), plan.value(), plan.violations().collect());
                let mut inquiry = Inquiry {
                    problem: self,
                    headroom: settings.headroom,
                    plan,
                    uncontended,
                    value,
                    broken,
                };
                let (mut operators, mut explained) = (Vec::new(), 0);
                for id in (0..counts.len() as u32).map(OperatorId) {
                    let mut seats = indexmap::IndexMap::<_, Seat>::new();
                    for replica in engine.replicas_of(id).unwrap_or_default() {
                        let node = nodes[replica].index();
                        let is_first = !seats.contains_key(&node) && explained < MAX_EXPLAINED;
                        let alternatives =
                            if is_first { inquiry.alternatives(replica)? } else { Vec::new() };
                        explained += usize::from(is_first);
                        seats
                            .entry(node)
                            .or_insert(Seat { node, replicas: 0, alternatives })
                            .replicas += 1;
                    }
                    operators.push(Reason {
                        window_ms: 0.0,
                        running_ms: 0.0,
                        sending_ms: 0.0,
                        seats: seats.into_values().collect(),
                    });
                }
                Ok(Reasons { slowest_path, operators })
            })??;
            self.drop_priorities(planner)?;
            planner.assess(|plan| {
                for (reason, id) in reasons.operators.iter_mut().zip((0..).map(OperatorId)) {
                    [reason.window_ms, reason.running_ms, reason.sending_ms] =
                        plan.parts_ms(id).unwrap_or_default();
                }
                reasons
            })
        })
    }
}
