//! Seeded property tests over problems that use every key.

use arbitrary::Unstructured;
use edgedag_core::{
    Algorithm, Ledger, Model, NodeId, Options, Problem, Simulation, SimulationOptions, Solver,
    Step, Verdict,
};
use edgedag_host::{Document, Recipe, Settings, Source};
use edgedag_oracle::{
    Shape, check_moves, check_planner, check_search, check_simulation, pending, placement, problem,
    seeded_bytes,
};

const MODELS: [Model; 2] = [Model::Thesis, Model::Queued];

fn for_each_problem(
    count: u64,
    shape: Shape,
    models: &[Model],
    mut check: impl FnMut(&mut Unstructured, &Document, &Problem),
) {
    for seed in 0..count {
        let bytes = seeded_bytes(seed);
        let mut u = Unstructured::new(&bytes);
        let drawn = problem(&mut u, shape).unwrap();
        for &model in models {
            check(&mut u, drawn.document(), &drawn.build(model, &mut Vec::new()).unwrap());
        }
    }
}

#[test]
fn incremental_cost_equals_a_recount_and_the_reference() {
    for_each_problem(600, Shape::default(), &MODELS, |u, document, engine| {
        check_moves(u, document, engine).unwrap()
    });
}

#[test]
fn wide_streams_equal_a_recount_and_the_reference() {
    let shape = Shape { nodes: 6, operators: 6, replicas: 70, joins: true };
    for_each_problem(150, shape, &MODELS, |u, document, engine| {
        check_moves(u, document, engine).unwrap()
    });
}

#[test]
fn links_without_transit_equal_the_reference() {
    for_each_problem(300, Shape::default(), &MODELS[..1], |u, document, _| {
        let mut document = document.clone();
        document.links.iter_mut().step_by(2).for_each(|link| link.transit = Some(false));
        let problem = edgedag_host::Problem::new(document).unwrap();
        let mut tables = Vec::new();
        let engine = problem.build(Model::Queued, &mut tables).unwrap();
        check_moves(u, problem.document(), &engine).unwrap();
        check_search(u, problem.document(), &engine).unwrap();
    });
}

#[test]
fn every_search_keeps_its_word() {
    for_each_problem(600, Shape::default(), &MODELS, |u, document, engine| {
        check_search(u, document, engine).unwrap()
    });
}

#[test]
fn the_planner_keeps_its_word() {
    for_each_problem(600, Shape::default(), &MODELS, |u, _, engine| {
        check_planner(u, engine).unwrap()
    });
}

#[test]
fn every_simulation_adds_up() {
    for_each_problem(1500, Shape::default(), &MODELS, |u, _, engine| {
        check_simulation(u, engine).unwrap()
    });
}

#[test]
fn simulated_mean_matches_the_closed_form_under_thesis() {
    let mut compared = 0;
    for_each_problem(
        400,
        Shape { joins: false, ..Shape::default() },
        &[Model::Thesis],
        |u, document, engine| {
            let (placement, mut options) =
                (placement(u, engine).unwrap(), SimulationOptions::default());
            (options.events, options.precision) = (400_000, 0.003);
            let mut memory = vec![0; Simulation::words(engine, 1 << 14)];
            let Ok(mut simulation) = Simulation::new(engine, &placement, &options, &mut memory)
            else {
                return;
            };
            let summary = simulation.run().unwrap();
            let (simulated, cost) = (
                summary.latency.unwrap().mean_ms - summary.breakdown.windows_ms,
                simulation.ledger().cost_ms(),
            );
            // Only the work for each message in a time window is estimated; the rest is exact.
            let estimated = document
                .operators
                .iter()
                .any(|op| op.window_ms.is_some() && op.instructions_per_input_m.is_some());
            let slack = if estimated { 1.5 } else { 0.001 } + 0.04 * cost;
            assert!(
                (simulated - cost).abs() <= slack,
                "{simulated} is not {cost}: {placement:?} of {}",
                document.to_text(edgedag_host::Format::Json)
            );
            compared += 1;
        },
    );
    assert!(compared > 150, "only {compared} placements were stable");
}

/// The least cost of all feasible placements.
fn exhaustive(engine: &Problem) -> Option<f64> {
    let (nodes, replicas) = (engine.node_count() as u64, engine.replica_count() as u32);
    let mut memory = vec![0; Ledger::words(engine)];
    let priced = (0..nodes.pow(replicas)).filter_map(|code| {
        let placement: Vec<_> =
            (0..replicas).map(|digit| NodeId((code / nodes.pow(digit) % nodes) as u32)).collect();
        let ledger = Ledger::new(engine, &placement, &mut memory).unwrap();
        ledger.is_feasible().then(|| ledger.cost_ms())
    });
    priced.min_by(f64::total_cmp)
}

fn auto_finds_the_optimum(document: &Document, engine: &Problem) -> Verdict {
    let mut options = Options::default();
    (options.judge, options.compact) = (false, true);
    let mut memory = vec![0; Solver::words(engine, &options, 0)];
    let mut solver = Solver::new(engine, &options, &mut memory).unwrap();
    let best = solver.solve().unwrap();
    assert_eq!(
        best.verdict.is_feasible().then_some(best.cost_ms),
        exhaustive(engine),
        "{}",
        document.to_text(edgedag_host::Format::Json)
    );
    best.verdict
}

#[test]
fn auto_equals_exhaustive_search_on_tiny_problems() {
    let mut verdicts = Vec::new();
    for_each_problem(
        200,
        Shape { nodes: 4, operators: 4, replicas: 2, joins: true },
        &MODELS,
        |_, document, engine| {
            verdicts.push(auto_finds_the_optimum(document, engine));
        },
    );
    assert!(verdicts.contains(&Verdict::Optimal) && verdicts.contains(&Verdict::Infeasible));
}

#[test]
fn packs_equal_exhaustive_search_where_auto_does_not_enumerate() {
    for seed in 0..6 {
        let mut recipe =
            if seed % 2 == 0 { Recipe::thesis(2, 1).unwrap() } else { Recipe::fog(5, 9) };
        (recipe.seed, recipe.nodes, recipe.pin_ends) = (seed, 9, false);
        let problem = recipe.generate().unwrap();
        for model in MODELS {
            let verdict = auto_finds_the_optimum(
                problem.document(),
                &problem.build(model, &mut Vec::new()).unwrap(),
            );
            assert!(verdict == Verdict::Feasible || seed % 2 == 1, "nothing was left to the packs");
        }
    }
}

/// At every step the bound is at most the optimum, and at the end it is the optimum.
fn exact_equals(optimum: Option<f64>, document: &Document, engine: &Problem) {
    let context = || document.to_text(edgedag_host::Format::Json);
    let mut options = Options::default();
    options.algorithm = Algorithm::Exact;
    let mut memory = vec![0; Solver::words(engine, &options, 0)];
    let mut solver = Solver::new(engine, &options, &mut memory).unwrap();
    while solver.step(50).unwrap() == Step::Running {
        // No time for the packs, so that the proof has to find the plan too.
        solver.hurry(1.0);
        let bound = solver.best().map_or(0.0, |best| best.lower_bound_ms);
        assert!(
            bound <= optimum.unwrap_or(f64::MAX),
            "{bound} is above {optimum:?}: {}",
            context()
        );
    }
    let best = solver.best().unwrap();
    let expected = if optimum.is_some() { Verdict::Optimal } else { Verdict::Infeasible };
    assert_eq!(best.verdict, expected, "{}", context());
    assert!(
        optimum.is_none_or(|optimum| (best.cost_ms - optimum).abs() <= 2e-8 * optimum),
        "{best:?} is not {optimum:?}: {}",
        context()
    );
}

#[test]
fn no_bound_is_ever_above_the_optimum() {
    let mut compared = 0;
    let shape = Shape { nodes: 9, operators: 7, replicas: 2, joins: true };
    for_each_problem(1200, shape, &MODELS, |_, document, engine| {
        // Enough placements to branch on, and few enough to try them all here.
        let free = document.operators.iter().filter(|op| op.nodes.is_none() && op.tags.is_none());
        let choices = |replicas: u32| (engine.node_count() as f64).powi(replicas as i32);
        if choices(free.map(|op| op.replicas.map_or(1, |replicas| replicas.most())).sum()) > 30.0
            && choices(engine.replica_count() as u32) < 70_000.0
        {
            exact_equals(exhaustive(engine), document, engine);
            compared += 1;
        }
    });
    assert!(compared > 300, "only {compared} were compared");
}

#[test]
fn bounds_hold_where_nodes_hold_one_and_where_they_go_by_site() {
    for seed in 0..8 {
        let mut recipe =
            if seed % 2 == 0 { Recipe::thesis(2, 2).unwrap() } else { Recipe::fog(3, 66) };
        (recipe.seed, recipe.nodes, recipe.pin_ends) =
            (seed, if seed % 2 == 0 { 9 } else { 66 }, seed % 4 == 1);
        let problem = recipe.generate().unwrap();
        for model in MODELS {
            let mut tables = Vec::new();
            let engine = problem.build(model, &mut tables).unwrap();
            exact_equals(exhaustive(&engine), problem.document(), &engine);
        }
    }
}

#[test]
fn the_messages_that_await_their_ack_agree_with_the_reference() {
    let chain = b"
operators:
  - {name: in, rate_per_s: 5, instructions_m: 1, message_bytes: 900, max_pending: 1}
  - {name: work, instructions_m: 9, blocking_ms: 120, message_bytes: 200}
  - {name: out, instructions_m: 3, blocking_ms: 120}
  - {name: acker}
streams:
  - {from: in, to: work}
  - {from: work, to: out}
  - {from: out, to: acker, control: true, rate_per_s: 5}
  - {from: acker, to: in, control: true, rate_per_s: 5}
";
    let chain = Document::read(&Source::new("chain.yaml", chain.into())).unwrap();
    let mut compared = 0;
    for_each_problem(200, Shape::default(), &[Model::Thesis], |u, cluster, _| {
        let mut document = cluster.clone();
        (document.operators, document.streams) = (chain.operators.clone(), chain.streams.clone());
        let (problem, mut tables) = (edgedag_host::Problem::new(document).unwrap(), Vec::new());
        let nodes = placement(u, &problem.build(Model::Thesis, &mut tables).unwrap()).unwrap();
        let named = chain.operators.iter().zip(&nodes);
        let named = named.map(|(operator, node)| {
            (&*operator.name, vec![Some(&*cluster.nodes[node.index()].name)])
        });
        let mut settings = Settings::default();
        (settings.model, settings.events) = (Model::Thesis, Some(1));
        let plan =
            problem.simulate(&problem.running_placement(named).unwrap(), &settings, &()).unwrap();
        if let [only] = &plan.violations[..] {
            let expected = pending(problem.document(), &nodes);
            assert!((only.needed / expected - 1.0).abs() < 1e-5, "{only:?} is not {expected}");
            compared += 1;
        }
    });
    assert!(compared > 50, "only {compared} were compared");
}
