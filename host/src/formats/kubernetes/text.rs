//! Writes objects as block YAML, one value a line, so that two exports compare well.

use crate::formats::write::inline;
use serde_json::Value;

/// Whether every version of YAML reads it as the text that it is.
fn is_plain(text: &str) -> bool {
    const WORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|one| one.is_ascii_alphanumeric() || "-_./".contains(one))
        && !WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// YAML takes JSON's texts, except that it wants a few more characters escaped.
fn scalar(text: &str) -> String {
    let escaped = |one: char| match one {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(one))
        }
        _ => one.into(),
    };
    if is_plain(text) {
        text.into()
    } else {
        Value::from(text).to_string().chars().map(escaped).collect()
    }
}

fn is_block(value: &Value) -> bool {
    value.as_object().is_some_and(|map| !map.is_empty())
        || value.as_array().is_some_and(|list| !list.is_empty())
}

fn lines(value: &Value) -> Vec<String> {
    let indented = |first: &str, value| -> Vec<_> {
        let numbered = lines(value).into_iter().enumerate();
        numbered
            .map(|(nth, line)| format!("{}{line}", if nth == 0 { first } else { "  " }))
            .collect()
    };
    let entry = |(key, value)| match is_block(value) {
        true => [vec![format!("{}:", scalar(key))], indented("  ", value)].concat(),
        false => indented(&format!("{}: ", scalar(key)), value),
    };
    match value {
        Value::Object(map) if is_block(value) => {
            map.iter().map(|(key, value)| (key.as_str(), value)).flat_map(entry).collect()
        }
        Value::Array(list) if is_block(value) => {
            list.iter().flat_map(|item| indented("- ", item)).collect()
        }
        Value::String(text) => vec![scalar(text)],
        _ => vec![inline(value, true)],
    }
}

pub(super) fn document(object: &Value) -> String {
    format!("---\n{}\n", lines(object).join("\n"))
}
