//! The cause and the remedy of each way in which a login fails.

use crate::access::{AccessFacts, Failure, Stage};
use crate::checks::Node;
use crate::model::{Fact, Finding, Message, Missing, causes, msg};
use crate::util::shell::quote;

causes!(
    SshOptionsRejected,
    JumpHostFailed,
    SshNameUnresolved,
    SshRefused,
    SshUnreachable,
    SshTimedOut,
    SshGreetingMissing,
    SshDropped,
    SshPortNotSsh,
    SshAlgorithmsDiffer,
    HostKeyUnknown,
    HostKeyChanged,
    HostKeyRevoked,
    SshAuthenticationFailed,
    SshLoginStalled,
    PasswordExpired,
    LoginShellMissing,
    LoginShellSlow,
    LoginShellFloods,
);

/// Missing when the login was never put to the test.
pub fn finding(node: &Node, failure: &Failure, message: Message) -> Fact<Finding> {
    let access = node.access;
    let own = (!node.plan.uses_ansible()).then(|| remedy_in_cluster_file(access, failure)).flatten();
    let Some(((cause, subject), remedy)) = cause(access, failure.stage).zip(own.or(remedy(access, failure))) else {
        return Err(Missing::new(message));
    };
    Ok(Finding::fail(cause, message, remedy).about(subject))
}

fn cause(access: &AccessFacts, stage: Stage) -> Option<(Cause, String)> {
    let (user, port) = (access.target.user.clone(), access.target.port.to_string());
    Some(match stage {
        Stage::NotTried | Stage::Interrupted => return None,
        Stage::Options => (Cause::SshOptionsRejected, String::new()),
        Stage::JumpHost => (Cause::JumpHostFailed, access.target.via.clone().unwrap_or_default()),
        Stage::Resolve => (Cause::SshNameUnresolved, String::new()),
        Stage::Refused => (Cause::SshRefused, port),
        Stage::Unreachable => (Cause::SshUnreachable, port),
        Stage::TimedOut => (Cause::SshTimedOut, port),
        Stage::NoGreeting => (Cause::SshGreetingMissing, port),
        Stage::Dropped => (Cause::SshDropped, port),
        Stage::NotSsh => (Cause::SshPortNotSsh, port),
        Stage::Algorithms => (Cause::SshAlgorithmsDiffer, port),
        Stage::UnknownHostKey => (Cause::HostKeyUnknown, String::new()),
        Stage::ChangedHostKey => (Cause::HostKeyChanged, String::new()),
        Stage::RevokedHostKey => (Cause::HostKeyRevoked, String::new()),
        Stage::Authentication => (Cause::SshAuthenticationFailed, user),
        Stage::Stalled => (Cause::SshLoginStalled, port),
        Stage::ExpiredPassword => (Cause::PasswordExpired, user),
        Stage::NoShell => (Cause::LoginShellMissing, user),
        Stage::SlowShell => (Cause::LoginShellSlow, user),
        Stage::FloodingShell => (Cause::LoginShellFloods, user),
    })
}

/// For the failures whose usual remedy names Ansible's variables.
fn remedy_in_cluster_file(access: &AccessFacts, failure: &Failure) -> Option<Message> {
    let (user, port) = (quote(&access.target.user), access.target.port);
    Some(match failure.stage {
        Stage::Options => msg!("# Correct the host's ssh options in the cluster file, or the ssh config."),
        Stage::JumpHost if !failure.mentions("prohibited") => {
            msg!("# Correct the bastion's address, user and key in the cluster file.")
        }
        Stage::Resolve => msg!("# Write the node's address in the cluster file, or add the name to /etc/hosts here."),
        Stage::Refused | Stage::NoGreeting | Stage::NotSsh => msg!(
            "# Write sshd's port in the cluster file. If that is {port}, on the node's console:\n\
             systemctl enable --now sshd || systemctl enable --now ssh",
            port
        ),
        Stage::Unreachable | Stage::TimedOut => msg!(
            "# Check the address in the cluster file, that the node is up, and that each firewall admits TCP port {port}.",
            port
        ),
        Stage::Algorithms => msg!("# Update sshd, or let it offer current algorithms."),
        Stage::Authentication if failure.fix.is_none() && !failure.mentions("account") => msg!(
            "# Check the user, and the key or password, in the cluster file. sshd logs why it refuses {user}:\n\
             journalctl -t sshd -n 20",
            user
        ),
        _ => return None,
    })
}

fn remedy(access: &AccessFacts, failure: &Failure) -> Option<Message> {
    let (user, port) = (quote(&access.target.user), access.target.port);
    let advice = match failure.stage {
        Stage::NotTried | Stage::Interrupted => return None,
        Stage::Options => {
            msg!("# Correct ansible_ssh_common_args, ansible_ssh_extra_args, ssh_args or the ssh config.")
        }
        Stage::JumpHost if failure.mentions("prohibited") => {
            msg!(
                "# On the jump host, set AllowTcpForwarding yes in /etc/ssh/sshd_config, and let PermitOpen name the nodes."
            )
        }
        Stage::JumpHost => msg!(
            "# Make a plain ssh login to the jump host work from this machine, without a prompt.\n\
             # ssh gives the jump host neither ansible_user nor the inventory's key: name them in ~/.ssh/config."
        ),
        Stage::Resolve => {
            msg!("# Set ansible_host to the node's address, or add the name to /etc/hosts on this machine.")
        }
        Stage::Refused => msg!(
            "# On the node's console; if sshd uses another port than {port}, set ansible_port instead.\n\
             systemctl enable --now sshd || systemctl enable --now ssh",
            port
        ),
        Stage::Unreachable | Stage::TimedOut => {
            msg!(
                "# Check ansible_host, that the node is up, and that each firewall on the way admits TCP port {port}.",
                port
            )
        }
        Stage::NoGreeting => msg!(
            "# Set ansible_port to sshd's port; if this is it, look in /etc/hosts.deny. To see what holds it:\n\
             ss -ltnp 'sport = :{port}'",
            port
        ),
        Stage::NotSsh => {
            msg!("# Set ansible_port to sshd's port. To see what holds this one:\nss -ltnp 'sport = :{port}'", port)
        }
        Stage::Dropped => msg!(
            "# From OpenSSH 9.8, sshd bans an address for a while after failed logins.\n\
             # Look also for a ban in /etc/hosts.deny or fail2ban, and for the reason in sshd's log:\n\
             journalctl -t sshd -n 20"
        ),
        Stage::Algorithms if failure.fix.is_some() => {
            msg!("# Update sshd or use an ECDSA key, or else allow the old algorithm.")
        }
        Stage::Algorithms => {
            msg!("# Allow one that the server offers: ansible_ssh_common_args='-o KexAlgorithms=+NAME', or its like.")
        }
        Stage::UnknownHostKey => msg!(
            "# Run gapcheck once with --accept-new-host-keys: it adds the keys to known_hosts.\n\
             # To verify a fingerprint first, on the node's console:\n\
             for key in /etc/ssh/ssh_host_*.pub; do ssh-keygen -lf \"$key\"; done"
        ),
        Stage::ChangedHostKey => {
            msg!(
                "# If the node was reinstalled, remove its old key with ssh-keygen -R, and run gapcheck\n\
             # with --accept-new-host-keys. If not, find out what answers at this address."
            )
        }
        Stage::RevokedHostKey => msg!(
            "# Give the node new host keys, once, on its console. Then run gapcheck with --accept-new-host-keys.\n\
             rm -f /etc/ssh/ssh_host_* && ssh-keygen -A && (systemctl restart sshd || systemctl restart ssh)"
        ),
        Stage::Authentication if failure.fix.is_some() => msg!("# The key cannot be used as it is."),
        Stage::Authentication if failure.mentions("account has expired") => {
            Message::verbatim(format!("chage -E -1 {user}"))
        }
        Stage::Authentication if failure.mentions("account is barred") => msg!(
            "# Name one key with IdentitiesOnly=yes, and look for /etc/nologin. sshd logs its reason:\n\
             journalctl -t sshd -n 20"
        ),
        Stage::Authentication if wants_a_password(failure) => msg!(
            "# The server wants a password, in place of a key or after it: \
             give it with -k or ansible_password."
        ),
        Stage::Authentication => msg!(
            "# Check ansible_user, and give the right key (--private-key) or password (-k).\n\
             # To install a key, run `ssh-copy-id` for {user} from this machine. sshd logs why it refuses one:\n\
             journalctl -t sshd -n 20",
            user
        ),
        Stage::Stalled => msg!(
            "# sshd is usually waiting for a dead name server. Unless the node is overloaded:\n\
             sed -i --follow-symlinks -e '1i UseDNS no' -e '/^ *UseDNS/d' /etc/ssh/sshd_config\n\
             systemctl reload sshd || systemctl reload ssh"
        ),
        Stage::ExpiredPassword => Message::verbatim(format!("passwd {user}")),
        Stage::NoShell => msg!(
            "# Also look for a ForceCommand in sshd_config, and a command= in authorized_keys.\n\
             usermod -s /bin/bash {user}",
            user
        ),
        Stage::SlowShell | Stage::FloodingShell => msg!(
            "# In the start-up files of {user}, such as ~/.bashrc, let only interactive shells wait or print.",
            user
        ),
    };
    Some(match &failure.fix {
        Some(fix) => msg!("{advice}\n# On this machine, not on the node:\n{fix}", advice, fix),
        None => advice,
    })
}

fn wants_a_password(failure: &Failure) -> bool {
    let methods = failure.evidence.iter().find_map(|line| line.strip_prefix("the server accepts: "));
    methods.is_some_and(|methods| methods.contains("password") && !methods.contains("publickey"))
        && !failure.mentions("the password was")
}
