//! What is wrong with an input, and where.

use std::fmt;

/// More than this many faults in one file help nobody.
pub(crate) const MAX_DIAGNOSTICS: usize = 50;

/// A step from a document's root towards a value.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Step {
    Key(String),
    Index(usize),
}

/// A value in a document, however the document was stored.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Place {
    pub steps: Vec<Step>,
    /// How a reader knows the record, such as `node "gate"`.
    pub label: String,
}

impl Place {
    pub fn record(list: &str, index: usize, label: String) -> Self {
        Self { label, ..Self::default() }.key(list).index(index)
    }

    pub fn key(mut self, key: &str) -> Self {
        self.steps.push(Step::Key(key.into()));
        self
    }

    pub fn index(mut self, index: usize) -> Self {
        self.steps.push(Step::Index(index));
        self
    }

    pub fn fault(self, cause: impl fmt::Display) -> Diagnostic {
        let message = if self.label.is_empty() {
            cause.to_string()
        } else {
            format!("{}: {cause}", self.label)
        };
        Diagnostic { steps: self.steps, ..Diagnostic::new(message) }
    }
}

/// One fault or warning.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The file, if it came from one.
    pub file: Option<String>,
    /// The line and the column, both from 1, if the file is text.
    pub position: Option<(usize, usize)>,
    /// The thing at fault and the cause. Users' text in it is quoted and escaped.
    pub message: String,
    pub(crate) steps: Vec<Step>,
}

impl Diagnostic {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self { file: None, position: None, message: message.to_string(), steps: Vec::new() }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.position) {
            (Some(file), Some((line, column))) => write!(f, "{file}:{line}:{column}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, _) => {}
        }
        f.write_str(&self.message)
    }
}

/// Bad input: one or more faults, shown one a line.
#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    pub(crate) faults: Vec<Diagnostic>,
}

impl Error {
    /// An error that is about no place in a file.
    pub fn new(message: impl fmt::Display) -> Self {
        Diagnostic::new(message).into()
    }

    /// The faults.
    pub fn faults(&self) -> &[Diagnostic] {
        &self.faults
    }

    pub(crate) fn of(mut faults: Vec<Diagnostic>) -> Self {
        let more = Diagnostic::new(format!("there are more faults than these {MAX_DIAGNOSTICS}"));
        let mut known = std::collections::HashSet::new();
        // The copies of a repeated record stand at one place, and their names differ only in digits.
        faults.retain(|Diagnostic { file, position, message, .. }| {
            position.is_none()
                || known.insert((file.clone(), *position, message.replace(char::is_numeric, "")))
        });
        if faults.len() > MAX_DIAGNOSTICS {
            faults.truncate(MAX_DIAGNOSTICS);
            faults.push(more);
        } else {
            faults.retain(|fault| fault.message != more.message);
        }
        Self { faults }
    }

    pub(crate) fn check(faults: Vec<Diagnostic>) -> Result<(), Self> {
        if faults.is_empty() { Ok(()) } else { Err(Self::of(faults)) }
    }
}

impl From<Diagnostic> for Error {
    fn from(fault: Diagnostic) -> Self {
        Self { faults: vec![fault] }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.faults.iter().map(Diagnostic::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Error {}

/// A user's text in quotes, escaped and cut to a readable length.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// A count with its noun, such as `1 node` or `3 nodes`.
pub fn counted(count: usize, noun: &str) -> String {
    let ending = if noun.ends_with('s') { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { ending })
}

/// The first few of some names, and how many more there are.
pub fn some_of(names: impl ExactSizeIterator<Item = String>) -> String {
    const MAX_NAMED: usize = 4;
    let more = names.len().saturating_sub(MAX_NAMED);
    let named = names.take(MAX_NAMED).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{named} and {more} more") } else { named }
}

/// A hint that names the known word nearest to `word`, if any is near.
pub(crate) fn suggestion<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let fold = |text: &str| text.chars().take(64).flat_map(char::to_lowercase).collect::<String>();
    let word = fold(word);
    let likeness = |candidate: &str| {
        let candidate = fold(candidate);
        let [one, other] = [&word, &candidate].map(|text| text.chars().count());
        let (short, long) = (one.min(other), one.max(other));
        let edits = strsim::osa_distance(&word, &candidate);
        let cut_short =
            short >= 3 && (candidate.starts_with(&word) || word.starts_with(&candidate));
        (1.0 - edits as f64 / long.max(1) as f64).max(if cut_short || edits == 1 {
            0.5
        } else {
            0.0
        })
    };
    let mut nearest = (0.39, None);
    for candidate in known {
        let score = likeness(candidate);
        if score > nearest.0 {
            nearest = (score, Some(candidate));
        }
    }
    nearest.1.map_or_else(String::new, |name| format!("; did you mean {}?", quoted(name)))
}

/// Text with its control characters escaped.
pub(crate) fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() })
        .collect()
}
