//! `docker.config`: the runtime's configuration files and its unit.

mod combinations;
mod config_toml;
mod cri;
mod daemon_json;
mod keys;
mod surroundings;
#[cfg(test)]
mod tests;
mod values;

use super::answer;
use crate::checks::remedies::then_restart;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::runtime::named;
use crate::facts::runtime::planned::PlannedRuntime;
use crate::facts::runtime::{Kind, daemons};
use crate::model::{Fact, Finding, Findings, Id, Message, ToMessage, causes, msg};
use crate::plan::role;

causes!(RuntimeConfigSyntax, RuntimeExecStartRepeated, RuntimeEnvironmentFileMissing);

pub const CHECK: Check = Check {
    id: Id::DockerConfig,
    title: "The runtime accepts its configuration",
    doc: "\
## What it checks
Reads `daemon.json` as the installed or planned version of Docker does, and fails on what stops that daemon: bad syntax,
a byte order mark or an empty file before Docker 23, an unknown or removed key, a value of the wrong type or form, and a
key that is also a flag in the unit, its drop-ins or its environment files. So it does on options that exclude each
other, on a runtime, certificate or account that is not there, and on a `bip` that covers the site's or the cluster's
addresses. Reads containerd's `config.toml` with its
imports, and fails on bad syntax, a format that is too new, and settings that disable or break the CRI plugin. A
disabled CRI is harmless when the runtime is Docker. Warns of settings that are ignored, and of an insecure registry
that the running Docker has yet to load. Where the installer replaces the file, its faults are warnings.

## Why it matters
A running daemon keeps its old settings, so the fault shows only when the installer restarts it, as \"Job for
docker.service failed\". The containerd.io package ships with CRI disabled, and kubeadm then reports \"unknown service
runtime.v1\".

## How to fix
Correct the line that the finding names, and restart the runtime.",
    roles: role::KUBELETS,
    needs: &[Need::Fact(&daemons::PROBE), Need::Fact(&named::PROBE)],
    causes: &[
        Cause::CODES,
        daemon_json::Cause::CODES,
        config_toml::Cause::CODES,
        cri::Cause::CODES,
        answer::Cause::CODES,
    ],
    judge: Judge::Node(&judge),
};

fn judge(node: &Node) -> Fact<Findings> {
    if let Some(found) = super::embedded(node)? {
        return Ok(found);
    }
    let planned = super::planned(node);
    let serving = planned.kinds()?;
    let mut found: Findings = serving.iter().map(|&kind| judge_runtime(node, planned, kind, true)).collect();
    if serving == [Kind::Docker] {
        found.add(containerd_beside_docker(node, planned));
    }
    Ok(found)
}

fn containerd_beside_docker(node: &Node, planned: PlannedRuntime) -> Fact<Option<Findings>> {
    let is_used = planned.runtime(Kind::Containerd)?.process.is_some() || planned.docker_needs_containerd()?;
    is_used.then(|| judge_runtime(node, planned, Kind::Containerd, false)).transpose()
}

fn judge_runtime(node: &Node, planned: PlannedRuntime, kind: Kind, serves_kubelet: bool) -> Fact<Findings> {
    let of_files = match kind {
        Kind::Docker => daemon_json::judge(node, planned),
        Kind::Containerd => config_toml::judge(planned, serves_kubelet),
        Kind::Crio => return Ok(Finding::not_applicable(msg!("CRI-O's configuration is not judged")).into()),
    };
    let is_replaced = serves_kubelet && planned.installer_replaces_file_of(kind)?;
    let mut found = Findings::from(of_files).map(|finding| finding.repaired_if(is_replaced));
    found.add(unit_faults(planned, kind));
    Ok(found)
}

/// What makes systemd refuse to start the daemon at all.
fn unit_faults(planned: PlannedRuntime, kind: Kind) -> Fact<Findings> {
    let (service, mut found) = (kind.service(), Findings::default());
    let runtime = planned.runtime(kind)?;
    let Some(unit) = runtime.unit()? else { return Ok(found) };
    if let [_, .., (file, _)] = &unit.starts[..] {
        let message = msg!("{service}.service has more than one ExecStart, so systemd refuses to start it", service);
        let remedy = msg!("# Put a line with only ExecStart= above the command in {file}.", file);
        let remedy = then_restart(remedy, service);
        let commands = unit.starts.iter().map(|(file, command)| format!("{file}: {command}"));
        found.add(Finding::fail(Cause::RuntimeExecStartRepeated, message, remedy).about(service).evidence(commands));
    }
    let absence = |path: &str| {
        let message = msg!("{service}.service needs the environment file {path}, which does not exist", service, path);
        let remedy = msg!("# Restore it, or take its line out of the unit:\nsystemctl cat {service}", service);
        let remedy = then_restart(remedy, service);
        let failure = Finding::fail(Cause::RuntimeEnvironmentFileMissing, message, remedy).about(path);
        // Another unit, such as flannel's, writes such a file before this one starts.
        failure.fails_only_if(!path.starts_with("/run/"))
    };
    found.add(unit.absent_files(planned.readings).map(|paths| paths.into_iter().map(absence).collect::<Findings>()));
    Ok(found)
}

fn syntax_error(kind: Kind, path: &str, text: &str, line: usize, why: &impl ToMessage) -> Finding {
    let shown = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
    let error = msg!("{path} has a syntax error at line {line}: {why}", path, line, why = *why);
    let message = if shown.contains(['“', '”', '，', '：', '\u{a0}', '\u{3000}']) {
        msg!("{error} (the line has a full-width or typographic character)", error)
    } else if kind == Kind::Docker && shown.trim_start().starts_with(['#', '/']) {
        msg!("{error} (JSON has no comments)", error)
    } else {
        error
    };
    let (shown, remedy) = (shown.trim(), edit(kind, msg!("Correct that line in {path}", path)));
    let failure = Finding::fail(Cause::RuntimeConfigSyntax, message, remedy).about(path);
    failure.evidence((!shown.is_empty()).then(|| msg!("line {line}: {shown}", line, shown)))
}

/// A remedy from a sentence that says what to change, and where.
fn edit(kind: Kind, advice: Message) -> Message {
    msg!("# {advice}, then:\nsystemctl restart {service}", advice, service = kind.service())
}
