//! The delta matrix: what each replica would cost on each node, with the others where they are.
//!
//! A swap is priced by a few look-ups, and only a swap that is made updates the matrix (Paul, "An
//! efficient implementation of the simulated annealing heuristic for the quadratic assignment
//! problem", 2011). The updates vectorise without reordering any sum, so every target gets the same
//! bits.

use crate::arena::Arena;
use crate::eval::Pair;
use crate::search::space::Space;
use crate::{NodeId, Problem};
use bytemuck::{Pod, Zeroable};

/// The occupant of a node that holds no replica.
pub(super) const EMPTY: u16 = u16::MAX;
/// Rows are padded to whole vectors of this many costs.
const LANES: usize = 4;
/// The costs that are updated at once, while a row has that many left.
const BLOCK: usize = 4 * LANES;
/// A stream costs one weight times the latency, plus another weight times the inverse speed.
const FIGURES: usize = 2;

/// In how many directions a move must update the costs, for the latency or for the inverse speed.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Directions(u32);

impl Directions {
    /// No stream's cost depends on the figure.
    const NONE: u32 = 0;
    /// The figure is the same both ways, so each weight is the sum of both directions.
    const MERGED: u32 = 1;
    const BOTH: u32 = 2;
}

/// A row of costs that a move changes, and the weight of the streams through which it does so.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Row {
    start: u32,
    weight: f32,
}

pub(super) struct DeltaMatrix<'t> {
    replicas: usize,
    nodes: usize,
    /// The length of a row of `costs`.
    stride: usize,
    directions: &'t mut [Directions],
    /// For each figure, its value from each node to each, and the transpose of that.
    distances: [[&'t mut [f32]; 2]; FIGURES],
    /// For each figure, its weight in the streams from each replica to each.
    weights: [&'t mut [f32]; FIGURES],
    /// What each replica costs on each node by itself. That is infinite where it may not go, and a
    /// penalty where it does not fit.
    own: &'t mut [f32],
    /// The same plus the cost of the replica's streams.
    costs: &'t mut [f32],
    /// Scratch: by how much a move changes the distance to each node.
    shift: &'t mut [f32],
    /// Scratch: the rows that a move changes.
    rows: &'t mut [Row],
    /// The node of each replica.
    pub at: &'t mut [u16],
    occupants: &'t mut [u16],
    /// Work done since the matrix was opened, in the units of a step's budget.
    pub effort: u64,
}

impl<'t> DeltaMatrix<'t> {
    pub fn carve(arena: &mut Arena<'t>, problem: &Problem) -> Self {
        let (replicas, nodes) = (problem.replica_count(), problem.node_count());
        let stride = nodes.next_multiple_of(LANES);
        Self {
            replicas,
            nodes,
            stride,
            directions: arena.take_dirty(FIGURES),
            distances: [(); FIGURES].map(|()| [(); 2].map(|()| arena.take_dirty(nodes * nodes))),
            weights: [(); FIGURES].map(|()| arena.take_dirty(replicas * replicas)),
            own: arena.take_dirty(replicas * nodes),
            costs: arena.take_dirty(replicas * stride),
            shift: arena.take_dirty(stride),
            rows: arena.take_dirty(replicas),
            at: arena.take_dirty(replicas),
            occupants: arena.take_dirty(nodes),
            effort: 0,
        }
    }

    /// Fills the tables that no placement changes, in memory that is zero. Returns the penalty for
    /// a replica that does not fit its node, or nothing if some nodes have no route between them.
    pub fn prepare(&mut self, space: &Space) -> Option<f32> {
        let (replicas, nodes, mut routed) = (self.replicas, self.nodes, true);
        crate::model::ways::tabulate(
            &space.problem().network,
            |from, to, latency, inverse_speed| {
                routed &= latency < f64::INFINITY;
                for ([forth, back], figure) in
                    self.distances.iter_mut().zip([latency, inverse_speed])
                {
                    let figure = if from == to { 0.0 } else { figure as f32 };
                    (forth[from * nodes + to], back[to * nodes + from]) = (figure, figure);
                }
            },
        );
        if !routed {
            return None;
        }
        for Pair { per_latency, per_inverse_speed, sender, receiver } in space.evaluator.pairs() {
            for (weights, weight) in self.weights.iter_mut().zip([per_latency, per_inverse_speed]) {
                weights[sender as usize * replicas + receiver as usize] += weight as f32;
            }
        }
        let dearest_streams = (0..FIGURES).map(|figure| self.prepare_figure(figure)).sum();
        Some(self.prepare_own(space, dearest_streams))
    }

    /// Returns the most that this figure can add to the cost of a placement.
    fn prepare_figure(&mut self, figure: usize) -> f32 {
        let ([forth, back], weights) = (&self.distances[figure], &mut *self.weights[figure]);
        let dearest = weights.iter().sum::<f32>() * forth.iter().copied().fold(0.0, f32::max);
        self.directions[figure].0 = if weights.iter().all(|&weight| weight == 0.0) {
            Directions::NONE
        } else if forth == back {
            for one in 0..self.replicas {
                for other in 0..one {
                    let cells = [one * self.replicas + other, other * self.replicas + one];
                    let sum = weights[cells[0]] + weights[cells[1]];
                    (weights[cells[0]], weights[cells[1]]) = (sum, sum);
                }
            }
            Directions::MERGED
        } else {
            Directions::BOTH
        };
        dearest
    }

    /// The penalty is above the cost of every placement that fits. A penalty in proportion to a good
    /// placement would be too small where the only node with room is a thousand times as far away.
    fn prepare_own(&mut self, space: &Space, dearest_streams: f32) -> f32 {
        let mut penalty = dearest_streams + 1.0;
        // Until the penalty is known, `costs` holds the overloads.
        let overloads = self.costs.chunks_exact_mut(self.stride);
        for (replica, (row, overloads)) in
            self.own.chunks_exact_mut(self.nodes).zip(overloads).enumerate()
        {
            let mut dearest = 0f32;
            for (node, (own, overload)) in (0..).map(NodeId).zip(row.iter_mut().zip(overloads)) {
                *own = f32::INFINITY;
                if space.may_move(replica, node) || space.evaluator.at[replica] == node {
                    let alone = space.evaluator.alone(replica, node, |_| true);
                    (*own, *overload) = (alone.cost as f32, alone.overload);
                    dearest = if alone.overload > 0.0 { dearest } else { dearest.max(*own) };
                }
            }
            penalty += dearest;
        }
        let overloads = self.costs.chunks_exact(self.stride);
        for (row, overloads) in self.own.chunks_exact_mut(self.nodes).zip(overloads) {
            for (own, overload) in row.iter_mut().zip(overloads).filter(|cell| *cell.1 > 0.0) {
                *own = penalty * (1.0 + overload);
            }
        }
        penalty
    }

    pub fn replicas(&self) -> usize {
        self.replicas
    }

    pub fn nodes(&self) -> usize {
        self.nodes
    }

    /// What the replica costs on each node by itself.
    pub fn own(&self, replica: usize) -> &[f32] {
        &self.own[replica * self.nodes..][..self.nodes]
    }

    /// What the replica costs on each node, with its streams.
    #[inline(always)]
    pub fn row(&self, replica: usize) -> &[f32] {
        &self.costs[replica * self.stride..][..self.nodes]
    }

    #[inline(always)]
    pub fn node_of(&self, replica: usize) -> usize {
        self.at[replica].into()
    }

    /// The replica on each node, or [`EMPTY`].
    pub fn occupants(&self) -> &[u16] {
        self.occupants
    }

    pub fn are_neighbours(&self, one: usize, other: usize) -> bool {
        let latency = &self.weights[0];
        latency[one * self.replicas + other] + latency[other * self.replicas + one] > 0.0
    }

    /// The sum of what each replica costs where it is, which counts each stream at both its ends.
    pub fn total(&self) -> f32 {
        (0..self.replicas).map(|replica| self.row(replica)[self.node_of(replica)]).sum()
    }

    /// Takes up a placement but leaves the costs as they are, so that [`Self::shuffle`] is cheap.
    /// Returns false if two replicas share a node, or if one is where it may not go.
    pub fn place(&mut self, placement: impl Iterator<Item = u16>) -> bool {
        self.occupants.fill(EMPTY);
        placement.enumerate().all(|(replica, node)| {
            self.at[replica] = node;
            self.own(replica)[usize::from(node)] < f32::INFINITY
                && core::mem::replace(&mut self.occupants[usize::from(node)], replica as u16)
                    == EMPTY
        })
    }

    /// Swaps a replica with whatever is on a node, if both may go, but leaves the costs as they are.
    pub fn shuffle(&mut self, replica: usize, there: usize) {
        let (here, other) = (self.node_of(replica), self.occupants[there]);
        if self.own(replica)[there] < f32::INFINITY
            && (other == EMPTY || self.own(other.into())[here] < f32::INFINITY)
        {
            self.exchange_occupants(here, there);
        }
    }

    fn exchange_occupants(&mut self, here: usize, there: usize) {
        self.occupants.swap(here, there);
        for node in [here, there] {
            if let Some(at) = self.at.get_mut(usize::from(self.occupants[node])) {
                *at = node as u16;
            }
        }
    }

    /// Works out all costs afresh, which also clears the rounding errors of earlier updates.
    pub fn reload(&mut self) {
        let rows = self.costs.chunks_exact_mut(self.stride);
        for (row, own) in rows.zip(self.own.chunks_exact(self.nodes)) {
            row[..own.len()].copy_from_slice(own);
        }
        for replica in 0..self.replicas {
            self.update(replica, None, None, self.node_of(replica));
        }
    }

    /// Swaps a replica with whatever is on a node.
    pub fn swap(&mut self, replica: usize, there: usize) {
        let (here, other) = (self.node_of(replica), self.occupants[there]);
        self.update(replica, (other != EMPTY).then_some(other.into()), Some(here), there);
        self.exchange_occupants(here, there);
    }

    /// Tells the neighbours that `replica` goes from one node to another, and `other` the opposite
    /// way. The two changes have opposite signs, so one pass over each row serves both.
    #[inline(always)]
    fn update(&mut self, replica: usize, other: Option<usize>, from: Option<usize>, to: usize) {
        let (replicas, nodes) = (self.replicas, self.nodes);
        self.effort += nodes as u64 / 2;
        for figure in 0..FIGURES {
            for direction in 0..self.directions[figure].0 as usize {
                let distances = |node: usize| &self.distances[figure][direction][node * nodes..];
                let shift = &mut self.shift[..nodes];
                shift.copy_from_slice(&distances(to)[..nodes]);
                if let Some(from) = from {
                    shift.iter_mut().zip(distances(from)).for_each(|(new, old)| *new -= old);
                }
                // The streams that a replica sends are a row of the weights, and those that it
                // receives are a column.
                let (own_step, step) = if direction == 0 { (replicas, 1) } else { (1, replicas) };
                let weights = &*self.weights[figure];
                let weight = |mover: usize, row: usize| weights[mover * own_step + row * step];
                let net =
                    |row| weight(replica, row) - other.map_or(0.0, |other| weight(other, row));
                // The rows are listed first, because a branch on each weight would be mispredicted.
                let mut count = 0;
                for row in 0..replicas {
                    let weight = net(row);
                    self.rows[count] = Row { start: (row * self.stride) as u32, weight };
                    count += usize::from(weight != 0.0);
                }
                add_to_rows(self.costs, &self.rows[..count], self.shift);
                self.effort += (count * nodes / 32) as u64;
            }
        }
    }

    /// The first node from `first` on where swapping the replica in changes the cost by less than
    /// `temperature` times that node's threshold, and the change.
    #[inline(always)]
    pub fn next_swap(
        &self,
        replica: usize,
        first: usize,
        temperature: f32,
        thresholds: &[f32],
    ) -> Option<(usize, f32)> {
        let (here, nodes, row) = (self.node_of(replica), self.nodes, self.row(replica));
        let (occupants, thresholds) = (&self.occupants[..nodes], &thresholds[..nodes]);
        let weights = &self.weights[0][replica * self.replicas..][..self.replicas];
        let latencies = &self.distances[0][0][here * nodes..][..nodes];
        let ways = if self.directions[0].0 == Directions::MERGED { 2.0 } else { 1.0 };
        let staying = row[here];
        for there in first..nodes {
            let other = usize::from(occupants[there]);
            let (mut apart, mut least_between) = (row[there] - staying, 0.0);
            if let Some(weight) = weights.get(other) {
                let theirs = self.row(other);
                apart += theirs[here] - theirs[there];
                least_between = ways * weight * latencies[there];
            }
            // Most swaps are refused on a lower bound, which is exact for a symmetric latency alone.
            let allowance = temperature * thresholds[there];
            if apart + least_between < allowance && there != here {
                let change = apart + self.between(replica, other, here, there);
                if change < allowance {
                    return Some((there, change));
                }
            }
        }
        None
    }

    /// What the rows of two replicas miss when they swap, since each row takes the other replica to
    /// stay where it is.
    #[inline(always)]
    fn between(&self, one: usize, other: usize, here: usize, there: usize) -> f32 {
        if other >= self.replicas {
            return 0.0;
        }
        let mut sum = 0.0;
        for figure in 0..FIGURES {
            let (weights, [forth, back]) = (&self.weights[figure], &self.distances[figure]);
            let weight = match self.directions[figure].0 {
                Directions::NONE => continue,
                Directions::MERGED => weights[one * self.replicas + other],
                _ => weights[one * self.replicas + other] + weights[other * self.replicas + one],
            };
            sum += weight * (forth[here * self.nodes + there] + back[here * self.nodes + there]);
        }
        sum
    }
}

/// Adds `shift`, times each row's weight, to each of the rows. It goes through the columns block by
/// block, so that a block of `shift` stays in registers.
#[inline(never)]
fn add_to_rows(costs: &mut [f32], rows: &[Row], shift: &[f32]) {
    let (blocks, rest) = shift.as_chunks::<BLOCK>();
    for (index, &block) in blocks.iter().enumerate() {
        add_block(&mut costs[index * BLOCK..], rows, block);
    }
    for (index, &block) in rest.as_chunks::<LANES>().0.iter().enumerate() {
        add_block(&mut costs[blocks.len() * BLOCK + index * LANES..], rows, block);
    }
}

#[inline(always)]
fn add_block<const N: usize>(costs: &mut [f32], rows: &[Row], shift: [f32; N]) {
    for &Row { start, weight } in rows {
        let costs = &mut costs[start as usize..start as usize + N];
        for lane in 0..N {
            costs[lane] += weight * shift[lane];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::{exact, prepared, skewed};
    use crate::rng::Rng;

    #[test]
    fn each_swap_changes_the_cost_by_what_the_matrix_says() {
        for symmetric in [true, false] {
            let (mut space, memetic) = prepared(&skewed(17, 22, symmetric, 1));
            let (mut matrix, mut rng) = (memetic.matrix, Rng::new(1, 0));
            for _ in 0..500 {
                let (replica, first) = (rng.below(17), rng.below(21));
                let (there, change) =
                    matrix.next_swap(replica, first, f32::MAX, &[1.0; 22]).unwrap();
                let before = exact(&mut space, matrix.at);
                matrix.swap(replica, there);
                let error = exact(&mut space, matrix.at) - before - f64::from(change);
                assert!(error.abs() < 1e-4 * before, "{error} of {before}");
            }
        }
    }

    #[test]
    fn no_swap_or_shuffle_moves_a_pinned_replica() {
        let mut draft = skewed(5, 6, true, 1);
        draft.pins.push((2, 2));
        let mut matrix = prepared(&draft).1.matrix;
        assert_eq!(matrix.next_swap(0, 2, f32::MAX, &[1.0; 6]).unwrap().0, 3);
        matrix.shuffle(0, 2);
        matrix.shuffle(2, 5);
        assert_eq!(matrix.at, [0, 1, 2, 3, 4]);
    }
}
