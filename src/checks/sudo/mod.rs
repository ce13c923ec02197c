//! `sudo.*`: the installer becomes root for nearly every task.

mod latency;
mod noprompt;
mod tty;

use std::net::IpAddr;

use super::{Check, Node};
use crate::access::Escalation;
use crate::facts::system::network::Network;
use crate::model::{Fact, Fix, Id, Missing};
use crate::plan::role;
use crate::util::shell::quote;
use crate::verdict::Verdict;

pub const CHECKS: &[Check] = &[noprompt::CHECK, tty::CHECK, latency::CHECK];

/// The installer leaves a host with no role alone.
const ROLES: &[&str] = &[role::CONTROL_PLANE, role::WORKER, role::ETCD, role::BALANCER, role::REGISTRY];

fn escalation<'a>(node: &Node<'a>) -> Fact<&'a Escalation> {
    let session = node.access.login.as_ref();
    session.map(|session| &session.escalation).map_err(|_| Missing::blocked_by(Id::SshConnect, "there is no shell"))
}

fn without_root() -> Missing {
    Missing::blocked_by(noprompt::CHECK.id, "the user cannot become root")
}

/// Commands that add one line to sudo's rules, after `visudo` has accepted it. The last match wins, so it goes at the
/// very end: a file in sudoers.d loses to later files, and to what was appended below the `includedir`.
fn add_rule(rule: &str) -> String {
    format!(
        "cp -p /etc/sudoers /etc/sudoers.new && printf '\\n%s\\n' {} >>/etc/sudoers.new &&\n\
         visudo -cf /etc/sudoers.new && mv /etc/sudoers.new /etc/sudoers",
        quote(rule)
    )
}

/// A user's name as sudoers spells it.
fn in_sudoers(user: &str) -> String {
    let is_plain = user.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    if is_plain { user.to_owned() } else { format!("\"{}\"", user.replace('"', "\\\"")) }
}

/// Completes a verdict on a slow or hung sudo with its likely cause.
fn explain_delay(node: &Node, escalation: &Escalation, verdict: Verdict) -> Verdict {
    let lookup = escalation.name_lookup.as_ref();
    let sources = lookup.into_iter().flat_map(|lookup| &lookup.sources).map(|line| format!("nsswitch.conf: {line}"));
    let Some(lookup) = lookup.filter(|lookup| !lookup.is_in_hosts_file) else {
        let remedy = "# Look for a dead LDAP, SSSD or name server in /etc/nsswitch.conf and /etc/pam.d. To time it:\n\
                      time getent hosts \"$(hostname)\"; time sudo true";
        return verdict.remedy(remedy).evidence(sources);
    };
    let (name, address) = (&lookup.host_name, node.address());
    let first_address = Network::read(node.readings).ok().and_then(|network| network.real_addresses().next());
    let own_address = address.parse::<IpAddr>().ok();
    // Where it gives the right address, one command serves every node, and the report names the fault once.
    let line = match own_address {
        Some(own) if Some(own) != first_address => quote(&format!("{address} {name}")),
        _ => "\"$(hostname -I | cut -d' ' -f1) $(hostname)\"".into(),
    };
    let message = format!("{}, most likely because the node's own name does not resolve", verdict.message);
    Verdict { message, ..verdict }
        .remedy(format!("printf '\\n%s\\n' {line} >>/etc/hosts"))
        .evidence([format!("{name} is not in /etc/hosts, so each call asks DNS")])
        .evidence(lookup.name_servers.iter().map(|server| format!("name server {server}")))
        .fixes(own_address.map(|address| Fix::HostsEntry { address: address.to_string(), name: name.clone() }))
}
