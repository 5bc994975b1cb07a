//! The nodes that are still open to each replica, and what the limits rule out.

use crate::arena::Arena;
use crate::eval::{Evaluator, Score};
use crate::fixed::UNIT;
use crate::model::graph::Op;
use crate::model::network::{CPU, MEMORY, PER_NODE, SLOTS};
use crate::search::space::Space;
use crate::{NodeId, Problem};

const OPEN: u16 = u16::MAX;

pub(super) struct Domains<'a> {
    width: usize,
    /// There may be room for more.
    replicas: usize,
    /// For each replica and node, the depth of the search at which it was ruled out.
    closed_at: &'a mut [u16],
    /// Each replica's open nodes, as of the last call of `list`.
    lists: &'a mut [u16],
    sizes: &'a mut [u16],
    /// What the replicas with one node left need there.
    load: &'a mut [i64],
    /// Scratch: what those that could still come to a node would need.
    wanted: &'a mut [i64],
}

impl<'a> Domains<'a> {
    pub fn carve(arena: &mut Arena<'a>, replicas: usize, width: usize) -> Self {
        let cells = replicas.saturating_mul(width);
        Self {
            width,
            replicas,
            closed_at: arena.take_dirty(cells),
            lists: arena.take(cells),
            sizes: arena.take(replicas),
            load: arena.take(width * PER_NODE),
            wanted: arena.take(width),
        }
    }

    /// Opens every node to so many replicas.
    pub fn open_all(&mut self, replicas: usize) {
        self.replicas = replicas;
        self.closed_at.fill(OPEN);
        self.restore(0);
    }

    pub fn replicas(&self) -> usize {
        self.replicas
    }

    #[inline]
    pub fn of(&self, replica: usize) -> &[u16] {
        &self.lists[replica * self.width..][..self.sizes[replica].into()]
    }

    #[inline]
    pub fn is_open(&self, replica: usize, node: usize) -> bool {
        self.closed_at[replica * self.width + node] == OPEN
    }

    /// Closes the open nodes of a replica that `keep` does not want.
    #[inline]
    pub fn retain(
        &mut self,
        replica: usize,
        depth: usize,
        mut keep: impl FnMut(&Self, usize) -> bool,
    ) {
        let (first, mut kept) = (replica * self.width, 0);
        for at in 0..self.sizes[replica].into() {
            let node = self.lists[first + at];
            if keep(self, node.into()) {
                self.lists[first + kept] = node;
                kept += 1;
            } else {
                self.closed_at[first + usize::from(node)] = depth as u16;
            }
        }
        self.sizes[replica] = kept as u16;
    }

    /// Opens again all that was closed below `depth`.
    pub fn restore(&mut self, depth: usize) {
        let rows = self.closed_at.chunks_mut(self.width).zip(self.lists.chunks_mut(self.width));
        for ((closed_at, list), size) in rows.zip(&mut self.sizes[..self.replicas]) {
            *size = 0;
            for (node, closed_at) in
                (0..).zip(closed_at).filter(|(_, at)| usize::from(**at) > depth)
            {
                (*closed_at, list[usize::from(*size)]) = (OPEN, node);
                *size += 1;
            }
        }
    }

    fn demand(&self, evaluator: &Evaluator, replica: usize, node: usize) -> [i64; PER_NODE] {
        let is_apart = |other| {
            !self.is_open(other, node) || !may_share(evaluator.problem, [replica, other], node)
        };
        evaluator.alone(replica, NodeId::at(node), is_apart).demand
    }

    /// Closes each node that has no room for a replica beside those that must be there. Returns the
    /// effort, or nothing if a replica is left with no node.
    pub fn filter(&mut self, evaluator: &Evaluator, depth: usize) -> Option<u64> {
        let replicas = 0..self.replicas;
        let fits = |load: &[i64], node: usize, more: [i64; PER_NODE]| {
            let capacity = |kind| {
                evaluator.loads.limit(node * PER_NODE + kind, kind) - load[node * PER_NODE + kind]
            };
            let counted = load[node * PER_NODE + SLOTS] + more[SLOTS] > 0;
            let worker = if counted { evaluator.problem.scales.worker_memory } else { 0 };
            (0..PER_NODE)
                .all(|kind| more[kind] + if kind == MEMORY { worker } else { 0 } <= capacity(kind))
        };
        self.load.fill(0);
        for replica in replicas.clone() {
            if let &[node] = self.of(replica) {
                let (node, demand) =
                    (usize::from(node), self.demand(evaluator, replica, node.into()));
                fits(self.load, node, demand).then_some(())?;
                self.load[node * PER_NODE..]
                    .iter_mut()
                    .zip(demand)
                    .for_each(|(load, more)| *load += more);
            }
        }
        let mut effort = 0;
        for replica in replicas {
            effort += 4 * u64::from(self.sizes[replica]);
            if self.sizes[replica] > 1 {
                self.retain(replica, depth, |domains, node| {
                    // Alone on a node that holds one, it needs what it did at the start.
                    match evaluator.problem.holds_only_one(NodeId::at(node))
                        && !evaluator.problem.has_external
                    {
                        true => domains.load[node * PER_NODE + SLOTS] == 0,
                        false => fits(domains.load, node, domains.demand(evaluator, replica, node)),
                    }
                });
            }
            (self.sizes[replica] > 0).then_some(())?;
        }
        let problem = evaluator.problem;
        (self.has_room_for(problem, MEMORY, |op| op.memory)
            && self.has_room_for(problem, CPU, least_cpu))
        .then_some(effort)
    }

    /// Closes each node that a term objects to, given the replicas that have one node left. Returns
    /// whether a placement that beats `best` may still be among the rest.
    pub fn filter_by_terms(
        &mut self,
        space: &mut Space,
        best: Option<Score>,
        depth: usize,
    ) -> bool {
        let problem = space.problem();
        let Some(objective) = &mut space.objective else { return true };
        objective.clear(problem);
        for replica in 0..self.replicas {
            if let &[node] = self.of(replica) {
                if objective.objections(problem, replica, NodeId(node.into())).hard > 0 {
                    return false;
                }
                objective.count(problem, replica, NodeId(node.into()), 1);
            }
        }
        for replica in 0..self.replicas {
            if self.sizes[replica] > 1 {
                self.retain(replica, depth, |_, node| {
                    objective.objections(problem, replica, NodeId::at(node)).hard == 0
                });
            }
        }
        !self.sizes[..self.replicas].contains(&0) && !objective.rules_out(best)
    }

    /// Whether the replicas with a choice fit in sum, in the room that any of them can still use.
    fn has_room_for(&mut self, problem: &Problem, kind: usize, need: fn(&Op) -> u64) -> bool {
        self.wanted.fill(0);
        let mut needed = 0;
        for replica in (0..self.replicas).filter(|&replica| self.sizes[replica] > 1) {
            let amount = need(problem.graph.op_of(replica)) as i64;
            needed += amount;
            for &node in &self.lists[replica * self.width..][..self.sizes[replica].into()] {
                self.wanted[usize::from(node)] += amount;
            }
        }
        needed
            <= (0..self.width)
                .map(|node| self.wanted[node].min(self.spare(problem, node, kind)))
                .fold(0, i64::saturating_add)
    }

    /// The room on a node that the replicas with a choice can use.
    pub fn spare(&self, problem: &Problem, node: usize, kind: usize) -> i64 {
        problem.network.capacity[node * PER_NODE + kind] - self.load[node * PER_NODE + kind]
    }
}

/// The CPU load that a replica is sure to have, wherever it and the others are.
#[inline]
fn least_cpu(op: &Op) -> u64 {
    if op.replica_count == 1 && !op.is_accelerated() { op.cpu } else { 0 }
}

#[inline]
pub(super) fn may_share(problem: &Problem, replicas: [usize; 2], node: usize) -> bool {
    let (ops, capacity) = (
        replicas.map(|replica| problem.graph.op_of(replica)),
        &problem.network.capacity[node * PER_NODE..][..PER_NODE],
    );
    let sum = |need: fn(&Op) -> u64| (need(ops[0]) + need(ops[1])) as i64;
    sum(|op| if op.is_external() { 0 } else { UNIT as u64 }) <= capacity[SLOTS]
        && sum(|op| op.memory) <= capacity[MEMORY]
        && sum(least_cpu) <= capacity[CPU]
}
