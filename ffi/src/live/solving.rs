//! Searching from the plan that runs, and then keeping the result or going back.

use super::handle::{edgedag_live, with};
use crate::boundary;
use crate::codes::*;
use crate::planner::time_used;
use crate::planner_types::edgedag_clock;
use core::ffi::c_void;
use edgedag_core::Step;
use edgedag_core::planner::STEP;

/// Does about `budget` units of a search from the plan that runs, and sets `done` to 1 once it has a plan.
/// The first call after an edit, a commit or a rollback begins the search. `time_used` is the fraction of
/// your time that has passed, by which the search paces itself: at 1 it ends with what it has, though
/// setting up still takes its steps. If that stays 0, the plan depends on neither the machine nor the
/// budget. Until `done`, edits are out of order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_live_step(
    live: *mut edgedag_live,
    budget: u64,
    time_used: f32,
    done: *mut u32,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(live, |state| {
            boundary::check(done)?;
            // NaN would never count as the end.
            let clock = if time_used.is_nan() { 1.0 } else { time_used };
            Ok(boundary::put(done, (state.step(budget, clock)? == Step::Done).into())?)
        })
    }
}

/// Steps to the end, with the time that `clock` gives. Without a clock, the search ends by itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_live_solve(
    live: *mut edgedag_live,
    clock: edgedag_clock,
    context: *mut c_void,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        let (mut result, mut done) = (EDGEDAG_OK, 0);
        while result == EDGEDAG_OK && done == 0 {
            result = edgedag_live_step(live, STEP, time_used(clock, context), &mut done);
        }
        result
    }
}

/// Keeps all edits. If a plan has been found since the last of them, it is the one that runs from now on,
/// feasible or not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_live_commit(live: *mut edgedag_live) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(live, |state| {
            if let Ok((catalog, Some(plan))) = state.plan() {
                plan.commit(catalog)?;
            }
            state.edit(|catalog| {
                catalog.commit();
                Ok(())
            })
        })
    }
}

/// Undoes all edits since the last commit, and ends any search. What was removed has its id again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_live_rollback(live: *mut edgedag_live) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(live, |state| {
            state.rollback();
            Ok(())
        })
    }
}
