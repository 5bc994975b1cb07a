//! A copy of a problem with other replica counts, rates, weights or machines.

use super::Problem;
use super::graph::Graph;
use super::keys::Key;
use super::network::{CPU, DOWNLINK, IN, MEMORY, OUT, PER_NODE, PER_SITE, SLOTS, UPLINK};
use super::requirements::{Requirements, Scenario};
use crate::arena::Arena;
use crate::fixed::UNLIMITED;
use crate::{Error, Item, Resource, Subject};

/// It has room for the template's replicas, and lends out a problem with fewer.
pub(crate) struct Variant<'a> {
    tables: Problem<'a>,
    replicas: usize,
}

impl<'a> Variant<'a> {
    /// Whether the requirements ask for anything but the template as it is.
    pub fn is_needed(requirements: &Requirements) -> bool {
        requirements.has_ranges()
            || requirements.has(Key::Priority)
            || requirements.scenario.is_some()
            || requirements.hop_prices.iter().any(|&price| price > 0.0)
    }

    pub fn carve(arena: &mut Arena<'a>, template: &'a Problem<'a>) -> Self {
        let graph = Graph {
            ops: arena.copy(template.graph.ops),
            edges: arena.copy(template.graph.edges),
            inflows: arena.copy(template.graph.inflows),
            incident: arena.copy(template.graph.incident),
            pins: arena.copy(template.graph.pins),
            owner: arena.copy(template.graph.owner),
            order: arena.copy(template.graph.order),
            #[cfg(feature = "dynamics")]
            dynamics: arena.copy(template.graph.dynamics),
            drafts: arena.take(template.operator_count()),
        };
        let tables = Problem { network: template.network.copy(arena), graph, ..*template };
        Self { tables, replicas: template.replica_count() }
    }

    pub fn into_problem(self) -> Problem<'a> {
        self.tables
    }

    /// Gives it the rates and speeds of a scenario. It must come first, if at all.
    pub fn enter(&mut self, requirements: &Requirements, scenario: usize) -> Result<(), Error> {
        requirements.scenarios.apply(scenario, requirements.template, &mut self.tables)
    }

    /// Applies what is supposed, and scales all rates. It must come once, before [`Self::set_counts`].
    pub fn adapt(&mut self, requirements: &Requirements, rate_factor: f64) -> Result<(), Error> {
        let Problem { graph, network, .. } = &mut self.tables;
        for source in graph.ops.iter_mut().filter(|op| op.is_source()) {
            source.arrivals *= rate_factor;
        }
        for control in graph.edges.iter_mut().filter(|edge| edge.is_control()) {
            control.weight *= rate_factor;
        }
        // Only the traffic on limited links is counted, so a priced link gets a limit too high to matter.
        let hops = network.hops.iter_mut().zip(requirements.hop_prices.iter());
        for (hop, _) in hops.filter(|(_, price)| **price > 0.0) {
            hop.inverse_speed = hop.inverse_speed.max(1);
        }
        self.tables.derive_summary();
        requirements.scenario.map_or(Ok(()), |scenario| self.tables.suppose(scenario))
    }

    /// Gives each operator a number of replicas, of which none may be above the template's.
    pub fn set_counts(
        &mut self,
        requirements: &Requirements,
        counts: impl Iterator<Item = u16>,
    ) -> Result<(), Error> {
        let (graph, mut first) = (&mut self.tables.graph, 0);
        for (index, (op, count)) in graph.ops.iter_mut().zip(counts).enumerate() {
            (op.first_replica, op.replica_count) = (first, count);
            graph.owner[op.replicas()].fill(index as u16);
            first += count;
        }
        for (edge, original) in graph.edges.iter_mut().zip(requirements.template.graph.edges.iter())
        {
            edge.form = original.form;
            edge.attach(&graph.ops[usize::from(edge.from)], &graph.ops[usize::from(edge.to)]);
        }
        self.replicas = first.into();
        let mut problem = self.lend();
        problem.graph.link()?;
        problem.derive_prices(&|operator| requirements.priority(operator))?;
        self.tables.scales = problem.scales;
        Ok(())
    }

    pub fn lend(&mut self) -> Problem<'_> {
        let Self { tables, replicas } = self;
        let mut graph = tables.graph.reborrow();
        graph.owner = &mut graph.owner[..*replicas];
        Problem {
            network: tables.network.reborrow(),
            graph,
            scales: tables.scales,
            runtime: tables.runtime,
            model: tables.model,
            has_external: tables.has_external,
            #[cfg(feature = "workers")]
            workers: tables.workers,
        }
    }
}

impl Problem<'_> {
    fn suppose(&mut self, scenario: Scenario) -> Result<(), Error> {
        let network = &mut self.network;
        let double = |capacity: &mut i64| *capacity = capacity.saturating_mul(2);
        match scenario {
            Scenario::Lost(node) => {
                network.check_node(node)?;
                network.capacity[node.index() * PER_NODE + SLOTS] = 0;
                return Ok(());
            }
            // The requirements see to these.
            Scenario::Doubled(Subject::Offer { node, .. }, Resource::Counted)
            | Scenario::Doubled(Subject::Node(node), Resource::Watts) => {
                return network.check_node(node);
            }
            Scenario::Doubled(Subject::Node(id), resource) => {
                network.check_node(id)?;
                let node = &mut network.nodes[id.index()];
                let kind = match resource {
                    Resource::Cpu => CPU,
                    Resource::BandwidthOut => UPLINK,
                    Resource::BandwidthIn => DOWNLINK,
                    Resource::Memory => MEMORY,
                    _ => SLOTS,
                };
                match kind {
                    CPU => node.inverse_mips /= 2,
                    UPLINK => node.access[OUT].inverse_speed /= 2,
                    DOWNLINK => node.access[IN].inverse_speed /= 2,
                    _ => {}
                }
                double(&mut network.capacity[id.index() * PER_NODE + kind]);
                network.derive_classes();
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

    /// Writes the capacities, with `headroom` taken off those of every core and link.
    pub(crate) fn write_limits(&self, headroom: f64, limits: &mut [i64]) {
        let network = &self.network;
        for (resource, (limit, &capacity)) in limits.iter_mut().zip(&*network.capacity).enumerate()
        {
            let is_counted =
                resource < network.first_site_resource && resource % PER_NODE >= MEMORY;
            let keeps_all = is_counted || capacity > UNLIMITED / 2;
            *limit = capacity - if keeps_all { 0 } else { (capacity as f64 * headroom) as i64 };
        }
    }
}
