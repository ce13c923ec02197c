//! The part of `kernel.version` that is about the oldest kernel which the network plugin's release supports.

use crate::checks::Node;
use crate::model::{Fact, Finding, causes, msg};
use crate::plan::setting;
use crate::util::version::{is_older, numbers};

causes!(KernelTooOldForPlugin);

/// The first release with each floor, the newest first.
const CILIUM: [(&str, &str); 3] = [("1.18", "5.10"), ("1.16", "5.4"), ("1.13", "4.19.57")];
/// Its documentation says 5.10, and lists RHEL 8 all the same.
const CALICO: [(&str, &str); 1] = [("3.29", "4.18")];

pub fn judge(node: &Node, kernel: &str) -> Fact<Option<Finding>> {
    let (name, setting, floors) = match node.settings.get(setting::NETWORK_PLUGIN)?.as_deref() {
        Some("cilium") => ("Cilium", setting::CILIUM_VERSION, &CILIUM[..]),
        Some("calico" | "canal") => ("Calico", setting::CALICO_VERSION, &CALICO[..]),
        _ => return Ok(None),
    };
    let named = node.settings.version(setting);
    let floor = match &named {
        Some(version) => floors.iter().find(|(first, _)| !is_older(version, first)),
        // Every Cilium that is still kept asks for this much.
        None => floors.last().filter(|_| name == "Cilium"),
    };
    let Some(&(_, floor)) = floor.filter(|(_, floor)| is_older(kernel, floor) && !has_backports(kernel)) else {
        return Ok(None);
    };
    let plugin = named.as_ref().map_or(name.to_owned(), |version| format!("{name} {version}"));
    let message = msg!("kernel {kernel} is older than the {floor} that {plugin} supports", kernel, floor, plugin);
    let remedy = msg!("# Install and boot a newer kernel, or choose an older release of {name}.", name);
    // Cilium probes for features, so a kernel just below its floor may do.
    let lacks_bpf = name == "Cilium" && named.is_some() && is_older(kernel, "4.18");
    Ok(Some(Finding::fail(Cause::KernelTooOldForPlugin, message, remedy).about(name).fails_only_if(lacks_bpf)))
}

/// The kernels of RHEL 8.6 and later.
fn has_backports(kernel: &str) -> bool {
    matches!(numbers(kernel)[..], [4, 18, 0, 372..=u64::MAX, ..])
}
