//! The key `replicas`, which is a number or a range.

use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde::{Deserialize, Serialize};

/// How many copies of an operator run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(deny_unknown_fields))]
#[serde(untagged)]
#[non_exhaustive]
pub enum Replicas {
    /// Just this many.
    Count(u32),
    /// As many as the search finds best.
    Range {
        /// The fewest. It is 1 if left out.
        #[cfg_attr(feature = "schema", schemars(with = "Option<u32>"))]
        min: u32,
        /// The most.
        max: u32,
    },
}

impl Replicas {
    pub(crate) const KEYS: &[&str] = &["min", "max"];

    /// The count, or the top of the range.
    pub fn most(self) -> u32 {
        self.bounds()[1]
    }

    pub(crate) fn bounds(self) -> [u32; 2] {
        match self {
            Self::Count(count) => [count; 2],
            Self::Range { min, max } => [min, max],
        }
    }
}

struct Either;

impl<'de> Visitor<'de> for Either {
    type Value = Replicas;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a number, or an object with `min` and `max`")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<Replicas, D::Error> {
        inner.deserialize_any(self)
    }

    fn visit_u64<E: Error>(self, count: u64) -> Result<Replicas, E> {
        count.try_into().map(Replicas::Count).map_err(E::custom)
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Replicas, A::Error> {
        #[derive(Deserialize)]
        struct Range {
            min: Option<u32>,
            max: u32,
        }
        let Range { min, max } = Range::deserialize(MapAccessDeserializer::new(entries))?;
        Ok(Replicas::Range { min: min.unwrap_or(1), max })
    }
}

/// Our own decoder types a value by what is asked for, and takes a newtype to mean this one.
impl<'de> Deserialize<'de> for Replicas {
    fn deserialize<D: Deserializer<'de>>(decoder: D) -> Result<Self, D::Error> {
        decoder.deserialize_newtype_struct("Replicas", Either)
    }
}
