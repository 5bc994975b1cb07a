//! Draws the plain problem that features are added to: few enough placements to try them all, limits that
//! often bind, and up to three separate graphs that can become applications.
//!
//! Rates are odd figures, so that no load comes to exactly its limit.

use crate::draw::{pick, rarely};
use arbitrary::{Result, Unstructured};
use edgedag_host::Document;
use edgedag_host::document::{Grouping, Link, Node, Operator, Replicas, Routing, Site, Stream};

/// What the features need of the plain problem.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    /// Whether there must be several graphs, on nodes with little room.
    pub is_crowded: bool,
    /// Whether there may be windows and joins.
    pub may_wait: bool,
    /// Whether receivers should often have several replicas, which cannot all share a sender's node.
    pub is_wide: bool,
    /// Whether some node must stand at a site.
    pub has_sites: bool,
    /// Whether there should be far more placements than anyone could try.
    pub is_large: bool,
}

/// The name of an operator starts with that of its graph.
pub(super) fn graph_of(op: &Operator) -> &str {
    &op.name[..1]
}

pub(super) fn plain(u: &mut Unstructured, needs: Needs) -> Result<Document> {
    let mut document = Document::default();
    let (mut nodes, mut replicas) =
        pick(u, &[(3, 4), (3, 5), (4, 4), (2, 6), (3, 5), (4, 3), (3, 6)])?;
    if needs.is_large {
        (nodes, replicas) = (nodes + 5, replicas + 5);
    }
    cluster(u, nodes, needs, &mut document)?;
    let graphs = if needs.is_crowded { pick(u, &[2, 3, 3])? } else { pick(u, &[1, 1, 1, 2])? };
    for (index, name) in ["a", "b", "c"].into_iter().take(graphs).enumerate() {
        let share = replicas / (graphs - index) as u32;
        replicas -= share;
        graph(u, name, share, needs, &mut document)?;
    }
    rules(u, &mut document)?;
    Ok(document)
}

fn cluster(
    u: &mut Unstructured,
    nodes: usize,
    needs: Needs,
    document: &mut Document,
) -> Result<()> {
    let (sites, is_linked) = (pick(u, &[2, 3, 3 * usize::from(needs.has_sites)])?, u.ratio(2, 3)?);
    for index in 0..sites {
        let mut site = Site::default();
        site.name = format!("s{index}");
        (site.bandwidth_out_mbps, site.medium_mbps) =
            (rarely(u, 8, &[2.0])?, rarely(u, 8, &[4.0])?);
        document.sites.push(site);
    }
    for index in 0..nodes {
        let mut node = Node::default();
        node.name = format!("n{index}");
        (node.mips, node.cores) = (pick(u, &[1000.0, 450.0, 700.0, 2451.0])?, rarely(u, 3, &[2])?);
        node.bandwidth_in_mbps = pick(u, &[100.0, 3.0, 17.0])?;
        node.bandwidth_out_mbps = pick(u, &[100.0, 2.0, 23.0])?;
        (node.latency_in_ms, node.latency_out_ms) =
            (rarely(u, 2, &[1.0, 7.5])?, rarely(u, 2, &[2.0, 11.0])?);
        node.max_operators = match needs.is_crowded || needs.is_wide {
            true => Some(pick(u, &[1, 1, 2, 2, if needs.is_crowded { 1 } else { 3 }])?),
            false => rarely(u, 3, &[1, 2, 2, 3])?,
        };
        (node.memory_mb, node.used_mips, node.used_out_mbps) =
            (rarely(u, 4, &[300.0])?, rarely(u, 5, &[150.0])?, rarely(u, 8, &[0.7])?);
        // Quick nodes tend to cost more, so that latency has a price.
        node.cost_per_hour = Some(node.mips / 1000.0 * pick(u, &[1.0, 1.0, 0.7, 1.3, 2.0, 0.0])?);
        node.tags = rarely(u, 2, &["gpu"])?.map(|tag| vec![tag.into()]);
        if sites > 0 && (is_linked || index == 0 || u.ratio(3, 4)?) {
            node.site = Some(format!("s{}", u.choose_index(sites)?));
        }
        document.nodes.push(node);
    }
    let mut ends = Vec::new();
    if is_linked && sites > 0 {
        ends.push(("s0", "s1"));
        ends.extend(rarely(u, 4, &[("s1", "s0")])?);
        if sites == 3 {
            ends.extend(u.ratio(5, 6)?.then_some(("s1", "s2")));
            ends.extend(rarely(u, 2, &[("s2", "s0")])?);
        }
    }
    ends.extend(rarely(u, 3, &[("n0", "n1"), ("n1", "n0")])?);
    for (index, (from, to)) in ends.into_iter().enumerate() {
        let mut link = Link::default();
        (link.from, link.to) = (from.into(), to.into());
        // No two sets of these add up to the same, so the quickest chain is unique.
        link.latency_ms = Some(pick(u, &[0.0, 4.0, 20.0])? + f64::from(1 << index) / 64.0);
        (link.bandwidth_mbps, link.cost_per_gb) =
            (rarely(u, 2, &[1.5, 30.0])?, rarely(u, 2, &[0.5, 3.0])?);
        document.links.push(link);
    }
    Ok(())
}

fn graph(
    u: &mut Unstructured,
    name: &str,
    mut replicas: u32,
    needs: Needs,
    document: &mut Document,
) -> Result<()> {
    let has_acker = replicas > 2 && u.ratio(1, 6)?;
    replicas -= u32::from(has_acker);
    let mut names: Vec<String> = Vec::new();
    while replicas > 0 {
        let mut op = operator(u, document)?;
        op.name = format!("{name}{}", names.len());
        let is_source = names.is_empty() || (names.len() == 1 && replicas > 1 && u.ratio(1, 5)?);
        let counts: &[u32] = if needs.is_wide && !is_source { &[2, 2, 3] } else { &[1, 1, 1, 2] };
        let count = pick(u, counts)?.min(replicas);
        replicas -= count;
        (op.replicas, op.tasks) = (Some(Replicas::Count(count)), rarely(u, 5, &[count + 1])?);
        if is_source {
            op.rate_per_s = Some(pick(u, &[9.7, 3.7, 21.3])?);
        } else {
            let last = names.len() - 1;
            let other = rarely(u, 2, &[0])?.filter(|&other| other != last);
            for from in [last].into_iter().chain(other) {
                document.streams.push(stream(u, &names[from], &op.name)?);
            }
            match u.int_in_range(0..=11)? {
                0 if needs.may_wait => op.inputs = Some(3),
                1 if needs.may_wait => op.window_ms = Some(330.0),
                2 | 3 if needs.may_wait && other.is_some() => op.join = Some(true),
                _ => {}
            }
        }
        if u.ratio(1, if is_source { 2 } else { 7 })? {
            let pins =
                (0..pick(u, &[1, 1, 2])?).map(|_| Ok(u.choose(&document.nodes)?.name.clone()));
            op.nodes = Some(pins.collect::<Result<_>>()?);
            op.external = rarely(u, 2, &[true])?;
        }
        names.push(op.name.clone());
        document.operators.push(op);
    }
    let mut upkeep = Vec::new();
    if has_acker {
        let mut acker = Operator::default();
        (acker.name, acker.instructions_per_input_m) = (format!("{name}cker"), Some(5.0));
        upkeep.push((u.choose(&names)?.clone(), acker.name.clone()));
        upkeep.push((acker.name.clone(), names[0].clone()));
        document.operators.push(acker);
    } else if u.ratio(1, 3)? {
        upkeep.push((u.choose(&names)?.clone(), u.choose(&names)?.clone()));
    }
    for (from, to) in upkeep.into_iter().filter(|(from, to)| from != to) {
        let mut control = stream(u, &from, &to)?;
        (control.control, control.rate_per_s, control.weight) = (Some(true), Some(17.9), None);
        control.message_bytes = Some(pick(u, &[100.0, 6000.0])?);
        document.streams.push(control);
    }
    Ok(())
}

fn operator(u: &mut Unstructured, document: &Document) -> Result<Operator> {
    let mut op = Operator::default();
    op.instructions_m = Some(pick(u, &[2.0, 10.0, 17.0, 31.0])?);
    (op.instructions_per_input_m, op.blocking_ms) = (rarely(u, 4, &[3.0])?, rarely(u, 5, &[6.0])?);
    (op.outputs, op.routing) = (rarely(u, 5, &[0.3, 2.0])?, rarely(u, 2, &[Routing::Broadcast])?);
    (op.message_bytes, op.memory_mb) =
        (Some(pick(u, &[1000.0, 120.0, 9000.0])?), rarely(u, 3, &[64.0, 200.0])?);
    if u.ratio(1, 10)? {
        op.tags = document.nodes.iter().find_map(|node| node.tags.clone());
    }
    Ok(op)
}

fn stream(u: &mut Unstructured, from: &str, to: &str) -> Result<Stream> {
    use Grouping::*;
    let mut stream = Stream::default();
    (stream.from, stream.to, stream.weight) = (from.into(), to.into(), rarely(u, 5, &[0.4])?);
    stream.grouping = rarely(u, 2, &[Fields, All, Global, LocalOrShuffle, LocalOrShuffle])?;
    Ok(stream)
}

/// Adds at most one rule. It names no pinned operator, whose pins might contradict it.
fn rules(u: &mut Unstructured, document: &mut Document) -> Result<()> {
    let is_free = |op: &&mut Operator| op.nodes.is_none() && op.tags.is_none();
    let sites = std::collections::BTreeSet::from_iter(document.nodes.iter().flat_map(|n| &n.site));
    let mut free: Vec<_> = document.operators.iter_mut().filter(is_free).collect();
    if free.is_empty() {
        return Ok(());
    }
    let (one, other) = (u.choose_index(free.len())?, u.choose_index(free.len())?);
    let (name, is_kin) = (free[other].name.clone(), graph_of(free[one]) == graph_of(free[other]));
    let is_pair = free[one].replicas == Some(Replicas::Count(2));
    match u.int_in_range(0..=9)? {
        0 | 1 if one != other || is_pair => free[one].apart = Some(vec![name]),
        2 if one != other && is_kin => free[one].together = Some(vec![name]),
        3 if is_pair && sites.len() > 1 => free[one].min_sites = Some(2),
        4 if is_pair && sites.len() > 1 => free[one].max_per_site = Some(1),
        _ => {}
    }
    Ok(())
}
