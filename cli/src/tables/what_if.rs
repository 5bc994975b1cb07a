//! The answers of `what-if`.

use super::{figure, or_dash, paragraphs, table};
use edgedag_host::some_of;
use edgedag_host::what_if::WhatIf;

/// More nodes with operators that cannot leave them are summed up in one line.
const MAX_STRANDED_ROWS: usize = 8;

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
    let first = first.map_or(String::new(), |message| match message.starts_with("without ") {
        true => format!("First to break is a standby: {message}.\n"),
        false => format!("First to break is {message}.\n"),
    });
    let left_out = answers.left_out.iter();
    let left_out: String =
        left_out.map(|name| format!("It leaves the application {name} out.\n")).collect();
    let (mut folded, mut listed): (Vec<_>, Vec<_>) =
        answers.losses.iter().partition(|loss| !loss.stranded.is_empty());
    if folded.len() <= MAX_STRANDED_ROWS {
        listed = answers.losses.iter().collect();
        folded.clear();
    }
    let folded = match folded.len() {
        0 => String::new(),
        count => format!(
            "Each of {count} more nodes has an operator that can run nowhere else: {}.\n",
            some_of(folded.iter().map(|loss| loss.node.clone()))
        ),
    };
    let replaced =
        answers.replaced_value.filter(|&best| Some(value(best)) != answers.value.map(value));
    let replaced = replaced.map_or(String::new(), |best| {
        format!(
            "A re-placement alone gives {}. The gains of upgrades are against that.\n",
            value(best)
        )
    });
    let losses = listed.iter().map(|loss| {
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
        format!("The plan {now}. {growth}\n{first}{left_out}"),
        table(&["Without", "After re-placement", "Change", "Moves"], 2, losses),
        folded,
        replaced,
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
