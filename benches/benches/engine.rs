//! Throughput of the engine on one core: `cargo bench -p edgedag-benches`.

use criterion::{Criterion, Throughput};
use edgedag_benches::{EVENTS, moves, price_moves, problems, run_events, solve};
use edgedag_core::{Ledger, Model, Simulation};
use std::hint::black_box;
use std::time::Duration;

fn main() {
    let quick = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(2));
    let mut criterion = quick.sample_size(20).configure_from_args();
    for (streams, named) in problems() {
        for (name, model) in [("thesis", Model::Thesis), ("queued", Model::Queued)] {
            let mut tables = Vec::new();
            let problem = named.build(model, &mut tables).expect("a valid problem");
            let ((placement, tried), moves) = (solve(&problem), moves(&problem));
            let [mut accounts, mut memory] =
                [0; 2].map(|_| vec![0; Simulation::words(&problem, 1024)]);
            let mut ledger =
                Ledger::new(&problem, &placement, &mut accounts).expect("a whole plan");

            let mut group = criterion.benchmark_group(format!("{name}/{streams} streams"));
            group.throughput(Throughput::Elements(moves.len() as u64));
            group.bench_function("price a move", |bencher| {
                bencher.iter(|| price_moves(&mut ledger, &moves))
            });
            group.throughput(Throughput::Elements(1));
            group.bench_function("full evaluation", |bencher| {
                bencher.iter(|| ledger.place(black_box(&placement)))
            });
            group.throughput(Throughput::Elements(EVENTS));
            group.bench_function("event loop", |bencher| {
                bencher.iter(|| run_events(&problem, &placement, &mut memory))
            });
            group.throughput(Throughput::Elements(tried));
            group.bench_function("whole solve", |bencher| bencher.iter(|| solve(&problem)));
            group.finish();
        }
    }
    criterion.final_summary();
}
