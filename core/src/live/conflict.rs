//! Which limits leave no plan. A copy of the catalog has its limits lifted for as long as no plan turns up,
//! whole keys first and then halves of them, and those that are left are the conflict.
//!
//! Each of those is surely needed, since a plan was found without it. That they leave no plan together is
//! proven only if the status says so.

use super::catalog::Given;
use super::kinds::{
    self, APPLICATION, FACTOR, FROZEN, LINK, NODE, OPERATOR, SCENARIO, SETTINGS, SITE, STREAM, TAKE,
};
use super::store::Entry;
use super::{Capacity, Catalog, Id, Refusal, SETTINGS_ID};
use crate::arena::Arena;
use crate::planner::{Clock, Status};
use crate::wire::Value;
use crate::wire::schema::{
    applications, factors, links, nodes, operators, scenarios, settings, sites, streams, takes,
};
use core::ops::Range;

/// The moves of each trial, and its part of the time that is left.
const MOVES: u64 = 20_000;
const SHARE: f32 = 0.1;

/// Whose key, which key, and the value that lifts it if its absence does not.
type Lift = (u8, u8, Option<u64>);

/// The limits on change come first, so that they are named only if they alone are in the way. Then comes
/// what users can least change.
const LIFTS: &[Lift] = &[
    (SETTINGS, settings::MAX_MOVES, None),
    (APPLICATION, FROZEN, None),
    (OPERATOR, FROZEN, None),
    (SETTINGS, settings::SURVIVE, None),
    (SETTINGS, settings::HEADROOM, None),
    (SCENARIO, scenarios::RATE_FACTOR, None),
    (FACTOR, factors::FACTOR, Some(1)),
    (OPERATOR, operators::INSTRUCTIONS, None),
    (OPERATOR, operators::PER_INPUT, None),
    (OPERATOR, operators::BLOCKING, None),
    (OPERATOR, operators::MEMORY, None),
    (LINK, links::BANDWIDTH, None),
    (SITE, sites::MEDIUM, None),
    (SITE, sites::BANDWIDTH_IN, None),
    (SITE, sites::BANDWIDTH_OUT, None),
    (NODE, nodes::BANDWIDTH_IN, Some(1_000_000_000)),
    (NODE, nodes::BANDWIDTH_OUT, Some(1_000_000_000)),
    (NODE, nodes::CORES, Some(65_535)),
    (NODE, nodes::MEMORY, None),
    (NODE, nodes::MAX_OPERATORS, None),
    (OPERATOR, operators::TAGS, None),
    (OPERATOR, operators::NODES, None),
    (NODE, nodes::MAX_WATTS, None),
    (TAKE, takes::AMOUNT, Some(0)),
    (STREAM, streams::SAME_WORKER, None),
    (OPERATOR, operators::TOGETHER, None),
    (OPERATOR, operators::APART, None),
    (OPERATOR, operators::MIN_SITES, None),
    (OPERATOR, operators::MAX_PER_SITE, None),
    (OPERATOR, operators::MAX_PENDING, None),
    (OPERATOR, operators::DEADLINE, None),
    (SETTINGS, settings::MAX_MEAN, None),
];

/// One key of one thing that is part of a conflict.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// Whose it is.
    pub thing: Id,
    /// Its name.
    pub key: &'static str,
    /// For the limit on moves, the fewest with which a plan was found.
    pub nearest: Option<u32>,
}

struct Trials<'t, 'a> {
    whole: &'t Catalog<'t>,
    relaxed: Catalog<'a>,
    memory: &'a mut [u64],
    clock: Clock<'t>,
    /// Of the relaxed problem.
    status: Status,
    visit: &'t mut dyn FnMut(Limit),
}

fn is_feasible(status: Status) -> bool {
    matches!(status, Status::Optimal | Status::Feasible)
}

impl<'t> Trials<'t, '_> {
    fn holders(&self, (kind, key, lifted): Lift) -> impl Iterator<Item = Id> + use<'t> {
        let holds = move |entry: &Entry| {
            let is_bound = (kind, key) == (OPERATOR, operators::NODES)
                && entry.record.get(operators::EXTERNAL) == Some(Value::Whole(1));
            !is_bound && (lifted.is_some() || entry.record.get_skippable(key).is_some())
        };
        self.whole.view().things(kind).filter(holds).map(|entry| entry.id)
    }

    fn lift(
        &mut self,
        lift @ (kind, key, lifted): Lift,
        some: Range<usize>,
    ) -> Result<(), Refusal> {
        let given = lifted.map_or(Given::Nothing, |value| Given::Value(Value::Whole(value)));
        let mut things = self.holders(lift).skip(some.start).take(some.len());
        things.try_for_each(|id| self.relaxed.give(id, (kind, key), given))
    }

    /// Searches the relaxed problem. Returns what is known of it, and the voluntary moves of its plan.
    fn attempt(&mut self, is_trial: bool) -> Result<(Status, u32), Refusal> {
        let (clock, began) = (self.clock, (self.clock)());
        let part = || if began >= 1.0 { 1.0 } else { (clock() - began) / (SHARE * (1.0 - began)) };
        self.relaxed.solve(self.memory, (is_trial, &part), |found, mut plan| {
            let moves = plan.moves().filter(|one| !one.forced).count() as u32;
            (plan.status(&self.relaxed, found.status), moves)
        })
    }

    /// For a problem that has a plan. Admission by priority moves nothing to make room for a newcomer
    /// unless `max_moves` is set, and so may leave it out all the same.
    fn blame_admission(&mut self) -> Result<Status, Refusal> {
        let is_new = |entry: Entry| self.whole.running.of(entry.id).is_empty();
        let holds_still = self.whole.admits_by_priority()
            && self.holders((SETTINGS, settings::MAX_MOVES, None)).next().is_none()
            && self.whole.view().things(OPERATOR).any(is_new);
        let moves = if holds_still { self.attempt(false)?.1 } else { 0 };
        if moves == 0 {
            return Ok(Status::Feasible);
        }
        let key = kinds::key_name(SETTINGS, settings::MAX_MOVES);
        (self.visit)(Limit { thing: SETTINGS_ID, key, nearest: Some(moves) });
        Ok(Status::NoneFound)
    }

    /// Lifts a key from as many of these things as it can, and visits the others.
    fn sift(&mut self, lift @ (kind, key, _): Lift, some: Range<usize>) -> Result<(), Refusal> {
        if some.is_empty() || (self.clock)() >= 1.0 {
            return Ok(());
        }
        self.lift(lift, some.clone())?;
        let counts_moves = (kind, key) == (SETTINGS, settings::MAX_MOVES);
        let (status, moves) = self.attempt(!counts_moves)?;
        if !is_feasible(status) {
            self.status = status;
            self.relaxed.commit();
            return Ok(());
        }
        self.relaxed.rollback();
        if some.len() > 1 {
            let middle = some.start + some.len() / 2;
            return self
                .sift(lift, some.start..middle)
                .and_then(|()| self.sift(lift, middle..some.end));
        }
        for thing in self.holders(lift).skip(some.start).take(1) {
            (self.visit)(Limit {
                thing,
                key: kinds::key_name(kind, key),
                nearest: counts_moves.then_some(moves),
            });
        }
        Ok(())
    }
}

impl Catalog<'_> {
    /// What the copy has room for: each thing in two versions, with a key more.
    fn relaxed_capacity(&self) -> Capacity {
        Capacity { bytes: (4 * self.store.used() + 256).min(1 << 30) as u32, ..self.capacity }
    }

    /// The memory that [`Self::find_conflict`] needs beyond that of a search.
    pub fn conflict_words(&self) -> usize {
        Catalog::words(&self.relaxed_capacity())
    }

    /// Visits limits that together leave no plan for all applications, and says what is known of those.
    /// If that is that the time ran out, some are missing.
    pub fn find_conflict(
        &self,
        memory: &mut [u64],
        clock: Clock,
        visit: &mut dyn FnMut(Limit),
    ) -> Result<Status, Refusal> {
        if self.is_idle() {
            return Ok(Status::Optimal);
        }
        let mut arena = Arena::new(memory);
        let own = arena.take_dirty(self.conflict_words());
        arena.check()?;
        let mut relaxed = Catalog::new(&self.relaxed_capacity(), own)?;
        relaxed.copy_from(self)?;
        relaxed.commit();
        // No gain is worth a move, so a plan has only those that mend something.
        for (key, value) in
            [(settings::EVALUATIONS, MOVES), (settings::MIN_GAIN, 1), (settings::GOAL, 0)]
        {
            relaxed.give(SETTINGS_ID, (SETTINGS, key), Given::Value(Value::Whole(value)))?;
        }
        let memory = arena.take_dirty(arena.spare());
        let mut trials =
            Trials { whole: self, relaxed, memory, clock, status: Status::NoneFound, visit };
        trials.lift((APPLICATION, applications::PRIORITY, None), 0..usize::MAX)?;
        trials.relaxed.commit();
        trials.status = trials.attempt(true)?.0;
        if is_feasible(trials.status) {
            return trials.blame_admission();
        }
        LIFTS.iter().try_for_each(|&lift| trials.sift(lift, 0..trials.holders(lift).count()))?;
        Ok(match trials.status {
            _ if clock() >= 1.0 => Status::OutOfTime,
            Status::Infeasible => Status::Infeasible,
            _ => Status::NoneFound,
        })
    }
}
