use crate::checks::{Check, Judge, Need, Node};
use crate::facts::firewall::{Firewall, PROBE, forwarding_bans, is_stopped_by_installer};
use crate::model::{Fact, Id};
use crate::plan::role;
use crate::verdict::Verdict;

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
    needs: &[Need::Fact(&PROBE)],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Fact<Verdict> {
    let Some(firewall) = Firewall::read(node.readings)? else {
        let bans = forwarding_bans(node.readings)?;
        return Ok(match bans.is_empty() {
            true => Verdict::pass("no firewall rule drops packets"),
            false => Verdict::risk(
                "a firewall rule drops what the node forwards, and so the pods' traffic",
                "# Remove the rule, or accept the pod and service ranges before it",
            )
            .evidence(bans),
        });
    };
    let remedy = match firewall {
        Firewall::Firewalld => "# If policy allows:\nsystemctl disable --now firewalld",
        Firewall::Ufw => "# If policy allows:\nufw disable",
        _ => "# Make sure that these rules spare the NodePorts (30000-32767) and the pod and service ranges",
    };
    let verdict = if is_stopped_by_installer(node) { Verdict::installer_repairs } else { Verdict::risk };
    Ok(verdict(format!("a firewall is active ({})", firewall.name()), remedy).evidence(firewall.rules()))
}
