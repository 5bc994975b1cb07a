//! A table of nodes to a tree. Its columns are the keys of a node.

use super::sheet::{Cell, MAX_TITLE_ROWS, Sheet, key_of, overflow};
use super::tree::{Fault, MAX_NAMED, Node, Parsed};
use crate::model::diagnostic::{MAX_DIAGNOSTICS, quoted, suggestion};
use crate::model::document::named;
use edgedag_core::wire::schema::nodes::KEYS;

/// What else the column of names may be called.
const NAME_HEADERS: [&str; 5] = ["node", "host", "hostname", "host_name", "node_name"];

/// Whether a text that has no telling file name is such a table.
pub(super) fn is_inventory(text: &str) -> bool {
    let is_header = |line: &str| {
        !line.contains([':', '{', '#'])
            && line.contains([',', ';', '\t', '|'])
            && key_of(line).split('_').any(|word| word == "mips")
    };
    text.lines()
        .take(MAX_TITLE_ROWS)
        .take_while(|line| line.len() < 4096 && !line.trim_start().starts_with(['{', '[', '-']))
        .any(is_header)
}

/// The keys of a node. On the wire, its resources have a section of their own.
fn keys() -> impl Iterator<Item = &'static str> {
    KEYS.iter().copied().chain(["resources"])
}

fn known(header: &str) -> Option<&'static str> {
    let word = key_of(header).replace('_', "");
    keys().find(|key| key.chars().filter(|&c| c != '_').eq(word.chars()))
}

/// An inventory has columns of its own, so only one that looks like a slip is a fault.
fn is_slip(header: &str) -> bool {
    let word = key_of(header);
    let stem = |key: &str| key.rsplit_once('_').map_or(key, |(stem, _)| stem).to_owned();
    let is_near = |key: &str| {
        strsim::osa_distance(&word, key) <= if word.len() < 7 { 1 } else { 2 }
            || key.starts_with(&format!("{word}_"))
            || key.len() > 8 && stem(&word) == stem(key) && stem(key).len() > 5
    };
    word.len() >= 4 && keys().any(is_near)
}

/// The key of each column, if it has one.
fn columns(header: &[Cell], parsed: &mut Parsed) -> Vec<Option<&'static str>> {
    let mut keys: Vec<_> = header.iter().map(|cell| known(&cell.text)).collect();
    let named_otherwise =
        header.iter().position(|cell| NAME_HEADERS.contains(&&*key_of(&cell.text)));
    if let Some(column) = named_otherwise.filter(|_| !keys.contains(&Some("name"))) {
        keys[column] = Some("name");
    }
    let unknown =
        header.iter().zip(&keys).filter(|(cell, key)| key.is_none() && !cell.text.is_empty());
    for (cell, _) in unknown.take(MAX_DIAGNOSTICS) {
        let hint = suggestion(&key_of(&cell.text), self::keys());
        match is_slip(&cell.text)
            && !keys.iter().flatten().any(|key| hint.ends_with(&format!("\"{key}\"?")))
        {
            true => parsed.faults.push(Fault::new(
                cell.offset,
                format!("unknown column {}{hint}", quoted(&cell.text)),
            )),
            false => parsed.warnings.push(Fault::new(
                cell.offset,
                format!("the column {} is no key of a node, and is ignored", quoted(&cell.text)),
            )),
        }
    }
    keys
}

fn is_figure(key: &str) -> bool {
    !matches!(key, "name" | "site" | "tags" | "resources")
}

pub(super) fn parse(text: &str) -> Result<Parsed<'static>, Fault> {
    let mut sheet = Sheet::read(text, MAX_NAMED)?;
    let is_header =
        |row: &Vec<Cell>| row.iter().filter(|cell| known(&cell.text).is_some()).count() >= 2;
    let first = sheet.rows.iter().take(MAX_TITLE_ROWS).position(is_header).ok_or_else(|| {
        Fault::new(0, "no row is the header of a table of nodes, which needs the columns name, mips, bandwidth_in_mbps and bandwidth_out_mbps")
    })?;
    let mut parsed = Parsed::from(Node::list(0, []));
    let keys = columns(&sheet.rows[first], &mut parsed);
    let absent: Vec<_> =
        KEYS[..4].iter().filter(|key| !keys.contains(&Some(key))).copied().collect();
    if !absent.is_empty() {
        parsed.faults.push(Fault::new(
            sheet.rows[first][0].offset,
            format!("the table lacks the column(s) {}", absent.join(", ")),
        ));
        sheet.rows.truncate(first + 1);
    }
    sheet.learn_mark(|row, column| {
        row > first && keys.get(column).copied().flatten().is_some_and(is_figure)
    });
    let mut nodes = Vec::new();
    // Pages that were pasted together repeat the header.
    for row in sheet.rows[first + 1..]
        .iter()
        .filter(|row| !is_header(row) && !row[0].text.starts_with("# "))
    {
        let cells = keys.iter().zip(row).filter_map(|(key, cell)| Some(((*key)?, cell))).filter(
            |(key, cell)| {
                !cell.text.is_empty()
                    && (*key == "name" || *key == "site" && cell.text != "-" || !cell.is_blank())
            },
        );
        let name = cells.clone().find(|(key, _)| *key == "name").map_or("", |(_, cell)| &cell.text);
        parsed.faults.extend(overflow(row, keys.len()));
        let entries = cells.map(|(key, cell)| {
            let value = match key {
                "tags" => return (key, Node::names(cell.offset, &cell.text)),
                "resources" => return (key, Node::figures(cell.offset, &cell.text)),
                _ if !is_figure(key) => cell.text.clone(),
                _ => figure(&sheet, key, cell).unwrap_or_else(|cause| {
                    parsed.faults.push(Fault::new(
                        cell.offset,
                        format!("{}: `{key}` {cause}", named("node", name)),
                    ));
                    "1".into()
                }),
            };
            (key, Node::scalar(cell.offset, value))
        });
        nodes.push(Node::map(row[0].offset, entries.collect::<Vec<_>>()));
        parsed.faults.truncate(MAX_DIAGNOSTICS + 1);
    }
    parsed.root = Node::map(0, [("nodes", Node::list(0, nodes))]);
    Ok(parsed)
}

fn figure(sheet: &Sheet, key: &str, cell: &Cell) -> Result<String, String> {
    let (value, unit) = sheet.number(cell)?;
    if unit.is_empty() || key.rsplit('_').next() == Some(&unit) {
        return Ok(value.to_string());
    }
    Err(format!("is {}, which is not in the unit of its column", quoted(&cell.text)))
}
