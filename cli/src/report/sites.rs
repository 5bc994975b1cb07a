//! The sites of a large plan, folded: each is one box, and all streams between two of them are one line.

use super::Report;
use super::bundles::Bundle;
use super::drawing::{BLUE, Figure, MUTED, ORANGE, RULE, round, shortened};
use super::families::Families;
use super::layout::{Area, depths};
use super::map::{curve, framed, rectangle};
use crate::tables::percent;
use edgedag_host::counted;
use edgedag_host::plan::Usage;
use indexmap::{IndexMap, IndexSet};
use maud::{Markup, html};
use std::collections::{BTreeMap, BTreeSet, HashMap};

const BOX: [f64; 2] = [168.0, 92.0];
const GAP: [f64; 2] = [36.0, 12.0];
const LETTERS: usize = 24;
const LINES: usize = 3;

/// The nodes in use at one site, or those that have none.
#[derive(Default)]
pub struct Site<'s> {
    pub name: Option<&'s str>,
    pub nodes: IndexSet<usize>,
    /// How many replicas it has of each operator.
    pub replicas: IndexMap<usize, usize>,
    /// Its own limits, those of the links that leave it, and those of its nodes. The fullest comes first.
    pub limits: Vec<&'s Usage>,
    pub is_broken: bool,
}

pub struct Sites<'s> {
    /// In the order of the flow.
    pub all: Vec<Site<'s>>,
    /// By the position of a node in the problem.
    pub site_of: HashMap<usize, usize>,
    /// How many streams run from one site to another.
    pub streams: BTreeMap<[usize; 2], usize>,
}

impl Site<'_> {
    pub fn title(&self) -> &str {
        self.name.unwrap_or("(no site)")
    }

    /// Its operators in families, with their replicas. Fixed endpoints come last, as no plan decides them.
    pub fn residents(&self, report: &Report, families: &Families) -> Vec<String> {
        let mut residents: Vec<_> = self
            .replicas
            .iter()
            .map(|(&index, &count)| (&report.document.operators[index], count))
            .collect();
        residents.sort_by_key(|(operator, count)| {
            (operator.external == Some(true), std::cmp::Reverse(*count))
        });
        let groups =
            families.group(residents.into_iter().map(|(operator, count)| (&*operator.name, count)));
        let line = |(title, counts): (String, Vec<usize>)| match counts.iter().sum::<usize>() {
            sum if sum > counts.len() => format!("{title} ×{sum}"),
            _ => title,
        };
        groups.into_iter().map(line).collect()
    }
}

impl<'s> Sites<'s> {
    pub fn of(report: &'s Report, bundles: &[Bundle]) -> Self {
        let (nodes, depths, mut by_name) =
            (&report.document.nodes, depths(report), IndexMap::<_, Site>::new());
        for (operator, reason) in report.reasons.operators.iter().enumerate() {
            for seat in &reason.seats {
                let name = nodes[seat.node].site.as_deref();
                let site = by_name.entry(name).or_insert_with(|| Site { name, ..Site::default() });
                site.nodes.insert(seat.node);
                *site.replicas.entry(operator).or_default() += seat.replicas;
            }
        }
        let site_named: HashMap<_, _> =
            nodes.iter().map(|node| (&*node.name, node.site.as_deref())).collect();
        let owner = |usage: &'s Usage| {
            let name = usage
                .node
                .as_deref()
                .or(usage.link.as_ref().map(|link| &*link.from))
                .or(usage.site.as_deref())?;
            Some(
                site_named
                    .get(name)
                    .filter(|_| usage.site.is_none())
                    .copied()
                    .unwrap_or(Some(name)),
            )
        };
        for usage in report.plan().utilisation.iter().filter(|usage| usage.available.is_some()) {
            owner(usage)
                .and_then(|name| by_name.get_mut(&name))
                .into_iter()
                .for_each(|site| site.limits.push(usage));
        }
        for usage in &report.plan().violations {
            owner(usage)
                .and_then(|name| by_name.get_mut(&name))
                .into_iter()
                .for_each(|site| site.is_broken = true);
        }
        let mut all: Vec<_> = by_name.into_values().collect();
        let depth = |site: &Site| {
            site.replicas.keys().map(|&one| depths[one] as f64).sum::<f64>()
                / site.replicas.len() as f64
        };
        // Sites of much the same depth keep the order of the problem.
        all.sort_by_cached_key(|site| {
            (depth(site).round() as usize, site.nodes.iter().min().copied())
        });
        all.iter_mut().for_each(|site| {
            site.limits.sort_by(|one, other| other.share().total_cmp(&one.share()))
        });
        let numbered = all.iter().enumerate();
        let site_of: HashMap<_, _> = numbered
            .flat_map(|(nth, site)| site.nodes.iter().map(move |&node| (node, nth)))
            .collect();
        let mut streams = BTreeMap::new();
        for bundle in bundles {
            let [from, to] = [&bundle.senders, &bundle.receivers]
                .map(|nodes| nodes.iter().map(|node| site_of[node]).collect::<BTreeSet<_>>());
            let pairs = from.iter().flat_map(|&one| to.iter().map(move |&other| [one, other]));
            pairs
                .filter(|[one, other]| one != other)
                .for_each(|pair| *streams.entry(pair).or_default() += 1);
        }
        Self { all, site_of, streams }
    }

    fn rows(&self) -> usize {
        ((self.all.len() as f64).sqrt() * 1.1).ceil() as usize
    }

    /// Column by column. The last is centred, since it often has the hub that all others send to.
    fn area(&self, nth: usize) -> Area {
        let (rows, [width, height]) = (self.rows(), BOX);
        let in_column = rows.min(self.all.len() - nth / rows * rows);
        let row = (nth % rows) as f64 + (rows.min(self.all.len()) - in_column) as f64 / 2.0;
        Area {
            x: (nth / rows) as f64 * (width + GAP[0]),
            y: row * (height + GAP[1]),
            width,
            height,
        }
    }

    fn folded(&self, nth: usize, mut lines: Vec<String>) -> Markup {
        let (site, area) = (&self.all[nth], self.area(nth));
        if lines.len() > LINES {
            let more = lines.split_off(LINES - 1).len();
            lines.push(format!("and {more} more"));
        }
        let fullest = site.limits.first().map_or(0.0, |usage| usage.share());
        let gauge = Area {
            x: area.x + 8.0,
            y: area.y + area.height - 11.0,
            width: area.width - 16.0,
            height: 5.0,
        };
        let text = |line: usize| [area.x + 8.0, area.y + 16.0 + 14.5 * line as f64].map(round);
        let (colour, width) = if site.is_broken { (ORANGE, 3.0) } else { (MUTED, 1.0) };
        html! {
            g.site data-panel={ "s" (nth) } role="button" tabindex="-1" {
                title { "Open the site " (site.title()) }
                (rectangle(area, 10, "#eef2f6", colour, width))
                text x=(text(0)[0]) y=(text(0)[1]) font-weight="bold" { @if site.is_broken { "! " } (shortened(site.title(), LETTERS - 3)) }
                text x=(text(1)[0]) y=(text(1)[1]) font-size="11" fill=(MUTED) { (counted(site.nodes.len(), "node")) " used, up to " (percent(fullest.min(9.99))) }
                @for (line, words) in lines.iter().enumerate() { text x=(text(0)[0]) y=(text(line + 2)[1]) font-size="11" { (shortened(words, LETTERS)) } }
                (rectangle(gauge, 0, "white", RULE, 1.0))
                (rectangle(Area { width: gauge.width * fullest.min(1.0), ..gauge }, 0, BLUE, "none", 0.0))
            }
        }
    }

    pub fn draw(&self, report: &Report) -> Figure {
        let (nodes, families) = (&report.document.nodes, Families::of_operators(report.document));
        let stops = report.reasons.slowest_path.iter();
        let mut path: Vec<_> = stops
            .filter_map(|stop| {
                self.site_of.get(&nodes.iter().position(|node| node.name == stop.node)?)
            })
            .collect();
        path.dedup();
        let content = html! {
            g fill="none" stroke=(MUTED) stroke-opacity=(if self.streams.len() > 20 { 0.25 } else { 0.8 }) marker-end="url(#arrow)" {
                @for (&[from, to], &count) in &self.streams {
                    path d=(curve(self.area(from), self.area(to))) stroke-width=(round(1.0 + (count as f64).ln())) {
                        title { (counted(count, "stream")) " from " (self.all[from].title()) " to " (self.all[to].title()) }
                    }
                }
            }
            g fill="none" stroke=(ORANGE) stroke-width="2.5" marker-end="url(#slow-arrow)" {
                @for pair in path.windows(2) { path d=(curve(self.area(*pair[0]), self.area(*pair[1]))) {} }
            }
            @for (nth, site) in self.all.iter().enumerate() { (self.folded(nth, site.residents(report, &families))) }
        };
        let size = [self.all.len().div_ceil(self.rows()), self.rows().min(self.all.len())];
        framed(
            content,
            [0, 1].map(|axis| size[axis] as f64 * (BOX[axis] + GAP[axis]) - GAP[axis]),
            "a wider line bundles more streams",
        )
    }
}
