//! Improves one wolf by simulated annealing. It may pass through overloaded placements, at a price
//! that rises while it stays among them; the best placement that it meets is kept apart.

use super::moves::Move;
use super::space::Space;
use crate::arena::Arena;
use crate::ledger::Rank;
use crate::rng::Rng;
use crate::worklist::Worklist;
use crate::{NodeId, fixed};

/// What a limit costs for being broken at all, in typical replicas of overload.
const BREACH: f32 = 0.2;

pub(super) struct Annealer<'a> {
    pub rng: Rng,
    pub temperature: f32,
    /// The cost of one typical replica's worth of overload.
    pub price: f32,
    pub candidate: Move,
    pub best_rank: Rank,
    pub best: &'a mut [NodeId],
    /// Replicas that have moved since `best` was brought up to date.
    moved: Worklist<'a>,
    penalty: f32,
    /// The inverse of the operators' mean share.
    per_share: f32,
}

impl<'a> Annealer<'a> {
    #[inline(always)]
    pub fn carve(arena: &mut Arena<'a>, replicas: usize) -> Self {
        Self {
            rng: Rng::default(),
            temperature: 0.0,
            price: 0.0,
            candidate: Move::default(),
            best_rank: Rank::WORST,
            best: arena.take(replicas),
            moved: Worklist::carve(arena, replicas),
            penalty: 0.0,
            per_share: 0.0,
        }
    }

    /// Takes the ledger's placement as the best so far.
    pub fn restart(&mut self, space: &Space) {
        while self.moved.pop().is_some() {}
        self.best.copy_from_slice(space.ledger.at);
        self.best_rank = space.ledger.rank();
        self.penalty = penalty(space);
        let ops = &space.problem().graph.ops;
        self.per_share = ops.len() as f32 / ops.iter().map(|op| fixed::real(op.share)).sum::<f32>();
    }

    /// Improves the best placement with what the donors have better.
    pub fn fuse<'d>(&mut self, space: &mut Space, donors: impl Iterator<Item = &'d [NodeId]>) {
        while self.moved.pop().is_some() {}
        space.ledger.at.copy_from_slice(self.best);
        space.ledger.recount();
        for donor in donors {
            super::fuse::fuse(
                space,
                self.best,
                donor,
                &mut self.moved,
                self.candidate.shared_nodes,
            );
        }
        self.best_rank = space.ledger.rank();
    }

    /// The change in running and transfer costs, or `None` if only making the move can tell.
    #[inline(always)]
    pub fn quote(&self, space: &mut Space) -> Option<i64> {
        let (graph, shifts) = (&space.problem().graph, self.candidate.shifts());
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
    fn relief(&self, space: &Space) -> f32 {
        let ledger = &space.ledger;
        let (queued, broken) = (ledger.problem.is_queued(), ledger.accounts.broken > 0);
        if !queued && !broken {
            return 0.0;
        }
        let shifts = self.candidate.shifts();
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
            relief += self.price
                * (at_nodes.sum::<f32>() + if elsewhere > 0.0 { elsewhere + BREACH } else { 0.0 });
        }
        relief
    }

    /// Draws one move, and makes it if the temperature allows.
    #[inline(always)]
    pub fn try_move(&mut self, space: &mut Space) {
        space.ledger.effort += 1;
        if !self.candidate.propose(space, &mut self.rng) {
            return;
        }
        // An operator that few messages pass changes the cost little. At the common temperature it
        // would wander until the very end, and each of its steps would be made and paid for.
        let share = space.problem().graph.op_of(self.candidate.shifts()[0].replica.into()).share;
        let allowance = self.temperature
            * rough_sqrt(fixed::real(share) * self.per_share)
            * self.rng.rough_exponential();
        if self.quote(space).is_none_or(|change| change as f32 <= allowance + self.relief(space)) {
            self.make(space, allowance);
        }
    }

    #[inline(never)]
    fn make(&mut self, space: &mut Space, allowance: f32) {
        let before = space.ledger.rank();
        self.apply(space, true);
        let (after, penalty) = (space.ledger.accounts.cost(), penalty(space));
        if (after - before.cost) as f32 + self.price * (penalty - self.penalty) > allowance {
            self.apply(space, false);
            debug_assert_eq!(space.ledger.rank(), before, "undoing a move restores every total");
            return;
        }
        self.penalty = penalty;
        self.candidate.shifts().iter().for_each(|shift| self.moved.push(shift.replica.into()));
        if space.ledger.rank() < self.best_rank {
            self.best_rank = space.ledger.rank();
            while let Some(replica) = self.moved.pop() {
                self.best[replica] = space.ledger.at[replica];
            }
        }
    }

    fn apply(&self, space: &mut Space, forwards: bool) {
        for shift in self.candidate.shifts() {
            space.ledger.shift(
                shift.replica.into(),
                NodeId(if forwards { shift.to } else { shift.from }.into()),
            );
        }
        space.ledger.settle();
    }
}

/// Halves the exponent, which is within 6% of the root.
#[inline(always)]
fn rough_sqrt(value: f32) -> f32 {
    f32::from_bits((value.to_bits() + 1f32.to_bits()) / 2)
}

#[inline]
fn penalty(space: &Space) -> f32 {
    match space.ledger.accounts.broken {
        0 => 0.0,
        broken => space.ledger.accounts.overload(&space.problem().scales) + BREACH * broken as f32,
    }
}
