//! How long a tuple waits for an idle executor to look at its queue.
//!
//! Nothing wakes an executor when a tuple comes. So each hop takes what is left of the receiver's idle
//! wait, which depends on the topology's wait strategy and on the machine, but not on the placement.

use super::component::{Components, Role};
use super::draft::Draft;
use crate::model::document::Runtime;
use crate::{significant, storm};

/// Fewer waits than this say little of their length.
const MIN_WAITS: f64 = 100.0;

/// Sets the runtime's hops, unless a runtime is given or no idle waits are recorded.
pub(super) fn describe(components: &Components, draft: &mut Draft) {
    let bolts = components.values().filter(|component| component.role == Role::Bolt);
    let waits = bolts.flat_map(|bolt| &bolt.executors).map(|one| one.activity.idle_wait_ns);
    let mut left_ms: Vec<_> =
        waits.filter(|waits| waits.count() >= MIN_WAITS).map(|waits| waits.lull() / 2e6).collect();
    // One pause of a worker stretches the waits of all its executors, so the median stands for them.
    left_ms.sort_by(f64::total_cmp);
    let Some(&local_ms) = left_ms.get(left_ms.len().saturating_sub(1) / 2) else { return };
    draft.document.runtime.get_or_insert(Runtime {
        local_hop_ms: Some(significant(local_ms)),
        hop_ms: Some(significant(local_ms + storm::TRANSFER_WAIT_MS)),
        ..storm::runtime()
    });
}
