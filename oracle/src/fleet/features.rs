//! Adds features to a plain problem, each with figures that often decide the plan.

use super::Question;
use super::base::{Needs, graph_of, plain};
use super::exhaustive::answer;
use super::judge::{Case, replicas, watts};
use crate::draw::{pick, rarely};
use crate::reference::allows;
use crate::seeded_bytes;
use arbitrary::{Result, Unstructured};
use edgedag_host::document::{Application, Figures, Grouping, RateFactor, Scenario};
use edgedag_host::{Algorithm, Document, Goal, Model, Settings, Survive};

/// Something that a question may have or lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// `resources` on nodes and operators.
    Resources,
    /// `speedup` on operators.
    Speedup,
    /// `grouping: nearest`.
    Nearest,
    /// The power of nodes, its limit, and mostly the goal `energy`.
    Energy,
    /// `applications`, on nodes with little room.
    Applications,
    /// `scenarios`, with and without weights.
    Scenarios,
    /// `deadline_ms`.
    Deadlines,
    /// Standbys for the loss of a node.
    SurviveNode,
    /// Standbys for the loss of a site.
    SurviveSite,
    /// A limit on the mean.
    MaxMean,
}

impl Feature {
    /// All of them, in the order in which they are added. Later ones are sized to the earlier ones.
    pub const ALL: [Self; 10] = [
        Self::Resources,
        Self::Speedup,
        Self::Nearest,
        Self::Energy,
        Self::Applications,
        Self::Scenarios,
        Self::Deadlines,
        Self::SurviveNode,
        Self::SurviveSite,
        Self::MaxMean,
    ];

    fn add_to(self, u: &mut Unstructured, question: &mut Question) -> Result<()> {
        let Question { document, settings } = question;
        match self {
            Self::Resources => count_resources(u, document)?,
            Self::Speedup => speed_up(u, document)?,
            Self::Nearest => feed_nearest(u, document)?,
            Self::Energy => give_power(u, question)?,
            Self::Applications => name_applications(u, document)?,
            Self::Scenarios => add_scenarios(u, document)?,
            Self::Deadlines => set_deadlines(u, document)?,
            Self::SurviveNode => settings.survive = Survive::Node,
            Self::SurviveSite => settings.survive = Survive::Site,
            Self::MaxMean => limit_mean(u, question)?,
        }
        Ok(())
    }
}

/// Draws a question with these features. It also gives the plain question that they were added to.
pub fn draw(seed: u64, features: &[Feature]) -> [Question; 2] {
    let bytes = seeded_bytes(seed);
    questions(&mut Unstructured::new(&bytes), features, false).expect("enough bytes")
}

/// Draws a question with far too many placements to try them all, so that the engine has to search.
pub fn draw_large(seed: u64, features: &[Feature]) -> Question {
    // A limit on the mean is drawn from the answer of exhaustive search, which is out of reach here.
    let features: Vec<_> =
        features.iter().copied().filter(|&one| one != Feature::MaxMean).collect();
    let bytes = seeded_bytes(seed);
    let [mut question, _] =
        questions(&mut Unstructured::new(&bytes), &features, true).expect("enough bytes");
    question.settings.evaluations = Some(4000);
    question
}

/// Draws some features, each about half of the time.
pub fn draw_mix(seed: u64) -> Vec<Feature> {
    let coins = Feature::ALL.into_iter().zip(seeded_bytes(!seed));
    let mut mix: Vec<_> =
        coins.filter(|(_, coin)| *coin < 115).map(|(feature, _)| feature).collect();
    if mix.contains(&Feature::SurviveNode) {
        mix.retain(|&feature| feature != Feature::SurviveSite);
    }
    mix
}

fn questions(u: &mut Unstructured, features: &[Feature], is_large: bool) -> Result<[Question; 2]> {
    let needs = Needs {
        is_crowded: features.contains(&Feature::Applications),
        may_wait: !features.contains(&Feature::Deadlines),
        is_wide: features.contains(&Feature::Nearest),
        has_sites: features.contains(&Feature::SurviveSite),
        is_large,
    };
    let mut settings = Settings::default();
    // A simulation this short measures nothing, and so never overrules the closed form on a deadline.
    (settings.model, settings.events) = (Model::Thesis, Some(1));
    settings.goal = pick(u, &[Goal::Mean, Goal::Mean, Goal::Money, Goal::Money, Goal::Nodes])?;
    let document = plain(u, needs)?;
    // With a join, `auto` lets a simulation choose among its finalists, which the oracle cannot follow.
    let has_join = document.operators.iter().any(|op| op.join.is_some());
    if (has_join && !is_large) || u.ratio(1, 3)? {
        settings.algorithm = Algorithm::Exact;
    }
    settings.compact = settings.algorithm == Algorithm::Auto && u.ratio(1, 3)?;
    // The plan with the lowest mean seldom misses a deadline that another keeps, or a limit on that mean.
    let is_bounded = matches!(features, [Feature::Deadlines | Feature::MaxMean]);
    if is_bounded && settings.goal == Goal::Mean && u.ratio(3, 4)? {
        settings.goal = Goal::Money;
    }
    // The price of a plan seldom depends on which receivers are fed.
    if features == [Feature::Nearest] && u.ratio(3, 4)? {
        settings.goal = Goal::Mean;
    }
    let before = Question { document, settings };
    let mut after = before.clone();
    for feature in Feature::ALL.into_iter().filter(|feature| features.contains(feature)) {
        feature.add_to(u, &mut after)?;
    }
    Ok([after, before])
}

/// Gives each name one of the figures, one time in `odds`.
fn figures(
    u: &mut Unstructured,
    names: impl IntoIterator<Item = impl Into<String>>,
    odds: u8,
    choices: &[f64],
) -> Result<Option<Figures>> {
    let mut figures = Figures::default();
    for name in names {
        figures.extend(rarely(u, odds, choices)?.map(|figure| (name.into(), figure)));
    }
    Ok(Some(figures).filter(|figures| !figures.is_empty()))
}

fn count_resources(u: &mut Unstructured, document: &mut Document) -> Result<()> {
    let names = ["card", "licence"];
    for (index, node) in document.nodes.iter_mut().enumerate() {
        // The first node names both, since a resource that none offers is a fault.
        let odds = if index == 0 { 1 } else { pick(u, &[1, 2])? };
        node.resources = figures(u, names, odds, &[1.0, 1.0, 2.0, 0.3])?;
    }
    for op in &mut document.operators {
        op.resources = figures(u, names, 3, &[1.0, 0.5, 0.1, 0.2])?;
    }
    Ok(())
}

/// Tags some nodes, and makes some operators quicker on one or two tags.
pub fn speed_up(u: &mut Unstructured, document: &mut Document) -> Result<()> {
    for node in &mut document.nodes {
        if u.ratio(1, 2)? {
            node.tags.get_or_insert_default().push("npu".into());
        }
    }
    let is_offered = |tag: &&str| {
        document.nodes.iter().flat_map(|node| &node.tags).flatten().any(|has| has == tag)
    };
    let tags: Vec<_> = ["gpu", "npu"].into_iter().filter(is_offered).collect();
    for op in &mut document.operators {
        op.speedup = figures(u, tags.iter().copied(), 2, &[10.0, 2.5, 4.0, 1.0])?;
    }
    Ok(())
}

/// Gives most streams the grouping `nearest`.
pub fn feed_nearest(u: &mut Unstructured, document: &mut Document) -> Result<()> {
    for stream in &mut document.streams {
        if u.ratio(2, 3)? {
            (stream.grouping, stream.skew) = (Some(Grouping::Nearest), None);
        }
    }
    Ok(())
}

fn give_power(u: &mut Unstructured, question: &mut Question) -> Result<()> {
    for (index, node) in question.document.nodes.iter_mut().enumerate() {
        if index == 0 || u.ratio(7, 8)? {
            let idle = pick(u, &[2.0, 5.0, 11.0, 0.0])?;
            let rise = pick(u, &[Some(6.0), Some(19.0), Some(70.0), None])?;
            node.idle_watts = Some(idle).filter(|&idle| idle > 0.0 || rise.is_none());
            node.busy_watts = rise.map(|rise| idle + rise);
            let load = rarely(u, 2, &[0.11, 0.23, 0.47])?;
            node.max_watts = load.map(|load| watts(node, load * node.mips) + 0.01);
        }
    }
    if u.ratio(2, 3)? {
        question.settings.goal = Goal::Energy;
    }
    Ok(())
}

fn name_applications(u: &mut Unstructured, document: &mut Document) -> Result<()> {
    // The list is not always in the order of the operators, since its order decides ties.
    for graph in pick(u, &[["a", "b", "c"], ["c", "a", "b"], ["b", "c", "a"]])? {
        let is_always_placed = graph == "b" && u.ratio(1, 3)?;
        if is_always_placed || !document.operators.iter().any(|op| graph_of(op) == graph) {
            continue;
        }
        let mut application = Application::default();
        application.name = format!("app-{graph}");
        application.priority = pick(u, &[None, Some(1.0), Some(1.0), Some(7.0)])?;
        for op in document.operators.iter_mut().filter(|op| graph_of(op) == graph) {
            op.application = Some(application.name.clone());
        }
        document.applications.push(application);
    }
    Ok(())
}

fn add_scenarios(u: &mut Unstructured, document: &mut Document) -> Result<()> {
    for index in 0..pick(u, &[1, 1, 2])? {
        let nodes = || document.nodes.iter().map(|node| node.name.clone());
        let limited = document.links.iter().filter(|link| link.bandwidth_mbps.is_some());
        let links = limited.map(|link| format!("{} -> {}", link.from, link.to));
        let sources = document.operators.iter().filter(|op| op.rate_per_s.is_some());
        let applications = document.applications.iter().map(|application| &application.name);
        let senders = sources.map(|op| &op.name).chain(applications);
        let mut scenario = Scenario::default();
        scenario.name = format!("case{index}");
        scenario.rate_factor = match u.ratio(1, 2)? {
            true => Some(RateFactor::All(pick(u, &[1.5, 2.2, 0.6])?)),
            false => figures(u, senders, 2, &[1.5, 3.1, 0.4])?.map(RateFactor::Each),
        };
        scenario.speed_factor = figures(u, nodes(), 3, &[0.3, 0.6, 2.0])?;
        scenario.bandwidth_factor = figures(u, nodes().chain(links), 3, &[0.05, 0.4, 3.0])?;
        scenario.weight = rarely(u, 2, &[0.5, 3.0])?;
        document.scenarios.push(scenario);
    }
    Ok(())
}

/// Each deadline is near what the quickest of a few placements takes, so that it rules out many and not all.
fn set_deadlines(u: &mut Unstructured, document: &mut Document) -> Result<()> {
    let (case, mut verdicts) = (Case::new(document.clone(), 1.0), Vec::new());
    for _ in 0..8 {
        let node = |op| {
            let allowed =
                (0..document.nodes.len()).filter(|&node| allows(op, &document.nodes[node]));
            u.choose(&allowed.collect::<Vec<_>>()).copied().unwrap_or(0)
        };
        let placement: Vec<_> = replicas(document).into_iter().map(node).collect();
        verdicts.push(case.assess(&placement));
    }
    verdicts.sort_by(|one, other| one.cost_ms.total_cmp(&other.cost_ms));
    let finishes = verdicts.swap_remove(0).finish_ms;
    for (op, finish_ms) in document.operators.iter_mut().zip(finishes).filter(|(_, ms)| *ms > 0.0) {
        op.deadline_ms =
            rarely(u, 2, &[1.071, 1.071, 0.93, 1.43])?.map(|factor| factor * finish_ms);
    }
    Ok(())
}

/// The limit is near the mean of a plan that would be feasible without it.
fn limit_mean(u: &mut Unstructured, question: &mut Question) -> Result<()> {
    let mut points = answer(question).pareto_set();
    // A limit that the cheapest plan keeps would change nothing.
    points.truncate(points.len().max(2) - 1);
    let mean_ms = if points.is_empty() { 40.0 } else { u.choose(&points)?.0 };
    question.settings.max_mean_ms = Some(mean_ms * pick(u, &[1.013, 1.013, 1.21, 0.987])?);
    Ok(())
}
