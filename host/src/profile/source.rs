//! A source's rate, how it spaces its messages, and how many of them may await their ack.

use super::component::Component;
use super::draft::{Draft, figure};
use super::record::Activity;
use crate::model::document::Arrivals;
use crate::storm::is_upkeep_stream;

/// Even gaps have a spread of 0, and those of Poisson arrivals have 1.
const MAX_EVEN_SPREAD: f64 = 0.4;
const MIN_BURSTY_SPREAD: f64 = 3.0;

/// Poisson arrivals fall into chance bursts, of 1.3 on average.
const MIN_MEAN_BURST: f64 = 1.7;
const MAX_BURST: f64 = 1e5;

/// With fewer spans than this, Poisson arrivals would too often be steady by chance.
const MIN_SPANS: f64 = 6.0;

/// A thread that waits this share of its time for a core is often late.
const MIN_CONTENDED_SHARE: f64 = 0.05;

/// A busy machine does not often hold a source up for this long, so such pauses are its own.
const MIN_PAUSE_NS: f64 = 250e6;

pub(super) fn describe(source: &Component, draft: &mut Draft) {
    let is_even = source.executors.iter().all(|executor| is_periodic(&executor.activity));
    let bursts = bursts(&source.total).filter(|_| !is_even);
    let is_even = bursts.map_or(is_even, |(_, are_even)| are_even);
    let arrivals = if is_even { Arrivals::Periodic } else { Arrivals::Poisson };
    let paced = draft.set_rate(source.name, source.rate(Activity::firings), Some(arrivals));
    paced
        .into_iter()
        .for_each(|paced| paced.burst = bursts.and_then(|(size, _)| figure(size.min(MAX_BURST))));
    if source.is_coordinated() {
        draft.note(
            source.name,
            "it emits a batch whenever Trident asks for one, so its rate depends on the placement; \
             how long data waits for its batch cannot be learned, and is not in the latency",
        );
    } else {
        set_max_pending(source, draft);
    }
}

/// The size of the burst that a typical message is in, and whether the bursts are evenly spaced.
fn bursts(activity: &Activity) -> Option<(f64, bool)> {
    let (spread, sizes) = (activity.firing_gap_ns.spread(), activity.burst_firings);
    if sizes.count() == 0.0 {
        // Older records have only the gaps. Poisson bursts of this size would spread them as much.
        return (spread > MIN_BURSTY_SPREAD).then_some(((spread + 1.0) / 2.0, false));
    }
    let are_even = activity.burst_gap_ns.spread() < MAX_EVEN_SPREAD;
    (sizes.mean() > MIN_MEAN_BURST).then_some((sizes.lull(), are_even))
}

/// A busy machine makes a periodic source late, so uneven gaps alone do not prove it random.
fn is_periodic(activity: &Activity) -> bool {
    let (gaps, span_ns) = (activity.firing_gap_ns, activity.span_ns);
    if gaps.spread() < MAX_EVEN_SPREAD {
        return true;
    }
    let has_pauses = gaps.spread() > MIN_BURSTY_SPREAD && gaps.lull() > MIN_PAUSE_NS;
    if has_pauses || activity.throttled_ns > 0.5 * span_ns {
        return false;
    }
    let is_contended = activity.run_queue_ns > MIN_CONTENDED_SHARE * span_ns;
    // Waiting for a core is no part of the time blocked, so a fixed sleep stays even under load.
    let sleeps_evenly = activity.blocked_ns() > 0.5 * (span_ns - activity.run_queue_ns)
        && activity.firing_blocked_ns.spread() < MAX_EVEN_SPREAD;
    // Of the gaps between Poisson arrivals, under 40% are even.
    let (steady, even) = (activity.steady_spans, activity.even_gaps.share());
    let is_seldom_late = even > 0.8;
    // Bursts that come on a schedule are the source's own, unless it had to wait for a core.
    let keeps_schedule =
        steady.tested() >= MIN_SPANS && steady.share() > 0.5 && (is_contended || even > 0.5);
    sleeps_evenly || is_seldom_late || keeps_schedule
}

fn set_max_pending(source: &Component, draft: &mut Draft) {
    // Trident's spouts for DRPC send coordination too, and each of those tuples counts as pending.
    let is_trident = (source.total.outputs.iter())
        .any(|output| is_upkeep_stream(&output.stream) && !output.is_acks());
    let is_limited_in_messages = source.total.acks() > 0.0 && !is_trident;
    let operator = draft.operator(source.name);
    match source.header().max_pending {
        Some(of_task) => {
            let limit = of_task * source.tasks();
            operator.max_pending = (is_limited_in_messages && limit > 0.0).then_some(limit);
        }
        None if is_limited_in_messages && operator.max_pending.is_none() => draft.note(
            source.name,
            "its records do not say whether `topology.max.spout.pending` is set; if it is, give \
             `max_pending`, and know that the limit may have held its rate down",
        ),
        None => {}
    }
}
