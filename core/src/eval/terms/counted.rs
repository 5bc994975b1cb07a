//! Counted resources: the replicas on a node may take no more of each than the node offers.

use super::{Breaches, Objections, Proposal, Tally, Term};
use crate::arena::Arena;
use crate::eval::{Evaluator, Usage};
use crate::model::Requirements;
use crate::model::resources::PARTS;
use crate::rng::Rng;
use crate::{NodeId, Problem, Resource, Subject};

/// The most nodes that are looked at to find one that has a replica's resources.
const MAX_SCANNED: usize = 4_096;

pub(in crate::eval) struct Counted<'a> {
    asked: &'a Requirements<'a>,
    /// A row of all resources for each node.
    loads: &'a mut [i64],
    /// The mean that a replica takes of each resource. An excess is measured in these.
    typical: &'a mut [i64],
    breaches: Breaches,
}

impl<'a> Counted<'a> {
    pub fn applies(asked: &Requirements) -> bool {
        asked.resources.are_taken()
    }

    pub fn carve(arena: &mut Arena<'a>, asked: &'a Requirements<'a>) -> Self {
        let kinds = asked.resources.kinds;
        let loads = arena.take(kinds * asked.template.node_count());
        let typical: &mut [i64] = arena.take(kinds);
        for (kind, typical) in
            typical.iter_mut().enumerate().filter(|_| asked.resources.are_taken())
        {
            let (sum, replicas) = total(asked, kind, |operator| asked.range(operator)[1]);
            *typical = (sum / replicas.max(1)).max(1);
        }
        Self { asked, loads, typical, breaches: Breaches::default() }
    }

    fn load(&self, node: NodeId, kind: usize) -> i64 {
        self.loads[node.index() * self.typical.len() + kind]
    }

    /// A resource of which `node` has too little left for one more replica of `operator`.
    fn lacking(&self, operator: usize, node: NodeId) -> Option<usize> {
        let mut taken = self.asked.resources.taken_by(operator);
        let lacks =
            |&(kind, amount): &_| self.load(node, kind) + amount > self.asked.offer(node, kind);
        taken.find(lacks).map(|(kind, _)| kind)
    }
}

/// What all replicas take of a resource under these counts, and how many take any.
fn total(asked: &Requirements, kind: usize, count: impl Fn(usize) -> u16) -> (i64, i64) {
    (0..asked.template.operator_count()).fold((0, 0), |(sum, replicas), operator| {
        let taken = asked.resources.taken_by(operator).find(|taken| taken.0 == kind);
        let count = i64::from(count(operator));
        taken.map_or((sum, replicas), |(_, amount)| (sum + count * amount, replicas + count))
    })
}

impl Term for Counted<'_> {
    fn clear(&mut self, _: &Problem) {
        self.loads.fill(0);
        self.breaches = Breaches::default();
    }

    fn count(&mut self, problem: &Problem, replica: usize, node: NodeId, sign: i32) {
        for (kind, amount) in self.asked.resources.taken_by(problem.graph.owner[replica].into()) {
            let (offer, typical) = (self.asked.offer(node, kind), self.typical[kind] as u64);
            let astray = |load: i64| ((load - offer).max(0) as u64).div_ceil(typical) as u32;
            let load = &mut self.loads[node.index() * self.typical.len() + kind];
            let before = core::mem::replace(load, *load + i64::from(sign) * amount);
            self.breaches.replace(astray(before), astray(*load));
        }
    }

    fn add_to(&self, tally: &mut Tally) {
        tally.add_breaches(&self.breaches);
    }

    fn object(&self, problem: &Problem, replica: usize, node: NodeId, to: &mut Objections) {
        to.hard += u32::from(self.lacking(problem.graph.owner[replica].into(), node).is_some());
    }

    fn is_hopeless(&self) -> bool {
        let (asked, problem) = (self.asked, self.asked.template);
        let fits_nowhere = |operator: usize| {
            let mut nodes = problem.choices_from(&problem.graph.ops[operator], 0);
            !nodes.any(|node| asked.is_equipped(operator, node))
        };
        let is_short = |kind: usize| {
            let offers = (0..problem.node_count()).map(|node| asked.offer(NodeId::at(node), kind));
            total(asked, kind, |operator| asked.range(operator)[0]).0
                > offers.fold(0, i64::saturating_add)
        };
        (0..problem.operator_count()).any(fits_nowhere) || (0..self.typical.len()).any(is_short)
    }

    fn tells_apart(&self, [one, other]: [NodeId; 2]) -> bool {
        (0..self.typical.len())
            .any(|kind| self.asked.offer(one, kind) != self.asked.offer(other, kind))
    }

    /// Few nodes may have a resource, and those are often full. So it finds one, and makes room there.
    fn steer(&self, evaluator: &Evaluator, proposal: &mut dyn Proposal, rng: &mut Rng) {
        let (problem, &[shift]) = (evaluator.problem, proposal.shifts()) else { return };
        let (replica, (from, mut to)) = (usize::from(shift.replica), shift.nodes());
        let (operator, op) = (problem.graph.owner[replica].into(), problem.graph.op_of(replica));
        if !self.asked.is_equipped(operator, to) {
            // The first after a random start would favour those that follow a gap.
            let nodes =
                problem.choices_from(op, rng.below(problem.pool_size(op))).take(MAX_SCANNED);
            let equipped =
                nodes.filter(|&node| node != from && self.asked.is_equipped(operator, node));
            to = equipped.take(1 + rng.below(8)).last().unwrap_or(to);
            proposal.clear();
            proposal.add(replica, to);
        }
        let Some(kind) = self.lacking(operator, to) else { return };
        let takes_it = |&other: &usize| {
            self.asked
                .resources
                .taken_by(problem.graph.owner[other].into())
                .any(|one| one.0 == kind)
        };
        let rivals = evaluator.residents.on(to).filter(takes_it);
        rivals
            .take(1 + rng.below(8))
            .last()
            .into_iter()
            .for_each(|rival| proposal.add(rival, from));
    }

    fn places(&self) -> usize {
        self.loads.len()
    }

    fn usage(&self, _: &Evaluator, place: usize) -> Option<Usage> {
        let (node, kind) = (NodeId::at(place / self.typical.len()), place % self.typical.len());
        let (load, offer) = (self.loads[place], self.asked.offer(node, kind));
        let subject = Subject::Offer { node, resource: kind as u32 };
        let usage =
            Usage::breach(subject, Resource::Counted, load as f64 / PARTS, offer as f64 / PARTS);
        (load > 0).then_some(Usage { broken: load > offer, ..usage })
    }
}
