//! Sequences of C calls, in any order and with any figures. None may find a bug or touch memory that
//! is not its own, and the handle must still work afterwards.
#![no_main]

use arbitrary::{Result, Unstructured};
use edgedag::*;
use std::ptr::{null, null_mut};

const GOLDEN: &[u8] = include_bytes!("../../golden/problem-v1.postcard");
const PLAN: &[u8] = include_bytes!("../../golden/plan-v1.postcard");
const FIGURES: [f64; 16] = [
    0.0,
    1.0,
    1000.0,
    0.5,
    20.0,
    3.0,
    1e-12,
    1e-6,
    1e-4,
    1e-3,
    1e6,
    1e7,
    1e9,
    1e10,
    -1.0,
    f64::NAN,
];

fn index(u: &mut Unstructured) -> Result<u32> {
    u.choose(&[0, 0, 0, 1, 1, 2, 3, 4, 7, 70_000, EDGEDAG_NONE]).copied()
}

/// A struct of `whole` small integers after its size, and then figures or, if `counts`, integers.
fn drawn<T: bytemuck::Pod>(u: &mut Unstructured, whole: usize, counts: bool) -> Result<T> {
    let mut bytes = (size_of::<T>() as u32).to_ne_bytes().to_vec();
    for _ in 0..whole {
        bytes.extend(index(u)?.to_ne_bytes());
    }
    while bytes.len() < size_of::<T>() {
        bytes.extend(if counts {
            u64::from(u.arbitrary::<u8>()? / 32).to_ne_bytes()
        } else {
            u.choose(&FIGURES)?.to_ne_bytes()
        });
    }
    Ok(bytemuck::pod_read_unaligned(&bytes[..size_of::<T>()]))
}

fn link(u: &mut Unstructured) -> Result<edgedag_link> {
    Ok(edgedag_link { no_transit: index(u)?, reserved: 0, ..drawn(u, 3, false)? })
}

fn output<T: bytemuck::Pod>() -> T {
    drawn(&mut Unstructured::new(&[]), 1, true).expect("no input is needed")
}

fn call(
    u: &mut Unstructured,
    engine: *mut edgedag_engine,
    placement: &mut Vec<u32>,
) -> Result<edgedag_result> {
    let (at, count, mut length) = (placement.as_mut_ptr(), placement.len(), 0);
    // SAFETY: every pointer is null or to a live value of the length given.
    Ok(unsafe {
        match u.int_in_range(0..=24)? {
            0 => edgedag_begin(engine, &drawn(u, 11, true)?),
            1 => {
                let roomy = edgedag_sizes {
                    nodes: 4,
                    sites: 3,
                    links: 4,
                    operators: 5,
                    extra_replicas: 12,
                    streams: 8,
                    pins: 4,
                    compact: 1,
                    ..edgedag_sizes { size: 48, ..bytemuck::Zeroable::zeroed() }
                };
                edgedag_begin(engine, &roomy)
            }
            2 => edgedag_add_sites(engine, &drawn(u, 1, false)?, 1),
            3 => edgedag_add_nodes(
                engine,
                &edgedag_node { tags: index(u)?.into(), ..drawn(u, 3, false)? },
                1,
            ),
            4 => edgedag_add_links(engine, &link(u)?, 1),
            5 => edgedag_add_operators(
                engine,
                &edgedag_operator { tags: index(u)?.into(), ..drawn(u, 7, false)? },
                1,
            ),
            6 => edgedag_add_streams(engine, &drawn(u, 3, false)?, 1),
            7 => edgedag_add_pin(engine, index(u)?, index(u)?),
            8 => edgedag_set_runtime(engine, &drawn(u, 1, false)?),
            9 => edgedag_finish(engine, index(u)?),
            10 => edgedag_load(
                engine,
                GOLDEN.as_ptr(),
                GOLDEN.len() - usize::from(u.ratio(1, 9)?),
                index(u)?,
            ),
            11 => edgedag_set_rate(engine, index(u)?, *u.choose(&FIGURES)?),
            12 => edgedag_set_node(engine, index(u)?, &drawn(u, 3, false)?),
            13 => edgedag_set_site(engine, index(u)?, &drawn(u, 1, false)?),
            14 => edgedag_set_link(engine, &link(u)?),
            15 => edgedag_set_model(engine, index(u)?),
            16 => {
                let result = edgedag_replicas(engine, EDGEDAG_NONE, null_mut(), &mut length);
                *placement = (0..length).map(|_| index(u)).collect::<Result<_>>()?;
                result
            }
            17 => {
                let options = edgedag_search_options {
                    evaluations: u.arbitrary::<u8>()?.into(),
                    keep: index(u)?,
                    ..drawn(u, 1, true)?
                };
                edgedag_start_search(engine, &options, at, if u.arbitrary()? { count } else { 0 })
            }
            18 => edgedag_start_simulation(engine, null(), at, count),
            19 => edgedag_check(engine, at, count, &mut output()),
            20 => edgedag_step(engine, u64::from(u.arbitrary::<u8>()?).pow(2) / 4, &mut 0),
            21 => edgedag_read_best(engine, at, count, &mut output()),
            22 => edgedag_read_latency(engine, index(u)?, &mut output()),
            23 => edgedag_read_usage(
                engine,
                index(u)?,
                index(u)? as usize,
                [output(); 3].as_mut_ptr(),
                3,
                &mut length,
            ),
            _ if u.arbitrary()? => {
                edgedag_decode_plan(engine, PLAN.as_ptr(), PLAN.len(), null(), 0, at, count)
            }
            _ => edgedag_encode_plan(engine, [0; 70].as_mut_ptr(), 70, &mut length),
        }
    })
}

fn run(u: &mut Unstructured) -> Result<()> {
    let words = *u.choose(&[8192, 8192, 2400, 1200, 900, 64])?;
    let (mut workspace, mut engine, mut placement) = (vec![0u64; words], null_mut(), Vec::new());
    // SAFETY: the workspace outlives the handle, and the other pointers are to live values.
    unsafe {
        assert_eq!(edgedag_init(workspace.as_mut_ptr().cast(), words * 8, &mut engine), EDGEDAG_OK);
        for _ in 0..64 {
            let (result, mut error) = (call(u, engine, &mut placement)?, output::<edgedag_error>());
            assert_eq!(edgedag_last_error(engine, &mut error), EDGEDAG_OK);
            assert!(
                result == EDGEDAG_OK || result == error.code && result != EDGEDAG_ERROR_INTERNAL
            );
            assert!(result != EDGEDAG_ERROR_WORKSPACE_TOO_SMALL || error.needed > words as u64 * 8);
            if u.is_empty() {
                break;
            }
        }
        assert!(
            words < 8192 || edgedag_load(engine, GOLDEN.as_ptr(), GOLDEN.len(), 0) == EDGEDAG_OK
        );
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = run(&mut Unstructured::new(bytes));
});
