//! Docker's classic storage drivers, and how each version chooses among them.

use super::{overlay_fault, snapshotter};
use crate::checks::Node;
use crate::checks::docker::live;
use crate::checks::docker::live::{Answer, DockerInfo};
use crate::checks::legacy::conclude;
use crate::facts::filesystem::PathInfo;
use crate::facts::runtime::planned::{PlannedRuntime, Release};
use crate::facts::runtime::{Dockerd, Flag, Kind, storage};
use crate::facts::system::os;
use crate::model::{Fact, Status};
use crate::util::shell::quote;
use crate::verdict::Verdict;

const USE_OVERLAY2: &str = "# Name overlay2 as the storage driver, or none, and drop the old driver's storage options.\n\
                            # Images must be loaded again afterwards.\nsystemctl restart docker";
const FULLEST_POOL: f64 = 0.9;

/// The major version that no longer has this driver.
fn removed_in(driver: &str) -> Option<u64> {
    match driver {
        "aufs" | "overlay" => Some(24),
        "devicemapper" => Some(25),
        _ => None,
    }
}

pub fn configured(intent: PlannedRuntime) -> Fact<Option<String>> {
    let of_environment = intent.runtime(Kind::Docker)?.environment()?.remove("DOCKER_DRIVER");
    let of_settings = intent.dockerd()?.value("storage-driver")?.map(String::from);
    Ok(of_environment.filter(|name| !name.is_empty()).or(of_settings))
}

pub fn has_thin_pool(intent: PlannedRuntime) -> bool {
    let names_pool = |option: &&str| {
        ["dm.thinpooldev", "dm.datadev", "dm.directlvm_device"].iter().any(|own| option.starts_with(own))
    };
    intent
        .dockerd()
        .is_ok_and(|dockerd| dockerd.values("storage-opts").is_ok_and(|options| options.iter().any(names_pool)))
}

pub fn judge(node: &Node) -> Fact<Verdict> {
    let running = match live::docker_info(node.readings)? {
        Answer::Given(info) => Some(judge_running(&info)),
        _ => None,
    };
    let next = Start::read(node).and_then(|start| start.judge());
    match (running, next) {
        (Some(running), _) if running.status == Status::Fail => Ok(running),
        (Some(running), Ok(next)) if next.status != Status::Fail => Ok(running),
        (Some(running), next) => conclude(vec![Ok(running), next], ""),
        (None, next) => next,
    }
}

fn judge_running(info: &DockerInfo) -> Verdict {
    let subject = format!("Docker runs on the {} storage driver", info.driver);
    let is_full = |part: &&str| {
        let amount = |name| size(info.status(&format!("{part} Space {name}"))?);
        amount("Used").zip(amount("Total")).is_some_and(|(used, total)| used > total * FULLEST_POOL)
    };
    if let Some(file) = info.status("Data loop file") {
        let remedy =
            format!("# Move the devicemapper folder out of the data root while Docker is stopped.\n{USE_OVERLAY2}");
        return Verdict::fail(format!("{subject} with loop files, which is slow and corrupts under load"), remedy)
            .evidence([file]);
    }
    if let Some(part) = ["Data", "Metadata"].into_iter().find(is_full) {
        let message = format!("{subject}, and its thin pool's {} is over 90 % full", part.to_lowercase());
        return Verdict::fail(message, "# Grow the pool with lvextend, or free it:\ndocker container prune");
    }
    match info.driver.as_str() {
        "vfs" | "native" => Verdict::fail(format!("{subject}, which copies every layer in full"), USE_OVERLAY2),
        "aufs" | "overlay" | "fuse-overlayfs" => {
            Verdict::risk(format!("{subject}, which is poorer than overlay2"), USE_OVERLAY2)
        }
        _ => Verdict::pass(subject),
    }
}

/// `11.8MB` and `107.4 GB`, as Docker writes sizes.
fn size(text: &str) -> Option<f64> {
    let (number, unit) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic())?);
    let power = "BKMGTP".find(unit.chars().next()?.to_ascii_uppercase())?;
    Some(number.trim().parse::<f64>().ok()? * 1000_f64.powi(power.try_into().ok()?))
}

/// The daemon's next start.
struct Start<'a> {
    node: &'a Node<'a>,
    intent: PlannedRuntime<'a>,
    release: Release,
    dockerd: Dockerd<'a>,
    place: PathInfo,
}

impl<'a> Start<'a> {
    fn read(node: &'a Node<'a>) -> Fact<Self> {
        let intent = PlannedRuntime::from(node);
        let place = storage::store(node.readings, Kind::Docker, &intent.root(Kind::Docker)?)?;
        Ok(Self { node, intent, release: intent.release(Kind::Docker)?, dockerd: intent.dockerd()?, place })
    }

    fn judge(&self) -> Fact<Verdict> {
        let configured = configured(self.intent)?;
        if self.intent.docker_stores_in_containerd()? {
            let owner = if self.intent.docker_needs_containerd() { Kind::Containerd } else { Kind::Docker };
            let place = storage::store(self.node.readings, owner, &self.intent.root(owner)?)?;
            let remedy = "# Take \"storage-driver\" out of /etc/docker/daemon.json.\nsystemctl restart docker";
            return snapshotter::judge_name(
                self.node,
                Kind::Docker,
                configured.as_deref().unwrap_or("overlayfs"),
                &place,
                remedy,
            );
        }
        let Some(driver) = configured else { return self.judge_choice() };
        let subject = format!("{} is set to use the {driver} storage driver", self.release);
        Ok(self.judge_driver(&driver, &subject, USE_OVERLAY2)?.evidence([self.origin()?]))
    }

    fn origin(&self) -> Fact<String> {
        let names_driver = |flags: &[Flag]| flags.iter().any(|flag| flag.key == "storage-driver");
        let place = if names_driver(&self.intent.storage_flags()?) {
            "the inventory's docker_storage_options"
        } else if self.dockerd.keys()?.contains_key("storage-driver") {
            &self.dockerd.json.path
        } else {
            "dockerd's flags or environment (see `systemctl cat docker`)"
        };
        Ok(format!("named in {place}"))
    }

    /// With no driver named, earlier data decides; else the first driver that works does.
    fn judge_choice(&self) -> Fact<Verdict> {
        let (release, root) = (self.release, &self.place.path);
        let is_gone = |driver: &&str| removed_in(driver).is_some_and(|major| release.since(major, 0));
        let (gone, earlier): (Vec<&str>, Vec<&str>) =
            storage::earlier_drivers(self.node.readings, root)?.into_iter().partition(is_gone);
        let set_aside = format!(
            "# Set the old images aside; they must be loaded again.\nsystemctl stop docker\ncd {} && mkdir old && mv {} image containers old/",
            quote(root),
            [&gone[..], &earlier[..]].concat().join(" ")
        );
        let verdict = match earlier[..] {
            [] if gone.is_empty() => return self.judge_fresh(),
            [] => {
                let lost = format!("{root} holds images of {}, which {release} no longer sees", gone.join(" and "));
                return conclude(vec![self.judge_fresh(), Ok(Verdict::risk(lost, set_aside))], "");
            }
            [driver] if removed_in(driver).is_some() && release.since(23, 0) => Verdict::fail(
                format!("{root} holds data of the deprecated {driver} driver, so {release} refuses to start"),
                &set_aside,
            ),
            [driver] => {
                self.judge_driver(driver, &format!("earlier data in {root} makes {release} use {driver}"), &set_aside)?
            }
            _ => Verdict::fail(
                format!("{root} holds data of {}, so {release} refuses to start", earlier.join(" and ")),
                &set_aside,
            ),
        };
        // The newest versions overlook the data of the drivers that they have lost.
        let depends_on_version = release.number.is_none() && earlier.iter().any(|driver| removed_in(driver).is_some());
        Ok(match verdict.status {
            Status::Fail if depends_on_version => {
                Verdict::risk(format!("before version 25, {}", verdict.message), set_aside)
            }
            _ => verdict,
        })
    }

    fn judge_fresh(&self) -> Fact<Verdict> {
        let release = self.release;
        let driver = match self.place.mount.file_system.as_str() {
            "zfs" => "zfs",
            "btrfs" if release.before(23, 0) => "btrfs",
            _ if release.before(17, 9) && storage::kernel_has(self.node.readings, "aufs")? => "aufs",
            _ if self.refuses_backported_overlay2()? => "overlay",
            _ => "overlay2",
        };
        if driver.starts_with("overlay") {
            let fallback = if release.since(23, 0) { "vfs" } else { "devicemapper on loop files, or vfs" };
            if let Some(fault) =
                overlay_fault(self.node, &self.place, &format!("{release} will fall back to {fallback}"))?
            {
                return Ok(fault);
            }
        }
        self.judge_driver(driver, &format!("{release} will choose {driver}"), USE_OVERLAY2)
    }

    /// Until 17.12 Docker goes by the kernel's number instead of trying.
    fn refuses_backported_overlay2(&self) -> Fact<bool> {
        let is_overridden = self.dockerd.option("storage-opts", "overlay2.override_kernel_check")?.is_some();
        Ok(self.release.before(17, 12) && !is_overridden && os::kernel_release(self.node.readings)?.starts_with("3."))
    }

    fn judge_driver(&self, driver: &str, subject: &str, remedy: &str) -> Fact<Verdict> {
        let (release, file_system) = (self.release, &self.place.mount.file_system);
        let fail = |why: &str| Ok(Verdict::fail(format!("{subject}, {why}"), remedy));
        let risk = |why: &str| Ok(Verdict::risk(format!("{subject}, {why}"), remedy));
        if let Some(major) = removed_in(driver).filter(|major| release.since(*major, 0)) {
            return fail(&format!("which was removed in Docker {major}"));
        }
        if ["overlay", "overlay2"].contains(&driver)
            && let Some(fault) = overlay_fault(self.node, &self.place, &format!("Docker cannot use {driver}"))?
        {
            return Ok(fault);
        }
        match driver {
            "vfs" => fail("which copies every layer in full"),
            "devicemapper" if !has_thin_pool(self.intent) => fail("which without a thin pool runs on loop files"),
            "devicemapper" if !release.before(23, 0) => risk("which Docker 25 removes"),
            "aufs" if !storage::kernel_has(self.node.readings, "aufs")? => fail("which this kernel lacks"),
            "aufs" | "overlay" => risk("which Docker 24 removes"),
            "fuse-overlayfs" => risk("which is slow and meant for rootless Docker"),
            "btrfs" | "zfs"
                if file_system != driver && self.dockerd.option("storage-opts", "zfs.fsname")?.is_none() =>
            {
                fail(&format!("but {} is on {file_system}", self.place.path))
            }
            // Red Hat's 1.13 has the backport's check built in.
            "overlay2" if release.since(17, 0) && self.refuses_backported_overlay2()? => Ok(Verdict::fail(
                format!("{subject}, which it refuses on a 3.10 kernel"),
                "# Add overlay2.override_kernel_check=true to Docker's storage options.",
            )),
            "overlay2" => Ok(self.refused_option()?.unwrap_or_else(|| Verdict::pass(subject))),
            "btrfs" | "zfs" | "devicemapper" => Ok(Verdict::pass(subject)),
            "overlayfs" if release.number.is_none() => risk("which only Docker 29 and later know"),
            _ => fail("which does not exist"),
        }
    }

    /// overlay2 stops the daemon at an option that it does not know.
    fn refused_option(&self) -> Fact<Option<Verdict>> {
        let mount = &self.place.mount;
        let has_quota =
            mount.file_system == "xfs" && ["prjquota", "pquota", "pqnoenforce"].iter().any(|own| mount.has_option(own));
        let refusal = |option: &str| {
            let name = option.split('=').next().unwrap_or(option).trim().to_lowercase();
            let remedy = format!("# Take {name} out of \"storage-opts\" in daemon.json, or out of dockerd's flags.");
            let why = match name.as_str() {
                "overlay2.size" if has_quota => return None,
                "overlay2.size" => "needs XFS mounted with pquota",
                "overlay2.override_kernel_check" if self.release.since(24, 0) => "was removed in Docker 24",
                "overlay2.override_kernel_check" => return None,
                // Vendors add options of their own under this prefix.
                _ if name.starts_with("overlay2.") => {
                    return Some(Verdict::risk(
                        format!("upstream Docker does not know the storage option {name}"),
                        remedy,
                    ));
                }
                _ => "is not one of overlay2",
            };
            Some(Verdict::fail(format!("the storage option {name} {why}, so dockerd does not start"), remedy))
        };
        Ok(Verdict::combine(self.dockerd.values("storage-opts")?.into_iter().filter_map(refusal)))
    }
}
