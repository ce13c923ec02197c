//! The shape that docs/architecture.md describes, held against the source.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::{Regex, regex};

/// In the order in which data flows. A module may use only those before it.
const LAYERS: [&str; 16] = [
    "util",
    "model",
    "logs",
    "transport",
    "access",
    "input",
    "plan",
    "facts",
    "control",
    "collect",
    "rehearsal",
    "snapshot",
    "checks",
    "results",
    "report",
    "cli",
];
const FOR_TESTS: [&str; 6] = ["tests", "testing", "samples", "recorded", "properties", "fuzzing"];

type Module = Vec<String>;

/// The code of each module below the crate's root, without its tests and comments.
fn sources() -> BTreeMap<Module, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut unread, mut sources) = (vec![root.clone()], BTreeMap::new());
    while let Some(path) = unread.pop() {
        if FOR_TESTS.iter().chain(&["lib", "main"]).any(|name| path.file_stem().unwrap() == *name) {
            continue;
        } else if path.is_dir() {
            unread.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let code = regex!(r"(?ms)^#\[cfg\(test\)\]\n[^\n]*\{\n.*?^\}$|^\s*//[^\n]*").replace_all(&text, "");
            let relative = path.strip_prefix(&root).unwrap().with_extension("");
            let names = relative.iter().map(|name| name.to_str().unwrap().to_owned());
            sources.insert(names.filter(|name| name != "mod").collect(), code.into_owned());
        }
    }
    sources
}

/// Each path in the code that starts with one of these words, with the lists of a `use` spelt out.
fn paths(code: &str, starts: &Regex) -> Vec<Module> {
    let mut found = Vec::new();
    for path in regex!(r"\b(\w+(?:::\w+)*)::(\{[^;]*\}|\w+)").captures_iter(code).filter(|it| starts.is_match(&it[1])) {
        let ends = path[2].trim_matches(['{', '}']).split(',').map(str::trim).filter(|end| !end.is_empty());
        found.extend(ends.map(|end| path[1].split("::").chain(end.split("::")).map(String::from).collect()));
    }
    found
}

/// Each pair of a module and another whose item it names, also where a parent passes that item on.
fn imports(sources: &BTreeMap<Module, String>) -> BTreeSet<(Module, Module)> {
    let mut imports = BTreeSet::new();
    for (module, code) in sources {
        for path in paths(code, regex!(r"^(crate|super)\b")) {
            let ups = path.iter().take_while(|step| *step == "super").count();
            let base = if ups == 0 { &[] } else { &module[..module.len() - ups] };
            let path = [base, &path[ups.max(1)..]].concat();
            let Some(depth) = (1..=path.len()).rev().find(|depth| sources.contains_key(&path[..*depth])) else {
                continue;
            };
            let mut used = path[..depth].to_vec();
            let uses: String =
                regex!(r"(?m)^(pub\S* )?use [^;]*;").find_iter(&sources[&used]).map(|it| it.as_str()).collect();
            let passed_on = paths(&uses, regex!("")).into_iter().find(|own| own.last() == path.get(depth));
            used.extend(
                passed_on
                    .map(|own| own[0].clone())
                    .filter(|child| sources.contains_key(&[&path[..depth], std::slice::from_ref(child)].concat())),
            );
            imports.insert((module.clone(), used));
        }
    }
    imports
}

/// Each match in the code below this top-level module, as `module: text`.
fn found_in(layer: &str, pattern: &Regex) -> Vec<String> {
    let sources = sources().into_iter().filter(|(module, _)| layer.is_empty() || module[0] == layer);
    let matches = |(module, code): (Module, String)| {
        // A check's documentation is prose.
        let code = regex!(r#"(?s)\bdoc: "(?:[^"\\]|\\.)*""#).replace_all(&code, "");
        pattern.find_iter(&code).map(|found| format!("{}: {}", module.join("::"), found.as_str())).collect::<Vec<_>>()
    };
    sources.flat_map(matches).collect()
}

#[test]
fn no_import_runs_against_the_flow_of_data() {
    let sources = sources();
    let tops: BTreeSet<&str> = sources.keys().map(|module| module[0].as_str()).collect();
    assert_eq!(tops, LAYERS.into());
    let rank = |module: &Module| LAYERS.iter().position(|layer| *layer == module[0]);
    let against: Vec<_> = imports(&sources).into_iter().filter(|(user, used)| rank(used) > rank(user)).collect();
    assert_eq!(against, []);
}

#[test]
fn no_siblings_import_each_other_in_a_circle() {
    let mut edges = BTreeSet::new();
    for (user, used) in imports(&sources()) {
        if let Some(parting) = user.iter().zip(&used).position(|(one, other)| one != other) {
            edges.insert((user[..=parting].join("::"), used[..=parting].join("::")));
        }
    }
    assert!(edges.contains(&("results::judging".into(), "results::verdict".into())), "imports are not understood");
    // What is left when no loose end remains lies on a circle.
    loop {
        let all = edges.clone();
        edges.retain(|(user, used)| all.iter().any(|(from, _)| from == used) && all.iter().any(|(_, to)| to == user));
        if edges.len() == all.len() {
            break;
        }
    }
    assert_eq!(edges, [].into());
}

#[test]
fn topics_do_not_import_each_other() {
    let sources = sources();
    let is_topic = |module: &Module| {
        module.len() > 1 && module[0] == "checks" && sources[&module[..2]].contains("pub const CHECKS")
    };
    let across = |(user, used): &(Module, Module)| is_topic(user) && is_topic(used) && user[1] != used[1];
    assert_eq!(Vec::from_iter(imports(&sources).into_iter().filter(across)), []);
}

#[test]
fn checks_reach_for_no_file_process_socket_or_clock() {
    assert_eq!(
        found_in("checks", regex!(r"std::(fs|process|env|time|thread)\b|\b(TcpStream|UdpSocket|nix::)")),
        [""; 0]
    );
}

#[test]
fn checks_see_typed_facts_and_no_reading_or_script() {
    let reading = regex!(
        r"(readings|control)\s*\.(raw|command|output|file|required_file|files|listing|exists|tool|items)\b|\b(Call::|Probe::new|Reading::)|include_str"
    );
    assert_eq!(found_in("checks", reading), [""; 0]);
}

#[test]
fn only_profiles_name_an_installers_variables() {
    let read = |entry: std::io::Result<fs::DirEntry>| fs::read_to_string(entry.unwrap().path()).unwrap();
    let profiles = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/checks/profiles")).unwrap().map(read);
    let (mut settings, mut variables) = (BTreeSet::new(), BTreeSet::new());
    for profile in profiles.map(|text| serde_yaml::from_str::<serde_json::Value>(&text).unwrap()) {
        for (name, source) in profile["settings"].as_object().unwrap() {
            settings.insert(name.clone());
            variables.extend(source["from"].as_array().into_iter().flatten().map(|it| it.as_str().unwrap().to_owned()));
        }
    }
    // Ours, Ansible's own and plain words such as `ip` are no installer's.
    let is_foreign = |name: &&String| name.contains('_') && !regex!("^(gapcheck|ansible|inventory)_").is_match(name);
    let foreign: Vec<&str> = variables.difference(&settings).filter(is_foreign).map(String::as_str).collect();
    assert!(foreign.contains(&"kube_apiserver_port"));
    let in_text = Regex::new(&format!(r#"[^:\w]({})\b[^:]"#, foreign.join("|"))).unwrap();
    assert_eq!(found_in("", &in_text), [""; 0]);
}

/// A message cannot be plain text, which the compiler sees to. A remedy can, since most are commands.
#[test]
fn advice_in_a_remedy_is_a_message() {
    let advice = regex!(r##"(msg!\(\s*r?#?|plural!\([^;]*?)?"(?:[^"#\\\n]|\\[^n\n])*?(\\n)?# [A-Z][a-z]+ \w+"##);
    let mut plain = [found_in("checks", advice), found_in("facts", advice)].concat();
    plain.retain(|found| !found.contains("msg!(") && !found.contains("plural!("));
    assert_eq!(plain, [""; 0]);
}

/// A pattern is compiled when it is first used, and a faulty one then panics.
#[test]
fn every_pattern_compiles() {
    let mut count = 0;
    for (module, code) in sources() {
        for found in regex!(r##"(?s)\bregex!\(\s*(?:r#"(.*?)"#|r?"([^"]*)")\s*\)"##).captures_iter(&code) {
            let (_, [pattern]) = found.extract();
            assert!(Regex::new(pattern).is_ok(), "{module:?}: {pattern}");
            count += 1;
        }
    }
    assert!(count > 20, "only {count} were found");
}
