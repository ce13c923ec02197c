//! The keys that `sysctl -p` will meet when the installer reloads its file, and whether the kernel has them.

use super::sysctl::path_of;
use crate::facts::{Call, Probe, ProbeContext, Readings};
use crate::model::Fact;
use crate::plan::setting;

pub static PROBE: Probe = Probe::new("sysctl-reload", "", calls);

fn calls(context: &ProbeContext) -> Vec<Call> {
    let settings = &context.node.settings;
    let Ok(Some(file)) = settings.get(setting::RELOADED_SYSCTL_FILE) else { return Vec::new() };
    let added = settings.get(setting::ADDED_SYSCTLS).ok().flatten().unwrap_or_default();
    let keys = keys_in(context.readings, &file).unwrap_or_default().into_iter().chain(added.iter().map(String::as_str));
    let paths: Vec<String> = keys.map(path_of).collect();
    let look = (!paths.is_empty()).then(|| Call::new("listing").args(paths));
    [Call::new("file").arg(&file)].into_iter().chain(look).collect()
}

/// Without those that may be absent: patterns, and keys after a minus sign.
pub fn keys_in<'a>(readings: &'a Readings, file: &str) -> Fact<Vec<&'a str>> {
    let lines = readings.file(file)?.unwrap_or_default().lines();
    let keys = lines.filter_map(|line| Some(line.split_once('=')?.0.trim()));
    Ok(keys
        .filter(|key| !key.is_empty() && !key.starts_with(['#', ';', '-']) && !key.contains(['*', '?', '[']))
        .collect())
}

pub fn exists(readings: &Readings, key: &str) -> Fact<bool> {
    readings.exists(&path_of(key))
}
