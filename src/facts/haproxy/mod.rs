//! HAProxy on a node: its process, and the configuration that its `-f` names.

mod config;
mod probe;

pub use config::{Config, Proxy, Server};
pub use probe::PROBE;

use crate::facts::system::processes;
use crate::facts::{Reading, Readings};
use crate::model::Fact;

/// Stands for the process where none runs, and the usual file was read instead.
pub const NOT_RUNNING: u32 = 0;
const MAX_INSTANCES: usize = 4;

/// The first process of each instance, which reads the configuration. The kernel cuts the wrapper's name short.
pub fn instances(readings: &Readings) -> Fact<Vec<u32>> {
    let mut all = processes::with_contained(readings)?;
    all.retain(|process| matches!(process.name, "haproxy" | "haproxy-systemd"));
    let first = all.iter().filter(|process| !all.iter().any(|other| other.pid == process.parent));
    Ok(first.map(|process| process.pid).take(MAX_INSTANCES).collect())
}

/// The instance that has a frontend on this port, or else any.
pub fn instance_for(readings: &Readings, port: u16) -> Fact<u32> {
    let instances = instances(readings)?;
    let serves =
        |pid: &&u32| matches!(config(readings, **pid), Ok(Some(config)) if config.frontend_on("", port).is_some());
    Ok(instances.iter().find(serves).or(instances.first()).copied().unwrap_or(NOT_RUNNING))
}

/// The files and folders given with `-f`, or after `--`.
pub fn config_paths<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    let (options, rest) =
        arguments.split_at(arguments.iter().position(|word| *word == "--").unwrap_or(arguments.len()));
    options.windows(2).filter(|pair| pair[0] == "-f").map(|pair| pair[1]).chain(rest.iter().skip(1).copied()).collect()
}

/// `None` when the file does not exist.
pub fn config(readings: &Readings, pid: u32) -> Fact<Option<Config>> {
    let key = format!("haproxy-config:{pid}");
    if readings.command(&key)?.code == Reading::ABSENT {
        return Ok(None);
    }
    Ok(Some(Config::parse(readings.output(&key)?)))
}

/// What `haproxy -c` said.
pub fn validation(readings: &Readings, pid: u32) -> Fact<&Reading> {
    readings.raw(&format!("haproxy-validation:{pid}"))
}

/// What the balancer's own resolver makes of a server's name.
pub fn resolved<'a>(readings: &'a Readings, name: &str) -> Vec<&'a str> {
    let lines = readings.output(&format!("backend:{name}")).unwrap_or("").lines();
    lines.filter_map(|line| line.split_whitespace().next()).collect()
}
