//! Counted resources, from names to the engine's numbers.

use crate::model::diagnostic::Place;
use crate::model::document::{Document, Figures};
use crate::model::names::{Faults, Names, check_spelling};
use edgedag_core::planner::check_amount;
use edgedag_core::{self as core, Item, NodeId, OperatorId};

/// For each node and each operator, the numbers and the amounts of its resources. What no operator takes
/// is left out.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Resources {
    pub kinds: u32,
    pub offers: Vec<Vec<(u32, f64)>>,
    pub takes: Vec<Vec<(u32, f64)>>,
}

fn numbered(
    amounts: Option<&Figures>,
    place: impl Fn() -> Place,
    names: &Names,
    faults: &mut Faults,
) -> Vec<(u32, f64)> {
    let mut known = Vec::new();
    for (name, &amount) in amounts.into_iter().flatten() {
        let place = || place().key("resources").key(name);
        if let Err(error) = check_amount(Item::Options, amount) {
            faults.add(|| place().fault(error));
        }
        match names.resources.find(name) {
            Some(kind) => known.push((kind, amount)),
            None => check_spelling(name, place, faults),
        }
    }
    known
}

impl Resources {
    pub fn of(document: &Document, names: &Names, faults: &mut Faults) -> Self {
        let mut all = Self { kinds: names.resources.len() as u32, ..Self::default() };
        for (index, node) in document.nodes.iter().enumerate() {
            all.offers.push(numbered(
                node.resources.as_ref(),
                || document.node_place(index),
                names,
                faults,
            ));
        }
        for (index, operator) in document.operators.iter().enumerate() {
            let place = || document.operator_place(index);
            all.takes.push(numbered(operator.resources.as_ref(), place, names, faults));
        }
        all
    }

    /// Whether a node has enough of every resource for one replica of an operator.
    pub fn is_equipped(&self, operator: usize, node: usize) -> bool {
        let offer = |kind| {
            self.offers[node].iter().find(|offer| offer.0 == kind).map_or(0.0, |offer| offer.1)
        };
        self.takes[operator].iter().all(|&(kind, amount)| amount <= offer(kind))
    }

    pub fn tell(&self, asked: &mut core::Requirements) -> Result<(), core::Error> {
        for (offers, node) in self.offers.iter().zip((0..).map(NodeId)) {
            offers.iter().try_for_each(|&(kind, amount)| asked.set_offer(node, kind, amount))?;
        }
        for (takes, operator) in self.takes.iter().zip((0..).map(OperatorId)) {
            takes.iter().try_for_each(|&(kind, amount)| asked.set_take(operator, kind, amount))?;
        }
        Ok(())
    }
}
