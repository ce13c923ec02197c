//! One node's listener: starting it, and giving it batches of jobs.

use std::time::{Duration, Instant};

use crate::collect::NodeConnection;
use crate::facts::system::{os, processes};
use crate::facts::{Call, Probe};

const LISTENER: &str = concat!(
    include_str!("../../checks/node/listener_sockets.py"),
    include_str!("../../checks/node/listener_answer.py"),
    include_str!("../../checks/node/listener_dial.py"),
    include_str!("../../checks/node/listener.py"),
);
/// For a busy node to start Python, and for the replies to travel.
const GRACE: Duration = Duration::from_secs(8);

/// Calls nothing while the node is probed; `Player` starts the listener later.
pub static PROBE: Probe = Probe {
    python: Some(LISTENER),
    ..Probe::new("rehearsal", include_str!("../../checks/probes/rehearsal.sh"), |_| Vec::new())
};

/// What all listeners of a run share.
pub struct Stage {
    pub token: String,
    /// A listener that hears nothing from us for this long exits.
    pub patience: Duration,
}

pub struct Player<'a, 'v> {
    pub visit: &'a mut NodeConnection<'v>,
    stage: &'a Stage,
    is_running: bool,
    /// Why it can neither listen nor dial.
    pub absent: Option<String>,
    pub is_member: bool,
}

impl<'a, 'v> Player<'a, 'v> {
    pub fn new(visit: &'a mut NodeConnection<'v>, stage: &'a Stage) -> Self {
        let readings = visit.readings();
        let membership = processes::membership(readings);
        let absent = match (os::python(readings), &membership) {
            _ if readings.lost.is_some() => readings.lost.clone(),
            (Ok(None), _) => Some("there is no Python on the node to run the rehearsal".into()),
            (Err(missing), _) => Some(missing.why),
            (_, Err(missing)) => Some(format!("cannot tell whether the node is in a cluster: {}", missing.why)),
            _ => None,
        };
        Self { is_member: matches!(membership, Ok(Some(_))), visit, stage, is_running: false, absent }
    }

    pub fn index(&self) -> usize {
        self.visit.index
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
        let batch: String =
            jobs.iter().map(|job| format!("#{job}\n")).chain([format!("#go {}\n", limit.as_secs())]).collect();
        let (index, quits) = (self.index(), jobs.iter().any(|job| job == "quit"));
        let Some(dialogue) = self.visit.protocol() else { return Err(self.loss()) };
        if std::mem::replace(&mut self.is_running, true) {
            dialogue.send(&batch);
        } else {
            let code = LISTENER.lines().filter(|line| !line.trim_start().starts_with('#') && !line.is_empty());
            let Stage { token, patience } = self.stage;
            let start =
                format!("main({:?}, {token:?}, '{index}', {}, {batch:?})", dialogue.say_prefix(), patience.as_secs());
            let program = code.chain([start.as_str()]).collect::<Vec<_>>().join("\n");
            dialogue.load(&PROBE);
            dialogue.send(&format!("{}\n", PROBE.line(&Call::new("run_listener").arg(program))));
        }
        let deadline = Instant::now() + limit + GRACE;
        let (mut results, mut is_ready) = (vec![None; jobs.len()], false);
        while let Some(line) = dialogue.hear(deadline) {
            let (first, rest) = line.split_once(' ').unwrap_or((&line, ""));
            match first {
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
        dialogue.lose("the node stopped answering during the rehearsal".into());
        Err(self.loss())
    }

    fn loss(&self) -> String {
        self.visit.readings().lost.clone().unwrap_or_else(|| "the node was lost".into())
    }

    /// Ends the listener after these last jobs, even if the node has dropped out.
    pub fn dismiss(&mut self, mut jobs: Vec<String>, limit: Duration) -> Vec<Option<String>> {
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

/// A host as one word of a job. What could not be a host becomes a name that never resolves.
pub fn word(host: &str) -> &str {
    let is_fit = !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:%".contains(c));
    if is_fit { host } else { "malformed.invalid" }
}
