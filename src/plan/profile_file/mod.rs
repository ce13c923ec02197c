//! Finds a profile, built in or in a file, and applies `extends`.

mod outline;
mod source;
#[cfg(test)]
mod tests;
mod validate;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Map, Value};
use source::Source;
use validate::Mistake;

use wildmatch::WildMatch;

use super::on_node;
use super::profile::{Profile, SettingSource};
use super::requirements::{Assert, Edit, NodeNeed, Requirements};
use crate::input::Input;
use crate::util::suggest::did_you_mean;

pub const DEFAULT: &str = "kubernetes";
const FORMAT: u64 = 1;
const NOT_INHERITED: [&str; 4] = ["name", "description", "recognised_by", "selected_by"];
/// The maps from which a null takes an inherited entry.
const REMOVABLE: [&str; 18] = [
    "/on_node/files",
    "/role_conditions",
    "/requirements/needs",
    "/supply/further",
    "/supply/without_tree",
    "/supply/packages/installs",
    "/supply/packages/pins",
    "/supply/packages/repositories",
    "/site_checks",
    "/role_fallbacks",
    "/requirements/asserts",
    "/requirements/switches",
    "/requirements/filled_in",
    "/requirements/edits",
    "/requirements/distributions",
    "/requirements/cpus",
    "/requirements/memory_mib",
    "/requirements/disk_gib",
];

/// The most general come first.
pub const BUILT_IN: [(&str, &str); 13] = [
    ("kubernetes", include_str!("../../../checks/profiles/kubernetes.yaml")),
    ("kubespray", include_str!("../../../checks/profiles/kubespray.yaml")),
    ("kubesphere", include_str!("../../../checks/profiles/kubesphere.yaml")),
    ("kubeasz", include_str!("../../../checks/profiles/kubeasz.yaml")),
    ("choerodon", include_str!("../../../checks/profiles/choerodon.yaml")),
    ("tos", include_str!("../../../checks/profiles/tos.yaml")),
    ("k3s", include_str!("../../../checks/profiles/k3s.yaml")),
    ("rke2-lablabs", include_str!("../../../checks/profiles/rke2-lablabs.yaml")),
    ("rke2", include_str!("../../../checks/profiles/rke2.yaml")),
    ("kubekey", include_str!("../../../checks/profiles/kubekey.yaml")),
    ("kubekey4", include_str!("../../../checks/profiles/kubekey4.yaml")),
    ("sealos", include_str!("../../../checks/profiles/sealos.yaml")),
    ("k0s", include_str!("../../../checks/profiles/k0s.yaml")),
];
/// Parts that several of those extend, and that are no installer's profile.
const BASES: [(&str, &str); 3] = [
    ("base-own-file", include_str!("../../../checks/profiles/base-own-file.yaml")),
    ("base-rancher", include_str!("../../../checks/profiles/base-rancher.yaml")),
    ("base-rke2", include_str!("../../../checks/profiles/base-rke2.yaml")),
];

/// `name` is a built-in profile or a path. `check_ids` are those that `levels` may name.
pub fn load(name: &str, check_ids: &[&str]) -> Result<Profile> {
    let source = find(name, Path::new("")).map_err(anyhow::Error::msg)?;
    let (_, mut profile) = resolve(&source, check_ids, &mut Vec::new())?;
    let Requirements { asserts, switches, edits, needs, .. } = &mut profile.requirements;
    asserts.extend(switches.iter().map(|(switch, options)| (switch.clone(), Assert::of_switch(switch, options))));
    let of_asserts = asserts.iter().map(|(name, assert)| (Assert::setting(name), assert.template()));
    let of_edits = edits.iter().filter_map(|(name, edit)| Some((Edit::setting(name), edit.template()?)));
    let of_needs = needs.iter().flat_map(|(name, need)| NodeNeed::settings(name).into_iter().zip(need.templates()));
    let templates = of_asserts.chain(of_edits).chain(of_needs).map(|(name, template)| (name, template.into()));
    let of_files =
        profile.on_node.files.iter().map(|(name, paths)| (on_node::Rules::setting(name), paths.clone().into()));
    for (name, default) in templates.chain(of_files) {
        profile.settings.insert(name, SettingSource { default, ..SettingSource::default() });
    }
    Ok(profile)
}

/// The built-in profile that an input seems to be written for.
pub enum Recognised {
    /// The default profile reads it rightly too.
    Hinted(&'static str),
    /// With the sign that gave it away.
    Selected(&'static str, String),
}

pub fn recognise(input: &dyn Input) -> Option<Recognised> {
    let names = BTreeSet::from_iter(input.signs());
    let find = |key: &str| {
        BUILT_IN[1..].iter().rev().find_map(|(profile, text)| {
            // Parsing every profile in full would cost each run some milliseconds.
            let list = text.split_once(&format!("\n{key}: "))?.1.split_inclusive(']').next()?;
            let signs: Vec<String> = serde_yaml::from_str(list).ok()?;
            let fitting = |sign: &String| names.iter().find(|name| WildMatch::new(sign).matches(name));
            Some((*profile, signs.iter().find_map(fitting)?.clone()))
        })
    };
    let selected = find("selected_by").map(|(profile, sign)| Recognised::Selected(profile, sign));
    selected.or_else(|| find("recognised_by").map(|(profile, _)| Recognised::Hinted(profile)))
}

fn find(name: &str, folder: &Path) -> Result<Source, String> {
    if let Some((name, text)) = BUILT_IN.iter().chain(&BASES).find(|(built_in, _)| *built_in == name) {
        return Ok(Source::built_in(name, text));
    }
    let path = folder.join(name);
    if name.is_empty() || !path.exists() {
        let names = BUILT_IN.map(|(name, _)| name);
        let hint = Some(did_you_mean(name, names)).filter(|hint| !hint.is_empty());
        let hint = hint.unwrap_or_else(|| format!(" (built in: {})", names.join(", ")));
        return Err(format!("no profile or file \"{name}\"{hint}"));
    }
    Source::read(&path)
}

/// The profile with all that it inherits, as data and typed. `chain` holds the files that extend it.
fn resolve(source: &Source, check_ids: &[&str], chain: &mut Vec<PathBuf>) -> Result<(Value, Profile)> {
    let mut own = source.parse()?;
    ensure_format(&own).map_err(|mistake| source.blame(mistake))?;
    let (mut whole, parent) = match parent_of(source, &own, chain).map_err(|mistake| source.blame(mistake))? {
        Some(parent) => resolve(&parent, check_ids, chain)?,
        None => (Value::Null, Profile::default()),
    };
    if let Some(inherited) = whole.as_object_mut() {
        inherited.retain(|key, _| !NOT_INHERITED.contains(&key.as_str()));
    }
    // A heading with nothing under it changes nothing.
    own.retain(|_, section| !section.is_null());
    own.entry("name").or_insert_with(|| source.stem().into());
    let own = Value::from(own);
    overlay(&mut whole, own.clone());
    for pointer in REMOVABLE {
        if let Some(Value::Object(entries)) = whole.pointer_mut(pointer) {
            entries.retain(|_, entry| !entry.is_null());
        }
    }
    let mut profile = validate::typed(&whole).map_err(|mistake| source.blame(mistake))?;
    rank_defaults(&mut profile, &parent, &own);
    if source.path.is_some() {
        validate::references(&profile, &parent, check_ids).map_err(|mistake| source.blame(mistake))?;
    }
    Ok((whole, profile))
}

/// Between a setting's `default` and the `defaults` of its variables, the later profile wins; within one, `defaults`.
fn rank_defaults(profile: &mut Profile, parent: &Profile, own: &Value) {
    for (name, source) in &mut profile.settings {
        source.overrides = match own["settings"][name].get("default") {
            Some(_) => parent.defaults.keys().cloned().collect(),
            None => parent.settings.get(name).map(|inherited| inherited.overrides.clone()).unwrap_or_default(),
        };
        source.overrides.retain(|variable| own["defaults"].get(variable).is_none());
    }
}

fn ensure_format(own: &Map<String, Value>) -> Result<(), Mistake> {
    let cause = match own.get("format") {
        Some(format) if *format == FORMAT => return Ok(()),
        Some(format) if format.as_u64().is_some_and(|format| format > FORMAT) => {
            format!("the profile is written for a later gapcheck; this one reads \"format: {FORMAT}\"")
        }
        Some(format) => format!("{format} is no format number; write \"format: {FORMAT}\""),
        None => return Err(Mistake::at(&[], format!("a profile must have the line \"format: {FORMAT}\""))),
    };
    Err(Mistake::at(&["format"], cause))
}

fn parent_of(source: &Source, own: &Map<String, Value>, chain: &mut Vec<PathBuf>) -> Result<Option<Source>, Mistake> {
    let mistake = |cause| Mistake::at(&["extends"], cause);
    let name = match own.get("extends").unwrap_or(&Value::Null) {
        Value::String(name) => name,
        Value::Null if source.path.is_some() => DEFAULT,
        Value::Null => return Ok(None),
        _ => return Err(mistake("name one profile or file".into())),
    };
    let parent = find(name, source.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))).map_err(mistake)?;
    chain.extend(source.identity());
    match parent.identity() {
        Some(file) if chain.contains(&file) => Err(mistake(format!("{name} leads back here, in a circle"))),
        _ => Ok(Some(parent)),
    }
}

/// Maps merge key by key; anything else is replaced.
fn overlay(base: &mut Value, top: Value) {
    match (base, top) {
        (Value::Object(base), Value::Object(top)) => {
            for (key, value) in top {
                overlay(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, top) => *base = top,
    }
}
