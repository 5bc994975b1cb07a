//! Goals, rules, counts, re-placement and what-if. Each problem is small enough to try every plan.

use crate::engine::{CAMERA, DETECT, GATE, SERVER, SHED, STORE, UPLINK, farm, load};
use crate::{file, near};
use edgedag_core::planner::*;
use edgedag_core::wire::Blob;
use edgedag_core::{Error, Model, NodeId, Problem, Resource, Subject, Verdict};

const NO_HURRY: Clock = &|| 0.0;

fn planner<'a>(
    problem: &'a Problem<'a>,
    change: impl FnOnce(&mut Policy),
) -> Result<Planner<'a>, Error> {
    let mut policy = Policy::default();
    policy.rules = 2;
    change(&mut policy);
    Planner::new(problem, &policy, vec![0; Planner::words(problem, &policy)].leak())
}

fn wish(change: impl FnOnce(&mut Wish)) -> Wish {
    let mut wish = Wish::default();
    change(&mut wish);
    wish
}

fn placement(planner: &mut Planner) -> Vec<NodeId> {
    planner.assess(|plan| plan.ledger().placement().to_vec()).unwrap()
}

#[test]
fn each_goal_has_its_optimum() -> Result<(), Error> {
    use Goal::*;
    let problem = farm(10.0, 1)?;
    // The link carries 0.09 GB an hour, and the server is in use in every plan.
    let money = 0.2 + 0.09 * 0.1;
    for (goal, value) in
        [(Mean, 15.0), (SlowestPath, 15.0), (P95, 15.0), (P99, 15.0), (Money, money), (Nodes, 2.0)]
    {
        let mut planner = planner(&problem, |policy| policy.goal = goal)?;
        planner.set_node_price(SHED, 0.05)?;
        planner.set_node_price(SERVER, 0.2)?;
        planner.set_link_price(UPLINK, 0.1)?;
        let outcome: Outcome = planner.plan(NO_HURRY)?;
        near(outcome.value, value);
        assert!(outcome.verdict.is_feasible() && outcome.value_before.is_none());
        assert!(matches!(goal, P95 | P99) || outcome.verdict == Verdict::Optimal);
        assert_eq!(goal.is_latency(), value == 15.0);
        assert_eq!(placement(&mut planner), [GATE, SERVER, SERVER]);
        near(planner.assess(|plan| plan.cost_per_hour())?, money);
    }
    Ok(())
}

#[test]
fn rules_hold() -> Result<(), Error> {
    let problem = farm(10.0, 1)?;
    for (rule, value) in
        [(Rule::Apart(DETECT, STORE), 32.0), (Rule::Together(DETECT, CAMERA), 51.0)]
    {
        let mut planner = planner(&problem, |_| ())?;
        planner.add_rule(rule)?;
        near(planner.plan(NO_HURRY)?.value, value);
    }
    let problem = farm(10.0, 2)?;
    let mut planner = planner(&problem, |_| ())?;
    planner.set_wish(DETECT, &wish(|wish| wish.min_sites = 2))?;
    near(planner.plan(NO_HURRY)?.value, (32.0 + 15.0) / 2.0);
    planner.add_rule(Rule::Apart(DETECT, DETECT))?;
    planner.adopt(&[1, 2, 1], &[GATE, SHED, SHED, SERVER])?;
    let broken: Vec<_> =
        planner.assess(|plan| plan.violations().map(|of| of.resource).collect())?;
    assert!(broken.contains(&Resource::Sites) && broken.contains(&Resource::Apart));
    Ok(())
}

#[test]
fn a_deadline_that_no_plan_meets_is_named() -> Result<(), Error> {
    let problem = farm(10.0, 1)?;
    let mut planner = planner(&problem, |_| ())?;
    planner.set_wish(STORE, &wish(|wish| wish.deadline_ms = Some(12.0)))?;
    assert_eq!(planner.plan(NO_HURRY)?.verdict, Verdict::Infeasible);
    let late = planner.assess(|plan| plan.violations().next())?.unwrap();
    assert_eq!((late.subject, late.resource), (Subject::Operator(STORE), Resource::Deadline));
    near(late.needed, 15.0);
    near(late.available, 12.0);
    assert!((0.0..15.001).contains(&planner.earliest_finish_ms(STORE)?));
    planner.set_wish(STORE, &wish(|wish| (wish.deadline_ms, wish.priority) = (Some(16.0), 1.0)))?;
    assert!(planner.plan(NO_HURRY)?.verdict.is_feasible());
    Ok(())
}

#[test]
fn the_lowest_count_that_keeps_up_is_picked() -> Result<(), Error> {
    // On the server, the work would fill 1.6 replicas.
    let problem = farm(400.0, 4)?;
    for (headroom, count) in [(0.0, 2), (0.3, 3)] {
        let mut planner = planner(&problem, |policy| policy.headroom = headroom)?;
        planner.set_wish(DETECT, &wish(|wish| wish.min_replicas = Some(1)))?;
        assert_eq!(planner.fewest_replicas(DETECT)?, Some(count));
        near(planner.plan(NO_HURRY)?.value, 15.0);
        assert!(planner.counts().eq([1, count, 1]));
    }
    Ok(())
}

#[test]
fn a_running_plan_moves_only_if_it_may_or_must() -> Result<(), Error> {
    let problem = farm(10.0, 1)?;
    let replace = |running: NodeId, change: fn(&mut Policy)| {
        let mut planner = planner(&problem, change)?;
        planner.set_wish(DETECT, &wish(|wish| wish.state_mb = 1.0))?;
        for (operator, node) in [(CAMERA, GATE), (DETECT, running), (STORE, SERVER)] {
            planner.set_running(operator, &[node])?;
        }
        let outcome = planner.plan(NO_HURRY)?;
        planner.assess(|plan| (outcome, plan.moves().collect::<Vec<Move>>()))
    };
    let (outcome, moves) = replace(GATE, |_| ())?;
    near(outcome.value_before.unwrap(), 51.0);
    let [only] = moves[..] else { panic!("{moves:?}") };
    assert_eq!((only.operator, only.replica, only.forced), (DETECT, 0, false));
    assert_eq!((only.from, only.to), (Some(GATE), Some(SERVER)));
    assert!(only.interruption_s > 0.0);
    assert_eq!(replace(GATE, |policy| policy.max_moves = Some(0))?.1, []);
    assert_eq!(replace(GATE, |policy| policy.min_gain = 0.9)?.1, []);
    assert_eq!(replace(GATE, |policy| (policy.restart_s, policy.horizon_s) = (9.0, 60.0))?.1, []);
    let (_, moves) = replace(NodeId::NONE, |policy| policy.max_moves = Some(0))?;
    assert!(moves.len() == 1 && moves[0].forced && moves[0].from.is_none());
    Ok(())
}

#[test]
fn a_given_plan_is_assessed() -> Result<(), Error> {
    let problem = farm(10.0, 1)?;
    let mut planner = planner(&problem, |_| ())?;
    planner.adopt(&[1, 1, 1], &[GATE, SHED, SERVER])?;
    planner.assess(|plan: &mut Assessment| {
        near(plan.value(), 32.0);
        let path: Vec<_> = plan.slowest_path().collect();
        assert!(path.iter().map(|stop| stop.0).eq([STORE, DETECT, CAMERA]));
        assert_eq!(path[1].1, SHED);
        near(path[1].2, 21.0);
        for (part, expected) in plan.parts_ms(DETECT).unwrap().into_iter().zip([0.0, 20.0, 11.0]) {
            near(part, expected);
        }
        plan.relocate(1, GATE).map(|()| near(plan.value(), 51.0))
    })??;
    assert_eq!(placement(&mut planner), [GATE, SHED, SERVER]);
    let growth: Growth = planner.growth();
    near(growth.factor, 5.0);
    assert_eq!(growth.limit.unwrap().resource, Resource::Busy);
    Ok(())
}

#[test]
fn scenarios_are_supposed_and_dropped() -> Result<(), Error> {
    let problem = farm(10.0, 1)?;
    let mut planner = planner(&problem, |_| ())?;
    planner.add_rule(Rule::Apart(DETECT, STORE))?;
    let faster = Scenario::Doubled(Subject::Node(SHED), Resource::Cpu);
    for (scenario, value) in
        [(Some(Scenario::Lost(SHED)), 51.0), (Some(faster), 22.0), (None, 32.0)]
    {
        planner.suppose(scenario)?;
        near(planner.plan(NO_HURRY)?.value, value);
    }
    Ok(())
}

#[test]
fn demands_come_from_the_wire_and_a_clock_ends_the_search() -> Result<(), Error> {
    let bytes = file("golden/demands-v1.postcard");
    let blob = Blob::parse(&bytes)?;
    assert!(blob.needs_planner());
    let problem = load(&blob, Model::Queued)?;
    let mut planner = planner(&problem, |_| ())?;
    blob.instruct(&mut planner)?;
    planner.plan(&|| 1.0)?;
    assert_eq!(placement(&mut planner).len(), planner.counts().sum::<u32>() as usize);
    assert!(planner.plan(NO_HURRY)?.verdict.is_feasible());
    let placement = placement(&mut planner);
    let [.., alarm, first_archive, second_archive] = placement[..] else { panic!() };
    assert_eq!(alarm, GATE);
    assert_ne!(first_archive == SERVER, second_archive == SERVER);
    Ok(())
}
