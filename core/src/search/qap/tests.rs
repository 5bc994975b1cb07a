//! Tests of whole islands, and the problems that the tests of their parts share.

extern crate std;

use super::*;
use crate::fixtures::{Draft, Vec, memory};
use crate::spec::{Ends, Link, Node, Operator, Stream};
use crate::{Model, OperatorId};
use std::boxed::Box;

/// One operator to a node, with streams and links whose figures span three orders of magnitude.
/// Unless it is `symmetric`, the latency and the speed between two nodes depend on the direction.
pub(super) fn skewed(operators: usize, nodes: usize, symmetric: bool, seed: u64) -> Draft {
    let (mut draft, mut rng) = (Draft::default(), Rng::new(seed, 0));
    let mut figure = || libm::pow(1e3, rng.fine_unit());
    for to in 0..nodes {
        let mut node = Node { max_operators: Some(1), ..Node::new(1e3, 1e3, 1e3) };
        if !symmetric {
            (node.mips, node.bandwidth_in_mbps, node.latency_out_ms) =
                (10.0 * figure(), figure(), figure());
        }
        draft.nodes.push(node);
        let link = |from| Link::new(Ends::Nodes(NodeId::at(from), NodeId::at(to)), figure());
        draft.links.extend((0..to).map(link));
    }
    let bytes = if symmetric { 0.0 } else { 1e4 };
    draft.operators.push(Operator::source(1.0, bytes));
    for to in 1..operators {
        draft.operators.push(Operator::new(1.0, bytes));
        for from in to.saturating_sub(3)..to {
            let stream = Stream::new(OperatorId::at(from), OperatorId::at(to));
            draft.streams.push(Stream { weight: figure(), ..stream });
        }
    }
    draft
}

/// A search whose matrix is loaded with operator `i` on node `i`.
pub(super) fn prepared(draft: &Draft) -> (Space<'static, 'static>, Memetic<'static>) {
    let problem = &*Box::leak(Box::new(draft.build(Model::Thesis)));
    let space = Space::for_test(problem, &(0..draft.operators.len() as u32).collect::<Vec<_>>());
    let mut memetic = Memetic::carve(&mut Arena::new(memory(1 << 16)), problem);
    assert!(Tables::suit(problem) && memetic.prepare(&space, 0));
    (space, memetic)
}

/// The evaluator's cost of a placement.
pub(super) fn exact(space: &mut Space, at: &[u16]) -> f64 {
    let placement: Vec<_> = at.iter().map(|&node| NodeId::at(node.into())).collect();
    space.evaluator.at.copy_from_slice(&placement);
    space.evaluator.recount();
    space.evaluator.score().goal as f64
}

/// The least cost over all orders of `at[first..]`, whose first nodes are the placement.
fn least(space: &mut Space, at: &mut [u16], first: usize) -> f64 {
    let placed = space.evaluator.at.len();
    if first == placed {
        return exact(space, &at[..placed]);
    }
    let costs = (first..at.len()).map(|other| {
        at.swap(first, other);
        let cost = least(space, at, first + 1);
        at.swap(first, other);
        cost
    });
    costs.fold(f64::MAX, f64::min)
}

/// The best placement of an island of so many runs, which starts from the origin.
fn island(space: &mut Space, memetic: &mut Memetic, number: u64, runs: usize) -> Vec<u16> {
    let mut finalists = ElitePool::carve(&mut Arena::new(memory(64)), 1, memetic.origin.len());
    let origin: Vec<_> = memetic.origin.iter().map(|&node| NodeId::at(node.into())).collect();
    memetic.begin_island(&origin, Rng::new(1, number));
    for _ in 0..runs {
        while memetic.sweep(space, &mut finalists, 0.0) == Step::Running {}
    }
    let (score, best) = finalists.get(0).unwrap();
    assert!(score.is_feasible());
    compact(best).collect()
}

#[test]
fn an_island_finds_the_optimum_of_a_skewed_problem() {
    for seed in 0..8 {
        let (mut space, mut memetic) = prepared(&skewed(7, 8, seed % 2 == 0, seed));
        let best = island(&mut space, &mut memetic, 0, 100);
        let optimum = least(&mut space, &mut [0, 1, 2, 3, 4, 5, 6, 7], 0);
        assert_eq!(exact(&mut space, &best), optimum, "seed {seed}");
    }
}

#[test]
fn an_island_does_not_depend_on_the_islands_before_it() {
    let draft = skewed(30, 40, false, 1);
    let (mut space, mut memetic) = prepared(&draft);
    island(&mut space, &mut memetic, 0, 12);
    island(&mut space, &mut memetic, 1, 12);
    let (mut fresh_space, mut fresh) = prepared(&draft);
    island(&mut fresh_space, &mut fresh, 1, 12);
    assert_eq!(memetic.matrix.at, fresh.matrix.at);
    assert_eq!(memetic.state[0].rng.next(), fresh.state[0].rng.next());
}

#[test]
fn the_only_node_with_room_is_chosen_however_remote_it_is() {
    let mut draft = skewed(4, 6, true, 1);
    draft.nodes[..5].iter_mut().for_each(|node| node.memory_mb = 100.0);
    draft.nodes[5].latency_in_ms = 1e6;
    draft.operators[3].memory_mb = 101.0;
    let (mut space, mut memetic) = prepared(&draft);
    assert_eq!(island(&mut space, &mut memetic, 0, 1)[3], 5);
}

#[test]
fn a_start_with_two_replicas_on_a_node_gives_way_to_the_origin() {
    let (_, mut memetic) = prepared(&skewed(3, 4, true, 1));
    memetic.begin_island(&[NodeId(3), NodeId(2), NodeId(3)], Rng::default());
    assert_eq!(memetic.matrix.at, [0, 1, 2]);
}
