//! Building, searching and simulating work in the caller's memory alone.

use edgedag_core::spec::{Grouping, Node, Operator, Stream};
use edgedag_core::{
    Algorithm, Builder, Error, Model, Options, Problem, Simulation, SimulationOptions, Sizes,
    Solver,
};

const NODES: u32 = 9;
const STAGES: u32 = 8;

fn sizes() -> Sizes {
    let mut sizes = Sizes::new(NODES, STAGES + 1, STAGES);
    sizes.extra_replicas = STAGES;
    sizes
}

fn pipeline(model: Model, memory: &mut [u64]) -> Result<Problem<'_>, Error> {
    let mut builder = Builder::new(sizes(), memory)?;
    for index in 1..=NODES {
        let mut node = Node::new(500.0 * f64::from(index), 50.0, 50.0);
        node.max_operators = Some(3);
        builder.add_node(&node)?;
    }
    let mut previous = builder.add_operator(&Operator::source(40.0, 2_000.0))?;
    for stage in 0..STAGES {
        let mut operator = Operator::new(5.0, 1_000.0);
        (operator.replicas, operator.inputs, operator.join) =
            (1 + stage % 2, 1 + stage / 7, stage == 4);
        let mut stream = Stream::new(previous, builder.add_operator(&operator)?);
        stream.grouping = Grouping::LocalOrShuffle;
        builder.add_stream(&stream)?;
        previous = stream.to;
    }
    builder.finish(model)
}

#[test]
fn nothing_is_allocated() {
    let [mut tables, mut search, mut simulate] = [0; 3].map(|_| vec![0; 1 << 16]);
    let counted = allocation_counter::measure(|| {
        for model in [Model::Thesis, Model::Queued] {
            let problem = pipeline(model, &mut tables).unwrap();
            for algorithm in [Algorithm::Auto, Algorithm::Gwo, Algorithm::Greedy] {
                let mut options = Options::default();
                (options.algorithm, options.evaluations, options.simulations) =
                    (algorithm, Some(300), 1);
                let mut solver = Solver::new(&problem, &options, &mut search).unwrap();
                let best = solver.solve().unwrap();
                let mut simulation = Simulation::new(
                    &problem,
                    best.placement,
                    &SimulationOptions::default(),
                    &mut simulate,
                )
                .unwrap();
                assert!(simulation.run().unwrap().latency.is_some());
            }
        }
    });
    assert_eq!(counted.count_total, 0);
    assert_eq!(
        allocation_counter::measure(|| drop(std::hint::black_box(Box::new(1)))).count_total,
        1,
        "the counter works"
    );
}

#[test]
fn the_size_asked_for_is_exactly_enough() {
    let words = sizes().problem_words().unwrap();
    let mut tables = vec![u64::MAX; words];
    assert_eq!(
        pipeline(Model::Queued, &mut tables[1..]).err(),
        Some(Error::WorkspaceTooSmall { needed_words: words })
    );
    let problem = pipeline(Model::Queued, &mut tables).unwrap();
    let options = Options::default();
    let words = Solver::words(&problem, &options, 0);
    let mut memory = vec![u64::MAX; words];
    assert_eq!(
        Solver::new(&problem, &options, &mut memory[1..]).err(),
        Some(Error::WorkspaceTooSmall { needed_words: words })
    );
    assert!(Solver::new(&problem, &options, &mut memory).is_ok());
}

#[test]
fn spare_or_dirty_memory_never_changes_a_plan() {
    let mut tables = vec![0; sizes().problem_words().unwrap()];
    let (problem, options) = (pipeline(Model::Queued, &mut tables).unwrap(), Options::default());
    let mut tight = vec![0; Solver::words(&problem, &options, 64)];
    let mut roomy = vec![0x5555_5555_5555_5555; 100 * tight.len()];
    let mut first = Solver::new(&problem, &options, &mut tight).unwrap();
    assert_eq!(
        first.solve().unwrap(),
        Solver::new(&problem, &options, &mut roomy).unwrap().solve().unwrap()
    );
}
