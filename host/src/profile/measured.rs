//! The end-to-end latency that the profiler's traces measured, and the placement under which they did.

use super::component::Components;
use super::draft::Draft;
use super::record::Header;
use crate::model::diagnostic::quoted;
use crate::model::plan::Workers;
use crate::storm::find_host;
use crate::{Document, StoredPlan, significant};
use indexmap::IndexMap;

/// Traces are lost for a cause, such as a full connection, so those that are left are a biased sample.
const MAX_LOST_SHARE: f64 = 0.02;
/// Java 8 reads the time in whole milliseconds, so a trace may seem to come that much before it left.
const CLOCK_STEP_NS: f64 = 1e6;

/// The latency of a running topology, on a sample of its source messages.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MeasuredLatency {
    /// As the model defines it.
    pub mean_ms: f64,
    /// How many sampled messages reached a sink, by any path.
    pub samples: u64,
    /// Whether a component was held back by full queues. The time in those is then most of the
    /// latency, and no prediction from the measured rates holds.
    pub had_full_queues: bool,
}

pub(super) fn latency(components: &Components, draft: &mut Draft) -> Option<MeasuredLatency> {
    let all = || components.values();
    let [seen, lost, ended] = all().map(|one| one.total.traces).fold([0.0; 3], |sums, traces| {
        [sums[0] + traces.seen, sums[1] + traces.lost, sums[2] + traces.ended]
    });
    if lost > MAX_LOST_SHARE * seen {
        draft.remark(format!(
            "{lost} of {} traces were lost, so the measured latency leaves some paths out; between \
             workers they need dev.edgedag.profiler.Transport",
            seen + lost
        ));
    }
    let executors = all().flat_map(|component| &component.executors);
    let transits =
        executors.filter_map(|one| Some((one.activity.traces.least_transit_ns?, one.header)));
    let least = transits.min_by(|one, other| one.0.total_cmp(&other.0));
    if let Some((ns, header)) = least.filter(|&(ns, _)| ns < -CLOCK_STEP_NS) {
        draft.remark(format!(
            "the clock of {} is at least {} ms behind that of another host, so a latency measured \
             between them is off by as much",
            quoted(&header.host),
            significant(-ns / 1e6)
        ));
    }
    // The executors' records cover unequal times, so their sums are weighed as rates.
    let weight: f64 = all().map(|one| one.rate(|activity| activity.traces.weight)).sum();
    let weighted_ns: f64 = all().map(|one| one.rate(|activity| activity.traces.weighted_ns)).sum();
    let mean_ms = Some(weighted_ns / weight / 1e6).filter(|ms| ms.is_finite())?;
    let had_full_queues = all().any(super::saturation::was_held_back);
    Some(MeasuredLatency { mean_ms: significant(mean_ms), samples: ended as u64, had_full_queues })
}

/// Who ran each operator's replicas, in the order of their tasks.
pub(super) type Executors = IndexMap<String, Vec<Header>>;

pub(super) fn executors(components: &Components) -> Executors {
    let headers = components.iter().map(|(&name, component)| {
        (name.into(), component.executors.iter().map(|one| one.header.clone()).collect())
    });
    headers.collect()
}

/// An external operator is taken to be on its first node. There is none if a host is no node.
pub(super) fn placement(executors: &Executors, document: &Document) -> Option<StoredPlan> {
    let (mut plan, mut numbers) = (StoredPlan::default(), IndexMap::new());
    let mut ports = IndexMap::<&str, indexmap::IndexSet<Option<u32>>>::new();
    for operator in &document.operators {
        let seats: Vec<_> = match executors.get(&operator.name) {
            Some(headers) => {
                let node_of = |host| find_host(host, document.nodes.iter().map(|node| &*node.name));
                let seats = headers.iter().map(|header| {
                    let node = node_of(&header.host)?;
                    Some((node, ports.entry(node).or_default().insert_full(header.port).0 as u32))
                });
                seats.collect::<Option<_>>()?
            }
            None => {
                let node =
                    operator.nodes.as_ref().filter(|_| operator.external == Some(true))?.first()?;
                vec![(&**node, 0); operator.replicas.map_or(1, |replicas| replicas.most()) as usize]
            }
        };
        plan.placement
            .insert(operator.name.clone(), seats.iter().map(|seat| seat.0.into()).collect());
        numbers.insert(operator.name.clone(), seats.iter().map(|seat| seat.1).collect());
    }
    let is_divided = ports.values().any(|ports| ports.len() > 1);
    plan.workers = is_divided.then_some(Workers { numbers, prefer_node: true });
    Some(plan)
}
