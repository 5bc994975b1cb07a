//! The pieces that all sections of the page are made of.

use crate::tables::{ms, percent};
use edgedag_host::plan::{Latency, Usage};
use maud::{Markup, html};

/// A message of the engine as a sentence, with the keys that it has in backticks set as code.
pub fn sentence(message: &str) -> Markup {
    let mut letters = message.chars();
    let message: String =
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    let stop = if message.ends_with('.') { "" } else { "." };
    html! { (prose(&message)) (stop) }
}

/// A backtick that is part of a user's name stays as it is.
pub fn prose(text: &str) -> Markup {
    let is_key = |key: &str| {
        !key.is_empty() && key.chars().all(|one| one.is_ascii_lowercase() || "_- ".contains(one))
    };
    let Some((before, rest)) = text.split_once('`') else { return html! { (text) } };
    match rest.split_once('`').filter(|(key, _)| is_key(key)) {
        Some((key, after)) => html! { (before) code { (key) } (prose(after)) },
        None => html! { (before) "`" (prose(rest)) },
    }
}

pub fn gauge(share: Option<f64>) -> Markup {
    html! {
        td.gauge.over[share.is_some_and(|share| share > 1.0)] {
            @if let Some(share) = share {
                span style={ "width:" ((100.0 * share).min(100.0).round()) "%" } {}
                b { @if share.is_finite() { (percent(share)) } @else { "no room" } }
            } @else { "–" }
        }
    }
}

pub fn figure_cell(text: Option<String>) -> Markup {
    html! { td.figure { (text.as_deref().unwrap_or("–")) } }
}

pub fn signed_ms(value: f64) -> String {
    format!("{}{}", if value < 0.0 { "−" } else { "" }, ms(value.abs()))
}

pub const LATENCY_TITLES: [&str; 3] = [">Mean (ms)", ">p95", ">p99"];

pub fn latency_cells(latency: Option<Latency>) -> Markup {
    let figures = latency.map_or([None; 3], |all| [all.mean, all.p95, all.p99].map(Some));
    html! { @for figure in figures { (figure_cell(figure.map(ms))) } }
}

pub fn verdict_cell(is_kept: bool) -> Markup {
    html! { td { @if is_kept { "Kept" } @else { b.bad { "Broken" } } } }
}

/// Under which scenario or loss something is so, with a space in front.
pub fn circumstance(usage: &Usage) -> String {
    let scenario = usage.scenario.iter().map(|name| format!(" in {name}"));
    scenario.chain(usage.without.iter().map(|name| format!(" without {name}"))).collect()
}

/// A title that starts with `>` is of a column of figures. On a narrow screen the table scrolls sideways.
pub fn table(titles: &[&str], rows: &[Markup]) -> Markup {
    html! {
        div.table tabindex="0" { table {
            thead { tr { @for title in titles {
                th.figure[title.starts_with('>')] scope="col" { (title.strip_prefix('>').unwrap_or(title)) }
            } } }
            tbody { @for row in rows { tr { (row) } } }
        } }
    }
}

/// Shows the first few of some items, and the rest on demand.
pub fn folded(items: &[Markup], shown: usize, draw: impl Fn(&[Markup]) -> Markup) -> Markup {
    let (first, rest) = items.split_at(if items.len() > shown + 2 { shown } else { items.len() });
    html! {
        @if !first.is_empty() { (draw(first)) }
        @if !rest.is_empty() { details { summary { (rest.len()) " more" } (draw(rest)) } }
    }
}

pub fn folded_table(titles: &[&str], rows: &[Markup], shown: usize) -> Markup {
    folded(rows, shown, |rows| table(titles, rows))
}

pub fn folded_list(items: &[Markup], shown: usize) -> Markup {
    folded(items, shown, |items| html! { ul { @for item in items { li { (item) } } } })
}

pub fn section(id: &str, title: &str, body: Markup) -> Markup {
    html! { section id=(id) { h2 { (title) } (body) } }
}

pub fn wide_section(id: &str, title: &str, body: Markup) -> Markup {
    html! { section.wide id=(id) { h2 { (title) } (body) } }
}
