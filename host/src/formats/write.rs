//! Writes documents and plans, one record a line, so that they read and compare well.

use crate::model::diagnostic::Error;
use crate::model::document::{Document, VERSION};
use serde::Serialize;
use serde_json::{Map, Value};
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
    /// The wire format, for devices.
    Postcard,
}

impl Document {
    /// The document as YAML, or for any other format as JSON.
    pub fn to_text(&self, format: Format) -> String {
        versioned_text(self, format)
    }
}

/// A figure rounded to four significant digits, as measured and drawn ones are written.
pub fn significant(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

/// A figure for a sentence: four significant digits, or all of those before the point.
pub fn readable(value: f64) -> f64 {
    if value.abs() >= 1e3 { value.round() } else { significant(value) }
}

impl crate::Problem {
    /// The problem as a file.
    pub fn to_bytes(&self, format: Format) -> Vec<u8> {
        match format {
            Format::Postcard => crate::formats::wire::problem_bytes(self),
            _ => versioned_text(self.document(), format).into(),
        }
    }
}

pub(crate) fn entries(value: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(value) {
        Ok(Value::Object(entries)) => entries,
        _ => unreachable!("documents and plans are objects with text keys"),
    }
}

/// An object as YAML or else as JSON, with the format's version first.
pub(crate) fn versioned_text(value: &impl Serialize, format: Format) -> String {
    let versioned: Map<_, _> =
        std::iter::once(("version".into(), VERSION.into())).chain(entries(value)).collect();
    let yaml = format == Format::Yaml;
    let entry = |(key, value): (&String, &Value)| {
        let lines: Vec<_> = match value {
            Value::Array(items) => items
                .iter()
                .map(|item| format!("{}{}", if yaml { "- " } else { "" }, inline(item, !yaml)))
                .collect(),
            Value::Object(entries)
                if entries.values().any(|value| value.is_array() || value.is_object()) =>
            {
                entries
                    .iter()
                    .map(|(name, value)| {
                        format!("{}: {}", Value::from(name.as_str()), inline(value, !yaml))
                    })
                    .collect()
            }
            _ => Vec::new(),
        };
        let [open, close] = if value.is_array() { ['[', ']'] } else { ['{', '}'] };
        match (yaml, lines.is_empty()) {
            (true, true) => format!("{key}: {}", inline(value, false)),
            (true, false) => format!("{key}:\n  {}", lines.join("\n  ")),
            (false, true) => format!("  \"{key}\": {}", inline(value, true)),
            (false, false) => {
                format!("  \"{key}\": {open}\n    {}\n  {close}", lines.join(",\n    "))
            }
        }
    };
    let entries: Vec<_> = versioned.iter().map(entry).collect();
    if yaml { entries.join("\n") + "\n" } else { format!("{{\n{}\n}}\n", entries.join(",\n")) }
}

/// Whether YAML reads it as the text that it is. Our own keys all are, and users' names may not be.
fn is_plain_key(key: &str) -> bool {
    let word = key.starts_with(|c: char| c.is_ascii_lowercase())
        && key.bytes().all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'_'));
    word && !["null", "true", "false", "yes", "no", "on", "off", "y", "n"].contains(&key)
}

/// Texts are always quoted, so that YAML takes no name for a number.
pub(crate) fn inline(value: &Value, quote_keys: bool) -> String {
    match value {
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(|item| inline(item, quote_keys)).collect::<Vec<_>>().join(", ")
        ),
        Value::Object(entries) => {
            let entry = |(key, value): (&String, &Value)| match quote_keys || !is_plain_key(key) {
                true => format!("{}: {}", Value::from(key.as_str()), inline(value, quote_keys)),
                false => format!("{key}: {}", inline(value, false)),
            };
            format!("{{{}}}", entries.iter().map(entry).collect::<Vec<_>>().join(", "))
        }
        // Rust prints every digit that matters, with no exponent and no ".0".
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        _ => value.to_string(),
    }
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
