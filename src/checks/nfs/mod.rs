//! `nfs.*`: the export that pods will mount.

mod answer;
mod client;
mod clients;
mod export;
#[cfg(test)]
mod tests;

use std::str::FromStr;

use serde::Serialize;

use super::Check;
use crate::facts::{Call, Probe, ProbeContext, dial};
use crate::plan::setting;

pub const CHECKS: &[Check] = &[client::CHECK, export::CHECK];

const NOT_CONFIGURED: &str = "no NFS export is set (gapcheck_nfs)";
const PROGRAM: &str = dial::program!(include_str!("../../../checks/node/nfs.py"));

static PROBE: Probe = Probe { python: Some(PROGRAM), ..Probe::new("nfs", "", calls) };

fn calls(context: &ProbeContext) -> Vec<Call> {
    let mut calls = Vec::new();
    if context.wants(client::CHECK.id) && !matches!(context.node.settings.value(setting::NFS), Ok(None)) {
        calls.push(Call::new("tool").arg(client::HELPER));
    }
    if let (true, Ok(Some(share))) =
        (context.wants(export::CHECK.id), context.node.settings.parsed::<Share>(setting::NFS))
    {
        calls.push(Call::python(30, answer::KEY, PROGRAM, &share));
    }
    calls
}

#[derive(Debug, PartialEq, Eq, Serialize)]
struct Share {
    server: String,
    /// Absolute, with no empty or `.` component.
    path: String,
}

impl FromStr for Share {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "write it as server:/export";
        let (server, path) = text.split_once(":/").ok_or(FORM)?;
        let server = server.trim_matches(['[', ']']);
        let is_name = !server.is_empty() && server.chars().all(|c| c.is_alphanumeric() || "-._".contains(c));
        if text.contains("://") || !(is_name || server.parse::<std::net::Ipv6Addr>().is_ok()) {
            return Err(FORM);
        }
        Ok(Self { server: server.to_owned(), path: format!("/{}", folders(path).join("/")) })
    }
}

fn folders(path: &str) -> Vec<&str> {
    path.split('/').filter(|folder| !matches!(*folder, "" | ".")).collect()
}
