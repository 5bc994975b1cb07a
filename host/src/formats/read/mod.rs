//! Reads users' files. Every text format becomes the same tree, from which records are decoded.

mod decode;
mod deployment;
mod dot;
mod dot_tokens;
mod flink;
mod flux;
mod graphml;
mod history;
mod inventory;
mod json;
mod kafka_streams;
mod kubernetes;
mod manifests;
mod parts;
mod records;
mod repeats;
mod round_trips;
mod rtt_links;
mod sheet;
mod strangers;
mod translation;
mod tree;
mod yaml;

pub(crate) use dot::MACHINES;
pub use history::PastMove;
pub(crate) use kubernetes::quantity_of;
pub(crate) use manifests::Manifest;
pub use manifests::Manifests;
pub use parts::Parts;

use crate::model::diagnostic::{Diagnostic, Error, Step};
use crate::{Problem, StoredPlan};
use edgedag_core::wire::{Blob, Kind};
use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};
use tree::{Fault, Node, Parsed};

const MAX_BYTES: u64 = 64 << 20;

/// The bytes of an input, and the name by which messages call it.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    bytes: Vec<u8>,
    /// Only a file that was opened may include others.
    path: Option<PathBuf>,
    /// The files whose texts follow its own in `bytes`.
    pieces: Vec<flux::Piece>,
}

impl Source {
    /// Wraps bytes. The ending of the name, or else the content, decides the format.
    pub fn new(name: &str, bytes: Vec<u8>) -> Self {
        Self {
            name: crate::model::diagnostic::printable(name),
            bytes,
            path: None,
            pieces: Vec::new(),
        }
    }

    /// Reads a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let piped = path == Path::new("-");
        let mut source =
            Self::new(&if piped { "<stdin>".into() } else { path.to_string_lossy() }, Vec::new());
        if std::fs::metadata(path).is_ok_and(|file| !piped && file.len() > MAX_BYTES) {
            return Err(source.too_large());
        }
        source.path = (!piped).then(|| path.into());
        let mut read =
            |reader: &mut dyn Read| reader.take(MAX_BYTES + 1).read_to_end(&mut source.bytes);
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

    fn too_large(&self) -> Error {
        self.fault(format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20))
    }

    fn ends_with(&self, endings: &[&str]) -> bool {
        endings.iter().any(|ending| self.name.to_ascii_lowercase().ends_with(ending))
    }

    /// Decodes UTF-8, UTF-16 or, failing those, the usual Windows encoding, and drops a byte-order mark.
    fn text(&self) -> Result<Cow<'_, str>, Error> {
        if self.bytes.len() as u64 > MAX_BYTES {
            return Err(self.too_large());
        }
        let encoding = match self.bytes[..] {
            [b'P', b'K', 3, 4, ..] => {
                return Err(self.fault("it is a workbook or an archive; save the table as CSV"));
            }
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

    /// JSON or YAML.
    fn structure<'t>(&self, text: &'t str) -> Result<Node<'t>, Fault> {
        if text.trim().is_empty() {
            return Err(Fault::new(0, "the file is empty"));
        }
        if self.ends_with(&[".json"]) {
            return json::parse(text);
        }
        if !text.trim_start().starts_with('{') {
            return yaml::parse(text);
        }
        let named_yaml = self.ends_with(&[".yaml", ".yml"]);
        json::parse(text).or_else(|as_json| {
            yaml::parse(text).map_err(|as_yaml| if named_yaml { as_yaml } else { as_json })
        })
    }

    /// The tree of a problem or of part of one, in any format.
    fn parse<'t>(&self, text: &'t str) -> Result<Parsed<'t>, Fault> {
        let is_open = !self.ends_with(&[".json", ".yaml", ".yml"]);
        if graphml::is_graphml(text) {
            return graphml::parse(text);
        }
        if is_open && kafka_streams::is_description(text) {
            return kafka_streams::parse(text);
        }
        if !self.ends_with(&[".csv", ".tsv", ".dot", ".gv"]) {
            strangers::check_text(text)?;
        }
        if self.ends_with(&[".dot", ".gv"]) || is_open && dot_tokens::is_dot(text) {
            return dot::parse(text);
        }
        if self.ends_with(&[".csv", ".tsv"]) || is_open && inventory::is_inventory(text) {
            return inventory::parse(text);
        }
        let root =
            self.structure(&text[..self.pieces.first().map_or(text.len(), |piece| piece.start)])?;
        if flux::is_flux(&root) {
            flux::translate(&flux::merge(self, text)?)
        } else if kubernetes::is_object(&root) {
            kubernetes::translate(&root)
        } else if let Some(vertices) = flink::vertices(&root) {
            flink::translate(vertices)
        } else {
            strangers::check_tree(&root)?;
            repeats::expand(root).map(Parsed::from)
        }
    }

    fn parse_plan<'t>(&self, text: &'t str) -> Result<Node<'t>, Fault> {
        let is_open = !self.ends_with(&[".json", ".yaml", ".yml"]);
        if is_open && deployment::is_deployment(text) {
            deployment::parse(text)
        } else {
            self.structure(text)
        }
    }

    /// Gives faults their file, line and column.
    fn placed(&self, text: &str, mut faults: Vec<Fault>) -> Vec<Diagnostic> {
        faults.sort_by_key(|fault| fault.offset);
        let at_line = |fault: Fault| {
            let mut diagnostic = Diagnostic::new(fault.message);
            self.point(&mut diagnostic, text, fault.offset);
            diagnostic
        };
        faults
            .into_iter()
            .take(crate::model::diagnostic::MAX_DIAGNOSTICS + 1)
            .map(at_line)
            .collect()
    }

    fn point(&self, diagnostic: &mut Diagnostic, text: &str, offset: usize) {
        let piece = self.pieces.iter().rfind(|piece| piece.start <= offset);
        let (name, start) = piece.map_or((&self.name, 0), |piece| (&piece.name, piece.start));
        diagnostic.file = Some(name.clone());
        diagnostic.position = Some(position(&text[start..], offset - start));
    }

    fn postcard(&self) -> Option<&[u8]> {
        (self.bytes.len() as u64 <= MAX_BYTES
            && (self.ends_with(&[".postcard"]) || Blob::has_magic(&self.bytes)))
        .then_some(&self.bytes)
    }

    /// Whether it is a topology in Storm's Flux format.
    pub fn is_flux(&self) -> bool {
        matches!(flux::gather(Parts::new(self)), Ok(Some(_)))
    }

    /// Whether it is a plan, and not a problem or something unreadable.
    pub fn is_plan(&self) -> bool {
        let is_plan = |text: Cow<str>| {
            let is_problem = self.ends_with(&[".csv", ".tsv"])
                || dot_tokens::is_dot(&text)
                || inventory::is_inventory(&text);
            !is_problem && self.parse_plan(&text).is_ok_and(|root| root.get("placement").is_some())
        };
        match self.postcard() {
            Some(bytes) => Blob::parse(bytes).is_ok_and(|blob| blob.kind() == Kind::Plan),
            None => self.text().is_ok_and(is_plan),
        }
    }

    pub(crate) fn stored_plan(&self, problem: Option<&Problem>) -> Result<StoredPlan, Error> {
        if let Some(bytes) = self.postcard() {
            return crate::formats::wire::stored_plan(bytes, problem)
                .map_err(|cause| self.fault(cause));
        }
        let text = self.text()?;
        let plan = self
            .parse_plan(&text)
            .map_err(|fault| vec![fault])
            .and_then(|root| records::stored_plan(&root));
        plan.map_err(|faults| Error::of(self.placed(&text, faults)))
    }

    /// Gives diagnostics about this source's content their file, line and column.
    fn locate<'d>(&self, diagnostics: impl IntoIterator<Item = &'d mut Diagnostic>) {
        let diagnostics: Vec<_> = diagnostics.into_iter().collect();
        let Some(first) = diagnostics.first() else { return };
        let text = self.text().ok().filter(|_| self.postcard().is_none()).unwrap_or_default();
        let is_of_plan = matches!(first.steps.first(), Some(Step::Key(key)) if key == "placement" || key == "standby");
        let root = if is_of_plan {
            self.parse_plan(&text)
        } else {
            self.parse(&text).map(|parsed| parsed.root)
        };
        for diagnostic in diagnostics {
            diagnostic.file = Some(self.name.clone());
            let root =
                root.as_ref().ok().filter(|_| !diagnostic.steps.is_empty() && !text.is_empty());
            diagnostic.position = None;
            if let Some(offset) = root.map(|root| root.offset_of(&diagnostic.steps)) {
                self.point(diagnostic, &text, offset);
            }
        }
    }

    pub(crate) fn blame(&self, mut error: Error) -> Error {
        self.locate(&mut error.faults);
        error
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
