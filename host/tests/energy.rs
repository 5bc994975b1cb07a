//! Power: the goal `energy`, and the limit `max_watts`.

mod common;

use common::{MODELS, messages, problem, read, settings, text};
use edgedag_host::plan::Status;
use edgedag_host::{Algorithm, Format, Goal, Plan, Problem, Source};

/// 400 MIPS of work take 40% of `small` and 5% of `big`, which is also the quicker.
fn two_machines(small: &str, big: &str, work: &str) -> Problem {
    problem(
        &[&format!("small, {small}"), &format!("big, mips: 4000, cores: 2, {big}")],
        &[
            "s, rate_per_s: 40, nodes: [small], external: true",
            &format!("work, instructions_m: 10, {work}"),
        ],
        &["s, to: work"],
        "",
    )
}

fn place(problem: &Problem, goal: Goal) -> Plan {
    let mut settings = settings(MODELS[1], Algorithm::Auto);
    settings.goal = goal;
    problem.place(&settings, &()).unwrap()
}

fn outcome(plan: &Plan) -> (&str, Option<f64>) {
    (&plan.placement["work"][0], plan.watts)
}

#[test]
fn the_goal_weighs_idle_watts_against_those_of_the_load() {
    let big = "idle_watts: 10, busy_watts: 50";
    for (small, expected) in [
        ("idle_watts: 2, busy_watts: 7", ("small", 4.0)),
        ("idle_watts: 2, busy_watts: 7, used_mips: 200", ("small", 5.0)),
        ("idle_watts: 2, busy_watts: 42", ("big", 12.0)),
        ("idle_watts: 11", ("small", 11.0)),
    ] {
        let plan = place(&two_machines(small, big, ""), Goal::Energy);
        assert_eq!(outcome(&plan), (expected.0, Some(expected.1)), "{small}");
        assert_eq!((plan.goal.unwrap().value, plan.status), (expected.1, Status::Optimal));
    }
}

#[test]
fn max_watts_holds_under_the_usual_goal_and_survives_postcard() {
    for (most, expected) in [(12.0, ("big", Some(12.0))), (11.9, ("small", Some(0.0)))] {
        let stated =
            two_machines("", &format!("idle_watts: 10, busy_watts: 50, max_watts: {most}"), "");
        let packed = Source::new("p.postcard", stated.to_bytes(Format::Postcard));
        for problem in [stated, Problem::read(&packed).unwrap()] {
            assert_eq!(outcome(&place(&problem, Goal::Mean)), expected);
        }
    }
}

#[test]
fn a_limit_that_no_plan_keeps_is_named_in_the_conflict() {
    let problem = two_machines("idle_watts: 2, busy_watts: 7, max_watts: 3", "", "nodes: [small]");
    let plan = place(&problem, Goal::Mean);
    assert_eq!(messages(&plan), ["node small: it draws 4 W, and its `max_watts` is 3"]);
    let keys: Vec<_> = plan.conflict.iter().map(|limit| limit.key).collect();
    assert_eq!(
        (plan.status, keys),
        (Status::Infeasible, vec!["instructions_m", "cores", "nodes", "max_watts"])
    );
}

#[test]
fn figures_that_make_no_sense_are_named_with_their_place() {
    let with = |keys: &str| {
        read(&text(&[&format!("n, {keys}")], &["s, rate_per_s: 1, nodes: [n]"], &[], ""))
    };
    for (keys, cause) in [
        ("idle_watts: -1", "`idle_watts` must be a number from 0"),
        ("idle_watts: 5, busy_watts: 4", "`busy_watts` must be a number from 5"),
        ("idle_watts: 5, max_watts: 0", "`max_watts` must be"),
    ] {
        let error = with(keys).unwrap_err();
        assert!(error.starts_with("p.yaml:2:") && error.contains(cause), "{error}");
    }
    let unmetered = with("max_watts: 5").unwrap();
    assert!(unmetered.warnings()[0].message.contains("`max_watts` has no effect without"));
    let mut settings = settings(MODELS[1], Algorithm::Auto);
    settings.goal = Goal::Energy;
    assert!(unmetered.place(&settings, &()).unwrap_err().to_string().contains("`idle_watts`"));
}
