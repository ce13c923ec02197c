//! Finds a profile, built in or in a file, and applies `extends`.

mod outline;
mod source;
#[cfg(test)]
mod tests;
mod validate;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Map, Value};
use source::Source;
use validate::Mistake;

use super::profile::{Profile, SettingSource};
use super::requirements::{Assert, Edit, Requirements};
use crate::input::Input;
use crate::util::suggest::did_you_mean;

pub const DEFAULT: &str = "kubernetes";
const FORMAT: u64 = 1;
const NOT_INHERITED: [&str; 3] = ["name", "description", "recognised_by"];
/// The maps from which a null takes an inherited entry.
const REMOVABLE: [&str; 15] = [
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
pub const BUILT_IN: [(&str, &str); 6] = [
    ("kubernetes", include_str!("../../../checks/profiles/kubernetes.yaml")),
    ("kubespray", include_str!("../../../checks/profiles/kubespray.yaml")),
    ("kubesphere", include_str!("../../../checks/profiles/kubesphere.yaml")),
    ("kubeasz", include_str!("../../../checks/profiles/kubeasz.yaml")),
    ("choerodon", include_str!("../../../checks/profiles/choerodon.yaml")),
    ("tos", include_str!("../../../checks/profiles/tos.yaml")),
];

/// `name` is a built-in profile or a path. `check_ids` are those that `levels` may name.
pub fn load(name: &str, check_ids: &[&str]) -> Result<Profile> {
    let source = find(name, Path::new("")).map_err(anyhow::Error::msg)?;
    let (_, mut profile) = resolve(&source, check_ids, &mut Vec::new())?;
    let Requirements { asserts, switches, edits, .. } = &mut profile.requirements;
    asserts.extend(switches.iter().map(|(switch, options)| (switch.clone(), Assert::of_switch(switch, options))));
    let of_asserts = asserts.iter().map(|(name, assert)| (Assert::setting(name), assert.template()));
    let of_edits = edits.iter().filter_map(|(name, edit)| Some((Edit::setting(name), edit.template()?)));
    for (name, template) in of_asserts.chain(of_edits) {
        profile.settings.insert(name, SettingSource { default: template.into(), ..SettingSource::default() });
    }
    Ok(profile)
}

/// The built-in profile that this input seems to be written for.
pub fn recognise(input: &dyn Input) -> Option<&'static str> {
    let names = input.signs();
    let fits = |text: &str| {
        let own: Value = serde_yaml::from_str(text).unwrap_or_default();
        let signs = own.get("recognised_by").and_then(Value::as_array);
        signs.into_iter().flatten().filter_map(Value::as_str).any(|sign| names.contains(sign))
    };
    BUILT_IN[1..].iter().rev().find(|(_, text)| fits(text)).map(|(name, _)| *name)
}

fn find(name: &str, folder: &Path) -> Result<Source, String> {
    if let Some((name, text)) = BUILT_IN.iter().find(|(built_in, _)| *built_in == name) {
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
