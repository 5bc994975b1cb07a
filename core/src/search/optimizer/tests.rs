//! Properties of the solver under random mixes of terms.

use super::workspace::{Parts, Workspace};
use super::{Optimizer, Outcome};
use crate::arena::Arena;
use crate::eval::{Depth, Pursuit};
use crate::fixtures::{Draft, Vec, assess, leaked, memory, requirements, slots};
use crate::model::{Goal, Key, Requirements, Rule, Scaled, Scenario};
use crate::rng::Rng;
use crate::spec::{Grouping::*, Operator, Stream};
use crate::{Algorithm, Model, NodeId, OperatorId, Options, Step, Verdict};

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.below(choices.len())]
}

/// Three steps and an acker on unequal nodes, with each kind of requirement drawn now and then.
fn draw(seed: u64, nodes: usize, max_replicas: usize) -> Requirements<'static> {
    let rng = &mut Rng::new(seed, 0);
    let groupings = [0; 2].map(|_| pick(rng, &[Shuffle, LocalOrShuffle, Fields, Nearest]));
    let mut draft = Draft::pipeline(nodes, 2, 1, &groupings);
    draft.operators.iter_mut().for_each(|op| op.replicas = 1 + rng.below(max_replicas) as u32);
    for node in &mut draft.nodes {
        (node.mips, node.cores) = (pick(rng, &[1_500.0, 4_000.0, 9_000.0]), pick(rng, &[1, 2]));
    }
    draft.links[0].bandwidth_mbps = pick(rng, &[f64::INFINITY, 2.0]);
    draft.pins.extend([(0, 0), (0, 1)]);
    draft.operators.push(Operator::new(0.01, 20.0));
    for (from, to) in [(2, 3), (3, 0)] {
        let stream = Stream::new(OperatorId(from), OperatorId(to));
        draft.streams.push(Stream { control_rate_per_s: Some(100.0), ..stream });
    }
    let goal = pick(rng, &[Goal::Mean, Goal::Mean, Goal::SlowestPath, Goal::Money, Goal::Nodes]);
    let mut asked = requirements(draft.build(pick(rng, &[Model::Thesis, Model::Queued])), goal);
    for node in 0..nodes {
        asked.set_node_price(NodeId::at(node), pick(rng, &[0.5, 1.0, 4.0])).unwrap();
    }
    asked.set_link_price(draft.links[0].ends, pick(rng, &[0.0, 3.0])).unwrap();
    asked.aim.headroom = pick(rng, &[0.0, 0.0, 0.4]);
    asked.scenario = pick(rng, &[None, None, None, Some(Scenario::Lost(NodeId(1)))]);
    for (id, op) in (0..).map(OperatorId).zip(&draft.operators) {
        for &key in Key::ALL {
            let value = match key {
                Key::Deadline => pick(rng, &[6.0, 18.0, 40.0]),
                Key::DeadlinePercentile => pick(rng, &[50.0, 99.0]),
                Key::MaxPending if id.0 > 0 => continue,
                _ => 1.0 + rng.below(op.replicas.min(2) as usize) as f64,
            };
            asked.set(id, key, Some(value).filter(|_| rng.below(4) == 0)).unwrap();
        }
    }
    for _ in 0..rng.below(3) {
        let [one, other] = [0; 2].map(|_| OperatorId::at(rng.below(4)));
        let rule = pick(rng, &[Rule::Apart, Rule::Together, Rule::SameWorker] as &[fn(_, _) -> _]);
        asked
            .add_rule(if one == other { Rule::Apart(one, one) } else { rule(one, other) })
            .unwrap();
    }
    if rng.below(3) == 0 {
        (asked.aim.max_moves, asked.aim.restart_s) =
            (pick(rng, &[1, 2, u32::MAX]), pick(rng, &[0.0, 5.0]));
        for (id, op) in (0..).map(OperatorId).zip(&draft.operators) {
            let running: Vec<_> = (0..op.replicas).map(|_| NodeId::at(rng.below(nodes))).collect();
            asked.set_running(id, &running).unwrap();
        }
    }
    if rng.below(3) == 0 {
        asked.aim.goal = pick(rng, &[goal, Goal::Energy]);
        for node in (0..nodes).map(NodeId::at) {
            let (idle, busy) =
                (pick(rng, &[0.0, 2.0, 9.0]), pick(rng, &[None, Some(10.0), Some(90.0)]));
            let max = pick(rng, &[None, None, Some(5.0), Some(12.0)]);
            let power = crate::model::Power::new(crate::Item::Node(node), idle, busy, max);
            asked.set_node_power(node, power.unwrap()).unwrap();
        }
    }
    if rng.below(3) == 0 {
        for node in (0..nodes).map(NodeId::at) {
            asked.set_offer(node, rng.below(2) as u32, pick(rng, &[0.5, 1.0, 30.0])).unwrap();
        }
        asked.set_take(OperatorId::at(1 + rng.below(2)), rng.below(2) as u32, 0.5).unwrap();
    }
    for _ in 0..pick(rng, &[0, 0, 0, 1, 2]) {
        let scenario = asked.add_scenario(pick(rng, &[0.0, 0.0, 2.0])).unwrap();
        let node = NodeId::at(rng.below(nodes));
        for what in [
            Scaled::Rates,
            Scaled::Speed(node),
            Scaled::Access(node),
            Scaled::Link(draft.links[0].ends),
        ] {
            asked.scale(scenario, what, pick(rng, &[1.0, 1.0, 0.4, 1.8])).unwrap();
        }
    }
    asked.aim.max_mean_ms = pick(rng, &[None, None, None, None, Some(12.0)]);
    asked
}

#[test]
fn every_terms_counters_equal_a_recount_after_any_moves() {
    for seed in 0..120 {
        let (asked, rng) =
            (draw(seed, 6, if seed % 4 == 0 { 40 } else { 4 }), &mut Rng::new(seed, 1));
        let parts = Parts {
            multilevel_words: 0,
            variant: true,
            objective: true,
            every_term: false,
            simulator: false,
            exact: false,
        };
        let asked = leaked(asked);
        let mut both = [0; 2].map(|_| memory(1 << 16)).map(|memory| {
            let mut workspace = Workspace::empty(asked);
            workspace.fill(&mut Arena::new(memory), parts, slots(asked)).unwrap();
            workspace
        });
        let counts: Vec<_> = asked.ranges().map(|range| pick(rng, &range)).collect();
        for workspace in &mut both {
            workspace.set_counts(&counts).unwrap();
            workspace.scorer.as_mut().unwrap().pursue(Pursuit::Goal, true);
        }
        let [moved, counted] = &mut both;
        let mut placement: Vec<_> = moved.parked().evaluator.at.iter().map(|_| NodeId(0)).collect();
        moved.bind(|space, _| space.load(&placement));
        for _ in 0..60 {
            moved.bind(|space, _| {
                for _ in 0..=rng.below(3) {
                    let replica = rng.below(space.problem().replica_count());
                    placement[replica] = NodeId::at(rng.below(6));
                    space.shift(replica, placement[replica]);
                }
                space.evaluator.settle();
                space.energy(pick(rng, &[Depth::Without, Depth::Moved]));
            });
            counted.bind(|space, _| space.load(&placement));
            assert_eq!(moved.tally(), counted.tally(), "seed {seed}");
        }
    }
}

fn solve(
    asked: &'static Requirements<'static>,
    options: &Options,
    lanes: u32,
    step: u64,
) -> (Outcome, Vec<NodeId>) {
    let lanes = if asked.is_shared_out(options) { lanes } else { 1 };
    let options: Vec<_> = (0..lanes).map(|lane| Options { lane, lanes, ..*options }).collect();
    let start = |options| {
        Optimizer::new(
            asked,
            options,
            memory(Optimizer::words(asked, options, 4_096)),
            slots(asked),
        )
    };
    let mut lanes: Vec<_> = options.iter().map(|options| start(options).unwrap()).collect();
    for lane in &mut lanes {
        while lane.is_searching() && lane.step(step).unwrap() == Step::Running {}
    }
    let (first, others) = lanes.split_first_mut().unwrap();
    others.iter().for_each(|lane| first.absorb(lane));
    while first.step(step).unwrap() == Step::Running {}
    (first.finish().unwrap(), first.placement().collect())
}

/// The least value of a feasible plan, and the least cost, by a fresh look at every plan.
fn exhaust(asked: &Requirements, nodes: u32, chosen: &mut Vec<Vec<u32>>) -> [f64; 2] {
    let Some([min, max]) = asked.ranges().nth(chosen.len()) else {
        let lists: Vec<_> = chosen.iter().map(Vec::as_slice).collect();
        return assess(asked, &lists, |plan| {
            let is_feasible = plan.violations().next().is_none();
            if is_feasible { [plan.value(), plan.ledger().cost_ms()] } else { [f64::INFINITY; 2] }
        });
    };
    let mut least = [f64::INFINITY; 2];
    for count in u32::from(min)..=max.into() {
        for code in 0..nodes.pow(count) {
            chosen.push((0..count).map(|digit| code / nodes.pow(digit) % nodes).collect());
            let found = exhaust(asked, nodes, chosen);
            least = [0, 1].map(|which| least[which].min(found[which]));
            chosen.pop();
        }
    }
    least
}

#[test]
fn any_mix_of_terms_equals_exhaustive_search() {
    let mut feasible = 0;
    for seed in 0..150 {
        let asked = leaked(draw(seed, 3, 2));
        if asked.is_running {
            continue;
        }
        let [value, cost] = exhaust(asked, 3, &mut Vec::new());
        feasible += u32::from(value.is_finite());
        for algorithm in [Algorithm::Auto, Algorithm::Exact] {
            let (outcome, _) = solve(
                asked,
                &Options { algorithm, judge: false, ..Options::default() },
                1,
                u64::MAX,
            );
            let verdict = if value.is_finite() { Verdict::Optimal } else { Verdict::Infeasible };
            assert_eq!(outcome.verdict, verdict, "seed {seed}, {algorithm:?}");
            let is_equal = (outcome.value - value).abs() <= 1e-6 * (1.0 + value);
            assert!(
                is_equal || value.is_infinite(),
                "seed {seed}, {algorithm:?}: {outcome:?}, not {value}"
            );
            let bound = outcome.lower_bound_ms.filter(|_| !asked.has(Key::Priority));
            assert!(
                bound.is_none_or(|bound| bound <= cost),
                "seed {seed}: {bound:?} is over {cost}"
            );
        }
    }
    assert!(feasible > 30, "only {feasible} problems had a plan");
}

#[test]
fn lanes_and_steps_never_change_the_plan_and_evaluations_are_kept() {
    for seed in 0..60 {
        let (asked, evaluations) = (leaked(draw(seed, 8, 5)), [300, 6_000][seed as usize % 2]);
        let options = Options { evaluations: Some(evaluations), ..Options::default() };
        let whole = solve(asked, &options, 1, u64::MAX);
        assert_eq!(solve(asked, &options, 3, 37), whole, "seed {seed}");
        assert!(
            whole.0.evaluations <= evaluations + evaluations / 20,
            "seed {seed}: {:?}",
            whole.0
        );
    }
}

#[test]
fn it_has_a_whole_plan_whenever_it_is_stopped() {
    for seed in 0..60 {
        let (asked, options) = (draw(seed, 8, 5), Options::default());
        let mut memory: Vec<_> =
            core::iter::repeat_n(0, Optimizer::words(&asked, &options, 64)).collect();
        let mut slots = [0; 2].map(|_| Default::default());
        let mut optimizer = Optimizer::new(&asked, &options, &mut memory, &mut slots).unwrap();
        for _ in 0..seed * seed / 4 {
            let _ = optimizer.step(300).unwrap();
        }
        let outcome = optimizer.finish().unwrap();
        let mut nodes = optimizer.placement().map(|node| node.0);
        let lists: Vec<Vec<_>> =
            optimizer.counts().map(|count| nodes.by_ref().take(count as usize).collect()).collect();
        let lists: Vec<_> = lists.iter().map(Vec::as_slice).collect();
        let (is_feasible, moves) = assess(&asked, &lists, |plan| {
            (plan.violations().next().is_none(), plan.moves().filter(|one| !one.forced).count())
        });
        assert_eq!(outcome.verdict.is_feasible(), is_feasible, "seed {seed}");
        assert!(moves <= asked.aim.max_moves as usize, "seed {seed}");
    }
}
