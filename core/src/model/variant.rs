//! A copy of a problem with other replica counts, rates or machines.

use super::Problem;
use super::graph::Graph;
use super::network::{CPU, DOWNLINK, IN, MEMORY, OUT, PER_NODE, PER_SITE, SLOTS, UPLINK};
use crate::arena::Arena;
use crate::fixed::UNLIMITED;
use crate::{Error, Item, NodeId, Resource, Subject};

/// What is supposed to have happened to the cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scenario {
    /// A node runs nothing any more.
    Lost(NodeId),
    /// A node, a site or a link has twice as much of something. For `Cpu`, each core is twice as fast.
    Doubled(Subject, Resource),
}

/// How a copy differs.
pub(crate) struct Variation<'v> {
    /// None may be above the original's.
    pub counts: &'v [u16],
    pub rate_factor: f64,
    pub scenario: Option<Scenario>,
    /// Hops with a price get a limit too high to matter, so that their traffic is counted.
    pub hop_prices: &'v [f64],
    pub priority: &'v dyn Fn(usize) -> f32,
}

impl<'a> Problem<'a> {
    pub(crate) fn variant_words(&self) -> usize {
        Arena::measure(|arena| self.copy(arena))
    }

    fn copy<'m>(&self, arena: &mut Arena<'m>) -> Problem<'m>
    where
        'a: 'm,
    {
        let graph = Graph {
            ops: arena.copy(self.graph.ops),
            edges: arena.copy(self.graph.edges),
            inflows: arena.copy(self.graph.inflows),
            incident: arena.copy(self.graph.incident),
            pins: arena.copy(self.graph.pins),
            owner: arena.copy(self.graph.owner),
        };
        Problem { network: self.network.copy(arena), graph, ..*self }
    }

    pub(crate) fn variant<'m>(
        &self,
        variation: &Variation,
        memory: &'m mut [u64],
    ) -> Result<Problem<'m>, Error>
    where
        'a: 'm,
    {
        let mut arena = Arena::new(memory);
        let mut copy = self.copy(&mut arena);
        arena.check()?;
        copy.set_counts(variation.counts)?;
        for source in copy.graph.ops.iter_mut().filter(|op| op.is_source()) {
            source.arrivals *= variation.rate_factor;
        }
        for control in copy.graph.edges.iter_mut().filter(|edge| edge.is_control()) {
            control.weight *= variation.rate_factor;
        }
        for (hop, _) in copy
            .network
            .hops
            .iter_mut()
            .zip(variation.hop_prices)
            .filter(|(_, price)| **price > 0.0)
        {
            hop.inverse_speed = hop.inverse_speed.max(1);
        }
        copy.derive_summary();
        variation.scenario.map_or(Ok(()), |scenario| copy.suppose(scenario))?;
        copy.derive_prices(variation.priority)?;
        Ok(copy)
    }

    fn set_counts(&mut self, counts: &[u16]) -> Result<(), Error> {
        let (graph, mut first) = (&mut self.graph, 0);
        if graph.ops.iter().map(|op| &op.replica_count).eq(counts) {
            return Ok(());
        }
        for (index, (op, &count)) in graph.ops.iter_mut().zip(counts).enumerate() {
            (op.first_replica, op.replica_count) = (first, count);
            graph.owner[op.replicas()].fill(index as u16);
            first += count;
        }
        graph.owner = &mut core::mem::take(&mut graph.owner)[..first.into()];
        for edge in graph.edges.iter_mut() {
            edge.attach(&graph.ops[usize::from(edge.from)], &graph.ops[usize::from(edge.to)]);
        }
        graph.link()
    }

    fn suppose(&mut self, scenario: Scenario) -> Result<(), Error> {
        let network = &mut self.network;
        let double = |capacity: &mut i64| *capacity = capacity.saturating_mul(2);
        match scenario {
            Scenario::Lost(node) => {
                network.check_node(node)?;
                network.capacity[node.index() * PER_NODE + SLOTS] = 0;
                return Ok(());
            }
            Scenario::Doubled(Subject::Node(id), resource) => {
                network.check_node(id)?;
                let node = &mut network.nodes[id.index()];
                let (kind, inverse_speed) = match resource {
                    Resource::Cpu => (CPU, &mut node.inverse_mips),
                    Resource::BandwidthOut => (UPLINK, &mut node.access[OUT].inverse_speed),
                    Resource::BandwidthIn => (DOWNLINK, &mut node.access[IN].inverse_speed),
                    Resource::Memory => (MEMORY, &mut 0),
                    _ => (SLOTS, &mut 0),
                };
                *inverse_speed /= 2;
                double(&mut network.capacity[id.index() * PER_NODE + kind]);
                return Ok(());
            }
            Scenario::Doubled(Subject::Site(id), resource) => {
                network.check_site(id)?;
                let kinds = [Resource::BandwidthIn, Resource::BandwidthOut, Resource::Medium];
                let kind = kinds.iter().position(|&kind| kind == resource).unwrap_or(PER_SITE - 1);
                network.sites[id.index()].inverse_speed[kind] /= 2;
                double(&mut network.capacity[network.site_resource(id.index(), kind)]);
            }
            Scenario::Doubled(Subject::Link(ends), _) => {
                for hop in network.hops_of(ends)?.into_iter().flatten() {
                    network.hops[hop].inverse_speed = network.hops[hop].inverse_speed.div_ceil(2);
                    double(&mut network.capacity[network.first_hop_resource + hop]);
                }
            }
            Scenario::Doubled(..) => return Err(Error::Unknown(Item::Options)),
        }
        network.derive_routes()
    }

    /// Takes `headroom` off the room of every core and link.
    pub(crate) fn leave_free(first_site_resource: usize, capacity: &mut [i64], headroom: f64) {
        let is_counted = |resource| resource < first_site_resource && resource % PER_NODE >= MEMORY;
        for (_, capacity) in capacity
            .iter_mut()
            .enumerate()
            .filter(|(resource, capacity)| !is_counted(*resource) && **capacity < UNLIMITED / 2)
        {
            *capacity -= (*capacity as f64 * headroom) as i64;
        }
    }
}
