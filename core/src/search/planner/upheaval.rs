//! What it takes to get from the running plan to another. A replica is known by its number within
//! its operator, so a lower count removes the last ones.

use super::aims::Aims;
use crate::arena::Arena;
use crate::eval::Evaluator;
use crate::fixed::{self, PS_PER_MS};
use crate::model::network::IN;
use crate::{NodeId, OperatorId, Problem};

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

pub(super) struct Upheaval<'a> {
    aims: &'a Aims<'a>,
    /// The node from which each replica would move of its own accord, if any.
    pub homes: &'a mut [NodeId],
    /// Scratch: whether each node restarts.
    restarts: &'a mut [u8],
    pub moves: i32,
    /// In picoseconds, so that it never drifts.
    pub pause: i64,
}

/// The time to bring a replica's state to `to`. One that has no node gets it from outside.
fn transfer_s(aims: &Aims, operator: usize, from: NodeId, to: NodeId) -> f64 {
    let (network, state_mb) = (&aims.template.network, aims.wishes[operator].state_mb);
    if state_mb == 0.0 {
        return 0.0;
    }
    let path = Some(from)
        .filter(|&from| from != NodeId::NONE && !aims.is_lost(from))
        .map(|from| network.path(from, to));
    let (latency, inverse_speed) = path
        .map_or((0, network.node(to).access[IN].inverse_speed), |path| {
            (path.latency, path.inverse_speed)
        });
    latency as f64 / fixed::PS_PER_S + 8.0 * state_mb * inverse_speed as f64 / fixed::ONE as f64
}

/// Messages that come during a pause wait for half of it on average.
fn spread_ms(aims: &Aims, share: f64, pause_s: f64) -> f64 {
    1e3 * share * pause_s * pause_s / (2.0 * aims.policy.horizon_s)
}

impl<'a> Upheaval<'a> {
    pub fn carve(arena: &mut Arena<'a>, problem: &Problem, aims: &'a Aims<'a>) -> Self {
        Self {
            aims,
            homes: arena.take(problem.replica_count()),
            restarts: arena.take(problem.node_count()),
            moves: 0,
            pause: 0,
        }
    }

    /// Counts only the replicas that are added and removed.
    pub fn find_homes(&mut self, problem: &Problem) {
        let aims = self.aims;
        (self.moves, self.pause) = (0, 0);
        self.homes.fill(NodeId::NONE);
        for (index, op) in problem.graph.ops.iter().enumerate().filter(|_| aims.is_running) {
            let before = &aims.running[aims.template.graph.ops[index].replicas()];
            let kept = usize::from(aims.running_count(index));
            let stayers = before[..kept]
                .iter()
                .map(|&node| Some(node).filter(|&node| aims.may_stay(index, node)));
            let removed = stayers.clone().skip(op.replicas().len()).flatten().count();
            self.moves += (removed + op.replicas().len().saturating_sub(kept)) as i32;
            self.homes[op.replicas()]
                .iter_mut()
                .zip(stayers)
                .for_each(|(slot, home)| *slot = home.unwrap_or(NodeId::NONE));
        }
    }

    pub fn recount(&mut self, ledger: &Evaluator) {
        self.find_homes(ledger.problem);
        for (replica, &node) in ledger.at.iter().enumerate() {
            let (moves, pause) = self.toll(ledger.problem, replica, node);
            (self.moves, self.pause) = (self.moves + moves, self.pause + pause);
        }
    }

    /// The moves and the pause that it takes to have `replica` on `node`.
    #[inline]
    pub fn toll(&self, problem: &Problem, replica: usize, node: NodeId) -> (i32, i64) {
        let home = self.homes[replica];
        if home == node || home == NodeId::NONE {
            return (0, 0);
        }
        let op = problem.graph.op_of(replica);
        let pause_s = transfer_s(self.aims, problem.graph.owner[replica].into(), home, node);
        let share = f64::from(fixed::real(op.share)) / f64::from(op.replica_count);
        (1, (spread_ms(self.aims, share, pause_s).min(1e4) * PS_PER_MS) as i64)
    }

    /// The latency that all interruptions add.
    pub fn pause_ms(&mut self, ledger: &mut Evaluator) -> f64 {
        let (aims, mut share) = (self.aims, 0.0);
        if aims.is_running && aims.policy.restart_s > 0.0 {
            self.restarts.fill(0);
            for node in moves(aims, ledger).flat_map(|one| [one.from, one.to]).flatten() {
                self.restarts[node.index()] = 1;
            }
            let paused = (0..ledger.at.len())
                .filter(|&replica| self.restarts[ledger.at[replica].index()] == 1);
            share = paused.map(|replica| ledger.share_of(replica)).sum::<f64>().min(1.0);
            ledger.effort += ledger.at.len() as u64;
        }
        self.pause as f64 / PS_PER_MS + spread_ms(aims, share, aims.policy.restart_s)
    }
}

pub(super) fn moves<'b>(aims: &'b Aims, ledger: &'b Evaluator) -> impl Iterator<Item = Move> + 'b {
    let ops = ledger.problem.graph.ops.iter().enumerate().filter(|_| aims.is_running);
    ops.flat_map(move |(index, op)| {
        let (before, after) =
            (&aims.running[aims.template.graph.ops[index].replicas()], &ledger.at[op.replicas()]);
        let (running, kept) =
            (aims.wishes[index].running as usize, usize::from(aims.running_count(index)));
        (0..running.max(after.len())).filter_map(move |replica| {
            let (home, to) =
                (before.get(replica).copied().unwrap_or(NodeId::NONE), after.get(replica).copied());
            let (from, may_stay) =
                (Some(home).filter(|&home| home != NodeId::NONE), aims.may_stay(index, home));
            let sending_s = to
                .filter(|_| replica < running)
                .map_or(0.0, |to| transfer_s(aims, index, home, to));
            (to.is_none() || from != to).then_some(Move {
                operator: OperatorId::at(index),
                replica: replica as u32,
                from,
                to,
                forced: if replica < kept { !may_stay } else { to.is_none() },
                interruption_s: aims.policy.restart_s + sending_s,
            })
        })
    })
}
