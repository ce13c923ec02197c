use super::reload;
use crate::checks::remedies::append_once;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::Readings;
use crate::facts::kernel::sysctl::{self, DISABLE_IPV6, IPV4_KEYS, IPV6_KEYS};
use crate::facts::system::mounts;
use crate::model::{Fact, Finding, Findings, Fix, Id, Message, causes, msg};
use crate::plan::ranges::uses_ipv6;
use crate::plan::{role, setting};
use crate::util::shell::quote;

causes!(SysctlOff, SysctlOffAtBoot, SysctlReadOnly, Ipv6Disabled, ArpIgnored);

pub const CHECK: Check = Check {
    id: Id::KernelSysctl,
    title: "The kernel forwards pod traffic",
    doc: "\
## What it checks
Warns when `net.ipv4.ip_forward` or `net.bridge.bridge-nf-call-iptables` is off, as on most fresh systems, and when
`/etc/sysctl.conf` or `/etc/sysctl.d` turns one off at boot. For an IPv6 or dual-stack cluster their IPv6 twins count
too. Fails when `/proc/sys` is read-only, so that no installer can set them, or when the cluster needs IPv6 and it is
disabled. Where the installer reloads a file of sysctls, as kubespray does, a key in it that the kernel lacks fails.
With Calico, `arp_ignore` at 2 or 8 warns; 1, which `strictARP` sets, passes.

## Why it matters
Installers set these values; kubeadm on its own stops on them. A hardening file that sets one back to 0 cuts pods off
from other nodes at the next boot or `sysctl --system`.

## How to fix
Set the values in a file under `/etc/sysctl.d`, and remove the lines that turn them off.",
    roles: role::KUBELETS,
    needs: &[Need::Fact(&sysctl::PROBE), Need::Fact(&crate::facts::kernel::reload::PROBE)],
    causes: &[Cause::CODES, reload::Cause::CODES],
    judge: Judge::Node(&judge),
};

fn judge(node: &Node) -> Findings {
    let readings = node.readings;
    let (mut found, mut keys) = (Findings::default(), IPV4_KEYS.to_vec());
    // A kernel that was booted without IPv6 lacks the key.
    match uses_ipv6(node.settings).and_then(|uses| uses.then(|| sysctl::value(readings, DISABLE_IPV6)).transpose()) {
        Ok(None) => {}
        Ok(Some(Some(0))) => keys.extend(IPV6_KEYS),
        Ok(Some(_)) => found.add(ipv6_disabled()),
        Err(missing) => found.add(Finding::from(missing)),
    }
    let mut off = Vec::new();
    for &key in &keys {
        match sysctl::value(readings, key) {
            Ok(Some(1)) => {}
            Ok(_) => off.push(key),
            Err(missing) => found.add(Finding::from(missing)),
        }
        found.add(off_at_boot(readings, key));
    }
    found.add((!off.is_empty()).then(|| off_now(readings, &off)));
    found.add(reload::judge(node));
    found.add(readings.since(1, || arp_ignored(node)));
    found.or_pass(msg!("on: {keys}", keys = keys.join(", ")))
}

/// A pod of Calico's has no subnet in common with the node, so at 2 it does not answer the node's ARP requests.
fn arp_ignored(node: &Node) -> Fact<Findings> {
    if !matches!(node.settings.get(setting::NETWORK_PLUGIN)?.as_deref(), Some("calico" | "canal")) {
        return Ok(Findings::default());
    }
    let judge = |key: &str| {
        let risk = |value| {
            let message = msg!("{key} is {value}, which cuts the node off from Calico's pods", key, value);
            Finding::risk(Cause::ArpIgnored, message, sysctl::lasting_change(key, 0)).about(key)
        };
        Fact::Ok(sysctl::value(node.readings, key)?.filter(|value| matches!(value, 2 | 8)).map(risk))
    };
    Ok(sysctl::ARP_IGNORE.into_iter().map(judge).collect())
}

fn ipv6_disabled() -> Finding {
    let remedy = msg!(
        "# Remove ipv6.disable=1 from the kernel's command line, and disable_ipv6 from /etc/sysctl.*\n\
         # If the command line had it, reboot. Else:\n\
         sysctl -w {key}=0",
        key = DISABLE_IPV6
    );
    Finding::fail(Cause::Ipv6Disabled, msg!("the cluster uses IPv6, and the node has it disabled"), remedy)
}

fn off_at_boot(readings: &Readings, key: &str) -> Fact<Option<Finding>> {
    Ok(sysctl::turned_off_in(readings, key)?.map(|path| {
        let remedy = format!(r"sed -i --follow-symlinks '/^[^#]*{key}\s*=/s/=.*/= 1/' {}", quote(path));
        Finding::risk(Cause::SysctlOffAtBoot, msg!("{path} sets {key} to 0 at boot", path, key), remedy).about(key)
    }))
}

/// One finding for all the keys: a fresh system has them all off, and one command sets them.
fn off_now(readings: &Readings, keys: &[&str]) -> Fact<Finding> {
    let names =
        keys[1..].iter().fold(Message::verbatim(keys[0]), |first, next| msg!("{first} and {next}", first, next));
    let off = if keys.len() == 1 { msg!("{names} is off", names) } else { msg!("{names} are off", names) };
    if mounts::holding(readings, "/proc/sys/net")?.is_some_and(|mount| mount.has_option("ro")) {
        let remedy =
            msg!("# The node seems to be a container. Have its host set the values, or mount /proc/sys writable.");
        return Ok(Finding::fail(Cause::SysctlReadOnly, msg!("{off}, and /proc/sys is read-only", off), remedy));
    }
    let needs_module =
        keys.iter().any(|key| key.starts_with("net.bridge.") && sysctl::value(readings, key) == Ok(None));
    let load = "modprobe br_netfilter && echo br_netfilter >/etc/modules-load.d/br_netfilter.conf\n";
    let lines: Vec<String> =
        keys.iter().map(|key| append_once(&format!("{key}=1"), "/etc/sysctl.d/99-kubernetes.conf")).collect();
    let remedy = format!("{}{}\nsysctl --system", if needs_module { load } else { "" }, lines.join("\n"));
    Ok(Finding::risk(Cause::SysctlOff, off, remedy)
        .about(keys.join(", "))
        .repaired_if(true)
        .fixes(needs_module.then(|| Fix::LoadModule { name: "br_netfilter".into() }))
        .fixes(keys.iter().map(|key| Fix::Sysctl { key: (*key).into(), value: "1".into() })))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{codes, expect, judge};
    use crate::facts::kernel::sysctl::{DROP_INS, MAIN_FILE, path_of};
    use crate::model::Reason;
    use crate::model::Status::{Fail, Pass, Warn};

    fn ready() -> Readings {
        Readings::as_root()
            .with_file(&path_of(IPV4_KEYS[0]), "1\n")
            .with_file(&path_of(IPV4_KEYS[1]), "1\n")
            .without_file(&path_of(DISABLE_IPV6))
            .without_file(MAIN_FILE)
            .with_files(DROP_INS, &[])
            .with_file("/proc/self/mountinfo", "1 0 0:1 / /proc rw - proc proc rw\n")
    }

    #[test]
    fn a_fresh_system_is_left_to_the_installer_unless_it_cannot_write() {
        expect(judge(&CHECK, json!({}), ready()), Pass, "ip_forward");
        let fresh = || ready().with_file(&path_of(IPV4_KEYS[0]), "0\n").without_file(&path_of(IPV4_KEYS[1]));
        let verdict = expect(judge(&CHECK, json!({}), fresh()), Warn, "bridge-nf-call-iptables are off");
        assert_eq!((verdict.reason, verdict.fixes.len()), (Some(Reason::InstallerRepairs), 3));
        let contained = fresh().with_file("/proc/self/mountinfo", "1 0 0:1 /sys /proc/sys ro - proc proc rw\n");
        expect(judge(&CHECK, json!({}), contained), Fail, "read-only");
    }

    #[test]
    fn the_last_line_at_boot_counts() {
        let boot = |last| {
            let files = [("/etc/sysctl.d/10-a.conf", "net/ipv4/ip_forward = 0\n"), ("/etc/sysctl.d/20-b.conf", last)];
            judge(&CHECK, json!({}), ready().with_files(DROP_INS, &files))
        };
        expect(boot("#net.ipv4.ip_forward=1\n"), Warn, "10-a.conf sets net.ipv4.ip_forward to 0");
        expect(boot("net.ipv4.ip_forward=1\n"), Pass, "on");
    }

    #[test]
    fn the_remedy_spares_a_key_with_a_longer_name() {
        let verdict = judge(&CHECK, json!({}), ready().with_file(MAIN_FILE, "net.ipv4.ip_forward=0\n"));
        assert!(verdict.unwrap().remedy.unwrap().contains(r"net.ipv4.ip_forward\s*=/"));
    }

    #[test]
    fn at_boot_a_late_drop_in_beats_the_main_file() {
        let (on, off) = ("net.ipv4.ip_forward=1\n", "net.ipv4.ip_forward=0\n");
        let boot = |files: &[_]| judge(&CHECK, json!({}), ready().with_file(MAIN_FILE, on).with_files(DROP_INS, files));
        let link = ("/etc/sysctl.d/99-sysctl.conf", on);
        expect(boot(&[link, ("/etc/sysctl.d/zz-cis.conf", off)]), Warn, "zz-cis.conf sets");
        expect(boot(&[("/etc/sysctl.d/60-cis.conf", off), link]), Pass, "on");
    }

    #[test]
    fn dual_stack_needs_ipv6() {
        expect(judge(&CHECK, json!({"ipv6_stack": true}), ready()), Fail, "has it disabled");
    }

    #[test]
    fn one_fault_or_unread_value_hides_no_other() {
        let node = ready().with_file(&path_of(IPV4_KEYS[0]), "").with_file(MAIN_FILE, "net.ipv4.ip_forward=0\n");
        let found = codes(judge(&CHECK, json!({"ipv6_stack": true}), node));
        assert_eq!(found, ["ipv6-disabled", "fact-missing", "sysctl-off-at-boot"]);
    }

    #[test]
    fn a_file_that_the_installer_reloads_must_hold_no_unknown_key() {
        let vlan = "/proc/sys/net/ipv4/conf/eth0.7/rp_filter";
        let verdict = |lines, added: &[&str]| {
            let readings = ready().with_file("/etc/own.conf", lines).with_listing(vlan, &[vlan]);
            let readings = readings.with_listing("/proc/sys/net/ipv4/tcp_tw_recycle", &[]);
            let readings = readings.with_listing("/proc/sys/net/nf_conntrack_max", &[]);
            judge(&CHECK, json!({"reloaded_sysctl_file": "/etc/own.conf", "added_sysctls": added}), readings)
        };
        expect(verdict("net.ipv4.tcp_tw_recycle = 0\n", &[]), Fail, "own.conf sets net.ipv4.tcp_tw_recycle");
        let of_module = expect(verdict("", &["net.nf_conntrack_max"]), Fail, "the inventory sets");
        assert!(of_module.remedy.unwrap().starts_with("modprobe nf_conntrack"));
        expect(verdict("#a.b=1\n-a.b=1\nnet.*.c=1\nnet.ipv4.conf.eth0/7.rp_filter=1\n", &[]), Pass, "on");
    }

    #[test]
    fn only_calicos_pods_need_answers_from_another_subnet() {
        let verdict = |plugin, value| {
            let [all, default] = sysctl::ARP_IGNORE.map(path_of);
            let readings = ready().of_this_release().with_file(&all, value).with_file(&default, "0\n");
            judge(&CHECK, json!({"network_plugin": plugin}), readings)
        };
        expect(verdict("calico", "2\n"), Warn, "all.arp_ignore is 2");
        expect(verdict("calico", "1\n"), Pass, "on");
        expect(verdict("flannel", "2\n"), Pass, "on");
    }
}
