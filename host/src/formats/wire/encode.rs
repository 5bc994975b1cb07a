//! To postcard.

use crate::formats::write::entries;
use crate::model::document::Replicas;
use crate::model::problem::Problem;
use crate::model::stored::StoredPlan;
use edgedag_core::spec::Ends;
use edgedag_core::wire::schema::{
    Section, links, nodes, operators, placement, runtime, sites, streams, summary, tags,
};
use edgedag_core::wire::{Kind, Sink, Writer};
use indexmap::IndexSet;
use serde_json::{Map, Value, json};

pub(super) type Fields = Map<String, Value>;
/// A section, the names of its keys, and its records.
pub(super) type Records = (Section, &'static [&'static str], Vec<Fields>);

struct Bytes(Vec<u8>);

impl Sink for Bytes {
    fn put(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }
}

fn write_field(record: &mut Writer, number: u8, key: &str, value: &Value) {
    match value {
        Value::Bool(flag) => record.number(number, (*flag).into()),
        Value::Number(figure) => record.number(number, figure.as_f64().unwrap_or_default()),
        Value::String(text) => {
            match super::choices(key).and_then(|words| words.iter().position(|word| word == text)) {
                Some(choice) => record.number(number, choice as f64),
                None => record.text(number, text),
            }
        }
        Value::Array(items) => {
            record.list(number, items.iter().filter_map(Value::as_u64).map(|index| index as u32))
        }
        Value::Null | Value::Object(_) => {}
    }
}

fn file(kind: Kind, sections: &[Records]) -> Vec<u8> {
    let mut bytes = Bytes(Vec::new());
    Writer::file(&mut bytes, kind, &|file| {
        for (section, keys, records) in sections {
            let write = |record: &mut Writer, fields: &Fields| {
                for (number, key) in keys.iter().enumerate() {
                    write_field(
                        record,
                        number as u8,
                        key,
                        fields.get(*key).unwrap_or(&Value::Null),
                    );
                }
            };
            file.section(*section, &|section| {
                records.iter().for_each(|fields| section.record(&|record| write(record, fields)))
            });
        }
    });
    bytes.0
}

/// Replaces the name, or each of the names, under `key` with its number.
fn number(mut fields: Fields, key: &str, find: impl Fn(&str) -> Option<u32>) -> Fields {
    let numbered = |name: &Value| json!(name.as_str().and_then(&find));
    if let Some(value) = fields.get_mut(key) {
        *value = value
            .as_array()
            .map_or_else(|| numbered(value), |names| names.iter().map(numbered).collect());
    }
    fields
}

fn just_named(name: &str) -> Fields {
    entries(&json!({"name": name}))
}

pub(crate) fn problem_bytes(problem: &Problem) -> Vec<u8> {
    let (document, names) = (problem.document(), &problem.names);
    let offered =
        document.nodes.iter().flat_map(|node| node.tags.iter().flatten()).map(String::as_str);
    let all_tags: IndexSet<_> = names.tags.iter().chain(offered).collect();
    let with_tags =
        |fields| number(fields, "tags", |tag| all_tags.get_index_of(tag).map(|index| index as u32));
    let mut all_sites: Vec<_> = names.sites.iter().map(just_named).collect();
    for site in &document.sites {
        all_sites[names.sites.find(&site.name).unwrap_or_default() as usize] = entries(site);
    }
    let all_nodes = document
        .nodes
        .iter()
        .map(|node| with_tags(number(entries(node), "site", |site| names.sites.find(site))));
    let all_links = document.links.iter().zip(&problem.specs.links).map(|(link, spec)| {
        let ends = match spec.ends {
            Ends::Nodes(from, to) => json!({"from": from.0, "to": to.0}),
            Ends::Sites(from, to) => json!({"from": from.0, "to": to.0, "between_sites": true}),
        };
        entries(link).into_iter().chain(entries(&ends)).collect()
    });
    let operator = |name: &str| names.operators.find(name);
    let all_operators = document.operators.iter().map(|stated| {
        let mut fields = with_tags(number(entries(stated), "nodes", |node| names.nodes.find(node)));
        if let Some(Replicas::Range { min, max }) = stated.replicas {
            fields.extend(entries(&json!({"replicas": max, "min_replicas": min})));
        }
        let fields = number(fields, "application", |name| names.applications.find(name));
        number(number(fields, "together", operator), "apart", operator)
    });
    let all_streams = document
        .streams
        .iter()
        .map(|stream| number(number(entries(stream), "from", operator), "to", operator));
    let first = [
        (tags::SECTION, tags::KEYS, all_tags.iter().copied().map(just_named).collect()),
        (sites::SECTION, sites::KEYS, all_sites),
        (nodes::SECTION, nodes::KEYS, all_nodes.collect()),
        (links::SECTION, links::KEYS, all_links.collect()),
        (operators::SECTION, operators::KEYS, all_operators.collect()),
        (streams::SECTION, streams::KEYS, all_streams.collect()),
        (runtime::SECTION, runtime::KEYS, document.runtime.iter().map(entries).collect()),
    ];
    file(
        Kind::Problem,
        &Vec::from_iter(first.into_iter().chain(super::fleet::sections(problem, &all_tags))),
    )
}

/// With its problem, the plan must be in that problem's order, and numbers nodes as the problem does.
pub(crate) fn plan_bytes(plan: &StoredPlan, problem: Option<&Problem>) -> Vec<u8> {
    let known = problem.into_iter().flat_map(|problem| problem.names.nodes.iter());
    let used = plan.placement.values().flatten().chain(plan.standby.values().flatten().flatten());
    let all_nodes: IndexSet<_> = known.chain(used.map(String::as_str)).collect();
    let node = |name: &str| all_nodes.get_index_of(name).map(|index| index as u32);
    let placed = plan.placement.iter().map(|(name, nodes)| {
        let workers = plan.workers.as_ref().and_then(|workers| workers.numbers.get(name));
        // Zero stands for no node, so the others count from one.
        let counted =
            |to: &Option<String>| to.as_deref().and_then(node).map_or(0, |index| index + 1);
        let standby = plan.standby.get(name).map(|all| all.iter().map(counted).collect::<Vec<_>>());
        number(
            entries(&json!({"name": name, "nodes": nodes, "workers": workers, "standby": standby})),
            "nodes",
            node,
        )
    });
    let mut figures = entries(plan);
    figures.extend(plan.latency_ms.iter().flat_map(entries));
    figures.extend(plan.workers.as_ref().map(|all| ("prefer_node".into(), all.prefer_node.into())));
    let whole = problem.filter(|problem| problem.names.operators.len() == plan.placement.len());
    figures.extend(whole.map(|_| ("positional".into(), true.into())));
    file(
        Kind::Plan,
        &[
            (nodes::SECTION, nodes::KEYS, all_nodes.iter().copied().map(just_named).collect()),
            (placement::SECTION, placement::KEYS, placed.collect()),
            (summary::SECTION, summary::KEYS, vec![figures]),
        ],
    )
}
