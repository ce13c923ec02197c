//! What the running daemons say of themselves.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{ContainerdConfig, Dockerd, Kind, Runtime};
use crate::facts::{Call, Probe, ProbeContext, Reading, Readings};
use crate::model::{Fact, Missing, msg};

pub static PROBE: Probe =
    Probe { uses: &[&super::PROBE], ..Probe::new("runtime-daemons", include_str!("daemons.sh"), calls) };

const DOCKER_SOCKET: &str = "/var/run/docker.sock";
const DOCKER_INFO: &str = "docker-info";
const CONTAINERD_PLUGINS: &str = "containerd-plugins";

/// What came of asking a daemon.
pub enum Answer<T> {
    Given(T),
    NotRunning,
    /// It runs, but the node has no client for it, or it is not known to listen on a local socket.
    CannotAsk,
    Broken(Fault),
}

impl<T> Answer<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Answer<U> {
        match self {
            Self::Given(given) => Answer::Given(change(given)),
            Self::NotRunning => Answer::NotRunning,
            Self::CannotAsk => Answer::CannotAsk,
            Self::Broken(fault) => Answer::Broken(fault),
        }
    }
}

/// Why a running daemon gave no answer.
pub enum Fault {
    Suspended { pid: u32, name: String },
    Hangs { socket: String },
    Refuses { socket: String, complaint: String },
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

/// A row of `ctr plugins ls`.
struct Plugin<'a> {
    kind: &'a str,
    id: &'a str,
    /// False when it was skipped, or failed.
    is_loaded: bool,
}

pub struct Plugins<'a>(Vec<Plugin<'a>>);

impl<'a> Plugins<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let row = |line: &'a str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [kind, id, .., state] if kind.starts_with("io.containerd.") => {
                Some(Plugin { kind, id, is_loaded: state == "ok" })
            }
            _ => None,
        };
        Some(Self(text.lines().filter_map(row).collect())).filter(|plugins| !plugins.0.is_empty())
    }

    fn is_loaded(&self, kind: &str, id: &str) -> Option<bool> {
        self.0.iter().find(|plugin| plugin.kind.contains(kind) && plugin.id == id).map(|plugin| plugin.is_loaded)
    }

    pub fn has_snapshotter(&self, name: &str) -> bool {
        self.is_loaded(".snapshotter.", name) == Some(true)
    }

    /// `None` when the CRI plugin is disabled.
    pub fn serves_cri(&self) -> Option<bool> {
        self.is_loaded(".grpc.", "cri")
    }
}

fn calls(context: &ProbeContext) -> Vec<Call> {
    let mut calls = vec![Call::new("tool").args(["ctr", "cri-dockerd"])];
    for runtime in Runtime::installed(context.readings).unwrap_or_default() {
        if runtime.process.is_some()
            && suspension(&runtime).is_none()
            && let Ok(Some(socket)) = socket(&runtime)
        {
            calls.push(match runtime.kind {
                Kind::Docker => Call::run(5, DOCKER_INFO, "docker_info").arg(socket),
                _ => Call::run(5, CONTAINERD_PLUGINS, "containerd_plugins").arg(socket),
            });
        }
    }
    calls
}

/// Where a running daemon can be asked.
fn socket(runtime: &Runtime) -> Fact<Option<String>> {
    let readings = runtime.readings;
    match runtime.kind {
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

pub fn suspension(runtime: &Runtime) -> Option<Fault> {
    let process = runtime.process.filter(|process| process.state.eq_ignore_ascii_case("T"))?;
    Some(Fault::Suspended { pid: process.pid, name: process.name.to_owned() })
}

fn ask<'a, T>(readings: &'a Readings, kind: Kind, key: &str, parse: fn(&'a str) -> Option<T>) -> Fact<Answer<T>> {
    let (runtime, daemon) = (Runtime::read(readings, kind)?, kind.daemon());
    if runtime.process.is_none() {
        return Ok(Answer::NotRunning);
    } else if let Some(fault) = suspension(&runtime) {
        return Ok(Answer::Broken(fault));
    }
    let Some(socket) = socket(&runtime)? else { return Ok(Answer::CannotAsk) };
    let reading = readings.raw(key)?;
    // What came before a timeout may be only a part of the answer.
    match parse(&reading.text).filter(|_| !reading.timed_out()) {
        Some(answer) => Ok(Answer::Given(answer)),
        None if reading.code == Reading::NO_PROGRAM => Ok(Answer::CannotAsk),
        None if !readings.root => Err(readings.denied(msg!("cannot ask {daemon}", daemon))),
        None if reading.timed_out() => Ok(Answer::Broken(Fault::Hangs { socket })),
        None if reading.code != 0 => {
            Ok(Answer::Broken(Fault::Refuses { socket, complaint: reading.last_line().into() }))
        }
        None => Err(Missing::garbled(msg!("the answer of {daemon}", daemon), &reading.text)),
    }
}

pub fn docker_info(readings: &Readings) -> Fact<Answer<DockerInfo>> {
    ask(readings, Kind::Docker, DOCKER_INFO, |text| {
        let mut answers = text.lines().filter_map(|line| serde_json::from_str::<DockerInfo>(line).ok());
        // Docker's client prints an empty record when it cannot connect.
        answers.find(|info| !info.driver.is_empty())
    })
}

pub fn containerd_plugins(readings: &Readings) -> Fact<Answer<Plugins<'_>>> {
    ask(readings, Kind::Containerd, CONTAINERD_PLUGINS, Plugins::parse)
}

/// Through it a kubelet of any version can use Docker.
pub fn has_cri_dockerd(readings: &Readings) -> Fact<bool> {
    Ok(readings.tool("cri-dockerd")?.is_some())
}
