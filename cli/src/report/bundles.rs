//! Between which nodes each stream runs. All its senders that reach the same receivers make one bundle.

use super::Report;
use edgedag_host::document::{Grouping, Stream};
use indexmap::IndexMap;

/// Operators and nodes are given by their positions in the problem.
pub struct Bundle {
    pub from: usize,
    pub to: usize,
    pub senders: Vec<usize>,
    pub receivers: Vec<usize>,
}

/// The receivers that a sender prefers.
#[derive(PartialEq, Eq, Hash)]
enum Reach<'r> {
    Node(usize),
    Site(&'r str),
    All,
}

fn of_stream(report: &Report, stream: &Stream) -> Option<Vec<Bundle>> {
    let [from, to] =
        [&stream.from, &stream.to].map(|name| report.plan().placement.get_index_of(name));
    let (from, to) = from.zip(to).filter(|_| stream.control != Some(true))?;
    let nodes_of =
        |operator: usize| report.reasons.operators[operator].seats.iter().map(|seat| seat.node);
    let reaches = |node: usize| {
        let site = report.document.nodes[node].site.as_deref();
        let is_nearest = stream.grouping == Some(Grouping::Nearest);
        let is_local = is_nearest || stream.grouping == Some(Grouping::LocalOrShuffle);
        [
            is_local.then_some(Reach::Node(node)),
            site.filter(|_| is_nearest).map(Reach::Site),
            Some(Reach::All),
        ]
        .into_iter()
        .flatten()
    };
    let mut bundles = IndexMap::new();
    for node in
        nodes_of(to).take(if stream.grouping == Some(Grouping::Global) { 1 } else { usize::MAX })
    {
        for reach in reaches(node) {
            let empty = Bundle { from, to, senders: Vec::new(), receivers: Vec::new() };
            bundles.entry(reach).or_insert(empty).receivers.push(node);
        }
    }
    for node in nodes_of(from) {
        let index = reaches(node).find_map(|reach| bundles.get_index_of(&reach))?;
        bundles[index].senders.push(node);
    }
    Some(bundles.into_values().filter(|bundle| !bundle.senders.is_empty()).collect())
}

pub fn all(report: &Report) -> Vec<Bundle> {
    report
        .document
        .streams
        .iter()
        .filter_map(|stream| of_stream(report, stream))
        .flatten()
        .collect()
}
