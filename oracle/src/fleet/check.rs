//! Compares what the engine answers with what exhaustive search does. Each check says how they differ.

use super::Question;
use super::exhaustive::{Answer, losses, value};
use super::judge::Judge;
use super::variants::with_only;
use edgedag_core::NodeId;
use edgedag_core::planner::{Planner, Policy};
use edgedag_core::wire::Blob;
use edgedag_host::{Document, Format, Goal, Plan, Problem, Settings, Survive};

/// The engine keeps many figures in single precision, and times and loads in fixed point.
const TOLERANCE: f64 = 2e-5;
/// The frontier need not tell apart means that differ by less than this fraction.
const RESOLUTION: f64 = 3e-4;

macro_rules! require {
    ($holds:expr, $($message:tt)*) => {
        match $holds {
            true => {}
            false => return Err(format!($($message)*)),
        }
    };
}

fn is_close(one: f64, other: f64) -> bool {
    (one - other).abs() <= TOLERANCE * (1.0 + one.abs())
}

fn text(error: impl std::fmt::Display) -> String {
    error.to_string()
}

/// A plan that the engine calls feasible, with nodes by their indices.
#[derive(Debug)]
struct Offer {
    placement: Vec<usize>,
    standby: Vec<Option<usize>>,
    value: f64,
}

impl Offer {
    fn of(plan: &Plan, document: &Document) -> Result<Self, String> {
        let names: Vec<_> = document.operators.iter().map(|op| &op.name).collect();
        require!(plan.placement.keys().eq(names.clone()), "it places {:?}", plan.placement);
        let index = |name: &String| {
            document.nodes.iter().position(|node| &node.name == name).expect("a known node")
        };
        let mut standby = Vec::new();
        for (name, nodes) in &plan.placement {
            let spare = |nth: usize| plan.standby.get(name)?[nth].as_ref().map(index);
            standby.extend((0..nodes.len()).map(spare));
        }
        let value = plan.goal.map(|goal| goal.value).or(plan.cost_ms).ok_or("it has no figure")?;
        Ok(Self {
            placement: plan.placement.values().flatten().map(index).collect(),
            standby,
            value,
        })
    }

    /// Checks the plan and each of its standbys on their own, and gives the plan's mean.
    fn is_sound(&self, document: &Document, settings: &Settings) -> Result<f64, String> {
        let judge = Judge::new(document);
        let plan =
            judge.judge(&self.placement).map_err(|what| format!("{self:?} breaks {what}"))?;
        let is_quick = settings.max_mean_ms.is_none_or(|ms| plan.mean_ms <= ms * (1.0 + TOLERANCE));
        require!(is_quick, "{self:?} has a mean of {}", plan.mean_ms);
        let mut reserved = plan.in_use.clone();
        for loss in losses(document, settings.survive, &self.placement) {
            let mut standby = self.placement.clone();
            for (node, spare) in standby.iter_mut().zip(&self.standby) {
                if loss.nodes.contains(node) {
                    require!(spare.is_none() == loss.is_excused, "{self:?} mistakes {}", loss.name);
                    *node = spare.unwrap_or(*node);
                }
            }
            if !loss.is_excused {
                require!(
                    loss.is_mended_by(&self.placement, &standby),
                    "{self:?} stays at {}",
                    loss.name
                );
                let broken = |what| format!("without {}, {self:?} breaks {what}", loss.name);
                reserved.extend(judge.judge(&standby).map_err(broken)?.in_use);
            }
        }
        let value = value(document, settings.goal, &plan, &reserved);
        require!(is_close(value, self.value), "{self:?} is worth {value}");
        Ok(plan.mean_ms)
    }
}

/// The engine must admit the same applications, and have a best plan for them if there is any.
fn compare(
    admitted: &[String],
    offer: Option<Offer>,
    answer: &Answer,
    settings: &Settings,
) -> Result<(), String> {
    require!(admitted == answer.admitted, "it admits {admitted:?}, not {:?}", answer.admitted);
    let (offer, best) = match (offer, answer.plans.first()) {
        (None, None) => return Ok(()),
        (None, Some(best)) => return Err(format!("it finds no plan, but there is {best:?}")),
        (Some(offer), best) => (offer, best),
    };
    let mean_ms = offer.is_sound(&answer.document, settings)?;
    let best = best.ok_or("exhaustive search has missed a sound plan")?;
    require!(is_close(best.value, offer.value), "{offer:?} is not as good as {best:?}");
    // Only a count of nodes is exact. Under the other goals rounding may decide a tie.
    let is_tie = settings.goal == Goal::Nodes;
    require!(
        !is_tie || mean_ms <= best.mean_ms || is_close(best.mean_ms, mean_ms),
        "{offer:?} has a mean of {mean_ms}, and so loses the tie with {best:?}"
    );
    Ok(())
}

/// Checks [`Problem::place`].
pub fn check_place(question: &Question, answer: &Answer) -> Result<(), String> {
    let Question { document, settings } = question;
    let plan = Problem::new(document.clone()).map_err(text)?.place(settings, &()).map_err(text)?;
    let admitted = admitted_by(&plan);
    require!(admitted == answer.admitted, "it admits {admitted:?}, not {:?}", answer.admitted);
    if !plan.feasible || plan.placement.is_empty() {
        return compare(&admitted, None, answer, settings);
    }
    let offer = Offer::of(&plan, &answer.document)?;
    let mut listed: Vec<_> = plan
        .losses
        .iter()
        .map(|loss| (&loss.lost, loss.excused, loss.excused || loss.survived))
        .collect();
    listed.sort();
    let due = losses(&answer.document, settings.survive, &offer.placement);
    let due: Vec<_> = due.iter().map(|loss| (&loss.name, loss.is_excused, true)).collect();
    require!(listed == due, "{offer:?} lists the losses {listed:?}, not {due:?}");
    compare(&admitted, Some(offer), answer, settings)
}

/// Checks the plan and the standbys of [`Problem::place`] alone, where nothing is known of the best plan.
/// It tells whether there was a feasible plan to check.
pub fn check_soundness(Question { document, settings }: &Question) -> Result<bool, String> {
    let plan = Problem::new(document.clone()).map_err(text)?.place(settings, &()).map_err(text)?;
    if !plan.feasible || plan.placement.is_empty() {
        return Ok(false);
    }
    let admitted = with_only(document, &admitted_by(&plan));
    Offer::of(&plan, &admitted)?.is_sound(&admitted, settings).map(|_| true)
}

fn admitted_by(plan: &Plan) -> Vec<String> {
    plan.applications.iter().filter(|one| one.admitted).map(|one| one.name.clone()).collect()
}

/// The applications whose names pass a test, in the order of the document.
fn applications_where(document: &Document, passes: impl Fn(&str) -> bool) -> Vec<String> {
    document.applications.iter().map(|one| one.name.clone()).filter(|name| passes(name)).collect()
}

/// Checks [`Planner::plan`], as firmware calls it on the problem's postcard bytes.
pub fn check_planner(question: &Question, answer: &Answer) -> Result<(), String> {
    let Question { document, settings } = question;
    let problem = Problem::new(document.clone()).map_err(text)?;
    let (bytes, mut tables) = (problem.to_bytes(Format::Postcard), Vec::new());
    let blob = Blob::parse(&bytes).map_err(text)?;
    let engine = problem.build(settings.model, &mut tables).map_err(text)?;
    let mut policy = Policy::default();
    (policy.goal, policy.survive, policy.max_mean_ms) =
        (settings.goal, settings.survive, settings.max_mean_ms);
    (policy.search.algorithm, policy.search.compact) = (settings.algorithm, settings.compact);
    blob.make_room(&mut policy).map_err(text)?;
    let mut memory = vec![0; Planner::words(&engine, &policy)];
    let mut planner = Planner::new(&engine, &policy, &mut memory).map_err(text)?;
    blob.instruct(&mut planner).map_err(text)?;
    let outcome = planner.plan(&|| 0.0).map_err(text)?;

    let counts: Vec<_> = document.operators.iter().zip(planner.counts()).collect();
    let admitted = applications_where(document, |name| {
        counts.iter().any(|(op, count)| *count > 0 && op.application.as_deref() == Some(name))
    });
    let mut offer = None;
    if outcome.verdict.is_feasible() && counts.iter().any(|(_, count)| *count > 0) {
        let indices = |nodes: &[NodeId]| nodes.iter().map(|node| node.index()).collect();
        let placement: Vec<_> =
            planner.assess(|plan| indices(plan.ledger().placement())).map_err(text)?;
        let spares =
            planner.standby().iter().map(|&node| (node != NodeId::NONE).then(|| node.index()));
        let standby: Vec<_> = spares.collect();
        let due = if settings.survive == Survive::Nothing { 0 } else { placement.len() };
        require!(standby.len() == due, "{placement:?} has the standbys {standby:?}");
        offer = Some(Offer { placement, standby, value: outcome.value });
    }
    compare(&admitted, offer, answer, settings)
}

/// Checks that [`Problem::frontier`] has sound plans, and that they are the whole Pareto set. The question's
/// goal must not be the mean.
pub fn check_frontier(question: &Question, answer: &Answer) -> Result<(), String> {
    let Question { document, settings } = question;
    let problem = Problem::new(document.clone()).map_err(text)?;
    let frontier = problem.frontier(settings, 200, &()).map_err(text)?;
    require!(frontier.complete, "the frontier is not complete");
    let left_out =
        applications_where(document, |name| !answer.admitted.iter().any(|one| one == name));
    require!(
        frontier.left_out == left_out,
        "it leaves out {:?}, not {left_out:?}",
        frontier.left_out
    );
    let mut found = Vec::new();
    for point in &frontier.points {
        let offer = Offer { value: point.value, ..Offer::of(&point.plan, &answer.document)? };
        let mean_ms = offer.is_sound(&answer.document, settings)?;
        require!(
            is_close(mean_ms, point.mean_ms),
            "{offer:?} has a mean of {mean_ms}, not {}",
            point.mean_ms
        );
        found.push((mean_ms, point.value));
    }
    let due = answer.pareto_set();
    let is_as_good = |one: &(f64, f64), other: &(f64, f64)| {
        one.0 <= other.0 * (1.0 + RESOLUTION) && (one.1 <= other.1 || is_close(one.1, other.1))
    };
    let covers = due.iter().all(|due| found.iter().any(|found| is_as_good(found, due)));
    let is_best =
        |found: &(f64, f64)| due.iter().any(|due| is_as_good(found, due) && is_as_good(due, found));
    require!(covers && found.iter().all(is_best), "the frontier is {found:?}, not {due:?}");
    Ok(())
}
