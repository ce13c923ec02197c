use super::destinations;
use super::destinations::{Destination, Use};
use crate::checks::legacy::conclude;
use crate::checks::{Check, Judge, Node};
use crate::facts::filesystem::PathInfo;
use crate::facts::system::processes;
use crate::model::{Fact, Id, Missing};
use crate::util::humanize::bytes;
use crate::util::shell::quote;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::DiskSpace,
    title: "Data folders have room",
    doc: "\
## What it checks
Adds up the profile's `disk_gib` for the folders that share a file system, and fails when less is free. Under the
runtime's and the kubelet's folders it also fails when the file system is over 85 % full or has under 5 % of its inodes
left, and warns when the install would take it past 85 %. Too few inodes for the install's own files fail anywhere.
A live member already holds its data, so only the percentages count there.

## Why it matters
Above 85 % the kubelet deletes images that no pod uses yet. Offline, nothing can pull them again, and pods stay in
ImagePullBackOff. Below 5 % of inodes it evicts pods.

## How to fix
Free space, grow the file system, or mount a larger disk at the folder.",
    needs: &[crate::checks::Need::Fact(&destinations::PROBE)],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

/// The kubelet's defaults: `imageGCHighThresholdPercent` and the eviction signal `inodesFree`.
const MOST_USED_PERCENT: u64 = 85;
const LEAST_INODES_PERCENT: u64 = 5;

/// One file system, and what will be put on it.
struct Volume {
    place: PathInfo,
    destinations: Vec<Destination>,
}

fn judge(node: &Node) -> Fact<Verdict> {
    let mut findings = Vec::new();
    let mut volumes: Vec<Volume> = Vec::new();
    for destination in destinations::all(node.fleet.plan, node.plan, node.readings) {
        match destination.and_then(|own| Ok((PathInfo::read(node.readings, &own.path)?, own))) {
            Ok((place, own)) => match volumes.iter_mut().find(|volume| volume.place.shares_space_with(&place)) {
                Some(volume) => volume.destinations.push(own),
                None => volumes.push(Volume { place, destinations: vec![own] }),
            },
            Err(missing) => findings.push(Err(missing)),
        }
    }
    // ramfs reports no size, and a read-only mount is named by disk.mounts.
    volumes.retain(|volume| volume.place.size > 0 && !volume.place.mount.has_option("ro"));
    if volumes.is_empty() {
        findings
            .push(Err(Missing::blocked_by(Id::DiskMounts, "no data folder is on a file system that can take data")));
    }
    let is_live = !processes::cluster_daemons(node.readings)?.is_empty();
    findings.extend(volumes.iter().filter_map(|volume| volume.shortage(is_live)).map(Ok));
    let free =
        volumes.iter().map(|Volume { place, .. }| format!("{} on {}", bytes(place.available), place.mount.point));
    conclude(findings, format!("free: {}", free.collect::<Vec<_>>().join(", ")))
}

impl Volume {
    /// Two runtimes that are both judged hold the images only once.
    fn sum(&self, need: impl Fn(&Destination) -> u64) -> u64 {
        let (runtimes, others): (Vec<_>, Vec<_>) =
            self.destinations.iter().partition(|own| own.purpose == Use::Runtime);
        runtimes.into_iter().take(1).chain(others).map(need).fold(0, u64::saturating_add)
    }

    fn used_percent_after(&self, written: u64) -> u64 {
        100_u64.saturating_sub(self.place.available.saturating_sub(written).saturating_mul(100) / self.place.size)
    }

    fn shortage(&self, is_live: bool) -> Option<Verdict> {
        let PathInfo { available, size, inodes, free_inodes, ref mount, .. } = self.place;
        let needed = if is_live { 0 } else { self.sum(|own| own.needed_gib.saturating_mul(1 << 30)) };
        let needed_inodes = if is_live { 0 } else { self.sum(|own| inodes_for(own.purpose)) };
        let is_watched = self.destinations.iter().any(|own| own.purpose.is_watched());
        let least_inodes = needed_inodes.max(if is_watched { inodes / 100 * LEAST_INODES_PERCENT } else { 1 });
        let paths: Vec<&str> = self.destinations.iter().map(|own| own.path.as_str()).collect();
        let subject = format!("{} (for {})", mount.point, paths.join(", "));
        let remedy = |what: &str, option: &str| {
            format!(
                "# Free {what}, grow the file system or mount a larger one. The largest users:\ndu -x {option} -d 3 {} | sort -h | tail",
                quote(&mount.point)
            )
        };
        let full = format!("{subject} is over {MOST_USED_PERCENT} % full");
        let verdict = if available < needed || available == 0 {
            Verdict::fail(
                format!("{subject} has less than the {} that the install needs", bytes(needed.max(1 << 20))),
                remedy("space", "-h"),
            )
        } else if inodes > 0 && free_inodes < least_inodes {
            Verdict::fail(format!("{subject} has too few free inodes"), remedy("inodes", "--inodes"))
                .evidence([format!("{free_inodes} of {inodes} inodes are free; {least_inodes} are needed")])
        } else if is_watched && self.used_percent_after(0) > MOST_USED_PERCENT {
            Verdict::fail(format!("{full}, so the kubelet will delete preloaded images"), remedy("space", "-h"))
        } else if self.used_percent_after(0) > MOST_USED_PERCENT && needed > 0 {
            Verdict::risk(full, remedy("space", "-h"))
        } else if is_watched && self.used_percent_after(needed) > MOST_USED_PERCENT {
            let message =
                format!("the install may fill {subject} past {MOST_USED_PERCENT} %, where the kubelet deletes images");
            Verdict::risk(message, remedy("space", "-h"))
        } else {
            return None;
        };
        let used = self.used_percent_after(0);
        Some(verdict.evidence([format!(
            "{} of {} are free on {} ({used} % used)",
            bytes(available),
            bytes(size),
            mount.source
        )]))
    }
}

/// An image unpacks into thousands of files.
fn inodes_for(purpose: Use) -> u64 {
    match purpose {
        Use::Runtime => 100_000,
        Use::Kubelet => 10_000,
        _ => 100,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use super::destinations::sample;
    use crate::checks::testing::{expect, judge};
    use crate::facts::Readings;
    use crate::model::Status;

    fn check(readings: Readings, status: Status, words: &str) {
        expect(judge(&CHECK, json!({}), readings), status, words);
    }

    fn kubelet(counts: &str) -> Readings {
        sample().with("place:/var/lib/kubelet", 0, &format!("/var/lib/kubelet\n\n1073741824 {counts}\n"))
    }

    #[test]
    fn needs_add_up_on_one_device() {
        let on = |device: &str| {
            let small = "\n\n1073741824 4 3 0 0\n";
            sample()
                .with_place("/var/lib/etcd", "xfs /dev/a rw", 0)
                .with_place("/var/lib/kubelet", &format!("xfs {device} rw"), 0)
                .with("place:/var/lib/etcd", 0, &format!("/var/lib/etcd{small}"))
                .with("place:/var/lib/kubelet", 0, &format!("/var/lib/kubelet{small}"))
        };
        check(on("/dev/a"), Status::Fail, "less than the 4.0 GiB");
        check(on("/dev/b"), Status::Pass, "3.0 GiB on /var/lib/etcd");
    }

    #[test]
    fn the_kubelets_threshold_is_85_percent() {
        check(kubelet("100 14 0 0"), Status::Fail, "86 % used");
        check(kubelet("100 15 0 0"), Status::Warn, "may fill");
        check(kubelet("100 17 0 0"), Status::Pass, "17.0 GiB");
        check(sample().with_place("/tmp/releases", "xfs /dev/a rw", 10), Status::Warn, "over 85 %");
    }

    #[test]
    fn inodes_count_where_there_is_a_limit() {
        check(kubelet("100 60 1000000 49000"), Status::Fail, "50000 are needed");
        check(kubelet("100 60 5000 4999"), Status::Fail, "10000 are needed");
    }

    #[test]
    fn a_live_member_needs_no_room_for_an_install() {
        check(kubelet("2 1 0 0"), Status::Fail, "2.0 GiB");
        check(kubelet("2 1 0 0").with("processes", 0, "1 0 S systemd\n9 1 S kubelet\n"), Status::Pass, "free");
    }
}
