//! The engine as a contestant: prints, as JSON, when in CPU time it found each better plan.
//!
//! usage: trace PROBLEM auto|timed|exact|gwo|simulate|PART SEED SECONDS TARGET_MS
//!
//! An `auto` or `gwo` search that ends above the target starts again with twice the moves, and the
//! time adds up. A `timed` search is one search that fills the time, as under `--time-limit`. A PART
//! is a number from `edgedag_core::Part` or `compact`: one default search then runs without it.

use cpu_time::ThreadTime;
use edgedag_core::{
    Algorithm, Model, Options, Problem, Simulation, SimulationOptions, Solver, Step, Verdict,
};
use edgedag_host::Source;
use serde_json::{Value, json};
use std::error::Error;

/// A timed search aims to end by this part of its time, so that its last plan still counts.
const SEARCH_SHARE: f64 = 0.98;

type Outcome = Result<Value, Box<dyn Error>>;

fn search(
    problem: &Problem,
    mut options: Options,
    repeats: bool,
    seconds: f64,
    target: f64,
) -> Outcome {
    let (started, mut trace, mut best_cost, mut placement) =
        (ThreadTime::now(), Vec::new(), f64::MAX, Vec::new());
    let elapsed = || started.elapsed().as_secs_f64();
    let is_timed = options.evaluations == Some(u64::MAX);
    loop {
        let mut memory = vec![0; Solver::words(problem, &options, 0)];
        let mut solver = Solver::new(problem, &options, &mut memory)?;
        let (mut step, mut proven) = (Step::Running, false);
        while step == Step::Running && elapsed() < seconds && best_cost > target {
            if is_timed {
                solver.hurry((elapsed() / (SEARCH_SHARE * seconds)) as f32);
            }
            step = solver.step(if is_timed { 20_000 } else { 2_000 })?;
            proven = solver.best().is_some_and(|best| best.verdict == Verdict::Optimal);
            if let Some(best) =
                solver.best().filter(|best| best.verdict.is_feasible() && best.cost_ms < best_cost)
            {
                (best_cost, placement) =
                    (best.cost_ms, best.placement.iter().map(|node| node.0).collect());
                trace.push((elapsed(), best_cost));
            }
        }
        if proven || !repeats || step == Step::Running {
            return Ok(
                json!({"trace": trace, "placement": placement, "proven": proven, "seconds": elapsed()}),
            );
        }
        (options.seed, options.evaluations) = (options.seed + 1000, Some(2 * solver.evaluations()));
    }
}

fn simulate(problem: &Problem) -> Outcome {
    let (placement, mut options) =
        (edgedag_benches::solve(problem).0, SimulationOptions::default());
    (options.events, options.precision) = (5_000_000, 0.0);
    let (mut memory, started) = (vec![0; Simulation::words(problem, 1 << 14)], ThreadTime::now());
    let summary = Simulation::new(problem, &placement, &options, &mut memory)?.run()?;
    Ok(json!({
        "placement": placement.iter().map(|node| node.0).collect::<Vec<_>>(),
        "events_per_s": summary.events as f64 / started.elapsed().as_secs_f64(),
        "mean_ms": summary.latency.map(|latency| latency.mean_ms),
    }))
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, file, job, seed, seconds, target] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: trace PROBLEM JOB SEED SECONDS TARGET_MS".into());
    };
    let (named, mut tables) =
        (edgedag_host::Problem::read(&Source::open(file.as_ref())?)?, Vec::new());
    let problem =
        named.build(if job == "simulate" { Model::Queued } else { Model::Thesis }, &mut tables)?;
    let mut options = Options::default();
    options.seed = seed.parse()?;
    match job.as_str() {
        "auto" | "simulate" => {}
        "timed" => options.evaluations = Some(u64::MAX),
        "exact" => options.algorithm = Algorithm::Exact,
        "gwo" => options.algorithm = Algorithm::Gwo,
        "compact" => options.compact = true,
        part => options.without = part.parse()?,
    }
    let repeats = job == "auto" || job == "gwo";
    let result = if job == "simulate" {
        simulate(&problem)
    } else {
        search(&problem, options, repeats, seconds.parse()?, target.parse()?)
    };
    println!("{}", result?);
    Ok(())
}
