//! The programs on the control machine, and their versions.

use std::path::PathBuf;
use std::process::Command;

use regex::regex;

use super::local;
use crate::facts::Readings;
use crate::model::{Fact, Missing, msg};
use crate::plan::Plan;
use crate::util::version;

pub const SSHPASS: &str = "sshpass";
const ANSIBLE_VERSION: &str = "ansible-version";
const HELM_VERSION: &str = "helm-version";

/// For a node whose sudo only a recent Ansible can answer.
pub fn gather_ansible_version(readings: &mut Readings) {
    if let Some(ansible) = local::find_tool("ansible", readings).filter(|_| readings.raw(ANSIBLE_VERSION).is_err()) {
        local::isolated(readings, |readings| ask_version(ansible, readings));
    }
}

fn ask_version(ansible: PathBuf, readings: &mut Readings) {
    let mut command = Command::new(ansible);
    command.arg("--version");
    local::run(ANSIBLE_VERSION, command, readings);
}

/// False when there is no Ansible, or one too old to say `core`.
pub fn has_ansible_since(readings: &Readings, release: &[u64]) -> bool {
    let banner = readings.output(ANSIBLE_VERSION).unwrap_or_default();
    banner.split_once("[core ").is_some_and(|(_, own)| version::numbers(own)[..] >= *release)
}

/// For `SSHPASS` and the programs that the profile lists.
pub fn is_installed(readings: &Readings, tool: &str) -> Fact<bool> {
    Ok(readings.tool(tool)?.is_some())
}

/// `None` when there is no Helm.
pub fn helm_version(readings: &Readings) -> Fact<Option<&str>> {
    if !is_installed(readings, "helm")? {
        return Ok(None);
    }
    let text = readings.output(HELM_VERSION)?;
    version_in(text).map(Some).ok_or_else(|| Missing::garbled(msg!("the output of helm version"), text))
}

/// In what Helm prints, or in the tag of Tiller's image.
pub fn version_in(text: &str) -> Option<&str> {
    let pattern = regex!(r#"(?m)(?:^|[ ":])(v?\d+\.\d+(?:\.\d+)?)(?:$|[-+@"\s])"#);
    Some(pattern.captures(text)?.get(1)?.as_str())
}

pub(super) fn gather(plan: &Plan, readings: &mut Readings) {
    let mut ansible = None;
    for tool in &plan.profile.requirements.control_tools {
        ansible = local::find_tool(tool, readings).filter(|_| is_ansible(tool)).or(ansible);
    }
    let needs = plan.ansible_needs();
    let lacks_sshpass = !password_hosts(plan).is_empty() && local::find_tool(SSHPASS, readings).is_none();
    if let Some(ansible) = ansible.filter(|_| lacks_sshpass || needs.is_some()) {
        ask_version(ansible, readings);
    }
    let Some(python) = ansible_python(readings).map(String::from) else { return };
    for module in needs.iter().flat_map(|needs| &needs.modules) {
        let mut command = Command::new(&python);
        // Python looks in the current folder first, which may be the installer's.
        command.args(["-c", "import sys; __import__(sys.argv[1])", module]).current_dir("/");
        local::run(&module_key(module), command, readings);
    }
}

/// Of ansible-core, or of an Ansible from before it.
pub fn ansible_version(readings: &Readings) -> Fact<&str> {
    let banner = readings.output(ANSIBLE_VERSION)?;
    let found = regex!(r"(?m)^ansible\S* (?:\[core )?(\d[\d.]*)").captures(banner).and_then(|found| found.get(1));
    found
        .map(|version| version.as_str())
        .ok_or_else(|| Missing::garbled(msg!("the output of ansible --version"), banner))
}

/// `None` before ansible-core 2.13, which does not say.
pub fn ansible_python(readings: &Readings) -> Option<&str> {
    let found = regex!(r"(?m)^ *python version = .*\((/[^()]+)\)$").captures(readings.output(ANSIBLE_VERSION).ok()?)?;
    Some(found.get(1)?.as_str())
}

/// Whether `ansible_python` has it.
pub fn has_module(readings: &Readings, module: &str) -> Fact<bool> {
    let key = module_key(module);
    if readings.raw(&key)?.text.contains("No module named") { Ok(false) } else { readings.output(&key).map(|_| true) }
}

fn module_key(module: &str) -> String {
    format!("python-module:{module}")
}

pub(super) fn gather_helm(readings: &mut Readings) {
    let Some(helm) = local::find_tool("helm", readings) else { return };
    // Helm 2 would call on a cluster without --client, and Helm 4 no longer knows that flag.
    for arguments in [&["version", "--short", "--client"][..], &["version", "--short"]] {
        let mut command = Command::new(&helm);
        command.args(arguments).env("KUBECONFIG", "/dev/null");
        local::run(HELM_VERSION, command, readings);
        if !readings.raw(HELM_VERSION).is_ok_and(|reading| reading.text.contains("unknown flag")) {
            break;
        }
    }
}

pub fn is_ansible(tool: &str) -> bool {
    matches!(tool, "ansible" | "ansible-playbook")
}

/// The hosts to which Ansible will log in with a password.
pub fn password_hosts(plan: &Plan) -> Vec<&str> {
    let uses_ansible = plan.profile.requirements.control_tools.iter().any(|tool| is_ansible(tool));
    let hosts = plan.nodes.iter().filter(|node| uses_ansible && node.login.uses_password && !node.login.local);
    hosts.map(|node| node.name.as_str()).collect()
}
