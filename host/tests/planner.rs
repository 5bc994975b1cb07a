//! Goals, counts and bounded moves against plain enumeration, with each figure worked out here.

mod common;

use common::*;
use edgedag_host::{Algorithm, Goal, Model, Plan, Problem, Settings, Source};

type Hosts = Vec<Vec<usize>>;

const NODES: [&str; 3] = ["a", "b", "c"];
const NAMES: [&str; 6] = ["s", "t", "f", "j", "alarm", "store"];
const STREAMS: [(usize, usize); 6] = [(0, 2), (1, 3), (2, 3), (2, 4), (3, 5), (0, 5)];

/// Two sources, a join and two sinks on three nodes, with figures drawn from a seed.
struct Case {
    mips: [f64; 3],
    delay: [f64; 3],
    price: [f64; 3],
    work: [f64; 6],
}

impl Case {
    fn new(mut seed: u64) -> Self {
        let mut draw = |low: f64, high: f64| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (low + (high - low) * (seed >> 40) as f64 / (1 << 24) as f64).round()
        };
        let mips = [draw(800.0, 1500.0), draw(1500.0, 4000.0), draw(4000.0, 9000.0)];
        let (delay, price) = ([0; 3].map(|_| draw(1.0, 8.0)), [0; 3].map(|_| draw(1.0, 20.0)));
        Self {
            mips,
            delay,
            price,
            work: [0.0, 0.0, draw(10.0, 60.0), draw(10.0, 60.0), draw(1.0, 30.0), 0.0],
        }
    }

    fn problem(&self, of_f: &str, of_alarm: &str) -> Problem {
        let nodes = [0, 1, 2].map(|n| {
            let (name, mips, delay, price) = (NODES[n], self.mips[n], self.delay[n], self.price[n]);
            format!(
                "{name}, mips: {mips}, cores: 2, latency_in_ms: {delay}, cost_per_hour: {price}"
            )
        });
        let operators = [
            "s, rate_per_s: 20, arrivals: poisson, routing: broadcast, nodes: [a], external: true"
                .into(),
            "t, rate_per_s: 40, nodes: [b], external: true".into(),
            format!("f, instructions_m: {}, routing: broadcast, {of_f}", self.work[2]),
            format!("j, instructions_m: {}, join: true", self.work[3]),
            format!("alarm, instructions_m: {}, {of_alarm}", self.work[4]),
            "store, nodes: [a], external: true".into(),
        ];
        let streams = STREAMS.map(|(from, to)| format!("{}, to: {}", NAMES[from], NAMES[to]));
        problem(&borrowed(&nodes), &borrowed(&operators), &borrowed(&streams), "")
    }

    /// Under the thesis model, with empty messages.
    fn finish(&self, hosts: &Hosts, operator: usize, node: usize) -> f64 {
        let senders = STREAMS.iter().filter(|stream| stream.1 == operator);
        let arrivals = senders.flat_map(|&(from, _)| {
            hosts[from].iter().map(move |&at| {
                self.finish(hosts, from, at) + if at == node { 0.0 } else { self.delay[node] }
            })
        });
        // The join fires every 50 ms. By `joins.rs`, its slow input waits a quarter of that for a
        // partner, and its fast input 3/16.
        let for_partner = if NAMES[operator] == "j" { 50.0 * (0.25 + 0.1875) / 2.0 } else { 0.0 };
        arrivals.fold(0.0, f64::max) + for_partner + 1e3 * self.work[operator] / self.mips[node]
    }

    fn slowest(&self, hosts: &Hosts, sink: usize) -> f64 {
        self.finish(hosts, sink, hosts[sink][0])
    }
}

fn borrowed(texts: &[String]) -> Vec<&str> {
    texts.iter().map(String::as_str).collect()
}

fn all_plans(most_of_f: u32) -> Vec<Hosts> {
    let digits = |count: u32| {
        (0..3usize.pow(count))
            .map(move |code| (0..count).map(|at| code / 3usize.pow(at) % 3).collect::<Vec<_>>())
    };
    let plans = (1..=most_of_f).flat_map(digits).flat_map(|f| {
        digits(2).map(move |rest| {
            vec![vec![0], vec![1], f.clone(), vec![rest[0]], vec![rest[1]], vec![0]]
        })
    });
    plans.collect()
}

fn source(hosts: &Hosts) -> Source {
    let entries = hosts.iter().zip(NAMES).map(|(nodes, name)| {
        format!("{name}: {:?}", nodes.iter().map(|&node| NODES[node]).collect::<Vec<_>>())
    });
    Source::new(
        "plan.yaml",
        format!("placement: {{{}}}", entries.collect::<Vec<_>>().join(", ")).into(),
    )
}

fn hosts(plan: &Plan) -> Hosts {
    plan.placement
        .values()
        .map(|nodes| {
            nodes.iter().map(|node| NODES.iter().position(|name| name == node).unwrap()).collect()
        })
        .collect()
}

fn quick(model: Model, goal: Goal) -> Settings {
    let mut settings = settings(model, Algorithm::Auto);
    (settings.goal, settings.events) = (goal, Some(1));
    settings
}

fn priced(problem: &Problem, hosts: &Hosts, settings: &Settings) -> Option<Plan> {
    Some(problem.simulate(&problem.read_placement(&source(hosts)).unwrap(), settings, &()).unwrap())
        .filter(|plan| plan.feasible)
}

fn least(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(f64::INFINITY, f64::min)
}

/// By default so small a problem is enumerated. With few evaluations it has to be searched.
fn both_ways(problem: &Problem, settings: &Settings, plans: usize) -> [Plan; 2] {
    let mut searching = settings.clone();
    searching.evaluations = Some(plans as u64 - 1).filter(|&fewer| fewer > 1_000);
    [settings, &searching].map(|settings| problem.place(settings, &()).unwrap())
}

#[test]
fn counts_and_goals_equal_enumeration() {
    let plans = all_plans(4);
    for case in (0..3).map(Case::new) {
        let plain = case.problem("replicas: {min: 1, max: 4}", "");
        let costs = MODELS.map(|model| {
            plans
                .iter()
                .map(|hosts| priced(&plain, hosts, &quick(model, Goal::Mean))?.cost_ms)
                .collect::<Vec<_>>()
        });
        for (model, costs) in MODELS.into_iter().zip(&costs) {
            let [enumerated, searched] = both_ways(&plain, &quick(model, Goal::Mean), plans.len());
            assert!(enumerated.optimal && !searched.optimal || model == Model::Thesis);
            assert_near(enumerated.cost_ms.unwrap(), least(costs.iter().flatten().copied()), 1e-4);
            assert_near(searched.cost_ms.unwrap(), least(costs.iter().flatten().copied()), 1.0);
        }
        let feasible = || {
            plans.iter().zip(&costs[0]).filter(|(_, cost)| cost.is_some()).map(|(hosts, _)| hosts)
        };
        let slowest = |hosts: &Hosts| case.slowest(hosts, 4).max(case.slowest(hosts, 5));
        for plan in both_ways(&plain, &quick(Model::Thesis, Goal::SlowestPath), plans.len()) {
            assert_near(slowest(&hosts(&plan)), least(feasible().map(slowest)), 1e-4);
            assert_near(plan.goal.unwrap().value, slowest(&hosts(&plan)), 1e-4);
        }
        let deadline = 1.4 * least(feasible().map(|hosts| case.slowest(hosts, 4)));
        let urgent =
            case.problem("replicas: {min: 1, max: 4}", &format!("deadline_ms: {deadline}"));
        for (goal, prices) in [(Goal::Money, case.price), (Goal::Nodes, [1.0; 3])] {
            let bill = |hosts: &Hosts| {
                (0..3)
                    .filter(|node| hosts[2..5].concat().contains(node))
                    .map(|node| prices[node])
                    .sum::<f64>()
            };
            for plan in both_ways(&urgent, &quick(Model::Thesis, goal), plans.len()) {
                assert!(case.slowest(&hosts(&plan), 4) <= deadline);
                assert_eq!(
                    bill(&hosts(&plan)),
                    least(feasible().filter(|hosts| case.slowest(hosts, 4) <= deadline).map(bill))
                );
                assert_eq!(plan.goal.unwrap().value, bill(&hosts(&plan)));
            }
        }
    }
}

#[test]
fn percentiles_and_priorities_equal_enumeration() {
    for case in (0..3).map(Case::new) {
        let (problem, mut long) = (case.problem("", ""), quick(Model::Queued, Goal::Mean));
        (long.events, long.precision, long.seed) = (Some(300_000), 0.0, 7);
        let latencies: Vec<_> = all_plans(1)
            .into_iter()
            .filter_map(|hosts| Some((priced(&problem, &hosts, &long)?.latency_ms?, hosts)))
            .collect();
        for (goal, pick) in [(Goal::P95, 0), (Goal::P99, 1)] {
            let found = hosts(&problem.place(&quick(Model::Queued, goal), &()).unwrap());
            let tails =
                latencies.iter().map(|(latency, hosts)| ([latency.p95, latency.p99][pick], hosts));
            assert_near(
                tails.clone().find(|(_, hosts)| **hosts == found).unwrap().0,
                least(tails.map(|(tail, _)| tail)),
                3.0,
            );
        }
        let weighted = |hosts: &Hosts| {
            Some(
                (priced(&problem, hosts, &quick(Model::Thesis, Goal::Mean))?.cost_ms?
                    + 3.0 * case.slowest(hosts, 4))
                    / 4.0,
            )
        };
        let plan =
            case.problem("", "priority: 3").place(&quick(Model::Thesis, Goal::Mean), &()).unwrap();
        assert_near(
            plan.goal.unwrap().value,
            least(all_plans(1).iter().filter_map(weighted)),
            1e-3,
        );
    }
}

#[test]
fn bounded_moves_equal_enumeration() {
    let plans: Vec<_> = all_plans(5).into_iter().filter(|hosts| hosts[2].len() == 5).collect();
    for case in (0..3).map(Case::new) {
        let (problem, mut settings) =
            (case.problem("replicas: 5", ""), quick(Model::Queued, Goal::Mean));
        let costs: Vec<_> = plans
            .iter()
            .filter_map(|hosts| Some((priced(&problem, hosts, &settings)?.cost_ms?, hosts)))
            .collect();
        let running = costs[costs.len() / 3].1;
        let moves = |hosts: &Hosts| {
            hosts
                .concat()
                .iter()
                .zip(running.concat())
                .filter(|(now, before)| *now != before)
                .count()
        };
        (settings.start, settings.min_gain) =
            (Some(problem.read_running(&source(running)).unwrap()), 0.0);
        for most in [0, 1, 2, 4] {
            settings.max_moves = Some(most as u32);
            let best = least(
                costs.iter().filter(|(_, hosts)| moves(hosts) <= most).map(|(cost, _)| *cost),
            );
            for (plan, tolerance) in
                both_ways(&problem, &settings, plans.len()).into_iter().zip([1e-4, 5.0])
            {
                assert_near(plan.cost_ms.unwrap(), best, tolerance);
                assert_eq!(plan.change.as_ref().unwrap().voluntary, moves(&hosts(&plan)));
                assert!(moves(&hosts(&plan)) <= most);
            }
        }
    }
}
