//! A plan's utilisation, by whose it is.

use edgedag_host::Plan;
use edgedag_host::plan::Usage;
use std::collections::{HashMap, HashSet};

pub struct Loads<'p> {
    nodes: HashMap<(&'p str, &'p str), &'p Usage>,
    /// By operator: the share of its time that its busiest replica works, of all and on each node.
    busy: HashMap<(&'p str, Option<&'p str>), f64>,
    broken: HashSet<&'p str>,
}

impl<'p> Loads<'p> {
    pub fn of(plan: &'p Plan) -> Self {
        let of_nodes = plan.utilisation.iter().filter(|usage| usage.operator.is_none());
        let mut busy = HashMap::new();
        for usage in plan.utilisation.iter().filter(|usage| usage.resource == "busy") {
            for node in [None, usage.node.as_deref()] {
                let most = busy
                    .entry((usage.operator.as_deref().unwrap_or_default(), node))
                    .or_insert(0.0);
                *most = usage.needed.max(*most);
            }
        }
        Self {
            busy,
            nodes: of_nodes
                .filter_map(|usage| Some(((usage.node.as_deref()?, usage.resource), usage)))
                .collect(),
            broken: plan.violations.iter().filter_map(|usage| usage.node.as_deref()).collect(),
        }
    }

    /// There is none for a resource that is unused or has no limit.
    pub fn of_node(&self, node: &str, resource: &str) -> Option<f64> {
        self.nodes.get(&(node, resource))?.utilisation
    }

    pub fn busiest(&self, operator: &str) -> Option<f64> {
        self.busy.get(&(operator, None)).copied()
    }

    pub fn busiest_on(&self, operator: &str, node: &str) -> Option<f64> {
        self.busy.get(&(operator, Some(node))).copied()
    }

    pub fn replicas_on(&self, node: &str) -> Option<f64> {
        self.nodes.get(&(node, "max_operators")).map(|usage| usage.needed)
    }

    pub fn is_used(&self, node: &str) -> bool {
        self.replicas_on(node).is_some()
            || NODE_RESOURCES.iter().any(|(resource, _)| self.of_node(node, resource).is_some())
    }

    pub fn is_broken(&self, node: &str) -> bool {
        self.broken.contains(node)
    }
}

pub const NODE_RESOURCES: [(&str, &str); 4] = [
    ("mips", "CPU"),
    ("memory_mb", "Memory"),
    ("bandwidth_in_mbps", "Downlink"),
    ("bandwidth_out_mbps", "Uplink"),
];

/// A short name for a resource of a node, a site or a link.
pub fn label(usage: &Usage) -> Option<String> {
    let word = NODE_RESOURCES
        .iter()
        .find(|(resource, _)| *resource == usage.resource)
        .map(|(_, word)| *word);
    match (&usage.link, &usage.site, &usage.node) {
        (Some(link), ..) => Some(format!("{} -> {}", link.from, link.to)),
        (_, Some(site), _) => Some(format!(
            "{site} {}",
            usage.resource.trim_start_matches("bandwidth_").trim_end_matches("_mbps")
        )),
        (.., node) => Some(format!("{} {}", node.as_ref()?, word?)),
    }
}
