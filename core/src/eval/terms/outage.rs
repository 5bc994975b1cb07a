//! Nodes that must stay empty: one that is supposed lost, those of the loss whose standby is sought, and
//! those that a search keeps in reserve. Capacities alone would let external operators stay.

use super::{Objections, Tally, Term};
use crate::arena::Arena;
use crate::eval::{Evaluator, Usage};
use crate::model::{Requirements, Scenario};
use crate::{NodeId, Problem, Resource, Subject};

/// A standby should rather overload the nodes that are left than stay on one that is lost, by this many
/// typical replicas. Then it shows what is lacking.
const STAYING: u32 = 16;

pub(crate) struct Outage<'a> {
    asked: &'a Requirements<'a>,
    /// The loss whose standby is sought.
    pub loss: Option<usize>,
    /// Not zero for the nodes that may run only external operators. It is empty without standbys.
    closed: &'a mut [u8],
    is_any_closed: bool,
    /// The replicas on those nodes.
    stranded: u32,
}

impl<'a> Outage<'a> {
    pub fn applies(asked: &Requirements) -> bool {
        matches!(asked.scenario, Some(Scenario::Lost(_))) || asked.survives()
    }

    pub fn carve(arena: &mut Arena<'a>, asked: &'a Requirements<'a>) -> Self {
        let closed = arena.take(if asked.survives() { asked.template.node_count() } else { 0 });
        Self { asked, loss: None, closed, is_any_closed: false, stranded: 0 }
    }

    /// Closes just these nodes. A recount must follow.
    pub fn close(&mut self, is_closed: impl Fn(usize) -> bool) {
        (0..self.closed.len()).for_each(|node| self.closed[node] = is_closed(node).into());
        self.is_any_closed = self.closed.contains(&1);
    }

    fn is_lost(&self, node: NodeId) -> bool {
        self.asked.is_lost(node) || self.loss.is_some_and(|loss| loss == self.asked.loss_of(node))
    }

    pub fn forbids(&self, problem: &Problem, replica: usize, node: NodeId) -> bool {
        self.is_lost(node)
            || self.is_any_closed
                && self.closed[node.index()] != 0
                && !problem.graph.op_of(replica).is_external()
    }
}

impl Term for Outage<'_> {
    fn is_dormant(&self) -> bool {
        self.loss.is_none()
            && !self.is_any_closed
            && !matches!(self.asked.scenario, Some(Scenario::Lost(_)))
    }

    fn clear(&mut self, _: &Problem) {
        self.stranded = 0;
    }

    fn count(&mut self, problem: &Problem, replica: usize, node: NodeId, sign: i32) {
        if self.forbids(problem, replica, node) {
            self.stranded = self.stranded.wrapping_add_signed(sign);
        }
    }

    fn add_to(&self, tally: &mut Tally) {
        tally.shortfall += self.stranded * if self.loss.is_some() { STAYING } else { 1 };
    }

    fn object(&self, problem: &Problem, replica: usize, node: NodeId, to: &mut Objections) {
        let weight = if self.loss.is_some() { STAYING } else { 1 };
        to.hard += weight * u32::from(self.forbids(problem, replica, node));
    }

    fn tells_apart(&self, nodes: [NodeId; 2]) -> bool {
        self.is_any_closed || nodes.iter().any(|&node| self.is_lost(node))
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
