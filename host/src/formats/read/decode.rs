//! A serde deserializer for the tree. It notes a bad value or key and carries on with a stand-in,
//! so that one run reports all of them.

use super::tree::{Fault, Node, Value};
use crate::model::diagnostic::{MAX_DIAGNOSTICS, quoted, suggestion};
use crate::model::document::RateFactor;
use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, IntoDeserializer, Visitor};
use std::cell::RefCell;

/// Words the name of a record. Few records have a fault, so that waits until one is found.
type Label<'a> = &'a dyn Fn() -> String;

#[derive(Default)]
pub(super) struct Faults(RefCell<Vec<Fault>>);

impl Faults {
    pub fn add(&self, offset: usize, label: Label, cause: impl FnOnce() -> String) {
        let mut faults = self.0.borrow_mut();
        if faults.len() <= MAX_DIAGNOSTICS {
            let label = label();
            let separator = if label.is_empty() { "" } else { ": " };
            faults.push(Fault::new(offset, format!("{label}{separator}{}", cause())));
        }
    }

    pub fn finish<T>(self, value: T) -> Result<T, Vec<Fault>> {
        let mut faults = self.0.into_inner();
        faults.sort_by_key(|fault| fault.offset);
        if faults.is_empty() { Ok(value) } else { Err(faults) }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Decoder<'a, 't> {
    pub node: &'a Node<'t>,
    pub key: &'a str,
    /// The record that the value belongs to.
    pub label: Label<'a>,
    pub faults: &'a Faults,
}

impl<'a, 't> Decoder<'a, 't> {
    pub fn expected(&self, what: &str) {
        let subject = if self.key.is_empty() {
            "it".into()
        } else {
            format!("`{}`", self.key.escape_debug())
        };
        self.faults.add(self.node.offset, self.label, || {
            format!("{subject} must be {what}, not {}", self.node.describe())
        });
    }

    /// A list's items. A lone value counts as a list of one.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let items = match &self.node.value {
            Value::List(items) => items,
            Value::Null => &[][..],
            _ => std::slice::from_ref(self.node),
        };
        items.iter().map(move |node| Self { node, ..self })
    }

    /// An object's entries, without repeated keys and, if `known` is given, unknown ones.
    pub fn entries(self, known: Option<&[&'static str]>) -> Option<Vec<(&'a str, Self)>> {
        let Value::Map(pairs) = &self.node.value else {
            self.expected("an object with keys");
            return None;
        };
        let mut seen = std::collections::HashSet::new();
        let mut entries = Vec::with_capacity(pairs.len().min(32));
        for (name, node) in pairs.iter() {
            let fault =
                |cause: &dyn Fn() -> String| self.faults.add(name.offset, self.label, cause);
            let repeated = |key: &str| entries.iter().any(|(earlier, _)| *earlier == key);
            match (name.text(), known) {
                (None, _) => fault(&|| format!("{} cannot be a key", name.describe())),
                (Some(key), Some(known)) if !known.contains(&key) => {
                    fault(&|| format!("unknown key {}{}", quoted(key), one_of(key, known)));
                }
                (Some(key), _)
                    if if known.is_some() { repeated(key) } else { !seen.insert(key) } =>
                {
                    fault(&|| format!("the key {} is given twice", quoted(key)));
                }
                (Some(key), _) => entries.push((key, Self { node, key, ..self })),
            }
        }
        Some(entries)
    }

    fn number(&self, what: &str, fits: impl Fn(f64) -> bool) -> f64 {
        let text = self.node.text().unwrap_or_default().trim();
        let digits = if text.contains('_') { text.replace('_', "").parse() } else { text.parse() };
        digits.ok().filter(|&number: &f64| number.is_finite() && fits(number)).unwrap_or_else(
            || {
                let comma = text.contains(',') && text.replace(',', "").parse::<f64>().is_ok();
                self.expected(if comma {
                    "a number with no comma (the decimal mark is a point)"
                } else {
                    what
                });
                1.0
            },
        )
    }
}

fn one_of(word: &str, known: &[&str]) -> String {
    let hint = suggestion(word, known.iter().copied());
    if hint.is_empty() { format!("; the known ones are {}", known.join(", ")) } else { hint }
}

impl<'a, 't> IntoDeserializer<'a, Error> for Decoder<'a, 't> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'a> Deserializer<'a> for Decoder<'a, '_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.node.text().is_none() {
            self.expected("a name");
        }
        visitor.visit_str(self.node.text().unwrap_or_default())
    }

    fn deserialize_f64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_f64(self.number("a finite number", |_| true))
    }

    fn deserialize_u32<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        let whole =
            |number: f64| number.fract() == 0.0 && (0.0..=u32::MAX.into()).contains(&number);
        visitor.visit_u32(self.number("a whole number, not negative and under 2^32", whole) as u32)
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        let word = self.node.text().unwrap_or_default().trim().to_ascii_lowercase();
        let yes = matches!(&*word, "true" | "yes" | "on");
        if !yes && !matches!(&*word, "false" | "no" | "off") {
            self.expected("true or false");
        }
        visitor.visit_bool(yes)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        if matches!(self.node.value, Value::Null) {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(SeqDeserializer::new(self.items()))
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let entries = self.entries(Some(keys)).ok_or_else(|| serde::de::Error::custom(""))?;
        visitor.visit_map(MapDeserializer::new(entries.into_iter()))
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(MapDeserializer::new(self.entries(None).unwrap_or_default().into_iter()))
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.node.value {
            Value::Map(_) if name == RateFactor::NAME => self.deserialize_map(visitor),
            _ if name == RateFactor::NAME => self.deserialize_f64(visitor),
            Value::Map(_) => {
                self.deserialize_struct(name, crate::model::replicas::Replicas::KEYS, visitor)
            }
            _ => self.deserialize_u32(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &str,
        choices: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let word =
            self.node.text().unwrap_or_default().trim().to_ascii_lowercase().replace('-', "_");
        let choice = choices.iter().find(|&&choice| choice == word).unwrap_or_else(|| {
            let cause = || {
                format!("unknown `{}` {}{}", self.key, self.node.describe(), one_of(&word, choices))
            };
            self.faults.add(self.node.offset, self.label, cause);
            &choices[0]
        });
        visitor.visit_enum((*choice).into_deserializer())
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        i8 i16 i32 i64 u8 u16 u64 f32 char str string bytes byte_buf unit unit_struct
        tuple tuple_struct identifier ignored_any
    }
}
