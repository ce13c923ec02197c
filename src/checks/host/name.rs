use crate::checks::{Check, Judge, Need, Node};
use crate::facts::identity::names::{self, Names, is_localhost};
use crate::model::{Fact, Finding, Id, Message, causes, msg};
use crate::plan::role;
use crate::util::shell::quote;

causes!(NodeNameInvalid, HostnameInvalid, HostnameIsLocalhost, HostnameChangesAtBoot);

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
    needs: &[Need::Fact(&names::AT_BOOT_PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
};

/// The name is also the value of the label kubernetes.io/hostname.
const MAX_LENGTH: usize = 63;
/// Where no name can be suggested.
const PLACEHOLDER: &str = "NAME";

/// What is wrong with `text`, in a sentence whose subject is `name`.
fn flaw(text: &str, name: Message) -> Option<Message> {
    let is_allowed = |c: &char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.".contains(*c);
    match text.chars().find(|c| !is_allowed(c)) {
        Some('_') => Some(msg!("{name} has an underscore", name)),
        Some(c) if c.is_ascii_uppercase() => Some(msg!("{name} has a capital letter", name)),
        Some(c) => Some(msg!("{name} has the character {character}", name, character = format!("{c:?}"))),
        None if text.len() > MAX_LENGTH => {
            Some(msg!("{name} is longer than {limit} characters", name, limit = MAX_LENGTH))
        }
        None => (text.split('.').any(|part| part.is_empty() || part.starts_with('-') || part.ends_with('-')))
            .then(|| msg!("{name} has a part that does not start and end with a letter or digit", name)),
    }
}

fn made_valid(name: &str) -> String {
    let plain: String = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let short = plain[..plain.len().min(MAX_LENGTH)].trim_matches('-');
    if short.is_empty() || is_localhost(name) { PLACEHOLDER.into() } else { short.into() }
}

fn judge(node: &Node) -> Fact<Finding> {
    let names = Names::read(node.plan, node.readings)?;
    let (name, hostname) = (names.node_name(), names.hostname);
    let rename = |to: &str| match to {
        PLACEHOLDER => msg!("# Give each node a name of its own, in place of NAME:\n#   hostnamectl set-hostname NAME"),
        _ => Message::verbatim(format!("hostnamectl set-hostname {}", quote(to))),
    };
    if let Some(flaw) = flaw(&name, msg!("the node name \"{name}\"", name)) {
        let valid = made_valid(&name);
        let remedy = match &names.assigned {
            Some(_) => msg!("# The name comes from the inventory. Change it there, for example to {valid}.", valid),
            None => rename(&valid),
        };
        return Ok(Finding::fail(Cause::NodeNameInvalid, flaw, remedy));
    }
    if let Some(flaw) = flaw(hostname, msg!("the host name \"{hostname}\"", hostname)) {
        let message = msg!("{flaw}; the node will be called {name}", flaw, name);
        return Ok(Finding::risk(Cause::HostnameInvalid, message, rename(&name)).repaired_if(names.renames));
    }
    if names.assigned.is_none() {
        if is_localhost(&name) {
            let message = msg!("the node would register as {name}", name);
            return Ok(Finding::risk(Cause::HostnameIsLocalhost, message, rename(&made_valid(&node.plan.name))));
        }
        if let Some(saved) = names::at_boot(node.readings)?.filter(|saved| !saved.eq_ignore_ascii_case(hostname)) {
            let message = msg!(
                "the host name is {hostname}, but /etc/hostname makes it {saved} at the next boot",
                hostname,
                saved
            );
            return Ok(Finding::risk(Cause::HostnameChangesAtBoot, message, rename(hostname)));
        }
    }
    Ok(Finding::pass(msg!("the node will be called {name}", name)))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::checks::testing::{expect, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass, Warn};
    use crate::plan::NodePlan;
    use crate::results::Verdict;

    fn judge(inventory_name: &str, settings: Value, hostname: &str, saved: &str) -> Fact<Verdict> {
        let readings = Readings::as_root()
            .with_file("/proc/sys/kernel/hostname", hostname)
            .with_file("/etc/hostname", saved)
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
        let flaw = |name: &str| flaw(name, Message::verbatim(name));
        for name in ["a-", "a..b", "a.", "", &"a".repeat(64), "节点"] {
            assert!(flaw(name).is_some() && flaw(&made_valid(name).to_lowercase()).is_none(), "{name}");
        }
    }
}
