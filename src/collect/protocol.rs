//! Requests and replies on one node's shell.

use std::collections::{HashSet, VecDeque};
use std::time::{Duration, Instant, SystemTime};

use super::activity::Step;
use super::frames::{Decoder, Frame};
use crate::access::{ChannelError, Shell};
use crate::facts::{ClockWindow, PRELUDE, Probe, Readings};
use crate::util::patience;
use crate::util::random::random_hex;

/// How long a node may stay silent, beyond the limit of the command that it runs.
const PATIENCE: Duration = Duration::from_secs(10);
const LONGEST_COMMAND: Duration = Duration::from_secs(600);

pub struct ShellProtocol {
    /// `None` once the node is lost; `readings.lost` says why.
    shell: Option<Shell>,
    nonce: String,
    decoder: Decoder,
    /// Goes out with the next message, which saves a round trip.
    unsent: String,
    loaded: HashSet<&'static str>,
    /// While a request is open: when it was sent, and when the node counts as frozen.
    request: Option<(f64, Instant)>,
    said: VecDeque<String>,
    pub readings: Readings,
    /// Those that have not been traced.
    pub steps: Vec<Step>,
    command_started: Option<Instant>,
}

pub fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

/// bash reads a pipe one byte at a time, so comments and indentation are not sent.
fn compact(script: &str) -> String {
    let code = script.lines().map(str::trim_start).filter(|line| !line.is_empty() && !line.starts_with('#'));
    code.flat_map(|line| [line, "\n"]).collect()
}

impl ShellProtocol {
    pub fn new(shell: Shell, readings: Readings) -> Self {
        let nonce = random_hex::<8>();
        Self {
            shell: Some(shell),
            decoder: Decoder::new(&nonce),
            unsent: format!(
                "nonce={nonce} scratch_name={} slowness={}\n{}",
                random_hex::<8>(),
                patience::slowness(),
                compact(PRELUDE)
            ),
            nonce,
            loaded: HashSet::new(),
            request: None,
            said: VecDeque::new(),
            readings,
            steps: Vec::new(),
            command_started: None,
        }
    }

    pub fn is_alive(&self) -> bool {
        self.shell.is_some()
    }

    pub fn load(&mut self, probe: &Probe) {
        if self.loaded.insert(probe.name) {
            self.unsent.push_str(&compact(probe.script));
        }
    }

    /// Starts lines made by `Probe::line` on the node and returns at once. `finish` waits for their readings.
    pub fn start(&mut self, lines: &[String]) {
        self.finish();
        let body: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
        let asked = now();
        self.send(&format!("requested() {{\n{body}}}\nrequest\n"));
        self.request = Some((asked, Instant::now() + patience::scaled(PATIENCE)));
    }

    pub fn finish(&mut self) {
        while let Some((_, deadline)) = self.request {
            if !self.receive(deadline) {
                // A login takes only small packets, and the first request does not.
                let hint = if self.readings.items.is_empty() {
                    " after the login, as when its network loses full-size packets (MTU)"
                } else {
                    ""
                };
                self.lose(format!("the node stopped answering{hint}"));
            }
        }
    }

    pub fn send(&mut self, text: &str) {
        let message = std::mem::take(&mut self.unsent) + text;
        if let Some(Err(error)) =
            self.shell.as_mut().map(|shell| shell.send(message.as_bytes(), Instant::now() + patience::scaled(PATIENCE)))
        {
            self.lose(describe(&error));
        }
    }

    /// The listener's next line, or `None` at the deadline.
    pub fn hear(&mut self, deadline: Instant) -> Option<String> {
        while self.said.is_empty() && self.receive(deadline) {}
        self.said.pop_front()
    }

    /// What the listener must put before each line.
    pub fn say_prefix(&self) -> String {
        format!("{} say ", self.nonce)
    }

    /// Takes in what the node sends next. False when nothing came.
    fn receive(&mut self, deadline: Instant) -> bool {
        let Some(shell) = &mut self.shell else { return false };
        // Noise must not keep a node alive, but what arrived while we were busy elsewhere counts.
        let overdue = Instant::now() > deadline;
        match shell.receive(deadline.max(Instant::now() + Duration::from_millis(20))) {
            Ok(bytes) => {
                let frames = self.decoder.feed(&bytes);
                let progressed = !frames.is_empty();
                frames.into_iter().for_each(|frame| self.take(frame));
                progressed || !overdue || bytes.len() > 1024
            }
            Err(ChannelError::TimedOut) => false,
            Err(error) => {
                self.lose(describe(&error));
                false
            }
        }
    }

    fn take(&mut self, frame: Frame) {
        let allow = |request: &mut Option<(f64, Instant)>, seconds: u64| {
            if let Some((_, deadline)) = request {
                *deadline =
                    Instant::now() + patience::scaled(Duration::from_secs(seconds).min(LONGEST_COMMAND) + PATIENCE);
            }
        };
        match frame {
            Frame::Started(seconds) => {
                self.command_started = (seconds > 0).then(Instant::now);
                allow(&mut self.request, seconds);
            }
            Frame::Reading(key, reading) => {
                if let Some((asked, _)) = self.request.filter(|_| key == "clock") {
                    self.readings.clock_window = Some(ClockWindow { asked, answered: now() });
                }
                let took = self.command_started.take().map(|since| since.elapsed());
                self.steps.push(Step { name: key.clone(), code: reading.code, took });
                self.readings.items.insert(key, reading);
                allow(&mut self.request, 0);
            }
            Frame::Done => self.request = None,
            Frame::Said(line) => self.said.push_back(line),
        }
    }

    /// Hangs up. The node's side then cleans up by itself.
    pub fn lose(&mut self, why: String) {
        self.request = None;
        if let Some(shell) = self.shell.take() {
            self.readings.lost = Some(why);
            shell.close();
        }
    }

    pub fn close(mut self) -> Readings {
        self.finish();
        if let Some(mut shell) = self.shell.take() {
            // If this is not delivered, end of input has the same effect.
            let _ = shell.send(b"goodbye\n", Instant::now() + Duration::from_secs(1));
            shell.close();
        }
        self.readings
    }
}

fn describe(error: &ChannelError) -> String {
    match error {
        ChannelError::Interrupted => "the run was interrupted".into(),
        ChannelError::TimedOut => "the node stopped answering".into(),
        error => format!("the node was lost: {error}"),
    }
}
