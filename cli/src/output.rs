//! Where a result goes, and in which form.

use crate::console;
use clap::ValueEnum;
use edgedag_host::{Document, Error, Format, Problem, write_atomically};
use std::path::{Path, PathBuf};

/// The kind of a file.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Form {
    /// A problem, a plan or other results, for programs
    Json,
    /// A problem or a plan, for people
    Yaml,
    /// A problem or a plan, for devices
    Postcard,
    /// A problem, as a Graphviz graph
    Dot,
    /// A plan, as one `host operator` pair a line
    Txt,
    /// A plan, as Deployments made from --manifests, or else as node-affinity patches
    Kubernetes,
    /// A plan, as a table with a row for each replica
    Csv,
    /// A plan's loads, as a CSV table with a row for each resource
    Loads,
    /// A report, as one page that needs no network
    Html,
    /// A report or a frontier, as a picture
    Svg,
}

pub const OF_PROBLEMS: &[Form] = &[Form::Json, Form::Yaml, Form::Postcard, Form::Dot];
pub const OF_HALVES: &[Form] = &[Form::Json, Form::Yaml, Form::Dot];
pub const OF_PLANS: &[Form] =
    &[Form::Json, Form::Yaml, Form::Postcard, Form::Txt, Form::Kubernetes, Form::Csv, Form::Loads];

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Write this file, all at once, or with - print it; its ending names the format
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The format, where no ending names it
    #[arg(long, value_enum, value_name = "FORMAT")]
    to: Option<Form>,
}

impl Form {
    fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
    }

    fn of(path: &Path) -> Option<Self> {
        match &*path.extension()?.to_str()?.to_ascii_lowercase() {
            "yml" => Some(Self::Yaml),
            "gv" => Some(Self::Dot),
            "htm" => Some(Self::Html),
            ending => Self::from_str(ending, false).ok(),
        }
    }

    pub fn stored(self) -> Format {
        match self {
            Self::Yaml => Format::Yaml,
            Self::Postcard => Format::Postcard,
            _ => Format::Json,
        }
    }
}

/// Refuses an output that would take the place of any of the inputs, under whichever name.
pub fn spare<'p>(
    output: Option<&Path>,
    inputs: impl IntoIterator<Item = &'p PathBuf>,
) -> Result<(), Error> {
    // To compare files is to open them, and opening a named pipe would wait.
    let Some(output) = output.filter(|path| path.is_file()) else { return Ok(()) };
    let is_output = |input: &&PathBuf| {
        input.is_file() && same_file::is_same_file(input, output).unwrap_or(false)
    };
    inputs.into_iter().find(is_output).map_or(Ok(()), |input| {
        Err(Error::new(format!(
            "{output:?}: this would replace the input {input:?} with another kind of file"
        )))
    })
}

impl Output {
    pub fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != Path::new("-"))
    }

    pub fn spare<'p>(&self, inputs: impl IntoIterator<Item = &'p PathBuf>) -> Result<(), Error> {
        spare(self.file(), inputs)
    }

    pub fn is_asked_for(&self) -> bool {
        self.output.is_some() || self.to.is_some()
    }

    /// Whether the result takes the place of tables on standard output.
    pub fn is_printed(&self) -> bool {
        self.is_asked_for() && self.file().is_none()
    }

    /// Which of the forms that `what` can take is meant. Printed, it is the first.
    pub fn form(&self, what: &str, allowed: &[Form]) -> Result<Form, Error> {
        let form = self.to.or_else(|| self.file().map_or(allowed.first().copied(), Form::of));
        form.filter(|form| allowed.contains(form)).ok_or_else(|| {
            let names: Vec<_> = allowed.iter().map(|form| form.name()).collect();
            let file = self.file().map_or(String::new(), |path| format!("{path:?}: "));
            Error::new(format!(
                "{file}{what} can be written as {}; name one by the file's ending or with --to",
                names.join(", ")
            ))
        })
    }

    pub fn write(&self, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
        match self.file() {
            Some(path) => write_atomically(path, bytes.as_ref()),
            None => console::print(bytes),
        }
    }

    pub fn write_problem(&self, problem: &Problem) -> Result<(), Error> {
        match self.form("a problem", OF_PROBLEMS)? {
            Form::Dot => self.write(problem.document().to_dot()),
            form => self.write(problem.to_bytes(form.stored())),
        }
    }

    pub fn write_half(&self, document: &Document) -> Result<(), Error> {
        match self.form("half of a problem", OF_HALVES)? {
            Form::Dot => self.write(document.to_dot()),
            form => self.write(document.to_text(form.stored())),
        }
    }
}
