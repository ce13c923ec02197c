//! How a runtime is set to store its images, and the probe of its data roots and their support for overlayfs.

use super::planned::PlannedRuntime;
use super::{Kind, data_root, overlay};
use crate::facts::filesystem::{self, PathInfo};
use crate::facts::{Call, Probe, ProbeContext};
use crate::model::Fact;
use crate::plan::setting;

pub static PROBE: Probe = Probe {
    uses: &[&super::PROBE, &filesystem::PROBE],
    ..Probe::new("docker-storage", include_str!("storage.sh"), calls)
};

fn calls(context: &ProbeContext) -> Vec<Call> {
    let (planned, readings) = (PlannedRuntime::of(context), context.readings);
    let mut calls = vec![Call::new("probe_docker_storage")];
    calls.extend(planned.likely_roots().iter().map(|root| PathInfo::call(context, root)));
    for (kind, root) in planned.roots().into_iter().flatten() {
        calls.push(PathInfo::call(context, &root));
        let Ok(PathInfo { mount, .. }) = data_root::read(readings, kind, &root) else { continue };
        calls.extend((kind == Kind::Docker).then(|| data_root::earlier_drivers_call(&root)));
        calls.extend(overlay::calls(readings, &mount));
    }
    calls
}

/// `None` leaves the choice to dockerd.
pub fn docker_driver(planned: PlannedRuntime) -> Fact<Option<String>> {
    let of_environment = planned.runtime(Kind::Docker)?.environment()?.remove("DOCKER_DRIVER");
    let of_settings = planned.dockerd()?.value("storage-driver")?.map(String::from);
    Ok(of_environment.filter(|name| !name.is_empty()).or(of_settings))
}

pub fn has_thin_pool(planned: PlannedRuntime) -> Fact<bool> {
    let names_pool = |option: &&str| {
        ["dm.thinpooldev", "dm.datadev", "dm.directlvm_device"].iter().any(|own| option.starts_with(own))
    };
    Ok(planned.dockerd()?.values("storage-opts")?.iter().any(names_pool))
}

pub fn snapshotter(planned: PlannedRuntime) -> Fact<String> {
    let of_file = match planned.containerd()? {
        Some(config) => config.cri_text(&["containerd", "snapshotter"])?.map(String::from),
        None => None,
    };
    Ok(planned.settings.get(setting::CONTAINERD_SNAPSHOTTER)?.or(of_file).unwrap_or_else(|| "overlayfs".into()))
}

/// The driver of a runtime that is known to store its images on this kind of file system without overlayfs.
pub fn driver_without_overlayfs(planned: PlannedRuntime, kind: Kind, file_system: &str) -> Option<String> {
    let name = match kind {
        Kind::Docker if has_thin_pool(planned).ok()? => return Some("devicemapper".into()),
        Kind::Docker => docker_driver(planned).ok()?.unwrap_or_else(|| "zfs".into()),
        Kind::Containerd => snapshotter(planned).ok()?,
        Kind::Crio => return None,
    };
    (name == "devmapper" || (name == file_system && ["zfs", "btrfs"].contains(&file_system))).then_some(name)
}
