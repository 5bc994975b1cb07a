//! A quick part of the sweep that the benchmark `claims` makes.

use edgedag_oracle::try_claims;

#[test]
fn no_claim_is_refuted_and_the_closed_form_is_mostly_close() {
    let trials: Vec<_> = (0..).filter_map(|seed| try_claims(seed, 300_000)).take(8).collect();
    let claims: Vec<_> = trials.iter().flat_map(|trial| &trial.claims).collect();
    assert!(claims.len() >= 16 && claims.iter().all(|claim| !claim.is_refuted), "{claims:?}");
    let close = trials
        .iter()
        .filter(|trial| (trial.closed_form_ms / trial.simulated.mean - 1.0).abs() <= 0.1);
    assert!(close.count() >= 6);
}
