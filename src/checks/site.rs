//! `site.*`: the commands that a user's own profile adds.

use super::{Check, Need, Node};
use crate::facts::site;
use crate::model::{Fact, Finding, Id, Message, Missing, causes, msg};
use crate::plan::profile::{Profile, SiteCheck};

const EVIDENCE_LINES: usize = 10;

causes!(SiteCheckFailed);

const BASE: Check = Check { needs: &[Need::Fact(&site::PROBE)], causes: &[Cause::CODES], ..Check::BASE };

pub fn checks(profile: &Profile) -> impl Iterator<Item = Check> {
    // A profile lives as long as the program, so its few strings may too.
    profile.site_checks.iter().map(|(name, site)| Check {
        id: SiteCheck::id(name),
        title: site.title.clone().leak(),
        doc: [
            "## What it checks",
            "The profile's command:",
            "",
            &format!("    {}", site.command.trim()),
            "",
            "## How to fix",
            &site.remedy,
        ]
        .join("\n")
        .leak(),
        roles: site.roles.iter().map(|role| &*role.clone().leak()).collect::<Vec<_>>().leak(),
        ..BASE
    })
}

pub fn judge(id: Id, node: &Node) -> Fact<Finding> {
    let site = id.as_str().split_once('.').and_then(|(_, name)| node.fleet.plan.profile.site_checks.get(name));
    let site = site.ok_or_else(|| Missing::new(msg!("the profile has no such check")))?;
    let site::Outcome { code, output, matches } = site::outcome(node.readings, id, site)?;
    let (title, fail) = (&site.title, |message| Finding::fail(Cause::SiteCheckFailed, message, &site.remedy).about(id));
    let finding = match (site.expect_exit.or(site.expect_output.is_none().then_some(0)), &site.expect_output) {
        (Some(expected), _) if code != expected => {
            fail(msg!("{title}: the command exits with {code}, not {expected}", title, code, expected))
        }
        (_, Some(pattern)) if !matches => {
            fail(msg!("{title}: the output does not match {pattern}", title, pattern = pattern.0))
        }
        _ => Finding::pass(Message::verbatim(title)),
    };
    Ok(finding.evidence(output.lines().take(EVIDENCE_LINES)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::Status;
    use crate::plan::NodePlan;

    #[test]
    fn masking_neither_makes_nor_breaks_a_match() {
        for (pattern, status) in [("use_auth=strict", Status::Pass), (r"use_auth=\*", Status::Fail)] {
            let readings = Readings::as_root().with("site.agent", 0, "use_auth=strict");
            let mut snapshot = snapshot(vec![(NodePlan::sample("n", &["worker"], json!({})), readings)]);
            let site = json!({"title": "agent", "command": "cat conf", "expect_output": pattern, "remedy": "edit it"});
            snapshot.plan.profile.site_checks.insert("agent".into(), serde_json::from_value(site).unwrap());
            snapshot.scrub().unwrap();
            let verdict = judge_in(&checks(&snapshot.plan.profile).next().unwrap(), &snapshot, 0).unwrap();
            assert_eq!((verdict.status, &*verdict.evidence[0]), (status, "use_auth=***"));
        }
    }
}
