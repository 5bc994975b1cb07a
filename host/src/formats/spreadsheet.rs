//! A plan's placement and loads as CSV tables.

use crate::{Plan, Problem};
use std::collections::HashMap;

const NODE_LOADS: [(&str, &str); 4] = [
    ("mips", "node_cpu"),
    ("memory_mb", "node_memory"),
    ("bandwidth_in_mbps", "node_downlink"),
    ("bandwidth_out_mbps", "node_uplink"),
];
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Whether a spreadsheet might take it for a formula, a number, a truth value or a date such as `mar1`.
fn is_ambiguous(name: &str) -> bool {
    let lower = name.to_lowercase();
    let (word, rest) =
        lower.split_at(lower.find(|one: char| !one.is_alphabetic()).unwrap_or(lower.len()));
    let is_month = word.len() >= 3 && MONTHS.iter().any(|month| month.starts_with(word));
    word.is_empty()
        || ["true", "false"].contains(&lower.trim_end())
        || is_month && !rest.is_empty() && !rest.contains(char::is_alphabetic)
}

/// An apostrophe in front is how spreadsheets mark a text.
fn text(name: Option<&str>) -> String {
    name.map_or(String::new(), |name| {
        format!("{}{name}", if is_ambiguous(name) { "'" } else { "" })
    })
}

fn number(value: Option<f64>) -> String {
    value.map_or(String::new(), |value| value.to_string())
}

fn table(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let lines = std::iter::once(header.iter().map(|title| title.to_string()).collect()).chain(rows);
    for line in lines {
        writer.write_record(line).expect("rows have the header's length, and memory cannot fail");
    }
    let bytes = writer.into_inner().expect("memory cannot fail");
    // Without a byte-order mark, Excel takes UTF-8 for the system's own encoding.
    if bytes.is_ascii() { bytes } else { ["\u{feff}".as_bytes(), &bytes].concat() }
}

impl Plan {
    /// A row for each replica, with the fractions of its own time and of its node's resources that are in use.
    #[doc(hidden)]
    pub fn placement_table(&self, problem: &Problem) -> Vec<u8> {
        let shares: HashMap<_, _> = self
            .utilisation
            .iter()
            .filter_map(|one| {
                let owner = one.operator.as_deref().or(one.node.as_deref())?;
                Some(((owner, one.replica, one.resource), one.utilisation))
            })
            .collect();
        let (document, names) = (problem.document(), &problem.names);
        let row = |operator: &str, replica: usize, node: &str| {
            let stated =
                names.operators.find(operator).map(|index| &document.operators[index as usize]);
            let machine = names.nodes.find(node).map(|index| &document.nodes[index as usize]);
            let standby =
                self.standby.get(operator).and_then(|nodes| nodes.get(replica)?.as_deref());
            let share = |key| number(shares.get(&key).copied().flatten());
            let own = [
                text(Some(operator)),
                replica.to_string(),
                text(Some(node)),
                text(machine.and_then(|machine| machine.site.as_deref())),
                text(stated.and_then(|stated| stated.application.as_deref())),
                text(standby),
                share((operator, Some(replica as u32), "busy")),
            ];
            own.into_iter()
                .chain(NODE_LOADS.map(|(resource, _)| share((node, None, resource))))
                .collect()
        };
        let rows: Vec<_> = self
            .placement
            .iter()
            .flat_map(|(operator, nodes)| nodes.iter().enumerate().map(move |one| (operator, one)))
            .map(|(operator, (replica, node))| row(operator, replica, node))
            .collect();
        let own = ["operator", "replica", "node", "site", "application", "standby", "busy"];
        table(&[&own[..], &NODE_LOADS.map(|(_, title)| title)].concat(), rows.into_iter())
    }

    /// A row for each resource in use, the fullest first.
    #[doc(hidden)]
    pub fn loads_table(&self) -> Vec<u8> {
        let mut loads: Vec<_> = self.utilisation.iter().collect();
        loads.sort_by(|one, other| other.share().total_cmp(&one.share()));
        let rows = loads.into_iter().map(|usage| {
            let link = usage.link.as_ref();
            let [node, site, from, to, operator] = [
                usage.node.as_deref(),
                usage.site.as_deref(),
                link.map(|link| &*link.from),
                link.map(|link| &*link.to),
                usage.operator.as_deref(),
            ]
            .map(text);
            let [replica, needed, available, utilisation] = [
                usage.replica.map(f64::from),
                Some(usage.needed),
                usage.available,
                usage.utilisation,
            ]
            .map(number);
            let resource = text(usage.name.as_deref().or(Some(usage.resource)));
            vec![node, site, from, to, operator, replica, resource, needed, available, utilisation]
        });
        let header = [
            "node",
            "site",
            "link_from",
            "link_to",
            "operator",
            "replica",
            "resource",
            "needed",
            "available",
            "utilisation",
        ];
        table(&header, rows)
    }
}
