use crate::checks::{Check, Judge, Need, Node};
use crate::facts::system::mounts;
use crate::facts::{Call, Probe, Readings};
use crate::model::{Fact, Fix, Id};
use crate::plan::ranges::uses_ipv6;
use crate::plan::role;
use crate::util::shell::quote;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::KernelSysctl,
    title: "The kernel forwards pod traffic",
    doc: "\
## What it checks
Warns when `net.ipv4.ip_forward` or `net.bridge.bridge-nf-call-iptables` is off, as on most fresh systems, and when
`/etc/sysctl.conf` or `/etc/sysctl.d` turns one off at boot. For an IPv6 or dual-stack cluster their IPv6 twins count
too. Fails when `/proc/sys` is read-only, so that no installer can set them, or when the cluster needs IPv6 and it is
disabled.

## Why it matters
Installers set these values; kubeadm on its own stops on them. A hardening file that sets one back to 0 cuts pods off
from other nodes at the next boot or `sysctl --system`.

## How to fix
Set the values in a file under `/etc/sysctl.d`, and remove the lines that turn them off.",
    roles: role::KUBELETS,
    needs: &[Need::Fact(&PROBE)],
    causes: &[],
    judge: Judge::Node(&judge),
};

static PROBE: Probe = Probe::new("sysctl", "", |_| {
    let keys = IPV4_KEYS.iter().chain(&IPV6_KEYS).chain([&DISABLE_IPV6]);
    vec![Call::new("file").args(keys.map(|key| path_of(key))).arg(MAIN_FILE), Call::new("files").arg(DROP_INS)]
});

const IPV4_KEYS: [&str; 2] = ["net.ipv4.ip_forward", "net.bridge.bridge-nf-call-iptables"];
const IPV6_KEYS: [&str; 2] = ["net.ipv6.conf.all.forwarding", "net.bridge.bridge-nf-call-ip6tables"];
const DISABLE_IPV6: &str = "net.ipv6.conf.all.disable_ipv6";
const MAIN_FILE: &str = "/etc/sysctl.conf";
const DROP_INS: &str = "/etc/sysctl.d/*.conf";

fn path_of(key: &str) -> String {
    format!("/proc/sys/{}", key.replace('.', "/"))
}

fn value<'a>(readings: &'a Readings, key: &str) -> Fact<Option<&'a str>> {
    Ok(readings.file(&path_of(key))?.map(str::trim))
}

/// The file whose line has the last word, if it turns the key off. `sysctl --system` reads the main file last; at boot
/// systemd reads it only through its link among the drop-ins, where a later name beats it.
fn turned_off_in<'a>(readings: &'a Readings, key: &str) -> Fact<Option<&'a str>> {
    let last_word = |files: &[(&'a str, &'a str)]| {
        let lines = files.iter().flat_map(|&(path, text)| text.lines().map(move |line| (path, line)));
        let mut values = lines.filter_map(|(path, line)| {
            let (name, value) = line.split_once('=')?;
            (name.trim().trim_start_matches('-').replace('/', ".") == key).then(|| (path, value.trim()))
        });
        values.next_back().filter(|(_, value)| *value == "0").map(|(path, _)| path)
    };
    let main = readings.file(MAIN_FILE)?.map(|text| (MAIN_FILE, text));
    Ok(last_word(main.as_slice()).or(last_word(&readings.files(DROP_INS)?)))
}

fn judge(node: &Node) -> Fact<Verdict> {
    let readings = node.readings;
    let mut keys = IPV4_KEYS.to_vec();
    if uses_ipv6(node.settings)? {
        if value(readings, DISABLE_IPV6)? != Some("0") {
            let remedy = format!(
                "# Remove ipv6.disable=1 from the kernel's command line, and disable_ipv6 from /etc/sysctl.*\n\
                 sysctl -w {DISABLE_IPV6}=0"
            );
            return Ok(Verdict::fail("the cluster uses IPv6, and the node has it disabled", remedy));
        }
        keys.extend(IPV6_KEYS);
    }
    let (mut off, mut found) = (Vec::new(), Vec::new());
    for &key in &keys {
        if value(readings, key)? != Some("1") {
            off.push(key);
        }
        if let Some(path) = turned_off_in(readings, key)? {
            let remedy = format!("sed -i --follow-symlinks '/^[^#]*{}/s/=.*/= 1/' {}", key, quote(path));
            found.push(Verdict::risk(format!("{path} sets {key} to 0 at boot"), remedy));
        }
    }
    if !off.is_empty() {
        found.push(not_on(readings, &off)?);
    }
    Ok(Verdict::combine(found).unwrap_or_else(|| Verdict::pass(format!("on: {}", keys.join(", ")))))
}

fn not_on(readings: &Readings, keys: &[&str]) -> Fact<Verdict> {
    let message = format!("{} {} off", keys.join(" and "), if keys.len() == 1 { "is" } else { "are" });
    if mounts::holding(readings, "/proc/sys/net")?.is_some_and(|mount| mount.has_option("ro")) {
        let remedy = "# The node seems to be a container. Have its host set the values, or mount /proc/sys writable.";
        return Ok(Verdict::fail(format!("{message}, and /proc/sys is read-only"), remedy));
    }
    let needs_module = keys.iter().any(|key| key.starts_with("net.bridge.") && value(readings, key) == Ok(None));
    let load = "modprobe br_netfilter && echo br_netfilter >/etc/modules-load.d/br_netfilter.conf\n";
    let lines: Vec<String> = keys.iter().map(|key| format!("{key}=1")).collect();
    let remedy = format!(
        "{}printf '%s\\n' {} >>/etc/sysctl.d/99-kubernetes.conf && sysctl --system",
        if needs_module { load } else { "" },
        lines.join(" ")
    );
    Ok(Verdict::installer_repairs(message, remedy)
        .fixes(needs_module.then(|| Fix::LoadModule { name: "br_netfilter".into() }))
        .fixes(keys.iter().map(|key| Fix::Sysctl { key: (*key).into(), value: "1".into() })))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge};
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
}
