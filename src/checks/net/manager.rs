use crate::checks::{Check, Judge, Need, Node};
use crate::facts::network_manager::{self, Unmanaged};
use crate::model::{Fact, Finding, Findings, Id, causes, msg};
use crate::plan::{role, setting};

causes!(PluginInterfacesManaged, CloudSetupEnabled);

pub const CHECK: Check = Check {
    id: Id::NetManager,
    title: "NetworkManager leaves the pod network alone",
    doc: "\
## What it checks
With Calico or Canal, warns when NetworkManager runs and its configuration does not leave the plugin's interfaces
unmanaged, unless the installer writes that itself, as kubespray does for Calico. Warns when `nm-cloud-setup` is enabled,
and fails where this release of RKE2 refuses it and the installer does not turn it off.

## Why it matters
NetworkManager removes routes that it did not make from the interfaces that it manages, so pods lose their network now
and then, long after the install. `nm-cloud-setup` adds a routing table that takes the pods' traffic to the cloud's
gateway, and RKE2 refuses to start beside it.

## How to fix
Name the interfaces under `unmanaged-devices`, and disable `nm-cloud-setup`.",
    roles: role::KUBELETS,
    needs: &[Need::Fact(&network_manager::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
};

fn judge(node: &Node) -> Findings {
    let mut found = Findings::from(managed_interfaces(node));
    found.add(cloud_setup(node));
    found
}

fn managed_interfaces(node: &Node) -> Fact<Finding> {
    if !network_manager::runs(node.readings)? {
        return Ok(Finding::pass(msg!("NetworkManager does not run")));
    }
    let patterns = match node.settings.get(setting::NETWORK_PLUGIN)?.as_deref() {
        Some("calico") if node.settings.get(setting::CALICO_BACKEND)?.as_deref() == Some("vxlan") => {
            ["cali*", "vxlan.calico"]
        }
        Some("calico") => ["cali*", "tunl*"],
        Some("canal") => ["cali*", "flannel*"],
        _ => return Ok(Finding::pass(msg!("NetworkManager runs, which this network plugin does not mind"))),
    };
    if node.settings.is_on(setting::CONFIGURES_NETWORK_MANAGER)? {
        return Ok(Finding::pass(msg!("the installer will keep NetworkManager from the pod network")));
    }
    let unmanaged = Unmanaged::read(node.readings)?;
    let example = |pattern: &str| pattern.replace("flannel*", "flannel.1").replace('*', "0");
    let managed: Vec<&str> = patterns.into_iter().filter(|pattern| !unmanaged.covers(&example(pattern))).collect();
    if managed.is_empty() {
        return Ok(Finding::pass(msg!("NetworkManager leaves {names} alone", names = patterns.join(", "))));
    }
    let list = Vec::from_iter(managed.iter().map(|pattern| format!("interface-name:{pattern}"))).join(";");
    let remedy = format!(
        "printf '%s\\n' '[keyfile]' 'unmanaged-devices+={list}' >/etc/NetworkManager/conf.d/zz-kubernetes.conf\n\
         systemctl reload NetworkManager"
    );
    let message = msg!("NetworkManager may take over the network plugin's {names}", names = managed.join(", "));
    Ok(Finding::risk(Cause::PluginInterfacesManaged, message, remedy))
}

fn cloud_setup(node: &Node) -> Fact<Option<Finding>> {
    let units = network_manager::enabled_cloud_setup(node.readings)?;
    let fate = node.settings.get(setting::CLOUD_SETUP)?;
    Ok((!units.is_empty()).then(|| {
        let remedy = msg!(
            "systemctl disable --now nm-cloud-setup.service nm-cloud-setup.timer\n# Then reboot, to be rid of its routes."
        );
        let finding = if fate.as_deref() == Some("refused") && units.contains(&"nm-cloud-setup.service") {
            let message = msg!("nm-cloud-setup is enabled, and the unit of this release refuses to start beside it");
            Finding::fail(Cause::CloudSetupEnabled, message, remedy)
        } else {
            let message = msg!("nm-cloud-setup is enabled, and its routing table diverts the pods' traffic");
            Finding::risk(Cause::CloudSetupEnabled, message, remedy)
        };
        finding.evidence(units).repaired_if(fate.as_deref() == Some("disabled"))
    }))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use crate::checks::testing::{expect, judge};
    use crate::facts::Readings;
    use crate::model::Status::{Pass, Warn};

    const LINKS: &str = "/etc/systemd/system/*.wants/nm-cloud-setup.*";

    fn node(lines: &str) -> Readings {
        let found: String = lines.lines().map(|line| format!("/etc/NetworkManager/conf.d/a.conf:{line}\n")).collect();
        let readings = Readings::as_root().with("processes", 0, "1 0 S systemd\n9 1 S NetworkManager\n");
        readings.with("unmanaged-devices", 0, &found).with_listing(LINKS, &[])
    }

    #[test]
    fn the_list_is_read_as_networkmanager_reads_it() {
        let both = "[keyfile]\nunmanaged-devices=interface-name:cali*;interface-name:vxlan.calico\n";
        for (lines, status) in [
            ("", Warn),
            (both, Pass),
            (&both.replace("keyfile", "main"), Warn),
            (&format!("{both}unmanaged-devices=mac:00:11:22:33:44:55"), Warn),
            (&format!("{both}unmanaged-devices+=mac:00:11:22:33:44:55"), Pass),
            ("[keyfile]\nunmanaged-devices=*,except:type:wifi,except:type:gsm", Pass),
            ("[keyfile]\nunmanaged-devices=except:interface-name:eth0", Pass),
            ("[device-pods]\nmatch-device=interface-name:cali*,vxlan*\nmanaged=0", Pass),
            ("[device-pods]\nmatch-device=interface-name:cali*,vxlan*", Warn),
        ] {
            expect(judge(&CHECK, json!({"calico_backend": "vxlan"}), node(lines)), status, "cali*");
        }
    }

    #[test]
    fn it_counts_only_for_calico_and_where_the_installer_does_nothing() {
        expect(judge(&CHECK, json!({"network_plugin": "cilium"}), node("")), Pass, "does not mind");
        expect(judge(&CHECK, json!({"configures_network_manager": true}), node("")), Pass, "the installer");
        let cloud = node("").with_listing(LINKS, &["/etc/systemd/system/timers.target.wants/nm-cloud-setup.timer"]);
        expect(judge(&CHECK, json!({"network_plugin": "cilium"}), cloud), Warn, "nm-cloud-setup.timer");
    }
}
