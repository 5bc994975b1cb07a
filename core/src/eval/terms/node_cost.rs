//! The price of the nodes in use, under the goals `money`, `nodes` and `energy`, where it is their idle
//! watts. A node that has only external operators is not in use.

use super::{Objections, Proposal, Tally, Term};
use crate::arena::Arena;
use crate::eval::Evaluator;
use crate::model::{Goal, Requirements};
use crate::rng::Rng;
use crate::{NodeId, Problem};

/// With this many replicas, a node adds half of its price to the guide.
const HALF_FULL: i64 = 3;

pub(crate) struct NodeCost<'a> {
    asked: &'a Requirements<'a>,
    scale: f64,
    /// The replicas on each node.
    replicas: &'a mut [u32],
    /// Not zero for the nodes that are paid for even while they are empty, since standbys need them.
    reserved: &'a mut [u8],
    total: i64,
    /// A node counts for less here as it empties, or no single move would show the way to freeing it.
    guide: i64,
}

/// What prices are multiplied by to make integers of them. It is a power of ten, so that decimal
/// prices that add up to the same stay equal, and it gives the highest price twelve digits.
pub(crate) fn scale(asked: &Requirements) -> f64 {
    let prices = asked.node_prices.iter().chain(asked.hop_prices.iter());
    let highest = match asked.aim.goal {
        Goal::Money => prices.fold(1e-9, |a, &b| b.max(a)),
        Goal::Energy => asked.node_power.iter().fold(1e-9, |most, power| power.busy.max(most)),
        _ => 1.0,
    };
    let mut scale = 1.0;
    while highest * scale < 1e11 {
        scale *= 10.0;
    }
    scale
}

impl<'a> NodeCost<'a> {
    pub fn applies(asked: &Requirements) -> bool {
        !asked.aim.goal.is_latency()
    }

    pub fn carve(arena: &mut Arena<'a>, asked: &'a Requirements<'a>) -> Self {
        let replicas = arena.take(asked.template.node_count());
        let reserved = arena.take(if asked.survives() { asked.template.node_count() } else { 0 });
        Self { asked, scale: scale(asked), replicas, reserved, total: 0, guide: 0 }
    }

    /// Reserves just these nodes, if the goal pays for standbys. A recount must follow.
    pub fn reserve(&mut self, is_reserved: impl Fn(usize) -> bool) {
        let pays = self.asked.aim.goal.pays_for_standbys();
        (0..self.reserved.len())
            .for_each(|node| self.reserved[node] = (pays && is_reserved(node)).into());
    }

    #[inline]
    fn is_reserved(&self, node: NodeId) -> bool {
        self.reserved.get(node.index()).is_some_and(|&flag| flag != 0)
    }

    #[inline]
    pub fn price(&self, node: NodeId) -> i64 {
        let price = match self.asked.aim.goal {
            Goal::Money => self.asked.node_prices[node.index()],
            Goal::Energy => self.asked.node_power[node.index()].idle,
            _ => 1.0,
        };
        (self.scale * price + 0.5) as i64
    }
}

impl Term for NodeCost<'_> {
    fn is_goal(&self) -> bool {
        true
    }

    fn concerns_standbys(&self) -> bool {
        self.asked.aim.goal.pays_for_standbys()
    }

    fn clear(&mut self, _: &Problem) {
        self.replicas.fill(0);
        let reserved =
            (0..self.reserved.len()).map(NodeId::at).filter(|&node| self.is_reserved(node));
        (self.total, self.guide) = (reserved.map(|node| self.price(node)).sum(), 0);
    }

    fn count(&mut self, problem: &Problem, replica: usize, node: NodeId, sign: i32) {
        if problem.graph.op_of(replica).is_external() || self.is_reserved(node) {
            return;
        }
        let (price, before) = (self.price(node), self.replicas[node.index()]);
        let after = before.wrapping_add_signed(sign);
        self.replicas[node.index()] = after;
        for (replicas, sign) in [(i64::from(before), -1), (i64::from(after), 1)] {
            self.total += sign * price * replicas.min(1);
            self.guide += sign * (price * replicas / (replicas + HALF_FULL));
        }
    }

    fn add_to(&self, tally: &mut Tally) {
        tally.value += self.total;
        tally.guide += self.guide;
    }

    fn add_floor(&self, tally: &mut Tally) {
        tally.value += self.total;
    }

    fn object(&self, _: &Problem, _: usize, node: NodeId, to: &mut Objections) {
        let is_new = self.replicas[node.index()] == 0 && !self.is_reserved(node);
        to.soft += u32::from(is_new && self.price(node) > 0);
    }

    fn tells_apart(&self, [one, other]: [NodeId; 2]) -> bool {
        self.price(one) != self.price(other) || self.is_reserved(one) != self.is_reserved(other)
    }

    /// Empties a whole node, since only that saves its price.
    fn steer(&self, evaluator: &Evaluator, proposal: &mut dyn Proposal, rng: &mut Rng) {
        if let Some(&first) = proposal.shifts().first().filter(|_| rng.below(16) < 3) {
            proposal.clear();
            let residents = evaluator.residents.on(NodeId(first.from.into()));
            residents.take(64).for_each(|replica| proposal.add(replica, NodeId(first.to.into())));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::fixtures::{Draft, assess, requirements};
    use crate::model::Goal;
    use crate::{Model, NodeId};

    #[test]
    fn each_node_in_use_is_paid_for_once() {
        for (goal, expected) in [(Goal::Money, 0.3), (Goal::Nodes, 2.0)] {
            let mut asked = requirements(Draft::pipeline(3, 1, 3, &[]).build(Model::Thesis), goal);
            for (node, price) in (0..).map(NodeId).zip([0.1, 0.2, 5.0]) {
                asked.set_node_price(node, price).unwrap();
            }
            assert_eq!(assess(&asked, &[&[0, 1, 1]], |plan| plan.value()), expected);
        }
    }
}
