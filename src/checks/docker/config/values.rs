//! Values of the right type that dockerd refuses all the same.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::Value;
use url::Url;

use crate::facts::runtime::planned::Release;
use crate::facts::runtime::{Dockerd, Runtime};
use crate::model::{Fact, Message, msg};

const LOG_LEVELS: [&str; 8] = ["trace", "debug", "info", "warn", "warning", "error", "fatal", "panic"];
/// A key, the test for each of its values, and what they should be.
type Rule<'a> = (&'static str, &'a dyn Fn(&str) -> bool, Message);

/// Each is a key, and what is wrong with its value.
pub type Faults = Vec<(&'static str, Message)>;

pub fn refused(dockerd: &Dockerd, docker: &Runtime, release: Release) -> Fact<Faults> {
    let takes_path = !release.before(24, 0) && !docker.is_before(&[24, 0, 8]);
    let mirror = |value: &str| Url::parse(value).is_ok_and(|url| is_mirror(&url) && (url.path() == "/" || takes_path));
    let log_level =
        |value: &str| is_log_level(value) && !(value.eq_ignore_ascii_case("warning") && release.since(25, 0));
    let exec_option = |value: &str| {
        let is_known = |name: &str| name.trim().eq_ignore_ascii_case("native.cgroupdriver") || !release.since(28, 0);
        value.split_once('=').is_some_and(|(name, _)| is_known(name))
    };
    let rules: [Rule; 14] = [
        ("registry-mirrors", &mirror, msg!("a URL like https://host:port")),
        ("insecure-registries", &is_insecure_registry, msg!("host:port without a path, or a network")),
        ("dns", &|value| value.split('%').next().is_some_and(|ip| ip.parse::<IpAddr>().is_ok()), msg!("an IP address")),
        ("bip", &|value| value.parse::<IpNet>().is_ok(), msg!("an address with a prefix, like 172.17.0.1/16")),
        ("fixed-cidr", &|value| value.parse::<IpNet>().is_ok(), msg!("a network, like 172.17.0.0/24")),
        ("fixed-cidr-v6", &|value| value.parse::<IpNet>().is_ok(), msg!("a network, like fd00::/64")),
        ("default-ipc-mode", &|value| ["private", "shareable"].contains(&value), msg!("private or shareable")),
        ("default-cgroupns-mode", &|value| ["host", "private"].contains(&value), msg!("host or private")),
        ("dns-search", &|value| !value.trim().contains([' ', ',']), msg!("one domain")),
        ("hosts", &is_listener, msg!("an address like unix:///path or tcp://host:port")),
        ("labels", &|value| value.contains('='), msg!("name=value")),
        ("log-level", &log_level, msg!("debug, info, warn, error or fatal")),
        ("exec-opts", &exec_option, msg!("like native.cgroupdriver=systemd")),
        ("storage-opts", &|value| value.contains('='), msg!("name=value")),
    ];
    let mut faults = Vec::new();
    for (key, is_valid, wanted) in rules {
        let bad = dockerd.values(key)?.into_iter().filter(|value| !is_valid(value));
        faults.extend(bad.map(|value| (key, msg!("\"{value}\" is not {wanted}", value, wanted))));
    }
    // A template leaves these behind when its variable is empty.
    for key in ["registry-mirrors", "insecure-registries"].into_iter().chain(release.before(25, 0).then_some("dns")) {
        if dockerd.keys()?.get(key).and_then(Value::as_array).is_some_and(|list| list.iter().any(|entry| entry == "")) {
            faults.push((key, msg!("an entry is empty")));
        }
    }
    if let Some(driver) =
        dockerd.option("exec-opts", "native.cgroupdriver")?.filter(|own| !["systemd", "cgroupfs", ""].contains(own))
    {
        faults.push(("exec-opts", msg!("the cgroup driver \"{driver}\" is neither systemd nor cgroupfs", driver)));
    }
    let has_entry = |key: &str, name: &str| -> Fact<bool> {
        let in_file = dockerd.keys()?.get(key).is_some_and(|entries| entries.get(name).is_some());
        Ok(in_file || dockerd.option(key, name)?.is_some())
    };
    let is_in_file = |key| dockerd.keys().is_ok_and(|keys| keys.get(key).is_some_and(|path| path != ""));
    if is_in_file("graph") && is_in_file("data-root") && !release.since(23, 0) {
        faults.push(("graph", msg!("it cannot be set together with data-root")));
    }
    // A name with a dot is a containerd shim, which needs no entry.
    if let Some(name) =
        dockerd.value("default-runtime")?.filter(|name| !["runc", "oci"].contains(name) && !name.contains('.'))
        && !has_entry("runtimes", name)?
    {
        faults.push(("default-runtime", msg!("\"{name}\" is not among the runtimes", name)));
    }
    Ok(faults)
}

pub fn is_log_level(value: &str) -> bool {
    LOG_LEVELS.contains(&value.to_lowercase().as_str())
}

fn is_mirror(url: &Url) -> bool {
    url.scheme().starts_with("http") && url.username().is_empty() && url.query().is_none() && url.fragment().is_none()
}

fn is_listener(value: &str) -> bool {
    let (scheme, address) = value.split_once("://").unwrap_or(("tcp", value));
    let has_valid_port = || {
        !address.starts_with('/')
            && address.rsplit_once(':').is_none_or(|(_, port)| !port.starts_with(char::is_alphabetic))
    };
    ["unix", "fd"].contains(&scheme) || (scheme == "tcp" && has_valid_port())
}

fn is_insecure_registry(value: &str) -> bool {
    let bare = value.strip_prefix("http://").or(value.strip_prefix("https://")).unwrap_or(value);
    let has_valid_port = || Url::parse(&format!("http://{bare}")).is_ok() || bare.parse::<IpAddr>().is_ok();
    bare.parse::<IpNet>().is_ok() || (!bare.contains(['/', ',', ' ', '*']) && has_valid_port())
}
