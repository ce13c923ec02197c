//! `daemon.json` and dockerd's flags, as each version of Docker reads them.

use ipnet::IpNet;
use serde_json::{Map, Value};

use super::keys::Type;
use super::{combinations, edit, keys, surroundings, syntax_error, values};
use crate::checks::Node;
use crate::checks::docker::answer;
use crate::checks::remedies::then_restart;
use crate::facts::runtime::planned::{PlannedRuntime, Release};
use crate::facts::runtime::{DaemonJson, Dockerd, Flag, Kind, daemons};
use crate::model::{Fact, Finding, Findings, Grade, Message, ToMessage, causes, msg};
use crate::util::location::authority_of;
use crate::util::shell::quote;
use crate::util::suggest;

causes!(
    DaemonJsonByteOrderMark,
    DaemonJsonEmpty,
    DaemonJsonInUtf16,
    DockerFlagRemoved,
    DockerOptionAlsoFlag,
    DockerOptionAlsoSetByInstaller,
    DockerOptionIgnored,
    DockerOptionInvalid,
    DockerOptionMistyped,
    DockerOptionRemoved,
    DockerOptionTooNew,
    DockerOptionUnknown,
    InsecureRegistryNotLoaded,
);

/// The keys that kubespray's drop-in gives as flags.
const INSTALLERS_FLAGS: [&str; 4] = ["data-root", "exec-opts", "iptables", "log-opts"];

pub fn judge(node: &Node, planned: PlannedRuntime) -> Fact<Findings> {
    let release = planned.release(Kind::Docker)?;
    let flags = planned.dockerd()?.flags;
    let dockerd = Dockerd { json: DaemonJson::read(planned.readings, &flags)?, flags };
    let (path, text) = (&dockerd.json.path, dockerd.json.text);
    let settings = match &dockerd.json.keys {
        Ok(keys) => flattened(keys),
        Err((line, why)) => return Ok(syntax_error(Kind::Docker, path, text.unwrap_or_default(), *line, why).into()),
    };
    let mut found = Findings::from(text.and_then(|text| form_fault(path, text, release)));
    settings.iter().for_each(|(key, value)| found.add(key_fault(path, key, value, release)));
    dockerd.flags.iter().for_each(|flag| found.add(removed_flag(flag, release)));
    let is_in_file = |key: &str| key != "runtimes" && settings.iter().any(|(own, _)| *own == key);
    dockerd.flags.iter().filter(|flag| is_in_file(&flag.key)).for_each(|flag| found.add(set_twice(path, flag)));
    let keys = INSTALLERS_FLAGS.into_iter().filter(|key| is_in_file(key)).collect::<Vec<_>>().join(", ");
    if planned.installer_passes_flags()? && !keys.is_empty() {
        let message = msg!("{path} sets {keys}, which the installer gives as flags; dockerd then exits", path, keys);
        let remedy = msg!("# Move those settings from {path} into the inventory.", path);
        found.add(Finding::risk(Cause::DockerOptionAlsoSetByInstaller, message, remedy).about(keys));
    }
    let mut refused = values::refused(&dockerd, &planned.runtime(Kind::Docker)?, release)?;
    refused.extend(combinations::refused(&dockerd, release)?);
    refused
        .extend(planned.readings.since(1, || surroundings::refused(node, &dockerd)).transpose()?.unwrap_or_default());
    for (key, why) in refused {
        let origin = if is_in_file(key) { path.to_message() } else { msg!("dockerd's flags") };
        let message = msg!("\"{key}\" in {origin}: {why}", key, origin, why);
        let remedy = edit(Kind::Docker, msg!("Correct it in {origin}", origin));
        found.add(Finding::fail(Cause::DockerOptionInvalid, message, remedy).about(key));
    }
    if found.iter().all(|finding| finding.grade != Grade::Fail) {
        found.add(not_loaded(planned, &dockerd));
    }
    Ok(found.or_pass(match text {
        Some(_) => msg!("{release} accepts {path}", release, path),
        None => msg!("there is no {path}", path),
    }))
}

fn set_twice(path: &str, flag: &Flag) -> Finding {
    let Flag { name, key, value } = flag;
    let message =
        msg!("\"{key}\" is set both in {path} and by dockerd's flag {name}, so it does not start", key, path, name);
    let remedy = msg!("# Keep it in one place: take it out of {path}, or out of the unit.\nsystemctl cat docker", path);
    let remedy = then_restart(remedy, "docker");
    let failure = Finding::fail(Cause::DockerOptionAlsoFlag, message, remedy).about(key);
    failure.evidence([msg!("flag: {name} {value}", name, value)])
}

/// An installer that finds Docker running may not restart it, and its pulls then fail.
fn not_loaded(planned: PlannedRuntime, dockerd: &Dockerd) -> Fact<Findings> {
    let mut found = Findings::default();
    let mut named = dockerd.values("insecure-registries")?;
    named.retain(|entry| entry.parse::<IpNet>().is_err());
    if !named.is_empty()
        && let Some(info) = answer::given(Kind::Docker, daemons::docker_info(planned.readings), &mut found)
    {
        let unknown = named.into_iter().map(authority_of).filter(|host| info.takes_as_insecure(host) == Some(false));
        let (path, hosts) = (&dockerd.json.path, unknown.collect::<Vec<_>>().join(", "));
        let message =
            msg!("the running Docker has not loaded {path}: it does not take {hosts} as insecure", path, hosts);
        let risk = Finding::risk(Cause::InsecureRegistryNotLoaded, message, "systemctl reload docker").about(&hosts);
        found.add((!hosts.is_empty()).then_some(risk));
    }
    Ok(found)
}

/// Docker 23 changed its reader: it takes a byte order mark and an empty file, and refuses text after the object.
fn form_fault(path: &str, text: &str, release: Release) -> Option<Finding> {
    let file = quote(path);
    let (cause, fault, remedy) = if text.trim().is_empty() {
        (Cause::DaemonJsonEmpty, msg!("{path} is empty", path), format!("echo '{{}}' >{file}"))
    } else if text.starts_with('\u{feff}') {
        let remedy = format!(r"sed -i --follow-symlinks '1s/^\xEF\xBB\xBF//' {file}");
        (Cause::DaemonJsonByteOrderMark, msg!("{path} starts with a byte order mark (BOM)", path), remedy)
    } else if text.starts_with('\u{fffd}') {
        let remedy = format!("iconv -f UTF-16 -t UTF-8 -o {file}.new {file} && mv {file}.new {file}");
        (Cause::DaemonJsonInUtf16, msg!("{path} is in UTF-16", path), remedy)
    } else {
        let line = serde_json::from_str::<Value>(text).err()?.line();
        let failure = syntax_error(Kind::Docker, path, text, line, &msg!("text follows the closing brace"));
        let message = msg!("{fault}, and is ignored", fault = failure.message);
        return Some(if release.since(23, 0) { failure } else { Finding { grade: Grade::Risk, message, ..failure } });
    };
    let finding = match release.number {
        None => Finding::risk(cause, msg!("{fault}, which Docker refuses before version 23", fault), remedy),
        _ if release.since(23, 0) => return None,
        _ => Finding::fail(cause, msg!("{fault}, which {release} refuses", fault, release), remedy),
    };
    Some(finding.about(path))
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

fn key_fault(path: &str, key: &str, value: &Value, release: Release) -> Option<Finding> {
    let option = msg!("\"{key}\" in {path}", key, path);
    let fail =
        |cause: Cause, message, advice: Message| Finding::fail(cause, message, edit(Kind::Docker, advice)).about(key);
    let nearest = || {
        Message::join(suggest::nearest(key, keys::effective()).map(|key| msg!("; did you mean \"{key}\"?", key)), "")
    };
    let Some(kind) = keys::type_of(key) else {
        let message = msg!("{option} is no option of dockerd{nearest}", option, nearest = nearest());
        let failure = fail(Cause::DockerOptionUnknown, message, msg!("Correct or remove {option}", option));
        let (major, minor) = keys::FIRST_UNKNOWN;
        return Some(failure.fails_only_if(!release.since(major, minor)));
    };
    let remove = msg!("Remove {option}", option);
    let replace = if key == "graph" { msg!("Rename {option} to \"data-root\"", option) } else { remove.clone() };
    // From Docker 23, the first version without an option still takes its key, if the value is blank.
    let is_blank = value.is_null() || *value == "" || *value == 0;
    Some(match (keys::removed_in(key), keys::added_in(key), kind.refuses(value)) {
        (Some(major), ..) if release.since(major + u64::from(is_blank && major >= 23), 0) => {
            let message =
                msg!("{option} is refused from Docker {major} on, and this is {release}", option, major, release);
            fail(Cause::DockerOptionRemoved, message, replace)
        }
        (_, Some((major, minor)), _) if release.before(major, minor) => {
            let message = msg!("{option} is newer than {release}, which refuses it", option, release);
            fail(Cause::DockerOptionTooNew, message, remove)
        }
        (.., Some(wanted)) => {
            let message = msg!("{option} must be {wanted}", option, wanted);
            fail(Cause::DockerOptionMistyped, message, msg!("Correct the value of {option}", option))
        }
        (Some(major), ..) if release.number.is_none() => {
            let message = msg!("{option} is refused from Docker {major} on", option, major);
            Finding::risk(Cause::DockerOptionRemoved, message, edit(Kind::Docker, replace)).about(key)
        }
        _ if kind == Type::Ignored => {
            let message = msg!("{option} has no effect{nearest}", option, nearest = nearest());
            let remedy = edit(Kind::Docker, msg!("Use the plural of {option}", option));
            Finding::risk(Cause::DockerOptionIgnored, message, remedy).about(key)
        }
        _ => return None,
    })
}

fn removed_flag(flag: &Flag, release: Release) -> Option<Finding> {
    let (name, major) = (&flag.name, keys::removed_in(&flag.key).filter(|major| release.since(*major, 0))?);
    let message =
        msg!("dockerd's flag {name} is refused from Docker {major} on, and this is {release}", name, major, release);
    let remedy = msg!("# Take it out of the unit or its environment file:\nsystemctl cat docker");
    let remedy = then_restart(remedy, "docker");
    Some(Finding::fail(Cause::DockerFlagRemoved, message, remedy).about(&flag.key))
}
