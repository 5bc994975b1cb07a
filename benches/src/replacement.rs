//! Re-placement against a fresh solve, after the busiest unpinned node is lost or a source's rate doubles.
//!
//! usage: replacement PROBLEM...

use edgedag_host::{Document, Error, Model, Plan, Problem, Settings, Source};
use std::time::Instant;

const SEEDS: u64 = 3;
/// The sources whose rate is doubled, one at a time: the fastest few.
const SOURCES: usize = 2;

fn timed(problem: &Problem, settings: &Settings) -> Result<(Plan, f64), Error> {
    let started = Instant::now();
    Ok((problem.place(settings, &())?, 1e3 * started.elapsed().as_secs_f64()))
}

fn events(document: &Document, plan: &Plan) -> Vec<(String, Document)> {
    let is_pinned = |node: &String| {
        document
            .operators
            .iter()
            .flat_map(|operator| operator.nodes.iter().flatten())
            .any(|pin| pin == node)
    };
    let cpus = plan.utilisation.iter().filter(|usage| usage.resource == "mips");
    let busiest = cpus
        .filter(|usage| usage.node.as_ref().is_some_and(|node| !is_pinned(node)))
        .max_by(|a, b| a.needed.total_cmp(&b.needed));
    let lost = busiest.and_then(|usage| usage.node.clone()).map(|name| {
        let mut changed = document.clone();
        changed.nodes.retain(|node| node.name != name);
        (format!("{name} lost"), changed)
    });
    let rate = |index: &usize| document.operators[*index].rate_per_s.unwrap_or(0.0);
    let mut sources: Vec<_> =
        (0..document.operators.len()).filter(|index| rate(index) > 0.0).collect();
    sources.sort_by(|a, b| rate(b).total_cmp(&rate(a)));
    let doubled = sources.into_iter().take(SOURCES).map(|index| {
        let mut changed = document.clone();
        changed.operators[index].rate_per_s = Some(2.0 * rate(&index));
        (format!("{} doubled", document.operators[index].name), changed)
    });
    lost.into_iter().chain(doubled).collect()
}

fn main() -> Result<(), Error> {
    println!(
        "problem,model,event,seed,forced,voluntary,gap_percent,fresh_ms,replace_ms,time_ratio"
    );
    for path in std::env::args_os().skip(1).map(std::path::PathBuf::from) {
        let (original, name) =
            (Problem::read(&Source::open(&path)?)?, path.file_stem().unwrap_or_default().display());
        for (model, seed) in [Model::Thesis, Model::Queued]
            .into_iter()
            .flat_map(|model| (1..=SEEDS).map(move |seed| (model, seed)))
        {
            // One event, so that only the search is timed.
            let mut fresh = Settings::default();
            (fresh.model, fresh.seed, fresh.events) = (model, seed, Some(1));
            let running = original.place(&fresh, &())?;
            for (event, document) in events(original.document(), &running) {
                let (problem, mut settings) = (Problem::new(document)?, fresh.clone());
                settings.start = Some(
                    problem.read_running(&Source::new("plan.json", running.to_json().into()))?,
                );
                settings.max_moves = Some(problem.document().operators.len() as u32 / 10);
                let ((best, fresh_ms), (plan, replace_ms)) =
                    (timed(&problem, &fresh)?, timed(&problem, &settings)?);
                let cost =
                    |plan: &Plan| plan.cost_ms.filter(|_| plan.feasible).unwrap_or(f64::INFINITY);
                let (gap, ratio) =
                    (100.0 * (cost(&plan) / cost(&best) - 1.0), replace_ms / fresh_ms);
                let (forced, voluntary) =
                    plan.change.map_or((0, 0), |change| (change.forced, change.voluntary));
                println!(
                    "{name},{},{event},{seed},{forced},{voluntary},{gap:.2},{fresh_ms:.1},{replace_ms:.1},{ratio:.3}",
                    plan.model
                );
            }
        }
    }
    Ok(())
}
