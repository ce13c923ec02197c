//! Plans of hosts that come from no inventory.

use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::{Map, Value as Json, json};

use super::*;
use crate::access::Login;
use crate::input::HostVars;
use crate::input::jinja::Variables;
use crate::input::value::Value;
use crate::transport::Destination;

struct Plain {
    own: Map<String, Json>,
    defaults: Map<String, Json>,
}

impl Variables for Plain {
    fn written(&self, name: &str) -> Option<Value> {
        self.own.get(name).or(self.defaults.get(name)).map(Value::from)
    }

    fn names(&self) -> IndexSet<&str> {
        self.own.keys().map(String::as_str).collect()
    }
}

/// Each host is its name, its one group and its variables.
fn plan(profile: Profile, hosts: &[(&str, &str, Json)]) -> Plan {
    let engine = Arc::default();
    let host = |(name, group, own): &(&str, &str, Json)| {
        let destination = Destination { host: format!("{name}.example"), ..Destination::default() };
        let variables =
            Plain { own: own.as_object().unwrap().clone(), defaults: profile.conventions(None, false).defaults };
        Host {
            name: (*name).to_owned(),
            origin: None,
            in_scope: true,
            has_joined: false,
            login: Ok(Login { destination, ..Login::default() }),
            groups: vec![(*group).into()],
            listed_groups: vec![(*group).into()],
            vars: HostVars::new(&engine, variables),
        }
    };
    let hosts = Hosts { hosts: hosts.iter().map(host).collect(), notes: Vec::new() };
    Plan::make(profile, &hosts).unwrap()
}

/// Each of these extends the one before it.
fn chain(profiles: &[&str]) -> Profile {
    let folder = tempfile::tempdir().unwrap();
    let mut parent = profile_file::DEFAULT.to_owned();
    for (position, body) in profiles.iter().enumerate() {
        let path = folder.path().join(format!("{position}.yaml"));
        std::fs::write(&path, format!("format: 1\nextends: {parent}\n{body}\n")).unwrap();
        parent = path.display().to_string();
    }
    profile_file::load(&parent, &[]).unwrap()
}

#[test]
fn hosts_need_no_inventory() {
    let own = json!({"kube_apiserver_port": "{{ base + 443 }}", "base": 8000});
    let plan = plan(Profile::sample(), &[("m", "master", own), ("w", "worker", json!({}))]);
    let [master, worker] = &plan.nodes[..] else { panic!("{plan:?}") };
    assert_eq!(master.roles, ["control-plane", "etcd"]);
    assert_eq!((worker.has(role::WORKER), worker.login.address.as_str()), (true, "w.example"));
    assert!(master.ports().unwrap().iter().any(|port| port.is_api() && port.number == 8443));
    assert_eq!(worker.settings.get(setting::USES_KUBEADM), Ok(Some(true)));
    assert!(plan.nodes.iter().all(|node| node.settings.unusable.is_empty()));
}

#[test]
fn the_profile_names_the_jump_host() {
    let outside = |profile| {
        let plan = plan(profile, &[("bastion", "all", json!({})), ("gate", "all", json!({}))]);
        plan.with_role(role::OUTSIDE).map(|node| node.name.clone()).collect::<String>()
    };
    assert_eq!(outside(Profile::sample()), "bastion");
    assert_eq!(outside(chain(&["login: {jump_host: gate}"])), "gate");
    assert_eq!(outside(chain(&["login: {jump_host: null}"])), "");
}

#[test]
fn the_later_default_wins_and_the_input_beats_all() {
    let (of_setting, of_variable) = ("settings: {api_port: {default: 1}}", "defaults: {kube_apiserver_port: 2}");
    let port = |profiles: &[&str], own| plan(chain(profiles), &[("m", "master", own)]).nodes[0].api_port().unwrap();
    assert_eq!(port(&[of_setting], json!({})), 1);
    assert_eq!(port(&[of_setting, "levels:"], json!({})), 1);
    assert_eq!(port(&[of_variable, of_setting], json!({})), 1);
    assert_eq!(port(&[of_setting, of_variable], json!({})), 2);
    assert_eq!(port(&[&format!("{of_setting}\n{of_variable}")], json!({})), 2);
    assert_eq!(port(&[of_variable, of_setting], json!({"kube_apiserver_port": 3})), 3);
}

#[test]
fn no_built_in_setting_default_overrides_a_variables() {
    for (name, _) in profile_file::BUILT_IN {
        for (setting, source) in profile_file::load(name, &[]).unwrap().settings {
            assert!(!source.from.iter().any(|variable| source.overrides.contains(variable)), "{name}: {setting}");
        }
    }
}

#[test]
fn a_rule_with_a_dot_in_its_name_applies() {
    let port = "ports: {a.b: {port: 7001, purpose: x, roles: [worker], if: 'true'}}";
    let edit = "requirements: {edits: {a.conf: {path: /etc/a.conf, if: 'true'}}}";
    let plan = plan(chain(&[port, edit]), &[("w", "worker", json!({}))]);
    assert!(plan.nodes[0].ports().unwrap().iter().any(|port| port.number == 7001));
    assert_eq!(plan.nodes[0].settings.values["edit:a.conf"], "/etc/a.conf");
}
