//! Replays what `vagrant/test --record` saved on a real kernel, and expects the verdicts that the real tools gave there.

mod common;

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde::Deserialize;

/// `NAME.verdicts.json`, beside the saved facts in `NAME.json`.
#[derive(Deserialize)]
struct Recording {
    exit: i32,
    verdicts: Vec<Expected>,
}

#[derive(Deserialize)]
struct Expected {
    host: String,
    check: String,
    status: String,
    /// A pattern for the message and evidence.
    says: String,
    tool: serde_json::Value,
}

#[derive(Deserialize)]
struct Report {
    results: Vec<Outcome>,
}

#[derive(Debug, Deserialize)]
struct Outcome {
    host: String,
    check: String,
    status: String,
    message: String,
    evidence: Vec<String>,
}

fn saved_facts() -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/vm")).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| !path.to_string_lossy().ends_with(".verdicts.json")).collect()
}

fn disagreements(facts: &Path) -> Vec<String> {
    let name = facts.file_stem().unwrap().display();
    let recording: Recording =
        serde_json::from_slice(&fs::read(facts.with_extension("verdicts.json")).unwrap()).unwrap();
    assert!(!recording.verdicts.is_empty(), "{name} expects nothing");
    let run =
        common::gapcheck(facts.parent().unwrap()).arg("replay").arg(facts).args(["--json", "-"]).output().unwrap();
    let Ok(report) = serde_json::from_slice::<Report>(&run.stdout) else {
        return vec![format!("{name} does not replay: {}", String::from_utf8_lossy(&run.stderr))];
    };
    let mut found = Vec::new();
    if run.status.code() != Some(recording.exit) {
        let blocking: Vec<_> = report.results.iter().filter(|it| it.status == "fail" || it.status == "error").collect();
        found.push(format!("{name}: expected exit code {}, got {}: {blocking:#?}", recording.exit, run.status));
    }
    for Expected { host, check, status, says, tool } in recording.verdicts {
        let outcome = report.results.iter().find(|it| it.host == host && it.check == check);
        let words = outcome.map(|it| format!("{} {}", it.message, it.evidence.join(" "))).unwrap_or_default();
        if outcome.is_none_or(|it| it.status != status) || !Regex::new(&says).unwrap().is_match(&words) {
            found.push(format!(
                "{name}: expected {check} to {status} with /{says}/, since {tool:#}, but got {outcome:#?}"
            ));
        }
    }
    found
}

#[test]
fn verdicts_agree_with_the_real_tools() {
    let recordings = saved_facts();
    assert!(recordings.iter().any(|path| path.ends_with("clean.json")), "the recordings are missing");
    let found: Vec<String> = recordings.iter().flat_map(|facts| disagreements(facts)).collect();
    assert!(found.is_empty(), "{}\n\nIf a probe has changed, run: vagrant/test --record", found.join("\n\n"));
}
