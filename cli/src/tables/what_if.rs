//! The answers of `what-if`.

use super::{figure, or_dash, paragraphs, table};
use edgedag_host::what_if::WhatIf;

pub fn what_if(answers: &WhatIf) -> String {
    let value = |value| figure(answers.goal, value);
    let now = answers.value.map_or("breaks a limit".into(), |now| {
        format!("has a value of {} for the goal {}", value(now), answers.goal)
    });
    let growth = match answers.growth_factor {
        None => "No growth in rates breaks it.".into(),
        Some(0.0) => "No fall in rates would mend it.".into(),
        Some(factor) if factor < 1.0 => {
            format!("It holds only if all rates fall to {factor} times what they are.")
        }
        Some(factor) => format!("It holds until all rates are {factor} times what they are."),
    };
    let first = answers.breaks_first.as_ref().and_then(|usage| usage.message.as_ref());
    let first = first.map_or(String::new(), |message| format!("First to break is {message}.\n"));
    let losses = answers.losses.iter().map(|loss| {
        let after = match (loss.value, &loss.stranded[..]) {
            (Some(after), _) => value(after),
            (None, []) => "no feasible plan found".into(),
            (None, [only]) => format!("{only} can run nowhere else"),
            (None, [first, more @ ..]) => {
                format!("{first} and {} more can run nowhere else", more.len())
            }
        };
        let change = or_dash(
            loss.increase_percent
                .map(|percent| format!("{:+.1}%", (percent * 10.0).round() / 10.0 + 0.0)),
        );
        vec![loss.node.clone(), after, change, or_dash(loss.value.map(|_| loss.moves.to_string()))]
    });
    let upgrades = answers.upgrades.iter().map(|upgrade| {
        let gain = or_dash(upgrade.gain_percent.map(|percent| format!("{percent:.1}%")));
        let resource = upgrade.doubled.name.as_deref().unwrap_or(upgrade.doubled.resource);
        vec![upgrade.doubled.owner(), resource.into(), value(upgrade.value), gain]
    });
    paragraphs([
        format!("The plan {now}. {growth}\n{first}"),
        table(&["Without", "After re-placement", "Change", "Moves"], 2, losses),
        table(&["Upgrade", "Twice its", "After re-placement", "Gain"], 2, upgrades),
        if answers.upgrades.is_empty() {
            "No single upgrade that was tried helps.\n".into()
        } else {
            String::new()
        },
        format!(
            "Each re-placement had at most {} voluntary moves (see --max-moves).\n",
            answers.max_moves
        ),
    ])
}
