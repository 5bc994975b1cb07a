//! What no plan can do: finish sooner than some time, or keep up with fewer replicas than some number.

use crate::arena::Arena;
use crate::fixed::{self, ONE, PS_PER_MS, UNIT, scale};
use crate::model::graph::Op;
use crate::spec::Grouping;
use crate::{NodeId, Problem};

/// With more steps than this, transfers are left out of the bound.
const MAX_STEPS: usize = 100_000_000;

fn width(problem: &Problem) -> usize {
    let nodes = problem.node_count();
    let steps = nodes
        .saturating_mul(nodes)
        .saturating_mul(problem.graph.edges.len() + problem.operator_count());
    if steps <= MAX_STEPS { nodes } else { 1 }
}

pub(crate) fn table_words(problem: &Problem) -> usize {
    (width(problem) + 1) * problem.operator_count()
}

fn least_inverse_mips(problem: &Problem, op: &Op) -> u64 {
    problem.choices_from(op, 0).map(|node| problem.inverse_mips(op, node)).min().unwrap_or(0)
}

/// The earliest finish of each operator, if no queue formed and each path could have its own best nodes.
/// It is zero for one that neither `is_wanted` nor leads to one that is.
pub(crate) fn earliest_finishes_ms<'m>(
    problem: &Problem,
    is_wanted: &dyn Fn(usize) -> bool,
    memory: &'m mut [u64],
) -> impl Iterator<Item = f64> + use<'m> {
    let (graph, width) = (&problem.graph, width(problem));
    let (windows_ms, earliest) =
        Arena::new(memory).take::<f64>(table_words(problem)).split_at_mut(graph.ops.len());
    // A count window fills soonest when one replica gets everything.
    crate::eval::window_waits(graph, &|_| 1, windows_ms);
    let in_order = (0..graph.ops.len()).map(|position| graph.ordered(position));
    // Until its turn comes, the first figure of an operator says whether it is needed.
    for index in in_order.clone().rev() {
        let mut streams = graph.outgoing_data(&graph.ops[index]).iter();
        let is_needed = is_wanted(index)
            || streams.any(|&stream| earliest[usize::from(graph.edge(stream).to) * width] > 0.0);
        earliest[index * width] = f64::from(u8::from(is_needed));
    }
    for index in in_order {
        if earliest[index * width] == 0.0 {
            continue;
        }
        let (op, window_ms) = (&graph.ops[index], windows_ms[index]);
        for (column, node) in (0..width).map(|column| (column, NodeId::at(column))) {
            let arrival = |edge: &crate::model::graph::Edge| {
                let from = earliest[usize::from(edge.from) * width..][..width].iter().enumerate();
                let transfer = |at| {
                    if width == 1 {
                        0
                    } else {
                        problem.network.transfer(edge.size, NodeId::at(at), node)
                    }
                };
                from.map(|(at, finish)| finish + transfer(at) as f64 / PS_PER_MS)
                    .fold(f64::INFINITY, f64::min)
            };
            let inverse_speed = if width == 1 {
                least_inverse_mips(problem, op)
            } else {
                problem.inverse_mips(op, node)
            };
            let own_ms =
                window_ms + (scale(op.work, inverse_speed) + op.blocking) as f64 / PS_PER_MS;
            earliest[index * width + column] = match width == 1 || problem.admits(op, node) {
                true => graph.incoming_data(op).map(arrival).fold(0.0, f64::max) + own_ms,
                false => f64::INFINITY,
            };
        }
    }
    earliest.chunks(width).map(|on_nodes| on_nodes.iter().copied().fold(f64::INFINITY, f64::min))
}

/// The fewest replicas of which the busiest, on the fastest node, is busy for less than `most` of its time.
pub(crate) fn fewest_replicas(problem: &Problem, op: &Op, most: f64) -> Option<u32> {
    let graph = &problem.graph;
    let busy_with =
        |cpu| (scale(cpu, least_inverse_mips(problem, op)) + op.blocked()) as f64 / UNIT as f64;
    // Each replica of a time window fires on its own timer, so only the work for each input is shared.
    let timed =
        if op.window() > 0 { busy_with(fixed::load(op.firings * op.instructions)) } else { 0.0 };
    let busy = (busy_with(op.cpu + op.upkeep) - timed).max(0.0);
    // The first replica's part of the work is what no count spreads, plus the rest over the count.
    let (mut unspread, mut spread) =
        (0.0, f64::from(u8::from(op.is_source() || op.arrivals == 0.0)));
    for edge in graph.incoming_data(op) {
        let part = graph.rate(edge) / op.arrivals;
        let [first, shared] = match edge.grouping() {
            Grouping::Global => [1.0, 0.0],
            Grouping::All if edge.tasks(op) == 0 => [1.0 / f64::from(op.replica_count), 0.0],
            _ => [edge.skew(), ONE - edge.skew()].map(|fraction| fixed::real(fraction).into()),
        };
        (unspread, spread) = (unspread + part * first, spread + part * shared);
    }
    let left = most - busy * unspread - timed / graph.active_replicas(op);
    let below =
        Some((busy * spread / left) as u32).filter(|&count| left > 0.0 && count < 65_535)?;
    // The busiest replica has a whole number of tasks. If even one is too much, more tasks are needed.
    let most_tasks = libm::ceil(f64::from(op.tasks) * left / (busy * spread)) as u32;
    Some(match most_tasks.saturating_sub(1) {
        0 => below + 1,
        each => u32::from(op.tasks).div_ceil(each),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Model;
    use crate::fixtures::{Draft, Vec, memory};

    #[test]
    fn the_bound_of_one_operator_takes_only_those_upstream() {
        let problem = Draft::pipeline(4, 2, 1, &[Grouping::Shuffle; 3]).build(Model::Queued);
        let bounds = |is_wanted: &dyn Fn(usize) -> bool| -> Vec<_> {
            earliest_finishes_ms(&problem, is_wanted, memory(table_words(&problem))).collect()
        };
        let rounded = |bounds: Vec<f64>| bounds.into_iter().map(|ms| libm::round(10.0 * ms));
        assert!(rounded(bounds(&|_| true)).eq([0.0, 25.0, 50.0, 75.0]));
        assert!(rounded(bounds(&|one| one == 2)).eq([0.0, 25.0, 50.0, 0.0]));
    }
}
