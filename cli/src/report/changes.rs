//! The moves from the running plan, and those of the past.

use super::Report;
use super::markup::{figure_cell, folded_table, table, wide_section};
use crate::tables::{figure, ms};
use edgedag_host::plan::{Change, Move};
use edgedag_host::{PastMove, counted};
use maud::{Markup, html};

fn moves(report: &Report, change: &Change) -> Markup {
    let row = |one: &Move| {
        html! {
            th scope="row" { (one.operator) }
            (figure_cell(Some(one.replica.to_string())))
            td { (one.from.as_deref().unwrap_or("(it starts)")) }
            td { (one.to.as_deref().unwrap_or("(it stops)")) }
            td { @if one.forced { "Forced" } @else { "Chosen" } }
            (figure_cell(Some(format!("{:.1}", one.interruption_s))))
        }
    };
    let gain = change.value_before.zip(change.gain_percent).filter(|_| change.voluntary > 0);
    html! {
        @if change.moves.is_empty() { p { "Nothing moves." } } @else {
            p {
                (counted(change.moves.len(), "move")) ": " (change.forced) " forced, of replicas that are new or could not stay, and "
                (change.voluntary) " chosen"
                @if let Some((before, gain)) = gain { ", for a gain of " (format!("{gain:.1}")) "% on " (figure(report.goal(), before)) }
                ". The longest pause is " (format!("{:.1}", change.interruption_s)) " s."
            }
            (folded_table(&["Operator", ">Replica", "From", "To", "Kind", ">Pause (s)"], &change.moves.iter().map(row).collect::<Vec<_>>(), 10))
        }
    }
}

fn history(moves: &[PastMove]) -> Markup {
    let row = |one: &PastMove| {
        html! {
            th scope="row" { (one.at) }
            td { (one.what) ", since " (one.reason) }
            @for figure in [one.before_ms, one.predicted_ms, one.after_ms] { (figure_cell(figure.map(ms))) }
            td { (one.result) @if let Some(cause) = &one.cause { ": " (cause) } }
        }
    };
    let titles =
        ["When", "What and why", ">Before (ms)", ">Predicted (ms)", ">After (ms)", "Result"];
    match moves {
        [] => html! { p { "Nothing has been moved." } },
        _ => table(&titles, &moves.iter().rev().map(row).collect::<Vec<_>>()),
    }
}

pub fn draw(report: &Report) -> Markup {
    html! {
        @if let Some(change) = &report.plan().change { (wide_section("moves", "Moves from the running plan", moves(report, change))) }
        @if let Some(past) = &report.history { (wide_section("history", "Moves, the latest first", history(past))) }
    }
}
