//! The NFS export that pods will mount: what its server tells a node, and whether the node has a client.

pub mod answer;
pub mod clients;

use std::net::Ipv6Addr;
use std::str::FromStr;

use answer::Answer;
use serde::Serialize;

use super::{Call, Probe, ProbeContext, Readings, dial};
use crate::model::{Fact, Message, msg};
use crate::plan::setting;

pub static CLIENT_PROBE: Probe = Probe::new("nfs-client", "", |context| {
    let is_set = !matches!(context.node.settings.value(setting::NFS), Ok(None));
    is_set.then(|| Call::new("tool").arg(MOUNT_HELPER)).into_iter().collect()
});
pub static SERVER_PROBE: Probe = Probe { python: Some(PROGRAM), ..Probe::new("nfs", "", server_calls) };

pub const MOUNT_HELPER: &str = "mount.nfs";
const PROGRAM: &str = dial::program!(include_str!("nfs.py"));
const KEY: &str = "nfs";

fn server_calls(context: &ProbeContext) -> Vec<Call> {
    let share = context.node.settings.parsed::<Share>(setting::NFS).ok().flatten();
    share.iter().map(|share| Call::python(30, KEY, PROGRAM, share)).collect()
}

/// Where it is installed.
pub fn mount_helper(readings: &Readings) -> Fact<Option<&str>> {
    readings.tool(MOUNT_HELPER)
}

pub fn answer(readings: &Readings) -> Fact<Answer> {
    dial::answer(readings, KEY)
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Share {
    pub server: String,
    /// Absolute, with no empty or `.` component.
    pub path: String,
}

impl FromStr for Share {
    type Err = Message;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let form = || msg!("write it as server:/export");
        let (server, path) = text.split_once(":/").ok_or_else(form)?;
        let server = server.trim_matches(['[', ']']);
        let is_name = !server.is_empty() && server.chars().all(|c| c.is_alphanumeric() || "-._".contains(c));
        if text.contains("://") || !(is_name || server.parse::<Ipv6Addr>().is_ok()) {
            return Err(form());
        }
        Ok(Self { server: server.to_owned(), path: format!("/{}", folders(path).join("/")) })
    }
}

pub fn folders(path: &str) -> Vec<&str> {
    path.split('/').filter(|folder| !matches!(*folder, "" | ".")).collect()
}

/// Whether `inner` is `outer` or lies below it.
pub fn contains(outer: &str, inner: &str) -> bool {
    folders(inner).starts_with(&folders(outer))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_are_read_as_mount_reads_them() {
        let share = |server: &str, path: &str| Ok(Share { server: server.into(), path: path.into() });
        assert_eq!("nas://u01".parse::<Share>().ok(), None);
        assert_eq!("nas:/u01//a/".parse(), share("nas", "/u01/a"));
        assert_eq!("[fd00::1]:/".parse(), share("fd00::1", "/"));
        for text in ["nas", "nas:u01", ":/u01", "nfs://nas/u01", "nas:2049:/u01"] {
            assert!(text.parse::<Share>().is_err(), "{text}");
        }
    }
}
