//! Editing a live scheduler's things, and looking them up.

use super::handle::{edgedag_live, fail, with, with_key};
use super::types::edgedag_id;
use crate::boundary::{self, text};
use crate::codes::*;
use crate::inputs::EDGEDAG_NONE;
use core::ffi::c_char;

/// Adds a thing of an `EDGEDAG_KIND_` that connects nothing, with no keys yet. `name` is UTF-8 and is
/// copied. It must be unique within its kind, or null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_live_add(
    live: *mut edgedag_live,
    kind: u32,
    name: *const c_char,
    id: *mut edgedag_id,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(live, |state| {
            boundary::check(id)?;
            let name = (!name.is_null()).then(|| text(name)).transpose()?;
            Ok(boundary::put(id, state.edit(|catalog| catalog.add(kind, name))?)?)
        })
    }
}

/// Adds a thing of an `EDGEDAG_KIND_` that connects two others. Its "amount" or "factor" starts at 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_live_connect(
    live: *mut edgedag_live,
    kind: u32,
    from: edgedag_id,
    to: edgedag_id,
    id: *mut edgedag_id,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(live, |state| {
            boundary::check(id)?;
            Ok(boundary::put(id, state.edit(|catalog| catalog.connect(kind, from, to))?)?)
        })
    }
}

/// Removes a thing with its connections, a site with its nodes, and an application with its operators.
/// It also drops out of all pins, tags and rules.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_live_remove(
    live: *mut edgedag_live,
    id: edgedag_id,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe { with(live, |state| state.edit(|catalog| catalog.remove(id))) }
}

/// Gives a number to a key, by its name in a problem file. 0 means 0, a flag is 0 or 1, and a choice is
/// the value of its `EDGEDAG_` constant.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_live_set(
    live: *mut edgedag_live,
    id: edgedag_id,
    key: *const c_char,
    value: f64,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with_key(live, key, &mut |state| {
            let key = text(key)?;
            state.edit(|catalog| catalog.set(id, key, value))
        })
    }
}

/// Gives a key the things that it names: one for "site" or "application", and any number for "nodes",
/// "tags", "together" or "apart".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_live_set_ids(
    live: *mut edgedag_live,
    id: edgedag_id,
    key: *const c_char,
    ids: *const edgedag_id,
    count: usize,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with_key(live, key, &mut |state| {
            let (key, ids) = (text(key)?, boundary::slice(ids, count)?);
            state.edit(|catalog| catalog.set_ids(id, key, ids))
        })
    }
}

/// Takes a key's value away, so that its default holds. For a limit, that is no limit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_live_unset(
    live: *mut edgedag_live,
    id: edgedag_id,
    key: *const c_char,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with_key(live, key, &mut |state| {
            let key = text(key)?;
            state.edit(|catalog| catalog.unset(id, key))
        })
    }
}

/// Says where an operator's replicas run now, if that is not where the last commit put them. A node that
/// is gone is `EDGEDAG_NONE`. This is a fact, which no rollback undoes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_live_set_running(
    live: *mut edgedag_live,
    operator_id: edgedag_id,
    nodes: *const edgedag_id,
    count: usize,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(live, |state| {
            let nodes = boundary::slice(nodes, count)?;
            state.edit(|catalog| catalog.set_running(operator_id, nodes))
        })
    }
}

/// Makes the edits that lead to the problem in `bytes`, or those of the change in them. A thing with the
/// same name, or a connection with the same ends, keeps its id and goes on running. If the bytes say what
/// runs, that counts as `edgedag_live_set_running` does, and no rollback undoes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_live_apply(
    live: *mut edgedag_live,
    bytes: *const u8,
    length: usize,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(live, |state| {
            let blob = crate::wire::blob(bytes, length)?;
            state.edit(|catalog| catalog.apply(&blob))
        })
    }
}

/// The number that a key was given. If it has none, the result is `EDGEDAG_ERROR_NO_RESULT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_live_get(
    live: *mut edgedag_live,
    id: edgedag_id,
    key: *const c_char,
    value: *mut f64,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with_key(live, key, &mut |state| match state.catalog.get(id, text(key)?)? {
            Some(number) => Ok(boundary::put(value, number)?),
            None => fail(EDGEDAG_ERROR_NO_RESULT),
        })
    }
}

/// The things that a key names. Here and in the like calls, up to `capacity` are written, and `total` is
/// set to the number in all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_live_get_ids(
    live: *mut edgedag_live,
    id: edgedag_id,
    key: *const c_char,
    ids: *mut edgedag_id,
    capacity: usize,
    total: *mut usize,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with_key(live, key, &mut |state| {
            Ok(boundary::write_numbers(
                &mut state.catalog.get_ids(id, text(key)?)?,
                ids,
                capacity,
                total,
            )?)
        })
    }
}

/// The things of an `EDGEDAG_KIND_`, in the order in which they were added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_live_list(
    live: *mut edgedag_live,
    kind: u32,
    ids: *mut edgedag_id,
    capacity: usize,
    total: *mut usize,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(live, |state| {
            Ok(boundary::write_numbers(&mut state.catalog.list(kind)?, ids, capacity, total)?)
        })
    }
}

/// The thing of an `EDGEDAG_KIND_` that has this name, or `EDGEDAG_NONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_live_find(
    live: *mut edgedag_live,
    kind: u32,
    name: *const c_char,
    id: *mut edgedag_id,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(live, |state| {
            Ok(boundary::put(id, state.catalog.find(kind, text(name)?).unwrap_or(EDGEDAG_NONE))?)
        })
    }
}

/// A thing's name, which may be empty. With `whole` 1, it is as a sentence has it, such as "node gate"
/// or "stream camera -> detect".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_live_name(
    live: *mut edgedag_live,
    id: edgedag_id,
    whole: u32,
    text: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(live, |state| {
            let (name, title) =
                (state.catalog.name(id)?.unwrap_or_default(), state.catalog.title(id));
            let wanted: &dyn core::fmt::Display =
                if crate::convert::flag(whole)? { &title } else { &name };
            Ok(boundary::write_text(wanted, text, capacity, length)?)
        })
    }
}
