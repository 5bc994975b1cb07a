//! Problems and plans in the forms of other tools: Graphviz and the thesis's deployer.

use crate::formats::read::MACHINES;
use crate::formats::write::{Format, entries, inline};
use crate::model::diagnostic::{Error, quoted};
use crate::model::document::Document;
use crate::{Problem, StoredPlan};
use serde::Serialize;
use serde_json::Value;

fn dot_text(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

fn dot_attributes(record: &impl Serialize) -> String {
    let is_plain = |name: &str| {
        name == name.trim() && !name.is_empty() && !name.contains([',', ';', '|', '[', '{'])
    };
    let attribute = |(key, value): (String, Value)| {
        let names = value.as_array().and_then(|items| {
            items
                .iter()
                .map(|item| item.as_str().filter(|name| is_plain(name)))
                .collect::<Option<Vec<_>>>()
        });
        Some(match (&*key, &value) {
            // Graphviz would draw an entity in a name as the character that it stands for.
            ("name", Value::String(name)) if name.contains('&') => {
                format!("label={}", dot_text(&name.replace('&', "&amp;")))
            }
            ("name" | "from" | "to", _) => return None,
            (_, Value::String(text)) => format!("{key}={}", dot_text(text)),
            (_, Value::Array(items)) => format!(
                "{key}={}",
                dot_text(
                    &names
                        .filter(|_| !items.is_empty())
                        .map_or_else(|| value.to_string(), |names| names.join(","))
                )
            ),
            ("replicas", Value::Object(range)) => {
                format!("{key}=\"{}..{}\"", range["min"], range["max"])
            }
            (_, Value::Object(_)) => format!("{key}={}", dot_text(&inline(&value, true))),
            _ => format!("{key}={}", inline(&value, false)),
        })
    };
    let attributes: Vec<_> = entries(record).into_iter().filter_map(attribute).collect();
    if attributes.is_empty() { String::new() } else { format!(" [{}]", attributes.join(", ")) }
}

impl Document {
    /// The application as a Graphviz graph. Any cluster goes along, in an attribute that Graphviz ignores.
    pub fn to_dot(&self) -> String {
        let mut lines = vec!["digraph {".to_owned(), "  rankdir=LR".into()];
        lines.extend(
            self.operators.iter().map(|operator| {
                format!("  {}{}", dot_text(&operator.name), dot_attributes(operator))
            }),
        );
        lines.extend(self.streams.iter().map(|stream| {
            format!(
                "  {} -> {}{}",
                dot_text(&stream.from),
                dot_text(&stream.to),
                dot_attributes(stream)
            )
        }));
        let cluster = Self { operators: Vec::new(), streams: Vec::new(), ..self.clone() };
        if cluster != Self::default() {
            let parts: Vec<_> =
                cluster.to_text(Format::Json).lines().map(|line| dot_text(line.trim())).collect();
            lines.push(format!("  {MACHINES}={}", parts.join("\n    + ")));
        }
        lines.join("\n") + "\n}\n"
    }
}

impl StoredPlan {
    /// Without its problem, it cannot know which operators are external and so never deployed.
    pub(super) fn deployed<'p>(
        &'p self,
        problem: Option<&'p Problem>,
    ) -> impl Iterator<Item = (&'p String, &'p Vec<String>)> {
        let is_external = move |name: &str| {
            problem.is_some_and(|problem| {
                problem
                    .names
                    .operators
                    .find(name)
                    .is_some_and(|index| problem.specs.operators[index as usize].external)
            })
        };
        self.placement.iter().filter(move |(name, _)| !is_external(name))
    }

    /// One `host operator` line for each replica that is to be deployed.
    pub fn to_deployment(&self, problem: Option<&Problem>) -> Result<String, Error> {
        let pairs = self
            .deployed(problem)
            .flat_map(|(operator, nodes)| nodes.iter().map(move |node| (node, operator)));
        let line = |(node, operator): (&String, &String)| {
            let fits = !node.contains(char::is_whitespace)
                && !node.starts_with('#')
                && operator == operator.trim()
                && !operator.contains(char::is_control);
            let misfit = || {
                Error::new(format!(
                    "{} on {} cannot be written as a `host operator` line; a host has no spaces, and does not start with #",
                    quoted(operator),
                    quoted(node)
                ))
            };
            if fits { Ok(format!("{node} {operator}\n")) } else { Err(misfit()) }
        };
        pairs.map(line).collect()
    }
}
