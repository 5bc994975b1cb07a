//! Annealing where each node holds one operator, as in the thesis and in quadratic assignment.
//!
//! Every limit and every queue then depends on one operator alone, so a table can hold what each
//! would cost on each node. A move is priced by four lookups, and only one that is made costs more.
//! The tables are floats and only guide: the evaluator prices each run's result.

use super::space::Space;
use crate::arena::Arena;
use crate::assignment::Assignment;
use crate::eval::Pair;
use crate::rng::Rng;
use crate::{NodeId, Problem};

const MAX_NODES: usize = 256;
/// As a run starts and as it ends: the share of moves that should go uphill, and a first guess at
/// the temperature for that.
const UPHILL: [f32; 2] = [0.03, 0.003];
const FIRST_TEMPERATURES: [f32; 2] = [0.1, 0.01];
const PATIENCE: u32 = 3;
const MAX_REASSIGNMENTS: u32 = 64;
const EMPTY: u16 = u16::MAX;
/// No move that costs this many times the temperature is worth a random number.
const HOPELESS: f32 = 8.0;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct State {
    /// By how much the placement costs more than the best of this run.
    above_best: f64,
    /// The logarithms of the temperatures at which a run starts and ends.
    heat: [f32; 2],
}

pub(super) struct DeltaMatrix<'t> {
    state: &'t mut [State],
    width: usize,
    /// The latency and the pace to each node from each, and then from each node to each.
    ways: [&'t mut [f32]; 4],
    /// For two replicas, the factors of latency and of pace for the streams from the first to the second.
    weights: &'t mut [[f32; 2]],
    /// For each replica, how many others it talks to, and then those.
    neighbours: &'t mut [u16],
    /// What each replica costs on each node by itself, with a penalty where it does not fit.
    own: &'t mut [f32],
    /// What its streams would cost there, with the others where they are.
    streams: &'t mut [f32],
    /// Each replica's unit of temperature, between how much its own cost varies and how much all do.
    scales: &'t mut [f32],
    occupants: &'t mut [u16],
    costs: &'t mut [f64],
    assignment: Assignment<'t>,
}

/// The memory of a [`DeltaMatrix`]. It is one slice, so that it costs a search without tables little.
pub(super) struct Tables<'a>(&'a mut [u64]);

impl<'a> Tables<'a> {
    pub fn suit(problem: &Problem) -> bool {
        let nodes = problem.node_count();
        (problem.replica_count()..=MAX_NODES).contains(&nodes)
            && !(problem.graph.is_replicated()
                || problem.has_external
                || problem.network.has_shared_limits)
            && (0..nodes).all(|node| problem.holds_only_one(NodeId::at(node)))
    }

    #[inline(never)]
    pub fn carve(arena: &mut Arena<'a>, problem: &Problem, wanted: bool) -> Self {
        let words = || Arena::measure(|arena| DeltaMatrix::carve(arena, problem));
        Self(arena.take(if wanted && Self::suit(problem) { words() } else { 0 }))
    }

    pub fn exist(&self) -> bool {
        super::options::HAS_TABLES && !self.0.is_empty()
    }

    pub fn take(&mut self) -> Self {
        Self(core::mem::take(&mut self.0))
    }

    #[inline(never)]
    pub fn open(&mut self, problem: &Problem) -> DeltaMatrix<'_> {
        DeltaMatrix::carve(&mut Arena::new(self.0), problem)
    }
}

impl<'t> DeltaMatrix<'t> {
    #[inline(never)]
    fn carve(arena: &mut Arena<'t>, problem: &Problem) -> Self {
        let (replicas, width) = (problem.replica_count(), problem.node_count());
        Self {
            state: arena.take_dirty(1),
            width,
            ways: [(); 4].map(|()| arena.take_dirty(width * width)),
            weights: arena.take_dirty(replicas * replicas),
            neighbours: arena.take_dirty(replicas * replicas),
            own: arena.take_dirty(replicas * width),
            streams: arena.take_dirty(replicas * width),
            scales: arena.take_dirty(replicas),
            occupants: arena.take_dirty(width),
            costs: arena.take_dirty(replicas * width),
            assignment: Assignment::carve(arena, replicas, width),
        }
    }

    /// Fills the tables that no placement changes. Returns false if some nodes have no route.
    pub fn prepare(&mut self, space: &Space) -> bool {
        let (evaluator, width, replicas, mut routed) =
            (&space.evaluator, self.width, self.scales.len(), true);
        crate::model::ways::tabulate(
            &space.problem().network,
            |from, to, latency, inverse_speed| {
                routed &= latency < f64::INFINITY;
                for (table, figure) in [latency, inverse_speed].into_iter().enumerate() {
                    let figure = if from == to { 0.0 } else { figure as f32 };
                    (
                        self.ways[table][to * width + from],
                        self.ways[table + 2][from * width + to],
                    ) = (figure, figure);
                }
            },
        );
        for Pair { per_latency, per_inverse_speed, sender, receiver } in evaluator.pairs() {
            let weights = &mut self.weights[sender as usize * replicas + receiver as usize];
            *weights = [weights[0] + per_latency as f32, weights[1] + per_inverse_speed as f32];
        }
        let penalty = evaluator.loads.latency() as f32 + 1.0;
        for replica in 0..replicas {
            let talks = |&other: &usize| {
                self.weights[replica * replicas + other][0]
                    + self.weights[other * replicas + replica][0]
                    > 0.0
            };
            let (count, list) = self.neighbours[replica * replicas..][..replicas].split_at_mut(1);
            count[0] = list
                .iter_mut()
                .zip((0..replicas).filter(talks))
                .map(|(slot, other)| *slot = other as u16)
                .count() as u16;
            for (node, own) in (0..).map(NodeId).zip(&mut self.own[replica * width..][..width]) {
                let alone = evaluator.alone(replica, node, |_| true);
                *own = match space.may_move(replica, node) || evaluator.at[replica] == node {
                    true if alone.overload > 0.0 => penalty * (1.0 + alone.overload),
                    true => alone.cost as f32,
                    false => f32::INFINITY,
                };
            }
        }
        let on_matrix = routed && self.load(space);
        (0..replicas).for_each(|replica| self.scales[replica] = self.spread(replica, penalty));
        let mean =
            space.movable().iter().map(|&replica| self.scales[usize::from(replica)]).sum::<f32>()
                / space.movable().len() as f32;
        self.scales.iter_mut().for_each(|scale| *scale = libm::sqrtf(*scale * mean));
        on_matrix
    }

    /// By how much the better half of a replica's nodes cost more than its best, on average.
    fn spread(&self, replica: usize, penalty: f32) -> f32 {
        let line = || {
            (replica * self.width..)
                .take(self.width)
                .filter(|&cell| self.own[cell] < penalty)
                .map(|cell| self.own[cell] + self.streams[cell])
        };
        let mean = |most: f32| {
            let (sum, count) = line()
                .filter(|&cost| cost <= most)
                .fold((0.0, 0.0), |(sum, count), cost| (sum + cost, count + 1.0));
            sum / f32::max(count, 1.0)
        };
        (mean(mean(f32::MAX)) - line().fold(f32::MAX, f32::min)).max(0.0)
    }

    /// Takes up the placement in `space`. Returns false if it has two replicas on a node.
    pub fn load(&mut self, space: &Space) -> bool {
        self.occupants.fill(EMPTY);
        self.streams.fill(0.0);
        self.state[0].above_best = 0.0;
        space.evaluator.at.iter().enumerate().all(|(replica, node)| {
            self.tell_neighbours(replica, None, node.index());
            core::mem::replace(&mut self.occupants[node.index()], replica as u16) == EMPTY
        })
    }

    fn tell_neighbours(&mut self, replica: usize, from: Option<usize>, to: usize) {
        let (width, replicas) = (self.width, self.scales.len());
        let list = &self.neighbours[replica * replicas..];
        let (kept, from) = (if from.is_some() { 1.0 } else { 0.0 }, from.unwrap_or(to));
        for other in list[1..=list[0].into()].iter().map(|&other| usize::from(other)) {
            let line = &mut self.streams[other * width..][..width];
            let weights = [
                self.weights[other * replicas + replica],
                self.weights[replica * replicas + other],
            ];
            for (ways, weight) in
                self.ways.iter().zip(weights.as_flattened()).filter(|(_, weight)| **weight != 0.0)
            {
                let (old, new) = (&ways[from * width..][..width], &ways[to * width..][..width]);
                line.iter_mut()
                    .zip(old.iter().zip(new))
                    .for_each(|(cost, (old, new))| *cost += weight * (new - kept * old));
            }
        }
    }

    #[inline(always)]
    fn change(&self, replica: usize, from: usize, to: usize) -> f32 {
        let (own, streams) =
            (&self.own[replica * self.width..], &self.streams[replica * self.width..]);
        (own[to] - own[from]) + (streams[to] - streams[from])
    }

    /// What the lines of two replicas miss when they swap: each takes the other to stay where it is.
    #[inline(always)]
    fn between(&self, [one, other]: [usize; 2], [here, there]: [usize; 2]) -> f32 {
        let (replicas, cell) = (self.scales.len(), here * self.width + there);
        let (forth, back) =
            (self.weights[one * replicas + other], self.weights[other * replicas + one]);
        (forth[0] + back[0]) * (self.ways[0][cell] + self.ways[2][cell])
            + (forth[1] + back[1]) * (self.ways[1][cell] + self.ways[3][cell])
    }

    fn exchange(&mut self, at: &mut [NodeId], here: usize, there: usize) {
        self.occupants.swap(here, there);
        for (from, to) in [(here, there), (there, here)] {
            if let Some(node) = at.get_mut(usize::from(self.occupants[to])) {
                *node = NodeId::at(to);
                self.tell_neighbours(self.occupants[to].into(), Some(from), to);
            }
        }
    }

    /// Forgets the temperatures that it has learnt.
    pub fn begin_island(&mut self) {
        self.state[0].heat = FIRST_TEMPERATURES.map(libm::logf);
    }

    /// Offers each replica each node, and keeps the best placement met in `best`.
    ///
    /// The temperature at which a problem freezes varies tenfold between kinds of problem, but the
    /// share of moves that go uphill there does not. So that share steers the temperatures.
    pub fn sweep(&mut self, space: &mut Space, cooled: f32, rng: &mut Rng, best: &mut [NodeId]) {
        let between = |[start, end]: [f32; 2]| libm::expf(start + cooled * (end - start));
        let temperature = if cooled < 0.95 { between(self.state[0].heat) } else { 0.0 };
        let count = space.movable().len();
        let uphill: u32 = (0..count)
            .map(|turn| self.offer(space, space.movable()[turn].into(), temperature, rng, best))
            .sum();
        let wanted = between(UPHILL.map(libm::logf)) * (count * self.width) as f32;
        let nudge =
            if temperature > 0.0 { 0.03 * (1.0 - uphill as f32 / wanted).max(-2.0) } else { 0.0 };
        let [start, end] = self.state[0].heat;
        self.state[0].heat = [start + nudge * (1.0 - cooled), end + nudge * cooled]
            .map(|heat| heat.clamp(-12.0, 3.0));
    }

    /// Returns how many moves it made uphill.
    #[inline(always)]
    fn offer(
        &mut self,
        space: &mut Space,
        replica: usize,
        temperature: f32,
        rng: &mut Rng,
        best: &mut [NodeId],
    ) -> u32 {
        let mut uphill = 0;
        let (heat, mut here) =
            (temperature * self.scales[replica], space.evaluator.at[replica].index());
        space.evaluator.effort += self.width as u64 / 4 + 1;
        for there in 0..self.width {
            let (other, mut change) =
                (usize::from(self.occupants[there]), self.change(replica, here, there));
            if other < self.scales.len() {
                change += self.change(other, there, here);
            }
            // What `between` adds is never negative.
            if change >= HOPELESS * heat || there == here {
                continue;
            }
            change += if other < self.scales.len() {
                self.between([replica, other], [here, there])
            } else {
                0.0
            };
            if change < 0.0 || change < heat * rng.rough_exponential() {
                self.exchange(space.evaluator.at, here, there);
                (here, uphill) = (there, uphill + u32::from(change > 0.0));
                space.evaluator.effort += self.width as u64;
                self.state[0].above_best += f64::from(change);
                if self.state[0].above_best < 0.0 {
                    self.state[0].above_best = 0.0;
                    best.copy_from_slice(space.evaluator.at);
                }
            }
        }
        uphill
    }

    /// Reassigns until that has gained nothing a few times in a row. Rounding can pass for a gain, so
    /// there is a limit too.
    pub fn polish(&mut self, space: &mut Space, rng: &mut Rng) {
        let mut failures = 0;
        for _ in 0..MAX_REASSIGNMENTS {
            failures = if self.reassign(space, rng) { 0 } else { failures + 1 };
            if failures == PATIENCE {
                return;
            }
        }
    }

    /// Gives replicas that do not talk to each other their best nodes all at once, which takes in
    /// chains of any length. Returns whether that gained anything.
    fn reassign(&mut self, space: &mut Space, rng: &mut Rng) -> bool {
        let (width, replicas, count) = (self.width, self.scales.len(), space.movable().len());
        let (mut rows, mut taken) = ([0u8; MAX_NODES], 0);
        let mut barred = [false; MAX_NODES];
        self.assignment.clear();
        self.assignment
            .capacity
            .iter_mut()
            .zip(&*self.occupants)
            .for_each(|(capacity, &occupant)| *capacity = (occupant == EMPTY).into());
        for _ in 0..2 * count {
            let replica = usize::from(space.movable()[rng.below(count)]);
            if !core::mem::replace(&mut barred[replica], true) {
                let list = &self.neighbours[replica * replicas..];
                list[1..=list[0].into()]
                    .iter()
                    .for_each(|&other| barred[usize::from(other)] = true);
                (rows[taken], taken) = (replica as u8, taken + 1);
                self.assignment.capacity[space.evaluator.at[replica].index()] = 1;
            }
        }
        let rows = || rows[..taken].iter().map(|&replica| usize::from(replica)).enumerate();
        for (row, replica) in rows() {
            for node in 0..width {
                let change = self.change(replica, space.evaluator.at[replica].index(), node);
                self.costs[row * width + node] =
                    if self.assignment.capacity[node] > 0 { change.into() } else { f64::INFINITY };
            }
            self.assignment.add(self.costs, row);
        }
        space.evaluator.effort += core::mem::take(&mut self.assignment.effort) / 2;
        let chosen = |matrix: &Self, row| matrix.assignment.column_of(row).unwrap_or(0);
        let gain: f64 = rows().map(|(row, _)| -self.costs[row * width + chosen(self, row)]).sum();
        for (row, replica) in rows().filter(|_| gain > 1.0) {
            let (here, there) = (space.evaluator.at[replica].index(), chosen(self, row));
            if here != there {
                self.exchange(space.evaluator.at, here, there);
            }
        }
        gain > 1.0
    }
}
