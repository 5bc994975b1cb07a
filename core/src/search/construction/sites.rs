//! The sites at which it may pay to gather an application.

use crate::model::graph::Op;
use crate::model::network::{CPU, PER_NODE};
use crate::{NodeId, Problem, SiteId};

/// The site of the weightiest source that cannot run everywhere, that of the weightiest such sink,
/// and that of the strongest node. There are none unless sites are linked.
pub(super) fn promising(problem: &Problem) -> [Option<SiteId>; 3] {
    let network = &problem.network;
    if !network.has_site_links {
        return [None; 3];
    }
    let node_of_weightiest = |is_end: fn(&Op) -> bool| {
        let is_bound = |op: &&Op| is_end(op) && usize::from(op.choices) < problem.node_count();
        let weightiest = problem.graph.ops.iter().filter(is_bound).max_by_key(|op| op.share);
        weightiest.map(|op| problem.choice_from(op, 0))
    };
    let strongest = (0..problem.node_count())
        .max_by_key(|node| network.capacity[node * PER_NODE + CPU])
        .map(NodeId::at);
    [node_of_weightiest(Op::is_source), node_of_weightiest(Op::is_sink), strongest]
        .map(|node| node.or(strongest).map(|node| SiteId(network.node(node).site.into())))
}
