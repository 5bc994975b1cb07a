//! The engine's hot paths as workloads, shared by the criterion benchmarks and the instruction count.

use edgedag_core::{Ledger, NodeId, Options, Problem, Simulation, SimulationOptions, Solver};
use edgedag_host::Recipe;

/// The thesis's two graphs of 25 operators on 33 nodes, each with its number of streams.
pub fn problems() -> [(usize, edgedag_host::Problem); 2] {
    [5, 6].map(|graph| {
        let recipe = Recipe::thesis(graph, 1).expect("a cell of the grid");
        (recipe.streams, recipe.generate().expect("a valid recipe"))
    })
}

/// Searches compactly, since a proof would end it after few moves. Returns the plan and the moves tried.
pub fn solve(problem: &Problem) -> (Vec<NodeId>, u64) {
    let mut options = Options::default();
    options.compact = true;
    let mut memory = vec![0; Solver::words(problem, &options, 1024)];
    let mut solver = Solver::new(problem, &options, &mut memory).expect("valid options");
    let placement = solver.solve().expect("enough memory").placement.to_vec();
    (placement, solver.evaluations())
}

/// Relocations in an order too long for a branch predictor to learn.
pub fn moves(problem: &Problem) -> Vec<(usize, NodeId)> {
    let states = std::iter::successors(Some(1u64), |state| {
        Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1))
    });
    let pick = |bits: u64, count: usize| (bits & 0xffff) as usize % count;
    let to_move = |state| {
        (
            pick(state >> 32, problem.replica_count()),
            NodeId(pick(state >> 48, problem.node_count()) as u32),
        )
    };
    states.map(to_move).take(100_000).collect()
}

/// Prices each move without making it.
#[inline(never)]
pub fn price_moves(ledger: &mut Ledger, moves: &[(usize, NodeId)]) -> f64 {
    moves.iter().map(|&(replica, to)| ledger.price(replica, to).expect("a valid move")).sum()
}

/// The events in one call of [`run_events`].
pub const EVENTS: u64 = 100_000;

/// Simulates exactly [`EVENTS`] events.
#[inline(never)]
pub fn run_events(problem: &Problem, placement: &[NodeId], memory: &mut [u64]) {
    let mut options = SimulationOptions::default();
    (options.events, options.precision) = (EVENTS, 0.0);
    let summary = Simulation::new(problem, placement, &options, memory)
        .and_then(|mut simulation| simulation.run());
    assert_eq!(summary.expect("a stable plan").events, EVENTS);
}
