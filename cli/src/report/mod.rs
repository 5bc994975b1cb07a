//! A plan as one web page or one picture. All of a user's text passes through the templates, which
//! escape it, and none reaches a script.

mod answers;
mod bundles;
mod census;
mod changes;
mod charts;
mod drawing;
mod families;
mod fleet;
mod layout;
mod limits;
mod map;
mod markup;
mod page;
mod panels;
mod promises;
mod sites;

use crate::loads::Loads;
use drawing::{Figure, INK, heading};
use edgedag_host::frontier::Frontier;
use edgedag_host::reasons::Reasons;
use edgedag_host::{Document, PastMove, Plan, counted};
use maud::html;

const MARGIN: f64 = 16.0;

pub struct Report<'r> {
    pub name: String,
    pub document: &'r Document,
    /// The plan that it is about, and then those that it is compared with.
    pub plans: &'r [Plan],
    pub reasons: Reasons,
    pub loads: Loads<'r>,
    /// The moves that led to the plan, if they were given.
    pub history: Option<Vec<PastMove>>,
    pub course: Course,
    pub frontier: Option<Frontier>,
}

/// How the search's best plan improved.
pub struct Course {
    pub goal: &'static str,
    /// The milliseconds searched, and the figure for the goal by then.
    pub points: Vec<[f64; 2]>,
    /// No plan has a lower figure.
    pub bound: Option<f64>,
}

impl Report<'_> {
    fn plan(&self) -> &Plan {
        &self.plans[0]
    }

    fn goal(&self) -> &'static str {
        self.plan().goal.map_or("mean", |goal| goal.name)
    }

    /// The result in one line.
    fn headline(&self) -> String {
        let (plan, ms) = (self.plan(), crate::tables::ms);
        let latency = plan.latency_ms.map_or("No latency can be predicted".into(), |latency| {
            format!(
                "Mean latency {} ms, p95 {} ms, p99 {} ms",
                ms(latency.mean),
                ms(latency.p95),
                ms(latency.p99)
            )
        });
        let limits = match plan.violations.len() {
            0 => "All limits are kept".into(),
            broken => format!("It breaks {}", counted(broken, "limit")),
        };
        format!("{latency}, under the {} model. {limits}.", plan.model)
    }

    /// The map, above the charts.
    pub fn picture(&self) -> String {
        let map = map::draw(self, &layout::Layout::of(self, |_| true), &bundles::all(self), false);
        let charts = [
            ("Latency beside the baselines", charts::distribution(self)),
            ("Where the milliseconds go", charts::time_spent(self)),
            ("The fullest resources", charts::fullest(self)),
            ("The search", charts::convergence(self)),
        ];
        let columns = ((map.width / charts::WIDTH) as usize).clamp(2, 4) / 2 * 2;
        let (width, mut top) = (
            map.width.max(columns as f64 * charts::WIDTH) + 2.0 * MARGIN,
            72.0 + map.height + 2.0 * MARGIN,
        );
        let body = html! {
            rect width="100%" height="100%" fill="white" {}
            text x=(MARGIN) y="30" font-size="18" font-weight="bold" { "Placement of " (self.name) }
            text x=(MARGIN) y="52" font-size="13" fill=(INK) { (self.headline()) }
            (map::arrowheads())
            (map.at(MARGIN, 72.0))
            @for row in charts.chunks(columns) {
                @for (column, (title, chart)) in row.iter().enumerate() {
                    @let left = MARGIN + column as f64 * charts::WIDTH;
                    (heading(left, top, title))
                    (chart.at(left, top + 8.0))
                }
                @let () = top += row.iter().map(|(_, chart)| chart.height).fold(0.0, f64::max) + 2.5 * MARGIN;
            }
        };
        Figure { width, height: top - MARGIN, body }.alone(&self.headline(), "img").into_string()
            + "\n"
    }

    pub fn page(&self) -> String {
        page::draw(self).into_string() + "\n"
    }
}

/// A frontier as a picture.
pub fn frontier(frontier: &Frontier) -> String {
    let (chart, title) =
        (charts::trade_off(frontier), format!("Latency against {}", frontier.goal));
    let body = html! {
        rect width="100%" height="100%" fill="white" {}
        (heading(MARGIN, 24.0, &title))
        (chart.at(MARGIN, 2.0 * MARGIN))
    };
    let figure =
        Figure { width: chart.width + 2.0 * MARGIN, height: chart.height + 3.0 * MARGIN, body };
    figure.alone(&title, "img").into_string() + "\n"
}
