//! What a new kubelet would inherit from an earlier one: drop-ins, extra flags and the state of its CPU policy.

use crate::facts::runtime::{Unit, unit};
use crate::facts::{Call, Probe, ProbeContext, Readings, filesystem};
use crate::model::Fact;
use crate::plan::{Settings, setting};

pub static PROBE: Probe = Probe::new("kubelet-leftovers", "", calls);

/// kubeadm's drop-in reads the one of its system.
pub const FLAG_FILES: [&str; 2] = ["/etc/default/kubelet", "/etc/sysconfig/kubelet"];

fn calls(context: &ProbeContext) -> Vec<Call> {
    let files = unit::paths("kubelet").chain(FLAG_FILES.map(String::from));
    let mut calls = vec![
        Call::new("file").args(files),
        Call::new("files").args(unit::paths("kubelet").map(|path| format!("{path}.d/*.conf"))),
    ];
    // The kubelet's folder may be on a dead mount, so its file is read only once it has been seen there.
    let traces = super::files(context.plan, context.node, context.readings).into_iter().flatten().flatten();
    calls.extend(traces.filter(|it| it.name.ends_with(CPU_STATE)).map(|it| Call::new("file").arg(it.name)));
    let command = drop_in_command(context.readings).ok().flatten();
    calls.extend(command.map(|command| Call::new("listing").arg(command.program)));
    calls
}

const CPU_STATE: &str = "/cpu_manager_state";

/// The command by which a drop-in replaces that of any unit.
pub struct Command {
    pub drop_in: String,
    pub program: String,
}

pub fn drop_in_command(readings: &Readings) -> Fact<Option<Command>> {
    let Some(Unit { mut starts, program, .. }) = Unit::read(readings, "kubelet")? else { return Ok(None) };
    let drop_in = starts.pop().map(|(file, _)| file).filter(|file| file.ends_with(".conf"));
    Ok(drop_in.zip(program).map(|(drop_in, program)| Command { drop_in, program }))
}

impl Command {
    pub fn program_exists(&self, readings: &Readings) -> Fact<bool> {
        readings.exists(&self.program)
    }
}

/// Each flag's name, with the file that sets it. A unit file is left out, since every installer replaces it.
pub fn flags(readings: &Readings) -> Fact<Vec<(String, &str)>> {
    let drop_ins = Unit::read(readings, "kubelet")?.into_iter().flat_map(|unit| unit.files);
    let mut found = Vec::new();
    for path in drop_ins.filter(|path| path.ends_with(".conf")).chain(FLAG_FILES.map(String::from)) {
        let lines =
            readings.file(&path)?.unwrap_or_default().lines().filter(|line| !line.trim().starts_with(['#', ';']));
        let words = lines.flat_map(|line| line.split([' ', '\t', '=', '"', '\'']));
        found.extend(words.filter(|word| word.starts_with("--")).map(|flag| (path.clone(), flag)));
    }
    Ok(found)
}

/// The path of the saved state, and the policy that it names.
pub fn saved_cpu_policy(settings: &Settings, readings: &Readings) -> Fact<Option<(String, String)>> {
    let root = settings.required(setting::KUBELET_ROOT)?;
    let path = format!("{}{CPU_STATE}", root.trim_end_matches('/'));
    if !filesystem::guarded(readings, &format!("leftovers:{root}"), &root)?.contains(&path) {
        return Ok(None);
    }
    let state =
        serde_json::from_str::<serde_json::Value>(readings.file(&path)?.unwrap_or_default()).unwrap_or_default();
    Ok(state["policyName"].as_str().map(|policy| (path, policy.to_owned())))
}
