//! A Storm Flux topology to the tree of a problem, with the figures that the scheduler would assume.

use super::tree::{FIGURE_MAPS, Fault, NAME_LISTS, Node, Parsed, Value};
use crate::model::diagnostic::quoted;
use crate::storm;
use indexmap::IndexMap;
use std::collections::HashSet;

pub(super) fn is_flux(root: &Node) -> bool {
    ["spouts", "bolts", "topologySource", "includes"].iter().any(|key| root.get(key).is_some())
}

/// The files that it includes: each one's name, and whether that is on the class path.
pub(super) fn includes(root: &Node) -> Vec<(Fault, bool)> {
    let include = |item: &Node| {
        let file = item.get("file")?;
        Some((
            Fault::new(file.offset, file.text()?),
            item.get("resource").and_then(Node::text) == Some("true"),
        ))
    };
    list(root, "includes").iter().filter_map(include).collect()
}

fn list<'n, 't>(root: &'n Node<'t>, key: &str) -> &'n [Node<'t>] {
    root.get(key).map_or(&[], Node::items)
}

pub(super) fn translate<'t>(root: &Node<'t>) -> Result<Parsed<'t>, Fault> {
    if let Some(source) = root.get("topologySource") {
        return Err(Fault::new(
            source.offset,
            "this Flux file has its topology built by Java code, so the graph is not in it; run it, and use `edgedag profile`",
        ));
    }
    for key in ["spouts", "bolts", "streams"] {
        if let Some(value) =
            root.get(key).filter(|value| matches!(value.value, Value::Map(_) | Value::Scalar(_)))
        {
            return Err(Fault::new(
                value.offset,
                format!("`{key}` must be a list, not {}", value.describe()),
            ));
        }
    }
    let streams = list(root, "streams");
    let fed: HashSet<_> = streams.iter().filter_map(|stream| stream.get("to")?.text()).collect();
    let (mut operators, mut assumed) = (Vec::new(), Vec::new());
    for (key, rate) in [("spouts", storm::SPOUT_RATE), ("bolts", storm::TICKED_RATE)] {
        for component in list(root, key) {
            let id = component.get("id").and_then(Node::text).unwrap_or_default();
            let (operator, has_figures) =
                operator(component, Some(rate).filter(|_| key == "spouts" || !fed.contains(id)));
            operators.push(operator);
            assumed.extend((!has_figures).then_some((component.offset, id)));
        }
    }
    let is_even = root
        .get("config")
        .and_then(|config| config.get("topology.disable.loadaware.messaging")?.text())
        == Some("true");
    let streams = Node::list(root.offset, streams.iter().map(|one| stream(one, is_even)));
    let mut parsed = Parsed::from(Node::map(
        root.offset,
        [("operators", Node::list(root.offset, operators)), ("streams", streams)],
    ));
    parsed.warnings.extend(assumed.first().map(|&(offset, first)| {
        let others = if assumed.len() > 1 { format!(" and {} more", assumed.len() - 1) } else { String::new() };
        Fault::new(offset, format!("rates, work and sizes are assumed for {}{others}; give `edgedag.KEY` in a component's `config`, or use `edgedag profile`", quoted(first)))
    }));
    Ok(parsed)
}

/// Also says whether it has figures of its own.
fn operator<'t>(component: &Node<'t>, rate: Option<&'static str>) -> (Node<'t>, bool) {
    let (offset, mut keys) = (component.offset, IndexMap::<String, Node>::new());
    let number =
        |key| component.get(key)?.text()?.parse::<f64>().ok().filter(|&number| number > 0.0);
    for (theirs, ours) in [("id", "name"), ("parallelism", "replicas")] {
        keys.extend(component.get(theirs).map(|value| (ours.into(), value.clone())));
    }
    keys.extend(
        number("numTasks").map(|tasks| ("tasks".into(), Node::scalar(offset, tasks.to_string()))),
    );
    let memory = ["onHeapMemoryLoad", "offHeapMemoryLoad"]
        .into_iter()
        .filter_map(number)
        .reduce(|a, b| a + b);
    keys.extend(
        memory.map(|memory| ("memory_mb".into(), Node::scalar(offset, memory.to_string()))),
    );
    let config = component.get("config").into_iter().flat_map(Node::entries);
    for (key, value) in
        config.filter_map(|(key, value)| Some((key.strip_prefix("edgedag.")?, value)))
    {
        let typed = match value.text() {
            Some(names) if NAME_LISTS.contains(&key) => Node::names(value.offset, names),
            Some(figures) if FIGURE_MAPS.contains(&key) => Node::figures(value.offset, figures),
            _ => value.clone(),
        };
        keys.insert(key.into(), typed);
    }
    let has = |key: &str| keys.contains_key(key);
    let has_figures = storm::has_figures(has);
    for (key, value) in storm::assumptions(has, rate) {
        keys.insert(key.into(), Node::scalar(offset, value));
    }
    (Node::map(offset, keys), has_figures)
}

fn stream<'t>(stream: &Node<'t>, is_even: bool) -> Node<'t> {
    let ends = ["from", "to"].into_iter().filter_map(|key| Some((key, stream.get(key)?.clone())));
    let grouping = stream.get("grouping").and_then(|grouping| grouping.get("type")).map(|kind| {
        let class =
            stream.get("grouping").and_then(|all| all.get("customClass")?.get("className")?.text());
        let ours = match class == Some(storm::NEAREST_GROUPING) {
            true => Some("nearest"),
            false => storm::grouping(kind.text().unwrap_or_default(), !is_even),
        };
        ours.map_or_else(|| kind.clone(), |ours| Node::scalar(kind.offset, ours))
    });
    Node::map(stream.offset, ends.chain(grouping.map(|grouping| ("grouping", grouping))))
}
