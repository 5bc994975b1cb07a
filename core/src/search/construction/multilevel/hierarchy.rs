//! The clusters of every level, built by heavy-edge matching.
//!
//! At level 0 each replica is a cluster. To merge two clusters is to append the list of one to the
//! list of the other, so each cluster of each level stays a contiguous stretch of one list.

use super::cluster::{Demand, MAX_MEMBERS, Members, neighbours, own_demand};
use crate::arena::Arena;
use crate::fixed;
use crate::model::network::PER_NODE;
use crate::rng::Rng;
use crate::search::space::Space;
use crate::{NodeId, Problem};
use bytemuck::{Pod, Zeroable};

/// A cluster picks its mate among this many neighbouring clusters.
const MAX_MATES: usize = 24;
/// A rating is raised by up to this many times itself, at random.
const NOISE: f32 = 4.0;
const NO_REPLICA: u16 = u16::MAX;
const NEVER: u8 = u8::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Vertex {
    /// The first replica of its coarsest cluster. A replica that must stay is in no cluster.
    head: u16,
    next: u16,
    /// The level at which the cluster that it heads was appended to another.
    merged_at: u8,
    /// The last level at which another cluster was appended to the one that it heads.
    grown_at: u8,
}

pub(super) struct Hierarchy<'m> {
    vertices: &'m mut [Vertex],
    /// The replicas, from the greatest share of the latency to the least.
    by_share: &'m mut [u16],
    /// The most that a cluster may need of each resource of a node.
    cap: &'m mut [i64],
}

impl<'m> Hierarchy<'m> {
    /// It keeps what the memory holds.
    pub fn carve(arena: &mut Arena<'m>, problem: &Problem) -> Self {
        Self {
            vertices: arena.take_dirty(problem.replica_count()),
            by_share: arena.take_dirty(problem.replica_count()),
            cap: arena.take_dirty(PER_NODE),
        }
    }

    /// Makes a cluster of each replica that is not placed.
    pub fn begin(&mut self, space: &Space) {
        let problem = space.problem();
        for (replica, &node) in space.evaluator.placement().iter().enumerate() {
            self.vertices[replica].head = if node == NodeId::NONE { 0 } else { NO_REPLICA };
            self.by_share[replica] = replica as u16;
        }
        self.dissolve();
        self.by_share.sort_unstable_by_key(|&replica| {
            let op = problem.graph.op_of(replica.into());
            (core::cmp::Reverse(op.share), replica)
        });
        // A cluster that fits the mean node has many nodes to choose from.
        for (kind, cap) in self.cap.iter_mut().enumerate() {
            let nodes = problem.node_count();
            let limit = |node| space.evaluator.loads.limit(node * PER_NODE + kind, kind);
            *cap = (0..nodes).map(limit).fold(0, i64::saturating_add) / nodes as i64;
        }
    }

    /// Forgets all levels above 0.
    pub fn dissolve(&mut self) {
        for (replica, vertex) in self.vertices.iter_mut().enumerate() {
            let head = if vertex.head == NO_REPLICA { NO_REPLICA } else { replica as u16 };
            *vertex = Vertex { head, next: NO_REPLICA, merged_at: NEVER, grown_at: 0 };
        }
    }

    /// The replica with the `nth` greatest share.
    pub fn by_share(&self, nth: usize) -> usize {
        self.by_share[nth].into()
    }

    /// The first replica of the coarsest cluster that holds `replica`, unless that must stay.
    pub fn head(&self, replica: usize) -> Option<usize> {
        Some(self.vertices[replica].head).filter(|&head| head != NO_REPLICA).map(usize::from)
    }

    /// The cluster that `head` heads at a level.
    pub fn members(&self, head: usize, level: u8) -> Members {
        let next = |&replica: &u16| {
            let next = self.vertices[usize::from(replica)].next;
            (next != NO_REPLICA && self.vertices[usize::from(next)].merged_at <= level)
                .then_some(next)
        };
        core::iter::successors(Some(head as u16), next).collect()
    }

    /// The cluster that `head` heads at a level, if there is one that no finer level has too.
    pub fn formed_at(&self, head: usize, level: u8) -> Option<Members> {
        let vertex = self.vertices[head];
        if vertex.head == NO_REPLICA || vertex.merged_at <= level || vertex.grown_at < level {
            return None;
        }
        let is_new = |&member: &u16| self.vertices[usize::from(member)].merged_at == level;
        Some(self.members(head, level)).filter(|members| level == 0 || members.iter().any(is_new))
    }

    /// Merges the cluster that `head` heads with the neighbour to which it has the heaviest streams.
    /// Neither may have been matched at this level. Both must be on the same node, or on none.
    pub fn find_mate(&mut self, space: &mut Space, head: usize, level: u8, rng: &mut Rng) {
        let is_single = |head: usize| self.vertices[head].grown_at < level;
        if self.head(head) != Some(head) || !is_single(head) {
            return;
        }
        let (graph, at) = (&space.problem().graph, &*space.evaluator.at);
        let (members, mut effort) = (self.members(head, level), 0);
        let mut mates = heapless::Vec::<(usize, f32), MAX_MATES>::new();
        for (peer, _, share) in members.iter().flat_map(|&member| neighbours(graph, member.into()))
        {
            effort += 1;
            let is_open = |&mate: &usize| mate != head && is_single(mate) && at[mate] == at[head];
            let Some(mate) = self.head(peer).filter(is_open) else { continue };
            match mates.iter_mut().find(|(known, _)| *known == mate) {
                Some((_, weight)) => *weight += fixed::real(share),
                None => drop(mates.push((mate, fixed::real(share)))),
            }
        }
        let (mut best, own) = (None, own_demand(graph, &members));
        for (mate, weight) in mates {
            // The noise gives each cycle other clusters to move.
            let rating = weight * (1.0 + NOISE * rng.unit());
            if best.is_none_or(|(_, best)| rating > best) {
                let others = self.members(mate, level);
                effort += others.len() as u64;
                if members.len() + others.len() <= MAX_MEMBERS
                    && have_same_choices(space.problem(), [head, mate])
                    && self.is_within_cap(own, own_demand(graph, &others))
                {
                    best = Some((mate, rating));
                }
            }
        }
        space.evaluator.effort += effort;
        let Some((mate, _)) = best else { return };
        for member in self.members(mate, level) {
            self.vertices[usize::from(member)].head = head as u16;
        }
        self.vertices[usize::from(members[members.len() - 1])].next = mate as u16;
        (self.vertices[mate].merged_at, self.vertices[head].grown_at) = (level, level);
    }

    fn is_within_cap(&self, one: Demand, other: Demand) -> bool {
        (0..PER_NODE).all(|kind| one[kind] + other[kind] <= self.cap[kind])
    }
}

/// Whether the same nodes admit both replicas, so that any member can answer for its cluster.
fn have_same_choices(problem: &Problem, replicas: [usize; 2]) -> bool {
    let [one, other] = replicas.map(|replica| problem.graph.op_of(replica));
    let pins = |op| problem.graph.pins_of(op).iter().map(|pin| pin.node);
    one.sought_tags() == other.sought_tags() && pins(one).eq(pins(other))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Model;
    use crate::fixtures::{Draft, Vec, memory};
    use crate::spec::Grouping::Shuffle;

    /// The clusters at each of the levels 1 to 3.
    fn coarsen(draft: &Draft) -> [Vec<Vec<u16>>; 3] {
        let problem = draft.build(Model::Thesis);
        let mut space = Space::for_test(&problem, &[]);
        let mut hierarchy = Hierarchy::carve(&mut Arena::new(memory(64)), &problem);
        hierarchy.begin(&space);
        let replicas = 0..problem.replica_count();
        for (level, head) in (1..=3).flat_map(|level| replicas.clone().map(move |at| (level, at))) {
            hierarchy.find_mate(&mut space, head, level, &mut Rng::new(1, 0));
        }
        [1, 2, 3].map(|level| {
            let clusters = replicas.clone().filter_map(|head| hierarchy.formed_at(head, level));
            clusters.map(|members| members.to_vec()).collect()
        })
    }

    #[test]
    fn a_chain_is_halved_at_each_level() {
        let [pairs, fours, whole] = coarsen(&Draft::pipeline(3, 1, 1, &[Shuffle; 7]));
        assert_eq!(pairs, [[0, 1], [2, 3], [4, 5], [6, 7]]);
        assert_eq!(fours, [[0, 1, 2, 3], [4, 5, 6, 7]]);
        assert_eq!(whole, [[0, 1, 2, 3, 4, 5, 6, 7]]);
    }

    #[test]
    fn no_cluster_outgrows_the_mean_node() {
        let mut draft = Draft::pipeline(4, 1, 1, &[Shuffle; 7]);
        draft.nodes.iter_mut().for_each(|node| node.max_operators = Some(3));
        let [pairs, fours, _] = coarsen(&draft);
        assert_eq!((pairs.len(), fours.len()), (4, 0));
    }

    #[test]
    fn only_replicas_with_the_same_pins_are_merged() {
        let mut draft = Draft::pipeline(3, 1, 1, &[Shuffle; 5]);
        draft.pins.extend([(0, 0), (1, 0), (1, 1), (2, 0), (2, 1), (3, 1), (3, 2)]);
        let [pairs, fours, _] = coarsen(&draft);
        assert_eq!(pairs, [[1, 2], [4, 5]]);
        assert!(fours.is_empty());
    }
}
