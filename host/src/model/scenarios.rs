//! Scenarios: from names to the engine's numbers, and the problem as it is in one of them.

use crate::model::compile::Specs;
use crate::model::diagnostic::{Error, Place, quoted, suggestion};
use crate::model::document::{Document, Figures};
use crate::model::names::{Faults, Names};
use crate::model::outage::Outage;
use crate::model::problem::Problem;
use edgedag_core::planner::{MAX_SCENARIOS, Scaled, check_weight};
use edgedag_core::spec::Ends;
use edgedag_core::{self as core, Model, NodeId, OperatorId};
use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// What a scenario multiplies the rates of sources by.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged)]
#[non_exhaustive]
pub enum RateFactor {
    /// The same for all.
    All(f64),
    /// A factor for each source that it names. The name of an application stands for its other sources.
    Each(Figures),
}

impl RateFactor {
    /// The name by which our own decoder knows it.
    pub(crate) const NAME: &str = "RateFactor";
}

struct Either;

impl<'de> Visitor<'de> for Either {
    type Value = RateFactor;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a number, or an object with a number for each source")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<RateFactor, D::Error> {
        inner.deserialize_any(self)
    }

    fn visit_u64<E>(self, factor: u64) -> Result<RateFactor, E> {
        Ok(RateFactor::All(factor as f64))
    }

    fn visit_f64<E>(self, factor: f64) -> Result<RateFactor, E> {
        Ok(RateFactor::All(factor))
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<RateFactor, A::Error> {
        Figures::deserialize(MapAccessDeserializer::new(entries)).map(RateFactor::Each)
    }
}

impl<'de> Deserialize<'de> for RateFactor {
    fn deserialize<D: Deserializer<'de>>(decoder: D) -> Result<Self, D::Error> {
        decoder.deserialize_newtype_struct(Self::NAME, Either)
    }
}

/// One scenario in the engine's terms.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Scenario {
    pub weight: f64,
    pub factors: Vec<(Scaled, f64)>,
}

/// How a `bandwidth_factor` names a link.
pub(crate) fn link_name(from: &str, to: &str) -> String {
    format!("{from} -> {to}")
}

/// A name without the spaces around its arrow, which a writer may or may not have put.
fn tight(name: &str) -> String {
    name.split("->").map(str::trim).collect::<Vec<_>>().join("->")
}

struct Compiler<'a> {
    document: &'a Document,
    names: &'a Names,
    outage: Option<&'a Outage>,
    /// The ends of each link by its name, and by that of its reverse unless that is a link too.
    links: HashMap<String, Ends>,
    faults: &'a mut Faults,
}

impl Compiler<'_> {
    fn is_lost(&self, node: &str) -> bool {
        self.outage.is_some_and(|outage| outage.has_lost(node))
    }

    fn scenario(&mut self, index: usize) -> Scenario {
        let (document, names) = (self.document, self.names);
        let (stated, place) =
            (&document.scenarios[index], |key| document.scenario_place(index).key(key));
        let mut scenario = Scenario { weight: stated.weight.unwrap_or(0.0), factors: Vec::new() };
        if let Err(error) = check_weight(scenario.weight) {
            self.faults.add(|| place("weight").fault(error));
        }
        let mut add =
            |faults: &mut Faults, what: Scaled, factor, place: Place| match what.check(factor) {
                Ok(_) => scenario.factors.push((what, factor)),
                Err(error) => faults.add(|| place.fault(error)),
            };
        match &stated.rate_factor {
            Some(RateFactor::All(factor)) => {
                add(self.faults, Scaled::Rates, *factor, place("rate_factor"))
            }
            Some(RateFactor::Each(factors)) => {
                for (name, &factor) in factors {
                    let place = || place("rate_factor").key(name);
                    for source in self.sources(name, factors, place) {
                        add(self.faults, Scaled::Rate(source), factor, place());
                    }
                }
            }
            None => {}
        }
        for (name, &factor) in stated.speed_factor.iter().flatten() {
            let place = || place("speed_factor").key(name);
            if let Some(node) = (!self.is_lost(name))
                .then(|| names.nodes.resolve(name, place, self.faults))
                .flatten()
            {
                add(self.faults, Scaled::Speed(NodeId(node)), factor, place());
            }
        }
        for (name, &factor) in stated.bandwidth_factor.iter().flatten() {
            let place = place("bandwidth_factor").key(name);
            let node = names.nodes.find(name).map(|node| Scaled::Access(NodeId(node)));
            match node.or_else(|| self.links.get(&tight(name)).copied().map(Scaled::Link)) {
                Some(what) => add(self.faults, what, factor, place),
                None if name.split("->").any(|end| self.is_lost(end.trim())) => {}
                None => self.faults.add(|| {
                    let links: Vec<_> =
                        document.links.iter().map(|link| link_name(&link.from, &link.to)).collect();
                    let hint = suggestion(
                        name,
                        links.iter().map(String::as_str).chain(names.nodes.iter()),
                    );
                    place.fault(format!(
                        "{} is no node, and no link as in \"from -> to\"{hint}",
                        quoted(name)
                    ))
                }),
            }
        }
        scenario
    }

    /// The source that has a name, or else those of the application that has it and that `factors` lack.
    fn sources(
        &mut self,
        name: &str,
        factors: &Figures,
        place: impl Fn() -> Place,
    ) -> Vec<OperatorId> {
        let operators = &self.document.operators;
        let sources =
            operators.iter().zip((0..).map(OperatorId)).filter(|(one, _)| one.rate_per_s.is_some());
        match (self.names.operators.find(name), self.names.applications.find(name)) {
            (Some(source), _) if operators[source as usize].rate_per_s.is_some() => {
                return vec![OperatorId(source)];
            }
            (_, Some(_)) => {
                let own = sources.filter(|(one, _)| one.application.as_deref() == Some(name));
                return own
                    .filter(|(one, _)| !factors.contains_key(&one.name))
                    .map(|(_, id)| id)
                    .collect();
            }
            (Some(_), _) => self.faults.add(|| {
                place().fault(format!(
                    "the operator {} has no `rate_per_s`, so it is no source",
                    quoted(name)
                ))
            }),
            _ => self.faults.add(|| {
                let known =
                    sources.map(|(one, _)| one.name.as_str()).chain(self.names.applications.iter());
                place().fault(format!("unknown source {}{}", quoted(name), suggestion(name, known)))
            }),
        }
        Vec::new()
    }
}

fn reversed(ends: Ends) -> Ends {
    match ends {
        Ends::Nodes(from, to) => Ends::Nodes(to, from),
        Ends::Sites(from, to) => Ends::Sites(to, from),
    }
}

impl Specs {
    /// The link that serves one direction: the one that is given for it, or else the reverse.
    pub fn link_for(&self, ends: Ends) -> Option<usize> {
        let given = |ends| self.links.iter().position(|link| link.ends == ends);
        given(ends).or_else(|| given(reversed(ends)))
    }

    fn scale(&mut self, what: Scaled, factor: f64) {
        let scale_rate = |rate: &mut f64| *rate = (*rate * factor).max(1e-6);
        match what {
            Scaled::Rates => {
                self.operators.iter_mut().flat_map(|one| &mut one.rate_per_s).for_each(scale_rate)
            }
            Scaled::Rate(source) => {
                self.operators[source.index()].rate_per_s.iter_mut().for_each(scale_rate)
            }
            Scaled::Speed(node) => self.nodes[node.index()].mips *= factor,
            Scaled::Access(node) => {
                self.nodes[node.index()].bandwidth_in_mbps *= factor;
                self.nodes[node.index()].bandwidth_out_mbps *= factor;
            }
            Scaled::Link(ends) => self
                .link_for(ends)
                .into_iter()
                .for_each(|at| self.links[at].bandwidth_mbps *= factor),
            _ => {}
        }
    }
}

impl Scenario {
    pub fn all(
        document: &Document,
        names: &Names,
        specs: &Specs,
        outage: Option<&Outage>,
        faults: &mut Faults,
    ) -> Vec<Self> {
        let limit = MAX_SCENARIOS as usize;
        if document.scenarios.len() > limit {
            faults.add(|| {
                document
                    .scenario_place(limit)
                    .fault(format!("there are more than {limit} scenarios"))
            });
            return Vec::new();
        }
        let is_wanted = document.scenarios.iter().any(|one| one.bandwidth_factor.is_some());
        let name_of = |ends| match ends {
            Ends::Nodes(from, to) => [from.index(), to.index()].map(|end| names.nodes.name(end)),
            Ends::Sites(from, to) => [from.index(), to.index()].map(|end| names.sites.name(end)),
        };
        let given = specs.links.iter().filter(|_| is_wanted).map(|link| link.ends);
        let links = given.flat_map(|ends| [reversed(ends), ends]).map(|ends| {
            let [from, to] = name_of(ends);
            (tight(&link_name(from, to)), ends)
        });
        let mut compiler = Compiler { document, names, outage, links: links.collect(), faults };
        (0..document.scenarios.len()).map(|index| compiler.scenario(index)).collect()
    }

    pub fn tell(&self, asked: &mut core::Requirements) -> Result<(), core::Error> {
        let scenario = asked.add_scenario(self.weight)?;
        self.factors.iter().try_for_each(|&(what, factor)| asked.scale(scenario, what, factor))
    }
}

impl Problem {
    /// The problem with the rates and speeds of one scenario, and with no scenarios of its own.
    pub(crate) fn in_scenario(&self, index: usize) -> Result<Self, Error> {
        let mut there = self.clone();
        for &(what, factor) in &std::mem::take(&mut there.requirements.scenarios)[index].factors {
            there.specs.scale(what, what.check(factor).unwrap_or(factor));
        }
        let too_extreme = |error: Error| {
            let place = self.document().scenario_place(index);
            Error::from(place.fault(format!("with its factors, {error}")))
        };
        let [mut stated, mut scaled] = [Vec::new(), Vec::new()];
        let stated = self.build(Model::Thesis, &mut stated)?;
        let scaled = there.build(Model::Thesis, &mut scaled).map_err(too_extreme)?;
        // Acks follow the data, so a control stream grows as the data at its ends does.
        let growth = |end: OperatorId| {
            Some(
                scaled.arrivals_per_s(end)?
                    / stated.arrivals_per_s(end).filter(|&rate| rate > 0.0)?,
            )
        };
        for stream in &mut there.specs.streams {
            let factor = growth(stream.from).or(growth(stream.to)).unwrap_or(1.0);
            stream.control_rate_per_s =
                stream.control_rate_per_s.map(|rate| (rate * factor).clamp(1e-6, 1e9));
        }
        Ok(there)
    }
}
