//! Where everything stands on the map: operators in their nodes, nodes in their sites, and sites in
//! columns, with the flow from left to right.

use super::Report;
use super::drawing::{LETTER, shortened, width_of};
use indexmap::IndexMap;

pub const CHIP_HEIGHT: f64 = 22.0;
pub const LONGEST_LABEL: usize = 22;
const PADDING: f64 = 8.0;
const NODE_HEADER: f64 = 41.0;
const SITE_HEADER: f64 = 24.0;
const COLUMN_GAP: f64 = 44.0;
/// Up to this many chips, streams are told apart within a node too, and so need room.
pub const FEW: usize = 40;

#[derive(Clone, Copy, Default)]
pub struct Area {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

/// An operator's replicas on one node.
pub struct Chip {
    pub operator: usize,
    pub node: usize,
    pub label: String,
    pub area: Area,
}

#[derive(Default)]
pub struct Layout {
    /// Node by node, each in the order of the flow.
    pub chips: Vec<Chip>,
    pub nodes: Vec<(usize, Area)>,
    pub sites: Vec<(String, Area)>,
    pub width: f64,
    pub height: f64,
}

/// The most streams between a source and each operator.
pub fn depths(report: &Report) -> Vec<usize> {
    let (operators, placement) = (&report.document.operators, &report.plan().placement);
    let (mut receivers, mut waiting) =
        (vec![Vec::new(); operators.len()], vec![0; operators.len()]);
    for stream in report.document.streams.iter().filter(|stream| stream.control != Some(true)) {
        if let [Some(from), Some(to)] =
            [&stream.from, &stream.to].map(|name| placement.get_index_of(name))
        {
            receivers[from].push(to);
            waiting[to] += 1;
        }
    }
    let (mut depths, mut ready) = (
        vec![0; operators.len()],
        (0..operators.len()).filter(|&one| waiting[one] == 0).collect::<Vec<_>>(),
    );
    while let Some(sender) = ready.pop() {
        for &to in &receivers[sender] {
            (depths[to], waiting[to]) = (depths[to].max(depths[sender] + 1), waiting[to] - 1);
            ready.extend((waiting[to] == 0).then_some(to));
        }
    }
    depths
}

impl Layout {
    fn absorb(&mut self, mut part: Self, x: f64, y: f64) {
        let areas = part.chips.iter_mut().map(|chip| &mut chip.area);
        let areas = areas
            .chain(part.nodes.iter_mut().map(|(_, area)| area))
            .chain(part.sites.iter_mut().map(|(_, area)| area));
        areas.for_each(|area| (area.x, area.y) = (area.x + x, area.y + y));
        (self.width, self.height) =
            (self.width.max(x + part.width), self.height.max(y + part.height));
        self.chips.extend(part.chips);
        self.nodes.extend(part.nodes);
        self.sites.extend(part.sites);
    }

    fn of_node(node: usize, name: &str, mut chips: Vec<Chip>, gap: f64) -> Self {
        let rows = (chips.len() as f64).sqrt().mul_add(1.6, 2.0).ceil() as usize;
        let columns = chips.len().div_ceil(rows);
        let (rows, needed) = (
            chips.len().div_ceil(columns),
            chips.iter().map(|chip| width_of(&chip.label) + 22.0).fold(0.0, f64::max),
        );
        let inner = (columns as f64 * (needed + gap) - gap)
            .max(width_of(&shortened(name, LONGEST_LABEL)) + LETTER)
            .max(104.0);
        let width = (inner + gap) / columns as f64 - gap;
        for (nth, chip) in chips.iter_mut().enumerate() {
            let [column, row] = [nth / rows, nth % rows].map(|index| index as f64);
            chip.area = Area {
                x: PADDING + column * (width + gap),
                y: NODE_HEADER + row * (CHIP_HEIGHT + gap),
                width,
                height: CHIP_HEIGHT,
            };
        }
        let (width, height) = (
            inner + 2.0 * PADDING,
            NODE_HEADER + rows as f64 * (CHIP_HEIGHT + gap) - gap + PADDING,
        );
        Self {
            chips,
            nodes: vec![(node, Area { width, height, ..Area::default() })],
            sites: Vec::new(),
            width,
            height,
        }
    }

    /// A column ends when it is `tallest`, or where the next part's depth is a `step` further on.
    fn in_columns(parts: Vec<(f64, Self)>, tallest: f64, step: f64, gap: f64) -> Self {
        let mut columns: Vec<(f64, Self)> = Vec::new();
        for (depth, part) in parts {
            match columns.last_mut().filter(|(first, column)| {
                column.height + part.height <= tallest && depth - first < step
            }) {
                Some((_, column)) => column.absorb(part, 0.0, column.height + 12.0),
                None => columns.push((depth, part)),
            }
        }
        let (mut all, height) =
            (Self::default(), columns.iter().map(|(_, column)| column.height).fold(0.0, f64::max));
        for (_, column) in columns {
            let [x, y] = [
                if all.width > 0.0 { all.width + gap } else { 0.0 },
                (height - column.height) / 2.0,
            ];
            all.absorb(column, x, y);
        }
        all
    }

    /// It has only the nodes that are shown, which are given by their positions in the problem.
    pub fn of(report: &Report, is_shown: impl Fn(usize) -> bool) -> Self {
        let (depths, nodes) = (depths(report), &report.document.nodes);
        let mut order: Vec<_> = (0..depths.len()).collect();
        order.sort_by_key(|&operator| depths[operator]);
        let mut on_node = IndexMap::<_, Vec<_>>::new();
        for operator in order {
            let seats = report.reasons.operators[operator].seats.iter();
            for seat in seats.filter(|seat| is_shown(seat.node)) {
                let copies =
                    if seat.replicas > 1 { format!(" ×{}", seat.replicas) } else { String::new() };
                let label =
                    shortened(&report.document.operators[operator].name, LONGEST_LABEL) + &copies;
                on_node.entry(seat.node).or_default().push(Chip {
                    operator,
                    node: seat.node,
                    label,
                    area: Area::default(),
                });
            }
        }
        let is_small = on_node.values().map(Vec::len).sum::<usize>() <= FEW;
        let mean_depth = |part: &Self| {
            part.chips.iter().map(|chip| depths[chip.operator] as f64).sum::<f64>()
                / part.chips.len() as f64
        };
        let sorted = |parts: Vec<Self>| {
            let mut parts: Vec<_> =
                parts.into_iter().map(|part| (mean_depth(&part), part)).collect();
            parts.sort_by(|a, b| a.0.total_cmp(&b.0));
            parts
        };
        let side = |parts: &[(f64, Self)]| {
            parts
                .iter()
                .map(|(_, part)| (part.width + 30.0) * (part.height + 12.0))
                .sum::<f64>()
                .sqrt()
        };
        let (mut blocks, mut at_site) = (Vec::new(), IndexMap::<_, Vec<_>>::new());
        for (node, chips) in on_node {
            let part =
                Self::of_node(node, &nodes[node].name, chips, if is_small { 14.0 } else { 5.0 });
            match &nodes[node].site {
                Some(site) => at_site.entry(site).or_default().push(part),
                None => blocks.push(part),
            }
        }
        for (site, parts) in at_site {
            let parts = sorted(parts);
            let (tallest, mut block) = ((0.75 * side(&parts)).max(300.0), Self::default());
            block.absorb(
                Self::in_columns(
                    parts,
                    tallest,
                    if is_small { 1.0 } else { f64::INFINITY },
                    if is_small { 30.0 } else { 12.0 },
                ),
                PADDING,
                SITE_HEADER,
            );
            (block.width, block.height) = (
                (block.width + PADDING)
                    .max(width_of(&shortened(site, LONGEST_LABEL)) + 3.0 * PADDING),
                block.height + PADDING,
            );
            block.sites.push((
                site.clone(),
                Area { width: block.width, height: block.height, ..Area::default() },
            ));
            blocks.push(block);
        }
        let blocks = sorted(blocks);
        let (tallest, deepest) =
            ((0.9 * side(&blocks)).max(420.0), blocks.last().map_or(0.0, |(depth, _)| *depth));
        Self::in_columns(
            blocks,
            tallest,
            if is_small { (deepest / 6.0).max(0.75) } else { f64::INFINITY },
            COLUMN_GAP,
        )
    }
}
