//! The speed, cores and memory of this machine.

use crate::console;
use edgedag_host::document::Node;
use edgedag_host::significant;
use std::hint::black_box;
use std::time::{Duration, Instant};
use sysinfo::System;

const TABLE_WORDS: usize = 1 << 14;
const STEPS: u32 = 50_000;
/// What one step counts as on any machine. It defines the unit, so it must never change.
const INSTRUCTIONS_PER_STEP: f64 = 24.0;

/// Hashing, table lookups and unpredictable choices, as in parsing and aggregating records.
fn work(table: &mut [u32; TABLE_WORDS], mut state: u32) -> u32 {
    for _ in 0..STEPS {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        let entry = &mut table[state as usize % TABLE_WORDS];
        *entry = if *entry & 4 == 0 {
            entry.wrapping_mul(31) ^ state
        } else {
            entry.rotate_left(7).wrapping_add(state)
        };
    }
    state
}

fn mips_for(time: Duration, table: &mut [u32; TABLE_WORDS]) -> f64 {
    let (started, mut state, mut steps) = (Instant::now(), 1, 0.0);
    while steps == 0.0 || started.elapsed() < time {
        state = work(black_box(table), black_box(state));
        steps += f64::from(STEPS);
    }
    steps * INSTRUCTIONS_PER_STEP / 1e6 / started.elapsed().as_secs_f64()
}

/// One core's speed in the last third of `time`, with all of them busy.
fn sustained_mips(cores: usize, time: Duration) -> f64 {
    console::note(format_args!("Loading {cores} core(s) for {time:?}."));
    let thirds = || {
        let mut table = Box::new([0; TABLE_WORDS]);
        [(); 3].map(|()| mips_for(time / 3, &mut table))
    };
    let speeds: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..cores).map(|_| scope.spawn(thirds)).collect();
        threads.into_iter().filter_map(|thread| thread.join().ok()).collect()
    });
    let [first, last] =
        [0, 2].map(|third| speeds.iter().map(|core| core[third]).sum::<f64>() / cores as f64);
    if last < 0.9 * first {
        console::note(format_args!(
            "warning: it slowed from {first:.0} to {last:.0} MIPS, and may slow further; raise --cpu-time"
        ));
    }
    significant(last)
}

pub fn describe(name: Option<&str>, mips: Option<u32>, time: Duration) -> Node {
    let name =
        name.map(str::to_owned).or_else(System::host_name).unwrap_or_else(|| "localhost".into());
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut system = System::new();
    system.refresh_memory();
    let bytes = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    let mut node = Node::assumed(&name);
    node.mips = mips.map_or_else(|| sustained_mips(cores, time), f64::from);
    node.cores = Some(cores as u32);
    node.memory_mb = Some((bytes >> 20) as f64).filter(|&mb| mb > 0.0);
    node
}
