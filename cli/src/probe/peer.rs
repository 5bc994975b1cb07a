//! The two ends of measuring a link.

use super::protocol::{self, CLOCK, DESCRIBE, GIVE, GREETING, LONGEST_FLOOD, Line, PATIENCE, TAKE};
use crate::console;
use edgedag_host::document::Node;
use edgedag_host::{Document, Error, Format, Source, significant};
use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

const PINGS: usize = 9;
const LONGEST_DESCRIPTION: u64 = 1 << 16;
const LONGEST_LISTENING: Duration = Duration::from_secs(86_400);

/// Serves one probe at a time, so that two never share the link.
pub fn listen(
    address: SocketAddr,
    time: Duration,
    this_machine: impl FnOnce() -> Node,
) -> Result<(), Error> {
    let fault = |cause: io::Error| Error::new(format!("cannot listen on {address}: {cause}"));
    // Bound first, to fail at once, but not held while the cores are loaded.
    drop(TcpListener::bind(address).map_err(fault)?);
    let mut description = Document::default();
    description.nodes.push(this_machine());
    let listener = TcpListener::bind(address).map_err(fault)?;
    listener.set_nonblocking(true).map_err(fault)?;
    let time = time.min(LONGEST_LISTENING);
    console::note(format_args!(
        "Listening on {} for {time:?}.",
        listener.local_addr().map_err(fault)?
    ));
    let deadline = Instant::now() + time;
    while Instant::now() < deadline {
        let Ok((stream, caller)) = listener.accept() else {
            std::thread::sleep(Duration::from_millis(20));
            continue;
        };
        match Line::new(stream, deadline).and_then(|line| serve(line, &description)) {
            Ok(()) => console::note(format_args!("Answered {caller}.")),
            Err(cause) => console::note(format_args!("warning: {caller}: {}", explain(cause))),
        }
    }
    Ok(())
}

fn greet(line: &mut Line) -> io::Result<()> {
    line.write_all(GREETING)?;
    if &line.receive()? == GREETING { Ok(()) } else { Err(ErrorKind::InvalidData.into()) }
}

fn explain(cause: io::Error) -> String {
    match cause.kind() {
        ErrorKind::InvalidData => "it is not `edgedag probe`, or another version of it".into(),
        ErrorKind::WouldBlock | ErrorKind::TimedOut => "it does not answer in time".into(),
        ErrorKind::UnexpectedEof => "it hung up".into(),
        ErrorKind::ConnectionRefused => {
            "nothing listens there; run `edgedag probe --listen` on it".into()
        }
        _ => cause.to_string(),
    }
}

fn serve(mut line: Line, description: &Document) -> io::Result<()> {
    greet(&mut line)?;
    let mut request = [0];
    while line.read(&mut request)? > 0 {
        match request[0] {
            DESCRIBE => {
                let text = description.to_text(Format::Json);
                line.write_all(&[&(text.len() as u64).to_be_bytes(), text.as_bytes()].concat())?;
            }
            CLOCK => line.write_all(&protocol::clock_ns().to_be_bytes())?,
            TAKE => line.drain().and_then(|speed| line.write_all(&speed.to_be_bytes()))?,
            GIVE => line.number().and_then(|ms| line.flood(Duration::from_millis(ms)))?,
            _ => return Err(ErrorKind::InvalidData.into()),
        }
    }
    Ok(())
}

fn connect(address: &str) -> io::Result<TcpStream> {
    let mut outcome = Err(io::Error::other("the name has no address"));
    for candidate in address.to_socket_addrs()? {
        outcome = outcome.or_else(|_| TcpStream::connect_timeout(&candidate, PATIENCE));
    }
    outcome
}

/// The peer as a node, whose access link is the whole way from here to it.
pub fn measure(address: &str, time: Duration, synchronised: bool) -> Result<Node, String> {
    let attempt = || {
        let mut line = Line::new(connect(address)?, Instant::now() + 10 * LONGEST_FLOOD)?;
        greet(&mut line)?;
        let mut node = description(&mut line)?;
        let (there, back) = delays_ms(&mut line, synchronised)?;
        (node.latency_in_ms, node.latency_out_ms) =
            (Some(significant(there)), Some(significant(back)));
        let mbps = |bits: u64| significant(bits as f64 / 1e6).clamp(1e-4, 1e9);
        line.write_all(&[TAKE])?;
        line.flood(time)?;
        node.bandwidth_in_mbps = mbps(line.number()?);
        line.write_all(
            &[&[GIVE][..], &(time.min(LONGEST_FLOOD).as_millis() as u64).to_be_bytes()].concat(),
        )?;
        node.bandwidth_out_mbps = mbps(line.drain()?);
        Ok(node)
    };
    attempt().map_err(explain)
}

fn description(line: &mut Line) -> io::Result<Node> {
    line.write_all(&[DESCRIBE])?;
    let (length, mut text) = (line.number()?, Vec::new());
    line.take(length.min(LONGEST_DESCRIPTION)).read_to_end(&mut text)?;
    let nodes = Document::read(&Source::new("peer.json", text)).map(|cluster| cluster.nodes);
    nodes.ok().and_then(|mut nodes| nodes.pop()).ok_or(ErrorKind::InvalidData.into())
}

/// The median delay there and back.
fn delays_ms(line: &mut Line, synchronised: bool) -> io::Result<(f64, f64)> {
    let mut trips = Vec::new();
    for _ in 0..PINGS {
        let (sent, sent_ns) = (Instant::now(), protocol::clock_ns());
        line.write_all(&[CLOCK])?;
        let there = line.number()?.wrapping_sub(sent_ns) as i64 as f64 / 1e6;
        trips.push((sent.elapsed().as_secs_f64() * 1e3, there));
    }
    trips.sort_by(|one, other| one.0.total_cmp(&other.0));
    match trips[PINGS / 2] {
        (both, _) if !synchronised => Ok((both / 2.0, both / 2.0)),
        (both, there) if (0.0..=both).contains(&there) => Ok((there, both - there)),
        _ => Err(io::Error::other(
            "its clock does not agree with ours; leave out --synchronised-clocks",
        )),
    }
}
