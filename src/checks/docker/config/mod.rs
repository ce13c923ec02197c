mod config_toml;
mod daemon_json;
mod keys;
#[cfg(test)]
mod tests;
mod values;

use crate::checks::legacy::conclude;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::runtime;
use crate::facts::runtime::Kind;
use crate::facts::runtime::planned::PlannedRuntime;
use crate::model::{Fact, Id};
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::DockerConfig,
    title: "The runtime accepts its configuration",
    doc: "\
## What it checks
Reads `daemon.json` as the installed or planned version of Docker does, and fails on what stops that daemon: bad syntax,
a byte order mark or an empty file before Docker 23, an unknown or removed key, a value of the wrong type or form, and a
key that is also a flag in the unit, its drop-ins or its environment files. Reads containerd's `config.toml` with its
imports, and fails on bad syntax, a format that is too new, and settings that disable or break the CRI plugin. A
disabled CRI is harmless when the runtime is Docker. Warns of settings that are ignored, and of an insecure registry
that the running Docker has yet to load. Where the installer replaces the file, its faults are warnings.

## Why it matters
A running daemon keeps its old settings, so the fault shows only when the installer restarts it, as \"Job for
docker.service failed\". The containerd.io package ships with CRI disabled, and kubeadm then reports \"unknown service
runtime.v1\".

## How to fix
Correct the line that the finding names, and restart the runtime.",
    needs: &[Need::Fact(&runtime::PROBE), Need::Fact(&super::live::PROBE)],
    judge: Judge::Node(&judge),
    ..super::BASE
};

fn judge(node: &Node) -> Fact<Verdict> {
    let intent = PlannedRuntime::from(node);
    let serving = intent.kinds()?;
    let mut kinds = serving.clone();
    if serving == [Kind::Docker]
        && (intent.docker_needs_containerd() || intent.runtime(Kind::Containerd)?.process.is_some())
    {
        kinds.push(Kind::Containerd);
    }
    let findings = kinds.into_iter().map(|kind| {
        let mut verdicts = match kind {
            Kind::Docker => daemon_json::judge(intent)?,
            Kind::Containerd => config_toml::judge(intent, serving.contains(&kind))?,
            Kind::Crio => return Ok(Verdict::not_applicable("CRI-O's configuration is not judged")),
        };
        if intent.installer_replaces_file_of(kind)? && serving.contains(&kind) {
            verdicts = verdicts.into_iter().map(Verdict::repaired).collect();
        }
        verdicts.extend(unit_faults(intent, kind)?);
        conclude(verdicts.into_iter().map(Ok).collect(), "")
    });
    conclude(findings.collect(), "")
}

/// What makes systemd refuse to start the daemon at all.
fn unit_faults(intent: PlannedRuntime, kind: Kind) -> Fact<Vec<Verdict>> {
    let Some(unit) = intent.runtime(kind)?.unit()? else { return Ok(Vec::new()) };
    let service = kind.service();
    let mut faults = Vec::new();
    if let [_, .., (file, _)] = &unit.starts[..] {
        let remedy =
            format!("# Put a line with only ExecStart= above the command in {file}, then:\nsystemctl daemon-reload");
        let commands = unit.starts.iter().map(|(file, command)| format!("{file}: {command}"));
        faults.push(Verdict::fail(format!("{service}.service has more than one ExecStart"), remedy).evidence(commands));
    }
    for path in unit.required_files.iter().filter(|path| intent.readings.file(path) == Ok(None)) {
        let message = format!("{service}.service needs the environment file {path}, which does not exist");
        let remedy = format!("# Restore it, or take its line out of the unit:\nsystemctl cat {service}");
        faults.push(match path.starts_with("/run/") {
            // Another unit, such as flannel's, writes it before this one starts.
            true => Verdict::risk(message, remedy),
            false => Verdict::fail(message, remedy),
        });
    }
    Ok(faults)
}

fn syntax_error(kind: Kind, path: &str, text: &str, line: usize, cause: &str) -> Verdict {
    let shown = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
    let hint = if shown.contains(['“', '”', '，', '：', '\u{a0}', '\u{3000}']) {
        " (the line has a full-width or typographic character)"
    } else if kind == Kind::Docker && shown.trim_start().starts_with(['#', '/']) {
        " (JSON has no comments)"
    } else {
        ""
    };
    let verdict = Verdict::fail(
        format!("{path} has a syntax error at line {line}: {cause}{hint}"),
        edit(kind, path, "Correct that line"),
    );
    verdict.evidence((!shown.trim().is_empty()).then(|| format!("line {line}: {}", shown.trim())))
}

fn edit(kind: Kind, path: &str, advice: &str) -> String {
    format!("# {advice} in {path}, then:\nsystemctl restart {}", kind.service())
}
