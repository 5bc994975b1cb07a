//! Runs each hot loop once, 100,000 operations long, for `benches/instructions` to count.

use edgedag_benches::{moves, price_moves, problems, run_events};
use edgedag_core::{Ledger, Model, NodeId, Simulation};

fn main() {
    let model = if std::env::args().nth(1).as_deref() == Some("thesis") {
        Model::Thesis
    } else {
        Model::Queued
    };
    let ([_, (_, named)], mut tables) = (problems(), Vec::new());
    let problem = named.build(model, &mut tables).expect("a valid problem");
    // A fixed plan, so that a change to the search does not move the count.
    let placement: Vec<_> = PLACEMENT.into_iter().map(NodeId).collect();
    let [mut accounts, mut memory] = [0; 2].map(|_| vec![0; Simulation::words(&problem, 1024)]);
    let mut ledger = Ledger::new(&problem, &placement, &mut accounts).expect("a whole plan");
    std::hint::black_box(price_moves(&mut ledger, &moves(&problem)));
    run_events(&problem, &placement, &mut memory);
}

const PLACEMENT: [u32; 25] =
    [10, 11, 28, 22, 5, 32, 25, 20, 21, 4, 1, 26, 29, 15, 2, 8, 9, 31, 0, 7, 14, 23, 24, 6, 12];
