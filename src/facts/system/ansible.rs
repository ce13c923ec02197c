//! A node's readings as the facts that an installer's templates ask for.

use std::net::IpAddr;

use regex::regex;
use serde_json::json;

use super::network::Network;
use super::os::{self, Distribution};
use super::processes;
use crate::facts::Readings;
use crate::plan::AnsibleFacts;

const RUNTIMES: [&str; 2] = ["dockerd", "containerd"];

/// What could not be read is left out.
pub fn facts(readings: &Readings) -> AnsibleFacts {
    let mut facts = AnsibleFacts::default();
    let texts = [
        ("architecture", os::architecture(readings)),
        ("machine", os::architecture(readings)),
        ("kernel", os::kernel_release(readings)),
        ("nodename", os::hostname(readings)),
        ("hostname", os::hostname(readings).map(|name| name.split('.').next().unwrap_or(name))),
    ];
    for (name, text) in texts.into_iter().filter_map(|(name, text)| Some((name, text.ok()?))) {
        facts.set(name, text);
    }
    let release = readings.file("/etc/os-release").ok().flatten();
    if let Ok(system) = Distribution::read(readings) {
        facts.set_distribution(&system.id, full_version(readings, &system).unwrap_or(&system.version));
    }
    release.inspect(|text| facts.set_os_release(text));
    if let Some(name) = release.and_then(|text| os::assignment(text, "VERSION_CODENAME")).filter(|it| !it.is_empty()) {
        facts.set("distribution_release", name);
    }
    if os::runs_systemd(readings) == Ok(true) {
        facts.set("service_mgr", "systemd");
    }
    if let Ok(running) = processes::named(readings, &RUNTIMES) {
        let runs = |name: &&str| running.iter().any(|process| process.name == *name);
        facts.set_running_runtimes(&Vec::from_iter(RUNTIMES.into_iter().filter(runs)));
    }
    if let Ok(network) = Network::read(readings) {
        let all = |wanted: fn(&IpAddr) -> bool| {
            network.real_addresses().filter(wanted).map(|address| address.to_string()).collect::<Vec<_>>()
        };
        facts.set("all_ipv4_addresses", all(IpAddr::is_ipv4));
        facts.set("all_ipv6_addresses", all(IpAddr::is_ipv6));
        if let Some((address, route)) =
            network.primary_address().filter(IpAddr::is_ipv4).zip(network.default_route(false))
        {
            facts.set("default_ipv4", json!({"address": address, "interface": route.interface}));
        }
    }
    facts
}

/// The os-release of CentOS leaves the minor release out.
fn full_version<'a>(readings: &'a Readings, system: &Distribution) -> Option<&'a str> {
    let title = readings.file("/etc/centos-release").ok()?.filter(|_| system.id == "centos")?;
    Some(regex!(r"release (\d+\.\d+)").captures(title)?.get(1)?.as_str())
}
