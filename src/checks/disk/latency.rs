use crate::checks::{Check, Judge, Need, Node};
use crate::facts::fsync::{self, Sampling, Unsampled};
use crate::model::{Fact, Finding, Id, causes, msg};
use crate::plan::{role, setting};

causes!(EtcdDiskTooSlow, EtcdDiskSlow, EtcdInMemory, EtcdDiskNotTimed);

pub const CHECK: Check = Check {
    id: Id::DiskLatency,
    title: "etcd's disk syncs quickly",
    doc: "\
## What it checks
Appends up to 100 records of 2,300 bytes to a nameless file on the file system of etcd's folder, for 0.8 s at most, and
times `fdatasync` after each. Warns when a tenth of them take over 10 ms, which is etcd's own limit for one in a hundred.
Fails when the median is over etcd's heartbeat, twice in a row: 100 ms, or kubespray's 250, or
`etcd_heartbeat_interval`. Warns when the folder is in memory. A running etcd's disk is left alone.

A pass means \"not plainly slow\". A second cannot see burst credits run out, a noisy neighbour, or a cache that lies.

## Why it matters
etcd syncs every change before it answers. On a slow disk it misses heartbeats and loses its leader, and the API server
times out.

## How to fix
Put etcd's folder on a local SSD that it need not share.",
    roles: &[role::ETCD],
    needs: &[Need::Fact(&fsync::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
};

const ADVISED_MS: f64 = 10.0;

fn judge(node: &Node) -> Fact<Finding> {
    let folder = fsync::folder(node.settings, node.readings)?;
    let remedy = msg!("# Mount a local SSD at {path}, and list it in /etc/fstab.", path = folder.path);
    match fsync::unsampled(node.readings, &folder)? {
        Some(Unsampled::EtcdRuns) => {
            return Ok(Finding::not_applicable(msg!("etcd is running, so its disk is left alone")));
        }
        Some(Unsampled::InMemory) => {
            let message = msg!("etcd's data would be in memory, and lost at the next boot");
            // With the subject that `disk.mounts` gives it, so that the two are one cause.
            let risk = Finding::risk(Cause::EtcdInMemory, message, remedy).about(&folder.path);
            return Ok(risk.evidence([folder.describe()]));
        }
        Some(Unsampled::NoPython) => {
            let message = msg!("without Python, the disk cannot be timed");
            return Ok(Finding::unverified(Cause::EtcdDiskNotTimed, message).explained_by([Id::OsPython]));
        }
        None => {}
    }
    let (times, heartbeat) =
        (Sampling::read(node.readings, &folder)?, node.settings.required(setting::ETCD_HEARTBEAT_MS)?);
    let ms = |percent| format!("{:.1}", times.percentile_ms(percent));
    let finding = if times.percentile_ms(50) > heartbeat as f64 {
        let message = msg!("etcd's disk takes longer to sync a write than its heartbeat of {heartbeat} ms", heartbeat);
        Finding::fail(Cause::EtcdDiskTooSlow, message, remedy)
    } else if times.percentile_ms(90) > ADVISED_MS {
        Finding::risk(Cause::EtcdDiskSlow, msg!("etcd's disk often takes over 10 ms to sync a write"), remedy)
    } else {
        Finding::pass(msg!("etcd's disk syncs a write within 10 ms"))
    };
    let seen = msg!(
        "{count} syncs: median {median} ms, 90th percentile {high} ms, longest {longest} ms",
        count = times.count(),
        median = ms(50),
        high = ms(90),
        longest = ms(100)
    );
    Ok(finding.evidence([seen, folder.describe()]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use crate::checks::testing::{expect, judge};
    use crate::facts::Readings;
    use crate::model::Id;
    use crate::model::Status::{Fail, Pass, Skip, Warn};

    fn disk(kind: &str, samplings: &str) -> Readings {
        let node = Readings::as_root().with("processes", 0, "1 0 S systemd\n").with("python", 0, "/usr/bin/python3");
        node.with_place("/var/lib/etcd", kind, 60).with("fsync", 0, samplings)
    }

    #[test]
    fn only_a_disk_that_stays_slower_than_the_heartbeat_fails() {
        let verdict = |settings, samplings| judge(&CHECK, settings, disk("xfs /dev/a rw", samplings));
        let one_outlier = format!("[[{}90000]]", "4000,".repeat(19));
        expect(verdict(json!({}), &one_outlier), Pass, "median 4.0 ms");
        expect(verdict(json!({}), "[[9000,12000,15000]]"), Warn, "over 10 ms");
        expect(verdict(json!({}), "[[200000,210000],[190000,220000]]"), Fail, "heartbeat of 100 ms");
        expect(verdict(json!({"etcd_heartbeat_ms": 250}), "[[200000,210000]]"), Warn, "over 10 ms");
        expect(verdict(json!({}), "[[200000,210000],[3000,4000]]"), Pass, "within");
        assert!(verdict(json!({}), "[[]]").is_err());
    }

    #[test]
    fn some_disks_are_not_timed() {
        let in_memory = expect(judge(&CHECK, json!({}), disk("tmpfs none rw", "")), Warn, "in memory");
        assert_eq!(in_memory.findings[0].subject, "/var/lib/etcd");
        let live = disk("xfs /dev/a rw", "").with("processes", 0, "1 0 S systemd\n9 1 S etcd\n");
        expect(judge(&CHECK, json!({}), live), Skip, "left alone");
        let read_only = disk("xfs /dev/a ro", "").with("fsync", 1, "Read-only file system");
        assert_eq!(judge(&CHECK, json!({}), read_only).unwrap_err().blocker, Some(Id::DiskMounts));
    }
}
