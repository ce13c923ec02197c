//! Values of the right type that dockerd refuses all the same.

use std::net::IpAddr;

use ipnet::IpNet;
use url::Url;

use crate::checks::shared::intent::Release;
use crate::checks::shared::runtime::Dockerd;
use crate::facts::Fact;

const LOG_LEVELS: [&str; 8] = ["trace", "debug", "info", "warn", "warning", "error", "fatal", "panic"];

/// A key, the test for each of its values, and what they should be.
type Rule<'a> = (&'static str, &'a dyn Fn(&str) -> bool, &'static str);

/// The key, and what is wrong with its value.
pub fn refused(dockerd: &Dockerd, release: Release) -> Fact<Vec<(&'static str, String)>> {
    let mirror = |value: &str| {
        Url::parse(value)
            .is_ok_and(|url| url.scheme().starts_with("http") && (url.path() == "/" || !release.before(25, 0)))
    };
    let rules: [Rule; 7] = [
        ("registry-mirrors", &mirror, "a URL like https://host:port"),
        ("insecure-registries", &is_insecure_registry, "host:port without a path, or a network"),
        ("dns", &|value| value.split('%').next().is_some_and(|ip| ip.parse::<IpAddr>().is_ok()), "an IP address"),
        ("bip", &|value| value.parse::<IpNet>().is_ok(), "an address with a prefix, like 172.17.0.1/16"),
        (
            "log-level",
            &|value| LOG_LEVELS.contains(&value.to_lowercase().as_str()),
            "debug, info, warn, error or fatal",
        ),
        ("exec-opts", &|value| value.contains('='), "name=value"),
        ("storage-opts", &|value| value.contains('='), "name=value"),
    ];
    let mut faults = Vec::new();
    for (key, is_valid, wanted) in rules {
        let bad = dockerd.values(key)?.into_iter().filter(|value| !is_valid(value));
        faults.extend(bad.map(|value| (key, format!("{value:?} is not {wanted}"))));
    }
    if let Some(driver) =
        dockerd.option("exec-opts", "native.cgroupdriver")?.filter(|own| !["systemd", "cgroupfs", ""].contains(own))
    {
        faults.push(("exec-opts", format!("the cgroup driver {driver:?} is neither systemd nor cgroupfs")));
    }
    let has_entry = |key: &str, name: &str| -> Fact<bool> {
        let in_file = dockerd.keys()?.get(key).is_some_and(|entries| entries.get(name).is_some());
        Ok(in_file || dockerd.option(key, name)?.is_some())
    };
    if let Some(driver @ ("journald" | "syslog")) = dockerd.value("log-driver")?
        && (has_entry("log-opts", "max-size")? || has_entry("log-opts", "max-file")?)
    {
        faults.push(("log-opts", format!("the {driver} log driver takes neither max-size nor max-file")));
    }
    // A name with a dot is a containerd shim, which needs no entry.
    if let Some(name) =
        dockerd.value("default-runtime")?.filter(|name| !["runc", "oci"].contains(name) && !name.contains('.'))
        && !has_entry("runtimes", name)?
    {
        faults.push(("default-runtime", format!("{name:?} is not among the runtimes")));
    }
    Ok(faults)
}

fn is_insecure_registry(value: &str) -> bool {
    let bare = value.strip_prefix("http://").or(value.strip_prefix("https://")).unwrap_or(value);
    let has_valid_port = || Url::parse(&format!("http://{bare}")).is_ok() || bare.parse::<IpAddr>().is_ok();
    bare.parse::<IpNet>().is_ok() || (!bare.contains(['/', ',', ' ', '*']) && has_valid_port())
}
