use crate::access::{AccessFacts, Failure, HostKeyTrust, Program, Session, Stage};
use crate::checks::{Check, Judge, Node};
use crate::model::{Fact, Id, Missing};
use crate::plan::role;
use crate::util::shell::quote;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::SshConnect,
    title: "The installer's user can log in",
    doc: "\
## What it checks
Logs in with the address, user, key, password, jump host and ssh options that Ansible would use, and starts a shell.
A failure names its stage: name lookup, refused, timed out, not SSH, jump host, host key, authentication, expired
password or no shell. It warns when a host key has changed and only `host_key_checking = False` lets the login through.
It fails when the user cannot write to `~/.ansible/tmp`, or warns with pipelining, which needs that only to copy files.

## Why it matters
Ansible reports all of these as UNREACHABLE. Many playbooks then carry on without the node, and fail much later.

## How to fix
The remedy depends on the stage. For freshly installed nodes, whose host keys are unknown, run once with
`--accept-new-host-keys`. The node's other checks are blocked until the login works.",
    roles: role::ANY,
    judge: Judge::Always(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Fact<Verdict> {
    let access = node.access;
    let failure = match &access.login {
        Ok(session) => {
            let verdict = logged_in(access, session);
            return Ok(
                Verdict::combine(closed_home(access, session).into_iter().chain([verdict.clone()])).unwrap_or(verdict)
            );
        }
        Err(failure) => failure,
    };
    let message = access.summary(failure);
    let remedy = remedy(access, failure).ok_or_else(|| Missing::because(&message))?;
    let details = failure.evidence.iter().filter(|line| !message.ends_with(*line)).cloned();
    let evidence: Vec<String> = place(access).into_iter().chain(details).collect();
    Ok(Verdict::fail(message, remedy).evidence(evidence))
}

fn place(access: &AccessFacts) -> Option<String> {
    let is_known = !access.target.is_local && !access.target.user.is_empty();
    is_known.then(|| format!("{}@{}", access.target.user, access.endpoint()))
}

fn logged_in(access: &AccessFacts, Session { connection, .. }: &Session) -> Verdict {
    let user = &access.target.user;
    if let Some(HostKeyTrust::Suspect(objection)) = &connection.host_key {
        let message = format!("{}; the login works only because host key checking is off", access.summary(objection));
        return Verdict::risk(message, remedy(access, objection).unwrap_or_default()).evidence(&objection.evidence);
    }
    let through = access.target.via.as_ref().map(|via| format!(" through {via}")).unwrap_or_default();
    let message = match (connection.program, &connection.credential) {
        (Program::Local, _) => format!("a local shell runs as {user}"),
        (_, Some(credential)) => format!("logged in as {user} with {credential}{through}"),
        (_, None) => format!("logged in as {user} with OpenSSH's client{through}"),
    };
    let host_key = match connection.host_key {
        Some(HostKeyTrust::Added) => Some("its host key was added to known_hosts"),
        Some(HostKeyTrust::Unchecked) => Some("its host key is unknown, and was not checked"),
        _ => None,
    };
    Verdict::pass(message).evidence(place(access)).evidence(&connection.server).evidence(host_key)
}

fn closed_home(access: &AccessFacts, session: &Session) -> Option<Verdict> {
    let user = quote(&access.target.user);
    let remedy = format!(
        "# Set ansible_remote_tmp to a folder that the user can write, or:\n\
         home=$(getent passwd {user} | cut -d: -f6) && install -d -m 700 -o {user} \"$home/.ansible\" \"$home/.ansible/tmp\""
    );
    let cause = format!("{} cannot write to ~/.ansible/tmp", access.target.user);
    session.home_is_closed.then(|| match session.escalation.pipelining {
        true => Verdict::risk(format!("{cause}, which Ansible needs for every file that it copies"), remedy),
        false => Verdict::fail(format!("{cause}, which Ansible needs for every task"), remedy),
    })
}

/// None when the login was never put to the test.
fn remedy(access: &AccessFacts, failure: &Failure) -> Option<String> {
    let (user, port) = (quote(&access.target.user), access.target.port);
    let advice = match failure.stage {
        Stage::NotTried | Stage::Interrupted => return None,
        Stage::Options => {
            "# Correct ansible_ssh_common_args, ansible_ssh_extra_args, ssh_args or the ssh config.".into()
        }
        Stage::JumpHost if failure.mentions("prohibited") => {
            "# On the jump host, set AllowTcpForwarding yes in /etc/ssh/sshd_config, and let PermitOpen name the nodes."
                .into()
        }
        Stage::JumpHost => "# Make a plain ssh login to the jump host work from this machine, without a prompt.\n\
             # ssh gives the jump host neither ansible_user nor the inventory's key: name them in ~/.ssh/config."
            .into(),
        Stage::Resolve => {
            "# Set ansible_host to the node's address, or add the name to /etc/hosts on this machine.".into()
        }
        Stage::Refused => format!(
            "# On the node's console; if sshd uses another port than {port}, set ansible_port instead.\n\
             systemctl enable --now sshd || systemctl enable --now ssh"
        ),
        Stage::Unreachable | Stage::TimedOut => {
            format!(
                "# Check ansible_host, that the node is up, and that each firewall on the way admits TCP port {port}."
            )
        }
        Stage::NoGreeting => format!(
            "# Set ansible_port to sshd's port; if this is it, look in /etc/hosts.deny. To see what holds it:\n\
             ss -ltnp 'sport = :{port}'"
        ),
        Stage::NotSsh => {
            format!("# Set ansible_port to sshd's port. To see what holds this one:\nss -ltnp 'sport = :{port}'")
        }
        Stage::Dropped => "# From OpenSSH 9.8, sshd bans an address for a while after failed logins.\n\
             # Look also for a ban in /etc/hosts.deny or fail2ban, and for the reason in sshd's log:\n\
             journalctl -t sshd -n 20"
            .into(),
        Stage::Algorithms if failure.fix.is_some() => {
            "# Update sshd or use an ECDSA key, or else allow the old algorithm.".into()
        }
        Stage::Algorithms => {
            "# Allow one that the server offers: ansible_ssh_common_args='-o KexAlgorithms=+NAME', or its like.".into()
        }
        Stage::UnknownHostKey => "# Run gapcheck once with --accept-new-host-keys: it adds the keys to known_hosts.\n\
             # To verify a fingerprint first, on the node's console:\n\
             for key in /etc/ssh/ssh_host_*.pub; do ssh-keygen -lf \"$key\"; done"
            .into(),
        Stage::ChangedHostKey => {
            "# If the node was reinstalled, remove its old key with ssh-keygen -R, and run gapcheck\n\
             # with --accept-new-host-keys. If not, find out what answers at this address."
                .into()
        }
        Stage::RevokedHostKey => "rm /etc/ssh/ssh_host_* && ssh-keygen -A && systemctl restart sshd".into(),
        Stage::Authentication if failure.fix.is_some() => "# The key cannot be used as it is.".into(),
        Stage::Authentication if failure.mentions("account has expired") => format!("chage -E -1 {user}"),
        Stage::Authentication if failure.mentions("account is barred") => "# Name one key with IdentitiesOnly=yes, and look for /etc/nologin. sshd logs its reason:\njournalctl -t sshd -n 20".into(),
Stage::Authentication if wants_a_password(failure) => "# The server wants a password, in place of a key or after it: give it with -k or ansible_password.".into(),
Stage::Authentication => format!(
            "# Check ansible_user, and give the right key (--private-key) or password (-k).\n\
             # To install a key, run `ssh-copy-id` for {user} from this machine. sshd logs why it refuses one:\n\
             journalctl -t sshd -n 20"
        ),
        Stage::Stalled => "# sshd is usually waiting for a dead name server. Unless the node is overloaded:\n\
             sed -i '1i UseDNS no' /etc/ssh/sshd_config && systemctl reload sshd"
            .into(),
        Stage::ExpiredPassword => format!("passwd {user}"),
        Stage::NoShell => format!(
            "# Also look for a ForceCommand in sshd_config, and a command= in authorized_keys.\nusermod -s /bin/bash {user}"
        ),
        Stage::SlowShell | Stage::FloodingShell => format!(
            "# In the start-up files of {user}, such as ~/.bashrc, keep what waits or prints for interactive shells."
        ),
    };
    Some(match &failure.fix {
        Some(fix) => format!("{advice}\n# On this machine, not on the node:\n{fix}"),
        None => advice,
    })
}

fn wants_a_password(failure: &Failure) -> bool {
    let methods = failure.evidence.iter().find_map(|line| line.strip_prefix("the server accepts: "));
    methods.is_some_and(|methods| methods.contains("password") && !methods.contains("publickey"))
        && !failure.mentions("the password was")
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
    use crate::verdict::Verdict;

    fn judge(access: AccessFacts) -> Fact<Verdict> {
        let mut snapshot = snapshot(vec![(NodePlan::sample("node1", &["worker"], json!({})), Readings::default())]);
        snapshot.nodes[0].as_mut().unwrap().access = access;
        judge_in(&CHECK, &snapshot, 0)
    }

    #[test]
    fn a_login_that_was_not_tried_is_no_verdict() {
        assert!(judge(AccessFacts::interrupted()).is_err());
        assert!(judge(AccessFacts::unusable("bad port".into())).unwrap_err().why.contains("bad port"));
    }

    #[test]
    fn nodes_with_one_fault_share_message_and_remedy() {
        let [first, second] = ["10.0.0.1", "fd00::2"].map(|address| {
            let target = json!({"address": address, "port": 22, "user": "deploy"});
            let saved = json!({"target": target, "login": {"Err": {"stage": Stage::Refused}}});
            expect(judge(serde_json::from_value(saved).unwrap()), Status::Fail, address)
        });
        assert_eq!((first.message, first.remedy), (second.message, second.remedy));
    }
}
