//! `daemon.json` and dockerd's flags, as each version of Docker reads them.

use ipnet::IpNet;
use serde_json::{Map, Value};

use super::keys::Type;
use super::{edit, keys, syntax_error, values};
use crate::checks::docker::live;
use crate::checks::docker::live::Answer;
use crate::facts::runtime::planned::{PlannedRuntime, Release};
use crate::facts::runtime::{DaemonJson, Dockerd, Flag, Kind};
use crate::model::{Fact, Status};
use crate::util::location::authority_of;
use crate::util::shell::quote;
use crate::util::suggest::did_you_mean;
use crate::verdict::Verdict;

/// The keys that kubespray's drop-in gives as flags.
const INSTALLERS_FLAGS: [&str; 4] = ["data-root", "exec-opts", "iptables", "log-opts"];

pub fn judge(intent: PlannedRuntime) -> Fact<Vec<Verdict>> {
    let release = intent.release(Kind::Docker)?;
    let flags = intent.dockerd()?.flags;
    let dockerd = Dockerd { json: DaemonJson::read(intent.readings, &flags)?, flags };
    let (path, text) = (&dockerd.json.path, dockerd.json.text);
    let file = match &dockerd.json.keys {
        Ok(keys) => keys,
        Err((line, cause)) => {
            return Ok(vec![syntax_error(Kind::Docker, path, text.unwrap_or_default(), *line, cause)]);
        }
    };
    let mut verdicts: Vec<Verdict> = text.and_then(|text| form_fault(path, text, release)).into_iter().collect();
    let settings = flattened(file);
    verdicts.extend(settings.iter().filter_map(|(key, value)| key_fault(path, key, value, release)));
    verdicts.extend(dockerd.flags.iter().filter_map(|flag| removed_flag(flag, release)));
    let is_in_file = |key: &str| key != "runtimes" && settings.iter().any(|(own, _)| *own == key);
    for flag in dockerd.flags.iter().filter(|flag| is_in_file(&flag.key)) {
        let message =
            format!("\"{}\" is set both in {path} and by dockerd's flag {}, so it does not start", flag.key, flag.name);
        let remedy =
            format!("# Keep it in one place: take it out of {path}, or out of the unit.\nsystemctl cat docker");
        verdicts.push(Verdict::fail(message, remedy).evidence([format!("flag: {} {}", flag.name, flag.value)]));
    }
    let clashing: Vec<&str> = INSTALLERS_FLAGS.into_iter().filter(|key| is_in_file(key)).collect();
    if intent.installer_passes_flags()? && !clashing.is_empty() {
        let message =
            format!("{path} sets {}, which the installer gives as flags; dockerd refuses both", clashing.join(", "));
        verdicts.push(Verdict::risk(message, format!("# Move those settings from {path} into the inventory.")));
    }
    for (key, why) in values::refused(&dockerd, &intent.runtime(Kind::Docker)?, release)? {
        let origin = if is_in_file(key) { path } else { "dockerd's flags" };
        verdicts.push(Verdict::fail(format!("\"{key}\" in {origin}: {why}"), edit(Kind::Docker, origin, "Correct it")));
    }
    if verdicts.iter().all(|verdict| verdict.status != Status::Fail) {
        verdicts.extend(not_loaded(intent, &dockerd)?);
    }
    verdicts.push(Verdict::pass(text.map_or(format!("there is no {path}"), |_| format!("{release} accepts {path}"))));
    Ok(verdicts)
}

/// An installer that finds Docker running may not restart it, and its pulls then fail.
fn not_loaded(intent: PlannedRuntime, dockerd: &Dockerd) -> Fact<Option<Verdict>> {
    let Ok(Answer::Given(info)) = live::docker_info(intent.readings) else { return Ok(None) };
    let named = dockerd.values("insecure-registries")?.into_iter().filter(|entry| entry.parse::<IpNet>().is_err());
    let unknown: Vec<&str> =
        named.map(authority_of).filter(|host| info.takes_as_insecure(host) == Some(false)).collect();
    Ok((!unknown.is_empty()).then(|| {
        Verdict::risk(
            format!(
                "the running Docker has not loaded {}: it does not take {} as insecure",
                dockerd.json.path,
                unknown.join(", ")
            ),
            "systemctl reload docker",
        )
    }))
}

/// Docker 23 changed its reader: it takes a byte order mark and an empty file, and refuses text after the object.
fn form_fault(path: &str, text: &str, release: Release) -> Option<Verdict> {
    let (what, remedy) = if text.trim().is_empty() {
        ("is empty", format!("echo '{{}}' >{}", quote(path)))
    } else if text.starts_with('\u{feff}') {
        ("starts with a byte order mark (BOM)", format!(r"sed -i '1s/^\xEF\xBB\xBF//' {}", quote(path)))
    } else if text.starts_with('\u{fffd}') {
        ("is in UTF-16", format!("iconv -f UTF-16 -t UTF-8 -o {0}.new {0} && mv {0}.new {0}", quote(path)))
    } else {
        let line = serde_json::from_str::<Value>(text).err()?.line();
        let fault = syntax_error(Kind::Docker, path, text, line, "text follows the closing brace");
        return Some(match release.since(23, 0) {
            true => fault,
            false => Verdict::risk(format!("{}, and is ignored", fault.message), fault.remedy?),
        });
    };
    match release.number {
        None => Some(Verdict::risk(format!("{path} {what}, which Docker refuses before version 23"), remedy)),
        _ => release.before(23, 0).then(|| Verdict::fail(format!("{path} {what}, which {release} refuses"), remedy)),
    }
}

/// dockerd matches the members of an object such as `proxies` against its flags, and not the object's own name.
fn flattened(file: &Map<String, Value>) -> Vec<(&str, &Value)> {
    let mut settings = Vec::new();
    for (key, value) in file {
        match value.as_object().filter(|_| keys::type_of(key).is_none_or(|kind| kind == Type::Ignored)) {
            Some(members) => settings.extend(members.iter().map(|(key, value)| (key.as_str(), value))),
            None => settings.push((key.as_str(), value)),
        }
    }
    settings
}

fn key_fault(path: &str, key: &str, value: &Value, release: Release) -> Option<Verdict> {
    let subject = format!("\"{key}\" in {path}");
    let remedy = |advice: &str| edit(Kind::Docker, path, &format!("{advice} \"{key}\""));
    let nearest = || did_you_mean(key, keys::effective());
    let Some(kind) = keys::type_of(key) else {
        let message = format!("{subject} is no option of dockerd{}", nearest());
        let (major, minor) = keys::FIRST_UNKNOWN;
        let report = if release.since(major, minor) { Verdict::risk } else { Verdict::fail };
        return Some(report(message, remedy("Correct or remove")));
    };
    let replacement = if key == "graph" { "Write \"data-root\" for" } else { "Remove" };
    // From Docker 23, the first version without an option still takes its key, if the value is blank.
    let is_blank = value.is_null() || *value == "" || *value == 0;
    match (keys::removed_in(key), keys::added_in(key), kind.refuses(value)) {
        (Some(major), ..) if release.since(major + u64::from(is_blank && major >= 23), 0) => Some(Verdict::fail(
            format!("{subject} is refused from Docker {major} on, and this is {release}"),
            remedy(replacement),
        )),
        (_, Some((major, minor)), _) if release.before(major, minor) => {
            Some(Verdict::fail(format!("{subject} is newer than {release}, which refuses it"), remedy("Remove")))
        }
        (.., Some(wanted)) => {
            Some(Verdict::fail(format!("{subject} must be {wanted}"), remedy("Correct the value of")))
        }
        (Some(major), ..) if release.number.is_none() => {
            Some(Verdict::risk(format!("{subject} is refused from Docker {major} on"), remedy(replacement)))
        }
        _ if kind == Type::Ignored => {
            Some(Verdict::risk(format!("{subject} has no effect{}", nearest()), remedy("Use the plural of")))
        }
        _ => None,
    }
}

fn removed_flag(flag: &Flag, release: Release) -> Option<Verdict> {
    let major = keys::removed_in(&flag.key).filter(|major| release.since(*major, 0))?;
    let message = format!("dockerd's flag {} is refused from Docker {major} on, and this is {release}", flag.name);
    Some(Verdict::fail(message, "# Take it out of the unit or its environment file:\nsystemctl cat docker"))
}
