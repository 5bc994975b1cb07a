//! Plans that survive the loss of a node or a site.

mod common;

use common::{MODELS, messages, problem, settings};
use edgedag_host::plan::Status;
use edgedag_host::{Algorithm, Format, Goal, Plan, Problem, Settings, Source, Survive};

const GATE: &str = "gate, site: road, max_operators: 0";
const CAMERA: &str = "s, rate_per_s: 10, nodes: [gate], external: true";

fn surviving(survive: Survive, goal: Goal) -> Settings {
    let mut settings = settings(MODELS[0], Algorithm::Auto);
    (settings.survive, settings.goal) = (survive, goal);
    settings
}

/// The work takes 600 MIPS.
fn cluster(nodes: &[&str], work: &str, rest: &str) -> Problem {
    let work = format!("work, instructions_m: 60, {work}");
    problem(&[&[GATE], nodes].concat(), &[CAMERA, &work], &["s, to: work"], rest)
}

fn standby(plan: &Plan) -> (&str, Option<&str>) {
    (&plan.placement["work"][0], plan.standby["work"][0].as_deref())
}

#[test]
fn each_loss_has_a_standby_or_is_excused() {
    let nodes = ["a, site: x, mips: 4000", "b, site: x, mips: 2000", "c, site: y"];
    for (survive, expected, lost) in
        [(Survive::Node, "b", ["gate", "a"]), (Survive::Site, "c", ["road", "x"])]
    {
        let plan = cluster(&nodes, "", "").place(&surviving(survive, Goal::Mean), &()).unwrap();
        assert_eq!((standby(&plan), plan.status), (("a", Some(expected)), Status::Optimal));
        let losses =
            plan.losses.iter().map(|loss| (&*loss.lost, loss.stranded.as_deref(), loss.survived));
        assert_eq!(
            losses.collect::<Vec<_>>(),
            [(lost[0], Some("s"), false), (lost[1], None, true)]
        );
    }
}

#[test]
fn a_standby_keeps_deadlines_and_scenarios_and_its_node_is_paid_for() {
    let nodes = [
        "a, mips: 4000, cost_per_hour: 2",
        "b, mips: 2000, cost_per_hour: 5",
        "c, cost_per_hour: 3",
    ];
    for (work, rest, price) in [
        ("", "", 5.0),
        ("deadline_ms: 40", "", 7.0),
        ("", "scenarios: [{name: rush, rate_factor: 2}]", 7.0),
    ] {
        let plan =
            cluster(&nodes, work, rest).place(&surviving(Survive::Node, Goal::Money), &()).unwrap();
        assert_eq!(
            (plan.goal.unwrap().value, plan.cost_per_hour, plan.status),
            (price, Some(price), Status::Optimal)
        );
    }
}

#[test]
fn too_little_spare_room_is_no_excuse() {
    let problem = cluster(
        &["a, mips: 4000", "b, mips: 700"],
        "",
        "scenarios: [{name: rush, rate_factor: 2}]",
    );
    let plan = problem.place(&surviving(Survive::Node, Goal::Mean), &()).unwrap();
    let message = "without a, in scenario rush, node b: it needs 1200 MIPS and has 700, 500 short";
    assert_eq!((plan.status, messages(&plan)), (Status::Infeasible, vec![message]));
}

/// Spread out, the quickest plan leaves room for a small replica on each node, and for no large one.
#[test]
fn a_plan_gives_up_latency_where_only_that_makes_room_for_standbys() {
    let nodes = ["\"n{i}\", count: 7, memory_mb: 1000"];
    let operators = [
        "large, rate_per_s: 60, arrivals: poisson, instructions_m: 10, replicas: 4, memory_mb: 700",
        "small, rate_per_s: 120, arrivals: poisson, instructions_m: 10, replicas: 3, memory_mb: 400",
    ];
    let problem = problem(&nodes, &operators, &[], "");
    let mut settings = surviving(Survive::Nothing, Goal::Mean);
    (settings.model, settings.events) = (MODELS[1], Some(1000));
    let quickest = problem.place(&settings, &()).unwrap();
    settings.survive = Survive::Node;
    let given =
        problem.simulate(&problem.placement_of(&quickest).unwrap(), &settings, &()).unwrap();
    let plan = problem.place(&settings, &()).unwrap();
    assert!(
        !given.feasible && plan.feasible && plan.cost_ms > quickest.cost_ms,
        "{}",
        plan.to_json()
    );
    assert!(plan.losses.iter().all(|loss| loss.survived));
}

#[test]
fn stored_standbys_are_checked_again_and_are_tried_first_after_the_loss() {
    let nodes = ["a, mips: 4000", "b, mips: 2000", "c", "weak, mips: 500"];
    let (problem, plain) = (cluster(&nodes, "", ""), surviving(Survive::Nothing, Goal::Mean));
    let stored = |node: &str| {
        let text = format!(
            "placement: {{s: [gate], work: [a]}}\nsurvives: node\nstandby: {{work: [{node}]}}"
        );
        Source::new("plan.yaml", text.into())
    };
    let check = |source: &Source| {
        problem.simulate(&problem.read_placement(source).unwrap(), &plain, &()).unwrap()
    };
    let packed =
        Source::new("plan.postcard", check(&stored("c")).to_bytes(Format::Postcard, &problem));
    assert_eq!(standby(&check(&packed)), ("a", Some("c")));
    assert_eq!(
        messages(&check(&stored("weak")))[0],
        "without a, node weak: it needs 600 MIPS and has 500, 100 short"
    );
    let error = problem.read_placement(&stored("d")).unwrap_err().to_string();
    assert!(
        error.starts_with("plan.yaml:3:18: ") && error.contains("unknown node \"d\""),
        "{error}"
    );

    let (after, mut still) = (cluster(&nodes[1..], "", ""), plain.clone());
    for (node, expected) in [("c", "c"), ("weak", "b")] {
        (still.start, still.max_moves) =
            (Some(after.read_running(&stored(node)).unwrap()), Some(0));
        assert_eq!(after.place(&still, &()).unwrap().placement["work"], [expected]);
    }
}

#[test]
fn what_if_counts_the_standbys_as_rates_grow() {
    let (problem, settings) = (
        cluster(&["a, mips: 6000", "b, mips: 1200"], "", ""),
        surviving(Survive::Node, Goal::Mean),
    );
    let placement = problem.placement_of(&problem.place(&settings, &()).unwrap()).unwrap();
    let answers = problem.what_if(&placement, &settings, &()).unwrap();
    let message = answers.breaks_first.unwrap().message;
    assert_eq!(
        (answers.growth_factor, message.as_deref()),
        (
            Some(2.0),
            Some("without a, node b: it needs 1200.0031 MIPS and has 1200, 0.003086 short")
        )
    );
}

#[test]
fn the_city_survives_any_node_in_its_rush_hour_whatever_the_threads() {
    let problem = Problem::read(&Source::new(
        "city.yaml",
        include_bytes!("../../examples/city/city.yaml").into(),
    ))
    .unwrap();
    let plans = [1, 3].map(|threads| {
        let mut settings = Settings::default();
        (settings.survive, settings.threads, settings.events) =
            (Survive::Node, threads, Some(50_000));
        settings.evaluations = Some(20_000);
        problem.place(&settings, &()).unwrap()
    });
    assert_eq!(plans[0], plans[1]);
    let mended = plans[0].losses.iter().filter(|loss| loss.survived).count();
    let excused = plans[0].losses.iter().filter(|loss| loss.excused).count();
    assert!(
        plans[0].is_complete()
            && mended > 10
            && (excused, mended + excused) == (201, plans[0].losses.len())
    );
}
