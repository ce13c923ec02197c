//! The programs that containerd starts for each pod: its shim, and runc.

use std::path::Path;

use super::planned::PlannedRuntime;
use super::{ContainerdConfig, Kind};
use crate::facts::{Call, Probe, ProbeContext};
use crate::model::Fact;

pub static PROBE: Probe =
    Probe { uses: &[&super::PROBE], ..Probe::new("runtime-helpers", include_str!("helpers.sh"), calls) };

/// What systemd gives a service.
const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const SHIM: &str = "containerd-shim-runc-v2";

struct Helper {
    name: String,
    /// Each path at which containerd would find it.
    places: Vec<String>,
}

fn calls(context: &ProbeContext) -> Vec<Call> {
    let places: Vec<String> =
        needed(PlannedRuntime::of(context)).into_iter().flatten().flat_map(|it| it.places).collect();
    Vec::from_iter((!places.is_empty()).then(|| Call::new("runnable").args(places)))
}

/// None where the installer brings its own, or where another shim than runc's is chosen.
fn needed(planned: PlannedRuntime) -> Fact<Vec<Helper>> {
    let runtime = planned.runtime(Kind::Containerd)?;
    let is_kept = planned.kinds()? == [Kind::Containerd] && !planned.installer_configures()?;
    let Some(program) = runtime.program.as_deref().filter(|_| is_kept) else { return Ok(Vec::new()) };
    // docker.config says what is wrong with it.
    let Ok(config) = ContainerdConfig::read(planned.readings) else { return Ok(Vec::new()) };
    let chosen = config.cri_text(&["containerd", "default_runtime_name"])?.unwrap_or("runc");
    let shim = config.cri_text(&["containerd", "runtimes", chosen, "runtime_type"])?;
    if shim.is_some_and(|shim| shim != "io.containerd.runc.v2")
        || runtime.is_before(&[1, 4])
        || program.starts_with("/proc/")
    {
        return Ok(Vec::new());
    }
    let path = runtime.environment()?.remove("PATH").unwrap_or_else(|| DEFAULT_PATH.into());
    let helper = |name: &str, beside: Option<&Path>| {
        let folders = path.split(':').map(Path::new).chain(beside);
        Helper {
            name: name.to_owned(),
            places: folders.map(|folder| folder.join(name).display().to_string()).collect(),
        }
    };
    let runc = config.cri_text(&["containerd", "runtimes", chosen, "options", "BinaryName"])?.unwrap_or("runc");
    Ok(vec![helper(SHIM, Path::new(program).parent()), helper(runc, None)])
}

pub fn missing(planned: PlannedRuntime) -> Fact<Vec<String>> {
    let mut names = Vec::new();
    for Helper { name, places } in needed(planned)? {
        let found: Vec<bool> = places.iter().map(|place| planned.readings.exists(place)).collect::<Fact<_>>()?;
        names.extend((!found.contains(&true)).then_some(name));
    }
    Ok(names)
}
