//! Says which route was assumed, where traffic that only passes through overloads a link or a site.

use crate::model::plan::{Plan, Usage};
use crate::{Error, Problem, Settings};
use edgedag_core::{Resource, SiteId};
use std::collections::BTreeSet;

/// Whether a chain of sites, with both its ends, adds to this load by its choice of way.
fn is_loaded_by(usage: &Usage, chain: &[&str]) -> bool {
    let is = |resource: Resource| usage.resource == resource.key();
    match (&usage.link, &usage.site) {
        (Some(link), _) if is(Resource::Bandwidth) => {
            chain.windows(2).any(|ends| ends == [&link.from, &link.to])
        }
        (_, Some(site)) if is(Resource::BandwidthIn) || is(Resource::BandwidthOut) => {
            chain[1..chain.len() - 1].contains(&site.as_str())
        }
        _ => false,
    }
}

impl Problem {
    /// The pairs of sites at which a plan has the two ends of some stream.
    fn talking_sites(&self, plan: &Plan) -> BTreeSet<[usize; 2]> {
        let site_of = |node: &String| self.specs.nodes[self.names.nodes.find(node)? as usize].site;
        let sites: Vec<BTreeSet<_>> = (plan.placement.values())
            .map(|nodes| nodes.iter().filter_map(site_of).map(SiteId::index).collect())
            .collect();
        let mut pairs = BTreeSet::new();
        for stream in &self.specs.streams {
            for &from in &sites[stream.from.index()] {
                pairs.extend(sites[stream.to.index()].iter().map(|&to| [from, to]));
            }
        }
        pairs
    }

    /// Adds to each such violation one chain of links that leads through it.
    pub(super) fn name_routes(&self, plan: &mut Plan, settings: &Settings) -> Result<(), Error> {
        let is_shared = |usage: &Usage| usage.link.is_some() || usage.site.is_some();
        if self.specs.links.is_empty() || !plan.violations.iter().any(is_shared) {
            return Ok(());
        }
        let mut tables = Vec::new();
        let engine = self.build(settings.model, &mut tables)?;
        let name = |site: usize| self.names.sites.name(site);
        let chains = self.talking_sites(plan).into_iter().map(|[from, to]| {
            let mut chain = vec![name(from)];
            let [start, end] = [from, to].map(|site| SiteId(site as u32));
            engine.each_site_between(start, end, |site| chain.push(name(site.index())));
            chain.push(name(to));
            chain
        });
        let mut unexplained: Vec<_> = plan.violations.iter_mut().filter(|u| is_shared(u)).collect();
        for chain in chains.filter(|chain| chain.len() > 2) {
            for usage in unexplained.extract_if(.., |usage| is_loaded_by(usage, &chain)) {
                usage.message.get_or_insert_default().push_str(&format!(
                    "; traffic is taken to follow the quickest chain of links, {}, and `transit: false` on one of them would keep it off that way",
                    chain.join(" -> ")
                ));
            }
        }
        Ok(())
    }
}
