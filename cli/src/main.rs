//! The `edgedag` command.

mod args;
mod commands;
mod console;
mod export;
mod extras;
mod flags;
mod generate;
mod input;
mod loads;
mod output;
mod probe;
mod profile;
mod report;
mod tables;

use args::{Args, Command};
use clap::Parser;
use std::process::ExitCode;

const BAD_INPUT: u8 = 2;
const BREAKS_LIMITS: u8 = 3;

fn main() -> ExitCode {
    let command = Args::parse().command;
    let fits = command.spare_inputs().and_then(|()| match command {
        Command::Place(args) => commands::place(&args),
        Command::Report(args) => commands::report(&args),
        Command::Simulate(args) => commands::simulate(&args),
        Command::WhatIf(args) => commands::what_if(&args),
        Command::Frontier(args) => commands::frontier(&args),
        Command::Compare(args) => commands::compare(&args),
        Command::Convert(args) => commands::convert(&args).map(|()| true),
        Command::Diff(args) => commands::diff(&args).map(|()| true),
        Command::Generate(args) => generate::run(&args).map(|()| true),
        Command::Profile(args) => profile::run(&args).map(|()| true),
        Command::Probe(args) => probe::run(&args).map(|()| true),
        Command::Init(args) => extras::init(&args).map(|()| true),
        Command::Schema(args) => extras::schema(&args).map(|()| true),
        Command::Completions(args) => extras::completions(&args).map(|()| true),
        Command::Man(args) => extras::man(&args).map(|()| true),
    });
    match fits {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => BREAKS_LIMITS.into(),
        Err(error) => {
            error.faults().iter().for_each(|fault| console::note(format_args!("error: {fault}")));
            BAD_INPUT.into()
        }
    }
}
