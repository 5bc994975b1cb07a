//! Building, pricing, searching, simulating and the wire format.

use crate::{file, near};
use edgedag_core::spec::{Ends, Link, Node, Operator, Runtime, Site, Stream};
use edgedag_core::wire::{Blob, Kind};
use edgedag_core::*;
use std::mem::MaybeUninit;

pub const GATE: NodeId = NodeId(0);
pub const SHED: NodeId = NodeId(1);
pub const SERVER: NodeId = NodeId(2);
pub const CAMERA: OperatorId = OperatorId(0);
pub const DETECT: OperatorId = OperatorId(1);
pub const STORE: OperatorId = OperatorId(2);
pub const UPLINK: Ends = Ends::Sites(SiteId(0), SiteId(1));

fn node(mips: f64, cores: u32, bandwidth_mbps: f64, site: u32) -> Node {
    let mut node = Node::new(mips, bandwidth_mbps, bandwidth_mbps);
    (node.cores, node.site) = (cores, Some(SiteId(site)));
    node
}

fn memory(words: usize) -> &'static mut [u64] {
    vec![0; words].leak()
}

/// The problem of `compat/inputs/farm.yaml`, with another rate and count for `detect`.
pub fn farm(rate_per_s: f64, replicas: u32) -> Result<Problem<'static>, Error> {
    let mut sizes = Sizes::new(3, 3, 2).with_pins(2);
    (sizes.sites, sizes.links, sizes.extra_replicas) = (2, 1, replicas - 1);
    let mut builder = Builder::new(sizes, memory(sizes.problem_words()?))?;
    assert_eq!(builder.add_site(&Site::default())?, SiteId(0));
    builder.add_site(&Site::default())?;
    assert_eq!(builder.add_node(&node(1_000.0, 2, 20.0, 0))?, GATE);
    builder.add_node(&node(2_000.0, 2, 20.0, 0))?;
    builder.add_node(&node(10_000.0, 4, 1_000.0, 1))?;
    builder.add_link(&Link::new(UPLINK, 10.0))?;
    let mut detect = Operator::new(40.0, 2_500.0);
    detect.replicas = replicas;
    builder.add_operator(&Operator::source(rate_per_s, 2_500.0))?;
    assert_eq!(builder.add_operator(&detect)?, DETECT);
    builder.add_operator(&Operator::new(0.0, 0.0))?;
    builder.add_pin(CAMERA, GATE)?;
    builder.add_pin(STORE, SERVER)?;
    builder.add_stream(&Stream::new(CAMERA, DETECT))?;
    assert_eq!(builder.add_stream(&Stream::new(DETECT, STORE))?, StreamId(1));
    builder.set_runtime(&Runtime::default())?;
    assert_eq!(builder.added(), sizes);
    builder.finish(Model::Thesis)
}

pub fn load(blob: &Blob, model: Model) -> Result<Problem<'static>, Error> {
    let sizes = blob.sizes()?;
    let mut builder = Builder::new(sizes, memory(sizes.problem_words()?))?;
    blob.describe(&mut builder)?;
    builder.finish(model)
}

fn ledger<'a>(problem: &'a Problem<'a>, placement: &[NodeId]) -> Result<Ledger<'a>, Error> {
    Ledger::new(problem, placement, memory(Ledger::words(problem)))
}

fn solver<'a>(problem: &'a Problem<'a>, options: &Options) -> Result<Solver<'a>, Error> {
    Solver::new(problem, options, memory(Solver::words(problem, options, 4096)))
}

/// A chain on nodes that each take two operators. It has far too many placements to try them all.
fn chain() -> Result<Problem<'static>, Error> {
    let sizes = Sizes::new(12, 20, 19);
    let mut builder = Builder::new(sizes, memory(sizes.problem_words()?))?;
    for nth in 1..=12 {
        let mut node = Node::new(500.0 * f64::from(nth), 50.0, f64::from(60 - 4 * nth));
        node.max_operators = Some(2);
        builder.add_node(&node)?;
    }
    let mut last = builder.add_operator(&Operator::source(5.0, 9_000.0))?;
    for nth in 1..20 {
        let operator = Operator::new(f64::from(1 + nth * 7 % 11), f64::from(nth * 5 % 13 * 900));
        let next = builder.add_operator(&operator)?;
        builder.add_stream(&Stream::new(last, next))?;
        last = next;
    }
    builder.finish(Model::Thesis)
}

#[test]
fn a_problem_describes_itself_and_follows_changes() -> Result<(), Error> {
    let mut problem = farm(10.0, 2)?;
    assert_eq!(problem.model(), Model::Thesis);
    assert_eq!((problem.node_count(), problem.site_count()), (3, 2));
    assert_eq!((problem.operator_count(), problem.replica_count()), (3, 4));
    assert_eq!(problem.replicas_of(DETECT), Some(1..3));
    assert_eq!(problem.replicas_of(OperatorId(3)), None);
    assert!(problem.sinks().eq([STORE]));
    near(problem.window_wait_ms(), 0.0);
    let placement = [GATE, SHED, SERVER, SERVER];
    near(ledger(&problem, &placement)?.cost_ms(), (32.0 + 15.0) / 2.0);

    problem.set_rate(CAMERA, 20.0)?;
    near(problem.firings_per_s(DETECT).unwrap(), 20.0);
    near(problem.stream_rate_per_s(StreamId(1)).unwrap(), 20.0);
    problem.set_link(&Link::new(UPLINK, 30.0))?;
    problem.set_node(SHED, &node(4_000.0, 2, 20.0, 0))?;
    near(ledger(&problem, &placement)?.cost_ms(), (42.0 + 35.0) / 2.0);
    let mut site = Site::default();
    site.medium_mbps = 0.1;
    problem.set_site(SiteId(0), &site)?;
    let broken: Vec<_> = ledger(&problem, &placement)?.violations().collect();
    assert_eq!(broken.len(), 1);
    assert_eq!(broken[0].subject, Subject::Site(SiteId(0)));
    assert_eq!(broken[0].resource, Resource::Medium);
    problem.set_model(Model::Queued)?;
    assert_eq!(problem.model(), Model::Queued);
    Ok(())
}

#[test]
fn faults_have_their_variants() -> Result<(), Error> {
    let mut sizes = Sizes::new(1, 3, 3);
    let needed_words = sizes.problem_words()?;
    let short = Builder::new(sizes, &mut []).err();
    assert_eq!(short, Some(Error::WorkspaceTooSmall { needed_words }));
    let mut builder = Builder::new(sizes, memory(needed_words))?;
    let error = builder.add_node(&Node::new(-1.0, 1.0, 1.0)).unwrap_err();
    assert!(matches!(error, Error::OutOfRange { key: "mips", .. }));
    assert_eq!(error.item(), Some(Item::Node(GATE)));
    assert!(error.to_string().contains("mips"));
    let node = Node::new(1.0, 1.0, 1.0);
    builder.add_node(&node)?;
    assert!(matches!(builder.add_node(&node), Err(Error::TooMany { limit: 1, .. })));
    builder.add_operator(&Operator::source(1.0, 0.0))?;
    builder.add_operator(&Operator::new(0.0, 0.0))?;
    assert_eq!(builder.add_pin(CAMERA, SHED), Err(Error::Unknown(Item::Node(SHED))));
    assert_eq!(builder.finish(Model::Queued).err(), Some(Error::Unfed(DETECT)));
    builder.add_operator(&Operator::new(0.0, 0.0))?;
    for (from, to) in [(CAMERA, DETECT), (DETECT, STORE), (STORE, DETECT)] {
        builder.add_stream(&Stream::new(from, to))?;
    }
    assert!(matches!(builder.finish(Model::Queued), Err(Error::Cycle(DETECT | STORE))));
    sizes.nodes = u32::MAX;
    assert!(matches!(sizes.problem_words(), Err(Error::TooMany { .. })));

    let problem = farm(10.0, 1)?;
    assert_eq!(ledger(&problem, &[GATE]).err(), Some(Error::PlacementLength { expected: 3 }));
    let mut options = Options::default();
    options.algorithm = Algorithm::Cloud;
    assert_eq!(options.check(&problem), Err(Error::NoCloud));
    let short = Solver::new(&problem, &Options::default(), &mut []).err();
    assert!(matches!(short, Some(Error::WorkspaceTooSmall { .. })));
    Ok(())
}

#[test]
fn a_ledger_prices_moves_and_lists_loads() -> Result<(), Error> {
    let problem = farm(10.0, 1)?;
    let mut ledger = ledger(&problem, &[GATE, GATE, SERVER])?;
    near(ledger.cost_ms(), 51.0);
    near(ledger.price(1, SERVER)?, 15.0 - 51.0);
    assert_eq!(ledger.placement(), [GATE, GATE, SERVER]);
    ledger.relocate(1, SHED)?;
    near(ledger.cost_ms(), 32.0);
    assert!(ledger.is_feasible() && !ledger.is_saturated());
    let is_cpu = |of: &Usage| (of.subject, of.resource) == (Subject::Node(SHED), Resource::Cpu);
    let cpu = ledger.usage().find(is_cpu).unwrap();
    near(cpu.needed, 400.0);
    near(cpu.available, 4_000.0);
    assert!(!cpu.broken);

    ledger.place(&[SHED, SHED, SERVER])?;
    assert!(!ledger.is_feasible());
    let broken: Vec<_> = ledger.violations().map(|of| (of.subject, of.resource.key())).collect();
    assert_eq!(broken, [(Subject::Replica { operator: CAMERA, replica: 0, node: SHED }, "nodes")]);
    Ok(())
}

#[test]
fn a_solver_proves_the_optimum_or_that_nothing_fits() -> Result<(), Error> {
    let (problem, overloaded) = (farm(10.0, 1)?, farm(300.0, 1)?);
    for algorithm in [Algorithm::Auto, Algorithm::Exact] {
        let mut options = Options::default();
        options.algorithm = algorithm;
        let mut solver = solver(&problem, &options)?;
        let best: Best = solver.solve()?;
        assert_eq!((best.placement, best.verdict), (&[GATE, SERVER, SERVER][..], Verdict::Optimal));
        near(best.cost_ms, 15.0);
        near(best.lower_bound_ms, 15.0);
        assert!(solver.is_solved() && !solver.is_searching());
        assert_eq!(self::solver(&overloaded, &options)?.solve()?.verdict, Verdict::Infeasible);
    }
    Ok(())
}

#[test]
fn every_algorithm_reports_the_cost_of_its_plan() -> Result<(), Error> {
    use Algorithm::*;
    let mut problem = farm(10.0, 2)?;
    for model in [Model::Thesis, Model::Queued] {
        problem.set_model(model)?;
        for algorithm in [Auto, Gwo, Greedy, RoundRobin, Cloud, Exact] {
            let mut options = Options::default();
            (options.algorithm, options.cloud, options.seed) = (algorithm, Some(SiteId(1)), 7);
            (options.wolves, options.rounds, options.simulations) = (5, 4, 1);
            let mut solver = solver(&problem, &options)?;
            let best = solver.solve()?;
            assert!(best.verdict.is_feasible() && best.lower_bound_ms <= best.cost_ms);
            near(best.cost_ms, ledger(&problem, best.placement)?.cost_ms());
        }
    }
    Ok(())
}

#[test]
fn a_plain_search_runs_in_steps_and_in_place() -> Result<(), Error> {
    let (problem, mut options) = (chain()?, Options::default());
    (options.compact, options.judge, options.evaluations) = (true, false, Some(20_000));
    assert!(options.is_plain(&problem));
    let mut place = MaybeUninit::uninit();
    let memory = memory(Solver::words(&problem, &options, 0));
    let search = Search::new_in(&mut place, &problem, &options, memory)?;
    assert_eq!(search.step(1)?, Step::Running);
    while search.step(500)? == Step::Running {
        assert!((0.0..=1.0).contains(&search.progress()));
    }
    assert!(search.best().unwrap().verdict.is_feasible());
    assert_eq!(search.best().unwrap(), solver(&problem, &options)?.solve()?);
    Ok(())
}

#[test]
fn lanes_find_the_plan_of_one_solver() -> Result<(), Error> {
    let (problem, mut options) = (chain()?, Options::default());
    (options.compact, options.evaluations) = (true, Some(400_000));
    let expected = solver(&problem, &options)?.solve()?.placement.to_vec();
    let [mut first, second] = [0, 1].map(|lane| {
        (options.lane, options.lanes) = (lane, 2);
        let mut solver = solver(&problem, &options).unwrap();
        while solver.is_searching() && solver.step(10_000).unwrap() == Step::Running {}
        solver
    });
    first.absorb(&second);
    assert_eq!(first.solve()?.placement, expected);
    Ok(())
}

#[test]
fn a_search_can_be_hurried_stopped_and_started_warm() -> Result<(), Error> {
    let (problem, mut options) = (chain()?, Options::default());
    options.evaluations = Some(u64::MAX);
    let mut hurried = solver(&problem, &options)?;
    let _ = hurried.step(10_000)?;
    hurried.hurry(1.0);
    assert_eq!(hurried.solve()?.placement.len(), 20);
    let mut stopped = solver(&problem, &options)?;
    stopped.stop();
    assert_eq!(stopped.best().unwrap().placement.len(), 20);

    let problem = farm(10.0, 2)?;
    for (keep, first) in [(true, GATE), (false, SERVER)] {
        let mut warm = solver(&problem, &Options::default())?;
        warm.start_from(&[GATE, GATE, NodeId::NONE, SERVER], keep)?;
        assert_eq!(warm.solve()?.placement, [GATE, first, SERVER, SERVER]);
    }
    Ok(())
}

#[test]
fn a_simulation_measures_the_closed_form() -> Result<(), Error> {
    let (problem, mut options) = (farm(10.0, 1)?, SimulationOptions::default());
    (options.seed, options.events, options.most_events, options.precision) = (3, 100_000, 0, 0.01);
    let (placement, words) = ([GATE, SHED, SERVER], Simulation::words(&problem, 16));
    let mut simulation = Simulation::new(&problem, &placement, &options, memory(words))?;
    assert_eq!(simulation.step(1)?, Step::Running);
    let summary: Summary = simulation.run()?;
    assert_eq!(summary, simulation.summary());
    assert!(summary.converged && summary.events > 0 && summary.simulated_s > 0.0);
    let latency: Latency = summary.latency.unwrap();
    for figure in [latency.mean_ms, latency.p50_ms, latency.p95_ms, latency.p99_ms] {
        near(figure, 32.0);
    }
    assert!(latency.deliveries > 0 && latency.ci95_ms < 0.32);
    let parts: Breakdown = summary.breakdown;
    near(parts.running_ms, 20.0);
    near(parts.wire_ms, 12.0);
    near(parts.waiting_ms + parts.windows_ms, 0.0);
    near(simulation.sink_latency(STORE).unwrap().mean_ms, 32.0);
    near(simulation.quantile_ms(0.9).unwrap(), 32.0);
    near(simulation.ledger().cost_ms(), 32.0);
    assert!((0.0..=1.0).contains(&simulation.progress()));
    let buffer: Buffer = simulation.buffer(DETECT).unwrap();
    near(buffer.bytes, f64::from(buffer.messages) * 2_500.0);

    let overloaded = farm(300.0, 1)?;
    let saturated = Simulation::new(&overloaded, &placement, &options, memory(words));
    assert_eq!(saturated.err(), Some(Error::Saturated));
    Ok(())
}

#[test]
fn problems_and_plans_cross_the_wire() -> Result<(), Error> {
    let (mut bytes, stored) = (file("golden/problem-v1.postcard"), file("golden/plan-v1.postcard"));
    let (blob, plan) = (Blob::parse(&bytes)?, Blob::parse(&stored)?);
    assert!(Blob::has_magic(&bytes) && !blob.needs_planner());
    assert_eq!((blob.kind(), plan.kind()), (Kind::Problem, Kind::Plan));
    let problem = load(&blob, Model::Queued)?;
    assert_eq!((problem.node_count(), problem.replica_count()), (4, 11));
    let (mut placement, mut again) = ([NodeId::NONE; 11], [NodeId::NONE; 11]);
    plan.read_placement(&problem, Some(&blob), &mut placement)?;
    let ledger = ledger(&problem, &placement)?;
    assert!(ledger.is_feasible());

    let Err(Error::BufferTooSmall { needed }) = ledger.write_plan(&mut []) else { panic!() };
    let mut written = vec![0; needed];
    assert_eq!(ledger.write_plan(&mut written)?, needed);
    Blob::parse(&written)?.read_placement(&problem, None, &mut again)?;
    assert_eq!(again, placement);

    let foreign = Blob::parse(&written)?.read_placement(&farm(10.0, 1)?, None, &mut again[..3]);
    assert_eq!(foreign, Err(Error::ForeignPlan));
    assert_eq!(plan.sizes(), Err(Error::WrongFormat));
    bytes[100] ^= 1;
    assert_eq!(Blob::parse(&bytes).err(), Some(Error::Checksum));
    Ok(())
}

#[test]
fn choices_keep_their_numbers() {
    assert_eq!(Model::from_code(1), Some(Model::Thesis));
    assert_eq!(Algorithm::from_code(5), Some(Algorithm::Exact));
    assert_eq!(planner::Goal::from_code(4), Some(planner::Goal::Money));
    assert_eq!(spec::Arrivals::from_code(1), Some(spec::Arrivals::Poisson));
    assert_eq!(spec::Routing::from_code(3), Some(spec::Routing::Hash));
    assert_eq!(spec::Grouping::from_code(4), Some(spec::Grouping::LocalOrShuffle));
    assert_eq!(Model::from_code(u32::MAX), None);
}
