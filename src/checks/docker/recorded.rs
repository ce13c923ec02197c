//! Holds the verdicts against what the real daemons did with the same files, as `tests/data/programs` records it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use super::{config, driver, sample};
use crate::checks::testing::judge;
use crate::facts::runtime::Kind;
use crate::model::Status;

#[derive(Deserialize)]
struct Recording {
    /// What each version prints for `--version`.
    banners: BTreeMap<String, String>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    files: BTreeMap<String, String>,
    /// Each complaint, with the versions that made it. The other versions worked.
    #[serde(default)]
    refused: BTreeMap<String, Vec<String>>,
}

fn disagreements(kind: Kind, recording: &str) -> Vec<String> {
    let Recording { banners, cases } = serde_yaml::from_str(recording).unwrap();
    assert!(!banners.is_empty() && !cases.is_empty());
    let mut found = Vec::new();
    for Case { files, refused } in &cases {
        let files: Vec<(&str, &str)> = files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
        let drop_ins: Vec<_> = files.iter().copied().filter(|(path, _)| path.contains("conf.d")).collect();
        for (version, banner) in &banners {
            let bare = sample()
                .with_runtime(kind, banner)
                .with_place("/var/lib/g", "ext4 /dev/a rw", 60)
                .with("driver-data:/var/lib/g", 0, "")
                .with_files("/etc/containerd/conf.d/*.toml", &drop_ins)
                .with_files("/conf.d/*.toml", &[])
                .with_files("/etc/containerd/gone.toml", &[]);
            let readings = files.iter().fold(bare, |readings, (path, text)| readings.with_file(path, text));
            let verdicts = [config::CHECK, driver::CHECK]
                .map(|check| judge(&check, json!({"runtime": kind.service()}), readings.clone()));
            let complaint = refused.iter().find(|(_, versions)| versions.contains(version)).map(|(words, _)| words);
            let fails = verdicts.iter().flatten().any(|verdict| verdict.status == Status::Fail);
            // An import needs no log driver, and every container does.
            let stops_containers = files.iter().any(|(_, text)| text.contains("jsonfile"));
            if fails != (complaint.is_some() || stops_containers) || (!fails && verdicts.iter().any(Result::is_err)) {
                let said = verdicts.map(|verdict| verdict.map(|verdict| verdict.message));
                found.push(format!("{version} with {files:?}\n  daemon: {complaint:?}\n  gapcheck: {said:?}"));
            }
        }
    }
    found
}

#[test]
fn daemon_json_fails_exactly_where_dockerd_could_not_import_an_image() {
    let found = disagreements(Kind::Docker, include_str!("../../../tests/data/programs/dockerd.yaml"));
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn config_toml_fails_exactly_where_containerd_served_no_cri() {
    let found = disagreements(Kind::Containerd, include_str!("../../../tests/data/programs/containerd.yaml"));
    assert!(found.is_empty(), "{}", found.join("\n"));
}
