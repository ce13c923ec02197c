//! One node, from login to logout.

use std::collections::{BTreeMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Job;
use super::activity::{Step, Wait};
use super::protocol::ShellProtocol;
use super::throttle::Throttle;
use crate::access::{AccessFacts, Login, Session};
use crate::facts::system::ansible;
use crate::facts::{Call, Probe, ProbeContext, Readings, Scope};
use crate::plan::NodePlan;
use crate::plan::supply::Supply;
use crate::util::interrupt;

/// Bounds a probe that keeps finding something more to ask.
const MAX_ROUNDS: usize = 24;

/// What a node leaves for the snapshot.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NodeFacts {
    pub access: AccessFacts,
    pub readings: Readings,
    /// What the installer will fetch for it. Older snapshots lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub supply: Option<Supply>,
    /// Probe -> the other node that ran it for this one's group, as an index into the plan.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub representatives: BTreeMap<String, usize>,
    /// Older snapshots name the representative of the package trial here.
    #[serde(default, skip_serializing)]
    pub delegate: Option<usize>,
}

enum Link {
    Open(Box<ShellProtocol>),
    Closed(Readings),
}

pub struct NodeConnection<'a> {
    /// Into the plan's nodes.
    pub index: usize,
    pub job: &'a Job<'a>,
    plan: &'a NodePlan,
    pub(super) probes: Vec<&'static Probe>,
    pub(super) representatives: BTreeMap<String, usize>,
    made: HashSet<Call>,
    /// The probes whose scripts the node needs so far.
    called: Vec<&'static Probe>,
    pub(super) supply: Option<Supply>,
    login: Option<&'a Login>,
    access: AccessFacts,
    link: Link,
}

impl<'a> NodeConnection<'a> {
    pub fn open(job: &'a Job<'a>, index: usize) -> Self {
        let plan = &job.plan.nodes[index];
        Self::open_with(job, index, plan, job.logins[index].as_ref(), (job.probes_for)(plan))
    }

    pub(super) fn open_with(
        job: &'a Job<'a>,
        index: usize,
        plan: &'a NodePlan,
        login: Result<&'a Login, &String>,
        probes: Vec<&'static Probe>,
    ) -> Self {
        let started = Instant::now();
        let (login, (access, shell)) = match login {
            _ if interrupt::requested() => (None, (AccessFacts::interrupted(), None)),
            Ok(login) => (Some(login), job.activity.wait(index, Wait::Login, || job.connector.open(login))),
            Err(why) => (None, (AccessFacts::unusable(why.clone()), None)),
        };
        if let Ok(Session { login_ms, escalation, .. }) = &access.login {
            let step = |name: &str, code, ms| Step { name: name.into(), code, took: Some(Duration::from_millis(ms)) };
            job.activity.trace(index, &step("ssh", 0, *login_ms));
            job.activity
                .trace(index, &step(escalation.method.name(), (!escalation.gave_root()).into(), escalation.took_ms));
        } else {
            job.activity.trace(index, &Step { name: "ssh".into(), code: 255, took: Some(started.elapsed()) });
        }
        let readings = Readings {
            root: access.is_root(),
            revision: Readings::REVISION,
            lost: access.login_problem().or(shell.is_none().then(|| "the login without sudo was refused".into())),
            ..Readings::default()
        };
        let link = match shell {
            Some(shell) => Link::Open(Box::new(ShellProtocol::new(shell, readings))),
            None => Link::Closed(readings),
        };
        Self {
            index,
            job,
            plan,
            probes,
            representatives: BTreeMap::new(),
            made: HashSet::new(),
            called: Vec::new(),
            supply: None,
            login,
            access,
            link,
        }
    }

    pub fn readings(&self) -> &Readings {
        match &self.link {
            Link::Open(protocol) => &protocol.readings,
            Link::Closed(readings) => readings,
        }
    }

    /// Runs code that parses the node's replies. `None` if it panics: odd output then costs only what that code would
    /// have asked for, and the checks that need it report it as missing.
    pub fn consult<T>(&self, parse: impl FnOnce(&ProbeContext) -> T) -> Option<T> {
        let Job { plan, selection, control, cache, .. } = self.job;
        let (node, readings, probes) = (self.plan, self.readings(), &self.probes);
        let context =
            ProbeContext { plan, node, readings, supply: self.supply.as_ref(), selection, probes, control, cache };
        catch_unwind(AssertUnwindSafe(|| parse(&context))).ok()
    }

    /// The lines of shell for the calls of this probe that have not been made.
    pub(super) fn new_lines(&mut self, probe: &'static Probe) -> Vec<String> {
        let calls = self.consult(|context| {
            let new = (probe.calls)(context).into_iter().filter(|call| !self.made.contains(call));
            new.map(|call| (probe.line(&call), call)).collect::<Vec<_>>()
        });
        let owners = calls.iter().flatten().filter_map(|(_, call)| probe.owner(call));
        self.called = Probe::with_used(self.called.iter().copied().chain(owners));
        calls.into_iter().flatten().filter_map(|(line, call)| self.made.insert(call).then_some(line)).collect()
    }

    /// Runs the probes that are the node's own, round by round.
    pub(super) fn probe(&mut self, throttle: &Throttle) {
        let mut probes = self.probes.clone();
        probes.retain(|probe| matches!(probe.scope, Scope::EachNode | Scope::WholeFleet | Scope::Throttled));
        for _ in 0..MAX_ROUNDS {
            let has_new = |probe: &&Probe| {
                self.consult(|it| (probe.calls)(it).iter().any(|call| !self.made.contains(call))) == Some(true)
            };
            let is_throttled = probes.iter().filter(|probe| matches!(probe.scope, Scope::Throttled)).any(has_new);
            let index = self.index;
            // The calls are chosen after the wait, in which other nodes may have learnt something.
            let mut round = || {
                let due = probes.iter().filter(|probe| is_throttled || !matches!(probe.scope, Scope::Throttled));
                let lines: Vec<String> = due.flat_map(|probe| self.new_lines(probe)).collect();
                self.start(&lines);
                self.finish();
                lines.is_empty()
            };
            let is_done = if is_throttled { throttle.pass(index, round) } else { round() };
            if is_done {
                break;
            }
            if self.supply.is_none() {
                let Job { installer, plan, .. } = self.job;
                self.supply = self.consult(|context| {
                    let facts = ansible::facts(context.readings);
                    let mut supply = installer.supply(plan, index, &facts);
                    installer.add_objections(&mut supply, index, &facts);
                    supply
                });
            }
        }
    }

    /// `new_lines` of every probe with such a scope.
    pub(super) fn new_lines_of(&mut self, is_wanted: impl Fn(Scope) -> bool) -> Vec<String> {
        let probes = self.probes.clone().into_iter().filter(|probe| is_wanted(probe.scope));
        probes.flat_map(|probe| self.new_lines(probe)).collect()
    }

    pub fn probe_after_rehearsal(&mut self) {
        let (lines, was_open) = (self.new_lines_of(|scope| matches!(scope, Scope::AfterRehearsal)), self.is_open());
        self.start(&lines);
        self.finish();
        if !was_open {
            self.log_out();
        }
    }

    /// Sends lines from `new_lines`, after the scripts that they need. `finish` waits for their readings.
    pub(super) fn start(&mut self, lines: &[String]) {
        let probes = self.called.clone();
        if !lines.is_empty()
            && let Some(protocol) = self.protocol()
        {
            probes.into_iter().for_each(|probe| protocol.load(probe));
            protocol.start(lines);
        }
    }

    pub fn finish(&mut self) {
        if let Link::Open(protocol) = &mut self.link {
            self.job.activity.wait(self.index, Wait::Reply, || protocol.finish());
            protocol.steps.drain(..).for_each(|step| self.job.activity.trace(self.index, &step));
        }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.link, Link::Open(_))
    }

    /// The open shell. A node that was logged out of, to save descriptors, is logged in to again.
    pub fn protocol(&mut self) -> Option<&mut ShellProtocol> {
        if let (Link::Closed(readings), Some(login)) = (&mut self.link, self.login)
            && readings.lost.is_none()
        {
            match self.job.connector.open(login) {
                (_, Some(shell)) => {
                    self.link = Link::Open(Box::new(ShellProtocol::new(shell, std::mem::take(readings))));
                }
                (access, None) => readings.lost = access.login_problem().or(Some("a second login failed".into())),
            }
        }
        match &mut self.link {
            Link::Open(protocol) if protocol.is_alive() => Some(protocol),
            _ => None,
        }
    }

    pub fn log_out(&mut self) {
        self.finish();
        self.link = Link::Closed(std::mem::replace(&mut self.link, Link::Closed(Readings::default())).close());
    }

    pub(super) fn close(mut self) -> NodeFacts {
        self.finish();
        let Self { access, link, representatives, supply, .. } = self;
        NodeFacts { access, readings: link.close(), supply, representatives, delegate: None }
    }
}

impl Link {
    fn close(self) -> Readings {
        match self {
            Self::Open(protocol) => protocol.close(),
            Self::Closed(readings) => readings,
        }
    }
}

#[cfg(test)]
mod tests {
    use indicatif::ProgressBar;
    use serde_json::json;

    use super::*;
    use crate::access::Connector;
    use crate::checks::testing::snapshot;
    use crate::collect::descriptors::Budget;

    static BROKEN: Probe = Probe::new("broken", "", |_| panic!("a parser's mistake"));
    static SOUND: Probe = Probe::new("sound", "", |_| vec![Call::new("tool").arg("sh")]);

    #[test]
    fn a_panic_in_one_probe_costs_only_its_calls() {
        let snapshot = snapshot(vec![(NodePlan::sample("n", &["worker"], json!({})), Readings::as_root())]);
        let job = Job {
            plan: &snapshot.plan,
            installer: &Default::default(),
            selection: &snapshot.selection,
            control: &snapshot.control,
            cache: Default::default(),
            logins: &[Err("not tried".into())],
            connector: &Connector::new(&[], false).unwrap(),
            probes_for: &|_| vec![&BROKEN, &SOUND],
            budget: Budget::within(1024, 1, 0).unwrap(),
            progress: &ProgressBar::hidden(),
            activity: &Default::default(),
        };
        let mut node = NodeConnection::open(&job, 0);
        node.probe(&Throttle::default());
        assert_eq!(node.made, [Call::new("tool").arg("sh")].into());
    }
}
