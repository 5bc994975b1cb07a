//! The way between every two nodes as a table, for clusters small enough to have one.

use super::network::Network;
use crate::NodeId;

/// Calls `put` with the latency and the inverse speed from each node to each, row by row. Within a node they
/// are the local hop and zero. The latency is infinite where there is no route.
pub(crate) fn tabulate(network: &Network, mut put: impl FnMut(usize, usize, f64, f64)) {
    for from in 0..network.nodes.len() {
        for to in 0..network.nodes.len() {
            let path = network.path(NodeId::at(from), NodeId::at(to));
            match (from == to, path.exists) {
                (true, _) => put(from, to, network.local_hop as f64, 0.0),
                (_, true) => put(from, to, path.latency as f64, path.inverse_speed as f64),
                _ => put(from, to, f64::INFINITY, 0.0),
            }
        }
    }
}
