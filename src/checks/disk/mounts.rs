use crate::checks::{Check, Judge, Need, Node, remedies};
use crate::facts::destinations::{self, Destination, Use};
use crate::facts::filesystem::{self, Obstacle, PathInfo};
use crate::facts::system::mounts::Mount;
use crate::model::{Finding, Findings, Id, Message, causes, msg};
use crate::util::shell::quote;

causes!(
    MountReadOnly,
    MountNoexec,
    MountNotAnswering,
    FolderIsFile,
    FolderIsDanglingLink,
    EtcdOnNetworkMount,
    EtcdInMemory
);

pub const CHECK: Check = Check {
    id: Id::DiskMounts,
    title: "Data folders can be written, and programs run from them",
    doc: "\
## What it checks
Follows the folders of the runtime, the kubelet, etcd, downloads, programs and logs to the mounts that hold them, through
symbolic links and whether they exist yet or not. Fails when one is read-only, is a network mount that does not answer,
or is blocked by a file or a dangling link. `noexec` fails on `bin_dir` and `/opt/cni/bin`. On the runtime's and the
kubelet's folders it warns: containers run all the same, but not a program in one of their volumes. Warns of etcd on a network file
system, or in memory.

## Why it matters
Hardening guides mount `/var`, `/opt` or `/usr/local` with `noexec`. The install then ends in \"permission denied\" on files whose mode is
right. etcd loses its leader when writes to its disk are slow.

## How to fix
Remount the file system and change `/etc/fstab` to match, or point the installer's variable at another folder.",
    needs: &[Need::Fact(&destinations::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Findings {
    let (mut found, mut folders) = (Findings::default(), Vec::new());
    for destination in destinations::all(node.fleet.plan, node.plan, node.readings) {
        let dead = destination.as_ref().ok().and_then(|own| filesystem::dead_mount(node.readings, &own.path));
        match destination.and_then(|own| own.with_path_info(node.readings)) {
            Ok(folder) => folders.push(folder),
            Err(missing) => found.add(dead.as_ref().map(does_not_answer).ok_or(missing)),
        }
    }
    for (destination, info) in &folders {
        found.add(info.obstacle.as_ref().map(obstructed));
        found.add((destination.purpose == Use::Etcd && filesystem::is_remote(&info.mount)).then(|| remote_etcd(info)));
        let is_in_memory = ["tmpfs", "ramfs"].contains(&info.mount.file_system.as_str());
        found.add((destination.purpose == Use::Etcd && is_in_memory).then(|| etcd_in_memory(info)));
    }
    let mut mounts: Vec<&Mount> = folders.iter().map(|(_, info)| &info.mount).collect();
    mounts.sort_by_key(|mount| &mount.point);
    mounts.dedup();
    for mount in &mounts {
        let held = || folders.iter().filter(|(_, info)| info.mount == **mount);
        found.add(read_only(mount, &Vec::from_iter(held())));
        found.add(noexec(
            mount,
            &Vec::from_iter(held().filter(|(own, _)| own.purpose == Use::Programs || own.purpose.is_watched())),
        ));
    }
    let seen = mounts.iter().map(|mount| format!("{} ({})", mount.point, mount.file_system)).collect::<Vec<_>>();
    found.or_pass(msg!("nothing restricts the data folders on {mounts}", mounts = seen.join(", ")))
}

fn etcd_in_memory(PathInfo { path, mount, .. }: &PathInfo) -> Finding {
    let message = msg!(
        "etcd's folder {path} is in memory ({kind}), so a reboot loses the cluster",
        path,
        kind = mount.file_system
    );
    Finding::risk(Cause::EtcdInMemory, message, msg!("# Mount a local SSD at {path}, and list it in /etc/fstab.", path))
        .about(path)
}

type Folder = (Destination, PathInfo);

fn read_only(mount: &Mount, held: &[&Folder]) -> Option<Finding> {
    mount.has_option("ro").then(|| {
        let message = msg!("{point} is mounted read-only, and holds {paths}", point = mount.point, paths = paths(held));
        let holds_only_images = held.iter().all(|(own, _)| own.purpose == Use::Runtime);
        remount(Cause::MountReadOnly, message, mount, ("ro", "rw"), held)
            .explained_by(holds_only_images.then_some(Id::DockerFilesystem))
    })
}

fn noexec(mount: &Mount, held: &[&Folder]) -> Option<Finding> {
    (mount.has_option("noexec") && !held.is_empty()).then(|| {
        let message = msg!("{point} is mounted noexec, and holds {paths}", point = mount.point, paths = paths(held));
        // A container's root is a mount of its own, which does not inherit the option. Its volumes do.
        let holds_programs = held.iter().any(|(own, _)| own.purpose == Use::Programs);
        remount(Cause::MountNoexec, message, mount, ("noexec", "exec"), held).fails_only_if(holds_programs)
    })
}

fn paths(held: &[&Folder]) -> Message {
    Message::join(held.iter().map(|(own, _)| &own.path), ", ")
}

fn remount(
    cause: Cause,
    message: Message,
    mount: &Mount,
    (option, opposite): (&str, &str),
    held: &[&Folder],
) -> Finding {
    let remedy = remedies::remount(&mount.point, option, opposite);
    Finding::fail(cause, message, remedy).about(&mount.point).evidence(held.iter().map(|(_, info)| info.describe()))
}

fn remote_etcd(info: &PathInfo) -> Finding {
    let message =
        msg!("etcd's data would be on {kind}, whose writes are too slow for it", kind = info.mount.file_system);
    let remedy = msg!("# Mount a local SSD at {path}, and list it in /etc/fstab.", path = info.path);
    Finding::risk(Cause::EtcdOnNetworkMount, message, remedy).evidence([info.describe()])
}

fn does_not_answer(Mount { point, file_system, source, .. }: &Mount) -> Finding {
    let message = msg!("the {file_system} mount at {point} does not answer", file_system, point);
    let remedy = msg!("# Bring {source} back, or detach it:\numount -f -l {point}", source, point = quote(point));
    Finding::fail(Cause::MountNotAnswering, message, remedy).about(point)
}

fn obstructed(obstacle: &Obstacle) -> Finding {
    match obstacle {
        Obstacle::File(path) => {
            let message = msg!("{path} is a file, where a folder must be", path);
            Finding::fail(Cause::FolderIsFile, message, format!("mv {0} {0}.old", quote(path))).about(path)
        }
        Obstacle::DanglingLink(path) => {
            let message = msg!("{path} is a link to a folder that does not exist", path);
            let command = format!("mkdir -p \"$(readlink -m {})\"", quote(path));
            let remedy = msg!("# Mount the disk that it points to, or make the folder:\n{command}", command);
            Finding::fail(Cause::FolderIsDanglingLink, message, remedy).about(path)
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use crate::checks::testing::{expect, judge};
    use crate::facts::destinations::sample;
    use crate::model::Status;

    #[test]
    fn noexec_matters_only_where_programs_run() {
        let noexec = |path| judge(&CHECK, json!({}), sample().with_place(path, "xfs /dev/b rw,noexec", 60));
        expect(noexec("/opt/cni/bin"), Status::Fail, "/opt/cni/bin is mounted noexec");
        expect(noexec("/var/lib/containerd"), Status::Warn, "/var/lib/containerd is mounted noexec");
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
