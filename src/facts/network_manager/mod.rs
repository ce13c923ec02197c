//! Which interfaces a running NetworkManager would take, and whether its helper for clouds is enabled.

use indexmap::IndexMap;
use wildmatch::WildMatch;

use crate::facts::system::processes;
use crate::facts::{Call, Probe, ProbeContext, Readings};
use crate::model::Fact;
use crate::util::location::file_name;

pub static PROBE: Probe = Probe::new("network-manager", include_str!("probe.sh"), calls);

const KEY: &str = "unmanaged-devices";
/// The links that `systemctl enable` makes for its service and its timer.
const CLOUD_SETUP: &str = "/etc/systemd/system/*.wants/nm-cloud-setup.*";

fn calls(context: &ProbeContext) -> Vec<Call> {
    let lines = (runs(context.readings) == Ok(true)).then(|| Call::run(5, KEY, "print_unmanaged_devices"));
    [Call::new("listing").arg(CLOUD_SETUP)].into_iter().chain(lines).collect()
}

pub fn runs(readings: &Readings) -> Fact<bool> {
    Ok(!processes::named(readings, &["NetworkManager"])?.is_empty())
}

pub fn enabled_cloud_setup(readings: &Readings) -> Fact<Vec<&str>> {
    Ok(readings.listing(CLOUD_SETUP)?.into_iter().map(file_name).collect())
}

/// Each list of devices that is not managed.
pub struct Unmanaged<'a>(Vec<Vec<&'a str>>);

impl<'a> Unmanaged<'a> {
    /// A later file's `unmanaged-devices=` replaces the list, and `+=` adds to it. A `[device]` section has its own.
    pub fn read(readings: &'a Readings) -> Fact<Self> {
        let items = |list: &'a str| list.split([',', ';']).map(str::trim).collect::<Vec<_>>();
        let (mut keyfile, mut section) = (Vec::new(), "");
        let mut devices: IndexMap<&str, (Vec<&str>, bool)> = IndexMap::new();
        for (_, line) in readings.output(KEY)?.lines().filter_map(|line| line.split_once(".conf:")) {
            let (key, value) =
                line.split_once('=').map_or((line.trim(), ""), |(key, value)| (key.trim(), value.trim()));
            match (section, key) {
                _ if key.starts_with('[') => section = key,
                ("[keyfile]", "unmanaged-devices") => keyfile = items(value),
                ("[keyfile]", "unmanaged-devices+") => keyfile.extend(items(value)),
                (_, "match-device") if section.starts_with("[device") => {
                    devices.entry(section).or_default().0 = items(value)
                }
                (_, "managed") if section.starts_with("[device") => {
                    devices.entry(section).or_default().1 = matches!(value, "0" | "false" | "no");
                }
                _ => {}
            }
        }
        let sections = devices.into_values().filter(|(_, is_unmanaged)| *is_unmanaged).map(|(list, _)| list);
        Ok(Self(sections.chain([keyfile]).collect()))
    }

    pub fn covers(&self, interface: &str) -> bool {
        let matches = |item: &str| {
            let name = item.strip_prefix("interface-name:").unwrap_or(item);
            WildMatch::new(name.trim_start_matches(['~', '='])).matches(interface)
        };
        self.0.iter().any(|list| {
            let (excepted, named): (Vec<&str>, Vec<&str>) = list.iter().partition(|item| item.starts_with("except:"));
            let is_named = named.iter().any(|item| matches(item)) || (named.is_empty() && !excepted.is_empty());
            is_named && !excepted.iter().any(|item| matches(item.trim_start_matches("except:")))
        })
    }
}
