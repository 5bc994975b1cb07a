//! The keys that hold a map: resources, speed-ups and the factors of scenarios. The wire has no maps, so each
//! entry is a record of its own there.

use super::decode::{Decoder, Result};
use super::encode::{Fields, Records};
use crate::formats::write::entries;
use crate::model::document::{Document, Figures, RateFactor};
use crate::model::problem::Problem;
use crate::model::scenarios::link_name;
use edgedag_core::Error::Malformed;
use edgedag_core::planner::Scaled;
use edgedag_core::wire::schema::{
    applications, factors, offers, resources, scenarios, speedups, takes,
};
use indexmap::IndexSet;
use serde_json::{Value, json};

/// One record for each entry of each owner's map, with these keys.
fn flattened<'f>(
    keys: &[&str],
    maps: impl Iterator<Item = &'f Option<Figures>>,
    names: &IndexSet<&str>,
) -> Vec<Fields> {
    let all = maps
        .enumerate()
        .flat_map(|(owner, map)| map.iter().flatten().map(move |entry| (owner, entry)));
    let record = |(owner, (name, figure)): (usize, (&String, &f64))| {
        entries(
            &json!({keys[0]: owner, keys[1]: names.get_index_of(name.as_str()), keys[2]: figure}),
        )
    };
    all.map(record).collect()
}

/// The sections from that of the resources on.
pub(super) fn sections(problem: &Problem, tags: &IndexSet<&str>) -> [Records; 7] {
    let (document, stated) = (problem.document(), &problem.requirements.scenarios);
    let (nodes, operators) = (document.nodes.iter(), document.operators.iter());
    let offered = nodes.clone().flat_map(|node| node.resources.iter().flat_map(Figures::keys));
    let kinds: IndexSet<_> =
        problem.names.resources.iter().chain(offered.map(String::as_str)).collect();
    let all_scenarios = document.scenarios.iter().map(|scenario| {
        let mut fields = entries(scenario);
        fields.retain(|_, value| !value.is_object());
        fields
    });
    let all_factors = stated.iter().enumerate().flat_map(|(scenario, one)| {
        one.factors.iter().filter_map(move |&(what, factor)| {
            let (key, target) = match what {
                Scaled::Rate(source) => ("source", source.index()),
                Scaled::Speed(node) => ("speed", node.index()),
                Scaled::Access(node) => ("access", node.index()),
                Scaled::Link(ends) => ("link", problem.specs.link_for(ends)?),
                _ => return None,
            };
            Some(entries(&json!({"scenario": scenario, "factor": factor, key: target})))
        })
    });
    [
        (
            resources::SECTION,
            resources::KEYS,
            kinds.iter().map(|name| entries(&json!({"name": name}))).collect(),
        ),
        (
            offers::SECTION,
            offers::KEYS,
            flattened(offers::KEYS, nodes.map(|one| &one.resources), &kinds),
        ),
        (
            speedups::SECTION,
            speedups::KEYS,
            flattened(speedups::KEYS, operators.clone().map(|one| &one.speedup), tags),
        ),
        (
            takes::SECTION,
            takes::KEYS,
            flattened(takes::KEYS, operators.map(|one| &one.resources), &kinds),
        ),
        (
            applications::SECTION,
            applications::KEYS,
            document.applications.iter().map(entries).collect(),
        ),
        (scenarios::SECTION, scenarios::KEYS, all_scenarios.collect()),
        (factors::SECTION, factors::KEYS, all_factors.collect()),
    ]
}

fn index(record: &Fields, key: &str) -> Result<usize> {
    Ok(record.get(key).and_then(Value::as_u64).ok_or(Malformed)?.try_into()?)
}

fn insert(map: &mut Option<Figures>, record: &Fields, [name, figure]: [&str; 2]) -> Result<()> {
    let entry =
        record.get(name).and_then(Value::as_str).zip(record.get(figure).and_then(Value::as_f64));
    let (name, figure) = entry.ok_or(Malformed)?;
    match map.get_or_insert_default().insert(name.into(), figure) {
        Some(_) => Err(format!("it gives a figure for {name:?} twice").into()),
        None => Ok(()),
    }
}

/// Adds those sections to a document that has the others.
pub(super) fn complete(
    decoder: &mut Decoder,
    document: &mut Document,
    tags: &[String],
) -> Result<()> {
    let kinds = decoder.names(resources::SECTION, "resource");
    let mut named = |section, keys: &'static [&str], names: &[String]| -> Result<Vec<Fields>> {
        decoder.list((section, keys), &[], |decoder, record| decoder.name(record, keys[1], names))
    };
    for offer in named(offers::SECTION, offers::KEYS, &kinds)? {
        let node = document.nodes.get_mut(index(&offer, "node")?).ok_or(Malformed)?;
        insert(&mut node.resources, &offer, ["resource", "amount"])?;
    }
    for take in named(takes::SECTION, takes::KEYS, &kinds)? {
        let operator = document.operators.get_mut(index(&take, "operator")?).ok_or(Malformed)?;
        insert(&mut operator.resources, &take, ["resource", "amount"])?;
    }
    for speedup in named(speedups::SECTION, speedups::KEYS, tags)? {
        let operator = document.operators.get_mut(index(&speedup, "operator")?).ok_or(Malformed)?;
        insert(&mut operator.speedup, &speedup, ["tag", "factor"])?;
    }
    let names = decoder.names(scenarios::SECTION, "scenario");
    document.scenarios =
        decoder.list((scenarios::SECTION, scenarios::KEYS), &names, |_, _| Ok(()))?;
    let has_factors = decoder.has(factors::SECTION);
    let targets: [Vec<_>; 3] = [
        document.operators.iter().filter(|_| has_factors).map(|one| one.name.clone()).collect(),
        document.nodes.iter().filter(|_| has_factors).map(|one| one.name.clone()).collect(),
        document
            .links
            .iter()
            .filter(|_| has_factors)
            .map(|one| link_name(&one.from, &one.to))
            .collect(),
    ];
    let all: Vec<Fields> =
        decoder.list((factors::SECTION, factors::KEYS), &[], |decoder, record| {
            let keys = [("source", 0), ("speed", 1), ("access", 1), ("link", 2)];
            keys.into_iter().try_for_each(|(key, kind)| decoder.name(record, key, &targets[kind]))
        })?;
    for record in all {
        let scenario = document.scenarios.get_mut(index(&record, "scenario")?).ok_or(Malformed)?;
        let key =
            factors::KEYS[2..].iter().find(|key| record.contains_key(**key)).ok_or(Malformed)?;
        match (*key, &mut scenario.rate_factor) {
            ("source", Some(RateFactor::All(_))) => {
                return Err("a scenario has a factor for all rates, and one for a source".into());
            }
            ("source", rates) => {
                let mut each =
                    if let Some(RateFactor::Each(each)) = rates.take() { Some(each) } else { None };
                insert(&mut each, &record, [key, "factor"])?;
                *rates = each.map(RateFactor::Each);
            }
            ("speed", _) => insert(&mut scenario.speed_factor, &record, [key, "factor"])?,
            _ => insert(&mut scenario.bandwidth_factor, &record, [key, "factor"])?,
        }
    }
    Ok(())
}
