use super::ansible;
use crate::checks::{Check, Fleet, Judge, Need};
use crate::control::Part;
use crate::control::tools::{SSHPASS, has_ansible_since, is_ansible, is_installed, password_hosts};
use crate::model::{Finding, Findings, Id, Message, causes, msg};

causes!(ControlToolsMissing);

pub const CHECK: Check = Check {
    id: Id::ControlTools,
    title: "The control machine has the installer's tools",
    doc: "\
## What it checks
Fails when a program that the profile lists under `requirements.control_tools` is not on this machine's `PATH`. If
Ansible is among them and a host logs in with a password, `sshpass` is needed too, except with ansible-core 2.19 or
later. Given the installer's folder, Ansible must be of a version that its playbook accepts, and have the Python modules
that the playbook tries. Skipped when the profile lists no program, as the default profile does.

## Why it matters
gapcheck needs no other program, so it can reach nodes that the installer cannot. Ansible without `sshpass` stops with
\"to use the 'ssh' connection type with passwords, you must install the sshpass program\".

## How to fix
Install the programs from the offline bundle or the mirror, or activate the virtual environment that holds them. If the
installer runs on another machine or in a container, use `--skip control`.",
    needs: &[Need::Control(Part::Tools)],
    causes: &[Cause::CODES, ansible::Cause::CODES],
    judge: Judge::Control(&judge),
    ..Check::BASE
};

/// From this release Ansible hands passwords to OpenSSH by itself.
const FIRST_WITHOUT_SSHPASS: [u64; 2] = [2, 19];

fn judge(fleet: &Fleet) -> Findings {
    let (profile, readings) = (&fleet.plan.profile, &fleet.snapshot.control);
    let mut needed: Vec<&str> = profile.requirements.control_tools.iter().map(String::as_str).collect();
    if needed.is_empty() {
        return Finding::not_applicable(msg!("the profile {name} needs no program here", name = profile.name)).into();
    }
    let hosts = password_hosts(fleet.plan);
    if !hosts.is_empty() && !needed.contains(&SSHPASS) && !has_ansible_since(readings, &FIRST_WITHOUT_SSHPASS) {
        needed.push(SSHPASS);
    }
    let (mut found, mut lacking) = (Findings::default(), Vec::new());
    for &tool in &needed {
        match is_installed(readings, tool) {
            Ok(true) => {}
            Ok(false) => lacking.push(tool),
            Err(missing) => found.add(Finding::from(missing)),
        }
    }
    // One finding, since a folder that is not on PATH takes all of its programs with it.
    if !lacking.is_empty() {
        let names = lacking.join(", ");
        let reason = (lacking.contains(&SSHPASS) && !hosts.is_empty())
            .then(|| msg!("Ansible needs sshpass for the password of {hosts}", hosts = Message::some_of(hosts, 5)));
        let message = msg!("the installer needs {names}, which this machine's PATH lacks", names);
        let remedy = msg!(
            "# On this machine, install {names}, or add the folder or virtual environment with them to PATH.",
            names
        );
        found.add(Finding::fail(Cause::ControlToolsMissing, message, remedy).about(names).evidence(reason));
    }
    let needs = fleet.plan.ansible_needs();
    let has_ansible = needed.iter().any(|tool| is_ansible(tool) && !lacking.contains(tool));
    found.add(needs.filter(|_| has_ansible).map(|needs| ansible::judge(&needs, readings)));
    found.or_pass(msg!("found {names}", names = needed.join(", ")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::Fact;
    use crate::model::Status::{Fail, Pass, Skip};
    use crate::plan::NodePlan;
    use crate::results::Verdict;

    fn verdict(tools: &[&str], uses_password: bool, ansible: &str) -> Fact<Verdict> {
        let mut snapshot = snapshot(vec![(NodePlan::sample("n1", &["worker"], json!({})), Readings::as_root())]);
        snapshot.plan.profile.requirements.control_tools = tools.iter().map(|tool| (*tool).to_owned()).collect();
        snapshot.plan.nodes[0].login.uses_password = uses_password;
        snapshot.control = Readings::as_root()
            .with_tool("ansible", Some("/usr/bin/ansible"))
            .with_tool("helm", Some("/usr/bin/helm"))
            .with_tool("kubectl", None)
            .with_tool(SSHPASS, None)
            .with("ansible-version", 0, ansible);
        judge_in(&CHECK, &snapshot, 0)
    }

    #[test]
    fn only_what_the_profile_lists_is_needed() {
        expect(verdict(&[], true, ""), Skip, "needs no program");
        expect(verdict(&["helm", "kubectl"], false, ""), Fail, "needs kubectl,");
        assert!(verdict(&["never-looked-for"], false, "").is_err());
    }

    #[test]
    fn sshpass_is_for_passwords_under_an_older_ansible() {
        expect(verdict(&["ansible"], true, "ansible 2.9.27"), Fail, "password of n1");
        expect(verdict(&["ansible"], true, "ansible [core 2.18.4]"), Fail, "needs sshpass");
        expect(verdict(&["ansible"], true, "ansible [core 2.19.0]"), Pass, "found ansible");
        expect(verdict(&["ansible"], false, "ansible 2.9.27"), Pass, "found ansible");
        expect(verdict(&["helm"], true, ""), Pass, "found helm");
    }
}
