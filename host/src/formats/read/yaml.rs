//! YAML to a tree, with anchors, aliases and merge keys.

use super::tree::{Fault, MAX_DEPTH, MAX_VALUES, Node, Value, weight};
use saphyr_parser::{Event, Parser, ScalarStyle};
use std::collections::{HashMap, HashSet};

/// A finished node, and how much it holds with its aliases expanded.
#[derive(Clone)]
struct Measured<'t> {
    node: Node<'t>,
    values: usize,
    depth: usize,
}

struct Open<'t> {
    offset: usize,
    anchor: usize,
    children: Vec<Node<'t>>,
    values_before: usize,
    depth: usize,
}

/// The parser counts characters, and the tree bytes.
struct Offsets<'t> {
    text: &'t str,
    characters: usize,
    bytes: usize,
}

impl Offsets<'_> {
    fn of(&mut self, characters: usize) -> usize {
        let (before, after) = self.text.split_at(self.bytes);
        if characters >= self.characters {
            self.bytes +=
                after.chars().take(characters - self.characters).map(char::len_utf8).sum::<usize>();
        } else {
            self.bytes -= before
                .chars()
                .rev()
                .take(self.characters - characters)
                .map(char::len_utf8)
                .sum::<usize>();
        }
        self.characters = characters;
        self.bytes
    }
}

pub(super) fn parse(text: &str) -> Result<Node<'_>, Fault> {
    let mut documents = documents(text, |_| ())?.into_iter();
    let root = documents.next().ok_or_else(|| Fault::new(0, "the file is empty"))?;
    documents.next().map_or(Ok(root), |second| {
        Err(Fault::new(second.offset, "a second YAML document starts here; give just one"))
    })
}

/// All that are not empty. `on_bare` gets the offset of each scalar whose spelling decides its type.
pub(super) fn documents(
    text: &str,
    mut on_bare: impl FnMut(usize),
) -> Result<Vec<Node<'_>>, Fault> {
    let mut offsets = Offsets { text, characters: 0, bytes: 0 };
    let (mut open, mut anchors) = (Vec::<Open>::new(), HashMap::<usize, Measured>::new());
    let (mut roots, mut values) = (Vec::new(), 0);
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            Fault::syntax("YAML", text, offsets.of(error.marker().index()), error.info())
        })?;
        let (offset, is_map) = (offsets.of(span.start.index()), matches!(event, Event::MappingEnd));
        let (done, anchor) = match event {
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                if open.len() == MAX_DEPTH {
                    return Err(Fault::too_deep(offset));
                }
                open.push(Open {
                    offset,
                    anchor,
                    children: Vec::new(),
                    values_before: values,
                    depth: 0,
                });
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some(Open { offset, anchor, children, values_before, depth }) = open.pop()
                else {
                    continue;
                };
                let value = if is_map { merged(children)? } else { Value::List(children.into()) };
                values += 1;
                (
                    Measured {
                        node: Node { offset, value },
                        values: values - values_before,
                        depth: depth + 1,
                    },
                    anchor,
                )
            }
            Event::Scalar(text, style, anchor, tag) => {
                if style == ScalarStyle::Plain && tag.is_none_or(|tag| tag.suffix != "str") {
                    on_bare(offset);
                }
                let null = style == ScalarStyle::Plain
                    && matches!(&*text, "" | "~" | "null" | "Null" | "NULL");
                let weight = weight(&text);
                values += weight;
                let value = if null { Value::Null } else { Value::Scalar(text) };
                (Measured { node: Node { offset, value }, values: weight, depth: 0 }, anchor)
            }
            Event::Alias(anchor) => {
                let known = anchors.get(&anchor).ok_or_else(|| {
                    Fault::new(offset, "an alias cannot stand inside what it names")
                })?;
                values += known.values;
                (known.clone(), 0)
            }
            _ => continue,
        };
        if values > MAX_VALUES {
            return Err(Fault::too_many(offset));
        }
        if open.len() + done.depth > MAX_DEPTH {
            return Err(Fault::too_deep(offset));
        }
        if anchor != 0 {
            anchors.insert(anchor, done.clone());
        }
        match open.last_mut() {
            Some(parent) => {
                parent.depth = parent.depth.max(done.depth);
                parent.children.push(done.node);
            }
            None if matches!(done.node.value, Value::Null) => {}
            None => roots.push(done.node),
        }
    }
    Ok(roots)
}

/// Pairs keys with values, and adds the entries of `<<` that the map does not have itself.
fn merged(children: Vec<Node>) -> Result<Value, Fault> {
    let mut children = children.into_iter();
    let pairs = std::iter::from_fn(|| children.next().zip(children.next()));
    let (merges, mut entries): (Vec<_>, Vec<_>) =
        pairs.partition(|(key, _)| key.text() == Some("<<"));
    if merges.is_empty() {
        return Ok(Value::Map(entries.into()));
    }
    let mut known: HashSet<_> =
        entries.iter().map(|(key, _)| key.text().map(str::to_owned)).collect();
    for (_, merge) in &merges {
        let sources =
            if let Value::List(items) = &merge.value { items } else { std::slice::from_ref(merge) };
        for source in sources {
            let Value::Map(inherited) = &source.value else {
                return Err(Fault::new(source.offset, "`<<` takes an object or a list of objects"));
            };
            entries.extend(
                inherited
                    .iter()
                    .filter(|(key, _)| known.insert(key.text().map(str::to_owned)))
                    .cloned(),
            );
        }
    }
    Ok(Value::Map(entries.into()))
}
