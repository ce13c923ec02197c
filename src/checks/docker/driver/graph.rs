//! The storage driver of Docker's next start, and how each version chooses among the classic ones.

use super::{Cause, overlay_fault, snapshotter, use_overlay2};
use crate::checks::remedies::then_restart;
use crate::facts::filesystem::PathInfo;
use crate::facts::runtime::planned::{PlannedRuntime, Release};
use crate::facts::runtime::{Dockerd, Kind, data_root, overlay, storage};
use crate::facts::system::os;
use crate::model::{Fact, Finding, Findings, Grade, Id, Message, msg};
use crate::plan::setting;
use crate::util::shell::quote;

/// The major version that no longer has this driver.
fn removed_in(driver: &str) -> Option<u64> {
    match driver {
        "aufs" | "overlay" => Some(24),
        "devicemapper" => Some(25),
        _ => None,
    }
}

pub fn judge(planned: PlannedRuntime) -> Fact<Findings> {
    let root = data_root::read(planned.readings, Kind::Docker, &planned.root(Kind::Docker)?)?;
    NextStart { planned, release: planned.release(Kind::Docker)?, dockerd: planned.dockerd()?, root }.judge()
}

struct NextStart<'a> {
    planned: PlannedRuntime<'a>,
    release: Release,
    dockerd: Dockerd<'a>,
    root: PathInfo,
}

impl NextStart<'_> {
    fn judge(&self) -> Fact<Findings> {
        let (planned, release) = (self.planned, self.release);
        let configured = storage::docker_driver(planned)?;
        if planned.docker_stores_in_containerd()? {
            let owner = if planned.docker_needs_containerd()? { Kind::Containerd } else { Kind::Docker };
            let root = data_root::read(planned.readings, owner, &planned.root(owner)?)?;
            let remedy = msg!("# Take \"storage-driver\" out of /etc/docker/daemon.json.\nsystemctl restart docker");
            let name = configured.as_deref().unwrap_or("overlayfs");
            return Ok(snapshotter::judge_name(planned, Kind::Docker, name, &root, &remedy)?.into());
        }
        let Some(driver) = configured else { return self.judge_choice() };
        let choice = msg!("{release} is set to use the {driver} storage driver", release, driver);
        let origin = self.origin()?;
        Ok(self.judge_driver(&driver, choice, &use_overlay2())?.map(|finding| finding.evidence([&origin])))
    }

    fn origin(&self) -> Fact<Message> {
        Ok(if self.planned.storage_flags()?.iter().any(|flag| flag.key == "storage-driver") {
            let variable = self.planned.plan.variable_for(setting::DOCKER_STORAGE_OPTIONS);
            msg!("named in the inventory's {variable}", variable)
        } else if self.dockerd.keys()?.contains_key("storage-driver") {
            msg!("named in {path}", path = self.dockerd.json.path)
        } else {
            msg!("named in dockerd's flags or environment (see `systemctl cat docker`)")
        })
    }

    /// With no driver named, earlier data decides; else the first driver that works does.
    fn judge_choice(&self) -> Fact<Findings> {
        let (release, root) = (self.release, &self.root.path);
        let is_gone = |driver: &&str| removed_in(driver).is_some_and(|major| release.since(major, 0));
        let (gone, earlier): (Vec<&str>, Vec<&str>) =
            data_root::earlier_drivers(self.planned.readings, root)?.into_iter().partition(is_gone);
        let folders = [&gone[..], &earlier[..]].concat().join(" ");
        // A second run ends at ls, and so spares the images that were loaded since.
        let set_aside = msg!(
            "# Set the old images aside; they must be loaded again.\nsystemctl stop docker\n{commands}\n\
             systemctl start docker",
            commands = format!(
                "cd {} && ls -d {folders} && mv {folders} image containers \"$(mktemp -d old.XXXXXX)\"",
                quote(root)
            )
        );
        let found = match earlier[..] {
            [] => {
                let mut found = Findings::from(self.judge_fresh());
                found.add(all_of(&gone).map(|drivers| {
                    let message = msg!(
                        "{root} holds images of {drivers}, which {release} no longer sees",
                        root,
                        drivers,
                        release
                    );
                    Finding::risk(Cause::ImagesOfRemovedDriver, message, &set_aside).about(root)
                }));
                return Ok(found);
            }
            [driver] if removed_in(driver).is_some() && release.since(23, 0) => {
                let message = msg!(
                    "{root} holds data of the deprecated {driver} driver, so {release} refuses to start",
                    root,
                    driver,
                    release
                );
                Finding::fail(Cause::DataOfDeprecatedDriver, message, &set_aside).about(root).into()
            }
            [driver] => {
                let choice = msg!("earlier data in {root} makes {release} use {driver}", root, release, driver);
                self.judge_driver(driver, choice, &set_aside)?
            }
            _ => Findings::from(all_of(&earlier).map(|drivers| {
                let message =
                    msg!("{root} holds data of {drivers}, so {release} refuses to start", root, drivers, release);
                Finding::fail(Cause::DataOfSeveralDrivers, message, &set_aside).about(root)
            })),
        };
        // The newest versions overlook the data of the drivers that they have lost.
        let depends_on_version = release.number.is_none() && earlier.iter().any(|driver| removed_in(driver).is_some());
        Ok(found.map(|finding| match finding.grade {
            Grade::Fail if depends_on_version => {
                let message = msg!("before version 25, {fault}", fault = finding.message);
                Finding { grade: Grade::Risk, message, ..finding }.remedy(&set_aside)
            }
            _ => finding,
        }))
    }

    fn judge_fresh(&self) -> Fact<Findings> {
        let (release, readings) = (self.release, self.planned.readings);
        let driver = match self.root.mount.file_system.as_str() {
            "zfs" => "zfs",
            "btrfs" if release.before(23, 0) => "btrfs",
            _ if release.before(17, 9) && overlay::kernel_has(readings, "aufs")? => "aufs",
            _ if self.refuses_backported_overlay2()? => "overlay",
            _ => "overlay2",
        };
        let outcome = match release.since(23, 0) {
            true => msg!("{release} will fall back to vfs", release),
            false => msg!("{release} will fall back to devicemapper on loop files, or vfs", release),
        };
        if driver.starts_with("overlay")
            && let Some(fault) = overlay_fault(readings, &self.root, outcome)?
        {
            return Ok(fault.into());
        }
        self.judge_driver(driver, msg!("{release} will choose {driver}", release, driver), &use_overlay2())
    }

    /// Until 17.12 Docker goes by the kernel's number instead of trying.
    fn refuses_backported_overlay2(&self) -> Fact<bool> {
        let is_overridden = self.dockerd.option("storage-opts", "overlay2.override_kernel_check")?.is_some();
        Ok(self.release.before(17, 12)
            && !is_overridden
            && os::kernel_release(self.planned.readings)?.starts_with("3."))
    }

    /// `choice` is a sentence that says why this driver will be used.
    fn judge_driver(&self, driver: &str, choice: Message, remedy: &Message) -> Fact<Findings> {
        let (release, readings, file_system) = (self.release, self.planned.readings, &self.root.mount.file_system);
        let fail = |cause: Cause, message| Finding::fail(cause, message, remedy).about(driver);
        let risk = |cause: Cause, message| Finding::risk(cause, message, remedy).about(driver);
        if let Some(major) = removed_in(driver).filter(|major| release.since(*major, 0)) {
            let message = msg!("{choice}, which was removed in Docker {major}", choice, major);
            return Ok(fail(Cause::StorageDriverRemoved, message).into());
        }
        if ["overlay", "overlay2"].contains(&driver)
            && let Some(fault) = overlay_fault(readings, &self.root, msg!("Docker cannot use {driver}", driver))?
        {
            return Ok(fault.into());
        }
        let finding = match driver {
            "vfs" => fail(Cause::StorageDriverCopiesLayers, msg!("{choice}, which copies every layer in full", choice)),
            "devicemapper" if !storage::has_thin_pool(self.planned)? => {
                let message = msg!("{choice}, which without a thin pool runs on loop files", choice);
                Finding::fail(Cause::DevicemapperOnLoopFiles, message, remedy)
            }
            "devicemapper" if !release.before(23, 0) => {
                risk(Cause::StorageDriverDeprecated, msg!("{choice}, which Docker 25 removes", choice))
            }
            "aufs" if !overlay::kernel_has(readings, "aufs")? => {
                fail(Cause::StorageDriverNotInKernel, msg!("{choice}, which this kernel lacks", choice))
            }
            "aufs" | "overlay" => {
                risk(Cause::StorageDriverDeprecated, msg!("{choice}, which Docker 24 removes", choice))
            }
            "fuse-overlayfs" => risk(
                Cause::StorageDriverInferior,
                msg!("{choice}, which is slow and meant for rootless Docker", choice),
            ),
            "btrfs" | "zfs"
                if file_system != driver && self.dockerd.option("storage-opts", "zfs.fsname")?.is_none() =>
            {
                let message =
                    msg!("{choice}, but {root} is on {file_system}", choice, root = self.root.path, file_system);
                fail(Cause::StorageDriverOnOtherFilesystem, message)
            }
            // Red Hat's 1.13 has the backport's check built in.
            "overlay2" if release.since(17, 0) && self.refuses_backported_overlay2()? => Finding::fail(
                Cause::OverlayRefusedOnOldKernel,
                msg!("{choice}, which it refuses on a 3.10 kernel", choice),
                msg!("# Add overlay2.override_kernel_check=true to Docker's storage options."),
            ),
            "overlay2" => {
                let options = self.dockerd.values("storage-opts")?.into_iter();
                return Ok(options.map(|option| self.option_fault(option)).collect::<Findings>().or_pass(choice));
            }
            "btrfs" | "zfs" | "devicemapper" => Finding::pass(choice),
            "overlayfs" if release.number.is_none() => {
                risk(Cause::StorageDriverUnknown, msg!("{choice}, which only Docker 29 and later know", choice))
            }
            _ => fail(Cause::StorageDriverUnknown, msg!("{choice}, which does not exist", choice)),
        };
        Ok(finding.into())
    }

    /// overlay2 stops the daemon at an option that it does not know.
    fn option_fault(&self, option: &str) -> Option<Finding> {
        let name = option.split('=').next().unwrap_or(option).trim().to_lowercase();
        let remedy = msg!("# Take {name} out of \"storage-opts\" in daemon.json, or out of dockerd's flags.", name);
        let remedy = then_restart(remedy, "docker");
        let message = match name.as_str() {
            "overlay2.size" if self.root.mount.has_project_quota() || option.ends_with("=0") => return None,
            "overlay2.size" => {
                let message =
                    msg!("the storage option {name} needs XFS mounted with pquota, so dockerd does not start", name);
                return Some(
                    Finding::fail(Cause::StorageOptionRefused, message, remedy)
                        .about(name)
                        .explained_by([Id::DockerFilesystem]),
                );
            }
            "overlay2.override_kernel_check" if self.release.since(24, 0) => {
                msg!("the storage option {name} was removed in Docker 24, so dockerd does not start", name)
            }
            "overlay2.override_kernel_check" => return None,
            // Vendors add options of their own under this prefix.
            _ if name.starts_with("overlay2.") => {
                let message = msg!("upstream Docker does not know the storage option {name}", name);
                return Some(Finding::risk(Cause::StorageOptionUnknown, message, remedy).about(name));
            }
            _ => msg!("the storage option {name} is not one of overlay2, so dockerd does not start", name),
        };
        Some(Finding::fail(Cause::StorageOptionRefused, message, remedy).about(name))
    }
}

/// `a and b and c`
fn all_of(drivers: &[&str]) -> Option<Message> {
    let names = drivers.iter().copied().map(Message::verbatim);
    names.reduce(|first, second| msg!("{first} and {second}", first, second))
}
