//! systemd's units and environment files: how a daemon is started, and the variables that bear on a check.

use std::borrow::Cow;
use std::collections::HashSet;

use regex::regex;

use super::{arguments, lines};
use crate::facts::Readings;
use crate::facts::runtime::unit::{assignments, joined_lines, words};
use crate::util::credentials;
use crate::util::secret::MASK;

const READ: [&str; 4] = ["PATH", "DOCKER_DRIVER", "SSL_CERT_FILE", "SSL_CERT_DIR"];

/// The variables that give the value of a flag which is read.
pub fn variables_in_use(readings: &Readings) -> HashSet<String> {
    let units = readings.items.iter().filter(|(key, _)| key.starts_with("file:") && key.contains("/systemd/system/"));
    let lines = units.flat_map(|(_, unit)| joined_lines(&unit.text)).filter(|line| line.starts_with("ExecStart"));
    lines.flat_map(|line| variables_of_read_flags(&line)).collect()
}

/// Without those in the login or the query of an address.
fn variables_of_read_flags(command: &str) -> Vec<String> {
    let mut names = Vec::new();
    // A word that starts with a dash is the next flag, and not the value of a switch.
    for flag in regex!(r#"-([\w-]+)(?:=|\s+)(["']?[^\s"'-]\S*)"#).captures_iter(command) {
        if arguments::is_read_flag(flag[1].trim_matches('-')) {
            let text = credentials::removed(&flag[2]);
            names.extend(regex!(r"\$\{?(\w+)").captures_iter(&text).map(|found| found[1].to_owned()));
        }
    }
    names
}

fn value(name: &str, text: &str, in_use: &HashSet<String>) -> String {
    if name.to_lowercase().ends_with("_proxy") {
        credentials::masked_proxy(text).into_owned()
    } else if text.trim_start().starts_with('-') {
        arguments::in_text(text)
    } else if text.is_empty() || READ.contains(&name) || in_use.contains(name) {
        text.to_owned()
    } else {
        MASK.to_owned()
    }
}

fn is_name(name: &str) -> bool {
    regex!(r"^(export )?[A-Za-z_]\w*$").is_match(name)
}

pub fn unit(text: &str, in_use: &HashSet<String>) -> String {
    let keep = |line: String| {
        let Some((key, list)) = line.split_once('=') else { return line.starts_with('[').then_some(line) };
        let assignment = |word: String| {
            let (name, text) = word.split_once('=').filter(|(name, _)| is_name(name))?;
            Some(format!("\"{name}={}\"", value(name, text, in_use)))
        };
        match key.trim() {
            "EnvironmentFile" => Some(line),
            "ExecStart" => Some(format!("ExecStart={}", arguments::in_text(list))),
            "Environment" if list.trim().is_empty() => Some(line),
            "Environment" => {
                let kept: Vec<String> = words(list).into_iter().filter_map(assignment).collect();
                (!kept.is_empty()).then(|| format!("Environment={}", kept.join(" ")))
            }
            _ => None,
        }
    };
    // An empty unit is a masked one.
    let start = if text.trim().is_empty() { "\n" } else { lines::NOTHING };
    joined_lines(text).map(Cow::into_owned).filter_map(keep).fold(start.to_owned(), |all, line| all + &line + "\n")
}

pub fn environment_file(text: &str, in_use: &HashSet<String>) -> String {
    let named = assignments(text).into_iter().filter(|(name, _)| is_name(name));
    named.map(|(name, text)| format!("{name}=\"{}\"\n", value(&name, &text, in_use))).collect()
}

pub fn process_environment(text: &str) -> String {
    lines::each(text, |line| {
        let (name, text) = line.split_once('=')?;
        Some(format!("{name}={}", value(name, text, &HashSet::new())))
    })
}
