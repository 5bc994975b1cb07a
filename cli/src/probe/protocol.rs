//! What two probes say to each other over TCP. After the greeting, each request is one byte.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant, SystemTime};

pub const GREETING: &[u8; 16] = b"edgedag-probe/1\n";
/// Answered with a length and a cluster file of one node.
pub const DESCRIBE: u8 = b'N';
/// Answered with the time of day in nanoseconds.
pub const CLOCK: u8 = b'C';
/// Followed by a flood, and answered with its bits a second.
pub const TAKE: u8 = b'T';
/// Followed by a number of milliseconds, and answered with a flood of that length.
pub const GIVE: u8 = b'G';
pub const LONGEST_FLOOD: Duration = Duration::from_secs(60);
pub const PATIENCE: Duration = Duration::from_secs(20);

/// A flood is blocks of this size. The last one starts with a zero.
const BLOCK: usize = 4096;

/// A connection on which nothing goes on past a deadline.
pub struct Line {
    stream: TcpStream,
    deadline: Instant,
}

pub fn clock_ns() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_nanos() as u64)
}

impl Line {
    pub fn new(stream: TcpStream, deadline: Instant) -> io::Result<Self> {
        stream.set_nonblocking(false)?;
        stream.set_nodelay(true)?;
        Ok(Self { stream, deadline })
    }

    fn patience(&self) -> io::Result<Option<Duration>> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        if left.is_zero() { Err(ErrorKind::TimedOut.into()) } else { Ok(Some(left.min(PATIENCE))) }
    }

    pub fn receive<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.read_exact(&mut bytes).map(|()| bytes)
    }

    pub fn number(&mut self) -> io::Result<u64> {
        self.receive().map(u64::from_be_bytes)
    }

    pub fn flood(&mut self, time: Duration) -> io::Result<()> {
        // Not zeros, which a tunnel would compress.
        let mut noise = clock_ns();
        let mut block = [0; BLOCK].map(|_| {
            noise = noise.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (noise >> 56) as u8 | 1
        });
        let started = Instant::now();
        while started.elapsed() < time.min(LONGEST_FLOOD) {
            self.write_all(&block)?;
        }
        block[0] = 0;
        self.write_all(&block)
    }

    /// Takes a flood, and returns its bits a second once TCP has opened its window.
    pub fn drain(&mut self) -> io::Result<u64> {
        let (started, mut blocks, mut marks) = (Instant::now(), 0u64, vec![(0.0, 0)]);
        let mut more = true;
        while more {
            more = self.receive::<BLOCK>()?[0] != 0;
            blocks += 1;
            let now = started.elapsed().as_secs_f64();
            if !more || now > 0.01 * marks.len() as f64 {
                marks.push((now, blocks));
            }
        }
        let (end, _) = marks[marks.len() - 1];
        let (from, before) =
            marks.iter().rfind(|(at, _)| *at < end / 3.0).copied().unwrap_or_default();
        Ok(((blocks - before) as f64 * 8.0 * BLOCK as f64 / (end - from)) as u64)
    }
}

impl Read for Line {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.stream.set_read_timeout(self.patience()?)?;
        self.stream.read(bytes)
    }
}

impl Write for Line {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.set_write_timeout(self.patience()?)?;
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
