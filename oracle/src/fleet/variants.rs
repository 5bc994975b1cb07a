//! Scenarios and admission, stated as plain documents.

use super::judge::{Case, replicas};
use edgedag_host::Document;
use edgedag_host::document::{Operator, RateFactor, Scenario};

/// The document with only the operators of these applications, and those that have none.
pub(super) fn with_only(document: &Document, admitted: &[String]) -> Document {
    let mut part = document.clone();
    part.applications.retain(|application| admitted.contains(&application.name));
    part.operators.retain(|op| op.application.as_ref().is_none_or(|name| admitted.contains(name)));
    let names: Vec<_> = part.operators.iter().map(|op| op.name.clone()).collect();
    part.streams.retain(|stream| names.contains(&stream.from) && names.contains(&stream.to));
    for op in &mut part.operators {
        for others in [&mut op.apart, &mut op.together].into_iter().flatten() {
            others.retain(|other| names.contains(other));
        }
    }
    part
}

fn rate_factor(scenario: &Scenario, source: &Operator) -> f64 {
    match &scenario.rate_factor {
        None => 1.0,
        Some(RateFactor::All(factor)) => *factor,
        Some(RateFactor::Each(factors)) => {
            let of_application = || factors.get(source.application.as_ref()?);
            factors.get(&source.name).or_else(of_application).copied().unwrap_or(1.0)
        }
        Some(other) => unimplemented!("{other:?}"),
    }
}

/// The document with a scenario's factors written into its figures.
pub(super) fn in_scenario(stated: &Case, scenario: &Scenario) -> Case {
    let mut document = stated.document.clone();
    for op in &mut document.operators {
        op.rate_per_s = op.rate_per_s.map(|rate| rate * rate_factor(scenario, op));
    }
    let speed = |name: &String| scenario.speed_factor.as_ref()?.get(name).copied();
    let width = |name: &String| scenario.bandwidth_factor.as_ref()?.get(name).copied();
    for node in &mut document.nodes {
        node.mips *= speed(&node.name).unwrap_or(1.0);
        node.bandwidth_in_mbps *= width(&node.name).unwrap_or(1.0);
        node.bandwidth_out_mbps *= width(&node.name).unwrap_or(1.0);
    }
    for link in &mut document.links {
        let factor = width(&format!("{} -> {}", link.from, link.to)).unwrap_or(1.0);
        link.bandwidth_mbps = link.bandwidth_mbps.map(|mbps| mbps * factor);
    }
    let mut case = Case::new(document, scenario.weight.unwrap_or(0.0));

    // The rate at which data reaches an operator is the same under any placement.
    let anywhere = vec![0; replicas(&case.document).len()];
    let [before, after] = [stated, &case].map(|case| case.assess(&anywhere).arriving_per_s);
    let growth = |name: &String| {
        let index = stated.document.operators.iter().position(|op| &op.name == name)?;
        (before[index] > 0.0).then(|| after[index] / before[index])
    };
    for stream in case.document.streams.iter_mut().filter(|stream| stream.control == Some(true)) {
        let factor = growth(&stream.from).or_else(|| growth(&stream.to)).unwrap_or(1.0);
        stream.rate_per_s = stream.rate_per_s.map(|rate| rate * factor);
    }
    case
}
