//! Which pause image an installed runtime is set to use, and whether it holds it.

use regex::regex;

use super::name::Image;
use crate::facts::runtime::{ContainerdConfig, Dockerd, Kind, Runtime};
use crate::facts::{Call, Readings};
use crate::model::{Fact, Message, Missing, msg};
use crate::plan::Settings;

const DEFAULT: &str = "sandbox-default";
const HELD: &str = "sandbox-held";
const MENTIONED: &str = "sandbox-mentioned";
/// In each list the last file wins.
const CRI_DOCKERD_FILES: [&str; 4] = [
    "/lib/systemd/system/cri-docker*.service",
    "/usr/lib/systemd/system/cri-docker*.service",
    "/etc/systemd/system/cri-docker*.service",
    "/etc/systemd/system/cri-docker*.service.d/*.conf",
];
const CRIO_FILES: [&str; 2] = ["/etc/crio/crio.conf", "/etc/crio/crio.conf.d/*"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Held,
    /// The records of a containerd that cannot be asked have the name, but perhaps of another namespace or a deleted image.
    Mentioned,
    Absent,
}

fn files_of(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Docker => &CRI_DOCKERD_FILES,
        Kind::Containerd => &[],
        Kind::Crio => &CRIO_FILES,
    }
}

fn named_in(text: &str) -> Option<&str> {
    let pattern = regex!(
        r#"(?m)^[^#\n]*?(?:--pod-infra-container-image[= ]|\b(?:pause_image|sandbox|sandbox_image) *=) *["']?([^\s"'$\\]+)"#
    );
    Some(pattern.captures_iter(text).last()?.get(1)?.as_str())
}

/// `None` when the runtime is not installed, or leaves the choice to the kubelet.
pub fn image(settings: &Settings, readings: &Readings) -> Fact<Option<Image>> {
    let runtime = Runtime::read(readings, Kind::planned(settings)?)?;
    if !runtime.is_installed() {
        return Ok(None);
    }
    let mut name = None;
    for pattern in files_of(runtime.kind) {
        name =
            readings.files(pattern)?.into_iter().rev().find_map(|(_, text)| named_in(text)).map(String::from).or(name);
    }
    if runtime.kind == Kind::Containerd {
        name = Some(match ContainerdConfig::read(readings)?.cri_text(&["sandbox_image"])? {
            Some(name) => name.to_owned(),
            None => {
                let text = readings.output(DEFAULT)?;
                named_in(text)
                    .ok_or_else(|| Missing::garbled(msg!("containerd's default pause image"), text))?
                    .to_owned()
            }
        });
    }
    name.map(|name| name.parse().map_err(|why: Message| Missing::new(msg!("the runtime's pause image: {why}", why))))
        .transpose()
}

pub(super) fn calls(settings: &Settings, readings: &Readings) -> Vec<Call> {
    let Ok(kind) = Kind::planned(settings) else { return Vec::new() };
    let mut calls = vec![Call::new("files").args(files_of(kind))];
    calls.extend(next_call(kind, settings, readings).ok().flatten());
    calls
}

fn next_call(kind: Kind, settings: &Settings, readings: &Readings) -> Fact<Option<Call>> {
    let runtime = Runtime::read(readings, kind)?;
    let Some(program) = &runtime.program else { return Ok(None) };
    let containerd = (kind == Kind::Containerd).then(|| ContainerdConfig::read(readings)).transpose()?;
    if let Some(config) = &containerd
        && config.cri_text(&["sandbox_image"])?.is_none()
        && readings.raw(DEFAULT).is_err()
    {
        return Ok(Some(Call::run(5, DEFAULT, "containerd_default_sandbox").arg(program)));
    }
    let Some(image) = image(settings, readings)? else { return Ok(None) };
    // A stopped daemon is not asked, since its socket unit would start it.
    let can_ask = runtime.process.is_some() && readings.raw(HELD).is_err();
    if matches!(readings.raw(HELD), Ok(reading) if reading.code <= 1) {
        return Ok(None);
    }
    let search = |folder: &str, pattern: &str, text: String| {
        Call::run(5, MENTIONED, "index_mentions_image").args([folder, pattern, &text])
    };
    Ok(Some(match (kind, &containerd) {
        (_, Some(config)) if can_ask => {
            Call::run(5, HELD, "containerd_holds_image").arg(config.socket()?).arg(image.full_name())
        }
        (_, Some(config)) => search(
            config.root()?.unwrap_or("/var/lib/containerd"),
            "io.containerd.metadata.v1.bolt/meta.db",
            image.full_name(),
        ),
        (Kind::Docker, _) if can_ask => Call::run(5, HELD, "docker_holds_image").arg(&image.name),
        (Kind::Docker, _) => {
            let dockerd = Dockerd::read(readings)?;
            let root = dockerd.value("data-root")?.or(dockerd.value("graph")?).unwrap_or("/var/lib/docker");
            search(root, "image/*/repositories.json", format!("\"{}\"", image.name.trim_start_matches("docker.io/")))
        }
        _ => search("/var/lib/containers/storage", "*-images/images.json", format!("\"{}\"", image.full_name())),
    }))
}

pub fn presence(kind: Kind, readings: &Readings) -> Fact<Presence> {
    match readings.raw(HELD).map(|reading| reading.code) {
        Ok(0) => return Ok(Presence::Held),
        Ok(1) => return Ok(Presence::Absent),
        _ => {}
    }
    match readings.command(MENTIONED)?.code {
        0 if kind == Kind::Containerd => Ok(Presence::Mentioned),
        0 => Ok(Presence::Held),
        1 => Ok(Presence::Absent),
        _ => Err(readings.denied(msg!("cannot read {runtime}'s list of images", runtime = kind.name()))),
    }
}

#[cfg(test)]
mod tests {
    use super::named_in;

    #[test]
    fn each_runtime_names_it_in_its_own_way() {
        for text in [
            "ExecStart=/usr/bin/cri-dockerd --pod-infra-container-image=a/pause:3 --log-level info",
            "ExecStart=/usr/bin/cri-dockerd \\\n  --pod-infra-container-image \"a/pause:3\" \\\n",
            "pause_image = \"a/pause:3\"\n# pause_image = \"b\"\npause_image_auth_file = \"/c\"",
            "    sandbox = 'a/pause:3'",
        ] {
            assert_eq!(named_in(text), Some("a/pause:3"), "{text}");
        }
    }
}
