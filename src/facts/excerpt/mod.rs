//! Cuts each reading down to what the checks read, before anything is judged or saved.
//!
//! People keep passwords in any file, comment, variable and argument, so these are lists of what stays. A file that
//! no list knows loses all of its text. A debug build stops if the cutting changes a verdict.

mod arguments;
mod lines;
mod output;
mod repositories;
mod service;
mod structured;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

pub use arguments::in_text as arguments;
pub use repositories::yum as yum_file;
use wildmatch::WildMatch;

use super::runtime::{self, FileFormat};
use super::{Readings, haproxy, http};
use crate::plan::{Settings, setting};
use crate::util::credentials;

type Cut = fn(&str) -> String;

const WHOLE: Cut = str::to_owned;

/// By path. The first pattern that matches decides.
const FILES: [(&str, Cut); 13] = [
    ("/proc/cmdline", lines::kernel_arguments),
    ("/proc/self/mountinfo", lines::mounts),
    ("/proc/* /sys/* /etc/machine-id /etc/centos-release /etc/redhat-release *.pid */cpu_manager_state", WHOLE),
    ("/etc/hosts /etc/hostname /etc/nsswitch.conf /etc/fapolicyd/* */ports.local", lines::without_comments),
    ("*/resolv.conf", lines::resolver),
    ("*/os-release /etc/selinux/config /etc/ufw/ufw.conf */zram-generator.conf*", lines::known_assignments),
    ("/etc/fstab", lines::swap_entries),
    ("/etc/crio/*", lines::pause_image),
    ("*/rc.local", lines::swapon_commands),
    ("/etc/sysctl.conf /etc/sysctl.d/*", lines::sysctls),
    ("/etc/modprobe.d/*", lines::module_rules),
    ("/etc/apt/sources.list*", repositories::apt),
    ("*.repo /etc/yum.conf /etc/yum/yum.conf /etc/dnf/dnf.conf */libdnf*.conf.d/*", repositories::yum),
];

/// What programs print, by the start of the key. The scripts of the others print only fields of our choosing.
const OUTPUTS: [(&str, Cut); 10] = [
    ("command-line:", arguments::one_a_line),
    ("runtime-environment:", service::process_environment),
    ("docker-info", output::docker_info),
    ("kubelet-cgroup-driver", lines::without_comments),
    ("unit-log:", runtime::unit_state::excerpt_of_log),
    ("haproxy-config:", haproxy::excerpt),
    ("haproxy-validation:", output::haproxy_alerts),
    ("firewall-rules", output::firewall_rules),
    ("filter-rules", output::firewall_rules),
    ("repo:fetch ", http::excerpt),
];

/// `package_setup` is what the installer will add to the package manager's configuration, as any text.
pub fn apply(readings: &mut Readings, settings: &Settings, package_setup: &str) {
    let formats: HashMap<String, FileFormat> = runtime::named_files(readings).into_iter().collect();
    let sysctl_file = settings.get(setting::RELOADED_SYSCTL_FILE).ok().flatten();
    let variables = service::variables_in_use(readings);
    for (key, reading) in readings.items.iter_mut().filter(|(_, reading)| !reading.text.is_empty()) {
        let text = reading.text.as_str();
        let kept = match key.strip_prefix("file:") {
            Some(path) if sysctl_file.as_deref() == Some(path) => lines::sysctls(text),
            Some(path) => match formats.get(path).copied().or_else(|| format_by_name(path)) {
                Some(FileFormat::Unit) => service::unit(text, &variables),
                Some(FileFormat::Environment) => service::environment_file(text, &variables),
                Some(FileFormat::JsonOrToml) => structured::known_values(text),
                None => cut_for(path).map_or_else(|| lines::NOTHING.into(), |cut| cut(text)),
            },
            None => match OUTPUTS.iter().find(|(start, _)| key.starts_with(start)) {
                Some((_, cut)) => cut(text),
                None => continue,
            },
        };
        reading.text = credentials::masked(&kept).into_owned();
    }
    repositories::cut_variables(readings, package_setup);
}

fn format_by_name(path: &str) -> Option<FileFormat> {
    let starts = |folders: &[&str]| folders.iter().any(|folder| path.starts_with(folder));
    if path.contains("/systemd/system/") {
        Some(FileFormat::Unit)
    } else if starts(&["/etc/default/", "/etc/sysconfig/"]) {
        Some(FileFormat::Environment)
    } else {
        (path.ends_with(".toml") || starts(&["/etc/docker/", "/etc/containers/"])).then_some(FileFormat::JsonOrToml)
    }
}

fn cut_for(path: &str) -> Option<Cut> {
    static PATTERNS: std::sync::LazyLock<Vec<(WildMatch, Cut)>> = std::sync::LazyLock::new(|| {
        FILES.iter().flat_map(|(paths, cut)| paths.split(' ').map(|path| (WildMatch::new(path), *cut))).collect()
    });
    PATTERNS.iter().find(|(pattern, _)| pattern.matches(path)).map(|(_, cut)| *cut)
}
