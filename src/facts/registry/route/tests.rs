//! The ways that each runtime takes, by its version and settings.

use serde_json::{Value, json};

use super::{Endpoint, Route};
use crate::facts::Readings;
use crate::facts::registry::samples::node;
use crate::facts::runtime::{CONFIG_TOML, Kind};
use crate::plan::NodePlan;

const HOSTS: &str = "/etc/containerd/certs.d/hub:5000/hosts.toml";

fn with_hosts(version: &str, text: &str) -> Readings {
    node()
        .with_runtime(Kind::Containerd, version)
        .with_listing("/etc/containerd/certs.d/*", &["/etc/containerd/certs.d/hub:5000"])
        .with_files("/etc/containerd/certs.d/*/hosts.toml", &[(HOSTS, text)])
}

fn ways(settings: Value, readings: &Readings) -> Vec<String> {
    let route = Route::to("hub:5000", &NodePlan::sample("n", &["worker"], settings).settings, readings).unwrap();
    let describe = |way: &Endpoint| {
        format!(
            "{}://{}{}{}",
            way.schemes.join("|"),
            way.authority,
            way.path,
            if way.refusal.is_some() { "?" } else { "" }
        )
    };
    route.endpoints.iter().map(describe).collect()
}

#[test]
fn only_a_rewritten_configuration_reads_certs_d_unasked() {
    let text = "[host.\"http://z\"]\n[host.\"a/api/k8s\"]\noverride_path = true\n";
    let read = ["http://z/v2", "https://a/api/k8s", "https://hub:5000/v2"];
    assert_eq!(ways(json!({"rewrites_runtime_config": true}), &with_hosts("1.7.20", text)), read);
    assert_eq!(ways(json!({}), &with_hosts("1.7.20", text))[..2], ["https://hub:5000/v2", "http://z/v2?"]);
}

/// Each of these versions was given the same files, and asked through CRI to pull from a plain HTTP registry.
#[test]
fn certs_d_counts_where_the_real_containerd_could_pull() {
    let (table, server) = ("[host.\"http://hub:5000\"]", "server = \"http://hub:5000\"");
    let one = "config_path = '/etc/containerd/certs.d'";
    let two = "config_path = '/etc/containerd/certs.d:/etc/docker/certs.d'";
    let login = "configs.other.auth.username = 'u'";
    for (registry, hosts, pulled) in [
        (one, table, [true, true, true]),
        (one, server, [false, true, true]),
        (two, table, [true, false, false]),
        (&format!("{two}\n{login}"), table, [true, true, true]),
        ("", table, [false, false, false]),
        (login, table, [false, false, true]),
    ] {
        let config = format!("version = 2\n[plugins.'io.containerd.grpc.v1.cri'.registry]\n{registry}");
        let works = |version| {
            ways(json!({}), &with_hosts(version, hosts).with_file(CONFIG_TOML, &config))[0] == "http://hub:5000/v2"
        };
        assert_eq!(["1.7.24", "2.1.9", "2.3.4"].map(works), pulled, "{registry} with {hosts}");
    }
}

/// containerd 2.1.9 and 2.3.4 refused a certificate that only this table vouched for.
#[test]
fn containerd_2_ignores_the_tls_table() {
    let config = "version = 2\n[plugins.'io.containerd.grpc.v1.cri'.registry.configs.'hub:5000'.tls]\nca_file = '/ca'";
    let authorities = |version| {
        let readings = node().with_runtime(Kind::Containerd, version).with_file(CONFIG_TOML, config);
        let settings = NodePlan::sample("n", &["worker"], json!({})).settings;
        Route::to("hub:5000", &settings, &readings).unwrap().endpoints[0].trust.authorities.len()
    };
    assert_eq!(["1.7.24", "2.1.9"].map(authorities), [1, 0]);
}

#[test]
fn the_installers_hosts_file_replaces_the_nodes() {
    let mirrors = json!([{"prefix": "hub:5000", "mirrors": [{"host": "http://m", "skip_verify": "yes"}]}]);
    let ways = ways(json!({"containerd_registries_mirrors": mirrors}), &with_hosts("2.1.0", "[host.\"http://z\"]"));
    assert_eq!(ways, ["https|http://m/v2", "https://hub:5000/v2"]);
}

#[test]
fn docker_options_can_declare_a_registry_insecure() {
    let settings = json!({"runtime": "docker", "docker_options": "--insecure-registry=hub:5000 --graph=/d"});
    assert_eq!(ways(settings, &node()), ["https|http://hub:5000/v2"]);
}
