//! The container runtimes on a node: which are installed, and how they are configured and started.

pub mod conflicts;
mod containerd;
pub mod daemons;
pub mod data_root;
mod dockerd;
pub mod helpers;
pub mod kubelet;
pub mod named;
pub mod overlay;
pub mod planned;
#[cfg(test)]
mod samples;
pub mod storage;
pub mod unit;
pub mod unit_state;

use std::collections::BTreeMap;

pub use containerd::{CONFIG_TOML, CRI, ConfigFile, ContainerdConfig};
pub use dockerd::{DAEMON_JSON, DaemonJson, Dockerd, Flag};
pub use unit::Unit;

use crate::facts::system::processes::{self, Process};
use crate::facts::{Call, Probe, ProbeContext, Reading, Readings};
use crate::model::{Fact, Id, Missing, msg};
use crate::plan::{Settings, setting};
use crate::util::location::file_name;
use crate::util::version;

pub static PROBE: Probe = Probe::new("runtime", include_str!("probe.sh"), calls);

/// CRI-O shares it with podman.
pub const STORAGE_CONF: &str = "/etc/containers/storage.conf";

/// A daemon below one of these belongs to it, and is not the node's own.
const OWNERS: [&str; 7] = ["containerd-shim", "docker-containe", "conmon", "rootlesskit", "dockerd", "k3s", "rke2"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Docker,
    Containerd,
    Crio,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Docker, Self::Containerd, Self::Crio];

    /// The runtime that the inventory or the profile names.
    pub fn planned(settings: &Settings) -> Fact<Self> {
        match settings.required(setting::RUNTIME)?.to_lowercase().as_str() {
            "docker" => Ok(Self::Docker),
            "containerd" => Ok(Self::Containerd),
            "crio" | "cri-o" => Ok(Self::Crio),
            other => Err(Missing::new(msg!("the inventory names the runtime \"{other}\", which is unknown", other))),
        }
    }

    /// As people write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Docker => "Docker",
            Self::Containerd => "containerd",
            Self::Crio => "CRI-O",
        }
    }

    /// The systemd unit, without `.service`.
    pub fn service(self) -> &'static str {
        match self {
            Self::Docker => "docker",
            _ => self.daemon(),
        }
    }

    pub fn daemon(self) -> &'static str {
        match self {
            Self::Docker => "dockerd",
            Self::Containerd => "containerd",
            Self::Crio => "crio",
        }
    }

    /// Red Hat's Docker 1.13 runs as `dockerd-current` or `dockerd-latest`.
    fn is_daemon(self, name: &str) -> bool {
        name == self.daemon() || (self == Self::Docker && name.starts_with("dockerd-") && !name.contains("rootless"))
    }
}

/// One runtime on one node, installed or not.
#[derive(Clone, Debug)]
pub struct Runtime<'a> {
    pub kind: Kind,
    /// The daemon's program: the one that the unit starts, else the one on the path, else the running one.
    pub program: Option<String>,
    /// The node's own daemon. One in a container, or the containerd that dockerd starts for itself, does not count.
    pub process: Option<Process<'a>>,
    unit: Fact<Option<Unit>>,
    readings: &'a Readings,
}

impl<'a> Runtime<'a> {
    pub fn read(readings: &'a Readings, kind: Kind) -> Fact<Self> {
        let process = own_daemon(&processes::all(readings)?, kind);
        let on_path = readings.tool(kind.daemon())?.map(str::to_owned);
        let unit = Unit::read(readings, kind.service());
        // A unit that outlived its package names a program that is gone.
        let is_there =
            |path: &String| !readings.raw(&format!("version:{path}")).is_ok_and(|run| run.code == Reading::NO_PROGRAM);
        let of_unit = unit
            .as_ref()
            .ok()
            .and_then(|unit| unit.as_ref()?.program.clone())
            .filter(|path| kind.is_daemon(file_name(path)));
        let running = process.map(|process| format!("/proc/{}/exe", process.pid));
        match (of_unit.filter(is_there).or(on_path).or(running), unit) {
            // The unit that could not be read may name a program that is not on the path.
            (None, Err(missing)) => Err(missing),
            (program, unit) => Ok(Self { kind, program, process, unit, readings }),
        }
    }

    /// The runtimes that are installed or running.
    pub fn installed(readings: &'a Readings) -> Fact<Vec<Self>> {
        let all: Fact<Vec<Self>> = Kind::ALL.into_iter().map(|kind| Self::read(readings, kind)).collect();
        Ok(all?.into_iter().filter(Self::is_installed).collect())
    }

    pub fn is_installed(&self) -> bool {
        self.program.is_some()
    }

    /// As the program prints it, such as `20.10.24+dfsg1`. `None` when it is not installed.
    pub fn version(&self) -> Fact<Option<&'a str>> {
        let Some(program) = &self.program else { return Ok(None) };
        let text = self.readings.output(&format!("version:{program}"))?;
        let mut words = text.split([' ', ',', '\t', '\n']).map(|word| word.trim_start_matches('v'));
        let version = words.find(|word| version::numbers(word).len() >= 2);
        version.map(Some).ok_or_else(|| Missing::garbled(msg!("the version of {program}", program), text))
    }

    /// As `version`, for those who leave it to `docker.daemon` to say that the program does not run.
    pub fn working_version(&self) -> Fact<Option<&'a str>> {
        self.version().map_err(|missing| Missing { blocker: missing.blocker.or(Some(Id::DockerDaemon)), ..missing })
    }

    /// What the program said when it could not even tell its version. Without root that proves nothing.
    pub fn failure_to_run(&self) -> Fact<Option<&'a str>> {
        let Some(program) = &self.program else { return Ok(None) };
        let trial = self.readings.command(&format!("version:{program}"))?;
        Ok((trial.code != 0 && self.readings.root).then(|| trial.last_line()))
    }

    /// False when there is no version to go by.
    pub fn is_before(&self, release: &[u64]) -> bool {
        matches!(self.version(), Ok(Some(version)) if version::numbers(version)[..] < *release)
    }

    /// For a change that came to containerd 1.6 and 1.7 in these patch releases.
    pub fn lacks_backport(&self, of_1_6: u64, of_1_7: u64) -> bool {
        self.is_before(&[1, 6, of_1_6]) || (self.is_before(&[1, 7, of_1_7]) && !self.is_before(&[1, 7]))
    }

    pub fn unit(&self) -> Fact<Option<&Unit>> {
        self.unit.as_ref().map(Option::as_ref).map_err(Missing::clone)
    }

    /// The arguments that the unit gives the daemon at its next start, with variables expanded.
    pub fn unit_arguments(&self) -> Fact<Option<Vec<String>>> {
        let Some(unit) = self.unit()? else { return Ok(None) };
        let command = unit.command(self.readings)?;
        let start = command.iter().position(|word| self.kind.is_daemon(file_name(word)));
        Ok(start.map(|start| command[start + 1..].to_vec()))
    }

    /// Those of the running daemon, else those of its unit.
    pub fn arguments(&self) -> Fact<Vec<String>> {
        match self.process {
            Some(process) => {
                let words = processes::command_line(self.readings, process.pid)?;
                let garbled = || Missing::garbled(msg!("the arguments of process {pid}", pid = process.pid), "");
                Ok(words.get(1..).ok_or_else(garbled)?.iter().map(|word| word.to_string()).collect())
            }
            None => Ok(self.unit_arguments()?.unwrap_or_default()),
        }
    }

    /// The unit's variables. For a running daemon that has no unit, its proxy, certificate and driver variables.
    pub fn environment(&self) -> Fact<BTreeMap<String, String>> {
        match self.unit()? {
            Some(unit) => unit.environment(self.readings),
            None => Ok(self.running_environment()?.unwrap_or_default()),
        }
    }

    /// The proxy, certificate and driver variables of the running daemon.
    pub fn running_environment(&self) -> Fact<Option<BTreeMap<String, String>>> {
        let Some(process) = self.process else { return Ok(None) };
        let lines = self.readings.output(&format!("runtime-environment:{}", process.pid))?.lines();
        Ok(Some(
            lines.filter_map(|line| line.split_once('=')).map(|(name, value)| (name.into(), value.into())).collect(),
        ))
    }
}

fn own_daemon<'a>(all: &[Process<'a>], kind: Kind) -> Option<Process<'a>> {
    let parent = |child: &&Process| all.iter().find(|process| process.pid == child.parent);
    let is_owned = |daemon: &Process| {
        let mut ancestors = std::iter::successors(parent(&daemon), parent).take(all.len());
        ancestors.any(|ancestor| OWNERS.iter().any(|owner| ancestor.name.starts_with(owner)))
    };
    all.iter().copied().find(|process| kind.is_daemon(process.name) && !is_owned(process))
}

fn calls(context: &ProbeContext) -> Vec<Call> {
    let readings = context.readings;
    let mut calls = vec![Call::new("probe_runtime")];
    let mut patterns = Vec::new();
    let mut files = Vec::new();
    for runtime in Kind::ALL.into_iter().filter_map(|kind| Runtime::read(readings, kind).ok()) {
        let unasked = runtime.program.iter().filter(|path| readings.raw(&format!("version:{path}")).is_err());
        calls.extend(unasked.map(|path| Call::new("runtime_version").arg(path)));
        calls.extend(runtime.process.map(|process| Call::new("runtime_process").arg(process.pid)));
        if let Ok(Some(unit)) = runtime.unit() {
            patterns.extend(unit.environment_files.iter().filter(|path| unit::is_pattern(path)).cloned());
            files.extend(unit.environment_files.iter().filter(|path| !unit::is_pattern(path)).cloned());
        }
        match runtime.kind {
            Kind::Docker => files.extend(dockerd::config_paths(&runtime)),
            Kind::Containerd => {
                files.extend(containerd::config_path(&runtime));
                patterns.extend(containerd::import_patterns(&runtime));
            }
            Kind::Crio => {}
        }
    }
    files.retain(|path| readings.raw(&format!("file:{path}")).is_err());
    calls.extend(files.iter().map(|path| Call::new("file").arg(path)));
    calls.extend(patterns.iter().map(|pattern| Call::new("files").arg(pattern)));
    calls
}

#[derive(Clone, Copy)]
pub enum FileFormat {
    Unit,
    Environment,
    JsonOrToml,
}

/// The files that a unit, a flag or another file names, and which may so lie anywhere.
pub fn named_files(readings: &Readings) -> Vec<(String, FileFormat)> {
    let mut found = Vec::new();
    let services = Kind::ALL.map(Kind::service).into_iter().chain(["haproxy"]);
    for pattern in services.filter_map(|name| Unit::read(readings, name).ok()?).flat_map(|unit| unit.environment_files)
    {
        let matches = readings.listing(&pattern).unwrap_or_default().into_iter().map(String::from);
        found.extend(matches.chain([pattern.clone()]).map(|path| (path, FileFormat::Environment)));
    }
    for runtime in Kind::ALL.into_iter().filter_map(|kind| Runtime::read(readings, kind).ok()) {
        let configuration: Vec<String> = match runtime.kind {
            Kind::Docker => dockerd::config_paths(&runtime).collect(),
            Kind::Containerd => containerd::config_files(&runtime).into_iter().map(|file| file.path).collect(),
            Kind::Crio => Vec::new(),
        };
        found.extend(configuration.into_iter().map(|path| (path, FileFormat::JsonOrToml)));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_nodes_own_daemons_count() {
        let list = "1 0 S systemd\n5 1 S dockerd-current\n6 5 S containerd\n7 1 S containerd-shim\n8 7 S crio\n";
        let readings = Readings::without_runtimes().with("processes", 0, list);
        let kinds: Vec<Kind> = Runtime::installed(&readings).unwrap().iter().map(|runtime| runtime.kind).collect();
        assert_eq!(kinds, [Kind::Docker]);
    }

    #[test]
    fn versions_are_found_in_each_programs_wording() {
        for (text, version) in [
            ("Docker version 20.10.24+dfsg1, build 5d6db84", "20.10.24+dfsg1"),
            ("containerd github.com/containerd/containerd/v2 v2.0.4 1a43cb6", "2.0.4"),
        ] {
            let readings = Readings::without_runtimes().with_runtime(Kind::Docker, text);
            assert_eq!(Runtime::read(&readings, Kind::Docker).unwrap().version(), Ok(Some(version)));
        }
    }

    #[test]
    fn a_unit_that_cannot_be_read_may_hide_an_installation() {
        let readings = Readings::without_runtimes().with("file:/etc/systemd/system/docker.service", 13, "");
        assert!(Runtime::read(&readings, Kind::Docker).is_err());
    }

    #[test]
    fn a_unit_whose_program_is_gone_is_no_installation() {
        let readings = Readings::without_runtimes()
            .with_file("/etc/systemd/system/docker.service", "[Service]\nExecStart=/opt/bin/dockerd\n")
            .with("version:/opt/bin/dockerd", 127, "not found");
        assert!(!Runtime::read(&readings, Kind::Docker).unwrap().is_installed());
    }
}
