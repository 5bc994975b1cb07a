//! Reads users' files, in whichever format they are. JSON and YAML become the same tree, from which records are decoded.

mod decode;
mod json;
mod records;
mod tree;
mod yaml;

use crate::diagnostic::{Diagnostic, Error};
use crate::{Document, Problem, StoredPlan};
use edgedag_core::wire::{Blob, Kind};
use std::borrow::Cow;
use std::io::Read;
use std::path::Path;
use tree::{Fault, Node};

const MOST_BYTES: u64 = 64 << 20;

/// The bytes of an input, and the name by which messages call it.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    bytes: Vec<u8>,
}

impl Source {
    /// Wraps bytes. A name that ends in `.json` makes them strict JSON; otherwise the content decides.
    pub fn new(name: &str, bytes: Vec<u8>) -> Self {
        Self { name: crate::diagnostic::printable(name), bytes }
    }

    /// Reads a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let piped = path == Path::new("-");
        let mut source =
            Self::new(&if piped { "<stdin>".into() } else { path.to_string_lossy() }, Vec::new());
        let mut read =
            |reader: &mut dyn Read| reader.take(MOST_BYTES + 1).read_to_end(&mut source.bytes);
        let outcome = if piped {
            read(&mut std::io::stdin())
        } else {
            std::fs::File::open(path).and_then(|mut file| read(&mut file))
        };
        outcome.map_err(|cause| source.fault(format!("cannot be read: {cause}")))?;
        Ok(source)
    }

    fn fault(&self, cause: impl std::fmt::Display) -> Error {
        Diagnostic { file: Some(self.name.clone()), ..Diagnostic::new(cause) }.into()
    }

    /// Decodes UTF-8, UTF-16 or, failing those, the usual Windows encoding, and drops a byte-order mark.
    fn text(&self) -> Result<Cow<'_, str>, Error> {
        if self.bytes.len() as u64 > MOST_BYTES {
            return Err(
                self.fault(format!("it is larger than the limit of {} MiB", MOST_BYTES >> 20))
            );
        }
        let encoding = match self.bytes[..] {
            [0, 1..=127, ..] => encoding_rs::UTF_16BE,
            [1..=127, 0, ..] => encoding_rs::UTF_16LE,
            _ if std::str::from_utf8(&self.bytes).is_ok() => encoding_rs::UTF_8,
            _ => encoding_rs::WINDOWS_1252,
        };
        let (text, used, damaged) = encoding.decode(&self.bytes);
        if damaged || text.contains('\0') {
            return Err(self.fault(format!("it is not valid {} text", used.name())));
        }
        Ok(text)
    }

    fn parse<'t>(&self, text: &'t str) -> Result<Node<'t>, Fault> {
        if text.trim().is_empty() {
            return Err(Fault::new(0, "the file is empty"));
        }
        let name = self.name.to_ascii_lowercase();
        if name.ends_with(".json") {
            return json::parse(text);
        }
        if !text.trim_start().starts_with('{') {
            return yaml::parse(text);
        }
        let named_yaml = name.ends_with(".yaml") || name.ends_with(".yml");
        json::parse(text).or_else(|as_json| {
            yaml::parse(text).map_err(|as_yaml| if named_yaml { as_yaml } else { as_json })
        })
    }

    fn decode<T>(&self, decode: impl FnOnce(&Node) -> Result<T, Vec<Fault>>) -> Result<T, Error> {
        let text = self.text()?;
        let decoded = self.parse(&text).map_err(|fault| vec![fault]).and_then(|root| decode(&root));
        decoded.map_err(|faults| {
            let faults = faults.into_iter().take(crate::diagnostic::MOST_DIAGNOSTICS + 1);
            let at_line = |fault: Fault| Diagnostic {
                position: Some(position(&text, fault.offset)),
                ..Diagnostic::new(fault.message)
            };
            let mut error = Error::check(faults.map(at_line).collect())
                .err()
                .unwrap_or_else(|| Error::new("it cannot be read"));
            error.faults.iter_mut().for_each(|fault| fault.file = Some(self.name.clone()));
            error
        })
    }

    fn postcard(&self) -> Option<&[u8]> {
        let named = self.name.to_ascii_lowercase().ends_with(".postcard");
        (self.bytes.len() as u64 <= MOST_BYTES && (named || Blob::has_magic(&self.bytes)))
            .then_some(&self.bytes)
    }

    /// Whether it is a plan, and not a problem or something unreadable.
    pub fn is_plan(&self) -> bool {
        match self.postcard() {
            Some(bytes) => Blob::parse(bytes).is_ok_and(|blob| blob.kind() == Kind::Plan),
            None => self.decode(|root| Ok(root.get("placement").is_some())) == Ok(true),
        }
    }

    pub(crate) fn stored_plan(&self, problem: Option<&Problem>) -> Result<StoredPlan, Error> {
        match self.postcard() {
            Some(bytes) => {
                crate::wire::stored_plan(bytes, problem).map_err(|cause| self.fault(cause))
            }
            None => self.decode(records::stored_plan),
        }
    }

    /// Gives diagnostics about this source's content their file, line and column.
    pub(crate) fn locate(&self, diagnostics: &mut [Diagnostic]) {
        if diagnostics.is_empty() {
            return;
        }
        let text = self.text().ok().filter(|_| self.postcard().is_none()).unwrap_or_default();
        let root = self.parse(&text).ok();
        for diagnostic in diagnostics {
            diagnostic.file = Some(self.name.clone());
            let root = root.as_ref().filter(|_| !diagnostic.steps.is_empty());
            diagnostic.position =
                root.map(|root| position(&text, root.offset_of(&diagnostic.steps)));
        }
    }

    pub(crate) fn blame(&self, mut error: Error) -> Error {
        self.locate(&mut error.faults);
        error
    }
}

impl Document {
    /// Reads a problem, or half of one. Only keys and types are checked.
    pub fn read(source: &Source) -> Result<Self, Error> {
        match source.postcard() {
            Some(bytes) => crate::wire::document(bytes).map_err(|cause| source.fault(cause)),
            None => source.decode(records::document),
        }
    }
}

fn position(text: &str, offset: usize) -> (usize, usize) {
    let before = &text.as_bytes()[..offset.min(text.len())];
    let ends_line = |at: usize| {
        before[at] == b'\n' || before[at] == b'\r' && text.as_bytes().get(at + 1) != Some(&b'\n')
    };
    let (lines, start) = (0..before.len())
        .filter(|&at| ends_line(at))
        .fold((1, 0), |(lines, _), at| (lines + 1, at + 1));
    (lines, String::from_utf8_lossy(&before[start..]).chars().count() + 1)
}
