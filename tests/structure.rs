//! The shape that docs/architecture.md describes, held against the source.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::regex;

/// In the order in which data flows. A module may use only those before it; the ones not listed come first.
const LAYERS: [&str; 15] = [
    "facts",
    "verdict",
    "inventory",
    "transport",
    "access",
    "plan",
    "probe",
    "control",
    "collect",
    "rehearsal",
    "snapshot",
    "checks",
    "results",
    "report",
    "cli",
];

struct Source {
    /// Below `src`.
    path: PathBuf,
    /// Without its tests.
    code: String,
}

impl Source {
    /// The folder or file at this depth.
    fn module(&self, depth: usize) -> &str {
        self.path.iter().nth(depth).map_or("", |name| name.to_str().unwrap().trim_end_matches(".rs"))
    }

    /// The modules of which `prefix::` is followed by a name or by a list of names.
    fn uses(&self, prefix: &str) -> Vec<&str> {
        let paths = self.code.split(prefix).skip(1).filter_map(|rest| rest.strip_prefix("::"));
        let named = paths.flat_map(|rest| match rest.strip_prefix('{') {
            Some(list) => list.split('}').next().unwrap().split(',').collect(),
            None => vec![rest],
        });
        named.filter_map(|path| Some(regex!(r"^\w+").find(path.trim_start())?.as_str())).collect()
    }
}

fn sources() -> Vec<Source> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut unread, mut sources) = (vec![root.clone()], Vec::new());
    while let Some(path) = unread.pop() {
        let name = path.file_stem().unwrap().to_str().unwrap();
        if ["tests", "testing", "samples", "recorded", "properties", "fuzzing"].contains(&name) {
            continue;
        } else if path.is_dir() {
            unread.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.split("\nmod tests {").next().unwrap().to_owned();
            sources.push(Source { path: path.strip_prefix(&root).unwrap().to_owned(), code });
        }
    }
    assert!(LAYERS.iter().all(|layer| sources.iter().any(|source| source.module(0) == *layer)));
    sources
}

#[test]
fn no_import_runs_against_the_flow_of_data() {
    let rank = |module: &str| LAYERS.iter().position(|layer| *layer == module);
    for source in sources() {
        for used in source.uses("crate") {
            assert!(rank(used) <= rank(source.module(0)), "{:?} uses {used}", source.path);
        }
    }
}

#[test]
fn topics_meet_only_in_shared() {
    let sources = sources();
    let in_folders = || sources.iter().filter(|source| source.module(0) == "checks" && !source.module(2).is_empty());
    let topics: BTreeSet<&str> = in_folders().map(|source| source.module(1)).filter(|name| *name != "shared").collect();
    // `fleet.drift` compares what other topics read.
    for source in in_folders().filter(|source| source.module(1) != "fleet") {
        let siblings = if source.module(2) == "mod" { source.uses("super") } else { Vec::new() };
        for used in source.uses("crate::checks").into_iter().chain(siblings) {
            assert!(used == source.module(1) || !topics.contains(used), "{:?} uses {used}", source.path);
        }
    }
}

#[test]
fn checks_reach_for_no_file_process_socket_or_clock() {
    for source in sources().iter().filter(|source| source.module(0) == "checks") {
        let reach = regex!(r"std::(fs|process|env|time|thread)\b|\b(TcpStream|UdpSocket|nix::)").find(&source.code);
        assert_eq!(reach.map(|found| found.as_str()), None, "in {:?}", source.path);
    }
}

/// A mistyped id would silently never be selected, or never block.
#[test]
fn every_check_that_the_code_names_exists() {
    let listing = Command::new(env!("CARGO_BIN_EXE_gapcheck")).arg("checks").output().unwrap().stdout;
    let listing = String::from_utf8(listing).unwrap();
    let ids: Vec<&str> = listing.lines().filter_map(|line| line.split(' ').next()).collect();
    let mut named = 0;
    for source in sources() {
        for found in regex!(r#""(([a-z]+)\.[a-z]+)""#).captures_iter(&source.code) {
            let is_of_a_topic = !["docker.io", "swap.target"].contains(&&found[1])
                && ids.iter().any(|id| id.split('.').next() == Some(&found[2]));
            assert!(!is_of_a_topic || ids.contains(&&found[1]), "{:?} names {}", source.path, &found[1]);
            named += usize::from(is_of_a_topic);
        }
    }
    assert!(named > ids.len());
}
