//! Finds the standbys of one plan, loss after loss. A standby is a pass in which only the replicas that
//! are lost may move, so every term has its say in it, the scenarios too.

use super::stages::{self, FORCING, SKETCHING};
use super::survival::{CLOSED, NEEDED, Work};
use super::{Optimizer, Start, Task};
use crate::eval::Pursuit;
use crate::model::Requirements;
use crate::search::Space;
use crate::{Error, Item, NodeId};

/// The replicas that a loss takes with it.
fn lost<'s>(
    asked: &'s Requirements,
    space: &'s Space,
    loss: usize,
) -> impl Iterator<Item = usize> + 's {
    asked.nodes_of_loss(loss).flat_map(|node| space.evaluator.residents.on(node))
}

impl Optimizer<'_> {
    /// Puts the plan on trial in the space, where each term that concerns a standby follows it.
    fn load_trial(&mut self) {
        let (template, layout) = (self.asked.template, &self.survival.trial.layout);
        if let Some(scorer) = &mut self.workspace.scorer {
            scorer.outage().into_iter().for_each(|outage| outage.loss = None);
            scorer.pursue(Pursuit::Standby, true);
        }
        self.workspace.bind(|space, _| {
            space.reset();
            layout
                .placement(template)
                .zip(&mut *space.evaluator.at)
                .for_each(|(node, at)| *at = node);
            space.recount();
        });
    }

    /// Deals with one loss, or begins the pass that will. `is_loaded` says whether the space has the plan.
    pub(super) fn mend(&mut self, loss: usize, is_loaded: bool) {
        if !is_loaded {
            self.load_trial();
        }
        let (asked, survival) = (self.asked, &mut *self.survival);
        let is_settled = self.workspace.bind(|space, _| {
            space.evaluator.effort += 1;
            let (graph, standby) = (&space.problem().graph, &mut *survival.trial.standby);
            let is_stranded = |replica: usize| asked.is_stranded(graph.owner[replica].into(), loss);
            if lost(asked, space, loss).any(is_stranded)
                || lost(asked, space, loss).next().is_none()
            {
                lost(asked, space, loss).for_each(|replica| standby[replica] = NodeId::NONE);
                return true;
            }
            // A plan on trial differs little from the best, so that one's standby most often still holds.
            let mut moves = lost(asked, space, loss).map(|replica| (replica, standby[replica]));
            let may_hold = moves.all(|(replica, to)| {
                asked.may_stay(graph.owner[replica].into(), to)
                    && asked.loss_of(to) != loss
                    && (graph.op_of(replica).is_external()
                        || survival.marks[to.index()] & CLOSED == 0)
            });
            drop(moves);
            may_hold && holds(asked, space, loss, standby, survival.homes)
        });
        if is_settled {
            self.note_standby(loss, true);
        } else {
            self.begin_standby_pass(loss, false);
        }
    }

    /// A thorough pass is for a second try.
    fn begin_standby_pass(&mut self, loss: usize, is_thorough: bool) {
        let (asked, has_few_plans) = (self.asked, stages::has_few_plans(self.asked, &self.options));
        self.survival.work = Work::Standby { loss, is_thorough: is_thorough || has_few_plans };
        self.reserve(|marks| marks & NEEDED != 0);
        let outage = self.workspace.scorer.as_mut().and_then(|scorer| scorer.outage());
        outage.into_iter().for_each(|outage| outage.loss = Some(loss));
        let task = Task {
            start: Start::Forced,
            pursuit: Pursuit::Standby,
            evaluations: self.plans.filter(|_| has_few_plans),
            short: (!has_few_plans).then_some(if is_thorough { SKETCHING } else { FORCING }),
            time_share: 1.0 / self.survival.losses_left.max(1) as f32,
            bounds: false,
        };
        self.begin_survival_pass(task, |space, survival| {
            space.warm = !is_thorough;
            for (replica, node) in survival.trial.layout.placement(asked.template).enumerate() {
                space.put(
                    replica,
                    if asked.loss_of(node) == loss { NodeId::NONE } else { node },
                    true,
                );
            }
        });
    }

    pub(super) fn end_standby_pass(
        &mut self,
        loss: usize,
        was_thorough: bool,
    ) -> Result<(), Error> {
        let (asked, survival) = (self.asked, &mut *self.survival);
        let (score, placement) = self.pass.winner().ok_or(Error::Unknown(Item::Options))?;
        let is_settled = score.is_feasible() || self.pass.is_exhausted();
        // Only the first plan gets second tries, and only while none has failed.
        if !is_settled && !was_thorough && survival.is_first() && survival.unmended == 0 {
            self.begin_standby_pass(loss, true);
            return Ok(());
        }
        survival.is_exact &= is_settled;
        let homes = survival.trial.layout.placement(asked.template);
        for ((home, &to), standby) in homes.zip(placement).zip(&mut *survival.trial.standby) {
            *standby = if asked.loss_of(home) == loss { to } else { *standby };
        }
        self.load_trial();
        self.note_standby(loss, score.is_feasible());
        Ok(())
    }

    /// Notes the nodes that a standby needs, and goes on to the next loss. The space must have the plan.
    fn note_standby(&mut self, loss: usize, holds: bool) {
        let (asked, survival) = (self.asked, &mut *self.survival);
        self.workspace.bind(|space, _| {
            let is_deployed =
                |&replica: &usize| !space.problem().graph.op_of(replica).is_external();
            let mut deployed = lost(asked, space, loss).filter(is_deployed).peekable();
            survival.losses_left -=
                u32::from(deployed.peek().is_some() && survival.losses_left > 0);
            for node in deployed.map(|replica| survival.trial.standby[replica]) {
                survival.marks.get_mut(node.index()).into_iter().for_each(|marks| *marks |= NEEDED);
            }
        });
        survival.trial.unmended[loss] = (!holds).into();
        survival.unmended += u32::from(!holds);
        survival.work = Work::Mend { loss: loss + 1, is_loaded: true };
    }
}

/// Whether a standby breaks nothing. It leaves the space as it was. `homes` is scratch.
fn holds(
    asked: &Requirements,
    space: &mut Space,
    loss: usize,
    standby: &[NodeId],
    homes: &mut [[u16; 2]],
) -> bool {
    let mut count = 0;
    for replica in lost(asked, space, loss) {
        homes[count] = [replica as u16, space.evaluator.at[replica].0 as u16];
        count += 1;
    }
    let moved = || {
        homes[..count].iter().map(|&[replica, home]| (usize::from(replica), NodeId(home.into())))
    };
    moved().for_each(|(replica, _)| space.shift(replica, standby[replica]));
    space.evaluator.settle();
    let is_feasible = space.evaluator.is_feasible() && space.score().is_feasible();
    moved().for_each(|(replica, home)| space.shift(replica, home));
    space.evaluator.settle();
    is_feasible
}
