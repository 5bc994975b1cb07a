//! Proposes moves: relocate a replica, swap two, move a connected group, or exchange two nodes.

pub(super) mod trial;

use crate::NodeId;
use crate::fixed::UNIT;
use crate::model::graph::{Graph, Op};
use crate::model::network::{CPU, MEMORY, PER_NODE, SLOTS};
use crate::rng::Rng;
use crate::search::options::Part;
use crate::search::space::Space;

const MAX_SHIFTS: usize = 24;

/// One replica's part in a move.
#[derive(Clone, Copy, Default)]
pub(in crate::search) struct Shift {
    pub replica: u16,
    pub from: u16,
    pub to: u16,
}

/// Replicas that move together. None appears twice.
#[derive(Default)]
pub(in crate::search) struct Move {
    shifts: heapless::Vec<Shift, MAX_SHIFTS, u8>,
    /// Whether nodes can hold several replicas, which makes going to a neighbour worth trying.
    pub shared_nodes: bool,
    /// As [`Options::without`](super::Options::without).
    pub without: u8,
    /// The position among the movable replicas of the last that was moved.
    pub turn: u16,
}

impl Move {
    #[inline(always)]
    pub fn shifts(&self) -> &[Shift] {
        &self.shifts
    }

    /// Adds a shift, if it is allowed and there is room.
    #[inline(always)]
    pub fn add(&mut self, space: &Space, replica: usize, to: NodeId) -> bool {
        let shift = Shift {
            replica: replica as u16,
            from: space.evaluator.at[replica].0 as u16,
            to: to.0 as u16,
        };
        space.may_move(replica, to) && self.shifts.push(shift).is_ok()
    }

    pub fn clear(&mut self) {
        self.shifts.clear();
    }

    pub fn has(&self, replica: usize) -> bool {
        self.shifts.iter().any(|shift| usize::from(shift.replica) == replica)
    }

    /// Draws a move. Returns false if the draw came to nothing.
    #[inline(always)]
    pub fn propose(&mut self, space: &Space, rng: &mut Rng) -> bool {
        self.shifts.clear();
        // In turn, so that the streams and the neighbours of the next are in the cache.
        self.turn =
            if usize::from(self.turn) + 1 < space.movable().len() { self.turn + 1 } else { 0 };
        let replica = usize::from(space.movable()[usize::from(self.turn)]);
        let (op, from) = (space.problem().graph.op_of(replica), space.evaluator.at[replica]);
        let dice = rng.next();
        let (aim, kind) = (dice as u8, (dice >> 8) as u8);
        let to = self.target(space, op, replica, aim, rng);
        if to == from || !self.add(space, replica, to) {
            return false;
        }
        if self.shared_nodes && kind < 64 && space.evaluator.residents.count(from) > 1 {
            if kind < 20 && Part::NodeExchanges.is_in(self.without) {
                self.exchange_nodes(space, replica, from, to)
            } else if Part::Groups.is_in(self.without) {
                self.gather(space, from, to, kind)
            }
        } else if (!has_room(space, op, to) || kind >= 216) && Part::Swaps.is_in(self.without) {
            self.displace(space, from, to, (dice >> 16) as u8, rng);
        }
        true
    }

    /// A neighbour's node, another at its site, or any.
    #[inline(always)]
    fn target(&self, space: &Space, op: &Op, replica: usize, aim: u8, rng: &mut Rng) -> NodeId {
        let (problem, network) = (space.problem(), &space.problem().network);
        if self.shared_nodes
            && aim < 192
            && Part::NearTargets.is_in(self.without)
            && op.pin_count == 0
        {
            let near = if aim < 160 { neighbour(space, op, replica, rng) } else { replica };
            let node = space.evaluator.at[near];
            if aim < 96 {
                return node;
            }
            if let Some(site) = network.sites.get(usize::from(network.node(node).site)) {
                return network.member(site, rng.below(site.members as usize));
            }
        }
        problem.choice_from(op, rng.below(problem.pool_size(op)))
    }

    /// Makes room at `to`: one of its replicas goes to `from`, or on to a third node.
    #[inline(always)]
    fn displace(&mut self, space: &Space, from: NodeId, to: NodeId, dice: u8, rng: &mut Rng) {
        let residents = &space.evaluator.residents;
        let nth = if residents.count(to) > 1 { rng.below(residents.count(to).min(32)) } else { 0 };
        let Some(other) = residents.on(to).nth(nth) else { return };
        let op = space.problem().graph.op_of(other);
        let third = if dice < 80 {
            self.target(space, op, other, (rng.next() >> 8) as u8, rng)
        } else {
            from
        };
        if third == from || third == to {
            self.add(space, other, from);
        } else if self.add(space, other, third) && !has_room(space, op, third) {
            residents.first(third).map(|last| self.add(space, last, from));
        }
    }

    /// Takes along replicas on the same node that talk to those already moving.
    fn gather(&mut self, space: &Space, from: NodeId, to: NodeId, dice: u8) {
        let graph = &space.problem().graph;
        let most = [2, 3, 5, MAX_SHIFTS][usize::from(dice) % 4];
        let mut next = 0;
        while next < self.shifts.len() {
            let replica = usize::from(self.shifts[next].replica);
            for &stream in graph.around(graph.op_of(replica)).iter().take(32) {
                let others = others(graph, replica, stream);
                let staying = |&other: &usize| !self.has(other);
                let companion = match others.len() {
                    1 => Some(others.start)
                        .filter(|&other| space.evaluator.at[other] == from)
                        .filter(staying),
                    _ => space
                        .evaluator
                        .residents
                        .on(from)
                        .take(64)
                        .filter(|other| others.contains(other))
                        .find(staying),
                };
                if companion.is_some_and(|companion| self.add(space, companion, to))
                    && self.shifts.len() == most
                {
                    return;
                }
            }
            next += 1;
        }
    }

    /// Empties a node onto another, whose own replicas come back the other way.
    fn exchange_nodes(&mut self, space: &Space, first: usize, from: NodeId, to: NodeId) {
        let residents = &space.evaluator.residents;
        for replica in residents.on(from).take(MAX_SHIFTS / 2).filter(|&replica| replica != first) {
            self.add(space, replica, to);
        }
        for replica in residents.on(to).take(MAX_SHIFTS / 2) {
            self.add(space, replica, from);
        }
    }
}

/// The replicas at the other end of one of `replica`'s streams.
#[inline]
pub(in crate::search) fn others(
    graph: &Graph,
    replica: usize,
    stream: u32,
) -> core::ops::Range<usize> {
    let edge = graph.edge(stream);
    if edge.from == graph.owner[replica] { graph.receiver(edge) } else { graph.sender(edge) }
        .replicas()
}

/// A random replica that `replica` talks to.
#[inline]
fn neighbour(space: &Space, op: &Op, replica: usize, rng: &mut Rng) -> usize {
    let graph = &space.problem().graph;
    let streams = graph.around(op);
    let Some(&stream) = streams.get(rng.below(streams.len())) else { return replica };
    let others = others(graph, replica, stream);
    others.start + if others.len() > 1 { rng.below(others.len()) } else { 0 }
}

#[inline(always)]
fn has_room(space: &Space, op: &Op, node: NodeId) -> bool {
    let first = node.index() * PER_NODE;
    let (load, capacity) = (
        &space.evaluator.loads.load[first..first + PER_NODE],
        &space.problem().network.capacity[first..first + PER_NODE],
    );
    let cpu = if op.replica_count == 1 { op.cpu as i64 } else { 0 };
    (load[SLOTS] + UNIT <= capacity[SLOTS] || op.is_external())
        & (load[MEMORY] + op.memory as i64 <= capacity[MEMORY])
        & (load[CPU] + cpu <= capacity[CPU])
}
