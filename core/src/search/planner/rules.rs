//! Which operators are with each other, and at how many sites.

use super::aims::{Aims, RuleRecord};
use crate::eval::Evaluator;
use crate::model::graph::Op;
use crate::{OperatorId, Resource, Subject, Usage};

/// The replicas of `op` that share their node with another of `other`.
fn accompanied(ledger: &Evaluator, op: &Op, other: &Op) -> usize {
    let has_company = |&replica: &usize| {
        let is_company = |peer: usize| peer != replica && ledger.at[peer] == ledger.at[replica];
        if ledger.residents.count(ledger.at[replica]) < other.replicas().len() {
            ledger
                .residents
                .on(ledger.at[replica])
                .any(|peer| other.replicas().contains(&peer) && is_company(peer))
        } else {
            other.replicas().any(is_company)
        }
    };
    op.replicas().filter(has_company).count()
}

fn breach(ledger: &Evaluator, rule: &RuleRecord) -> Option<Usage> {
    let [one, other] =
        rule.operators.map(|operator| &ledger.problem.graph.ops[usize::from(operator)]);
    let (resource, astray) = if rule.is(Resource::Apart) {
        (Resource::Apart, accompanied(ledger, one, other))
    } else if rule.is(Resource::SameWorker) {
        let first = one.replicas().start;
        let is_astray = |&replica: &usize| {
            ledger.at[replica] != ledger.at[first] || !ledger.problem.share_worker(replica, first)
        };
        let replicas = one.replicas().chain(other.replicas());
        (Resource::SameWorker, replicas.filter(is_astray).count())
    } else {
        let all = one.replicas().len() + other.replicas().len();
        let astray = all - accompanied(ledger, one, other) - accompanied(ledger, other, one);
        (Resource::Together, astray)
    };
    let [one, other] = rule.operators.map(|operator| OperatorId(operator.into()));
    (astray > 0).then_some(Usage::breach(
        Subject::Operators(one, other),
        resource,
        astray as f64,
        0.0,
    ))
}

/// It stops counting at `enough`. A node without a site is at none.
fn sites_of(ledger: &Evaluator, op: &Op, enough: usize) -> usize {
    let network = &ledger.problem.network;
    let site = |replica: usize| network.node(ledger.at[replica]).site;
    let is_first = |&replica: &usize| {
        usize::from(site(replica)) < network.sites.len()
            && (op.replicas().start..replica).all(|earlier| site(earlier) != site(replica))
    };
    op.replicas().filter(is_first).take(enough).count()
}

pub(super) fn breaches<'b>(
    ledger: &'b Evaluator,
    aims: &'b Aims,
) -> impl Iterator<Item = Usage> + 'b {
    let spread = aims.wishes.iter().enumerate().filter(|(_, wish)| wish.min_sites > 0);
    let too_few_sites = spread.filter_map(|(index, wish)| {
        let wanted = usize::from(wish.min_sites);
        let sites = sites_of(ledger, &ledger.problem.graph.ops[index], wanted);
        let subject = Subject::Operator(OperatorId::at(index));
        (sites < wanted).then_some(Usage::breach(
            subject,
            Resource::Sites,
            wanted as f64,
            sites as f64,
        ))
    });
    aims.rules().iter().filter_map(|rule| breach(ledger, rule)).chain(too_few_sites)
}
