//! The installer's configuration files that lie on a node already, and the programs that run there.

use serde_json::{Map, Value};

use super::system::{self, processes};
use super::{Call, Probe, Readings};
use crate::plan::on_node::{FileState, Found, NodeFile, Rules};
use crate::plan::{NodePlan, Plan};
use crate::util::secret;

/// Its calls are made in a visit of their own, before any setting is final.
pub static PROBE: Probe = Probe { uses: &[&system::PROBE], ..Probe::new("on-node", "", |_| Vec::new()) };

fn patterns(node: &NodePlan, name: &str) -> Vec<String> {
    let all: Vec<String> = node.settings.named(&Rules::setting(name)).ok().flatten().unwrap_or_default();
    all.into_iter().filter(|pattern| !pattern.is_empty()).collect()
}

pub fn calls(plan: &Plan, node: &NodePlan) -> Vec<Call> {
    let rules = &plan.profile.on_node;
    let files = Call::new("files").args(rules.files.keys().flat_map(|name| patterns(node, name)));
    let running = (!rules.running.is_empty()).then(|| Call::run(5, "processes", "list_processes"));
    running.into_iter().chain([files]).collect()
}

pub fn found(plan: &Plan, node: &NodePlan, readings: &Readings) -> Found {
    let (rules, mut found) = (&plan.profile.on_node, Found::default());
    for name in &rules.running {
        let Ok(running) = processes::named(readings, &[name]) else {
            found.summary.push(NodeFile { path: "/proc".into(), state: FileState::Unreadable });
            break;
        };
        found.running.extend(running.first().map(|_| name.clone()));
    }
    for name in rules.files.keys() {
        let mut files = Vec::new();
        for pattern in patterns(node, name) {
            match readings.files(&pattern) {
                Ok(more) => files.extend(more),
                Err(_) => found.summary.push(NodeFile { path: pattern, state: FileState::Unreadable }),
            }
        }
        files.sort_unstable();
        let keys = found.files.entry(name.clone()).or_default();
        for (path, text) in files {
            let state = parse(text).map_or_else(|state| state, |more| add(keys, more));
            found.summary.push(NodeFile { path: path.to_owned(), state });
        }
    }
    found
}

fn parse(text: &str) -> Result<Map<String, Value>, FileState> {
    let malformed = |line, cause: &str| FileState::Malformed { line, cause: secret::redact(cause).into_owned() };
    match serde_yaml::from_str(text.trim_start_matches('\u{feff}')) {
        Ok(Value::Object(keys)) => Ok(keys),
        Ok(Value::Null) => Ok(Map::new()),
        Ok(_) => Err(malformed(1, "it is no mapping; write \"name: value\"")),
        Err(error) => Err(malformed(error.location().map_or(1, |place| place.line()), &error.to_string())),
    }
}

/// A later file's key replaces an earlier one's, unless it ends in `+`, which adds to the list.
fn add(keys: &mut Map<String, Value>, more: Map<String, Value>) -> FileState {
    let list = |value: Value| if let Value::Array(items) = value { items } else { vec![value] };
    for (key, value) in more.into_iter().filter(|(_, value)| !value.is_null()) {
        let name = key.trim_end_matches('+');
        let earlier = keys.remove(name).filter(|_| name != key);
        let value = earlier.map_or(value.clone(), |earlier| [list(earlier), list(value)].concat().into());
        keys.insert(name.to_owned(), value);
    }
    FileState::Read
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn later_files_replace_or_add() {
        let mut keys = Map::new();
        for text in ["cni: multus\nprofile: cis\nselinux: true", "", "cni+: [cilium]\nselinux: false\nprofile:"] {
            add(&mut keys, parse(text).unwrap());
        }
        assert_eq!(Value::from(keys), json!({"cni": ["multus", "cilium"], "profile": "cis", "selinux": false}));
    }

    #[test]
    fn a_mistake_has_its_line_and_never_the_text() {
        let Err(FileState::Malformed { line, cause }) = parse("token: Hunter-2222\n\tcni: a\n") else { panic!() };
        assert!(line == 2 && !cause.contains("Hunter"), "{line}: {cause}");
        assert!(parse("token=x").is_err());
    }

    #[test]
    fn an_unread_list_of_processes_is_noted() {
        let node = NodePlan::sample("n", &["worker"], json!({}));
        let mut plan = crate::checks::testing::snapshot(Vec::new()).plan;
        plan.profile.on_node.running = vec!["dockerd".into(), "containerd".into()];
        let read = found(&plan, &node, &Readings::as_root().with("processes", 0, "1 0 S systemd\n9 1 S dockerd\n"));
        assert_eq!(read.running, ["dockerd"]);
        assert!(read.summary.is_empty());
        let unread = found(&plan, &node, &Readings::as_root());
        assert_eq!(unread.summary, [NodeFile { path: "/proc".into(), state: FileState::Unreadable }]);
    }
}
