use crate::checks::preflight::{assert_error, kubeadm_error, uses_kubeadm};
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::system::os;
use crate::facts::system::os::{Distribution, Family};
use crate::facts::{Call, Probe};
use crate::model::{Fact, Fix, Id};
use crate::plan::{role, setting};
use crate::util::version::is_older;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::OsSupported,
    title: "The installer supports the system, and its basic programs are there",
    doc: "\
## What it checks
The distribution, its version and the architecture must be among the profile's. Any other fails where the installer
refuses it, and warns elsewhere or with `allow_unsupported_distribution_setup`. The programs that kubeadm requires must
be on root's path, `sbin` included: `cp`, `mount` and `losetup`, and before Kubernetes 1.32 `nsenter`, `ip` and
`iptables`. The last two only warn, since installers add them. `repo.packages` covers `conntrack` and `socat`.

## Why it matters
The installer stops at its first assert, has no packages for the system, or ends in kubeadm's \"not found in system
path\".

## How to fix
Use a supported system, or install the package named.",
    needs: &[Need::Fact(&PROBE)],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

static PROBE: Probe = Probe::new("programs", "", |_| vec![Call::new("tool").args(PROGRAMS.iter().map(|own| own.name))]);

struct Program {
    name: &'static str,
    rpm: &'static str,
    deb: &'static str,
    /// kubeadm 1.32 stopped asking for it.
    is_retired: bool,
    installers_add_it: bool,
}

const PROGRAMS: [Program; 6] = [
    Program { name: "cp", rpm: "coreutils", deb: "coreutils", is_retired: false, installers_add_it: false },
    Program { name: "mount", rpm: "util-linux", deb: "mount", is_retired: false, installers_add_it: false },
    Program { name: "losetup", rpm: "util-linux", deb: "mount", is_retired: false, installers_add_it: false },
    Program { name: "nsenter", rpm: "util-linux", deb: "util-linux", is_retired: true, installers_add_it: false },
    Program { name: "ip", rpm: "iproute", deb: "iproute2", is_retired: true, installers_add_it: true },
    Program { name: "iptables", rpm: "iptables", deb: "iptables", is_retired: true, installers_add_it: true },
];

fn judge(node: &Node) -> Fact<Verdict> {
    let (system, architecture) = (Distribution::read(node.readings)?, os::architecture(node.readings)?);
    let (profile, described) = (&node.fleet.plan.profile, format!("{} {}", system.name, system.version));
    let (needs, described) = (&profile.requirements, described.trim());
    let mut problems = Vec::new();
    match needs.distributions.get(&system.id) {
        Some(oldest) if is_older(&system.version, oldest) => {
            problems
                .push((format!("{described} is older than {oldest}"), format!("{} {oldest} or later", system.name)));
        }
        None if !needs.distributions.is_empty() => {
            let known: Vec<&str> = needs.distributions.keys().map(String::as_str).collect();
            problems.push((format!("{described} is unknown to the profile {}", profile.name), known.join(", ")));
        }
        _ => {}
    }
    if !needs.architectures.is_empty() && !needs.architectures.iter().any(|known| known == architecture) {
        let message = format!("the architecture {architecture} is unknown to the profile {}", profile.name);
        problems.push((message, needs.architectures.join(", ")));
    }
    let mut found = missing_programs(node, system.family())?;
    for (message, supported) in problems {
        let remedy = format!("# Use a supported system: {supported}.");
        found.push(
            match needs.refuses_other_distributions && !node.settings.is_on(setting::ALLOWS_ANY_DISTRIBUTION)? {
                true => assert_error(node.settings, message, &remedy)?,
                false => Verdict::risk(message, remedy),
            },
        );
    }
    Ok(Verdict::combine(found).unwrap_or_else(|| Verdict::pass(format!("{described} on {architecture}"))))
}

fn missing_programs(node: &Node, family: Family) -> Fact<Vec<Verdict>> {
    let mut found = Vec::new();
    if !node.plan.has_any(role::KUBELETS) || !uses_kubeadm(node.settings)? {
        return Ok(found);
    }
    let is_recent = node.settings.kubernetes_version().is_some_and(|(minor, _)| minor >= 32);
    for program in PROGRAMS.iter().filter(|program| !(program.is_retired && is_recent)) {
        if node.readings.tool(program.name)?.is_some() {
            continue;
        }
        let package = if family == Family::Deb { program.deb } else { program.rpm };
        let message = format!("{}, which kubeadm requires, is not installed", program.name);
        let remedy = family.command("install", package);
        let verdict = match program.installers_add_it {
            true => Verdict::installer_repairs(message, remedy),
            false => kubeadm_error(node.settings, &format!("FileExisting-{}", program.name), message, &remedy)?,
        };
        found.push(verdict.fixes([Fix::InstallPackage { name: package.into() }]));
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::checks::testing::{expect, judge, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass, Warn};
    use crate::plan::{NodePlan, profile_file};

    fn system(id: &str, version: &str) -> Readings {
        let readings = PROGRAMS.iter().fold(Readings::as_root(), |all, own| all.with_tool(own.name, Some("/sbin/x")));
        let release = format!("ID=\"{id}\"\nVERSION_ID=\"{version}\"\n");
        readings.with_file("/etc/os-release", &release).with_file("/proc/sys/kernel/arch", "x86_64\n")
    }

    fn under(profile: &str, settings: Value, readings: Readings) -> Fact<Verdict> {
        let mut snapshot = snapshot(vec![(NodePlan::sample("n", &["worker"], settings), readings)]);
        snapshot.plan.profile = profile_file::load(profile, &[]).unwrap();
        judge_in(&CHECK, &snapshot, 0)
    }

    #[test]
    fn the_distributions_of_the_manual_pass() {
        for (id, version) in
            [("centos", "7"), ("rocky", "9.4"), ("kylin", "V10"), ("openEuler", "22.03"), ("debian", "")]
        {
            expect(judge(&CHECK, json!({}), system(id, version)), Pass, "on x86_64");
        }
        expect(under("kubesphere", json!({}), system("centos", "7")), Pass, "centos 7");
    }

    #[test]
    fn another_system_fails_only_where_the_installer_refuses_it() {
        expect(judge(&CHECK, json!({}), system("arch", "")), Warn, "arch is unknown");
        expect(under("kubespray", json!({}), system("anolis", "8.8")), Fail, "unknown to the profile kubespray");
        expect(under("kubespray", json!({"allows_any_distribution": true}), system("anolis", "8.8")), Warn, "unknown");
        expect(under("choerodon", json!({}), system("ubuntu", "18.04")), Fail, "older than 20.04");
        let small = system("debian", "12").with_file("/proc/sys/kernel/arch", "armv7l");
        expect(under("choerodon", json!({}), small), Fail, "armv7l");
    }

    #[test]
    fn kubeadm_needs_its_programs() {
        let without = |name| system("debian", "12").with_tool(name, None);
        let verdict = expect(judge(&CHECK, json!({}), without("losetup")), Fail, "FileExisting-losetup");
        assert_eq!(verdict.remedy.unwrap(), "apt-get install -y mount");
        expect(judge(&CHECK, json!({}), without("iptables")), Warn, "iptables");
        expect(judge(&CHECK, json!({"kubernetes_version": "1.32.0"}), without("nsenter")), Pass, "debian");
    }
}
