//! What the daemons and systemd say of the runtimes now.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::facts::runtime::planned::PlannedRuntime;
use crate::facts::runtime::{ContainerdConfig, Dockerd, Kind, Runtime};
use crate::facts::system::os;
use crate::facts::{Call, Probe, ProbeContext, Reading, Readings};
use crate::model::{Fact, Id, Missing};

pub static PROBE: Probe = Probe {
    uses: &[&crate::facts::runtime::PROBE],
    ..Probe::new("docker", include_str!("../../../checks/probes/docker.sh"), calls)
};

const DOCKER_SOCKET: &str = "/var/run/docker.sock";

/// What came of asking a daemon.
pub enum Answer<T> {
    Given(T),
    /// It is not running, or there is no way to ask it.
    NotAsked,
    /// What went wrong, to follow the daemon's name.
    Broken(String),
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct DockerInfo {
    pub driver: String,
    driver_status: Option<Vec<(String, String)>>,
    pub cgroup_driver: String,
    registry_config: Option<RegistryConfig>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct RegistryConfig {
    /// By `host:port`. Only insecure registries and Docker Hub have one.
    index_configs: Option<HashMap<String, IgnoredAny>>,
}

impl DockerInfo {
    /// `None` when the daemon does not tell.
    pub fn takes_as_insecure(&self, registry: &str) -> Option<bool> {
        Some(self.registry_config.as_ref()?.index_configs.as_ref()?.contains_key(registry))
    }

    pub fn status(&self, name: &str) -> Option<&str> {
        self.driver_status.iter().flatten().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }
}

/// The rows of `ctr plugins ls`.
pub struct Plugins<'a>(&'a str);

impl Plugins<'_> {
    /// `ok`, `skip` or `error`, for each plugin whose type and id are such.
    fn states(&self, wanted: impl Fn(&str, &str) -> bool) -> impl Iterator<Item = &str> {
        self.0.lines().filter_map(move |row| match row.split_whitespace().collect::<Vec<_>>()[..] {
            [kind, id, .., state] if wanted(kind, id) => Some(state),
            _ => None,
        })
    }

    pub fn snapshotter(&self, name: &str) -> Option<&str> {
        self.states(|kind, id| kind.contains(".snapshotter.") && id == name).next()
    }

    /// `None` when the CRI plugin is disabled.
    pub fn serves_cri(&self) -> Option<bool> {
        self.states(|kind, id| kind.contains(".grpc.") && id == "cri").next().map(|state| state == "ok")
    }
}

fn calls(context: &ProbeContext) -> Vec<Call> {
    let readings = context.readings;
    let mut calls = vec![Call::new("probe_docker")];
    for runtime in Runtime::installed(readings).unwrap_or_default() {
        let service = runtime.kind.service();
        if runtime.process.is_none() && context.wants(Id::DockerDaemon) && os::runs_systemd(readings) == Ok(true) {
            calls.push(Call::run(5, &format!("unit-state:{service}"), "unit_state").arg(service));
            if unit_failure(readings, runtime.kind).is_ok_and(|failure| failure.is_some()) {
                calls.push(Call::run(5, &format!("unit-log:{service}"), "unit_log").arg(service));
            }
        }
        let Some(socket) = socket(&runtime, readings).ok().flatten().filter(|_| !is_suspended(&runtime)) else {
            continue;
        };
        calls.push(match runtime.kind {
            Kind::Docker => Call::new("docker_info").arg(socket),
            _ => Call::run(5, "containerd-plugins", "containerd_plugins").arg(socket),
        });
    }
    calls.extend(super::rivals::call(PlannedRuntime::of(context)).filter(|_| context.wants(Id::DockerDaemon)));
    calls
}

/// Where a running daemon can be asked.
fn socket(runtime: &Runtime, readings: &Readings) -> Fact<Option<String>> {
    match runtime.kind {
        _ if runtime.process.is_none() => Ok(None),
        Kind::Docker => {
            let mut dockerd = Dockerd::read(readings)?;
            // The daemon started with the file as it was, and flags and file cannot both name hosts.
            if dockerd.keys().is_err() || dockerd.flags.iter().any(|flag| flag.key == "hosts") {
                dockerd.json.keys = Ok(Default::default());
            }
            let hosts = dockerd.values("hosts")?;
            let local = |host: &&str| match host.split_once("://") {
                Some(("unix", "") | ("fd", _)) => Some(DOCKER_SOCKET.to_owned()),
                Some(("unix", path)) => Some(path.to_owned()),
                _ => None,
            };
            Ok(if hosts.is_empty() { Some(DOCKER_SOCKET.to_owned()) } else { hosts.iter().find_map(local) })
        }
        Kind::Containerd if readings.tool("ctr")?.is_some() => {
            Ok(ContainerdConfig::read(readings)?.socket().ok().map(String::from))
        }
        _ => Ok(None),
    }
}

pub fn is_suspended(runtime: &Runtime) -> bool {
    runtime.process.is_some_and(|process| process.state.eq_ignore_ascii_case("T"))
}

fn ask<'a, T>(readings: &'a Readings, kind: Kind, key: &str, parse: fn(&'a str) -> Option<T>) -> Fact<Answer<T>> {
    let runtime = Runtime::read(readings, kind)?;
    let Some(socket) = socket(&runtime, readings)?.filter(|_| !is_suspended(&runtime)) else {
        return Ok(Answer::NotAsked);
    };
    let reading = readings.raw(key)?;
    match parse(&reading.text) {
        Some(answer) => Ok(Answer::Given(answer)),
        None if reading.code == Reading::NO_PROGRAM => Ok(Answer::NotAsked),
        None if !readings.root => Err(readings.denied(format!("cannot ask {}", kind.daemon()))),
        None if reading.timed_out() => Ok(Answer::Broken(format!("hangs: it gives no answer on {socket} in 5 s"))),
        None if reading.code != 0 => {
            Ok(Answer::Broken(format!("runs, but does not serve {socket}: {}", reading.last_line())))
        }
        None => Err(Missing::garbled(&format!("the answer of {}", kind.daemon()), &reading.text)),
    }
}

pub fn docker_info(readings: &Readings) -> Fact<Answer<DockerInfo>> {
    ask(readings, Kind::Docker, "docker-info", |text| {
        let mut answers = text.lines().filter_map(|line| serde_json::from_str::<DockerInfo>(line).ok());
        // Docker's client prints an empty record when it cannot connect.
        answers.find(|info| !info.driver.is_empty())
    })
}

pub fn containerd_plugins(readings: &Readings) -> Fact<Answer<Plugins<'_>>> {
    ask(readings, Kind::Containerd, "containerd-plugins", |text| {
        text.contains("io.containerd.").then_some(Plugins(text))
    })
}

/// How the unit of a daemon that is not running has failed, if it has.
pub fn unit_failure(readings: &Readings, kind: Kind) -> Fact<Option<String>> {
    if !os::runs_systemd(readings)? {
        return Ok(None);
    }
    let text = readings.output(&format!("unit-state:{}", kind.service()))?;
    let property = |name| os::assignment(text, name).unwrap_or_default();
    Ok(match (property("ActiveState"), property("SubState"), property("ExecMainStatus")) {
        ("", ..) => return Err(Missing::garbled("systemctl's answer", text)),
        (_, "auto-restart", _) => Some("keeps failing and restarting".to_owned()),
        // Some versions exit with 128 + SIGTERM when they are stopped.
        ("failed", _, status) if status != "143" => Some(format!("has failed ({})", property("Result"))),
        _ => None,
    })
}

/// The last complaint in the unit's log. The lines about snapshotters that cannot be loaded are harmless.
pub fn last_complaint(readings: &Readings, kind: Kind) -> Option<&str> {
    let log = readings.output(&format!("unit-log:{}", kind.service())).ok()?;
    let is_noise = |line: &str| {
        ["level=info", "level=warn", "io.containerd.snapshotter", ".service", "Failed to start "]
            .iter()
            .any(|noise| line.contains(noise))
    };
    let complains =
        |line: &str| ["error", "fail", "unable", "invalid"].iter().any(|word| line.to_lowercase().contains(word));
    log.lines().rfind(|line| complains(line) && !is_noise(line))
}
