//! Reading the plan that a live scheduler has found. An edit, a commit or a rollback ends that plan.

use super::handle::{edgedag_live, fail, with};
use super::types::*;
use crate::boundary;
use crate::codes::*;
use crate::convert;
use crate::outputs::edgedag_usage;
use crate::planner_types::*;
use edgedag_core::Usage;
use edgedag_core::planner::Status;

/// What is known about the plan that was found.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_live_read_outcome(
    live: *mut edgedag_live,
    outcome: *mut edgedag_outcome,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(live, |state| {
            let idle = edgedag_outcome {
                feasible: 1,
                proven: 1,
                status: EDGEDAG_STATUS_OPTIMAL,
                ..bytemuck::Zeroable::zeroed()
            };
            let (catalog, Some(mut plan)) = state.plan()? else {
                return Ok(boundary::write(outcome, &idle)?);
            };
            let mut found = edgedag_outcome::of(plan.planner)?;
            if let Some(end) = plan.planner.found() {
                let status = plan.status(catalog, end.status);
                found.status = status as u32;
                found.proven |= u32::from(status == Status::Infeasible);
            }
            Ok(boundary::write(outcome, &found)?)
        })
    }
}

/// The node of each of an operator's replicas in the plan that was found, or while there is none, in the
/// one that runs. With `standby` 1, it is where each goes if its node is lost. Either may be `EDGEDAG_NONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_live_read_placement(
    live: *mut edgedag_live,
    operator_id: edgedag_id,
    standby: u32,
    nodes: *mut edgedag_id,
    capacity: usize,
    total: *mut usize,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(live, |state| {
            let which = usize::from(convert::flag(standby)?);
            let write = |seats: &mut dyn Iterator<Item = [edgedag_id; 2]>| {
                Ok(boundary::write_numbers(
                    &mut seats.map(|seat| seat[which]),
                    nodes,
                    capacity,
                    total,
                )?)
            };
            if let Ok((_, Some(plan))) = state.plan() {
                return write(&mut plan.placement(operator_id)?);
            }
            write(&mut state.catalog.running(operator_id)?)
        })
    }
}

/// Lists the replicas that start, stop or move, in the manner of `edgedag_read_usage` and with ids for
/// indexes. The operators that you have removed are not among them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_live_read_moves(
    live: *mut edgedag_live,
    skip: usize,
    moves: *mut edgedag_move,
    capacity: usize,
    total: *mut usize,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(live, |state| {
            let plan = state.plan()?.1;
            let found = plan.iter().flat_map(|plan| plan.moves()).map(Into::into);
            Ok(boundary::write_list(found, skip, moves, capacity, total)?)
        })
    }
}

/// Lists what the plan needs of each limit, with those that it breaks last, or with `only_broken` 1, only
/// those. That is as in `edgedag_read_usage`, with ids for indexes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_live_read_usage(
    live: *mut edgedag_live,
    only_broken: u32,
    skip: usize,
    usage: *mut edgedag_usage,
    capacity: usize,
    total: *mut usize,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(live, |state| {
            let write = |found: &mut dyn Iterator<Item = Usage>| {
                boundary::write_list(found.map(Into::into), skip, usage, capacity, total)
            };
            let written = match state.plan()?.1 {
                Some(mut plan) => plan.with_usage(convert::flag(only_broken)?, write),
                None => Ok(write(&mut core::iter::empty())),
            };
            Ok(written.map_err(|refusal| state.counted_from_start(refusal))??)
        })
    }
}

/// Writes an `EDGEDAG_ENCODE_` as postcard bytes, and sets `length`. If `capacity` is too small, the error's
/// `needed` has the length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_live_encode(
    live: *mut edgedag_live,
    what: u32,
    buffer: *mut u8,
    capacity: usize,
    length: *mut usize,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(live, |state| {
            boundary::check(length)?;
            let buffer = boundary::zeroed_slice(buffer, capacity)?;
            let written = match what {
                EDGEDAG_ENCODE_PROBLEM => state.catalog.write_problem(buffer),
                EDGEDAG_ENCODE_CHANGE => state.catalog.write_change(buffer),
                EDGEDAG_ENCODE_PLAN | EDGEDAG_ENCODE_MOVES => {
                    let (catalog, plan) = state.plan()?;
                    catalog.write_plan(plan.as_ref(), what == EDGEDAG_ENCODE_MOVES, buffer)
                }
                _ => return fail(EDGEDAG_ERROR_UNKNOWN_VALUE),
            };
            Ok(boundary::put(length, written?)?)
        })
    }
}
