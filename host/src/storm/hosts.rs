//! Supervisors report their canonical host name, such as `pi.lan`, where people write `pi`.

use std::net::IpAddr;

/// Whether `short` is `long` without its domain. An address has no domain.
fn abbreviates(short: &str, long: &str) -> bool {
    let is_prefix = long.get(..short.len()).is_some_and(|start| start.eq_ignore_ascii_case(short));
    is_prefix && long[short.len()..].starts_with('.') && long.parse::<IpAddr>().is_err()
}

/// The candidate that is spelt as `name`, or else the only one that differs from it just in case
/// or by a domain.
pub(crate) fn find_host<'c>(
    name: &str,
    candidates: impl IntoIterator<Item = &'c str>,
) -> Option<&'c str> {
    let is_alike = |host: &&str| {
        host.eq_ignore_ascii_case(name) || abbreviates(name, host) || abbreviates(host, name)
    };
    let alike: Vec<_> = candidates.into_iter().filter(is_alike).collect();
    match alike[..] {
        [only] => Some(only),
        _ => alike.into_iter().find(|&host| host == name),
    }
}

#[cfg(test)]
mod tests {
    use super::find_host;

    #[test]
    fn a_short_name_matches_only_where_that_is_clear() {
        assert_eq!(find_host("pi", ["pi2.lan", "PI.lan"]), Some("PI.lan"));
        assert_eq!(find_host("pi.lan", ["pi", "vm"]), Some("pi"));
        assert_eq!(find_host("pi", ["pi.lan", "pi"]), Some("pi"));
        assert_eq!(find_host("pi", ["pi.lan", "pi.farm"]), None);
        assert_eq!(find_host("pi.farm", ["pi.lan"]), None);
        assert_eq!(find_host("10", ["10.0.0.1"]), None);
    }
}
