use crate::checks::{Check, Judge, Need, Node};
use crate::facts::kernel::sysctl;
use crate::facts::needs::{self, Wanted};
use crate::model::{Fact, Finding, Findings, Id, Message, Missing, causes, msg};
use crate::plan::on_node::{FileState, NodeFile};
use crate::plan::requirements::NeedKind;
use crate::plan::role;
use crate::util::shell::quote;

causes!(NodeConfigMalformed, AccountMissing, SysctlRefused, PathMissing, ListenerUnreachable);

pub const CHECK: Check = Check {
    id: Id::InstallConfig,
    title: "The node has what the cluster's configuration needs",
    doc: "\
## What it checks
RKE2 and k3s also read the `config.yaml`, its drop-ins and the `registries.yaml` that lie on a node already. gapcheck
reads those that the installer leaves in place, and every check goes by them. This one fails when such a file is not
valid YAML. It also fails when the node lacks what the profile's `needs` ask for: the `etcd` account and the kernel
parameters of RKE2's CIS profile, a file that the configuration names, or an answer from an outside database or from a
further port of the balancer.

## Why it matters
The service exits at once and is restarted for ever, while the installer only waits for the node to become ready.

## How to fix
Each finding names what is missing, and who needs it.",
    needs: &[Need::Fact(&needs::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Findings {
    let mut found: Findings = node.plan.own_files.iter().map(|file| of_file(node, file)).collect();
    let mut seen: Vec<String> = node.plan.own_files.iter().map(|file| file.path.clone()).collect();
    for wanted in needs::of(node.fleet.plan, node.plan) {
        seen.extend(wanted.iter().flat_map(|wanted| wanted.items.clone()));
        found.add(
            wanted.map(|wanted| wanted.items.iter().map(|item| of_need(node, &wanted, item)).collect::<Findings>()),
        );
    }
    if found.is_empty() && seen.is_empty() {
        return Finding::not_applicable(msg!("the configuration asks nothing further of this node")).into();
    }
    found.or_pass(msg!("checked and sound: {items}", items = Message::some_of(seen, 8)))
}

fn of_file(node: &Node, NodeFile { path, state }: &NodeFile) -> Fact<Option<Finding>> {
    match state {
        FileState::Read => Ok(None),
        FileState::Unreadable => Err(node.readings.denied(msg!("cannot read {path}", path))),
        FileState::Malformed { line, cause } => {
            let message = msg!("{path}, line {line}, is not valid YAML: {cause}", path, line, cause);
            let remedy = msg!("# Correct that line, or remove {path} if the installer's settings are enough.", path);
            Ok(Some(Finding::fail(Cause::NodeConfigMalformed, message, remedy).about(path)))
        }
    }
}

fn of_need(node: &Node, Wanted { need, is_repaired, .. }: &Wanted, item: &str) -> Fact<Option<Finding>> {
    let lack = match need.kind {
        NeedKind::Account => match needs::account(node.readings, item)? {
            [false, _] => Some((Cause::AccountMissing, msg!("there is no user {item}", item))),
            [_, false] => Some((Cause::AccountMissing, msg!("there is no group {item}", item))),
            _ => None,
        },
        NeedKind::Sysctl => other_value(node, item)?.map(|message| (Cause::SysctlRefused, message)),
        NeedKind::Path => {
            (!needs::has_path(node.readings, item)?).then(|| (Cause::PathMissing, msg!("{item} is missing", item)))
        }
        NeedKind::Listener => dial_fault(node, item)?.map(|message| (Cause::ListenerUnreachable, message)),
    };
    Ok(lack.map(|(cause, lack)| {
        let message = msg!("{lack}; {because}", lack, because = need.because);
        let failure = Finding::fail(cause, message, need.remedy.replace("ITEM", &quote(item))).about(item);
        let of_balancer = (cause == Cause::ListenerUnreachable).then_some(Id::LbReachable);
        failure.explained_by(of_balancer).fails_only_if(!need.warn_only).repaired_if(*is_repaired)
    }))
}

fn other_value(node: &Node, item: &str) -> Fact<Option<Message>> {
    let malformed = || Missing::new(msg!("the profile needs {item}, which is not of the form key=number", item));
    let (key, wanted) = item.split_once('=').ok_or_else(malformed)?;
    let wanted: i64 = wanted.parse().map_err(|_| malformed())?;
    Ok(match sysctl::value(node.readings, key)? {
        Some(value) if value == wanted => None,
        Some(value) => Some(msg!("{key} is {value}, not {wanted}", key, value, wanted)),
        None => Some(msg!("the kernel has no {key}", key)),
    })
}

/// Nothing listens yet on a control plane, whose ports `port.reachable` rehearses.
fn dial_fault(node: &Node, item: &str) -> Fact<Option<Message>> {
    let target = needs::target(item)?;
    let dialled = needs::dialled(node.readings, &target)?;
    let is_known_as = |index: usize| {
        let plane = &node.fleet.plan.nodes[index];
        let names = [node.fleet.address(index), &plane.login.address, &plane.name];
        plane.has(role::CONTROL_PLANE)
            && dialled.addresses.iter().chain([&target.host]).any(|it| names.contains(&&**it))
    };
    let is_unresolved = dialled.addresses.is_empty();
    let fault = dialled.fault.as_ref().filter(|_| is_unresolved || !(0..node.fleet.plan.nodes.len()).any(is_known_as));
    Ok(fault.map(|fault| fault.of(&target)))
}
