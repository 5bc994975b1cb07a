//! Why each operator is where a plan has it: what it adds to the latency, and what other nodes would do.

use crate::model::plan::Stop;
use crate::solve::report::rounded;
use crate::solve::run::workspace;
use crate::{Error, Model, Placement, Problem, Settings};
use edgedag_core::planner::Assessment;
use edgedag_core::{self as core, Ledger, NodeId, OperatorId, Subject};

/// A trial takes time in proportion to the size of the problem, and all together get so much.
const EFFORT: usize = 200_000_000;
const FEWEST_TRIALS: usize = 16;
/// A seat gets this many times its share of the trials while too few nodes are found to be allowed.
const PATIENCE: usize = 8;
/// So many are listed of those that would do, and of those that a limit forbids.
const LISTED: usize = 3;
/// Past this many pairs of an operator and a node, the rest get no alternatives.
const MAX_EXPLAINED: usize = 2_500;

/// A plan, taken apart.
#[derive(Clone, Debug, Default, PartialEq)]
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
    /// In a large problem, how many of the nodes that look worst were not tried.
    pub untried: usize,
}

/// Another node for a replica.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Alternative {
    /// The node's position in the problem.
    pub node: usize,
    /// What it would add to the goal's figure. There is none where a queue would grow without end.
    pub change: Option<f64>,
    /// A limit that it would break or strain further, or that is broken on that node already.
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
    /// How many nodes may be tried in full for one seat.
    allowance: usize,
}

impl Inquiry<'_, '_, '_> {
    /// Whether a quick look shows that a limit forbids a move.
    fn is_ruled_out(&mut self, replica: usize, node: NodeId) -> Result<bool, core::Error> {
        let ledger = &mut *self.uncontended;
        if !ledger.permits(replica, node) || !ledger.is_feasible() {
            return Ok(!ledger.permits(replica, node));
        }
        let home = ledger.placement()[replica];
        ledger.relocate(replica, node)?;
        let overloads = !ledger.is_feasible();
        ledger.relocate(replica, home).map(|()| overloads)
    }

    /// A limit that the plan in hand breaks anew, or by more, or on the node that has gained a replica.
    fn objection(&self, node: NodeId) -> Option<core::Usage> {
        let key = |usage: &core::Usage| (usage.subject, usage.resource, usage.scenario);
        self.plan.violations().find(|usage| {
            let before = self.broken.iter().find(|old| key(old) == key(usage));
            usage.subject == Subject::Node(node)
                || before.is_none_or(|old| rounded(usage.needed - old.needed) > 0.0)
        })
    }

    fn seat(&mut self, replica: usize) -> Result<Seat, core::Error> {
        let home = self.plan.ledger().placement()[replica];
        let others =
            (0..self.problem.specs.nodes.len() as u32).map(NodeId).filter(|&node| node != home);
        let mut ranked = others
            .map(|node| Ok((self.uncontended.price(replica, node)?, node)))
            .collect::<Result<Vec<_>, _>>()?;
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut allowed, mut forbidden) = (Vec::new(), Vec::new());
        let (mut tried, mut ruled_out, mut untried) = (0, 0, 0);
        for (nth, &(_, node)) in ranked.iter().enumerate() {
            let patience = if allowed.len() < LISTED { PATIENCE } else { 1 };
            if tried >= patience * self.allowance {
                untried = ranked.len() - nth;
                break;
            }
            // A few of those are tried all the same, to learn which limit it is.
            let is_ruled_out = self.is_ruled_out(replica, node)?;
            *(if is_ruled_out { &mut ruled_out } else { &mut tried }) += 1;
            if is_ruled_out && (ruled_out > LISTED || allowed.len() >= LISTED) {
                continue;
            }
            self.plan.relocate(replica, node)?;
            let change = (!self.plan.ledger().is_saturated())
                .then(|| rounded(self.plan.value() - self.value));
            match self.objection(node) {
                None => allowed.push(Alternative { node: node.index(), change, forbidden: None }),
                Some(limit) if allowed.len() < LISTED => forbidden.push((limit, node, change)),
                Some(_) => {}
            }
        }
        self.plan.relocate(replica, home)?;
        allowed.sort_by(|a, b| {
            a.change.unwrap_or(f64::INFINITY).total_cmp(&b.change.unwrap_or(f64::INFINITY))
        });
        // Nodes of one site are much alike, so the best at another is listed too.
        let site = |node: usize| self.problem.specs.nodes[node].site;
        let abroad = allowed.iter().position(|one| site(one.node) != site(home.index()));
        let abroad = abroad.filter(|&nth| nth >= LISTED).map(|nth| allowed[nth].clone());
        allowed.truncate(LISTED);
        allowed.extend(abroad);
        // One node for each kind of limit says more than three that lack the same tag.
        let mut kinds = std::collections::HashSet::new();
        forbidden.retain(|(limit, ..)| kinds.insert(limit.resource.key()));
        let worded = forbidden.into_iter().take(LISTED).map(|(limit, node, change)| Alternative {
            node: node.index(),
            change,
            forbidden: self.problem.violation(limit, self.headroom).message,
        });
        let alternatives = worded.chain(allowed).collect();
        Ok(Seat { node: home.index(), replicas: 0, alternatives, untried })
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
        let size = (nodes.len() + self.specs.nodes.len() + self.specs.streams.len())
            * (1 + self.requirements.scenarios.len());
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
                    allowance: (EFFORT / size / nodes.len().min(MAX_EXPLAINED)).max(FEWEST_TRIALS),
                };
                let (mut operators, mut explained) = (Vec::new(), 0);
                for id in (0..counts.len() as u32).map(OperatorId) {
                    let mut seats = indexmap::IndexMap::<_, Seat>::new();
                    for replica in engine.replicas_of(id).unwrap_or_default() {
                        let node = nodes[replica].index();
                        if !seats.contains_key(&node) && explained < MAX_EXPLAINED {
                            seats.insert(node, inquiry.seat(replica)?);
                            explained += 1;
                        }
                        let untried = self.specs.nodes.len() - 1;
                        let bare = Seat { node, replicas: 0, alternatives: Vec::new(), untried };
                        seats.entry(node).or_insert(bare).replicas += 1;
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
