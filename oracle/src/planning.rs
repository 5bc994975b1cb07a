//! What must hold for the planner, whatever is asked of it.

use arbitrary::{Result, Unstructured};
use edgedag_core::planner::{Goal, Planner, Policy, Rule, Scenario, Wish};
use edgedag_core::{NodeId, OperatorId, Problem};

fn instruct(u: &mut Unstructured, engine: &Problem, planner: &mut Planner) -> Result<()> {
    let operator =
        |u: &mut Unstructured| Ok(OperatorId(u.choose_index(engine.operator_count())? as u32));
    let node = |u: &mut Unstructured| Ok(NodeId(u.choose_index(engine.node_count())? as u32));
    let runs = u.ratio(1, 2)?;
    for id in (0..engine.operator_count() as u32).map(OperatorId) {
        let (most, mut wish) =
            (engine.replicas_of(id).map_or(1, |replicas| replicas.len() as u32), Wish::default());
        (wish.min_replicas, wish.min_sites) =
            (Some(u.int_in_range(1..=most)?), u.ratio(1, 12)?.into());
        (wish.state_mb, wish.priority) =
            (*u.choose(&[0.0, 0.0, 20.0])?, *u.choose(&[0.0, 0.0, 2.0])?);
        wish.deadline_ms = u.ratio(1, 8)?.then_some(80.0);
        planner.set_wish(id, &wish).expect("a valid wish");
        if runs {
            let nodes = (0..u.int_in_range(0..=most + 1)?)
                .map(|_| if u.ratio(1, 6)? { Ok(NodeId::NONE) } else { node(u) });
            planner.set_running(id, &nodes.collect::<Result<Vec<_>>>()?).expect("valid nodes");
        }
    }
    for _ in 0..u.int_in_range(0..=2)? {
        let (one, other) = (operator(u)?, operator(u)?);
        let rule = if one != other && u.ratio(1, 2)? {
            Rule::Together(one, other)
        } else {
            Rule::Apart(one, other)
        };
        planner.add_rule(rule).expect("a valid rule");
        planner.set_node_price(node(u)?, 3.0).expect("a valid price");
    }
    planner.suppose(u.ratio(1, 6)?.then_some(Scenario::Lost(node(u)?))).expect("a valid scenario");
    Ok(())
}

/// Its verdict, its value and its moves agree with a fresh look at its plan, and it finds the same twice.
pub fn check_planner(u: &mut Unstructured, engine: &Problem) -> Result<()> {
    let mut policy = Policy::default();
    policy.goal =
        *u.choose(&[Goal::Mean, Goal::Mean, Goal::SlowestPath, Goal::Money, Goal::Nodes])?;
    (policy.search.evaluations, policy.search.compact) = (Some(u.int_in_range(1..=300)?), true);
    (policy.headroom, policy.restart_s) = (*u.choose(&[0.0, 0.3])?, *u.choose(&[0.0, 2.0])?);
    (policy.max_moves, policy.rules) = (*u.choose(&[None, Some(0), Some(1), Some(3)])?, 2);
    let mut memory = vec![0; Planner::words(engine, &policy)];
    let mut planner = Planner::new(engine, &policy, &mut memory).expect("a valid policy");
    instruct(u, engine, &mut planner)?;
    let outcome = planner.plan(&|| 0.0).expect("a plan");
    let look = planner.assess(|plan| {
        let voluntary = plan.moves().filter(|one| !one.forced).count();
        let parts =
            (0..engine.operator_count() as u32).filter_map(|id| plan.parts_ms(OperatorId(id)));
        let (sum, cost) = (
            parts.map(|[_, running, sending]| running + sending).sum::<f64>(),
            plan.ledger().cost_ms(),
        );
        assert!(
            !plan.ledger().is_feasible() || (sum - cost).abs() <= 1e-3 * (1.0 + sum),
            "the delays add up to {sum}, for a cost of {cost}"
        );
        let violation = plan.violations().next();
        (violation, plan.value(), voluntary)
    });
    let (violation, value, voluntary) = look.expect("a whole plan");
    assert_eq!(
        (outcome.verdict.is_feasible(), outcome.value),
        (violation.is_none(), value),
        "{violation:?}"
    );
    assert!(voluntary <= policy.max_moves.unwrap_or(u32::MAX) as usize);
    assert!(outcome.value_before.is_none_or(|before| outcome.value <= before * (1.0 + 1e-6)));
    assert_eq!(planner.plan(&|| 0.0), Ok(outcome));
    Ok(())
}
