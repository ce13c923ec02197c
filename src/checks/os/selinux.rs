use crate::checks::{Check, Judge, Need, Node};
use crate::facts::system::os::assignment;
use crate::facts::{Call, Probe};
use crate::model::{Fact, Fix, Id};
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::OsSelinux,
    title: "SELinux and AppArmor will not get in the way",
    doc: "\
## What it checks
Warns when SELinux is enforcing, or will be after a reboot, and when `SELINUXTYPE` holds a mode by mistake. Also warns
when AppArmor is on and `apparmor_parser` is missing.

## Why it matters
Enforcing SELinux denies the control plane's pods their host folders, and HAProxy its port, with a bare \"permission
denied\". A wrong `SELINUXTYPE` keeps the node from booting. containerd starts no container when it cannot load its
AppArmor profile.

## How to fix
Run `setenforce 0` and set `SELINUX=permissive` in `/etc/selinux/config`. If SELinux has to stay enforcing, install
`container-selinux` and check that your installer supports it.",
    needs: &[Need::Fact(&PROBE)],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

static PROBE: Probe = Probe::new("selinux", "", |_| {
    vec![Call::new("file").args([ENFORCE, CONFIG, APPARMOR, "/proc/cmdline"]), Call::new("tool").arg(PARSER)]
});

const ENFORCE: &str = "/sys/fs/selinux/enforce";
const CONFIG: &str = "/etc/selinux/config";
const APPARMOR: &str = "/sys/module/apparmor/parameters/enabled";
const PARSER: &str = "apparmor_parser";
const FOR_GOOD: &str = "sed -i 's/^SELINUX=.*/SELINUX=permissive/' /etc/selinux/config";

fn judge(node: &Node) -> Fact<Verdict> {
    let readings = node.readings;
    let now = readings.file(ENFORCE)?.map(str::trim);
    let config = readings.file(CONFIG)?.unwrap_or_default();
    let mut arguments = readings.required_file("/proc/cmdline")?.split_whitespace();
    let config_counts = !arguments.any(|argument| ["selinux=0", "enforcing=0"].contains(&argument));
    let at_boot = assignment(config, "SELINUX").filter(|_| config_counts).map(str::to_lowercase);
    let mut found = Vec::new();
    if now == Some("1") {
        found.push(Verdict::risk("SELinux is enforcing", format!("setenforce 0\n{FOR_GOOD}")));
    } else if at_boot.as_deref() == Some("enforcing") {
        found.push(Verdict::risk(format!("{CONFIG} makes SELinux enforcing at the next boot"), FOR_GOOD));
    }
    let mode_as_type = assignment(config, "SELINUXTYPE").filter(|name| ["disabled", "permissive"].contains(name));
    if let Some(mode) = mode_as_type.filter(|_| at_boot.is_some_and(|mode| mode != "disabled")) {
        let remedy = format!("sed -i 's/^SELINUXTYPE=.*/SELINUXTYPE=targeted/' {CONFIG}");
        found.push(Verdict::risk(format!("{CONFIG} has SELINUXTYPE={mode}, which names no policy"), remedy));
    }
    if readings.file(APPARMOR)?.is_some_and(|flag| flag.starts_with('Y')) && readings.tool(PARSER)?.is_none() {
        let verdict = Verdict::risk(format!("AppArmor is on, and {PARSER} is missing"), "apt-get install -y apparmor");
        found.push(verdict.fixes([Fix::InstallPackage { name: "apparmor".into() }]));
    }
    let harmless = || Verdict::pass(if now.is_some() { "SELinux is permissive" } else { "SELinux is off" });
    Ok(Verdict::combine(found).unwrap_or_else(harmless))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge};
    use crate::facts::Readings;
    use crate::model::Status::{Pass, Warn};

    fn selinux(enforce: &str, config: &str) -> Readings {
        let readings = Readings::as_root().with_file(ENFORCE, enforce).with_file(CONFIG, config);
        readings.without_file(APPARMOR).with_file("/proc/cmdline", "ro\n")
    }

    #[test]
    fn enforcing_now_or_at_boot_warns() {
        expect(judge(&CHECK, json!({}), selinux("1", "SELINUX=disabled\n")), Warn, "is enforcing");
        expect(judge(&CHECK, json!({}), selinux("0", "SELINUX=enforcing\n")), Warn, "next boot");
        expect(judge(&CHECK, json!({}), selinux("0", "# SELINUX=enforcing\nSELINUX=permissive\n")), Pass, "permissive");
        expect(judge(&CHECK, json!({}), selinux("0", "SELINUX=permissive\nSELINUXTYPE=disabled")), Warn, "no policy");
        let off = selinux("", "SELINUX=enforcing\n").without_file(ENFORCE).with_file("/proc/cmdline", "ro selinux=0");
        expect(judge(&CHECK, json!({}), off), Pass, "off");
    }

    #[test]
    fn apparmor_needs_its_parser() {
        let with = |parser| selinux("0", "").with_file(APPARMOR, "Y\n").with_tool(PARSER, parser);
        expect(judge(&CHECK, json!({}), with(None)), Warn, "apparmor_parser is missing");
        expect(judge(&CHECK, json!({}), with(Some("/sbin/apparmor_parser"))), Pass, "SELinux");
    }
}
