//! `net.firewall`

use crate::checks::{Check, Judge, Need, Node};
use crate::facts::firewall::{self, Firewall};
use crate::model::{Fact, Finding, Id, causes, msg};
use crate::plan::role;

causes!(FirewallActive, FirewallDropsForwarding);

pub const CHECK: Check = Check {
    id: Id::NetFirewall,
    title: "No host firewall is active",
    doc: "\
## What it checks
Warns when firewalld or ufw is on, or when nftables or iptables rules drop packets to or from the node, or all that
it forwards. The rules of Docker, kube-proxy and network plugins do not count.

## Why it matters
`port.reachable` tries the ports that the cluster itself needs. A firewall that lets those through can still drop
NodePorts and traffic between pods, and a reload wipes the rules that the cluster has added.

## How to fix
Turn the firewall off where policy allows. Otherwise open the ports in the HTML report's table and the NodePort range,
and trust the pod and service ranges.",
    roles: role::MEMBERS,
    needs: &[Need::Fact(&firewall::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
};

fn judge(node: &Node) -> Fact<Finding> {
    let Some(firewall) = Firewall::read(node.readings)? else {
        let bans = firewall::forwarding_bans(node.readings)?;
        if bans.is_empty() {
            return Ok(Finding::pass(msg!("no firewall rule drops packets")));
        }
        let message = msg!("a firewall rule drops what the node forwards, and so the pods' traffic");
        let remedy = msg!("# Remove the rule, or accept the pod and service ranges before it");
        return Ok(Finding::risk(Cause::FirewallDropsForwarding, message, remedy).evidence(bans));
    };
    let remedy = match firewall {
        Firewall::Firewalld => msg!("# If policy allows:\nsystemctl disable --now firewalld"),
        Firewall::Ufw => msg!("# If policy allows:\nufw disable"),
        _ => msg!("# Make sure that these rules spare the NodePorts (30000-32767) and the pod and service ranges"),
    };
    let name = firewall.name();
    let found = Finding::risk(Cause::FirewallActive, msg!("a firewall is active ({name})", name), remedy);
    Ok(found.about(name).evidence(firewall.rules()).repaired_if(firewall.is_stopped_by_installer(node.settings)))
}
