//! Replays the facts that `vagrant/prove` saved before each real install, and holds the verdict against how that ended.

mod common;

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

#[derive(Deserialize)]
struct Outcome {
    verdict: Verdict,
    install: Install,
    unfit: String,
    exception: String,
}

#[derive(Deserialize)]
struct Verdict {
    ready: bool,
    blocking: Vec<String>,
}

#[derive(Deserialize)]
struct Install {
    works: bool,
    sign: String,
}

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn trials() -> Vec<(String, Outcome)> {
    let read = |entry: std::io::Result<fs::DirEntry>| {
        let path = entry.unwrap().path();
        let name = path.file_name()?.to_str()?.strip_suffix(".outcome.json")?;
        Some((name.to_owned(), serde_json::from_slice(&fs::read(&path).unwrap()).unwrap()))
    };
    fs::read_dir(in_checkout("tests/data/trials")).unwrap().filter_map(read).collect()
}

fn blocking_checks(name: &str) -> Vec<String> {
    let mut replay = common::gapcheck(in_checkout("tests/data/trials"));
    let run = replay.args(["replay", &format!("{name}.facts.json"), "--json", "-"]).output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&run.stdout)
        .unwrap_or_else(|_| panic!("{name} does not replay: {}", String::from_utf8_lossy(&run.stderr)));
    let blocking =
        report["results"].as_array().unwrap().iter().filter(|it| it["status"] == "fail" || it["status"] == "error");
    let mut checks: Vec<String> = blocking.map(|it| it["check"].as_str().unwrap().to_owned()).collect();
    checks.sort();
    checks.dedup();
    assert_eq!(run.status.code(), Some(i32::from(!checks.is_empty())), "{name}");
    checks
}

#[test]
fn ready_is_said_exactly_before_the_installs_that_worked() {
    let mut wrong = Vec::new();
    for (name, Outcome { verdict, install, unfit, exception }) in trials() {
        let blocking = blocking_checks(&name);
        let is_explained = !exception.is_empty() || (install.works && !unfit.is_empty());
        if blocking.is_empty() != install.works && !is_explained {
            wrong.push(format!("{name}: blocked by {blocking:?}, and the install: {} {}", install.works, install.sign));
        } else if blocking != verdict.blocking {
            // The right verdict for another reason may be an accident.
            wrong.push(format!("{name}: blocked by {blocking:?}, and in the trial by {:?}", verdict.blocking));
        }
    }
    assert!(wrong.is_empty(), "{}\n\nTo ask again: vagrant/prove --results tests/data/trials NAME", wrong.join("\n"));
}

#[test]
fn the_docs_give_the_matrix_and_name_each_disagreement() {
    let (trials, docs) = (trials(), fs::read_to_string(in_checkout("docs/trials.md")).unwrap());
    assert!(trials.len() >= 40, "only {} outcomes are saved", trials.len());
    for (label, ready) in [("READY", true), ("NOT READY", false)] {
        let count =
            |works| trials.iter().filter(|(_, it)| (it.verdict.ready, it.install.works) == (ready, works)).count();
        let row = format!("| {label} | {} | {} |", count(true), count(false));
        assert!(docs.contains(&row), "docs/trials.md lacks the row {row}");
    }
    for (name, _) in trials.iter().filter(|(_, it)| it.verdict.ready != it.install.works) {
        assert!(docs.contains(&format!("`{name}`")), "docs/trials.md does not explain {name}");
    }
}
