//! The part of `kernel.sysctl` that is about the installer's own `sysctl -p`, which fails on a key that the kernel lacks.

use crate::checks::Node;
use crate::facts::kernel::reload;
use crate::model::{Fact, Finding, Findings, Message, ToMessage, causes, msg};
use crate::plan::setting;
use crate::util::shell::quote;

causes!(SysctlKeyUnknown);

/// The keys that exist only once a module is loaded.
const OF_MODULES: [(&str, &str); 5] = [
    ("net.bridge.", "br_netfilter"),
    ("net.netfilter.nf_conntrack", "nf_conntrack"),
    ("net.nf_conntrack", "nf_conntrack"),
    ("net.ipv4.vs.", "ip_vs"),
    ("sunrpc.", "sunrpc"),
];

pub fn judge(node: &Node) -> Fact<Findings> {
    let Some(file) = node.settings.get(setting::RELOADED_SYSCTL_FILE)? else { return Ok(Findings::default()) };
    let mut found = Findings::default();
    for key in reload::keys_in(node.readings, &file)? {
        let message = msg!("{file} sets {key}, which the kernel lacks, so the installer cannot reload it", file, key);
        let edit = format!(r"/^\s*{}\s*=/s/^/#/", key.replace('/', r"\/"));
        let remedy = format!("sed -i --follow-symlinks {} {}", quote(&edit), quote(&file));
        found.add(unknown(node, key, message, remedy.to_message()));
    }
    for key in node.settings.get(setting::ADDED_SYSCTLS)?.unwrap_or_default() {
        let message = msg!("the inventory sets the sysctl {key}, which the kernel lacks", key);
        found.add(unknown(node, &key, message, msg!("# Correct the key in the inventory, or remove it.")));
    }
    Ok(found)
}

fn unknown(node: &Node, key: &str, message: Message, removal: Message) -> Fact<Option<Finding>> {
    if reload::exists(node.readings, key)? {
        return Ok(None);
    }
    let remedy = OF_MODULES.iter().find(|(start, _)| key.starts_with(start)).map_or(removal, |(_, module)| {
        format!("modprobe {module} && echo {module} >/etc/modules-load.d/{module}.conf").to_message()
    });
    Ok(Some(Finding::fail(Cause::SysctlKeyUnknown, message, remedy).about(key)))
}
