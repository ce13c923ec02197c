//! The node's processes, and whether they make it a member of a cluster.

use std::collections::HashSet;

use crate::facts::Readings;
use crate::model::{Fact, Missing, msg};
use crate::plan::{Settings, setting};

pub const KUBELET_CONF: &str = "/etc/kubernetes/kubelet.conf";
const CONTAINED: &str = "contained-processes";
const CLUSTER_DAEMONS: [&str; 9] =
    ["kubelet", "kube-apiserver", "etcd", "hyperkube", "k3s", "k3s-server", "k3s-agent", "rke2", "k0s"];
/// Each starts a cluster's other programs, or holds them.
const SUPERVISORS: [&str; 3] = ["k3s", "rke2", "k0s"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process<'a> {
    pub pid: u32,
    pub parent: u32,
    /// As in `ps`: `S`, `R`, `D`, `T`.
    pub state: &'a str,
    /// The kernel keeps the first 15 bytes.
    pub name: &'a str,
}

/// The node's own processes. Those in a container with a network of its own, such as kind's kubelet, are not.
pub fn all(readings: &Readings) -> Fact<Vec<Process<'_>>> {
    // Older snapshots lack it.
    let contained = readings.items.contains_key(CONTAINED).then(|| readings.output(CONTAINED)).transpose()?;
    let contained = contained.unwrap_or_default().split_whitespace();
    let contained: HashSet<u32> = contained.filter_map(|pid| pid.parse().ok()).collect();
    Ok(with_contained(readings)?.into_iter().filter(|process| !contained.contains(&process.pid)).collect())
}

/// Every process but kernel threads and zombies.
pub fn with_contained(readings: &Readings) -> Fact<Vec<Process<'_>>> {
    let text = readings.output("processes")?;
    let processes: Vec<Process> = text.lines().filter_map(parse).filter(|process| process.state != "Z").collect();
    if processes.iter().any(|process| process.pid == 1) {
        Ok(processes)
    } else {
        Err(readings.denied(msg!("cannot see other users' processes")))
    }
}

fn parse(line: &str) -> Option<Process<'_>> {
    let mut fields = line.splitn(4, ' ');
    let (pid, parent) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
    Some(Process { pid, parent, state: fields.next()?, name: fields.next()? })
}

pub fn named<'a>(readings: &'a Readings, names: &[&str]) -> Fact<Vec<Process<'a>>> {
    Ok(all(readings)?.into_iter().filter(|process| names.contains(&process.name)).collect())
}

/// The arguments of a process for which a probe called `command_line`.
pub fn command_line(readings: &Readings, pid: u32) -> Fact<Vec<&str>> {
    let text = readings.output(&format!("command-line:{pid}"));
    text.map(|text| text.lines().collect())
        .map_err(|_| Missing::new(msg!("cannot read the arguments of process {pid}", pid)))
}

/// The Kubernetes daemons that run here.
pub fn cluster_daemons(readings: &Readings) -> Fact<Vec<Process<'_>>> {
    named(readings, &CLUSTER_DAEMONS)
}

/// The program of a cluster that runs here, if `main_daemon` says that the installer's is another. A lone etcd may be
/// anybody's.
pub fn foreign_daemon<'a>(settings: &Settings, readings: &'a Readings) -> Fact<Option<&'a str>> {
    let Some(own) = settings.get(setting::MAIN_DAEMON)? else { return Ok(None) };
    let running = cluster_daemons(readings)?;
    let supervisor = SUPERVISORS.into_iter().find(|name| running.iter().any(|daemon| daemon.name.starts_with(name)));
    let plain = running.iter().map(|daemon| daemon.name).find(|name| *name != "etcd");
    Ok(supervisor.or(plain).filter(|_| supervisor.unwrap_or("kubelet") != own))
}

/// What shows that the node belongs to a cluster, if anything does.
pub fn membership(readings: &Readings) -> Fact<Option<String>> {
    if let Some(daemon) = cluster_daemons(readings)?.first() {
        return Ok(Some(format!("{} is running", daemon.name)));
    }
    Ok(readings.exists(KUBELET_CONF)?.then(|| format!("{KUBELET_CONF} exists")))
}

/// The value of a flag of a Go program, which takes one dash or two, and the value after `=` or as the next word.
pub fn flag<'a>(arguments: &'a [impl AsRef<str>], names: &[&str]) -> Option<&'a str> {
    let value_at = |(position, word): (usize, &'a str)| {
        let (name, attached) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        let is_named = name.starts_with('-') && names.contains(&name.trim_start_matches('-'));
        attached.or(arguments.get(position + 1).map(AsRef::as_ref)).filter(|_| is_named)
    };
    // Of a flag that is given twice, the last counts.
    arguments.iter().map(AsRef::as_ref).enumerate().rev().find_map(value_at)
}

/// These run as DaemonSets, so a kubelet can only have had them from an API server.
pub fn runs_cluster_pods(readings: &Readings) -> Fact<bool> {
    let pods = ["kube-proxy", "kube-router", "calico-node", "cilium-agent", "flanneld", "node-cache"];
    Ok(!named(readings, &pods)?.is_empty())
}

/// As `cluster_daemons`, without a kubelet that has joined nothing, such as a fresh package's.
pub fn working_daemons(readings: &Readings) -> Fact<Vec<Process<'_>>> {
    let mut daemons = cluster_daemons(readings)?;
    let is_kubelet = |daemon: &Process| daemon.name == "kubelet";
    if daemons.iter().any(is_kubelet) && !runs_cluster_pods(readings)? && !readings.exists(KUBELET_CONF)? {
        daemons.retain(|daemon| !is_kubelet(daemon));
    }
    Ok(daemons)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(processes: &str) -> Readings {
        Readings::as_root().with("processes", 0, processes).with_listing(KUBELET_CONF, &[])
    }

    #[test]
    fn a_running_kubelet_is_membership_and_a_dead_one_is_not() {
        assert_eq!(membership(&node("1 0 S systemd\n70 1 S kubelet\n")), Ok(Some("kubelet is running".into())));
        assert_eq!(membership(&node("1 0 S systemd\n70 1 Z kubelet\n")), Ok(None));
    }

    #[test]
    fn a_list_without_init_is_incomplete() {
        assert!(membership(&node("900 899 S sh\n")).is_err());
    }
}
