use crate::checks::{Check, Fleet, Judge, Need};
use crate::control::disk::{DISKS, SPACE, Space};
use crate::control::{Part, local};
use crate::model::{Fact, Id};
use crate::util::humanize::bytes;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::ControlDisk,
    title: "The control machine has room for the installer",
    doc: "\
## What it checks
Fails when the folder of the first inventory has less free space than the profile's `requirements.control_disk_gib`.
Installers keep their inventory inside their own tree, so that is where they unpack. Skipped when the profile asks for
no space, as the default profile does.

## Why it matters
An offline installer unpacks its images and packages on the control machine first. When the disk fills, it leaves
truncated archives that fail much later, on the nodes.

## How to fix
Free some space, or move the installer to a larger file system. The finding lists those that have enough.",
    needs: &[Need::Control(Part::Disk)],
    judge: Judge::Control(&judge),
    ..Check::BASE
};

fn judge(fleet: &Fleet) -> Fact<Verdict> {
    let (profile, readings) = (&fleet.plan.profile, &fleet.snapshot.control);
    let needed = profile.requirements.control_disk_gib.saturating_mul(1 << 30);
    if needed == 0 {
        return Ok(Verdict::not_applicable(format!("the profile {} needs no space here", profile.name)));
    }
    let Space { folder, free } = local::kept(readings, SPACE)?;
    if free >= needed {
        return Ok(Verdict::pass(format!("{folder} has {} free", bytes(free))));
    }
    let others: Vec<Space> = local::kept(readings, DISKS).unwrap_or_default();
    let roomy = others.iter().filter(|disk| disk.free >= needed);
    Ok(Verdict::fail(
        format!("{folder} has {} free, and the installer needs {}", bytes(free), bytes(needed)),
        format!("# On this machine, free {} there, or move the installer to a larger disk.", bytes(needed - free)),
    )
    .evidence(roomy.map(|disk| format!("{} has {} free", disk.folder, bytes(disk.free)))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::testing::{expect, judge_in, snapshot};
    use crate::model::Status::{Fail, Pass, Skip};

    #[test]
    fn free_space_is_held_against_the_profile() {
        let verdict = |gib| {
            let mut snapshot = snapshot(Vec::new());
            snapshot.plan.profile.requirements.control_disk_gib = gib;
            local::keep(SPACE, &Space { folder: "/opt/installer".into(), free: 5 << 30 }, &mut snapshot.control);
            local::keep(DISKS, &[Space { folder: "/data".into(), free: 90 << 30 }], &mut snapshot.control);
            judge_in(&CHECK, &snapshot, 0)
        };
        expect(verdict(0), Skip, "needs no space");
        expect(verdict(5), Pass, "5.0 GiB free");
        expect(verdict(6), Fail, "/data has 90.0 GiB free");
    }
}
