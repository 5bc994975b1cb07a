//! A checked problem that knows its names.

use crate::compile::Specs;
use crate::diagnostic::{Diagnostic, Error, Place};
use crate::document::{Document, named};
use crate::names::{Faults, Names};
use crate::read::Source;
use crate::stored::StoredPlan;
use edgedag_core::{self as core, Model, NodeId};

/// An application and a cluster that have passed every check.
#[derive(Clone, Debug)]
pub struct Problem {
    document: Document,
    pub(crate) names: Names,
    pub(crate) specs: Specs,
    warnings: Vec<Diagnostic>,
}

/// The node of each replica of one [`Problem`]. In a starting placement, some may have none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement(pub(crate) Vec<NodeId>);

impl Problem {
    /// Checks a document.
    pub fn new(document: Document) -> Result<Self, Error> {
        let mut faults = Faults::default();
        let names = Names::of(&document, &mut faults);
        let specs = Specs::of(&document, &names, &mut faults);
        Error::check(faults.0)?;
        let mut problem = Self { document, names, specs, warnings: Vec::new() };
        let sinks: Vec<_> = problem
            .build(Model::Thesis, &mut Vec::new())?
            .sinks()
            .map(|sink| sink.index())
            .collect();
        problem.warnings = crate::lint::warnings(&problem.document, &problem.specs, &sinks);
        Ok(problem)
    }

    /// Reads and checks a problem file.
    pub fn read(source: &Source) -> Result<Self, Error> {
        let mut problem =
            Self::new(Document::read(source)?).map_err(|error| source.blame(error))?;
        source.locate(&mut problem.warnings);
        Ok(problem)
    }

    /// The problem as it was stated.
    pub fn document(&self) -> &Document {
        &self.document
    }

    /// What is allowed, but probably not what was meant.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The engine's own form of the problem, for the calls of `edgedag_core`. It lives in `memory`.
    pub fn build<'m>(
        &self,
        model: Model,
        memory: &'m mut Vec<u64>,
    ) -> Result<core::Problem<'m>, Error> {
        self.specs.build(model, memory).map_err(|error| self.explain(error))
    }

    pub(crate) fn explain(&self, error: core::Error) -> Error {
        self.specs.explain(error, &self.document, &self.names)
    }

    /// Reads the placement of a plan file.
    pub fn read_placement(&self, source: &Source) -> Result<Placement, Error> {
        self.whole_placement(&source.stored_plan(Some(self))?).map_err(|error| source.blame(error))
    }

    pub(crate) fn whole_placement(&self, plan: &StoredPlan) -> Result<Placement, Error> {
        let entries = plan.placement.iter().map(|(operator, nodes)| {
            (operator.as_str(), nodes.iter().map(|node| Some(node.as_str())).collect())
        });
        self.resolve(entries, true)
    }

    /// A placement from each operator's name and the names of its replicas' nodes. Operators that
    /// are left out, and replicas with `None`, run nowhere yet.
    pub fn partial_placement<'n>(
        &self,
        entries: impl IntoIterator<Item = (&'n str, Vec<Option<&'n str>>)>,
    ) -> Result<Placement, Error> {
        self.resolve(entries, false)
    }

    fn resolve<'n>(
        &self,
        entries: impl IntoIterator<Item = (&'n str, Vec<Option<&'n str>>)>,
        whole: bool,
    ) -> Result<Placement, Error> {
        let mut faults = Faults::default();
        let mut by_operator = vec![None; self.specs.operators.len()];
        for (name, nodes) in entries {
            let place = |label| Place { label, ..Place::default() }.key("placement").key(name);
            let Some(operator) =
                self.names.operators.resolve(name, || place(String::new()), &mut faults)
            else {
                continue;
            };
            let (place, replicas) = (
                || place(named("operator", name)),
                self.specs.operators[operator as usize].replicas,
            );
            if nodes.len() != replicas as usize {
                faults.add(|| {
                    place().fault(format!(
                        "it has {replicas} replica(s), but {} node(s) are listed",
                        nodes.len()
                    ))
                });
            }
            let resolve = |(nth, node): (usize, &Option<&str>)| {
                let node = node.and_then(|node| {
                    self.names.nodes.resolve(node, || place().index(nth), &mut faults)
                });
                node.map_or(NodeId::NONE, NodeId)
            };
            by_operator[operator as usize] =
                Some(nodes.iter().enumerate().map(resolve).collect::<Vec<_>>());
        }
        let mut placement = Vec::new();
        for (index, nodes) in by_operator.into_iter().enumerate() {
            if whole && nodes.is_none() {
                let cause = format!(
                    "the plan does not place {}",
                    named("operator", self.names.operators.name(index))
                );
                faults.add(|| Place::default().key("placement").fault(cause));
            }
            placement.extend(nodes.unwrap_or_else(|| {
                vec![NodeId::NONE; self.specs.operators[index].replicas as usize]
            }));
        }
        Error::check(faults.0).map(|()| Placement(placement))
    }
}
