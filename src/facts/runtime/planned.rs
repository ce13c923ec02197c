//! What the node's runtime will be after the install: the inventory's word first, then what is on the node.

use std::fmt::{self, Display};

use serde_json::{Map, Value};

use super::{ContainerdConfig, Dockerd, Flag, Kind, Runtime, STORAGE_CONF, data_root};
use crate::facts::system::os;
use crate::facts::{ProbeContext, Readings};
use crate::model::{Fact, Message, Missing, msg};
use crate::plan::{Plan, Settings, setting};
use crate::util::version;

const CRIO_ROOT: &str = "/var/lib/containers/storage";

/// A runtime's major and minor version. Before the install it may be unknown.
#[derive(Clone, Copy, Debug)]
pub struct Release {
    pub kind: Kind,
    pub number: Option<(u64, u64)>,
}

impl Release {
    pub fn new(kind: Kind, version: Option<&str>) -> Self {
        let numbers = version::numbers(version.unwrap_or_default());
        Self { kind, number: numbers.first().map(|&major| (major, numbers.get(1).copied().unwrap_or(0))) }
    }

    /// False when unknown, as is `before`.
    pub fn since(self, major: u64, minor: u64) -> bool {
        self.number.is_some_and(|number| number >= (major, minor))
    }

    pub fn before(self, major: u64, minor: u64) -> bool {
        self.number.is_some_and(|number| number < (major, minor))
    }
}

impl Display for Release {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name = self.kind.name();
        match self.number {
            Some((major @ 17..=19, minor)) => write!(out, "{name} {major}.{minor:02}"),
            // An inventory's unquoted 20.10 is the number 20.1.
            Some((20, _)) => write!(out, "{name} 20.10"),
            Some((major, minor)) => write!(out, "{name} {major}.{minor}"),
            None => out.write_str(name),
        }
    }
}

/// A node's runtimes, seen through what the installer will do to them.
#[derive(Clone, Copy)]
pub struct PlannedRuntime<'a> {
    pub plan: &'a Plan,
    pub settings: &'a Settings,
    pub readings: &'a Readings,
}

impl<'a> PlannedRuntime<'a> {
    pub fn new(plan: &'a Plan, settings: &'a Settings, readings: &'a Readings) -> Self {
        Self { plan, settings, readings }
    }

    pub fn of(context: &ProbeContext<'a>) -> Self {
        Self::new(context.plan, &context.node.settings, context.readings)
    }

    pub fn runtime(self, kind: Kind) -> Fact<Runtime<'a>> {
        Runtime::read(self.readings, kind)
    }

    /// The planned runtime and, where the inventory names none, a Docker that is installed.
    pub fn kinds(self) -> Fact<Vec<Kind>> {
        let planned = Kind::planned(self.settings)?;
        let may_be_docker = planned != Kind::Docker && !self.is_named() && self.runtime(Kind::Docker)?.is_installed();
        Ok(may_be_docker.then_some(Kind::Docker).into_iter().chain([planned]).collect())
    }

    /// Advice for a fault of containerd on a node that may be meant to use Docker.
    pub fn docker_advice(self) -> Option<Message> {
        let variable = self.plan.variable_for(setting::RUNTIME);
        let advice =
            msg!("# If the cluster is to use Docker, say so in the inventory instead: {variable}=docker", variable);
        self.kinds().is_ok_and(|kinds| kinds.len() > 1).then_some(advice)
    }

    /// The installed version, else the one that the inventory names.
    pub fn release(self, kind: Kind) -> Fact<Release> {
        let installed = self.runtime(kind)?.working_version()?;
        let named = if kind == Kind::Docker { self.settings.get(setting::DOCKER_VERSION)? } else { None };
        Ok(Release::new(kind, installed.or(named.as_deref())))
    }

    /// `None` when the inventory names no version.
    pub fn kubernetes_since(self, minor: u64) -> Option<bool> {
        self.settings.kubernetes_version().map(|(own, _)| own >= minor)
    }

    pub fn installer_configures(self) -> Fact<bool> {
        self.settings.is_on(setting::REWRITES_RUNTIME_CONFIG)
    }

    /// Whether it configures Docker with flags in a drop-in, and leaves `daemon.json` as it is.
    pub fn installer_passes_flags(self) -> Fact<bool> {
        Ok(self.installer_configures()? && self.settings.is_on(setting::PASSES_DOCKER_FLAGS)?)
    }

    pub fn installer_replaces_file_of(self, kind: Kind) -> Fact<bool> {
        Ok(self.installer_configures()? && !(kind == Kind::Docker && self.installer_passes_flags()?))
    }

    /// The storage flags that the inventory gives dockerd.
    pub fn storage_flags(self) -> Fact<Vec<Flag>> {
        let text = self.settings.get(setting::DOCKER_STORAGE_OPTIONS)?.unwrap_or_default();
        let garbled = || Missing::garbled(self.plan.variable_for(setting::DOCKER_STORAGE_OPTIONS), &text);
        Ok(Flag::parse_all(&shlex::split(&text).ok_or_else(garbled)?))
    }

    /// Those of its unit, and those of a daemon that was started by hand.
    fn dockerd_arguments(self) -> Fact<Vec<String>> {
        let docker = self.runtime(Kind::Docker)?;
        let mut arguments = docker.unit_arguments()?;
        if let Some(process) = docker.process
            && (arguments.is_none() || process.parent != 1 || !os::runs_systemd(self.readings)?)
        {
            arguments.get_or_insert_default().extend(docker.arguments()?);
        }
        Ok(arguments.unwrap_or_default())
    }

    /// dockerd's settings at its next start.
    pub fn dockerd(self) -> Fact<Dockerd<'a>> {
        let mut dockerd = Dockerd::with_arguments(self.readings, &self.dockerd_arguments()?)?;
        if self.installer_replaces_file_of(Kind::Docker)? {
            dockerd.json.keys = Ok(Map::new());
        }
        dockerd.flags.extend(self.storage_flags()?);
        Ok(dockerd)
    }

    /// containerd's configuration, unless the installer will replace it.
    pub fn containerd(self) -> Fact<Option<ContainerdConfig>> {
        (!self.installer_configures()?).then(|| ContainerdConfig::read(self.readings)).transpose()
    }

    pub fn root(self, kind: Kind) -> Fact<String> {
        let configured = match kind {
            _ if self.installer_configures()? => None,
            Kind::Docker => {
                let dockerd = self.dockerd()?;
                dockerd.value("data-root")?.or(dockerd.value("graph")?).map(String::from)
            }
            Kind::Containerd => ContainerdConfig::read(self.readings)?.root()?.map(String::from),
            Kind::Crio => self.readings.file(STORAGE_CONF)?.and_then(graph_root),
        };
        // A service starts in the root folder.
        let absolute = |path: String| if path.starts_with('/') { path } else { format!("/{path}") };
        configured.map(absolute).map_or_else(|| self.planned_root(kind), Ok)
    }

    fn planned_root(self, kind: Kind) -> Fact<String> {
        match kind {
            Kind::Docker => self.settings.required(setting::DOCKER_ROOT),
            Kind::Containerd => self.settings.required(setting::CONTAINERD_ROOT),
            Kind::Crio => Ok(CRIO_ROOT.to_owned()),
        }
    }

    /// What can be asked about before anything is known of the node.
    pub fn likely_roots(self) -> Vec<String> {
        let kinds = Kind::planned(self.settings).into_iter().chain((!self.is_named()).then_some(Kind::Docker));
        kinds.flat_map(|kind| self.planned_root(kind)).collect()
    }

    fn is_named(self) -> bool {
        matches!(self.settings.value(setting::NAMED_RUNTIME), Ok(Some(_)))
    }

    /// Each folder that will hold images, with the runtime that owns it.
    pub fn roots(self) -> Vec<Fact<(Kind, String)>> {
        let kinds = match self.kinds() {
            Ok(kinds) => kinds,
            Err(missing) => return vec![Err(missing)],
        };
        let store_of_docker = || -> Fact<Option<Kind>> {
            let is_used =
                kinds == [Kind::Docker] && self.docker_needs_containerd()? && self.docker_stores_in_containerd()?;
            Ok(is_used.then_some(Kind::Containerd))
        };
        let owners = kinds.iter().copied().map(Ok).chain(store_of_docker().transpose());
        owners.map(|kind| kind.and_then(|kind| Ok((kind, self.root(kind)?)))).collect()
    }

    /// Whether dockerd uses the node's containerd rather than starting its own.
    pub fn docker_needs_containerd(self) -> Fact<bool> {
        Ok(Flag::parse_all(&self.dockerd_arguments()?).iter().any(|flag| flag.key == "containerd"))
    }

    /// containerd's image store is an option from Docker 24, and the default of a fresh Docker 29.
    pub fn docker_stores_in_containerd(self) -> Fact<bool> {
        let (dockerd, release) = (self.dockerd()?, self.release(Kind::Docker)?);
        let feature = dockerd.keys()?.get("features").and_then(|features| features.get("containerd-snapshotter"));
        Ok(match feature.and_then(Value::as_bool) {
            Some(chosen) => chosen && !release.before(24, 0),
            None if !release.since(29, 0) => false,
            None => {
                let is_classic =
                    dockerd.value("storage-driver")?.is_some_and(|name| name != "overlayfs" && name != "native");
                !is_classic && data_root::earlier_drivers(self.readings, &self.root(Kind::Docker)?)?.is_empty()
            }
        })
    }
}

fn graph_root(storage_conf: &str) -> Option<String> {
    let table: toml::Table = storage_conf.parse().ok()?;
    table.get("storage")?.get("graphroot")?.as_str().filter(|path| !path.is_empty()).map(String::from)
}
