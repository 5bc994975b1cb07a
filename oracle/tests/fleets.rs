//! On tiny problems, each feature for fleets and any mix of them equals exhaustive search.
//!
//! `EDGEDAG_ROUNDS=10` draws ten times as many problems, from other seeds.

use arbitrary::Unstructured;
use edgedag_host::{Goal, Model, Problem};
use edgedag_oracle::fleet::{
    Answer, Feature, Question, answer, check_frontier, check_place, check_planner, check_soundness,
    draw, draw_large, draw_mix, feed_nearest, speed_up,
};
use edgedag_oracle::{Shape, check_moves, check_search, check_simulation, problem, seeded_bytes};
use std::ops::Range;

type Check = fn(&Question, &Answer) -> Result<(), String>;
const PLANNERS: [(&str, Check); 2] = [("place", check_place), ("Planner", check_planner)];

fn seeds(count: u64) -> Range<u64> {
    match std::env::var("EDGEDAG_ROUNDS") {
        Ok(rounds) => 1_000_000..1_000_000 + count * rounds.parse::<u64>().expect("a whole number"),
        Err(_) => 0..count,
    }
}

/// Gathers all disagreements, so that one does not hide another with a different cause.
#[derive(Default)]
struct Comparison {
    compared: usize,
    feasible: usize,
    disagreements: Vec<String>,
}

impl Comparison {
    fn add(&mut self, seed: u64, question: &Question, checks: &[(&str, Check)]) -> Answer {
        let answer = answer(question);
        for (name, check) in checks {
            if let Err(how) = check(question, &answer) {
                self.disagreements.push(format!("# seed {seed}, {name}: {how}\n{question}"));
            }
        }
        self.compared += 1;
        self.feasible += usize::from(answer.is_feasible());
        answer
    }

    /// Fails on any disagreement, or if under `percent` of the problems were `telling`.
    fn conclude(self, what: &str, telling: usize, percent: usize) {
        let Self { compared, feasible, disagreements } = self;
        println!("{what}: {compared} compared, {feasible} feasible, {telling} telling");
        assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
        assert!(100 * telling >= percent * compared, "only {telling} of {compared} were telling");
    }
}

/// A problem is telling if it is feasible, and the feature changes its best plan or that plan's figure.
fn alone(feature: Feature, percent: usize) {
    let (mut comparison, mut telling) = (Comparison::default(), 0);
    for seed in seeds(100) {
        let [with, without] = draw(seed, &[feature]);
        telling += usize::from(comparison.add(seed, &with, &PLANNERS).overturns(&answer(&without)));
    }
    comparison.conclude(&format!("{feature:?}"), telling, percent);
}

#[test]
fn counted_resources_equal_exhaustive_search() {
    alone(Feature::Resources, 15);
}

#[test]
fn speedups_equal_exhaustive_search() {
    alone(Feature::Speedup, 10);
}

#[test]
fn nearest_receivers_equal_exhaustive_search() {
    alone(Feature::Nearest, 10);
}

#[test]
fn energy_equals_exhaustive_search() {
    alone(Feature::Energy, 15);
}

#[test]
fn scenarios_equal_exhaustive_search() {
    alone(Feature::Scenarios, 15);
}

#[test]
fn deadlines_equal_exhaustive_search() {
    alone(Feature::Deadlines, 10);
}

#[test]
fn standbys_for_nodes_equal_exhaustive_search() {
    alone(Feature::SurviveNode, 10);
}

#[test]
fn standbys_for_sites_equal_exhaustive_search() {
    alone(Feature::SurviveSite, 10);
}

#[test]
fn a_limit_on_the_mean_equals_exhaustive_search() {
    alone(Feature::MaxMean, 10);
}

fn admits_only_some(question: &Question, answer: &Answer) -> bool {
    (1..question.document.applications.len()).contains(&answer.admitted.len())
}

#[test]
fn admission_equals_exhaustive_search() {
    let (mut comparison, mut telling) = (Comparison::default(), 0);
    for seed in seeds(80) {
        let [question, _] = draw(seed, &[Feature::Applications]);
        let answer = comparison.add(seed, &question, &PLANNERS);
        telling += usize::from(admits_only_some(&question, &answer));
    }
    comparison.conclude("Applications", telling, 25);
}

#[test]
fn any_mix_equals_exhaustive_search() {
    let (mut comparison, mut feasible) = (Comparison::default(), Vec::new());
    for seed in seeds(400) {
        let mix = draw_mix(seed);
        if comparison.add(seed, &draw(seed, &mix)[0], &PLANNERS).is_feasible() {
            feasible.push(mix);
        }
    }
    comparison.conclude("Mixes", feasible.iter().filter(|mix| mix.len() > 2).count(), 30);
    for (index, one) in Feature::ALL.iter().enumerate() {
        for other in &Feature::ALL[..index] {
            let met =
                feasible.iter().filter(|mix| mix.contains(one) && mix.contains(other)).count();
            let exclude = [*other, *one] == [Feature::SurviveNode, Feature::SurviveSite];
            assert!(
                exclude || met >= 8,
                "{one:?} and {other:?} met in only {met} feasible problems"
            );
        }
    }
}

#[test]
fn plans_and_standbys_are_sound_where_the_engine_has_to_search() {
    let mut comparison = Comparison::default();
    for seed in seeds(150) {
        let question = draw_large(seed, &draw_mix(seed));
        match check_soundness(&question) {
            Ok(is_feasible) => comparison.feasible += usize::from(is_feasible),
            Err(how) => comparison.disagreements.push(format!("# seed {seed}: {how}\n{question}")),
        }
        comparison.compared += 1;
    }
    let telling = comparison.feasible;
    comparison.conclude("Large mixes", telling, 30);
}

#[test]
fn the_frontier_is_the_pareto_set() {
    let (mut comparison, mut telling) = (Comparison::default(), 0);
    for seed in seeds(120) {
        let mix = if seed % 2 == 0 { draw_mix(seed) } else { vec![Feature::Energy] };
        let [mut question, _] = draw(seed, &mix);
        if question.settings.goal == Goal::Mean {
            question.settings.goal = Goal::Money;
        }
        let answer = comparison.add(seed, &question, &[("frontier", check_frontier)]);
        telling += usize::from(answer.pareto_set().len() > 2);
    }
    comparison.conclude("Frontiers", telling, 10);
}

#[test]
fn speedups_and_nearest_receivers_keep_the_invariants() {
    let wide = Shape { nodes: 6, operators: 5, replicas: 70, joins: true };
    for seed in seeds(300) {
        let bytes = seeded_bytes(seed);
        let u = &mut Unstructured::new(&bytes);
        let shape = if seed % 15 == 0 { wide } else { Shape::default() };
        let mut document = problem(u, shape).unwrap().document().clone();
        speed_up(u, &mut document).unwrap();
        feed_nearest(u, &mut document).unwrap();
        let (problem, mut tables) = (Problem::new(document).unwrap(), Vec::new());
        for model in [Model::Thesis, Model::Queued] {
            let engine = problem.build(model, &mut tables).unwrap();
            check_moves(u, problem.document(), &engine).unwrap();
            check_search(u, problem.document(), &engine).unwrap();
            check_simulation(u, &engine).unwrap();
        }
    }
}
