//! The likely cause of a slow or hung sudo.

use std::net::IpAddr;

use crate::access::Escalation;
use crate::checks::Node;
use crate::checks::remedies::append_once;
use crate::facts::system::network::Network;
use crate::model::{Finding, Fix, Message, causes, msg};
use crate::util::shell::quote;

causes!(SudoSlow, OwnNameUnresolved);

/// A failure, of which `symptom` says how long it took.
pub fn finding(node: &Node, escalation: &Escalation, symptom: Message, took: Option<Message>) -> Finding {
    let lookup = escalation.name_lookup.as_ref();
    let Some(lookup) = lookup.filter(|lookup| !lookup.is_in_hosts_file) else {
        let sources =
            lookup.into_iter().flat_map(|lookup| &lookup.sources).map(|line| format!("nsswitch.conf: {line}"));
        let remedy = msg!(
            "# Look for a dead LDAP, SSSD or name server in /etc/nsswitch.conf and /etc/pam.d. To time it:\n\
             time getent hosts \"$(hostname)\"; time sudo true"
        );
        return Finding::fail(Cause::SudoSlow, symptom, remedy).evidence(took).evidence(sources);
    };
    let (name, address) = (&lookup.host_name, node.address());
    let first_address = Network::read(node.readings).ok().and_then(|network| network.real_addresses().next());
    let own_address = address.parse::<IpAddr>().ok();
    // Where it gives the right address, one command serves every node, and the report names the fault once.
    let line: String = match own_address {
        Some(own) if Some(own) != first_address => quote(&format!("{address} {name}")),
        _ => "\"$(hostname -I | cut -d' ' -f1) $(hostname)\"".into(),
    };
    let message = msg!("{symptom}, most likely because the node's own name does not resolve", symptom);
    Finding::fail(Cause::OwnNameUnresolved, message, append_once(&line, "/etc/hosts"))
        .evidence(took)
        .evidence([msg!("{name} is not in /etc/hosts, so each call asks DNS", name)])
        .evidence(lookup.name_servers.iter().map(|server| msg!("name server {server}", server)))
        .fixes(own_address.map(|address| Fix::HostsEntry { address: address.to_string(), name: name.clone() }))
}
