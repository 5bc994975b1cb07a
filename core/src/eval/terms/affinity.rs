//! Rules on which operators share a node: `together`, `apart` and `same_worker`.
//!
//! Each rule is a sum over nodes of a function of its two operators' counts there.

use super::{Breaches, Objections, Proposal, Tally, Term};
use crate::arena::Arena;
use crate::eval::counts::Counts;
use crate::eval::{Evaluator, Usage};
use crate::model::{Requirements, RuleRecord};
use crate::rng::Rng;
use crate::{NodeId, OperatorId, Problem, Resource, Subject};
use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RuleCounters {
    /// The sum of [`at_node`] over all nodes.
    sum: u64,
    /// The replicas of its operators that are placed.
    placed: u32,
    /// The replicas that break it.
    astray: u32,
}

pub(in crate::eval) struct Affinity<'a> {
    asked: &'a Requirements<'a>,
    on_node: Counts<'a>,
    rules: &'a mut [RuleCounters],
    breaches: Breaches,
}

/// What a node with so many replicas of a rule's two operators adds to the rule's sum.
#[inline]
fn at_node(rule: &RuleRecord, [ones, others]: [u32; 2]) -> u64 {
    let is_one_operator = rule.operators[0] == rule.operators[1];
    if rule.is(Resource::Apart) {
        if others > u32::from(is_one_operator) { ones.into() } else { 0 }
    } else if rule.is(Resource::Together) {
        if ones == 0 || others == 0 { (ones + others).into() } else { 0 }
    } else {
        u64::from(if is_one_operator { ones } else { ones + others }).pow(2)
    }
}

/// Under `same_worker` the sum counts the pairs that share a node. Those that do not are scaled so
/// that one stray replica counts as one.
#[inline]
fn astray(rule: &RuleRecord, counters: &RuleCounters) -> u32 {
    if !rule.is(Resource::SameWorker) {
        return counters.sum as u32;
    }
    let placed = u64::from(counters.placed);
    (placed * placed - counters.sum).div_ceil(2 * placed.max(2) - 2) as u32
}

impl<'a> Affinity<'a> {
    pub fn applies(asked: &Requirements) -> bool {
        !asked.rules().is_empty()
    }

    pub fn carve(arena: &mut Arena<'a>, asked: &'a Requirements<'a>) -> Self {
        Self {
            asked,
            on_node: Counts::carve(arena, asked.template.replica_count()),
            rules: arena.take(asked.room.rules as usize),
            breaches: Breaches::default(),
        }
    }

    fn counts(&self, rule: &RuleRecord, node: NodeId) -> [u32; 2] {
        rule.operators.map(|operator| self.on_node.get(operator.into(), node.index()))
    }
}

impl Term for Affinity<'_> {
    fn clear(&mut self, _: &Problem) {
        self.on_node.clear();
        bytemuck::fill_zeroes(self.rules);
        self.breaches = Breaches::default();
    }

    fn count(&mut self, problem: &Problem, replica: usize, node: NodeId, sign: i32) {
        let operator = problem.graph.owner[replica];
        let mut rules = self.asked.rules_of(operator.into()).peekable();
        if rules.peek().is_none() {
            return;
        }
        let [own_before, _] = self.on_node.add(operator.into(), node.index(), sign);
        for (number, rule) in rules {
            let after = self.counts(rule, node);
            let before =
                [0, 1].map(
                    |side| if rule.operators[side] == operator { own_before } else { after[side] },
                );
            let counters = &mut self.rules[number];
            counters.sum = counters.sum + at_node(rule, after) - at_node(rule, before);
            counters.placed = counters.placed.wrapping_add_signed(sign);
            let now = astray(rule, counters);
            self.breaches.replace(core::mem::replace(&mut counters.astray, now), now);
        }
    }

    fn add_to(&self, tally: &mut Tally) {
        tally.add_breaches(&self.breaches);
    }

    fn object(&self, problem: &Problem, replica: usize, node: NodeId, to: &mut Objections) {
        let operator = problem.graph.owner[replica];
        for (number, rule) in self.asked.rules_of(operator.into()) {
            let (here, placed) = (self.counts(rule, node), self.rules[number].placed);
            let others = here[usize::from(rule.operators[0] == operator)];
            if rule.is(Resource::Apart) {
                to.hard += u32::from(others > 0);
            } else if rule.is(Resource::SameWorker) {
                to.hard += u32::from(placed > here[0] + here[1]);
            } else {
                // It should join one of the other operator's replicas that has no partner yet.
                let is_wanted = others > 0 && here[0] + here[1] == others;
                let must_join = problem.graph.ops[usize::from(rule.operators[0])].replica_count
                    == 1
                    && problem.graph.ops[usize::from(rule.operators[1])].replica_count == 1;
                to.hard += u32::from(must_join && placed > 0 && !is_wanted);
                to.soft += u32::from(!is_wanted) + u32::from(others == 0);
            }
        }
    }

    /// Takes partners along, since a replica that leaves them breaks the rule.
    fn steer(&self, evaluator: &Evaluator, proposal: &mut dyn Proposal, rng: &mut Rng) {
        // Some moves go without, or a replica could never leave a partner that has two.
        if rng.below(4) == 0 {
            return;
        }
        let (graph, mut next, mut previous) = (&evaluator.problem.graph, 0, None);
        while let Some(&shift) = proposal.shifts().get(next) {
            let operator = graph.owner[usize::from(shift.replica)];
            let (from, to) = (NodeId(shift.from.into()), NodeId(shift.to.into()));
            // An operator's replicas are added in a row, and only the first need bring the others.
            let is_first = previous.replace(operator) != Some(operator);
            for (_, rule) in self.asked.rules_of(operator.into()).filter(|_| is_first) {
                let other = rule.operators[usize::from(rule.operators[0] == operator)];
                if rule.is(Resource::SameWorker) {
                    let both = [operator, other].map(|one| graph.ops[usize::from(one)].replicas());
                    both.into_iter().flatten().for_each(|replica| proposal.add(replica, to));
                } else if rule.is(Resource::Together) {
                    let mut residents = evaluator.residents.on(from);
                    let partner = residents.find(|&replica| graph.owner[replica] == other);
                    partner.into_iter().for_each(|partner| proposal.add(partner, to));
                }
            }
            next += 1;
        }
    }

    fn places(&self) -> usize {
        self.asked.rules().len()
    }

    fn violation(&self, evaluator: &Evaluator, place: usize) -> Option<Usage> {
        let (rule, problem) = (&self.asked.rules()[place], evaluator.problem);
        let kinds = [Resource::Together, Resource::Apart, Resource::SameWorker];
        let resource = kinds.into_iter().find(|&kind| rule.is(kind))?;
        let mut astray = self.rules[place].astray as usize;
        if resource == Resource::SameWorker {
            // Only a given plan has workers, so the counters know of nodes alone.
            let both = rule.operators.map(|one| problem.graph.ops[usize::from(one)].replicas());
            let first = both[0].start;
            let is_astray = |&replica: &usize| {
                evaluator.at[replica] != evaluator.at[first]
                    || !problem.share_worker(replica, first)
            };
            astray = both.into_iter().flatten().filter(is_astray).count();
        }
        let [one, other] = rule.operators.map(|operator| OperatorId(operator.into()));
        let subject = Subject::Operators(one, other);
        (astray > 0).then_some(Usage::breach(subject, resource, astray as f64, 0.0))
    }
}

#[cfg(test)]
mod tests {
    use crate::fixtures::{Draft, breaches, requirements};
    use crate::model::{Goal, Rule};
    use crate::spec::Grouping::Shuffle;
    use crate::{Model, OperatorId};

    /// The replicas that break a rule between two operators of three replicas each.
    fn astray(rule: Rule, ones: [u32; 3], others: [u32; 3]) -> f64 {
        let mut asked =
            requirements(Draft::pipeline(4, 1, 3, &[Shuffle]).build(Model::Thesis), Goal::Mean);
        asked.add_rule(rule).unwrap();
        let broken = breaches(&asked, &[&ones, &others]);
        assert!(broken.iter().all(|breach| breach.0 == rule.resource()));
        broken.iter().map(|breach| breach.1).sum()
    }

    #[test]
    fn each_rule_counts_the_replicas_that_break_it() {
        let [one, other] = [0, 1].map(OperatorId);
        assert_eq!(astray(Rule::Apart(one, other), [0, 0, 1], [2, 2, 3]), 0.0);
        assert_eq!(astray(Rule::Apart(one, other), [0, 0, 1], [0, 2, 3]), 2.0);
        assert_eq!(astray(Rule::Apart(one, one), [0, 0, 1], [0, 0, 0]), 2.0);
        assert_eq!(astray(Rule::Together(one, other), [0, 0, 1], [0, 1, 1]), 0.0);
        assert_eq!(astray(Rule::Together(one, other), [0, 0, 1], [1, 1, 3]), 3.0);
        assert_eq!(astray(Rule::SameWorker(one, other), [2, 2, 2], [2, 2, 2]), 0.0);
        assert_eq!(astray(Rule::SameWorker(one, other), [0, 0, 1], [0, 1, 1]), 3.0);
    }
}
