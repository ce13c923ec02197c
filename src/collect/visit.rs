//! One node, from login to logout.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::Job;
use super::dialogue::Dialogue;
use super::gate::Gate;
use crate::access::{AccessFacts, Login};
use crate::facts::Readings;
use crate::probe::{Call, Probe, Subject};

/// Bounds a probe that keeps finding something more to ask.
const MAX_ROUNDS: usize = 8;

/// What a visit leaves for the snapshot.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NodeFacts {
    pub access: AccessFacts,
    pub readings: Readings,
    /// The node that ran the shared job for this one's group, as an index into the plan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delegate: Option<usize>,
}

enum Link {
    Open(Box<Dialogue>),
    Closed(Readings),
}

pub struct Visit<'a> {
    pub index: usize,
    pub job: &'a Job<'a>,
    login: Option<&'a Login>,
    access: AccessFacts,
    link: Link,
    /// The group whose shared job answers for this node.
    pub group: Option<Vec<u8>>,
}

impl<'a> Visit<'a> {
    pub fn begin(job: &'a Job<'a>, index: usize) -> Self {
        let (login, (access, shell)) = match &job.logins[index] {
            _ if crate::interrupt::requested() => (None, (AccessFacts::interrupted(), None)),
            Ok(login) => (Some(login), job.connector.open(login)),
            Err(why) => (None, (AccessFacts::unusable(why.clone()), None)),
        };
        let readings = Readings { root: access.is_root(), lost: access.login_problem(), ..Readings::default() };
        let link = match shell {
            Some(shell) => Link::Open(Box::new(Dialogue::new(shell, readings))),
            None => Link::Closed(readings),
        };
        Self { index, job, login, access, link, group: None }
    }

    pub fn readings(&self) -> &Readings {
        match &self.link {
            Link::Open(dialogue) => &dialogue.readings,
            Link::Closed(readings) => readings,
        }
    }

    pub fn subject(&self) -> Subject<'_> {
        let Job { plan, selection, control, hints, .. } = self.job;
        Subject { plan, node: &plan.nodes[self.index], readings: self.readings(), selection, control, hints }
    }

    pub fn probes(&self) -> Vec<&'static Probe> {
        (self.job.probes_for)(&self.subject())
    }

    pub fn probe(&mut self, gate: &Gate) {
        let probes = self.probes();
        let mut made = HashSet::new();
        for _ in 0..MAX_ROUNDS {
            let (mut calls, mut loads_a_server) = (Vec::new(), false);
            for probe in &probes {
                let before = calls.len();
                calls.extend((probe.calls)(&self.subject()).into_iter().filter(|call| made.insert(call.clone())));
                loads_a_server |= probe.loads_a_server && calls.len() > before;
            }
            if calls.is_empty() {
                break;
            }
            let index = self.index;
            let mut round = || {
                self.start(&calls);
                self.finish();
            };
            if loads_a_server { gate.pass(index, round) } else { round() }
        }
    }

    pub fn start(&mut self, calls: &[Call]) {
        let probes = self.probes();
        if let Some(dialogue) = self.dialogue() {
            probes.into_iter().for_each(|probe| dialogue.load(probe));
            dialogue.start(calls);
        }
    }

    pub fn finish(&mut self) {
        if let Link::Open(dialogue) = &mut self.link {
            dialogue.finish();
        }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.link, Link::Open(_))
    }

    /// The open dialogue. A node that was logged out of, to save descriptors, is logged in to again.
    pub fn dialogue(&mut self) -> Option<&mut Dialogue> {
        if let (Link::Closed(readings), Some(login)) = (&mut self.link, self.login)
            && readings.lost.is_none()
        {
            match self.job.connector.open(login) {
                (_, Some(shell)) => self.link = Link::Open(Box::new(Dialogue::new(shell, std::mem::take(readings)))),
                (access, None) => readings.lost = access.login_problem().or(Some("a second login failed".into())),
            }
        }
        match &mut self.link {
            Link::Open(dialogue) if dialogue.is_alive() => Some(dialogue),
            _ => None,
        }
    }

    pub fn log_out(&mut self) {
        self.link = Link::Closed(match std::mem::replace(&mut self.link, Link::Closed(Readings::default())) {
            Link::Open(dialogue) => dialogue.close(),
            Link::Closed(readings) => readings,
        });
    }

    pub fn end(self, delegate: Option<usize>) -> NodeFacts {
        let readings = match self.link {
            Link::Open(dialogue) => dialogue.close(),
            Link::Closed(readings) => readings,
        };
        NodeFacts { access: self.access, readings, delegate }
    }
}
