//! JSON to a tree. `serde_json` checks the syntax, but does not say where each value is. So a second
//! pass, which can trust the text, builds the tree.

use super::tree::{Fault, MAX_DEPTH, MAX_VALUES, Node, Value};
use serde::de::IgnoredAny;
use std::borrow::Cow;

pub(super) fn parse(text: &str) -> Result<Node<'_>, Fault> {
    serde_json::from_str::<IgnoredAny>(text).map_err(|error| fault(text, 0, &error))?;
    Parser { text, at: 0, values_left: MAX_VALUES, items: Vec::new(), entries: Vec::new() }.node(0)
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

/// Walks a text that is known to be valid JSON.
struct Parser<'t> {
    text: &'t str,
    at: usize,
    values_left: usize,
    /// The children of all collections that are still open, so that each is allocated only once.
    items: Vec<Node<'t>>,
    entries: Vec<(Node<'t>, Node<'t>)>,
}

impl<'t> Parser<'t> {
    /// Skips to the next value or closing bracket, and returns its first byte.
    fn peek(&mut self) -> u8 {
        let bytes = self.text.as_bytes();
        while matches!(bytes[self.at], b' ' | b'\t' | b'\n' | b'\r' | b',' | b':') {
            self.at += 1;
        }
        bytes[self.at]
    }

    fn node(&mut self, depth: usize) -> Result<Node<'t>, Fault> {
        let (first, offset) = (self.peek(), self.at);
        let value = match first {
            b'[' | b'{' if depth == MAX_DEPTH => return Err(Fault::too_deep(offset)),
            b'[' => {
                let start = self.items.len();
                self.at += 1;
                while self.peek() != b']' {
                    let item = self.child(offset, depth)?;
                    self.items.push(item);
                }
                self.at += 1;
                Value::List(self.items.drain(start..).collect())
            }
            b'{' => {
                let start = self.entries.len();
                self.at += 1;
                while self.peek() != b'}' {
                    let entry = (self.child(offset, depth)?, self.child(offset, depth)?);
                    self.entries.push(entry);
                }
                self.at += 1;
                Value::Map(self.entries.drain(start..).collect())
            }
            b'"' => Value::Scalar(self.string()?),
            _ => {
                let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
                self.at += self.text[offset..].bytes().take_while(is_part).count();
                match &self.text[offset..self.at] {
                    "null" => Value::Null,
                    word => Value::Scalar(word.into()),
                }
            }
        };
        Ok(Node { offset, value })
    }

    /// The next item, key or value of the collection that starts at `parent`.
    fn child(&mut self, parent: usize, depth: usize) -> Result<Node<'t>, Fault> {
        self.values_left =
            self.values_left.checked_sub(1).ok_or_else(|| Fault::too_many(parent))?;
        self.node(depth + 1)
    }

    fn string(&mut self) -> Result<Cow<'t, str>, Fault> {
        let (text, start, mut has_escapes) = (self.text, self.at, false);
        self.at += 1;
        while text.as_bytes()[self.at] != b'"' {
            let is_escape = text.as_bytes()[self.at] == b'\\';
            has_escapes |= is_escape;
            self.at += 1 + usize::from(is_escape);
        }
        self.at += 1;
        if !has_escapes {
            return Ok(text[start + 1..self.at - 1].into());
        }
        let unescaped = serde_json::from_str(&text[start..self.at]);
        unescaped.map(Cow::Owned).map_err(|error| fault(text, start, &error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_keep_their_spelling_and_their_offsets() {
        let text = r#" {"a\"]" :[-1.0E+2,null,{},[ ],"\\","é,"],"b":true}"#;
        let root = parse(text).unwrap();
        let items = root.get("a\"]").unwrap().items();
        let texts: Vec<_> = items.iter().map(Node::text).collect();
        assert_eq!(texts, [Some("-1.0E+2"), None, None, None, Some("\\"), Some("é,")]);
        let starts: String = items.iter().map(|item| &text[item.offset..][..1]).collect();
        assert_eq!(starts, "-n{[\"\"");
        assert_eq!(root.get("b").unwrap().text(), Some("true"));
        assert_eq!(parse("12").unwrap().text(), Some("12"));
    }

    #[test]
    fn bad_text_is_a_fault() {
        let deep = "[".repeat(MAX_DEPTH + 1) + &"]".repeat(MAX_DEPTH + 1);
        for text in ["", "[1,]", "{\"a\"}", "[1] 2", "\"a", r#"["\ud800"]"#, &deep] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
