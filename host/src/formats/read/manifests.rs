//! A user's Kubernetes manifests, with each value of the type that `kubectl` would give it.

use super::tree::{Fault, Node, Value as Tree};
use super::{Source, yaml};
use crate::model::diagnostic::{Diagnostic, Error};
use serde_json::{Map, Value};
use std::collections::HashSet;

const MAX_OBJECTS: usize = 10_000;

/// The objects of some files.
#[derive(Clone, Debug)]
pub struct Manifests(pub(crate) Vec<Manifest>);

/// One object. Its `metadata` is a map, and has a `name`.
#[derive(Clone, Debug)]
pub(crate) struct Manifest {
    pub object: Value,
    /// It has only the file and the position.
    place: Diagnostic,
}

impl Manifest {
    pub fn kind(&self) -> &str {
        self.object["kind"].as_str().unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.object["metadata"]["name"].as_str().unwrap_or_default()
    }

    pub fn remark(&self, message: impl std::fmt::Display) -> Diagnostic {
        let about = format!("the {} {} {message}", self.kind(), self.name());
        Diagnostic { message: crate::model::diagnostic::printable(&about), ..self.place.clone() }
    }
}

/// `kubectl` reads YAML 1.1, in which `yes` is true and `0644` is octal.
fn resolved(text: &str) -> Value {
    let spellings = |words: [&str; 4]| {
        let is_spelt = |word: &str| {
            let capital = word[..1].to_uppercase() + &word[1..];
            [word, &capital, &word.to_uppercase()].contains(&text)
        };
        words.into_iter().any(is_spelt)
    };
    let is_true = spellings(["true", "yes", "on", "y"]);
    if is_true || spellings(["false", "no", "off", "n"]) {
        return is_true.into();
    }
    if !text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) {
        return text.into();
    }
    let digits = text.replace('_', "");
    let radixes = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8), ("", 10)];
    let whole = radixes
        .into_iter()
        .find_map(|(prefix, radix)| i64::from_str_radix(digits.strip_prefix(prefix)?, radix).ok());
    let real = || digits.parse::<f64>().ok().filter(|real| real.is_finite()).map(Value::from);
    whole.map(Value::from).or_else(real).unwrap_or_else(|| text.into())
}

fn typed(node: &Node, bare: &HashSet<usize>) -> Result<Value, Fault> {
    Ok(match &node.value {
        Tree::Null => Value::Null,
        Tree::Scalar(text) if bare.contains(&node.offset) => resolved(text),
        Tree::Scalar(text) => Value::from(&**text),
        Tree::List(items) => {
            items.iter().map(|item| typed(item, bare)).collect::<Result<_, _>>()?
        }
        Tree::Map(entries) => {
            let entry = |(key, value): &(Node, Node)| match key.text() {
                Some(name) => Ok((name.to_owned(), typed(value, bare)?)),
                None => Err(Fault::new(
                    key.offset,
                    "a key must be a text; if this is a template with {{ }}, fill it in first",
                )),
            };
            entries.iter().map(entry).collect::<Result<Map<_, _>, _>>()?.into()
        }
    })
}

/// Each object and its offset. A `List`, as `kubectl get` prints one, stands for its items.
fn objects(text: &str) -> Result<Vec<(usize, Value)>, Fault> {
    let mut bare = HashSet::new();
    let documents = yaml::documents(text, |offset| _ = bare.insert(offset))?;
    let is_list = |root: &Node| root.get("kind").and_then(Node::text) == Some("List");
    let all = documents.iter().flat_map(|root| match root.get("items") {
        Some(items) if is_list(root) => items.items(),
        _ => std::slice::from_ref(root),
    });
    let object = |(nth, node): (usize, &Node)| {
        if nth == MAX_OBJECTS {
            return Err(Fault::too_many_of(node.offset, MAX_OBJECTS, "objects"));
        }
        let object = typed(node, &bare)?;
        let needed = [&object["apiVersion"], &object["kind"], &object["metadata"]["name"]];
        if !needed.iter().all(|value| value.is_string()) {
            let cause = "a Kubernetes object needs `apiVersion`, `kind` and `metadata.name`";
            return Err(Fault::new(node.offset, cause));
        }
        Ok((node.offset, object))
    };
    all.enumerate().map(object).collect()
}

impl Manifests {
    /// Reads files of YAML documents, or of JSON.
    pub fn read(sources: &[Source]) -> Result<Self, Error> {
        let mut manifests = Vec::new();
        for source in sources {
            let text = source.text()?;
            let placed = |fault| Error::of(source.placed(&text, vec![fault]));
            let objects = objects(&text).map_err(placed)?;
            if objects.is_empty() {
                return Err(source.fault("the file is empty"));
            }
            // Counting on from the last object keeps a long file from being read again for each.
            let (mut counted, mut line) = (0, 1);
            for (offset, object) in objects {
                let from = counted.min(offset);
                line += super::position(&text[from..], offset - from).0 - 1;
                counted = offset.max(counted);
                let (file, position) = (Some(source.name.clone()), Some((line, 1)));
                let place = Diagnostic { file, position, ..Diagnostic::new("") };
                manifests.push(Manifest { object, place });
            }
        }
        Ok(Self(manifests))
    }
}
