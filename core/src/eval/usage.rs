//! What a placement needs of each resource, in the units of the problem file.

use super::Evaluator;
use super::terms::capacity::{BUSY, MISPLACED, SHARED, UNROUTED};
use crate::fixed::{UNIT, UNLIMITED, scale};
use crate::model::graph::Edge;
use crate::model::network::{PER_NODE, PER_SITE};
use crate::{NodeId, OperatorId, Resource, SiteId, StreamId, Subject};

/// The demand on one resource.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Usage {
    /// Whose resource.
    pub subject: Subject,
    /// Which resource.
    pub resource: Resource,
    /// What the placement needs. For a pin, tags or a route, 1.
    pub needed: f64,
    /// What there is, less what others use. It is infinite where there is no limit.
    pub available: f64,
    /// Whether the limit is broken.
    pub broken: bool,
    /// The number of the scenario in which this is so, unless it is the problem as it is stated.
    pub scenario: Option<u32>,
}

impl Usage {
    fn of(subject: Subject, resource: Resource, needed: i64, capacity: i64, broken: bool) -> Self {
        // Loads are rounded down as they are posted; six decimals hide that.
        let units = |amount: i64| ((amount + 500) / 1000) as f64 / (UNIT / 1000) as f64;
        let available = if capacity > UNLIMITED / 2 { f64::INFINITY } else { units(capacity) };
        Self { subject, resource, needed: units(needed), available, broken, scenario: None }
    }

    /// A limit that is broken.
    #[doc(hidden)]
    pub fn breach(subject: Subject, resource: Resource, needed: f64, available: f64) -> Self {
        Self { subject, resource, needed, available, broken: true, scenario: None }
    }

    fn missing(subject: Subject, resource: Resource) -> Self {
        Self::breach(subject, resource, 1.0, 0.0)
    }
}

/// A replica's time, its pin and its tags.
const PER_REPLICA: usize = 3;

impl Evaluator<'_, '_> {
    /// Every resource that the placement uses or lacks: of nodes, sites, links, replicas and
    /// streams, in that order.
    pub fn usage(&self) -> impl Iterator<Item = Usage> {
        let places = self.loads.load.len()
            + self.problem.replica_count() * PER_REPLICA
            + self.problem.graph.edges.len();
        (0..places).filter_map(|place| self.usage_at(place))
    }

    /// The limits that the placement breaks.
    pub fn violations(&self) -> impl Iterator<Item = Usage> {
        self.usage().filter(|usage| usage.broken)
    }

    /// Whether something gets more work than it can do, so that queues grow without end.
    pub fn is_saturated(&self) -> bool {
        use crate::model::network::{CPU, DOWNLINK, UPLINK};
        [CPU, UPLINK, DOWNLINK, SHARED, BUSY, UNROUTED]
            .iter()
            .any(|&kind| self.loads.excess[kind] > 0)
    }

    /// How many cores of its node a replica keeps busy.
    pub fn cores_of(&self, replica: usize) -> f64 {
        let (op, node) = (self.problem.graph.op_of(replica), self.at[replica]);
        let cpu = self.run(op, &self.parts(replica), node).cpu;
        scale(cpu, self.problem.network.node(node).inverse_mips) as f64 / UNIT as f64
    }

    fn usage_at(&self, place: usize) -> Option<Usage> {
        let Some(place) = place.checked_sub(self.loads.load.len()) else {
            return self.resource_usage(place);
        };
        match place.checked_sub(self.problem.replica_count() * PER_REPLICA) {
            None => self.replica_usage(place / PER_REPLICA, place % PER_REPLICA),
            Some(stream) => self.missing_route(stream),
        }
    }

    fn resource_usage(&self, index: usize) -> Option<Usage> {
        use Resource::*;
        let network = &self.problem.network;
        let load = Some(self.loads.load[index]).filter(|&load| load > 0)?;
        let (subject, resource, kind) =
            if let Some(hop) = index.checked_sub(network.first_hop_resource) {
                (Subject::Link(network.hops[hop].ends()), Bandwidth, SHARED)
            } else if let Some(at) = index.checked_sub(network.first_site_resource) {
                (
                    Subject::Site(SiteId::at(at / PER_SITE)),
                    [BandwidthIn, BandwidthOut, Medium][at % PER_SITE],
                    SHARED,
                )
            } else {
                let kind = index % PER_NODE;
                (
                    Subject::Node(NodeId::at(index / PER_NODE)),
                    [Cpu, BandwidthOut, BandwidthIn, Memory, Operators][kind],
                    kind,
                )
            };
        Some(Usage::of(
            subject,
            resource,
            load,
            network.capacity[index],
            self.loads.over(index, kind) > 0,
        ))
    }

    fn replica_usage(&self, replica: usize, which: usize) -> Option<Usage> {
        let graph = &self.problem.graph;
        let (op, node) = (graph.op_of(replica), self.at[replica]);
        let operator = OperatorId(graph.owner[replica].into());
        let subject =
            Subject::Replica { operator, replica: (replica - op.replicas().start) as u32, node };
        match which {
            0 => {
                let busy = self.run(op, &self.parts(replica), node).busy;
                (busy > 0).then(|| {
                    Usage::of(subject, Resource::Busy, busy, UNIT, busy > self.loads.busy_limit())
                })
            }
            _ if self.loads.excess[MISPLACED] == 0 => None,
            1 => (!graph.pin_allows(op, node)).then(|| Usage::missing(subject, Resource::Pin)),
            _ => (!self.problem.network.node(node).offers(op.tags))
                .then(|| Usage::missing(subject, Resource::Tags)),
        }
    }

    fn missing_route(&self, stream: usize) -> Option<Usage> {
        if self.loads.excess[UNROUTED] == 0 {
            return None;
        }
        let graph = &self.problem.graph;
        let edge = &graph.edges[stream];
        let slot = self.wide.slot(stream as u32);
        let may_lack =
            |&sender: &usize| slot.is_none_or(|slot| self.lacks_route(slot, self.at[sender]));
        let mut suspects = graph.sender(edge).replicas().filter(may_lack);
        let (from, to) = suspects.find_map(|sender| self.unrouted_pair(edge, sender))?;
        Some(Usage::missing(
            Subject::Stream { stream: StreamId::at(stream), from, to },
            Resource::Route,
        ))
    }

    fn unrouted_pair(&self, edge: &Edge, sender: usize) -> Option<(NodeId, NodeId)> {
        let op = self.problem.graph.receiver(edge);
        let (from, targets) = (self.at[sender], edge.targets(op));
        let stays_local = edge.is_local() && self.local_receivers(edge, sender).next().is_some();
        if stays_local || self.portion(edge, [sender, targets.start], 1).rate == 0 {
            return None;
        }
        if edge.is_nearest() {
            let to = self.at[self.nearest(edge, sender).first];
            return (!self.problem.network.path(from, to).exists).then_some((from, to));
        }
        // If all messages have the hot key, only the first receiver gets any.
        let reached =
            if edge.part(op, targets.end - 1, edge.ways(op)) > 0 { targets.len() } else { 1 };
        let unreached = self.at[targets][..reached]
            .iter()
            .find(|&&to| to != from && !self.problem.network.path(from, to).exists);
        unreached.map(|&to| (from, to))
    }
}
