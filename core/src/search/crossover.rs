//! Partition crossover (Whitley, Hains and Howe, 2009) takes from another placement whatever is better in it.
//!
//! Where two good placements differ, the differences fall into groups that hardly affect each
//! other. Each group is tried as a whole, so the result is usually better than both.

use super::moves::others;
use super::space::Space;
use crate::NodeId;
use crate::worklist::Worklist;

/// A replica's companions are sought among this many replicas of each neighbouring operator.
const MAX_LOOKS: usize = 64;
/// A crossover cannot be cut into steps, and a group can take time for every receiver of a local
/// stream or for every deadline. So with replicas or terms, the effort is limited to this much, and
/// this much more for each replica.
const MAX_EFFORT: (u64, u64) = (100_000, 50);

/// Improves `own`, which is the evaluator's placement. `seen` is empty before and after.
#[inline(never)]
pub(super) fn partition_crossover(
    space: &mut Space,
    own: &mut [NodeId],
    donor: &[NodeId],
    seen: &mut Worklist,
    shared_nodes: bool,
) {
    let graph = &space.problem().graph;
    let stop = space.evaluator.effort + MAX_EFFORT.0 + MAX_EFFORT.1 * graph.owner.len() as u64;
    let is_limited = graph.is_replicated() || !space.is_plain();
    for first in 0..own.len() {
        let is_spent = is_limited && space.evaluator.effort > stop;
        if is_spent || own[first] == donor[first] || seen.contains(first) {
            continue;
        }
        let (before, mut next) = (space.score(), Some(first));
        seen.push(first);
        while let Some(replica) = next {
            let (to, op) = (donor[replica], graph.op_of(replica));
            let mut join = |other: usize| {
                if own[other] != donor[other] {
                    seen.push(other);
                }
            };
            space.shift(replica, to);
            if space.evaluator.overload_at(to).1 > 0 {
                space.evaluator.residents.on(to).for_each(&mut join);
            }
            for &stream in graph.around(op).iter().filter(|_| shared_nodes) {
                // Those that end up beside it, or were beside it, have to come along.
                let tied = |&other: &usize| donor[other] == to || own[other] == own[replica];
                let others = others(graph, replica, stream);
                if others.len() > MAX_LOOKS && graph.edge(stream).is_local() {
                    space
                        .evaluator
                        .members(graph.owner[others.start], own[replica])
                        .take(MAX_LOOKS)
                        .for_each(&mut join);
                }
                others.take(MAX_LOOKS).filter(tied).for_each(&mut join);
            }
            next = seen.after(replica);
        }
        space.evaluator.settle();
        let is_better = space.score() < before;
        for replica in core::iter::successors(Some(first), |&replica| seen.after(replica)) {
            if is_better {
                own[replica] = donor[replica];
            }
            space.shift(replica, own[replica]);
        }
        space.evaluator.settle();
    }
    while seen.pop().is_some() {}
}
