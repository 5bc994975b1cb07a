//! Turns bytes into a valid problem that may use every key.

use arbitrary::{Result, Unstructured};
use edgedag_host::document::{
    Arrivals, Grouping, Link, Node, Operator, Routing, Runtime, Site, Stream,
};
use edgedag_host::{Document, Problem};

/// Limits on what is drawn.
#[derive(Clone, Copy)]
pub struct Shape {
    /// The most nodes.
    pub nodes: usize,
    /// The most operators.
    pub operators: usize,
    /// The most replicas of one.
    pub replicas: u32,
    /// Whether there may be joins.
    pub joins: bool,
}

impl Default for Shape {
    fn default() -> Self {
        Self { nodes: 7, operators: 8, replicas: 3, joins: true }
    }
}

pub(crate) fn pick<T: Copy>(u: &mut Unstructured, choices: &[T]) -> Result<T> {
    u.choose(choices).copied()
}

/// One of `choices`, one time in `odds`.
pub(crate) fn rarely<T: Copy>(u: &mut Unstructured, odds: u8, choices: &[T]) -> Result<Option<T>> {
    Ok(if u.int_in_range(1..=odds)? == odds { Some(pick(u, choices)?) } else { None })
}

/// Draws a problem.
pub fn problem(u: &mut Unstructured, shape: Shape) -> Result<Problem> {
    let mut document = Document::default();
    cluster(u, shape, &mut document)?;
    application(u, shape, &mut document)?;
    if u.ratio(1, 3)? {
        let mut runtime = Runtime::default();
        (runtime.hop_ms, runtime.local_hop_ms) =
            (rarely(u, 2, &[0.5, 2.0])?, rarely(u, 2, &[0.1, 1.0])?);
        (runtime.frame_bytes, runtime.worker_memory_mb) =
            (rarely(u, 2, &[66.0])?, rarely(u, 2, &[100.0])?);
        document.runtime = Some(runtime);
    }
    Ok(Problem::new(document).expect("a drawn problem is valid"))
}

fn cluster(u: &mut Unstructured, shape: Shape, document: &mut Document) -> Result<()> {
    let (nodes, sites) = (u.int_in_range(1..=shape.nodes)?, u.int_in_range(0..=4usize)?);
    for index in 0..sites {
        let mut site = Site::default();
        site.name = format!("s{index}");
        site.bandwidth_in_mbps = rarely(u, 5, &[2.0, 40.0])?;
        site.bandwidth_out_mbps = rarely(u, 5, &[2.0, 40.0])?;
        site.medium_mbps = rarely(u, 5, &[4.0, 50.0])?;
        document.sites.push(site);
    }
    for index in 0..nodes {
        let mut node = Node::default();
        node.name = format!("n{index}");
        node.mips = pick(u, &[1000.0, 300.0, 2451.0, 12_000.0])?;
        node.bandwidth_in_mbps = pick(u, &[100.0, 3.0, 17.0, 1000.0])?;
        node.bandwidth_out_mbps = pick(u, &[100.0, 2.0, 23.0, 1000.0])?;
        (node.latency_in_ms, node.latency_out_ms) =
            (rarely(u, 2, &[1.0, 7.5])?, rarely(u, 2, &[2.0, 11.0])?);
        (node.cores, node.max_operators) = (rarely(u, 2, &[2, 4])?, rarely(u, 4, &[1, 2, 3, 0])?);
        (node.memory_mb, node.used_memory_mb) =
            (rarely(u, 3, &[256.0, 1024.0])?, rarely(u, 8, &[128.0])?);
        (node.used_mips, node.used_in_mbps, node.used_out_mbps) =
            (rarely(u, 8, &[250.0])?, rarely(u, 8, &[2.5])?, rarely(u, 8, &[2.5])?);
        node.tags = rarely(u, 2, &["gpu"])?.map(|tag| vec![tag.into()]);
        node.site = if sites > 0 { Some(format!("s{}", u.choose_index(sites)?)) } else { None };
        document.nodes.push(node);
    }
    let mut ends = Vec::new();
    for (prefix, count, most) in [('s', sites, 8), ('n', nodes, 2)] {
        for _ in 0..if count > 0 { u.int_in_range(0..=most)? } else { 0 } {
            let pair = [u.choose_index(count)?, u.choose_index(count)?]
                .map(|end| format!("{prefix}{end}"));
            if !ends.contains(&pair) && (prefix == 's' || pair[0] != pair[1]) {
                ends.push(pair);
            }
        }
    }
    for (index, [from, to]) in ends.into_iter().enumerate() {
        let mut link = Link::default();
        (link.from, link.to) = (from, to);
        // No two sets of these add up to the same, so the quickest chain is unique.
        link.latency_ms = Some(pick(u, &[0.0, 10.0, 45.0])? + f64::from(1 << index) / 1024.0);
        link.bandwidth_mbps = rarely(u, 3, &[1.0, 30.0])?;
        document.links.push(link);
    }
    Ok(())
}

fn application(u: &mut Unstructured, shape: Shape, document: &mut Document) -> Result<()> {
    let count = u.int_in_range(1..=shape.operators)?;
    for index in 0..count {
        let mut operator = Operator::default();
        operator.name = format!("v{index}");
        let senders = if index == 0 { 0 } else { pick(u, &[1, 1, 2, 2, 3, 0])? };
        for _ in 0..senders {
            let from = u.choose_index(index)?;
            document.streams.push(stream(u, from, index)?);
        }
        if senders == 0 {
            operator.rate_per_s = Some(pick(u, &[10.0, 3.7, 25.0])?);
            operator.arrivals = rarely(u, 2, &[Arrivals::Poisson])?;
        }
        operator.instructions_m = rarely(u, 2, &[2.0, 10.0, 40.0])?;
        (operator.instructions_per_input_m, operator.blocking_ms) =
            (rarely(u, 6, &[0.5])?, rarely(u, 6, &[3.0, 20.0])?);
        (operator.inputs, operator.outputs) =
            (rarely(u, 5, &[2, 5])?, rarely(u, 4, &[0.3, 2.0, 2.5])?);
        (operator.window_ms, operator.join) =
            (rarely(u, 8, &[50.0, 730.0])?, rarely(u, 6, &[shape.joins])?);
        operator.message_bytes = Some(pick(u, &[1000.0, 0.0, 120.0, 20_000.0])?);
        operator.routing = rarely(u, 2, &[Routing::Broadcast, Routing::RoundRobin, Routing::Hash])?;
        operator.replicas = if u.ratio(1, 3)? {
            Some(edgedag_host::document::Replicas::Count(u.int_in_range(1..=shape.replicas)?))
        } else {
            None
        };
        let replicas = operator.replicas.map_or(1, |replicas| replicas.most());
        operator.tasks = rarely(u, 4, &[replicas, replicas + 1, 3 * replicas - 1, 3 * replicas])?;
        operator.memory_mb = rarely(u, 3, &[64.0, 200.0])?;
        operator.tags = rarely(u, 12, &["gpu"])?.map(|tag| vec![tag.into()]);
        let pins =
            (0..pick(u, &[0, 0, 0, 1, 1, 3])?).map(|_| Ok(u.choose(&document.nodes)?.name.clone()));
        operator.nodes = Some(pins.collect::<Result<Vec<_>>>()?).filter(|pins| !pins.is_empty());
        operator.external = rarely(u, 4, &[operator.nodes.is_some()])?;
        dynamics(u, &mut operator)?;
        document.operators.push(operator);
    }
    for _ in 0..pick(u, &[0, 0, 1, 2])? {
        let (from, to) = (u.choose_index(count)?, u.choose_index(count)?);
        let mut upkeep = stream(u, from, to)?;
        (upkeep.control, upkeep.rate_per_s) = (Some(true), Some(pick(u, &[1.0, 30.0])?));
        document.streams.extend((from != to).then_some(upkeep));
    }
    Ok(())
}

fn dynamics(u: &mut Unstructured, operator: &mut Operator) -> Result<()> {
    (operator.work_cv, operator.size_cv) =
        (rarely(u, 5, &[0.5, 1.0, 2.0])?, rarely(u, 8, &[0.5, 1.0])?);
    if operator.rate_per_s.is_some() {
        operator.burst = rarely(u, 6, &[2.5, 8.0])?;
    }
    match (operator.window_ms, operator.inputs) {
        (Some(window_ms), _) => {
            operator.slide_ms = rarely(u, 3, &[window_ms / 2.0, window_ms / 5.0])?
        }
        (None, Some(_)) if operator.join != Some(true) => operator.slide = rarely(u, 3, &[1, 2])?,
        _ => return Ok(()),
    }
    (operator.lag_ms, operator.watermark_ms) =
        (rarely(u, 5, &[30.0, 400.0])?, rarely(u, 5, &[100.0])?);
    Ok(())
}

fn stream(u: &mut Unstructured, from: usize, to: usize) -> Result<Stream> {
    use Grouping::*;
    let mut stream = Stream::default();
    (stream.from, stream.to) = (format!("v{from}"), format!("v{to}"));
    (stream.weight, stream.message_bytes) =
        (rarely(u, 3, &[0.4, 1.5])?, rarely(u, 5, &[300.0, 9000.0])?);
    stream.grouping = rarely(u, 2, &[Fields, All, Global, LocalOrShuffle, LocalOrShuffle])?;
    if stream.grouping == Some(Fields) {
        stream.skew = rarely(u, 2, &[0.2, 1.0])?;
    }
    Ok(stream)
}
