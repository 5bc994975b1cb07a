//! `report`: gathers all that a page or a picture shows.

use super::{begin, place_by_each, read_for_replacement, read_plan, show_plan};
use crate::args::{self, FRONTIER_POINTS};
use crate::console::Console;
use crate::flags::Algorithm;
use crate::loads::Loads;
use crate::output::Form;
use crate::report::{Course, Report};
use edgedag_host::{Document, Error, PastMove, Placement, Plan, Problem, Settings, Source};

fn course(found: &Plan, console: &Console) -> Course {
    let goal = found.goal.map_or("mean", |goal| goal.name);
    // The search knows only the closed form's guess at a percentile, and the plan has the simulated one.
    let last = match goal {
        "mean" => found.cost_ms,
        "p95" | "p99" => None,
        _ => found.goal.map(|goal| goal.value),
    };
    let points = console.take_improvements(last.filter(|_| found.feasible));
    Course { goal, points, bound: found.lower_bound_ms.filter(|_| goal == "mean") }
}

/// `found` is the search's plan, with which the given one is compared.
fn simulate_given(
    problem: &Problem,
    given: &Placement,
    (found, settings): (&mut Plan, &Settings),
    console: &Console,
) -> Result<Plan, Error> {
    let mut afresh = settings.clone();
    afresh.start = None;
    let mut plan = problem.simulate(given, &afresh, console)?;
    problem.note_moves(&mut plan, settings)?;
    // One placement has one latency, and the given plan's run is the longer.
    if (&plan.placement, &plan.workers) == (&found.placement, &None) {
        (found.latency_ms, found.breakdown_ms) = (plan.latency_ms, plan.breakdown_ms);
        found.percentiles_ms.clone_from(&plan.percentiles_ms);
    }
    Ok(plan)
}

pub fn report(args: &args::Report) -> Result<bool, Error> {
    let common = &args.common;
    let form = common.output.form("a report", &[Form::Html, Form::Svg])?;
    if args.frontier && form == Form::Svg {
        return Err(Error::new(
            "only a page has the frontier; `edgedag frontier` draws it as a picture",
        ));
    }
    let afresh = args.search.settings(common, Algorithm::Auto);
    let mut settings = afresh.clone();
    let problem = read_for_replacement(common, &args.running, &mut settings)?;
    let given = read_plan(&problem, args.plan.as_deref())?;
    let history = args.history.as_deref().map(|path| PastMove::read_all(&Source::open(path)?));
    let (history, console) = (history.transpose()?, begin(&problem));
    settings.sensitivity = true;
    let mut plans = vec![problem.place(&settings, &console)?];
    let course = course(&plans[0], &console);
    if let Some(given) = given {
        let given = simulate_given(&problem, &given, (&mut plans[0], &settings), &console)?;
        plans.insert(0, given);
    }
    let frontier =
        args.frontier.then(|| problem.frontier(&afresh, FRONTIER_POINTS.into(), &console));
    let admitted =
        (!plans[0].placement.is_empty()).then(|| problem.admitted(&plans[0])).transpose()?;
    let mut reasons = Default::default();
    if let Some(admitted) = &admitted {
        let baselines = [Algorithm::RoundRobin, Algorithm::Cloud];
        plans.extend(place_by_each(&baselines, admitted, common, &args.search, &console, None)?);
        reasons = problem.reasons(&problem.placement_of(&plans[0])?, &afresh)?;
    }
    drop(console);
    let stem = common.problem.file_stem().filter(|name| *name != "-");
    let name = stem.map_or("the application".into(), |name| name.to_string_lossy());
    let nothing = Document::default();
    let report = Report {
        name: name.replace(char::is_control, " "),
        document: admitted.as_ref().map_or(&nothing, |admitted| admitted.document()),
        plans: &plans,
        reasons,
        loads: Loads::of(&plans[0]),
        history,
        course,
        frontier: frontier.transpose()?,
    };
    show_plan(common, &problem, &plans[0], &plans[1..])?;
    common.output.write(if form == Form::Svg { report.picture() } else { report.page() })?;
    Ok(plans[0].is_complete())
}
