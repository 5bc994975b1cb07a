//! Why a problem has no feasible plan. Limits are lifted for as long as it stays provably infeasible,
//! whole keys first and then halves of them, and those that are left are the conflict.

use crate::Problem;
use crate::model::compile::Specs;
use crate::model::plan::Limit;
use edgedag_core::{Algorithm, Model, Options, Solver, Step, Verdict};

/// For each trial. They bound the proof too.
const MOVES: u64 = 4_000;
/// For all trials together, in pairs of a replica and a node, of which each trial counts as at least some.
const MAX_WORK: usize = 20_000_000;
const MIN_WORK: usize = 50_000;
const NO_LIMIT: f64 = f64::INFINITY;

type Lift = fn(&mut Specs, usize);

/// Whose key, which key, and how to lift it. What users can least change comes first, and so goes first.
const KEYS: [(&str, &str, Lift); 13] = [
    ("operator", "instructions_m", |specs, at| {
        let operator = &mut specs.operators[at];
        (operator.instructions_m, operator.instructions_per_input_m) = (0.0, 0.0);
    }),
    ("operator", "blocking_ms", |specs, at| specs.operators[at].blocking_ms = 0.0),
    ("link", "bandwidth_mbps", |specs, at| specs.links[at].bandwidth_mbps = NO_LIMIT),
    ("site", "medium_mbps", |specs, at| specs.sites[at].medium_mbps = NO_LIMIT),
    ("site", "bandwidth_in_mbps", |specs, at| specs.sites[at].bandwidth_in_mbps = NO_LIMIT),
    ("site", "bandwidth_out_mbps", |specs, at| specs.sites[at].bandwidth_out_mbps = NO_LIMIT),
    ("node", "bandwidth_in_mbps", |specs, at| specs.nodes[at].bandwidth_in_mbps = 1e9),
    ("node", "bandwidth_out_mbps", |specs, at| specs.nodes[at].bandwidth_out_mbps = 1e9),
    ("node", "cores", |specs, at| specs.nodes[at].cores = 65_535),
    ("node", "memory_mb", |specs, at| specs.nodes[at].memory_mb = NO_LIMIT),
    ("node", "max_operators", |specs, at| specs.nodes[at].max_operators = None),
    ("operator", "tags", |specs, at| specs.operators[at].tags = 0),
    ("operator", "nodes", |specs, at| {
        if !specs.operators[at].external {
            specs.pins.retain(|(operator, _)| operator.index() != at);
        }
    }),
];

struct Trials<'a> {
    specs: Specs,
    model: Model,
    work_left: usize,
    is_over: &'a dyn Fn() -> bool,
}

impl Trials<'_> {
    /// Nothing, once the work or the time is spent.
    fn is_infeasible(&mut self, specs: &Specs) -> Option<bool> {
        let sizes = specs.sizes();
        let work = (sizes.operators + sizes.extra_replicas) as usize * specs.nodes.len();
        self.work_left =
            self.work_left.checked_sub(work.max(MIN_WORK)).filter(|_| !(self.is_over)())?;
        let (mut tables, mut options) = (Vec::new(), Options::default());
        (options.algorithm, options.evaluations, options.judge) =
            (Algorithm::Auto, Some(MOVES), false);
        let engine = specs.build(self.model, &mut tables).ok()?;
        let mut memory = vec![0; Solver::words(&engine, &options, 0)];
        let mut solver = Solver::new(&engine, &options, &mut memory).ok()?;
        loop {
            let step = solver.step(10_000).ok()?;
            match solver.best().map(|best| best.verdict) {
                Some(Verdict::Infeasible) => return Some(true),
                verdict if step == Step::Done || verdict.is_some_and(Verdict::is_feasible) => {
                    return Some(false);
                }
                _ => {}
            }
        }
    }

    /// Lifts as many of these as it can, and returns the others.
    fn needed(&mut self, lift: Lift, some: &[usize]) -> Option<Vec<usize>> {
        let mut lifted = self.specs.clone();
        some.iter().for_each(|&at| lift(&mut lifted, at));
        if lifted == self.specs || self.is_infeasible(&lifted)? {
            self.specs = lifted;
            return Some(Vec::new());
        }
        if some.len() == 1 {
            return Some(some.to_vec());
        }
        let (first, second) = some.split_at(some.len() / 2);
        Some([self.needed(lift, first)?, self.needed(lift, second)?].concat())
    }
}

/// Empty if the proofs are too long to repeat.
pub(crate) fn find(problem: &Problem, model: Model, is_over: &dyn Fn() -> bool) -> Vec<Limit> {
    let mut trials = Trials { specs: problem.specs.clone(), model, work_left: MAX_WORK, is_over };
    if trials.is_infeasible(&problem.specs) != Some(true) {
        return Vec::new();
    }
    let limits = KEYS.into_iter().map(|(of, key, lift)| {
        let all: Vec<String> = match of {
            "operator" => problem.names.operators.iter().map(Into::into).collect(),
            "node" => problem.names.nodes.iter().map(Into::into).collect(),
            "site" => problem.names.sites.iter().map(Into::into).collect(),
            _ => problem
                .document()
                .links
                .iter()
                .map(|link| format!("{} -> {}", link.from, link.to))
                .collect(),
        };
        let needed = trials.needed(lift, &(0..all.len()).collect::<Vec<_>>())?;
        Some(Limit { key, of, names: needed.into_iter().map(|at| all[at].clone()).collect() })
    });
    let mut limits = limits.collect::<Option<Vec<_>>>().unwrap_or_default();
    limits.retain(|limit| !limit.names.is_empty());
    limits
}
