use crate::checks::{Check, Judge, Need, Node};
use crate::facts::Readings;
use crate::facts::destinations::{self, Destination, Use};
use crate::facts::filesystem::{PathInfo, Room};
use crate::facts::system::processes;
use crate::model::{Fact, Finding, Findings, Id, Message, Missing, causes, msg};
use crate::util::humanize::bytes;
use crate::util::shell::quote;

causes!(DiskTooSmall, DiskNearlyFull, DiskWillBeNearlyFull, TooFewInodes);

pub const CHECK: Check = Check {
    id: Id::DiskSpace,
    title: "Data folders have room",
    doc: "\
## What it checks
Adds up the profile's `disk_gib` for the folders that share a file system, and fails when less is free. Each folder
of programs needs 64 MiB, and `/etc/kubernetes`, `/run`, `/var/cache` and `/var/log` 4 MiB. Under the
runtime's and the kubelet's folders it also fails when the file system is over 85 % full or has under 5 % of its inodes
left, and warns when the install would take it past 85 %. Too few inodes for the install's own files fail anywhere.
A live member already holds its data, so only the percentages count there. A running etcd alone excuses only
its own folder.

## Why it matters
Above 85 % the kubelet deletes images that no pod uses yet. Offline, nothing can pull them again, and pods stay in
ImagePullBackOff. Below 5 % of inodes it evicts pods.

## How to fix
Free space, grow the file system, or mount a larger disk at the folder.",
    needs: &[Need::Fact(&destinations::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

/// The kubelet's defaults: `imageGCHighThresholdPercent` and the eviction signal `inodesFree`.
const MOST_USED_PERCENT: u64 = 85;
const LEAST_INODES_PERCENT: u64 = 5;

/// One file system, and what will be put on it.
struct Volume {
    info: PathInfo,
    room: Room,
    destinations: Vec<Destination>,
}

fn judge(node: &Node) -> Findings {
    let (mut found, mut volumes) = (Findings::default(), Vec::<Volume>::new());
    for destination in destinations::all(node.fleet.plan, node.plan, node.readings) {
        match destination.and_then(|own| Volume::read(node.readings, own)) {
            Ok(new) => match volumes.iter_mut().find(|volume| volume.shares_space_with(&new)) {
                Some(volume) => volume.destinations.extend(new.destinations),
                None => volumes.push(new),
            },
            Err(missing) => found.add(Finding::from(missing)),
        }
    }
    // ramfs reports no size, and a read-only mount is named by disk.mounts.
    volumes.retain(|volume| volume.room.size > 0 && !volume.info.mount.has_option("ro"));
    if volumes.is_empty() && found.is_empty() {
        let missing = Missing::new(msg!("no data folder is on a file system that can take data"));
        found.add(Finding::from(missing.explained_by(Id::DiskMounts)));
    }
    // Without the processes, only what holds for a live member too can be judged.
    let daemons = processes::working_daemons(node.readings);
    let is_still_to_write = |purpose| {
        let runs_for_it = |name| name != "etcd" || purpose == Use::Etcd || !node.plan.runs_kubelet();
        daemons.as_ref().is_ok_and(|daemons| !daemons.iter().any(|daemon| runs_for_it(daemon.name)))
    };
    for volume in &volumes {
        let to_write = || volume.written_once().filter(|own| is_still_to_write(own.purpose));
        let needed = to_write()
            .map(|own| own.needed_gib.saturating_mul(1 << 30).max(own.purpose.least_bytes()))
            .fold(0, u64::saturating_add);
        found.add(volume.lack_of_space(needed));
        found.add(volume.lack_of_inodes(to_write().map(|own| inodes_for(own.purpose)).sum()));
    }
    found.add(daemons.err().map(Finding::from));
    let free = volumes.iter().map(|Volume { info, room, .. }| {
        msg!("{size} on {point}", size = bytes(room.available), point = info.mount.point)
    });
    found.or_pass(msg!("free: {volumes}", volumes = Message::join(free, ", ")))
}

impl Volume {
    fn read(readings: &Readings, destination: Destination) -> Fact<Self> {
        let (own, info) = destination.with_path_info(readings)?;
        Ok(Self { room: Room::read(readings, &own.path)?, info, destinations: vec![own] })
    }

    /// Folders of one device may have quotas of their own.
    fn shares_space_with(&self, other: &Self) -> bool {
        self.room.size == other.room.size && self.info.shares_device_with(&other.info)
    }

    /// Two runtimes that are both judged hold the images only once.
    fn written_once(&self) -> impl Iterator<Item = &Destination> {
        let runtime = self.destinations.iter().find(|own| own.purpose == Use::Runtime);
        runtime.into_iter().chain(self.destinations.iter().filter(|own| own.purpose != Use::Runtime))
    }

    fn is_watched(&self) -> bool {
        self.destinations.iter().any(|own| own.purpose.is_watched())
    }

    fn used_percent_after(&self, written: u64) -> u64 {
        100_u64.saturating_sub(self.room.available.saturating_sub(written).saturating_mul(100) / self.room.size)
    }

    fn name(&self) -> Message {
        let paths = Message::some_of(self.destinations.iter().map(|own| &own.path), 6);
        msg!("{point} (for {paths})", point = self.info.mount.point, paths)
    }

    fn largest_users(&self, option: &str) -> String {
        format!("du -x {option} -d 3 {} | sort -h | tail", quote(&self.info.mount.point))
    }

    fn lack_of_space(&self, needed: u64) -> Option<Finding> {
        let (Room { available, size, .. }, mount) = (self.room, &self.info.mount);
        let (volume, limit, used) = (self.name(), MOST_USED_PERCENT, self.used_percent_after(0));
        let command = self.largest_users("-h");
        let remedy =
            msg!("# Free space, grow the file system or mount a larger one. The largest users:\n{command}", command);
        let finding = if available < needed || available == 0 {
            let needed = bytes(needed.max(1 << 20));
            let message = msg!("{volume} has less than the {needed} that the install needs", volume, needed);
            Finding::fail(Cause::DiskTooSmall, message, remedy)
        } else if used > limit && self.is_watched() {
            let message =
                msg!("{volume} is over {limit} % full, so the kubelet will delete preloaded images", volume, limit);
            Finding::fail(Cause::DiskNearlyFull, message, remedy)
        } else if used > limit && needed >= 1 << 30 {
            Finding::risk(Cause::DiskNearlyFull, msg!("{volume} is over {limit} % full", volume, limit), remedy)
        } else if self.is_watched() && self.used_percent_after(needed) > limit {
            let message =
                msg!("the install may fill {volume} past {limit} %, where the kubelet deletes images", volume, limit);
            Finding::risk(Cause::DiskWillBeNearlyFull, message, remedy)
        } else {
            return None;
        };
        let (free, size, source) = (bytes(available), bytes(size), &mount.source);
        let seen = msg!("{free} of {size} are free on {source} ({used} % used)", free, size, source, used);
        Some(finding.about(&mount.point).evidence([seen]))
    }

    fn lack_of_inodes(&self, needed: u64) -> Option<Finding> {
        let (Room { inodes, free_inodes: free, .. }, mount) = (self.room, &self.info.mount);
        let needed = needed.max(if self.is_watched() { inodes / 100 * LEAST_INODES_PERCENT } else { 1 });
        (inodes > 0 && free < needed).then(|| {
            let command = self.largest_users("--inodes");
            let remedy = msg!(
                "# Free inodes, grow the file system or mount a larger one. The largest users:\n{command}",
                command
            );
            Finding::fail(Cause::TooFewInodes, msg!("{volume} has too few free inodes", volume = self.name()), remedy)
                .about(&mount.point)
                .evidence([msg!("{free} of {inodes} inodes are free; {needed} are needed", free, inodes, needed)])
        })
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
    use crate::checks::testing::{codes, expect, judge};
    use crate::facts::Readings;
    use crate::facts::destinations::sample;
    use crate::facts::system::processes;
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
        let with_kubelet = |kubeconfigs: &[&str]| {
            let running = kubelet("2 1 0 0").with("processes", 0, "1 0 S systemd\n9 1 S kubelet\n");
            running.with_listing(processes::KUBELET_CONF, kubeconfigs)
        };
        check(with_kubelet(&[processes::KUBELET_CONF]), Status::Pass, "free");
        check(with_kubelet(&[]), Status::Fail, "2.0 GiB");
    }

    #[test]
    fn a_running_etcd_says_nothing_of_the_kubelets_folder() {
        check(kubelet("2 1 0 0").with("processes", 0, "1 0 S systemd\n9 1 S etcd\n"), Status::Fail, "2.0 GiB");
    }

    #[test]
    fn a_hung_folder_a_full_disk_and_too_few_inodes_are_three_findings() {
        let node = kubelet("100 0 5000 1").with("place:/var/lib/etcd", 254, "");
        assert_eq!(codes(judge(&CHECK, json!({}), node)), ["disk-too-small", "too-few-inodes", "fact-missing"]);
    }

    #[test]
    fn unread_processes_hide_no_full_disk() {
        check(kubelet("100 14 0 0").with("processes", 254, ""), Status::Fail, "86 % used");
    }
}
