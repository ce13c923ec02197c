use crate::checks::{Check, Fleet, Judge, Need};
use crate::control::Part;
use crate::control::disk::{self, Space};
use crate::model::{Fact, Finding, Id, Message, causes, msg};
use crate::util::humanize::bytes;

causes!(ControlDiskFull);

pub const CHECK: Check = Check {
    id: Id::ControlDisk,
    title: "The control machine has room for the installer",
    doc: "\
## What it checks
Fails when the folder of the first inventory has less free space than the profile's `requirements.control_disk_gib`.
Installers keep their inventory in their own folder, so that is where they unpack. Skipped when the profile asks for
no space, as the default profile does.

## Why it matters
An offline installer unpacks its images and packages on the control machine first. When the disk fills, it leaves
truncated archives that fail much later, on the nodes.

## How to fix
Free some space, or move the installer to a larger file system. The finding lists those that have enough.",
    needs: &[Need::Control(Part::Disk)],
    causes: &[Cause::CODES],
    judge: Judge::Control(&judge),
    ..Check::BASE
};

fn judge(fleet: &Fleet) -> Fact<Finding> {
    let (profile, readings) = (&fleet.plan.profile, &fleet.snapshot.control);
    let needed = profile.requirements.control_disk_gib.saturating_mul(1 << 30);
    if needed == 0 {
        return Ok(Finding::not_applicable(msg!("the profile {name} needs no space here", name = profile.name)));
    }
    let own = disk::at_installer(readings)?;
    if own.free >= needed {
        return Ok(Finding::pass(describe(&own)));
    }
    let others = disk::of_all_disks(readings).unwrap_or_default();
    let message = msg!("{space}, and the installer needs {needed}", space = describe(&own), needed = bytes(needed));
    let lacking = bytes(needed - own.free);
    let remedy = msg!("# On this machine, free {lacking} there, or move the installer to a larger disk.", lacking);
    let roomy = others.iter().filter(|disk| disk.free >= needed);
    Ok(Finding::fail(Cause::ControlDiskFull, message, remedy).evidence(roomy.map(describe)))
}

fn describe(space: &Space) -> Message {
    msg!("{folder} has {free} free", folder = space.folder, free = bytes(space.free))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge_in, snapshot};
    use crate::model::Status::{Fail, Pass, Skip};

    #[test]
    fn free_space_is_held_against_the_profile() {
        let verdict = |gib| {
            let mut snapshot = snapshot(Vec::new());
            snapshot.plan.profile.requirements.control_disk_gib = gib;
            snapshot.control.insert(
                "free-space",
                0,
                json!({"folder": "/opt/installer", "free": 5_u64 << 30}).to_string(),
            );
            snapshot.control.insert("disks", 0, json!([{"folder": "/data", "free": 90_u64 << 30}]).to_string());
            judge_in(&CHECK, &snapshot, 0)
        };
        expect(verdict(0), Skip, "needs no space");
        expect(verdict(5), Pass, "5.0 GiB free");
        expect(verdict(6), Fail, "/data has 90.0 GiB free");
    }
}
