//! Requests and replies on one node's shell.

use std::collections::{HashSet, VecDeque};
use std::time::{Duration, Instant, SystemTime};

use super::activity::Step;
use super::frames::{Decoder, Frame};
use crate::access::{ChannelError, Shell};
use crate::facts::{ClockWindow, PRELUDE, Probe, Reading, Readings};
use crate::util::patience;
use crate::util::random::random_hex;
use crate::util::shell::quote;

/// How long a node may stay silent while no command runs.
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
    request: Option<Request>,
    said: VecDeque<String>,
    pub readings: Readings,
    /// Those that have not been traced.
    pub steps: Vec<Step>,
}

/// One that the node has not answered in full.
struct Request {
    sent_at: f64,
    /// When the node counts as frozen, unless a command runs.
    deadline: Instant,
    running: Option<Command>,
    /// The commands that have ended or hung, which are left out when the request is made again.
    asked: Vec<String>,
    /// The command whose time is up, while the node is ending it.
    overdue: Option<String>,
}

struct Command {
    name: String,
    started: Instant,
    limit: Duration,
}

fn frozen_at() -> Instant {
    Instant::now() + patience::scaled(PATIENCE)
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
        let sent_at = now();
        self.send(&format!("requested() {{\n{body}}}\nrequest\n"));
        let request = Request { sent_at, deadline: frozen_at(), running: None, asked: Vec::new(), overdue: None };
        self.request = Some(request).filter(|_| self.is_alive());
    }

    pub fn finish(&mut self) {
        while let Some(request) = &self.request {
            let running = request.running.as_ref().filter(|_| request.overdue.is_none());
            let deadline = running.map_or(request.deadline, |command| command.started + command.limit);
            if self.receive(deadline) {
                continue;
            }
            let Some(request) = &mut self.request else { break };
            // One that runs although it was to be left out would hang at every try.
            let is_new = |command: &&Command| request.overdue.is_none() && !request.asked.contains(&command.name);
            if let Some(command) = request.running.as_ref().filter(is_new) {
                (request.overdue, request.deadline) = (Some(command.name.clone()), frozen_at());
                self.send("give_up\n");
            } else {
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
        if let Some(Err(error)) = self.shell.as_mut().map(|shell| shell.send(message.as_bytes(), frozen_at())) {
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
                let is_timed = self.request.as_ref().is_some_and(|it| it.running.is_some() && it.overdue.is_none());
                progressed || !overdue || (bytes.len() > 1024 && !is_timed)
            }
            Err(ChannelError::TimedOut) => false,
            Err(error) => {
                self.lose(describe(&error));
                false
            }
        }
    }

    fn take(&mut self, frame: Frame) {
        if let Frame::Said(line) = frame {
            return self.said.push_back(line);
        }
        let Some(request) = &mut self.request else { return };
        request.deadline = frozen_at();
        match frame {
            Frame::Started(name, seconds) => {
                let limit = patience::scaled(Duration::from_secs(seconds).min(LONGEST_COMMAND));
                request.running = Some(Command { name, started: Instant::now(), limit });
            }
            Frame::Reading(key, reading) => self.keep(key, reading),
            // The overdue command is left out even if it has just ended, or a step that always ends late would be
            // repeated for ever. Another command that runs by now gets a second try.
            Frame::Stopping(open) => {
                request.asked.extend(request.overdue.clone());
                let hung = open.filter(|(key, _)| Some(key) == request.overdue.as_ref());
                hung.into_iter().for_each(|(key, reading)| self.keep(key, reading));
            }
            Frame::Stopped => {
                (request.running, request.overdue, request.sent_at) = (None, None, now());
                let asked = quote(&format!("\n{}\n", request.asked.join("\n")));
                self.send(&format!("request {asked}\n"));
            }
            Frame::Done if request.overdue.is_none() => self.request = None,
            _ => {}
        }
    }

    fn keep(&mut self, key: String, reading: Reading) {
        let Some(request) = &mut self.request else { return };
        if key == "clock" {
            self.readings.clock_window = Some(ClockWindow { asked: request.sent_at, answered: now() });
        }
        let command = request.running.take_if(|command| command.name == key);
        self.steps.push(Step {
            name: key.clone(),
            code: reading.code,
            took: command.as_ref().map(|it| it.started.elapsed()),
        });
        request.asked.extend(command.map(|command| command.name));
        self.readings.items.insert(key, reading);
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
