//! A checked problem that knows its names.

use crate::model::compile::Specs;
use crate::model::diagnostic::{Diagnostic, Error};
use crate::model::document::Document;
use crate::model::names::{Faults, Names};
use crate::model::requirements::Requirements;
use edgedag_core::{self as core, Model};

/// An application and a cluster that have passed every check.
#[derive(Clone, Debug)]
pub struct Problem {
    document: Document,
    pub(crate) names: Names,
    pub(crate) specs: Specs,
    pub(crate) requirements: Requirements,
    pub(crate) warnings: Vec<Diagnostic>,
}

fn compile(document: &Document) -> (Names, Specs, Requirements, Faults) {
    let mut faults = Faults::default();
    let names = Names::of(document, &mut faults);
    let specs = Specs::of(document, &names, &mut faults);
    let requirements = Requirements::of(document, &names, &specs, &mut faults);
    (names, specs, requirements, faults)
}

impl Problem {
    /// Checks a document.
    pub fn new(document: Document) -> Result<Self, Error> {
        let (names, specs, requirements, faults) = compile(&document);
        Error::check(faults.0)?;
        let mut problem = Self { document, names, specs, requirements, warnings: Vec::new() };
        let sinks: Vec<_> = problem
            .build(Model::Thesis, &mut Vec::new())?
            .sinks()
            .map(|sink| sink.index())
            .collect();
        problem.warnings = crate::model::lint::warnings(&problem.document, &problem.specs, &sinks);
        Ok(problem)
    }

    /// The faults that show in its records, without following its streams.
    pub(crate) fn faults_of(document: &Document) -> Vec<Diagnostic> {
        compile(document).3.0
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
