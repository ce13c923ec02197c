use indexmap::IndexMap;

use crate::checks::preflight::{SYSTEM_VERIFICATION, enforced_by_kubeadm, uses_kubeadm};
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::kernel::cgroups::{self, Version};
use crate::facts::kernel::modules::{
    self, Bar, CGROUP_V2_OPTION, CILIUM_OPTIONS, Config, Module, Modules, REQUIRED_OPTIONS,
};
use crate::facts::system::os::{Distribution, Family};
use crate::model::{Fact, Finding, Findings, Id, Message, causes, msg};
use crate::plan::{Setting, Settings, role, setting};

causes!(
    ModuleMissing,
    ModuleBarred,
    /// The running kernel has no modules at all, as after an update without a reboot.
    ModuleFolderEmpty,
    KernelConfigMissing,
    KernelConfigNotLoaded,
    KernelOptionsMissing,
);

pub const CHECK: Check = Check {
    id: Id::KernelModules,
    title: "The kernel has the modules and options that the cluster needs",
    doc: "\
## What it checks
`overlay`, `br_netfilter`, `nf_conntrack`, `veth`, and those of the chosen proxy mode and network plugin, must be loaded,
built in or loadable. That includes the `xt_` modules that iptables loads when the first rule needs them.
A module that `modprobe.d`, the kernel's command line or `kernel.modules_disabled` bars is not
loadable. The kernel's configuration must be where kubeadm looks for it, and have the options that kubeadm and Cilium require.
Nothing is loaded.

## Why it matters
The installer stops at \"Module br_netfilter not found\" or at kubeadm's system verification. Often the kernel was
updated and its old modules removed, and the node has not been rebooted since.

## How to fix
Reboot into the installed kernel, install the running kernel's extra modules, or remove what bars the module.",
    roles: role::KUBELETS,
    needs: &[Need::Fact(&modules::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
};

fn judge(node: &Node) -> Findings {
    let mut found = Findings::from(modules(node));
    found.add(options(node));
    found.add(node.readings.since(1, || options_for_cilium(node)));
    found
}

/// The modules that must be there, and those that only some configurations use.
fn wanted(settings: &Settings) -> Fact<(Vec<&'static str>, Vec<&'static str>)> {
    let is = |setting: Setting<String>, value| Fact::Ok(settings.get(setting)?.as_deref() == Some(value));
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

/// What pods' links and the rules of kube-proxy and the plugin load later, on demand. One of each list will do.
fn loaded_on_demand(settings: &Settings) -> Fact<Vec<&'static [&'static str]>> {
    let plugin = settings.get(setting::NETWORK_PLUGIN)?.unwrap_or_default();
    let mode = settings.get(setting::PROXY_MODE)?.unwrap_or_default();
    let is_calico = matches!(plugin.as_str(), "calico" | "canal");
    let mut choices: Vec<&[&str]> = vec![&["veth"], &["nf_nat"]];
    if is_calico || (mode != "nftables" && plugin != "cilium") {
        choices.extend::<[&[&str]; 6]>([
            &["nft_compat", "ip_tables"],
            &["xt_addrtype"],
            &["xt_comment"],
            &["xt_conntrack"],
            &["xt_mark"],
            &["xt_MASQUERADE", "ipt_MASQUERADE"],
        ]);
    }
    choices.extend((is_calico || mode == "ipvs").then_some(&["xt_set"][..]));
    choices.extend((is_calico && mode != "ipvs").then_some(&["ip_set"][..]));
    choices.extend(matches!(plugin.as_str(), "flannel" | "kube-router" | "weave").then_some(&["bridge"][..]));
    Ok(choices)
}

/// The one that is nearest to being usable.
fn best_of<'a>(modules: &Modules, names: &[&'a str]) -> &'a str {
    let distance = |name: &&&str| match modules.state_of(name) {
        Ok(Module::Active | Module::Loadable) => 0,
        Ok(Module::Barred(_)) => 1,
        Ok(Module::Unknown) | Err(_) => 2,
        Ok(Module::Absent) => 3,
    };
    names.iter().min_by_key(distance).copied().unwrap_or_default()
}

fn modules(node: &Node) -> Fact<Findings> {
    let modules = Modules::read(node.readings)?;
    let (mut needed, useful) = wanted(node.settings)?;
    let choices = node.readings.since(1, || loaded_on_demand(node.settings)).transpose()?;
    needed.extend(choices.iter().flatten().map(|names| best_of(&modules, names)));
    let mut found = unusable(node, &modules, &needed);
    found.add(unusable(node, &modules, &useful).map(|finding| finding.fails_only_if(false)));
    Ok(found.or_pass(msg!("loaded, built in or loadable: {names}", names = [needed, useful].concat().join(", "))))
}

fn unusable(node: &Node, modules: &Modules, names: &[&str]) -> Findings {
    let (mut found, mut absent, mut unknown) = (Findings::default(), Vec::new(), Vec::new());
    let mut bars: IndexMap<Bar, Vec<&str>> = IndexMap::new();
    for &name in names {
        match modules.state_of(name) {
            Ok(Module::Active | Module::Loadable) => {}
            Ok(Module::Absent) => absent.push(name),
            Ok(Module::Unknown) => unknown.push(name),
            Ok(Module::Barred(bar)) => bars.entry(bar).or_default().push(name),
            Err(missing) => found.add(Finding::from(missing)),
        }
    }
    let folder = modules.folder;
    bars.into_iter().for_each(|(bar, names)| found.add(barred(&names, bar)));
    let names = absent.join(", ");
    // One package brings them all.
    if !absent.is_empty() && modules.has_index() {
        let message = msg!("the running kernel lacks {names}", names);
        found.add(Finding::fail(Cause::ModuleMissing, message, extra_modules(node)).about(names));
    } else if !absent.is_empty() {
        let message = msg!("the running kernel lacks {names}, and {folder} has no modules", names, folder);
        let remedy = msg!("# If the kernel was updated, reboot. Else boot one that has them.");
        found.add(Finding::fail(Cause::ModuleFolderEmpty, message, remedy));
    }
    if !unknown.is_empty() {
        let message = msg!("no sign of {names}, and {folder} has no modules", names = unknown.join(", "), folder);
        let remedy = msg!("# If the kernel was updated, reboot.");
        found.add(Finding::unverified(Cause::ModuleFolderEmpty, message).remedy(remedy));
    }
    found
}

fn barred(modules: &[&str], bar: Bar) -> Finding {
    let needs_reboot = !matches!(bar, Bar::InstallLine(_));
    let bar = match bar {
        Bar::ModulesDisabled => Message::verbatim("kernel.modules_disabled=1"),
        Bar::KernelCommandLine => msg!("module_blacklist on the kernel's command line"),
        Bar::InstallLine(path) => msg!("the install line in {path}", path),
    };
    let remedy = match needs_reboot {
        true => msg!("# Remove {bar}, and reboot.", bar),
        false => msg!("# Remove {bar}, then:\nmodprobe -a {names}", bar, names = modules.join(" ")),
    };
    let names = modules.join(", ");
    let message = match modules {
        [name] => msg!("{bar} bars the module {name}", bar, name),
        _ => msg!("{bar} bars the modules {names}", bar, names),
    };
    Finding::fail(Cause::ModuleBarred, message, remedy).about(names)
}

fn extra_modules(node: &Node) -> Message {
    Message::verbatim(match Distribution::read(node.readings) {
        Ok(system) if system.id == "ubuntu" => "apt-get install -y linux-modules-extra-$(uname -r)",
        Ok(system) if system.id == "debian" => "apt-get install -y --reinstall linux-image-$(uname -r)",
        Ok(system) if system.family() == Family::Rpm => {
            "yum install -y kernel-modules-$(uname -r) kernel-modules-extra-$(uname -r)"
        }
        _ => return msg!("# Install the modules of the running kernel, or boot one that has them."),
    })
}

fn options(node: &Node) -> Fact<Option<Finding>> {
    let enforced = |failure| enforced_by_kubeadm(node.settings, SYSTEM_VERIFICATION, failure).map(Some);
    let Some(config) = Config::read(node.readings)? else {
        if !uses_kubeadm(node.settings)? {
            return Ok(None);
        } else if Modules::read(node.readings)?.state_of("configs")? == Module::Loadable {
            let message = msg!("the kernel's options can be read only after loading the module configs");
            return Ok(Some(Finding::unverified(Cause::KernelConfigNotLoaded, message).remedy("modprobe configs")));
        }
        return enforced(Finding::fail(
            Cause::KernelConfigMissing,
            msg!("the running kernel's configuration is neither in /boot nor in /proc/config.gz"),
            msg!("# If the kernel was updated, reboot. Else put its configuration in /boot/config-$(uname -r)."),
        ));
    };
    let for_v2: &[&str] = &[CGROUP_V2_OPTION];
    let uses_v2 = cgroups::version(node.readings)? == Some(Version::V2);
    let required = REQUIRED_OPTIONS.into_iter().chain(uses_v2.then_some(for_v2));
    let off = required.filter(|names| names.iter().all(|name| config.option(name).is_none()));
    built_without(off.map(|names| names[0])).map_or(Ok(None), enforced)
}

/// Without the configuration nothing is known of them, and `options` has said so where it matters.
fn options_for_cilium(node: &Node) -> Fact<Option<Finding>> {
    if node.settings.get(setting::NETWORK_PLUGIN)?.as_deref() != Some("cilium") {
        return Ok(None);
    }
    let off = |config: Config| built_without(CILIUM_OPTIONS.into_iter().filter(|name| config.option(name).is_none()));
    Ok(Config::read(node.readings)?.and_then(off).map(|failure| failure.evidence([msg!("Cilium needs them")])))
}

fn built_without<'a>(options: impl Iterator<Item = &'a str>) -> Option<Finding> {
    let off = options.map(|name| format!("CONFIG_{name}")).collect::<Vec<_>>().join(", ");
    let message = msg!("the kernel is built without {off}", off);
    let remedy = msg!("# Boot the distribution's own kernel, or rebuild this one with these options.");
    (!off.is_empty()).then(|| Finding::fail(Cause::KernelOptionsMissing, message, remedy).about(off))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use crate::checks::testing::{expect, judge};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass, Warn};

    fn kernel(without: &[&str]) -> Readings {
        Readings::as_root().of_this_release().with_stock_kernel(without)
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

    #[test]
    fn what_could_not_be_read_is_no_pass_and_hides_no_failure() {
        assert!(judge(&CHECK, json!({}), kernel(&[]).with("module-index", 127, "grep: not found")).is_err());
        let barred = kernel(&[]).with_file("/proc/sys/kernel/modules_disabled", "1\n").with("kernel-config", 254, "");
        expect(judge(&CHECK, json!({}), barred), Fail, "bars the modules overlay");
    }

    #[test]
    fn rules_need_their_modules_under_either_name() {
        expect(judge(&CHECK, json!({}), kernel(&["xt_comment", "veth"])), Fail, "lacks veth, xt_comment");
        expect(judge(&CHECK, json!({}), kernel(&["xt_MASQUERADE", "nft_compat"])), Pass, "ipt_MASQUERADE");
        expect(judge(&CHECK, json!({}), kernel(&["xt_MASQUERADE", "ipt_MASQUERADE"])), Fail, "lacks xt_MASQUERADE");
        let nftables = |plugin| json!({"proxy_mode": "nftables", "network_plugin": plugin});
        expect(judge(&CHECK, nftables("flannel"), kernel(&["xt_comment", "ip_set"])), Pass, "bridge");
        expect(judge(&CHECK, nftables("calico"), kernel(&["ip_set"])), Fail, "lacks ip_set");
    }

    #[test]
    fn only_cilium_needs_the_bpf_options() {
        expect(judge(&CHECK, json!({"network_plugin": "cilium"}), kernel(&["BPF_JIT"])), Fail, "CONFIG_BPF_JIT");
        expect(judge(&CHECK, json!({}), kernel(&["BPF_JIT"])), Pass, "overlay");
    }
}
