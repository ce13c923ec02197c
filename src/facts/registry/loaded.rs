//! The images that a node's runtime holds already, where the installer then leaves out the pull.

use super::name::Image;
use crate::facts::runtime::{Kind, Runtime};
use crate::facts::{Call, Readings};
use crate::plan::{Settings, setting};

const KEY: &str = "images-loaded";

/// A stopped daemon is not asked, since its socket unit would start it.
pub(super) fn call(settings: &Settings, readings: &Readings) -> Option<Call> {
    let runtime = Runtime::read(readings, Kind::planned(settings).ok()?).ok()?;
    if runtime.process.is_none() || settings.is_on(setting::USES_LOADED_IMAGES) != Ok(true) {
        return None;
    }
    match runtime.kind {
        Kind::Containerd => Some(Call::run(5, KEY, "containerd_images")),
        Kind::Docker => Some(Call::run(5, KEY, "docker_images")),
        Kind::Crio => None,
    }
}

pub(super) fn is_awaited(settings: &Settings, readings: &Readings) -> bool {
    call(settings, readings).is_some() && readings.raw(KEY).is_err()
}

/// Their full names. Without an answer there are none, so that the registry is asked for every image.
pub(super) fn names(readings: &Readings) -> Vec<String> {
    let lines = readings.output(KEY).unwrap_or_default().lines();
    lines.filter_map(|name| name.parse().ok()).map(|image: Image| image.full_name()).collect()
}
