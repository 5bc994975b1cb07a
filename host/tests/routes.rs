//! Chains of links, and `transit`.

mod common;

use common::{MODELS, mean, messages, place, problem};
use edgedag_host::{Format, Problem, Source};

/// 8 Mbit/s go from `farm` to `to`. The way to `cloud` by `mast` is quick and thin, and by `town` slow and wide.
fn two_ways(to: &str, thin: &str, rest: &str) -> Problem {
    problem(
        &["farm-1, site: farm", "mast-1, site: mast", "cloud-1, site: cloud"],
        &[
            "s, rate_per_s: 1000, message_bytes: 1000, nodes: [farm-1]",
            &format!("t, nodes: [{to}-1]"),
        ],
        &["s, to: t"],
        &format!(
            "sites: [{{name: town}}{rest}]\nlinks: [{{from: farm, to: mast, latency_ms: 1, {thin}}}, \
             {{from: mast, to: cloud, latency_ms: 1}}, {{from: farm, to: town, latency_ms: 20}}, \
             {{from: town, to: cloud, latency_ms: 20}}]"
        ),
    )
}

#[test]
fn a_thin_chain_is_named_where_it_breaks_a_limit() {
    let thin_site = ", {name: mast, bandwidth_in_mbps: 5}";
    for (thin, rest) in [("bandwidth_mbps: 5", ""), ("", thin_site)] {
        let plan = place(&two_ways("cloud", thin, rest), MODELS[1]);
        let [message] = messages(&plan)[..] else { panic!("{}", plan.to_json()) };
        assert!(
            message.contains("chain of links, farm -> mast -> cloud, and `transit"),
            "{message}"
        );
    }
    let direct = place(&two_ways("mast", "bandwidth_mbps: 5", ""), MODELS[1]);
    assert_eq!(messages(&direct), ["link farm -> mast: it needs 8 Mbit/s and has 5, 3 short"]);
}

#[test]
fn a_link_without_transit_serves_only_its_own_ends() {
    for model in MODELS {
        let latency = |to, thin| mean(&place(&two_ways(to, thin, ""), model)).round();
        assert_eq!(latency("cloud", "transit: true"), 2.0);
        assert_eq!(latency("cloud", "bandwidth_mbps: 5, transit: false"), 40.0);
        assert_eq!(latency("mast", "transit: false"), 1.0);
    }
}

#[test]
fn transit_survives_postcard() {
    let problem = two_ways("cloud", "transit: false", "");
    let again =
        Problem::read(&Source::new("p.postcard", problem.to_bytes(Format::Postcard))).unwrap();
    assert_eq!(again.document().links, problem.document().links);
}

#[test]
fn transit_between_nodes_gets_a_warning() {
    let link = "links: [{from: a, to: b, transit: false}]";
    let problem = problem(&["a", "b"], &["s, rate_per_s: 1, nodes: [a]"], &[], link);
    assert!(problem.warnings()[0].message.contains("`transit` has no effect"));
}
