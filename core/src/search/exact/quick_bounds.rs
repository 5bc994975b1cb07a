//! Quick proofs: a cost that no plan goes below, and problems that no plan can fit.

use crate::fixed::{UNIT, scale};
use crate::model::graph::{Graph, Op};
use crate::model::network::{CPU, MEMORY, PER_NODE, SLOTS};
use crate::search::space::Space;
use crate::{NodeId, Problem};

/// The least inverse speed of the nodes on which a replica of `op` may be.
fn least_inverse_mips(space: &Space, op: &Op, fastest: u64) -> u64 {
    let problem = space.problem();
    let inverse_speed = |node: NodeId| problem.inverse_mips(op, node);
    let fastest = problem.graph.at_best(op, fastest);
    let kept = op
        .replicas()
        .filter(|&replica| space.is_fixed(replica))
        .map(|replica| inverse_speed(space.evaluator.at[replica]));
    let pinned =
        problem.graph.pins_of(op).iter().map(|pin| inverse_speed(NodeId(pin.node.into()))).min();
    let open =
        op.replicas().any(|replica| !space.is_fixed(replica)).then(|| pinned.unwrap_or(fastest));
    kept.chain(open).min().unwrap_or(fastest)
}

fn fastest(problem: &Problem) -> u64 {
    problem.network.nodes.iter().map(|node| node.inverse_mips).min().unwrap_or(0)
}

/// Each operator on its fastest node, plus the transfers between replicas that cannot move.
pub(in crate::search) fn lower_bound(space: &mut Space) -> i64 {
    let problem = space.problem();
    let (graph, fastest) = (&problem.graph, fastest(problem));
    space.evaluator.effort +=
        (graph.edges.len() + graph.owner.len() + graph.pins.len() + problem.node_count()) as u64;
    let running = graph.ops.iter().map(|op| {
        let cost =
            scale(scale(op.work, least_inverse_mips(space, op, fastest)) + op.blocking, op.share);
        // The replicas' parts are rounded, and may add up to a little less than the whole.
        if op.replica_count == 1 {
            cost
        } else {
            (cost - (cost >> 14)).saturating_sub(op.replica_count.into())
        }
    });
    let settled = |op: &Op| {
        Some(op.replicas().start).filter(|&first| op.replica_count == 1 && space.is_fixed(first))
    };
    let transfers = graph.edges.iter().filter_map(|edge| {
        let (from, to) = (settled(graph.sender(edge))?, settled(graph.receiver(edge))?);
        Some(scale(
            problem.network.transfer(edge.size, space.evaluator.at[from], space.evaluator.at[to]),
            edge.share,
        ))
    });
    running.chain(transfers).sum::<u64>() as i64
}

/// Whether an operator fits nowhere even alone, or the application needs more than the whole
/// cluster has. The margins cover the rounding of each replica's part.
pub(in crate::search) fn is_hopeless(space: &mut Space) -> bool {
    let (problem, loads) = (space.problem(), &space.evaluator.loads);
    let capacity = |kind: usize| {
        (0..problem.node_count()).map(move |node| loads.limit(node * PER_NODE + kind, kind) as u64)
    };
    let [most_cpu, most_memory] = [CPU, MEMORY].map(|kind| capacity(kind).max().unwrap_or(0));
    let exceeds =
        |needed: u64, capacity: u64| needed - (needed >> 14) > capacity.saturating_add(1 << 16);
    let fastest = fastest(problem);
    let fits_nowhere = |op: &Op| {
        let replicas = u64::from(op.replica_count);
        let cpu = (op.cpu + op.upkeep) / replicas;
        let busy = scale(cpu, least_inverse_mips(space, op, fastest)) + op.blocked() / replicas;
        op.has_unmet_tags()
            || exceeds(busy, loads.busy_limit() as u64)
            || exceeds(problem.graph.at_best(op, cpu), most_cpu)
            || op.memory > most_memory
    };
    let total = |kind: usize, each: fn(&Graph, &Op) -> u64| {
        exceeds(
            problem.graph.ops.iter().map(|op| each(&problem.graph, op)).sum(),
            capacity(kind).fold(0, u64::saturating_add),
        )
    };
    problem.graph.ops.iter().any(fits_nowhere)
        || total(CPU, |graph, op| graph.at_best(op, op.cpu + op.upkeep))
        || total(MEMORY, |_, op| op.memory * u64::from(op.replica_count))
        || total(SLOTS, |_, op| {
            if op.is_external() { 0 } else { u64::from(op.replica_count) * UNIT as u64 }
        })
}
