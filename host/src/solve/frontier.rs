//! The trade-off: the plans in which latency cannot fall without money, nodes or energy rising.
//!
//! It is the epsilon-constraint method (Haimes, Lasdon and Wismer, 1971): each search finds the cheapest plan
//! whose mean keeps under a limit. The limits halve the widest stretch of latencies that is still unknown.

use crate::formats::write::{Format, versioned_text};
use crate::solve::report::goal_name;
use crate::solve::settings::Aside;
use crate::{Error, Goal, Observer, Plan, Problem, Settings};
use serde::Serialize;

/// Means that differ by less than this fraction count as equal.
const RESOLUTION: f64 = 1e-4;
/// It gives up after so many searches for each point that is wanted.
const SEARCHES_PER_POINT: usize = 3;

/// The plans that no other one found beats in both latency and price.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Frontier {
    /// What is traded against latency: `money`, `energy` or `nodes`.
    pub goal: &'static str,
    /// Whether every stretch between two points was searched. If not, more points may lie there.
    pub complete: bool,
    /// The applications that fit in none of them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    /// From the quickest to the cheapest. It is empty if no plan is feasible.
    pub points: Vec<Point>,
}

/// One of those plans.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Point {
    /// The figure of the goal `mean`. As `max_mean_ms`, it gives this plan or one that is as good.
    pub mean_ms: f64,
    /// In money for an hour, watts or nodes.
    pub value: f64,
    /// The whole plan.
    pub plan: Plan,
}

impl Frontier {
    /// The frontier as JSON text.
    pub fn to_json(&self) -> String {
        versioned_text(self, Format::Json)
    }

    /// Adds a plan, unless another is as good in both. Those that it beats go.
    fn offer(&mut self, plan: Plan) {
        let Some(goal) = plan.goal.filter(|_| plan.feasible) else { return };
        // It is rounded up, so that the figure shown would do as a limit.
        let point = Point {
            mean_ms: (plan.evidence.mean_ms * 1e6).ceil().max(1.0) / 1e6,
            value: goal.value,
            plan,
        };
        let beats =
            |one: &Point, other: &Point| one.value <= other.value && one.mean_ms <= other.mean_ms;
        if !self.points.iter().any(|known| beats(known, &point)) {
            self.points.retain(|known| !beats(&point, known));
            self.points
                .insert(self.points.partition_point(|known| known.mean_ms < point.mean_ms), point);
        }
    }
}

/// Means between which further points may lie.
#[derive(Clone, Copy)]
struct Stretch {
    low: f64,
    high: f64,
    /// Whether a search in its middle would most likely find nothing new, so that one at its end is due.
    is_doubtful: bool,
}

impl Problem {
    /// Finds up to `max_points` plans. The goal of the settings is what latency is traded against. If that is
    /// a latency itself, it is money where there are prices, and else energy. A time limit is for each search.
    pub fn frontier(
        &self,
        settings: &Settings,
        max_points: usize,
        observer: &dyn Observer,
    ) -> Result<Frontier, Error> {
        let goal = match settings.goal {
            goal if !goal.is_latency() => goal,
            _ if self.document().has_prices() => Goal::Money,
            _ if self.document().has_watts() => Goal::Energy,
            _ => {
                return Err(Error::new(
                    "there is nothing to trade latency against: give nodes a `cost_per_hour` or `busy_watts`, or choose the goal `nodes`",
                ));
            }
        };
        let (settings, aside) =
            (Settings { goal, sensitivity: false, ..settings.clone() }, &Aside(observer));
        self.policy(&settings)?;
        let quickest = self.place(&Settings { goal: Goal::Mean, ..settings.clone() }, aside)?;
        let left_out =
            quickest.applications.iter().filter(|one| !one.admitted).map(|one| one.name.clone());
        let mut frontier = Frontier {
            goal: goal_name(goal),
            complete: true,
            left_out: left_out.collect(),
            points: Vec::new(),
        };
        if !quickest.feasible {
            return Ok(frontier);
        }
        let problem = self.admitted(&quickest)?;
        let priced =
            Settings { events: Some(quickest.simulation.events.max(1)), ..settings.clone() };
        frontier.offer(problem.simulate(&problem.placement_of(&quickest)?, &priced, aside)?);
        let cheapest_within = |frontier: &mut Frontier, limit_ms: Option<f64>| {
            let max_mean_ms = limit_ms.or(settings.max_mean_ms);
            let plan = problem.place_all(&Settings { max_mean_ms, ..settings.clone() }, aside)?;
            let mean_ms = plan.feasible.then_some(plan.evidence.mean_ms);
            frontier.offer(plan);
            Ok::<_, Error>(mean_ms)
        };
        let Some(low) = frontier.points.first().map(|point| point.mean_ms) else {
            return Ok(frontier);
        };
        cheapest_within(&mut frontier, Some(low))?;
        let high = cheapest_within(&mut frontier, None)?.unwrap_or(low);
        let (mut unknown, max_searches) =
            (vec![Stretch { low, high, is_doubtful: false }], SEARCHES_PER_POINT * max_points);
        for search in 0.. {
            unknown.retain(|one| one.high > one.low * (1.0 + 2.0 * RESOLUTION));
            unknown.sort_by(|one, other| (one.high / one.low).total_cmp(&(other.high / other.low)));
            let Some(Stretch { low, high, is_doubtful }) = unknown.pop() else { break };
            if frontier.points.len() >= max_points
                || search == max_searches
                || observer.stops_search()
            {
                frontier.complete = false;
                break;
            }
            observer.searching(
                (frontier.points.len() as f32 / max_points as f32)
                    .max(search as f32 / max_searches as f32),
                None,
            );
            let limit = if is_doubtful { high * (1.0 - RESOLUTION) } else { (low * high).sqrt() };
            let found = cheapest_within(&mut frontier, Some(limit))?
                .filter(|&mean| mean > low * (1.0 + RESOLUTION));
            unknown.push(Stretch { low: limit, high, is_doubtful: found.is_none() });
            unknown.extend(found.map(|high| Stretch { low, high, is_doubtful: false }));
        }
        Ok(frontier)
    }
}
