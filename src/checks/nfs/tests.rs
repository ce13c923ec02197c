//! The answers here are written by hand; `tests/fleet/test_nfs.py` asks a real server.

use serde_json::{Value, json};

use super::{client, export};
use crate::checks::testing::{expect, judge};
use crate::facts::Readings;
use crate::model::Status::{Fail, Pass, Skip, Warn};
use crate::model::{Fact, Id};
use crate::results::Verdict;

fn heard(path: &str, mut answer: Value) -> Fact<Verdict> {
    answer["client"] = json!("10.1.2.3");
    let readings = Readings::as_root().with_network("10.1.2.3").with("nfs", 0, &answer.to_string());
    judge(&export::CHECK, json!({"nfs": format!("nas:{path}")}), readings)
}

fn listing(clients: &[&str], lookup: Value) -> Value {
    json!({"exports": [{"path": "/u01", "clients": clients}], "lookup": lookup})
}

#[test]
fn the_client_package_follows_the_distribution() {
    let node = |id: &str, helper| Readings::as_root().with_file("/etc/os-release", id).with_tool("mount.nfs", helper);
    let set = || json!({"nfs": "nas:/u01"});
    expect(judge(&client::CHECK, set(), node("ID=rocky", None)), Fail, "nfs-utils");
    expect(judge(&client::CHECK, set(), node("ID=ubuntu", None)), Fail, "nfs-common");
    expect(judge(&client::CHECK, set(), node("ID=rocky", Some("/sbin/mount.nfs"))), Pass, "/sbin/mount.nfs");
    expect(judge(&client::CHECK, json!({}), node("ID=rocky", None)), Skip, "gapcheck_nfs");
}

#[test]
fn the_export_list_decides_when_version_4_hides_the_path() {
    let hidden = || json!({"status": 2, "depth": 0});
    expect(heard("/u01", listing(&["10.1.0.0/16"], hidden())), Pass, "NFSv3");
    expect(heard("/u01", listing(&["@nodes"], hidden())), Warn, "only the server can tell");
    expect(heard("/u011", listing(&["*"], hidden())), Fail, "it lists /u01");
    let verdict = expect(heard("/u01", listing(&["10.2.0.0/16"], hidden())), Fail, "only to 10.2.0.0/16");
    assert!(verdict.remedy.unwrap().contains("/u01 10.1.0.0/16(rw"));
}

#[test]
fn a_folder_below_an_export_needs_version_4_to_be_seen() {
    expect(heard("/u01/a", listing(&["*"], json!({"status": 2, "depth": 1}))), Fail, "/u01/a does not exist");
    expect(heard("/u01/a", listing(&["*"], Value::Null)), Warn, "only a mount can tell");
}

#[test]
fn a_folder_above_an_export_is_not_exported() {
    let read_only = || json!({"status": 0, "depth": 0, "folder": true, "writable": false});
    expect(heard("/", listing(&["*"], read_only())), Fail, "does not export / ");
    expect(heard("/u01", listing(&["*"], read_only())), Warn, "root cannot write");
}

#[test]
fn a_refusal_without_root_proves_nothing() {
    let readings = Readings::default().with("nfs", 0, r#"{"lookup": {"status": 1, "depth": 0}}"#);
    let missing = judge(&export::CHECK, json!({"nfs": "nas:/u01"}), readings).unwrap_err();
    assert_eq!(missing.blocker, Some(Id::SudoNoprompt));
}

#[test]
fn an_empty_or_strange_answer_is_no_evidence() {
    assert!(heard("/u01", json!({})).is_err());
    assert!(heard("/u01", json!({"lookup": {"status": 10006, "depth": 0}})).is_err());
}
