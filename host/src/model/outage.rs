//! What a cluster has lost under a running plan. An outage must not stop a failover, so what is left
//! of the lost nodes in a document is a warning, where it would otherwise be a misspelling.

use crate::model::diagnostic::{Diagnostic, Place, Step, quoted};
use crate::model::document::{Document, Site};
use indexmap::{IndexMap, IndexSet};
use std::collections::HashSet;

/// The nodes that a running plan names and the cluster lacks. There may be none.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outage {
    nodes: IndexSet<String>,
    /// For each link that is left, its place in the stated list. Empty until links are dropped.
    stated_links: Vec<usize>,
}

impl Outage {
    pub fn of<'n>(document: &Document, running: impl IntoIterator<Item = &'n str>) -> Self {
        let present: HashSet<_> = document.nodes.iter().map(|node| node.name.as_str()).collect();
        let lost = running.into_iter().filter(|name| !present.contains(name));
        Self { nodes: lost.map(String::from).collect(), stated_links: Vec::new() }
    }

    pub fn has_lost(&self, node: &str) -> bool {
        self.nodes.contains(node)
    }

    /// A plan does not say at which sites its nodes were, but each can have emptied only one.
    pub fn max_lost_sites(&self) -> usize {
        self.nodes.len()
    }

    /// Drops the links of lost nodes, and declares the sites that only links still name. Returns a
    /// warning for each lost node that the document names, and for each such site.
    pub fn apply(&mut self, document: &mut Document) -> Vec<Diagnostic> {
        if self.nodes.is_empty() {
            return Vec::new();
        }
        let present: HashSet<_> = document.nodes.iter().map(|node| node.name.as_str()).collect();
        let sites: HashSet<_> = (document.nodes.iter().filter_map(|node| node.site.as_deref()))
            .chain(document.sites.iter().map(|site| site.name.as_str()))
            .collect();
        let was_node = |name: &str| present.contains(name) || self.has_lost(name);
        // Each lost node and each emptied site, with the place that first names it.
        let (mut lost, mut emptied) = (IndexMap::new(), IndexMap::new());
        for (index, operator) in document.operators.iter().enumerate() {
            let pins = operator.nodes.iter().flatten().enumerate();
            for (nth, name) in pins.filter(|(_, name)| self.has_lost(name)) {
                lost.entry(name)
                    .or_insert_with(|| document.operator_place(index).key("nodes").index(nth));
            }
        }
        let mut kept = Vec::new();
        for (index, link) in document.links.iter().enumerate() {
            let joins_nodes = was_node(&link.from) && was_node(&link.to);
            let mut is_kept = true;
            for (key, end, other) in [("from", &link.from, &link.to), ("to", &link.to, &link.from)]
            {
                let place = || document.link_place(index).key(key);
                if joins_nodes && self.has_lost(end) {
                    lost.entry(end).or_insert_with(place);
                    is_kept = false;
                } else if !joins_nodes
                    && !sites.contains(end.as_str())
                    && !present.contains(end.as_str())
                    && (sites.contains(other.as_str()) || !was_node(other) && !was_node(end))
                {
                    emptied.entry(end.clone()).or_insert_with(place);
                }
            }
            kept.extend(is_kept.then_some(index));
        }
        if sites.is_empty() || emptied.len() > self.max_lost_sites() {
            emptied.clear();
        }
        let lost_node = |(name, place): (&String, Place)| {
            place.fault(format!(
                "the node {} is taken to be lost, as the running plan names it and the cluster does not",
                quoted(name)
            ))
        };
        let mut warnings: Vec<_> = lost.into_iter().map(lost_node).collect();
        // A site whose machines are all down may still carry traffic, so its links stay.
        for (name, place) in emptied {
            warnings.push(place.fault(emptied_site(&name)));
            document.sites.push(Site { name, ..Site::default() });
        }
        let mut indices = 0..;
        document.links.retain(|_| indices.next().is_some_and(|at| kept.binary_search(&at).is_ok()));
        self.stated_links = kept;
        warnings
    }

    /// Points a fault of the document that is left at its place in the document as it was stated.
    pub fn restate(&self, fault: &mut Diagnostic) {
        if let [Step::Key(list), Step::Index(index), ..] = &mut fault.steps[..]
            && list == "links"
        {
            *index = self.stated_links.get(*index).copied().unwrap_or(*index);
        }
    }
}

pub(crate) fn emptied_site(name: &str) -> String {
    format!("no node is at {}, so it is taken to be the site of a lost node", quoted(name))
}
