//! Rules on how an operator's replicas are spread over sites. A node without a site is at none.

use super::{Breaches, Objections, Tally, Term};
use crate::arena::Arena;
use crate::eval::counts::Counts;
use crate::eval::{Evaluator, Usage};
use crate::model::network::{NO_SITE, Site};
use crate::model::{Key, Requirements};
use crate::{NodeId, OperatorId, Problem, Resource, Subject};
use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Operator {
    min_sites: u32,
    /// The greatest value stands for no limit.
    max_per_site: u32,
    /// Its replicas beyond that limit, over all sites.
    surplus: u32,
    /// The sites at which it has replicas.
    sites: u32,
    /// Its replicas that are not placed yet.
    unplaced: u32,
}

impl Operator {
    fn missing_sites(&self) -> u32 {
        self.min_sites.saturating_sub(self.sites)
    }
}

pub(in crate::eval) struct Spread<'a> {
    asked: &'a Requirements<'a>,
    at_site: Counts<'a>,
    operators: &'a mut [Operator],
    breaches: Breaches,
}

impl<'a> Spread<'a> {
    pub fn applies(asked: &Requirements) -> bool {
        asked.has(Key::MinSites) || asked.has(Key::MaxPerSite)
    }

    pub fn carve(arena: &mut Arena<'a>, asked: &'a Requirements<'a>) -> Self {
        Self {
            asked,
            at_site: Counts::carve(arena, asked.template.replica_count()),
            operators: arena.take(asked.template.operator_count()),
            breaches: Breaches::default(),
        }
    }
}

impl Term for Spread<'_> {
    fn clear(&mut self, problem: &Problem) {
        self.at_site.clear();
        self.breaches = Breaches::default();
        for (index, operator) in self.operators.iter_mut().enumerate() {
            *operator = Operator {
                min_sites: self.asked.get(index, Key::MinSites) as u32,
                max_per_site: Some(self.asked.get(index, Key::MaxPerSite) as u32)
                    .filter(|&most| most > 0)
                    .unwrap_or(u32::MAX),
                unplaced: problem.graph.ops[index].replica_count.into(),
                ..Operator::zeroed()
            };
            self.breaches.replace(0, operator.missing_sites());
        }
    }

    fn count(&mut self, problem: &Problem, replica: usize, node: NodeId, sign: i32) {
        let (index, site) = (problem.graph.owner[replica].into(), problem.network.node(node).site);
        let operator: &mut Operator = &mut self.operators[index];
        operator.unplaced = operator.unplaced.wrapping_add_signed(-sign);
        if site == NO_SITE {
            return;
        }
        let (old, [before, after]) = (*operator, self.at_site.add(index, site.into(), sign));
        operator.sites = old.sites + u32::from(after > 0) - u32::from(before > 0);
        self.breaches.replace(old.missing_sites(), operator.missing_sites());
        let [was_over, is_over] =
            [before, after].map(|count| count.saturating_sub(old.max_per_site));
        operator.surplus = old.surplus + is_over - was_over;
        self.breaches.replace(old.surplus, operator.surplus);
    }

    fn add_to(&self, tally: &mut Tally) {
        tally.add_breaches(&self.breaches);
    }

    fn object(&self, problem: &Problem, replica: usize, node: NodeId, to: &mut Objections) {
        let (index, site) = (problem.graph.owner[replica].into(), problem.network.node(node).site);
        let (operator, there): (Operator, _) =
            (self.operators[index], self.at_site.get(index, site.into()));
        let adds_a_site = site != NO_SITE && there == 0;
        to.hard +=
            u32::from(operator.missing_sites() >= operator.unplaced + u32::from(adds_a_site));
        to.hard += u32::from(there >= operator.max_per_site);
    }

    fn is_hopeless(&self) -> bool {
        let (asked, problem) = (self.asked, self.asked.template);
        problem.graph.ops.iter().enumerate().any(|(index, op)| {
            let [min_sites, max_per_site] =
                [Key::MinSites, Key::MaxPerSite].map(|key| asked.get(index, key) as usize);
            if min_sites == 0 && max_per_site == 0 {
                return false;
            }
            let admits = |site: &&Site| {
                (0..site.members as usize)
                    .any(|nth| problem.admits(op, problem.network.member(site, nth)))
            };
            // Operators that are together are on the same nodes, so the smallest bounds their number.
            let together = asked.rules_of(index).filter(|(_, rule)| rule.is(Resource::Together));
            let counts = together
                .flat_map(|(_, rule)| rule.operators)
                .map(|one| asked.range(one.into())[1].into());
            let sites =
                counts.fold(problem.network.sites.iter().filter(admits).count(), usize::min);
            let is_bound =
                problem.choices_from(op, 0).all(|node| problem.network.node(node).site != NO_SITE);
            sites < min_sites
                || is_bound
                    && (1..usize::from(asked.range(index)[0]).div_ceil(sites.max(1)))
                        .contains(&max_per_site)
        })
    }

    fn places(&self) -> usize {
        2 * self.operators.len()
    }

    /// Each operator has one place for each of the two rules.
    fn violation(&self, evaluator: &Evaluator, place: usize) -> Option<Usage> {
        let (index, problem) = (place / 2, evaluator.problem);
        let (operator, subject) = (self.operators[index], Subject::Operator(OperatorId::at(index)));
        if place.is_multiple_of(2) {
            let (wanted, sites) = (operator.min_sites.into(), operator.sites.into());
            return (sites < wanted).then_some(Usage::breach(
                subject,
                Resource::Sites,
                wanted,
                sites,
            ));
        }
        let nodes = evaluator.at[problem.graph.ops[index].replicas()]
            .iter()
            .filter(|_| operator.surplus > 0);
        let fullest = nodes
            .map(|&node| self.at_site.get(index, problem.network.node(node).site.into()))
            .max()?;
        Some(Usage::breach(
            subject,
            Resource::PerSite,
            fullest.into(),
            operator.max_per_site.into(),
        ))
    }
}

#[cfg(test)]
mod tests {
    use crate::fixtures::{Draft, breaches, requirements};
    use crate::model::{Goal, Key};
    use crate::{Model, OperatorId, Resource};

    #[test]
    fn sites_are_counted_and_not_nodes() {
        let mut asked =
            requirements(Draft::pipeline(6, 3, 3, &[]).build(Model::Thesis), Goal::Mean);
        asked.set(OperatorId(0), Key::MinSites, Some(3.0)).unwrap();
        assert_eq!(breaches(&asked, &[&[0, 1, 5]]), []);
        assert_eq!(breaches(&asked, &[&[0, 1, 3]]), [(Resource::Sites, 3.0, 2.0)]);
    }

    #[test]
    fn the_fullest_site_is_reported() {
        let mut asked =
            requirements(Draft::pipeline(6, 2, 5, &[]).build(Model::Thesis), Goal::Mean);
        asked.set(OperatorId(0), Key::MaxPerSite, Some(3.0)).unwrap();
        assert_eq!(breaches(&asked, &[&[0, 0, 2, 1, 3]]), []);
        assert_eq!(breaches(&asked, &[&[0, 1, 3, 3, 5]]), [(Resource::PerSite, 4.0, 3.0)]);
    }
}
