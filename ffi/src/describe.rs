//! Describing a problem, and changing its figures afterwards.

use crate::boundary::{self, Growable, Outcome, read};
use crate::codes::edgedag_result;
use crate::convert;
use crate::handle::{edgedag_engine, with};
use crate::inputs::*;
use edgedag_core::{Builder, Error, Item, NodeId, OperatorId, SiteId};

/// Starts a new description, dropping any problem that the handle had. Add sites, nodes, links,
/// operators, pins and streams, each after what it refers to, and then call `edgedag_finish`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_begin(
    engine: *mut edgedag_engine,
    sizes: *const edgedag_sizes,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe { with(engine, |handle| handle.begin(&read(sizes)?)) }
}

unsafe fn add_each<T: Growable>(
    engine: *mut edgedag_engine,
    array: *const T,
    count: usize,
    add: fn(&mut Builder, &T) -> Outcome,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(engine, |handle| {
            let builder = handle.builder()?;
            (0..count).try_for_each(|index| add(builder, &boundary::read_at(array, index)?))
        })
    }
}

/// Adds sites. In this and the like calls, the first element's `size` stands for all, and if an
/// element is refused, those before it stay added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_add_sites(
    engine: *mut edgedag_engine,
    sites: *const edgedag_site,
    count: usize,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        add_each(engine, sites, count, |builder, site| {
            Ok(builder.add_site(&convert::site(site)?).map(drop)?)
        })
    }
}

/// Adds nodes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_add_nodes(
    engine: *mut edgedag_engine,
    nodes: *const edgedag_node,
    count: usize,
) -> edgedag_result {
    let add = |builder: &mut Builder, node: &_| {
        Ok(builder.add_node(&convert::node(node, builder.added().sites > 0)).map(drop)?)
    };
    // SAFETY: the header's contract for pointers.
    unsafe { add_each(engine, nodes, count, add) }
}

/// Adds links.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_add_links(
    engine: *mut edgedag_engine,
    links: *const edgedag_link,
    count: usize,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        add_each(engine, links, count, |builder, link| Ok(builder.add_link(&convert::link(link)?)?))
    }
}

/// Adds operators.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_add_operators(
    engine: *mut edgedag_engine,
    operators: *const edgedag_operator,
    count: usize,
) -> edgedag_result {
    let add = |builder: &mut Builder, operator: &_| {
        Ok(builder.add_operator(&convert::operator(operator)?).map(drop)?)
    };
    // SAFETY: the header's contract for pointers.
    unsafe { add_each(engine, operators, count, add) }
}

/// Adds streams.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_add_streams(
    engine: *mut edgedag_engine,
    streams: *const edgedag_stream,
    count: usize,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        add_each(engine, streams, count, |builder, stream| {
            Ok(builder.add_stream(&convert::stream(stream)?).map(drop)?)
        })
    }
}

/// Adds a node to the only ones on which an operator may run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_add_pin(
    engine: *mut edgedag_engine,
    operator_index: u32,
    node: u32,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(engine, |handle| {
            Ok(handle.builder()?.add_pin(OperatorId(operator_index), NodeId(node))?)
        })
    }
}

/// Makes an operator run `factor` times as fast on a node that has the tag of bit number `tag`. Of up to
/// eight, the largest counts. It needs `dynamics` in `edgedag_sizes`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_add_speedup(
    engine: *mut edgedag_engine,
    operator_index: u32,
    tag: u32,
    factor: f64,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(engine, |handle| {
            Ok(handle.builder()?.add_speedup(OperatorId(operator_index), tag, factor)?)
        })
    }
}

/// Sets the stream engine's overheads, before `edgedag_finish`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_set_runtime(
    engine: *mut edgedag_engine,
    runtime: *const edgedag_runtime,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        add_each(engine, runtime, 1, |builder, runtime| {
            Ok(builder.set_runtime(&convert::runtime(runtime)?)?)
        })
    }
}

/// Checks the description as a whole and prices it under an `EDGEDAG_MODEL_`. If it is refused,
/// more may be added and this tried again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_finish(engine: *mut edgedag_engine, model: u32) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe { with(engine, |handle| handle.finish(convert::model(model)?)) }
}

/// Where an operator's replicas stand in a placement. With `EDGEDAG_NONE`, `count` is the length
/// of a whole placement. `first` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_replicas(
    engine: *mut edgedag_engine,
    operator_index: u32,
    first: *mut usize,
    count: *mut usize,
) -> edgedag_result {
    let operator = OperatorId(operator_index);
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(engine, |handle| {
            let problem = handle.problem()?;
            let replicas = if operator_index == EDGEDAG_NONE {
                Some(0..problem.replica_count())
            } else {
                problem.replicas_of(operator)
            };
            let replicas = replicas.ok_or(Error::Unknown(Item::Operator(operator)))?;
            boundary::check(count)?;
            if !first.is_null() {
                boundary::put(first, replicas.start)?;
            }
            boundary::put(count, replicas.len())
        })
    }
}

/// Changes the rate of a source. In this and the like calls, a refused change leaves the problem
/// as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_set_rate(
    engine: *mut edgedag_engine,
    source: u32,
    rate_per_s: f64,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(engine, |handle| Ok(handle.problem_mut()?.set_rate(OperatorId(source), rate_per_s)?))
    }
}

/// Replaces all the figures of a node.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_set_node(
    engine: *mut edgedag_engine,
    index: u32,
    node: *const edgedag_node,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(engine, |handle| {
            let node = convert::node(&read(node)?, handle.problem()?.site_count() > 0);
            Ok(handle.problem_mut()?.set_node(NodeId(index), &node)?)
        })
    }
}

/// Replaces the limits of a site.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_set_site(
    engine: *mut edgedag_engine,
    index: u32,
    site: *const edgedag_site,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(engine, |handle| {
            Ok(handle.problem_mut()?.set_site(SiteId(index), &convert::site(&read(site)?)?)?)
        })
    }
}

/// Replaces the figures of the link that has the same ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_set_link(
    engine: *mut edgedag_engine,
    link: *const edgedag_link,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with(engine, |handle| Ok(handle.problem_mut()?.set_link(&convert::link(&read(link)?)?)?))
    }
}

/// Prices the problem under another `EDGEDAG_MODEL_`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edgedag_set_model(
    engine: *mut edgedag_engine,
    model: u32,
) -> edgedag_result {
    // SAFETY: the header's contract for pointers.
    unsafe { with(engine, |handle| Ok(handle.problem_mut()?.set_model(convert::model(model)?)?)) }
}
