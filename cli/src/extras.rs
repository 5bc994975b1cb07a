//! The commands that read nothing: `init`, `schema`, `completions` and `man`.

use crate::args::Args;
use crate::console;
use clap::{CommandFactory, ValueEnum};
use edgedag_host::{Error, schema, write_atomically};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  edgedag init problem.yaml && edgedag place problem.yaml")]
pub struct Init {
    /// The YAML file to make, which must not exist yet [default: print it]
    file: Option<PathBuf>,
    /// The same as FILE
    #[arg(short, long, value_name = "OUT", conflicts_with = "file")]
    output: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  edgedag schema problem > problem.schema.json")]
pub struct Schema {
    /// The kind of file
    #[arg(value_enum, default_value = "problem")]
    of: Kind,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Problem,
    Plan,
}

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  edgedag completions bash > ~/.local/share/bash-completion/completions/edgedag"
)]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  edgedag man | man -l -\n  edgedag man ~/.local/share/man/man1"
)]
pub struct Man {
    /// Write the pages of all commands into this folder
    folder: Option<PathBuf>,
}

pub fn init(args: &Init) -> Result<(), Error> {
    let text = include_str!("starter.yaml");
    match args.file.as_deref().or(args.output.as_deref()).filter(|path| *path != Path::new("-")) {
        None => console::print(text),
        Some(path) if path.is_file() => {
            Err(Error::new(format!("{path:?}: it exists already, and is left as it is")))
        }
        Some(path) if path.extension().is_some_and(|ending| ending == "json") => {
            Err(Error::new(format!("{path:?}: JSON has no comments, so name a .yaml file")))
        }
        Some(path) => write_atomically(path, text.as_bytes()),
    }
}

pub fn schema(args: &Schema) -> Result<(), Error> {
    console::print(match args.of {
        Kind::Problem => schema::problem(),
        Kind::Plan => schema::plan(),
    })
}

pub fn completions(args: &Completions) -> Result<(), Error> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Args::command(), "edgedag", &mut script);
    console::print(script)
}

pub fn man(args: &Man) -> Result<(), Error> {
    let mut command = Args::command().disable_help_subcommand(true);
    command.build();
    let page = |command: &clap::Command| {
        let (man, mut text) = (clap_mangen::Man::new(command.clone()), Vec::new());
        man.render(&mut text).map(|()| (man.get_filename(), text)).map_err(Error::new)
    };
    let Some(folder) = &args.folder else { return console::print(page(&command)?.1) };
    std::fs::create_dir_all(folder)
        .map_err(|cause| Error::new(format!("{folder:?}: cannot be made: {cause}")))?;
    std::iter::once(&command).chain(command.get_subcommands()).try_for_each(|command| {
        let (name, text) = page(command)?;
        write_atomically(&folder.join(name), &text)
    })
}
