//! Options of dockerd that are each valid, and do not go together; and those of its log drivers.

use ipnet::IpNet;
use regex::regex;
use serde_json::Value;

use super::values::Faults;
use crate::facts::runtime::Dockerd;
use crate::facts::runtime::planned::Release;
use crate::model::{Fact, msg};
use crate::util::suggest::nearest;

const LOG_DRIVERS: &str = "json-file local journald syslog gelf fluentd awslogs splunk gcplogs logentries none";
const JSON_FILE_OPTIONS: &str = "compress env env-regex labels labels-regex max-buffer-size max-file max-size mode tag";

pub fn refused(dockerd: &Dockerd, release: Release) -> Fact<Faults> {
    let keys = dockerd.keys()?;
    let switch = |key: &str| {
        let of_flag = dockerd.flags.iter().rfind(|flag| flag.key == key).map(|flag| flag.value != "false");
        of_flag.or(keys.get(key).and_then(Value::as_bool))
    };
    let (bip, bridge) = (dockerd.value("bip")?, dockerd.value("bridge")?);
    let is_network = |net: IpNet| net.prefix_len() < 31 && [net.network(), net.broadcast()].contains(&net.addr());
    let pool_fits = |pool: &Value| {
        let base = pool["base"].as_str().and_then(|base| base.parse::<IpNet>().ok());
        base.zip(pool["size"].as_u64()).is_some_and(|(base, size)| size >= base.prefix_len().into())
    };
    let uses_systemd = dockerd.option("exec-opts", "native.cgroupdriver")? == Some("systemd");
    let rules = [
        (
            keys.get("runtimes").is_some_and(|all| all.get("runc").is_some()),
            "runtimes",
            msg!("the name runc is reserved"),
        ),
        (bip.is_some() && bridge.is_some(), "bip", msg!("it cannot be set together with bridge")),
        (
            bip.and_then(|bip| bip.parse().ok()).is_some_and(is_network),
            "bip",
            msg!("it must be the bridge's own address, like 172.17.0.1/16, and not that of its network"),
        ),
        (
            switch("iptables") == Some(false) && switch("icc") == Some(false),
            "icc",
            msg!("it cannot be false while iptables is"),
        ),
        (
            switch("ip6tables") == Some(true) && switch("experimental") != Some(true) && release.before(27, 0),
            "ip6tables",
            msg!("before Docker 27 it needs experimental"),
        ),
        (
            switch("ipv6") == Some(true)
                && dockerd.value("fixed-cidr-v6")?.is_none()
                && bridge != Some("none")
                && release.before(28, 0),
            "ipv6",
            msg!("before Docker 28 it needs fixed-cidr-v6"),
        ),
        (
            uses_systemd && dockerd.value("cgroup-parent")?.is_some_and(|parent| !parent.ends_with(".slice")),
            "cgroup-parent",
            msg!("with the systemd cgroup driver it must end in .slice"),
        ),
        (
            keys.get("default-address-pools")
                .and_then(Value::as_array)
                .is_some_and(|pools| !pools.iter().all(pool_fits))
                && !release.since(27, 0),
            "default-address-pools",
            msg!("each pool needs a network as its base, and a size that is not below that network's prefix"),
        ),
    ];
    let broken = rules.into_iter().filter(|(is_broken, ..)| *is_broken).map(|(_, key, why)| (key, why));
    Ok(broken.chain(logging(dockerd)?).collect())
}

/// Some of these let the daemon start, and then no container.
fn logging(dockerd: &Dockerd) -> Fact<Faults> {
    let in_file = dockerd.keys()?.get("log-opts").and_then(Value::as_object).into_iter().flatten();
    let in_file = in_file.map(|(name, value)| (name.as_str(), value.as_str().unwrap_or_default()));
    let options: Vec<(&str, &str)> =
        in_file.chain(dockerd.values("log-opts")?.into_iter().filter_map(|it| it.split_once('='))).collect();
    let option = |name| options.iter().find(|(own, _)| *own == name).map(|(_, value)| *value);
    let driver = dockerd.value("log-driver")?.unwrap_or("json-file");
    let mut faults = Vec::new();
    if driver == "json-file" {
        let is_known =
            |name: &str| JSON_FILE_OPTIONS.split(' ').any(|known| known == name) || name.starts_with("cache-");
        let unknown = options.iter().filter(|(name, _)| !is_known(name));
        faults.extend(unknown.map(|(name, _)| msg!("the json-file log driver has no option \"{name}\"", name)));
    }
    if ["journald", "syslog", "fluentd", "gelf", "splunk"].contains(&driver)
        && option("max-size").or(option("max-file")).is_some()
    {
        faults.push(msg!("the {driver} log driver takes neither max-size nor max-file", driver));
    } else if driver != "none" {
        let is_size = |size: &&str| size == &"-1" || regex!(r"(?i)^\d+(\.\d+)? ?[kmgtp]?i?b?$").is_match(size);
        faults.extend(
            option("max-size")
                .filter(|size| !is_size(size))
                .map(|size| msg!("max-size is \"{size}\", and not a size like 100m", size)),
        );
        let count = option("max-file").filter(|count| !count.parse().is_ok_and(|count: u32| count > 0));
        faults.extend(count.map(|count| msg!("max-file is \"{count}\", and not a number from 1 up", count)));
        let mode = option("mode").filter(|mode| !["", "blocking", "non-blocking"].contains(mode));
        faults.extend(mode.map(|mode| msg!("mode is \"{mode}\", and neither blocking nor non-blocking", mode)));
        let lacks_mode = option("max-buffer-size").is_some() && option("mode") != Some("non-blocking");
        faults.extend(lacks_mode.then(|| msg!("max-buffer-size needs the mode non-blocking")));
    }
    // A plug-in can have any name, so only a near miss of a built-in one is certain.
    let meant = nearest(driver, LOG_DRIVERS.split(' ')).or((driver == "json").then_some("json-file"));
    let misspelt = meant.filter(|_| !LOG_DRIVERS.split(' ').any(|known| known == driver));
    let misspelt = misspelt.map(|meant| {
        ("log-driver", msg!("there is no log driver \"{driver}\"; did you mean \"{meant}\"?", driver, meant))
    });
    Ok(faults.into_iter().map(|why| ("log-opts", why)).chain(misspelt).collect())
}
