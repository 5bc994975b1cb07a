//! Whether a bolt gathers its tuples in a window, by count or by time.

use super::component::Component;
use super::draft::{Draft, figure};
use super::record::{Activity, Window};

/// Answers that come from another thread in clumps look like the firings of a shorter window.
const MIN_UNMARKED_WINDOW_NS: f64 = 20e6;

/// The model's limit on the slides in one window.
const MAX_SLIDES: f64 = 100_000.0;

/// Recognises a window, unless the operator's kind is given.
pub(super) fn recognise(bolt: &Component, draft: &mut Draft) {
    let (total, operator) = (&bolt.total, draft.operator(bolt.name));
    if operator.window_ms.is_some() || operator.inputs.is_some() || operator.join == Some(true) {
        return;
    }
    if let Some(window) = total.window {
        return adopt(window, bolt, draft);
    }
    let is_most = |firings: f64| firings > total.firings() / 2.0;
    let taken = total.firing_inputs;
    let is_of_first_release = bolt.header().is_of_first_release();
    if total.subprocess.is_some_and(|subprocess| subprocess.holds_tuples) {
        // Its emits are known only between heartbeats, which are no firings.
    } else if is_most(total.clock_firings)
        || is_most(total.timer_firings) && fires_by_its_own_clock(total)
    {
        operator.window_ms = figure(length_ms(total, bolt.header().slide_ms));
    } else if is_most(total.timer_firings) {
        let shell = match is_of_first_release {
            true => "; if it is a ShellBolt, a newer profiler measures its subprocess",
            false => "",
        };
        draft.note(
            bolt.name,
            format!(
                "it emits from another thread as its tuples come, so it is taken for a transform, \
                 and how long they wait there is unknown; give `window_ms` if it is a window{shell}"
            ),
        );
    } else if taken.count() >= 5.0 && taken.mean() > 1.5 && taken.variance() < 0.1 {
        operator.inputs = Some(taken.mean().round() as u32);
    } else if taken.count() == 0.0
        && total.firings() > 0.0
        && total.received() > 1.5 * total.firings()
    {
        draft.note(
            bolt.name,
            "checkpoints hide whether it is a filter or a count window, so it is taken for a \
             filter; give `in` if it is a window, or record it with a newer profiler",
        );
    }
}

/// Takes one of Storm's own windows as it is set up. The model measures a window as it does the slide.
fn adopt(window: Window, bolt: &Component, draft: &mut Draft) {
    let gap_ms = bolt.total.span_ns / 1e6 / bolt.total.received().max(1.0);
    let operator = draft.operator(bolt.name);
    (operator.lag_ms, operator.watermark_ms) =
        (window.lag_ms.and_then(figure), window.watermark_ms);
    let is_mixed = window.ms.is_some() != window.slide_ms.is_some();
    if let Some(slide_ms) = window.slide_ms.filter(|&ms| ms > 0.0) {
        let length_ms = window.ms.or(window.count.and_then(|count| figure(count * gap_ms)));
        let length_ms = length_ms.unwrap_or(0.0).clamp(slide_ms, MAX_SLIDES * slide_ms);
        (operator.window_ms, operator.slide_ms) =
            (Some(length_ms), (length_ms > slide_ms).then_some(slide_ms));
    } else {
        let slide = window.slide_count.unwrap_or(1.0).max(1.0);
        let length = window.count.or(window.ms.map(|ms| (ms / gap_ms).round()));
        let length = length.unwrap_or(0.0).clamp(slide, MAX_SLIDES * slide);
        (operator.inputs, operator.slide) =
            (Some(length as u32), (length > slide).then_some(slide as u32));
    }
    if is_mixed {
        draft.note(
            bolt.name,
            "of its window's length and slide, one is a count and one a time, so the length holds only at the measured rate",
        );
    }
}

/// Whether the firings of another thread keep a pace that the arrival of tuples does not explain.
fn fires_by_its_own_clock(total: &Activity) -> bool {
    let (gaps, arrivals) = (total.firing_gap_ns, total.arrival_gap_ns);
    let each = total.received() / total.firings();
    // This is the spread that is left if tuples are answered at random, as by a filter.
    let spread_by_chance = 1.0 + (arrivals.spread() - 1.0) / each;
    let follows_bursts = arrivals.spread() > 1.5 && arrivals.lull() > 0.7 * gaps.mean();
    each > 1.3
        && gaps.mean() > MIN_UNMARKED_WINDOW_NS
        && gaps.spread() < 0.7 * spread_by_chance
        && !follows_bursts
}

/// A generous estimate of the share of windows of this length that get no tuple. It is all of them
/// once lulls are as long as a window, and below that it falls as it does for Poisson arrivals.
pub(super) fn most_empty(total: &Activity, window_ns: f64) -> f64 {
    (2.0 * (1.0 - window_ns / total.arrival_gap_ns.lull())).exp().min(1.0)
}

fn length_ms(total: &Activity, slide_ms: Option<f64>) -> f64 {
    let gaps = total.firing_gap_ns;
    // An empty window does not fire, so a gap is a geometric number of windows, and its spread is
    // the share of empty ones. Lateness adds to the spread too, but only lulls can empty a window.
    let empty = gaps.spread().min(most_empty(total, gaps.mean()));
    let measured = gaps.mean() / 1e6 * (1.0 - empty).max(0.01);
    // A window over event time fires more often than it is set to while old data is replayed.
    slide_ms.filter(|&slide| gaps.mean() / 1e6 > 0.7 * slide).unwrap_or(measured)
}
