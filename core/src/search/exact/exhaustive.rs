//! Tries every placement, where there are so few that this is quicker than searching.

use crate::Step;
use crate::search::elite::ElitePool;
use crate::search::space::Space;

pub(in crate::search) const MAX_PLACEMENTS: u64 = 20_000;

pub(in crate::search) struct Exhaustive {
    tried: u64,
    count: u64,
}

impl Exhaustive {
    pub fn if_small(space: &Space, evaluations: u64) -> Option<Self> {
        let mut choices = space
            .movable()
            .iter()
            .map(|&replica| space.problem().graph.op_of(replica.into()).choices);
        let count = choices.try_fold(1, |count: u64, choices| {
            Some(count * u64::from(choices)).filter(|&count| count <= MAX_PLACEMENTS)
        });
        count.filter(|&count| count <= evaluations.max(1)).map(|count| Self { tried: 1, count })
    }

    pub fn evaluations(&self) -> u64 {
        self.tried
    }

    /// A search that `is_pressed` wants only the best plan, and so does not time those that overload
    /// something once it has one that does not.
    #[inline(never)]
    pub fn step(
        &mut self,
        space: &mut Space,
        finalists: &mut ElitePool,
        is_pressed: bool,
        stop: u64,
    ) -> Step {
        while space.evaluator.effort < stop || self.tried == self.count {
            if !self.advance(space) {
                return Step::Done;
            }
            let is_beaten = is_pressed
                && !space.evaluator.is_feasible()
                && finalists.get(0).is_some_and(|(best, _)| !best.is_overloaded());
            if !is_beaten {
                space.offer_to(finalists);
            }
        }
        Step::Running
    }

    /// Goes on to the next placement, if any is left. It is a modular Gray code: each differs from
    /// the last by one replica's next choice.
    fn advance(&mut self, space: &mut Space) -> bool {
        if self.tried == self.count {
            return false;
        }
        let (problem, mut rest) = (space.problem(), self.tried);
        let turns = |&replica: &usize| {
            let choices = u64::from(problem.graph.op_of(replica).choices);
            let carries = rest.is_multiple_of(choices);
            rest /= choices;
            !carries
        };
        let replica =
            space.movable().iter().map(|&replica| usize::from(replica)).find(turns).unwrap_or(0);
        let (op, node) = (problem.graph.op_of(replica), space.evaluator.at[replica]);
        let pins = problem.graph.pins_of(op);
        let position = if pins.is_empty() {
            node.index()
        } else {
            pins.partition_point(|pin| u32::from(pin.node) < node.0)
        };
        space.shift(replica, problem.choice_from(op, (position + 1) % problem.pool_size(op)));
        space.evaluator.settle();
        self.tried += 1;
        true
    }
}
