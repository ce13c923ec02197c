//! The command that would confirm a cause.

use super::catalogue::{CATALOGUE, Installer, Need, Symptom};

const DEFAULT_PROFILE: &str = "kubernetes";

/// Not limited to the hosts in the log: paths, clocks and drift are judged between nodes.
pub fn command(symptom: &Symptom, shown: Option<&Installer>) -> String {
    let usual = || CATALOGUE.installers.iter().find(|known| Some(&known.profile) == symptom.profile.as_ref());
    let installer = shown.or_else(usual);
    let input = match installer {
        None => "-i INVENTORY".to_owned(),
        Some(Installer { profile, files, .. }) if files.is_empty() => format!("-i INVENTORY --profile {profile}"),
        Some(Installer { files, .. }) => format!("-i {}", files.join(" -i ")),
    };
    let profile = installer.map_or(DEFAULT_PROFILE, |installer| &installer.profile);
    let needed = CATALOGUE.needs.iter().filter(|need| applies(need, symptom, profile)).map(|need| &need.argument);
    let start = format!("gapcheck check --only {} {input}", symptom.checks.join(","));
    needed.chain(&symptom.argument).fold(start, |command, argument| command + " " + argument)
}

fn applies(need: &Need, symptom: &Symptom, profile: &str) -> bool {
    let named = |id: &String| need.checks.iter().any(|name| name == id || id.split('.').next() == Some(name));
    let considered = if need.leading { 1 } else { usize::MAX };
    symptom.checks.iter().take(considered).any(named)
        && (need.profiles.is_empty() || need.profiles.iter().any(|name| name == profile))
}
