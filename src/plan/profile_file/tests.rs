use std::fs;

use super::outline::Outline;
use super::*;
use crate::checks;
use crate::facts::Reading;
use crate::model::Id;
use crate::plan::profile::Level;

const SITE_CHECK: &str = "site_checks:\n  ca:\n    title: CA\n    command: test -f /ca\n    remedy: copy it\n";

fn load_files(files: &[(&str, &[u8])]) -> Result<Profile, String> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    let loaded = load(folder.path().join(files[0].0).to_str().unwrap(), &checks::ids_and_codes());
    loaded.map_err(|error| error.to_string().replace(&format!("{}/", folder.path().display()), ""))
}

fn own(body: &str) -> Result<Profile, String> {
    load_files(&[("site.yaml", format!("format: 1\n{body}").as_bytes())])
}

#[test]
fn built_in_profiles_keep_the_rules_of_a_users_own() {
    for (name, text) in &BUILT_IN[1..] {
        assert_eq!(load_files(&[("copy.yaml", text.as_bytes())]).unwrap().name, *name);
    }
    assert_eq!(Outline::of(BUILT_IN[0].1).fault, None);
}

#[test]
fn a_profile_builds_on_the_default_and_keeps_its_own_name() {
    let profile = own("levels:\nports:\n  etcd-client: {port: 12379}\n  scheduler: null\n").unwrap();
    assert_eq!((profile.name.as_str(), profile.description.as_str()), ("site", ""));
    assert_eq!(profile.ports["etcd-client"].as_ref().unwrap().purpose, "etcd clients");
    assert!(profile.ports["scheduler"].is_none());
    let profile = own("extends: kubespray\nlevels: {swap.active: default}\n").unwrap();
    assert!(profile.recognised_by.is_empty());
    assert_eq!(profile.level_of(Id::SwapActive), Level::Default);
    assert_eq!(profile.level_of(Id::SwapPersistent), Level::InstallerRepairs);
}

#[test]
fn a_file_extends_its_neighbour_and_can_drop_what_it_inherits() {
    let base = format!("format: 1\n{SITE_CHECK}levels: {{swap: off}}\n");
    let top = b"format: 1\nextends: base.yaml\nsite_checks: {ca: null}\n";
    let profile = load_files(&[("top.yaml", top), ("base.yaml", base.as_bytes())]).unwrap();
    assert_eq!((profile.level_of(Id::SwapActive), profile.site_checks.len()), (Level::Off, 0));
}

#[test]
fn a_mistake_gets_its_line_and_cause() {
    let site = |more: &str| format!("{SITE_CHECK}    {more}\n");
    for (body, line, cause) in [
        ("\nlevel: {}\n".into(), 3, "unknown key \"level\"; did you mean \"levels\"?"),
        ("levels:\n  swap: warning\n".into(), 3, "levels.swap: unknown value \"warning\"; did you mean \"warn\"?"),
        ("levels:\n  swap: off\n  swap.activ: off\n".into(), 4, "did you mean \"swap.active\"?"),
        ("levels:\n  swap: off\n  swap: warn\n".into(), 4, "\"swap\" is given twice"),
        ("ports:\n  api:\n    roles: [workers]\n".into(), 4, "unknown role \"workers\"; did you mean \"worker\"?"),
        ("ports:\n  api:\n    port: api_prot\n".into(), 4, "did you mean \"api_port\"?"),
        ("ports:\n  api:\n    port: 70000\n".into(), 4, "up to 65535"),
        ("ports:\n  api:\n    when:\n      runtim: docker\n".into(), 5, "did you mean \"runtime\"?"),
        ("ports:\n  x:\n    port: 1\n    roles: [etcd]\n".into(), 3, "ports.x: the key \"purpose\" is missing"),
        ("roles:\n  control_plane: [cp]\n".into(), 3, "did you mean \"control-plane\"?"),
        ("settings:\n  pod_cdir: {from: [x]}\n".into(), 3, "did you mean \"pod_cidr\"?"),
        ("settings:\n  nfs:\n    default: '{{ a b }}'\n".into(), 4, "not valid Jinja"),
        ("settings:\n  nfs:\n    default: {{ a }}\n".into(), 4, "must be quoted"),
        ("requirements:\n  min_kernel: 5.10\n".into(), 3, "put the value in quotes"),
        ("requirements:\n  disk_gib: {runtime: 10G}\n".into(), 3, "whole number"),
        ("requirements:\n  leftovers:\n    - /a\n    - b\n".into(), 5, "not an absolute path"),
        (site("expect_output: '('"), 7, "not a regular expression: unclosed group"),
        (site("expect: 1"), 7, "did you mean \"expect_exit\"?"),
        (site("roles: [master]"), 7, "unknown role \"master\""),
        (site("timeout: 0"), 7, "1 to 600 seconds"),
        (site(&format!("expect_exit: {}", Reading::TIMED_OUT)), 7, "give a code from 0"),
        ("extends: kubspray\n".into(), 2, "did you mean \"kubespray\"?"),
        ("extends: ./site.yaml\n".into(), 2, "in a circle"),
        ("levels:\n\u{3000}swap: off\n".into(), 3, "U+3000"),
        ("levels:\n\tswap: off\n".into(), 3, "tab"),
    ] {
        let error = own(&body).unwrap_err();
        assert!(error.starts_with(&format!("site.yaml, line {line}: ")) && error.contains(cause), "{error}");
    }
}

#[test]
fn a_mistake_is_charged_to_the_file_that_holds_it() {
    let top = ("top.yaml", &b"format: 1\nextends: base.yaml\n"[..]);
    let error = |base: &str| load_files(&[top, ("base.yaml", base.as_bytes())]).unwrap_err();
    assert!(error("format: 1\n\nprots: {}\n").starts_with("base.yaml, line 3: prots: unknown key"));
    assert!(error("format: 1\nextends: top.yaml\n").starts_with("base.yaml, line 2: extends: top.yaml leads back"));
    assert!(error("").contains("must have the line \"format: 1\""));
    assert!(error("format: 2\nnews: 1\n").contains("line 1: format: the profile is written for a later gapcheck"));
}

#[test]
fn files_are_read_as_editors_save_them() {
    let text = format!("format: 1\n{}", SITE_CHECK.replace("title: CA", "title: 证书")).replace('\n', "\r\n");
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let marked = format!("\u{feff}{text}");
    let gbk = encoding_rs::GBK.encode(&text).0.into_owned();
    for bytes in [marked.clone().into_bytes(), utf16(&marked), utf16(&text), gbk] {
        assert_eq!(load_files(&[("site.yaml", &bytes)]).unwrap().site_checks["ca"].title, "证书");
    }
}
