//! The search for a plan that survives any one loss.
//!
//! Standbys are too dear to find after every move, so the passes before this stage know nothing of them.
//! Their best plan is put on *trial*: its standbys are sought. It is the answer if all of them hold and
//! need no further nodes that the goal pays for. Otherwise other plans are tried, from several sources.
//! Where there are few plans, that ends with all of them, each with every set of spare nodes.

use super::incumbent::Incumbent;
use super::stages::{self, REFINING};
use super::{Optimizer, Start, Task, counts, lay_out, weigh_in_place};
use crate::arena::Arena;
use crate::eval::{Pursuit, Score};
use crate::model::Requirements;
use crate::search::Space;
use crate::{Error, Item, NodeId, Step};

/// The effort for all trials after the first: so much, and so many times the first one's.
const EFFORT: (u64, u64) = (30_000_000, 4);
/// The further effort for trying every plan.
const EFFORT_FOR_ALL: u64 = 200_000_000;
/// With more unused nodes than this, not every set of them is tried.
const MAX_SPARE_NODES: u32 = 12;
/// So many single moves are looked at between two looks at the budget.
const MOVES_PER_STEP: usize = 256;

// The marks of a node.
/// The plan on trial or one of its standbys runs something there that is not external.
pub(super) const NEEDED: u8 = 1;
/// The standbys on trial may not use it.
pub(super) const CLOSED: u8 = 2;
/// As `NEEDED`, for the best plan.
const NEEDED_BY_BEST: u8 = 4;
/// The best plan keeps it empty, so that standbys have room.
const SPARE: u8 = 8;
/// Doing without it has been tried in this round.
const TRIED: u8 = 16;

/// Where the plan on trial comes from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Nothing,
    /// The best plan of the passes before.
    Best,
    /// The running plan.
    Kept,
    /// The best plan, placed anew without the nodes of a loss that it does not survive.
    Spare {
        loss: usize,
    },
    /// The best plan and its standbys, placed anew without a dear node. If it `spreads`, the plan is free
    /// to use the nodes that only standbys needed.
    Drop {
        node: usize,
        spreads: bool,
    },
    /// The best plan with one replica on another node. They are numbered together.
    Relocate {
        next: usize,
    },
    /// Each plan in turn. The bits are the unused nodes that its standbys may not use.
    Enumerate {
        closed: u32,
    },
}

/// What happens next.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Work {
    Propose,
    /// A pass is finding the plan for a trial.
    Replace,
    Mend {
        loss: usize,
        is_loaded: bool,
    },
    /// A pass is finding a standby.
    Standby {
        loss: usize,
        is_thorough: bool,
    },
}

pub(super) struct Survival<'a> {
    source: Source,
    pub work: Work,
    pub trial: Incumbent<'a>,
    /// The losses that the plan on trial and the best plan do not survive.
    pub unmended: u32,
    best_unmended: u32,
    /// Those of the plan on trial that are still to come, as far as they take a replica that is deployed.
    pub losses_left: u32,
    pub marks: &'a mut [u8],
    /// Scratch: replicas that are moved for a moment, with their nodes.
    pub homes: &'a mut [[u16; 2]],
    /// No plan is known to score better than this, standbys or not.
    floor: Score,
    has_gained_this_round: bool,
    /// Whether each loss that was given up is proven to have no standby.
    pub is_exact: bool,
    /// The effort at which the stage began, and later that at which it ends.
    effort: u64,
    /// The fraction of the whole search's time that has passed.
    pub clock: f32,
}

impl<'a> Survival<'a> {
    pub fn carve(arena: &mut Arena<'a>, asked: &Requirements) -> Self {
        Self {
            source: Source::Nothing,
            work: Work::Propose,
            trial: Incumbent::carve(arena, asked),
            unmended: 0,
            best_unmended: u32::MAX,
            losses_left: 0,
            marks: arena.take(asked.template.node_count()),
            homes: arena.take(asked.template.replica_count()),
            floor: Score::WORST,
            has_gained_this_round: false,
            is_exact: true,
            effort: 0,
            clock: 0.0,
        }
    }

    /// Whether the plan on trial is the first, without whose standbys there is no answer.
    pub fn is_first(&self) -> bool {
        self.source == Source::Best
    }

    /// Gives a mark to the nodes that are wanted, and takes it from the others.
    fn mark(&mut self, mark: u8, is_wanted: impl Fn(usize, u8) -> bool) {
        for (node, marks) in self.marks.iter_mut().enumerate() {
            *marks = *marks & !mark | if is_wanted(node, *marks) { mark } else { 0 };
        }
    }
}

impl Optimizer<'_> {
    /// Does one small piece of the stage, or begins a pass.
    pub(super) fn survive(&mut self) -> Result<Step, Error> {
        if !(self.asked.survives() && self.options.anneals() && self.is_worth_standbys()) {
            return Ok(Step::Done);
        }
        if self.survival.source == Source::Nothing {
            self.clock = self.survival.clock;
        }
        let may_end =
            !matches!(self.survival.source, Source::Nothing | Source::Best | Source::Kept);
        let is_over = self.is_stopped
            || self.clock >= 1.0
            || self.workspace.effort() >= self.survival.effort
            || self.evaluations_left() == Some(0);
        match self.survival.work {
            _ if may_end && is_over => return Ok(self.end_survival()),
            Work::Mend { loss, .. } if loss == self.asked.loss_count() => self.judge_trial(),
            // A plan that has no hope of beating the best is given up.
            Work::Mend { .. } if may_end && !self.beats_best(self.survival.trial.merit.score) => {
                self.survival.work = Work::Propose
            }
            Work::Mend { loss, is_loaded } => self.mend(loss, is_loaded),
            _ => return self.propose(),
        }
        Ok(Step::Running)
    }

    fn is_worth_standbys(&self) -> bool {
        self.survival.source != Source::Nothing || self.best.merit.score.is_feasible()
    }

    fn beats_best(&self, score: Score) -> bool {
        (self.survival.unmended, score) < (self.survival.best_unmended, self.best.merit.score)
    }

    fn end_survival(&mut self) -> Step {
        self.best.merit.score = self.best.merit.score.with_unmended(self.survival.best_unmended);
        Step::Done
    }

    fn trial_pursuit(&self) -> Pursuit {
        if stages::has_few_plans(self.asked, &self.options) {
            Pursuit::Optimum
        } else {
            Pursuit::Goal
        }
    }

    /// Makes the goal pay for the nodes with these marks, even while they are empty.
    pub(super) fn reserve(&mut self, is_reserved: impl Fn(u8) -> bool) {
        let marks = &*self.survival.marks;
        let prices = self.workspace.scorer.as_mut().and_then(|scorer| scorer.node_cost());
        prices.into_iter().for_each(|prices| prices.reserve(|node| is_reserved(marks[node])));
    }

    /// Keeps all but external operators off the nodes with any of these marks.
    fn close(&mut self, with: u8) {
        let marks = &*self.survival.marks;
        if let Some(outage) = self.workspace.scorer.as_mut().and_then(|scorer| scorer.outage()) {
            outage.loss = None;
            outage.close(|node| marks[node] & with != 0);
        }
    }

    /// What the goal pays for a node that a standby needs.
    fn price(&mut self, node: usize) -> i64 {
        let pays = self.asked.aim.goal.pays_for_standbys();
        let prices = self.workspace.scorer.as_mut().and_then(|scorer| scorer.node_cost());
        prices.filter(|_| pays).map_or(0, |prices| prices.price(NodeId::at(node)))
    }

    /// `lay_out` says where the replicas start.
    pub(super) fn begin_survival_pass(
        &mut self,
        task: Task,
        lay_out: impl FnOnce(&mut Space, &Survival),
    ) {
        (self.task, self.is_in_pass, self.pass_began) = (task, true, self.clock);
        self.workspace.scorer.iter_mut().for_each(|scorer| scorer.pursue(task.pursuit, false));
        let (options, brief) = self.instructions();
        self.pass.restart(&options, brief);
        self.workspace.bind(|space, _| {
            space.reset();
            lay_out(space, &self.survival);
        });
    }

    pub(super) fn end_survival_pass(&mut self) -> Result<(), Error> {
        if let Work::Standby { loss, is_thorough } = self.survival.work {
            return self.end_standby_pass(loss, is_thorough);
        }
        let (_, placement) = self.pass.winner().ok_or(Error::Unknown(Item::Options))?;
        self.survival.trial.layout.set_placement(self.asked.template, placement);
        self.begin_trial()
    }

    /// Prices the plan on trial, where the goal pays for the nodes with these marks too.
    fn weigh_trial(&mut self, is_reserved: impl Fn(u8) -> bool) {
        self.close(0);
        self.reserve(is_reserved);
        let (template, layout) = (self.asked.template, &self.survival.trial.layout);
        self.workspace.bind(|space, _| {
            layout
                .placement(template)
                .zip(&mut *space.evaluator.at)
                .for_each(|(node, at)| *at = node)
        });
        let pursuit = self.trial_pursuit();
        self.survival.trial.merit = weigh_in_place(&mut self.workspace, pursuit);
    }

    /// Starts on the standbys of the plan on trial, unless it could not beat the best even so.
    fn begin_trial(&mut self) -> Result<(), Error> {
        if self.counts != self.survival.trial.layout.counts || self.survival.is_first() {
            self.counts.copy_from_slice(self.survival.trial.layout.counts);
            self.workspace.set_counts(self.counts)?;
        }
        let is_set_given =
            matches!(self.survival.source, Source::Enumerate { closed } if closed > 0);
        self.weigh_trial(|marks| is_set_given && marks & CLOSED == 0);
        self.survival.mark(NEEDED, |_, _| false);
        let (asked, survival) = (self.asked, &mut *self.survival);
        self.workspace.bind(|space, _| {
            space.evaluator.nodes_in_use().for_each(|node| survival.marks[node] |= NEEDED)
        });
        let is_in_use = |&loss: &usize| {
            asked.nodes_of_loss(loss).any(|node| survival.marks[node.index()] & NEEDED != 0)
        };
        survival.losses_left = (0..asked.loss_count()).filter(is_in_use).count() as u32;
        survival.unmended = 0;
        let keeps_frozen = !survival.trial.layout.moves_frozen(asked);
        survival.work = match survival.trial.merit.score.is_feasible() && keeps_frozen {
            true => Work::Mend { loss: 0, is_loaded: false },
            false => Work::Propose,
        };
        self.close(CLOSED);
        Ok(())
    }

    /// Prices the plan on trial with its standbys, and keeps it if it is the best.
    fn judge_trial(&mut self) {
        let (alone, percentile_ms) =
            (self.survival.trial.merit.score, self.best.merit.percentile_ms);
        self.weigh_trial(|marks| marks & NEEDED != 0);
        let is_best = self.survival.is_first() || self.beats_best(self.survival.trial.merit.score);
        let (survival, effort) = (&mut *self.survival, self.workspace.effort());
        survival.work = Work::Propose;
        if survival.is_first() {
            (survival.floor, survival.trial.merit.percentile_ms) = (alone, percentile_ms);
            survival.effort = effort + EFFORT.0 + EFFORT.1 * (effort - survival.effort);
            self.is_complete &= survival.unmended == 0 && survival.trial.merit.score <= alone;
        }
        if survival.source == Source::Kept {
            self.kept.copy_from(&survival.trial);
            self.kept.merit.score = self.kept.merit.score.with_unmended(survival.unmended);
        }
        if is_best {
            self.best.copy_from(&survival.trial);
            (survival.best_unmended, survival.has_gained_this_round) = (survival.unmended, true);
            survival.mark(NEEDED_BY_BEST, |_, marks| marks & NEEDED != 0);
            let emptied =
                if let Source::Spare { loss } = survival.source { Some(loss) } else { None };
            survival.mark(SPARE, |node, marks| {
                marks & SPARE != 0 || Some(self.asked.loss_of(NodeId::at(node))) == emptied
            });
        }
    }

    /// Puts the next plan on trial, or begins the pass that finds one.
    fn propose(&mut self) -> Result<Step, Error> {
        let survival = &self.survival;
        let is_unbeatable = survival.best_unmended == 0 && self.best.merit.score <= survival.floor;
        let has_kept = self.kept.is_known && self.kept.merit.score.is_feasible();
        let may_improve = stages::may_improve(self.asked, &self.options);
        match survival.source {
            Source::Nothing => {
                self.survival.effort = self.workspace.effort();
                self.try_known(Source::Best)?
            }
            Source::Best if has_kept && may_improve => self.try_known(Source::Kept)?,
            _ if is_unbeatable || !may_improve => {
                // Without moves, the best plan is the running one.
                self.kept.is_known &= may_improve;
                return Ok(self.end_survival());
            }
            Source::Best | Source::Kept => self.begin_round()?,
            Source::Spare { loss } => self.try_sparing(loss + 1)?,
            Source::Drop { node, spreads: false } => {
                self.try_replacing(Source::Drop { node, spreads: true })?
            }
            Source::Drop { .. } => self.try_dropping()?,
            Source::Relocate { next } => return self.try_relocating(next),
            Source::Enumerate { closed } => return self.try_next_of_all(closed),
        }
        Ok(Step::Running)
    }

    /// Tries the best plan so far or the running one, with the standbys that it is known to have.
    fn try_known(&mut self, source: Source) -> Result<(), Error> {
        let (asked, survival) = (self.asked, &mut *self.survival);
        survival.trial.copy_from(if source == Source::Best { &self.best } else { &self.kept });
        let counts = survival.trial.layout.counts.iter().enumerate();
        let known =
            counts.flat_map(|(operator, &count)| &asked.standby_nodes(operator)[..count.into()]);
        survival.trial.standby.iter_mut().zip(known).for_each(|(standby, &node)| *standby = node);
        survival.source = source;
        self.begin_trial()
    }

    fn begin_round(&mut self) -> Result<(), Error> {
        self.survival.has_gained_this_round = false;
        self.survival.mark(TRIED, |_, _| false);
        self.try_sparing(0)
    }

    fn try_sparing(&mut self, first: usize) -> Result<(), Error> {
        match (first..self.best.unmended.len()).find(|&loss| self.best.unmended[loss] != 0) {
            Some(loss) => self.try_replacing(Source::Spare { loss }),
            None => self.try_dropping(),
        }
    }

    /// Goes on to the dearest node that has not been tried.
    fn try_dropping(&mut self) -> Result<(), Error> {
        let mut dearest = (0, None);
        for node in 0..self.survival.marks.len() {
            if self.survival.marks[node] & (NEEDED_BY_BEST | TRIED) == NEEDED_BY_BEST {
                dearest = dearest.max((self.price(node), Some(node)));
            }
        }
        let (1.., Some(node)) = dearest else {
            self.survival.source = Source::Relocate { next: 0 };
            return Ok(());
        };
        self.survival.marks[node] |= TRIED;
        self.try_replacing(Source::Drop { node, spreads: false })
    }

    /// Puts the best plan on trial as it is, in its own counts, and with no node closed.
    fn start_from_best(&mut self, source: Source) -> Result<(), Error> {
        self.survival.source = source;
        self.survival.trial.copy_from(&self.best);
        self.survival.mark(CLOSED, |_, _| false);
        if self.counts != self.best.layout.counts {
            self.counts.copy_from_slice(self.best.layout.counts);
            self.workspace.set_counts(self.counts)?;
        }
        Ok(())
    }

    /// Begins a pass that places the best plan anew, without some nodes.
    fn try_replacing(&mut self, source: Source) -> Result<(), Error> {
        self.start_from_best(source)?;
        let asked = self.asked;
        let is_closed = |node: usize| match source {
            Source::Spare { loss } => asked.loss_of(NodeId::at(node)) == loss,
            _ => matches!(source, Source::Drop { node: dropped, .. } if dropped == node),
        };
        self.survival.mark(CLOSED, |node, _| is_closed(node));
        let spreads = matches!(source, Source::Drop { spreads: true, .. });
        self.close(if spreads { CLOSED } else { CLOSED | SPARE });
        self.reserve(|marks| spreads && marks & (NEEDED_BY_BEST | CLOSED) == NEEDED_BY_BEST);
        // The nodes that a plan spares are the very ones that its standbys need.
        self.survival
            .mark(CLOSED, |node, _| is_closed(node) && matches!(source, Source::Drop { .. }));
        self.survival.work = Work::Replace;
        let task = Task {
            evaluations: None,
            ..self.short_task(Start::Best(None), Pursuit::Goal, REFINING, 8)
        };
        self.begin_survival_pass(task, |space, survival| {
            lay_out(space, asked, task.start, &survival.trial.layout);
            let left = space
                .evaluator
                .at
                .iter_mut()
                .filter(|node| **node != NodeId::NONE && is_closed(node.index()));
            left.for_each(|node| *node = NodeId::NONE);
        });
        Ok(())
    }

    /// Looks for a single move that would make the best plan better, if its standbys held.
    fn try_relocating(&mut self, first: usize) -> Result<Step, Error> {
        self.start_from_best(Source::Relocate { next: first + MOVES_PER_STEP })?;
        self.weigh_trial(|_| false);
        let (template, is_mended, best) =
            (self.asked.template, self.survival.best_unmended == 0, self.best.merit.score);
        let (nodes, layout) = (template.node_count(), &mut self.survival.trial.layout);
        let (found, count) = self.workspace.bind(|space, _| {
            let (problem, count) = (space.problem(), space.problem().replica_count() * nodes);
            let found = (first..count.min(first + MOVES_PER_STEP)).find(|number| {
                let (replica, to) = (number / nodes, NodeId::at(number % nodes));
                let from = space.evaluator.at[replica];
                if to == from || !problem.admits(problem.graph.op_of(replica), to) {
                    return false;
                }
                space.shift(replica, to);
                space.evaluator.settle();
                let score =
                    if space.evaluator.is_feasible() { space.score() } else { Score::WORST };
                if score.is_feasible() && (!is_mended || score < best) {
                    layout.set_placement(template, space.evaluator.placement());
                    return true;
                }
                space.shift(replica, from);
                space.evaluator.settle();
                false
            });
            (found, count)
        });
        if let Some(number) = found {
            self.survival.source = Source::Relocate { next: number + 1 };
            self.begin_trial()?;
        } else if first + MOVES_PER_STEP >= count {
            if self.survival.has_gained_this_round {
                self.begin_round()?;
            } else if stages::has_few_plans(self.asked, &self.options) {
                self.begin_enumeration()?;
            } else {
                return Ok(self.end_survival());
            }
        }
        Ok(Step::Running)
    }

    fn begin_enumeration(&mut self) -> Result<(), Error> {
        let (asked, survival) = (self.asked, &mut *self.survival);
        (survival.source, survival.is_exact) = (Source::Enumerate { closed: 0 }, true);
        survival.effort += EFFORT_FOR_ALL;
        let layout = &mut survival.trial.layout;
        for (index, op) in asked.template.graph.ops.iter().enumerate() {
            layout.counts[index] = asked.range(index)[0];
            layout.nodes_of_mut(asked.template, index).fill(asked.template.choice_from(op, 0));
        }
        self.begin_trial()
    }

    /// Goes on to the next set of spare nodes for the plan on trial, or else to the next plan.
    fn try_next_of_all(&mut self, closed: u32) -> Result<Step, Error> {
        let (asked, survival) = (self.asked, &mut *self.survival);
        // With all nodes open, a plan that failed or was given up can gain nothing from fewer.
        let is_hopeful = closed > 0
            || survival.unmended == 0
                && survival.trial.merit.score.is_feasible()
                && survival.losses_left == 0;
        survival.mark(CLOSED, |_, _| true);
        let ops = asked.template.graph.ops.iter().enumerate().filter(|(_, op)| !op.is_external());
        for (index, _) in ops {
            let (layout, marks) = (&survival.trial.layout, &mut *survival.marks);
            let nodes = &layout.nodes_of(asked.template, index)[..layout.counts[index].into()];
            nodes.iter().for_each(|node| marks[node.index()] &= !CLOSED);
        }
        let (mut spare, next) = (0, closed + 1);
        for node in 0..self.survival.marks.len() {
            let is_spare = self.survival.marks[node] & CLOSED != 0 && self.price(node) > 0;
            if !is_spare || next.checked_shr(spare).is_none_or(|bits| bits & 1 == 0) {
                self.survival.marks[node] &= !CLOSED;
            }
            spare += u32::from(is_spare);
        }
        let survival = &mut *self.survival;
        survival.is_exact &= !is_hopeful || spare <= MAX_SPARE_NODES;
        if is_hopeful && next < 1 << spare.min(MAX_SPARE_NODES) {
            survival.source = Source::Enumerate { closed: next };
        } else if advance(asked, &mut survival.trial) {
            survival.source = Source::Enumerate { closed: 0 };
            survival.mark(CLOSED, |_, _| false);
        } else {
            self.is_complete = survival.is_exact;
            let is_cost = asked.seeks_cost() && !asked.has_ranges() && !asked.is_running;
            if self.is_complete && is_cost && survival.best_unmended == 0 {
                self.lower_bound = self.best.merit.cost;
            }
            return Ok(self.end_survival());
        }
        self.begin_trial().map(|()| Step::Running)
    }
}

/// Goes on to the next placement, as an odometer does, and after the last to the next counts. Returns
/// false after the last of all.
fn advance(asked: &Requirements, plan: &mut Incumbent) -> bool {
    let (template, layout) = (asked.template, &mut plan.layout);
    for (index, op) in template.graph.ops.iter().enumerate() {
        let count = layout.counts[index].into();
        for node in &mut layout.nodes_of_mut(template, index)[..count] {
            let later = template.choices_from(op, 0).find(|other| other > node);
            *node = later.unwrap_or(template.choice_from(op, 0));
            if later.is_some() {
                return true;
            }
        }
    }
    counts::advance(asked, layout.counts)
}
