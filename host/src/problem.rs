//! A checked problem that knows its names.

use crate::compile::Specs;
use crate::demands::Demands;
use crate::diagnostic::{Diagnostic, Error};
use crate::document::Document;
use crate::names::{Faults, Names};
use crate::read::Source;
use edgedag_core::{self as core, Model};

/// An application and a cluster that have passed every check.
#[derive(Clone, Debug)]
pub struct Problem {
    document: Document,
    pub(crate) names: Names,
    pub(crate) specs: Specs,
    pub(crate) demands: Demands,
    warnings: Vec<Diagnostic>,
}

impl Problem {
    /// Checks a document.
    pub fn new(document: Document) -> Result<Self, Error> {
        let mut faults = Faults::default();
        let names = Names::of(&document, &mut faults);
        let specs = Specs::of(&document, &names, &mut faults);
        let demands = Demands::of(&document, &names, &specs, &mut faults);
        Error::check(faults.0)?;
        let mut problem = Self { document, names, specs, demands, warnings: Vec::new() };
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

    /// The engine's own form of the problem, for the calls of `edgedag_core`. It lives in `memory`,
    /// and each operator has the most replicas that it may have.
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
}
