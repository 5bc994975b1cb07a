//! Why a problem has no feasible plan. Limits and rules are lifted for as long as it stays provably infeasible,
//! whole keys first and then halves of them, and those that are left are the conflict.

use crate::model::compile::Specs;
use crate::model::plan::Limit;
use crate::model::requirements::Requirements;
use crate::{Problem, Settings};
use edgedag_core::planner::{Policy, Rule};
use edgedag_core::{self as core, Key, Optimizer, Step, Verdict};

/// For each trial. They bound the proof too.
const MOVES: u64 = 4_000;
/// For all trials together, in pairs of a replica and a node, of which each trial counts as at least some.
const MAX_WORK: usize = 20_000_000;
const MIN_WORK: usize = 50_000;
/// The effort between two looks at the clock.
const STEP: u64 = 10_000;
const NO_LIMIT: f64 = f64::INFINITY;

type Lift = fn(&mut Specs, usize);
type IsKind = fn(&Rule) -> bool;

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

/// The rules that can be lifted, by their key.
const RULES: [(&str, IsKind); 3] = [
    ("same_worker", |rule| matches!(rule, Rule::SameWorker(..))),
    ("together", |rule| matches!(rule, Rule::Together(..))),
    ("apart", |rule| matches!(rule, Rule::Apart(..))),
];

/// A problem with some of its limits and rules lifted.
#[derive(Clone, PartialEq)]
struct Relaxed {
    specs: Specs,
    requirements: Requirements,
}

struct Trials<'a> {
    relaxed: Relaxed,
    settings: &'a Settings,
    work_left: usize,
    is_over: &'a dyn Fn() -> bool,
}

impl Trials<'_> {
    /// Nothing, once the work or the time is spent.
    fn is_infeasible(&mut self, Relaxed { specs, requirements }: &Relaxed) -> Option<bool> {
        let sizes = specs.sizes();
        let work = (sizes.operators + sizes.extra_replicas) as usize * specs.nodes.len();
        self.work_left =
            self.work_left.checked_sub(work.max(MIN_WORK)).filter(|_| !(self.is_over)())?;
        let (mut tables, mut policy) = (Vec::new(), Policy::default());
        (policy.search.evaluations, policy.search.judge) = (Some(MOVES), false);
        policy.headroom = self.settings.headroom;
        requirements.make_room(&mut policy);
        let engine = specs.build(self.settings.model, &mut tables).ok()?;
        let mut figures = vec![0; core::Requirements::words(&engine, &policy)];
        let mut asked = core::Requirements::new(&engine, &policy, &mut figures).ok()?;
        requirements.tell(&mut asked).ok()?;
        let mut memory = vec![0; Optimizer::words(&asked, &policy.search, 0)];
        let mut slots = super::run::scenario_slots(&asked);
        let mut optimizer = Optimizer::new(&asked, &policy.search, &mut memory, &mut slots).ok()?;
        while !optimizer.knows_feasibility() && optimizer.step(STEP).ok()? == Step::Running {
            (!(self.is_over)()).then_some(())?;
        }
        Some(optimizer.finish().ok()?.verdict == Verdict::Infeasible)
    }

    /// Lifts as many of these as it can, and returns the others.
    fn needed(&mut self, lift: &dyn Fn(&mut Relaxed, usize), some: &[usize]) -> Option<Vec<usize>> {
        let mut lifted = self.relaxed.clone();
        some.iter().for_each(|&at| lift(&mut lifted, at));
        if lifted == self.relaxed || self.is_infeasible(&lifted)? {
            self.relaxed = lifted;
            return Some(Vec::new());
        }
        if some.len() == 1 {
            return Some(some.to_vec());
        }
        let (first, second) = some.split_at(some.len() / 2);
        Some([self.needed(lift, first)?, self.needed(lift, second)?].concat())
    }

    /// Those of all nodes, sites, links or operators whose key cannot be lifted.
    fn limit(
        &mut self,
        problem: &Problem,
        (of, key): (&'static str, &'static str),
        lift: &dyn Fn(&mut Relaxed, usize),
    ) -> Option<Limit> {
        let links = problem.document().links.iter();
        let all: Vec<String> = match of {
            "operator" => problem.names.operators.iter().map(Into::into).collect(),
            "node" => problem.names.nodes.iter().map(Into::into).collect(),
            "site" => problem.names.sites.iter().map(Into::into).collect(),
            "scenario" => problem.names.scenarios.iter().map(Into::into).collect(),
            _ => links.map(|link| format!("{} -> {}", link.from, link.to)).collect(),
        };
        let needed = self.needed(lift, &(0..all.len()).collect::<Vec<_>>())?;
        Some(Limit { key, of, names: needed.into_iter().map(|at| all[at].clone()).collect() })
    }

    fn all_limits(&mut self, problem: &Problem) -> Option<Vec<Limit>> {
        let lift =
            |relaxed: &mut Relaxed, at: usize| relaxed.requirements.scenarios[at].factors.clear();
        let mut limits = vec![self.limit(problem, ("scenario", "scenarios"), &lift)?];
        for (of, key, lift) in KEYS {
            limits
                .push(self.limit(problem, (of, key), &|relaxed, at| lift(&mut relaxed.specs, at))?);
        }
        let lift = |relaxed: &mut Relaxed, at: usize| {
            relaxed.requirements.power[at] = relaxed.requirements.power[at].unlimited()
        };
        limits.push(self.limit(problem, ("node", "max_watts"), &lift)?);
        let lift =
            |relaxed: &mut Relaxed, at: usize| relaxed.requirements.resources.takes[at].clear();
        limits.push(self.limit(problem, ("operator", "resources"), &lift)?);
        for (key, is_kind) in RULES {
            let lift = |relaxed: &mut Relaxed, at| {
                let rules = &mut relaxed.requirements.rules;
                rules.retain(|rule| !is_kind(rule) || rule.operators()[0].index() != at)
            };
            limits.push(self.limit(problem, ("operator", key), &lift)?);
        }
        // Without its `min`, a range would be narrower and not wider.
        for &key in Key::ALL.iter().filter(|&&key| key != Key::MinReplicas) {
            let lift = |relaxed: &mut Relaxed, at: usize| {
                relaxed.requirements.operators[at].retain(|(stated, _)| *stated != key)
            };
            limits.push(self.limit(problem, ("operator", key.name()), &lift)?);
        }
        Some(limits)
    }
}

/// Empty if the proofs are too long to repeat.
pub(crate) fn find(
    problem: &Problem,
    settings: &Settings,
    is_over: &dyn Fn() -> bool,
) -> Vec<Limit> {
    let whole =
        Relaxed { specs: problem.specs.clone(), requirements: problem.requirements.clone() };
    let mut trials = Trials { relaxed: whole.clone(), settings, work_left: MAX_WORK, is_over };
    if trials.is_infeasible(&whole) != Some(true) {
        return Vec::new();
    }
    let mut limits = trials.all_limits(problem).unwrap_or_default();
    limits.retain(|limit| !limit.names.is_empty());
    limits
}
