//! Names, files, settings and reports.

use crate::{file, near};
use edgedag_host::document::{self, Replicas};
use edgedag_host::plan::{Ending, Status};
use edgedag_host::*;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

fn source(path: &str) -> Source {
    Source::new(path, file(path))
}

fn farm(change: impl FnOnce(&mut Document)) -> Result<Problem, Error> {
    let mut document = Document::read(&source("compat/inputs/farm.yaml"))?;
    change(&mut document);
    Problem::new(document)
}

fn settings(change: impl FnOnce(&mut Settings)) -> Settings {
    let mut settings = Settings::default();
    settings.model = Model::Thesis;
    change(&mut settings);
    settings
}

#[test]
fn a_plan_has_its_figures() -> Result<(), Error> {
    let problem = farm(|_| ())?;
    assert!(problem.has_cloud() && problem.warnings().is_empty());
    let plan = problem.place(&settings(|settings| settings.seed = 7), &())?;
    assert_eq!(plan.placement["detect"], ["server"]);
    assert_eq!((plan.version, plan.status), (document::VERSION, Status::Optimal));
    assert!(plan.feasible && plan.optimal && plan.violations.is_empty());
    assert_eq!((plan.model, plan.simulation.ended), ("thesis", Ending::Converged));
    let search = plan.search.as_ref().unwrap();
    assert_eq!((search.algorithm, search.seed, search.interrupted), ("auto", 7, false));
    near(plan.cost_ms.unwrap(), 15.0);
    near(plan.lower_bound_ms.unwrap(), 15.0);
    near(plan.latency_ms.unwrap().p99, 15.0);
    near(plan.sinks["store"].unwrap().mean, 15.0);
    near(plan.breakdown_ms.unwrap().wire, 11.0);
    let cpu = plan.utilisation.iter().find(|usage| usage.resource == "mips").unwrap();
    assert!(cpu.node.as_deref() == Some("server") && cpu.owner().contains("server"));
    near(cpu.utilisation.unwrap(), 0.01);
    assert!(plan.to_json().contains("\"cost_ms\""));
    assert!(Plan::list_to_json(&[plan]).contains("\"plans\""));
    Ok(())
}

#[test]
fn goals_rules_and_ranges_are_kept() -> Result<(), Error> {
    let problem = farm(|farm| {
        farm.operators[1].apart = Some(vec!["store".into()]);
        farm.nodes[1].cost_per_hour = Some(0.05);
    })?;
    let plan = problem.place(&settings(|settings| settings.goal = Goal::Money), &())?;
    assert_eq!(plan.placement["detect"], ["gate"]);
    assert_eq!(plan.goal.map(|goal| (goal.name, goal.value)), Some(("money", 0.0)));
    assert_eq!(plan.cost_per_hour, Some(0.0));
    assert!(plan.slowest_path.iter().map(|stop| &stop.operator).eq(["camera", "detect", "store"]));

    let problem = farm(|farm| {
        farm.operators[0].rate_per_s = Some(400.0);
        farm.operators[1].replicas = Some(Replicas::Range { min: 1, max: 4 });
    })?;
    let plan = problem.place(&settings(|settings| settings.headroom = 0.3), &())?;
    assert_eq!(plan.placement["detect"], ["server"; 3]);
    assert!(plan.rebalance.concat().contains("detect=3"));
    Ok(())
}

#[test]
fn an_infeasible_problem_is_a_plan_and_not_an_error() -> Result<(), Error> {
    let plan = farm(|farm| farm.nodes[0].max_operators = Some(0))?.place(&settings(|_| ()), &())?;
    assert_eq!((plan.feasible, plan.status), (false, Status::Infeasible));
    assert!(!plan.violations.is_empty());
    let limit = plan.conflict.iter().find(|limit| limit.key == "max_operators").unwrap();
    assert!(limit.of == "node" && limit.names == ["gate"]);
    Ok(())
}

#[test]
fn a_given_plan_is_simulated_explained_and_replaced() -> Result<(), Error> {
    let (problem, given) = (farm(|_| ())?, source("compat/inputs/on-gate.json"));
    let (placement, usual) = (problem.read_placement(&given)?, settings(|_| ()));
    let plan = problem.simulate(&placement, &usual, &())?;
    near(plan.cost_ms.unwrap(), 51.0);
    assert!(problem.placement_of(&plan)? == placement && plan.search.is_none());

    let reasons: reasons::Reasons = problem.reasons(&placement, &usual)?;
    let detect = &reasons.operators[1];
    near(detect.running_ms, 40.0);
    near(detect.sending_ms + detect.window_ms, 11.0);
    let server = detect.seats[0].alternatives.iter().find(|other| other.node == 2).unwrap();
    near(server.change.unwrap(), 15.0 - 51.0);

    let answers: what_if::WhatIf = problem.what_if(&placement, &usual, &())?;
    near(answers.growth_factor.unwrap(), 2.5);
    assert_eq!(answers.breaks_first.as_ref().unwrap().resource, "busy");
    let loss = answers.losses.iter().find(|loss| loss.node == "server").unwrap();
    assert_eq!(loss.stranded, ["store"]);
    assert!(answers.to_json().contains("\"upgrades\""));

    let replace = |start, max_moves| {
        let settings = settings(|with| (with.start, with.max_moves) = (Some(start), max_moves));
        problem.place(&settings, &()).map(|plan| plan.change.unwrap())
    };
    let change = replace(problem.read_running(&given)?, None)?;
    assert_eq!((change.voluntary, change.forced), (1, 0));
    assert_eq!(change.moves[0].to.as_deref(), Some("server"));
    let running = [("camera", Some("gate")), ("detect", None), ("store", Some("server"))];
    let running = problem.running_placement(running.map(|(name, node)| (name, vec![node])))?;
    let change = replace(running, Some(0))?;
    assert_eq!((change.voluntary, change.forced), (0, 1));
    Ok(())
}

#[test]
fn threads_never_change_a_plan_and_an_observer_can_end_it() -> Result<(), Error> {
    struct Impatient(AtomicBool);
    impl Observer for Impatient {
        fn searching(&self, _progress: f32, _cost_ms: Option<f64>) {
            self.0.store(true, Ordering::Relaxed);
        }
        fn simulating(&self, _progress: f32) {}
        fn stops_search(&self) -> bool {
            self.0.load(Ordering::Relaxed)
        }
        fn stops_simulation(&self) -> bool {
            true
        }
    }

    let problem = Recipe::fog(40, 20).generate()?;
    let mut settings = settings(|with| (with.compact, with.events) = (true, Some(2_000)));
    settings.evaluations = Some(50_000);
    let [one, two] = [1, 2].map(|threads| {
        settings.threads = threads;
        problem.place(&settings, &()).unwrap().placement
    });
    assert_eq!(one, two);
    (settings.evaluations, settings.time_limit) = (None, Some(Duration::from_secs(20)));
    let plan = problem.place(&settings, &Impatient(false.into()))?;
    assert!(plan.search.unwrap().interrupted);
    Ok(())
}

#[test]
fn files_are_read_and_written() -> Result<(), Error> {
    let problem = Problem::read(&source("golden/problem-v1.yaml"))?;
    for format in [Format::Json, Format::Yaml, Format::Postcard] {
        let again = Problem::read(&Source::new("again", problem.to_bytes(format)))?;
        assert_eq!(again.document(), problem.document());
    }
    let document = problem.document();
    for text in [document.to_dot(), document.to_text(Format::Yaml)] {
        assert_eq!(&Document::read(&Source::new("again", text.into()))?, document);
    }
    assert_eq!(problem.build(Model::Queued, &mut Vec::new())?.replica_count(), 11);

    let plan = source("golden/plan-v1.postcard");
    assert!(plan.is_plan());
    let stored = StoredPlan::read(&plan, Some(&problem))?;
    assert_eq!(stored.placement()["store"], ["vm", "vm"]);
    assert!(stored.to_deployment(Some(&problem))?.contains("vm store"));
    assert!(stored.to_kubernetes(Some(&problem))?.contains("nodeAffinity"));
    let again = Source::new("again", stored.to_bytes(Format::Json, Some(&problem)));
    let plan = problem.simulate(&problem.read_placement(&again)?, &settings(|_| ()), &())?;
    assert_eq!(StoredPlan::from(&plan).placement(), stored.placement());
    assert!(Source::new("again", plan.to_bytes(Format::Postcard, &problem)).is_plan());

    let [app, nodes, rtt] =
        ["app.dot", "nodes.csv", "rtt.csv"].map(|name| source(&format!("compat/inputs/{name}")));
    let mut parts = Parts::new(&app);
    (parts.cluster, parts.round_trips) = (Some(&nodes), Some(&rtt));
    assert_eq!(parts.problem()?.document().nodes.len(), 6);
    assert_eq!(Parts::new(&app).document()?.operators.len(), 9);
    assert!(schema::problem().contains("\"mips\"") && schema::plan().contains("\"cost_ms\""));
    Ok(())
}

#[test]
fn a_fault_has_its_place() {
    let error = Problem::read(&Source::new("bad.yaml", "nodes: []\nnoodles: 1\n".into())).err();
    let error = error.unwrap();
    let is_it = |fault: &&Diagnostic| fault.message.contains("noodles");
    let fault = error.faults().iter().find(is_it).unwrap();
    assert_eq!((fault.file.as_deref(), fault.position), (Some("bad.yaml"), Some((2, 1))));
    assert!(Source::open(Path::new("no-such-file")).is_err());
    assert!(Error::new("why").to_string().contains("why"));
}

#[test]
fn problems_are_generated_and_profiled() -> Result<(), Error> {
    let mut recipe = Recipe::thesis(3, 1)?;
    (recipe.seed, recipe.nodes, recipe.latency_ms) = (5, 17, Span(2.0, 2.0));
    let problem = recipe.generate()?;
    let Document { nodes, operators, streams, .. } = problem.document();
    assert_eq!((nodes.len(), operators.len(), streams.len()), (17, 15, 20));
    assert_eq!(nodes[0].latency_in_ms, Some(2.0));

    let mut logs = Logs::new(Duration::from_secs(7));
    logs.read("worker.log.gz", &file("golden/profile-v1.log.gz")[..])?;
    let Profile { problem, lines, .. } = logs.finish(None, None)?;
    assert!(lines.used > 0 && lines.warm_up > 0);
    assert!(problem.document().operators.iter().any(|operator| operator.rate_per_s.is_some()));
    Ok(())
}
