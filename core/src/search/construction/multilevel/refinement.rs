//! Moves whole clusters of a finished placement to better nodes.

use super::cluster::{Cluster, Members};
use super::targets::Targets;
use crate::eval::{Depth, Energy};
use crate::rng::Rng;
use crate::search::space::Space;
use crate::{NodeId, fixed};

/// The nodes that a cluster with a typical share of the latency tries in one visit.
const TRIES: f32 = 12.0;
/// The temperature of the first V-cycle, as a fraction of the typical cost of a replica.
const TEMPERATURE: f32 = 0.4;
/// The price of one typical replica of overload, in typical costs of a replica.
const OVERLOAD_PRICE: f32 = 1e3;
/// To make room, so many replicas may leave a node, from among its first so many.
const MAX_EVICTED: usize = 8;
const MAX_RESIDENTS: usize = 32;

#[derive(Default)]
pub(super) struct Refiner {
    /// The typical cost of a replica, which scales temperatures and prices.
    scale: f32,
    /// The inverse of the operators' mean share.
    per_share: f32,
}

impl Refiner {
    /// Prices the placement, which must be whole.
    pub fn begin(space: &mut Space) -> Self {
        space.recount();
        let (ops, replicas) = (&space.problem().graph.ops, space.problem().replica_count());
        let scale = (space.evaluator.loads.latency() as f32 / replicas as f32).max(1.0);
        if let Some(objective) = &mut space.objective {
            objective.begin_run(&mut space.evaluator, scale);
        }
        let shares = ops.iter().map(|op| fixed::real(op.share)).sum::<f32>();
        Self { scale, per_share: ops.len() as f32 / shares }
    }

    /// Offers a cluster some nodes. A move is tried only if its estimate leaves it a chance, and it is
    /// kept only if the energy, which has every limit and term, agrees. `cooled` runs from 0 to 1.
    pub fn refine(
        &self,
        space: &mut Space,
        mut members: Members,
        targets: &Targets,
        cooled: f32,
        rng: &mut Rng,
    ) {
        // A finer cluster, or an eviction, may have taken some members away.
        let mut from = space.evaluator.at[usize::from(members[0])];
        members.retain(|&member| space.evaluator.at[usize::from(member)] == from);
        let cluster = &Cluster::new(space, members);
        let op = space.problem().graph.op_of(cluster.head());
        // As in annealing, a cluster that few messages pass gets less time, and is cooler.
        let weight = libm::sqrtf(fixed::real(cluster.share) * self.per_share);
        let heat = (1.0 - cooled).max(0.0);
        let temperature = TEMPERATURE * heat * heat * self.scale * weight;
        let mut current = cluster.estimate(space, from);
        for _ in 0..(TRIES * weight.clamp(0.05, 16.0) + rng.unit()) as usize {
            let to = targets.draw(space, cluster, rng);
            if to == from || !space.problem().admits(op, to) {
                continue;
            }
            let (estimate, allowance) =
                (cluster.estimate(space, to), temperature * rng.rough_exponential());
            if (estimate - current) as f32 <= allowance + self.gain_bound(space, cluster)
                && self.try_move(space, cluster, to, allowance)
            {
                (from, current) = (to, estimate);
            }
        }
    }

    /// Moves a cluster, unless that raises the energy by more than `allowance`. If the node is full,
    /// replicas that matter no more than the cluster change places with it.
    fn try_move(&self, space: &mut Space, cluster: &Cluster, to: NodeId, allowance: f32) -> bool {
        let (graph, from) = (&space.problem().graph, space.evaluator.at[cluster.head()]);
        let before = space.energy(Depth::Full);
        let mut evicted = heapless::Vec::<usize, MAX_EVICTED>::new();
        while !cluster.fits(space, to) && !evicted.is_full() {
            let residents = space.evaluator.residents.on(to).take(MAX_RESIDENTS);
            let lightest = residents
                .filter(|&replica| space.may_move(replica, from))
                .map(|replica| (graph.op_of(replica).share, replica))
                .min();
            let Some((_, replica)) = lightest.filter(|&(share, _)| share <= cluster.share) else {
                break;
            };
            space.shift(replica, from);
            evicted.extend([replica]);
        }
        if cluster.fits(space, to) {
            cluster.shift(space, to);
            let depths = [Depth::Without, Depth::Moved, Depth::Full];
            let price = OVERLOAD_PRICE * self.scale;
            if depths[if space.is_plain() { 2 } else { 0 }..]
                .iter()
                .all(|&depth| space.energy(depth).above(&before, price) <= allowance)
            {
                return true;
            }
        }
        evicted.iter().for_each(|&replica| space.shift(replica, to));
        cluster.shift(space, from);
        false
    }

    /// About the most that a cluster could save by leaving its node, in what estimates leave out.
    fn gain_bound(&self, space: &Space, cluster: &Cluster) -> f32 {
        let (evaluator, node) = (&space.evaluator, space.evaluator.at[cluster.head()]);
        let mut nodes = cluster.peers.iter().map(|peer| peer.node).chain([node]);
        let may_mend = !evaluator.is_feasible()
            && (evaluator.overload_elsewhere() > 0.0
                || nodes.any(|node| evaluator.overload_at(node).1 > 0));
        let mended = if may_mend { OVERLOAD_PRICE * self.scale * Energy::BREACH } else { 0.0 };
        evaluator.waiting_at(node) as f32 + mended
    }
}
