//! The lists of files and images.

use crate::samples::sha256;
use crate::site::Site;

const DEFAULTS: &str = "tree/roles/kubespray_defaults/defaults/main";

fn url(version: &str, architecture: &str, name: &str) -> String {
    format!("https://dl.k8s.io/release/v{version}/bin/linux/{architecture}/{name}")
}

#[test]
fn each_host_gets_the_entries_of_its_groups_at_the_trees_default_version() {
    let plan = Site::new("").plan("");
    plan.expect(0, &[]);
    assert_eq!(plan.of("m1", "files"), ["kubeadm", "kubelet", "kubectl"].map(|name| url("1.35.2", "amd64", name)));
    assert_eq!(plan.of("w1", "files"), plan.of("m1", "files")[..2]);
    assert_eq!(plan.json["files"][0]["checksum"], sha256(b"kubeadm 1.35.2 amd64\n"));
    assert_eq!(plan.of("w2", "images")[..2], ["registry.k8s.io/pause:3.10", "registry.k8s.io/kube-apiserver:v1.35.2"]);
    assert_eq!(plan.json["installer"]["release"], "9.1.0");
    assert_eq!(plan.json["hosts"]["m1"]["roles"], serde_json::json!(["control-plane", "etcd"]));
    assert_eq!(plan.json["complete"], true);
}

#[test]
fn the_inventory_beats_defaults_and_loses_to_role_variables_which_lose_to_the_command_line() {
    let site = Site::new("kube_version: 1.34.5\nkube_major_version: '1.35'");
    let pause = |arguments| site.plan(arguments).of("w1", "images")[0].to_owned();
    assert_eq!(pause(""), "registry.k8s.io/pause:3.9");
    assert_eq!(pause("-e kube_major_version=1.35"), "registry.k8s.io/pause:3.10");
}

#[test]
fn the_architecture_is_each_hosts_own() {
    let site = Site::new("");
    let plan = site.write("host_vars/w2.yml", "ansible_architecture: x86_64").plan("--arch arm64");
    assert_eq!(plan.of("w1", "files")[0], url("1.35.2", "arm64", "kubeadm"));
    assert_eq!(plan.of("w2", "files")[0], url("1.35.2", "amd64", "kubeadm"));
}

#[test]
fn the_text_false_enables_an_entry_as_it_does_for_ansible() {
    let count = |arguments| Site::new("").plan(arguments).of("m1", "files").len();
    assert_eq!((count("-e helm_enabled=false"), count(r#"-e {"helm_enabled":false}"#)), (4, 3));
}

#[test]
fn a_version_without_a_checksum_stops_the_installer_and_is_one_fault() {
    let plan = Site::new("kube_version: 1.35.9").plan("");
    plan.expect(1, &[("download-undefined", "1.35.9")]);
    assert!(plan.json["findings"][0]["message"].as_str().unwrap().contains("checksums.yml:1"));
}

#[test]
fn what_cannot_be_evaluated_is_named_with_its_place_and_nothing_is_run() {
    let site = Site::new("");
    site.write(&format!("{DEFAULTS}/zz.yml"), "\nkubelet_download_url: \"{{ lookup('pipe', 'touch ran') }}\"");
    let plan = site.plan("");
    plan.expect(1, &[("download-unknown", "zz.yml:2")]);
    assert_eq!((plan.of("w1", "files").len(), &plan.json["complete"]), (1, &false.into()));
    assert!(!site.0.path().join("ran").exists());
}

#[test]
fn a_folder_that_is_no_tree_and_a_broken_file_are_bad_input() {
    let site = Site::new("");
    let refusal = |folder| {
        let (code, _, errors) = site.run(&format!("plan -i hosts.ini --installer-dir {folder}"));
        assert_eq!(code, 2, "{errors}");
        errors
    };
    assert!(refusal("group_vars").contains("group_vars is no installer's folder: it lacks cluster.yml"));
    assert!(refusal("absent").contains("absent is no folder"));
    site.write(&format!("{DEFAULTS}/zz.yml"), "a: 1\nb: c: d\n");
    assert!(refusal("tree").contains("zz.yml, line 2"), "{}", refusal("tree"));
}

#[test]
fn a_tree_above_the_inventory_is_found_under_its_profile_and_said_aloud() {
    let site = Site::new("");
    site.write("tree/inventory/a/hosts.ini", crate::site::HOSTS);
    let (_, out, notes) = site.run("plan -i tree/inventory/a/hosts.ini --profile kubespray --list files");
    assert!(out.lines().count() == 3 && notes.contains("reading the kubespray in"), "{out}{notes}");
    assert_eq!(site.run("plan -i tree/inventory/a/hosts.ini --list files").1, "");
}

#[test]
fn without_a_tree_the_inventorys_own_addresses_are_listed_and_the_limit_is_said() {
    let site = Site::new("kube_version: 1.33.1\ndl_k8s_io_url: http://files\nkube_image_repo: hub:5000");
    let plan = site.plan_with("--profile kubespray");
    assert_eq!(plan.of("w1", "files")[1], "http://files/release/v1.33.1/bin/linux/amd64/kubelet");
    assert_eq!((plan.of("w1", "images")[3], &plan.json["complete"]), ("hub:5000/kube-proxy:v1.33.1", &false.into()));
    assert!(site.run("plan -i hosts.ini --profile kubespray").1.contains("--installer-dir DIR"));
}

#[test]
fn no_folder_is_asked_for_where_the_profile_would_refuse_it() {
    let site = Site::new("");
    assert!(site.run("plan -i hosts.ini").1.contains("--installer-dir"));
    assert_eq!(site.run("plan -i hosts.ini --profile tos --installer-dir tree").0, 2);
    let (code, out, _) = site.run("plan -i hosts.ini --profile tos");
    assert!(code == 0 && !out.contains("--installer-dir"), "{out}");
}

#[test]
fn lists_are_bare_lines_and_no_output_holds_a_password() {
    let site = Site::new("dl_k8s_io_url: http://me:Hunter2-secret@files\nkube_image_repo: me:Hunter2-secret@hub");
    let out = |arguments| {
        let (_, out, errors) = site.run(&format!("plan -i hosts.ini --installer-dir tree {arguments}"));
        assert!(!format!("{out}{errors}").contains("Hunter2"), "{out}{errors}");
        out
    };
    assert!(out("").contains("3 files") && out("--json -").contains("kubelet"));
    assert_eq!(out("--list images").lines().count(), 5);
    assert!(out("--list files").starts_with("http://files/release/v1.35.2/bin/linux/amd64/kubeadm\n"));
    let digest = &sha256(b"kubeadm 1.35.2 amd64\n")[7..];
    assert!(out("--list checksums").starts_with(&format!("{digest}  ./release/v1.35.2/bin/linux/amd64/kubeadm\n")));
}

#[test]
fn a_login_in_an_image_repository_is_masked() {
    let site = Site::new("kube_image_repo: bob:hunter2@hub:5000/k8s");
    assert_eq!(site.plan("").of("w1", "images")[0], "***@hub:5000/k8s/pause:3.10");
}

#[test]
fn the_host_that_fetches_for_all_is_named() {
    let said = |variables| Site::new(variables).run("plan -i hosts.ini --installer-dir tree").1;
    assert!(said("download_run_once: true").contains("fetched once, by m1."));
    assert!(said("download_run_once: true\ndownload_localhost: true").contains("by the control machine."));
    assert!(!said("").contains("fetched once"));
}

#[test]
fn ports_that_the_firewall_request_lacks_are_said() {
    let plan = Site::new("kube_apiserver_port: abc").plan("");
    plan.expect(0, &[("fact-missing", "the firewall request lacks")]);
    assert_eq!(plan.json["findings"][0]["hosts"], serde_json::json!(["m1"]));
}
