//! The plan that a search has found, in the ids of its catalog.

use super::kinds::{APPLICATION, NODE, OPERATOR};
use super::store::Entry;
use super::{Catalog, Cause, Id, NOTHING, Numbering, Refusal};
use crate::features::TABLES;
use crate::model::Requirements;
use crate::model::network::{CPU, PER_NODE};
use crate::planner::{Clock, Move, Planner, Status};
use crate::search::exact::operator_bounds;
use crate::wire::schema::{nodes, placement};
use crate::wire::{Kind, Pen};
use crate::{Error, Item, Key, NodeId, OperatorId, Resource, Subject, Usage};

/// A planner that has its plan, with the ids of what it has planned.
pub struct Proposal<'p, 'a> {
    /// As its [`Setup`](super::Setup) had it.
    pub numbering: Numbering<'a>,
    /// Its search has ended.
    pub planner: &'p mut Planner<'a>,
}

/// What would mend a broken limit, as far as that is known.
#[derive(Clone, Copy, Default)]
pub struct Advice {
    /// No plan needs less.
    pub lower_bound: Option<f64>,
    /// The limit at which this plan would hold, or for a saturated operator, the replicas that it takes.
    pub nearest: Option<f64>,
}

impl Proposal<'_, '_> {
    fn index(&self, kind: u8, id: Id) -> Result<u32, Refusal> {
        self.numbering.index(kind, id).ok_or(Cause::Stale.about(id))
    }

    fn engine<T>(&self, outcome: Result<T, Error>) -> Result<T, Refusal> {
        outcome.map_err(|error| self.numbering.refusal(error))
    }

    /// How many replicas come before an operator's, and the nodes of its own.
    fn replicas(&self, operator: Id) -> Result<(usize, &[NodeId]), Refusal> {
        let index = self.index(OPERATOR, operator)? as usize;
        let before = self.planner.counts().take(index).sum::<u32>() as usize;
        Ok((before, self.planner.placed().nth(index).unwrap_or_default()))
    }

    /// The node and the standby of the replica at a place in the whole plan.
    fn seat(&self, replica: usize, node: NodeId) -> [Id; 2] {
        let standby = self.planner.standby_of(replica);
        [node, standby].map(|node| self.numbering.id(NODE, node.0))
    }

    /// The node and the standby of each of an operator's replicas.
    pub fn placement(&self, operator: Id) -> Result<impl Iterator<Item = [Id; 2]>, Refusal> {
        let (first, nodes) = self.replicas(operator)?;
        Ok(nodes.iter().zip(first..).map(|(&node, replica)| self.seat(replica, node)))
    }

    /// The replicas that start, stop or go to another node.
    pub fn moves(&self) -> impl Iterator<Item = Move> {
        let node = |node: Option<NodeId>| node.map(|node| NodeId(self.numbering.id(NODE, node.0)));
        self.planner.moves().map(move |one| Move {
            operator: OperatorId(self.numbering.id(OPERATOR, one.operator.0)),
            from: node(one.from),
            to: node(one.to),
            ..one
        })
    }

    /// As [`Planner::with_usage`].
    pub fn with_usage<T>(
        &mut self,
        only_broken: bool,
        look: impl FnOnce(&mut dyn Iterator<Item = Usage>) -> T,
    ) -> Result<T, Refusal> {
        let numbering = self.numbering;
        let looked = self
            .planner
            .with_usage(only_broken, |all| look(&mut all.map(|one| numbering.usage(one))));
        self.engine(looked)
    }

    /// The deadline of an operator, if a lower bound can be had for it. There is none for a percentile.
    fn boundable_deadline(
        asked: &Requirements,
        spare_words: usize,
        operator: usize,
    ) -> Option<f64> {
        let can_bound = asked.get(operator, Key::DeadlinePercentile) == 0.0
            && spare_words >= operator_bounds::table_words(asked.template);
        Some(asked.get(operator, Key::Deadline)).filter(|&deadline| can_bound && deadline > 0.0)
    }

    /// What is known of the problem after a search that ended in `searched`. If that found no plan and a
    /// deadline is below its lower bound, no more time would find one, unless an application with a
    /// priority could be left out.
    pub fn status(&mut self, catalog: &Catalog, searched: Status) -> Status {
        let is_open = TABLES.is_on
            && matches!(searched, Status::OutOfTime | Status::NoneFound)
            && !catalog.admits_by_priority();
        if is_open && self.has_hopeless_deadline() { Status::Infeasible } else { searched }
    }

    fn has_hopeless_deadline(&mut self) -> bool {
        // A bound is dear, so it is sought only where the plan misses a deadline. There is no room to list
        // those operators, so they share the bits of one word.
        let bit = |operator: usize| 1u64 << (operator % 64);
        let late = self.planner.with_usage(true, |broken| {
            broken.fold(0, |late, one| match (one.resource, one.subject) {
                (Resource::Deadline, Subject::Operator(operator)) => late | bit(operator.index()),
                _ => late,
            })
        });
        let (Planner { asked, scratch, .. }, late) = (&mut *self.planner, late.unwrap_or(0));
        let spare_words = scratch.len();
        let deadline = |operator| {
            let may_be_late = late & bit(operator) != 0;
            may_be_late.then(|| Self::boundable_deadline(asked, spare_words, operator)).flatten()
        };
        let is_wanted = |operator| deadline(operator).is_some();
        // The engine rounds a deadline to the nanosecond.
        let is_below = |(operator, bound)| deadline(operator).is_some_and(|ms| ms + 1e-6 < bound);
        (0..asked.template.operator_count()).any(is_wanted)
            && operator_bounds::earliest_finishes_ms(asked.template, &is_wanted, scratch)
                .enumerate()
                .any(is_below)
    }

    /// What would mend one of its violations.
    pub fn advice(&mut self, usage: &Usage) -> Result<Advice, Refusal> {
        // It is rounded up, so that the figure shown would do.
        let nearest = Some(libm::ceil(usage.needed * 1e3 + 1e-6) / 1e3)
            .filter(|one| usage.broken && one.is_finite());
        match (usage.subject, usage.resource) {
            (Subject::Operator(id), Resource::Deadline) => {
                let index = OperatorId(self.index(OPERATOR, id.0)?);
                let Planner { asked, scratch, .. } = &*self.planner;
                let deadline = Self::boundable_deadline(asked, scratch.len(), index.index());
                let bound = deadline.map(|_| self.planner.earliest_finish_ms(index));
                Ok(Advice { lower_bound: self.engine(bound.transpose())?, nearest })
            }
            (Subject::Replica { operator, node, .. }, Resource::Busy) if usage.broken => {
                // A node of no speed is priced as a very slow one, and no count of replicas mends that.
                let cpu = self.index(NODE, node.0)? as usize * PER_NODE + CPU;
                if self.planner.asked.template.network.capacity[cpu] == 0 {
                    return Ok(Advice::default());
                }
                let index = OperatorId(self.index(OPERATOR, operator.0)?);
                let (fewest, has) =
                    (self.planner.fewest_replicas(index), self.replicas(operator.0)?.1.len());
                let fewest =
                    self.engine(fewest)?.filter(|&fewest| fewest as usize > has).map(f64::from);
                Ok(Advice { lower_bound: fewest, nearest: fewest })
            }
            (_, Resource::Mean | Resource::Pending | Resource::Watts) => {
                Ok(Advice { lower_bound: None, nearest })
            }
            _ => Ok(Advice::default()),
        }
    }

    /// What one replica on another node would add to the goal's figure, and a limit that it would newly
    /// break. The figure is infinite where a queue would grow without end.
    pub fn try_move(
        &mut self,
        operator: Id,
        replica: u32,
        node: Id,
    ) -> Result<(f64, Option<Usage>), Refusal> {
        let ((first, nodes), to) = (self.replicas(operator)?, NodeId(self.index(NODE, node)?));
        let missing = Cause::Engine(Error::Unknown(Item::Replica(replica))).about(operator);
        let from = *nodes.get(replica as usize).ok_or(missing)?;
        let held = self.hold_on(self.index(OPERATOR, operator)?, replica, [from, to]);
        let replica = first + replica as usize;
        let tried = self.planner.assess(|plan| {
            let before = plan.value();
            plan.relocate(replica, to)?;
            let change =
                if plan.ledger().is_saturated() { f64::INFINITY } else { plan.value() - before };
            // There is no room to list the old violations, so each new one is looked up in turn.
            for nth in 0.. {
                let Some(new) = plan.violations().nth(nth) else { break };
                plan.relocate(replica, from)?;
                let is_old = plan.violations().any(|old| {
                    (old.subject, old.resource) == (new.subject, new.resource)
                        && old.needed >= new.needed
                });
                if !is_old {
                    return Ok((change, Some(new)));
                }
                plan.relocate(replica, to)?;
            }
            Ok((change, None))
        });
        let (change, limit) = self.engine(tried.and_then(|tried| tried))?;
        Ok((change, limit.or(held).map(|usage| self.numbering.usage(usage))))
    }

    /// What keeps a replica on the node where it runs, if it is to go `from` there `to` another.
    fn hold_on(&self, operator: u32, replica: u32, [from, to]: [NodeId; 2]) -> Option<Usage> {
        let (asked, index) = (&self.planner.asked, operator as usize);
        let home = *asked.running_nodes(index).get(replica as usize)?;
        (from == home && to != home && asked.may_stay(index, home)).then_some(())?;
        if asked.is_frozen(index) {
            return Some(Usage::breach(
                Subject::Operator(OperatorId(operator)),
                Resource::Frozen,
                1.0,
                0.0,
            ));
        }
        let (moves, most) = (self.planner.layout.voluntary_moves(asked) + 1, asked.aim.max_moves);
        (moves > most)
            .then(|| Usage::breach(Subject::Plan, Resource::Moves, moves.into(), most.into()))
    }

    /// As [`Planner::lack_of`].
    pub fn lack_of(&mut self, application: Id, clock: Clock) -> Result<Option<Usage>, Refusal> {
        let index = self.index(APPLICATION, application)?;
        if self.planner.left_out() == 0 {
            return Ok(None);
        }
        let found = self.planner.lack_of(index, clock);
        Ok(self.engine(found)?.map(|usage| self.numbering.usage(usage)))
    }

    /// Makes it the plan that runs, and keeps the catalog's edits.
    pub fn commit(&self, catalog: &mut Catalog) -> Result<(), Refusal> {
        // The plan has no more replicas than the catalog has room for, so nothing below fails.
        catalog.running.clear();
        let mut replicas = self.planner.placed().flatten().zip(0..);
        for (&operator, count) in self.numbering.ids(OPERATOR).iter().zip(self.planner.counts()) {
            let next =
                &mut || replicas.next().map_or([NOTHING; 2], |(&node, nth)| self.seat(nth, node));
            catalog.running.set(operator, count as usize, next)?;
        }
        catalog.commit();
        Ok(())
    }
}

impl Catalog<'_> {
    /// Writes a plan with names, whole or with only the operators that move. Without one, nothing is placed.
    pub fn write_plan(
        &self,
        plan: Option<&Proposal>,
        only_moves: bool,
        buffer: &mut [u8],
    ) -> Result<usize, Refusal> {
        let name = |pen: &mut Pen, entry: Entry| {
            let name = entry.record.get(0);
            name.into_iter().for_each(|name| pen.field(0, name));
            if only_moves && name.is_none() { Err(Cause::Unnamed.about(entry.id)) } else { Ok(()) }
        };
        Pen::file(buffer, Kind::Plan, &mut |pen| {
            pen.section(nodes::SECTION.tag, &mut |pen| {
                self.view()
                    .things(NODE)
                    .try_for_each(|entry| pen.record(&mut |pen| name(pen, entry)))
            })?;
            pen.section(placement::SECTION.tag, &mut |pen| {
                let Some(Proposal { numbering, planner }) = plan else { return Ok(()) };
                for (entry, nodes) in self.view().things(OPERATOR).zip(planner.placed()) {
                    let before =
                        self.running.of(entry.id).iter().map(|row| numbering.node(row.node));
                    if !(only_moves && before.eq(nodes.iter().copied())) {
                        pen.record(&mut |pen| {
                            name(pen, entry)?;
                            pen.list(placement::NODES, &mut nodes.iter().map(|node| node.0));
                            Ok::<_, Refusal>(())
                        })?;
                    }
                }
                Ok::<_, Refusal>(())
            })?;
            let found = plan.and_then(|plan| plan.planner.found());
            pen.summary(
                !only_moves,
                found.is_none_or(|found| found.outcome.verdict.is_feasible()),
                f64::NAN,
            )
        })
    }
}
