//! What must hold for every problem. Each check panics when it does not.

use crate::reference::assess;
use arbitrary::{Result, Unstructured};
use edgedag_core::{
    Algorithm, Error, Ledger, Model, NodeId, Options, Problem, Simulation, SimulationOptions,
    Solver, Step, Verdict,
};
use edgedag_host::Document;

/// Draws a placement, with no regard for any limit.
pub fn placement(u: &mut Unstructured, engine: &Problem) -> Result<Vec<NodeId>> {
    (0..engine.replica_count())
        .map(|_| Ok(NodeId(u.choose_index(engine.node_count())? as u32)))
        .collect()
}

fn agrees_with_reference(document: &Document, engine: &Problem, ledger: &Ledger) {
    let reference = assess(document, engine, ledger.placement());
    let context = || {
        format!(
            "{reference:?} for {:?} of {}",
            ledger.placement(),
            document.to_text(edgedag_host::Format::Json)
        )
    };
    if (reference.tightest - 1.0).abs() > 1e-6 {
        assert_eq!(ledger.is_feasible(), reference.tightest < 1.0, "{}", context());
    }
    assert_eq!(ledger.is_feasible(), ledger.violations().next().is_none(), "{}", context());
    if engine.model() == Model::Thesis && ledger.cost_ms().is_finite() {
        let cost = ledger.cost_ms();
        assert!(
            (cost - reference.cost_ms).abs() <= 1e-6 * (1.0 + cost),
            "{cost} is not {}",
            context()
        );
    }
}

/// Move by move, the running totals equal a recount, a move costs what it was priced at, and all
/// agree with the reference.
pub fn check_moves(u: &mut Unstructured, document: &Document, engine: &Problem) -> Result<()> {
    let [mut memory, mut scratch] = [0; 2].map(|_| vec![0; Ledger::words(engine)]);
    let mut ledger =
        Ledger::new(engine, &placement(u, engine)?, &mut memory).expect("a valid placement");
    for _ in 0..u.int_in_range(1..=24)? {
        let (replica, to) = (
            u.choose_index(engine.replica_count())?,
            NodeId(u.choose_index(engine.node_count())? as u32),
        );
        let (before, price) = (ledger.cost_ms(), ledger.price(replica, to).expect("a valid move"));
        assert_eq!(ledger.cost_ms(), before, "pricing changes nothing");
        ledger.relocate(replica, to).expect("a valid move");
        let change = ledger.cost_ms() - before;
        assert!(
            !change.is_finite() || (change - price).abs() < 1e-6 * (1.0 + before + change.abs()),
            "{change} was priced at {price}"
        );
        let recount =
            Ledger::new(engine, ledger.placement(), &mut scratch).expect("a valid placement");
        assert_eq!(
            ledger.cost_ms(),
            recount.cost_ms(),
            "{}",
            document.to_text(edgedag_host::Format::Json)
        );
        assert!(
            ledger.usage().eq(recount.usage()),
            "{}",
            document.to_text(edgedag_host::Format::Json)
        );
        agrees_with_reference(document, engine, &ledger);
    }
    Ok(())
}

/// A plan called feasible passes the reference, keeps its pins, is no cheaper than its own lower
/// bound, and does not depend on the size of the steps.
pub fn check_search(u: &mut Unstructured, document: &Document, engine: &Problem) -> Result<()> {
    let mut options = Options::default();
    options.algorithm = *u.choose(&[
        Algorithm::Auto,
        Algorithm::Auto,
        Algorithm::Exact,
        Algorithm::Gwo,
        Algorithm::Greedy,
        Algorithm::RoundRobin,
    ])?;
    (options.seed, options.evaluations) =
        (u.arbitrary::<u8>()?.into(), Some(u.int_in_range(1..=600)?));
    (options.judge, options.wolves) = (u.ratio(1, 8)?, 5);
    options.compact = options.algorithm != Algorithm::Exact && u.ratio(1, 4)?;
    let [mut memory, mut scratch] =
        [0; 2].map(|_| vec![0; Solver::words(engine, &options, 1 << 14)]);
    let mut solver = Solver::new(engine, &options, &mut memory).expect("valid options");
    let best = match solver.solve() {
        Err(Error::WorkspaceTooSmall { .. }) => return Ok(()),
        outcome => outcome.expect("a search ends"),
    };
    let mut stepped = Solver::new(engine, &options, &mut scratch).expect("valid options");
    let budget = u.int_in_range(1..=200)?;
    while stepped.step(budget).expect("a search ends") == Step::Running {}
    assert_eq!(stepped.best(), Some(best), "steps of {budget}");

    let mut memory = vec![0; Ledger::words(engine)];
    let ledger = Ledger::new(engine, best.placement, &mut memory).expect("a whole plan");
    assert_eq!(
        (best.cost_ms, best.verdict.is_feasible()),
        (ledger.cost_ms(), ledger.is_feasible())
    );
    assert!(ledger.violations().all(|usage| usage.resource != edgedag_core::Resource::Pin));
    assert!(
        !best.verdict.is_feasible() || best.lower_bound_ms <= best.cost_ms,
        "{best:?} of {}",
        document.to_text(edgedag_host::Format::Json)
    );
    agrees_with_reference(document, engine, &ledger);

    let mut rival = Ledger::new(engine, best.placement, &mut scratch).expect("a whole plan");
    for _ in 0..8 {
        rival.place(&placement(u, engine)?).expect("a valid placement");
        let refutes = best.verdict == Verdict::Infeasible || rival.cost_ms() < best.lower_bound_ms;
        assert!(
            !(rival.is_feasible() && refutes),
            "{:?} refutes {best:?} of {}",
            rival.placement(),
            document.to_text(edgedag_host::Format::Json)
        );
    }
    Ok(())
}

/// A simulation is refused only for saturation or lack of room, and what it reports adds up.
pub fn check_simulation(u: &mut Unstructured, engine: &Problem) -> Result<()> {
    let (placement, mut options) = (placement(u, engine)?, SimulationOptions::default());
    (options.seed, options.events) = (u.arbitrary::<u8>()?.into(), u.int_in_range(1..=5_000)?);
    let mut memory = vec![0; Simulation::words(engine, *u.choose(&[4096, 0, 6])?)];
    let summary = match Simulation::new(engine, &placement, &options, &mut memory)
        .and_then(|mut simulation| simulation.run())
    {
        Ok(summary) => summary,
        Err(Error::Saturated) => return Ok(()),
        Err(Error::WorkspaceTooSmall { needed_words }) => {
            assert!(needed_words > memory.len());
            return Ok(());
        }
        Err(error) => panic!("{error}"),
    };
    assert!(summary.events <= options.events);
    if let Some(latency) = summary.latency {
        let parts = summary.breakdown;
        let sum = parts.running_ms + parts.waiting_ms + parts.wire_ms + parts.windows_ms;
        assert!((sum - latency.mean_ms).abs() <= 1e-3 + 1e-5 * sum, "{summary:?}");
        assert!(
            0.0 <= latency.p50_ms
                && latency.p50_ms <= latency.p95_ms
                && latency.p95_ms <= latency.p99_ms,
            "{summary:?}"
        );
        assert!(
            engine.model() == Model::Queued || parts.waiting_ms <= 1e-3,
            "nothing waits under thesis: {summary:?}"
        );
    }
    Ok(())
}
