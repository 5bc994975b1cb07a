//! Whether one placement keeps every limit, rule and deadline in every scenario, and what it comes to.

use super::variants::in_scenario;
use crate::reference::{Verdict, allows, assess_under, firings_per_s};
use edgedag_host::document::{Figures, Node, Operator};
use edgedag_host::{Document, Model, Problem};
use std::collections::BTreeSet;

/// Three tenths fit into 0.3, though their sum in floating point is a little more.
const ROUNDING: f64 = 1.0 + 1e-9;

/// Some of the nodes, by their indices.
pub(super) type Nodes = BTreeSet<usize>;

/// The operator of each replica, in the order of a placement.
pub(super) fn replicas(document: &Document) -> Vec<&Operator> {
    let copies = |op: &Operator| op.replicas.map_or(1, |replicas| replicas.most()) as usize;
    document.operators.iter().flat_map(|op| vec![op; copies(op)]).collect()
}

fn amount(figures: &Option<Figures>, name: &str) -> f64 {
    figures.as_ref().and_then(|figures| figures.get(name)).copied().unwrap_or(0.0)
}

/// Whether one replica could run on a node that had nothing else to do.
pub(super) fn could_host(op: &Operator, node: &Node) -> bool {
    let mut takes = op.resources.iter().flatten();
    allows(op, node) && takes.all(|(name, take)| *take <= amount(&node.resources, name) * ROUNDING)
}

/// What a node in use draws with this load of its own.
pub(super) fn watts(node: &Node, cpu_mips: f64) -> f64 {
    let idle = node.idle_watts.unwrap_or(0.0);
    let capacity = node.mips * f64::from(node.cores.unwrap_or(1));
    let busy = (cpu_mips + node.used_mips.unwrap_or(0.0)) / capacity;
    idle + (node.busy_watts.unwrap_or(idle) - idle) * busy
}

/// The problem as it is stated, or as it is in one scenario.
pub(super) struct Case {
    pub document: Document,
    weight: f64,
    firings_per_s: Vec<f64>,
}

impl Case {
    pub fn new(mut document: Document, weight: f64) -> Self {
        document.scenarios.clear();
        let mut firings = Vec::new();
        if document.operators.iter().any(|op| op.window_ms.is_some()) {
            let problem = Problem::new(document.clone()).expect("a valid variant");
            let mut tables = Vec::new();
            firings =
                firings_per_s(&problem.build(Model::Thesis, &mut tables).expect("its tables"));
        }
        Self { document, weight, firings_per_s: firings }
    }

    pub fn assess(&self, placement: &[usize]) -> Verdict {
        assess_under(&self.document, Model::Thesis, &self.firings_per_s, placement)
    }
}

/// The figures of a placement that breaks nothing. Each is the weighted mean over the scenarios.
#[derive(Clone, Debug, Default)]
pub(super) struct Judgement {
    pub mean_ms: f64,
    pub watts: f64,
    pub traffic_per_hour: f64,
    pub in_use: Nodes,
}

/// Judges placements of all of a document's operators.
pub(super) struct Judge {
    /// The first is the problem as it is stated.
    cases: Vec<Case>,
}

impl Judge {
    pub fn new(document: &Document) -> Self {
        let mut cases = vec![Case::new(document.clone(), 1.0)];
        for scenario in &document.scenarios {
            cases.push(in_scenario(&cases[0], scenario));
        }
        Self { cases }
    }

    pub fn document(&self) -> &Document {
        &self.cases[0].document
    }

    fn fits_resources(&self, placed: &[(&Operator, usize)]) -> bool {
        placed.iter().all(|&(op, node)| {
            op.resources.iter().flatten().all(|(name, _)| {
                let there = placed.iter().filter(|other| other.1 == node);
                let taken: f64 = there.map(|other| amount(&other.0.resources, name)).sum();
                taken <= amount(&self.document().nodes[node].resources, name) * ROUNDING
            })
        })
    }

    fn keeps_rules(&self, placed: &[(&Operator, usize)]) -> bool {
        let at = |name: &String| -> Vec<usize> {
            placed.iter().filter(|(op, _)| &op.name == name).map(|&(_, node)| node).collect()
        };
        self.document().operators.iter().all(|op| {
            let own = at(&op.name);
            let nodes = Nodes::from_iter(own.clone());
            let sites: Vec<_> =
                own.iter().filter_map(|&node| self.document().nodes[node].site.as_ref()).collect();
            let is_apart = |other: &String| match other == &op.name {
                true => nodes.len() == own.len(),
                false => at(other).iter().all(|node| !nodes.contains(node)),
            };
            let at_site = |site| sites.iter().filter(|other| *other == site).count() as u32;
            op.apart.iter().flatten().all(is_apart)
                && op.together.iter().flatten().all(|other| Nodes::from_iter(at(other)) == nodes)
                && op
                    .min_sites
                    .is_none_or(|least| BTreeSet::from_iter(&sites).len() as u32 >= least)
                && op.max_per_site.is_none_or(|most| sites.iter().all(|site| at_site(site) <= most))
        })
    }

    /// The figures of a placement, or the kind of limit that it breaks.
    pub fn judge(&self, placement: &[usize]) -> Result<Judgement, &'static str> {
        let require = |holds: bool, what| if holds { Ok(()) } else { Err(what) };
        let placed: Vec<_> =
            replicas(self.document()).into_iter().zip(placement.iter().copied()).collect();
        require(self.fits_resources(&placed), "a counted resource")?;
        require(self.keeps_rules(&placed), "a rule")?;
        let deployed = placed.iter().filter(|(op, _)| op.external != Some(true));
        let mut sum =
            Judgement { in_use: deployed.map(|&(_, node)| node).collect(), ..Default::default() };
        let weights: f64 = self.cases.iter().map(|case| case.weight).sum();
        for case in &self.cases {
            let (verdict, share) = (case.assess(placement), case.weight / weights);
            require(verdict.tightest <= 1.0, "a capacity, a pin, a tag or a route")?;
            for (op, &finish_ms) in case.document.operators.iter().zip(&verdict.finish_ms) {
                require(op.deadline_ms.is_none_or(|limit| finish_ms <= limit), "a deadline")?;
            }
            for &index in &sum.in_use {
                let node = &case.document.nodes[index];
                let drawn = watts(node, verdict.cpu_mips[index]);
                require(node.max_watts.is_none_or(|limit| drawn <= limit), "max_watts")?;
                sum.watts += share * drawn;
            }
            sum.mean_ms += share * verdict.cost_ms;
            sum.traffic_per_hour += share * verdict.traffic_per_hour;
        }
        Ok(sum)
    }
}
