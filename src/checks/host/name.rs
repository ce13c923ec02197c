use super::{Names, is_localhost};
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::system::os;
use crate::facts::{Call, Probe};
use crate::model::{Fact, Id};
use crate::plan::role;
use crate::util::shell::quote;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::HostName,
    title: "The node's name is valid in Kubernetes",
    doc: "\
## What it checks
The name under which the node will register must have at most 63 lower-case letters, digits, `-` and `.`, and each of
its parts must start and end with a letter or digit. That name is the one that the installer assigns (for kubespray,
the inventory name), or else the host name. Warns about a host name that has capitals, is `localhost`, or will change
at the next boot.

## Why it matters
The installer's assert stops on the name, or the API server refuses the node with \"a lowercase RFC 1123 subdomain must
consist of ...\".

## How to fix
Rename the host in the inventory, or run `hostnamectl set-hostname`, as the finding says.",
    roles: role::KUBELETS,
    needs: &[Need::Fact(&PROBE)],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

static PROBE: Probe = Probe::new("hostname", "", |_| vec![Call::new("file").arg(AT_BOOT)]);

const AT_BOOT: &str = "/etc/hostname";
/// The name is also the value of the label kubernetes.io/hostname.
const MAX_LENGTH: usize = 63;

fn flaw(name: &str) -> Option<String> {
    let is_allowed = |c: &char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.".contains(*c);
    match name.chars().find(|c| !is_allowed(c)) {
        Some('_') => Some("has an underscore".into()),
        Some(c) if c.is_ascii_uppercase() => Some("has a capital letter".into()),
        Some(c) => Some(format!("has the character {c:?}")),
        None if name.len() > MAX_LENGTH => Some(format!("is longer than {MAX_LENGTH} characters")),
        None => (name.split('.').any(|part| part.is_empty() || part.starts_with('-') || part.ends_with('-')))
            .then(|| "has a part that does not start and end with a letter or digit".into()),
    }
}

fn mended(name: &str) -> String {
    let plain: String = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let short = plain[..plain.len().min(MAX_LENGTH)].trim_matches('-');
    if short.is_empty() || is_localhost(name) { "NAME".into() } else { short.into() }
}

fn judge(node: &Node) -> Fact<Verdict> {
    let names = Names::of(node)?;
    let (name, hostname) = (names.node_name(), names.hostname);
    let rename = |to: &str| format!("hostnamectl set-hostname {}", quote(to));
    if let Some(flaw) = flaw(&name) {
        let remedy = match &names.assigned {
            Some(_) => {
                format!("# The name comes from the inventory. Change it there, for example to {}.", mended(&name))
            }
            None => rename(&mended(&name)),
        };
        return Ok(Verdict::fail(format!("the node name \"{name}\" {flaw}"), remedy));
    }
    if let Some(flaw) = flaw(hostname) {
        let message = format!("the host name \"{hostname}\" {flaw}; the node will be called {name}");
        let grade = if names.renames { Verdict::installer_repairs } else { Verdict::risk };
        return Ok(grade(message, rename(&name)));
    }
    if names.assigned.is_none() {
        if is_localhost(&name) {
            return Ok(Verdict::risk(format!("the node would register as {name}"), rename(&mended(&node.plan.name))));
        }
        let saved = node.readings.file(AT_BOOT)?.and_then(|text| text.lines().map(str::trim).find(is_name));
        if let Some(saved) = saved.filter(|saved| !saved.eq_ignore_ascii_case(hostname))
            && os::runs_systemd(node.readings)?
        {
            let message = format!("the host name is {hostname}, but {AT_BOOT} makes it {saved} at the next boot");
            return Ok(Verdict::risk(message, rename(hostname)));
        }
    }
    Ok(Verdict::pass(format!("the node will be called {name}")))
}

fn is_name(line: &&str) -> bool {
    !line.is_empty() && !line.starts_with('#')
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::checks::testing::{expect, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass, Warn};
    use crate::plan::NodePlan;

    fn judge(inventory_name: &str, settings: Value, hostname: &str, saved: &str) -> Fact<Verdict> {
        let readings = Readings::as_root()
            .with_file("/proc/sys/kernel/hostname", hostname)
            .with_file(AT_BOOT, saved)
            .with_listing("/run/systemd/system", &["/run/systemd/system"]);
        judge_in(&CHECK, &snapshot(vec![(NodePlan::sample(inventory_name, &["worker"], settings), readings)]), 0)
    }

    #[test]
    fn the_name_that_will_be_registered_decides() {
        let (renamed, kept) = (|| json!({"sets_hostname": true}), || json!({"sets_hostname": false}));
        expect(judge("Node1", renamed(), "fine", ""), Fail, "\"Node1\" has a capital letter");
        expect(judge("node1", renamed(), "k8s_node", ""), Warn, "will be called node1");
        expect(judge("192.0.2.1", renamed(), "localhost.localdomain", ""), Pass, "192.0.2.1");
        expect(judge("Any_Name", kept(), "node1.example.com", "# note\nnode1.example.com\n"), Pass, "node1.example");
        expect(judge("n", kept(), "Node1", ""), Warn, "will be called node1");
        let verdict = expect(judge("n", kept(), "k8s_node", ""), Fail, "underscore");
        assert_eq!(verdict.remedy.unwrap(), "hostnamectl set-hostname k8s-node");
    }

    #[test]
    fn a_name_must_last_and_mean_one_machine() {
        expect(judge("n", json!({}), "localhost.localdomain", ""), Warn, "register as localhost");
        expect(judge("n", json!({}), "node1", "template\n"), Warn, "makes it template at the next boot");
    }

    #[test]
    fn length_and_ends_count() {
        for name in ["a-", "a..b", "a.", "", &"a".repeat(64), "节点"] {
            assert!(flaw(name).is_some() && flaw(&mended(name).to_lowercase()).is_none(), "{name}");
        }
    }
}
