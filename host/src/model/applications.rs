//! Several applications in one problem, and the problem with only some of them.

use crate::model::compile::Specs;
use crate::model::diagnostic::{Error, quoted};
use crate::model::document::{Document, RateFactor};
use crate::model::names::{Faults, Names};
use crate::model::placement::Placement;
use crate::model::plan::Plan;
use crate::model::problem::Problem;
use edgedag_core::planner::check_priority;
use std::borrow::Cow;
use std::collections::HashSet;

/// The application of each operator that has one.
pub(crate) fn of_operators(
    document: &Document,
    names: &Names,
    specs: &Specs,
    faults: &mut Faults,
) -> Vec<Option<usize>> {
    for (index, application) in document.applications.iter().enumerate() {
        if let Err(error) = check_priority(application.priority.unwrap_or(0.0)) {
            faults.add(|| document.application_place(index).key("priority").fault(error));
        }
    }
    let earlier = faults.0.len();
    let of_operator = |(index, operator): (usize, &crate::model::document::Operator)| {
        let (name, place) =
            (operator.application.as_ref()?, || document.operator_place(index).key("application"));
        if document.applications.is_empty() {
            faults.add(|| {
                place().fault(format!(
                    "unknown application {}; list it under `applications`",
                    quoted(name)
                ))
            });
            return None;
        }
        names.applications.resolve(name, place, faults).map(|number| number as usize)
    };
    let applications: Vec<_> = document.operators.iter().enumerate().map(of_operator).collect();
    // After a misspelt name, a stream would seem to cross for that reason alone.
    let are_known = faults.0.len() == earlier && !applications.is_empty();
    for (index, stream) in specs.streams.iter().enumerate().filter(|_| are_known) {
        let ends = [stream.from, stream.to].map(|end| applications[end.index()]);
        let is_resolved = |name| names.operators.find(name).is_some();
        let stated = &document.streams[index];
        if ends[0] != ends[1] && is_resolved(&stated.from) && is_resolved(&stated.to) {
            let [from, to] = ends.map(|end| {
                end.map_or("no application".into(), |at| {
                    format!("the application {}", quoted(names.applications.name(at)))
                })
            });
            faults.add(|| {
                let cause = format!(
                    "it leads from {from} to {to}, but each must be able to run without the other"
                );
                document.stream_place(index).fault(cause)
            });
        }
    }
    applications
}

impl Problem {
    /// For each operator, whether it runs if just these applications do.
    pub(crate) fn operators_of(&self, is_admitted: &[bool]) -> Vec<bool> {
        self.requirements
            .applications
            .iter()
            .map(|one| one.is_none_or(|one| is_admitted[one]))
            .collect()
    }

    /// For each application, whether any operator is a part of it.
    pub(crate) fn applications_with_operators(&self) -> Vec<bool> {
        let mut has_any = vec![false; self.names.applications.len()];
        self.requirements.applications.iter().flatten().for_each(|&one| has_any[one] = true);
        has_any
    }

    /// For each application, whether a placement has any of its replicas.
    pub(crate) fn applications_in(&self, placement: &Placement) -> Vec<bool> {
        let mut is_placed = vec![false; self.names.applications.len()];
        for (application, nodes) in self.requirements.applications.iter().zip(&placement.nodes) {
            application.iter().for_each(|&one| is_placed[one] |= !nodes.is_empty());
        }
        is_placed
    }

    /// The problem with only these operators, which must be whole applications.
    pub(crate) fn with_only(&self, is_kept: &[bool]) -> Result<Cow<'_, Self>, Error> {
        let operators = self.names.operators.iter().zip(is_kept);
        let left_out: HashSet<_> =
            operators.filter(|(_, kept)| !**kept).map(|(name, _)| name).collect();
        if left_out.is_empty() {
            return Ok(Cow::Borrowed(self));
        }
        if !is_kept.contains(&true) {
            return Err(Error::new("no application is admitted, so there is no plan to look at"));
        }
        let (mut document, stays) =
            (self.document().clone(), |name: &String| !left_out.contains(name.as_str()));
        document.operators.retain(|operator| stays(&operator.name));
        document.streams.retain(|stream| stays(&stream.from));
        for operator in &mut document.operators {
            operator
                .together
                .iter_mut()
                .chain(&mut operator.apart)
                .for_each(|others| others.retain(stays));
        }
        for scenario in &mut document.scenarios {
            if let Some(RateFactor::Each(factors)) = &mut scenario.rate_factor {
                factors
                    .retain(|name, _| stays(name) || self.names.applications.find(name).is_some());
            }
        }
        self.with_document(document).map(Cow::Owned)
    }

    /// The problem without the applications that a plan leaves out.
    pub fn admitted(&self, plan: &Plan) -> Result<Cow<'_, Self>, Error> {
        let operators = self.names.operators.iter();
        self.with_only(&operators.map(|name| plan.placement.contains_key(name)).collect::<Vec<_>>())
    }

    /// The same for a placement, and that placement as one of the smaller problem. There is nothing if it
    /// leaves none out.
    pub fn part_for(&self, placement: &Placement) -> Result<Option<(Self, Placement)>, Error> {
        let is_kept = self.operators_of(&self.applications_in(placement));
        Ok(match self.with_only(&is_kept)? {
            Cow::Owned(part) if is_kept.len() == placement.nodes.len() => {
                Some((part, placement.with_only(&is_kept)))
            }
            _ => None,
        })
    }
}
