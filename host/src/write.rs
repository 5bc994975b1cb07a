//! Writes documents and plans, one record a line, so that they read and compare well.

use crate::diagnostic::Error;
use crate::document::{Document, VERSION};
use serde::Serialize;
use serde_json::Value;
use std::io::Write;
use std::path::Path;

/// A file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// JSON.
    Json,
    /// YAML.
    Yaml,
}

impl Format {
    /// The format that a file's ending names.
    pub fn of(path: &Path) -> Result<Self, Error> {
        match path
            .extension()
            .map(|ending| ending.to_ascii_lowercase())
            .as_ref()
            .and_then(|ending| ending.to_str())
        {
            Some("json") => Ok(Self::Json),
            Some("yaml" | "yml") => Ok(Self::Yaml),
            _ => Err(Error::new(format!("{path:?}: the name must end in .json or .yaml"))),
        }
    }
}

#[derive(Serialize)]
struct Versioned<'a> {
    version: u32,
    #[serde(flatten)]
    document: &'a Document,
}

impl Document {
    /// The document as JSON text.
    pub fn to_json(&self) -> String {
        json(&Versioned { version: VERSION, document: self })
    }

    /// The document as YAML text. Names are always quoted, so none is taken for a number.
    fn to_yaml(&self) -> String {
        let line = |(key, value): (String, Value)| match value {
            Value::Array(items) => format!(
                "{key}:\n{}",
                items
                    .iter()
                    .map(|item| format!("  - {}\n", inline(item, false)))
                    .collect::<String>()
            ),
            _ => format!("{key}: {}\n", inline(&value, false)),
        };
        entries(&Versioned { version: VERSION, document: self }).into_iter().map(line).collect()
    }
}

impl crate::Problem {
    /// The problem as a file.
    pub fn to_bytes(&self, format: Format) -> Vec<u8> {
        match format {
            Format::Json => self.document().to_json().into(),
            Format::Yaml => self.document().to_yaml().into(),
        }
    }
}

fn entries(value: &impl Serialize) -> serde_json::Map<String, Value> {
    match serde_json::to_value(value) {
        Ok(Value::Object(entries)) => entries,
        _ => unreachable!("documents and plans are objects with text keys"),
    }
}

fn inline(value: &Value, quote_keys: bool) -> String {
    match value {
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(|item| inline(item, quote_keys)).collect::<Vec<_>>().join(", ")
        ),
        Value::Object(entries) => {
            let entry = |(key, value): (&String, &Value)| match quote_keys {
                true => format!("{}: {}", Value::from(key.as_str()), inline(value, true)),
                false => format!("{key}: {}", inline(value, false)),
            };
            format!("{{{}}}", entries.iter().map(entry).collect::<Vec<_>>().join(", "))
        }
        // Rust prints every digit that matters, with no exponent and no ".0".
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        _ => value.to_string(),
    }
}

pub(crate) fn json(value: &impl Serialize) -> String {
    let block = |lines: Vec<String>, open: char, close: char| {
        format!("{open}\n    {}\n  {close}", lines.join(",\n    "))
    };
    let entry = |(key, value): (String, Value)| {
        let text = match &value {
            Value::Array(items) if !items.is_empty() => {
                block(items.iter().map(|item| inline(item, true)).collect(), '[', ']')
            }
            Value::Object(entries)
                if entries.values().any(|value| value.is_array() || value.is_object()) =>
            {
                let line = |(key, value): (&String, &Value)| {
                    format!("{}: {}", Value::from(key.as_str()), inline(value, true))
                };
                block(entries.iter().map(line).collect(), '{', '}')
            }
            _ => inline(&value, true),
        };
        format!("  \"{key}\": {text}")
    };
    format!("{{\n{}\n}}\n", entries(value).into_iter().map(entry).collect::<Vec<_>>().join(",\n"))
}

/// Replaces a file all at once, so that it never holds half of `bytes`. A link is followed, the
/// old file's permissions are kept, and a device or a pipe is simply written to.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let write = || -> std::io::Result<()> {
        let existing = std::fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return std::fs::write(path, bytes);
        }
        let target = std::fs::canonicalize(path).unwrap_or_else(|_| path.into());
        let folder = target
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let mut file =
            tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        if let Some(existing) = existing {
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(target).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|cause| Error::new(format!("{path:?}: cannot be written: {cause}")))
}
