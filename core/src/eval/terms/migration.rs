//! What it takes to get from the running plan to another. A replica is known by its number within
//! its operator, so a lower count removes the last ones.

use super::{Proposal, Tally, Term};
use crate::arena::Arena;
use crate::eval::Evaluator;
use crate::fixed::{self, PS_PER_MS};
use crate::model::network::IN;
use crate::model::{Key, Requirements};
use crate::rng::Rng;
use crate::{NodeId, OperatorId, Problem};
use bytemuck::{Pod, Zeroable};

/// The most replicas that are looked at to find one that has left its home.
const MAX_SCANNED: usize = 256;
/// No one replica's interruption counts for more, so that the sum cannot overflow.
const MAX_PAUSE_MS: f64 = 1e4;

/// A replica that starts, stops or goes to another node.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Move {
    /// Its operator.
    pub operator: OperatorId,
    /// Its number among the operator's replicas.
    pub replica: u32,
    /// Where it runs now, if anywhere.
    pub from: Option<NodeId>,
    /// Where it will run, unless it is removed.
    pub to: Option<NodeId>,
    /// Whether it could not have stayed as it was.
    pub forced: bool,
    /// How long it pauses: the restart, and sending its state.
    pub interruption_s: f64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Restart {
    /// The share of the latency of the replicas on the node.
    share: i64,
    /// The replicas that come to the node or leave it. It restarts if there are any.
    causes: i64,
}

pub(in crate::eval) struct Migration<'a> {
    asked: &'a Requirements<'a>,
    /// Not zero for each replica that could stay where it runs now. Only leaving such a home counts as a move.
    has_home: &'a mut [u8],
    /// It is empty unless a restart takes time.
    nodes: &'a mut [Restart],
    moves: u32,
    /// What sending state adds to the mean latency, in picoseconds.
    sending: i64,
    /// The share of the latency that is on nodes that restart.
    restarting: i64,
}

/// The time to bring a replica's state to `to`. One that has no node gets it from outside.
fn transfer_s(asked: &Requirements, operator: usize, from: NodeId, to: NodeId) -> f64 {
    let (network, state_mb) = (&asked.template.network, asked.get(operator, Key::State));
    if state_mb == 0.0 {
        return 0.0;
    }
    let path = Some(from)
        .filter(|&from| from != NodeId::NONE && !asked.is_lost(from))
        .map(|from| network.path(from, to));
    let (latency, inverse_speed) = path
        .map_or((0, network.node(to).access[IN].inverse_speed), |path| {
            (path.latency, path.inverse_speed)
        });
    latency as f64 / fixed::PS_PER_S + 8.0 * state_mb * inverse_speed as f64 / fixed::ONE as f64
}

/// Messages that come during a pause wait for half of it on average.
fn spread_ms(asked: &Requirements, share: f64, pause_s: f64) -> f64 {
    1e3 * share * pause_s * pause_s / (2.0 * asked.aim.horizon_s)
}

impl<'a> Migration<'a> {
    pub fn applies(asked: &Requirements) -> bool {
        asked.is_running
    }

    pub fn carve(arena: &mut Arena<'a>, asked: &'a Requirements<'a>) -> Self {
        Self {
            asked,
            has_home: arena.take(asked.template.replica_count()),
            nodes: arena.take(if asked.aim.restart_s > 0.0 {
                asked.template.node_count()
            } else {
                0
            }),
            moves: 0,
            sending: 0,
            restarting: 0,
        }
    }

    /// Where a replica runs now, if anywhere; and the same if that is its home.
    #[inline]
    fn origin(&self, problem: &Problem, replica: usize) -> [NodeId; 2] {
        let nth = replica - problem.graph.op_of(replica).replicas().start;
        let runs_on = self.asked.running_nodes(problem.graph.owner[replica].into())[nth];
        [runs_on, if self.has_home[replica] != 0 { runs_on } else { NodeId::NONE }]
    }

    /// Changes a node's counters, if the node exists.
    #[inline]
    fn post(&mut self, node: NodeId, share: i64, causes: i64) {
        let paused = |node: &Restart| if node.causes > 0 { node.share } else { 0 };
        if let Some(node) = self.nodes.get_mut(node.index()) {
            self.restarting -= paused(node);
            *node = Restart { share: node.share + share, causes: node.causes + causes };
            self.restarting += paused(node);
        }
    }
}

impl Term for Migration<'_> {
    fn concerns_standbys(&self) -> bool {
        false
    }

    /// Counts the replicas that are added and removed, which no placement changes.
    fn clear(&mut self, problem: &Problem) {
        let asked = self.asked;
        bytemuck::fill_zeroes(self.nodes);
        (self.moves, self.sending, self.restarting) = (0, 0, 0);
        for (index, op) in problem.graph.ops.iter().enumerate() {
            let (count, kept) = (op.replicas().len(), usize::from(asked.kept_count(index)));
            self.moves += count.saturating_sub(kept) as u32;
            for (nth, &runs_on) in asked.running_nodes(index).iter().enumerate() {
                let has_home = nth < kept && asked.may_stay(index, runs_on);
                if nth < count {
                    self.has_home[op.replicas().start + nth] = has_home.into();
                } else {
                    self.moves += u32::from(has_home);
                    self.post(runs_on, 0, 1);
                }
            }
        }
    }

    fn count(&mut self, problem: &Problem, replica: usize, node: NodeId, sign: i32) {
        let ([runs_on, home], op) = (self.origin(problem, replica), problem.graph.op_of(replica));
        let share = (op.share / u64::from(op.replica_count)) as i64;
        if self.asked.aim.restart_s > 0.0 {
            let causes = i64::from(sign) * i64::from(node != runs_on);
            self.post(node, i64::from(sign) * share, causes);
            self.post(runs_on, 0, causes);
        }
        if home != node && home != NodeId::NONE {
            let pause_s = transfer_s(self.asked, problem.graph.owner[replica].into(), home, node);
            let pause_ms = spread_ms(self.asked, share as f64 / fixed::ONE as f64, pause_s);
            self.sending += i64::from(sign) * (pause_ms.min(MAX_PAUSE_MS) * PS_PER_MS) as i64;
            self.moves = self.moves.wrapping_add_signed(sign);
        }
    }

    fn add_to(&self, tally: &mut Tally) {
        let share = (self.restarting as f64 / fixed::ONE as f64).min(1.0);
        let restarts_ms = spread_ms(self.asked, share, self.asked.aim.restart_s);
        tally.moves += self.moves;
        tally.pause += self.sending + (restarts_ms * PS_PER_MS).min(1e18) as i64;
    }

    fn add_floor(&self, tally: &mut Tally) {
        tally.moves += self.moves;
    }

    fn tells_apart(&self, _: [NodeId; 2]) -> bool {
        true
    }

    /// Sends a replica home, alone or to make way for the move in hand.
    fn steer(&self, evaluator: &Evaluator, proposal: &mut dyn Proposal, rng: &mut Rng) {
        let (dice, replicas) = (rng.below(8), evaluator.problem.replica_count());
        if self.moves == 0 || dice > 1 {
            return;
        }
        let start = rng.below(replicas);
        let home = |replica| self.origin(evaluator.problem, replica)[1];
        let is_away =
            |&replica: &usize| ![NodeId::NONE, evaluator.at[replica]].contains(&home(replica));
        if let Some(replica) = (start..replicas).chain(0..start).take(MAX_SCANNED).find(is_away) {
            if dice == 0 || proposal.shifts().iter().any(|one| usize::from(one.replica) == replica)
            {
                proposal.clear();
            }
            proposal.add(replica, home(replica));
        }
    }
}

/// How a plan differs from the running one, given the nodes of each operator.
pub(crate) fn moves<'m>(
    asked: &'m Requirements,
    placed: impl Iterator<Item = &'m [NodeId]> + 'm,
) -> impl Iterator<Item = Move> + 'm {
    placed.enumerate().flat_map(move |(index, after)| {
        let before = asked.running_nodes(index);
        let (running, kept) = (asked.running_count(index), usize::from(asked.kept_count(index)));
        (0..running.max(after.len())).filter_map(move |replica| {
            let (home, to) =
                (before.get(replica).copied().unwrap_or(NodeId::NONE), after.get(replica).copied());
            let (from, may_stay) =
                (Some(home).filter(|&home| home != NodeId::NONE), asked.may_stay(index, home));
            let sending_s = to
                .filter(|_| replica < running)
                .map_or(0.0, |to| transfer_s(asked, index, home, to));
            (to.is_none() || from != to).then_some(Move {
                operator: OperatorId::at(index),
                replica: replica as u32,
                from,
                to,
                forced: if replica < kept { !may_stay } else { to.is_none() },
                interruption_s: asked.aim.restart_s + sending_s,
            })
        })
    })
}

#[cfg(test)]
mod tests {
    use crate::fixtures::{Draft, Vec, assess, requirements};
    use crate::model::{Goal, Key};
    use crate::{Model, NodeId, OperatorId};

    #[test]
    fn only_a_replica_that_could_have_stayed_moves_of_its_own_accord() {
        let mut asked =
            requirements(Draft::pipeline(3, 1, 3, &[]).build(Model::Thesis), Goal::Mean);
        asked.set(OperatorId(0), Key::State, Some(125.0)).unwrap();
        asked.set_running(OperatorId(0), &[NodeId(0), NodeId(1), NodeId::NONE]).unwrap();
        let moves: Vec<_> = assess(&asked, &[&[0, 2, 2]], |plan| plan.moves().collect());
        assert!(moves.iter().map(|one| (one.replica, one.forced)).eq([(1, false), (2, true)]));
        // That much state takes a second at a gigabit a second.
        assert!((moves[0].interruption_s - 1.0005).abs() < 1e-6);
    }
}
