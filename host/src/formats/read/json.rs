//! JSON to a tree. `serde_json` hands out each value as a slice of the text, which says where it is.

use super::tree::{Fault, MAX_DEPTH, MAX_VALUES, Node, Value};
use serde::de::{Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use std::borrow::Cow;

pub(super) fn parse(text: &str) -> Result<Node<'_>, Fault> {
    let root = serde_json::from_str(text).map_err(|error| fault(text, 0, &error))?;
    Parser { text, values_left: MAX_VALUES }.node(root, 0)
}

fn fault(text: &str, start: usize, error: &serde_json::Error) -> Fault {
    let line_start: usize = text[start..]
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1))
        .map(str::len)
        .sum();
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    Fault::syntax("JSON", text, start + line_start + error.column().saturating_sub(1), cause)
}

struct Parser<'t> {
    text: &'t str,
    values_left: usize,
}

impl<'t> Parser<'t> {
    fn node(&mut self, raw: &'t RawValue, depth: usize) -> Result<Node<'t>, Fault> {
        let (text, source) = (self.text, raw.get());
        let offset = source.as_ptr() as usize - text.as_ptr() as usize;
        let value = match source.as_bytes()[0] {
            b'[' | b'{' if depth == MAX_DEPTH => return Err(Fault::too_deep(offset)),
            bracket @ (b'[' | b'{') => {
                let children = serde_json::Deserializer::from_str(source)
                    .deserialize_any(Children(self.values_left));
                let children = children.map_err(|error| {
                    if error.is_data() {
                        Fault::too_many(offset)
                    } else {
                        fault(text, offset, &error)
                    }
                })?;
                self.values_left -= children.len();
                let nodes = children.into_iter().map(|child| self.node(child, depth + 1));
                let mut nodes = nodes.collect::<Result<Vec<_>, _>>()?.into_iter();
                match bracket {
                    b'[' => Value::List(nodes.collect()),
                    _ => {
                        Value::Map(std::iter::from_fn(|| nodes.next().zip(nodes.next())).collect())
                    }
                }
            }
            b'n' => Value::Null,
            b'"' if source.contains('\\') => Value::Scalar(Cow::Owned(
                serde_json::from_str(source).map_err(|error| fault(text, offset, &error))?,
            )),
            b'"' => Value::Scalar(source[1..source.len() - 1].into()),
            _ => Value::Scalar(source.into()),
        };
        Ok(Node { offset, value })
    }
}

/// Up to this many items of a list, or keys and values of an object in turn.
struct Children(usize);

impl Children {
    fn gather<'t, E: Error>(
        &self,
        mut next: impl FnMut(usize) -> Result<Option<&'t RawValue>, E>,
    ) -> Result<Vec<&'t RawValue>, E> {
        let mut children = Vec::new();
        while let Some(child) = next(children.len())? {
            if children.len() == self.0 {
                return Err(E::custom("too many values"));
            }
            children.push(child);
        }
        Ok(children)
    }
}

impl<'t> Visitor<'t> for Children {
    type Value = Vec<&'t RawValue>;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a list or an object")
    }

    fn visit_seq<A: SeqAccess<'t>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        self.gather(|_| items.next_element())
    }

    fn visit_map<A: MapAccess<'t>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        self.gather(|count| {
            if count % 2 == 0 { entries.next_key() } else { entries.next_value().map(Some) }
        })
    }
}
