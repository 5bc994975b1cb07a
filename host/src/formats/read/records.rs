//! The top level of problem files and plan files.

use super::decode::{Decoder, Faults};
use super::tree::{Fault, MAX_NAMED, Node, Value};
use crate::model::document::{Document, VERSION, joining, named};
use crate::model::plan::Workers;
use crate::model::stored::{Percentiles, StoredPlan};
use indexmap::IndexMap;
use serde::de::DeserializeOwned;

const PROBLEM_KEYS: [&str; 10] = [
    "version",
    "nodes",
    "sites",
    "links",
    "operators",
    "streams",
    "runtime",
    "applications",
    "scenarios",
    "$schema",
];

fn record<T: DeserializeOwned>(decoder: Decoder) -> Option<T> {
    T::deserialize(decoder)
        .inspect_err(|error| {
            // An empty message is a fault that has been noted already.
            let message = error.to_string().replace("missing field", "it lacks the key");
            if !message.is_empty() {
                decoder.faults.add(decoder.node.offset, decoder.label, || message);
            }
        })
        .ok()
}

/// A record that lacks a figure gets a stand-in. One that lacks a name leaves a gap.
fn list<T: DeserializeOwned>(
    decoder: Decoder,
    kind: &str,
    required: &[&'static str],
    is_whole: &mut bool,
) -> Vec<T> {
    if !matches!(decoder.node.value, Value::List(_) | Value::Null) {
        decoder.expected("a list");
        *is_whole = false;
        return Vec::new();
    }
    let decode = |(index, item): (usize, Decoder)| {
        let text = |key| item.node.get(key).and_then(Node::text);
        let label = &|| match (text("name"), text("from"), text("to")) {
            (Some(name), ..) => named(kind, name),
            (_, Some(from), Some(to)) => joining(kind, from, to),
            _ => format!("{kind} number {}", index + 1),
        };
        let (offset, mut node) = (item.node.offset, item.node.clone());
        let lacking: Vec<_> = required.iter().filter(|key| item.node.get(key).is_none()).collect();
        if let (Value::Map(entries), [_, ..]) = (&item.node.value, &lacking[..]) {
            lacking.iter().for_each(|key| {
                item.faults.add(offset, label, || format!("it lacks the key `{key}`"))
            });
            let stand_ins =
                lacking.iter().map(|key| (Node::scalar(offset, **key), Node::scalar(offset, "1")));
            node.value = Value::Map(entries.iter().cloned().chain(stand_ins).collect());
        }
        let decoded = record(Decoder { node: &node, label, key: "", faults: item.faults });
        *is_whole &=
            decoded.is_some() && !lacking.iter().any(|key| matches!(**key, "name" | "from" | "to"));
        decoded
    };
    decoder.items().enumerate().filter_map(decode).collect()
}

/// A newer file may have keys that we do not know, so its version is the only fault worth naming.
fn check_version(root: Decoder) -> Result<(), Vec<Fault>> {
    let Some(node) = root.node.get("version") else { return Ok(()) };
    let message = match record::<Option<u32>>(Decoder { node, key: "version", ..root }).flatten() {
        Some(0) => "there is no version 0; the first is 1".into(),
        Some(version) if version > VERSION => {
            format!(
                "version {version} is newer than this EdgeDAG, which reads up to version {VERSION}; upgrade it"
            )
        }
        _ => return Ok(()),
    };
    Err(vec![Fault::new(node.offset, message)])
}

/// Returns the faults that it could go on after, and whether no record is missing.
pub(super) fn document(node: &Node) -> Result<(Document, Vec<Fault>, bool), Vec<Fault>> {
    let faults = Faults::default();
    let root = Decoder { node, key: "", label: &String::new, faults: &faults };
    check_version(root)?;
    if node.get("placement").is_some() {
        return Err(vec![Fault::new(node.offset, "this is a plan, where a problem is expected")]);
    }
    for key in ["nodes", "sites", "operators", "applications"] {
        if let Some(first_over) = node.get(key).and_then(|list| list.items().get(MAX_NAMED)) {
            return Err(vec![Fault::too_many_of(first_over.offset, MAX_NAMED, key)]);
        }
    }
    let (mut document, entries) = (Document::default(), root.entries(Some(&PROBLEM_KEYS)));
    let whole = &mut entries.as_ref().is_some_and(|known| known.len() == node.entries().count());
    for (key, value) in entries.unwrap_or_default() {
        match key {
            "nodes" => {
                document.nodes = list(
                    value,
                    "node",
                    &["name", "mips", "bandwidth_in_mbps", "bandwidth_out_mbps"],
                    whole,
                )
            }
            "sites" => document.sites = list(value, "site", &["name"], whole),
            "links" => document.links = list(value, "link", &["from", "to"], whole),
            "operators" => document.operators = list(value, "operator", &["name"], whole),
            "streams" => document.streams = list(value, "stream", &["from", "to"], whole),
            "applications" => document.applications = list(value, "application", &["name"], whole),
            "scenarios" => document.scenarios = list(value, "scenario", &["name"], whole),
            "runtime" => {
                document.runtime =
                    record(Decoder { label: &|| "runtime".into(), ..value }).flatten()
            }
            _ => {}
        }
    }
    Ok((document, faults.finish(()).err().unwrap_or_default(), *whole))
}

fn by_operator<T: DeserializeOwned>(decoder: Decoder) -> IndexMap<String, T> {
    let entries = decoder.entries(None).unwrap_or_default().into_iter();
    entries.filter_map(|(name, value)| Some((name.to_owned(), record(value)?))).collect()
}

/// Only the placement, its workers and its standbys must be right. The other keys are results, which can be worked out anew.
pub(super) fn stored_plan(node: &Node) -> Result<StoredPlan, Vec<Fault>> {
    let faults = Faults::default();
    let root = Decoder { node, key: "", label: &String::new, faults: &faults };
    check_version(root)?;
    let entries = root.entries(None).unwrap_or_default();
    let Some(&(_, placement)) = entries.iter().find(|(key, _)| *key == "placement") else {
        return Err(vec![Fault::new(
            node.offset,
            "this is not a plan: it lacks the key `placement`",
        )]);
    };
    let placement = by_operator(placement);
    let given = |wanted| {
        let entry = entries
            .iter()
            .find(|(key, value)| *key == wanted && !matches!(value.node.value, Value::Null));
        entry.map(|&(_, value)| value)
    };
    let (survives, standby) =
        (given("survives").and_then(record), given("standby").map(by_operator));
    let workers = given("workers").and_then(|value| {
        let keys = value.entries(Some(&["numbers", "prefer_node"]))?;
        let get = |wanted| keys.iter().find(|(key, _)| *key == wanted).map(|&(_, value)| value);
        Some(Workers {
            numbers: get("numbers").map(by_operator).unwrap_or_default(),
            prefer_node: get("prefer_node").and_then(record).flatten().unwrap_or(true),
        })
    });
    let flag = |key| node.get(key)?.text()?.parse().ok();
    let figure = |of: &Node, key| {
        of.get(key)?.text()?.parse().ok().filter(|figure: &f64| figure.is_finite())
    };
    let percentiles = |of| {
        Some(Percentiles {
            mean: figure(of, "mean")?,
            p50: figure(of, "p50")?,
            p95: figure(of, "p95")?,
            p99: figure(of, "p99")?,
        })
    };
    faults.finish(StoredPlan {
        feasible: flag("feasible"),
        placement,
        workers,
        latency_ms: node.get("latency_ms").and_then(percentiles),
        cost_ms: figure(node, "cost_ms"),
        lower_bound_ms: figure(node, "lower_bound_ms"),
        optimal: flag("optimal"),
        survives,
        standby: standby.unwrap_or_default(),
    })
}
