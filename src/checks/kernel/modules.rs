use super::features;
use super::features::{CGROUP_V2_OPTION, Kernel, Module, REQUIRED_OPTIONS};
use crate::checks::preflight::{kubeadm_error, uses_kubeadm};
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::system::mounts;
use crate::facts::system::os::{Distribution, Family};
use crate::model::{Fact, Id};
use crate::plan::{Settings, role, setting};
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::KernelModules,
    title: "The kernel has the modules and options that the cluster needs",
    doc: "\
## What it checks
`overlay`, `br_netfilter` and `nf_conntrack`, and those of the chosen proxy mode and network plugin, must be loaded,
built in or loadable. A module that `modprobe.d`, the kernel's command line or `kernel.modules_disabled` bars is not
loadable. The kernel's configuration must be where kubeadm looks for it, and have the options that kubeadm requires.
Nothing is loaded.

## Why it matters
The installer stops at \"Module br_netfilter not found\" or at kubeadm's system verification. Often the kernel was
updated and its old modules removed, and the node has not been rebooted since.

## How to fix
Reboot into the installed kernel, install the running kernel's extra modules, or remove what bars the module.",
    roles: role::KUBELETS,
    needs: &[Need::Fact(&features::PROBE)],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

const STOCK_KERNEL: &str = "# Boot the distribution's own kernel, or rebuild this one with these options.";

/// The modules that must be there, and those that only some configurations use.
fn wanted(settings: &Settings) -> Fact<(Vec<&'static str>, Vec<&'static str>)> {
    let is = |setting: crate::plan::Setting<String>, value| Fact::Ok(settings.get(setting)?.as_deref() == Some(value));
    let (mut needed, mut useful) = (vec!["overlay", "nf_conntrack"], Vec::new());
    let plugin = settings.get(setting::NETWORK_PLUGIN)?.unwrap_or_default();
    if plugin == "cilium" { &mut useful } else { &mut needed }.push("br_netfilter");
    if is(setting::PROXY_MODE, "ipvs")? {
        needed.extend(["ip_vs", "ip_vs_rr", "ip_vs_wrr", "ip_vs_sh", "ip_set"]);
    } else if is(setting::PROXY_MODE, "nftables")? {
        needed.push("nf_tables");
    }
    if is(setting::PROXY_MODE, "ipvs")? || settings.is_on(setting::NODE_LOCAL_DNS)? {
        needed.push("dummy");
    }
    match plugin.as_str() {
        "calico" if is(setting::CALICO_BACKEND, "bird")? => useful.push("ipip"),
        "calico" if is(setting::CALICO_BACKEND, "vxlan")? => needed.push("vxlan"),
        "flannel" | "canal" if is(setting::FLANNEL_BACKEND, "vxlan")? => needed.push("vxlan"),
        "cilium" if is(setting::CILIUM_TUNNEL, "vxlan")? => needed.push("vxlan"),
        _ => {}
    }
    Ok((needed, useful))
}

fn judge(node: &Node) -> Fact<Verdict> {
    let kernel = Kernel::read(node.readings)?;
    let (needed, useful) = wanted(node.settings)?;
    let mut found = findings(node, &kernel, &needed, Verdict::fail)?;
    found.extend(findings(node, &kernel, &useful, Verdict::risk)?);
    found.extend(options(node, &kernel)?);
    let enough = || Verdict::pass(format!("loaded, built in or loadable: {}", [needed, useful].concat().join(", ")));
    Ok(Verdict::combine(found).unwrap_or_else(enough))
}

fn findings(node: &Node, kernel: &Kernel, names: &[&str], grade: fn(String, String) -> Verdict) -> Fact<Vec<Verdict>> {
    let (mut found, mut absent, mut unknown) = (Vec::new(), Vec::new(), Vec::new());
    for &name in names {
        match kernel.module(name)? {
            Module::Active | Module::Loadable => {}
            Module::Absent => absent.push(name),
            Module::Unknown => unknown.push(name),
            Module::Barred(bar) => {
                found.push(grade(
                    format!("{bar} bars the module {name}"),
                    format!("# Remove {bar}, then:\nmodprobe {name}"),
                ));
            }
        }
    }
    let folder = kernel.module_folder;
    if !absent.is_empty() {
        let (cause, remedy) = if kernel.has_index() {
            (String::new(), extra_modules(node))
        } else {
            (
                format!(", and {folder} has no modules"),
                "# If the kernel was updated, reboot. Else boot one that has them.",
            )
        };
        found.push(grade(format!("the running kernel lacks {}{cause}", absent.join(", ")), remedy.into()));
    }
    if !unknown.is_empty() {
        let message = format!("no sign of {}, and {folder} has no modules", unknown.join(", "));
        found.push(Verdict::unverified(message).remedy("# If the kernel was updated, reboot."));
    }
    Ok(found)
}

fn extra_modules(node: &Node) -> &'static str {
    match Distribution::read(node.readings) {
        Ok(system) if system.id == "ubuntu" => "apt-get install -y linux-modules-extra-$(uname -r)",
        Ok(system) if system.id == "debian" => "apt-get install -y --reinstall linux-image-$(uname -r)",
        Ok(system) if system.family() == Family::Rpm => {
            "yum install -y kernel-modules-$(uname -r) kernel-modules-extra-$(uname -r)"
        }
        _ => "# Install the modules of the running kernel, or boot one that has them.",
    }
}

fn options(node: &Node, kernel: &Kernel) -> Fact<Option<Verdict>> {
    let error = |message, remedy| kubeadm_error(node.settings, "SystemVerification", message, remedy).map(Some);
    if !kernel.has_config() {
        return match kernel.module("configs")? {
            _ if !uses_kubeadm(node.settings)? => Ok(None),
            Module::Loadable => {
                let message = "the kernel's options can be read only after loading the module configs";
                Ok(Some(Verdict::unverified(message).remedy("modprobe configs")))
            }
            _ => error(
                "the running kernel's configuration is neither in /boot nor in /proc/config.gz".into(),
                "# If the kernel was updated, reboot. Else put its configuration in /boot/config-$(uname -r).",
            ),
        };
    }
    let for_v2: &[&str] = &[CGROUP_V2_OPTION];
    let required = REQUIRED_OPTIONS.into_iter().chain(mounts::has_unified_cgroups(node.readings)?.then_some(for_v2));
    let off = required.filter(|names| names.iter().all(|name| kernel.option(name).is_none()));
    let off: Vec<String> = off.map(|names| format!("CONFIG_{}", names[0])).collect();
    if off.is_empty() {
        Ok(None)
    } else {
        error(format!("the kernel is built without {}", off.join(", ")), STOCK_KERNEL)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use crate::checks::testing::{expect, judge};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass, Warn};

    fn kernel(without: &[&str]) -> Readings {
        Readings::as_root().with_stock_kernel(without)
    }

    #[test]
    fn loadable_or_built_in_is_enough() {
        expect(judge(&CHECK, json!({"proxy_mode": "ipvs"}), kernel(&[])), Pass, "ip_vs_sh");
        expect(judge(&CHECK, json!({}), kernel(&["br_netfilter"])), Fail, "lacks br_netfilter");
        let mut built_in = kernel(&["br_netfilter"]);
        built_in.items.get_mut("module-index").unwrap().text += "/lib/modules/6/modules.builtin:/br_netfilter.ko\n";
        expect(judge(&CHECK, json!({}), built_in), Pass, "br_netfilter");
    }

    #[test]
    fn debian_has_all_modules_in_the_kernels_own_package() {
        let debian = kernel(&["br_netfilter"]).with_file("/etc/os-release", "ID=debian\nVERSION_ID=12\n");
        assert!(judge(&CHECK, json!({}), debian).unwrap().remedy.unwrap().contains("--reinstall linux-image-"));
    }

    #[test]
    fn only_what_the_cluster_will_use_is_needed() {
        expect(judge(&CHECK, json!({"proxy_mode": "ipvs"}), kernel(&["ip_vs"])), Fail, "lacks ip_vs");
        expect(judge(&CHECK, json!({"proxy_mode": "iptables"}), kernel(&["ip_vs"])), Pass, "overlay");
        expect(judge(&CHECK, json!({"calico_backend": "bird"}), kernel(&["ipip"])), Warn, "lacks ipip");
    }

    #[test]
    fn an_install_line_bars_a_module_and_a_blacklist_line_does_not() {
        let with = |text| kernel(&[]).with_files("/etc/modprobe.d/*.conf", &[("/etc/modprobe.d/cis.conf", text)]);
        expect(judge(&CHECK, json!({}), with("install br-netfilter /bin/true\n")), Fail, "cis.conf bars the module");
        expect(judge(&CHECK, json!({}), with("blacklist overlay\n#install overlay /bin/false\n")), Pass, "overlay");
    }

    #[test]
    fn kubeadm_needs_the_configuration_and_its_options() {
        expect(judge(&CHECK, json!({}), kernel(&["NET_NS", "CGROUP_BPF"])), Fail, "CONFIG_NET_NS, CONFIG_CGROUP_BPF");
        let no_config = |without| kernel(without).with("kernel-config-path", 0, "");
        expect(judge(&CHECK, json!({}), no_config(&["configs"])), Fail, "neither in /boot");
        expect(judge(&CHECK, json!({}), no_config(&[])), Warn, "after loading the module configs");
        expect(judge(&CHECK, json!({"uses_kubeadm": false}), no_config(&["configs"])), Pass, "overlay");
    }

    #[test]
    fn a_kernel_whose_modules_were_removed_is_told_to_reboot() {
        let updated = kernel(&[]).with_listing("/lib/modules/6/modules.dep", &[]);
        let verdict = expect(judge(&CHECK, json!({}), updated), Fail, "/lib/modules/6 has no modules");
        assert!(verdict.remedy.unwrap().contains("reboot"));
    }
}
