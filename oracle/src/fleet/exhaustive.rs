//! Tries every placement, every standby for each loss, and each application in turn.

use super::Question;
use super::judge::{Judge, Judgement, Nodes, could_host, replicas};
use super::variants::with_only;
use crate::reference::allows;
use edgedag_host::{Document, Goal, Settings, Survive};
use std::collections::BTreeSet;

/// Nodes that fail together.
pub(super) struct Loss {
    /// That of the node or of the site.
    pub name: String,
    pub nodes: Nodes,
    pub is_excused: bool,
}

/// The losses that would take a replica of this placement.
pub(super) fn losses(document: &Document, survive: Survive, placement: &[usize]) -> Vec<Loss> {
    let domain = |node: usize| {
        let node = &document.nodes[node];
        node.site.as_ref().filter(|_| survive == Survive::Site).unwrap_or(&node.name)
    };
    let hit = placement.iter().filter(|_| survive != Survive::Nothing).map(|&node| domain(node));
    let loss = |name: &String| {
        let (nodes, others): (Nodes, Nodes) =
            (0..document.nodes.len()).partition(|&node| domain(node) == name);
        let is_excused = replicas(document).into_iter().zip(placement).any(|(op, node)| {
            nodes.contains(node) && !others.iter().any(|&to| could_host(op, &document.nodes[to]))
        });
        Loss { name: name.clone(), nodes, is_excused }
    };
    BTreeSet::from_iter(hit).into_iter().map(loss).collect()
}

impl Loss {
    /// Whether `standby` moves all that is lost to other nodes, and nothing else.
    pub fn is_mended_by(&self, placement: &[usize], standby: &[usize]) -> bool {
        placement.iter().zip(standby).all(|(from, to)| match self.nodes.contains(from) {
            true => !self.nodes.contains(to),
            false => from == to,
        })
    }
}

/// The goal's figure, where `reserved` has the nodes that the plan or any of its standbys uses.
pub(super) fn value(document: &Document, goal: Goal, plan: &Judgement, reserved: &Nodes) -> f64 {
    let prices = reserved.iter().filter_map(|&node| document.nodes[node].cost_per_hour);
    match goal {
        Goal::Mean => plan.mean_ms,
        Goal::Energy => plan.watts,
        Goal::Nodes => reserved.len() as f64,
        Goal::Money => prices.sum::<f64>() + plan.traffic_per_hour,
        other => unimplemented!("{other:?}"),
    }
}

/// A feasible plan, with the cheapest standbys that it can have.
#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub placement: Vec<usize>,
    pub mean_ms: f64,
    pub value: f64,
}

fn all_placements(document: &Document) -> Vec<Vec<usize>> {
    replicas(document).into_iter().fold(vec![Vec::new()], |starts, op| {
        let allowed = (0..document.nodes.len()).filter(|&node| allows(op, &document.nodes[node]));
        allowed
            .flat_map(|node| starts.iter().map(move |start| [start, &[node][..]].concat()))
            .collect()
    })
}

/// Every feasible plan that places all of a document's operators.
fn feasible_plans(document: &Document, settings: &Settings) -> Vec<Candidate> {
    if document.operators.is_empty() {
        return Vec::new();
    }
    let judge = Judge::new(document);
    let sound: Vec<_> = all_placements(document)
        .into_iter()
        .filter_map(|placement| Some((judge.judge(&placement).ok()?, placement)))
        .collect();
    let candidate = |(plan, placement): &(Judgement, Vec<usize>)| {
        // These are the sets of nodes that some choice of standbys for the losses so far would take.
        let mut unions = BTreeSet::from([plan.in_use.clone()]);
        for loss in losses(document, settings.survive, placement) {
            if !loss.is_excused {
                let standbys = sound.iter().filter(|other| loss.is_mended_by(placement, &other.1));
                unions = standbys
                    .flat_map(|(standby, _)| unions.iter().map(|union| union | &standby.in_use))
                    .collect();
            }
        }
        let values = unions.iter().map(|union| value(document, settings.goal, plan, union));
        let value = values.min_by(f64::total_cmp)?;
        Some(Candidate { placement: placement.clone(), mean_ms: plan.mean_ms, value })
    };
    let is_quick = |mean_ms: f64| settings.max_mean_ms.is_none_or(|limit| mean_ms <= limit);
    sound.iter().filter(|(plan, _)| is_quick(plan.mean_ms)).filter_map(candidate).collect()
}

/// What exhaustive search finds.
pub struct Answer {
    /// The applications that are admitted, in the order of the document.
    pub admitted: Vec<String>,
    /// The problem without the others.
    pub(super) document: Document,
    /// All feasible plans for that, from the best to the worst. Ties go to the lower mean.
    pub(super) plans: Vec<Candidate>,
    goal: Goal,
}

/// Answers a question by exhaustive search.
pub fn answer(Question { document, settings }: &Question) -> Answer {
    let mut queue: Vec<_> = document.applications.iter().collect();
    queue.sort_by(|one, other| {
        other.priority.unwrap_or(0.0).total_cmp(&one.priority.unwrap_or(0.0))
    });
    let (mut admitted, mut plans) =
        (Vec::new(), feasible_plans(&with_only(document, &[]), settings));
    let of_all = feasible_plans(document, settings);
    if !of_all.is_empty() {
        (admitted, plans) = (queue.drain(..).map(|one| one.name.clone()).collect(), of_all);
    }
    // Those that did not fit are asked once more, beside all that were admitted.
    for application in queue.iter().chain(&queue) {
        if admitted.contains(&application.name) {
            continue;
        }
        let tried = [&admitted[..], std::slice::from_ref(&application.name)].concat();
        let found = feasible_plans(&with_only(document, &tried), settings);
        if !found.is_empty() {
            (admitted, plans) = (tried, found);
        }
    }
    // Sums of the same figures in another order may differ in their last digits.
    let rank = |plan: &Candidate| (plan.value as f32, plan.mean_ms);
    plans.sort_by(|one, other| rank(one).partial_cmp(&rank(other)).expect("finite figures"));
    let document = with_only(document, &admitted);
    let admitted = document.applications.iter().map(|one| one.name.clone()).collect();
    Answer { admitted, document, plans, goal: settings.goal }
}

impl Answer {
    /// Whether there is a plan for all that is admitted, and that is more than nothing.
    pub fn is_feasible(&self) -> bool {
        !self.plans.is_empty()
    }

    /// Whether there is a plan, and the best one for another question on the same operators does not answer
    /// this one: here it is infeasible or beaten, or it has another figure for the same goal.
    pub fn overturns(&self, other: &Answer) -> bool {
        let Some(best) = self.plans.first() else { return false };
        let Some(theirs) = other.plans.first() else { return true };
        let differs = |plan: &Candidate| (plan.value - best.value).abs() > 1e-3 * best.value;
        self.plans.iter().find(|plan| plan.placement == theirs.placement).is_none_or(differs)
            || (self.goal == other.goal && differs(theirs))
    }

    /// The mean and the goal's figure of each plan that no other beats in both, from the quickest on.
    pub fn pareto_set(&self) -> Vec<(f64, f64)> {
        let mut points: Vec<(f64, f64)> = Vec::new();
        for plan in &self.plans {
            if points.last().is_none_or(|last| plan.mean_ms < last.0 * (1.0 - 1e-9)) {
                points.push((plan.mean_ms, plan.value));
            }
        }
        points.reverse();
        points
    }
}
