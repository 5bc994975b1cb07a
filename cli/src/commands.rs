//! The commands that read a problem. Those that make a plan return whether it is feasible.

use crate::args::{self, Algorithm};
use crate::console::{self, Console};
use crate::tables;
use clap::ValueEnum;
use edgedag_host::{Error, Format, Plan, Problem, Source, StoredPlan, write_atomically};
use std::path::Path;

fn read(path: &Path) -> Result<Problem, Error> {
    Problem::read(&Source::open(path)?)
}

/// Comes after all reading, so that Ctrl-C still ends a wait for input.
fn begin(problem: &Problem) -> Console {
    let console = Console::start();
    problem.warnings().iter().for_each(|warning| console::note(format_args!("warning: {warning}")));
    console
}

fn applies(algorithm: Algorithm, problem: &Problem) -> bool {
    algorithm != Algorithm::Cloud || problem.has_cloud()
}

fn show(problem: &Problem, plan: &Plan, baselines: &[Plan], json: bool) -> Result<bool, Error> {
    console::print(if json { plan.to_json() } else { tables::plan(problem, plan, baselines) })?;
    if json && !plan.feasible {
        console::note(format_args!("{}", tables::violations(plan).trim_end()));
    }
    Ok(plan.feasible)
}

pub fn place(args: &args::Place) -> Result<bool, Error> {
    let problem = read(&args.common.problem)?;
    let format = args.output.as_deref().map(Format::of).transpose()?;
    if !applies(args.algorithm, &problem) {
        let file = &args.common.problem;
        return Err(Error::new(format!(
            "{file:?}: `--algorithm cloud` needs nodes whose `site` is \"cloud\""
        )));
    }
    let mut settings = args.search.settings(&args.common, args.algorithm);
    settings.start =
        args.from.as_deref().map(|plan| problem.read_running(&Source::open(plan)?)).transpose()?;
    settings.min_gain = args.min_gain.map_or(settings.min_gain, |percent| percent / 100.0);
    args.moving.apply(&mut settings);
    let console = begin(&problem);
    let place = |algorithm| problem.place(&args.search.settings(&args.common, algorithm), &console);
    let plan = problem.place(&settings, &console)?;
    let wanted = |&baseline: &Algorithm| {
        !args.common.json
            && baseline != args.algorithm
            && applies(baseline, &problem)
            && !console.is_interrupted()
    };
    let baselines = [Algorithm::RoundRobin, Algorithm::Cloud]
        .into_iter()
        .filter(wanted)
        .map(place)
        .collect::<Result<Vec<_>, _>>()?;
    drop(console);
    let feasible = show(&problem, &plan, &baselines, args.common.json)?;
    if let Some((path, format)) = args.output.as_ref().zip(format) {
        write_atomically(path, &plan.to_bytes(format, &problem))?;
    }
    Ok(feasible)
}

pub fn simulate(args: &args::Simulate) -> Result<bool, Error> {
    let problem = read(&args.common.problem)?;
    let placement = problem.read_placement(&Source::open(&args.plan)?)?;
    let plan = problem.simulate(&placement, &args.common.settings(), &begin(&problem))?;
    show(&problem, &plan, &[], args.common.json)
}

pub fn what_if(args: &args::WhatIf) -> Result<bool, Error> {
    let problem = read(&args.common.problem)?;
    let given = args
        .plan
        .as_deref()
        .map(|plan| problem.read_placement(&Source::open(plan)?))
        .transpose()?;
    let (console, mut settings) =
        (begin(&problem), args.search.settings(&args.common, Algorithm::Auto));
    let placement =
        given.map_or_else(|| problem.placement_of(&problem.place(&settings, &console)?), Ok)?;
    args.moving.apply(&mut settings);
    let answers = problem.what_if(&placement, &settings, &console)?;
    drop(console);
    console::print(if args.common.json { answers.to_json() } else { tables::what_if(&answers) })?;
    Ok(answers.value.is_some())
}

pub fn compare(args: &args::Compare) -> Result<bool, Error> {
    let problem = read(&args.common.problem)?;
    let console = begin(&problem);
    let mut plans = Vec::new();
    for &algorithm in Algorithm::value_variants()
        .iter()
        .filter(|&&algorithm| algorithm != Algorithm::Exact && applies(algorithm, &problem))
    {
        plans.push(problem.place(&args.search.settings(&args.common, algorithm), &console)?);
        if console.is_interrupted() {
            break;
        }
    }
    drop(console);
    console::print(if args.common.json {
        Plan::list_to_json(&plans)
    } else {
        tables::comparison(&plans.iter().collect::<Vec<_>>())
    })?;
    Ok(plans.iter().any(|plan| plan.feasible))
}

pub fn convert(args: &args::Convert) -> Result<(), Error> {
    let (format, source) = (Format::of(&args.output)?, Source::open(&args.file)?);
    let bytes = match &args.plan {
        Some(plan) => {
            let problem = Problem::read(&source)?;
            StoredPlan::read(&Source::open(plan)?, Some(&problem))?.to_bytes(format, Some(&problem))
        }
        None if source.is_plan() => StoredPlan::read(&source, None)?.to_bytes(format, None),
        None => Problem::read(&source)?.to_bytes(format),
    };
    write_atomically(&args.output, &bytes)
}
