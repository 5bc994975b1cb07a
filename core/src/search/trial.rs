//! Trying a move: what it would change, and making or undoing it.

use super::moves::Move;
use super::space::Space;
use crate::NodeId;

/// What a limit costs for being broken at all, in typical replicas of overload.
pub(super) const BREACH: f32 = 0.2;

impl Move {
    /// The change in running and transfer costs, or `None` if only making the move can tell.
    #[inline(always)]
    pub fn quote(&self, space: &mut Space) -> Option<i64> {
        let (graph, shifts) = (&space.problem().graph, self.shifts());
        if graph.is_replicated()
            && shifts.iter().any(|shift| graph.op_of(shift.replica.into()).steers())
        {
            return None;
        }
        let mut change = 0;
        for shift in shifts {
            change += space.ledger.quote(shift.replica.into(), NodeId(shift.to.into()));
            space.ledger.at[usize::from(shift.replica)] = NodeId(shift.to.into());
        }
        for shift in shifts {
            space.ledger.at[usize::from(shift.replica)] = NodeId(shift.from.into());
        }
        Some(change)
    }

    /// About the most that the move could save in waiting and in penalties.
    #[inline(always)]
    pub fn relief(&self, space: &Space, price: f32) -> f32 {
        let ledger = &space.ledger;
        let (queued, broken) = (ledger.problem.is_queued(), ledger.accounts.broken > 0);
        if !queued && !broken {
            return 0.0;
        }
        let shifts = self.shifts();
        let (first, last) = (shifts[0], shifts[shifts.len() - 1]);
        let third = Some(last.from).filter(|&node| node != first.from && node != first.to);
        let nodes = [first.from, first.to].into_iter().chain(third).map(|node| NodeId(node.into()));
        let mut relief = 0.0;
        if queued {
            relief += (nodes.clone().map(|node| ledger.waiting_at(node)).sum::<i64>()
                + ledger.waiting_elsewhere()) as f32;
        }
        if broken {
            let at_nodes = nodes
                .map(|node| ledger.overload_at(node))
                .map(|(overload, broken)| overload + BREACH * broken as f32);
            let elsewhere = ledger.overload_elsewhere();
            relief += price
                * (at_nodes.sum::<f32>() + if elsewhere > 0.0 { elsewhere + BREACH } else { 0.0 });
        }
        relief
    }

    pub fn apply(&self, space: &mut Space, forwards: bool) {
        for shift in self.shifts() {
            space.ledger.shift(
                shift.replica.into(),
                NodeId(if forwards { shift.to } else { shift.from }.into()),
            );
        }
        space.ledger.settle();
    }
}

#[inline]
pub(super) fn penalty(space: &Space) -> f32 {
    match space.ledger.accounts.broken {
        0 => 0.0,
        broken => space.ledger.accounts.overload(&space.problem().scales) + BREACH * broken as f32,
    }
}
