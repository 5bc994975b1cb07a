//! A checked problem that knows its names.

use crate::model::compile::Specs;
use crate::model::diagnostic::{Diagnostic, Error};
use crate::model::document::Document;
use crate::model::lint::{self, MAX_WARNINGS};
use crate::model::names::{Faults, Names};
use crate::model::outage::Outage;
use crate::model::requirements::{Cause, Requirements};
use edgedag_core::{self as core, Model};

/// An application and a cluster that have passed every check.
#[derive(Clone, Debug)]
pub struct Problem {
    document: Document,
    pub(crate) names: Names,
    pub(crate) specs: Specs,
    pub(crate) requirements: Requirements,
    /// Whether an outage has left too few nodes for its pins or its rules.
    pub(crate) is_unsatisfiable: bool,
    pub(crate) warnings: Vec<Diagnostic>,
    outage: Option<Outage>,
}

impl Problem {
    /// Checks a document.
    pub fn new(document: Document) -> Result<Self, Error> {
        Self::checked(document, None)
    }

    /// Checks a document for a re-placement, which an outage must not stop. `running` has the names
    /// of the nodes in the running plan, and those that the document lacks are lost. Their pins and
    /// links are left out. Rules that the remaining nodes cannot meet are warnings, and every plan
    /// then lists them as broken.
    pub fn for_replacement<'n>(
        document: Document,
        running: impl IntoIterator<Item = &'n str>,
    ) -> Result<Self, Error> {
        let outage = Outage::of(&document, running);
        Self::checked(document, Some(outage))
    }

    pub(crate) fn checked(document: Document, outage: Option<Outage>) -> Result<Self, Error> {
        Self::after(document, outage, |document, outage| {
            let mut problem = Self::compiled(document, outage)?;
            let sinks: Vec<_> = problem
                .build(Model::Thesis, &mut Vec::new())?
                .sinks()
                .map(|sink| sink.index())
                .collect();
            for scenario in 0..problem.requirements.scenarios.len() {
                problem.in_scenario(scenario)?;
            }
            problem.warnings.extend(lint::warnings(&problem.document, &problem.specs, &sinks));
            Ok(problem)
        })
    }

    /// The faults that show in its records, without following its streams.
    pub(crate) fn faults_of(document: Document, outage: Option<Outage>) -> Vec<Diagnostic> {
        Self::after(document, outage, Self::compiled).err().map_or(Vec::new(), |error| error.faults)
    }

    /// Hands `check` what the outage leaves of the document.
    fn after(
        mut document: Document,
        outage: Option<Outage>,
        check: impl FnOnce(Document, Option<&Outage>) -> Result<Self, Error>,
    ) -> Result<Self, Error> {
        let Some(mut outage) = outage else { return check(document, None) };
        let losses = outage.apply(&mut document);
        let mut outcome = check(document, Some(&outage));
        match &mut outcome {
            Ok(problem) => {
                drop(problem.warnings.splice(..0, losses.into_iter().take(MAX_WARNINGS)))
            }
            Err(error) => error.faults.iter_mut().for_each(|fault| outage.restate(fault)),
        }
        outcome
    }

    fn compiled(document: Document, outage: Option<&Outage>) -> Result<Self, Error> {
        let mut faults = Faults::default();
        let names = Names::of(&document, &mut faults);
        let specs = Specs::of(&document, &names, outage, &mut faults);
        let requirements = Requirements::of(&document, &names, &specs, outage, &mut faults);
        Error::check(faults.0)?;
        let (mut faults, mut warnings) = (Faults::default(), Faults::default());
        requirements.find_contradictions(&document, &specs, |cause, fault| {
            let is_excused = cause == Cause::Cluster && outage.is_some();
            if is_excused { &mut warnings } else { &mut faults }.add(|| fault);
        });
        Error::check(faults.0)?;
        let is_unsatisfiable = !warnings.0.is_empty() || !specs.stranded.is_empty();
        warnings.0.truncate(MAX_WARNINGS);
        let (warnings, outage) = (warnings.0, outage.cloned());
        Ok(Self { document, names, specs, requirements, is_unsatisfiable, warnings, outage })
    }

    /// Another application on the same cluster, after the same outage. It has no warnings of its own.
    pub(crate) fn with_document(&self, document: Document) -> Result<Self, Error> {
        Self::compiled(document, self.outage.as_ref())
    }

    /// The problem as it was stated, without the links of any lost nodes.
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
