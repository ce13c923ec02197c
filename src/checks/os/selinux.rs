use crate::checks::{Check, Judge, Need, Node};
use crate::facts::Readings;
use crate::facts::selinux::{self, APPARMOR_PARSER, CONFIG, Mode};
use crate::facts::system::os::{Distribution, Family, install_command};
use crate::model::{Fact, Finding, Findings, Fix, Id, causes, msg};
use crate::plan::setting;

causes!(SelinuxEnforcing, SelinuxEnforcingAtBoot, SelinuxPolicyInvalid, ApparmorParserMissing, SelinuxPolicyMissing);

pub const CHECK: Check = Check {
    id: Id::OsSelinux,
    title: "SELinux and AppArmor will not get in the way",
    doc: "\
## What it checks
Warns when SELinux is enforcing, or will be after a reboot, and when `SELINUXTYPE` holds a mode by mistake. Also warns
when AppArmor is on and `apparmor_parser` is missing. RKE2 and k3s run under an enforcing SELinux, and fail
without their own policy package.

## Why it matters
Enforcing SELinux denies the control plane's pods their host folders, and HAProxy its port, with a bare \"permission
denied\". A wrong `SELINUXTYPE` keeps the node from booting. containerd starts no container when it cannot load its
AppArmor profile.

## How to fix
Run `setenforce 0` and set `SELINUX=permissive` in `/etc/selinux/config`. If SELinux has to stay enforcing, install
`container-selinux` and check that your installer supports it.",
    needs: &[Need::Fact(&selinux::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

const FOR_GOOD: &str = "sed -i --follow-symlinks 's/^SELINUX=.*/SELINUX=permissive/' /etc/selinux/config";

fn judge(node: &Node) -> Findings {
    let mode = selinux::mode(node.readings);
    let mut found = Findings::from(mode.clone().and_then(|mode| match node.settings.get(setting::SELINUX_PACKAGE)? {
        Some(package) if mode == Mode::Enforcing => with_policy(node, &package),
        _ => Ok(now(mode)),
    }));
    found.add(at_boot(node.readings, mode == Ok(Mode::Enforcing)));
    found.add(apparmor(node.readings));
    found
}

/// For an installer whose cluster runs under an enforcing SELinux.
fn with_policy(node: &Node, package: &str) -> Fact<Finding> {
    if selinux::has_policy(node.readings)? {
        return Ok(Finding::pass(msg!("SELinux is enforcing, and {package} is installed", package)));
    }
    let message = msg!("SELinux is enforcing, and the policy {package} is not installed", package);
    let remedy = msg!(
        "# Bring {package} and container-selinux for this release, then:\nyum install -y ./*-selinux*.rpm",
        package
    );
    let is_brought = node.settings.is_on(setting::BRINGS_SELINUX_PACKAGE)?;
    Ok(Finding::fail(Cause::SelinuxPolicyMissing, message, remedy).about(package).repaired_if(is_brought))
}

fn now(mode: Mode) -> Finding {
    match mode {
        Mode::Enforcing => {
            let message = msg!("SELinux is enforcing, and may deny the cluster's pods their host folders");
            Finding::risk(Cause::SelinuxEnforcing, message, format!("setenforce 0\n{FOR_GOOD}"))
        }
        Mode::Permissive => Finding::pass(msg!("SELinux is permissive")),
        Mode::Off => Finding::pass(msg!("SELinux is off")),
    }
}

fn at_boot(readings: &Readings, is_enforcing_now: bool) -> Fact<Findings> {
    let mut found = Findings::default();
    let Some(asked) = selinux::at_boot(readings)? else { return Ok(found) };
    if asked.is_enforcing && !is_enforcing_now {
        let message = msg!("{path} makes SELinux enforcing at the next boot", path = CONFIG);
        found.add(Finding::risk(Cause::SelinuxEnforcingAtBoot, message, FOR_GOOD));
    }
    if let Some(mode @ ("disabled" | "permissive")) = asked.policy {
        let message = msg!("{path} has SELINUXTYPE={mode}, which names no policy", path = CONFIG, mode);
        let remedy = format!("sed -i --follow-symlinks 's/^SELINUXTYPE=.*/SELINUXTYPE=targeted/' {CONFIG}");
        found.add(Finding::risk(Cause::SelinuxPolicyInvalid, message, remedy));
    }
    Ok(found)
}

fn apparmor(readings: &Readings) -> Fact<Option<Finding>> {
    Ok(selinux::apparmor_lacks_parser(readings)?.then(|| {
        let message = msg!("AppArmor is on, and {parser} is missing", parser = APPARMOR_PARSER);
        let remedy = install_command(readings, ["apparmor-parser", "apparmor", "apparmor-parser"]);
        let is_deb = Distribution::read(readings).is_ok_and(|system| system.family() == Family::Deb);
        let package = if is_deb { "apparmor" } else { "apparmor-parser" };
        Finding::risk(Cause::ApparmorParserMissing, message, remedy)
            .fixes([Fix::InstallPackage { name: package.into() }])
    }))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge};
    use crate::model::Status::{Pass, Warn};

    const ENFORCE: &str = "/sys/fs/selinux/enforce";
    const APPARMOR: &str = "/sys/module/apparmor/parameters/enabled";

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
        let with = |parser| selinux("0", "").with_file(APPARMOR, "Y\n").with_tool(APPARMOR_PARSER, parser);
        expect(judge(&CHECK, json!({}), with(None)), Warn, "apparmor_parser is missing");
        expect(judge(&CHECK, json!({}), with(Some("/sbin/apparmor_parser"))), Pass, "SELinux");
    }

    #[test]
    fn the_playbook_installs_the_package_that_the_remedy_names() {
        for (release, package) in [("ID=debian", "apparmor"), ("ID=sles", "apparmor-parser")] {
            let readings = selinux("0", "").with_file(APPARMOR, "Y\n").with_tool(APPARMOR_PARSER, None);
            let verdict = judge(&CHECK, json!({}), readings.with_file("/etc/os-release", release)).unwrap();
            assert!(verdict.remedy.unwrap().ends_with(package));
            assert_eq!(verdict.fixes, [Fix::InstallPackage { name: package.into() }]);
        }
    }

    #[test]
    fn an_empty_flag_is_no_evidence() {
        assert!(judge(&CHECK, json!({}), selinux("", "")).is_err());
        assert!(judge(&CHECK, json!({}), selinux("0", "").with_file(APPARMOR, "")).is_err());
    }

    #[test]
    fn a_comment_after_the_mode_changes_nothing() {
        expect(judge(&CHECK, json!({}), selinux("0", "SELINUX=Enforcing # audit\n")), Warn, "next boot");
    }

    #[test]
    fn a_broken_rpm_database_says_nothing_of_the_policy() {
        let has_policy = |said: &str| selinux::has_policy(&Readings::as_root().with("selinux-policy", 0, said));
        let absent = "package k3s-selinux is not installed\n";
        assert_eq!([has_policy("yes\n"), has_policy("no\n"), has_policy(absent)], [Ok(true), Ok(false), Ok(false)]);
        let broken = has_policy(&format!("error: cannot open Packages database\n{absent}"));
        assert_eq!(broken.unwrap_err().blocker, Some(Id::RepoLock));
    }
}
