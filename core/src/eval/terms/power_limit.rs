//! The limit `max_watts`, as at a site that runs on a solar panel or a battery.

use super::watts::{self, PerNode};
use super::{Change, Kind, Objections, Tally, Term};
use crate::arena::Arena;
use crate::eval::{Evaluator, Usage};
use crate::model::{Power, Requirements};
use crate::{NodeId, Problem, Resource, Subject};

pub(in crate::eval) struct PowerLimit<'a> {
    asked: &'a Requirements<'a>,
    /// By how many billionths of its limit each node is over it.
    excess: PerNode<'a>,
}

impl<'a> PowerLimit<'a> {
    pub fn applies(asked: &Requirements) -> bool {
        asked.node_power.iter().any(Power::binds)
    }

    pub fn carve(arena: &mut Arena<'a>, asked: &'a Requirements<'a>) -> Self {
        Self { asked, excess: PerNode::carve(arena, asked) }
    }
}

impl Term for PowerLimit<'_> {
    fn kind(&self) -> Kind {
        Kind::Derived
    }

    fn clear(&mut self, _: &Problem) {
        self.excess.touch_all();
    }

    fn count(&mut self, _: &Problem, _: usize, node: NodeId, _: i32) {
        self.excess.touch(node);
    }

    fn note(&mut self, evaluator: &Evaluator, change: Change) {
        self.excess.note(evaluator, change);
    }

    fn update(&mut self, evaluator: &Evaluator) -> u64 {
        let asked = self.asked;
        self.excess.update(|node| match asked.power(node) {
            power if power.binds() => {
                Tally::excess(watts::of_node(asked, evaluator, node), power.max) as i64
            }
            _ => 0,
        })
    }

    fn add_to(&self, tally: &mut Tally) {
        tally.late += self.excess.positive;
        tally.lateness += self.excess.total as u64;
    }

    fn object(&self, problem: &Problem, replica: usize, node: NodeId, to: &mut Objections) {
        let power = self.asked.power(node.index());
        let is_too_weak = power.binds() && power.idle > power.max;
        to.hard += u32::from(is_too_weak && !problem.graph.op_of(replica).is_external());
    }

    fn tells_apart(&self, [one, other]: [NodeId; 2]) -> bool {
        self.asked.power(one.index()) != self.asked.power(other.index())
    }

    fn places(&self) -> usize {
        self.excess.figures.len()
    }

    fn usage(&self, evaluator: &Evaluator, node: usize) -> Option<Usage> {
        let (drawn, limit) =
            (watts::of_node(self.asked, evaluator, node), self.asked.power(node).max);
        let usage = Usage::breach(Subject::Node(NodeId::at(node)), Resource::Watts, drawn, limit);
        (drawn > 0.0 && limit > 0.0)
            .then_some(Usage { broken: self.excess.figures[node] > 0, ..usage })
    }
}
