//! The part of `net.address` that is about the installer's own tasks.

use crate::checks::{Node, placeholder};
use crate::facts::kernel::sysctl;
use crate::facts::reach;
use crate::facts::system::os::install_command;
use crate::model::{Fact, Finding, Findings, Message, causes, msg};
use crate::plan::{Certainty, setting};

causes!(InterfaceMissing, InterfaceNotWorkedOut, OwnPingUnanswered, PingMissing);

pub fn missing_interfaces(node: &Node) -> Fact<Findings> {
    let names = match node.settings.get(setting::INTERFACES) {
        Ok(names) => names.unwrap_or_default(),
        // People often take the name from a fact, which only Ansible has.
        Err(missing) => return Ok(Finding::unverified(Cause::InterfaceNotWorkedOut, missing.message).into()),
    };
    let judge = |name: &String| {
        let present = reach::interfaces(node.readings)?;
        Fact::Ok((!present.contains(&name.as_str())).then(|| {
            let message = msg!("the inventory names the interface {name}, which the node lacks", name);
            let remedy = msg!("# Search the inventory for {name}, and put in this node's interface.", name);
            let seen = msg!("the node has {names}", names = Message::some_of(present, 8));
            Finding::fail(Cause::InterfaceMissing, message, remedy).about(name).evidence([seen])
        }))
    };
    Ok(names.iter().filter(|name| placeholder::in_text(name).is_none()).map(judge).collect())
}

pub fn unanswered_ping(node: &Node) -> Fact<Option<Finding>> {
    let Some(certainty) = node.settings.get(setting::PINGS_ITSELF)?.filter(|it| *it != Certainty::No) else {
        return Ok(None);
    };
    let address = node.address();
    let (message, remedy) = if !address.contains(':') && reach::ignores_pings(node.readings)? {
        (
            msg!("the installer pings the node's address, and net.ipv4.icmp_echo_ignore_all is on"),
            msg!(
                "{command}\n# Or turn the installer's ping off in the inventory.",
                command = sysctl::lasting_change("net.ipv4.icmp_echo_ignore_all", 0)
            ),
        )
    } else if let Some(ping) = reach::lost_ping(node.readings)? {
        (
            msg!("the installer pings {address} from the node, which gives: {said}", address, said = ping.last_line()),
            msg!("# Let ICMP echo through to that address, or turn the installer's ping off in the inventory."),
        )
    } else if !reach::has_ping(node.readings)? && leaves_out_ping(node)? {
        let message = msg!("the installer pings the node's address, and neither finds nor installs ping");
        let remedy = msg!(
            "{command}\n# Or turn the installer's ping off in the inventory.",
            command = install_command(node.readings, ["iputils", "iputils-ping", "iputils"])
        );
        return Ok(Some(Finding::fail(Cause::PingMissing, message, remedy).fails_only_if(certainty == Certainty::Yes)));
    } else {
        return Ok(None);
    };
    Ok(Some(Finding::fail(Cause::OwnPingUnanswered, message, remedy).fails_only_if(certainty == Certainty::Yes)))
}

/// Only its own playbook tells: some releases choose their packages before they know that they will ping.
fn leaves_out_ping(node: &Node) -> Fact<bool> {
    let own = node.supply().filter(|supply| supply.objections.is_some() && supply.package_gaps.is_empty());
    let lacks = own.is_some_and(|supply| !supply.packages.iter().any(|package| package.name.starts_with("iputils")));
    Ok(lacks && node.settings.get(setting::PACKAGES)?.is_none())
}
