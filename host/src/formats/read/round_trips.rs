//! A table of round-trip times: a matrix, or one pair a row.

use super::sheet::{Cell, MAX_TITLE_ROWS, Sheet, key_of, overflow};
use super::tree::Fault;
use crate::model::diagnostic::{MAX_DIAGNOSTICS, quoted};

const FROM: [&str; 4] = ["from", "source", "src", "origin"];
const TO: [&str; 5] = ["to", "destination", "dest", "dst", "target"];
/// The words by which the column of times is known, the most telling first.
const TIMES: [&[&str]; 3] = [
    &["avg", "average", "mean"],
    &["rtt", "round", "roundtrip"],
    &["latency", "ping", "delay", "ms"],
];
const BOTH_WAYS: [&str; 4] = ["rtt", "round", "roundtrip", "ping"];
const EITHER_WAY: [&str; 2] = ["latency", "delay"];
/// What else people tabulate for pairs of places.
const NO_TIMES: [&str; 20] = [
    "cost",
    "costs",
    "price",
    "prices",
    "usd",
    "eur",
    "dollars",
    "bandwidth",
    "throughput",
    "mbps",
    "gbps",
    "kbps",
    "bps",
    "bytes",
    "gb",
    "loss",
    "distance",
    "km",
    "miles",
    "hops",
];
const MAX_MS: f64 = 2e7;

#[derive(Clone, Copy)]
pub(super) struct RoundTrip<'s> {
    pub ends: [&'s Cell; 2],
    pub offset: usize,
    pub ms: f64,
}

/// Rows and columns count from 0.
pub(super) enum Shape {
    /// `shift` is 1 where the header lacks the corner.
    Matrix {
        header: usize,
        shift: usize,
    },
    Pairs {
        header: Option<usize>,
        first: usize,
        columns: [usize; 3],
    },
}

fn ms_per(unit: &str) -> Option<f64> {
    match unit {
        "ms" | "msec" | "millis" | "milliseconds" => Some(1.0),
        "s" | "sec" | "seconds" => Some(1e3),
        "us" | "µs" | "μs" | "microseconds" => Some(1e-3),
        _ => None,
    }
}

fn has_word(cell: &Cell, words: &[&str]) -> bool {
    key_of(&cell.text).split('_').any(|word| words.contains(&word))
}

fn time_column(header: &[Cell], ends: [usize; 2]) -> Result<usize, Fault> {
    let others: Vec<_> = (0..header.len())
        .filter(|column| !ends.contains(column) && !header[*column].text.is_empty())
        .collect();
    let named = TIMES.iter().map(|words| {
        others
            .iter()
            .copied()
            .filter(|&column| has_word(&header[column], words))
            .collect::<Vec<_>>()
    });
    let only = named.chain([others.clone()]).find(|columns| columns.len() == 1);
    only.map(|columns| columns[0]).ok_or_else(|| {
        Fault::new(
            header[0].offset,
            "it is unclear which column has the round-trip time; name just one `rtt_ms`",
        )
    })
}

fn shape_at(rows: &[Vec<Cell>], at: usize) -> Result<Option<Shape>, Fault> {
    let (row, next) = (&rows[at], rows.get(at + 1).map_or(&[][..], Vec::as_slice));
    let column = |words: &[&str]| row.iter().position(|cell| has_word(cell, words));
    if let Some((from, to)) = column(&FROM).zip(column(&TO)).filter(|(from, to)| from != to) {
        return Ok(Some(Shape::Pairs {
            header: Some(at),
            first: at + 1,
            columns: [from, to, time_column(row, [from, to])?],
        }));
    }
    let width = |row: &[Cell]| {
        row.iter().rposition(|cell| !cell.text.is_empty()).map_or(0, |last| last + 1)
    };
    let is_pair = |row: &[Cell]| {
        width(row) == 3
            && !row[0].text.is_empty()
            && !row[1].is_blank()
            && !row[1].is_number()
            && row[2].is_number()
    };
    if is_pair(row) || is_pair(next) && width(row) == 3 {
        let header = (!is_pair(row)).then_some(at);
        return Ok(Some(Shape::Pairs {
            header,
            first: at + header.iter().count(),
            columns: [0, 1, 2],
        }));
    }
    let (names, times) = (&row[1..width(row).max(1)], next.get(1..).unwrap_or_default());
    let has_times = 2 * times.iter().filter(|cell| cell.is_blank() || cell.is_number()).count()
        >= times.len()
        && !next.is_empty()
        && !next[0].text.is_empty();
    let is_matrix = has_times
        && !names.is_empty()
        && names.iter().all(|cell| !cell.text.is_empty())
        && width(next) <= row.len() + 1;
    Ok(is_matrix.then(|| Shape::Matrix {
        header: at,
        shift: usize::from(next.len() == row.len() + 1 && row[0].text == next[0].text),
    }))
}

/// Gives a matrix that has only numbers the names of the nodes, in their order. `is_known` tells it from
/// one whose names are numbers.
pub(super) fn name_matrix(
    sheet: &mut Sheet,
    nodes: &[&String],
    is_known: impl Fn(&str) -> bool,
) -> Result<(), Fault> {
    let (count, rows) = (sheet.rows.len(), &mut sheet.rows);
    let is_bare = |row: &Vec<Cell>| row.iter().all(|cell| cell.is_number() || cell.is_blank());
    let width =
        rows.iter().filter_map(|row| row.iter().rposition(|cell| !cell.text.is_empty())).max();
    let is_nameless = count > 1
        && width == Some(count - 1)
        && rows.iter().all(is_bare)
        && !(rows[0].len() >= count && rows[0][1..count].iter().all(|cell| is_known(&cell.text)));
    if !is_nameless {
        return Ok(());
    }
    let offset = rows[0][0].offset;
    if count != nodes.len() {
        let cause = format!(
            "this matrix has no names, so it must follow the order of the nodes, but it has {count} rows for {} nodes",
            nodes.len()
        );
        return Err(Fault::new(offset, cause));
    }
    for (row, name) in rows.iter_mut().zip(nodes) {
        row.insert(0, Cell { offset: row[0].offset, text: name.to_string() });
    }
    let header = [""].into_iter().chain(nodes.iter().map(|name| name.as_str()));
    rows.insert(0, header.map(|text| Cell { offset, text: text.into() }).collect());
    Ok(())
}

/// The cell that says what the figures are.
fn caption<'s>(sheet: &'s Sheet, shape: &Shape) -> Option<&'s Cell> {
    match *shape {
        Shape::Matrix { header, shift } => Some(&sheet.rows[header][0]).filter(|_| shift == 0),
        Shape::Pairs { header, columns, .. } => {
            header.map(|header| &sheet.rows[header][columns[2]])
        }
    }
}

/// Whether the times are for one way, by the user's word or else by the header's.
pub(super) fn is_one_way(
    sheet: &Sheet,
    shape: &Shape,
    is_said: bool,
    warnings: &mut Vec<Fault>,
) -> Result<bool, Fault> {
    let Some(cell) = caption(sheet, shape) else { return Ok(is_said) };
    let (name, key) = (quoted(&cell.text), key_of(&cell.text));
    let [both_ways, either_way] = [&BOTH_WAYS[..], &EITHER_WAY].map(|words| has_word(cell, words));
    if !both_ways
        && !either_way
        && (has_word(cell, &NO_TIMES) || cell.text.contains(['$', '€', '£']))
    {
        return Err(Fault::new(
            cell.offset,
            format!("{name} is no time; round trips go in a column `rtt_ms`"),
        ));
    }
    let one_way = key.contains("one_way") || has_word(cell, &["oneway", "owd"]);
    let is_open = !both_ways && !one_way && (either_way || matches!(shape, Shape::Pairs { .. }));
    if is_said && both_ways && !one_way {
        warnings.push(Fault::new(
            cell.offset,
            format!("{name} is taken as one way, as --one-way says"),
        ));
    } else if is_open && !is_said {
        let cause = format!(
            "{name} is taken as a round trip, and halved; give --one-way if it is not, or else name it `rtt_ms`"
        );
        warnings.push(Fault::new(cell.offset, cause));
    }
    Ok(is_said || one_way)
}

fn first_shape(rows: &[Vec<Cell>]) -> Result<Shape, Fault> {
    let shape = (0..rows.len().min(MAX_TITLE_ROWS)).find_map(|at| shape_at(rows, at).transpose());
    shape.unwrap_or_else(|| Err(Fault::new(0, "this is no table of round-trip times, which is a matrix with names on both edges, or has the columns from, to and rtt_ms")))
}

/// Drops the title rows, and the columns that stand before the names of the rows, such as the row numbers
/// that pandas and R write. Those would otherwise be taken for the names. Returns whether there were any.
fn drop_leading_columns(
    rows: &mut Vec<Vec<Cell>>,
    header: usize,
    is_known: impl Fn(&str) -> bool,
) -> bool {
    let body = &rows[header + 1..];
    let is_name = |cell: &Cell| !cell.is_number() && !cell.is_blank() && is_known(&cell.text);
    let names = body.iter().filter_map(|row| row.iter().position(is_name)).min();
    let Some(names) = names.filter(|_| !body.iter().any(|row| is_known(&row[0].text))) else {
        return false;
    };
    // R gives the row numbers no cell in the header.
    let headless = usize::from(body.iter().all(|row| row.len() == rows[header].len() + 1));
    rows.drain(..header);
    for (at, row) in rows.iter_mut().enumerate() {
        let leading = if at == 0 { names - headless } else { names };
        row.drain(..leading.min(row.len()));
    }
    rows.retain(|row| !row.is_empty());
    true
}

/// Drops a row under the header that only says "ms". Any other unit there would go unheeded, so it is refused.
fn drop_row_of_units(rows: &mut Vec<Vec<Cell>>) -> Result<(), Fault> {
    let factor = |cell: &Cell| ms_per(&key_of(&cell.text));
    let is_units = |row: &Vec<Cell>| {
        let mut filled = row[1..].iter().filter(|cell| !cell.text.is_empty()).peekable();
        (row[0].text.is_empty() || has_word(&row[0], &["unit", "units"]))
            && filled.peek().is_some()
            && filled.all(|cell| factor(cell).is_some())
    };
    let Some(at) = (1..rows.len().min(MAX_TITLE_ROWS + 1)).find(|&at| is_units(&rows[at])) else {
        return Ok(());
    };
    match rows.remove(at).iter().find(|cell| factor(cell).is_some_and(|ms| ms != 1.0)) {
        Some(cell) => Err(Fault::new(
            cell.offset,
            "a row of units may only say ms; name another unit in the header, as in `rtt_us`",
        )),
        None => Ok(()),
    }
}

/// Finds the table's shape, and teaches the sheet its decimal mark.
pub(super) fn shape(sheet: &mut Sheet, is_known: impl Fn(&str) -> bool) -> Result<Shape, Fault> {
    drop_row_of_units(&mut sheet.rows)?;
    let mut shape = first_shape(&sheet.rows)?;
    if let Shape::Matrix { header, .. } = shape
        && drop_leading_columns(&mut sheet.rows, header, is_known)
    {
        shape = first_shape(&sheet.rows)?;
    }
    match shape {
        Shape::Matrix { header, .. } => sheet.learn_mark(|row, column| row > header && column > 0),
        Shape::Pairs { first, columns, .. } => {
            sheet.learn_mark(|row, column| row >= first && column == columns[2])
        }
    }
    Ok(shape)
}

/// Every time that the table has.
pub(super) fn times<'s>(
    sheet: &'s Sheet,
    shape: &Shape,
    faults: &mut Vec<Fault>,
) -> Vec<RoundTrip<'s>> {
    let (rows, mut cells) = (&sheet.rows, Vec::new());
    match *shape {
        Shape::Matrix { header, shift } => {
            let has_times = |column: usize| {
                rows[header + 1..].iter().any(|row| row.get(column).is_some_and(Cell::is_number))
            };
            let is_remarks: Vec<_> =
                (1..rows[header].len() + shift).map(|column| !has_times(column)).collect();
            for row in &rows[header + 1..] {
                faults.extend(overflow(row, rows[header].len() + shift));
                let times = rows[header][1 - shift..].iter().zip(&row[1..]).zip(&is_remarks);
                cells.extend(
                    times
                        .filter(|(_, is_remark)| !**is_remark)
                        .map(|((to, time), _)| [&row[0], to, time]),
                );
            }
        }
        Shape::Pairs { header, first, columns } => {
            let repeats_header = |row: &[Cell]| {
                header.is_some_and(|header| {
                    row.iter().map(|cell| &cell.text).eq(rows[header].iter().map(|cell| &cell.text))
                })
            };
            for row in rows[first..].iter().filter(|row| !repeats_header(row)) {
                faults.extend(overflow(row, header.map_or(3, |header| rows[header].len())));
                match columns.map(|column| row.get(column)) {
                    [Some(from), Some(to), Some(time)] => cells.push([from, to, time]),
                    _ => {
                        faults.push(Fault::new(row[0].offset, "this row lacks a name or the time"))
                    }
                }
            }
        }
    }
    let usual = caption(sheet, shape)
        .and_then(|cell| key_of(&cell.text).rsplit('_').next().and_then(ms_per))
        .unwrap_or(1.0);
    let mut times = Vec::new();
    for [from, to, time] in cells.into_iter().filter(|[.., time]| !time.is_blank()) {
        let ms = sheet.number(time).and_then(|(value, unit)| {
            let ms = if unit.is_empty() { Some(usual) } else { ms_per(&unit) }
                .map(|factor| factor * value);
            let ms = ms.filter(|ms| (0.0..=MAX_MS).contains(ms)).ok_or_else(|| {
                format!("must be from 0 to {MAX_MS} ms, not {}", quoted(&time.text))
            })?;
            Some(ms)
                .filter(|_| !from.text.is_empty() && !to.text.is_empty())
                .ok_or_else(|| "lacks a name".into())
        });
        match ms {
            Ok(ms) => times.push(RoundTrip { ends: [from, to], offset: time.offset, ms }),
            Err(_) if faults.len() > MAX_DIAGNOSTICS => break,
            Err(cause) => faults.push(Fault::new(
                time.offset,
                format!(
                    "the round trip from {} to {} {cause}",
                    quoted(&from.text),
                    quoted(&to.text)
                ),
            )),
        }
    }
    times
}
