use crate::checks::{Check, Judge, Need, Node};
use crate::model::{Fact, Finding, Id, causes, msg};
use crate::plan::{role, setting};
use crate::rehearsal;

causes!(EtcdMembersFarApart, EtcdMembersNotTimed);

pub const CHECK: Check = Check {
    id: Id::NetLatency,
    title: "etcd's members are near each other",
    doc: "\
## What it checks
Each etcd member connects three times to the peer port of each other, and the quickest counts as their round trip. Warns
when that is longer than etcd's heartbeat: 100 ms, or kubespray's 250, or `etcd_heartbeat_interval`.

## Why it matters
Members that hear the leader's heartbeat late call an election, and the API stalls meanwhile. That happens to a cluster
that is stretched over sites.

## How to fix
Keep the members at one site, or raise the heartbeat to the round trip and the election timeout to ten times that.",
    roles: &[role::ETCD],
    needs: &[Need::Rehearsal(rehearsal::Part::Ports)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
};

fn judge(node: &Node) -> Fact<Finding> {
    let fleet = node.fleet;
    let others = fleet.plan.with_role(role::ETCD).count().saturating_sub(1);
    if others == 0 {
        return Ok(Finding::not_applicable(msg!("etcd has one member")));
    }
    node.took_part_in_rehearsal()?;
    let own = fleet.snapshot.rehearsal.round_trips.iter().filter(|trip| trip.from == node.index);
    let timed = own.clone().count();
    let Some(longest) = own.max_by_key(|trip| trip.milliseconds) else {
        let message = msg!("no other member could be reached, so none was timed");
        return Ok(Finding::unverified(Cause::EtcdMembersNotTimed, message).explained_by([Id::PortReachable]));
    };
    let heartbeat = node.settings.required(setting::ETCD_HEARTBEAT_MS)?;
    let seen =
        msg!("the round trip to {name} takes {time} ms", name = fleet.name(longest.to), time = longest.milliseconds);
    let finding = if longest.milliseconds > heartbeat {
        let message = msg!("another etcd member is further away than the heartbeat of {heartbeat} ms", heartbeat);
        let remedy = msg!(
            "# Keep the members at one site. Or set {variable} above the round trip, and the election timeout to ten\n\
             # times that.",
            variable = fleet.plan.variable_for(setting::ETCD_HEARTBEAT_MS)
        );
        Finding::risk(Cause::EtcdMembersFarApart, message, remedy)
    } else if timed < others {
        // A large cluster's paths are only sampled, and one that is blocked is port.reachable's to report.
        Finding::pass(msg!(
            "timed {timed} of the {others} other members: nearer than the heartbeat of {heartbeat} ms",
            timed,
            others,
            heartbeat
        ))
    } else {
        Finding::pass(msg!("the other members are nearer than the heartbeat of {heartbeat} ms", heartbeat))
    };
    Ok(finding.evidence([seen]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::Status;
    use crate::plan::NodePlan;
    use crate::rehearsal::record::RoundTrip;

    #[test]
    fn a_pass_speaks_only_of_the_members_that_were_timed() {
        let member = |name: &str| (NodePlan::sample(name, &["etcd"], json!({})), Readings::as_root());
        let mut run = snapshot(["a", "b", "c"].map(member).into());
        for (to, words) in [(1, "1 of the 2 other members"), (2, "the other members are nearer")] {
            run.rehearsal.round_trips.push(RoundTrip { from: 0, to, milliseconds: 1 });
            expect(judge_in(&CHECK, &run, 0), Status::Pass, words);
        }
    }
}
