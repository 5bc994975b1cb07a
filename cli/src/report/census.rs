//! What runs where, and in a line why: the table of operators by sites.

use super::Report;
use super::families::Families;
use super::markup::{figure_cell, folded_table, gauge, prose, table, wide_section};
use crate::tables::figure;
use edgedag_host::document::{Grouping, Operator};
use edgedag_host::reasons::{Alternative, Seat};
use edgedag_host::{counted, some_of};
use maud::{Markup, html};
use std::collections::{BTreeSet, HashMap, HashSet};

const MOST_COLUMNS: usize = 8;
const SHOWN: usize = 30;

/// A change in the goal's figure, or nothing if it is too small to show.
pub fn difference(report: &Report, change: f64) -> Option<String> {
    (change.abs() >= 5e-4).then(|| figure(report.goal(), change.abs()))
}

/// What an operator asks of its nodes.
pub fn demands(operator: &Operator) -> Vec<String> {
    let listed =
        |names: &Vec<String>| Some(some_of(names.iter().cloned())).filter(|all| !all.is_empty());
    let pins = operator.nodes.as_ref().map(|pins| match pins.len() {
        1 if operator.external == Some(true) => "It is a fixed endpoint.".into(),
        1 => "It is pinned.".into(),
        count => format!("It is pinned to {count} nodes."),
    });
    let tags =
        operator.tags.as_ref().and_then(listed).map(|tags| format!("It needs the tag {tags}."));
    let takes = operator
        .resources
        .iter()
        .flatten()
        .map(|(name, amount)| format!("Each replica takes {amount} {name}."));
    let gains = operator
        .speedup
        .iter()
        .flatten()
        .map(|(tag, factor)| format!("It runs {factor} times as fast on {tag}."));
    let rules = [("with", &operator.together), ("apart from", &operator.apart)].into_iter();
    let rules = rules.filter_map(|(word, others)| {
        Some(format!("It must be {word} {}.", listed(others.as_ref()?)?))
    });
    pins.into_iter().chain(tags).chain(takes).chain(gains).chain(rules).collect()
}

struct Census<'c> {
    report: &'c Report<'c>,
    nodes: Families,
    /// The operators whose senders prefer replicas that are near.
    local: HashSet<&'c str>,
    titles: Vec<String>,
    /// By the position of a node in the problem.
    column_of: HashMap<usize, usize>,
}

impl<'c> Census<'c> {
    fn of(report: &'c Report<'c>) -> Self {
        let (document, sites) = (report.document, Families::of_sites(report.document));
        let seats = report.reasons.operators.iter().flat_map(|reason| &reason.seats);
        let placed =
            seats.filter_map(|seat| Some((document.nodes[seat.node].site.as_deref()?, seat)));
        let mut columns = sites.group(placed);
        let replicas = |seats: &[&Seat]| seats.iter().map(|seat| seat.replicas).sum::<usize>();
        columns.sort_by_key(|(_, seats)| std::cmp::Reverse(replicas(seats)));
        if columns.len() > MOST_COLUMNS {
            let rest = columns.split_off(MOST_COLUMNS - 1);
            columns.push((
                "other sites".into(),
                rest.into_iter().flat_map(|(_, seats)| seats).collect(),
            ));
        }
        let numbered = columns.iter().enumerate();
        let is_local =
            |grouping| matches!(grouping, Some(Grouping::LocalOrShuffle | Grouping::Nearest));
        Self {
            report,
            nodes: Families::of_nodes(document),
            local: document
                .streams
                .iter()
                .filter(|one| is_local(one.grouping))
                .map(|one| &*one.to)
                .collect(),
            column_of: numbered
                .flat_map(|(nth, (_, seats))| seats.iter().map(move |seat| (seat.node, nth)))
                .collect(),
            titles: columns.iter().map(|(title, _)| format!(">At {title}")).collect(),
        }
    }

    /// What the other nodes would do for any one of these seats.
    fn elsewhere(&self, seats: &[&Seat]) -> Vec<String> {
        let (report, nodes) = (self.report, &self.report.document.nodes);
        let all = || {
            seats.iter().flat_map(|seat| seat.alternatives.iter().map(move |one| (seat.node, one)))
        };
        let best = |is_wanted: &dyn Fn(usize, &Alternative) -> bool| {
            let priced = all()
                .filter(|(home, one)| is_wanted(*home, one))
                .filter_map(|(_, one)| Some((one.change?, one)));
            priced.min_by(|one, other| one.0.total_cmp(&other.0))
        };
        let excuse = match report.plan() {
            plan if plan.survives.is_some() => ", not counting the standbys",
            plan if plan.change.is_some() && plan.search.is_some() => {
                ", but a move must be allowed and worth making"
            }
            _ => "",
        };
        let effect = |place: &str, (change, one): (f64, &Alternative)| {
            let name = &nodes[one.node].name;
            match difference(report, change) {
                None => format!("The best {place}, {name}, would do as well."),
                Some(amount) if change > 0.0 => {
                    format!("The best {place}, {name}, would add {amount}.")
                }
                Some(amount) => format!("The best {place}, {name}, would save {amount}{excuse}."),
            }
        };
        let near = best(&|_, one| one.forbidden.is_none());
        let far =
            best(&|home, one| one.forbidden.is_none() && nodes[home].site != nodes[one.node].site);
        let tempting = best(&|_, one| one.forbidden.is_some())
            .filter(|(change, _)| *change < 0.0 && difference(report, *change).is_some());
        let mut lines = Vec::from_iter(near.map(|best| effect("other node", best)));
        lines.extend(far.filter(|_| far != near).map(|best| effect("at another site", best)));
        if all().all(|(_, one)| one.forbidden.is_some())
            && seats.iter().all(|seat| seat.untried == 0)
        {
            let example =
                all().find_map(|(_, one)| one.forbidden.as_ref()).filter(|_| tempting.is_none());
            lines.push(example.map_or("No other node is allowed.".into(), |limit| {
                format!("No other node is allowed (for instance, {limit}).")
            }));
        }
        lines.extend(tempting.map(|(_, one)| {
            format!(
                "{} would be better, but is forbidden ({}).",
                nodes[one.node].name,
                one.forbidden.as_deref().unwrap_or_default()
            )
        }));
        lines
    }

    fn why(&self, members: &[usize], seats: &[&Seat]) -> String {
        let operators = || members.iter().map(|&index| &self.report.document.operators[index]);
        let mut lines = operators()
            .map(demands)
            .reduce(|mut common, own| {
                common.retain(|line| own.contains(line));
                common
            })
            .unwrap_or_default();
        if !operators().all(|one| one.nodes.as_ref().is_some_and(|pins| pins.len() == 1)) {
            let is_local = operators().all(|one| self.local.contains(&*one.name))
                && seats.len() > members.len();
            lines.extend(
                is_local.then(|| "Its senders use the replicas that are nearest them.".into()),
            );
            lines.extend(self.elsewhere(seats));
        }
        lines.join(" ")
    }

    fn row(&self, title: &str, members: &[usize]) -> Markup {
        let report = self.report;
        let seats: Vec<_> =
            members.iter().flat_map(|&index| &report.reasons.operators[index].seats).collect();
        let mut counts = vec![0; self.titles.len()];
        for seat in &seats {
            self.column_of
                .get(&seat.node)
                .into_iter()
                .for_each(|&column| counts[column] += seat.replicas);
        }
        let nodes: BTreeSet<_> = seats.iter().map(|seat| seat.node).collect();
        let busy = members
            .iter()
            .filter_map(|&index| report.loads.busiest(&report.document.operators[index].name));
        html! {
            th scope="row" { @if let [only] = members { button data-panel={ "o" (only) } { (title) } } @else { (title) } }
            (figure_cell(Some(seats.iter().map(|seat| seat.replicas).sum::<usize>().to_string())))
            @for count in counts { (figure_cell((count > 0).then(|| count.to_string()))) }
            td { (self.nodes.list(nodes.into_iter().map(|node| &*report.document.nodes[node].name))) }
            (gauge(busy.reduce(f64::max)))
            td.reason { (prose(&self.why(members, &seats))) }
        }
    }
}

pub fn draw(report: &Report) -> Markup {
    let (census, operators) = (Census::of(report), &report.document.operators);
    let named = || operators.iter().map(|one| &*one.name).zip(0..);
    let groups = Families::of_operators(report.document).group(named());
    let rows: Vec<_> = groups.iter().map(|(title, members)| census.row(title, members)).collect();
    let sites = census.titles.iter().map(String::as_str);
    let titles: Vec<_> = ["Operator", ">Replicas"]
        .into_iter()
        .chain(sites)
        .chain(["On", "Busiest replica", "Why there"])
        .collect();
    let has_families =
        groups.len() < operators.len() || rows.iter().any(|row| row.0.contains("* ("));
    let placed = || report.plan().placement.values().flatten();
    let body = html! {
        p {
            (counted(operators.len(), "operator")) " with " (counted(placed().count(), "replica")) " in all, on "
            (placed().collect::<HashSet<_>>().len()) " of " (counted(report.document.nodes.len(), "node")) ". "
            span.muted {
                "What another node would add to the goal's figure is for moving one replica, with all else as it is. "
                @if has_families { "A star in a name stands for any number, and the brackets after it say how many such names there are." }
            }
        }
        (folded_table(&titles, &rows, SHOWN))
        @if groups.len() < operators.len() {
            details {
                summary { "Each of the " (operators.len()) " operators" }
                (table(&titles, &named().map(|(name, index)| census.row(name, &[index])).collect::<Vec<_>>()))
            }
        }
    };
    wide_section("census", "What runs where, and why", body)
}
