//! One node's listener: starting it, and giving it jobs.

use std::time::{Duration, Instant};

use super::isolation::isolated;
use super::listener::{self, PROBE, RunParameters};
use crate::collect::NodeConnection;
use crate::facts::Readings;
use crate::facts::system::{os, processes};
use crate::util::patience;

/// For a busy node to start Python, and for the replies to travel.
const GRACE: Duration = Duration::from_secs(8);

/// A node in the rehearsal.
pub struct Participant<'a, 'c> {
    pub connection: &'a mut NodeConnection<'c>,
    parameters: &'a RunParameters,
    is_running: bool,
    /// Why it can neither listen nor dial.
    pub absent: Option<String>,
    /// What shows that it belongs to a cluster. It then opens no port.
    pub membership: Option<String>,
}

impl<'a, 'c> Participant<'a, 'c> {
    pub fn new(connection: &'a mut NodeConnection<'c>, parameters: &'a RunParameters) -> Self {
        let mut participant = Self { connection, parameters, is_running: false, absent: None, membership: None };
        participant.step(|participant| {
            let readings = participant.connection.readings();
            let has_joined = participant.connection.job.plan.nodes[participant.index()].has_joined;
            let by_flag = || has_joined.then(|| "--adding names a member".to_owned());
            participant.membership = processes::membership(readings).ok().flatten().or_else(by_flag);
            participant.absent = obstacle(readings);
        });
        participant
    }

    /// Runs code that parses this node's readings or replies. If that panics, this node alone drops out.
    pub fn step<T: Default>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        isolated(|| step(self)).unwrap_or_else(|| {
            self.absent =
                Some("gapcheck itself failed on this node's output in the connection test; please report it".into());
            T::default()
        })
    }

    pub fn index(&self) -> usize {
        self.connection.index
    }

    /// One result for each job, `None` for one that did not end within the limit. Nothing from an absent node.
    pub fn ask(&mut self, jobs: &[String], limit: Duration) -> Vec<Option<String>> {
        if jobs.is_empty() || self.absent.is_some() {
            return Vec::new();
        }
        self.exchange(jobs, limit).unwrap_or_else(|why| {
            self.absent = Some(why);
            Vec::new()
        })
    }

    fn exchange(&mut self, jobs: &[String], limit: Duration) -> Result<Vec<Option<String>>, String> {
        let limit = patience::scaled(limit);
        let lines: String =
            jobs.iter().map(|job| format!("#{job}\n")).chain([format!("#go {}\n", limit.as_secs())]).collect();
        let (index, quits) = (self.index(), jobs.iter().any(|job| job == "quit"));
        let Some(protocol) = self.connection.protocol() else { return Err(self.loss()) };
        let mut program = None;
        if std::mem::replace(&mut self.is_running, true) {
            protocol.send(&lines);
        } else {
            protocol.load(&PROBE);
            protocol.send(&listener::start_line());
            program = Some(listener::program(self.parameters, &protocol.say_prefix(), index, &lines));
        }
        let deadline = Instant::now() + limit + patience::scaled(GRACE);
        let (mut results, mut is_ready) = (vec![None; jobs.len()], false);
        while let Some(line) = protocol.hear(deadline) {
            let (first, rest) = line.split_once(' ').unwrap_or((&line, ""));
            match first {
                "started" => program.take().into_iter().for_each(|program| protocol.send(&program)),
                // Until the listener is gone it would swallow what is meant for the shell.
                "ready" if quits => is_ready = true,
                "ready" => return Ok(results),
                "gone" => {
                    self.is_running = false;
                    return if is_ready { Ok(results) } else { Err(format!("the node's Python stopped: {rest}")) };
                }
                position => {
                    if let Some(result) = position.parse().ok().and_then(|position: usize| results.get_mut(position)) {
                        *result = Some(rest.to_owned());
                    }
                }
            }
        }
        protocol.lose("the node stopped answering during the connection test".into());
        Err(self.loss())
    }

    fn loss(&self) -> String {
        self.connection.readings().lost.clone().unwrap_or_else(|| "the node was lost".into())
    }

    /// Ends the listener after these last jobs, even if the node has dropped out.
    pub fn stop_listener(&mut self, mut jobs: Vec<String>, limit: Duration) -> Vec<Option<String>> {
        if !self.is_running {
            return Vec::new();
        }
        jobs.push("quit".into());
        self.exchange(&jobs, limit).unwrap_or_else(|why| {
            self.absent.get_or_insert(why);
            Vec::new()
        })
    }
}

/// Why a node can take no part.
fn obstacle(readings: &Readings) -> Option<String> {
    match (os::python(readings), processes::membership(readings)) {
        _ if readings.lost.is_some() => readings.lost.clone(),
        (Ok(None), _) => Some("there is no Python on the node to run the connection test".into()),
        (Err(missing), _) => Some(missing.message.english()),
        (_, Err(missing)) => {
            Some(format!("cannot tell whether the node is in a cluster: {}", missing.message.english()))
        }
        _ => None,
    }
}
