use std::path::Path;

use crate::checks::{Check, Judge, Need, Node};
use crate::facts::agents::{self, Fapolicyd};
use crate::facts::destinations::NETWORK_PLUGINS;
use crate::model::{Fact, Finding, Findings, Id, causes, msg};
use crate::plan::setting;

causes!(FapolicydEnforces, SecurityAgentRuns);

pub const CHECK: Check = Check {
    id: Id::OsAgents,
    title: "No security software bars the cluster's programs",
    doc: "\
## What it checks
Fails when fapolicyd runs, is not permissive, and has a rule that denies untrusted programs. It only warns when an
earlier rule allows the folder of the cluster's programs or of the network plugins, since the site has then seen to it.
Warns of the agents of Microsoft Defender, Trend Micro, Carbon Black, Trellix, FireEye and CrowdStrike, whose policies
cannot be read.

## Why it matters
fapolicyd is usual on STIG images. It trusts what came from a package, so the runtime's shim and the network plugins get
\"operation not permitted\", even as root. A vendor's agent may do the same, or drop the pods' traffic.

## How to fix
Stop fapolicyd, or allow the cluster's folders before its denial. Ask the owners of an agent for its exclusions for
Kubernetes.",
    needs: &[Need::Fact(&agents::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Findings {
    let mut found = Findings::from(fapolicyd(node));
    found.add(vendors(node));
    found.or_pass(msg!("fapolicyd does not enforce, and no known security agent runs"))
}

fn fapolicyd(node: &Node) -> Fact<Option<Finding>> {
    let Some(Fapolicyd { allowed, denial }) = Fapolicyd::read(node.readings)? else { return Ok(None) };
    let folders = [node.settings.required(setting::BIN_DIR)?, NETWORK_PLUGINS.to_owned()];
    let overlaps =
        |path: &str, folder: &str| Path::new(folder).starts_with(path) || Path::new(path).starts_with(folder);
    let is_seen_to = allowed.iter().any(|path| folders.iter().any(|folder| overlaps(path, folder)));
    let message = match is_seen_to {
        true => msg!("fapolicyd enforces, and its rules may not allow all of the cluster's programs"),
        false => msg!("fapolicyd enforces, and will deny the programs that come from no package"),
    };
    let remedy = msg!(
        "# If fapolicyd must stay on, allow {folders} and the runtime's folders in /etc/fapolicyd/rules.d. Else:\n\
         systemctl disable --now fapolicyd",
        folders = folders.join(", ")
    );
    let failure = Finding::fail(Cause::FapolicydEnforces, message, remedy).evidence([denial]);
    Ok(Some(failure.fails_only_if(!is_seen_to).repaired_if(node.settings.is_on(setting::STOPS_FAPOLICYD)?)))
}

fn vendors(node: &Node) -> Fact<Option<Finding>> {
    let products = agents::vendors(node.readings)?.join(", ");
    Ok((!products.is_empty()).then(|| {
        let message =
            msg!("a security agent runs, and may block the cluster's programs or traffic: {products}", products);
        let remedy = msg!("# Ask its owners to apply the vendor's exclusions for Kubernetes to this node.");
        Finding::risk(Cause::SecurityAgentRuns, message, remedy).about(products)
    }))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::checks::testing::{expect, judge};
    use crate::facts::Readings;
    use crate::model::Reason;
    use crate::model::Status::{Fail, Pass, Warn};
    use crate::results::Verdict;

    const ENFORCING: &str = "allow perm=any uid=0 : dir=/var/tmp/\nallow perm=any uid=0 trust=1 : all\n\
                             allow perm=execute all : trust=1\ndeny_audit perm=execute all : all\n";

    fn verdict(settings: Value, config: &str, rules: &str) -> Fact<Verdict> {
        let readings = Readings::as_root()
            .with("processes", 0, "1 0 S systemd\n9 1 S fapolicyd\n")
            .with("command-line:9", 0, "/usr/sbin/fapolicyd\n")
            .with_file("/etc/fapolicyd/fapolicyd.conf", config)
            .without_file("/etc/fapolicyd/fapolicyd.rules")
            .with_file("/etc/fapolicyd/compiled.rules", rules);
        judge(&CHECK, settings, readings)
    }

    #[test]
    fn the_first_rule_that_matches_decides() {
        let own = "allow perm=any all : dir=/opt/cni/\n";
        expect(verdict(json!({}), "permissive = 0\n", ENFORCING), Fail, "deny_audit perm=execute");
        expect(verdict(json!({}), "permissive = 1\n", ENFORCING), Pass, "does not enforce");
        expect(verdict(json!({}), "", &format!("{own}{ENFORCING}")), Warn, "may not allow all");
        expect(verdict(json!({}), "", &format!("{ENFORCING}{own}")), Fail, "will deny");
        expect(verdict(json!({}), "", &format!("allow perm=any all : all\n{ENFORCING}")), Pass, "does not enforce");
        let stopped = verdict(json!({"stops_fapolicyd": true}), "", ENFORCING).unwrap();
        assert_eq!(stopped.reason, Some(Reason::InstallerRepairs));
    }

    #[test]
    fn an_agent_is_known_by_its_whole_name() {
        let running = |name| {
            judge(&CHECK, json!({}), Readings::as_root().with("processes", 0, &format!("1 0 S init\n9 1 S {name}\n")))
        };
        expect(running("falcon-sensor"), Warn, "CrowdStrike");
        expect(running("my_ds_agent"), Pass, "no known");
    }
}
