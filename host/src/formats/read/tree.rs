//! Parsed text. Scalars stay as they were spelt, so `010` or `no` can be a name, and only the key
//! that they stand under decides their type.

use crate::model::diagnostic::{Step, printable};
use std::borrow::Cow;

pub(super) const MAX_DEPTH: usize = 32;
/// Values in one file, with aliases expanded.
pub(super) const MAX_VALUES: usize = 4_000_000;
/// Nodes, sites or operators. The engine would refuse more too, but only after all were read.
pub(super) const MAX_NAMED: usize = 65_535;
/// The keys of an operator that hold a list of names, which a format may give as one text.
pub(super) const NAME_LISTS: [&str; 4] = ["nodes", "tags", "together", "apart"];

/// The keys that hold a figure for each of some names, which a format may give as one text.
pub(super) const FIGURE_MAPS: [&str; 2] = ["resources", "speedup"];

/// How many values a text counts for. A long one counts for more, or aliases and repeats could
/// multiply it without limit.
pub(super) fn weight(text: &str) -> usize {
    1 + text.len() / 64
}

#[derive(Debug)]
pub(super) struct Fault {
    pub offset: usize,
    pub message: String,
}

impl Fault {
    pub fn new(offset: usize, message: impl std::fmt::Display) -> Self {
        Self { offset, message: message.to_string() }
    }

    /// A parser's complaint, with the likely cause where the text shows one.
    pub fn syntax(format: &str, text: &str, offset: usize, complaint: &str) -> Self {
        let (before, after) = text.split_at_checked(offset).unwrap_or(("", ""));
        let starts = |marks: &[&str]| marks.iter().any(|mark| after.starts_with(mark));
        let is_in_a_name = |last: char| last.is_alphanumeric() || "-_.".contains(last);
        let cause = if starts(&["```"]) {
            "remove the Markdown fence around it".into()
        } else if starts(&["//", "/*", "#"]) && format == "JSON" {
            "JSON has no comments, though YAML has".into()
        } else if starts(&["}", "]"]) && before.trim_end().ends_with(',') {
            "there is a comma after the last item".into()
        } else if starts(&["NaN", "Infinity", "-Infinity"]) {
            "a number must be finite".into()
        } else if ["{{ ", "{{- ", "{{."].iter().any(|opening| text.contains(opening)) {
            "it looks like a template with {{ }} in it, which must be filled in first".into()
        } else if starts(&["{"]) && format == "YAML" && before.ends_with(is_in_a_name) {
            "inside braces or brackets, a name with a pattern such as {i} needs quotes".into()
        } else if text.contains('\u{a0}') {
            format!(
                "{complaint}; the file has no-break spaces (U+00A0), which do not count as spaces"
            )
        } else {
            complaint.to_owned()
        };
        Self::new(offset, format!("not valid {format}: {}", printable(&cause)))
    }

    pub fn too_deep(offset: usize) -> Self {
        Self::new(offset, format!("it is nested deeper than the limit of {MAX_DEPTH} levels"))
    }

    pub fn too_many_of(offset: usize, limit: usize, what: &str) -> Self {
        Self::new(offset, format!("it holds more than the limit of {limit} {what}"))
    }

    pub fn too_many(offset: usize) -> Self {
        Self::too_many_of(offset, MAX_VALUES, "values")
    }
}

#[derive(Clone)]
pub(super) struct Node<'t> {
    /// In bytes from the start of the text.
    pub offset: usize,
    pub value: Value<'t>,
}

/// Collections are shared, so that an alias costs no memory.
#[derive(Clone)]
pub(super) enum Value<'t> {
    Null,
    Scalar(Cow<'t, str>),
    List(std::rc::Rc<[Node<'t>]>),
    Map(std::rc::Rc<[(Node<'t>, Node<'t>)]>),
}

/// A tree, and what its reader found on the way without having to stop.
pub(super) struct Parsed<'t> {
    pub root: Node<'t>,
    pub faults: Vec<Fault>,
    pub warnings: Vec<Fault>,
    /// Counted resources that the reader has made up for a rule, and how much of each every node has.
    pub offered: Vec<(String, f64)>,
}

impl<'t> From<Node<'t>> for Parsed<'t> {
    fn from(root: Node<'t>) -> Self {
        Self { root, faults: Vec::new(), warnings: Vec::new(), offered: Vec::new() }
    }
}

impl<'t> Node<'t> {
    pub fn scalar(offset: usize, text: impl Into<Cow<'t, str>>) -> Self {
        Self { offset, value: Value::Scalar(text.into()) }
    }

    pub fn list(offset: usize, items: impl IntoIterator<Item = Self>) -> Self {
        Self { offset, value: Value::List(items.into_iter().collect()) }
    }

    /// Each key stands where its value does.
    pub fn map<K: Into<Cow<'t, str>>>(
        offset: usize,
        entries: impl IntoIterator<Item = (K, Self)>,
    ) -> Self {
        let entries =
            entries.into_iter().map(|(key, value)| (Self::scalar(value.offset, key), value));
        Self { offset, value: Value::Map(entries.collect()) }
    }

    /// A list of the names in a text, which commas, semicolons or bars separate.
    pub fn names(offset: usize, text: &str) -> Self {
        let names = text.split([',', ';', '|']).map(str::trim).filter(|name| !name.is_empty());
        Self::list(offset, names.map(|name| Self::scalar(offset, name.to_owned())))
    }

    /// The figures in a text such as `gpu=1, fpga=2`. A colon does as well as the equals sign.
    pub fn figures(offset: usize, text: &str) -> Self {
        let pairs = Self::names(offset, text.trim().trim_start_matches('{').trim_end_matches('}'));
        let entries = pairs.items().iter().filter_map(Self::text).map(|pair| {
            let (name, figure) = pair.rsplit_once(['=', ':']).unwrap_or((pair, ""));
            (
                name.trim().trim_matches('"').to_owned(),
                Self::scalar(offset, figure.trim().to_owned()),
            )
        });
        Self::map(offset, entries)
    }

    /// A copy that borrows nothing, all of which stands at `offset`.
    pub fn owned(&self, offset: usize) -> Node<'static> {
        self.relocated(&|_| offset)
    }

    /// A copy that borrows nothing, with other offsets.
    pub fn relocated(&self, to: &dyn Fn(usize) -> usize) -> Node<'static> {
        let value = match &self.value {
            Value::Null => Value::Null,
            Value::Scalar(text) => Value::Scalar(text.to_string().into()),
            Value::List(items) => {
                Value::List(items.iter().map(|item| item.relocated(to)).collect())
            }
            Value::Map(entries) => Value::Map(
                entries
                    .iter()
                    .map(|(key, value)| (key.relocated(to), value.relocated(to)))
                    .collect(),
            ),
        };
        Node { offset: to(self.offset), value }
    }

    pub fn items(&self) -> &[Self] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    /// The entries whose key is a text.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        let entries = if let Value::Map(entries) = &self.value { &entries[..] } else { &[] };
        entries.iter().filter_map(|(key, value)| Some((key.text()?, value)))
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Scalar(text) = &self.value { Some(text) } else { None }
    }

    pub fn get(&self, key: &str) -> Option<&Node<'t>> {
        self.entry(key).map(|(_, value)| value)
    }

    fn entry(&self, key: &str) -> Option<&(Node<'t>, Node<'t>)> {
        let Value::Map(entries) = &self.value else { return None };
        entries.iter().find(|(name, _)| name.text() == Some(key))
    }

    /// Where the value at the end of `steps` is, or else the last one on the way there.
    pub fn offset_of(&self, steps: &[Step]) -> usize {
        let mut node = self;
        for step in steps {
            let next = match (step, &node.value) {
                (Step::Key(key), _) => node.get(key),
                (Step::Index(index), Value::List(items)) => items.get(*index),
                _ => None,
            };
            let Some(next) = next else { break };
            node = next;
        }
        node.offset
    }

    /// How to speak of it in a message.
    pub fn describe(&self) -> String {
        match &self.value {
            Value::Null => "nothing".into(),
            Value::Scalar(text) => crate::model::diagnostic::quoted(text),
            Value::List(_) => "a list".into(),
            Value::Map(_) => "an object".into(),
        }
    }
}
