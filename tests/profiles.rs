//! The built-in profiles on their sample inventories, and on inventories with one mistake. No node is contacted.

mod common;

use std::fs;
use std::path::Path;

use serde_json::Value;

const SAMPLES: [(&str, &str); 5] = [
    ("kubespray", "inventory/kubespray/inventory.ini"),
    ("kubesphere", "inventory/kubesphere/hosts.ini"),
    ("kubeasz", "inventory/kubeasz/hosts"),
    ("choerodon", "inventory/choerodon/hosts.ini"),
    ("tos", "inventory/tos/hosts.ini"),
];

/// Those that choose their own profile.
const RECOGNISED: [(&str, &str); 7] = [
    ("rke2", "inventory/rke2/hosts.yml"),
    ("rke2-lablabs", "inventory/rke2-lablabs/hosts.ini"),
    ("k3s", "inventory/k3s/inventory.yml"),
    ("kubekey", "inventory/kubekey/config-sample.yaml"),
    ("kubekey4", "inventory/kubekey4/inventory.yaml"),
    ("sealos", "inventory/sealos/Clusterfile"),
    ("k0s", "inventory/k0s/k0sctl.yaml"),
];

struct Run {
    code: Option<i32>,
    notes: String,
    facts: Value,
    report: Value,
}

impl Run {
    fn new(inventory: impl AsRef<Path>, arguments: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (report, facts) = (folder.path().join("report.json"), folder.path().join("facts.json"));
        let mut command = common::gapcheck_without_network(&folder);
        command.current_dir(env!("CARGO_MANIFEST_DIR"));
        command.args(["check", "--only", "inventory", "-e", "ansible_connection=none", "-i"]).arg(inventory.as_ref());
        let output =
            command.args(arguments).arg("--json").arg(&report).arg("--save-facts").arg(&facts).output().unwrap();
        let read = |path| serde_json::from_slice(&fs::read(path).unwrap_or_default()).unwrap_or_default();
        let notes = String::from_utf8_lossy(&output.stderr).into_owned();
        Self { code: output.status.code(), notes, facts: read(facts), report: read(report) }
    }

    fn on_text(text: &str, arguments: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("hosts.ini"), text).unwrap();
        Self::new(folder.path().join("hosts.ini"), arguments)
    }

    fn sample(profile: &str, variables: &str) -> Self {
        let (_, path) = SAMPLES.iter().find(|(name, _)| *name == profile).unwrap();
        Self::new(path, &["--profile", profile, "-e", variables])
    }

    /// `status: message`
    fn result(&self, check: &str) -> String {
        let results = self.report["results"].as_array().unwrap_or_else(|| panic!("{}", self.notes));
        let result = results.iter().find(|result| result["check"] == check).unwrap();
        format!("{}: {}", result["status"].as_str().unwrap(), result["message"].as_str().unwrap())
    }

    fn nodes(&self) -> &[Value] {
        self.facts["plan"]["nodes"].as_array().unwrap_or_else(|| panic!("{}", self.notes))
    }

    /// These settings of one host, with spaces between them.
    fn settings(&self, host: usize, names: &str) -> String {
        let values = names.split(' ').map(|name| self.nodes()[host]["settings"]["values"][name].to_string());
        values.collect::<Vec<_>>().join(" ").replace('"', "")
    }
}

#[test]
fn each_sample_is_sound_and_every_setting_renders() {
    for (profile, path) in SAMPLES.into_iter().chain([("kubernetes", "inventory/localhost.ini")]) {
        let run = Run::new(path, &["--profile", profile, "--strict"]);
        assert_eq!(run.code, Some(0), "{profile}: {}", run.report);
        assert!(run.nodes().iter().all(|node| node["settings"]["unusable"].is_null()), "{profile}: {:?}", run.nodes());
    }
}

#[test]
fn a_sample_that_the_default_profile_would_misread_chooses_its_own() {
    for (profile, path) in RECOGNISED {
        let run = Run::new(path, &[]);
        assert!(
            run.report["profile"] == profile && run.notes.contains(&format!("the profile is {profile};")),
            "{path}"
        );
        assert!(!run.result("inventory.roles").starts_with("fail"), "{profile}: {}", run.report);
        let is_whole = |node: &Value| node["settings"]["unusable"].is_null() && node["ports"]["Ok"].is_array();
        assert!(run.nodes().iter().all(is_whole), "{profile}: {:?}", run.nodes());
    }
    assert_eq!(Run::new(RECOGNISED[0].1, &["--profile", "kubernetes"]).report["profile"], "kubernetes");
}

#[test]
fn rke2s_ports_and_ranges_follow_its_configuration() {
    let config = r#"{"cluster_rke2_config": {"cni": "calico", "cluster-cidr": "10.52.0.0/16,fd00:52::/56",
        "data-dir": "/srv/rke2", "kubelet-arg": ["max-pods=250"]}, "host_rke2_config": {"kubelet-arg": ["root-dir=/k"]}}"#;
    let run = Run::new(RECOGNISED[0].1, &["-e", config]);
    let names = "pod_cidr pod_cidr_ipv6 etcd_root max_pods kubelet_root";
    assert_eq!(run.settings(0, names), "[10.52.0.0/16] [fd00:52::/56] /srv/rke2/server/db/etcd 250 /k");
    let ports = run.nodes()[3]["ports"].to_string();
    assert!(ports.contains("4789") && ports.contains("5473") && !ports.contains("8472"), "{ports}");
}

#[test]
fn outside_servers_and_lines_of_options_are_read() {
    let database = r#"{"extra_server_args": "--datastore-endpoint='mysql://k3s:p@ss@tcp(db.site:3306)/k3s'"}"#;
    assert_eq!(Run::new(RECOGNISED[2].1, &["-e", database]).settings(0, "need:database"), "[db.site:3306]");
    let options = r#"{"rke2_server_options": ["node-ip: 192.0.2.99", "cni: cilium", {"data-dir": "/d"}]}"#;
    let run = Run::new(RECOGNISED[1].1, &["-e", options]);
    assert_eq!(run.settings(0, "address network_plugin etcd_root"), "192.0.2.99 cilium /d/server/db/etcd");
    let run = Run::new(RECOGNISED[4].1, &["-e", r#"{"cri": {"registry": {"insecure_registries": ["hub:81"]}}}"#]);
    assert!(run.settings(0, "registry_tables").contains("hub:81:{endpoint:[http://hub:81]}"));
}

#[test]
fn each_sample_gets_a_hint_and_never_a_switch() {
    for (profile, path) in SAMPLES {
        let run = Run::new(path, &[]);
        assert!(run.notes.contains(&format!("--profile {profile} ")), "{profile}: {}", run.notes);
        assert_eq!(run.report["profile"], "kubernetes");
    }
    assert!(!Run::new("inventory/localhost.ini", &[]).notes.contains("--profile"));
}

#[test]
fn an_installers_own_variables_become_settings() {
    let kubesphere = Run::sample("kubesphere", "{}");
    assert_eq!(kubesphere.settings(1, "nfs deploys_registry runtime"), "192.0.2.30:/srv/kubesphere true docker");
    assert_eq!(Run::sample("kubesphere", "nfs_client_enabled=false").settings(1, "nfs"), "null");
    let kubeasz = Run::sample("kubeasz", "{}");
    assert_eq!(kubeasz.settings(0, "node_name address pod_cidr packages"), "master-01 192.0.2.11 172.20.0.0/16 []");
    assert_eq!(kubeasz.settings(5, "virtual_address uses_virtual_address balancer_port"), "192.0.2.10 true 8443");
    assert_eq!(Run::sample("tos", "{}").settings(0, "api_port local_balancer_port pod_cidr"), "8553 6443 null");
}

#[test]
fn choerodon_tells_its_two_installers_apart() {
    let names = "runtime network_plugin pod_cidr local_balancer_port local_balancer_on_control_planes sets_hostname";
    assert_eq!(Run::sample("choerodon", "{}").settings(0, names), "containerd calico 10.244.0.0/18 8443 true false");
    let older = Run::on_text("[kube-master]\nn1\n[kube-node]\nn1\n", &["--profile", "choerodon"]);
    assert_eq!(older.settings(0, names), "docker flannel 10.233.64.0/18 6443 false true");
}

#[test]
fn a_host_that_is_known_by_its_address_is_renamed_only_by_a_named_installer() {
    let renames = |host: &str, profile| {
        Run::on_text(&format!("[kube_control_plane]\n{host}\n"), &["--profile", profile]).settings(0, "sets_hostname")
    };
    assert_eq!(["n1", "192.0.2.1", "2001:db8::1"].map(|host| renames(host, "kubernetes")), ["true", "false", "false"]);
    assert_eq!(renames("192.0.2.1", "kubespray"), "true");
}

#[test]
fn what_an_installer_asserts_of_its_variables_is_checked() {
    for (profile, variables, expected) in [
        ("kubespray", "kube_network_plugin=calcio", "fail: kubespray knows no kube_network_plugin \"calcio\""),
        ("kubespray", "kube_proxy_mode=ipv ignore_assert_errors=true", "warn: kubespray knows no kube_proxy_mode"),
        ("kubespray", "kube_network_plugin=weave", "warn: only old releases"),
        ("kubespray", "etcd_deployment_type=docker", "fail: etcd_deployment_type is docker"),
        ("kubespray", "etcd_deployment_type=docker container_manager=docker", "pass"),
        ("kubespray", "helm_enabled=true", "fail: download_run_once, download_always_pull, helm_enabled"),
        ("kubespray", r#"{"helm_enabled": true, "containerd_version": "1.7.22"}"#, "pass"),
        ("kubespray", "containerd_version=1.2.13", "fail: containerd_version 1.2.13 is older"),
        ("kubespray", "download_localhost=true", "fail: download_localhost is on"),
        ("kubespray", "cloud_provider=external", "fail: cloud_provider is external"),
        ("kubespray", "registry_host=myprivateregisry.com", "fail: the setting registry"),
        ("kubesphere", "nfs_server=SHOULD_BE_REPLACED", "fail: the setting nfs"),
        ("kubesphere", "nfs_server=SHOULD_BE_REPLACED nfs_client_enabled=false", "pass"),
        ("kubesphere", r#"{"nfs_client_is_default_class": false}"#, "fail: exactly one enabled storage plug-in"),
        ("choerodon", "lb_mode=slb", "fail: lb_kube_apiserver_ip is not set"),
        ("choerodon", "lb_kube_apiserver_ip=192.0.2.10", "fail: keepalived needs at least two"),
        ("choerodon", "lb_kube_apiserver_ip=192.0.2.10 lb_mode=slb", "pass"),
    ] {
        let result = Run::sample(profile, variables).result("inventory.roles");
        assert!(result.starts_with(expected), "{variables}: {result}");
    }
    let masters = Run::on_text("[kube-master]\nm[1:3]\n", &["--profile", "kubesphere"]);
    assert!(masters.result("inventory.roles").starts_with("fail: KubeSphere refuses several masters"));
}

#[test]
fn a_file_that_ansible_would_misread_fails_with_its_line() {
    let result = Run::on_text("[masters]\nm1\u{3000}ansible_user=root\n", &[]).result("inventory.syntax");
    assert!(result.starts_with("fail: ") && result.contains("hosts.ini, line 2: a full-width space"), "{result}");
}

#[test]
fn a_bare_list_of_hosts_is_good_enough_for_the_default_profile_alone() {
    assert!(Run::on_text("a\nb\n", &[]).result("inventory.roles").starts_with("warn: no group names"));
    assert!(Run::on_text("a\nb\n", &["--profile", "tos"]).result("inventory.roles").starts_with("fail"));
}

#[test]
fn a_mistake_in_a_profile_is_bad_input() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "format: 1\nlevels:\n  swap.actve: warn\n").unwrap();
    let run = Run::new("inventory/localhost.ini", &["--profile", file.path().to_str().unwrap()]);
    assert_eq!(run.code, Some(2));
    assert!(run.notes.contains(", line 3: ") && run.notes.contains("did you mean \"swap.active\""), "{}", run.notes);
}

#[test]
fn the_manuals_example_loads() {
    let manual = include_str!("../docs/profiles.md");
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, manual.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap()).unwrap();
    let run = Run::new(SAMPLES[0].1, &["--profile", file.path().to_str().unwrap()]);
    assert_eq!(run.result("inventory.roles"), "fail: cluster_name is still cluster.local");
}

#[test]
fn the_manual_names_every_setting() {
    let (manual, run) = (include_str!("../docs/profiles.md"), Run::new("inventory/localhost.ini", &[]));
    for name in run.facts["plan"]["profile"]["settings"].as_object().unwrap().keys().filter(|it| !it.contains(':')) {
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}

#[test]
fn a_settings_default_beats_the_inherited_default_of_its_variable() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let settings = "{api_port: {default: 8443}, network_plugin: {default: flannel}, pod_cidr: {default: 10.9.0.0/16}}";
    fs::write(&file, format!("format: 1\nextends: kubespray\nsettings: {settings}\n")).unwrap();
    let run =
        Run::on_text("[masters]\na\nb kube_network_plugin=cilium\n", &["--profile", file.path().to_str().unwrap()]);
    assert_eq!(run.settings(0, "api_port network_plugin pod_cidr"), "8443 flannel 10.9.0.0/16");
    assert_eq!(run.settings(1, "network_plugin"), "cilium");
}

#[test]
fn placeholders_count_where_they_are_used_and_options_need_their_switch() {
    for (variables, status, words) in [
        (r#"{"kube_oidc_auth": true, "kube_oidc_url": "https:// ..."}"#, "fail", "kube_oidc_url"),
        (r#"{"kubelet_download_url": "http://myprivatehttpd/kubelet"}"#, "fail", "kubelet_download_url"),
        (r#"{"docker_ubuntu_repo_gpgkey": "http://myinternalubunturepo/gpg"}"#, "pass", ""),
        (r#"{"kube_vip_arp_enabled": true}"#, "warn", "kube_vip_enabled is off, so the installer ignores kube_vip_arp"),
        (r#"{"cilium_hubble_install": true}"#, "warn", "cilium_enable_hubble is off"),
        (r#"{"cilium_hubble_install": true, "cilium_enable_hubble": true}"#, "pass", ""),
    ] {
        let result = Run::sample("kubespray", variables).result("inventory.roles");
        assert!(result.starts_with(status) && result.contains(words), "{variables}: {result}");
    }
}

#[test]
fn variables_move_ports_and_add_them() {
    let has = |variables, number: u16| {
        let run = Run::sample("kubespray", variables);
        run.nodes()[0]["ports"]["Ok"].as_array().unwrap().iter().any(|port| port["number"] == number)
    };
    assert!(has("calico_vxlan_port=4799", 4799) && !has("calico_vxlan_port=4799", 4789));
    assert!(has("kube_proxy_healthz_bind_address=0.0.0.0:10356", 10356));
    assert!(has("etcd_events_cluster_enabled=true", 2383) && !has("etcd_events_cluster_enabled=false", 2383));
}
