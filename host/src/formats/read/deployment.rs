//! The thesis's form of a plan: one `host operator` pair a line, and one line for each replica.

use super::tree::{Fault, MAX_VALUES, Node};
use indexmap::IndexMap;

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r'])
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// JSON and YAML start with a brace or a key.
pub(super) fn is_deployment(text: &str) -> bool {
    lines(text).next().and_then(|line| line.split_whitespace().next()).is_some_and(|host| {
        !host.contains([':', '{', '[', '"', '%', '`'])
            && !["---", "version", "placement"].contains(&host)
    })
}

pub(super) fn parse(text: &str) -> Result<Node<'_>, Fault> {
    let mut placement = IndexMap::<_, (usize, Vec<_>)>::new();
    for (count, line) in lines(text).enumerate() {
        let offset = line.as_ptr() as usize - text.as_ptr() as usize;
        if count == MAX_VALUES / 2 {
            return Err(Fault::too_many(offset));
        }
        let (host, operator) = line
            .split_once(char::is_whitespace)
            .ok_or_else(|| Fault::new(offset, "a line must be a host and then an operator"))?;
        placement
            .entry(operator.trim_start())
            .or_insert((offset, Vec::new()))
            .1
            .push(Node::scalar(offset, host));
    }
    let placement = placement
        .into_iter()
        .map(|(operator, (offset, hosts))| (operator, Node::list(offset, hosts)));
    Ok(Node::map(0, [("placement", Node::map(0, placement))]))
}
