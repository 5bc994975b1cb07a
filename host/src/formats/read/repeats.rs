//! Turns a record with a `count` into its copies, so that the rest of the reader sees a plain file.
//! The operators and streams of a repeated application are repeated with it.

use super::tree::{Fault, MAX_VALUES, Node, Value, weight};
use crate::model::diagnostic::quoted;
use std::collections::HashMap;

/// The lists whose records can be repeated, and the keys by which copies must differ.
const REPEATABLE: [(&str, &[&str]); 6] = [
    ("nodes", &["name"]),
    ("sites", &["name"]),
    ("links", &["from", "to"]),
    ("applications", &["name"]),
    ("operators", &["name"]),
    ("streams", &["from", "to"]),
];
const COUNT: &str = "count";
const MAX_COUNT: usize = 65_535;
const MAX_COUNTERS: usize = 4;

/// A placeholder, such as `{i}`, which stands for each number from 1 to `count`.
#[derive(Clone)]
struct Counter {
    placeholder: String,
    count: usize,
}

impl Counter {
    fn new(name: &str, count: &Node) -> Result<Self, Fault> {
        let number = count.text().and_then(|text| text.trim().replace('_', "").parse().ok());
        let number = number.filter(|number| (1..=MAX_COUNT).contains(number)).ok_or_else(|| {
            let given = count.describe();
            let cause =
                format!("a `count` must be a whole number from 1 to {MAX_COUNT}, not {given}");
            Fault::new(count.offset, cause)
        })?;
        Ok(Self { placeholder: format!("{{{name}}}"), count: number })
    }
}

/// The counters that a record's own `count` gives.
fn own_counters(record: &Node) -> Result<Vec<Counter>, Fault> {
    let mut counts = record.entries().filter(|(key, _)| *key == COUNT).map(|(_, count)| count);
    let Some(count) = counts.next() else { return Ok(Vec::new()) };
    if let Some(second) = counts.next() {
        return Err(Fault::new(second.offset, "the key \"count\" is given twice"));
    }
    match &count.value {
        Value::Null => Ok(Vec::new()),
        Value::Map(entries) if entries.len() > MAX_COUNTERS => {
            Err(Fault::too_many_of(count.offset, MAX_COUNTERS, "counters"))
        }
        Value::Map(_) => count.entries().map(|(name, count)| Counter::new(name, count)).collect(),
        _ => Ok(vec![Counter::new("i", count)?]),
    }
}

/// The counters that repeated applications hand down, by the names that they and their operators have in the file.
#[derive(Default)]
struct Heritage<'n> {
    applications: HashMap<&'n str, Vec<Counter>>,
    operators: HashMap<&'n str, Vec<Counter>>,
}

impl<'n> Heritage<'n> {
    fn of(root: &'n Node) -> Result<Self, Fault> {
        let (mut heritage, records) =
            (Self::default(), |list| root.get(list).map_or(&[][..], Node::items));
        let name = |record: &'n Node| record.get("name").and_then(Node::text).unwrap_or_default();
        for record in records("applications").iter().filter(|record| record.get(COUNT).is_some()) {
            heritage.applications.insert(name(record), own_counters(record)?);
        }
        for record in records("operators") {
            let counters = heritage.inherited("operators", record).map(<[_]>::to_vec);
            heritage.operators.extend(counters.map(|counters| (name(record), counters)));
        }
        Ok(heritage)
    }

    fn inherited(&self, list: &str, record: &Node) -> Option<&[Counter]> {
        let text = |key| record.get(key).and_then(Node::text);
        match list {
            "operators" => self.applications.get(text("application")?),
            "streams" => {
                self.operators.get(text("from")?).or_else(|| self.operators.get(text("to")?))
            }
            _ => None,
        }
        .map(Vec::as_slice)
    }

    /// The counters of a record in a list. There are none if it is not repeated.
    fn counters(
        &self,
        (list, naming_keys): (&str, &[&str]),
        record: &Node,
    ) -> Result<Vec<Counter>, Fault> {
        let own = own_counters(record)?;
        let is_new = |one: &&Counter| own.iter().all(|other| other.placeholder != one.placeholder);
        let inherited = self.inherited(list, record).unwrap_or_default().iter().filter(is_new);
        let counters: Vec<_> = inherited.chain(&own).cloned().collect();
        let names = || naming_keys.iter().filter_map(|key| record.get(key)?.text());
        let is_unused = |one: &&Counter| !names().any(|name| name.contains(&one.placeholder));
        if let Some(unused) = counters.iter().find(is_unused) {
            let (keys, placeholder) = (naming_keys.join("` or `"), quoted(&unused.placeholder));
            let cause = format!("the copies must differ, so `{keys}` must hold {placeholder}");
            return Err(Fault::new(record.get(COUNT).unwrap_or(record).offset, cause));
        }
        Ok(counters)
    }
}

/// The values in a tree, as the limit on a file counts them.
fn size(node: &Node) -> usize {
    match &node.value {
        Value::Null => 1,
        Value::Scalar(text) => weight(text),
        Value::List(items) => 1 + items.iter().map(size).sum::<usize>(),
        Value::Map(entries) => {
            1 + entries.iter().map(|(key, value)| size(key) + size(value)).sum::<usize>()
        }
    }
}

/// A value with numbers for its placeholders. It keeps its place in the file, for messages.
fn filled<'t>(node: &Node<'t>, numbers: &[(&str, String)]) -> Node<'t> {
    match &node.value {
        Value::Scalar(text) if text.contains('{') => {
            let fill = |text: String, (mark, number): &(&str, String)| text.replace(mark, number);
            Node::scalar(node.offset, numbers.iter().fold(text.to_string(), fill))
        }
        Value::List(items) => Node::list(node.offset, items.iter().map(|one| filled(one, numbers))),
        _ => node.clone(),
    }
}

/// The copy with this index. The last counter runs fastest.
fn copy<'t>(record: &Node<'t>, counters: &[Counter], mut index: usize) -> Node<'t> {
    let Value::Map(entries) = &record.value else { return record.clone() };
    let mut numbers = Vec::new();
    for Counter { placeholder, count } in counters.iter().rev() {
        numbers.push((placeholder.as_str(), (index % count + 1).to_string()));
        index /= count;
    }
    let entries = entries.iter().filter(|(key, _)| key.text() != Some(COUNT));
    let entries = entries.map(|(key, value)| (key.clone(), filled(value, &numbers)));
    Node { offset: record.offset, value: Value::Map(entries.collect()) }
}

/// Takes the size of the copies from `room`, before it makes them.
fn expand_list<'t>(
    list: &Node<'t>,
    kind: (&str, &[&str]),
    heritage: &Heritage,
    room: &mut usize,
) -> Result<Node<'t>, Fault> {
    if list
        .items()
        .iter()
        .all(|record| record.get(COUNT).is_none() && heritage.inherited(kind.0, record).is_none())
    {
        return Ok(list.clone());
    }
    let mut records = Vec::new();
    for record in list.items() {
        let counters = heritage.counters(kind, record)?;
        let copies = counters.iter().fold(1usize, |all, one| all.saturating_mul(one.count));
        *room = room.checked_sub(copies.saturating_mul(size(record))).ok_or_else(|| {
            Fault::too_many_of(record.offset, MAX_VALUES, "values once its records are repeated")
        })?;
        records.extend((0..copies).map(|index| copy(record, &counters, index)));
    }
    Ok(Node::list(list.offset, records))
}

pub(super) fn expand(root: Node) -> Result<Node, Fault> {
    let Value::Map(entries) = &root.value else { return Ok(root) };
    let (heritage, mut room) = (Heritage::of(&root)?, MAX_VALUES);
    let entries = entries.iter().map(|(key, value)| {
        let value = match REPEATABLE.iter().find(|(list, _)| key.text() == Some(list)) {
            Some(&kind) => expand_list(value, kind, &heritage, &mut room)?,
            None => value.clone(),
        };
        Ok((key.clone(), value))
    });
    Ok(Node { offset: root.offset, value: Value::Map(entries.collect::<Result<_, Fault>>()?) })
}
