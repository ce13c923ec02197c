//! Deadlines, buffering and the output limit, on top of any non-blocking pipe.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollTimeout, poll};

use crate::util::interrupt;

const OUTPUT_LIMIT: usize = 16 << 20;
const CHUNK: usize = 32 << 10;
const STDERR_KEPT: usize = 4 << 10;
const CLOSE_WAIT: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
pub enum ChannelError {
    #[error("the node did not answer in time")]
    TimedOut,
    #[error("{0}")]
    Closed(String),
    #[error("the node sent more than 16 MiB")]
    TooMuchOutput,
    #[error("the run was interrupted")]
    Interrupted,
}

/// The three standard streams of a running command. Only `wait` blocks.
pub(super) trait Pipe: Send {
    fn read_stdout(&mut self, buffer: &mut [u8]) -> io::Result<usize>;
    fn read_stderr(&mut self, buffer: &mut [u8]) -> io::Result<usize>;
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize>;
    /// Returns when another read, or a write if one is wanted, may make progress.
    fn wait(&mut self, to_write: bool, at_most: Duration);
    fn end_input(&mut self) -> io::Result<()>;
}

pub(super) fn wait_for_any(descriptors: &mut [PollFd], at_most: Duration) {
    let rounded_up = at_most + Duration::from_micros(999);
    // A signal ends the wait early, and the caller looks again either way.
    let _ = poll(descriptors, PollTimeout::try_from(rounded_up).unwrap_or(PollTimeout::MAX));
}

/// The last few lines that a node printed, short enough to show as evidence.
#[derive(Debug, Default)]
pub struct Transcript(VecDeque<String>);

impl Transcript {
    const LINES: usize = 24;
    const LINE_BYTES: usize = 400;

    pub(super) fn of(bytes: &[u8]) -> Self {
        let mut transcript = Self::default();
        transcript.add(bytes);
        transcript
    }

    fn add(&mut self, bytes: &[u8]) {
        let lines = bytes.rsplit(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
        for line in lines.take(Self::LINES).collect::<Vec<_>>().into_iter().rev() {
            if self.0.len() == Self::LINES {
                self.0.pop_front();
            }
            self.0.push_back(String::from_utf8_lossy(&line[..line.len().min(Self::LINE_BYTES)]).into_owned());
        }
    }

    pub fn into_lines(self) -> Vec<String> {
        self.0.into()
    }
}

pub(super) fn last_lines(mut lines: Vec<String>, count: usize) -> Vec<String> {
    lines.split_off(lines.len().saturating_sub(count))
}

pub enum Heard {
    /// A line that starts with the marker; this is the rest of it.
    Marker(String),
    Prompt,
}

pub struct Channel {
    pipe: Box<dyn Pipe>,
    /// A terminal has no end of input: its command stops when the connection does.
    is_terminal: bool,
    inbox: Vec<u8>,
    outbox: VecDeque<u8>,
    stderr: Vec<u8>,
    received: usize,
    ended: Option<String>,
}

impl Channel {
    pub(super) fn new(pipe: impl Pipe + 'static, is_terminal: bool) -> Self {
        let (inbox, outbox, stderr) = Default::default();
        Self { pipe: Box::new(pipe), is_terminal, inbox, outbox, stderr, received: 0, ended: None }
    }

    /// Output that arrives meanwhile is kept for [`Self::receive`], so neither side can block the other.
    pub fn send(&mut self, bytes: &[u8], deadline: Instant) -> Result<(), ChannelError> {
        self.outbox.extend(bytes);
        self.pump_until(deadline, |channel| channel.outbox.is_empty())
    }

    /// The next non-empty chunk of standard output. The channel stays usable after a timeout.
    pub fn receive(&mut self, deadline: Instant) -> Result<Vec<u8>, ChannelError> {
        self.pump_until(deadline, |channel| !channel.inbox.is_empty())?;
        Ok(std::mem::take(&mut self.inbox))
    }

    /// Reads up to a line that starts with `marker`, or an unfinished line that is a prompt.
    /// What comes before goes into the transcript.
    pub fn expect(
        &mut self,
        marker: &str,
        is_prompt: impl Fn(&str) -> bool,
        transcript: &mut Transcript,
        deadline: Instant,
    ) -> Result<Heard, ChannelError> {
        let line_start = format!("\n{marker} ");
        let mut text = vec![b'\n'];
        loop {
            match self.receive(deadline) {
                Ok(chunk) => text.extend(chunk),
                Err(error) => {
                    transcript.add(&text);
                    return Err(error);
                }
            }
            if let Some(start) = memchr::memmem::find(&text, line_start.as_bytes()) {
                let rest = &text[start + line_start.len()..];
                if let Some(end) = memchr::memchr(b'\n', rest) {
                    transcript.add(&text[..start]);
                    self.inbox = rest[end + 1..].to_vec();
                    return Ok(Heard::Marker(String::from_utf8_lossy(&rest[..end]).trim().to_owned()));
                }
            }
            let finished = memchr::memrchr(b'\n', &text).unwrap_or(0);
            transcript.add(&text[..finished]);
            text.drain(..finished);
            text.truncate(CHUNK);
            if is_prompt(&String::from_utf8_lossy(&text)) {
                return Ok(Heard::Prompt);
            }
        }
    }

    pub(super) fn last_errors(&self) -> Vec<String> {
        Transcript::of(&self.stderr).into_lines()
    }

    /// Ends the input and gives the command a moment to clean up, even when the run is being interrupted.
    pub fn close(mut self) {
        let deadline = Instant::now() + CLOSE_WAIT;
        let mut input_open = true;
        while !self.is_terminal && self.ended.is_none() && Instant::now() < deadline {
            if input_open && self.outbox.is_empty() {
                input_open = self.pipe.end_input().is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
            }
            self.inbox.clear();
            if !self.pump() {
                self.pipe.wait(!self.outbox.is_empty(), interrupt::POLL_INTERVAL);
            }
        }
    }

    fn pump_until(&mut self, deadline: Instant, done: impl Fn(&Self) -> bool) -> Result<(), ChannelError> {
        while !done(self) {
            if self.received > OUTPUT_LIMIT {
                return Err(ChannelError::TooMuchOutput);
            }
            if interrupt::requested() {
                return Err(ChannelError::Interrupted);
            }
            if let Some(reason) = &self.ended {
                return Err(ChannelError::Closed(reason.clone()));
            }
            let progressed = self.pump();
            let left = deadline.saturating_duration_since(Instant::now());
            if left.is_zero() && !done(self) && self.ended.is_none() {
                return Err(ChannelError::TimedOut);
            }
            if !progressed {
                self.pipe.wait(!self.outbox.is_empty(), left.min(interrupt::POLL_INTERVAL));
            }
        }
        Ok(())
    }

    /// Moves what can be moved without waiting, and tells whether anything was.
    fn pump(&mut self) -> bool {
        let mut buffer = [0; CHUNK];
        let before = (self.received, self.outbox.len());
        match self.pipe.read_stdout(&mut buffer) {
            Ok(0) => self.ended = Some("the shell on the node ended".into()),
            Ok(count) => {
                self.received += count;
                self.inbox.extend(&buffer[..count]);
            }
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            Err(_) => self.ended = Some("the connection to the node was lost".into()),
        }
        if let Ok(count) = self.pipe.read_stderr(&mut buffer) {
            self.received += count;
            self.stderr.extend(&buffer[..count]);
            self.stderr.drain(..self.stderr.len().saturating_sub(STDERR_KEPT));
        }
        if !self.outbox.is_empty() && self.ended.is_none() {
            let pending = self.outbox.make_contiguous();
            match self.pipe.write(&pending[..pending.len().min(CHUNK)]) {
                Ok(count) => drop(self.outbox.drain(..count)),
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                // Its last words may still be on their way.
                Err(_) if self.received != before.0 => {}
                Err(_) => self.ended = Some("the shell on the node stopped reading".into()),
            }
        }
        self.ended.is_some() || before != (self.received, self.outbox.len())
    }
}
