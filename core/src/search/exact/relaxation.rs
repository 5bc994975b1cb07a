//! A lower bound on the cost of all placements within some domains.
//!
//! Each replica has a *belief* for each node: its own cost there, plus the messages of its pairs.
//! Places and memory on nodes are not limits here but have prices (Lagrange multipliers). Waiting
//! that depends on several replicas, and streams whose split depends on the placement, count as zero.

use super::domains::{Domains, may_share};
use super::mplp::{Mplp, min};
use crate::arena::Arena;
use crate::assignment::Assignment;
use crate::eval::Pair;
use crate::fixed::{UNIT, scale};
use crate::model::network::{MEMORY, PER_NODE, SLOTS};
use crate::search::space::Space;
use crate::{NodeId, Problem};

pub(super) struct Relaxation<'a> {
    width: usize,
    /// What no placement changes.
    constant: f64,
    own: &'a mut [f64],
    /// Infinite on closed nodes. They include the price of memory, and not that of places.
    beliefs: &'a mut [f64],
    pairs: &'a mut [Pair],
    /// There may be room for more.
    pub pair_count: usize,
    /// Two lines for each pair.
    messages: &'a mut [f64],
    mplp: Mplp<'a>,
    places: Assignment<'a>,
    memory_prices: &'a mut [f64],
    /// For each replica: its least belief with prices, and the least on any other node.
    least: &'a mut [[f64; 2]],
    /// Scratch for pricing memory: what a replica would pay for a unit of it, and its units.
    bids: &'a mut [[f64; 2]],
}

impl<'a> Relaxation<'a> {
    pub fn cells(problem: &Problem) -> usize {
        let lines = problem.most_pairs().saturating_add(problem.replica_count()).saturating_mul(2);
        if Mplp::takes(problem) { lines.saturating_mul(problem.node_count()) } else { usize::MAX }
    }

    pub fn carve(arena: &mut Arena<'a>, problem: &Problem) -> Self {
        let (replicas, width, pairs) =
            (problem.replica_count(), problem.node_count(), problem.most_pairs());
        Self {
            width,
            constant: 0.0,
            own: arena.take(replicas * width),
            beliefs: arena.take(replicas * width),
            pairs: arena.take(pairs),
            pair_count: 0,
            messages: arena.take((2 * width).saturating_mul(pairs)),
            mplp: Mplp::carve(arena, problem, width),
            places: Assignment::carve(arena, replicas, width),
            memory_prices: arena.take(width),
            least: arena.take(replicas),
            bids: arena.take(replicas),
        }
    }

    /// Prices each replica on each node, and closes those on which it could not be even alone.
    pub fn prepare(&mut self, space: &Space, domains: &mut Domains) {
        let (evaluator, problem, graph) =
            (&space.evaluator, space.problem(), &space.problem().graph);
        self.pair_count =
            self.pairs.iter_mut().zip(evaluator.pairs()).map(|(slot, pair)| *slot = pair).count();
        self.places.clear();
        for (replica, own) in self.own.chunks_mut(self.width).enumerate().take(domains.replicas()) {
            domains.retain(replica, 0, |_, node| {
                let alone = evaluator.alone(replica, NodeId::at(node), |other| {
                    !may_share(problem, [replica, other], node)
                });
                own[node] = alone.cost as f64;
                let stays = !space.is_fixed(replica) || evaluator.at[replica].index() == node;
                stays
                    && alone.overload == 0.0
                    && problem.permits(graph.op_of(replica), NodeId::at(node))
            });
        }
        let fastest = problem.network.nodes.iter().map(|node| node.inverse_mips).min().unwrap_or(0);
        let unsettled = graph.ops.iter().filter(|op| !problem.is_settled(op));
        self.constant = unsettled
            .map(|op| {
                0.9999
                    * scale(scale(op.work, graph.at_best(op, fastest)) + op.blocking, op.share)
                        as f64
            })
            .sum();
    }

    /// Starts over with a new stand-in for costs that are ruled out.
    pub fn reset(&mut self, ceiling: f64) {
        self.mplp.ceiling = ceiling;
        self.messages.fill(0.0);
        self.memory_prices.fill(0.0);
        self.places.clear();
    }

    /// Sums the beliefs afresh, for domains that have changed. A sweep must follow before a bound.
    pub fn refresh(&mut self, problem: &Problem, domains: &Domains) {
        self.beliefs.fill(f64::INFINITY);
        for (replica, (beliefs, own)) in self
            .beliefs
            .chunks_mut(self.width)
            .zip(self.own.chunks(self.width))
            .enumerate()
            .take(domains.replicas())
        {
            let memory = problem.graph.op_of(replica).memory as f64;
            for node in domains.of(replica).iter().map(|&node| usize::from(node)) {
                beliefs[node] = own[node] + memory * self.memory_prices[node];
            }
        }
        let ends = self.pairs[..self.pair_count]
            .iter()
            .flat_map(|pair| [pair.sender as usize, pair.receiver as usize]);
        for (replica, message) in ends.zip(self.messages.chunks(self.width)) {
            for node in domains.of(replica).iter().map(|&node| usize::from(node)) {
                self.beliefs[replica * self.width + node] += message[node];
            }
        }
    }

    #[inline]
    fn place_prices(&self, problem: &Problem, replica: usize) -> f64 {
        if problem.graph.op_of(replica).is_external() { 0.0 } else { 1.0 }
    }

    /// Improves one pair's messages, and returns the effort.
    pub fn update(&mut self, problem: &Problem, domains: &Domains, index: usize) -> u64 {
        let (pair, width) = (self.pairs[index], self.width);
        let ends = [pair.sender as usize, pair.receiver as usize];
        for (side, replica) in ends.into_iter().enumerate() {
            let (counted, message) = (
                self.place_prices(problem, replica),
                &self.messages[(2 * index + side) * width..][..width],
            );
            let beliefs = &self.beliefs[replica * width..][..width];
            for (without, node) in self.mplp.without[side]
                .iter_mut()
                .zip(domains.of(replica).iter().map(|&node| usize::from(node)))
            {
                *without = beliefs[node] + counted * self.places.prices[node] - message[node];
            }
        }
        let effort = self.mplp.update(problem, domains, &pair);
        for (side, replica) in ends.into_iter().enumerate() {
            let (message, beliefs) = (
                &mut self.messages[(2 * index + side) * width..][..width],
                &mut self.beliefs[replica * width..][..width],
            );
            let news = self.mplp.with[side]
                .iter()
                .zip(&*self.mplp.without[side])
                .map(|(with, without)| with - without);
            for (new, node) in news.zip(domains.of(replica).iter().map(|&node| usize::from(node))) {
                beliefs[node] += new - core::mem::replace(&mut message[node], new);
            }
        }
        effort
    }

    /// Sets the prices, and returns the bound, which is infinite if the replicas outnumber the places.
    pub fn bound(&mut self, problem: &Problem, domains: &Domains, effort: &mut u64) -> f64 {
        let capacity = |node: usize, kind: usize| problem.network.capacity[node * PER_NODE + kind];
        let replicas = domains.replicas();
        for node in 0..self.width {
            self.places.capacity[node] = (capacity(node, SLOTS) / UNIT).min(replicas as i64) as u32;
        }
        self.price_memory(problem, domains, effort);
        self.places.clear();
        let counted = |&replica: &usize| !problem.graph.op_of(replica).is_external();
        let fits =
            (0..replicas).filter(counted).all(|replica| self.places.add(self.beliefs, replica));
        *effort += core::mem::take(&mut self.places.effort) / 4;
        if !fits {
            return f64::INFINITY;
        }
        (0..replicas).for_each(|replica| self.find_least(problem, domains, replica));
        let rent = |node: usize| {
            self.places.prices[node] * f64::from(self.places.capacity[node])
                + self.memory_prices[node] * capacity(node, MEMORY) as f64
        };
        self.constant + self.least[..replicas].iter().map(|least| least[0]).sum::<f64>()
            - (0..self.width).map(rent).sum::<f64>()
    }

    #[inline]
    fn priced(&self, problem: &Problem, replica: usize, node: usize) -> f64 {
        self.beliefs[replica * self.width + node]
            + self.place_prices(problem, replica) * self.places.prices[node]
    }

    fn find_least(&mut self, problem: &Problem, domains: &Domains, replica: usize) {
        let beliefs =
            domains.of(replica).iter().map(|&node| self.priced(problem, replica, node.into()));
        self.least[replica] = beliefs.fold([f64::INFINITY; 2], |[first, second], belief| {
            if belief < first { [belief, first] } else { [first, min(second, belief)] }
        });
    }

    /// Node by node, moves the price of memory to where those who would pay it just fit.
    fn price_memory(&mut self, problem: &Problem, domains: &Domains, effort: &mut u64) {
        let (replicas, memory) =
            (domains.replicas(), |replica: usize| problem.graph.op_of(replica).memory as f64);
        let total: f64 = (0..replicas).map(memory).sum();
        if (0..self.width)
            .all(|node| total <= problem.network.capacity[node * PER_NODE + MEMORY] as f64)
        {
            return;
        }
        *effort += (replicas * self.width / 2) as u64;
        (0..replicas).for_each(|replica| self.find_least(problem, domains, replica));
        for node in 0..self.width {
            let (old, mut count) = (self.memory_prices[node], 0);
            for replica in (0..replicas).filter(|&replica| domains.of(replica).len() > 1) {
                let (belief, [first, second]) =
                    (self.priced(problem, replica, node), self.least[replica]);
                let bid =
                    old + (if belief <= first { second } else { first } - belief) / memory(replica);
                if bid > 0.0 && bid < f64::INFINITY {
                    self.bids[count] = [bid, memory(replica)];
                    count += 1;
                }
            }
            let new = clearing_price(
                &mut self.bids[..count],
                domains.spare(problem, node, MEMORY) as f64,
            );
            self.memory_prices[node] = new;
            for replica in (0..replicas).filter(|_| new != old) {
                let mattered = self.priced(problem, replica, node) <= self.least[replica][1];
                self.beliefs[replica * self.width + node] += (new - old) * memory(replica);
                if mattered || self.priced(problem, replica, node) < self.least[replica][1] {
                    self.find_least(problem, domains, replica);
                }
            }
        }
    }

    /// Closes each node that would raise the last bound by more than `slack`.
    pub fn tighten(&mut self, problem: &Problem, domains: &mut Domains, depth: usize, slack: f64) {
        for replica in 0..domains.replicas() {
            domains.retain(replica, depth, |_, node| {
                let keep = self.priced(problem, replica, node) - self.least[replica][0] <= slack;
                if !keep {
                    self.beliefs[replica * self.width + node] = f64::INFINITY;
                }
                keep
            });
        }
    }

    /// The node that the last bound took for a replica.
    pub fn choice(&self, problem: &Problem, domains: &Domains, replica: usize) -> usize {
        let open = || domains.of(replica).iter().map(|&node| usize::from(node));
        let cheapest =
            || open().find(|&node| self.priced(problem, replica, node) <= self.least[replica][0]);
        let assigned =
            self.places.column_of(replica).filter(|&node| domains.is_open(replica, node));
        assigned.or_else(cheapest).or_else(|| open().next()).unwrap_or(0)
    }
}

/// The highest bid that does not fit whole, or zero if all do.
fn clearing_price(mut bids: &mut [[f64; 2]], mut capacity: f64) -> f64 {
    if bids.iter().map(|bid| bid[1]).sum::<f64>() <= capacity {
        return 0.0;
    }
    while let Some(highest) =
        (0..bids.len()).max_by(|&one, &other| bids[one][0].total_cmp(&bids[other][0]))
    {
        bids.swap(0, highest);
        capacity -= bids[0][1];
        if capacity < 0.0 {
            return bids[0][0];
        }
        bids = &mut bids[1..];
    }
    0.0
}
