use super::destinations;
use super::destinations::{Destination, Use};
use crate::checks::legacy::{conclude, unless_named_by};
use crate::checks::{Check, Judge, Node};
use crate::facts::filesystem;
use crate::facts::filesystem::{Obstacle, PathInfo};
use crate::facts::system::mounts::Mount;
use crate::model::{Fact, Id};
use crate::util::shell::quote;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::DiskMounts,
    title: "Data folders can be written, and programs run from them",
    doc: "\
## What it checks
Follows the folders of the runtime, the kubelet, etcd, downloads and programs to the mounts that hold them, through
symbolic links and whether they exist yet or not. Fails when one is read-only, is a network mount that does not answer,
or is blocked by a file or a dangling link. `noexec` fails only where programs run: the runtime's and the kubelet's
folders, `bin_dir` and `/opt/cni/bin`. Warns of etcd on a network file system.

## Why it matters
Hardening guides mount `/var` with `noexec`. The install then ends in \"permission denied\" on files whose mode is
right. etcd loses its leader when writes to its disk are slow.

## How to fix
Remount the file system and change `/etc/fstab` to match, or point the installer's variable at another folder.",
    needs: &[crate::checks::Need::Fact(&destinations::PROBE)],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Fact<Verdict> {
    let mut findings = Vec::new();
    let mut places = Vec::new();
    for destination in destinations::all(node.fleet.plan, node.plan, node.readings) {
        let dead = destination.as_ref().ok().and_then(|own| filesystem::dead_mount(node.readings, &own.path));
        match destination.and_then(|own| Ok((PathInfo::read(node.readings, &own.path)?, own))) {
            Ok(pair) => places.push(pair),
            Err(missing) => findings.push(dead.map(|mount| does_not_answer(&mount)).ok_or(missing)),
        }
    }
    for (place, destination) in &places {
        findings.extend(place.obstacle.as_ref().map(obstructed).map(Ok));
        if destination.purpose == Use::Etcd && filesystem::is_remote(&place.mount) {
            let message =
                format!("etcd's data would be on {}, whose writes are too slow for it", place.mount.file_system);
            let remedy = format!("# Mount a local disk at {}.", place.path);
            findings.push(Ok(Verdict::risk(message, remedy).evidence([place.describe()])));
        }
    }
    let mut mounts: Vec<&Mount> = places.iter().map(|(place, _)| &place.mount).collect();
    mounts.sort_by_key(|mount| &mount.point);
    mounts.dedup();
    findings.extend(mounts.iter().filter_map(|mount| restricted(node, mount, &places)));
    let seen = mounts.iter().map(|mount| format!("{} ({})", mount.point, mount.file_system)).collect::<Vec<_>>();
    conclude(findings, format!("nothing restricts the data folders on {}", seen.join(", ")))
}

fn restricted(node: &Node, mount: &Mount, places: &[(PathInfo, Destination)]) -> Option<Fact<Verdict>> {
    let (option, opposite, state) = match (mount.has_option("ro"), mount.has_option("noexec")) {
        (true, _) => ("ro", "rw", "read-only"),
        (_, true) => ("noexec", "exec", "noexec"),
        _ => return None,
    };
    let is_hit = |(place, own): &&(PathInfo, Destination)| {
        place.mount == *mount && (option == "ro" || own.purpose.runs_programs())
    };
    let hit: Vec<_> = places.iter().filter(is_hit).collect();
    let paths: Vec<&str> = hit.iter().map(|(place, _)| place.path.as_str()).collect();
    let message = format!("{} is mounted {state}, and holds {}", mount.point, paths.join(", "));
    let remedy = format!(
        "mount -o remount,{opposite} {}\n# Take {option} out of its line in /etc/fstab too.",
        quote(&mount.point)
    );
    let verdict = Verdict::fail(message, remedy).evidence(hit.iter().map(|(place, _)| place.describe()));
    match hit.as_slice() {
        [] => None,
        _ if option == "ro" && hit.iter().all(|(_, own)| own.purpose == Use::Runtime) => {
            Some(unless_named_by(node, Id::DockerFilesystem, verdict))
        }
        _ => Some(Ok(verdict)),
    }
}

fn does_not_answer(mount: &Mount) -> Verdict {
    let message = format!("the {} mount at {} does not answer", mount.file_system, mount.point);
    Verdict::fail(
        message,
        format!("# Bring {} back, or detach it:\numount -f -l {}", mount.source, quote(&mount.point)),
    )
}

fn obstructed(obstacle: &Obstacle) -> Verdict {
    match obstacle {
        Obstacle::File(path) => {
            Verdict::fail(format!("{path} is a file, where a folder must be"), format!("mv {0} {0}.old", quote(path)))
        }
        Obstacle::DanglingLink(path) => Verdict::fail(
            format!("{path} is a link to a folder that does not exist"),
            format!(
                "# Mount the disk that it points to, or make the folder:\nmkdir -p \"$(readlink -m {})\"",
                quote(path)
            ),
        ),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use super::destinations::sample;
    use crate::checks::testing::{expect, judge};
    use crate::model::Status;

    #[test]
    fn noexec_matters_only_where_programs_run() {
        let noexec = |path| judge(&CHECK, json!({}), sample().with_place(path, "xfs /dev/b rw,noexec", 60));
        expect(noexec("/var/lib/kubelet"), Status::Fail, "/var/lib/kubelet is mounted noexec");
        expect(noexec("/tmp/releases"), Status::Pass, "/tmp/releases");
        expect(noexec("/var/lib/etcd"), Status::Pass, "/var/lib/etcd");
    }

    #[test]
    fn a_timeout_fails_only_on_a_network_mount() {
        let hung = |kind| sample().with_place("/var/lib/etcd", kind, 60).with("place:/var/lib/etcd", 254, "");
        expect(judge(&CHECK, json!({}), hung("nfs4 nas:/etcd rw")), Status::Fail, "does not answer");
        assert!(judge(&CHECK, json!({}), hung("xfs /dev/b rw")).is_err());
    }

    #[test]
    fn etcd_on_nfs_is_a_risk() {
        let readings = sample().with_place("/var/lib/etcd", "nfs4 nas:/etcd rw", 60);
        expect(judge(&CHECK, json!({}), readings), Status::Warn, "nfs4");
    }
}
