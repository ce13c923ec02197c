//! Finds the mistakes in a profile, each with the keys that lead to it.

use std::path::Path;

use minijinja::Environment;
use serde_json::Value;
use serde_path_to_error::Segment;

use crate::model::selection;
use crate::plan::profile::{PortNumber, Profile};
use crate::util::suggest::did_you_mean;
use crate::util::version;

const MAX_TIMEOUT: u32 = 600;
/// The exit code by which a node reports a timeout, so no site check can expect it.
const TIMED_OUT: i32 = 254;
const KINDS_OF_DATA: [&str; 4] = ["runtime", "kubelet", "etcd", "download"];
const KEYS_OF_AN_ENTRY: [&str; 16] = [
    "carried",
    "usual_tag",
    "enabled",
    "groups",
    "container",
    "repo",
    "tag",
    "sha256",
    "url",
    "dest",
    "checksum",
    "username",
    "password",
    "like",
    "if_role",
    "later",
];

pub struct Mistake {
    pub path: Vec<String>,
    pub cause: String,
}

type Checked = Result<(), Mistake>;

impl Mistake {
    pub fn at(path: &[&str], cause: impl Into<String>) -> Self {
        Self { path: path.iter().map(|step| (*step).to_owned()).collect(), cause: cause.into() }
    }
}

/// Keys and types are judged after merging, so that a profile can change one field of an inherited entry.
pub fn typed(whole: &Value) -> Result<Profile, Mistake> {
    serde_path_to_error::deserialize(whole).map_err(|error| {
        let path = error.path().iter().filter_map(|segment| match segment {
            Segment::Map { key } => Some(key.clone()),
            Segment::Seq { index } => Some(index.to_string()),
            Segment::Enum { .. } | Segment::Unknown => None,
        });
        Mistake { path: path.collect(), cause: reworded(&error.inner().to_string()) }
    })
}

fn reworded(cause: &str) -> String {
    let quoted: Vec<&str> = cause.split('`').skip(1).step_by(2).collect();
    match (cause.split(" `").next(), &quoted[..]) {
        (Some("unknown field"), [typed, known @ ..]) => unknown("key", typed, known),
        (Some("unknown variant"), [typed, known @ ..]) => unknown("value", typed, known),
        (Some("missing field"), [key]) => format!("the key \"{key}\" is missing"),
        _ if cause.starts_with("regex parse error") => {
            format!("not a regular expression: {}", cause.rsplit("error: ").next().unwrap_or(cause))
        }
        _ => match cause.rsplit_once(", expected ") {
            Some((_, "a string")) if !quoted.is_empty() => "expected text; put the value in quotes".into(),
            Some((_, "a string")) => "expected text".into(),
            Some((_, "a sequence")) => "expected a list, such as [a, b]".into(),
            Some((_, "a boolean")) => "expected true or false".into(),
            Some((_, "u32" | "u64" | "i32")) => "expected a whole number, without quotes or a unit".into(),
            Some((_, wanted)) if wanted.starts_with("struct ") || wanted == "a map" => "expected a map of keys".into(),
            _ => cause.to_owned(),
        },
    }
}

fn unknown(kind: &str, typed: &str, known: &[&str]) -> String {
    match did_you_mean(typed, known.iter().copied()) {
        hint if hint.is_empty() => format!("unknown {kind} \"{typed}\" (known: {})", known.join(", ")),
        hint => format!("unknown {kind} \"{typed}\"{hint}"),
    }
}

fn ensure(holds: bool, path: &[&str], cause: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(Mistake::at(path, cause())) }
}

fn ensure_known(kind: &str, name: &str, known: &[&str], path: &[&str]) -> Checked {
    ensure(known.contains(&name), path, || unknown(kind, name, known))
}

fn keys<'a>(keys: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
    keys.map(String::as_str).collect()
}

/// Every name must name something, and nothing new may go unused: a slip would otherwise be passed over in silence.
pub fn references(profile: &Profile, parent: &Profile, check_ids: &[&str]) -> Checked {
    roles(profile, parent)?;
    settings(profile, parent)?;
    site_checks(profile)?;
    levels(profile, check_ids)?;
    requirements(profile)?;
    for (words, check) in &profile.tasks.judged_by {
        ensure_known("check", check, check_ids, &["tasks", "judged_by", words])?;
    }
    templates(profile)
}

fn roles(profile: &Profile, parent: &Profile) -> Checked {
    let mut uses: Vec<(&String, Vec<&str>)> = Vec::new();
    for (name, port) in profile.port_rules() {
        ensure(!port.roles.is_empty(), &["ports", name, "roles"], || "name the roles that listen".into())?;
        uses.extend(port.roles.iter().map(|role| (role, vec!["ports", name, "roles"])));
        uses.extend(port.from.iter().map(|role| (role, vec!["ports", name, "from"])));
    }
    for (name, site) in &profile.site_checks {
        uses.extend(site.roles.iter().map(|role| (role, vec!["site_checks", name, "roles"])));
    }
    for (name, edit) in &profile.requirements.edits {
        uses.extend(edit.roles.iter().map(|role| (role, vec!["requirements", "edits", name, "roles"])));
    }
    for (name, need) in profile.bundle.needs.iter().filter_map(|(name, need)| Some((name, need.as_ref()?))) {
        uses.extend(need.roles.iter().map(|role| (role, vec!["bundle", "needs", name, "roles"])));
    }
    for (name, need) in &profile.requirements.needs {
        uses.extend(need.roles.iter().map(|role| (role, vec!["requirements", "needs", name, "roles"])));
    }
    uses.extend(profile.role_conditions.keys().map(|role| (role, vec!["role_conditions", role])));
    uses.extend(profile.tasks.groups.keys().map(|role| (role, vec!["tasks", "groups", role])));
    for (role, fallback) in &profile.role_fallbacks {
        uses.extend([role, fallback].map(|named| (named, vec!["role_fallbacks", role])));
    }
    for (key, by_role) in [("cpus", &profile.requirements.cpus), ("memory_mib", &profile.requirements.memory_mib)] {
        uses.extend(by_role.keys().map(|role| (role, vec!["requirements", key, role])));
    }
    let (known, inherited) = (keys(profile.roles.keys()), keys(parent.roles.keys()));
    uses.iter().try_for_each(|(role, path)| ensure_known("role", role, &known, path))?;
    known.iter().try_for_each(|role| {
        ensure(inherited.contains(role) || uses.iter().any(|(used, _)| used == role), &["roles", role], || {
            format!("no port or site check uses this new role{}", did_you_mean(role, inherited.iter().copied()))
        })
    })
}

fn settings(profile: &Profile, parent: &Profile) -> Checked {
    let mut uses: Vec<(&String, Vec<&str>)> = Vec::new();
    for (name, port) in profile.port_rules() {
        match &port.port {
            None => ensure(port.moved_by.is_some(), &["ports", name], || "the key \"port\" is missing".into())?,
            Some(PortNumber::Fixed(number)) => {
                ensure(*number != 0, &["ports", name, "port"], || "0 is no port".into())?
            }
            Some(PortNumber::Setting(setting)) => {
                let path = vec!["ports", name, "port"];
                ensure(setting.parse::<u16>().is_err(), &path, || "write the number without quotes".into())?;
                uses.push((setting, path));
            }
        }
        uses.extend(port.when.keys().map(|setting| (setting, vec!["ports", name, "when", setting])));
    }
    let (known, inherited) = (keys(profile.settings.keys()), keys(parent.settings.keys()));
    uses.iter().try_for_each(|(setting, path)| ensure_known("setting", setting, &known, path))?;
    let mut unused = known.iter().filter(|name| !uses.iter().any(|(used, _)| used == name));
    unused.try_for_each(|name| ensure_known("setting", name, &inherited, &["settings", name]))
}

fn ensure_plain_name(name: &str, path: &[&str]) -> Checked {
    let is_plain = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    ensure(is_plain, path, || "a name may hold only letters, digits, - and _".into())
}

fn site_checks(profile: &Profile) -> Checked {
    for (name, site) in &profile.site_checks {
        ensure_plain_name(name, &["site_checks", name])?;
        for (key, text) in [("title", &site.title), ("command", &site.command), ("remedy", &site.remedy)] {
            ensure(!text.trim().is_empty(), &["site_checks", name, key], || "it is empty".into())?;
        }
        let is_bounded = site.timeout.is_none_or(|seconds| (1..=MAX_TIMEOUT).contains(&seconds));
        ensure(is_bounded, &["site_checks", name, "timeout"], || format!("give 1 to {MAX_TIMEOUT} seconds"))?;

        let is_code = site.expect_exit.is_none_or(|code| (0..=255).contains(&code) && code != TIMED_OUT);
        ensure(is_code, &["site_checks", name, "expect_exit"], || "give a code from 0 to 253, or 255".into())?;
    }
    Ok(())
}

fn levels(profile: &Profile, check_ids: &[&str]) -> Checked {
    let site_ids: Vec<String> = profile.site_checks.keys().map(|name| format!("site.{name}")).collect();
    let ids: Vec<&str> = check_ids.iter().copied().chain(keys(site_ids.iter())).collect();
    profile.levels.keys().try_for_each(|term| {
        selection::ensure_known(term, ids.iter().copied()).map_err(|cause| Mistake::at(&["levels", term], cause))
    })
}

fn requirements(profile: &Profile) -> Checked {
    let needs = &profile.requirements;
    for kind in needs.disk_gib.keys().filter(|kind| !Path::new(kind).is_absolute()) {
        ensure_known("kind of data or absolute path", kind, &KINDS_OF_DATA, &["requirements", "disk_gib", kind])?;
    }
    for (position, path) in needs.leftovers.iter().enumerate() {
        let place = ["requirements", "leftovers", &position.to_string()];
        ensure(Path::new(path).is_absolute(), &place, || format!("\"{path}\" is not an absolute path"))?;
    }
    let versions = [
        (&needs.min_kernel, "min_kernel"),
        (&needs.min_python, "min_python"),
        (&needs.min_ansible, "min_ansible"),
        (&needs.advised_python, "advised_python"),
        (&needs.cluster.min_version, "cluster.min_version"),
        (&needs.cluster.max_version, "cluster.max_version"),
        (&needs.cluster.min_helm, "cluster.min_helm"),
        (&needs.cluster.max_helm, "cluster.max_helm"),
    ];
    let bounds = versions.into_iter().filter_map(|(version, key)| Some((version.as_ref()?, key.split('.').collect())));
    let of_distributions = needs.distributions.iter().map(|(id, version)| (version, vec!["distributions", id]));
    bounds.chain(of_distributions).try_for_each(|(version, key)| {
        let path = [vec!["requirements"], key].concat();
        ensure(!version::numbers(version).is_empty(), &path, || format!("\"{version}\" is not a version"))
    })
}

fn templates(profile: &Profile) -> Checked {
    let jinja = Environment::new();
    let judged = |compiled: Result<(), minijinja::Error>, path: &[&str]| {
        compiled.map_err(|error| Mistake::at(path, format!("not valid Jinja: {}", error.detail().unwrap_or("syntax"))))
    };
    let template =
        |text: Option<&str>, path: &[&str]| judged(jinja.template_from_str(text.unwrap_or_default()).map(drop), path);
    let condition = |text: Option<&String>, path: &[&str]| {
        text.map_or(Ok(()), |text| judged(jinja.compile_expression_owned(text.clone()).map(drop), path))
    };
    for (name, value) in &profile.defaults {
        template(value.as_str(), &["defaults", name])?;
    }
    for (name, setting) in &profile.settings {
        template(setting.default.as_str(), &["settings", name, "default"])?;
    }
    for (name, assert) in &profile.requirements.asserts {
        ensure_plain_name(name, &["requirements", "asserts", name])?;
        let expression = jinja.compile_expression_owned(assert.that.clone());
        judged(expression.map(drop), &["requirements", "asserts", name, "that"])?;
        template(Some(&assert.message), &["requirements", "asserts", name, "message"])?;
        condition(assert.warn_if.as_ref(), &["requirements", "asserts", name, "warn_if"])?;
    }
    for (name, port) in profile.port_rules() {
        condition(port.condition.as_ref(), &["ports", name, "if"])?;
    }
    for (name, edit) in &profile.requirements.edits {
        condition(edit.condition.as_ref(), &["requirements", "edits", name, "if"])?;
        template(Some(&edit.path), &["requirements", "edits", name, "path"])?;
    }
    for (name, need) in &profile.requirements.needs {
        condition(Some(&need.items), &["requirements", "needs", name, "items"])?;
        condition(need.repaired_if.as_ref(), &["requirements", "needs", name, "repaired_if"])?;
    }
    for (role, expression) in &profile.role_conditions {
        condition(Some(expression), &["role_conditions", role])?;
    }
    for (name, paths) in &profile.on_node.files {
        paths.iter().try_for_each(|path| template(Some(path), &["on_node", "files", name]))?;
    }
    for (pattern, value) in &profile.requirements.filled_in {
        template(value.as_str(), &["requirements", "filled_in", pattern])?;
    }
    let supply = &profile.supply;
    for (section, entries) in [("without_tree", &supply.without_tree), ("further", &supply.further)] {
        for (name, (key, value)) in entries.iter().flat_map(|(name, entry)| entry.iter().map(move |it| (name, it))) {
            ensure_known("key", key, &KEYS_OF_AN_ENTRY, &["supply", section, name, key])?;
            template(value.as_str(), &["supply", section, name, key])?;
        }
    }
    for (switch, options) in &profile.requirements.switches {
        let mut variables = options.iter().chain([switch]);
        variables.try_for_each(|variable| condition(Some(variable), &["requirements", "switches", switch]))?;
    }
    Ok(())
}
