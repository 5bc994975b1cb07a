//! Exhaustive search over tiny problems with counted resources, speed-ups, nearest receivers, energy,
//! scenarios, deadlines, standbys and applications, and the checks that hold the engine's plans to it.

mod base;
mod check;
mod exhaustive;
mod features;
mod judge;
mod variants;

pub use check::{check_frontier, check_place, check_planner, check_soundness};
pub use exhaustive::{Answer, answer};
pub use features::{Feature, draw, draw_large, draw_mix, feed_nearest, speed_up};

use edgedag_host::{Document, Format, Settings};

/// A problem, and what is asked about it.
#[derive(Clone)]
pub struct Question {
    /// Its counts of replicas are fixed, and its operators are in topological order.
    pub document: Document,
    /// The model is `thesis`.
    pub settings: Settings,
}

impl std::fmt::Display for Question {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Settings { goal, survive, max_mean_ms, algorithm, compact, .. } = &self.settings;
        writeln!(
            f,
            "# goal {goal:?}, survive {survive:?}, max_mean_ms {max_mean_ms:?}, {algorithm:?}, compact {compact}"
        )?;
        f.write_str(&self.document.to_text(Format::Yaml))
    }
}
