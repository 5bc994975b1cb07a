//! The waiting terms of the queued model.
//!
//! A link is Pollaczek and Khinchine's single server: a message waits for the work of the flows
//! that share it. A node's cores are shared evenly among its running replicas. In both, an evenly
//! spaced flow does not wait for itself, except near saturation, where any jitter builds a queue.

use super::capacity::Loads;
use crate::eval::Evaluator;
use crate::eval::wide::Moments;
use crate::fixed::{self, MBIT_PER_BYTE, ONE, PS_PER_S, UNIT, scale};
use crate::model::Scales;
use crate::model::graph::{Edge, Op};
use crate::model::network::{CPU, PER_NODE};
use crate::model::variability::{NEARLY_FULL, spared};
use crate::{NodeId, Problem};
use bytemuck::{Pod, Zeroable};

/// A replica's weight at a core is capped, so that those of all replicas can be added.
const MAX_WEIGHT: f32 = (1u64 << 46) as f32;
/// Shares are summed with this many fewer binary places, so that many can be added.
const SHARE_SHIFT: u32 = 12;

/// Sums over the flows at one resource. It waits `weight · demand − own`, times a factor.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::eval) struct Queue {
    weight: i64,
    demand: i64,
    own: i64,
    pub wait: i64,
}

/// One flow's part in those sums.
pub(in crate::eval) struct Customer {
    weight: i64,
    demand: i64,
    own: i64,
}

impl Customer {
    /// The weight is its share of the latency, and the demand its traffic times the size of its bursts,
    /// relative to the largest.
    #[inline]
    pub fn on_wire(problem: &Problem, edge: &Edge, share: u64, traffic: u64) -> Self {
        let scales = &problem.scales;
        // A message meets its own size and half of the rest of its burst, and others meet the whole burst.
        let bytes = edge.bytes + scales.frame_bytes;
        let burst_bytes =
            edge.size as i64 as f32 * (2.0 / (MBIT_PER_BYTE * PS_PER_S)) as f32 - bytes;
        let demand_of =
            |bytes: f32| scale(traffic, (bytes / scales.largest_bytes * ONE as f32) as i64 as u64);
        let mut demand = demand_of(burst_bytes.max(bytes));
        let own = scale(scale(demand, share), edge.regularity.fixed());
        if let Some(cv) = problem.graph.size_cv(edge) {
            demand += demand_of(bytes * cv * cv);
        }
        Self { weight: (share >> SHARE_SHIFT) as i64, demand: demand as i64, own: own as i64 }
    }

    /// Several flows of one stream together. Each waits for itself only, and not for its siblings.
    #[inline]
    pub fn of_flows(problem: &Problem, edge: &Edge, flows: &Moments) -> Self {
        let whole = Self::on_wire(problem, edge, edge.share, edge.traffic);
        Self {
            weight: (scale(edge.share, flows.share) >> SHARE_SHIFT) as i64,
            demand: scale(whole.demand as u64, flows.rate) as i64,
            own: scale(whole.own as u64, flows.product) as i64,
        }
    }

    /// The weight is its weighted time on a core, and the demand its load. A replica never competes
    /// with itself for a core.
    #[inline]
    pub fn at_cpu(op: &Op, computing: u64, load: u64) -> Self {
        let computing = (computing as f32 * op.pattern().exposure()).min(MAX_WEIGHT) as i64 as u64;
        let own = (u128::from(computing) * u128::from(load)) >> 40;
        Self { weight: computing as i64, demand: load as i64, own: own.min(1 << 46) as i64 }
    }
}

#[inline]
fn utilisation(load: i64, capacity: i64) -> f32 {
    (load as f32 / capacity.max(1) as f32).min(NEARLY_FULL)
}

/// The weighted wait in a replica's own queue, given its weighted service time.
#[inline]
pub(in crate::eval) fn at_replica(op: &Op, service: i64, busy: i64, cap: f32) -> i64 {
    (service as f32 * op.pattern().wait(utilisation(busy, UNIT))).min(cap) as i64
}

/// The mean number of firings that wait for a replica.
pub(in crate::eval) fn backlog(op: &Op, busy: i64) -> f32 {
    let wait = at_replica(op, UNIT, busy, f32::MAX) as f32 / UNIT as f32;
    wait * utilisation(busy, UNIT)
}

impl Queue {
    #[inline]
    pub fn add(&mut self, customer: &Customer, sign: i64) {
        self.weight += sign * customer.weight;
        self.demand += sign * customer.demand;
        self.own += sign * customer.own;
    }

    pub fn at_link(&self, load: i64, capacity: i64, scales: &Scales) -> f32 {
        let weight = fixed::real(self.weight as u64) * (1 << SHARE_SHIFT) as f32;
        self.at_link_for(weight, self.own, load, capacity, scales)
    }

    #[inline]
    fn at_link_for(&self, weight: f32, own: i64, load: i64, capacity: i64, scales: &Scales) -> f32 {
        let (capacity, busy) = (capacity.max(1), utilisation(load, capacity));
        let met = weight * self.demand as f32 - own as f32 * spared(busy);
        let largest_time = scales.largest_bytes * (MBIT_PER_BYTE * PS_PER_S * UNIT as f64) as f32
            / capacity as f32;
        met / capacity as f32 * largest_time / (2.0 * (1.0 - busy))
    }
}

impl Loads<'_, '_> {
    #[inline]
    pub(in crate::eval) fn enqueue(&mut self, resource: usize, customer: &Customer, sign: i64) {
        self.queues[resource].add(customer, sign);
        self.stale.push(resource);
    }

    /// Posts a flow's traffic at a link, and under the queued model its place in the queue there.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(in crate::eval) fn carry(
        &mut self,
        resource: usize,
        kind: usize,
        traffic: u64,
        customer: Option<&Customer>,
        sign: i64,
    ) {
        self.charge(resource, kind, sign * traffic as i64);
        if let Some(customer) = customer {
            self.enqueue(resource, customer, sign);
        }
    }
}

impl Evaluator<'_, '_> {
    #[inline]
    pub(in crate::eval) fn reprice_queues(&mut self) {
        let network = &self.problem.network;
        while let Some(resource) = self.loads.stale.pop() {
            self.loads.changes.push_if_kept(resource);
            let shared = resource >= network.first_site_resource;
            let wait = if !shared && resource % PER_NODE == CPU {
                let Queue { weight, own, .. } = self.loads.queues[resource];
                self.at_cores(resource, weight, own)
            } else {
                self.loads.queues[resource].at_link(
                    self.loads.load[resource],
                    network.capacity[resource],
                    &self.problem.scales,
                )
            };
            let wait = wait.clamp(0.0, self.problem.scales.wait_cap) as i64;
            let change = wait - core::mem::replace(&mut self.loads.queues[resource].wait, wait);
            self.loads.waiting += change;
            self.loads.shared_waiting += if shared { change } else { 0 };
        }
    }

    /// What one message of a flow waits at a link. The customer must have the whole share.
    pub(in crate::eval) fn wait_at_link(&self, resource: usize, customer: &Customer) -> f32 {
        let (load, capacity) = (self.loads.load[resource], self.problem.network.capacity[resource]);
        let queue = &self.loads.queues[resource];
        queue.at_link_for(1.0, customer.own, load, capacity, &self.problem.scales).max(0.0)
    }

    /// What one firing of a replica waits for a core.
    pub(in crate::eval) fn wait_at_cores(&self, node: NodeId, customer: &Customer) -> f32 {
        self.at_cores(node.index() * PER_NODE + CPU, customer.weight, customer.own).max(0.0)
    }

    #[inline]
    fn at_cores(&self, resource: usize, weight: i64, own: i64) -> f32 {
        let node = NodeId::at(resource / PER_NODE);
        let cores = u32::from(self.problem.network.node(node).cores);
        if self.residents.count(node) <= cores as usize {
            return 0.0;
        }
        let (queue, capacity) =
            (&self.loads.queues[resource], self.problem.network.capacity[resource].max(1));
        let busy = utilisation(queue.demand, capacity);
        let others_busy = power(busy, cores - 1);
        let met = weight as f32 * queue.demand as f32 - own as f32 * (1u64 << 40) as f32;
        met / (capacity.max(queue.demand)) as f32 * others_busy / (1.0 - others_busy * busy)
    }
}

fn power(mut base: f32, mut exponent: u32) -> f32 {
    let mut result = 1.0;
    while exponent > 0 {
        result *= if exponent & 1 == 1 { base } else { 1.0 };
        base *= base;
        exponent >>= 1;
    }
    result
}
