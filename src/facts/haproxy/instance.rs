//! The running instances of HAProxy, and what the probe read of each.

use super::config::Config;
use crate::facts::runtime::Unit;
use crate::facts::system::processes;
use crate::facts::{Reading, Readings};
use crate::model::{Fact, Missing, msg};
use crate::util::version;

/// Stands for the process where none runs, and the usual file was read instead.
pub const NOT_RUNNING: u32 = 0;
pub const SERVICE: &str = "haproxy";
pub const CONF_D: &str = "/etc/haproxy/conf.d";
const PACKAGED_PATH: &str = "/etc/haproxy/haproxy.cfg";
const MAX_INSTANCES: usize = 4;
/// The probe's exit codes for a process in a container, and for one whose user lacks the rights.
const FOREIGN: i32 = 3;
const DENIED: i32 = 13;

/// The first process of each instance, which reads the configuration. The kernel cuts the wrapper's name short.
pub fn instances(readings: &Readings) -> Fact<Vec<u32>> {
    let mut all = processes::with_contained(readings)?;
    all.retain(|process| matches!(process.name, "haproxy" | "haproxy-systemd"));
    let first = all.iter().filter(|process| !all.iter().any(|other| other.pid == process.parent));
    Ok(first.map(|process| process.pid).take(MAX_INSTANCES).collect())
}

/// The instance that has a frontend on this port, or else one that may have, or else any.
pub fn instance_for(readings: &Readings, port: u16) -> Fact<u32> {
    let rank = |pid: &u32| match config(readings, *pid) {
        Ok(Some(config)) if config.frontend_on("", port).is_some() => 0,
        Err(_) => 1,
        Ok(_) => 2,
    };
    Ok(instances(readings)?.into_iter().min_by_key(rank).unwrap_or(NOT_RUNNING))
}

pub fn is_installed(readings: &Readings) -> Fact<bool> {
    Ok(readings.tool("haproxy")?.is_some())
}

/// The files and folders given with `-f`, or after `--`. Where HAProxy does not run, those of its unit.
pub fn config_paths(readings: &Readings, pid: u32) -> Fact<Vec<String>> {
    let arguments: Vec<String> = match pid {
        NOT_RUNNING => Unit::read(readings, SERVICE)
            .ok()
            .flatten()
            .and_then(|unit| unit.command(readings).ok())
            .unwrap_or_default(),
        _ => processes::command_line(readings, pid)?.into_iter().map(String::from).collect(),
    };
    let (options, rest) =
        arguments.split_at(arguments.iter().position(|word| *word == "--").unwrap_or(arguments.len()));
    let named = options.windows(2).filter(|pair| pair[0] == "-f").map(|pair| &pair[1]);
    Ok(named.chain(rest.iter().skip(1)).cloned().collect())
}

/// The files that a start would read. A profile that names a path of its own starts HAProxy in another way.
pub fn paths_at_start(readings: &Readings, usual: &str) -> Vec<String> {
    let mut paths = config_paths(readings, NOT_RUNNING).unwrap_or_default();
    if usual != PACKAGED_PATH || paths.is_empty() {
        paths = vec![usual.to_owned()];
    }
    // Red Hat's unit reads the folder, and so does whoever has filled it.
    if usual == PACKAGED_PATH && paths.len() == 1 && readings.exists(&format!("{CONF_D}/*.cfg")) == Ok(true) {
        paths.push(CONF_D.to_owned());
    }
    paths
}

/// Of the program that validated the files.
pub fn version(readings: &Readings, pid: u32) -> Option<Vec<u64>> {
    let said = readings.raw(&format!("haproxy-validation:{pid}")).ok()?;
    said.text.lines().find_map(|line| line.strip_prefix("version ")).map(version::numbers)
}

fn config_key(pid: u32) -> String {
    format!("haproxy-config:{pid}")
}

/// `None` when the file does not exist.
pub fn config(readings: &Readings, pid: u32) -> Fact<Option<Config>> {
    if readings.command(&config_key(pid))?.code == Reading::ABSENT {
        return Ok(None);
    }
    Ok(Some(Config::parse(readings.output(&config_key(pid))?)))
}

/// Whether the probe had root, and declined to use it on files that the process's own user cannot read.
pub fn is_withheld(readings: &Readings, pid: u32) -> bool {
    readings.root && readings.raw(&config_key(pid)).is_ok_and(|reading| reading.code == DENIED)
}

/// As `is_withheld`, for the running instance that may have a frontend on this port.
pub fn is_withheld_for_port(readings: &Readings, port: u16) -> bool {
    instance_for(readings, port).is_ok_and(|pid| pid != NOT_RUNNING && is_withheld(readings, pid))
}

/// For a judge that would take "no frontend on this port" as an answer.
pub fn ensure_config_was_read(readings: &Readings, port: u16) -> Fact<()> {
    if !instances(readings)?.is_empty() {
        let pid = instance_for(readings, port)?;
        if !is_withheld(readings, pid) {
            config(readings, pid)?;
        }
    }
    Ok(())
}

/// What came of `haproxy -c`.
pub enum Validation<'a> {
    Valid,
    Invalid {
        alerts: Vec<&'a str>,
    },
    /// The process runs in a container, whose program is never executed.
    Foreign,
    /// The process read some file, such as a key, before it gave up root.
    NeedsMoreRights,
    /// Older releases did not save which of these two kept them from running it.
    Declined,
}

pub fn validation(readings: &Readings, pid: u32) -> Fact<Validation<'_>> {
    let reading = readings.raw(&format!("haproxy-validation:{pid}"))?;
    let said = reading.last_line();
    Ok(match reading.code {
        0 => Validation::Valid,
        // "Configuration file has no error but will not start (no listener)"
        2 if reading.text.contains("no error") => Validation::Valid,
        Reading::TIMED_OUT => return Err(Missing::new(msg!("haproxy -c timed out"))),
        FOREIGN => Validation::Foreign,
        _ if !readings.root => return Err(readings.denied(msg!("cannot validate HAProxy's configuration"))),
        1 => {
            let alerts = reading.text.lines().filter(|line| line.contains("ALERT"));
            Validation::Invalid { alerts: alerts.map(|line| line.split_once(" : ").map_or(line, |it| it.1)).collect() }
        }
        DENIED => Validation::NeedsMoreRights,
        Reading::NO_PROGRAM if !(said.contains("not found") || said.contains("No such file")) => Validation::Declined,
        code => return Err(Missing::new(msg!("haproxy -c could not run (exit code {code}): {said}", code, said))),
    })
}

/// What the balancer's own resolver makes of a server's name.
pub fn resolved<'a>(readings: &'a Readings, name: &str) -> Vec<&'a str> {
    let lines = readings.output(&format!("backend:{name}")).unwrap_or("").lines();
    lines.filter_map(|line| line.split_whitespace().next()).collect()
}
