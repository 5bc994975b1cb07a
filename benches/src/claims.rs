//! Sets the closed form and all that plans claim against long simulations, on drawn problems.
//!
//! usage: claims COUNT [FIRST_SEED]

use edgedag_oracle::try_claims;
use std::collections::BTreeMap;

const EVENTS: u64 = 1_000_000;

fn main() {
    let mut numbers =
        std::env::args().skip(1).map(|word| word.parse::<u64>().expect("a whole number"));
    let (count, first) =
        (numbers.next().expect("usage: claims COUNT [FIRST_SEED]"), numbers.next());
    let trials = (first.unwrap_or(0)..).filter_map(|seed| Some((seed, try_claims(seed, EVENTS)?)));
    let (mut errors, mut claims) = (Vec::new(), BTreeMap::<_, [u32; 2]>::new());
    for (seed, trial) in trials.take(count as usize) {
        let error = trial.closed_form_ms / trial.simulated.mean - 1.0;
        let refuted: Vec<_> =
            trial.claims.iter().filter(|claim| claim.is_refuted).map(|claim| claim.kind).collect();
        if error.abs() > 0.1 || !refuted.is_empty() {
            let problem = serde_json::to_string(&trial.document).expect("a document is JSON");
            eprintln!("seed {seed}: {:+.0}% {refuted:?} {problem}", 100.0 * error);
        }
        errors.push(error.abs());
        for claim in trial.claims {
            let [made, refuted] = claims.entry(claim.kind).or_default();
            (*made, *refuted) = (*made + 1, *refuted + u32::from(claim.is_refuted));
        }
    }
    errors.sort_by(f64::total_cmp);
    let within = errors.partition_point(|&error| error <= 0.1);
    let at = |percent: usize| 100.0 * errors[(errors.len() - 1) * percent / 100];
    println!("The closed form is within 10% for {within} of {count}.");
    println!(
        "Its error is {:.1}% at the median, {:.1}% at the 90th percentile and {:.0}% at worst.",
        at(50),
        at(90),
        at(100)
    );
    claims
        .iter()
        .for_each(|(kind, [made, refuted])| println!("{kind}: {refuted} of {made} refuted"));
}
