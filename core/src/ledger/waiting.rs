//! The waiting terms of the queued model.
//!
//! A link is Pollaczek and Khinchine's single server: a message waits for the work of the flows
//! that share it. A node's cores are shared evenly among its running replicas. In both, an evenly
//! spaced flow does not wait for itself, except near saturation, where any jitter builds a queue.

use super::Ledger;
use super::accounts::Accounts;
use crate::NodeId;
use crate::fixed::{self, MBIT_PER_BYTE, ONE, PS_PER_S, UNIT, scale};
use crate::problem::Scales;
use crate::problem::graph::{Edge, Op};
use crate::problem::network::{CPU, PER_NODE};
use bytemuck::{Pod, Zeroable};

/// Beyond this utilisation waiting stops growing, and the penalty for overload takes over.
const NEARLY_FULL: f32 = 0.999;
/// Shares are summed with this many fewer binary places, so that many can be added.
const SHARE_SHIFT: u32 = 12;

/// Sums over the flows at one resource. It waits `weight · demand − own`, times a factor.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Queue {
    weight: i64,
    demand: i64,
    own: i64,
    pub wait: i64,
}

/// One flow's part in those sums.
pub(super) struct Customer {
    weight: i64,
    demand: i64,
    own: i64,
}

impl Customer {
    /// The weight is its share of the latency, and the demand its traffic times its message size,
    /// relative to the largest.
    #[inline]
    pub fn on_wire(scales: &Scales, edge: &Edge, share: u64, traffic: u64) -> Self {
        let relative_size = (edge.bytes + scales.frame_bytes) / scales.largest_bytes;
        let demand = scale(traffic, (relative_size * ONE as f32) as i64 as u64);
        let own = scale(scale(demand, share), u64::from(edge.regularity) * 0x1_0001_0001);
        Self { weight: (share >> SHARE_SHIFT) as i64, demand: demand as i64, own: own as i64 }
    }

    /// The weight is its weighted time on a core, and the demand its load. A replica never competes
    /// with itself for a core.
    #[inline]
    pub fn at_cpu(computing: u64, load: u64) -> Self {
        let own = (u128::from(computing) * u128::from(load)) >> 40;
        Self { weight: computing as i64, demand: load as i64, own: own.min(1 << 46) as i64 }
    }
}

#[inline]
fn utilisation(load: i64, room: i64) -> f32 {
    (load as f32 / room.max(1) as f32).min(NEARLY_FULL)
}

/// How much of an even flow's wait for itself is spared.
#[inline]
fn spared(utilisation: f32) -> f32 {
    let fourth = utilisation * utilisation * utilisation * utilisation;
    1.0 - fourth * fourth * fourth * fourth
}

/// The weighted wait in a replica's own queue, given its weighted service time.
#[inline]
pub(super) fn at_replica(op: &Op, service: i64, busy: i64, cap: f32) -> i64 {
    let busy = utilisation(busy, UNIT);
    let variation = 1.0 - op.firing_regularity() * spared(busy);
    (service as f32 * variation * busy / (2.0 * (1.0 - busy))).min(cap) as i64
}

/// The mean number of firings that wait for a replica.
pub(super) fn backlog(op: &Op, busy: i64) -> f32 {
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

    pub fn at_link(&self, load: i64, room: i64, scales: &Scales) -> f32 {
        let weight = fixed::real(self.weight as u64) * (1 << SHARE_SHIFT) as f32;
        self.at_link_for(weight, self.own, load, room, scales)
    }

    #[inline]
    fn at_link_for(&self, weight: f32, own: i64, load: i64, room: i64, scales: &Scales) -> f32 {
        let (room, busy) = (room.max(1), utilisation(load, room));
        let met = weight * self.demand as f32 - own as f32 * spared(busy);
        let largest_time =
            scales.largest_bytes * (MBIT_PER_BYTE * PS_PER_S * UNIT as f64) as f32 / room as f32;
        met / room as f32 * largest_time / (2.0 * (1.0 - busy))
    }
}

impl Accounts<'_> {
    #[inline]
    pub(super) fn enqueue(&mut self, resource: usize, customer: &Customer, sign: i64) {
        self.queues[resource].add(customer, sign);
        self.stale.push(resource);
    }
}

impl Ledger<'_> {
    #[inline]
    pub(super) fn reprice_queues(&mut self) {
        let network = &self.problem.network;
        while let Some(resource) = self.accounts.stale.pop() {
            let shared = resource >= network.first_site_resource;
            let wait = if !shared && resource % PER_NODE == CPU {
                let Queue { weight, own, .. } = self.accounts.queues[resource];
                self.at_cores(resource, weight, own)
            } else {
                self.accounts.queues[resource].at_link(
                    self.accounts.load[resource],
                    network.room[resource],
                    &self.problem.scales,
                )
            };
            let wait = wait.clamp(0.0, self.problem.scales.wait_cap) as i64;
            let change = wait - core::mem::replace(&mut self.accounts.queues[resource].wait, wait);
            self.accounts.waiting += change;
            self.accounts.shared_waiting += if shared { change } else { 0 };
        }
    }

    /// What one message of a flow waits at a link. The customer must have the whole share.
    pub(super) fn wait_at_link(&self, resource: usize, customer: &Customer) -> f32 {
        let (load, room) = (self.accounts.load[resource], self.problem.network.room[resource]);
        let queue = &self.accounts.queues[resource];
        queue.at_link_for(1.0, customer.own, load, room, &self.problem.scales).max(0.0)
    }

    /// What one firing of a replica waits for a core.
    pub(super) fn wait_at_cores(&self, node: NodeId, customer: &Customer) -> f32 {
        self.at_cores(node.index() * PER_NODE + CPU, customer.weight, customer.own).max(0.0)
    }

    #[inline]
    fn at_cores(&self, resource: usize, weight: i64, own: i64) -> f32 {
        let node = NodeId::at(resource / PER_NODE);
        let cores = self.problem.network.node(node).cores;
        if self.residents.count(node) <= cores as usize {
            return 0.0;
        }
        let (queue, room) =
            (&self.accounts.queues[resource], self.problem.network.room[resource].max(1));
        let busy = utilisation(queue.demand, room);
        let others_busy = power(busy, cores - 1);
        let met = weight as f32 * queue.demand as f32 - own as f32 * (1u64 << 40) as f32;
        met / (room.max(queue.demand)) as f32 * others_busy / (1.0 - others_busy * busy)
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
