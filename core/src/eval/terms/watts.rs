//! What each node draws. The goal `energy` and the limit `max_watts` both follow it.

use super::Change;
use crate::NodeId;
use crate::arena::Arena;
use crate::eval::Evaluator;
use crate::fixed::{self, UNIT};
use crate::model::Requirements;
use crate::model::network::{CPU, PER_NODE, SLOTS};
use crate::worklist::Worklist;

/// Watts are rounded to these parts, since a node's speed is only known through its inverse.
const PARTS_OF_A_WATT: f64 = 1e5;

/// The watts that a node's CPU load, and that of its other users, adds to its idle draw. There is no
/// figure for a node that is not in use, which draws nothing.
pub(super) fn above_idle(asked: &Requirements, evaluator: &Evaluator, node: usize) -> Option<f64> {
    let (network, load) = (&evaluator.problem.network, &evaluator.loads.load[node * PER_NODE..]);
    let (power, machine) = (asked.node_power[node], &network.nodes[node]);
    let core_mips = fixed::inverse_speed(1.0) as f64 / machine.inverse_mips as f64;
    let free_mips = (network.capacity[node * PER_NODE + CPU] - load[CPU]) as f64 / UNIT as f64;
    let busy = (1.0 - free_mips / (core_mips * f64::from(machine.cores))).clamp(0.0, 1.0);
    let watts = libm::floor((power.busy - power.idle) * busy * PARTS_OF_A_WATT + 0.5);
    (load[SLOTS] > 0).then_some(watts / PARTS_OF_A_WATT)
}

/// All that a node draws.
pub(crate) fn of_node(asked: &Requirements, evaluator: &Evaluator, node: usize) -> f64 {
    above_idle(asked, evaluator, node).map_or(0.0, |watts| asked.node_power[node].idle + watts)
}

/// A figure for each node that depends on its CPU load, and is worked out again when that may have changed.
pub(super) struct PerNode<'a> {
    pub figures: &'a mut [i64],
    pub total: i64,
    /// The nodes whose figure is above zero.
    pub positive: u32,
    stale: Worklist<'a>,
}

impl<'a> PerNode<'a> {
    pub fn carve(arena: &mut Arena<'a>, asked: &Requirements) -> Self {
        let nodes = asked.template.node_count();
        let (figures, stale) = (arena.take(nodes), Worklist::carve(arena, nodes));
        Self { figures, total: 0, positive: 0, stale }
    }

    pub fn touch_all(&mut self) {
        (0..self.figures.len()).for_each(|node| self.stale.push(node));
    }

    pub fn touch(&mut self, node: NodeId) {
        self.stale.push(node.index());
    }

    pub fn note(&mut self, evaluator: &Evaluator, change: Change) {
        if let Change::Inflow(replica) = change {
            let node = evaluator.placement().get(replica).filter(|&&node| node != NodeId::NONE);
            node.into_iter().for_each(|&node| self.touch(node));
        }
    }

    /// Returns the effort.
    pub fn update(&mut self, figure_of: impl Fn(usize) -> i64) -> u64 {
        let mut effort = 0;
        while let Some(node) = self.stale.pop() {
            let now = figure_of(node);
            let before = core::mem::replace(&mut self.figures[node], now);
            self.total += now - before;
            self.positive = self.positive + u32::from(now > 0) - u32::from(before > 0);
            effort += 1;
        }
        effort
    }
}
