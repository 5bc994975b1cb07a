//! Proposes moves. Each starts with one replica and a [`target`], and the file of its kind adds the
//! other replicas that move. [`weights`] says how often each kind is drawn.

mod chain;
mod exchange;
mod group;
mod share;
mod steering;
mod swap;
mod target;
mod trial;
mod weights;

use crate::NodeId;
use crate::eval::Shift;
use crate::model::graph::Graph;
use crate::rng::Rng;
use crate::search::options::{HAS_TABLES, Part};
use crate::search::space::Space;
use swap::has_room;
use weights::{CHAIN, CHAIN_SWAP, GROUP, NODE_EXCHANGE, NODE_SHARE, SITE_SHARE, SWAP};

const MAX_SHIFTS: usize = 24;

/// Replicas that move together. None appears twice.
#[derive(Default)]
pub(in crate::search) struct Move {
    shifts: heapless::Vec<Shift, MAX_SHIFTS, u8>,
    /// Whether nodes can hold several replicas, which makes going to a neighbour worth trying.
    pub shared_nodes: bool,
    /// As [`Options::without`](super::Options::without).
    pub without: u8,
    /// As [`Options::compact`](super::Options::compact).
    pub compact: bool,
    /// The position among the movable replicas of the last that was moved.
    pub turn: u16,
    /// As in the [brief](super::Brief).
    pub is_pressed: bool,
}

impl Move {
    #[inline(always)]
    pub fn shifts(&self) -> &[Shift] {
        &self.shifts
    }

    /// Adds a shift, if it is allowed and there is room.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn add(&mut self, space: &Space, replica: usize, to: NodeId) -> bool {
        let shift = Shift {
            replica: replica as u16,
            from: space.evaluator.at[replica].0 as u16,
            to: to.0 as u16,
        };
        space.may_move(replica, to) && self.shifts.push(shift).is_ok()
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
        let to = match HAS_TABLES && self.is_pressed {
            true => self.open_target(space, op, replica, rng),
            false => self.target(space, op, replica, aim, rng),
        };
        if to == from || !self.add(space, replica, to) {
            return false;
        }
        if HAS_TABLES
            && op.replica_count > 1
            && !self.compact
            && self.shared_nodes
            && Part::Groups.is_in(self.without)
        {
            let (many, returns) = ((dice >> 24) as u8, ((dice >> 32) as u8) < CHAIN_SWAP);
            if many < SITE_SHARE + NODE_SHARE {
                let is_whole = self.add_node_share(space);
                if is_whole && many < SITE_SHARE {
                    self.add_site_share(space);
                }
                return is_whole;
            }
            if op.steers()
                && (many < SITE_SHARE + NODE_SHARE + CHAIN
                    || chain::is_too_dear_to_break(space, op, rng))
            {
                let returns = returns || !has_room(space, op, to);
                return self.add_chain(space)
                    && (!returns || self.add_returning_chain(space, from, to, rng));
            }
        }
        if self.shared_nodes
            && kind < NODE_EXCHANGE + GROUP
            && space.evaluator.residents.count(from) > 1
        {
            if kind < NODE_EXCHANGE && Part::NodeExchanges.is_in(self.without) {
                self.exchange_nodes(space, replica, from, to)
            } else if Part::Groups.is_in(self.without) {
                self.gather(space, from, to, kind)
            }
        } else if (!has_room(space, op, to) || kind > u8::MAX - SWAP)
            && Part::Swaps.is_in(self.without)
        {
            self.displace(space, from, to, (dice >> 16) as u8, rng);
        }
        true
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

#[cfg(test)]
impl Move {
    /// The move of one replica.
    fn of(space: &Space, replica: usize, to: u32) -> Self {
        let mut candidate = Self { shared_nodes: true, ..Self::default() };
        assert!(candidate.add(space, replica, NodeId(to)));
        candidate
    }

    /// The placement that the move would lead to.
    fn result(&self, space: &Space) -> crate::fixtures::Vec<u32> {
        let mut nodes: crate::fixtures::Vec<_> =
            space.evaluator.at.iter().map(|node| node.0).collect();
        self.shifts.iter().for_each(|shift| nodes[usize::from(shift.replica)] = shift.to.into());
        nodes
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Model;
    use crate::fixtures::Draft;
    use crate::spec::Grouping::*;

    #[test]
    fn no_move_names_a_replica_twice_and_undoing_restores_the_score() {
        let groupings = [LocalOrShuffle, LocalOrShuffle, Fields, LocalOrShuffle, Shuffle];
        let problem = Draft::pipeline(8, 2, 20, &groupings).build(Model::Queued);
        let mut rng = Rng::new(1, 0);
        let mut space = Space::for_test(&problem, &[0; 120].map(|_| rng.below(8) as u32));
        let mut candidate = Move { shared_nodes: true, ..Move::default() };
        for turn in 0..5_000 {
            if !candidate.propose(&space, &mut rng) {
                continue;
            }
            for (nth, shift) in candidate.shifts().iter().enumerate() {
                assert!(
                    candidate.shifts()[..nth].iter().all(|other| other.replica != shift.replica)
                );
            }
            let before = space.evaluator.score();
            candidate.delta(&mut space);
            space.apply(candidate.shifts(), true);
            if turn % 4 != 0 {
                space.apply(candidate.shifts(), false);
                assert_eq!(space.evaluator.score(), before);
            }
        }
    }
}
