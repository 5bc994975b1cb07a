//! A log as lines, whether it is gzipped, UTF-16 or cut short.

use crate::model::diagnostic::{Error, printable};
use std::io::{self, BufRead, BufReader, Read};

/// A record of an executor with a thousand streams is shorter. The rest of a line is passed over.
const LONGEST_LINE: usize = 1 << 20;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

pub(super) fn unreadable(name: &str, cause: &io::Error) -> Error {
    Error::new(format!("{}: cannot be read: {cause}", printable(name)))
}

/// Calls `take` with each line and whether it was ended. Returns a note if the archive is damaged.
pub(super) fn each(
    name: &str,
    log: impl Read,
    mut take: impl FnMut(&str, bool) -> Result<(), String>,
) -> Result<Option<String>, Error> {
    let mut log = BufReader::new(log);
    let packed = log.fill_buf().map_err(|cause| unreadable(name, &cause))?.starts_with(&GZIP_MAGIC);
    let bytes: Box<dyn Read> =
        if packed { Box::new(flate2::bufread::MultiGzDecoder::new(log)) } else { Box::new(log) };
    let mut decoding = encoding_rs_io::DecodeReaderBytesBuilder::new();
    let mut text = BufReader::with_capacity(1 << 16, decoding.utf8_passthru(true).build(bytes));
    let mut line = Vec::new();
    for number in 1u64.. {
        line.clear();
        let outcome = read_line(&mut text, &mut line);
        let whole = matches!(outcome, Ok(true));
        if !line.is_empty() {
            take(&String::from_utf8_lossy(&line), whole)
                .map_err(|cause| Error::new(format!("{}:{number}: {cause}", printable(name))))?;
        }
        match outcome {
            Err(cause) if packed => {
                return Ok(Some(format!(
                    "{} is read only up to line {number}: {cause}",
                    printable(name)
                )));
            }
            Err(cause) => return Err(unreadable(name, &cause)),
            Ok(false) => break,
            Ok(true) => {}
        }
    }
    Ok(None)
}

/// Returns whether the line was ended, by LF, CRLF or CR.
fn read_line(text: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    loop {
        let chunk = text.fill_buf()?;
        let end = memchr::memchr2(b'\n', b'\r', chunk);
        let (length, ending) = (end.unwrap_or(chunk.len()), end.map(|end| chunk[end]));
        line.extend_from_slice(&chunk[..length.min(LONGEST_LINE - line.len())]);
        text.consume(length + usize::from(ending.is_some()));
        if ending == Some(b'\r') && text.fill_buf()?.starts_with(b"\n") {
            text.consume(1);
        }
        if ending.is_some() || length == 0 {
            return Ok(ending.is_some());
        }
    }
}
