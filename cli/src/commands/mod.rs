//! The commands that read a problem. Those that make a plan return whether it is feasible and has every application.

mod report;

pub use report::report;

use crate::args;
use crate::console::{self, Console};
use crate::export::PlanWriter;
use crate::flags::{Algorithm, Common, Running, Search};
use crate::output::Form;
use crate::tables;
use clap::ValueEnum;
use edgedag_host::{Error, Placement, Plan, Problem, Settings, Source};
use std::path::Path;
use std::time::Instant;

/// A bad name for the output should not wait for the search.
fn read(common: &Common, what: &str, forms: &[Form]) -> Result<Problem, Error> {
    common.output.form(what, forms)?;
    common.cluster.read(&common.problem, None)
}

fn read_plan(problem: &Problem, plan: Option<&Path>) -> Result<Option<Placement>, Error> {
    plan.map(|plan| problem.read_placement(&Source::open(plan)?)).transpose()
}

fn warn_of_workers(placement: Option<&Placement>) {
    if placement.is_some_and(Placement::has_workers) {
        console::warn(
            "the plan's `workers` is left out, since a search takes each node to be one process",
        );
    }
}

fn warn(problem: &Problem) {
    problem.warnings().iter().for_each(console::warn);
}

/// Comes after all reading, so that Ctrl-C still ends a wait for input.
fn begin(problem: &Problem) -> Console {
    let console = Console::start();
    warn(problem);
    console
}

fn applies(algorithm: Algorithm, problem: &Problem) -> bool {
    algorithm != Algorithm::Cloud || problem.has_cloud()
}

/// Runs those of the algorithms that apply, until it is interrupted. They share any time until `finish_by`.
fn place_by_each(
    algorithms: &[Algorithm],
    problem: &Problem,
    common: &Common,
    search: &Search,
    console: &Console,
    finish_by: Option<Instant>,
) -> Result<Vec<Plan>, Error> {
    let wanted: Vec<_> = algorithms.iter().filter(|&&one| applies(one, problem)).collect();
    let turns = wanted.iter().zip((1..=wanted.len()).rev());
    let plans =
        turns.take_while(|_| !console.is_interrupted()).map(|(&&algorithm, still_to_run)| {
            let mut settings = search.settings(common, algorithm);
            settings.finish_by = finish_by.map(|end| part_way(end, 1.0 / still_to_run as f32));
            problem.place(&settings, console)
        });
    plans.collect()
}

/// The moment at which this `part` of the time from now until `end` has passed.
fn part_way(end: Instant, part: f32) -> Instant {
    let now = Instant::now();
    now + end.saturating_duration_since(now).mul_f32(part)
}

fn shows_tables(common: &Common) -> bool {
    !common.json && !common.output.is_printed()
}

/// Prints the tables or the JSON, unless the output that was asked for is printed instead.
fn show(
    common: &Common,
    tables: impl FnOnce() -> String,
    json: impl FnOnce() -> String,
) -> Result<(), Error> {
    match common.json {
        _ if common.output.is_printed() => Ok(()),
        true => console::print(json()),
        false => console::print(tables()),
    }
}

fn show_plan(
    common: &Common,
    problem: &Problem,
    plan: &Plan,
    baselines: &[Plan],
) -> Result<(), Error> {
    if !shows_tables(common) && !plan.is_complete() {
        console::note(format_args!(
            "{}",
            (tables::refusals(plan) + &tables::violations(plan)).trim_end()
        ));
    }
    show(common, || tables::plan(problem, plan, baselines), || plan.to_json())
}

fn deliver_plan(
    (common, writer): (&Common, &PlanWriter),
    problem: &Problem,
    plan: &Plan,
    baselines: &[Plan],
) -> Result<bool, Error> {
    show_plan(common, problem, plan, baselines)?;
    writer.write(plan, problem).map(|()| plan.is_complete())
}

/// Reads the problem and any plan that runs, and tells the settings of that plan.
fn read_for_replacement(
    common: &Common,
    running: &Running,
    settings: &mut Settings,
) -> Result<Problem, Error> {
    let source = running.from.as_deref().map(Source::open).transpose()?;
    let problem = common.cluster.read(&common.problem, source.as_ref())?;
    settings.start = source.map(|plan| problem.read_running(&plan)).transpose()?;
    warn_of_workers(settings.start.as_ref());
    if settings.start.as_ref().is_some_and(Placement::has_standbys) && common.survive.is_none() {
        console::warn(
            "the running plan has standbys, but without `--survive` the new one has none",
        );
    }
    settings.min_gain = running.min_gain.map_or(settings.min_gain, |percent| percent / 100.0);
    running.moving.apply(settings);
    Ok(problem)
}

fn deliver(common: &Common, tables: String, json: String) -> Result<(), Error> {
    show(common, || tables, || json.clone())?;
    common.output.is_asked_for().then(|| common.output.write(json)).transpose().map(drop)
}

pub fn place(args: &args::Place) -> Result<bool, Error> {
    let (common, started) = (&args.common, Instant::now());
    let writer = PlanWriter::new(&common.output, &args.kubernetes)?;
    let mut settings = args.search.settings(common, args.algorithm);
    let problem = read_for_replacement(common, &args.running, &mut settings)?;
    if !applies(args.algorithm, &problem) {
        return Err(Error::new(format!(
            "{:?}: `--algorithm cloud` needs nodes whose `site` is \"cloud\"",
            common.problem
        )));
    }
    let is_baseline = !matches!(args.algorithm, Algorithm::Auto | Algorithm::Exact);
    if common.survive.is_some() && is_baseline {
        return Err(Error::new(
            "`--survive` needs `--algorithm auto` or `exact`, since the baselines find no standbys",
        ));
    }
    if args.running.from.is_some() && is_baseline {
        return Err(Error::new(
            "`--from` needs `--algorithm auto` or `exact`, since the baselines always start afresh",
        ));
    }
    settings.sensitivity = true;
    let mut others = vec![Algorithm::RoundRobin, Algorithm::Cloud];
    others.retain(|&other| shows_tables(common) && other != args.algorithm);
    let finish_by = args.search.finish_by(started);
    settings.finish_by =
        finish_by.map(|end| part_way(end, if others.is_empty() { 1.0 } else { 0.9 }));
    let console = begin(&problem);
    let plan = problem.place(&settings, &console)?;
    // The baselines get the applications that the plan has, or the comparison would say nothing.
    let baselines = match problem.admitted(&plan) {
        Ok(admitted) => {
            place_by_each(&others, &admitted, common, &args.search, &console, finish_by)?
        }
        Err(_) => Vec::new(),
    };
    drop(console);
    deliver_plan((common, &writer), &problem, &plan, &baselines)
}

pub fn simulate(args: &args::Simulate) -> Result<bool, Error> {
    let writer = PlanWriter::new(&args.common.output, &args.kubernetes)?;
    let problem = args.common.cluster.read(&args.common.problem, None)?;
    let placement = problem.read_placement(&Source::open(&args.plan)?)?;
    let mut settings = args.common.settings();
    settings.sensitivity = true;
    let plan = problem.simulate(&placement, &settings, &begin(&problem))?;
    deliver_plan((&args.common, &writer), &problem, &plan, &[])
}

pub fn what_if(args: &args::WhatIf) -> Result<bool, Error> {
    let problem = read(&args.common, "the answers", &[Form::Json])?;
    let given = read_plan(&problem, args.plan.as_deref())?;
    warn_of_workers(given.as_ref());
    let (console, mut settings) =
        (begin(&problem), args.search.settings(&args.common, Algorithm::Auto));
    let placement =
        given.map_or_else(|| problem.placement_of(&problem.place(&settings, &console)?), Ok)?;
    args.moving.apply(&mut settings);
    let answers = problem.what_if(&placement, &settings, &console)?;
    drop(console);
    deliver(&args.common, tables::what_if(&answers), answers.to_json())?;
    // A plan that holds itself may have a standby that does not.
    let holds = answers.value.is_some() && answers.growth_factor.is_none_or(|factor| factor >= 1.0);
    Ok(holds && answers.left_out.is_empty())
}

pub fn frontier(args: &args::Frontier) -> Result<bool, Error> {
    let (common, forms) = (&args.common, [Form::Json, Form::Svg]);
    let problem = read(common, "a frontier", &forms)?;
    let settings = args.search.settings(common, Algorithm::Auto);
    let frontier = problem.frontier(&settings, args.points.into(), &begin(&problem))?;
    show(common, || tables::frontier(&frontier), || frontier.to_json())?;
    if common.output.is_asked_for() {
        let is_picture = common.output.form("a frontier", &forms)? == Form::Svg;
        common.output.write(if is_picture {
            crate::report::frontier(&frontier)
        } else {
            frontier.to_json()
        })?;
    }
    Ok(!frontier.points.is_empty() && frontier.left_out.is_empty())
}

pub fn compare(args: &args::Compare) -> Result<bool, Error> {
    let problem = read(&args.common, "a comparison", &[Form::Json])?;
    let console = begin(&problem);
    let mut plans =
        vec![problem.place(&args.search.settings(&args.common, Algorithm::Auto), &console)?];
    let mut others = Algorithm::value_variants().to_vec();
    others.retain(|other| !matches!(other, Algorithm::Auto | Algorithm::Exact));
    let admitted = problem.admitted(&plans[0]).unwrap_or(std::borrow::Cow::Borrowed(&problem));
    plans.extend(place_by_each(&others, &admitted, &args.common, &args.search, &console, None)?);
    drop(console);
    deliver(
        &args.common,
        tables::comparison(&plans.iter().collect::<Vec<_>>()),
        Plan::list_to_json(&plans),
    )?;
    Ok(plans[0].applications.iter().all(|one| one.admitted)
        && plans.iter().any(|plan| plan.feasible))
}

pub fn convert(args: &args::Convert) -> Result<(), Error> {
    let (source, output) = (Source::open(&args.file)?, &args.output);
    let writer = || PlanWriter::new(output, &args.kubernetes);
    if let Some(plan) = &args.plan {
        let problem = args.cluster.with(&source, |parts| parts.problem())?;
        return writer()?.convert(&Source::open(plan)?, Some(&problem));
    }
    if !args.cluster.is_given() && source.is_plan() {
        return writer()?.convert(&source, None);
    }
    if args.kubernetes.is_given() {
        return Err(Error::new("`--manifests` needs a plan: edgedag convert PROBLEM PLAN"));
    }
    args.cluster.with(&source, |parts| match parts.problem() {
        Ok(problem) => output.write_problem(&problem).map(|()| warn(&problem)),
        Err(error) => {
            let is_half =
                |half: &edgedag_host::Document| half.nodes.is_empty() != half.operators.is_empty();
            output.write_half(&parts.document().ok().filter(is_half).ok_or(error)?)
        }
    })
}

pub fn diff(args: &args::Diff) -> Result<(), Error> {
    args.output.form("a change", &[Form::Postcard])?;
    let (before, after) =
        (Problem::read(&Source::open(&args.before)?)?, Problem::read(&Source::open(&args.after)?)?);
    warn(&after);
    args.output.write(before.change_to(&after)?)
}
