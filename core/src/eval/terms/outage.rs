//! A node that is supposed lost must be empty. Its capacity alone would let external operators stay.

use super::{Objections, Tally, Term};
use crate::arena::Arena;
use crate::eval::{Evaluator, Usage};
use crate::model::{Requirements, Scenario};
use crate::{NodeId, Problem, Resource, Subject};

pub(super) struct Outage<'a> {
    asked: &'a Requirements<'a>,
    /// The replicas on the lost node.
    stranded: u32,
}

impl<'a> Outage<'a> {
    pub fn applies(asked: &Requirements) -> bool {
        matches!(asked.scenario, Some(Scenario::Lost(_)))
    }

    pub fn carve(_: &mut Arena<'a>, asked: &'a Requirements<'a>) -> Self {
        Self { asked, stranded: 0 }
    }
}

impl Term for Outage<'_> {
    fn clear(&mut self, _: &Problem) {
        self.stranded = 0;
    }

    fn count(&mut self, _: &Problem, _: usize, node: NodeId, sign: i32) {
        if self.asked.is_lost(node) {
            self.stranded = self.stranded.wrapping_add_signed(sign);
        }
    }

    fn add_to(&self, tally: &mut Tally) {
        tally.shortfall += self.stranded;
    }

    fn object(&self, _: &Problem, _: usize, node: NodeId, to: &mut Objections) {
        to.hard += u32::from(self.asked.is_lost(node));
    }

    fn tells_apart(&self, nodes: [NodeId; 2]) -> bool {
        nodes.iter().any(|&node| self.asked.is_lost(node))
    }

    fn places(&self) -> usize {
        1
    }

    /// The evaluator reports the node too, unless all that is on it is external.
    fn violation(&self, evaluator: &Evaluator, _: usize) -> Option<Usage> {
        let Some(Scenario::Lost(node)) = self.asked.scenario else { return None };
        let breach =
            Usage::breach(Subject::Node(node), Resource::Operators, self.stranded.into(), 0.0);
        (self.stranded > 0 && evaluator.is_feasible()).then_some(breach)
    }
}

#[cfg(test)]
mod tests {
    use crate::fixtures::{Draft, breaches, requirements};
    use crate::model::{Goal, Scenario};
    use crate::{Model, NodeId, Resource};

    #[test]
    fn even_an_external_operator_must_leave_a_lost_node() {
        let mut draft = Draft::pipeline(2, 1, 1, &[]);
        draft.operators[0].external = true;
        draft.pins.extend([(0, 0), (0, 1)]);
        let mut asked = requirements(draft.build(Model::Thesis), Goal::Mean);
        asked.scenario = Some(Scenario::Lost(NodeId(1)));
        assert_eq!(breaches(&asked, &[&[0]]), []);
        assert_eq!(breaches(&asked, &[&[1]]), [(Resource::Operators, 1.0, 0.0)]);
    }
}
