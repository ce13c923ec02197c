//! The cgroup driver of a kubelet that runs on the node.

use crate::facts::system::processes::{self, flag};
use crate::facts::{Call, Probe, ProbeContext, Readings, filesystem};
use crate::model::Fact;

pub static PROBE: Probe = Probe::new("kubelet-cgroup", include_str!("kubelet.sh"), calls);

const KEY: &str = "kubelet-cgroup-driver";

fn calls(context: &ProbeContext) -> Vec<Call> {
    let Some(kubelet) = processes::named(context.readings, &["kubelet"]).unwrap_or_default().pop() else {
        return vec![];
    };
    let arguments = processes::command_line(context.readings, kubelet.pid).unwrap_or_default();
    let search = |path| Call::run(5, KEY, "kubelet_cgroup_driver").arg(path);
    [Call::new("command_line").arg(kubelet.pid)].into_iter().chain(flag(&arguments, &["config"]).map(search)).collect()
}

/// `None` when no kubelet runs, or when it names no driver.
pub fn cgroup_driver(readings: &Readings) -> Fact<Option<String>> {
    let Some(kubelet) = processes::named(readings, &["kubelet"])?.pop() else { return Ok(None) };
    let arguments = processes::command_line(readings, kubelet.pid)?;
    let driver = match (flag(&arguments, &["cgroup-driver"]), flag(&arguments, &["config"])) {
        (None, Some(path)) => yaml_word(filesystem::guarded(readings, KEY, path)?),
        (driver, _) => driver.unwrap_or_default(),
    };
    Ok((!driver.is_empty()).then(|| driver.to_owned()))
}

/// Without its quotes, and without a comment after it.
fn yaml_word(value: &str) -> &str {
    value.split('#').next().unwrap_or_default().trim().trim_matches(['"', '\''])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_is_no_part_of_the_driver() {
        for value in ["systemd\n", "\"systemd\"\r\n", "'systemd'  # was cgroupfs\n"] {
            let readings = Readings::as_root()
                .with("processes", 0, "1 0 S systemd\n9 1 S kubelet\n")
                .with("command-line:9", 0, "kubelet\n--config=/config.yaml\n")
                .with(KEY, 0, value);
            assert_eq!(cgroup_driver(&readings).unwrap().as_deref(), Some("systemd"), "{value}");
        }
    }
}
