//! Under the goal `energy`, the watts that CPU load adds. A node's idle watts are its price in
//! [`node_cost`].

use super::watts::{self, PerNode};
use super::{Change, Kind, Tally, Term, node_cost};
use crate::arena::Arena;
use crate::eval::Evaluator;
use crate::model::{Goal, Requirements};
use crate::{NodeId, Problem};

pub(in crate::eval) struct LoadWatts<'a> {
    asked: &'a Requirements<'a>,
    scale: f64,
    nodes: PerNode<'a>,
}

impl<'a> LoadWatts<'a> {
    pub fn applies(asked: &Requirements) -> bool {
        asked.aim.goal == Goal::Energy && asked.node_power.iter().any(|one| one.busy > one.idle)
    }

    pub fn carve(arena: &mut Arena<'a>, asked: &'a Requirements<'a>) -> Self {
        Self { asked, scale: node_cost::scale(asked), nodes: PerNode::carve(arena, asked) }
    }
}

impl Term for LoadWatts<'_> {
    fn kind(&self) -> Kind {
        Kind::Derived
    }

    fn is_goal(&self) -> bool {
        true
    }

    fn clear(&mut self, _: &Problem) {
        self.nodes.touch_all();
    }

    fn count(&mut self, _: &Problem, _: usize, node: NodeId, _: i32) {
        self.nodes.touch(node);
    }

    fn note(&mut self, evaluator: &Evaluator, change: Change) {
        self.nodes.note(evaluator, change);
    }

    fn update(&mut self, evaluator: &Evaluator) -> u64 {
        let (asked, scale) = (self.asked, self.scale);
        self.nodes.update(|node| {
            (watts::above_idle(asked, evaluator, node).unwrap_or(0.0) * scale + 0.5) as i64
        })
    }

    fn add_to(&self, tally: &mut Tally) {
        tally.value += self.nodes.total;
    }

    fn tells_apart(&self, [one, other]: [NodeId; 2]) -> bool {
        self.asked.node_power[one.index()] != self.asked.node_power[other.index()]
    }
}
