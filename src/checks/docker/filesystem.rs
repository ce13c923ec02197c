use super::or_use_docker;
use crate::checks::remedies::{edit_fstab, remount, then_restart};
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::filesystem::PathInfo;
use crate::facts::runtime::overlay::{self, Support};
use crate::facts::runtime::planned::PlannedRuntime;
use crate::facts::runtime::{Kind, data_root, storage};
use crate::model::{Fact, Finding, Findings, Grade, Id, Message, causes, msg};
use crate::plan::role;
use crate::util::shell::quote;

causes!(
    MountReadOnly,
    DataRootLacksDType,
    DataRootUnfitForOverlay,
    DataRootOnZfs,
    DataRootFilesystemUnknown,
    StorageOptionRefused
);

pub const CHECK: Check = Check {
    id: Id::DockerFilesystem,
    title: "The runtime's file system can hold images",
    doc: "\
## What it checks
Follows the data root of Docker, containerd or CRI-O through symbolic links to the nearest folder that exists, whether
the runtime is installed or not. Fails when that is read-only, on overlay, NFS or another file system that overlayfs
cannot write to, on XFS made with `ftype=0`, or on ext without `filetype`. The features come from the superblock, so
xfsprogs is not needed. A driver that does without overlayfs, such as devicemapper on a thin pool, needs none of them.

## Why it matters
Without `d_type`, overlayfs cannot see deleted files. Old Docker then corrupts images; newer Docker falls back to
devicemapper or vfs without a word, and containerd starts no pod. CentOS 7.2 and older formatted XFS that way, and an
upgrade does not change it.

## How to fix
`ftype` is set when a file system is made. Mount another one at the data root (`mkfs.xfs -n ftype=1`, or ext4), or move
the data root.",
    roles: role::KUBELETS,
    needs: &[Need::Fact(&storage::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
};

fn judge(node: &Node) -> Findings {
    let planned = super::planned(node);
    let finding = |root: Fact<(Kind, String)>| -> Fact<Finding> {
        let (kind, path) = root?;
        let root = data_root::read(node.readings, kind, &path)?;
        let finding = judge_root(planned, kind, &root)?;
        let finding = lacks_quota(planned, kind, &root).filter(|_| finding.grade > Grade::Fail).unwrap_or(finding);
        let finding = finding.evidence([root.describe()]);
        Ok(if kind != Kind::Docker && finding.grade == Grade::Fail { or_use_docker(planned, finding) } else { finding })
    };
    planned.roots().into_iter().map(finding).collect()
}

fn lacks_quota(planned: PlannedRuntime, kind: Kind, PathInfo { path, mount, .. }: &PathInfo) -> Option<Finding> {
    let dockerd = (kind == Kind::Docker).then(|| planned.dockerd())?.ok()?;
    dockerd.option("storage-opts", "overlay2.size").ok()?.filter(|size| *size != "0")?;

    let message = msg!(
        "the storage option overlay2.size needs {path} on XFS mounted with pquota, so dockerd does not start",
        path
    );
    let remedy = msg!(
        "# Take {name} out of \"storage-opts\" in daemon.json, or out of dockerd's flags.",
        name = "overlay2.size"
    );
    let remedy = then_restart(remedy, "docker");
    (!mount.has_project_quota())
        .then(|| Finding::fail(Cause::StorageOptionRefused, message, remedy).about("overlay2.size"))
}

fn judge_root(planned: PlannedRuntime, kind: Kind, root: &PathInfo) -> Fact<Finding> {
    let (path, mount, file_system) = (&root.path, &root.mount, root.mount.file_system.as_str());
    let root = msg!("{runtime}'s data root {path}", runtime = kind.name(), path);
    if mount.has_option("ro") {
        let remedy = msg!(
            "{remount}\n# If errors made it read-only, dmesg shows them.",
            remount = remount(&mount.point, "ro", "rw")
        );
        return Ok(Finding::fail(Cause::MountReadOnly, msg!("{root} is read-only", root), remedy).about(&mount.point));
    }
    if let Some(driver) = storage::driver_without_overlayfs(planned, kind, file_system) {
        return Ok(Finding::pass(msg!(
            "{root} is on {file_system}, which will do for {driver}",
            root,
            file_system,
            driver
        )));
    }
    let replace = move_to_new_disk(kind, path);
    let finding = match (overlay::support(planned.readings, mount)?, file_system) {
        (Support::Fit, "xfs") => Finding::pass(msg!("{root} is on XFS with ftype=1", root)),
        (Support::Fit, "tmpfs") => Finding::pass(msg!("{root} is on tmpfs, which a reboot empties", root)),
        (Support::Fit, _) => Finding::pass(msg!("{root} is on {file_system}", root, file_system)),
        (Support::NoDType, "xfs") => {
            let message = msg!("{root} is on XFS made with ftype=0, which lacks the d_type that overlayfs needs", root);
            Finding::fail(Cause::DataRootLacksDType, message, replace)
        }
        (Support::NoDType, _) => {
            let message = msg!(
                "{root} is on {file_system} without filetype, so it lacks the d_type that overlayfs needs",
                root,
                file_system
            );
            Finding::fail(Cause::DataRootLacksDType, message, replace)
        }
        (Support::WrongKind, _) => {
            let message = msg!("{root} is on {file_system}, where overlayfs cannot keep its layers", root, file_system);
            Finding::fail(Cause::DataRootUnfitForOverlay, message, replace)
        }
        (Support::Unknown, "zfs") => {
            let message = msg!("{root} is on ZFS, which carries overlayfs only from OpenZFS 2.2", root);
            Finding::risk(Cause::DataRootOnZfs, message, replace)
        }
        (Support::Unknown, _) => {
            let message = msg!("{root} is on {file_system}, which may not carry overlayfs", root, file_system);
            Finding::unverified(Cause::DataRootFilesystemUnknown, message)
        }
    };
    Ok(finding.about(path))
}

/// One line, so that no step runs after one that failed. A second run ends at mkfs, which keeps a file system.
fn move_to_new_disk(kind: Kind, path: &str) -> Message {
    let (folder, service, daemon) = (quote(path), kind.service(), kind.daemon());
    // Its socket would start Docker again.
    let units = if kind == Kind::Docker { "docker.socket docker" } else { service };
    let steps = [
        format!("! grep -F {folder}/ /proc/mounts"),
        "mkfs.xfs -n ftype=1 DEVICE".to_owned(),
        format!("{{ systemctl stop {units}; ! grep -qsx {daemon} /proc/[0-9]*/comm; }}"),
        format!("mkdir -p {folder} && new=$(mktemp -d) && mount DEVICE $new && cp -ax {folder}/. $new && umount $new"),
        format!("mount DEVICE {folder} && uuid=$(blkid -s UUID -o value DEVICE)"),
        edit_fstab(path, |start| format!("s/^{start}/#&/")),
        format!(r"printf '\nUUID=%s %s xfs defaults 0 0\n' $uuid {} >>/etc/fstab", quote(&path.replace(' ', r"\040"))),
        format!("{{ ! systemctl -q is-enabled {service} || systemctl start {service}; }}"),
    ];
    msg!(
        "# Stop all containers, and put an empty local disk in place of DEVICE. mkfs erases it.\n\
         # This stops the runtime, copies its data to the disk, and mounts that for good:\n{command}",
        command = steps.join(" && ")
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::sample;
    use super::CHECK;
    use crate::checks::testing::{expect, judge};
    use crate::facts::Readings;
    use crate::facts::runtime::{DAEMON_JSON, Kind, STORAGE_CONF};
    use crate::model::Status;

    fn ftype_0(root: &str) -> Readings {
        let recorded = include_str!("../../../tests/data/docker/superblock-xfs-v4-ftype0.txt");
        sample().with_place(root, "xfs /dev/b rw", 60).with("superblock:/dev/b", 0, recorded)
    }

    #[test]
    fn ftype_0_fails_before_any_runtime_is_installed() {
        expect(judge(&CHECK, json!({}), ftype_0("/var/lib/containerd")), Status::Fail, "ftype=0");
        let crio = ftype_0("/data").with_file(STORAGE_CONF, "[storage]\ngraphroot = \"/data\"\n");
        expect(judge(&CHECK, json!({"runtime": "crio"}), crio), Status::Fail, "CRI-O's data root /data");
    }

    #[test]
    fn layers_on_a_file_system_of_their_own_are_judged_there() {
        let readings = ftype_0("/var/lib/docker").with_place("/var/lib/docker/overlay2", "ext4 /dev/a rw", 60);
        expect(
            judge(&CHECK, json!({"runtime": "docker"}), readings),
            Status::Pass,
            "mounted at /var/lib/docker/overlay2",
        );
    }

    #[test]
    fn a_thin_pool_needs_no_d_type() {
        let config = r#"{"storage-driver": "devicemapper", "storage-opts": ["dm.thinpooldev=/dev/mapper/pool"]}"#;
        let readings = ftype_0("/var/lib/docker").with_file(DAEMON_JSON, config);
        expect(judge(&CHECK, json!({"runtime": "docker"}), readings), Status::Pass, "devicemapper");
    }

    #[test]
    fn an_installed_docker_is_judged_unless_the_inventory_names_another_runtime() {
        let node = || ftype_0("/var/lib/docker").with_runtime(Kind::Docker, "20.10.24");
        expect(judge(&CHECK, json!({}), node()), Status::Fail, "/var/lib/docker");
        expect(judge(&CHECK, json!({"named_runtime": "containerd"}), node()), Status::Pass, "/var/lib/containerd");
    }

    #[test]
    fn docker_29_keeps_its_images_with_containerd() {
        let node = |version| {
            let unit = "ExecStart=/usr/bin/dockerd --containerd=/run/containerd/containerd.sock";
            ftype_0("/var/lib/containerd").with_runtime(Kind::Docker, version).with_runtime_unit(Kind::Docker, unit)
        };
        expect(judge(&CHECK, json!({"runtime": "docker"}), node("29.0.1")), Status::Fail, "/var/lib/containerd");
        expect(judge(&CHECK, json!({"runtime": "docker"}), node("28.5.1")), Status::Pass, "/var/lib/docker");
    }
}
