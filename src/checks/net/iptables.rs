use crate::checks::{Check, Judge, Need, Node};
use crate::facts::firewall::iptables;
use crate::facts::packages::manager::Manager;
use crate::facts::packages::wanted::wanted;
use crate::facts::system::os::install_command;
use crate::model::{Fact, Finding, Findings, Id, causes, msg};
use crate::plan::{role, setting};
use crate::util::version::is_within;

causes!(IptablesMissing, IptablesDuplicatesRules, IptablesBackEndsMixed);

pub const CHECK: Check = Check {
    id: Id::NetIptables,
    title: "The node's iptables suits the cluster",
    doc: "\
## What it checks
Warns when iptables is missing and the installer does not bring it, and when both of its back ends, legacy and
nf_tables, hold rules. Where kube-proxy runs the node's own program, as under k3s and kubeasz, it warns of 1.8.0 to 1.8.4
on nf_tables.

## Why it matters
The `portmap` plugin runs the node's iptables, so pods with a `hostPort` never start without it. The cluster's programs
each guess the back end from the rules that they find, and a drop in one beats an accept in the other. Those versions
cannot find a rule that they wrote, so duplicates pile up.

## How to fix
Install or update iptables, and move all rules to one back end.",
    roles: role::KUBELETS,
    needs: &[Need::Fact(&iptables::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
};

fn judge(node: &Node) -> Findings {
    let mut found = Findings::from(program(node));
    found.add(iptables::has_rules_in_both_back_ends(node.readings).map(|both| both.then(mixed)));
    found
}

fn program(node: &Node) -> Fact<Finding> {
    if !iptables::is_installed(node.readings)? {
        return missing(node);
    }
    if node.settings.is_on(setting::RUNS_NODES_IPTABLES)?
        && let Some(version) = iptables::nft_version(node.readings)?
        && is_within(version, Some("1.8.0"), Some("1.8.4"))
    {
        let message = msg!("iptables {version} on nf_tables lets duplicates of kube-proxy's rules pile up", version);
        let remedy = msg!("# Update iptables to 1.8.5 or later. With k3s, --prefer-bundled-bin avoids the node's own.");
        return Ok(Finding::risk(Cause::IptablesDuplicatesRules, message, remedy));
    }
    Ok(Finding::pass(msg!("iptables is installed")))
}

fn missing(node: &Node) -> Fact<Finding> {
    if let Some(manager) = Manager::read(node.readings)?
        && wanted(manager, node.fleet.plan, node.plan, node.supply())?.iter().any(|it| it.name.starts_with("iptables"))
    {
        return Ok(Finding::pass(msg!("the installer will install iptables")));
    }
    let remedy = install_command(node.readings, ["iptables"; 3]);
    Ok(Finding::risk(Cause::IptablesMissing, msg!("iptables is missing, so no pod can have a hostPort"), remedy))
}

fn mixed() -> Finding {
    let remedy = msg!(
        "# Find what writes the legacy rules, and have it use the nf_tables back end. These are its rules:\n\
         iptables-legacy-save"
    );
    Finding::risk(
        Cause::IptablesBackEndsMixed,
        msg!("both the legacy and the nf_tables back end of iptables hold rules"),
        remedy,
    )
}
