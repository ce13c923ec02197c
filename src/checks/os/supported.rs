use super::commands;
use crate::checks::preflight::{enforced_by_assert, enforced_by_kubeadm, uses_kubeadm};
use crate::checks::{Check, Judge, Need, Node, objections};
use crate::facts::programs::{self, PROGRAMS, Program};
use crate::facts::system::os::{self, Distribution, Family};
use crate::model::{Fact, Finding, Findings, Fix, Id, Message, causes, msg};
use crate::plan::{AnsibleFacts, setting};
use crate::util::version::is_older;

causes!(DistributionTooOld, DistributionUnsupported, ArchitectureUnsupported, ArchitectureMisstated, ProgramMissing);

pub const CHECK: Check = Check {
    id: Id::OsSupported,
    title: "The installer supports the system, and its basic programs are there",
    doc: "\
## What it checks
The distribution, its version and the architecture must be among the profile's. Any other fails where the installer
refuses it, and warns elsewhere or with `allow_unsupported_distribution_setup`. The programs that kubeadm requires must
be on root's path, `sbin` included: `cp`, `mount` and `losetup`, and before Kubernetes 1.32 `nsenter`, `ip` and
`iptables`. The last two only warn, since installers add them. `repo.packages` covers `conntrack` and `socat`.
The programs that the profile's installer calls by a bare name, such as `sysctl`, must be on the `PATH` that sudo leaves.
With the installer's folder, its own assertions are evaluated for the node, and they decide on the distribution.

## Why it matters
The installer stops at its first assert, has no packages for the system, or ends in kubeadm's \"not found in system
path\".

## How to fix
Use a supported system, install the package named, or add the folder named to `secure_path` in sudoers.",
    needs: &[Need::Fact(&programs::PROBE), Need::Fact(&crate::facts::commands::PROBE)],
    causes: &[Cause::CODES, commands::Cause::CODES, objections::Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Fact<Findings> {
    let (system, architecture) = (Distribution::read(node.readings), os::architecture(node.readings));
    let family = system.as_ref().map_or(Family::Other, Distribution::family);
    let mut found = Findings::from(missing_programs(node, family));
    found.add(system.clone().and_then(|system| unsupported_distribution(node, &system)));
    found.add(architecture.clone().and_then(|architecture| unsupported_architecture(node, architecture)));
    found.add(misstated_architecture(node));
    found.add(commands::judge(node, family));
    found.add(objections::to_node(node));
    if found.is_empty() {
        let seen = msg!("{system} on {architecture}", system = described(&system?), architecture = architecture?);
        found.add(Finding::pass(seen));
    }
    Ok(found)
}

fn described(system: &Distribution) -> String {
    format!("{} {}", system.name, system.version).trim().to_owned()
}

fn unsupported_distribution(node: &Node, system: &Distribution) -> Fact<Option<Finding>> {
    let (profile, described) = (&node.fleet.plan.profile, described(system));
    let known = &profile.requirements.distributions;
    if node.supply().is_some_and(|supply| supply.objections.is_some()) && AnsibleFacts::knows(&system.id) {
        // The playbook's own assertions have decided.
        return Ok(None);
    }
    match known.get(&system.id) {
        Some(oldest) if is_older(&system.version, oldest) => {
            let message = msg!("{described} is older than {oldest}", described, oldest);
            let supported = msg!("{name} {oldest} or later", name = system.name, oldest);
            unsupported(node, Cause::DistributionTooOld, &described, message, supported)
        }
        None if !known.is_empty() => {
            let message = msg!("{described} is unknown to the profile {name}", described, name = profile.name);
            unsupported(node, Cause::DistributionUnsupported, &described, message, Message::join(known.keys(), ", "))
        }
        _ => Ok(None),
    }
}

fn unsupported_architecture(node: &Node, architecture: &str) -> Fact<Option<Finding>> {
    let profile = &node.fleet.plan.profile;
    let known = &profile.requirements.architectures;
    if known.is_empty() || known.iter().any(|known| known == architecture) {
        return Ok(None);
    }
    let message =
        msg!("the architecture {architecture} is unknown to the profile {name}", architecture, name = profile.name);
    unsupported(node, Cause::ArchitectureUnsupported, architecture, message, Message::join(known, ", "))
}

fn misstated_architecture(node: &Node) -> Fact<Option<Finding>> {
    let Some(stated) = node.settings.get(setting::ARCHITECTURE)? else { return Ok(None) };
    let (own, variable) =
        (os::architecture_names(node.readings)?.go, node.fleet.plan.variable_for(setting::ARCHITECTURE));
    let message = msg!("the node is {own}, and the installer will bring it programs for {stated}", own, stated);
    let remedy = msg!("# Set {variable} to {own}.", variable, own);
    Ok((own != stated).then(|| Finding::fail(Cause::ArchitectureMisstated, message, remedy).about(own)))
}

/// A failure only where the installer refuses other systems.
fn unsupported(
    node: &Node,
    cause: Cause,
    subject: &str,
    message: Message,
    supported: Message,
) -> Fact<Option<Finding>> {
    let failure =
        Finding::fail(cause, message, msg!("# Use a supported system: {supported}.", supported)).about(subject);
    let refuses = node.fleet.plan.profile.requirements.refuses_other_distributions;
    if refuses && !node.settings.is_on(setting::ALLOWS_ANY_DISTRIBUTION)? {
        return enforced_by_assert(node.settings, failure).map(Some);
    }
    Ok(Some(failure.fails_only_if(false)))
}

fn missing_programs(node: &Node, family: Family) -> Fact<Findings> {
    if !node.plan.runs_kubelet() || !uses_kubeadm(node.settings)? {
        return Ok(Findings::default());
    }
    let is_recent = node.settings.kubernetes_version().is_some_and(|(minor, _)| minor >= 32);
    let required = PROGRAMS.iter().filter(|program| !(program.is_retired && is_recent));
    Ok(required.map(|program| missing_program(node, family, program)).collect())
}

fn missing_program(node: &Node, family: Family, program: &Program) -> Fact<Option<Finding>> {
    if program.is_installed(node.readings)? {
        return Ok(None);
    }
    let (name, package) = (program.name, program.package(family));
    let message = msg!("{name}, which kubeadm requires, is not installed", name);
    let remedy =
        os::install_command(node.readings, [Family::Rpm, Family::Deb, Family::Other].map(|it| program.package(it)));
    let failure = Finding::fail(Cause::ProgramMissing, message, remedy)
        .about(name)
        .fixes([Fix::InstallPackage { name: package.into() }]);
    if program.installers_add_it {
        return Ok(Some(failure.repaired_if(true)));
    }
    enforced_by_kubeadm(node.settings, &format!("FileExisting-{name}"), failure).map(Some)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::checks::testing::{expect, judge, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass, Warn};
    use crate::plan::{NodePlan, profile_file};
    use crate::results::Verdict;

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
        let on_suse = judge(&CHECK, json!({}), system("sles", "15.6").with_tool("losetup", None));
        assert!(on_suse.unwrap().remedy.unwrap().contains("zypper install -y util-linux"));
        expect(judge(&CHECK, json!({}), without("iptables")), Warn, "iptables");
        expect(judge(&CHECK, json!({"kubernetes_version": "1.32.0"}), without("nsenter")), Pass, "debian");
    }

    #[test]
    fn a_bare_command_must_be_on_the_path_that_sudo_leaves() {
        let node = |installed, on_path| {
            let readings = system("debian", "12").with("given-path", 0, "/usr/bin:/bin");
            readings.with_tool("sysctl", installed).with("on-given-path:sysctl", 0, on_path)
        };
        let verdict =
            |readings| judge(&CHECK, json!({"bare_commands": ["sysctl"], "needed_programs": ["sysctl"]}), readings);
        let remedy = expect(verdict(node(Some("/usr/sbin/sysctl"), "")), Fail, "lacks /usr/sbin, so").remedy.unwrap();
        assert!(remedy.contains("secure_path=\"/usr/bin:/bin:/usr/sbin\""), "{remedy}");
        expect(verdict(node(Some("/bin/sysctl"), "/bin/sysctl")), Pass, "debian");
        expect(verdict(node(None, "")), Fail, "sysctl, which the installer runs");
        let without_sudo = Readings { root: false, ..node(Some("/usr/sbin/sysctl"), "") };
        assert_eq!(verdict(without_sudo).unwrap_err().blocker, Some(Id::SudoNoprompt));
    }

    #[test]
    fn a_variable_that_sudo_drops_is_a_risk() {
        let verdict = |answer| {
            let readings = system("debian", "12").with("exported:SSH_CLIENT", 0, answer);
            judge(&CHECK, json!({"needed_environment": ["SSH_CLIENT"]}), readings)
        };
        expect(verdict("no"), Warn, "read SSH_CLIENT");
        expect(verdict("yes"), Pass, "debian");
        assert!(verdict("").is_err());
    }
}
