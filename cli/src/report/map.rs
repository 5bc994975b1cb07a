//! The graph, laid over its nodes and sites.

use super::Report;
use super::bundles::Bundle;
use super::drawing::{BLUE, Figure, INK, MUTED, ORANGE, RULE, round, shortened, width_of};
use super::layout::{Area, CHIP_HEIGHT, FEW, LONGEST_LABEL, Layout};
use crate::tables::percent;
use edgedag_host::counted;
use maud::{Markup, html};
use std::collections::HashMap;

/// Room around the layout, for streams that bend outwards, and below it for the key.
const BORDER: f64 = 14.0;
const KEY_HEIGHT: f64 = 30.0;

/// Straight down to the next in a column, round the side to a later one, and otherwise across.
pub fn curve(from: Area, to: Area) -> String {
    let middle = |area: Area| area.y + area.height / 2.0;
    let overlaps = to.x < from.x + from.width && from.x < to.x + to.width;
    let points = if overlaps && (0.0..20.0).contains(&(to.y - from.y - from.height)) {
        let (x, top) = (from.x + from.width / 2.0, from.y + from.height);
        [[x, top], [x, top], [x, top], [x, to.y]]
    } else {
        let (forwards, reach) =
            (!overlaps && to.x > from.x, ((to.x - from.x).abs() / 3.0).clamp(14.0, 60.0));
        let (start, out) =
            if forwards || overlaps { (from.x + from.width, reach) } else { (from.x, -reach) };
        let (end, into) = if forwards { (to.x, -reach) } else { (to.x + to.width, reach) };
        [
            [start, middle(from)],
            [start + out, middle(from)],
            [end + into, middle(to)],
            [end, middle(to)],
        ]
    };
    let [start, first, second, end] = points.map(|[x, y]| format!("{} {}", round(x), round(y)));
    format!("M{start}C{first} {second} {end}")
}

pub fn rectangle(area: Area, radius: u8, fill: &str, stroke: &str, width: f64) -> Markup {
    html! {
        rect x=(round(area.x)) y=(round(area.y)) width=(round(area.width)) height=(round(area.height)) rx=(radius)
            fill=(fill) stroke=(stroke) stroke-width=(width) {}
    }
}

/// It is drawn over the streams, with a rim of white, so that they never hide it.
fn node_label(name: &str, area: Area, cpu: f64, is_broken: bool) -> Markup {
    let gauge = Area {
        x: area.x + 72.0,
        y: area.y + 23.0,
        width: (area.width - 80.0).min(80.0),
        height: 6.0,
    };
    html! {
        g.label stroke="white" stroke-width="3" paint-order="stroke" stroke-linejoin="round" {
            title { "node " (name) }
            text x=(round(area.x + 8.0)) y=(round(area.y + 16.0)) font-weight="bold" { @if is_broken { "! " } (shortened(name, LONGEST_LABEL)) }
            text x=(round(area.x + 8.0)) y=(round(area.y + 30.0)) font-size="11" fill=(MUTED) { "CPU " (percent(cpu)) }
            (rectangle(gauge, 0, "white", RULE, 1.0))
            (rectangle(Area { width: gauge.width * cpu.min(1.0), ..gauge }, 0, BLUE, "none", 0.0))
        }
    }
}

/// Every sender to every receiver, or if that would be a tangle, each of them to one dot between them.
fn strands(senders: &[Area], receivers: &[Area]) -> (Vec<String>, Option<Area>) {
    let pairs = |from: &[Area], to: &[Area]| -> Vec<_> {
        from.iter().flat_map(|&one| to.iter().map(move |&other| curve(one, other))).collect()
    };
    if senders.len() * receivers.len() <= senders.len() + receivers.len() {
        return (pairs(senders, receivers), None);
    }
    let mean = |areas: &[Area], of: fn(&Area) -> f64| {
        areas.iter().map(of).sum::<f64>() / areas.len() as f64
    };
    let x = (mean(senders, |area| area.x + area.width) + mean(receivers, |area| area.x)) / 2.0;
    let y = (mean(senders, |area| area.y) + mean(receivers, |area| area.y) + CHIP_HEIGHT) / 2.0;
    let dot = Area { x, y, ..Area::default() };
    ([pairs(senders, &[dot]), pairs(&[dot], receivers)].concat(), Some(dot))
}

fn streams(layout: &Layout, bundles: &[Bundle], is_page: bool) -> Markup {
    let areas: HashMap<_, _> =
        layout.chips.iter().map(|chip| ((chip.operator, chip.node), chip.area)).collect();
    let shown = |operator: usize, nodes: &[usize]| -> Vec<_> {
        nodes.iter().filter_map(|&node| areas.get(&(operator, node)).copied()).collect()
    };
    let is_small = layout.chips.len() <= FEW;
    html! {
        g fill="none" stroke=(MUTED) stroke-opacity=(if is_small { 0.9 } else { 0.22 }) marker-end=[is_small.then_some("url(#arrow)")] {
            @for bundle in bundles {
                @let (curves, dot) = strands(&shown(bundle.from, &bundle.senders), &shown(bundle.to, &bundle.receivers));
                // Within a crowded node they would be a tangle, so the page shows them only on demand.
                @let is_hidden = !is_small && bundle.senders.len() == 1 && bundle.senders == bundle.receivers;
                @let [from, to] = [bundle.from, bundle.to].map(|operator| is_page.then(|| format!("o{operator}")));
                @if !curves.is_empty() && (is_page || !is_hidden) {
                    g.stream.within[is_hidden] data-from=[from] data-to=[to] {
                        @for curve in curves { path d=(curve) {} }
                        @if let Some(dot) = dot { circle cx=(round(dot.x)) cy=(round(dot.y)) r="4" fill=(MUTED) {} }
                    }
                }
            }
        }
    }
}

/// A page or a picture has these once, for all its maps.
pub fn arrowheads() -> Markup {
    html! {
        defs {
            @for (id, colour) in [("arrow", MUTED), ("slow-arrow", ORANGE)] {
                marker id=(id) viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" markerUnits="userSpaceOnUse" orient="auto" {
                    path d="M0 0L8 4L0 8z" fill=(colour) {}
                }
            }
        }
    }
}

/// Puts a border round a map, and below it the key, with `note` at its end.
pub fn framed(content: Markup, [width, height]: [f64; 2], note: &str) -> Figure {
    let body = html! {
        g transform={ "translate(" (BORDER) " " (BORDER) ")" } { (content) }
        g transform={ "translate(" (BORDER) " " (round(height + 2.0 * BORDER + KEY_HEIGHT / 2.0)) ")" } {
            path d="M0 0h24" stroke=(ORANGE) stroke-width="2.5" marker-end="url(#slow-arrow)" {}
            text x="30" y="4" { "the slowest path" }
            path d="M140 0h24" stroke=(MUTED) marker-end="url(#arrow)" {}
            text x="170" y="4" fill=(INK) { "a stream" }
            text x="240" y="4" fill=(MUTED) { (note) }
        }
    };
    Figure {
        width: width.max(240.0 + width_of(note)) + 2.0 * BORDER,
        height: height + 2.0 * BORDER + KEY_HEIGHT,
        body,
    }
}

pub fn draw(report: &Report, layout: &Layout, bundles: &[Bundle], is_page: bool) -> Figure {
    let (loads, document) = (&report.loads, report.document);
    let stops = report.reasons.slowest_path.iter().enumerate();
    let stops: HashMap<_, _> =
        stops.map(|(nth, stop)| ((&stop.operator, &stop.node), nth + 1)).collect();
    let stop_of = |chip: &super::layout::Chip| {
        stops
            .get(&(&document.operators[chip.operator].name, &document.nodes[chip.node].name))
            .copied()
    };
    let mut path: Vec<_> =
        layout.chips.iter().filter_map(|chip| Some((stop_of(chip)?, chip.area))).collect();
    path.sort_by_key(|(nth, _)| *nth);
    let content = html! {
        @for (name, area) in &layout.sites {
            (rectangle(*area, 10, "#eef2f6", RULE, 1.0))
            text x=(round(area.x + 9.0)) y=(round(area.y + 16.0)) fill=(MUTED) font-style="italic" { (shortened(name, LONGEST_LABEL)) }
        }
        @for &(index, area) in &layout.nodes {
            @let is_broken = loads.is_broken(&document.nodes[index].name);
            g.node data-panel=[is_page.then(|| format!("n{index}"))] {
                (rectangle(area, 6, "white", if is_broken { ORANGE } else { MUTED }, if is_broken { 3.0 } else { 1.0 }))
            }
        }
        (streams(layout, bundles, is_page))
        g fill="none" stroke=(ORANGE) stroke-width="2.5" marker-end="url(#slow-arrow)" {
            @for pair in path.windows(2).filter(|pair| pair[0].0 + 1 == pair[1].0) { path d=(curve(pair[0].1, pair[1].1)) {} }
        }
        @for &(index, area) in &layout.nodes {
            @let name = &document.nodes[index].name;
            (node_label(name, area, loads.of_node(name, "mips").unwrap_or(0.0), loads.is_broken(name)))
        }
        @for chip in &layout.chips {
            @let (area, stop, name) = (chip.area, stop_of(chip), &document.operators[chip.operator].name);
            g class=[is_page.then_some("chip")] data-panel=[is_page.then(|| format!("o{}", chip.operator))] data-node=[is_page.then_some(chip.node)]
                role=[is_page.then_some("button")] tabindex=[is_page.then_some(-1)] {
                title { (name) " on " (document.nodes[chip.node].name) @if let Some(stop) = stop { ", stop " (stop) " of the slowest path" } }
                @if stop.is_some() { (rectangle(area, 11, "#fff1e5", ORANGE, 2.0)) } @else { (rectangle(area, 11, "#e8f3fa", BLUE, 1.0)) }
                text x=(round(area.x + area.width / 2.0)) y=(round(area.y + 15.0)) text-anchor="middle" { (chip.label) }
                @if let Some(stop) = stop { (badge(area.x + 3.0, area.y + 1.0, stop)) }
            }
        }
    };
    let note = match bundles.iter().any(|one| one.senders.len().min(one.receivers.len()) > 1) {
        true => "a dot joins all its senders to all its receivers".into(),
        false => {
            format!("{} shown, of {}", counted(layout.nodes.len(), "node"), document.nodes.len())
        }
    };
    framed(content, [layout.width, layout.height], &note)
}

fn badge(x: f64, y: f64, stop: usize) -> Markup {
    html! {
        circle cx=(round(x)) cy=(round(y)) r="7.5" fill=(ORANGE) {}
        text x=(round(x)) y=(round(y + 3.3)) font-size="9.5" font-weight="bold" text-anchor="middle" fill="white" { (stop) }
    }
}
