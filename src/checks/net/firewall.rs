//! `net.firewall`

use crate::checks::{Check, Judge, Need, Node};
use crate::facts::firewall::pod_traffic::{self, Hook};
use crate::facts::firewall::{self, Firewall};
use crate::model::{Fact, Finding, Findings, Id, causes, msg};
use crate::plan::{role, setting};

causes!(FirewallActive, FirewallDropsForwarding, FirewallNotListed, FirewallDropsPodTraffic);

pub const CHECK: Check = Check {
    id: Id::NetFirewall,
    title: "No host firewall is active",
    doc: "\
## What it checks
Warns when firewalld or ufw is on, or when nftables or iptables rules drop packets to or from the node, or all that
it forwards. The rules of Docker, kube-proxy and network plugins do not count.

Fails when the rules are sure to drop a pod's connection to the API server: on its way in at a control plane, or on its
way through a worker. A rule that may accept it, such as one with a named set, leaves the warning. So do the rules of
iptables under a plugin that puts its own before them, as Calico does.

## Why it matters
`port.reachable` tries the ports that the cluster itself needs. A firewall that lets those through can still drop
NodePorts and traffic between pods, and a reload wipes the rules that the cluster has added.

## How to fix
Turn the firewall off where policy allows. Otherwise open the ports in the HTML report's table and the NodePort range,
and trust the pod and service ranges.",
    roles: role::MEMBERS,
    needs: &[Need::Fact(&pod_traffic::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
};

/// These accept their pods' packets in rules that they put first in iptables.
const PLUGINS_THAT_ACCEPT: [&str; 5] = ["calico", "canal", "kube-ovn", "kube-router", "weave"];

fn judge(node: &Node) -> Findings {
    let found = Findings::from(node.readings.since(1, || cut_off_pods(node)));
    if found.is_empty() { active(node).into() } else { found }
}

fn cut_off_pods(node: &Node) -> Fact<Option<Finding>> {
    // net.cidr says what is wrong with a range.
    let ranges = node.settings.get(setting::POD_CIDR).ok().flatten().unwrap_or_default();
    let pods = ranges.iter().find_map(|range| range.parse::<ipnet::Ipv4Net>().ok());
    let firewall = Firewall::read(node.readings)?;
    let is_stopped = firewall.as_ref().is_some_and(|it| it.is_stopped_by_installer(node.settings));
    let Some(pods) = pods.filter(|_| node.plan.runs_kubelet() && !is_stopped) else { return Ok(None) };
    let hook = if node.plan.has(role::CONTROL_PLANE) { Hook::Input } else { Hook::Forward };
    let plugin = node.settings.get(setting::NETWORK_PLUGIN)?.unwrap_or_default();
    let is_overridden = PLUGINS_THAT_ACCEPT.contains(&plugin.as_str()) || (plugin == "cilium" && hook == Hook::Forward);
    let bans = pod_traffic::bans(node.readings, hook, pods.into(), node.plan.api_port()?)?;
    Ok(bans.into_iter().find(|ban| !(ban.is_of_iptables && is_overridden)).map(|ban| {
        let pods = pods.to_string();
        let chain = if hook == Hook::Input { "INPUT" } else { "FORWARD" };
        let remedy = match firewall {
            Some(Firewall::Firewalld) => msg!("firewall-cmd --permanent --zone=trusted --add-source={pods}\nfirewall-cmd --reload", pods),
            Some(Firewall::Ufw) => msg!("ufw allow from {pods}\nufw route allow from {pods}", pods),
            _ if ban.is_of_iptables => firewall::iptables_rules(node.readings, [format!("{chain} -s {pods} -j ACCEPT")]),
            _ => msg!("# In the file of the rules, such as /etc/nftables.conf, put this first in that chain:\n#   ip saddr {pods} accept", pods),
        };
        let message = msg!("the firewall drops what pods ({pods}) send to the API server", pods);
        // A rule that shuts the other nodes out too is one cause.
        Finding::fail(Cause::FirewallDropsPodTraffic, message, remedy).evidence([ban.rule]).explained_by([Id::PortReachable])
    }))
}

fn active(node: &Node) -> Fact<Finding> {
    let Some(firewall) = Firewall::read(node.readings)? else {
        let bans = firewall::forwarding_bans(node.readings)?;
        let unlisted = firewall::unlisted(node.readings)?.join(", ");
        if bans.is_empty() && !unlisted.is_empty() {
            let message =
                msg!("{unlisted} is in use, and neither nft nor iptables is there to list its rules", unlisted);
            return Ok(Finding::unverified(Cause::FirewallNotListed, message));
        } else if bans.is_empty() {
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
