//! Valid problems through moves, search and simulation, held to the oracle.
#![no_main]

use arbitrary::{Result, Unstructured};
use edgedag_core::Model;
use edgedag_oracle::{Shape, check_moves, check_planner, check_search, check_simulation, problem};

fn run(u: &mut Unstructured) -> Result<()> {
    let (model, check) = (*u.choose(&[Model::Thesis, Model::Queued])?, u.int_in_range(0..=3)?);
    let (drawn, mut tables) = (problem(u, Shape::default())?, Vec::new());
    let engine = drawn.build(model, &mut tables).expect("a drawn problem is valid");
    match check {
        0 => check_moves(u, drawn.document(), &engine),
        1 => check_search(u, drawn.document(), &engine),
        2 => check_planner(u, &engine),
        _ => check_simulation(u, &engine),
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = run(&mut Unstructured::new(bytes));
});
