use super::{failure, services};
use crate::access::{AccessFacts, Connection, HostKeyTrust, Program, Session};
use crate::checks::{Check, Judge, Node};
use crate::model::{Fact, Finding, Findings, Id, Message, causes, msg};
use crate::plan::role;
use crate::util::shell::quote;

causes!(HomeNotWritable);

pub const CHECK: Check = Check {
    id: Id::SshConnect,
    title: "The installer's user can log in",
    doc: "\
## What it checks
Logs in with the address, user, key, password, jump host and ssh options that the installer would use, and starts a shell.
A failure names its stage: name lookup, refused, timed out, not SSH, jump host, host key, authentication, expired
password or no shell. It warns when a host key has changed and only `host_key_checking = False` lets the login through.
It fails when the user cannot write to `~/.ansible/tmp`, or warns with pipelining, which needs that only to copy files.
For KubeKey and sealos it fails when sshd gives no terminal, or when they could not copy files over sftp.

## Why it matters
Ansible reports all of these as UNREACHABLE. Many playbooks then carry on without the node, and fail much later.

## How to fix
The remedy depends on the stage. For freshly installed nodes, whose host keys are unknown, run once with
`--accept-new-host-keys`. The node's other checks are blocked until the login works.",
    roles: role::ANY,
    causes: &[Cause::CODES, failure::Cause::CODES, services::Cause::CODES],
    judge: Judge::Always(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Fact<Findings> {
    let access = node.access;
    match &access.login {
        Ok(session) => {
            let mut found = Findings::from(closed_home(access, session));
            found.add(services::judge(session));
            found.add(logged_in(node, &session.connection));
            Ok(found)
        }
        Err(failure) => {
            let message = access.summary(failure);
            let said = message.english();
            let details = failure.evidence.iter().filter(|line| !said.ends_with(*line));
            Ok(failure::finding(node, failure, message)?.evidence(place(access)).evidence(details).into())
        }
    }
}

fn place(access: &AccessFacts) -> Option<String> {
    let is_known = !access.target.is_local && !access.target.user.is_empty();
    is_known.then(|| format!("{}@{}", access.target.user, access.endpoint()))
}

fn logged_in(node: &Node, connection: &Connection) -> Fact<Finding> {
    let (access, user) = (node.access, &node.access.target.user);
    if let Some(HostKeyTrust::Suspect(objection)) = &connection.host_key {
        let fault = access.summary(objection);
        let message = msg!("{fault}; the login works only because host key checking is off", fault);
        return Ok(failure::finding(node, objection, message)?.fails_only_if(false).evidence(&objection.evidence));
    }
    let means = connection.credential.as_ref().map_or_else(|| msg!("OpenSSH's client"), Message::verbatim);
    let message = match (connection.program, &access.target.via) {
        (Program::Local, _) => msg!("a local shell runs as {user}", user),
        (_, Some(via)) => msg!("logged in as {user} with {means} through {via}", user, means, via),
        (_, None) => msg!("logged in as {user} with {means}", user, means),
    };
    let host_key = match connection.host_key {
        Some(HostKeyTrust::Added) => Some(msg!("its host key was added to known_hosts")),
        Some(HostKeyTrust::Unchecked) => Some(msg!("its host key is unknown, and was not checked")),
        _ => None,
    };
    Ok(Finding::pass(message).evidence(place(access)).evidence(&connection.server).evidence(host_key))
}

fn closed_home(access: &AccessFacts, session: &Session) -> Option<Finding> {
    session.home_is_closed.then(|| {
        let (user, pipelining) = (&access.target.user, session.escalation.pipelining);
        let message = match pipelining {
            true => msg!("{user} cannot write to ~/.ansible/tmp, which Ansible needs for every file that it copies", user),
            false => msg!("{user} cannot write to ~/.ansible/tmp, which Ansible needs for every task", user),
        };
        let command = format!(
            r#"home=$(getent passwd {0} | cut -d: -f6) && install -d -m 700 -o {0} "$home/.ansible" "$home/.ansible/tmp""#,
            quote(user)
        );
        let remedy = msg!("# Set ansible_remote_tmp to a folder that the user can write, or:\n{command}", command);
        Finding::fail(Cause::HomeNotWritable, message, remedy).about(user).fails_only_if(!pipelining)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use crate::access::{AccessFacts, Stage};
    use crate::checks::testing::{expect, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::{Fact, Status};
    use crate::plan::NodePlan;
    use crate::results::Verdict;

    fn judge(access: AccessFacts) -> Fact<Verdict> {
        let mut snapshot = snapshot(vec![(NodePlan::sample("node1", &["worker"], json!({})), Readings::default())]);
        snapshot.nodes[0].as_mut().unwrap().access = access;
        judge_in(&CHECK, &snapshot, 0)
    }

    #[test]
    fn a_login_that_was_not_tried_is_no_verdict() {
        assert!(judge(AccessFacts::interrupted()).is_err());
        assert!(judge(AccessFacts::unusable("bad port".into())).unwrap_err().message.english().contains("bad port"));
    }

    #[test]
    fn nodes_with_one_fault_share_message_and_remedy() {
        let [first, second] = ["10.0.0.1", "fd00::2"].map(|address| {
            let target = json!({"address": address, "port": 22, "user": "deploy"});
            let saved = json!({"target": target, "login": {"Err": {"stage": Stage::Refused}}});
            expect(judge(serde_json::from_value(saved).unwrap()), Status::Fail, address)
        });
        assert_eq!((first.findings[0].code.unwrap().0, first.findings[0].subject.as_str()), ("ssh-refused", "22"));
        assert_eq!((first.message, first.remedy), (second.message, second.remedy));
    }
}
