//! The moves from a running plan.

use super::{figure, or_dash, table};
use edgedag_host::Plan;
use edgedag_host::plan::Change;

pub(super) fn change(plan: &Plan, change: &Change) -> String {
    if change.moves.is_empty() {
        return "Nothing moves.\n".into();
    }
    let rows = change.moves.iter().map(|one| {
        let is_single = one.replica == 0
            && plan.placement.get(&one.operator).is_some_and(|nodes| nodes.len() == 1);
        vec![
            if is_single {
                one.operator.clone()
            } else {
                format!("{} #{}", one.operator, one.replica)
            },
            or_dash(one.from.clone()),
            or_dash(one.to.clone()),
            if one.forced { "forced" } else { "voluntary" }.into(),
            format!("{:.1}", one.interruption_s),
        ]
    });
    let gain = match (change.value_before.zip(change.gain_percent), plan.goal) {
        (Some((before, gain)), Some(goal)) if change.voluntary > 0 => {
            format!(", for a gain of {gain:.1}% on {}", figure(goal.name, before))
        }
        (None, _) if change.voluntary > 0 && plan.search.is_some() => {
            ", as it would break limits otherwise".into()
        }
        _ => String::new(),
    };
    let Change { forced, voluntary, interruption_s, .. } = change;
    table(&["Move", "From", "To", "Kind", "Pause (s)"], 4, rows)
        + &format!(
            "\nMoves: {forced} forced and {voluntary} voluntary{gain}. Expected interruption: {interruption_s:.1} s.\n"
        )
}
