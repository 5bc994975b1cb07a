//! Formats that are not read. Naming one is more help than listing all that is wrong with it as a problem.

use super::tree::{Fault, Node};

fn refuse(format: Option<&str>) -> Result<(), Fault> {
    format.map_or(Ok(()), |format| {
        Err(Fault::new(0, format!("this is {format}, which EdgeDAG does not read")))
    })
}

pub(super) fn check_text(text: &str) -> Result<(), Fault> {
    let mut words = text.split_whitespace();
    refuse(match (words.next().unwrap_or_default(), words.next().unwrap_or_default()) {
        ("flowchart", _) | ("graph", "TD" | "TB" | "BT" | "LR" | "RL" | "TD;" | "LR;") => {
            Some("a Mermaid diagram")
        }
        ("graph", "[") | ("graph[", _) => Some("a network in GML, not GraphML"),
        (rule, "Execution") if rule.starts_with("-----") => {
            Some("all that `flink info` prints, and not just the JSON between its rules")
        }
        ("@startuml", _) => Some("a PlantUML diagram"),
        ("<!DOCTYPE" | "<!doctype", _) => Some("a web page"),
        (first, _) if first.starts_with('<') && !first.starts_with("<<") => {
            Some("XML other than GraphML")
        }
        _ => None,
    })
}

pub(super) fn check_tree(root: &Node) -> Result<(), Fault> {
    const BY_KEY: [(&str, &str); 7] = [
        ("services", "a Docker Compose file"),
        ("flowContents", "a NiFi flow"),
        ("rootGroup", "a NiFi flow"),
        ("terraform_version", "a Terraform state"),
        ("multigraph", "a NetworkX graph in JSON, not GraphML"),
        ("workflow", "a workflow"),
        ("storm.zookeeper.servers", "Storm's own configuration"),
    ];
    let is_node_red = root.items().iter().any(|item| item.get("wires").is_some());
    let named = BY_KEY
        .into_iter()
        .find(|(key, _)| root.get(key).is_some() && root.get("operators").is_none());
    refuse(named.map(|(_, format)| format).or(is_node_red.then_some("a Node-RED flow")))
}
