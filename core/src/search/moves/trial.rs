//! What a move would change, without making it.

use super::Move;
use crate::NodeId;
use crate::eval::Energy;
use crate::search::space::Space;

impl Move {
    /// The change in running and transfer costs, or `None` if only making the move can tell.
    #[inline(always)]
    pub fn delta(&self, space: &mut Space) -> Option<i64> {
        let (graph, shifts) = (&space.problem().graph, self.shifts());
        if graph.is_replicated() && !self.can_be_estimated(space) {
            return None;
        }
        let mut change = 0;
        for shift in shifts {
            change += space.evaluator.delta(shift.replica.into(), NodeId(shift.to.into()));
            space.evaluator.at[usize::from(shift.replica)] = NodeId(shift.to.into());
        }
        for shift in shifts {
            space.evaluator.at[usize::from(shift.replica)] = NodeId(shift.from.into());
        }
        Some(change)
    }

    /// An estimate keeps each replica's inflow as it is, sees one end of a wide stream move at a
    /// time, and comes with a [bound](Self::gain_bound) that looks at three nodes only.
    #[inline(never)]
    fn can_be_estimated(&self, space: &Space) -> bool {
        let (graph, shifts) = (&space.problem().graph, self.shifts());
        let moves = |operator: u16| {
            shifts.iter().any(|shift| graph.owner[usize::from(shift.replica)] == operator)
        };
        let (first, last) = (shifts[0], shifts[shifts.len() - 1]);
        shifts.iter().all(|shift| {
            let op = graph.op_of(shift.replica.into());
            let both_ends_move =
                |&stream: &u32| space.evaluator.is_wide(stream) && moves(graph.edge(stream).to);
            !op.steers()
                && [first.from, first.to, last.from].contains(&shift.from)
                && (shifts.len() == 1 || !graph.outgoing(op).iter().any(both_ends_move))
        })
    }

    /// About the most that the move could save in waiting and in penalties.
    #[inline(always)]
    pub fn gain_bound(&self, space: &Space, price: f32) -> f32 {
        let evaluator = &space.evaluator;
        let (queued, broken) = (evaluator.problem.is_queued(), evaluator.loads.broken > 0);
        if !queued && !broken {
            return 0.0;
        }
        let shifts = self.shifts();
        let (first, last) = (shifts[0], shifts[shifts.len() - 1]);
        let third = Some(last.from).filter(|&node| node != first.from && node != first.to);
        let nodes = [first.from, first.to].into_iter().chain(third).map(|node| NodeId(node.into()));
        let mut gain_bound = 0.0;
        if queued {
            gain_bound += (nodes.clone().map(|node| evaluator.waiting_at(node)).sum::<i64>()
                + evaluator.waiting_elsewhere()) as f32;
        }
        if broken {
            let at_nodes = nodes
                .map(|node| evaluator.overload_at(node))
                .map(|(overload, broken)| overload + Energy::BREACH * broken as f32);
            let elsewhere = evaluator.overload_elsewhere();
            gain_bound += price
                * (at_nodes.sum::<f32>()
                    + if elsewhere > 0.0 { elsewhere + Energy::BREACH } else { 0.0 });
        }
        gain_bound
    }
}
